"""Candidates and incidents, as entries of a diagnosis."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from exact_linucb.auditing.diagnosis.candidate import CandidateCause, Difference
from exact_linucb.auditing.diagnosis.explanation import Explanation
from exact_linucb.auditing.diagnosis.incidents import Story
from exact_linucb.auditing.diagnosis.proposals import as_text
from exact_linucb.auditing.diagnosis.run import KeptRun
from exact_linucb.errors import counted
from exact_linucb.logs.settings import written

_LASTING = 16  # rounds


def _fix(parts: Sequence[Difference]) -> str:
    sentences = [x.repair for x in parts if not x.flag]
    if flags := " ".join(x.flag for x in parts if x.flag):
        repairs = dict.fromkeys(x.repair[0].lower() + x.repair[1:-1] for x in parts if x.flag)
        sentences.append(f"Pass {flags}, or change the port: {'; '.join(repairs)}.")
    return " ".join(sentences)


def explanation_of(candidate: CandidateCause, since: int | None = None) -> Explanation:
    """The port's own differences come before the readings of its log."""
    parts = sorted(candidate.differences, key=lambda x: x.is_reading)
    settings = {
        written(name): as_text(value) if isinstance(value, Fraction) else value
        for part in parts
        for name, value in part.settings.items()
        if name != "tolerance"
    }
    cause = " ".join(x.cause for x in parts)
    if since:  # no flag holds for a part of a log
        parts = [x if x.is_reading else replace(x, flag="") for x in parts]
        cause += f" This begins at round {since:,}: look for a change to the port there."
    notes = [x.note for x in parts if x.note]
    if others := [x.name for x in parts[1:] if x.fault]:
        notes.append(f"It takes more than one fault: also {' and '.join(others)}.")
    first = parts[0]
    return Explanation(
        first.kind, first.name, cause, _fix(parts), settings, notes=tuple(notes), since=since
    )


def label(candidate: CandidateCause) -> str:
    """A candidate in a lead."""
    entry = explanation_of(candidate)
    cause = entry.cause.rstrip(".")
    return f"{entry.name} ({cause})" if entry.needs_name else f'"{cause}"'


def incident_entries(story: Story, run: KeptRun, reading: CandidateCause) -> list[Explanation]:
    """One for each incident. The first says how much of the log they explain together."""
    counts, count, left = run.evidence.counts, len(story.incidents), story.rest.first_failure
    failing = counted(counts["failing"], "failing round")
    explained = f"all {failing}" if counts["failing"] > 1 else "the one failing round"
    replayed = int(run.judged.sum())
    if left:
        explained = f"the failures before round {left:,}"
        replayed = int(run.judged[: (run.numbers == left).argmax()].sum())
    elif run.evidence.is_cut_off:
        explained = (
            f"the failures up to round {run.numbers[-1]:,}, which is as far as the log was kept"
        )
    summary = f"{counted(count, 'incident')} explain{'s' if count == 1 else ''} {explained}."
    shared = explanation_of(reading) if reading.differences else None
    entries = [
        Explanation(
            "incident",
            x.difference.name,
            x.difference.cause,
            x.difference.repair,
            shared.settings if shared else {},
            replayed=run.evidence.judged_before + replayed,
            rounds=counts["judged"],
            method="exact",
            notes=(x.difference.note,) if x.difference.note else (),
            round=x.round,
            id=x.id,
            time=x.time,
        )
        for x in sorted(story.incidents, key=lambda x: x.round)
    ]
    if shared:
        summary += f" Also: {shared.cause} {shared.fix}"
    entries[0] = replace(entries[0], summary=summary)
    if left:
        cause = f"The search stops at {count} incidents, and round {left:,} still fails."
        notes = tuple(_lagging_scores(story))
        entries.append(Explanation("none", None, cause, rounds=counts["judged"], notes=notes))
    return entries


def incident_leads(story: Story, run: KeptRun) -> Iterator[str]:
    """Of incidents that leave findings. One that holds for only a few rounds may be chance."""
    yield from _lagging_scores(story)
    names, left = {x.name for x in story.incidents}, story.rest.first_failure
    if story.is_dense and len(names) == 1 and names != {"stale-model"}:
        fix = story.incidents[0].difference.repair
        yield f"Lead: {names.pop()} fits the first failures, too often for an accident. {fix}"
    elif (
        not story.is_dense
        and left - run.evidence.first_failure >= _LASTING * len(story.incidents) > 0
    ):
        some = ", ".join(x.label for x in story.incidents[:3])
        more = f" and {len(story.incidents) - 3} more" if len(story.incidents) > 3 else ""
        yield f"Lead: {some}{more} would explain the failures before round {left:,}, but no more."


def _lagging_scores(story: Story) -> Iterator[str]:
    if story.is_mostly_stale and (len(story.incidents) > 1 or not story.rest.first_failure):
        yield (
            "Lead: the scores lag the rewards: failing rounds have those of an older model. If it"
            " is retrained on a clock, pass --retrain; if the log has its age, --trained-until."
        )
