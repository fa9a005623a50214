"""The rounds of one log that a floating-point port is led through, laid out as a port sees them."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from exact_linucb.auditing.diagnosis.editing import all_updates, with_decisions, with_numbers
from exact_linucb.auditing.diagnosis.run import KeptRun
from exact_linucb.auditing.faults.port import FloatPort, Values
from exact_linucb.events.kinds import (
    DECIDE,
    LEARN,
    NO_CHOICE,
    NOT_OFFERED,
    PER_OPTION,
    Decisions,
    Events,
    Learns,
)
from exact_linucb.reals.arrays import Floats, Indices, Mask, approximate
from exact_linucb.reals.reading import to_float

MOST_ROUNDS = 1024
_FEWEST_ROUNDS = 64
_MOST_STATE = 2**23  # models times dimension squared
_ROOM = 2**24  # rounds times the work of one


class ReportedField(NamedTuple):
    """One field of a round: where its values stand in their table, and among a port's own."""

    field: str
    is_probe: bool
    options: Indices
    places: Indices
    entries: Indices  # of theta


class Round(NamedTuple):
    """A port has a place for each model, or with one model for each option.

    `places` has that of each option on offer. `logged` has the values of `reported`, end to end.
    """

    position: int
    number: int
    A: Floats
    offered: Mask
    places: Indices
    alphas: Floats | None  # by place, if they are not the declared one
    offsets: Floats | None
    choices: list[int]  # places
    is_forced: bool
    reported: list[ReportedField]
    logged: Floats

    @property
    def scores(self) -> tuple[Indices, Floats]:
        """The places that have a logged score, and those scores. They are reported first."""
        has_scores = bool(self.reported) and self.reported[0].field == "scores"
        places = self.reported[0].places if has_scores else self.places[:0]
        return places, self.logged[: len(places)]

    def replayed(self, port: FloatPort, values: Values) -> Floats:
        """A port's own values, in the order of `logged`."""
        parts = [np.zeros(0)]
        for field, is_probe, _, places, entries in self.reported:
            if is_probe:
                parts.append(port.D[places] if field == "det" else port.theta[places, entries])
            elif field in PER_OPTION:
                parts.append(getattr(values, field)[places])
            else:
                parts.append(np.full(1, getattr(values, field), float))
        return np.concatenate(parts)


class Sample:
    """`stretches` have every update of the run, in floats, and only the decisions of `rounds`.

    `settings` are a port's: its arms are the models, and its dimension is theirs.
    """

    def __init__(self, run: KeptRun, positions: Indices) -> None:
        self.run, self.positions = run, positions
        used = run.stretches[: run.stretch_of(positions.max(initial=0)) + 1]
        self.decisions = [
            positions[(start <= positions) & (positions < start + len(events.decisions))] - start
            for start, events in zip(run.starts, used, strict=False)
        ]
        self.stretches = [
            with_numbers(with_decisions(events, kept), approximate)
            for events, kept in zip(used, self.decisions, strict=True)
        ]
        self._by_arm = run.settings.algorithm == "disjoint"
        arms = tuple(_model_names(run)) if self._by_arm else None
        self.settings = replace(run.settings, arms=arms, dimension=run.stretches[-1].dimension)
        declared = run.settings.parameters().get("alpha")
        self._alpha = None if declared is None else to_float(declared)
        places = iter(positions.tolist())
        self.rounds = [
            self._round(next(places), events.decisions, i)
            for events in self.stretches
            for i in range(len(events.decisions))
        ]
        self.failing: Mask = run.failing[positions]
        skipped = np.flatnonzero(np.flatnonzero(run.judged)[: len(positions)] != positions)
        self.unbroken = skipped.item(0) if len(skipped) else len(positions)  # the first so many

    @cached_property
    def learns(self) -> Learns:
        """The updates of all the stretches."""
        return all_updates(events.learns for events in self.stretches)

    @cached_property
    def learned(self) -> Indices:
        """By round: how many of those came before it."""
        kinds = np.concatenate([events.kinds for events in self.stretches])
        return np.asarray((kinds == LEARN).cumsum()[kinds == DECIDE])

    def _round(self, position: int, decisions: Decisions, i: int) -> Round:
        options, own = decisions.options, decisions.options.of_decision(i)
        rows, count = options.rows[own], own.stop - own.start
        places = options.models[own] if self._by_arm else np.arange(count)
        size = len(self.settings.arms or places)

        def by_place(values: Floats) -> Floats:
            spread = np.zeros((size, *values.shape[1:]))
            spread[places] = values
            return spread

        has_one_context = self._by_arm and (rows == rows[0]).all()
        A = options.vectors[rows[:1]] if has_one_context else by_place(options.vectors[rows])
        alphas, offsets = options.alphas[own], options.offsets[own]
        has_own_alphas = self._alpha is not None and (alphas != self._alpha).any()
        choices = [
            (named if self._by_arm else NOT_OFFERED) if j == NOT_OFFERED else places.item(j)
            for j, named in zip(
                *(x[i].tolist() for x in (decisions.chosen, decisions.choices)), strict=True
            )
            if j != NO_CHOICE
        ]
        reported, logged = [], [np.zeros(0)]
        for table in decisions.tables:
            span, is_probe = table.of_decision(i), table is not options
            for field, column in table.reported.items():
                if len(given := np.flatnonzero(column.present[span])):
                    j = span.start + given
                    at = table.models[j] if is_probe else places[given]
                    reported.append(ReportedField(field, is_probe, j, at, table.rows[j]))
                    logged.append(column.values[j])
        return Round(
            position,
            decisions.numbers.item(i),
            A,
            by_place(np.ones(count)) > 0,
            places,
            by_place(alphas) if has_own_alphas else None,
            by_place(offsets) if offsets.any() else None,
            choices,
            bool(decisions.forced[i]),
            reported,
            np.concatenate(logged),
        )


def _model_names(run: KeptRun) -> list[str]:
    """The arm of each model. A model that is never on offer is taken to be at its own position."""
    declared = [str(arm) for arm in run.settings.arms or ()]
    count = max(len(declared), *(int(x.models.max(initial=0)) + 1 for x in run.stretches))
    names = declared + [""] * (count - len(declared))
    for events in run.stretches:
        if events.decisions.arms != run.settings.arms:
            options = events.decisions.options
            models, first = np.unique(options.models, return_index=True)
            for k, position in zip(models.tolist(), options.positions[first].tolist(), strict=True):
                names[k] = str(events.decisions.name(position))
    return names


def work_of_a_round(events: Events) -> int:
    """About how many multiplications a port takes to score a round and to learn from it."""
    d = events.dimension
    return (int(events.decisions.options.counts.max(initial=1)) + d) * d * d


def evenly(positions: Indices, count: int) -> Indices:
    """At most so many of the positions, from the first to the last."""
    if len(positions) <= count:
        return positions
    return positions[np.linspace(0, len(positions) - 1, count).astype(np.intp)]


def sample_of(run: KeptRun, most: int = MOST_ROUNDS) -> Sample:
    """Every judged round if there are few. Otherwise the first ones, those around the first
    failure, the first with each kind of finding, and an even spread of all and of the failures.
    """
    work = max(map(work_of_a_round, run.stretches))
    most = min(most, max(_FEWEST_ROUNDS, _ROOM // work))
    judged, failing = np.flatnonzero(run.judged), np.flatnonzero(run.failing)
    if len(judged) <= most:
        return Sample(run, judged)
    first, part = int(np.searchsorted(judged, run.first_failure)), most // 4
    parts = [judged[:part], judged[max(0, first - part // 4) : first + part]]
    parts += [evenly(judged, part), evenly(failing, part // 2), failing[: part // 4]]
    parts += [np.flatnonzero(rounds)[:1] for rounds in run.findings.values()]
    return Sample(run, np.unique(np.concatenate(parts)))


def can_be_replayed(run: KeptRun) -> bool:
    """Whether a port's matrices, one for each model, are within the limit."""
    models = len(run.settings.arms or [0]) if run.settings.algorithm == "disjoint" else 1
    return models * run.stretches[-1].dimension ** 2 <= _MOST_STATE
