"""Discounts of the exact sums, and the rounding that keeps a long discounted log short.

Each discount lengthens the exact sums by the bits of its factor. An audit may round the factors
and the sums to BITS bits instead. G is a sum of positive semidefinite terms, and each rounding
changes a term by a relative 2^(2 - BITS), or an entry by that much of the least diagonal entry.
So by Cauchy-Schwarz, after fewer than 2^60 roundings, each G_ij is within
2^-SURE_BITS sqrt(G_ii G_jj) of the exact one.
"""

import math
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from exact_linucb.reals.terms import binary_exponent
from exact_linucb.ridge.gram import Scaled

BITS = 1280  # enough to judge a V whose eigenvalues span the whole range of float64
SURE_BITS = BITS - 64

Affine = tuple[Fraction, Fraction]  # gamma and rest: V becomes gamma V + rest I


class Discount(NamedTuple):
    """V becomes gamma V + rest I, and b becomes gamma b, so many times over."""

    gamma: Fraction
    rest: Fraction
    times: int = 1

    @property
    def length(self) -> int:
        """The most bits that one time adds to the numerator or denominator of a combined step."""
        parts = (*self.gamma.as_integer_ratio(), *self.rest.as_integer_ratio())
        return sum(x.bit_length() for x in parts)

    def combined(self, bits: int | None) -> Affine:
        """All the times as one step: exact, or rounded down to so many bits."""
        return _combined(self, bits) if bits else _combined.__wrapped__(self, bits)


@lru_cache(maxsize=1024)
def _combined(discount: Discount, bits: int | None) -> Affine:
    step = discount.gamma, discount.rest
    total = step
    for bit in f"{discount.times:b}"[1:]:
        total = after(total, total, bits)
        if bit == "1":
            total = after(total, step, bits)
    return total


def after(first: Affine, second: Affine, bits: int | None) -> Affine:
    """One step and then another. No term is negative, so rounding errors stay relative."""
    gamma, rest = second
    return _rounded_down(gamma * first[0], bits), _rounded_down(gamma * first[1] + rest, bits)


def _rounded_down(x: Fraction, bits: int | None) -> Fraction:
    if bits is None or x.numerator.bit_length() <= bits:
        return x
    places = max(0, bits - binary_exponent(x))
    return Fraction((x.numerator << places) // x.denominator, 1 << places)


@lru_cache(maxsize=4)
def powers(gamma: Fraction, count: int) -> Scaled:
    """gamma^0 to gamma^(count - 1), each rounded down to at least BITS bits."""
    places = (
        BITS + math.ceil(count * (math.log2(gamma.denominator) - math.log2(gamma.numerator))) + 1
    )
    integers = [1 << places]
    while len(integers) < count:
        integers.append(integers[-1] * gamma.numerator // gamma.denominator)
    return Scaled(np.array(integers, dtype=object), 1 << places)


def shortened(G: Scaled) -> Scaled:
    """G with BITS bits in its least diagonal entry that is not 0, if it had many more."""
    least: int = min(x for x in G.integers.diagonal() if x)
    spare = least.bit_length() - BITS - 2
    if spare < BITS:
        return G
    places = max(0, G.denominator.bit_length() - spare)
    return Scaled((G.integers << places) // G.denominator, 1 << places)
