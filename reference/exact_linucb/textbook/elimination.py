"""Specification 2's row procedure, with each of the kernel's steps written down."""

from fractions import Fraction
from typing import NamedTuple

from exact_linucb.kernel.linear import (
    ONE,
    ZERO,
    Matrix,
    augment,
    eliminate,
    least_nonzero_row,
    swap,
)


class Pivot(NamedTuple):
    """Column k, whose pivot p was in row i. Rows count from 0, as in the specification.

    `swapped` is M once rows i and k are exchanged. `s`, `D` and `M` are as the column leaves them.
    """

    k: int
    i: int
    swapped: Matrix
    p: Fraction
    s: Fraction
    D: Fraction
    M: Matrix

    @property
    def factors(self) -> dict[int, Fraction]:
        """How many times row k is taken from each other row."""
        return {j: row[self.k] for j, row in enumerate(self.swapped) if j != self.k}


class Elimination(NamedTuple):
    """The procedure on [V | I]. If it fails, W is None and the next column is the one at fault."""

    start: Matrix
    pivots: list[Pivot]
    W: Matrix | None
    D: Fraction

    @property
    def V(self) -> Matrix:
        """The matrix that the procedure is given."""
        return [row[: len(self.start)] for row in self.start]


def elimination(V: Matrix) -> Elimination:
    """The loop of kernel.linear.gauss_jordan, over the same steps."""
    d, s, D = len(V), ONE, ONE
    M = start = augment(V)
    pivots: list[Pivot] = []
    for k in range(d):
        i = least_nonzero_row(M, k)
        if i is None:
            return Elimination(start, pivots, None, ZERO)
        swapped = swap(M, i, k)
        s, D, M = s if i == k else -s, D * swapped[k][k], eliminate(swapped, k)
        pivots.append(Pivot(k, i, swapped, swapped[k][k], s, D, M))
    return Elimination(start, pivots, [row[d:] for row in M], s * D)
