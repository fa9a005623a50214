"""Data frames and arrays as tables or records. pandas is never imported."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from exact_linucb.errors import InputError
from exact_linucb.logs.records import VECTOR_FIELDS
from exact_linucb.logs.table import Cells

_REPORTED = re.compile(r"\s*(score|predicted|bonus|rho|beta|det)", re.IGNORECASE)


def _columns(source: Any) -> list[tuple[str, Any]] | None:
    """The named columns of a data frame, a structured array or a mapping."""
    if isinstance(source, Mapping) or hasattr(source, "columns"):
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


def as_table(source: Any) -> tuple[list[str], Cells] | None:
    """The header and cells, if the source is laid out as a CSV file is."""
    columns = _columns(source)
    if not columns or VECTOR_FIELDS & {name for name, _ in columns}:
        return None
    lists = [column.tolist() if hasattr(column, "tolist") else column for _, column in columns]
    # A data frame marks a blank with NaN. Among reported values that stays a finding.
    blanks = [hasattr(source, "columns") and not _REPORTED.match(name) for name, _ in columns]
    cells = [
        ["" if cell is None or (nan_is_blank and _is_nan(cell)) else cell for cell in column]
        for column, nan_is_blank in zip(lists, blanks, strict=True)
    ]
    return [name for name, _ in columns], Cells(range(1, len(cells[0]) + 1), cells)


def as_records(source: Any) -> Iterable[Any]:
    """The records of a source that holds whole vectors: by field, or one by one."""
    columns = _columns(source)
    if columns is not None:
        names = [name for name, _ in columns]
        # A data frame of vectors would iterate over its labels.
        arrays = (x.to_numpy() if hasattr(x, "columns") else x for _, x in columns)
        rows = zip(*arrays, strict=True)
        # A data frame fills the fields that a record lacks with NaN, which is unequal to itself.
        fills = hasattr(source, "columns")
        return (
            {k: x for k, x in zip(names, row, strict=True) if not (fills and _is_nan(x))}
            for row in rows
        )
    if getattr(source, "ndim", 1) != 1 or not isinstance(source, Iterable):
        raise InputError(
            "expected a path, records, a data frame, or arrays by field, such as"
            ' {"context": X, "choice": c, "reward": r}'
        )
    return source


def _is_nan(x: Any) -> bool:
    return isinstance(x, float) and x != x
