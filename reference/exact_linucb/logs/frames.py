"""Data frames and arrays as tables or records. pandas is never imported."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from exact_linucb.errors import InputError
from exact_linucb.logs.cells import CellColumn, Cells, is_nan
from exact_linucb.logs.columns import Names
from exact_linucb.logs.records import VECTOR_FIELDS


def _is_pandas(source: object) -> bool:
    return hasattr(source, "iloc") and hasattr(source, "columns")


def is_arrow(source: object) -> bool:
    """Whether it is a table of Arrow's or polars', or of any library that can give one."""
    is_lazy = hasattr(source, "sink_csv")
    return not _is_pandas(source) and (is_lazy or hasattr(source, "__arrow_c_stream__"))


def is_frame(source: object) -> bool:
    return _is_pandas(source) or is_arrow(source)


def may_have_nulls(source: Any) -> bool:
    """Whether it is a table that can mark a value as not logged."""
    is_masked = isinstance(source, Mapping) and any(
        hasattr(x, "compressed") for x in source.values()
    )
    return _is_pandas(source) or is_masked


def _columns(source: Any) -> list[tuple[str, Any]] | None:
    """The named columns of a data frame, a structured array or a mapping."""
    if isinstance(source, Mapping) or _is_pandas(source):
        columns = [(str(name), column) for name, column in source.items()]
    elif names := getattr(getattr(source, "dtype", None), "names", None):
        columns = [(name, source[name]) for name in names]
    else:
        return None
    for name, column in columns:
        if isinstance(column, str | Mapping) or not hasattr(column, "__len__"):
            raise InputError("must hold one entry for each round", name)
        if len(column) != len(columns[0][1]):
            raise InputError(f"is not as long as {columns[0][0]!r}", name)
    return columns


def as_table(source: Any, names: Names) -> tuple[list[str], Cells] | None:
    """The header and cells, unless the source has the fields of a log's records."""
    columns = _columns(source)
    if not columns or (not names.features and VECTOR_FIELDS & {name for name, _ in columns}):
        return None
    cells = [_cells(column) for _, column in columns]
    lines = range(1, len(cells[0]) + 1)
    return [name for name, _ in columns], Cells(lines, cells, nan_is_blank=_is_pandas(source))


def _cells(column: Any) -> CellColumn:
    """NumPy's floats stay as they are. A null or a masked entry becomes a blank."""
    kind = getattr(column, "dtype", None)
    is_plain = isinstance(kind, np.dtype) and not hasattr(column, "compressed")
    if is_plain and kind.kind == "f" and kind.itemsize <= 8 and column.ndim == 1:  # type: ignore[union-attr]
        return np.array(column, dtype=float)
    if is_plain and kind.kind == "M":  # type: ignore[union-attr]
        return [x if x != "NaT" else "" for x in np.datetime_as_string(np.asarray(column)).tolist()]
    listed = column.to_numpy() if _is_pandas(column) else column
    listed = listed.tolist() if hasattr(listed, "tolist") else listed
    return ["" if _is_null(cell) else cell for cell in listed]


def _is_null(cell: object) -> bool:
    return cell is None or type(cell).__name__ in ("NAType", "NaTType", "MaskedConstant")


def as_records(source: Any) -> Iterable[Any]:
    """The records of a source that holds whole vectors: by field, or one by one."""
    columns = _columns(source)
    if columns is not None:
        names = [name for name, _ in columns]
        # A data frame of vectors would iterate over its labels.
        arrays = (x.to_numpy() if _is_pandas(x) else x for _, x in columns)
        rows = zip(*arrays, strict=True)
        # A data frame fills the fields that a record lacks with NaN.
        fills = _is_pandas(source)
        return (
            {
                name: x
                for name, x in zip(names, row, strict=True)
                if not (_is_null(x) or (fills and is_nan(x)))
            }
            for row in rows
        )
    if getattr(source, "ndim", 1) != 1 or not isinstance(source, Iterable):
        raise InputError(
            "expected a path, records, a data frame, or arrays by field, such as"
            ' {"context": X, "choice": c, "reward": r}'
        )
    return source
