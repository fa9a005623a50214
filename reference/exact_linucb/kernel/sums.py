"""One model's V and b over Python ints, and the three events that change them."""

from math import gcd
from operator import mul
from typing import NamedTuple

from exact_linucb.kernel.ranges import Ratio


class Vector(NamedTuple):
    """The exact vector entries / unit."""

    entries: list[int]
    unit: int


class Matrix(NamedTuple):
    """V: each entry of unit V is within `error` of that of `rows`, and unit V >= floor I."""

    rows: list[list[int]]
    unit: int
    error: int
    floor: int


class Sums(NamedTuple):
    """V and b. Each entry of b.unit times the true b is within `b_error` of that of b.entries.

    Both errors are 0 until a discount is rounded.
    """

    V: Matrix
    b: Vector
    b_error: int


def dot(x: list[int], y: list[int]) -> int:
    """The inner product of x and y."""
    return sum(map(mul, x, y))


def one_norm(x: list[int]) -> int:
    """The sum of the entries' magnitudes."""
    return sum(map(abs, x))


def check_vector(a: Vector, d: int) -> bool:
    """Raise unless a is a vector of dimension d."""
    if len(a.entries) != d or a.unit < 1:
        raise ValueError("not a vector of this dimension")
    return True


def untrained(d: int, lam: Ratio) -> Sums:
    """V = lambda I and b = 0."""
    if lam.top < 1 or lam.bottom < 1:
        raise ValueError("lambda must be positive")
    rows = [[lam.top if i == j else 0 for j in range(d)] for i in range(d)]
    return Sums(Matrix(rows, lam.bottom, 0, lam.top), Vector([0 for _ in range(d)], 1), 0)


def restored(d: int, rows: list[list[int]], unit: int, b: Vector) -> Sums:
    """V = rows / unit, and b. Nothing is known of V's eigenvalues until `with_floor`."""
    _ = check_vector(b, d)
    if unit < 1 or len(rows) != d or any(len(row) != d for row in rows):
        raise ValueError("not a matrix of this dimension")
    if rows != [[row[j] for row in rows] for j in range(d)]:
        raise ValueError("V must be symmetric")
    return Sums(Matrix(rows, unit, 0, -sum([one_norm(row) for row in rows])), b, 0)


def learned(sums: Sums, a: Vector, X: Ratio, w: Ratio) -> Sums:
    """V + w a a' and b + w X a. A negative w takes an update back, as a window does."""
    V = sums.V
    b = sums.b
    _ = check_vector(a, len(b.entries))
    if X.bottom < 1 or w.bottom < 1:
        raise ValueError("a denominator must be positive")

    # Over the least common denominator, the old sum is multiplied by k and the new term by c.
    bottom = w.bottom * a.unit * a.unit
    common = gcd(V.unit, bottom)
    k = bottom // common
    c = w.top * (V.unit // common)
    ca = [c * x for x in a.entries]
    rows = [[k * v + x * y for v, y in zip(row, a.entries)] for row, x in zip(V.rows, ca)]
    floor = k * V.floor + min(dot(ca, a.entries), 0)
    new_V = Matrix(rows, k * V.unit, k * V.error, floor)

    bottom = w.bottom * X.bottom * a.unit
    common = gcd(b.unit, bottom)
    k = bottom // common
    c = w.top * X.top * (b.unit // common)
    new_b = Vector([k * v + c * x for v, x in zip(b.entries, a.entries)], k * b.unit)
    return Sums(new_V, new_b, k * sums.b_error)


def discounted(sums: Sums, gamma: Ratio, rest: Ratio) -> Sums:
    """gamma V + rest I and gamma b. To keep lambda I whole, rest is (1 - gamma) lambda."""
    V = sums.V
    if gamma.top < 1 or gamma.bottom < 1 or rest.bottom < 1:
        raise ValueError("a discount must be positive")
    unit = gamma.bottom * V.unit
    common = gcd(unit, rest.bottom)
    k = gamma.top * (rest.bottom // common)
    c = rest.top * (unit // common)
    places = list(range(len(V.rows)))
    rows = [
        [k * v + c if i == j else k * v for j, v in zip(places, row)]
        for i, row in zip(places, V.rows)
    ]
    new_V = Matrix(rows, unit * (rest.bottom // common), k * V.error, k * V.floor + c)
    new_b = Vector([gamma.top * v for v in sums.b.entries], gamma.bottom * sums.b.unit)
    return Sums(new_V, new_b, gamma.top * sums.b_error)


def shorter_unit(unit: int, size: int, bits: int) -> int:
    """A power of two at which size / unit has so many bits, if that saves as many again."""
    spare = size.bit_length() - bits
    if bits < 1 or spare < bits:
        return unit
    return 1 << max(unit.bit_length() - spare, 0)


def shortened(sums: Sums, bits: int) -> Sums:
    """Each discount lengthens the sums. Round them to about so many bits, and keep the error."""
    V = sums.V
    b = sums.b
    b_error = sums.b_error
    least = min([row[i] for i, row in zip(range(len(V.rows)), V.rows)])
    unit = shorter_unit(V.unit, least, bits)
    if unit != V.unit:
        rows = [[v * unit // V.unit for v in row] for row in V.rows]
        V = Matrix(rows, unit, V.error * unit // V.unit + 2, V.floor * unit // V.unit)
    unit = shorter_unit(b.unit, one_norm(b.entries), bits)
    if unit != b.unit:
        b_error = b_error * unit // b.unit + 2
        b = Vector([v * unit // b.unit for v in b.entries], unit)
    return Sums(V, b, b_error)


def with_floor(V: Matrix, F: list[list[int]], k: int) -> Matrix:
    """A better floor, from any matrix F. The best is a Cholesky factor of k (unit V - floor I).

    F F' >= 0, so Gershgorin's bound on k unit V - F F' holds for k unit V too. A row of F may
    leave out its last zeros.
    """
    d = len(V.rows)
    if len(F) != d or k < 1:
        raise ValueError("not a factor of this dimension")
    R = [[k * v - dot(f, g) for v, g in zip(row, F)] for row, f in zip(V.rows, F)]
    least = min([row[i] + abs(row[i]) - one_norm(row) for i, row in zip(range(d), R)])
    return Matrix(V.rows, V.unit, V.error, max(V.floor, least // k - d * V.error))
