"""Vectors and matrices of fractions that Jupyter typesets. In all else they are lists and dicts."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import TypeVar

from exact_linucb.reals.text import to_digits

K = TypeVar("K")
T = TypeVar("T")

_MOST_SHOWN = 8  # rows, columns or arms
_SHORT = 10**9  # a longer numerator or denominator is shown as a rounded decimal
_DIGITS = 6


def _number(x: Fraction) -> str:
    if max(abs(x.numerator), x.denominator) >= _SHORT:
        return rf"\approx \text{{{to_digits(x, _DIGITS):g}}}"
    if x.denominator == 1:
        return str(x)
    return rf"{'-' if x < 0 else ''}\frac{{{abs(x.numerator)}}}{{{x.denominator}}}"


def _first(parts: Sequence[str], total: int, dots: str) -> list[str]:
    return [*parts, dots] if total > len(parts) else list(parts)


def _latex(x: object) -> str:
    """A number, a vector as a column, or a matrix. Of a large one, the top left corner."""
    if not isinstance(x, list):
        return _number(x) if isinstance(x, Fraction) else _text(x)
    rows = []
    for row in x[:_MOST_SHOWN]:
        entries = row if isinstance(row, list) else [row]
        shown = [_latex(entry) for entry in entries[:_MOST_SHOWN]]
        rows.append(" & ".join(_first(shown, len(entries), r"\cdots")))
    body = r" \\ ".join(_first(rows, len(x), r"\vdots"))
    return rf"\begin{{bmatrix}} {body} \end{{bmatrix}}"


def _text(name: object) -> str:
    """A user's name, with a ? for each character that TeX or HTML might obey."""
    return r"\text{" + re.sub(r"[^\w .,:+-]", "?", str(name)[:40]).replace("_", " ") + "}"


class TypesetList(list[T]):
    """A vector, or a matrix as its rows."""

    def _repr_latex_(self) -> str:
        return f"${_latex(self)}$"


class TypesetDict(dict[K, T]):
    """A number, vector or matrix for each arm."""

    def _repr_latex_(self) -> str:
        shown = [rf"{_text(arm)}\colon {_latex(x)}" for arm, x in list(self.items())[:_MOST_SHOWN]]
        return "$" + r",\quad ".join(_first(shown, len(self), r"\ldots")) + "$"
