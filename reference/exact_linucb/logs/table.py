"""The cells of a table, from a CSV file or a data frame, into blocks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, compress
from operator import ne
from typing import Any, NamedTuple, TypeVar

import numpy as np

from exact_linucb import limits
from exact_linucb.errors import InputError, quoted
from exact_linucb.events.arms import Arms
from exact_linucb.events.block import Block
from exact_linucb.events.kinds import NO_CHOICE, PER_OPTION, Places
from exact_linucb.logs import numbers
from exact_linucb.logs.building import (
    EVERY_OPTION,
    WIDTH,
    Draft,
    Entries,
    build,
    keys_of_rounds,
    pieces,
)
from exact_linucb.logs.layout import Layout, folded
from exact_linucb.logs.settings import Settings
from exact_linucb.reals.arrays import Array, Column, Indices, as_indices, is_finite

T = TypeVar("T")

_FLAGS = {"1": True, "1.0": True, "1,0": True, "true": True, "yes": True}
_FLAGS |= dict.fromkeys(["0", "0.0", "0,0", "false", "no", ""], False)


class Cells(NamedTuple):
    """Rows of a table, held by column. A column is a list of cells ("" is blank), or floats."""

    lines: Sequence[int]
    columns: list[Any]

    def rows(self, start: int, stop: int) -> "Cells":
        if (start, stop) == (0, len(self.lines)):
            return self
        return Cells(self.lines[start:stop], [column[start:stop] for column in self.columns])


@dataclass
class TableReader:
    settings: Settings
    layout: Layout

    def blocks(self, cells: Cells) -> Iterator[Block]:
        starts = self._round_starts(cells)
        counts = np.diff(starts)
        if len(large := np.flatnonzero(counts > limits.OPTIONS)):
            problem = f"the number of actions is past the limit of {limits.OPTIONS:,}"
            raise InputError(problem, "round", cells.lines[starts[large[0]]])
        arms = Arms(self.settings.arms) if self.settings.arms else None
        options = counts if arms is None else counts * len(arms)
        for piece in pieces(options, counts * len(self.layout.features)):
            part = cells.rows(starts[piece.start], starts[piece.stop])
            gatherer = _Gatherer(self.settings, self.layout, part, counts[piece])
            yield build(self.settings, gatherer.draft(arms))

    def _round_starts(self, cells: Cells) -> list[int]:
        """The row at which each round starts, and the end."""
        size, j = len(cells.lines), self.layout.single.get("round")
        if j is None or not size:
            return list(range(size + 1))
        names = cells.columns[j]
        starts = list(range(size))
        if not self.settings.arms:
            starts = [0, *compress(range(1, size), map(ne, names, names[1:]))]
        try:
            backwards = np.flatnonzero(np.diff([int(names[i]) for i in starts]) < 0)
        except (ValueError, TypeError, OverflowError):  # rounds may have any names
            return [*starts, size]
        if len(backwards):
            problem = "goes backwards: the rows must be in the order played"
            raise InputError(problem, "round", cells.lines[starts[backwards[0] + 1]])
        return [*starts, size]


class _Gatherer:
    """Gathers each field of some rounds, which take so many rows each."""

    def __init__(self, settings: Settings, layout: Layout, cells: Cells, counts: Indices) -> None:
        self.settings, self.layout, self.counts = settings, layout, counts
        self.lines, self.columns = cells
        self.starts = counts.cumsum() - counts

    def draft(self, arms: Arms | None) -> Draft:
        try:
            vectors = self.grid(numbers.inputs, self.layout.features)
            if not vectors.present.all():
                i, j = np.argwhere(~vectors.present)[0]
                raise self.error("a feature is blank", self.layout.features[j], i)
        except InputError as error:
            error.problem += " (if this column is no feature, --ignore it)"
            raise
        draft = (
            self.by_action(vectors.values) if arms is None else self.by_arm(vectors.values, arms)
        )
        draft.ignored = [self.layout.header[j] or "(unnamed)" for j in self.layout.ignored]
        return draft

    def by_arm(self, contexts: Array, arms: Arms) -> Draft:
        """A row is a round."""
        position, rows = _arm_finder(arms), range(len(self.lines))
        first_keys = as_indices(rows) * WIDTH
        draft = Draft(
            arms,
            Places(as_indices(self.lines)),
            np.full(len(rows), len(arms)),
            Entries(first_keys + EVERY_OPTION, contexts),
            np.array(self.named("choice", position, NO_CHOICE), dtype=np.intp)[:, None],
            _as_slates(self.single(numbers.inputs, "reward", rows)),
            np.array(self.named("forced", _flag, False), dtype=bool),
        )

        def eligible(text: str) -> list[int]:
            try:
                return arms.offered([arms.names[position(name)] for name in text.split("|")])
            except InputError as error:
                raise InputError(f"{error.problem}; join their names with |") from None

        if "eligible" in self.layout.single:
            listed: list[list[int]] = self.named("eligible", eligible, [])
            positions = np.fromiter(chain.from_iterable(listed), np.intp)
            draft.eligible = first_keys.repeat(list(map(len, listed))) + positions
        if "score" in self.layout.single:
            draft.score = _as_slates(self.single(numbers.reported, "score", rows))
        for name, columns in self.layout.by_arm.items():
            reader = numbers.reported if name in PER_OPTION else numbers.inputs
            values, present = self.grid(reader, list(columns.values()))
            try:
                order = [position(arm) for arm in columns]
                if len(set(order)) < len(order):
                    raise InputError("two of them are for one arm")
            except InputError as error:
                error.problem += "; --ignore skips a column that is no arm's"
                raise error.at(f"the columns of {name}") from None
            if order == list(range(len(arms))) and present.all():
                draft.by_option[name] = Entries(None, values.ravel())
            else:
                keys = first_keys[:, None] + order
                draft.by_option[name] = Entries(keys[present], values[present])
        return draft

    def by_action(self, actions: Array) -> Draft:
        """A row is an action."""
        single, is_scenario = self.layout.single, "chosen" not in self.layout.single
        chosen = np.array(self.named("chosen", _flag, False), dtype=bool)
        times = np.add.reduceat(chosen.astype(int), self.starts)
        if not is_scenario and len(wrong := np.flatnonzero(times != 1)):
            i = wrong[0]
            problem = f"{times[i]} actions are chosen; a round has one, and its rows stand together"
            raise self.error(problem, single["chosen"], self.starts[i])
        rows = self.starts if is_scenario else np.flatnonzero(chosen)
        reward = self.single(numbers.inputs, "reward", rows.tolist())
        draft = Draft(
            None,
            Places(as_indices(self.lines)[self.starts]),
            self.counts,
            Entries(None, actions),
            (np.full(len(rows), NO_CHOICE) if is_scenario else rows - self.starts)[:, None],
            _as_slates(Column(reward.values, reward.present & (not is_scenario))),
            np.logical_or.reduceat(np.array(self.named("forced", _flag, False)), self.starts),
        )
        for name in PER_OPTION:
            if name in single:
                draft.by_option[name] = self.of_each_action(numbers.reported, name)
        if is_scenario:
            draft.by_option["rewards"] = self.of_each_action(numbers.inputs, "reward")
        draft.by_round = {
            name: self.of_each_round(name) for name in ("rho", "beta") if name in single
        }
        if "det" in single:
            values, present = self.of_each_round("det")
            draft.by_model["det"] = Entries(np.flatnonzero(present) * WIDTH, values[present])
        return draft

    def of_each_action(self, reader: Callable[..., Array], name: str) -> Entries:
        values, present = self.single(reader, name, range(len(self.lines)))
        if present.all():
            return Entries(None, values)
        keys = keys_of_rounds(np.arange(len(self.counts)), self.counts)
        return Entries(keys[present], values[present])

    def of_each_round(self, name: str) -> Column:
        """A reported value that may stand in any rows of its round, and must be alike in each."""
        values, present = self.single(numbers.reported, name, range(len(self.lines)))
        rows = np.flatnonzero(present)
        owners = np.searchsorted(self.starts, rows, side="right") - 1
        rounds, firsts, place = np.unique(owners, return_index=True, return_inverse=True)
        first = values[rows[firsts]]
        is_alike = (values[rows] == first[place]) | ~(
            is_finite(values[rows]) | is_finite(first)[place]
        )
        if not is_alike.all():
            problem = "differs from that in an earlier row of this round, which has only one"
            raise self.error(problem, self.layout.single[name], rows[is_alike.argmin()])
        return Column.of(first, rounds, len(self.counts))

    def error(self, problem: str, j: int, row: int) -> InputError:
        return InputError(problem, quoted(self.layout.header[j]), self.lines[row])

    def named(self, field: str, read: Callable[[str], T], blank: T) -> list[T]:
        """A column of words. Each distinct one is read once."""
        j = self.layout.single.get(field)
        if j is None:
            return [blank] * len(self.lines)
        cells, meanings = list(self.columns[j]), {}
        for cell in dict.fromkeys(cells):
            try:
                meanings[cell] = read(text) if (text := str(cell).strip()) else blank
            except InputError as error:
                raise self.error(error.problem, j, cells.index(cell)) from None
        return list(map(meanings.__getitem__, cells))

    def single(self, reader: Callable[..., Array], field: str, rows: Sequence[int]) -> Column:
        """Some rows of a column of numbers."""
        j = self.layout.single.get(field)
        cells = [""] * len(self.lines) if j is None else self.columns[j]
        if len(rows) < len(cells):
            cells = cells[rows] if isinstance(cells, np.ndarray) else [cells[i] for i in rows]
        return self.read(reader, cells, j or 0, rows)

    def grid(self, reader: Callable[..., Array], columns: list[int]) -> Column:
        rows = range(len(self.lines))
        found = [self.read(reader, self.columns[j], j, rows) for j in columns]
        return Column(*(np.array(part).T.copy() for part in zip(*found, strict=True)))

    def read(self, reader: Callable[..., Array], cells: Any, j: int, rows: Sequence[int]) -> Column:
        def attempt(values: Any, at: Sequence[int]) -> Column:
            def place(k: int) -> tuple[str, int]:
                return quoted(self.layout.header[j]), self.lines[rows[at[k]]]

            found = reader(values, self.settings.arithmetic, place)
            if len(at) == len(cells):
                return Column(found, np.ones(len(cells), bool))
            return Column.of(found, as_indices(at), len(cells))

        with suppress(InputError):  # blanks are rare, so they are looked for only after a failure
            return attempt(cells, range(len(cells)))
        stripped = [cell.strip() if isinstance(cell, str) else cell for cell in cells]
        at = [k for k, cell in enumerate(stripped) if not isinstance(cell, str) or cell]
        return attempt([stripped[k] for k in at], at)


def _as_slates(column: Column) -> Column:
    """A number for each round, as that of a slate with one place."""
    return Column(column.values[:, None], column.present[:, None])


def _flag(text: str) -> bool:
    if text.lower() not in _FLAGS:
        raise InputError(f"{quoted(text)} is not 0 or 1")
    return _FLAGS[text.lower()]


def _arm_finder(arms: Arms) -> Callable[[str], int]:
    """Arms by name. Spreadsheets change case and write 1 as 1.0: allowed, if only one arm fits."""

    def loose(name: str) -> str:
        return folded(name).removesuffix(".0").removesuffix(",0")

    alike: dict[str, list[int]] = {}
    for k, key in enumerate(arms.keys):
        alike.setdefault(loose(key), []).append(k)

    def position(name: str) -> int:
        fits = alike.get(loose(name), [])
        return fits[0] if len(fits) == 1 else arms.position(name.strip(), "")

    return position
