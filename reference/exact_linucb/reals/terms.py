"""The normal form of an exact real: a sum of terms c * sqrt(q) * sqrt(ln Q)^k.

Square roots of rationals are linearly independent unless their ratio is a square, and ln Q is
transcendental (Hermite-Lindemann). So once like terms are merged, a sum over one Q is zero only if
no term is left, and rational only if a single plain term is.
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from exact_linucb.kernel.bounds import ln_lower, ln_upper, sqrt_lower
from exact_linucb.kernel.linear import ONE, ZERO

Bounds = tuple[Fraction, Fraction]


class Term(NamedTuple):
    c: Fraction
    q: Fraction = ONE
    Q: Fraction = ONE
    k: int = 0


def rational_root(q: Fraction) -> Fraction | None:
    """sqrt(q), if it is rational."""
    if (n := math.isqrt(q.numerator)) ** 2 != q.numerator:
        return None
    return Fraction(n, d) if (d := math.isqrt(q.denominator)) ** 2 == q.denominator else None


def simplest_root(q: Fraction) -> tuple[Fraction, int]:
    """r and a square-free n with sqrt(q) = r sqrt(n). It factors q, which must be short."""
    from flint import fmpz

    whole = q.numerator * q.denominator
    root = math.prod(int(p) ** (e // 2) for p, e in fmpz(whole).factor())
    return Fraction(root, q.denominator), whole // root**2


def binary_exponent(x: Fraction) -> int:
    """log2 |x|, to within 1."""
    return x.numerator.bit_length() - x.denominator.bit_length()


def sqrt_bounds(q: Fraction, bits: int) -> Bounds:
    """Bounds on sqrt(q) with about `bits` significant bits. They meet at a rational root."""
    if (root := rational_root(q)) is not None:
        return root, root
    places = bits - binary_exponent(q) // 2
    up, down = max(places, 0), max(-places, 0)
    # n <= sqrt(q 4^places) < n + 1. Taking the floor first changes nothing, and saves long gcds.
    n = int(sqrt_lower(Fraction((q.numerator << 2 * up) // (q.denominator << 2 * down)), 0))
    return Fraction(n << down, 1 << up), Fraction((n + 1) << down, 1 << up)


@lru_cache(maxsize=256)  # every score of a round needs the same logarithm
def ln_bounds(Q: Fraction, bits: int) -> Bounds:
    """Bounds on ln(Q), for Q >= 1."""
    return ln_lower(Q, bits), ln_upper(Q, bits)


def _log_ratio(Q: Fraction, base: Fraction) -> Fraction | None:
    """ln(Q) / ln(base) if it is rational: Euclid's algorithm, on the exponents."""
    x, y = (Q, ONE, ZERO), (base, ZERO, ONE)  # each is (Q^m base^n, m, n)
    while x[0] != y[0]:
        x, y = max(x, y), min(x, y)
        if x[0].numerator % y[0].numerator or x[0].denominator % y[0].denominator:
            return None
        x = (x[0] / y[0], x[1] - y[1], x[2] - y[2])
    return (y[2] - x[2]) / (x[1] - y[1])


def _over(term: Term, base: Fraction) -> Term | None:
    """The same term written with ln(base), if it can be."""
    if term.k == 0 or base == term.Q:
        return term
    ratio = _log_ratio(term.Q, base)
    return None if ratio is None else Term(term.c, term.q * ratio**term.k, base, term.k)


def merged(terms: Iterable[Term]) -> list[Term]:
    """The normal form of a sum."""
    kept: list[Term] = []
    for term in terms:
        if not term.c or not term.q or (term.k and term.Q == 1):
            continue
        for i, other in enumerate(kept):
            alike = _over(term, other.Q) if term.k == other.k else None
            if alike and (root := rational_root(alike.q / other.q)) is not None:
                kept[i] = other._replace(c=other.c + alike.c * root)
                break
        else:
            root = rational_root(term.q)
            kept.append(term if root is None else term._replace(c=term.c * root, q=ONE))
    return [term for term in kept if term.c]


def product(x: Term, y: Term) -> Term:
    """x y. Unrelated logarithms have no product in this form."""
    Q = x.Q if x.k else y.Q
    alike = _over(y, Q)
    if alike is None:
        raise TypeError("cannot multiply exact reals that hold different logarithms")
    return Term(x.c * alike.c, x.q * alike.q, Q, x.k + alike.k)


def reciprocal(terms: list[Term]) -> list[Term] | None:
    """1/x for a normal form that is not 0, if x is one or two square roots."""
    if len(terms) > 2 or any(term.k for term in terms):
        return None
    # 1/(u + v) = (u - v)/(u^2 - v^2)
    u, v = (*terms, Term(ZERO))[:2]
    norm = u.c * u.c * u.q - v.c * v.c * v.q
    return [Term(u.c / norm, u.q), Term(-v.c / norm, v.q)]


def square_root(terms: list[Term]) -> list[Term] | None:
    """sqrt(x) for a normal form, if x is 0, or a positive rational times a power of a logarithm."""
    if not terms:
        return []
    c, q, Q, k = terms[0]
    return (
        [Term(ONE, c, Q, k // 2)] if len(terms) == 1 and c > 0 and q == 1 and k % 2 == 0 else None
    )


def power(terms: list[Term], n: Fraction) -> list[Term]:
    """x^n for a normal form. It is a TypeError if the result has no such form."""
    if n < 0 and not terms:
        raise ZeroDivisionError("division by zero")
    base = {1: terms, 2: square_root(terms)}.get(n.denominator)
    if base is not None and n < 0:
        base = reciprocal(base)
    if base is None:
        raise TypeError(f"its power {n} is not an exact real: use float(x), or x.to_sympy()")
    result = [Term(ONE)]
    for _ in range(abs(n.numerator)):
        result = merged(product(s, t) for s in result for t in base)
    return result


def sum_bounds(terms: Iterable[Term], bits: int) -> Bounds:
    """Bounds on a sum, from the kernel's bounds on sqrt and ln."""
    lower = upper = ZERO
    for c, q, Q, k in terms:
        if k:
            least, most = ln_bounds(Q, bits)
            ends = sqrt_bounds(q * least**k, bits)[0], sqrt_bounds(q * most**k, bits)[1]
        else:
            ends = sqrt_bounds(q, bits)
        lower += c * ends[c < 0]
        upper += c * ends[c > 0]
    return lower, upper
