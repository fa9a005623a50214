"""Parquet files, and the tables of Arrow and polars, as cells."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

from exact_linucb.errors import InputError
from exact_linucb.logs import arrow
from exact_linucb.logs.cells import Cells
from exact_linucb.logs.columns import Names
from exact_linucb.logs.layout import Layout
from exact_linucb.logs.records import VECTOR_FIELDS
from exact_linucb.reals.reading import Arithmetic

Batch = Any  # a RecordBatch of pyarrow's
_SAMPLE_ROWS, _SAMPLE_BYTES = 256, 2**18
_MOST_ROWS, _BATCH_BYTES = 2**15, 2**24


class ArrowTable:
    """`read` gives batches of about so many rows, with at least the columns of these names.

    `constants` are further columns, with one value throughout.
    """

    line = None

    def __init__(
        self,
        names: list[str],
        read: Callable[[int, Sequence[str]], Iterator[Batch]],
        constants: dict[str, str],
        has_nulls: Callable[[str], bool],
    ) -> None:
        self._names, self._read, self._constants = names, read, constants
        self._has_nulls = has_nulls
        self.header = [*names, *constants]
        first = next(self._batches(_SAMPLE_ROWS, names), None)
        self._row_bytes = 1 if first is None else 1 + first.nbytes // len(first)
        self.sample = Cells((), [[] for _ in self.header])
        if first is not None:
            self.sample = self._cells(first[: 1 + _SAMPLE_BYTES // self._row_bytes], 1)

    @staticmethod
    def of(source: Any) -> "ArrowTable":
        import pyarrow as pa

        source = source.collect() if hasattr(source, "sink_csv") else source  # a lazy frame
        try:
            table = pa.table(source.to_arrow() if hasattr(source, "to_arrow") else source)
        except (pa.ArrowException, TypeError, ValueError) as error:
            raise InputError(f"not a table: {error}") from None

        def read(rows: int, _: Sequence[str]) -> Iterator[Batch]:
            for start in range(0, len(table), rows):
                yield from table.slice(start, rows).combine_chunks().to_batches()

        return ArrowTable(table.column_names, read, {}, lambda name: table[name].null_count > 0)

    def _batches(self, rows: int, names: Sequence[str]) -> Iterator[Batch]:
        import pyarrow as pa

        try:
            yield from filter(len, self._read(rows, names))
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"cannot read: {error}") from None

    def _cells(self, batch: Batch, first: int) -> Cells:
        columns = batch.columns
        if batch.schema.names != self._names:
            given = dict(zip(batch.schema.names, columns, strict=True))
            columns = [given.get(name, ()) for name in self._names]
        constants = [[value] * len(batch) for value in self._constants.values()]
        return Cells(range(first, first + len(batch)), [*columns, *constants])

    def chunks(self, layout: Layout, _: Arithmetic) -> tuple[Iterator[Any], Callable[[Any], Cells]]:
        return self._whole_rounds(layout), Cells._make

    def _whole_rounds(self, layout: Layout) -> Iterator[Cells]:
        import pyarrow as pa

        used = sorted({j for some in layout.used.values() for j in some if j < len(self._names)})
        rows = min(_MOST_ROWS, 1 + _BATCH_BYTES // self._row_bytes)
        first, held = 1, None
        for batch in self._batches(rows, [self._names[j] for j in used]):
            batch = batch if held is None else pa.concat_batches([held, batch])
            end = len(batch)
            if layout.row_is_action:  # the last round may go on in the next batch
                rounds = self._cells(batch, first).listed(layout.single["round"])
                while end and rounds[end - 1] == rounds[-1]:
                    end -= 1
                held = batch[end:]
            if end:
                yield self._cells(batch[:end], first)
            first += end
        if held is not None:
            yield self._cells(held, first)

    def is_log(self) -> bool:
        """Whether some rows are no rounds, as the late rewards and events of a log are not."""
        vectors = VECTOR_FIELDS & {*self._names}
        has_others = {"id", "event", "algorithm"} & {*self._names}
        is_plain = len({*self._names}) == len(self._names)
        return bool(has_others) and is_plain and any(map(self._has_nulls, vectors))

    def records(self) -> Iterator[dict[str, Any]]:
        for batch in self._batches(_SAMPLE_ROWS, self._names):
            for row in zip(*map(arrow.listed, batch.columns), strict=True):
                fields = chain(zip(self._names, row, strict=True), self._constants.items())
                yield {name: cell for name, cell in fields if cell != ""}


def open_parquet(file: IO[bytes], name: str, names: Names) -> ArrowTable:
    """A folder such as `tenant=a` gives its files that column, if a flag names it."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        parquet = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        header = parquet.schema_arrow.names
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"cannot read this Parquet file: {error}") from None

    def read(rows: int, columns: Sequence[str]) -> Iterator[Batch]:
        # pyarrow takes a dot in a name for a path into a struct.
        are_plain = len({*header}) == len(header) and "." not in "".join(header)
        wanted = list(columns) if are_plain else None
        for group in range(parquet.num_row_groups):
            yield from parquet.iter_batches(rows, [group], wanted, use_threads=False)

    def has_nulls(column: str) -> bool:
        return any(batch[column].null_count for batch in read(_MOST_ROWS, [column]))

    pairs = (part.partition("=") for part in Path(name).parts[:-1])
    constants = {
        key: unquote(x) for key, _, x in pairs if x and key in {*names.columns} - {*header}
    }
    return ArrowTable(header, read, constants, has_nulls)
