"""An audit: chunks to blocks, blocks to events, events to the judge, its rulings to a report."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from functools import partial
from typing import Any

from exact_linucb.auditing.basis import Basis
from exact_linucb.auditing.certificate import open_certificate
from exact_linucb.auditing.diagnosis.evidence import Evidence
from exact_linucb.auditing.diagnosis.explanation import BlindSpots, Explanation
from exact_linucb.auditing.parallel import in_order
from exact_linucb.auditing.refusals import refuse_if_unclear
from exact_linucb.auditing.report import Report
from exact_linucb.auditing.segment import Segment, Timeline
from exact_linucb.auditing.tally import Filters, Job, tally
from exact_linucb.events.block import Block
from exact_linucb.files import PathLike
from exact_linucb.logs.log import Log, Reader, open_log


def audit(
    log: Any,
    *,
    proved: bool = False,
    certificate: PathLike | None = None,
    literal: bool = False,
    diagnose: bool = True,
    blind_spots: bool = False,
    allow_large_errors: bool = False,
    executor: Executor | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    encoding: str | None = None,
    features: Sequence[str] | None = None,
    choice: str | None = None,
    reward: str | None = None,
    **settings: Any,
) -> Report:
    """Judge every choice and reported value of a log against exact LinUCB.

    `log` is a path, a binary file, records, a data frame, or arrays by field. `settings` supply or
    override those of the log; `lambda` is spelt `lam`. With `proved`, a log of any length goes
    wholly through the proved judge. A `certificate`, the name of a new folder, implies that.
    An `executor` shares the work among its `workers` (by default,
    as many as there are cores). `progress` gets the rounds and bytes done. Unless `diagnose` is
    false, a log that fails is replayed under likely faults, to name its own. `allow_large_errors`
    lets a log pass although its errors are large beside the bonus. With `blind_spots`, the report
    of a pass lists the faults that the log could not have shown.
    """
    names: dict[str, Any] = {"features": features, "choice": choice, "reward": reward}
    with (
        nullcontext() if certificate is None else open_certificate(certificate) as writer,
        open_log(log, "float64", settings, encoding=encoding, **names) as source,
    ):
        report = Report(source.name, source.settings, columns=source.columns)
        report.ignored = list(source.settings.ignored)
        report.new_names = set(source.new_settings)
        report.assumed_features = source.assumed_features
        timeline, evidence = Timeline(source.settings), Evidence(source.settings)
        basis = Basis(timeline, proved or literal or writer is not None)

        def segments() -> Iterator[Segment]:
            for block in _blocks(source, executor, workers):
                report.add_block(block)
                yield timeline.segment(block)

        def jobs() -> Iterator[Job]:
            for segment in basis.prepared(segments()):
                known = report.known_kinds(segment)
                room = report.room(segment)
                yield Job(segment, room, known, basis.is_by_judge, literal, writer is not None)

        judge = tally if executor else partial(tally, filters=Filters())
        for job, result in in_order(judge, jobs(), executor, workers):
            report.add(job.segment, result)
            if writer:
                writer.add(job.segment, result.certified)
            if diagnose or blind_spots:
                evidence.add(job.segment, result)
            if progress:
                progress(report.rounds, source.stream.bytes_read if source.stream else 0)
        report.add_rewards(timeline.lowering.rewards)
        refuse_if_unclear(report, timeline.lowering.rewards, allow_large_errors)
        report.basis = basis.of_verdict(report.findings)
        report.sha256 = source.stream.sha256.hexdigest() if source.stream else None
        if writer:
            writer.finish(report)
    if diagnose and report.findings:
        report.diagnosis = _diagnosis(evidence)
    elif blind_spots and not report.findings:
        report.blind_spots = _blind_spots(evidence)
    return report


def _blocks(source: Log, executor: Executor | None, workers: int | None) -> Iterable[Block]:
    if executor is None:
        return source.blocks()
    read = in_order(partial(_read, source.reader), source.chunks, executor, workers)
    return (block for _, some in read for block in some)


def _read(reader: Reader, chunk: object) -> list[Block]:
    return list(reader.blocks(chunk))


def _diagnosis(evidence: Evidence) -> list[Explanation]:
    """The verdict stands whatever becomes of the search for its cause."""
    try:
        from exact_linucb.auditing.diagnosis.diagnose import explain

        return explain([evidence])
    except Exception as error:
        cause = f"None is named: the search for a cause broke down ({type(error).__name__})."
        return [Explanation("none", None, cause, notes=("The verdict does not rest on it.",))]


def _blind_spots(evidence: Evidence) -> BlindSpots:
    """Nor does the verdict rest on these."""
    try:
        from exact_linucb.auditing.diagnosis.blind_spots import find_blind_spots

        return find_blind_spots(evidence)
    except Exception:
        return BlindSpots([], 0, evidence.counts["judged"])
