"""Which decision each reward names. DuckDB matches the ids, and spills to disk if it must."""

import tempfile
from collections.abc import Iterable
from typing import Any

import numpy as np

from exact_linucb.errors import InputError
from exact_linucb.reals.arrays import Array, Indices

_SETTINGS = {
    "memory_limit": "256MB",
    "threads": 1,
    "preserve_insertion_order": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
_REPEATED = """
    SELECT min(serial), max(serial) FROM decisions GROUP BY id HAVING count(*) > 1
    ORDER BY 2 LIMIT 1
"""
_MATCHES = "SELECT r.serial, d.serial FROM rewards AS r JOIN decisions AS d USING (id)"


class RepeatedIdError(Exception):
    """Its arguments are the places of two decisions that have one id."""


def owners(decisions: Iterable[Array], rewards: Iterable[Array]) -> Indices:
    """For each reward, the place of the decision with its id, or -1. Ids come in runs."""
    import duckdb

    with tempfile.TemporaryDirectory(prefix="exact-linucb-") as folder:
        settings: dict[str, Any] = _SETTINGS | {"temp_directory": folder}
        try:
            with duckdb.connect(config=settings) as database:
                database.execute("SET enable_external_access = false")
                database.execute("SET enable_progress_bar = false")
                _load(database, "decisions", decisions)
                if repeated := database.execute(_REPEATED).fetchone():
                    raise RepeatedIdError(*repeated)
                found = np.full(_load(database, "rewards", rewards), -1)
                for batch in database.sql(_MATCHES).to_arrow_reader(2**17):
                    found[batch[0].to_numpy()] = batch[1].to_numpy()
                return found
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            raise InputError(f"the join ran out of room: {error}") from None


def _load(database: Any, table: str, runs: Iterable[Array]) -> int:
    """Number the ids, and return how many there are. Those that are None match nothing."""
    import pyarrow as pa

    database.execute(f"CREATE TABLE {table} (serial BIGINT, id BLOB)")
    count = 0
    for ids in runs:
        serials = np.arange(count, count + len(ids))
        try:
            column = pa.array(ids, pa.large_binary())
        except UnicodeError:
            raise InputError("an id is not valid Unicode", "id") from None
        database.register("run", pa.table({"serial": serials, "id": column}))
        database.execute(f"INSERT INTO {table} SELECT * FROM run WHERE id IS NOT NULL")
        count += len(ids)
    return count
