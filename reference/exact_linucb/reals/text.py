"""Rationals out: in full at any length, or correctly rounded (half to even)."""

import math
from decimal import Decimal
from fractions import Fraction

_SHORT_BITS = 2_000  # about 600 digits, which str(int) takes under any setting


def integer_text(n: int) -> str:
    """The digits of n. Python's own str refuses more than 4,300."""
    if n.bit_length() <= _SHORT_BITS:
        return str(n)
    from flint import fmpz

    return str(fmpz(n))


def fraction_text(x: Fraction) -> str:
    """`3/4`, or `3` for a whole number."""
    numerator = integer_text(x.numerator)
    return numerator if x.denominator == 1 else f"{numerator}/{integer_text(x.denominator)}"


def exact_text(x: Fraction) -> str:
    """x with nothing lost: as a decimal where that is short, otherwise as a fraction."""
    if 10**20 % x.denominator:
        return fraction_text(x)
    return f"{to_places(x, 20):f}".rstrip("0").rstrip(".")


class LongFraction(Fraction):
    """A Fraction that prints although it is past Python's limit on digits."""

    __slots__ = ()

    def __str__(self) -> str:
        return fraction_text(self)

    def __repr__(self) -> str:
        return f"Fraction({integer_text(self.numerator)}, {integer_text(self.denominator)})"

    def __format__(self, spec: str, /) -> str:
        return super().__format__(spec) if spec else str(self)


def printable(x: Fraction) -> Fraction:
    """x, as a Fraction on which str and repr work."""
    longest = max(x.numerator.bit_length(), x.denominator.bit_length())
    return x if longest <= 14_000 else LongFraction(x)


def half_unit(decimals: int | None) -> Fraction:
    """The most that rounding to so many places can move a number."""
    return Fraction(0) if decimals is None else Fraction(1, 2 * 10**decimals)


def to_places(x: Fraction, places: int) -> Decimal:
    """x rounded to this many decimal places."""
    return Decimal(f"{integer_text(round(x * Fraction(10) ** places))}e{-places}")


def to_digits(x: Fraction, digits: int) -> Decimal:
    """x rounded to this many significant digits."""
    if not x:
        return Decimal(0)
    # The float only proposes an exponent that is too small; exact comparisons finish the job.
    bits = x.numerator.bit_length() - x.denominator.bit_length()
    exponent = math.floor(bits * math.log10(2)) - 2
    while len((rounded := to_places(x, digits - 1 - exponent)).as_tuple().digits) > digits:
        exponent += 1
    return rounded


def digits_between(lower: Fraction | float, upper: Fraction | float, digits: int) -> Decimal | None:
    """What every number between these bounds rounds to, if they all round alike."""
    if not -math.inf < lower <= upper < math.inf:
        return None
    rounded = to_digits(Fraction(lower), digits)
    return rounded if rounded == to_digits(Fraction(upper), digits) else None
