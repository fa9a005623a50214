"""One decision before the judge, with better and better hints until a question is settled."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

import numpy as np

from exact_linucb import limits
from exact_linucb.auditing.hints import Guesser, in_floats
from exact_linucb.errors import PrecisionError
from exact_linucb.filter import loop
from exact_linucb.kernel import state as kernel
from exact_linucb.kernel.judge import Decision
from exact_linucb.kernel.ranges import Range, Ratio, root
from exact_linucb.kernel.scores import Enclosures, Hints, enclose
from exact_linucb.kernel.state import EVERY_MODEL, Model, ModelHint, State
from exact_linucb.kernel.sums import Vector, dot
from exact_linucb.reals.arrays import Floats
from exact_linucb.reals.text import digits_between
from exact_linucb.ridge.state import CHEAP_DIMENSION


class Effort(NamedTuple):
    """So many bits of scale, with guesses in floats that are refined so often, or exact ones."""

    bits: int
    refinements: int | None


def _efforts() -> Iterator[Effort]:
    yield from (Effort(128, 0), Effort(256, 1), Effort(512, 4))
    bits = 256
    while bits <= limits.PRECISION_BITS:
        yield Effort(bits, None)
        bits *= 2


EFFORTS = list(_efforts())
FIRST_EXACT = next(level for level, effort in enumerate(EFFORTS) if effort.refinements is None)


def still_open(number: int) -> PrecisionError:
    """The error for a round that no hint settles."""
    limit = f"the limit of {limits.PRECISION_BITS:,} bits"
    return PrecisionError(f"the verdict on round {number:,} is still open at {limit}")


class Guessers:
    """The guesser of each model's latest V. It is kept for as long as V is."""

    def __init__(self) -> None:
        self._kept: dict[int, Guesser] = {}

    def of(self, k: int, model: Model) -> Guesser:
        guesser = self._kept.get(k)
        if guesser is None or guesser.V.rows is not model.sums.V.rows:
            guesser = self._kept[k] = Guesser(model.sums.V)
        return guesser


class Hearing:
    """A decision in its state. `real` has its enclosures, under hints of the effort `level`.

    `hints` are those that the judge was last given. `model_hints` are all that its state has
    taken: for each effort that gave enclosures, by model.
    """

    real: Enclosures
    hints: Hints

    def __init__(
        self,
        settings: kernel.Settings,
        state: State,
        decision: Decision,
        number: int,
        guessers: Guessers,
        literal: bool,
    ) -> None:
        self.settings, self.state, self.decision, self.number = settings, state, decision, number
        self._literal, self.level = literal, FIRST_EXACT - 1 if literal else -1
        # The options by model. Those of the models that no event has named go together.
        self._options: dict[int, list[int]] = {}
        for j, option in enumerate(decision.options):
            k = option.model if option.model in state.named else EVERY_MODEL
            self._options.setdefault(k, []).append(j)
        self._guessers = {k: guessers.of(k, kernel.model_of(state, k)) for k in self._options}
        self._with_det = settings.radius is not None or len(decision.options) > decision.eligible
        self.exact_numbers: list[Ratio] = []  # which the scale must hold without rounding
        self.model_hints: list[dict[int, ModelHint]] = []
        self.refine()

    @property
    def is_rounded(self) -> bool:
        """Whether any of its models has had a discount rounded."""
        sums = [kernel.model_of(self.state, k).sums for k in self._options]
        return any(x.V.error or x.b_error for x in sums)

    def skip_to_exact(self) -> None:
        """Let the next refinement be exact, if that is cheap."""
        if self.settings.d <= CHEAP_DIMENSION:
            self.level = max(self.level, FIRST_EXACT - 1)

    def refine(self) -> None:
        """Enclose the decision's values with the next effort that gives enclosures at all."""
        while self.level + 1 < len(EFFORTS):
            self.level += 1
            # The judge refuses hints that are too poor, and floats may be unable to give any.
            # Rounded sums may even be singular.
            with suppress(ValueError, OverflowError, ZeroDivisionError), np.errstate(all="ignore"):
                self._enclose(EFFORTS[self.level])
                return
        raise still_open(self.number)

    def _enclose(self, effort: Effort) -> None:
        options, d = self.decision.options, self.settings.d
        pivots = [[0] * i + [1] for i in range(d)] if self._with_det else []
        # By model: its options' distinct vectors, and then b and the pivots if it needs a hint.
        vectors: dict[int, dict[int, list[int]]] = {}
        columns: dict[int, list[list[int]]] = {}
        for k, own in self._options.items():
            model = kernel.model_of(self.state, k)
            vectors[k] = {id(options[j].a): options[j].a.entries for j in own}
            columns[k] = list(vectors[k].values())
            if self.level > 0 or model.theta is None or (pivots and model.det is None):
                columns[k] += [model.sums.b.entries, *pivots]
        if effort.refinements is None:
            found = [
                x for k, cs in columns.items() for x in self._guessers[k].exactly(cs, self._literal)
            ]
        else:
            systems = [(self._guessers[k], c) for k, cs in columns.items() for c in cs]
            found = in_floats(systems, effort.refinements)

        state, model_hints, guesses, in_turn = self.state, {}, {}, iter(found)
        for k, own in self._options.items():
            by_vector = {key: next(in_turn) for key in vectors[k]}
            for j in own:
                guesses[j] = by_vector[id(options[j].a)]
            if more := len(columns[k]) - len(by_vector):
                theta, *rest = islice(in_turn, more)
                factor = self._factor(kernel.model_of(state, k), self._guessers[k])
                model_hints[k] = ModelHint(*factor, theta, rest)
                state = kernel.take_hint(state, k, model_hints[k])
        in_order = [guesses[j] for j in range(len(options))]
        U = 1 << effort.bits
        if effort.refinements is None:
            U *= math.lcm(*self._denominators(state, in_order))
        hints = Hints(U, effort.bits // 2, in_order)
        self.real = enclose(self.settings, state, options, hints)
        self.state, self.hints = state, hints
        self.model_hints.append(model_hints)

    def _factor(self, model: Model, guesser: Guesser) -> tuple[list[list[int]], int]:
        """A factor that raises the model's floor, if it has none or may need a much better one."""
        floor = model.sums.V.floor
        if floor < 1 or self.level > 0:
            better = guesser.least_eigenvalue(
                floor < 1 and self.level >= FIRST_EXACT, self._literal
            )
            if better > max(floor << 64, 0):
                return guesser.factor(better)
        return [], 1

    def _denominators(self, state: State, guesses: list[Vector]) -> set[int]:
        """Those of every rational among the values. With them in the scale, its ends meet."""
        radius = self.settings.radius
        numbers = [*self.exact_numbers, *(x.value for x in self.decision.reported if x.value)]
        numbers += [] if radius is None else [self.settings.lam, radius.m2]
        for option, y in zip(self.decision.options, guesses, strict=True):
            model = kernel.model_of(state, option.model)
            (V, b, _), a = model.sums, option.a
            predicted = Ratio(V.unit * dot(y.entries, b.entries), y.unit * a.unit * b.unit)
            variance = Ratio(V.unit * dot(y.entries, a.entries), y.unit * a.unit * a.unit)
            width = (
                option.alpha.bottom
                if radius is None
                else radius.m2.bottom * self.settings.lam.bottom
            )
            numbers += [
                predicted,
                variance._replace(bottom=variance.bottom * width**2),
                option.offset,
            ]
            numbers += [variance, option.alpha, *([model.det.low] if model.det else [])]
        return {bottom // math.gcd(top, bottom) for top, bottom in set(numbers)}

    def digits(self, value: Callable[[], Range], count: int) -> Decimal:
        """A real value, correctly rounded. The function encloses U times it, under `real`.

        Rounded sums cannot show that a value is exactly halfway, so that one gets a digit more.
        """
        while True:
            (low, high), U = value(), self.real.U
            rounded = digits_between(Fraction(low, U), Fraction(high, U), count)
            if rounded is None and self.level >= FIRST_EXACT and self.is_rounded:
                rounded = digits_between(Fraction(low, U), Fraction(high, U), count + 1)
            if rounded is not None:
                return rounded
            self.refine()

    def estimates(self, with_spread: bool) -> Floats:
        """The enclosures as floats, in the layout of the filter's full output."""
        U, options = self.real.U, self.decision.options
        rho = (0.0, 0.0) if self.real.width is None else _in_floats(self.real.width.rho, U)
        columns: list[tuple[float, ...]] = [()] * len(options)
        for k, own in self._options.items():
            model = kernel.model_of(self.state, k)
            (V, b, _), theta = model.sums, model.theta
            assert theta is not None
            fit = _quotient(V.unit * dot(theta.y, b.entries), theta.unit * b.unit * b.unit)
            size = _quotient(V.unit * theta.y_norm, theta.unit * b.unit)
            spread = float(self._guessers[k].roots_of_W.sum()) if with_spread else 0.0
            ln_det = 0.0, math.inf
            if model.det is not None:
                low, high = (math.log(x.top) - math.log(x.bottom) for x in model.det)
                error = loop.LIBM * (math.log(model.det.low.top) + math.log(model.det.low.bottom))
                ln_det = (low + high) / 2, (high - low) / 2 + 2 * error
            of_model = fit, *rho, *ln_det, spread, size
            for j in own:
                predicted, variance, _, bonus, score = self.real.scores[j]
                columns[j] = (
                    *_in_floats(predicted, U),
                    *_in_floats(root(variance), U),
                    *_in_floats(bonus, U),
                    *_in_floats(score, U),
                    *of_model,
                )
        return np.array(columns).T


def _quotient(top: int, bottom: int) -> float:
    try:
        return top / bottom
    except OverflowError:
        return math.inf if top > 0 else -math.inf


def _in_floats(x: Range, U: int) -> tuple[float, float]:
    """A middle and an error, which has room for its own rounding and for one more sum."""
    if x.low == x.high == 0:
        return 0.0, 0.0
    middle = _quotient(x.low + x.high, 2 * U)
    return middle, _quotient(x.high - x.low, U) + 2 * loop.EPS * abs(middle) + 5e-324
