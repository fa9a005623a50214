"""Vectors and matrices of exact numbers, held in NumPy arrays.

An `Array` is exact either way: float64 entries count at their binary value, and anything that a
float64 cannot hold is kept as Fractions in an array of objects.
"""

import math
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exact_linucb.errors import InputError, quoted
from exact_linucb.reals.reading import Number, rational, to_float

Array = NDArray[Any]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
Numbers = Any  # a user's vector or matrix: lists, tuples, or arrays of NumPy, pandas or sympy
Exact = Fraction | float  # a float counts at its binary value

_each_fraction = np.frompyfunc(Fraction, 1, 1)
_each_float = np.frompyfunc(to_float, 1, 1)


class Column(NamedTuple):
    """Optional numbers. The absent ones are 0."""

    values: Array
    present: Mask

    @staticmethod
    def of(values: Array, at: Indices, size: int) -> "Column":
        """From the numbers that are present, and their places."""
        column = Column(zeros((size,), values), np.zeros(size, bool))
        column.values[at], column.present[at] = values, True
        return column

    def take(self, some: Indices | slice) -> "Column":
        return Column(self.values[some], self.present[some])

    def widened(self, width: int) -> "Column":
        """Numbers by round and place in the slate, with so many places."""
        if (more := width - self.values.shape[1]) <= 0:
            return Column(self.values[:, :width], self.present[:, :width])
        shape = len(self.values), more
        values = np.hstack([self.values, zeros(shape, self.values)])
        return Column(values, np.hstack([self.present, np.zeros(shape, bool)]))

    @staticmethod
    def joined(columns: Sequence["Column"]) -> "Column":
        """End to end. Slates are given the places of the longest."""
        if columns[0].values.ndim == 2:
            width = max(column.values.shape[1] for column in columns)
            columns = [column.widened(width) for column in columns]
        present = np.concatenate([column.present for column in columns])
        return Column(np.concatenate([column.values for column in columns]), present)

    def otherwise(self, default: Exact) -> Array:
        """The numbers, with a default for the absent ones."""
        values = np.where(self.present, self.values, filled(1, default))
        return fractions(values) if values.dtype == object else values


def approximate(array: Array) -> Floats:
    """The nearest floats, except that only 0 becomes 0."""
    if array.dtype != object:
        return array
    with np.errstate(all="ignore"):
        nearest = np.asarray(_each_float(array), dtype=float)
        return np.where((nearest == 0) & (array != 0), np.copysign(5e-324, nearest), nearest)


def as_indices(numbers: Sequence[int]) -> Indices:
    """Whole numbers as an array."""
    if isinstance(numbers, range):  # NumPy would take its items one by one
        return np.arange(numbers.start, numbers.stop)
    return np.array(numbers, dtype=np.intp)


def zeros(shape: Sequence[int], like: Array) -> Array:
    """Zeros of the same kind as another array's numbers."""
    return np.full(shape, Fraction(0) if like.dtype == object else 0.0, like.dtype)


def filled(shape: int | Sequence[int], value: Exact) -> Array:
    """One number many times, as floats if one holds it."""
    nearest = to_float(value)
    return np.full(shape, nearest) if nearest == value else np.full(shape, value, object)


def exact_numbers(values: Sequence[Exact]) -> Array:
    """An array of these numbers."""
    array = np.array(values)
    return fractions(array) if array.dtype == object else array.astype(float, copy=False)


def stacked(vectors: Sequence[Array], d: int) -> Array:
    """Vectors as the rows of a matrix with d columns. Shorter ones get zeros at the end."""
    rows = [a if len(a) == d else joined([a, zeros((d - len(a),), a)]) for a in vectors]
    return joined([*rows, np.empty(0)]).reshape(-1, d)


def fractions(array: Array) -> Array:
    """The same numbers as Fractions."""
    return np.asarray(_each_fraction(array), dtype=object)


def joined(arrays: Sequence[Array], axis: int = 0) -> Array:
    """Arrays end to end, with no float left among Fractions."""
    array = np.concatenate(arrays, axis)
    return fractions(array) if array.dtype == object else array


def is_finite(array: Array) -> Mask:
    """Where a reported value is neither NaN nor infinite."""
    if array.dtype != object:
        return np.asarray(np.isfinite(array))
    finite = [not isinstance(x, float) or math.isfinite(x) for x in array.flat]
    return np.array(finite, dtype=bool).reshape(array.shape)


def exact_array(values: Any, ndim: int, field: str) -> Array:
    """A private copy of a user's vector (ndim 1) or matrix (ndim 2)."""
    if hasattr(values, "compressed") and np.ma.is_masked(values):
        raise InputError("an entry is masked", field)
    floats = _plain_floats(values, ndim)
    if floats is not None:
        return floats
    try:
        # A sympy matrix iterates over its entries; tolist gives its rows.
        rows = [values] if ndim == 1 else _listed(getattr(values, "tolist", lambda: values)())
        numbers = [[rational(x) for x in _listed(row)] for row in rows]
        if len({len(row) for row in numbers}) > 1:
            raise InputError("the rows differ in length")
    except InputError as error:
        raise error.at(field) from None
    array = np.array(numbers[0] if ndim == 1 else numbers, dtype=object, ndmin=ndim)
    nearest = approximate(array)
    return nearest if (array == nearest).all() else array


def exact_scalar(value: Number, field: str) -> Fraction | float:
    """A user's number, as a float if one holds it exactly."""
    if isinstance(value, float) and math.isfinite(value):
        return value
    if type(value) is int and abs(value) <= 2**53:
        return float(value)
    number: Fraction | float = exact_array([value], 1, field)[0]
    return number


def _plain_floats(values: Any, ndim: int) -> Floats | None:
    """The common input, without Fractions: finite floats, booleans and small integers."""
    try:
        array = np.array(values)
    except (ValueError, TypeError):
        return None
    if array.ndim != ndim or array.dtype.kind not in "fiub" or array.itemsize > 8:
        return None
    floats = array.astype(float, copy=False)
    # NumPy rounds integers past 2^53. One sum of squares rules out those, NaN and infinity.
    if np.vdot(floats, floats) < 2.0**104:
        return floats
    was_floats = isinstance(values, np.ndarray) and values.dtype.kind == "f"
    return floats if was_floats and np.isfinite(floats).all() else None


def _listed(values: Any) -> list[Any]:
    if not isinstance(values, str | bytes | Mapping | Set):
        with suppress(TypeError):
            return list(values)
    raise InputError(f"expected a list of numbers, not {quoted(values)}")
