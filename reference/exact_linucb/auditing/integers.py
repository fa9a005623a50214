"""Events as the judge takes them. Every number becomes Python ints, with nothing rounded."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from exact_linucb.events.kinds import NO_CHOICE, Decisions, Learns, Options, Restore, Scale
from exact_linucb.kernel import judge
from exact_linucb.kernel import state as kernel
from exact_linucb.kernel.judge import Decision, Reported
from exact_linucb.kernel.ranges import Ratio
from exact_linucb.kernel.scores import Option
from exact_linucb.kernel.state import Model, State
from exact_linucb.kernel.sums import Matrix, Sums, Vector
from exact_linucb.logs.settings import Settings
from exact_linucb.reals.arrays import Array, Exact
from exact_linucb.ridge.discounts import BITS, SURE_BITS
from exact_linucb.ridge.exact import ExactRidge
from exact_linucb.ridge.gram import over_one_denominator

FIELDS = {
    "scores": judge.SCORE,
    "predicted": judge.PREDICTED,
    "bonus": judge.BONUS,
    "rho": judge.RHO,
    "beta": judge.BETA,
    "det": judge.DET,
}
TIES = {"first": judge.FIRST, "last": judge.LAST, "any": judge.ANY}

# A floor is a whole number of V's unit, so the unit is made finer than V's least eigenvalue.
_FINE_UNIT, FINER_UNIT = 2**32, 2**128
_PAST_EVERY_FLOAT = Ratio(2**1100, 1)


def ratio(x: Exact) -> Ratio:
    top, bottom = x.as_integer_ratio()
    return Ratio(int(top), int(bottom))


def allowance(x: float, more: Fraction | None = None) -> Ratio:
    """A tolerance, which may be infinite, plus an exact part."""
    if x == math.inf:
        return _PAST_EVERY_FLOAT
    return ratio(Fraction(x) + more if more else x)


def vector(a: Array) -> Vector:
    return Vector(*over_one_denominator(a))


def judge_settings(settings: Settings, d: int) -> kernel.Settings:
    """The settings for models of dimension d. Exact arithmetic rounds no discount."""
    numbers, radius = settings.parameters(), None
    if settings.algorithm == "self-normalized":
        radius = kernel.Radius(*(ratio(numbers[name]) for name in ("delta", "m2", "noise")))
    top, bottom = ratio(numbers["lam"])
    bits = 0 if settings.arithmetic == "exact" else BITS
    return kernel.Settings(d, Ratio(top * _FINE_UNIT, bottom * _FINE_UNIT), radius, bits)


def decision(decisions: Decisions, i: int, ties: str, histories: Sequence[int]) -> Decision:
    """Decision i. Its reported values are by table, then by field, then by option."""
    options: list[Option] = []
    reported: list[Reported] = []
    for table in decisions.tables:
        own = table.of_decision(i)
        for name, column in table.reported.items():
            values = column.values[own].tolist()
            for j in np.flatnonzero(column.present[own]).tolist():
                is_finite = not isinstance(values[j], float) or math.isfinite(values[j])
                value = ratio(values[j]) if is_finite else None
                reported.append(Reported(len(options) + j, FIELDS[name], value))
        options += _options(table, own)
    slate = [] if decisions.forced[i] else decisions.chosen[i].tolist()
    choices = [j for j in slate if j != NO_CHOICE]
    return Decision(options, len(histories), choices, reported, TIES[ties], list(histories))


def _options(table: Options, own: slice) -> list[Option]:
    rows, alphas, offsets = (x[own].tolist() for x in (table.rows, table.alphas, table.offsets))
    vectors = {row: vector(table.vectors[row]) for row in set(rows)}
    ratios = {x: ratio(x) for x in {*alphas, *offsets}}
    return [
        Option(k, vectors[row], ratios[alpha], ratios[offset])
        for k, row, alpha, offset in zip(
            table.models[own].tolist(), rows, alphas, offsets, strict=True
        )
    ]


class JudgeModels:
    """The judge's own state, which follows every event through the proved kernel."""

    def __init__(self, settings: kernel.Settings, state: State | None = None) -> None:
        self.settings, self.state = settings, kernel.start(settings) if state is None else state

    def learn(self, events: Learns) -> None:
        for k, a, X, w, _ in events.each():
            self.state = kernel.learn(self.state, k, vector(a), ratio(X), ratio(w))

    def scale(self, event: Scale) -> None:
        gamma, with_lambda = ratio(event.factor), bool(event.with_lambda)
        self.state = kernel.scale(self.settings, self.state, int(event.model), gamma, with_lambda)

    def restore(self, event: Restore) -> None:
        k, d = int(event.model), self.settings.d
        if event.V is None or event.b is None:
            self.state = kernel.reset(self.settings, self.state, k)
            return
        entries, unit = over_one_denominator(event.V)
        V = [[FINER_UNIT * x for x in entries[i * d : (i + 1) * d]] for i in range(d)]
        self.state = kernel.restore(
            self.settings, self.state, k, V, FINER_UNIT * unit, vector(event.b)
        )


def model_of_ridge(ridge: ExactRidge) -> Model:
    """The judge's form of sums that were added up in bulk. That code is tested, not proved."""
    (G, unit), floor, is_rounded = ridge.sums
    if floor * unit < _FINE_UNIT:
        G, unit = G * FINER_UNIT, unit * FINER_UNIT
    V_error = b_error = 0
    if is_rounded:
        largest, energy = max(G.diagonal()[:-1]), G[-1, -1]
        V_error = (largest >> SURE_BITS) + 1
        b_error = (math.isqrt(largest * energy) >> SURE_BITS) + 1 if energy else 0
    V = Matrix(G[:-1, :-1].tolist(), unit, V_error, math.floor(floor * unit))
    return Model(Sums(V, Vector(G[:-1, -1].tolist(), unit), b_error), None, None)
