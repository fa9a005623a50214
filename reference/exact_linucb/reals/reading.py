"""One number in: exactly as given, or as the float that a port would have read."""

import math
import re
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Rational
from typing import Any, Literal

import numpy as np

from exact_linucb import limits
from exact_linucb.errors import InputError, quoted

Arithmetic = Literal["exact", "float64", "float32"]
Number = Any  # int, Fraction, Decimal, str, float, a sympy rational or a NumPy scalar

_DECIMAL = re.compile(r"([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?", re.ASCII)
_HEX = re.compile(r"([+-]?)0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?(?:p([+-]?\d+))?", re.ASCII)
_RATIO = re.compile(r"([+-]?\d+) */ *(\d+)", re.ASCII)


def rational(value: Number) -> Fraction:
    """The exact value of a number. A float counts at its binary value."""
    if isinstance(value, Fraction):
        return value
    if isinstance(value, str | Decimal):
        return parse(str(value))
    if isinstance(value, float | np.floating):
        if not np.isfinite(value):
            raise InputError(f"{value} is not a finite number")
        return Fraction(*value.as_integer_ratio())
    if isinstance(value, Integral | np.bool_):
        return Fraction(int(value))
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    raise InputError(f"{quoted(value)} is not a rational number")


def parse(text: str, most_digits: int = limits.NUMBER_DIGITS) -> Fraction:
    """Read `0.1`, `1e-30`, `3/4` or `0x1.8p1`. Fraction's own reader has no limits."""
    limits.check("the length of a number", len(text), most_digits)
    plain = text.strip().lower().replace("\N{MINUS SIGN}", "-")
    if match := _DECIMAL.fullmatch(plain):
        sign, whole, part, exponent = match.groups("")
        return _integer(sign + whole + part) * Fraction(10) ** (_exponent(exponent) - len(part))
    if match := _HEX.fullmatch(plain):
        sign, whole, part, exponent = match.groups("")
        return int(sign + whole + part, 16) * Fraction(2) ** (_exponent(exponent) - 4 * len(part))
    if match := _RATIO.fullmatch(plain):
        if denominator := _integer(match[2]):
            return Fraction(_integer(match[1]), denominator)
        raise InputError(f"{quoted(text)} divides by zero")
    if re.search(r"(?:sqrt|ln|log|exp) ?\(|\N{SQUARE ROOT}", plain):
        raise InputError(f"{quoted(text)} is a formula: give a decimal or a fraction")
    raise InputError(f"{quoted(text)} is not a finite number")


def stored_number(value: Number, field: str) -> Fraction:
    """A number of a snapshot. Exact sums are longer than a number that a user may type."""
    try:
        return parse(value, limits.STORED_DIGITS) if isinstance(value, str) else rational(value)
    except InputError as error:
        raise error.at(field) from None


def _integer(digits: str) -> int:
    if len(digits) <= 640:  # the least that Python's limit on int(str) can be set to
        return int(digits)
    from flint import fmpz

    return int(fmpz(digits.removeprefix("+")))


def _exponent(text: str) -> int:
    exponent = _integer(text or "0")
    limits.check("the exponent of a number", abs(exponent), limits.EXPONENT)
    return exponent


def whole_number(value: Number, field: str, least: int, most: int) -> int:
    """A count that a user gave, checked against its range."""
    try:
        x = rational(value)
    except InputError as error:
        raise error.at(field) from None
    if isinstance(value, bool) or x.denominator != 1 or not least <= x <= most:
        raise InputError(f"must be a whole number from {least} to the limit of {most:,}", field)
    return int(x)


def to_float(x: Fraction | float) -> float:
    """The nearest float64, or an infinity past its range."""
    try:
        return float(x)
    except OverflowError:
        return math.inf if x > 0 else -math.inf


def to_float32(x: Fraction) -> float:
    """The nearest float32. Going through a float64 would round twice."""
    nearby = to_float(x)
    if math.isinf(nearby):
        return nearby
    spacing = Fraction(2) ** max(math.frexp(nearby)[1] - 24, -149)
    nearest = to_float(round(x / spacing) * spacing)
    return nearest if abs(nearest) < 2.0**128 else math.copysign(math.inf, nearest)


def as_read(value: Number, arithmetic: Arithmetic) -> Fraction | float:
    """The number that a port with this arithmetic computed with."""
    x = rational(value)
    if arithmetic == "exact":
        return x
    nearest = to_float(x) if arithmetic == "float64" else to_float32(x)
    if math.isinf(nearest):
        raise InputError(f"{quoted(value)} is too large for {arithmetic}")
    return nearest
