"""Arithmetic for answers: exact within the normal form of reals/terms.py, and certified outside it.

Every result is checked against the limit on size, so no step can be much dearer than the last.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

from exact_linucb import limits
from exact_linucb.errors import InputError
from exact_linucb.kernel.bounds import round_down, round_up
from exact_linucb.kernel.linear import ONE
from exact_linucb.reals import terms as normal_form
from exact_linucb.reals.real import Real
from exact_linucb.reals.terms import Bounds, Term, binary_exponent, ln_bounds, product, sqrt_bounds

Value = Real | Bounds

BITS = 320
_SHORT_BITS = 3 * BITS  # bounds of this length are kept as they are
_MOST_TERMS = 8
_MOST_LOGARITHMS = 8  # the k of a term


def _bits(x: Fraction) -> int:
    return max(x.numerator.bit_length(), x.denominator.bit_length())


def _check(bits: int) -> None:
    limits.check("the size in bits of a number", bits, limits.ANSWER_BITS)


def bounds(x: Value) -> Bounds:
    return x.bounds(BITS) if isinstance(x, Real) else x


def as_fraction(x: Value) -> Fraction | None:
    return x.as_fraction() if isinstance(x, Real) else None


def _between(*ends: Fraction) -> Bounds:
    """Short bounds on anything that lies between the least and the greatest of these."""
    lower, upper = min(ends), max(ends)
    if max(_bits(lower), _bits(upper)) <= _SHORT_BITS:
        return lower, upper
    size = binary_exponent(max(-lower, upper))
    _check(abs(size))
    return round_down(lower, BITS - size), round_up(upper, BITS - size)


def exact(terms: Sequence[Term]) -> Value:
    x = Real(lambda: _one_logarithm(terms))
    _check(max((_bits(y) for term in x.terms for y in term[:3]), default=0))
    if len(x.terms) > _MOST_TERMS or any(term.k > _MOST_LOGARITHMS for term in x.terms):
        return _between(*bounds(x))
    return x


def _one_logarithm(terms: Sequence[Term]) -> Sequence[Term]:
    """c1 ln(Q1) + c2 ln(Q2) + ... as one logarithm, so that 2 ln 10 + ln 2 is ln 200."""
    logs = [term for term in terms if term.k == 2 and term.q == 1]
    n = math.lcm(*(term.c.denominator for term in logs))
    if len(logs) < 2 or sum(abs(c * n) * _bits(Q) for c, _, Q, _ in logs) > limits.ANSWER_BITS:
        return terms
    Q = math.prod((term.Q ** int(term.c * n) for term in logs), start=ONE)
    return [*(term for term in terms if term not in logs), _logarithm(ONE / n, Q)]


def _logarithm(c: Fraction, Q: Fraction) -> Term:
    return Term(c, ONE, Q, 2) if Q >= 1 else Term(-c, ONE, 1 / Q, 2)


def of(x: Fraction) -> Value:
    return exact([Term(x)])


def maximum(x: Value, y: Value) -> Value:
    (least_x, most_x), (least_y, most_y) = bounds(x), bounds(y)
    if least_x >= most_y:
        return x
    if least_y >= most_x:
        return y
    return max(least_x, least_y), max(most_x, most_y)


def negative(x: Value) -> Value:
    return -x if isinstance(x, Real) else (-x[1], -x[0])


def add(x: Value, y: Value) -> Value:
    if isinstance(x, Real) and isinstance(y, Real):
        return exact(x.terms + y.terms)
    return _between(*(a + b for a, b in zip(bounds(x), bounds(y), strict=True)))


def multiply(x: Value, y: Value) -> Value:
    if isinstance(x, Real) and isinstance(y, Real):
        try:
            return exact([product(s, t) for s in x.terms for t in y.terms])
        except TypeError:
            pass  # two unrelated logarithms
    return _between(*(a * b for a in bounds(x) for b in bounds(y)))


def _sign(x: Value) -> int:
    lower, upper = bounds(x)
    if lower <= 0 <= upper and lower != upper:
        raise InputError("holds a number that cannot be told from 0: write it more simply")
    return (lower > 0) - (upper < 0)


def reciprocal(x: Value) -> Value:
    if not _sign(x):
        raise InputError("divides by zero")
    if isinstance(x, Real) and (result := normal_form.reciprocal(x.terms)):
        return exact(result)
    return _between(*(1 / end for end in bounds(x)))


def root(x: Value) -> Value:
    if (sign := _sign(x)) < 0:
        raise InputError("takes the root of a negative number")
    if not sign:
        return exact([])
    if isinstance(x, Real) and (result := normal_form.square_root(x.terms)):
        return exact(result)
    return _between(*(y for end in bounds(x) for y in sqrt_bounds(end, BITS)))


def logarithm(x: Value) -> Value:
    if _sign(x) <= 0:
        raise InputError("takes the logarithm of a number that is not positive")
    if isinstance(x, Real) and len(x.terms) == 1 and not x.terms[0].k:
        c, q, _, _ = x.terms[0]
        return exact([_logarithm(ONE, c) if q == 1 else _logarithm(ONE / 2, c * c * q)])
    ends = [(1, end) if end >= 1 else (-1, 1 / end) for end in bounds(x)]
    return _between(*(sign * y for sign, Q in ends for y in ln_bounds(Q, BITS)))


def power(x: Value, exponent: Value) -> Value:
    n = as_fraction(exponent)
    if n is None or n.denominator > 2:
        raise InputError("an exponent must be a whole number or a half")
    limits.check("an exponent", abs(n.numerator), limits.ANSWER_BITS)
    x = root(x) if n.denominator == 2 else x
    x = reciprocal(x) if n < 0 else x
    result = exact([Term(ONE)])
    for bit in f"{abs(n.numerator):b}":
        result = multiply(result, result)
        result = multiply(result, x) if bit == "1" else result
    return result
