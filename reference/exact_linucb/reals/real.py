"""The exact real: the type of every score, bonus and radius."""

import math
import numbers
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, TypeVar

from exact_linucb import limits
from exact_linucb.kernel.compare import sign
from exact_linucb.kernel.linear import ONE, ZERO
from exact_linucb.reals.precision import precisions
from exact_linucb.reals.reading import Number, rational, to_float, whole_number
from exact_linucb.reals.terms import Bounds, Term, merged, power, product, sum_bounds
from exact_linucb.reals.text import to_digits, to_places

if TYPE_CHECKING:
    import mpmath
    import sympy

T = TypeVar("T")

_FORMAT = re.compile(r"(?P<layout>.*?)(?:\.(?P<precision>\d+))?(?P<kind>[eEfFgG%]?)", re.DOTALL)
UNKNOWN = (-math.inf, math.inf)


@numbers.Real.register  # so that pytest.approx takes it for a number
class Real:
    """A real number that compares exactly and prints correctly rounded digits.

    Its exact form is worked out only when `enclosure`, a pair of floats certified to lie on either
    side of it, does not answer the question asked.
    """

    def __init__(
        self, terms: Callable[[], Iterable[Term]], enclosure: tuple[float, float] = UNKNOWN
    ) -> None:
        self._terms: Callable[[], Iterable[Term]] | list[Term] = terms
        self.enclosure = enclosure

    imag = 0

    @property
    def real(self) -> "Real":
        return self

    @staticmethod
    def of(value: Number) -> "Real":
        """A rational, or a Real, as a Real."""
        if isinstance(value, Real):
            return value
        x = rational(value)
        nearest = to_float(x)
        return Real(lambda: [Term(x)], outward(nearest, nearest))

    @staticmethod
    def sqrt(q: Fraction) -> "Real":
        """sqrt(q), for q >= 0."""
        return Real(lambda: [Term(ONE, q)])

    @staticmethod
    def sqrt_ln(Q: Fraction) -> "Real":
        """sqrt(ln Q), for Q >= 1."""
        return Real(lambda: [Term(ONE, ONE, Q, 1)])

    @property
    def terms(self) -> list[Term]:
        """The normal form."""
        if callable(terms := self._terms):
            self._terms = terms = merged(terms())
        return terms

    def __reduce__(self) -> tuple[type["Real"], tuple[list[Term], tuple[float, float]]]:
        return Real, (self.terms, self.enclosure)

    def as_fraction(self) -> Fraction | None:
        """The value, if it is rational."""
        if all(term.q == 1 and term.k == 0 for term in self.terms):
            return sum((term.c for term in self.terms), ZERO)
        return None

    def bounds(self, bits: int) -> Bounds:
        """Rationals on either side, closer as `bits` grows. They meet on a rational."""
        return sum_bounds(self.terms, bits)

    def _tighter_bounds(self) -> Iterator[Bounds]:
        """The enclosure, and then bounds of ever more bits."""
        if all(map(math.isfinite, self.enclosure)):
            yield Fraction(self.enclosure[0]), Fraction(self.enclosure[1])
        # Square roots are cheap at any precision; only logarithms need the cap.
        for bits in precisions("a sign or digit", capped=any(term.k for term in self.terms)):
            yield self.bounds(bits)

    def _settle(self, rounding: Callable[[Fraction], T]) -> T:
        """A monotone function of the value: what it gives at both bounds, once they agree."""
        answers = ((rounding(lower), rounding(upper)) for lower, upper in self._tighter_bounds())
        return next(lower for lower, upper in answers if lower == upper)

    def sign(self) -> int:
        """-1, 0 or 1."""
        return self._settle(sign)

    def to_places(self, places: int) -> Decimal:
        """Rounded to this many decimal places, half to even."""
        places = whole_number(places, "places", 0, limits.PRINTED_DIGITS)
        return self._settle(lambda x: to_places(x, places))

    def to_digits(self, digits: int) -> Decimal:
        """Rounded to this many significant digits, half to even."""
        digits = whole_number(digits, "digits", 1, limits.PRINTED_DIGITS)
        return self._settle(lambda x: to_digits(x, digits))

    def evalf(self, digits: int = 15) -> "mpmath.mpf":
        """mpmath's own evaluation of the closed form, confirmed to so many significant digits."""
        from exact_linucb.reals.bridges import to_mpmath

        digits = whole_number(digits, "digits", 1, limits.PRINTED_DIGITS)
        return to_mpmath(self.terms, digits, self.to_digits(digits))

    def _mpmath_(self, bits: int, rounding: str) -> "mpmath.mpf":
        """How mpmath converts it: `mpmath.mpf(x)` has the caller's precision."""
        from exact_linucb.reals.bridges import to_mpf

        return to_mpf(self.terms, bits, rounding)

    def to_sympy(self) -> "sympy.Expr":
        """The closed form."""
        from exact_linucb.reals.bridges import to_sympy

        return to_sympy(self.terms)

    _sympy_ = to_sympy  # lets sympy compare it with a closed form

    def __float__(self) -> float:
        return self._settle(to_float) + 0.0

    def __round__(self, places: int | None = None) -> Fraction | int:
        return self._settle(lambda x: round(x) if places is None else round(x, places))

    def __format__(self, spec: str) -> str:
        if not spec:
            return str(self)
        parts = _FORMAT.fullmatch(spec)
        assert parts  # the pattern takes any text
        layout, kind, precision = parts["layout"], parts["kind"], int(parts["precision"] or 6)
        # Decimal only lays the digits out: it is given exactly as many as it will print.
        if kind in ("f", "F", "%"):
            rounded = self.to_places(precision + 2 if kind == "%" else precision)
        else:
            rounded = self.to_digits(precision + 1 if kind in ("e", "E") else max(precision, 1))
        # Decimal would print a zero as 0.000e+3.
        return format(rounded or 0.0, f"{layout}.{precision}{kind or 'g'}")

    def __str__(self) -> str:
        return f"{self.to_digits(15):g}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self}>"

    def _repr_latex_(self) -> str:
        """How Jupyter shows it."""
        from exact_linucb.reals.bridges import to_latex

        return to_latex(self.terms, self.to_digits(7))

    def __neg__(self) -> "Real":
        lower, upper = self.enclosure
        return Real(lambda: [term._replace(c=-term.c) for term in self.terms], (-upper, -lower))

    def __abs__(self) -> "Real":
        return -self if self.sign() < 0 else self

    def __add__(self, other: Number) -> "Real":
        y = Real.of(other)
        ends = map(operator.add, self.enclosure, y.enclosure)
        return Real(lambda: self.terms + y.terms, outward(*ends))

    def __sub__(self, other: Number) -> "Real":
        return self + -Real.of(other)

    def __rsub__(self, other: Number) -> "Real":
        return Real.of(other) + -self

    def __mul__(self, other: Number) -> "Real":
        y = Real.of(other)
        return Real(lambda: [product(s, t) for s in self.terms for t in y.terms])

    def __truediv__(self, other: Number) -> "Real":
        if isinstance(other, Real):
            return self * other**-1
        return self.__mul__(1 / rational(other))

    def __rtruediv__(self, other: Number) -> "Real":
        return (self**-1).__mul__(other)

    def __pow__(self, exponent: Number) -> "Real":
        """A whole or half power, where the result is again a sum of roots and logarithms."""
        n = rational(exponent)
        limits.check("an exponent", abs(n.numerator), limits.REAL_EXPONENT)
        terms = power(self.terms, n)
        return Real(lambda: terms)

    def __pos__(self) -> "Real":
        return self

    __radd__ = __add__
    __rmul__ = __mul__

    def _compare(self, other: object, holds: Callable[[float, float], bool]) -> bool:
        if not isinstance(other, Real | numbers.Rational | float | Decimal):
            return NotImplemented  # type: ignore[no-any-return]
        if isinstance(other, float) and not math.isfinite(other):
            return holds(0, other)
        return holds((self - other).sign(), 0)

    def __eq__(self, other: object) -> bool:
        return self._compare(other, operator.eq)

    def __lt__(self, other: object) -> bool:
        return self._compare(other, operator.lt)

    def __le__(self, other: object) -> bool:
        return self._compare(other, operator.le)

    def __gt__(self, other: object) -> bool:
        return self._compare(other, operator.gt)

    def __ge__(self, other: object) -> bool:
        return self._compare(other, operator.ge)

    def __bool__(self) -> bool:
        return self.sign() != 0

    def __hash__(self) -> int:
        x = self.as_fraction()
        return hash(float(self) if x is None else x)


def outward(lower: float, upper: float) -> tuple[float, float]:
    """Undo one rounding at each end."""
    return math.nextafter(lower, -math.inf), math.nextafter(upper, math.inf)
