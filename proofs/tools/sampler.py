"""Corners of the subset that the kernel does not reach. They test the translator and its model."""

from fractions import Fraction
from math import floor, gcd, isqrt
from operator import mul
from typing import NamedTuple

from exact_linucb.kernel.linear import ONE, ZERO, Vector, least_nonzero_row


class Entry(NamedTuple):
    key: int
    value: int | None


def coq_words(fun: Fraction, o: Fraction, end: Fraction) -> Fraction:
    _1, S = fun - o - end, -fun * o
    return _1 - (S - abs(end))


def integers(m: int, n: int) -> list[int]:
    return [m * n - m, -m + n, m.bit_length(), *[k for k in range(m, n)]]  # noqa: C416


def rounding(x: Fraction, m: int) -> tuple[int, Fraction]:
    return floor(-x), max(x, Fraction(m)) + Fraction(isqrt(m))


def exchanged(x: Fraction, m: int) -> tuple[Fraction, int]:
    a, y = rounding(x, m)
    x, y = y, x
    return x - y, a


def only_the_branch_taken(x: Fraction, v: Vector) -> Fraction:
    return ONE / x if x != ZERO else v[2] ** 0


def stops_at_the_first(v: Vector) -> int | None:
    return next((i for i in range(len(v) + 1) if v[i] > ZERO), None)


def inner_name_stays_inside(v: Vector, i: int) -> Vector:
    return [*[v[i] for i in range(i)], Fraction(i)]


def range_is_read_once(n: int) -> int:
    total = 0
    for i in range(n):
        n = n + 1
        i = i + i
        total = total * 2 + i
    return total - n


def nested_loops(M: list[list[Fraction]], x: Fraction) -> Fraction | None:
    for i in range(len(M)):
        row = least_nonzero_row(M, i)
        if row is None:
            return None
        for j in range(i):
            if M[row][j] == x:
                raise ValueError("met x")
            if M[row][j] > ONE:
                return None
            x = x * x - M[i][j]
    return x


def from_the_end(x: list[int], n: int) -> list[int]:
    return [x[n], *x[:n]]


def any_prefix(x: list[int], m: int) -> list[int]:
    return x[:m]


def any_power(x: Fraction, n: int) -> Fraction:
    return x**n


def signed_division(m: int, n: int) -> list[int]:
    return [m // n, -m // n, gcd(m, n), gcd(m, 0), min(m, n), max(m, n), abs(m)]


def shifted(m: int, n: int) -> int:
    return m << n


def unequal_lengths(x: list[int], y: list[int]) -> list[int]:
    differences = [a - b for a, b in zip(x, y)]  # noqa: B905
    return [sum(map(mul, x, y)), sum(map(abs, x)), sum(y), min(x + y), *differences]


def settled_early(x: list[int], n: int) -> bool:
    return (n >= 0 and n < len(x) and x[n] > 0) or n <= 0 or not 6 // (n - 2) > 1


def any_stops_early(x: list[int]) -> bool:
    return any(x[i] > 0 for i in range(len(x) + 1))


def filtered(x: list[int], y: list[int]) -> list[int]:
    return [10 // v for v in x if v != 0 if v not in y]


def order_of_keys(x: list[int], m: int) -> dict[int, int]:
    table: dict[int, int] = {}
    for v in x:
        table = table | {v // 3: table.get(v // 3, m) + v}
    if m in table:
        return table
    return {k: k * v for k, v in table.items()}


def what_follows_an_if(m: int, n: int) -> int:
    if m > 0:
        m = m + n
        if n > 2:
            return -m
        n = 7
    return m * n


def optional_fields(m: int, n: int) -> list[Entry]:
    first = Entry(m, None if n < 0 else n)
    value = first.value
    if value is not None:
        m = value
    return [first] if first == Entry(m, m) else [first, Entry(m, None)]
