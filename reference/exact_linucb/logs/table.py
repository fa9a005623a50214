"""The cells of a table, from a file or a data frame, into blocks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, compress
from operator import ne

import numpy as np

from exact_linucb import limits
from exact_linucb.errors import InputError, counted, quoted
from exact_linucb.events.arms import Arms
from exact_linucb.events.block import Block
from exact_linucb.events.kinds import NO_CHOICE, PER_OPTION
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
from exact_linucb.logs.cells import Cells, Nested, name_of
from exact_linucb.logs.columns import folded
from exact_linucb.logs.fields import Fields, NumberReader
from exact_linucb.logs.layout import Layout
from exact_linucb.logs.settings import Settings
from exact_linucb.reals.arrays import Array, Column, Indices, as_indices, is_finite, joined, zeros

_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_BY_OPTION = (*PER_OPTION, "rewards", "offsets", "alpha")


@dataclass
class TableReader:
    settings: Settings
    layout: Layout

    def blocks(self, cells: Cells) -> Iterator[Block]:
        settings, layout = self.settings, self.layout
        starts = self._round_starts(cells)
        counts = np.diff(starts)
        arms = Arms(settings.arms) if settings.arms else None
        options = counts if arms is None else counts * len(arms)
        if arms is None and not layout.row_is_action:
            options = Fields(layout, cells, settings.arithmetic).nested(layout.features[0]).lengths
        if len(large := np.flatnonzero(options > limits.OPTIONS)):
            problem = f"the number of actions is past the limit of {limits.OPTIONS:,}"
            raise InputError(problem, "round", cells.lines[starts[large[0]]])
        is_by_option = any(shape.is_by_option for shape in layout.shapes.values())
        size = (options if is_by_option else counts) * layout.dimension
        if settings.algorithm == "hybrid":
            size = options * (options * layout.dimension + (settings.shared_dimension or 0))
        for piece in pieces(options, size):
            part = cells.rows(starts[piece.start], starts[piece.stop])
            if layout.row_is_action:
                draft = _ActionRows(layout, part, settings, counts[piece]).draft()
            else:
                draft = _RoundRows(layout, part, settings, arms, options[piece]).draft()
            draft.ignored = [layout.header[j] or "(unnamed)" for j in layout.ignored]
            block = build(settings, draft)
            block.may_wait = False  # a table has no lines with late rewards
            yield block

    def _round_starts(self, cells: Cells) -> Indices:
        """The row at which each round starts, and the end."""
        size, j = len(cells.lines), self.layout.single.get("round")
        if j is None or not size:
            return np.arange(size + 1)
        names, starts = cells.listed(j), list(range(size))
        if self.layout.row_is_action:
            starts = [0, *compress(range(1, size), map(ne, names, names[1:]))]
        if self.layout.single.keys() & {"time", "group"} or j == self.layout.single.get("id"):
            return as_indices([*starts, size])
        try:
            backwards = np.flatnonzero(np.diff([int(names[i]) for i in starts]) < 0)
        except (ValueError, TypeError, OverflowError):  # rounds may have any names
            return as_indices([*starts, size])
        if len(backwards):
            problem = "goes backwards: the rows must be in the order played, or have a --time"
            raise InputError(problem, "round", cells.lines[starts[backwards[0] + 1]])
        return as_indices([*starts, size])


class _Rows(Fields):
    """What the two layouts share."""

    def features(self) -> Array:
        """The one vector of each row."""
        layout = self.layout
        if not layout.shapes.keys() & layout.features:
            return self._plain_features(layout.features)
        parts = [
            self.vectors(j) if j in layout.shapes else self._plain_features([j])
            for j in layout.features
        ]
        return parts[0] if len(parts) == 1 else joined(parts, axis=1)

    def _plain_features(self, columns: list[int]) -> Array:
        try:
            values, present = self.grid(numbers.inputs, columns)
            if not present.all():
                i, j = np.argwhere(~present)[0]
                raise self.error("a feature is blank", columns[j], i)
        except InputError as error:
            error.problem += " (if this column is no feature, --ignore it)"
            raise
        return values

    def flags(self, field: str) -> Array:
        return np.array(self.words(field, _flag, False), dtype=bool)

    def add_model_values(self, draft: Draft, read: Callable[[str], Column]) -> None:
        """rho, beta and det, of which a round has one each."""
        single = self.layout.single
        draft.by_round = {name: read(name) for name in ("rho", "beta") if name in single}
        if "det" in single:
            values, present = read("det")
            draft.by_model["det"] = Entries(np.flatnonzero(present) * WIDTH, values[present])


class _RoundRows(_Rows):
    """A row is a round, with so many positions."""

    def __init__(
        self, layout: Layout, cells: Cells, settings: Settings, arms: Arms | None, counts: Indices
    ) -> None:
        super().__init__(layout, cells, settings.arithmetic)
        self.arms, self.counts = arms, counts
        self.position = _index if arms is None else _arm_finder(arms)
        self.first_keys = self.every_row * WIDTH

    def draft(self) -> Draft:
        layout, single, j = self.layout, self.layout.single, self.layout.features[0]
        if len(empty := np.flatnonzero(self.counts < 1)):
            raise self.error("has no actions", j, empty[0])
        if j in layout.shapes and layout.shapes[j].is_by_option:
            vectors = self.vectors_by_option(j)
        else:
            vectors = Entries(self.first_keys + EVERY_OPTION, self.features())
        choices = self.choices()
        draft = Draft(
            self.arms,
            self.places(),
            self.counts,
            vectors,
            choices,
            self.of_each_choice(numbers.inputs, "reward", choices),
            self.flags("forced"),
        )
        draft.places.reward_times = self.times("reward_time")
        if "shared" in single:
            draft.shared = self.vectors_by_option(single["shared"])
        if "eligible" in single and self.arms:
            draft.eligible = self.eligible(self.arms)
        if "score" in single:
            draft.score = self.of_each_choice(numbers.reported, "score", choices)
        if "weight" in single:
            draft.weights = self.of_each_choice(numbers.inputs, "weight", choices)
        for name in _BY_OPTION:
            reader = numbers.reported if name in PER_OPTION else numbers.inputs
            if name in layout.by_arm:
                draft.by_option[name] = self.from_columns(reader, name)
            elif name == "alpha" and name in single and single[name] not in layout.nested:
                values, present = self.single(reader, name)
                keys = self.first_keys[present] + EVERY_OPTION
                draft.by_option[name] = Entries(keys, values[present])
            elif name in single:
                draft.by_option[name] = self.from_items(reader, single[name])
        self.add_model_values(draft, lambda name: self.single(numbers.reported, name))
        return draft

    def choices(self) -> Indices:
        """By round and place in the slate."""
        j = self.layout.single.get("choice", -1)
        if j in self.layout.nested:
            nested = self.nested(j)
            choices = np.full((len(self.counts), nested.lengths.max(initial=1)), NO_CHOICE)
            choices[nested.owners, nested.places] = self.words_in(nested, j, self.position)
            in_order = np.sort(choices, axis=1)
            has_repeat = ((in_order[:, 1:] == in_order[:, :-1]) & (in_order[:, 1:] >= 0)).any(1)
            is_wrong = has_repeat | ((choices >= 0).sum(1) < nested.lengths)
            if is_wrong.any():
                raise self.error("a slate has no blank, and no option twice", j, is_wrong.argmax())
        else:
            choices = as_indices(self.words("choice", self.position, NO_CHOICE))[:, None]
        if len(past := np.flatnonzero(choices.max(axis=1) >= self.counts)):
            raise self.error(f"is not an index from 0 to {self.counts[past[0]] - 1}", j, past[0])
        return choices

    def of_each_choice(self, reader: NumberReader, field: str, choices: Indices) -> Column:
        """One weight may serve a whole slate."""
        column, lengths = self.by_place(reader, field)
        j, places = self.layout.single.get(field, -1), np.maximum((choices >= 0).sum(1), 1)
        if field == "weight" and j not in self.layout.nested:
            return Column(*(part.repeat(choices.shape[1], axis=1) for part in column))
        if len(wrong := np.flatnonzero((lengths >= 0) & (lengths != places))):
            problem = f"expected one for each of {counted(places[wrong[0]], 'choice')}"
            hint = "; did you mean --scores?" if field == "score" else ""
            raise self.error(problem + hint, j, wrong[0])
        return column.widened(choices.shape[1])

    def eligible(self, arms: Arms) -> Indices:
        def offered(names: list[str]) -> list[int]:
            return arms.offered([arms.names[self.position(name)] for name in names])

        def of_text(text: str) -> list[int]:
            try:
                return offered(text.split("|"))
            except InputError as error:
                raise InputError(f"{error.problem}; join their names with |") from None

        j = self.layout.single["eligible"]
        if j not in self.layout.nested:
            listed: list[list[int]] = self.words("eligible", of_text, [])
            positions = np.fromiter(chain.from_iterable(listed), np.intp)
            return np.asarray(self.first_keys.repeat(list(map(len, listed))) + positions)
        nested = self.nested(j)
        positions = self.words_in(nested, j, self.position)
        keys = np.unique((self.first_keys[nested.owners] + positions)[positions >= 0])
        counts = np.bincount(keys // WIDTH, minlength=len(self.counts))
        if len(wrong := np.flatnonzero((counts < nested.lengths) | (nested.lengths == 0))):
            problem = "must name at least one arm, and none twice: it is not a mask"
            raise self.error(problem, j, wrong[0])
        return keys

    def from_columns(self, reader: NumberReader, name: str) -> Entries:
        """A field that has a column for each arm."""
        columns = self.layout.by_arm[name]
        values, present = self.grid(reader, list(columns.values()))
        try:
            order = [self.position(arm) for arm in columns]
            if len(set(order)) < len(order):
                raise InputError("two of them are for one arm")
        except InputError as error:
            error.problem += "; --ignore skips a column that is no arm's"
            raise error.at(f"the columns of {name}") from None
        if order == list(range(self.counts[0])) and present.all():
            return Entries(None, values.ravel())
        return Entries((self.first_keys[:, None] + order)[present], values[present])

    def from_items(self, reader: NumberReader, j: int) -> Entries:
        """A field that has one column, with an item for each option."""
        nested = self.nested(j)
        values, present = self.numbers(reader, nested.items, j, nested.owners)
        return self.entries(nested, j, values, present)

    def vectors_by_option(self, j: int) -> Entries:
        nested = self.nested(j)
        return self.entries(nested, j, self.vectors(j, nested), np.ones(len(nested.owners), bool))

    def entries(self, nested: Nested, j: int, values: Array, present: Array) -> Entries:
        """The values of a column's items, which are by name or in order."""
        owners, positions = nested.owners, nested.places
        if nested.names is not None:
            named = np.zeros(len(nested.names), np.intp)
            for k in np.flatnonzero(np.bincount(positions, minlength=len(named))).tolist():
                try:
                    named[k] = self.position(nested.names[k])
                except InputError as error:
                    raise self.error(error.problem, j, owners[positions == k][0]) from None
            positions = named[positions]
            wrong = owners[positions >= self.counts[owners]]
        else:
            wrong = np.flatnonzero((nested.lengths >= 0) & (nested.lengths != self.counts))
        if len(wrong):
            what = f"{'arm' if self.arms else 'action'}, {self.counts[wrong[0]]} in all"
            raise self.error(f"expected one for each {what}", j, wrong[0])
        at = (self.counts.cumsum() - self.counts)[owners] + positions
        times = np.bincount(at, minlength=self.counts.sum())
        if times.max() > 1:
            raise self.error("names an option twice", j, owners[times[at].argmax()])
        if not (times.all() and present.all()):
            return Entries((self.first_keys[owners] + positions)[present], values[present])
        in_order = zeros(values.shape, values)
        in_order[at] = values
        return Entries(None, in_order)


class _ActionRows(_Rows):
    """A row is an action, and each round takes so many rows."""

    def __init__(self, layout: Layout, cells: Cells, settings: Settings, counts: Indices) -> None:
        super().__init__(layout, cells, settings.arithmetic)
        self.counts, self.starts = counts, counts.cumsum() - counts

    def draft(self) -> Draft:
        single, is_scenario = self.layout.single, "chosen" not in self.layout.single
        actions, chosen = self.features(), self.flags("chosen")
        times = np.add.reduceat(chosen.astype(int), self.starts)
        if not is_scenario and len(wrong := np.flatnonzero(times != 1)):
            i = wrong[0]
            problem = f"{times[i]} actions are chosen; a round has one, and its rows stand together"
            raise self.error(problem, single["chosen"], self.starts[i])
        rows = self.starts if is_scenario else np.flatnonzero(chosen)
        reward = self.single(numbers.inputs, "reward", rows)
        draft = Draft(
            None,
            self.places(self.starts),
            self.counts,
            Entries(None, actions),
            (np.full(len(rows), NO_CHOICE) if is_scenario else rows - self.starts)[:, None],
            _as_slates(Column(reward.values, reward.present & (not is_scenario))),
            np.logical_or.reduceat(self.flags("forced"), self.starts),
        )
        if (reward_times := self.times("reward_time")) is not None:
            draft.places.reward_times = reward_times[rows]
        if "weight" in single:
            draft.weights = _as_slates(self.single(numbers.inputs, "weight", rows))
        for name in (*PER_OPTION, "offsets", "alpha"):
            if name in single:
                reader = numbers.reported if name in PER_OPTION else numbers.inputs
                draft.by_option[name] = self.of_each_action(reader, name)
        if is_scenario:
            draft.by_option["rewards"] = self.of_each_action(numbers.inputs, "reward")
        self.add_model_values(draft, self.of_each_round)
        return draft

    def of_each_action(self, reader: NumberReader, name: str) -> Entries:
        values, present = self.single(reader, name)
        if present.all():
            return Entries(None, values)
        keys = keys_of_rounds(np.arange(len(self.counts)), self.counts)
        return Entries(keys[present], values[present])

    def of_each_round(self, name: str) -> Column:
        """A reported value that may stand in any rows of its round, and must be alike in each."""
        values, present = self.single(numbers.reported, name)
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


def _as_slates(column: Column) -> Column:
    """A number for each round, as that of a slate with one place."""
    return Column(column.values[:, None], column.present[:, None])


def _flag(text: str) -> bool:
    if (word := name_of(text).lower()) not in _FLAGS:
        raise InputError(f"{quoted(text)} is not 0 or 1")
    return _FLAGS[word]


def _index(text: str) -> int:
    digits = name_of(text)
    if not (digits.isascii() and digits.isdigit() and len(digits) < 9):
        raise InputError(f"{quoted(text)} is not the index of an action, from 0")
    return int(digits)


def _arm_finder(arms: Arms) -> Callable[[str], int]:
    """Arms by name. Spreadsheets change case and write 1 as 1.0: allowed, if only one arm fits."""
    alike: dict[str, list[int]] = {}
    for k, key in enumerate(arms.keys):
        alike.setdefault(folded(name_of(key)), []).append(k)

    def position(name: str) -> int:
        fits = alike.get(folded(name_of(name)), [])
        return fits[0] if len(fits) == 1 else arms.position(name.strip(), "")

    return position
