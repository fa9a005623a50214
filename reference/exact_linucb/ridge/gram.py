"""Exact sums of outer products, in bulk.

With each update as a row (a, X), one matrix holds every sum: G = [[V, b], [b', sum of X^2]].
"""

import math
from fractions import Fraction
from functools import reduce
from operator import lshift
from typing import NamedTuple

import numpy as np

from exact_linucb.reals.arrays import Array, Floats, approximate, fractions

_LIMB_BITS = 20
_LIMB_ROWS = 2**12  # so many products of two limbs add up to less than 2^53
_MOST_LIMBS = 12
_FEW_ROWS = 4
_FEW_WEIGHTS = 8
_FEW_NUMBERS = 4096  # up to here, the denominator is the least one


def over_one_denominator(array: Array) -> tuple[list[int], int]:
    if array.dtype != object and array.size > _FEW_NUMBERS:
        mantissas, exponents = np.frexp(array.ravel())
        least = int(exponents[mantissas != 0].min(initial=53)) - 53
        whole = np.ldexp(mantissas, 53).astype(np.int64).tolist()
        return list(map(lshift, whole, np.maximum(exponents - 53 - least, 0).tolist())), 1 << -least
    ratios = [x.as_integer_ratio() for x in array.ravel().tolist()]
    common = math.lcm(*{denominator for _, denominator in ratios})
    return [numerator * (common // denominator) for numerator, denominator in ratios], common


class Scaled(NamedTuple):
    """Exact numbers as Python integers over one denominator, so that sums take no gcd."""

    integers: Array
    denominator: int

    @staticmethod
    def of(array: Array) -> "Scaled":
        integers, common = over_one_denominator(array)
        return Scaled(np.array(integers, dtype=object).reshape(array.shape), common)

    def plus(self, other: "Scaled") -> "Scaled":
        common = math.lcm(self.denominator, other.denominator)
        return Scaled(self._over(common) + other._over(common), common)

    def times(self, factor: Fraction) -> "Scaled":
        return Scaled(self.integers * factor.numerator, self.denominator * factor.denominator)

    def _over(self, common: int) -> Array:
        factor = common // self.denominator
        return self.integers if factor == 1 else self.integers * factor

    def part(self, rows: slice | int, columns: slice | int) -> Array:
        """Some entries, as Fractions."""
        return np.asarray(fractions(self.integers[rows, columns]) / self.denominator)

    def nearest(self) -> Floats:
        """Each entry correctly rounded, as Python's division of integers gives it."""
        try:
            return np.asarray(self.integers / self.denominator, dtype=float)
        except OverflowError:
            return approximate(self.part(slice(None), slice(None)))


def gram(rows: Array) -> Scaled:
    """rows' rows, exactly."""
    if len(rows) > _LIMB_ROWS:
        return gram(rows[: len(rows) // 2]).plus(gram(rows[len(rows) // 2 :]))
    if rows.dtype != object and len(rows) > _FEW_ROWS and (G := _gram_of_floats(rows)):
        return G
    integers, denominator = Scaled.of(rows)
    return Scaled(_product(integers, integers), denominator**2)


def weighted_gram(rows: Array, weights: Array) -> Scaled:
    """rows' diag(weights) rows, exactly."""
    if weights.dtype != object and len(distinct := np.unique(weights)) <= _FEW_WEIGHTS:
        parts = (gram(rows[weights == w]).times(Fraction(w)) for w in distinct.tolist())
        return reduce(Scaled.plus, parts)
    return scaled_gram(rows, Scaled.of(weights))


def scaled_gram(rows: Array, weights: Scaled) -> Scaled:
    """The same, for weights that are over one denominator already."""
    integers, denominator = Scaled.of(rows)
    product = _product(integers * weights.integers[:, None], integers)
    return Scaled(product, denominator**2 * weights.denominator)


def _product(X: Array, Y: Array) -> Array:
    """X' Y, for matrices of Python ints."""
    if len(X) <= _FEW_ROWS:
        return np.asarray(X.T @ Y)
    from flint import fmpz_mat

    right = fmpz_mat(Y.tolist())
    left = right if X is Y else fmpz_mat(X.tolist())
    entries = [int(x) for x in (left.transpose() * right).entries()]
    return np.array(entries, dtype=object).reshape(X.shape[1], -1)


def _gram_of_floats(rows: Floats) -> Scaled | None:
    """Cut the floats into limbs of 20 bits, on which a floating-point product makes no error.

    None if their exponents are so far apart that this would take many limbs.
    """
    exponent = math.frexp(abs(rows).max())[1]
    if abs(exponent) > 500:
        return None
    limbs: list[Floats] = []
    rest = rows
    while not limbs or rest.any():
        if len(limbs) == _MOST_LIMBS:
            return None
        exponent -= _LIMB_BITS
        limbs.append(np.trunc(rest * 2.0**-exponent))
        rest = rest - limbs[-1] * 2.0**exponent
    k, d = len(limbs), rows.shape[1]
    L = np.concatenate(limbs, axis=1)
    products = (L.T @ L).astype(np.int64).reshape(k, d, k, d)
    total = np.zeros((d, d), dtype=object)
    for place in range(2 * k - 1):
        pairs = range(max(0, place - k + 1), min(place, k - 1) + 1)
        total = (total << _LIMB_BITS) + np.sum([products[i, :, place - i] for i in pairs], axis=0)
    # Whole numbers keep the denominator 1, so that small data stays small.
    shift = min(_trailing_zeros(np.bitwise_or.reduce(total, axis=None)), -2 * exponent)
    total = total >> shift if shift >= 0 else total << -shift
    return Scaled(total, 1 << (-2 * exponent - shift))


def _trailing_zeros(n: int) -> int:
    return (n & -n).bit_length() - 1 if n else 0
