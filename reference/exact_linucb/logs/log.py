"""Opening a log or scenario: files, standard input, records, arrays or data frames."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, NamedTuple, Protocol

import numpy as np

from exact_linucb.errors import InputError, quoted
from exact_linucb.events.arms import Arm, Arms
from exact_linucb.events.block import Block
from exact_linucb.events.kinds import Origin
from exact_linucb.logs.cells import Cells, contents, first_filled, is_blank, name_of
from exact_linucb.logs.columns import Names
from exact_linucb.logs.jsonl import Items, RecordReader, with_arms
from exact_linucb.logs.layout import Layout, UnknownLayoutError, read_layout
from exact_linucb.logs.records import (
    EVENT_FIELDS,
    NAMES,
    NEW_FIELDS,
    VECTOR_FIELDS,
    Decoder,
    check_size,
    is_event,
    parse_object,
)
from exact_linucb.logs.renaming import Renaming, RenamingReader, value_of
from exact_linucb.logs.settings import NAMES as SETTINGS
from exact_linucb.logs.settings import Settings, written
from exact_linucb.logs.sources import (
    SAMPLE_ROWS,
    Input,
    Records,
    Table,
    by_field,
    expanded,
    is_path,
    open_source,
    sample_of,
)
from exact_linucb.logs.stream import Lines
from exact_linucb.logs.suggesting import Sample, disorder, suggestion
from exact_linucb.logs.table import TableReader
from exact_linucb.policies.core import checked_dimension
from exact_linucb.reals.reading import Arithmetic

_SAMPLE_CHARACTERS = 2**18


class Reader(Protocol):
    """Turns a chunk into blocks. It holds no state, so chunks can be read in other processes."""

    def blocks(self, chunk: Any, /) -> Iterator[Block]: ...


class Part(NamedTuple):
    """A chunk of one source, with all that it takes to read it."""

    reader: Reader
    chunk: Any
    origin: Origin

    def blocks(self) -> Iterator[Block]:
        try:
            for block in self.reader.blocks(self.chunk):
                block.origin = self.origin
                block.places.origins = np.full(len(block), self.origin, object)
                yield block
        except InputError as error:
            raise error.at(source=self.origin.name, unit=self.origin.unit) from None


@dataclass
class _CellReader:
    table: TableReader
    cells_of: Callable[[Any], Cells]

    def blocks(self, chunk: Any) -> Iterator[Block]:
        return self.table.blocks(self.cells_of(chunk))


class Log:
    """The settings, with the arms and the dimension known, and the parts still to be read.

    The first source that has a round gives the settings. The others are opened in their turn.
    """

    settings: Settings
    parts: Iterator[Part]

    def __init__(
        self,
        name: str,
        flags: Mapping[str, Any],
        defaults: Mapping[str, Any],
        arithmetic: Arithmetic,
        names: Names,
    ) -> None:
        self.name, self.names, self._arithmetic, self._defaults = name, names, arithmetic, defaults
        self._flags = {written(key): value for key, value in flags.items() if value is not None}
        if strange := self._flags.keys() - {*SETTINGS}:
            problem = f"is not a setting; they are {', '.join(SETTINGS)}"
            raise InputError(problem, quoted(min(strange)))
        self.inputs: list[Input] = []
        self.columns: dict[str, list[str]] | None = None
        self.assumed_features = False
        self.new_settings: list[str] = []  # of the first line, that version 1 did not have
        self.sample: Sample = {}  # of the first source, by the user's own names
        self.has_settings_line = self._has_started = False
        self._first_layout: Layout | None = None
        self._first_renaming: Renaming | None = None
        self._arms: tuple[Arm, ...] | None = None  # as the sources so far have left them

    @property
    def bytes_read(self) -> int:
        return sum(x.stream.bytes_read for x in self.inputs if x.stream)

    def blocks(self) -> Iterator[Block]:
        return chain.from_iterable(part.blocks() for part in self.parts)

    def disorder(self) -> tuple[str, float] | None:
        """A column of times that no flag names and that is not in order. See `suggesting`."""
        if self.names.time or self.has_settings_line:
            return None
        used = [*(self.settings.ignore or ()), *chain(*(self.columns or {}).values())]
        return disorder({name: x for name, x in self.sample.items() if name not in used})

    def start(self, sources: Sequence[Any], encoding: str | None, stack: ExitStack) -> None:
        parts = self._parts(sources, encoding)
        stack.callback(parts.close)
        if (first := next(parts, None)) is None:
            is_empty = not self.has_settings_line and not self.sample and self.inputs[0].stream
            problem = "the file is empty" if is_empty else "there are no rounds"
            raise InputError(f"{problem}: there is nothing to judge")
        self.parts = chain([first], parts)

    def _parts(self, sources: Sequence[Any], encoding: str | None) -> Generator[Part, None, None]:
        for source in sources:
            with ExitStack() as stack:
                opened, content = open_source(source, self.names, encoding, stack)
                self.inputs.append(opened)
                try:
                    if isinstance(content, Records):
                        yield from self._record_parts(content, opened.origin)
                    else:
                        yield from self._table_parts(content, opened.origin)
                except InputError as error:
                    raise error.at(source=opened.name, unit=opened.origin.unit) from None

    def _settings_of(self, given: Mapping[str, Any], line: int | None) -> Settings:
        """From the flags, then from what a first line gives, and then from the defaults."""
        try:
            return Settings.read({**self._defaults, **given, **self._flags}, self._arithmetic)
        except InputError as error:
            if error.problem.startswith("is missing"):
                error.problem += f" (--{error.field})"
                if not given and self.sample:
                    raise UnknownLayoutError(error.problem, error.field) from None
            raise error.at(line=None if error.field in self._flags else line) from None

    # Tables

    def _table_parts(self, table: Table, origin: Origin) -> Iterator[Part]:
        sample, is_first = sample_of(table), not self._has_started
        if is_first:
            self.sample = dict(zip(table.header, sample, strict=True))
        if not len(table.sample.lines):
            return
        if is_first:
            self.settings = self._settings_of({}, None)
        with _at(table.line):
            layout = self._layout(table.header, sample)
            if is_first:
                self._complete_from_table(layout, sample)
            if layout.dimension != self.settings.dimension:
                problem = f"there are {layout.dimension} features"
                raise InputError(f"{problem}, not {self.settings.dimension}", "dimension")
        chunks, cells_of = table.chunks(layout, self.settings.arithmetic)
        reader = _CellReader(TableReader(replace(self.settings, arms=self._arms), layout), cells_of)
        yield from (Part(reader, chunk, origin) for chunk in chunks)

    def _layout(self, header: list[str], sample: list[list[Any]]) -> Layout:
        """Every table has the first one's features, in its order."""
        if (first := self._first_layout) is None:
            self._first_layout = read_layout(header, sample, self.settings, self.names)
            return self._first_layout
        names = replace(self.names, features=first.described()["features"])
        layout = read_layout(header, sample, self.settings, names)
        for j, k in zip(layout.features, first.features, strict=True):
            if j in layout.shapes and k in first.shapes:
                layout.shapes[j] = first.shapes[k]
        return layout

    def _complete_from_table(self, layout: Layout, sample: list[list[Any]]) -> None:
        settings, single = self.settings, layout.single
        d = settings.dimension or checked_dimension(layout.dimension)
        if "shared" in single:
            k = checked_dimension(layout.shapes[single["shared"]].size, "shared_dimension")
            settings = replace(settings, shared_dimension=k)
        self.settings = replace(settings, dimension=d)
        by_arm = layout.by_arm.get("scores") or layout.by_arm.get("rewards")
        scores = first_filled(sample[single["scores"]]) if "scores" in single else None
        self._complete_arms(by_arm or contents(scores), sample[single.get("choice", 0)])
        self.columns = layout.described()
        self.assumed_features = not self.names.features and not layout.shapes

    def _complete_arms(self, by_arm: object, choices: Iterable[Any]) -> None:
        """Without --arms, they are those that the scores name."""
        settings = self.settings
        if settings.has_arms and not settings.arms:
            if not isinstance(by_arm, dict) or not by_arm:
                raise _no_arms(choices)
            assumed = (*settings.assumed, "arms")
            self.settings = replace(settings, arms=Arms(by_arm).names, assumed=assumed)
        self._arms, self._has_started = self.settings.arms, True

    # Records

    def _record_parts(self, source: Records, origin: Origin) -> Iterator[Part]:
        is_first = not self._has_started
        given, line, contents = _without_settings(source.contents, self.names)
        head = next((x for x in contents if isinstance(x, Items) or x.text.strip()), None)
        sample = [] if head is None else _sample(head, self.names)
        records = [record for _, record in sample]
        if is_first:
            self.sample, self.has_settings_line = (
                by_field(records),
                self.has_settings_line or bool(given),
            )
            if given or sample:
                self.settings = self._settings_of(given, line)
                self.new_settings = [
                    x for x in self.settings.new_names if x in given and x not in self._flags
                ]
        elif given:
            self._check_same_settings(given, line)
        if head is None:
            return

        renaming = None
        if self.names.columns or source.is_table:
            renaming = self._first_renaming or Renaming.of(
                self.settings, self.names, records, False
            )
            self._first_renaming = renaming = replace(renaming, is_table=source.is_table)
        if is_first:
            self._complete_from_records(sample, renaming)
            self.columns = {key: [x] for key, x in self.names.roles.items()} or None
            if self.names.features:
                self.columns = {"features": list(self.names.features)} | (self.columns or {})
        reader: Reader = RecordReader(self.settings)
        if renaming is not None:
            reader = RenamingReader(replace(renaming, settings=self.settings))
        end = Items(0, [])  # its chunk tells the arms that the next source starts with
        for chunk in with_arms(
            chain([head], contents, [end]), replace(self.settings, arms=self._arms)
        ):
            if chunk.content is not end:
                yield Part(reader, chunk, origin)
            self._arms = None if chunk.arms is None else chunk.arms.names

    def _check_same_settings(self, given: Mapping[str, Any], line: int | None) -> None:
        own, first = self._settings_of(given, line).as_json(), self.settings.as_json()
        shape = ("dimension", "shared_dimension", "arms")
        own = {name: first.get(name) for name in shape} | own
        if own["arms"] == list(self._arms or ()):
            own["arms"] = first["arms"]
        if unlike := [name for name in {**own, **first} if own.get(name) != first.get(name)]:
            problem = f"is not as in {self.inputs[0].name}: audit the two apart, with --save-state"
            raise InputError(f"{problem} and --state", unlike[0], line)

    def _complete_from_records(
        self, sample: list[tuple[int, Any]], renaming: Renaming | None
    ) -> None:
        """Take the dimension from the first round."""
        if always := {*(self.settings.ignore or ())} & {*NAMES} - {*NEW_FIELDS}:
            raise InputError(
                f"{min(always)!r} is a field of the format, and is always read", "ignore"
            )
        has_vectors = self.names.features or VECTOR_FIELDS & self.sample.keys()
        if not has_vectors and not self.sample.keys() <= {*NAMES, *EVENT_FIELDS}:
            raise UnknownLayoutError("no round has a `context`, `contexts` or `actions`")
        decoder, records = Decoder(self.settings.ignore), []
        for line, mapping in sample:
            with _at(line):
                records.append(decoder.from_mapping(renaming(mapping) if renaming else mapping))
            if any(getattr(records[-1], name) is not None for name in VECTOR_FIELDS):
                break
        record = records[-1]
        choices = self.sample.get(self.names.choice or "choice", ())
        self._complete_arms(None if self.has_settings_line else record.scores, choices)
        vectors = [record.context] if record.context else record.contexts or record.actions
        with _at(line):
            d = self.settings.dimension or _length(vectors, "dimension")
            self.settings = replace(self.settings, dimension=d)
            if self.settings.algorithm == "hybrid":
                k = self.settings.shared_dimension or _length(record.shared, "shared_dimension")
                self.settings = replace(self.settings, shared_dimension=k)


def _without_settings(
    contents: Iterator[Lines | Items], names: Names
) -> tuple[dict[str, Any], int | None, Iterator[Lines | Items]]:
    """The settings line, if the first line is one, its number, and the other lines."""
    head = next(contents, None)
    if head is None:
        return {}, None, contents
    if isinstance(head, Items):
        is_log = any(isinstance(x, Mapping) and VECTOR_FIELDS & {*x} for x in head.mappings[1:])
        if not _is_settings_line(first := head.mappings[0], names, is_log):
            return {}, None, chain([head], contents)
        rest = [Items(head.first + 1, head.mappings[1:])] if head.mappings[1:] else []
        return {str(key): x for key, x in first.items()}, head.first, chain(rest, contents)
    text = head.text.lstrip()
    line = head.first + head.text.count("\n", 0, len(head.text) - len(text))
    text, _, others = text.partition("\n")
    with _at(line):
        check_size(text.encode())
        first = parse_object(text)
    is_log = any(f'"{name}"' in others[:_SAMPLE_CHARACTERS] for name in VECTOR_FIELDS)
    if not _is_settings_line(first, names, is_log):
        return {}, None, chain([head], contents)
    runs: Any = chain([Lines(line + 1, others)], contents)
    return first, line, (_without_repeats(run, text) for run in runs)


def _without_repeats(run: Lines, settings_line: str) -> Lines:
    """Daily files that were put end to end have the same settings line several times."""
    if settings_line not in run.text:
        return run
    lines = ("" if text == settings_line else text for text in run.text.split("\n"))
    return Lines(run.first, "\n".join(lines))


def _is_settings_line(line: Any, names: Names, is_log: bool) -> bool:
    """A round may have an `alpha` too, and the settings may have any of the new names.

    Unless the next lines are those of a log, one with no setting is a round with names of its own.
    """
    if not isinstance(line, Mapping) or is_event(line) or "contexts" in line:
        return False
    own = {name.partition(".")[0] for name in names.columns} | {*names.columns}
    if "algorithm" in line:
        own = {*(names.features or ())}
    may_be = is_log or bool({*line} & {*SETTINGS})
    return may_be and not {*line} & (own | {*NAMES} - {"id", *NEW_FIELDS})


def _perhaps_round(record: Mapping[str, Any], names: Names) -> bool:
    return any(value_of(record, name) is not None for name in names.features or VECTOR_FIELDS)


def _sample(content: Lines | Items, names: Names) -> list[tuple[int, Any]]:
    """The first records, as far as the first round at least, with their lines."""
    if isinstance(content, Items):
        pairs = list(enumerate(content.mappings, content.first))
        if not isinstance(pairs[0][1], Mapping):
            raise InputError(
                f"expected a mapping of fields, not {quoted(pairs[0][1])}", line=content.first
            )
        return [pair for pair in pairs if isinstance(pair[1], Mapping)]
    pairs, size, has_round = [], 0, False
    for line, text in zip(*content.filled(), strict=True):
        if has_round and (size > _SAMPLE_CHARACTERS or len(pairs) >= SAMPLE_ROWS // 10):
            break
        with suppress(InputError) if has_round else _at(line):
            check_size(text)
            pairs.append((line, parse_object(text.decode())))
        size += len(text)
        has_round = has_round or _perhaps_round(pairs[-1][1], names)
    return pairs


def _length(vectors: Any, field: str) -> int:
    """That of the first of some vectors, which are in a list or by arm."""
    listed = list(vectors.values()) if isinstance(vectors, dict) else vectors
    return checked_dimension(len(listed[0]), field) if listed else 1


def _no_arms(choices: Iterable[Any]) -> InputError:
    seen = sorted(
        {name_of(x) for cell in choices for x in contents(cell) or [cell] if not is_blank(x)}
    )
    return InputError(
        "is missing: list every arm, in order, with --arms. The choices do not show an arm that was"
        f" never played; the first rounds chose {', '.join(map(quoted, islice(seen, 50)))}",
        "arms",
    )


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
    defaults: Mapping[str, Any] | None = None,
    names: Names | None = None,
    suggests: Mapping[str, Any] | None = None,
    **columns: Any,
) -> Iterator[Log]:
    """`arithmetic` is the default. An InputError raised inside the block gets the file's name.

    `columns` are the keywords of `Names`. If the layout is unknown, the error offers an `audit`
    command that has the keywords `suggests`.
    """
    given = [source] if is_path(source) else source if isinstance(source, list | tuple) else []
    files = [str(x) for x in given] if given and is_path(given[0]) else []
    name = ", ".join("standard input" if x == "-" else x for x in files[:3]) or "records"
    name += f" and {len(files) - 3:,} more" if len(files) > 3 else ""
    log = None
    with ExitStack() as stack:
        try:
            log = Log(name, settings or {}, defaults or {}, arithmetic, names or Names.of(columns))
            log.start(expanded(source), encoding, stack)
            yield log
        except InputError as error:
            field = (error.field or "").partition("[")[0]
            if isinstance(error, UnknownLayoutError) and log and suggests is not None:
                error.problem += ". " + suggestion(log.sample, files or ["FILE"], suggests)
            elif field in NEW_FIELDS and "--ignore" not in error.problem:
                error.problem += f" (if the field means something else, --ignore {field})"
            raise error.at(source=name) from None
