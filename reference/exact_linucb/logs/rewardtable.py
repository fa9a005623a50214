"""Tables of rewards, which an id joins to their decisions."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np

from exact_linucb.errors import InputError
from exact_linucb.events.late import LateRewards
from exact_linucb.logs import numbers
from exact_linucb.logs.cells import Cells, contents, first_filled
from exact_linucb.logs.columns import Names, find, matching
from exact_linucb.logs.fields import Fields
from exact_linucb.logs.layout import Layout
from exact_linucb.logs.renaming import numbered, value_of
from exact_linucb.logs.sources import Input, Records, Table, open_source, sample_of
from exact_linucb.reals.arrays import Column
from exact_linucb.reals.reading import Arithmetic


class RewardTables:
    """`inputs` are the files so far. `has_weights` is whether one had the column of --weight."""

    def __init__(self, names: Names, arithmetic: Arithmetic, encoding: str | None) -> None:
        self._arithmetic, self._encoding = arithmetic, encoding
        self._columns = {"id": names.id or "id", "reward": names.reward or "reward"}
        self._columns["time"] = names.reward_time or names.time or "time"
        self._weight = names.weight
        self._names = replace(
            Names.of(self._columns), time_unit=names.time_unit, time_zone=names.time_zone
        )
        self.inputs: list[Input] = []
        self.has_weights = False

    def read(self, sources: Sequence[Any]) -> Iterator[LateRewards]:
        for source in sources:
            with ExitStack() as stack:
                opened, content = open_source(source, self._names, self._encoding, stack)
                opened.name = "rewards" if opened.name == "records" else opened.name
                opened.origin = replace(opened.origin, name=opened.name)
                self.inputs.append(opened)
                try:
                    is_json = isinstance(content, Records)
                    for fields in self._records(content) if is_json else self._rows(content):  # type: ignore[arg-type]
                        rewards = _rewards(fields)
                        rewards.places.origins = np.full(len(rewards), opened.origin, object)
                        yield rewards
                except InputError as error:
                    raise error.at(source=opened.name, unit=opened.origin.unit) from None

    def _layout(self, header: Sequence[str], sample: Sequence[Sequence[Any]]) -> Layout:
        layout = Layout(list(header), self._names)
        for field, name in self._columns.items():
            layout.single[field] = find(header, name, "reward_time" if field == "time" else field)
        if self._weight is not None and matching(header, self._weight):
            layout.single["weight"], self.has_weights = find(header, self._weight), True
        firsts = {j: first_filled(sample[j]) for j in layout.single.values()}
        layout.nested = {j for j, cell in firsts.items() if contents(cell) is not None}
        return layout

    def _rows(self, table: Table) -> Iterator[Fields]:
        try:
            layout = self._layout(table.header, sample_of(table))
        except InputError as error:
            raise error.at(line=table.line) from None
        chunks, cells_of = table.chunks(layout, self._arithmetic)
        return (Fields(layout, cells_of(chunk), self._arithmetic) for chunk in chunks)

    def _records(self, source: Records) -> Iterator[Fields]:
        for lines, records in map(numbered, source.contents):
            wanted = [*self._columns.values(), *filter(None, [self._weight])]
            columns = {name: [value_of(record, name) for record in records] for name in wanted}
            given = {name: x for name, x in columns.items() if any(y is not None for y in x)}
            given |= {str(key): [None] * len(records) for key in records[0] if key not in given}
            cells = [["" if cell is None else cell for cell in x] for x in given.values()]
            yield Fields(self._layout(list(given), cells), Cells(lines, cells), self._arithmetic)


def _rewards(fields: Fields) -> LateRewards:
    places, (rewards, lengths) = fields.places(), fields.by_place(numbers.inputs, "reward")
    weights, counts = fields.by_place(numbers.inputs, "weight")
    if (j := fields.layout.single.get("weight")) is not None:
        if j not in fields.layout.nested:  # one weight may serve a whole slate
            weights = Column(*(x.repeat(rewards.values.shape[1], axis=1) for x in weights))
            counts = lengths
        is_wrong = (weights.values < 0).any(1) | ((counts >= 0) & (counts != lengths))
        if is_wrong.any():
            problem = "must be at least 0, and one or as many as the rewards"
            raise fields.error(problem, j, is_wrong.argmax())
    return LateRewards(places, rewards, weights.widened(rewards.values.shape[1]), lengths)
