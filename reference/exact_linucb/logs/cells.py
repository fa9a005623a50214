"""The cells of a table, held by column, and how a column of each kind is read.

A column is a list of cells, in which "" is a blank, or an array of NumPy's floats or of Arrow's.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec
import numpy as np

from exact_linucb.errors import InputError, quoted
from exact_linucb.logs import arrow
from exact_linucb.reals.arrays import Array, Indices, as_indices

CellColumn = Any

_WHOLE = re.compile(r"-?\d+[.,]0+|-?\d(\.\d+)?e\+\d\d", re.IGNORECASE)
_PERHAPS_WHOLE = re.compile(r"[.,]\d")
_as_floats = msgspec.json.Decoder().decode
_as_text = msgspec.json.Decoder(float_hook=str).decode


class Cells(NamedTuple):
    """Some rows. A data frame marks a blank with NaN, which among reported values is a finding."""

    lines: Sequence[int]
    columns: list[CellColumn]
    nan_is_blank: bool = False

    def rows(self, start: int, stop: int) -> "Cells":
        if (start, stop) == (0, len(self.lines)):
            return self
        columns = [column[start:stop] for column in self.columns]
        return Cells(self.lines[start:stop], columns, self.nan_is_blank)

    def listed(self, j: int) -> list[Any]:
        """Column j as Python's own values."""
        column = self.columns[j]
        if arrow.is_array(column):
            return arrow.listed(column)
        cells: list[Any] = column.tolist() if isinstance(column, np.ndarray) else column
        return ["" if is_nan(x) else x for x in cells] if self.nan_is_blank else cells


class CellError(InputError):
    """A problem with the cell at some place in a column."""

    def __init__(self, problem: str, place: int) -> None:
        super().__init__(problem)
        self.place = place


class Nested(NamedTuple):
    """What the lists or mappings of a column hold, blanks apart.

    Item k is in the cell owners[k], at places[k] in its list or under the key names[places[k]].
    """

    owners: Indices
    places: Indices
    names: list[str] | None
    items: CellColumn
    lengths: Indices  # of each cell, blanks included; -1 for a cell that is itself blank


def is_nan(cell: object) -> bool:
    return isinstance(cell, float) and cell != cell


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def name_of(cell: object) -> str:
    """An id or an arm as text. Spreadsheets, pandas and NumPy write 7 as 7.0 or 7.0e+00."""
    text = str(cell).strip()
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")
    if _WHOLE.fullmatch(text) and (number := Decimal(text.replace(",", "."))) == int(number):
        return str(int(number))
    return text


def names_of(cells: Sequence[Any]) -> Array:
    """The same for many cells, as objects. A blank is None."""
    kinds, names = set(map(type, cells)), np.empty(len(cells), object)
    if kinds == {int}:
        names[:] = list(map(str, cells))
    elif kinds == {str} and "" not in cells and _are_plain("".join(cells)):
        names[:] = cells
    else:
        names[:] = [None if is_blank(cell) else name_of(cell) for cell in cells]
    return names


def _are_plain(text: str) -> bool:
    has_mark = "." in text or "," in text
    return (
        text.isascii()
        and text.isprintable()
        and " " not in text
        and not (has_mark and _PERHAPS_WHOLE.search(text))
    )


def contents(cell: Any, keep_text: bool = True) -> list[Any] | dict[Any, Any] | None:
    """The list or mapping that a cell holds, perhaps as JSON. None if it holds neither."""
    if isinstance(cell, str):
        if cell.lstrip().startswith(("[", "{")):
            with suppress(msgspec.MsgspecError, RecursionError, UnicodeError):
                return (_as_text if keep_text else _as_floats)(cell)  # type: ignore[no-any-return]
            with suppress(ValueError, RecursionError):  # Python's json also reads NaN
                return json.loads(cell, parse_float=str)  # type: ignore[no-any-return]
        return None
    if isinstance(cell, Mapping):
        return dict(cell)
    if getattr(cell, "ndim", 0) > 0:
        return list(cell.tolist())
    if not isinstance(cell, list | tuple):
        return None
    is_map = cell and all(type(x) is tuple and len(x) == 2 and type(x[0]) is str for x in cell)
    return dict(cell) if is_map else list(cell)  # Arrow gives a map as a list of pairs


def first_filled(cells: Iterable[Any]) -> Any:
    """The first cell that is not blank, or None."""
    return next((cell for cell in cells if not is_blank(cell) and not is_nan(cell)), None)


def unnested(column: CellColumn, keep_text: bool) -> Nested:
    """With `keep_text`, the decimals of JSON stay text, so that they are rounded only once."""
    if arrow.is_array(column):
        if found := arrow.unnested(column):
            return Nested(*found)
        column = arrow.listed(column)
    owners: list[int] = []
    keys: list[Any] = []
    items: list[Any] = []
    lengths, kinds = np.full(len(column), -1), set()
    for i, cell in enumerate(column):
        if (held := contents(cell, keep_text)) is None:
            if is_blank(cell) or is_nan(cell):
                continue
            raise CellError(f"expected a list or a mapping, or its JSON, not {quoted(cell)}", i)
        lengths[i] = len(held)
        if held:
            kinds.add(type(held))
        if len(kinds) > 1:
            raise CellError("some cells hold lists and others mappings", i)
        owners += [i] * len(held)
        keys += map(str, held) if isinstance(held, dict) else range(len(held))
        items += held.values() if isinstance(held, dict) else held
    names = list(dict.fromkeys(keys)) if dict in kinds else None
    if names is not None:
        keys = list(map({name: k for k, name in enumerate(names)}.__getitem__, keys))
    kept = as_indices([k for k, item in enumerate(items) if item is not None])
    items = [item for item in items if item is not None]
    return Nested(as_indices(owners)[kept], as_indices(keys)[kept], names, items, lengths)


def meanings(cells: Sequence[Any], read: Callable[[str], Any], blank: Any) -> list[Any]:
    """A column of words. Each distinct one is read once."""
    found = {}
    try:
        distinct = dict.fromkeys(cells)
    except TypeError:
        place = next(i for i, cell in enumerate(cells) if cell.__hash__ is None or contents(cell))
        raise CellError(f"expected one value, not {quoted(cells[place])}", place) from None
    for cell in distinct:
        try:
            found[cell] = read(text) if (text := str(cell).strip()) else blank
        except InputError as error:
            raise CellError(error.problem, cells.index(cell)) from None
    return list(map(found.__getitem__, cells))


class Shape(NamedTuple):
    """Of the vectors in a column: one to a cell, or one for each option."""

    size: int
    names: tuple[str, ...] | None  # if the features have names, in the order that they are used
    is_by_option: bool

    @staticmethod
    def of(cell: Any) -> "Shape | None":
        """That of a column's first cell. None if it holds no vector."""
        held = contents(cell)
        if not held:
            return None
        inner = contents(first_filled(held.values() if isinstance(held, dict) else held))
        vector = inner or held
        names = tuple(map(str, vector)) if isinstance(vector, dict) else None
        return Shape(len(vector), names, inner is not None)
