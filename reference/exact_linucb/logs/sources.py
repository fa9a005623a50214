"""One file, data frame or list of records, opened far enough to see what it holds."""

import glob
import io
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain, count, islice
from pathlib import Path
from typing import IO, Any

from exact_linucb import limits
from exact_linucb.errors import InputError
from exact_linucb.events.kinds import Origin
from exact_linucb.logs import frames
from exact_linucb.logs.cells import Cells
from exact_linucb.logs.columns import Names
from exact_linucb.logs.csvfile import CsvTable
from exact_linucb.logs.jsonl import Items
from exact_linucb.logs.layout import Layout
from exact_linucb.logs.parquet import ArrowTable, open_parquet
from exact_linucb.logs.stream import CHUNK, Lines, Stream
from exact_linucb.reals.reading import Arithmetic

SAMPLE_ROWS = 1000
_ITEMS = 512
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_SUFFIXES = {*_JSON_SUFFIXES, ".csv", ".tsv", ".parquet", ".pq"}
_BETWEEN_ITEMS = re.compile(r"\s*,?\s*")


@dataclass
class Input:
    """A file that was read. Its hash is whole once it has been read to its end."""

    name: str
    stream: Stream | None = None
    origin: Origin = field(default_factory=lambda: Origin(None))

    @property
    def sha256(self) -> str | None:
        return self.stream.sha256.hexdigest() if self.stream else None


@dataclass
class Records:
    """Lines of JSON, or mappings. Those of a table have its meaning of null."""

    contents: Iterator[Lines | Items]
    is_table: bool = False


@dataclass
class FrameTable:
    """Columns that are all in memory."""

    header: list[str]
    cells: Cells
    line = None

    @property
    def sample(self) -> Cells:
        return self.cells.rows(0, min(SAMPLE_ROWS, len(self.cells.lines)))

    def chunks(self, layout: Layout, _: Arithmetic) -> tuple[Iterator[Any], Callable[[Any], Cells]]:
        return iter([self.cells]), Cells._make


Table = CsvTable | ArrowTable | FrameTable


def sample_of(table: Table) -> list[list[Any]]:
    """The first cells of each column."""
    return list(map(table.sample.listed, range(len(table.header))))


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def expanded(given: Any) -> list[Any]:
    """The sources that a user means: each file of a folder or pattern, and each of a list."""
    if isinstance(given, list | tuple) and given and all(map(_is_whole_source, given)):
        sources = [source for item in given for source in expanded(item)]
        files = [Path(x).resolve() for x in sources if is_path(x) and "\0" not in os.fspath(x)]
        if len(set(files)) < len(files):
            twice = next(x for x in files if files.count(x) > 1)
            raise InputError("this file is given twice", source=str(twice))
        return sources
    if not is_path(given):
        return [given]
    name = os.fspath(given)
    if os.path.isdir(name):  # noqa: PTH112 (Path raises on a name that is too long)
        found = [str(x) for x in Path(name).rglob("*") if _is_data(x, Path(name))]
        if not found:
            raise InputError("the folder has no CSV, JSON or Parquet file", source=name)
    elif not os.path.lexists(name) and re.search(r"[*?[]", name):
        matches = glob.glob(name, recursive=True)  # noqa: PTH207 (Path takes no absolute pattern)
        if not matches:
            raise InputError("no file matches this pattern", source=name)
        folders = [x for x in matches if Path(x).is_dir()]
        within = [str(x) for y in folders for x in Path(y).rglob("*") if _is_data(x, Path(y))]
        found = list({*matches, *within} - {*folders})
    else:
        return [name]
    return sorted(found, key=_natural_order)


def _is_whole_source(item: object) -> bool:
    return is_path(item) or hasattr(item, "readline") or frames.is_frame(item)


def _is_data(path: Path, folder: Path) -> bool:
    """Writers of tables give their markers and checksums names that start with _ or a dot."""
    is_hidden = any(part.startswith((".", "_")) for part in path.relative_to(folder).parts)
    return not is_hidden and bool(_SUFFIXES & {*map(str.lower, path.suffixes)}) and path.is_file()


def _natural_order(name: str) -> tuple[list[Any], str]:
    """part-2 comes before part-10."""
    return [int(x) if i % 2 else x for i, x in enumerate(re.split(r"([0-9]+)", name))], name


def open_source(
    source: Any, names: Names, encoding: str | None, stack: ExitStack
) -> tuple[Input, Table | Records]:
    """`stack` closes the file."""
    opened = Input(os.fspath(source) if is_path(source) else "records")
    try:
        if is_path(source) and opened.name == "-":
            if sys.stdin is None:
                raise InputError("standard input is closed")
            opened.name, source = "standard input", sys.stdin.buffer
        elif is_path(source):
            try:
                source = stack.enter_context(Path(source).open("rb"))  # noqa: SIM115
            except (OSError, ValueError) as error:
                raise InputError(getattr(error, "strerror", None) or str(error)) from None
        if hasattr(source, "readline"):
            opened.origin = Origin(None if opened.name == "records" else opened.name)
            return opened, _open_file(source, opened, names, encoding)
        return opened, _open_object(source, opened, names)
    except InputError as error:
        raise error.at(source=opened.name, unit=opened.origin.unit) from None


def _open_object(source: Any, opened: Input, names: Names) -> Table | Records:
    if frames.is_arrow(source):
        opened.origin = Origin(None, "row")
        return _table_or_records(ArrowTable.of(source))
    if (table := frames.as_table(source, names)) is not None:
        opened.origin = Origin(None, "row")
        return FrameTable(*table)
    return Records(_in_batches(frames.as_records(source)), frames.may_have_nulls(source))


def _open_file(
    file: IO[bytes], opened: Input, names: Names, encoding: str | None
) -> Table | Records:
    opened.stream = stream = Stream(file, encoding)
    start, suffixes = stream.start(), {*Path(opened.name.lower()).suffixes}
    is_workbook = start.startswith(b"PK\x03\x04") and (b"xl/" in start or ".xlsx" in suffixes)
    if is_workbook or start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("this is an Excel workbook: save the sheet as CSV UTF-8, and give that")
    if start.startswith(b"PAR1") and b"\0" in start:
        opened.origin = Origin(opened.origin.name, "row")
        parts = iter(lambda: stream.read(CHUNK), b"")
        if not file.seekable():
            file = io.BytesIO(b"".join(parts))
        for _ in parts:  # for the hash
            pass
        return _table_or_records(open_parquet(file, opened.name, names))

    runs = (run for run in stream.lines() if not run.text.isspace())
    if (run := next(runs, None)) is None:
        return Records(iter(()))
    if re.match(r"\s*\[\s*([{\]]|$)", run.text):
        opened.origin = Origin(opened.origin.name, "row")
        return Records(_in_batches(_array_items(chain([run], runs))))
    if run.text.lstrip()[0] in "{[" or _JSON_SUFFIXES & suffixes:
        return Records(chain([run], runs))
    return CsvTable(run, runs, names, SAMPLE_ROWS)


def _table_or_records(table: ArrowTable) -> Table | Records:
    """A log that was saved line for line has rows that are late rewards or events."""
    return Records(_in_batches(table.records()), is_table=True) if table.is_log() else table


def _in_batches(records: Iterable[Any]) -> Iterator[Items]:
    rest = iter(records)
    return map(Items, count(1, _ITEMS), iter(lambda: list(islice(rest, _ITEMS)), []))


def _array_items(runs: Iterator[Lines]) -> Iterator[Any]:
    """The items of a JSON array, which need not fit in memory. Decimals stay text."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=lambda n: int(n) if len(n) < 40 else n)
    text, at, items = next(runs).text.lstrip(), 1, 0
    while True:
        start = at + len(_BETWEEN_ITEMS.match(text, at)[0])  # type: ignore[index]
        if text.startswith("]", start):
            if text[start + 1 :].strip() or next(runs, None):
                raise InputError("not JSON: there is more after the end of the array")
            return
        try:
            item, at = decoder.raw_decode(text, start)
        except RecursionError:
            raise InputError("the nesting is past the limit", line=items + 1) from None
        except json.JSONDecodeError as error:
            is_cut_short = not text[error.pos :].strip()
            if not is_cut_short or (run := next(runs, None)) is None:
                raise InputError(f"not JSON: {error.msg}", line=items + 1) from None
            text, at = text[at:] + run.text, 0
            limits.check("the length of an item", len(text) - len(run.text), limits.LINE_CHARACTERS)
            continue
        items += 1
        yield item


def by_field(records: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """Records as columns."""
    keys = dict.fromkeys(key for record in records for key in record)
    return {str(key): [record.get(key) for record in records] for key in islice(keys, 1000)}
