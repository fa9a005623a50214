"""The feature bound L."""

from fractions import Fraction

import numpy as np

from exact_linucb.kernel.linear import ZERO, dot
from exact_linucb.reals.arrays import Array, approximate, fractions
from exact_linucb.reals.reading import to_float


@np.errstate(all="ignore")
def past_bound(A: Array, L: Fraction, is_float32: bool, h: Fraction = ZERO) -> int | None:
    """The first row of A that is longer than L by more than rounding, if there is one.

    A vector that was scaled to the length L in floats may be a few roundings longer, and each
    entry may have moved by h when it was logged.
    """
    d = A.shape[1]
    u = Fraction(1, 2**24 if is_float32 else 2**53)
    most = L * (1 + (d + 4) * u) + d * h
    x, bound = approximate(A), to_float(most * most)
    clearly_within = np.vecdot(x, x) + 2.0**-1000 < min(bound, 2.0**1000) * (1 - (d + 4) * 2.0**-53)
    for i in np.flatnonzero(~clearly_within).tolist():
        a = fractions(A[i]).tolist()
        if dot(a, a) > most * most:
            return int(i)
    return None
