"""The one builder of blocks. Every reader gathers a Draft, and this matches it up and checks it.

Something that belongs to one option of one round has a key: round * WIDTH + position.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from exact_linucb.errors import InputError, quoted
from exact_linucb.events.arms import Arms
from exact_linucb.events.block import Block, ModelValues, Notice, Payment
from exact_linucb.events.kinds import NO_CHOICE, NOT_OFFERED, PER_OPTION, Places, spread
from exact_linucb.logs.settings import Settings
from exact_linucb.policies.bound import past_bound
from exact_linucb.reals.arrays import Array, Column, Indices, Mask, is_finite, joined, zeros
from exact_linucb.reals.text import exact_text, half_unit

WIDTH = 2**20
EVERY_OPTION = WIDTH - 1  # the position of something that all of a round's options share

_MOST_LINES = 8192
_MOST_OPTIONS = 2**17
_MOST_NUMBERS = 2**21


class Entries(NamedTuple):
    """Numbers or vectors under distinct keys. With no keys, there is one for every position."""

    keys: Indices | None
    values: Array


@dataclass
class Draft:
    """What a reader found in some rounds. Round i has the positions 0 to counts[i] - 1.

    `choices`, `rewards`, `weights` and `score` are by round and place in the slate.
    """

    arms: Arms | None
    places: Places
    counts: Indices
    vectors: Entries
    choices: Indices
    rewards: Column
    forced: Mask
    shared: Entries | None = None
    eligible: Indices | None = None  # keys, in the rounds that list their eligible arms
    weights: Column | None = None
    score: Column | None = None
    by_option: dict[str, Entries] = field(default_factory=dict)
    by_round: dict[str, Column] = field(default_factory=dict)  # rho and beta
    by_model: dict[str, Entries] = field(default_factory=dict)  # theta and det
    between: list[tuple[int, Payment | Notice]] = field(default_factory=list)
    ignored: Sequence[str] = ()
    new_names: Sequence[str] = ()


def pieces(options: Indices, numbers: Indices) -> Iterator[slice]:
    """Cut lines, which hold so many options and so many numbers each, into runs for a block."""
    load = np.maximum(options / _MOST_OPTIONS, numbers / _MOST_NUMBERS)
    total, start = np.maximum(load, 1 / _MOST_LINES).cumsum(), 0
    while start < len(total):
        before = total[start - 1] if start else 0
        stop = max(start + 1, int(np.searchsorted(total, before + 1, side="right")))
        yield slice(start, stop)
        start = stop


def keys_of_rounds(rounds: Indices, counts: Indices) -> Indices:
    """The key of every position of these rounds, which have so many positions each."""
    return spread(rounds * WIDTH, counts)


def build(settings: Settings, draft: Draft) -> Block:
    """The block of a draft."""
    return _Builder(settings, draft).block()


def _find(keys: Indices, wanted: Indices) -> Indices:
    """Where each wanted key stands among the keys, or else its round's shared one does, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    order = np.argsort(keys, kind="stable")
    in_order, found = keys[order], np.full(len(wanted), -1)
    for candidates in (wanted | EVERY_OPTION, wanted):
        at = np.minimum(np.searchsorted(in_order, candidates), len(keys) - 1)
        found = np.where(in_order[at] == candidates, order[at], found)
    return found


class _Builder:
    def __init__(self, settings: Settings, draft: Draft) -> None:
        self.settings, self.draft = settings, draft
        self.rounds = np.arange(len(draft.counts))
        self.firsts = draft.counts.cumsum() - draft.counts  # of each round, among all positions
        offered = self.offered()
        self.is_every_position = offered is None
        self.keys = keys_of_rounds(self.rounds, draft.counts) if offered is None else offered
        self.starts = np.searchsorted(self.keys, np.arange(len(self.rounds) + 1) * WIDTH)
        self.blank_values = self.ineligible_values = 0

    def error(self, problem: str, field: str | None, key: int) -> InputError:
        return InputError(problem, field, self.draft.places.lines.item(key // WIDTH))

    def name(self, key: int) -> str:
        arms, position = self.draft.arms, int(key % WIDTH)
        return quoted(position if arms is None else arms.names[position])

    def offered(self) -> Indices | None:
        """The keys on offer, in order: those listed as eligible, or else those with vectors."""
        draft = self.draft
        parts = [] if draft.eligible is None else [draft.eligible]
        is_settled = np.zeros(len(self.rounds), bool)
        if draft.eligible is not None:
            is_settled[draft.eligible // WIDTH] = True
        for entries in (draft.shared, draft.vectors):
            if entries is not None and entries.keys is not None:
                own = entries.keys[entries.keys % WIDTH != EVERY_OPTION]
                parts.append(own[~is_settled[own // WIDTH]])
                is_settled[own // WIDTH] = True
        if not is_settled.any():
            return None
        others = self.rounds[~is_settled]
        return np.sort(np.concatenate([*parts, keys_of_rounds(others, draft.counts[others])]))

    def where(self, entries: Entries, wanted: Indices) -> Indices:
        """The row of each wanted key among the entries, or -1."""
        rounds = wanted // WIDTH
        if entries.keys is None:
            return np.asarray(self.firsts[rounds] + wanted % WIDTH)
        if np.array_equal(entries.keys, self.rounds * WIDTH + EVERY_OPTION):
            return rounds
        return _find(entries.keys, wanted)

    def vector_rows(self, entries: Entries, wanted: Indices, field: str) -> Indices:
        rows = self.where(entries, wanted)
        if len(lacking := wanted[rows < 0]):
            raise self.error(f"has no vector for {self.name(lacking[0])}", field, lacking[0])
        return rows

    def column(self, entries: Entries, wanted: Indices) -> Column:
        if entries.keys is None and wanted is self.keys and self.is_every_position:
            return Column(entries.values, np.ones(len(wanted), bool))
        rows = self.where(entries, wanted)
        column = Column(zeros(rows.shape, entries.values), rows >= 0)
        column.values[column.present] = entries.values[rows[column.present]]
        return column

    def block(self) -> Block:
        draft = self.draft
        is_chosen = draft.choices != NO_CHOICE
        # A place with no choice is given the round's first option, which nothing reads.
        chosen_keys = self.rounds[:, None] * WIDTH + draft.choices
        chosen_keys = np.where(is_chosen, chosen_keys, self.keys[self.starts[:-1], None])
        at = np.minimum(np.searchsorted(self.keys, chosen_keys), len(self.keys) - 1)
        chosen = np.where(self.keys[at] == chosen_keys, at - self.starts[:-1, None], NOT_OFFERED)
        chosen = np.where(is_chosen, chosen, NO_CHOICE)
        vectors, rows, chosen_rows = self.vectors(chosen_keys.ravel())
        by_option = self.by_option(chosen)
        return Block(
            arms=draft.arms,
            places=draft.places,
            starts=self.starts,
            positions=self.keys % WIDTH,
            rows=rows,
            vectors=vectors,
            choices=draft.choices,
            chosen=chosen,
            chosen_rows=chosen_rows.reshape(chosen.shape),
            rewards=self.rewards(chosen_keys, is_chosen),
            weights=self.weights(),
            forced=draft.forced,
            by_option=by_option,
            by_model={name: self.model_values(x) for name, x in draft.by_model.items()},
            between=draft.between,
            blank_values=self.blank_values,
            ineligible_values=self.ineligible_values,
            ignored=draft.ignored,
            new_names=draft.new_names,
        )

    def vectors(self, chosen_keys: Indices) -> tuple[Array, Indices, Indices]:
        """The vectors, and the row of each option and of each choice."""
        draft, field = self.draft, "actions" if self.draft.arms is None else "contexts"
        rows = self.vector_rows(draft.vectors, self.keys, field)
        chosen_rows = self.vector_rows(draft.vectors, chosen_keys, field)
        self.check_bound()
        if draft.shared is None:
            return draft.vectors.values, rows, chosen_rows
        keys = np.concatenate([self.keys, chosen_keys])
        z = draft.shared.values[self.vector_rows(draft.shared, keys, "shared")]
        x = draft.vectors.values[np.concatenate([rows, chosen_rows])]
        every = np.arange(len(keys))
        return joined([x, z], axis=1), every[: len(rows)], every[len(rows) :]

    def check_bound(self) -> None:
        settings, (keys, vectors) = self.settings, self.draft.vectors
        if settings.L is None:
            return
        is_float32, h = settings.arithmetic == "float32", half_unit(settings.input_decimals)
        if (row := past_bound(vectors, settings.parameters()["L"], is_float32, h)) is not None:
            keys = keys_of_rounds(self.rounds, self.draft.counts) if keys is None else keys
            raise self.error(
                f"a vector is longer than L = {exact_text(settings.L)}", None, keys[row]
            )

    def by_option(self, chosen: Indices) -> dict[str, Column]:
        draft, columns = self.draft, {}
        for name, entries in draft.by_option.items():
            columns[name] = column = self.column(entries, self.keys)
            if name in PER_OPTION:
                given = int(np.count_nonzero(column.present))
                self.ineligible_values += len(entries.values) - given
                if given < len(self.keys):
                    has_some = np.logical_or.reduceat(column.present, self.starts[:-1])
                    self.blank_values += int(np.diff(self.starts)[has_some].sum()) - given
        if (alphas := columns.get("alpha")) and len(negative := self.keys[alphas.values < 0]):
            raise self.error("must not be negative", "alpha", negative[0])
        for name, (values, present) in draft.by_round.items():
            columns[name] = Column.of(values[present], self.starts[:-1][present], len(self.keys))
        if draft.score is not None:
            columns["scores"] = self.with_chosen_scores(columns.get("scores"), draft.score, chosen)
        return columns

    def with_chosen_scores(self, scores: Column | None, score: Column, chosen: Indices) -> Column:
        """Every option's scores, with those that the log gives for its choices alone."""
        given = score.present & (chosen >= 0)
        self.ineligible_values += int(np.count_nonzero(score.present & ~given))
        at, values = (self.starts[:-1, None] + chosen)[given], score.values[given]
        if scores is None:
            return Column.of(values, at, len(self.keys))
        both = scores.present[at] & is_finite(values) & is_finite(scores.values[at])
        if len(unlike := at[both & (scores.values[at] != values)]):
            problem = (
                f"differs from the entry of {self.name(self.keys[unlike[0]])} among the scores"
            )
            raise self.error(problem, "score", self.keys[unlike[0]])
        scores = Column(scores.values.copy(), scores.present.copy())
        is_news = ~scores.present[at] | ~is_finite(values)
        scores.values[at[is_news]], scores.present[at] = values[is_news], True
        return scores

    def rewards(self, chosen_keys: Indices, is_chosen: Mask) -> Column:
        """What each choice paid: its `reward`, or else its entry among the round's `rewards`."""
        given, entries = self.draft.rewards, self.draft.by_option.get("rewards")
        if entries is None:
            return given
        listed = Column(
            *(x.reshape(is_chosen.shape) for x in self.column(entries, chosen_keys.ravel()))
        )
        is_listed = listed.present & is_chosen
        if len(unlike := chosen_keys[is_listed & given.present & (listed.values != given.values)]):
            problem = f"differs from the entry of {self.name(unlike[0])} among the `rewards`"
            raise self.error(problem, "reward", unlike[0])
        has_list = np.ones(len(self.rounds), bool)
        if entries.keys is not None:
            has_list = np.isin(self.rounds, entries.keys // WIDTH)
        if len(lacking := chosen_keys[has_list[:, None] & is_chosen & ~is_listed & ~given.present]):
            raise self.error("has none for the option that is chosen", "rewards", lacking[0])
        return Column(np.where(is_listed, listed.values, given.values), is_listed | given.present)

    def weights(self) -> Array:
        if self.draft.weights is None:
            return np.ones(self.draft.choices.shape)
        weights = self.draft.weights.otherwise(1.0)
        if len(negative := self.rounds[(weights < 0).any(1)]):
            raise self.error("must not be negative", "weight", negative[0] * WIDTH)
        return weights

    def model_values(self, entries: Entries) -> ModelValues:
        keys = (
            keys_of_rounds(self.rounds, self.draft.counts) if entries.keys is None else entries.keys
        )
        return ModelValues(keys // WIDTH, keys % WIDTH, entries.values)
