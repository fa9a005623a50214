"""Whether a given V and b can be the state of a model."""

from fractions import Fraction

import numpy as np

from exact_linucb.errors import InputError
from exact_linucb.kernel.linear import Matrix, Vector
from exact_linucb.reals.arrays import approximate
from exact_linucb.ridge.gram import Scaled


def check_state(V: Matrix, b: Vector, d: int) -> None:
    """Refuse a wrong shape, and a V that is not symmetric and positive definite."""
    if len(V) != d or any(len(row) != d for row in V):
        raise InputError(f"wrong shape: expected {d} by {d}", "V")
    if len(b) != d:
        raise InputError(f"wrong shape: expected {d} numbers", "b")
    if any(V[i][j] != V[j][i] for i in range(d) for j in range(i)):
        raise InputError("not symmetric", "V")
    if not _is_clearly_definite(V) and min(_coefficients(V, Fraction(0))) <= 0:
        raise InputError("not positive definite", "V")


def is_at_least(V: Matrix, lam: Fraction) -> bool:
    """Whether V - lambda I is positive semidefinite, as it is after any updates."""
    return min(_coefficients(V, lam)) >= 0


@np.errstate(all="ignore")
def _is_clearly_definite(V: Matrix) -> bool:
    """Whether Cholesky's method gets through V with more taken off than its rounding can add.

    docs/numerics.md has the argument, under "The floor".
    """
    nearest = approximate(np.array(V, dtype=object))
    diagonal, d = nearest.diagonal(), len(V)
    if not (np.isfinite(nearest).all() and (diagonal > 2.0**-400).all()):
        return False
    try:
        factor = np.linalg.cholesky(nearest - np.diag(diagonal * (4 * d * (d + 8) * 2.0**-52)))
    except np.linalg.LinAlgError:
        return False
    return bool(np.isfinite(factor).all())


def _coefficients(V: Matrix, shift: Fraction) -> list[int]:
    """The coefficients of det(x I + V - shift I), up to a positive factor.

    For a symmetric V, they are all positive just when every eigenvalue is above the shift, and none
    is negative just when no eigenvalue is below it.
    """
    from flint import fmpz_mat

    M = np.diag([shift] * len(V)) - np.array(V, dtype=object)
    return [int(c) for c in fmpz_mat(Scaled.of(M).integers.tolist()).charpoly().coeffs()]
