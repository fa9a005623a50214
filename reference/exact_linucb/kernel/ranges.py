"""Enclosures of real numbers, over Python ints.

A real number x is held as two integers around U x, for a scale U that the caller chooses. Every
rounding is outward, and none is made where the result is whole, so the ends can meet.
"""

from math import isqrt
from typing import NamedTuple


class Ratio(NamedTuple):
    """The exact number top / bottom."""

    top: int
    bottom: int


class Range(NamedTuple):
    """Some real number from low to high."""

    low: int
    high: int


def over(x: Range, k: int) -> Range:
    """x / k, for k >= 1."""
    if k < 1:
        raise ValueError("a denominator must be positive")
    return Range(x.low // k, -(-x.high // k))


def times(x: Range, k: int) -> Range:
    """k x, for k >= 0."""
    return Range(k * x.low, k * x.high)


def scaled(x: Ratio, U: int) -> Range:
    """U x."""
    return over(Range(U * x.top, U * x.top), x.bottom)


def plus(x: Range, y: Range) -> Range:
    """x + y."""
    return Range(x.low + y.low, x.high + y.high)


def minus(x: Range, y: Range) -> Range:
    """x - y."""
    return Range(x.low - y.high, x.high - y.low)


def magnitude(x: Range) -> Range:
    """|x|."""
    return Range(max(max(x.low, -x.high), 0), max(-x.low, x.high))


def product(x: Range, y: Range) -> Range:
    """x y, for x, y >= 0."""
    return Range(max(x.low, 0) * max(y.low, 0), x.high * y.high)


def at_least(x: Range, k: int) -> Range:
    """max(x, k)."""
    return Range(max(x.low, k), max(x.high, k))


def root(x: Range) -> Range:
    """sqrt(max(x, 0))."""
    if x.high < 1:
        return Range(0, 0)
    return Range(isqrt(max(x.low, 0)), isqrt(x.high - 1) + 1)


def logarithm(x: Range, U: int, roots: int) -> Range:
    """From U x to U ln(x). Each root halves the logarithm; then 1 - 1/y <= ln(y) <= y - 1."""
    y = x
    power = 1
    for _ in range(roots):
        y = root(times(y, U))
        power = power + power
    if y.low < 1:
        raise ValueError("the scale is too coarse for this logarithm")
    return times(Range(U + (-U * U) // y.low, y.high - U), power)


def difference(x: Ratio, y: Ratio) -> Ratio:
    """x - y, exactly."""
    if x.bottom < 1 or y.bottom < 1:
        raise ValueError("a denominator must be positive")
    return Ratio(x.top * y.bottom - y.top * x.bottom, x.bottom * y.bottom)


def are_one_point(x: Range, y: Range) -> bool:
    """Whether both ranges hold just one number, and it is the same one."""
    return x.low == x.high and y.low == y.high and x.low == y.low
