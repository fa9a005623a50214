"""An audit: files to blocks, blocks to events, events to the judge, its rulings to a report."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from typing import Any

from exact_linucb.auditing.basis import Basis
from exact_linucb.auditing.certificate import open_certificate
from exact_linucb.auditing.diagnosis.evidence import Evidence
from exact_linucb.auditing.diagnosis.explanation import BlindSpots, Explanation
from exact_linucb.auditing.parallel import in_order
from exact_linucb.auditing.provenance import command_of, sources_of
from exact_linucb.auditing.refusals import refuse_if_misread, refuse_if_unclear
from exact_linucb.auditing.report import Report
from exact_linucb.auditing.segment import Timeline
from exact_linucb.auditing.tally import Filters, Job, tally
from exact_linucb.errors import InputError
from exact_linucb.events.block import Block
from exact_linucb.files import PathLike
from exact_linucb.logs.log import Log, Part, open_log
from exact_linucb.tables.course import Course
from exact_linucb.tables.request import (
    COMMAND_LINE_ONLY,
    Request,
    read_config,
    refuse_to_overwrite,
)
from exact_linucb.tables.state import StoredState


def audit(
    log: Any = None,
    *,
    config: PathLike | None = None,
    proved: bool = False,
    certificate: PathLike | None = None,
    literal: bool = False,
    diagnose: bool = True,
    blind_spots: bool = False,
    allow_large_errors: bool = False,
    executor: Executor | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    **keywords: Any,
) -> Report:
    """Judge every choice and reported value of a log against exact LinUCB.

    `log` is a path, folder or pattern, a list of them, a binary file, records, a table of pandas,
    polars or Arrow, or arrays by field. `keywords` are the command's flags: settings, which supply
    or override those of the log (`lambda` is spelt `lam`), and those of docs/tables.md. A `config`
    file supplies the ones that are not given.

    With `proved`, a log of any length goes wholly through the proved judge. A `certificate`, the
    name of a new folder, implies that. An `executor` shares the work among its `workers` (by
    default, as many as there are cores). `progress` gets the rounds judged and the bytes read.
    Unless `diagnose` is false, a log that fails is replayed under likely faults, to name its own.
    `allow_large_errors` lets a log pass although its errors are large beside the bonus. With
    `blind_spots`, the report of a pass lists the faults that the log could not have shown.
    """
    if config is not None:
        stored = {k: x for k, x in read_config(config).items() if k not in COMMAND_LINE_ONLY}
        files, folder = stored.pop("files", None), stored.pop("certificate", None)
        log, certificate = files if log is None else log, certificate or folder
        proved |= stored.pop("proved", False)
        literal |= stored.pop("literal", False)
        blind_spots |= stored.pop("blind_spots", False)
        allow_large_errors |= stored.pop("allow_large_errors", False)
        keywords = stored | {key: value for key, value in keywords.items() if value is not None}
    if log is None:
        raise InputError("there is no log: name its files, or list them as `files` in the config")
    request = Request.of(keywords)
    refuse_to_overwrite(log, request.given | {"config": config, "certificate": certificate})

    with ExitStack() as stack:
        writer = None if certificate is None else stack.enter_context(open_certificate(certificate))
        state = None if request.state is None else StoredState(request.state)
        source = stack.enter_context(_opened(log, request, state))
        report = Report(source.name, source.settings, columns=source.columns, title=request.title)
        report.ignored = list(source.settings.ignored)
        report.new_names = set(source.new_settings)
        report.assumed_features = source.assumed_features
        timeline, evidence = Timeline(source.settings), Evidence(source.settings)
        course = Course(request, source, state, timeline.lowering, timeline.models, stack)
        basis = Basis(timeline, proved or literal or writer is not None)

        def blocks() -> Iterator[Block]:
            for block in _blocks(source, executor, workers):
                report.add_block(block)
                if progress and request.is_ordered:  # all is read before any round is judged
                    progress(0, source.bytes_read)
                yield block

        def jobs() -> Iterator[Job]:
            for segment in basis.prepared(map(timeline.segment_of, course.events(blocks()))):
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
                progress(report.rounds, source.bytes_read)
        report.add_rewards(timeline.lowering.rewards)
        report.add_reading(request, course.assumed)
        refuse_if_unclear(report, timeline.lowering.rewards, allow_large_errors)
        refuse_if_misread(report, source, course.late_rewards)
        report.basis = basis.of_verdict(report.findings)
        report.sources = sources_of(source, course.reward_tables, state)
        report.command = command_of(log, request, proved, allow_large_errors)
        if writer:
            writer.finish(report)
    if diagnose and report.findings:
        report.diagnosis = _diagnosis(evidence)
    elif blind_spots and not report.findings:
        report.blind_spots = _blind_spots(evidence)
    return report


def _opened(log: Any, request: Request, state: StoredState | None) -> AbstractContextManager[Log]:
    defaults = {} if state is None else state.defaults
    if request.sets_batches:
        defaults["batch"] = "manual"
    return open_log(
        log,
        "float64",
        request.settings,
        encoding=request.encoding,
        defaults=defaults,
        names=request.names,
        suggests=request.as_flags(),
    )


def _blocks(source: Log, executor: Executor | None, workers: int | None) -> Iterator[Block]:
    if executor is None:
        return source.blocks()
    return (block for _, some in in_order(_read, source.parts, executor, workers) for block in some)


def _read(part: Part) -> list[Block]:
    return list(part.blocks())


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
