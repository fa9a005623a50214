"""Records into blocks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from exact_linucb.errors import InputError
from exact_linucb.events.arms import Arms
from exact_linucb.events.block import OPENING_EVENTS, Block
from exact_linucb.logs.building import build, pieces
from exact_linucb.logs.gathering import NeedsTextError, RecordFields
from exact_linucb.logs.notices import arms_after, read_notice
from exact_linucb.logs.records import Decoder, Record, parse_object
from exact_linucb.logs.settings import Settings
from exact_linucb.logs.stream import Lines
from exact_linucb.reals.arrays import Indices


class Items(NamedTuple):
    """Python mappings, numbered as if they were lines."""

    first: int
    mappings: list[Any]


class Chunk(NamedTuple):
    """Some lines or mappings, and the arms as they stand before them."""

    content: Lines | Items
    arms: Arms | None


def with_arms(contents: Iterable[Lines | Items], settings: Settings) -> Iterator[Chunk]:
    """Follow the arms that come and go, so that each chunk can be read by itself."""
    arms = Arms(settings.arms) if settings.arms else None
    decoder = Decoder(settings.ignore)
    for content in contents:
        yield Chunk(content, arms)
        if arms is None or "event" in (settings.ignore or ()):
            continue
        for line, given in _perhaps_about_arms(content):
            try:
                event = decoder.from_mapping(given() if callable(given) else given).event
                if event is not None:
                    arms = arms_after(arms, read_notice(event, line, settings.arithmetic))
            except InputError:
                break  # the chunk's reader reports this, or an error before it


def _perhaps_about_arms(content: Lines | Items) -> Iterator[tuple[int, Any]]:
    """The mappings that may add or remove an arm, or functions that parse them."""
    if isinstance(content, Items):
        for line, mapping in enumerate(content.mappings, content.first):
            if hasattr(mapping, "get") and mapping.get("event") is not None:
                yield line, mapping
    elif "v" in content.text and '"event"' in content.text:  # one letter is far quicker to find
        for line, text in enumerate(content.text.split("\n"), content.first):
            if '"event"' in text and ('"add"' in text or '"remove"' in text):
                yield line, lambda text=text: parse_object(text)


@dataclass
class RecordReader:
    settings: Settings

    def blocks(self, chunk: Chunk) -> Iterator[Block]:
        settings = self.settings
        # The quick decoder knows the arms, so it is of no use where they change.
        keys = () if chunk.arms is None or _perhaps_changes_arms(chunk) else chunk.arms.keys
        try:
            decoder = Decoder(settings.ignore, settings.arithmetic, settings.dimension or 1, keys)
            yield from list(self._blocks(chunk, decoder))
        except NeedsTextError:
            yield from self._blocks(chunk, Decoder(settings.ignore))

    def _blocks(self, chunk: Chunk, decoder: Decoder) -> Iterator[Block]:
        content, arms = chunk
        decode: Callable[[Any], Record] = decoder.from_mapping
        if isinstance(content, Lines):
            (lines, items), decode = content.filled(), decoder.from_line
        else:
            items = content.mappings
            lines = range(content.first, content.first + len(items))
        records: list[Record] = []
        try:
            for item in items:
                records.append(decode(item))
        except InputError as error:
            raise error.at(line=lines[len(records)]) from None

        # A block starts at each event that replaces a model or changes the arms.
        events = list(map(attrgetter("event"), records))
        cuts = (
            [i for i, x in enumerate(events) if x and x["event"] in OPENING_EVENTS]
            if any(events)
            else []
        )
        for start, stop in zip([0, *cuts], [*cuts, len(records)], strict=True):
            if start < stop and events[start]:
                notice = read_notice(events[start], lines[start], self.settings.arithmetic)
                arms = arms_after(arms, notice)
            some, their_lines = records[start:stop], lines[start:stop]
            for piece in pieces(*self._sizes(some, arms)):
                fields = RecordFields(self.settings, arms, some[piece], their_lines[piece])
                yield build(self.settings, fields.draft(tuple(decoder.ignored)))

    def _sizes(self, records: list[Record], arms: Arms | None) -> tuple[Indices, Indices]:
        """About how many options each record has, and how many numbers its models will see."""
        d = self.settings.dimension or 1
        if arms is None:
            options = np.array([len(x.actions) if x.actions else 1 for x in records], dtype=np.intp)
            return options, options * d
        options = np.array(
            [
                len(x.eligible or x.shared or x.contexts or (arms.names if x.context else ()))
                for x in records
            ],
            dtype=np.intp,
        )
        if self.settings.algorithm == "hybrid":
            return options, options * (len(arms) * d + (self.settings.shared_dimension or 0))
        return options, np.full(len(records), d)


def _perhaps_changes_arms(chunk: Chunk) -> bool:
    return next(_perhaps_about_arms(chunk.content), None) is not None
