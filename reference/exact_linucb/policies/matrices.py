"""The kernel's two eliminations, for users' own matrices."""

from fractions import Fraction
from typing import Any

from exact_linucb import limits
from exact_linucb.errors import InputError, SingularMatrixError
from exact_linucb.kernel import linear
from exact_linucb.kernel.linear import Matrix, Vector
from exact_linucb.reals.arrays import exact_array, fractions
from exact_linucb.reals.text import printable
from exact_linucb.reals.typeset import TypesetList


def square_matrix(values: Any) -> Matrix:
    """A user's matrix as Fractions, the only numbers that may reach the kernel."""
    M = exact_array(values, 2, "matrix")
    if M.shape[0] != M.shape[1] or not M.size:
        raise InputError(f"must be square, not {M.shape[0]} by {M.shape[1]}", "matrix")
    limits.check("the dimension", len(M), limits.DIMENSION)
    return list(fractions(M).tolist())


def gauss_jordan(V: Any) -> tuple[Matrix, Fraction]:
    """Specification 2's row procedure: the inverse W and the signed determinant D."""
    result = linear.gauss_jordan(square_matrix(V))
    if result is None:
        raise SingularMatrixError("the matrix is singular: a column has no pivot")
    W, D = result
    return TypesetList([printable(x) for x in row] for row in W), printable(D)


def solve(A: Any, b: Any) -> Vector:
    """Specification 1's solver: the x with A x = b."""
    matrix, vector = square_matrix(A), fractions(exact_array(b, 1, "b")).tolist()
    if len(vector) != len(matrix):
        raise InputError(f"has {len(vector)} numbers, but the matrix has {len(matrix)} rows", "b")
    x = linear.solve(matrix, vector)
    if x is None:
        raise SingularMatrixError("the matrix is singular: a column has no pivot")
    return TypesetList(map(printable, x))
