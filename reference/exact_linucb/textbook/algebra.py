"""The numbers, vectors and matrices that a formula stands for, and arithmetic on them.

People write a vector as a row or as a column without meaning a difference, so vectors here have no
orientation. Two of them multiply to a matrix where a matrix is wanted, and otherwise to a number.
"""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from exact_linucb import limits
from exact_linucb.errors import InputError
from exact_linucb.kernel.linear import ZERO, Matrix, Vector, gauss_jordan
from exact_linucb.reals.real import Real
from exact_linucb.textbook import values
from exact_linucb.textbook.values import Value

Exact = Real | Fraction | Vector | Matrix


class Entry(NamedTuple):
    """One number.

    `literal` holds its digits if it is written as a plain number. `decimals` is the most places
    that any decimal in its formula has.
    """

    value: Value
    literal: Decimal | None = None
    decimals: int = 0


Written = Entry | list["Written"]


class ShapeError(InputError):
    """A formula combines numbers, vectors and matrices that do not fit together."""


def written(x: Exact) -> Written:
    """An exact value, as if a formula had given it."""
    return [written(item) for item in x] if isinstance(x, list) else Entry(Real.of(x))


def entries(x: Written) -> Iterator[Entry]:
    if isinstance(x, Entry):
        yield x
        return
    for item in x:
        yield from entries(item)


def scalar(x: Written) -> Entry:
    if isinstance(x, Entry):
        return x
    if len(x) == 1:
        return scalar(x[0])
    raise ShapeError("has a list where one number belongs; write decimals with a point")


def apply(function: Callable[..., Value], *arguments: Written) -> Entry:
    """A function of numbers."""
    numbers = [scalar(x) for x in arguments]
    return Entry(function(*(x.value for x in numbers)), None, max(x.decimals for x in numbers))


def negative(x: Written) -> Written:
    if isinstance(x, list):
        return [negative(item) for item in x]
    literal = None if x.literal is None else x.literal.copy_negate()
    return Entry(values.negative(x.value), literal, x.decimals)


def is_number(x: Written) -> bool:
    return isinstance(x, Entry) or (len(x) == 1 and is_number(x[0]))


def _vector(x: Written) -> list[Entry] | None:
    """The entries of a row or a column, or None for a matrix."""
    if isinstance(x, Entry):
        return [x]
    if len(x) == 1:
        return _vector(x[0])
    return [scalar(item) for item in x] if all(map(is_number, x)) else None


def _rows(x: Written) -> list[list[Entry]]:
    """The rows of a square matrix."""
    rows = [_vector(row) or [] for row in (x if isinstance(x, list) else [x])]
    if any(len(row) != len(rows) for row in rows):
        raise ShapeError("has a matrix that is not square")
    return rows


def transpose(x: Written) -> Written:
    if _vector(x) is not None:
        return x
    return [list(column) for column in zip(*_rows(x), strict=True)]


def diagonal(x: Written) -> Written:
    """The matrix with these entries on its diagonal."""
    if (given := _vector(x)) is None:
        raise ShapeError("diag takes a list of numbers")
    limits.check("the dimension of a matrix", len(given), limits.PROBLEM_DIMENSION)
    zero = written(ZERO)
    return [[y if i == j else zero for j in range(len(given))] for i, y in enumerate(given)]


class Calculator:
    """Does the arithmetic of one formula, within the limit on operations.

    `did_working` says whether it has added, multiplied or inverted vectors or matrices. A formula
    that needs this is working towards an answer, and not yet the answer.
    """

    def __init__(self, wants_matrix: bool) -> None:
        self._wants_matrix = wants_matrix
        self._operations = 0
        self.did_working = False

    def _count(self, operations: int) -> None:
        self._operations += operations
        limits.check("the number of operations", self._operations, limits.ANSWER_OPERATIONS)

    def add(self, x: Written, y: Written) -> Written:
        if is_number(x) and is_number(y):
            self._count(1)
            return apply(values.add, x, y)
        self.did_working = True
        left: Sequence[Written] = _vector(x) or [list(row) for row in _rows(x)]
        right: Sequence[Written] = _vector(y) or [list(row) for row in _rows(y)]
        if len(left) != len(right):
            raise ShapeError("adds things of different sizes; write decimals with a point")
        return [self.add(p, q) for p, q in zip(left, right, strict=True)]

    def multiply(self, x: Written, y: Written) -> Written:
        if is_number(x):
            return self._scaled(scalar(x), y)
        if is_number(y):
            return self._scaled(scalar(y), x)
        self.did_working = True
        left, right = _vector(x), _vector(y)
        if left and right and self._wants_matrix:
            return [self._scaled(entry, list(right)) for entry in left]
        if left and right:
            return self._dot(left, right)
        if right:
            return [self._dot(row, right) for row in _rows(x)]
        columns = _rows(transpose(y))
        if left:
            return [self._dot(left, column) for column in columns]
        return [[self._dot(row, column) for column in columns] for row in _rows(x)]

    def divide(self, x: Written, y: Written) -> Written:
        return self._scaled(apply(values.reciprocal, y), x)

    def power(self, x: Written, exponent: Written) -> Written:
        if not is_number(x) and values.as_fraction(scalar(exponent).value) == -1:
            return self.inverse(x)
        return apply(values.power, x, exponent)

    def inverse(self, x: Written) -> Written:
        if (result := self._row_procedure(x)) is None:
            raise InputError("inverts a matrix that is singular")
        return self._from(x, written(result[0]))

    def determinant(self, x: Written) -> Written:
        result = self._row_procedure(x)
        return self._from(x, written(result[1] if result else ZERO))

    def _row_procedure(self, x: Written) -> tuple[Matrix, Fraction] | None:
        self.did_working = True
        rows = _rows(x)
        self._count(len(rows) ** 3)
        if (matrix := as_matrix(rows)) is None:
            raise ShapeError("only a matrix of rational numbers can be inverted here")
        return gauss_jordan(matrix)

    def _from(self, source: Written, result: Written) -> Written:
        """A result, with the decimals of what it was worked out from."""
        decimals = max(entry.decimals for entry in entries(source))
        return self._scaled(Entry(Real.of(1), None, decimals), result)

    def _scaled(self, factor: Entry, x: Written) -> Written:
        if isinstance(x, list):
            return [self._scaled(factor, item) for item in x]
        self._count(1)
        return apply(values.multiply, factor, x)

    def _dot(self, x: list[Entry], y: list[Entry]) -> Written:
        if len(x) != len(y):
            raise ShapeError("multiplies things whose sizes do not fit")
        return reduce(self.add, map(self._scaled, x, y))


def as_vector(x: Sequence[Entry]) -> Vector | None:
    """The entries as fractions, if they all are rational."""
    fractions = [values.as_fraction(entry.value) for entry in x]
    rational = [fraction for fraction in fractions if fraction is not None]
    return rational if len(rational) == len(x) else None


def as_matrix(rows: Sequence[Sequence[Entry]]) -> Matrix | None:
    vectors = [as_vector(row) for row in rows]
    rational = [vector for vector in vectors if vector is not None]
    return rational if len(rational) == len(rows) else None
