"""The numbers of a problem, as textbooks write them: formulas, and vectors by name."""

import re
from fractions import Fraction
from typing import cast

from exact_linucb.errors import InputError, quoted
from exact_linucb.kernel.linear import Matrix, Vector
from exact_linucb.reals.reading import rational
from exact_linucb.reals.real import Real
from exact_linucb.textbook import notation, values
from exact_linucb.textbook.algebra import Entry, scalar
from exact_linucb.textbook.notation import MATRIX, NUMBER, VECTOR

# Exact scores need only the squares of these settings to be rational.
MAY_BE_ROOTS = ("alpha", "m2", "L")
_IRRATIONAL_CONSTANT = re.compile(r"\b(?:pi|e|exp)\b|\N{GREEK SMALL LETTER PI}")
_SHAPES = ("a number", "a list of numbers", "a list of rows")


def number(value: object, field: str) -> Fraction:
    return cast(Fraction, _numbers(value, NUMBER, field))


def vector(value: object, field: str) -> Vector:
    return cast(Vector, _numbers(value, VECTOR, field))


def matrix(value: object, field: str) -> Matrix:
    return cast(Matrix, _numbers(value, MATRIX, field))


def _numbers(value: object, shape: int, field: str) -> object:
    """A rational, or lists of them. Text such as `1, 0` may stand for a list."""
    try:
        if isinstance(value, str) and shape != NUMBER:
            read = notation.read(value, shape)
            items = read if isinstance(read, list) else [read]
            value = [items] if shape == MATRIX and not isinstance(items[0], list) else items
        if isinstance(value, list) and shape != NUMBER:
            return [_numbers(item, shape - 1, field) for item in value]
        if shape != NUMBER or isinstance(value, list):
            raise InputError(f"expected {_SHAPES[shape]}; write decimals with a point")
        exact = values.as_fraction(value.value if isinstance(value, Entry) else _value(value))
        if exact is None:
            raise InputError("must be rational, so that V and b are: give a decimal or a fraction")
        return exact
    except InputError as error:
        raise error.at(field) from None


def _value(given: object) -> values.Value:
    """A number, or a formula. Text that is neither is refused as a number is."""
    if isinstance(given, Real):
        return given
    try:
        return Real.of(rational(given))
    except InputError as error:
        if not isinstance(given, str):
            raise
        if _IRRATIONAL_CONSTANT.search(given):
            raise InputError(
                f"{quoted(given)} is irrational: give a decimal in its place"
            ) from None
        if not re.search(r"(?i)sqrt|ln|log|frac|[*^(\N{SQUARE ROOT}]", given):
            raise error from None
    return scalar(notation.read(given, NUMBER)).value


def setting(given: object, name: str) -> Fraction | Real:
    """A setting's value. It is a Real only if it is an irrational square root."""
    try:
        if isinstance(given, bool):
            raise InputError("must be a number")
        value = _value(given)
        if (exact := values.as_fraction(value)) is not None:
            return exact
        if name not in MAY_BE_ROOTS:
            raise InputError(
                f"{quoted(given)} is not rational, and only alpha, m2 and L may be square roots: "
                "give a decimal in its place"
            )
        if not isinstance(value, Real) or len(value.terms) != 1 or value.terms[0].k:
            raise InputError(
                f"{quoted(given)} is neither rational nor the square root of a rational number, "
                "which exact scores need: give a decimal in its place"
            )
        if value < 0:
            raise InputError("must not be negative")
    except InputError as error:
        raise error.at(name) from None
    return value


def by_name(value: object) -> dict[str, object] | None:
    """A table, or text such as `a: 1, 0; b: 0, 2` as one. None for anything else."""
    if isinstance(value, dict):
        return value
    if not isinstance(value, str) or ":" not in value:
        return None
    parts = [part.rpartition(":") for part in value.split(";")]
    table: dict[str, object] = {name.strip(): numbers for name, _, numbers in parts}
    if "" in table or len(table) < len(parts):
        raise InputError(f"expected NAME: X, Y; NAME: X, Y with no name twice, not {quoted(value)}")
    return table
