"""The fields of some records, gathered into the draft of a block."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np
from msgspec.structs import astuple

from exact_linucb import limits
from exact_linucb.errors import InputError, counted, quoted
from exact_linucb.events.arms import Arms
from exact_linucb.events.block import Notice, Payment
from exact_linucb.events.kinds import NO_CHOICE, PER_OPTION, Places
from exact_linucb.logs import numbers
from exact_linucb.logs.building import EVERY_OPTION, WIDTH, Draft, Entries
from exact_linucb.logs.cells import names_of
from exact_linucb.logs.notices import read_notice
from exact_linucb.logs.records import NAMES, NEW_FIELDS, ByArm, Record
from exact_linucb.logs.settings import Settings
from exact_linucb.reals.arrays import Array, Column, Indices, as_indices

NumberReader = Callable[[Any, Any, numbers.Place], Array]


class NeedsTextError(Exception):
    """A feature's nearest float64 does not tell its nearest float32."""


class RecordFields:
    """Gathers each field of some records. Below, i counts the rounds among them."""

    def __init__(
        self, settings: Settings, arms: Arms | None, records: list[Record], lines: Sequence[int]
    ) -> None:
        self.settings, self.arms, self.d = settings, arms, settings.dimension or 1
        self.records, self.lines = records, lines
        self.between: list[tuple[int, Payment | Notice]] = []
        self.cells: dict[str, list[Any]] = {}
        self.new_names: list[str] = []
        self.last_names: tuple[list[Any], list[int | None]] = [], []  # and their positions
        if None in self.column("context" if arms else "actions"):
            self._set_other_lines_aside()
        actions = self.column("actions")
        self.counts = [len(arms)] * len(self.records) if arms else list(map(len, actions))

    def column(self, name: str) -> list[Any]:
        if name not in self.cells:
            self.cells[name] = list(map(attrgetter(name), self.records))
        return self.cells[name]

    def given(self, name: str) -> tuple[Sequence[int], Sequence[Any]]:
        """The rounds that have a field, and its values."""
        cells = self.column(name)
        absent = cells.count(None)
        if absent == len(cells):
            return (), ()
        if name in NEW_FIELDS:
            self.new_names.append(name)
        if not absent:
            return range(len(cells)), cells
        rounds = [i for i, cell in enumerate(cells) if cell is not None]
        return rounds, [cells[i] for i in rounds]

    def error(self, problem: str, field: str, i: int) -> InputError:
        return InputError(problem, field, self.lines[i])

    def read(
        self,
        reader: NumberReader,
        field: str,
        values: Any,
        rounds: Sequence[int] | Indices,
        each: int = 1,
    ) -> Array:
        """Numbers, of which the j-th belongs to rounds[j // each]."""
        return reader(
            values, self.settings.arithmetic, lambda j: (field, self.lines[rounds[j // each]])
        )

    def _set_other_lines_aside(self) -> None:
        """Leave only the rounds. Events and late rewards go `between` them."""
        key, records = "context" if self.arms else "actions", self.records
        is_round = [x is not None for x in self.column(key)]
        if self.arms:
            is_round = [
                x or y is not None for x, y in zip(is_round, self.column("contexts"), strict=True)
            ]
        others = [i for i, decides in enumerate(is_round) if not decides]
        late = [i for i in others if records[i].event is None]
        late = [i for i in late if not (records[i].is_other_event and _is_bare(records[i]))]
        for i in late:
            if records[i].id is None or records[i].reward is None or records[i].choice is not None:
                problem = f"is missing: a round of {self.settings.algorithm} needs it, as a list"
                raise self.error(f"{problem}, and a late reward is just id and reward", key, i)
        payments = dict(zip(late, self._payments(late), strict=True))
        for j, i in enumerate(others):
            if i in payments:
                self.between.append((i - j, payments[i]))
            elif records[i].event is not None:
                notice = read_notice(records[i].event, self.lines[i], self.settings.arithmetic)
                self.between.append((i - j, notice))
                self.new_names.append("event")
        if others:
            self.records = [x for x, keep in zip(records, is_round, strict=True) if keep]
            self.lines = [x for x, keep in zip(self.lines, is_round, strict=True) if keep]
            self.cells = {}

    def _payments(self, late: list[int]) -> Iterator[Payment]:
        def listed(name: str) -> Iterator[list[Any]]:
            cells = [getattr(self.records[i], name) for i in late]
            if list not in set(map(type, cells)) and cells.count(None) in (0, len(cells)):
                if not cells or cells[0] is None:
                    return repeat([], len(cells))
                return ([x] for x in self.read(numbers.inputs, name, cells, late).tolist())
            lists = [x if type(x) is list else [] if x is None else [x] for x in cells]
            owners = [i for i, cell in zip(late, lists, strict=True) for _ in cell]
            values = iter(self.read(numbers.inputs, name, _flattened(lists), owners).tolist())
            return ([next(values) for _ in cell] for cell in lists)

        ids = names_of([self.records[i].id for i in late]).tolist()
        given = zip(late, ids, listed("reward"), listed("weight"), strict=True)
        for i, name, rewards, weights in given:
            if weights:
                self.new_names.append("weight")
                if min(weights) < 0 or len(weights) not in (1, len(rewards)):
                    raise self.error(
                        "must be at least 0, and one or as many as the rewards", "weight", i
                    )
                weights = weights * (len(rewards) // len(weights))
            yield Payment(self.lines[i], name, rewards, weights or None)

    def draft(self, ignored: Sequence[str]) -> Draft:
        self.refuse_foreign_fields()
        rounds, flags = self.given("forced")
        forced = np.zeros(len(self.records), bool)
        forced[list(rounds)] = flags
        ids = None
        if self.given("id")[0]:
            ids = names_of(self.column("id"))
        vectors, choices = self.vectors(), self.choices()
        draft = Draft(
            self.arms,
            Places(as_indices(self.lines), ids),
            np.array(self.counts, dtype=np.intp),
            vectors,
            choices,
            self.by_place(numbers.inputs, "reward", choices),
            forced,
            eligible=self.eligible(),
            between=self.between,
            ignored=ignored,
            new_names=self.new_names,
        )
        if self.settings.algorithm == "hybrid":
            if None in self.column("shared"):
                problem = "is missing: a round of hybrid has the shared features of each arm"
                raise self.error(problem, "shared", self.column("shared").index(None))
            draft.shared = self.vectors_by_option("shared", self.settings.shared_dimension or 1)
        if self.given("weight")[0]:
            draft.weights = self.by_place(numbers.inputs, "weight", choices)
        if self.given("score")[0]:
            draft.score = self.by_place(numbers.reported, "score", choices)
        for name in (*PER_OPTION, "alpha", "offsets", "rewards"):
            if self.given(name)[0]:
                reader = numbers.reported if name in PER_OPTION else numbers.inputs
                draft.by_option[name] = self.numbers(reader, name, *self.by_option(name))
        for name in ("rho", "beta"):
            rounds, cells = self.given(name)
            if rounds:
                values = self.read(numbers.reported, name, list(cells), rounds)
                draft.by_round[name] = Column.of(values, as_indices(rounds), len(self.records))
        draft.by_model = {
            name: self.by_model(name) for name in ("theta", "det") if self.given(name)[0]
        }
        return draft

    def refuse_foreign_fields(self) -> None:
        algorithm = self.settings.algorithm
        foreign = ["actions"] if self.arms else ["eligible", "contexts"]
        foreign += ["alpha"] if algorithm == "self-normalized" else ["rho", "beta"]
        foreign += ["theta", "det"] if algorithm == "hybrid" else ["shared"]
        for name in foreign:
            if rounds := self.given(name)[0]:
                raise self.error(f"is not a field of {algorithm}", name, rounds[0])

    def vectors(self) -> Entries:
        if not self.arms:
            if self.counts and not 1 <= min(self.counts) <= max(self.counts) <= limits.OPTIONS:
                i = next(i for i, n in enumerate(self.counts) if not 1 <= n <= limits.OPTIONS)
                raise self.error(
                    f"must hold from 1 to the limit of {limits.OPTIONS:,}", "actions", i
                )
            return self.vectors_by_option("actions", self.d)
        rounds, cells = self.given("context")
        keys = as_indices(rounds) * WIDTH + EVERY_OPTION
        for_all = Entries(keys, self.matrix("context", list(cells), rounds, self.d))
        others = self.given("contexts")[0]
        if not others:
            return for_all
        if both := set(rounds) & set(others):
            raise self.error("give either context or contexts", "contexts", min(both))
        own = self.vectors_by_option("contexts", self.d)
        if not rounds:
            return own
        assert own.keys is not None
        return Entries(
            np.concatenate([keys, own.keys]), np.concatenate([for_all.values, own.values])
        )

    def vectors_by_option(self, name: str, d: int) -> Entries:
        vectors, keys = self.by_option(name)
        return Entries(keys, self.matrix(name, vectors, self.owners(keys), d))

    def matrix(
        self, name: str, vectors: list[Any], owners: Sequence[int] | Indices, d: int
    ) -> Array:
        """Vectors as rows. The decoder has packed most of them into the bytes of their floats."""
        kinds = set(map(type, vectors))
        if bytes in kinds:
            values: Any = np.frombuffer(bytearray().join([x for x in vectors if type(x) is bytes]))
            if numbers.needs_text(values, self.settings.arithmetic).any():
                raise NeedsTextError
        if kinds != {bytes}:
            vectors = [np.frombuffer(x).tolist() if type(x) is bytes else x for x in vectors]
            if wrong := [j for j, vector in enumerate(vectors) if len(vector) != d]:
                problem = f"has {len(vectors[wrong[0]])} features, but the dimension is {d}"
                raise self.error(problem, name, owners[wrong[0]])
            values = _flattened(vectors)
        return self.read(numbers.inputs, name, values, owners, d).reshape(-1, d)

    def keys_of_names(self, rounds: Sequence[int], cells: Sequence[Any]) -> Indices | None:
        """The keys of the arms that each cell names, if each plainly names some, none twice."""
        counts, names = list(map(len, cells)), _flattened(cells)
        if names != self.last_names[0]:  # the scores mostly name the eligible arms again
            self.last_names = (
                names,
                list(map(self.arms.positions.get, names)) if self.arms else [None],
            )
        positions = self.last_names[1]
        if 0 in counts or None in positions:
            return None
        keys = (as_indices(rounds) * WIDTH).repeat(counts) + np.array(positions, dtype=np.intp)
        return keys if np.diff(np.sort(keys)).all() else None

    def eligible(self) -> Indices | None:
        rounds, cells = self.given("eligible")
        if not rounds or not self.arms:
            return None
        if (plain := self.keys_of_names(rounds, cells)) is not None:
            return plain
        keys: list[int] = []
        for i, names in zip(rounds, cells, strict=True):
            try:
                keys += [i * WIDTH + position for position in self.arms.offered(names)]
            except InputError as error:
                raise error.at(line=self.lines[i]) from None
        return as_indices(keys)

    def choices(self) -> Indices:
        """By round and place in the slate."""
        cells = self.column("choice")
        if list not in set(map(type, cells)):
            found: list[Any] = list(map(self.arms.positions.get, cells) if self.arms else cells)
            if set(map(type, found)) == {int} and 0 <= min(found) <= max(found) < min(self.counts):
                return np.array(found, dtype=np.intp)[:, None]
        slates = [cell if type(cell) is list else [cell] for cell in cells]
        choices = np.full((len(cells), max(map(len, slates), default=1) or 1), NO_CHOICE)
        for i, slate in enumerate(slates):
            positions = [self.position(name, "choice", i) for name in slate]
            if len(set(positions)) < max(len(positions), 1):
                raise self.error(
                    "a slate has at least one option, and none of them twice", "choice", i
                )
            choices[i, : len(slate)] = positions
        return choices

    def position(self, name: str | int | None, field: str, i: int) -> int:
        """The position of an option that round i names."""
        if name is None:
            return NO_CHOICE
        if self.arms and name in self.arms.positions:
            return self.arms.positions[name]
        text = str(name).removesuffix(".0")  # pandas writes a column with gaps as floats
        if self.arms:
            try:
                return self.arms.position(text, field)
            except InputError as error:
                raise error.at(line=self.lines[i]) from None
        if text.isascii() and text.isdigit() and len(text) < 9 and int(text) < self.counts[i]:
            return int(text)
        raise self.error(f"{quoted(name)} is not an index from 0 to {self.counts[i] - 1}", field, i)

    def by_place(self, reader: NumberReader, name: str, choices: Indices) -> Column:
        """A number for each place of a slate. One weight may serve them all."""
        rounds, cells = self.given(name)
        width = choices.shape[1]
        values, at = list(cells), as_indices(rounds)
        if width > 1 or list in set(map(type, cells)):
            values, places = [], []
            lengths = np.maximum(np.count_nonzero(choices != NO_CHOICE, axis=1), 1).tolist()
            for i, cell in zip(rounds, cells, strict=True):
                listed = (
                    cell if type(cell) is list else [cell] * (lengths[i] if name == "weight" else 1)
                )
                if len(listed) != lengths[i]:
                    hint = "; did you mean 'scores'?" if name == "score" else ""
                    raise self.error(
                        f"expected one for each of {counted(lengths[i], 'choice')}{hint}", name, i
                    )
                kept = [(j, x) for j, x in enumerate(listed) if x is not None or name == "score"]
                values += [x for _, x in kept]
                places += [i * width + j for j, _ in kept]
            at = as_indices(places)
        column = Column.of(self.read(reader, name, values, at // width), at, choices.size)
        return Column(column.values.reshape(choices.shape), column.present.reshape(choices.shape))

    def by_model(self, name: str) -> Entries:
        """theta or det: by arm, or of the one model."""
        rounds, cells = self.given(name)
        values, keys = (
            self.by_option(name) if self.arms else (list(cells), as_indices(rounds) * WIDTH)
        )
        if name == "det":
            return self.numbers(numbers.reported, name, values, keys)
        d, owners = self.d + bool(self.settings.intercept), self.owners(keys)
        if wrong := [j for j, x in enumerate(values) if not isinstance(x, list) or len(x) != d]:
            raise self.error(f"expected a list of {d} numbers", name, owners[wrong[0]])
        theta = self.read(numbers.reported, name, _flattened(values), owners, d)
        return Entries(keys, theta.reshape(-1, d))

    def owners(self, keys: Indices | None) -> Indices:
        """The round of each key."""
        return np.arange(len(self.counts)).repeat(self.counts) if keys is None else keys // WIDTH

    def numbers(
        self, reader: NumberReader, name: str, values: list[Any], keys: Indices | None
    ) -> Entries:
        return Entries(keys, self.read(reader, name, values, self.owners(keys)))

    def by_option(self, name: str) -> tuple[list[Any], Indices | None]:
        """A field's items, by name or in order, and their keys if any position lacks one."""
        rounds, cells = self.given(name)
        kinds = set(map(type, cells))
        is_in_every_round = len(cells) == len(self.records) and len(kinds) == 1
        if any(issubclass(kind, ByArm) for kind in kinds):
            if is_in_every_round:
                return _flattened(map(astuple, cells)), None
            cells = [list(astuple(cell)) if isinstance(cell, ByArm) else cell for cell in cells]
        if is_in_every_round and kinds <= {list, dict} and list(map(len, cells)) == self.counts:
            if kinds == {list}:
                return _flattened(cells), None
            if self.arms and len(self.arms) > 1:
                try:
                    return _flattened(map(itemgetter(*self.arms.keys), cells)), None
                except KeyError:
                    pass  # the loop below names the arm
        if kinds == {dict} and (plain := self.keys_of_names(rounds, cells)) is not None:
            return _flattened(map(dict.values, cells)), plain
        values: list[Any] = []
        keys: list[int] = []
        for i, cell in zip(rounds, cells, strict=True):
            if isinstance(cell, dict):
                positions = [self.position(key, name, i) for key in cell]
                if len(set(positions)) < len(positions) or (not cell and name in NEW_FIELDS[:2]):
                    raise self.error("must name at least one option, and none twice", name, i)
                values += cell.values()
                keys += [i * WIDTH + position for position in positions]
            elif isinstance(cell, list) and len(cell) == self.counts[i]:
                values += cell
                keys += range(i * WIDTH, i * WIDTH + len(cell))
            elif name == "alpha" and not isinstance(cell, list):
                values.append(cell)
                keys.append(i * WIDTH + EVERY_OPTION)
            else:
                what = "arm" if self.arms else "action"
                raise self.error(f"expected one for each {what}, {self.counts[i]} in all", name, i)
        return values, as_indices(keys)


def _is_bare(record: Record) -> bool:
    """Whether a line has nothing but fields that are ignored, and perhaps an id."""
    return all(getattr(record, name) is None for name in NAMES if name != "id")


def _flattened(rows: Iterable[Iterable[Any]]) -> list[Any]:
    flat: list[Any] = []
    for row in rows:
        flat += row
    return flat
