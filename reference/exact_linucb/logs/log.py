"""Opening a log or scenario: a file, standard input, records, arrays or a data frame."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain, count, islice
from pathlib import Path
from typing import IO, Any, Protocol

from exact_linucb.errors import InputError, quoted
from exact_linucb.events.arms import Arms
from exact_linucb.events.block import Block
from exact_linucb.logs import frames
from exact_linucb.logs.csvfile import CsvReader, find_header, split
from exact_linucb.logs.jsonl import Items, RecordReader, with_arms
from exact_linucb.logs.layout import Layout, Names, read_layout
from exact_linucb.logs.records import (
    NAMES,
    NEW_FIELDS,
    VECTOR_FIELDS,
    Decoder,
    Record,
    check_size,
    is_event,
    parse_object,
)
from exact_linucb.logs.settings import NAMES as SETTINGS
from exact_linucb.logs.settings import Settings, written
from exact_linucb.logs.stream import Lines, Stream, regrouped
from exact_linucb.logs.table import Cells, TableReader
from exact_linucb.policies.core import checked_dimension
from exact_linucb.reals.reading import Arithmetic

_SAMPLE_ROWS = 1000
_ITEMS = 512
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}


class Reader(Protocol):
    """Turns a chunk into blocks. It holds no state, so chunks can be read in other processes."""

    def blocks(self, chunk: Any, /) -> Iterator[Block]: ...


class Log:
    """The settings, with the arms and the dimension known, and the chunks still to be read."""

    settings: Settings
    reader: Reader
    chunks: Iterator[Any]

    def __init__(self, name: str, flags: Mapping[str, Any], arithmetic: Arithmetic, names: Names):
        self.name, self._arithmetic, self._names = name, arithmetic, names
        self._flags = {written(key): value for key, value in flags.items() if value is not None}
        for key in self._flags.keys() - {*SETTINGS}:
            raise InputError(f"is not a setting; they are {', '.join(SETTINGS)}", quoted(key))
        self.stream: Stream | None = None
        self.columns: dict[str, list[str]] | None = None
        self.assumed_features = False
        self.new_settings: list[str] = []  # of the first line, that version 1 did not have

    def blocks(self) -> Iterator[Block]:
        return chain.from_iterable(map(self.reader.blocks, self.chunks))

    def start(self, source: Any, encoding: str | None) -> None:
        if hasattr(source, "readline"):
            self._start_stream(source, encoding)
        elif (table := frames.as_table(source)) is not None:
            header, cells = table
            self.reader = self._table_reader(header, cells.rows(0, _SAMPLE_ROWS), None)
            self.chunks = iter([cells])
        else:
            self._start_records(iter(frames.as_records(source)))

    def _start_stream(self, file: IO[bytes], encoding: str | None) -> None:
        self.stream = Stream(file, encoding)
        runs = (run for run in self.stream.lines() if not run.text.isspace())
        run = next(runs, None)
        if run is None:
            raise InputError("the file is empty: there is nothing to judge")
        if run.text.lstrip()[0] in "{[" or _JSON_SUFFIXES & {*Path(self.name.lower()).suffixes}:
            self._start_json_lines(chain([run], runs))
            return
        line, header, separator, run = find_header(run, self._names)
        sample = split(run, separator, len(header), _SAMPLE_ROWS)
        self.reader = reader = CsvReader(self._table_reader(header, sample, line), separator)
        reader.settle_decimal_mark(sample)
        self.chunks = regrouped(chain([run], runs), reader.cut)

    def _start_json_lines(self, runs: Iterator[Lines]) -> None:
        line, text, run = _first_line(next(runs))
        with _at(line):
            check_size(text.encode())
            first = parse_object(text)
        is_settings = self._read_settings(first, line)
        if not is_settings:
            run = Lines(line, f"{text}\n{run.text}")
        if not run.text.strip():
            run = next(runs, run)
        sample = islice(zip(*run.filled(), strict=True), _SAMPLE_ROWS)
        self._complete(sample, Decoder(self.settings.ignore).from_line)
        self.chunks = with_arms(chain([run], runs), self.settings)

    def _start_records(self, records: Iterator[Any]) -> None:
        head = list(islice(records, _ITEMS))
        first = 2 if self._read_settings(head[0] if head else {}, 1) else 1
        self._complete(
            enumerate(head[first - 1 :], first), Decoder(self.settings.ignore).from_mapping
        )
        records = chain(head[first - 1 :], records)
        batches = iter(lambda: list(islice(records, _ITEMS)), [])
        self.chunks = with_arms(map(Items, count(first, _ITEMS), batches), self.settings)

    def _read_settings(self, first: Any, line: int | None) -> bool:
        """Take the settings from the flags, and from the first line if that is what it holds."""
        is_settings = isinstance(first, Mapping) and _is_settings_line(first)
        given = {str(key): value for key, value in first.items()} if is_settings else {}
        try:
            self.settings = Settings.read(given | self._flags, self._arithmetic)
        except InputError as error:
            if error.problem.startswith("is missing"):
                error.problem += f" (--{error.field})"
            raise error.at(line=None if error.field in self._flags else line) from None
        self.new_settings = [x for x in self.settings.new_names if x not in self._flags]
        return is_settings

    def _complete(self, items: Iterable[tuple[int, Any]], decode: Any) -> None:
        """Take the dimension from the first round."""
        if any(self._names):
            raise InputError("--features, --choice and --reward name the columns of a table")
        if always := {*(self.settings.ignore or ())} & {*NAMES} - {*NEW_FIELDS}:
            raise InputError(
                f"{min(always)!r} is a field of the format, and is always read", "ignore"
            )

        def records() -> Iterator[tuple[int, Record]]:
            for line, item in items:
                with _at(line):
                    yield line, decode(item)

        if self.settings.has_arms and not self.settings.arms:
            raise _no_arms(record.choice for _, record in records())
        line, record = 0, None
        for line, record in records():  # noqa: B007
            if any(getattr(record, name) is not None for name in VECTOR_FIELDS):
                break
        if record is None:
            raise InputError("there are no rounds: there is nothing to judge")
        vectors = [record.context] if record.context else record.contexts or record.actions
        with _at(line):
            d = self.settings.dimension or _length(vectors, "dimension")
            self.settings = replace(self.settings, dimension=d)
            if self.settings.algorithm == "hybrid":
                k = self.settings.shared_dimension or _length(record.shared, "shared_dimension")
                self.settings = replace(self.settings, shared_dimension=k)
        self.reader = RecordReader(self.settings)

    def _table_reader(self, header: list[str], sample: Cells, line: int | None) -> TableReader:
        self._read_settings(None, None)
        if self.settings.algorithm == "hybrid":
            problem = "a round of hybrid has a vector for each arm, in the field `shared`"
            raise InputError(f"{problem}: give JSON Lines or records", "algorithm")
        with _at(line):
            layout = read_layout(header, sample.columns, self.settings, self._names)
            d = checked_dimension(len(layout.features))
            if self.settings.dimension not in (None, d):
                raise InputError(f"there are {d} feature columns", "dimension")
            arms = self._arms(layout, sample)
            assumed = self.settings.assumed + ("arms",) * (arms != self.settings.arms)
            self.settings = replace(self.settings, dimension=d, arms=arms, assumed=assumed)
        self.columns, self.assumed_features = layout.described(), not self._names.features
        return TableReader(self.settings, layout)

    def _arms(self, layout: Layout, sample: Cells) -> tuple[str | int, ...] | None:
        if self.settings.arms or self.settings.algorithm != "disjoint":
            return self.settings.arms
        if columns := layout.by_arm.get("scores") or layout.by_arm.get("rewards"):
            return Arms(columns).names
        raise _no_arms(sample.columns[layout.single["choice"]])


def _is_settings_line(line: Mapping[str, Any]) -> bool:
    """A round may have an `alpha` too, and the settings may have any of the new names."""
    return not {*line} & {*NAMES} - {"id", *NEW_FIELDS} and not (
        is_event(line) or "contexts" in line
    )


def _length(vectors: Any, field: str) -> int:
    """That of the first of some vectors, which are in a list or by arm."""
    listed = list(vectors.values()) if isinstance(vectors, dict) else vectors
    return checked_dimension(len(listed[0]), field) if listed else 1


def _no_arms(choices: Iterable[Any]) -> InputError:
    seen = sorted({str(choice).strip() for choice in choices if choice is not None})
    return InputError(
        "is missing: list every arm, in order, with --arms. The choices do not show an arm that was"
        f" never played; the first rounds chose {', '.join(map(quoted, seen[:50]))}",
        "arms",
    )


def _first_line(run: Lines) -> tuple[int, str, Lines]:
    """The first line that is not blank, its number, and the lines after it."""
    text = run.text.lstrip()
    line = run.first + run.text.count("\n", 0, len(run.text) - len(text))
    first, _, rest = text.partition("\n")
    return line, first, Lines(line + 1, rest)


@contextmanager
def _at(line: int | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise error.at(line=line) from None


@contextmanager
def open_log(
    source: Any,
    arithmetic: Arithmetic = "exact",
    settings: Mapping[str, Any] | None = None,
    *,
    encoding: str | None = None,
    features: Sequence[str] | None = None,
    choice: str | None = None,
    reward: str | None = None,
) -> Iterator[Log]:
    """`arithmetic` is the default. An InputError raised inside the block gets the file's name."""
    is_path = isinstance(source, str | os.PathLike)
    name = os.fspath(source) if is_path else "records"
    with ExitStack() as stack:
        try:
            if is_path and source == "-":
                name, source = "standard input", sys.stdin.buffer
            elif is_path:
                try:
                    source = stack.enter_context(Path(source).open("rb"))
                except (OSError, ValueError) as error:
                    raise InputError(getattr(error, "strerror", None) or str(error)) from None
            log = Log(name, settings or {}, arithmetic, Names.of(features, choice, reward))
            log.start(source, encoding)
            yield log
        except InputError as error:
            field = (error.field or "").partition("[")[0]
            if field in NEW_FIELDS and "--ignore" not in error.problem:
                error.problem += f" (if the field means something else, --ignore {field})"
            raise error.at(source=name) from None
