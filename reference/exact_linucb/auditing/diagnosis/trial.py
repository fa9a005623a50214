"""Leading a candidate's port through a sample, and holding the log against what it computes."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from exact_linucb.auditing.diagnosis.candidate import CORRECT, CandidateCause
from exact_linucb.auditing.diagnosis.learner import PortLearner
from exact_linucb.auditing.diagnosis.sample import Round, Sample
from exact_linucb.auditing.faults.port import FloatPort, Values
from exact_linucb.auditing.tolerance import tolerances
from exact_linucb.events.kinds import Events
from exact_linucb.events.replay import replay, replay_all
from exact_linucb.filter import loop
from exact_linucb.logs.settings import Settings
from exact_linucb.reals.arrays import Array, Floats, Indices, Mask
from exact_linucb.reals.reading import to_float
from exact_linucb.reals.text import half_unit

_READING = ("arithmetic", "decimals", "input_decimals", "tolerance")


class Reference(NamedTuple):
    """What a correct port makes of a round. `updates` is by place, and counts its model's."""

    values: Values
    replayed: Floats
    updates: Floats
    estimates: Floats  # by place, in the filter's layout


class Allowance(NamedTuple):
    """The audit's tolerance in a round, for each logged value and for each place's score."""

    values: Floats
    scores: Floats
    printing: float  # half a unit of the last decimal
    is_coarse: bool


class Match(NamedTuple):
    """The rounds of the sample that matched, up to the first that did not: the `misfit`."""

    matched: list[int]
    misfit: int | None


class ValueTable(NamedTuple):
    """A row for each logged value of a sample, with what a correct port has in its place."""

    rounds: Indices
    fields: Array
    places: Indices
    models: Indices
    updates: Floats
    predicted: Floats
    bonus: Floats
    logged: Floats
    errors: Floats
    allowed: Floats
    is_wrong: Mask

    def take(self, rows: Indices | Mask) -> "ValueTable":
        return ValueTable._make(column[rows] for column in self)


class Trial:
    """One log. Every candidate is allowed what the audit allows a correct port, so that none can
    fit by widening its own tolerance. `work` counts the multiplications of all replays.
    """

    def __init__(self, sample: Sample) -> None:
        self.sample, self.run, self.rounds = sample, sample.run, sample.rounds
        self.settings, self.counts = sample.run.settings, sample.run.evidence.counts
        self.work = 0
        self._allowances: dict[Settings, list[Allowance]] = {}
        self._late = self.run.stretch_of(max(self.run.first_failure - 1, 0))

    def play(
        self, candidate: CandidateCause, only: Collection[int] | None = None
    ) -> Iterator[tuple[int, FloatPort, Values]]:
        """Each round's index, with the port as that round finds it and the port's values."""
        port = candidate.port()(candidate.settings(self.sample.settings))
        learner, declared_alpha = PortLearner(port), port.alpha
        stretches, start = self.sample.stretches, 0
        if candidate.is_late:
            port.take_state(self._port_before_failure)
            start = sum(len(x.decisions) for x in stretches[: self._late])
            stretches = stretches[self._late :]
        last = len(self.rounds) - 1 if only is None else max(only, default=-1)
        if port.stepwise and not candidate.is_late:
            last = min(last, self.sample.unbroken - 1)
        if last < min(only or [0]):
            return
        for events in candidate.edited(stretches, with_readings=False):
            stops = range(min(len(events.decisions), last + 1 - start))
            if only is not None and not port.stepwise:
                stops = [i for i in stops if start + i in only]  # type: ignore[assignment]
            for i in replay(events, learner, stops):
                index, round = start + i, self.rounds[start + i]
                A = learner.widened(round.A)
                if only is None or index in only:
                    port.alpha = declared_alpha if round.alphas is None else round.alphas
                    learner.count((len(round.offered) + port.d) * port.d**2 + 2**16)
                    self.work, learner.work = self.work + learner.work, 0
                    yield index, port, port.select(A, round.offered, round.offsets)
                if index == last:
                    return
                if port.stepwise and not round.is_forced:
                    for place in round.choices:
                        port.decided(place % len(port.V), port.features(A)[place % len(A)])
            start += len(events.decisions)

    @cached_property
    def _port_before_failure(self) -> FloatPort:
        learner = PortLearner(FloatPort(self.sample.settings))
        for events in self.sample.stretches[: self._late]:
            replay_all(events, learner)
        return learner.port

    @cached_property
    def reference(self) -> list[Reference]:
        return [
            Reference(
                values,
                self.rounds[i].replayed(port, values),
                np.broadcast_to(port.n, values.scores.shape).copy(),
                _estimates(port, values),
            )
            for i, port, values in self.play(CORRECT)
        ]

    @cached_property
    def values(self) -> ValueTable:
        rows, count = [], len(self.sample.settings.arms or [0])
        for i, (round, correct) in enumerate(zip(self.rounds, self.reference, strict=True)):
            names = [
                "theta" if x.is_probe and x.field != "det" else x.field for x in round.reported
            ]
            places = np.concatenate([round.places[:0], *(x.places for x in round.reported)])
            allowed = self.allowed(CORRECT, [i])
            is_off = ~are_close(round.logged, correct.replayed, allowed)
            rows.append(
                ValueTable(
                    np.full(len(places), i),
                    np.array(names, str).repeat([len(x.places) for x in round.reported]),
                    places,
                    places % count,
                    correct.updates[places],
                    correct.values.predicted[places],
                    correct.values.bonus[places],
                    round.logged,
                    round.logged - correct.replayed,
                    allowed,
                    is_off & self.sample.failing[i],
                )
            )
        return ValueTable._make(map(np.concatenate, zip(*rows, strict=True)))

    def allowances(self, candidate: CandidateCause = CORRECT) -> list[Allowance]:
        """By round, under the candidate's reading. A replay in floats needs at least float64's."""
        changes = candidate.changes
        settings = replace(self.settings, **{x: changes[x] for x in _READING if x in changes})  # type: ignore[arg-type]
        if settings.arithmetic == "exact":
            settings = replace(settings, arithmetic="float64")
        if settings not in self._allowances:
            found: list[Allowance] = []
            for stretch, events in enumerate(self.sample.stretches):
                if len(events.decisions):
                    found += self._allowances_in(settings, stretch, events, len(found))
            self._allowances[settings] = found
        return self._allowances[settings]

    def _allowances_in(
        self, settings: Settings, stretch: int, events: Events, start: int
    ) -> Iterator[Allowance]:
        span, tables = slice(start, start + len(events.decisions)), events.decisions.tables
        rounds, references = self.rounds[span], self.reference[span]
        columns = [x.estimates[:, r.places] for r, x in zip(rounds, references, strict=True)]
        if (probes := events.decisions.probes) is not None:
            columns += [
                self._probe_estimates(start + i, probes.models[own], probes.rows[own])
                for i, own in enumerate(map(probes.of_decision, range(len(rounds))))
            ]
        past = self.run.history(stretch, self.sample.decisions[stretch])
        found = tolerances(settings, tables, np.concatenate(columns, axis=1), past)
        printing = to_float(half_unit(settings.decimals))
        for i, round in enumerate(rounds):
            values = [found[x.is_probe].allowed(x.field)[x.options] for x in round.reported]
            scores = np.zeros(len(round.offered))
            scores[round.places] = found[0].scores[tables[0].of_decision(i)]
            is_coarse = bool(found[0].coarse[i])
            yield Allowance(np.concatenate([np.zeros(0), *values]), scores, printing, is_coarse)

    def _probe_estimates(self, index: int, models: Indices, entries: Indices) -> Floats:
        """Those of the unit vectors that carry a reported theta or det."""
        estimates = self.reference[index].estimates[:, models]
        theta, roots = self._models[index]
        estimates[loop.PREDICTED] = theta[models, entries]
        estimates[loop.ROOT] = roots[models, entries]
        width = self.reference[index].values.beta
        width = to_float(self.settings.alpha or 0) if width is None else np.sqrt(width)
        estimates[loop.BONUS] = width * estimates[loop.ROOT]
        return estimates

    @cached_property
    def _models(self) -> list[tuple[Floats, Floats]]:
        """By round: each model's theta, and the root of the diagonal of its W."""
        ports = (port for _, port, _ in self.play(CORRECT))
        return [(x.theta.copy(), np.sqrt(x.W.diagonal(0, 1, 2))) for x in ports]

    def outcome(self, candidate: CandidateCause) -> Match:
        """Replay a candidate for as long as it matches the log."""
        allowances, matched = self.allowances(candidate), list[int]()
        for i, port, values in self.play(candidate):
            if candidate.is_late and self.rounds[i].position < self.run.first_failure:
                continue
            if not self.matches(i, port, values, allowances[i]):
                return Match(matched, i)
            matched.append(i)
        return Match(matched, None)

    def matches_round(self, candidate: CandidateCause, i: int) -> bool:
        """Whether a candidate matches round i, whatever it makes of the others."""
        allowance = self.allowances(candidate)[i]
        return any(self.matches(*played, allowance) for played in self.play(candidate, [i]))

    def matches(self, i: int, port: FloatPort, values: Values, allowance: Allowance) -> bool:
        """Whether a port with these values could have written round i."""
        round = self.rounds[i]
        # Larger values have larger rounding errors.
        growth = max(1.0, _scale(round, values) / _scale(round, self.reference[i].values))
        growth = growth if growth < np.inf else 1.0
        if len(round.logged):
            allowed = growth * allowance.values + allowance.printing
            if not are_close(round.logged, round.replayed(port, values), allowed).all():
                return False
        if round.is_forced:
            return True
        left, own = round.offered.copy(), values.choice
        for place, logged in enumerate(round.choices):
            if place:
                own = port.choose(values, left) if left.any() else -1
            if own != logged and not self._may_swap(
                i, port, own, logged, left, values, growth * allowance.scores
            ):
                return False
            left[logged % len(left)] = False
        return True

    def _may_swap(
        self,
        i: int,
        port: FloatPort,
        own: int,
        logged: int,
        left: Mask,
        values: Values,
        allowed: Floats,
    ) -> bool:
        """Whether rounding, or a free tie, lets a port that chooses `own` choose `logged`."""
        if min(own, logged) < 0 or not (left[own] and left[logged]):
            return False
        gap = abs(values.scores[own] - values.scores[logged])
        if gap != 0:
            return bool(gap <= allowed[own] + allowed[logged])
        round, correct = self.rounds[i], self.reference[i].values
        if port.settings.ties == "any":  # but a port for which all options tie explains no choice
            return len(round.logged) > 0 or not self.sample.failing[i]
        # The audit excuses a tie that the port's own rounding may have broken.
        is_near = (
            abs(correct.scores[own] - correct.scores[logged]) <= allowed[own] + allowed[logged]
        )
        findings = (
            self.run.findings[kind][round.position] for kind in ("tie-rule", "wrong-choice")
        )
        return bool(is_near and own == correct.choice and not any(findings))

    def errors(self, candidate: CandidateCause, rounds: Collection[int]) -> Floats:
        """The logged values of some rounds less the candidate's, end to end."""
        parts = [
            self.rounds[i].logged - self.rounds[i].replayed(port, values)
            for i, port, values in self.play(candidate, set(rounds))
        ]
        return np.concatenate([np.zeros(0), *parts])

    def allowed(self, candidate: CandidateCause, rounds: Collection[int]) -> Floats:
        """What each of those errors may be."""
        allowances = self.allowances(candidate)
        parts = [allowances[i].values + allowances[i].printing for i in sorted(rounds)]
        return np.concatenate([np.zeros(0), *parts])


def are_close(logged: Floats, replayed: Floats, allowed: Floats) -> Mask:
    """A value that is not finite matches only another such."""
    return np.asarray(
        np.where(np.isfinite(logged), abs(logged - replayed) <= allowed, ~np.isfinite(replayed))
    )


def _scale(round: Round, values: Values) -> np.float64:
    return np.float64(np.fmax.reduce((abs(values.predicted) + abs(values.bonus))[round.places]))


def _estimates(port: FloatPort, values: Values) -> Floats:
    estimates = np.zeros((loop.FULL_OUTPUT, len(values.scores)))
    estimates[loop.PREDICTED], estimates[loop.ROOT] = values.predicted, np.sqrt(values.variance)
    estimates[loop.BONUS], estimates[loop.SCORE] = values.bonus, values.scores
    estimates[loop.RHO], estimates[loop.LN_DET] = values.rho or 0, port.ln_D
    estimates[loop.SPREAD] = np.sqrt(port.W.diagonal(0, 1, 2)).sum(1)
    estimates[loop.THETA_SIZE] = abs(port.theta).sum(1)
    return estimates
