"""Records with names of their own, and with times and groups, as the records of a log."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from exact_linucb.errors import InputError, quoted
from exact_linucb.events.block import Block
from exact_linucb.events.kinds import PER_OPTION
from exact_linucb.events.times import NO_TIME, Times
from exact_linucb.logs.cells import CellError, Shape, contents, names_of
from exact_linucb.logs.columns import TIME_ROLES, Names, flag, listing
from exact_linucb.logs.fields import blanks_among
from exact_linucb.logs.jsonl import Chunk, Items, RecordReader
from exact_linucb.logs.records import VECTOR_FIELDS, check_size, is_event, parse_object
from exact_linucb.logs.settings import Settings
from exact_linucb.logs.stream import Lines
from exact_linucb.logs.times import read_times
from exact_linucb.reals.arrays import as_indices

Record = Mapping[str, Any]
_PLACE_ROLES = ("group", *TIME_ROLES)
_ENTRY_TIMES = ("reward_time", "time")  # of a line that is no round, the first that it has


def numbered(content: Lines | Items, keep_text: bool = True) -> tuple[Sequence[int], list[Record]]:
    """The line of each record, and the records. Without `keep_text`, decimals may become floats."""
    if isinstance(content, Items):
        lines = range(content.first, content.first + len(content.mappings))
        for number, mapping in zip(lines, content.mappings, strict=True):
            if not isinstance(mapping, Mapping):
                raise InputError(
                    f"expected a mapping of fields, not {quoted(mapping)}", line=number
                )
        return lines, content.mappings
    filled, records = content.filled(), list[Record]()
    try:
        for text in filled[1]:
            check_size(text)
            line = text.decode()
            record = contents(line, keep_text)
            records.append(record if isinstance(record, dict) else parse_object(line))
    except InputError as error:
        raise error.at(line=filled[0][len(records)]) from None
    return filled[0], records


def value_of(record: Record, name: str) -> Any:
    """A field's value, or None. `request.id` reaches into a nested object."""
    if name in record or "." not in name:
        return record.get(name)
    outer, _, rest = name.partition(".")
    return value_of(record[outer], rest) if isinstance(record.get(outer), Mapping) else None


@dataclass
class Renaming:
    """`shapes` are those of the named features that hold vectors.

    In a table, a null among the scores was not logged. In JSON it is a finding.
    """

    settings: Settings
    names: Names
    shapes: dict[str, Shape]
    is_table: bool

    @staticmethod
    def of(
        settings: Settings, names: Names, sample: Sequence[Record], is_table: bool
    ) -> "Renaming":
        """From the first records, which must have the fields that every round has."""
        needed = [("features", name) for name in names.features or ()]
        needed += [x for x in names.roles.items() if x[0] in ("choice", "time", "group", "id")]
        firsts = {}
        for keyword, name in needed:
            values = (value_of(record, name) for record in sample)
            firsts[name] = next((value for value in values if value is not None), None)
            if firsts[name] is None:
                fields = listing(list(dict.fromkeys(str(key) for x in sample for key in x)))
                problem = f"the first records have no field {quoted(name)} for {flag(keyword)}"
                raise InputError(f"{problem}; their fields are {fields}")
        shapes = {name: shape for name in names.features or () if (shape := Shape.of(firsts[name]))}
        return Renaming(settings, names, shapes, is_table)

    def __call__(self, record: Record) -> Record:
        names = self.names
        own = [*(names.features or ()), names.reward or "reward"]
        if is_event(record) and all(value_of(record, name) is None for name in own):
            return record
        taken = {name if name in record else name.partition(".")[0] for name in names.columns}
        renamed = {key: value for key, value in record.items() if key not in taken}
        for role, name in names.roles.items():
            if role not in _PLACE_ROLES:
                value = value_of(record, name)
                if role == "eligible" and isinstance(value, str):
                    value = contents(value) or value.split("|")
                renamed[role.removeprefix("round_")] = value
        if names.scores is not None:
            by_arm = [key for key in renamed if str(key).startswith(f"{names.scores}_")]
            value = value_of(record, names.scores)
            if value is None and by_arm:
                value = {key[len(names.scores) + 1 :]: renamed.pop(key) for key in by_arm}
            renamed["scores"] = (contents(value) or value) if isinstance(value, str) else value
        if names.features:
            renamed = {key: value for key, value in renamed.items() if key not in VECTOR_FIELDS}
            renamed |= self._features(record, names.features)
        if self.is_table:
            renamed |= {x: self._logged(renamed[x]) for x in PER_OPTION if x in renamed}
        return renamed

    def _features(self, record: Record, features: Sequence[str]) -> Record:
        values = [value_of(record, name) for name in features]
        if all(value is None for value in values):  # a late reward, or an event
            return {}
        shape = self.shapes.get(features[0])
        if shape and shape.is_by_option and len(features) == 1:
            held = contents(values[0])
            vectors: Any = [_vector(x, shape, features[0]) for x in _values(held)]
            vectors = dict(zip(held, vectors, strict=True)) if isinstance(held, dict) else vectors
            return {"contexts" if self.settings.has_arms else "actions": vectors}
        context = []
        for name, value in zip(features, values, strict=True):
            context += _vector(value, self.shapes[name], name) if name in self.shapes else [value]
        return {"context": context}

    def _logged(self, values: Any) -> Any:
        """Reported values, by name, without the blanks."""
        held = contents(values) if not hasattr(values, "keys") or type(values) is dict else None
        if held is None or None not in _values(held):
            return values
        keys: Any = held if isinstance(held, dict) else self.settings.arms or range(len(held))
        if len(keys) != len(held):
            return values
        return {str(key): x for key, x in zip(keys, _values(held), strict=True) if x is not None}


def _values(held: list[Any] | dict[Any, Any] | None) -> list[Any]:
    return list(held.values()) if isinstance(held, dict) else held or []


def _vector(cell: Any, shape: Shape, name: str) -> list[Any]:
    held = contents(cell)
    if isinstance(held, list) and shape.names is None:
        return held
    if not isinstance(held, dict) or {*held} != {*(shape.names or ())}:
        raise InputError("does not have the features that the first round has", quoted(name))
    return [held[key] for key in shape.names or ()]


@dataclass
class RenamingReader:
    renaming: Renaming

    def blocks(self, chunk: Chunk) -> Iterator[Block]:
        """The reader of records numbers them from 1, and their own lines are then put back."""
        lines, records = numbered(chunk.content, self.renaming.settings.arithmetic != "float64")
        names, renamed = self.renaming.names, []
        try:
            for record in records:
                renamed.append(self.renaming(record))
        except InputError as error:
            raise error.at(line=lines[len(renamed)]) from None
        times = {x: self._times(records, lines, x) for x in TIME_ROLES if x in names.roles}
        groups = names_of([value_of(x, names.group) for x in records]) if names.group else None
        try:
            reader = RecordReader(self.renaming.settings)
            blocks = list(reader.blocks(Chunk(Items(1, renamed), chunk.arms)))
        except InputError as error:
            error.line = error.line and lines[error.line - 1]
            raise
        for block in blocks:
            places, at = block.places, block.places.lines - 1
            places.lines = as_indices(lines)[at]
            places.groups = None if groups is None else groups[at]
            places.times, places.trained_until, places.reward_times = (
                times[role][at] if role in times else None for role in TIME_ROLES
            )
            for role, i in blanks_among(places):
                raise places.error("is missing", quoted(names.roles[role]), i)
            for k, (rounds, entry) in enumerate(block.between):
                own = [times[x].ticks.item(entry.line - 1) for x in _ENTRY_TIMES if x in times]
                time = next((x for x in own if x != NO_TIME), NO_TIME)
                block.between[k] = rounds, entry._replace(line=lines[entry.line - 1], time=time)
            yield block

    def _times(self, records: list[Record], lines: Sequence[int], role: str) -> Times:
        names = self.renaming.names
        cells = [value_of(record, names.roles[role]) for record in records]
        try:
            return read_times(cells, names.time_unit, names.time_zone)
        except CellError as error:
            raise InputError(error.problem, quoted(names.roles[role]), lines[error.place]) from None
