"""The fields of some rows of a table, each read from the column that its layout gives it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

import numpy as np

from exact_linucb.errors import InputError, quoted
from exact_linucb.events.kinds import Places
from exact_linucb.events.times import NO_TIME, Times
from exact_linucb.logs import arrow, numbers
from exact_linucb.logs.cells import (
    CellColumn,
    CellError,
    Cells,
    Nested,
    is_blank,
    is_nan,
    meanings,
    names_of,
    unnested,
)
from exact_linucb.logs.layout import Layout
from exact_linucb.logs.times import read_times
from exact_linucb.reals.arrays import Array, Column, Indices, as_indices, zeros
from exact_linucb.reals.reading import Arithmetic

T = TypeVar("T")
NumberReader = Callable[..., Array]


class Fields:
    """Below, j is a column. `rows` has the row that each of some cells or items is in."""

    def __init__(self, layout: Layout, cells: Cells, arithmetic: Arithmetic) -> None:
        self.layout, self.cells, self.arithmetic = layout, cells, arithmetic
        self.every_row = np.arange(len(cells.lines))

    def error(self, problem: str, j: int, row: int) -> InputError:
        return InputError(problem, quoted(self.layout.header[j]), self.cells.lines[row])

    @contextmanager
    def in_column(self, j: int, rows: Indices | None = None) -> Iterator[None]:
        """Give an error in a cell its column and its line."""
        try:
            yield
        except CellError as error:
            row = error.place if rows is None else rows.item(error.place)
            raise self.error(error.problem, j, row) from None

    def nested(self, j: int, within: Nested | None = None) -> Nested:
        """What a column's cells hold, or what their items do."""
        column = self.cells.columns[j] if within is None else within.items
        with self.in_column(j, None if within is None else within.owners):
            return unnested(column, keep_text=self.arithmetic != "float64")

    def words(self, field: str, read: Callable[[str], T], blank: T) -> list[T]:
        j = self.layout.single.get(field)
        if j is None:
            return [blank] * len(self.every_row)
        with self.in_column(j):
            return meanings(self.cells.listed(j), read, blank)

    def words_in(self, nested: Nested, j: int, read: Callable[[str], int]) -> Indices:
        """The meaning of each item, which is -1 for a blank."""
        with self.in_column(j, nested.owners):
            return as_indices(meanings(Cells((), [nested.items]).listed(0), read, -1))

    def numbers(self, reader: NumberReader, cells: CellColumn, j: int, rows: Indices) -> Column:
        def attempt(values: CellColumn, at: Indices) -> Column:
            def place(k: int) -> tuple[str, int]:
                return quoted(self.layout.header[j]), self.cells.lines[rows[at[k]]]

            found = reader(values, self.arithmetic, place)
            if len(at) == len(rows):
                return Column(found, np.ones(len(rows), bool))
            return Column.of(found, at, len(rows))

        if arrow.is_array(cells):
            if floats := arrow.floats(cells):
                return attempt(floats[0], np.flatnonzero(floats[1]))
            cells = arrow.listed(cells)
        with suppress(InputError):  # blanks are rare, so they are looked for only after a failure
            return attempt(cells, np.arange(len(rows)))
        skips_nan = self.cells.nan_is_blank and reader is numbers.inputs
        at = [k for k, x in enumerate(cells) if not is_blank(x) and not (skips_nan and is_nan(x))]
        given = [cells[k].strip() if isinstance(cells[k], str) else cells[k] for k in at]
        return attempt(given, as_indices(at))

    def single(self, reader: NumberReader, field: str, rows: Indices | None = None) -> Column:
        """Some rows of a column of numbers."""
        rows = self.every_row if rows is None else rows
        if (j := self.layout.single.get(field)) is None:
            return Column.of(reader([], self.arithmetic, None), rows[:0], len(rows))
        cells = self.cells.columns[j]
        if len(rows) < len(cells):
            cells = (
                [cells[i] for i in rows.tolist()] if isinstance(cells, list) else cells.take(rows)
            )
        return self.numbers(reader, cells, j, rows)

    def grid(self, reader: NumberReader, columns: Sequence[int]) -> Column:
        found = [self.numbers(reader, self.cells.columns[j], j, self.every_row) for j in columns]
        return Column(*(np.array(part).T.copy() for part in zip(*found, strict=True)))

    def vectors(self, j: int, within: Nested | None = None) -> Array:
        """The vector in each cell of a column, or in each of their items, as rows."""
        nested, (size, names, _) = self.nested(j, within), self.layout.shapes[j]
        rows = self.every_row if within is None else within.owners
        places = nested.places
        if nested.names is not None or names is not None:
            order = {name: k for k, name in enumerate(names or ())}
            places = as_indices([order.get(name, -1) for name in nested.names or ()] or [-1])
            places = places[nested.places if nested.names else 0 * nested.places]
            if len(strange := nested.owners[places < 0]):
                problem = "does not have the features that the first row has, by name"
                raise self.error(problem, j, rows[strange[0]])
        elif len(wrong := np.flatnonzero((nested.lengths != size) & (nested.lengths >= 0))):
            problem = f"has {nested.lengths[wrong[0]]} features, but the first row has {size}"
            raise self.error(problem, j, rows[wrong[0]])
        values, present = self.numbers(numbers.inputs, nested.items, j, rows[nested.owners])
        if names is None and len(values) == len(rows) * size and present.all():
            return values.reshape(-1, size)  # the items of lists are in order already
        at, is_filled = nested.owners * size + places, np.zeros(len(rows) * size, bool)
        is_filled[at] = present
        if not is_filled.all():
            raise self.error("a feature is blank", j, rows[is_filled.argmin() // size])
        if len(at) > len(is_filled):
            raise self.error("a feature is given twice", j, rows[np.bincount(at).argmax() // size])
        matrix = zeros((len(at),), values)
        matrix[at] = values
        return matrix.reshape(-1, size)

    def by_place(self, reader: NumberReader, field: str) -> tuple[Column, Indices]:
        """A number for each place of a slate, and how many each row has: -1 if it is blank."""
        j = self.layout.single.get(field)
        if j is None or j not in self.layout.nested:
            values, present = self.single(reader, field)
            return Column(values[:, None], present[:, None]), np.where(present, 1, -1)
        nested = self.nested(j)
        if nested.names is not None:
            raise self.error("expected a number, or a list of them", j, nested.owners[0])
        values, present = self.numbers(reader, nested.items, j, nested.owners)
        width = int(nested.lengths.max(initial=1))
        at = nested.owners * width + nested.places
        column = Column.of(values[present], at[present], len(self.every_row) * width)
        return Column(*(part.reshape(-1, width) for part in column)), nested.lengths

    def names(self, field: str) -> Array | None:
        j = self.layout.single.get(field)
        return None if j is None else names_of(self.cells.listed(j))

    def times(self, field: str) -> Times | None:
        if (j := self.layout.single.get(field)) is None:
            return None
        names = self.layout.names
        with self.in_column(j):
            return read_times(self.cells.columns[j], names.time_unit, names.time_zone)

    def places(self, firsts: Indices | slice = slice(None)) -> Places:
        """Those of the rounds that start at these rows."""
        places = Places(as_indices(self.cells.lines), self.names("id"), self.times("time"))
        places.groups, places.trained_until = self.names("group"), self.times("trained_until")
        places = places.take(firsts)
        for field, blank in blanks_among(places):
            row = self.every_row[firsts][blank]
            raise self.error("is blank", self.layout.single[field], row)
        return places


def blanks_among(places: Places) -> Iterator[tuple[str, int]]:
    """The first round that lacks its time, and the first that lacks its group."""
    if places.times is not None and (is_blank := places.times.ticks == NO_TIME).any():
        yield "time", int(is_blank.argmax())
    if places.groups is not None and None in (groups := places.groups.tolist()):
        yield "group", groups.index(None)
