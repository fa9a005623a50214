"""The interface of one model's exact state, and its literal form."""

from fractions import Fraction
from functools import cached_property
from typing import Protocol, Self

from exact_linucb.kernel import ridge as kernel
from exact_linucb.kernel.linear import Matrix, Vector, gauss_jordan
from exact_linucb.reals.arrays import Array, fractions
from exact_linucb.ridge.discounts import Discount

CHEAP_DIMENSION = 64  # up to this, an exact solve on real data takes a blink


class Ridge(Protocol):
    """One model. It never changes, so a value asked for late is still that of its own round."""

    @property
    def n(self) -> int:
        """The number of updates."""

    @property
    def energy(self) -> Fraction:
        """The weighted sum of the squared rewards."""

    @property
    def trace(self) -> Fraction: ...
    @property
    def V(self) -> Matrix: ...
    @property
    def b(self) -> Vector: ...
    @property
    def W(self) -> Matrix: ...
    @property
    def D(self) -> Fraction: ...
    @property
    def theta(self) -> Vector: ...

    def moments(self, a: Array) -> tuple[Fraction, Fraction]:
        """predicted = theta . a and variance = a' W a."""

    def all_moments(self, A: Array) -> list[tuple[Fraction, Fraction]]:
        """The same for each row."""

    def updated(self, rows: Array, weights: Array | None = None) -> Self:
        """The state after these updates. Each row is an action followed by its reward."""

    def discounted(self, discount: Discount) -> Self:
        """The state after a discount."""


class LiteralRidge:
    """The state as specification 2 writes it, through the proved kernel and nothing else."""

    def __init__(self, V: Matrix, b: Vector, energy: Fraction, n: int) -> None:
        self.V, self.b, self.energy, self.n = V, b, energy, n

    @cached_property
    def _row_procedure(self) -> tuple[Matrix, Fraction]:
        result = gauss_jordan(self.V)
        assert result is not None  # V is positive definite
        return result

    @property
    def W(self) -> Matrix:
        return self._row_procedure[0]

    @property
    def D(self) -> Fraction:
        return self._row_procedure[1]

    @cached_property
    def theta(self) -> Vector:
        return kernel.estimate(self.W, self.b)

    @property
    def trace(self) -> Fraction:
        return sum((row[i] for i, row in enumerate(self.V)), Fraction(0))

    def moments(self, a: Array) -> tuple[Fraction, Fraction]:
        vector = fractions(a).tolist()
        return kernel.predicted(self.theta, vector), kernel.variance(self.W, vector)

    def all_moments(self, A: Array) -> list[tuple[Fraction, Fraction]]:
        return [self.moments(a) for a in A]

    def updated(self, rows: Array, weights: Array | None = None) -> "LiteralRidge":
        V, b, energy, n = self.V, self.b, self.energy, self.n
        each = [Fraction(1)] * len(rows) if weights is None else fractions(weights).tolist()
        for (*A, X), w in zip(fractions(rows).tolist(), each, strict=True):
            if w == 1:
                V, b = kernel.update(V, b, A, X)
            else:
                V = [
                    [v + w * x * y for v, y in zip(row, A, strict=True)]
                    for row, x in zip(V, A, strict=True)
                ]
                b = [v + w * X * x for v, x in zip(b, A, strict=True)]
            energy += w * X * X
            n += w >= 0
        return LiteralRidge(V, b, energy, n)

    def discounted(self, discount: Discount) -> "LiteralRidge":
        gamma, rest = discount.combined(None)
        V = [
            [gamma * v + rest * (i == j) for j, v in enumerate(row)] for i, row in enumerate(self.V)
        ]
        return LiteralRidge(V, [gamma * v for v in self.b], gamma * self.energy, self.n)
