"""Arithmetic as it is done by hand: each result is kept as it is, or rounded to some places.

Numbers that may be irrational are certified bounds, which meet wherever the value is rational.
"""

import math
from collections.abc import Hashable, Iterable, Iterator
from decimal import ROUND_HALF_DOWN, ROUND_HALF_EVEN, ROUND_HALF_UP
from fractions import Fraction
from itertools import product
from typing import TypeVar, cast

from exact_linucb.kernel.linear import ZERO, Matrix, Vector
from exact_linucb.reals.terms import Bounds, simplest_root
from exact_linucb.textbook import values
from exact_linucb.textbook.scoring import is_short

T = TypeVar("T", bound=Bounds | Fraction | Vector | Matrix)

HALFWAY_RULES = (ROUND_HALF_UP, ROUND_HALF_EVEN, ROUND_HALF_DOWN)
_LARGEST_PLAIN_DENOMINATOR = 50
_HALF = Fraction(1, 2)


def enclosure(x: Bounds | Fraction) -> Bounds:
    return x if isinstance(x, tuple) else (x, x)


def roundings(x: Bounds, places: int) -> list[Fraction]:
    """A number rounded to so many places: both neighbours, if it may lie exactly halfway."""
    scale = Fraction(10) ** places
    least, most = math.ceil(x[0] * scale - _HALF), math.floor(x[1] * scale + _HALF)
    if least == most:
        return [least / scale]
    # Bounds that are too wide to tell the rounding lead to none.
    return [least / scale, most / scale] if most == least + 1 else []


def distinct(found: Iterable[T]) -> list[T]:
    """The values in their order, with none twice."""

    def hashable(x: object) -> Hashable:
        if isinstance(x, Fraction):
            return x.as_integer_ratio()
        return tuple(map(hashable, cast(Iterable[object], x)))

    return list({hashable(x): x for x in found}.values())


def sums(xs: Iterable[Bounds], ys: Iterable[Bounds]) -> Iterator[Bounds]:
    """Each x plus each y."""
    return ((x[0] + y[0], x[1] + y[1]) for x, y in product(xs, ys))


def products(xs: Iterable[Bounds], ys: Iterable[Bounds]) -> Iterator[Bounds]:
    """Each x times each y."""
    return (values.bounds(values.multiply(x, y)) for x, y in product(xs, ys))


class Rounding:
    """Rounds to `places`. With None it rounds nothing."""

    def __init__(self, places: int | None) -> None:
        self.places = places

    def optional(self, found: Iterable[T]) -> list[T]:
        """The values as they are, and then their roundings."""
        unrounded = distinct(found)
        return distinct([*unrounded, *self.always(unrounded)])

    def always(self, found: Iterable[T]) -> list[T]:
        """The roundings of the values."""
        rounded: list[T] = []
        if self.places is None:
            return rounded
        for x in found:
            if isinstance(x, tuple):
                rounded += [cast(T, (y, y)) for y in roundings(x, self.places)]
            else:
                rounded += [self.entries(x, rule) for rule in HALFWAY_RULES]
        return distinct(rounded)

    def entries(self, x: T, rule: str = ROUND_HALF_UP) -> T:
        """A fraction, vector or matrix rounded, by one rule for the entries that lie halfway."""
        if isinstance(x, list):
            return cast(T, [self.entries(entry, rule) for entry in x])
        if self.places is None or not isinstance(x, Fraction):
            return x
        if rule == ROUND_HALF_EVEN:
            return cast(T, round(x, self.places))
        neighbours = sorted(roundings((x, x), self.places), key=abs)
        return cast(T, neighbours[-1 if rule == ROUND_HALF_UP else 0])

    def times(self, rows: Matrix, x: Vector) -> list[Vector]:
        """Rows times a vector: summed exactly, or from rounded products."""
        terms = [[a * b for a, b in zip(row, x, strict=True)] for row in rows]
        return [[sum(row, ZERO) for row in each] for each in self.optional([terms])]

    def roots(self, x: Bounds) -> list[Bounds]:
        """The root. That of a fraction may also be worked as sqrt(n)/sqrt(m), or as c sqrt(n)."""
        if x[0] < 0:
            return []
        roots = [values.bounds(values.root(x))]
        # A rounded decimal, such as 0.818 = 409/500, is not turned back into a fraction.
        q = x[0]
        is_decimal = q.denominator > _LARGEST_PLAIN_DENOMINATOR and self.entries(q) == q
        if q == x[1] and q > 0 and is_short(q) and not is_decimal:
            tops, bottoms = (self._roots_of_whole(n) for n in q.as_integer_ratio())
            roots += products(tops, (values.bounds(values.reciprocal(y)) for y in bottoms))
            coefficient, n = simplest_root(q)
            roots += products([enclosure(coefficient)], self._roots_of_whole(n))
        return self.optional(roots)

    def _roots_of_whole(self, n: int) -> list[Bounds]:
        return self.optional([values.bounds(values.root(enclosure(Fraction(n))))])

    def logarithms(self, arguments: Iterable[Fraction]) -> list[Bounds]:
        return self.optional(values.bounds(values.logarithm((x, x))) for x in arguments if x > 0)
