"""Enclosures of a' W c, where W is the inverse of V, from guesses that are not trusted.

For any guesses y of W a and z of W c, with residuals r = a - V y and s = c - V z,

    a' W c = y'c + r'z + r' W s,    and    |r' W s| <= |r| |s| / floor.

A poor guess only widens the enclosure, and exact guesses make its ends meet. In this file V, a and
c are whole: their units are left to the caller.
"""

from operator import mul
from typing import NamedTuple

from exact_linucb.kernel.ranges import Range, Ratio
from exact_linucb.kernel.sums import Matrix, Vector, check_vector, dot, one_norm


class Solution(NamedTuple):
    """A guess y / unit of W c, and its residual r / unit.

    The true c is within `c_error` of `c` in each entry. `y_norm` is the one-norm of y, and
    `r_norm` is at least that of unit times the residual under the true V and c.
    """

    c: list[int]
    c_error: int
    y: list[int]
    unit: int
    r: list[int]
    y_norm: int
    r_norm: int


class Determinant(NamedTuple):
    """Bounds on det V."""

    low: Ratio
    high: Ratio


def solution(V: Matrix, c: list[int], c_error: int, guess: Vector) -> Solution:
    """Measure how far a guess of W c is off."""
    d = len(V.rows)
    _ = check_vector(guess, d)
    if len(c) != d:
        raise ValueError("not a vector of this dimension")
    y = guess.entries
    r = [guess.unit * x - sum(map(mul, row, y)) for x, row in zip(c, V.rows)]
    y_norm = one_norm(y)
    r_norm = one_norm(r) + d * (V.error * y_norm + c_error * guess.unit)
    return Solution(c, c_error, y, guess.unit, r, y_norm, r_norm)


def form(V: Matrix, x: Solution, z: Solution) -> Range:
    """x.unit z.unit times x.c' W z.c, where x.c is exact."""
    if V.floor < 1:
        raise ValueError("V is not known to be positive definite")
    middle = z.unit * dot(x.y, z.c) + dot(x.r, z.y)
    from_guesses = -(-x.r_norm * z.r_norm // V.floor)
    from_rounding = x.y_norm * (V.error * z.y_norm + z.c_error * z.unit)
    return Range(middle - from_guesses - from_rounding, middle + from_guesses + from_rounding)


def determinant(V: Matrix, guesses: list[Vector]) -> Determinant:
    """The determinant of the true V, with its unit, as the product of its pivots.

    The reciprocal of pivot k is e' W e, under the first k rows and columns of V, for their last
    unit vector e. `guesses` has a guess of each of those W e.
    """
    d = len(V.rows)
    if len(guesses) != d:
        raise ValueError("there must be a guess for each pivot")
    top = 1
    least = 1
    most = 1
    for k, guess in zip(range(d), guesses):
        block = Matrix([row[: k + 1] for row in V.rows[: k + 1]], V.unit, V.error, V.floor)
        e = solution(block, [1 if i == k else 0 for i in range(k + 1)], 0, guess)
        reciprocal = form(block, e, e)
        if reciprocal.low < 1:
            raise ValueError("a guess is too poor to bound its pivot")
        top = top * guess.unit * guess.unit
        least = least * reciprocal.low * V.unit
        most = most * reciprocal.high * V.unit
    return Determinant(Ratio(top, most), Ratio(top, least))
