"""Numbers as formulas: exact where that is short, and otherwise correctly rounded and marked."""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from exact_linucb.kernel.linear import Matrix, Vector
from exact_linucb.reals.real import Real
from exact_linucb.reals.terms import Term, simplest_root
from exact_linucb.reals.text import exact_text
from exact_linucb.render.worked.document import Math, related
from exact_linucb.textbook.scoring import Quantity, is_short, quantity

PLACES = 6
MOST_ENTRIES = 6  # of a vector, or of a matrix each way
MOST_INVERTED = 16  # rows; a larger state's inverse takes seconds and megabytes, and is left out
_KEPT_ENTRIES = 4

SYMBOLS = {
    "alpha": r"\alpha",
    "beta": r"\beta_t",
    "delta": r"\delta",
    "gamma": r"\gamma",
    "lambda": r"\lambda",
    "m2": "m_2",
    "noise": r"\sigma",
    "rho": r"\rho_t",
    "theta": r"\hat\theta",
}
_DOTS = Math("...", r"\cdots")


def symbol(name: object) -> Math:
    """One of our own symbols, words or counts."""
    text = str(name)
    return Math(text, SYMBOLS.get(text, rf"\text{{{text}}}" if text[1:].isalpha() else text))


def joined(parts: Sequence[Math], text: str, latex: str | None = None) -> Math:
    slots = "#" * len(parts)
    return Math(text.join(slots), (latex or text).join(slots))(*parts)


def stated(left: Math, right: Math) -> Math:
    """`left = right`, or `left ~ right` if that is rounded."""
    return joined([left, related(right)], " ")


def marked(x: Math) -> Math:
    """A number that stands alone, with ~ before it if it is rounded."""
    return related(x) if x.rounded else x


def decimal(x: Real, places: int = PLACES) -> Decimal:
    """x rounded to so many places, or to so many digits if it is very small or very large."""
    rounded = x.to_places(places)
    if -4 < rounded.adjusted() < 9 and rounded:
        return rounded
    return x.to_digits(max(places, 1)) if x else rounded


def digits(value: Decimal, rounded: bool = True) -> Math:
    text = f"{value:f}" if not value or -5 < value.adjusted() < 9 else f"{value:e}"
    mantissa, _, exponent = text.partition("e")
    if not rounded and "." in mantissa:
        mantissa = mantissa.rstrip("0").rstrip(".")
    if not exponent:
        return Math(mantissa, mantissa, rounded)
    power = int(exponent)
    return Math(f"{mantissa}e{power}", rf"{mantissa} \times 10^{{{power}}}", rounded)


def _over(top: Math, bottom: int) -> Math:
    return top if bottom == 1 else Math("#/#", r"\frac{#}{#}")(top, symbol(bottom))


def _as_decimal(x: Fraction, places: int) -> Math:
    if is_short(x) and 10**8 % x.denominator == 0:
        return symbol(exact_text(x))
    value = decimal(Real.of(x), places)
    return digits(value, Fraction(value) != x)


def _as_fraction(x: Fraction) -> Math:
    size = _over(symbol(abs(x.numerator)), x.denominator)
    return Math("-#", "-#")(size) if x < 0 else size


def numbers(values: Sequence[Fraction], places: int = PLACES) -> list[Math]:
    """Numbers that stand together: all as fractions, or all as decimals."""
    measured = all(10**8 % x.denominator == 0 for x in values) and any(
        x.denominator % 100 == 0 for x in values
    )
    if measured or not all(map(is_short, values)):
        return [_as_decimal(x, places) for x in values]
    return list(map(_as_fraction, values))


def number(x: Fraction, places: int = PLACES) -> Math:
    return numbers([x], places)[0]


def factor(x: Math) -> Math:
    """A factor of a product: in brackets, unless it is a plain number."""
    return x if x.text.replace(".", "").isdigit() else Math("(#)", r"\left(#\right)")(x)


def _kept(count: int) -> int:
    """How many of so many entries are shown."""
    return count if count <= MOST_ENTRIES else _KEPT_ENTRIES


def vector(x: Vector, places: int = PLACES) -> Math:
    kept = _kept(len(x))
    entries = numbers(x[:kept], places)
    if kept < len(x):
        entries.append(_DOTS)
    return Math("(#)", r"\left(#\right)")(joined(entries, ", ", r",\; "))


def matrix(M: Matrix, places: int = PLACES) -> Math:
    """A square matrix, or two side by side. Of a large one, the top left corner."""
    d, kept = len(M), _kept(len(M))
    halves = [[row[c : c + kept] for row in M[:kept]] for c in range(0, len(M[0]), d)]
    entries = iter(numbers([x for half in halves for row in half for x in row], places))
    grids = [[[next(entries) for _ in row] for row in half] for half in halves]
    if kept < d:
        grids = [[*([*row, _DOTS] for row in grid), [_DOTS] * (kept + 1)] for grid in grids]
    return _bracketed(grids)


def column(x: Vector, places: int = PLACES) -> Math:
    return _bracketed([[[entry] for entry in numbers(x, places)]])


def _bracketed(grids: list[list[list[Math]]]) -> Math:
    rows = [[x for part in parts for x in part] for parts in zip(*grids, strict=True)]
    text = "\n".join(
        f"[ {' | '.join(parts)} ]" for parts in zip(*map(_aligned, grids), strict=True)
    )
    columns = "|".join(["r" * len(grids[0])] * len(grids))
    body = r" \\[3pt] ".join(" & ".join(x.latex for x in row) for row in rows)
    latex = rf"\left[\begin{{array}}{{{columns}}} {body} \end{{array}}\right]"
    return Math(text, latex, any(x.rounded for row in rows for x in row))


def _aligned(grid: list[list[Math]]) -> list[str]:
    widths = [max(x.width for x in column) for column in zip(*grid, strict=True)]
    return ["  ".join(x.text.rjust(w) for x, w in zip(row, widths, strict=True)) for row in grid]


def _term(term: Term) -> Math:
    """A term without its sign, as in 3 sqrt(2 ln(100))/4."""
    r, n = simplest_root(term.q)
    c = abs(term.c) * r
    log = Math("ln(#)", r"\ln #")(_as_fraction(term.Q))
    under = [] if n == 1 else [symbol(n)]
    if term.k % 2:
        under.append(log)
    parts = [Math("sqrt(#)", r"\sqrt{#}")(joined(under, " "))] if under else []
    parts += [log] * (term.k // 2)
    if c.numerator != 1 or not parts:
        parts.insert(0, symbol(c.numerator))
    return _over(joined(parts, " "), c.denominator)


def closed_form(terms: Sequence[Term]) -> Math:
    """A sum of terms as a formula, whose text `mark` reads back as the same number."""
    ordered = sorted(terms, key=lambda term: (term.k, term.q != 1))
    if not ordered:
        return symbol(0)
    signs = "".join(" - #" if term.c < 0 else " + #" for term in ordered)
    template = ("-" if ordered[0].c < 0 else "") + signs[3:]
    return Math(template, template)(*map(_term, ordered))


def constant(x: Real) -> Math:
    """A setting: a rational number, or a square root."""
    rational = x.as_fraction()
    return sides(quantity(x))[0] if rational is None else number(rational)


def _settles(x: Real, places: int) -> bool:
    """Whether the enclosure alone gives so many places."""
    finite = all(map(math.isfinite, x.enclosure))
    return finite and len({round(Fraction(end), places) for end in x.enclosure}) == 1


def sides(x: Quantity, places: int = PLACES) -> list[Math]:
    """The closed form if it is short, and the decimal."""
    if x.costly and places <= PLACES:
        places = next((n for n in range(places, 2, -1) if _settles(x.value, n)), places)
    rational = None if x.form is None else x.value.as_fraction()
    value = decimal(x.value, places)
    shown = digits(value, rational is None or Fraction(value) != rational)
    return [shown] if x.form is None else [closed_form(x.form), shown]
