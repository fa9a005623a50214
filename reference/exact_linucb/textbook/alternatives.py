"""The values that a student can correctly reach, when steps on the way are rounded.

Each step is worked from every value that the student may hold for its inputs, by each of the usual
routes. A student holds a step either as it came out or rounded, unless the sheet shows it: what is
shown replaces those alternatives. Nothing here is a tolerance: every value is that of some working.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator
from fractions import Fraction
from itertools import product
from typing import cast

from exact_linucb.errors import InputError
from exact_linucb.events.kinds import Scale
from exact_linucb.kernel import linear
from exact_linucb.kernel.linear import ONE, Matrix, Vector
from exact_linucb.reals.real import Real
from exact_linucb.reals.terms import Bounds
from exact_linucb.textbook import values
from exact_linucb.textbook.elimination import Elimination, elimination
from exact_linucb.textbook.judging import Alternative
from exact_linucb.textbook.questions import Question, Subject
from exact_linucb.textbook.rounding import (
    HALFWAY_RULES,
    Rounding,
    distinct,
    enclosure,
    products,
    sums,
)
from exact_linucb.textbook.shown import ShownSteps, step_key
from exact_linucb.textbook.solution import Solution, WorkedState, setting


class Alternatives:
    """What each step can come to, where working is rounded to `places` (None: not rounded)."""

    def __init__(self, shown: ShownSteps, places: int | None) -> None:
        self._shown, self._round = shown, Rounding(places)
        self._held_values: dict[Hashable, list[Alternative]] = {}

    def of(self, question: Question, near: Bounds | None = None) -> Iterator[Alternative]:
        """The values before the step's own rounding. Without `near`, the first is rounded least.

        A bonus or a score can have very many. Of those, any outside `near` may be left out.
        """
        subject = self._shown.questions.subjects[question]
        yield from self._shown.of(subject, question.name)
        try:
            if question.name == "scores":
                yield from self._score(subject, near)
            elif question.name == "bonus":
                yield from self._bonus(subject)(near)
            else:
                yield from self._worked(subject, question.name)
        except InputError:
            return  # a shown number is past a limit, so that nothing follows from it

    def _worked(self, subject: Subject, name: str) -> Iterable[Alternative]:
        steps: dict[str, Callable[[Subject], Iterable[Alternative]]] = {
            "V": self._V,
            "b": self._b,
            "pivots": self._pivots,
            "D": self._D,
            "W": self._W,
            "theta": self._theta,
            "rho": self._rho,
            "beta": self._beta,
            "predicted": self._predicted,
            "variance": self._variance,
        }
        return steps[name](subject)

    def _held(self, subject: Subject, name: str) -> list[Alternative]:
        """The values of a step that the student may go on with."""
        key = step_key(subject, name)
        if key not in self._held_values:
            found = self._shown.of(subject, name) or self._worked(subject, name)
            self._held_values[key] = self._round.optional(found)
        return self._held_values[key]

    def _matrices(self, subject: Subject, name: str) -> list[Matrix]:
        return cast(list[Matrix], self._held(subject, name))

    def _vectors(self, subject: Subject, name: str) -> list[Vector]:
        return cast(list[Vector], self._held(subject, name))

    def _fractions(self, subject: Subject, name: str) -> list[Fraction]:
        return cast(list[Fraction], self._held(subject, name))

    def _bounds(self, subject: Subject, name: str) -> list[Bounds]:
        return cast(list[Bounds], self._held(subject, name))

    # The state

    def _V(self, subject: Subject) -> Iterable[Matrix]:
        return self._accumulated(subject, "V")

    def _b(self, subject: Subject) -> Iterable[Vector]:
        return (rows[0] for rows in self._accumulated(subject, "b"))

    def _accumulated(self, subject: Subject, name: str) -> Iterator[Matrix]:
        """V, or b as one row: from where it was last shown, rounding at every update or at none."""

        def rows(value: object) -> Matrix:
            return cast(Matrix, value if name == "V" else [value])

        model, history, starts = subject.model, list[WorkedState](), list[Alternative]()
        while isinstance(model, WorkedState) and model.origin and not starts:
            history.append(model)
            model = model.origin.before
            starts = self._shown.of(Subject(model), name)
        for start in starts or [getattr(model, name)]:
            exact = rounded = rows(start)
            for state in reversed(history):
                assert state.origin
                before, event = state.origin
                # Each event multiplies the sum by a factor, and adds something to it.
                factor = event.factor if isinstance(event, Scale) else ONE
                gain = _combined(rows(getattr(state, name)), -factor, rows(getattr(before, name)))
                exact = _combined(gain, factor, exact)
                rounded = self._round.entries(_combined(self._round.entries(gain), factor, rounded))
            yield from (exact, rounded)

    def _row_procedures(self, subject: Subject) -> Iterator[tuple[Vector, Matrix]]:
        """The pivots and W: worked exactly, and with each row operation rounded."""
        for exact in self._eliminations(subject):
            if exact.W is None:
                continue
            yield [pivot.p for pivot in exact.pivots], exact.W
            for rule in HALFWAY_RULES:
                if rounded := self._rounded_procedure(exact, rule):
                    yield rounded

    def _eliminations(self, subject: Subject) -> list[Elimination]:
        return [elimination(V) for V in self._matrices(subject, "V")]

    def _rounded_procedure(self, exact: Elimination, rule: str) -> tuple[Vector, Matrix] | None:
        """None if rounding makes a pivot 0."""
        M, pivots = exact.start, []
        for k, pivot in enumerate(exact.pivots):
            M = linear.swap(M, pivot.i, k)
            if not (p := M[k][k]):
                return None
            pivots.append(p)
            M[k] = self._round.entries([entry / p for entry in M[k]], rule)
            M = self._round.entries(linear.eliminate(M, k), rule)
        return pivots, [row[len(M) :] for row in M]

    def _pivots(self, subject: Subject) -> Iterator[Vector]:
        return (pivots for pivots, _ in self._row_procedures(subject))

    def _D(self, subject: Subject) -> Iterator[Fraction]:
        for exact in self._eliminations(subject):
            yield exact.D
            if exact.W is not None:
                s = exact.pivots[-1].s
                yield from (s * math.prod(pivots) for pivots in self._vectors(subject, "pivots"))

    def _W(self, subject: Subject) -> Iterator[Matrix]:
        yield from (W for _, W in self._row_procedures(subject))
        # The adjugate over the determinant, as for a matrix of 2 by 2.
        reciprocals = self._round.optional(1 / D for D in self._fractions(subject, "D") if D)
        for exact, reciprocal in product(self._eliminations(subject), reciprocals):
            if exact.W is not None:
                yield [[entry * exact.D * reciprocal for entry in row] for row in exact.W]

    def _theta(self, subject: Subject) -> Iterator[Vector]:
        for W, b in product(self._matrices(subject, "W"), self._vectors(subject, "b")):
            yield from self._round.times(W, b)

    # The radius

    def _setting(self, name: str) -> Real:
        solution = self._shown.questions.solution
        assert isinstance(solution, Solution)
        return setting(solution.settings, solution.roots, name)

    def _constant(self, x: Real) -> list[Bounds]:
        """A setting. One that is irrational is the root of its square."""
        if x.as_fraction() is None:
            return self._round.roots(values.bounds(x * x))
        return self._round.optional([values.bounds(x)])

    def _rho(self, subject: Subject) -> Iterator[Bounds]:
        """sqrt(lambda) m2 + noise sqrt(2 ln(1/delta) + ln(D/D0))"""
        lam, delta = (values.bounds(self._setting(name))[0] for name in ("lam", "delta"))
        D0, determinants = lam ** len(subject.model.V), self._fractions(subject, "D")
        confidence = products([enclosure(Fraction(2))], self._round.logarithms([1 / delta]))
        growth = self._round.logarithms(self._round.optional(D / D0 for D in determinants))
        under = [
            *self._round.logarithms(D / D0 / delta**2 for D in determinants),
            *sums(self._round.always(confidence), self._round.always(growth)),
        ]
        if D0 != 1:  # ln D - ln D0
            less = [(-upper, -lower) for lower, upper in self._round.logarithms([D0])]
            parts = map(
                self._round.always, (confidence, self._round.logarithms(determinants), less)
            )
            under += sums(next(parts), sums(*parts))
        roots = distinct(root for x in self._round.optional(under) for root in self._round.roots(x))
        spread = self._round.optional(products(self._constant(self._setting("noise")), roots))
        prior = products(self._round.roots(enclosure(lam)), self._constant(self._setting("m2")))
        return sums(self._round.optional(prior), spread)

    def _beta(self, subject: Subject) -> Iterator[Bounds]:
        for rho in self._bounds(subject, "rho"):
            yield values.bounds(values.maximum(enclosure(ONE), values.multiply(rho, rho)))

    def _width(self, subject: Subject) -> list[Bounds]:
        """alpha, or max(1, rho), or the root of a beta that is shown or rounded."""
        if not (isinstance(subject.model, WorkedState) and subject.model.radius):
            assert subject.option
            return self._constant(subject.option.width.value)
        radii, betas = self._bounds(subject, "rho"), self._bounds(subject, "beta")
        if not self._shown.of(subject, "beta"):
            betas = self._round.always(betas)
        clamped = [values.bounds(values.maximum(enclosure(ONE), rho)) for rho in radii]
        return distinct([*clamped, *(root for beta in betas for root in self._round.roots(beta))])

    # An option's score

    def _predicted(self, subject: Subject) -> Iterator[Fraction]:
        assert subject.option
        for theta in self._vectors(subject, "theta"):
            yield from (dot for (dot,) in self._round.times([theta], subject.option.features))

    def _variance(self, subject: Subject) -> Iterator[Fraction]:
        assert subject.option
        x = subject.option.features
        images = (Wx for W in self._matrices(subject, "W") for Wx in self._round.times(W, x))
        for Wx in self._round.optional(images):
            yield from (dot for (dot,) in self._round.times([Wx], x))

    def _bonus(self, subject: Subject) -> Callable[[Bounds | None], Iterator[Bounds]]:
        """A function that gives the bonuses, or at least those that lie within some bounds."""
        variances = list(map(enclosure, self._fractions(subject, "variance")))
        roots = distinct(root for variance in variances for root in self._round.roots(variance))
        widths, others = self._width(subject), list[Bounds]()
        if isinstance(subject.model, WorkedState) and subject.model.radius:  # sqrt(beta variance)
            betas = self._round.always(self._bounds(subject, "beta"))
            squares = self._round.optional(products(betas, variances))
            others = sorted(root for square in squares for root in self._round.roots(square))
        ascending = sorted(widths)

        def bonuses(near: Bounds | None) -> Iterator[Bounds]:
            for root in roots:
                if near and root[0] > 0:
                    fitting = _within(ascending, near[0] / root[0], near[1] / root[0])
                    yield from products(fitting, [root])
                else:
                    yield from products(widths, [root])
            yield from _within(others, *near) if near else others

        return bonuses

    def _score(self, subject: Subject, near: Bounds | None) -> Iterator[Bounds]:
        assert subject.option
        predictions = [x + subject.option.offset for x in self._fractions(subject, "predicted")]
        if self._shown.of(subject, "bonus"):
            yield from sums(map(enclosure, predictions), self._bounds(subject, "bonus"))
            return
        bonuses, unit = self._bonus(subject), Fraction(10) ** -(self._round.places or 0)
        for predicted in predictions:
            rest = near and (near[0] - predicted - unit, near[1] - predicted + unit)
            for bonus in bonuses(rest):
                yield from sums([enclosure(predicted)], self._round.optional([bonus]))


def _within(ascending: list[Bounds], least: Fraction, most: Fraction) -> list[Bounds]:
    return ascending[bisect_left(ascending, (least,)) : bisect_left(ascending, (most,))]


def _combined(X: Matrix, factor: Fraction, Y: Matrix) -> Matrix:
    """X + factor Y"""
    return [[x + factor * y for x, y in zip(*rows, strict=True)] for rows in zip(X, Y, strict=True)]
