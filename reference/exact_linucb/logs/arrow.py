"""Arrow's arrays as NumPy's or as lists. pyarrow is imported only once there is such an array."""

import sys
import uuid
from typing import Any

import numpy as np

from exact_linucb.events.kinds import spread
from exact_linucb.reals.arrays import Array, Floats, Indices, Mask

ArrowArray = Any


def is_array(column: object) -> bool:
    pa = sys.modules.get("pyarrow")
    return pa is not None and isinstance(column, pa.Array)


def _decoded(array: ArrowArray) -> ArrowArray:
    import pyarrow as pa

    if isinstance(array, pa.ExtensionArray):
        array = array.storage
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    return array.cast(pa.large_string()) if pa.types.is_string_view(array.type) else array


def _numpy(array: ArrowArray) -> Array:
    """Numbers or flags with no null. pyarrow's `to_numpy` would stop to import pandas."""
    return np.from_dlpack(array.cast("uint8") if array.type == "bool" else array)


def _present(array: ArrowArray) -> Mask:
    if not array.null_count:
        return np.ones(len(array), bool)
    return _numpy(array.is_valid()).astype(bool)


def _is_number(kind: Any) -> bool:
    from pyarrow import types

    return bool(types.is_floating(kind) or types.is_integer(kind) or types.is_boolean(kind))


def floats(array: ArrowArray) -> tuple[Floats, Mask] | None:
    """The numbers that are not null, and where they are. None unless floats hold them exactly."""
    array = _decoded(array)
    if not _is_number(array.type):
        return None
    given = _numpy(array.drop_null() if array.null_count else array)
    values = given.astype(float)
    if given.dtype.kind != "f" and not (abs(values) < 2.0**53).all():
        return None
    return values, _present(array)


def numbers(array: ArrowArray) -> Array | None:
    """A column of numbers with no null, in its own type. None for any other."""
    is_full = _is_number(array.type) and not array.null_count
    return _numpy(array) if is_full else None


def timestamps(array: ArrowArray) -> tuple[Array, bool] | None:
    """As NumPy's, in UTC if they have a zone, and whether they have. None for other values."""
    from pyarrow import types

    array = _decoded(array)
    if not (types.is_timestamp(array.type) or types.is_date(array.type)):
        return None
    array = array.cast("timestamp[ms]") if types.is_date(array.type) else array
    stamps = np.full(len(array), "NaT", f"datetime64[{array.type.unit}]")
    stamps[_present(array)] = _numpy(array.drop_null().cast("int64")).view(stamps.dtype)
    return stamps, array.type.tz is not None


def listed(array: ArrowArray) -> list[Any]:
    """Python's own values, with "" for null. A timestamp becomes ISO text."""
    array = _decoded(array)
    cells: list[Any]
    if found := timestamps(array):
        cells = np.datetime_as_string(found[0], timezone="UTC" if found[1] else "naive").tolist()
    else:
        cells = array.to_pylist()
        if "binary" in str(array.type).partition("<")[0]:
            cells = [x and _text_of_bytes(x) for x in cells]
    for i in np.flatnonzero(~_present(array)).tolist():
        cells[i] = ""
    return cells


def _text_of_bytes(data: bytes) -> str:
    """Parquet holds a UUID as 16 bytes, and old writers hold text as bytes."""
    if data.isascii() and data.decode().isprintable():
        return data.decode()
    return str(uuid.UUID(bytes=data)) if len(data) == 16 else data.decode(errors="backslashreplace")


def unnested(
    array: ArrowArray,
) -> tuple[Indices, Indices, list[str] | None, ArrowArray, Indices] | None:
    """The fields of a `cells.Nested`. None unless it is a list, a map or a struct of one type."""
    import pyarrow as pa

    array, names = _decoded(array), None
    if pa.types.is_struct(array.type) and array.type.num_fields:
        names, parts = [field.name for field in array.type], array.flatten()
        if len({part.type for part in parts}) > 1:
            return None
        lengths, items = np.full(len(array), len(names)), pa.concat_arrays(parts)
        owners = np.tile(np.arange(len(array)), len(names))
        places = np.arange(len(names)).repeat(len(array))
    elif pa.types.is_nested(array.type) and hasattr(array, "value_lengths"):
        if is_map := pa.types.is_map(array.type):
            array = array.cast(pa.list_(pa.struct([array.type.key_field, array.type.item_field])))
        lengths = np.zeros(len(array), np.intp)
        lengths[_present(array)] = _numpy(array.value_lengths().drop_null())
        owners, items = np.arange(len(array)).repeat(lengths), array.flatten()
        places = spread(np.zeros_like(lengths), lengths)
        if is_map:
            keys, items = items.flatten()
            keys = keys.dictionary_encode()
            names, places = list(map(str, listed(keys.dictionary))), _numpy(keys.indices)
    else:
        return None
    if items.null_count:
        kept = _present(items)
        owners, places, items = owners[kept], places[kept], items.drop_null()
    lengths[~_present(array)] = -1
    return owners, places.astype(np.intp, copy=False), names, items, lengths
