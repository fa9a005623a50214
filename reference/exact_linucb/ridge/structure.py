"""Ties that show in the exact sums, with nothing solved.

No enclosure can confirm a tie, and some policies have one in most rounds: between arms that have
learned the same, and between one-hot features that have.
"""

import math
from fractions import Fraction

import numpy as np

from exact_linucb.kernel.linear import ZERO
from exact_linucb.reals.arrays import Array
from exact_linucb.ridge.gram import Scaled

Key = tuple[object, ...]


class Structure:
    """A feature is lone if the rest of its row of V is 0. W is then 1 / V_ii there."""

    def __init__(self, G: Scaled) -> None:
        self._G = G
        self._is_lone = np.count_nonzero(G.integers[:-1, :-1], axis=1) == 1
        self._in_lowest_terms: tuple[int, ...] | None = None

    def key(self, a: Array, is_only_model: bool) -> Key:
        """Something that is equal for two options only if their predicted and variance are."""
        G, denominator = self._G
        predicted = variance = ZERO
        for i in np.flatnonzero(self._is_lone & (a != 0)).tolist():
            x = Fraction(a[i])
            predicted += x * G[i, -1] / G[i, i]
            variance += x * x * denominator / G[i, i]
        rest = np.flatnonzero(~self._is_lone & (a != 0))
        sums = self._sums() if len(rest) and not is_only_model else None
        return predicted, variance, tuple(rest.tolist()), tuple(a[rest].tolist()), sums

    def _sums(self) -> tuple[int, ...]:
        """V and b, over their least denominator."""
        if self._in_lowest_terms is None:
            integers = (self._G.denominator, *self._G.integers[:-1].flat)
            common = math.gcd(*integers)
            self._in_lowest_terms = tuple(x // common for x in integers)
        return self._in_lowest_terms
