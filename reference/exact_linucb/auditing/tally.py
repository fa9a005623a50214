"""What one segment adds to a report. It is small, and any process can work it out."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from exact_linucb.auditing.findings import KIND_OF_RULE, Finding, describe
from exact_linucb.auditing.impact import Losses, losses
from exact_linucb.auditing.notes import ClosestCall, LargeError, Notes
from exact_linucb.auditing.proving import Ruling, rulings
from exact_linucb.auditing.refining import still_open
from exact_linucb.auditing.segment import Segment
from exact_linucb.auditing.sorting import FAILING, Sorting
from exact_linucb.auditing.tolerance import tolerances
from exact_linucb.auditing.transcript import decision_line, hints_line
from exact_linucb.errors import PrecisionError
from exact_linucb.filter import loop
from exact_linucb.filter.filter import Filter
from exact_linucb.policies.widths import float_radius
from exact_linucb.reals.arrays import Floats, Indices, Mask

KINDS = (*FAILING, "rounding")


class Job(NamedTuple):
    """A segment to judge. So many findings are to be listed, and the first of each new kind.

    With `by_judge`, every round goes to the judge. Otherwise only the filter's undecided ones do,
    and those that are listed. `to_certify` also asks for each round's lines of a certificate.
    """

    segment: Segment
    room: int = 0
    known_kinds: Collection[str] = FAILING
    by_judge: bool = False
    literal: bool = False
    to_certify: bool = False


class Listed(NamedTuple):
    """A finding in decision i of its segment, with the judge's enclosures of that round."""

    i: int
    finding: Finding
    estimates: Floats


@dataclass
class Tally:
    kinds: dict[str, Mask]  # the rounds with a finding of each kind
    listed: list[Listed]
    judged: Mask
    counts: Counter[str]  # of what was judged, and of what was not
    closest: ClosestCall | None
    large_error: LargeError | None
    ratios: Floats
    losses: Losses
    last_judged: tuple[int, Floats] | None  # that decision, and the enclosures of its options
    certified: list[tuple[bytes, bytes]]  # by round: its line of events, and its line of hints
    first_open: int | None  # of the rounds that no hint could settle


class Filters:
    """One filter, kept from segment to segment while they come in order."""

    def __init__(self) -> None:
        self._filter: Filter | None = None
        self._is_full = False

    def enclose(self, segment: Segment) -> Floats:
        """The filter's output for a segment."""
        settings, events = segment.settings, segment.events
        in_full = settings.input_decimals is not None or events.decisions.probes is not None
        if self._filter is None or self._filter.d != events.dimension or in_full > self._is_full:
            radius, lam = float_radius(segment.width), segment.models.lam
            self._filter, self._is_full = Filter(events.dimension, lam, radius, in_full), in_full
        return self._filter.enclose_events(segment.models, events)


@np.errstate(all="ignore")
def tally(job: Job, filters: Filters | None = None) -> Tally:
    """Judge one segment."""
    segment, decisions = job.segment, job.segment.events.decisions
    assert segment.past is not None
    if job.by_judge:
        estimates = np.zeros((loop.FULL_OUTPUT, len(segment.past.rows)))
        kinds = {kind: np.zeros(len(decisions), bool) for kind in FAILING}
        undecided = np.ones(len(decisions), bool)
    else:
        estimates = (filters or Filters()).enclose(segment)
        tables = tolerances(segment.settings, decisions.tables, estimates, segment.past)
        sorting = Sorting(decisions, tables)
        kinds, undecided = sorting.kinds, sorting.undecided

    # The judge may overrule the filter, which leaves room for other findings: hence the loop.
    listed: dict[tuple[int, str], Listed] = {}
    certified: list[tuple[bytes, bytes]] = []
    wanted = np.union1d(np.flatnonzero(undecided), _rounds_to_list(job, kinds, listed))
    was_heard = bool(len(wanted))
    is_open = np.zeros(len(decisions), bool)
    while len(wanted):
        is_open[wanted] = True
        for ruling in rulings(segment, wanted, job.literal):
            if job.to_certify and ruling.i == len(certified):
                certified.append((decision_line(decisions, ruling), hints_line(ruling)))
            estimates[:, _columns(segment, ruling.i)] = ruling.estimates[: len(estimates)]
            found = {KIND_OF_RULE[finding.rule] for finding in ruling.findings}
            for kind in FAILING:
                kinds[kind][ruling.i] = kind in found
            with suppress(PrecisionError):  # a finding is not made without its digits
                if found:
                    _list(job, ruling, kinds, listed)
                is_open[ruling.i] = False
        for kind in FAILING:
            kinds[kind][is_open] = False
        wanted = _rounds_to_list(job, kinds, listed)

    first_open = int(decisions.numbers[is_open].min()) if is_open.any() else None
    if first_open is not None:
        if job.to_certify:
            raise still_open(first_open)
        estimates[:, segment.columns(np.flatnonzero(is_open))] = (
            np.nan
        )  # so they count as unchecked
    if was_heard or job.by_judge:
        tables = tolerances(segment.settings, decisions.tables, estimates, segment.past)
    notes = Notes(segment, tables, kinds)
    return Tally(
        kinds | {"rounding": notes.rounding},
        [listed[pair] for pair in _to_list(job, kinds)],
        notes.judged,
        notes.counts,
        notes.closest_call(),
        notes.large_error,
        notes.ratios,
        losses(decisions, estimates, kinds["wrong-choice"] | kinds["tie-rule"]),
        _last_judged(segment, notes.judged, estimates),
        certified,
        first_open,
    )


def _last_judged(segment: Segment, judged: Mask, estimates: Floats) -> tuple[int, Floats] | None:
    if not judged.any():
        return None
    i = int(np.where(judged, segment.events.decisions.numbers, 0).argmax())
    return i, estimates[:, _columns(segment, i)].copy()


def _columns(segment: Segment, i: int) -> slice | Indices:
    decisions = segment.events.decisions
    return (
        decisions.options.of_decision(i)
        if decisions.probes is None
        else segment.columns(np.array([i]))
    )


def _to_list(job: Job, kinds: dict[str, Mask]) -> list[tuple[int, str]]:
    """The decisions and kinds whose findings the report is to list, by round number."""
    order = np.argsort(job.segment.events.decisions.numbers, kind="stable")
    found = np.argwhere(np.stack([kinds[kind][order] for kind in FAILING], axis=1))
    pairs = {(i, k) for i, k in found[: job.room].tolist()}
    for k, kind in enumerate(FAILING):
        if kind not in job.known_kinds and kinds[kind].any():
            pairs.add((int(kinds[kind][order].argmax()), k))
    return [(order.item(i), FAILING[k]) for i, k in sorted(pairs)]


def _rounds_to_list(
    job: Job, kinds: dict[str, Mask], listed: Collection[tuple[int, str]]
) -> Indices:
    rounds = {i for i, kind in _to_list(job, kinds) if (i, kind) not in listed}
    return np.array(sorted(rounds), dtype=np.intp)


def _list(
    job: Job, ruling: Ruling, kinds: dict[str, Mask], listed: dict[tuple[int, str], Listed]
) -> None:
    """Describe those of a ruling's findings that, so far, are to be listed."""
    i, numbers = ruling.i, job.segment.events.decisions.numbers
    is_earlier = numbers < numbers[i]
    earlier = {kind: int(np.count_nonzero(kinds[kind] & is_earlier)) for kind in FAILING}
    for kind in FAILING:
        is_first = kind not in job.known_kinds and not earlier[kind]
        if kinds[kind][i] and (is_first or sum(earlier.values()) < job.room):
            listed[i, kind] = Listed(i, describe(job.segment, ruling, kind), ruling.estimates)
