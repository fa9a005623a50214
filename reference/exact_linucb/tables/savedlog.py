"""The joined and ordered events, written as a log that needs no flags."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import IO, Any

import numpy as np

from exact_linucb.errors import InputError
from exact_linucb.events.block import Block, Notice, Payment
from exact_linucb.events.kinds import PER_OPTION
from exact_linucb.events.lowering import Lowering
from exact_linucb.events.timing import Arrivals
from exact_linucb.logs.settings import VERSION, Settings, number_json
from exact_linucb.logs.writing import Line, entry_line, offer_line
from exact_linucb.reals.arrays import Column, Indices
from exact_linucb.tables.state import GroupStart


class SavedLog:
    """If it `is_ordered`, every reward gets a line of its own, where the replay learned it."""

    def __init__(self, file: IO[bytes], settings: Settings, is_ordered: bool) -> None:
        self._file, self._settings = file, settings
        self._has_started = False
        missing = "skip" if is_ordered else settings.missing_reward
        settings = replace(settings, ignore=None, missing_reward=missing)
        self._write([settings.as_json() | {"version": VERSION}])

    def _write(self, lines: Iterable[Line]) -> None:
        self._file.write("".join(json.dumps(line) + "\n" for line in lines).encode())

    def start(self, start: GroupStart, lowering: Lowering, has_unlearned: bool) -> None:
        """The next group begins."""
        if self._settings.window and (self._has_started or start.restores):
            raise InputError("a log with a window has neither groups nor a state", "--save-log")
        if start.waiting or has_unlearned:
            problem = "a log cannot start from a state in which decisions or updates still wait"
            raise InputError(problem, "--save-log")
        notices = [Notice(0, "publish"), Notice(0, "reset")] if self._has_started else []
        for k, V, b, updates, energy, _ in start.restores:
            by_arm = lowering.arms is not None and self._settings.algorithm == "disjoint"
            arms = [lowering.arms.names[k]] if lowering.arms and by_arm else None
            notices.append(Notice(0, "restore", arms, V=V, b=b, updates=updates, energy=energy))
        self._write(map(entry_line, notices))
        self._has_started = True

    def add(self, block: Block) -> None:
        """A block as it was read."""
        lines = []
        for entry in block.in_order():
            if not isinstance(entry, int):
                lines.append(entry_line(entry))
                continue
            line, places = self._round(block, entry), int((block.choices[entry] >= 0).sum())
            if (rewards := _of_slate(block.rewards, entry, places)) is not None:
                line["reward"] = rewards
            weights = Column(block.weights, np.ones(block.weights.shape, bool))
            if (block.weights[entry] != 1).any():
                line["weight"] = _of_slate(weights, entry, places)
            name = None if block.places.ids is None else block.places.ids[entry]
            if name is not None and (block.may_wait or rewards is not None):
                line["id"] = name
            lines.append(line)
        self._write(lines)

    def add_ordered(self, block: Block, numbers: Indices, arrivals: Arrivals, by_id: bool) -> None:
        """Unless `by_id`, the ids may not be distinct, and the rounds' numbers stand for them."""
        (updates, after, closes), places = arrivals, block.places
        learns = list(updates.learns.each())
        before: dict[int, list[Line]] = {}
        for _, own in groupby(range(len(learns)), updates.turns.item):
            rows = list(own)
            name = (by_id and updates.ids[rows[0]]) or f"round {learns[rows[0]].round}"
            weights = [learns[i].w for i in rows]
            has_weights = any(w != 1 for w in weights)
            payment = Payment(
                0, name, [learns[i].X for i in rows], weights if has_weights else None
            )
            entries = [payment, Notice(0, "publish")] if closes[rows[-1]] else [payment]
            before.setdefault(after.item(rows[0]), []).extend(map(entry_line, entries))  # type: ignore[arg-type]
        lines = []
        for i, number in enumerate(numbers.tolist()):
            line = self._round(block, i)
            line["id"] = (by_id and places.ids is not None and places.ids[i]) or f"round {number}"
            if places.times is not None:
                line["time"] = places.times.text(i)
            if places.groups is not None:
                line["group"] = places.groups[i]
            lines += [*before.get(i, ()), line]
        self._write([*lines, *before.get(len(block), ())])

    def _round(self, block: Block, i: int) -> Line:
        """What was offered, chosen and reported."""

        def names(positions: Sequence[int]) -> list[Any]:
            return [k if block.arms is None else block.arms.names[k] for k in positions]

        line = offer_line(block, i, self._settings.dimension or 1)
        choices = names([k for k in block.choices[i].tolist() if k >= 0])
        line["choice"] = choices[0] if len(choices) == 1 else choices
        if block.forced[i]:
            line["forced"] = True
        own = slice(block.starts.item(i), block.starts.item(i + 1))
        for name in block.by_option.keys() & {*PER_OPTION, "rho", "beta"}:
            values, present = block.by_option[name].take(own)
            if present.any():
                keys, given = (
                    names(block.positions[own][present].tolist()),
                    _listed(values[present]),
                )
                line[name] = dict(zip(keys, given, strict=True)) if name in PER_OPTION else given[0]
        for name, (rounds, positions, values) in block.by_model.items():
            if given := _listed(values[rounds == i]):
                keys = names(positions[rounds == i].tolist())
                line[name] = dict(zip(keys, given, strict=True)) if block.arms else given[0]
        return dict(sorted(line.items()))


def _listed(values: Any) -> list[Any]:
    return [_listed(x) if values.ndim > 1 else number_json(x) for x in values]


def _of_slate(column: Column, i: int, places: int) -> Any:
    """One number or a list of them, or None if there is none."""
    pairs = zip(_listed(column.values[i, :places]), column.present[i], strict=False)
    given = [value if is_given else None for value, is_given in pairs]
    return None if not column.present[i].any() else given[0] if places == 1 else given
