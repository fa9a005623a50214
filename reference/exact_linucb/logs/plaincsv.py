"""The usual CSV, with no quotes and no blank rows, without making a string of every number."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from exact_linucb.logs.cells import Cells
from exact_linucb.logs.numbers import needs_text, packed
from exact_linucb.logs.stream import Lines
from exact_linucb.reals.arrays import Floats, Indices
from exact_linucb.reals.reading import Arithmetic

_NEWLINE, _SPACE, _COMMA, _POINT = b"\n ,."
_PIECE = 2**16  # so many bytes of numbers become Python floats at a time
_decode = msgspec.json.Decoder(list[float]).decode


def split_plain(
    run: Lines, separator: str, mark: str, width: int, numeric: Sequence[int], reading: Arithmetic
) -> Cells | None:
    """The cells, with full `numeric` columns as floats. None if anything is out of the ordinary.

    Once the other columns are taken out, the rest is read as one JSON list of numbers.
    """
    if reading == "exact" or '"' in run.text:
        return None
    data = bytearray(run.text, "utf-8", "replace")
    text = np.frombuffer(data, np.uint8)
    ends: Indices = np.flatnonzero((text == ord(separator)) | (text == _NEWLINE))
    is_last = text[ends] == _NEWLINE
    rows = int(np.count_nonzero(is_last))
    if not rows or len(ends) != rows * width or not is_last[width - 1 :: width].all():
        return None
    sizes = np.diff(ends, prepend=-1).reshape(rows, width)  # each with its separator
    ends = ends.reshape(rows, width)
    shortest = sizes.min(0)
    full = sorted({j for j in numeric if shortest[j] > 1})

    columns: list[Any] = [None] * width
    other = "." if mark == "," else ","  # the wrong decimal mark needs a message
    for j in {*range(width)} - {*full}:
        text[ends[:, j]] = _NEWLINE
        cells = _positions(ends[:, j], sizes[:, j])
        words = text[cells].tobytes().decode()
        if j in numeric and other in words:
            return None
        columns[j] = (words.replace(mark, ".") if j in numeric else words).split("\n")[:-1]
        text[cells] = _SPACE
    if separator != other and ord(other) in data:
        return None
    if mark == ",":
        text[text == _COMMA] = _POINT
    text[ends[:, full]] = _COMMA
    floats = _numbers(data)
    if floats is None or not 0 < len(floats) == rows * len(full):
        return None
    if needs_text(floats, reading).any():
        return None
    for j, column in zip(full, floats.reshape(rows, -1).T, strict=True):
        columns[j] = column
    return Cells(range(run.first, run.first + rows), columns)


def _positions(ends: Indices, sizes: Indices) -> Indices:
    """Every byte of the cells that end at these places."""
    return np.asarray((ends + 1 - sizes.cumsum()).repeat(sizes) + np.arange(sizes.sum()))


def _numbers(data: bytearray) -> Floats | None:
    """The numbers of a text in which a comma follows each."""
    pieces, start, last = [np.empty(0)], 0, data.rfind(b",")
    while start <= last:
        stop = data.find(b",", min(start + _PIECE, last))
        try:
            pieces.append(packed(_decode(b"[" + data[start:stop] + b"]")))
        except msgspec.MsgspecError:
            return None
        start = stop + 1
    return np.concatenate(pieces)
