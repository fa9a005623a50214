"""Exact reals as sympy and mpmath objects. Both are slow to import, so this module loads on use."""

import threading
from decimal import Decimal
from fractions import Fraction

import mpmath
import sympy
from mpmath import libmp

from exact_linucb.reals.precision import precisions
from exact_linucb.reals.terms import Term, sum_bounds

_THREAD = threading.local()
_GUARD_BITS = 16


class Evaluated(mpmath.mpf):  # type: ignore[misc]
    """An mpf that prints its correctly rounded digits, whatever mpmath's global precision is."""

    rounded: Decimal

    def __str__(self) -> str:
        digits = len(self.rounded.as_tuple().digits)
        bits = libmp.dps_to_prec(digits + 3)
        return str(
            libmp.to_str(libmp.from_rational(*self.rounded.as_integer_ratio(), bits, "n"), digits)
        )

    def __repr__(self) -> str:
        return f"mpf('{self}')"


def _evaluate(terms: list[Term], bits: int) -> Fraction:
    """What mpmath makes of the closed form at this precision, in a context of its own."""
    context = _private_context()
    context.prec = bits

    def number(x: Fraction) -> mpmath.mpf:
        return context.mpf(x.numerator) / x.denominator

    # log1p keeps the digits of a Q that is close to 1.
    value = context.fsum(
        number(c) * context.sqrt(number(q) * context.log1p(number(Q - 1)) ** k)
        for c, q, Q, k in terms
    )
    return Fraction(*map(int, libmp.to_rational(value._mpf_)))


def _private_context() -> mpmath.MPContext:
    """One for each thread, as making one takes milliseconds."""
    if not hasattr(_THREAD, "context"):
        _THREAD.context = mpmath.MPContext()
    return _THREAD.context


def _confirmed(terms: list[Term], bits: int) -> Fraction:
    """mpmath's value, once the proved bounds show its relative error to be below 2^-bits.

    Terms may cancel, so the precision is raised until they do. A value that they never confirm is
    a PrecisionError.
    """
    extra_bits = precisions("the confirmation of mpmath's value")
    while True:
        precision = bits + next(extra_bits)
        value, (lower, upper) = _evaluate(terms, precision), sum_bounds(terms, precision)
        if max(value - lower, upper - value) * 2**bits <= min(abs(lower), abs(upper)):
            return value


def to_mpf(terms: list[Term], bits: int, rounding: str = "n") -> mpmath.mpf:
    """An mpf of so many bits, made without reading or changing a global setting."""
    value = _confirmed(terms, bits + _GUARD_BITS)
    return mpmath.mp.make_mpf(libmp.from_rational(*value.as_integer_ratio(), bits, rounding))


def to_mpmath(terms: list[Term], digits: int, rounded: Decimal) -> Evaluated:
    """The value to so many digits. `rounded` has those digits, from the proved bounds."""
    x = Evaluated(0)
    x._mpf_, x.rounded = to_mpf(terms, libmp.dps_to_prec(digits + 3))._mpf_, rounded
    return x


def to_sympy(terms: list[Term]) -> sympy.Expr:
    """The closed form of a sum of terms."""

    def exact(x: Fraction) -> sympy.Rational:
        return sympy.Rational(x.numerator, x.denominator)

    return sympy.Add(
        *(
            exact(c) * sympy.sqrt(exact(q)) * sympy.log(exact(Q)) ** sympy.Rational(k, 2)
            for c, q, Q, k in terms
        )
    )


def to_latex(terms: list[Term], rounded: Decimal) -> str:
    """The closed form, where it is short enough to read, and the digits."""
    short = all(max(map(abs, x.as_integer_ratio())) < 10**12 for term in terms for x in term)
    form = sympy.latex(to_sympy(terms), ln_notation=True) if short else ""
    is_exact = not terms or terms == [Term(Fraction(rounded))]
    return f"${form}$" if is_exact and form else rf"${form} \approx \text{{{rounded:g}}}$"
