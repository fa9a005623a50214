"""The kept part of a log as events that start from nothing, so that anything can replay it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from exact_linucb.auditing.diagnosis.candidate import CandidateCause
from exact_linucb.auditing.diagnosis.editing import all_updates, between
from exact_linucb.auditing.diagnosis.evidence import Evidence, Kept, has_values
from exact_linucb.auditing.history import History
from exact_linucb.auditing.proving import MOST_WORK_BY_DEFAULT, work_of_judging
from exact_linucb.auditing.segment import Timeline
from exact_linucb.auditing.sorting import FAILING
from exact_linucb.auditing.tally import Filters, Job, tally
from exact_linucb.events.kinds import Events, Learns, Restore
from exact_linucb.reals.arrays import Indices, Mask


class KeptRun:
    """`stretches` are the events. The masks are by position: the decisions counted from 0.

    A stretch begins at the first failure, and one at the decision before it, so that an edit or a
    change of port can be placed there. The next few are short, since most candidates end in them.
    """

    def __init__(self, evidence: Evidence, kept: Sequence[Kept] | None = None) -> None:
        self.evidence, self.settings = evidence, evidence.settings
        self._kept = kept = list(kept or evidence.kept)
        self.findings: dict[str, Mask] = {
            kind: np.concatenate([x.findings[kind] for x in kept]) for kind in FAILING
        }
        self.failing: Mask = np.logical_or.reduce([*self.findings.values()])
        self.judged: Mask = np.concatenate([x.judged for x in kept])
        self.with_values: Mask = np.concatenate([has_values(x.segment) for x in kept])
        self.numbers: Indices = np.concatenate([x.segment.events.decisions.numbers for x in kept])
        self.first_failure = int(self.failing.argmax())
        self.is_from_start = kept[0] is (evidence.opening or evidence.kept[0])
        self.is_short = sum(work_of_judging(x.segment) for x in kept) <= MOST_WORK_BY_DEFAULT

        cuts = [self.first_failure + x for x in (-1, 0, 16, 256)] if self.failing.any() else []
        self.stretches: list[Events] = []
        self.starts: list[int] = []  # the position of each stretch's first decision
        self._sources: list[tuple[Kept, int]] = []  # each one's segment, and its first decision
        start = 0
        for one in kept:
            count = len(one.judged)
            inner = [cut - start for cut in cuts if start < cut < start + count]
            for first, end in pairwise([0, *inner, count]):
                self.stretches.append(between(one.segment.events, first, end))
                self.starts.append(start + first)
                self._sources.append((one, first))
            start += count
        if not self.is_from_start:
            self.stretches[0] = replace(self.stretches[0], restores=self._first_state())

    def _first_state(self) -> list[Restore]:
        """Each model's exact state, from the first segment that uses it."""
        restores: dict[int, Restore] = {}
        for one in self._kept:
            models = one.segment.models
            for k in one.segment.events.models.tolist():
                if k not in restores and models.is_named(k):
                    ridge = models[k]
                    V, b = np.array(ridge.V, dtype=object), np.array(ridge.b, dtype=object)
                    restores[k] = Restore(k, V, b, ridge.n, ridge.energy)
                restores.setdefault(k, Restore(k))
        return list(restores.values())

    @property
    def judged_before_failure(self) -> int:
        """How many of the whole log's judged rounds came before the first failure."""
        return self.evidence.judged_before + int(self.judged[: self.first_failure].sum())

    def stretch_of(self, position: int) -> int:
        """The index of the stretch that holds a decision."""
        return int(np.searchsorted(self.starts, position, side="right")) - 1

    def history(self, stretch: int, decisions: Indices) -> History:
        """What the models had been through, at some of a stretch's decisions."""
        one, first = self._sources[stretch]
        assert one.segment.past is not None
        return one.segment.past.take(one.segment.columns(first + decisions))

    @cached_property
    def learns(self) -> Learns:
        """Every update, as the log has it."""
        return all_updates(events.learns for events in self.stretches)

    def since(self, position: int) -> "KeptRun":
        """The run from one of its decisions on."""
        if position <= 0:
            return self
        one, first = self._sources[stretch := self.stretch_of(position)]
        first += position - self.starts[stretch]
        segment, rest = one.segment, np.arange(first, len(one.judged))
        ((_, models),) = segment.models_at([first])
        events = between(segment.events, first, len(one.judged))
        past = segment.past and segment.past.take(segment.columns(rest))
        findings = {kind: rounds[first:] for kind, rounds in one.findings.items()}
        shorter = Kept(
            replace(segment, events=events, models=models, past=past),
            findings,
            one.judged[first:],
            one.size,
        )
        later = [x is one for x in self._kept].index(True) + 1
        return KeptRun(self.evidence, [shorter, *self._kept[later:]])

    def audited(self, candidate: CandidateCause) -> Iterator[Evidence]:
        """The audit itself, under a candidate. It yields its evidence after each stretch."""
        settings = candidate.settings(self.settings)
        timeline, filters, evidence = Timeline(settings), Filters(), Evidence(settings)
        for events in candidate.edited(self.stretches):
            segment = timeline.add_history(timeline.segment_of(events), not self.is_short)
            evidence.add(segment, tally(Job(segment, by_judge=self.is_short), filters))
            yield evidence
