"""A stretch of a log as its readers give it, before it is lowered to events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np

from exact_linucb.events.arms import Arm, Arms
from exact_linucb.events.kinds import NO_CHOICE, NOT_OFFERED, Origin, Places, spread
from exact_linucb.events.times import NO_TIME
from exact_linucb.reals.arrays import Array, Column, Exact, Indices, Mask, joined


class Payment(NamedTuple):
    """A late reward, with one number for each place of its decision's slate."""

    line: int
    id: str
    rewards: Sequence[Exact | None]
    weights: Sequence[Exact] | None = None
    time: int = NO_TIME


class Notice(NamedTuple):
    """A line with an `event`. With no `arms`, it concerns every model."""

    line: int
    event: Literal["publish", "discount", "restore", "reset", "add", "remove"]
    arms: Sequence[Arm] | None = None
    factor: Fraction = Fraction(1)
    with_lambda: bool = False
    V: Array | None = None
    b: Array | None = None
    updates: int = 0  # of a restored model, with the energy, if they are known
    energy: Fraction | None = None
    time: int = NO_TIME


OPENING_EVENTS = ("restore", "reset", "add", "remove")  # these come only at a block's start


class ModelValues(NamedTuple):
    """What some rounds report of some models: a theta or a det each. Positions are of arms."""

    rounds: Indices
    positions: Indices
    values: Array

    def take(self, rounds: Indices) -> "ModelValues":
        """Those of some rounds, which are numbered afresh."""
        order = np.argsort(self.rounds, kind="stable")
        starts, stops = (np.searchsorted(self.rounds[order], rounds, x) for x in ("left", "right"))
        kept, owners = order[spread(starts, stops - starts)], np.arange(len(rounds))
        return ModelValues(owners.repeat(stops - starts), self.positions[kept], self.values[kept])


@dataclass
class Block:
    """Rounds, and the lines between them. Round i offers the options starts[i] to starts[i + 1].

    `arms` are as they stand in its rounds. An option has the position of its arm, or its index
    among the actions, and a row of `vectors`: for `hybrid`, the context and then the shared
    features. The arrays from `choices` to `weights` are by round and place in the slate.
    """

    arms: Arms | None
    places: Places
    starts: Indices
    positions: Indices
    rows: Indices
    vectors: Array
    choices: Indices  # positions, or NO_CHOICE
    chosen: Indices  # among the round's own options, or NO_CHOICE or NOT_OFFERED
    chosen_rows: Indices
    rewards: Column
    weights: Array
    forced: Mask
    by_option: dict[str, Column]  # reported values, `alpha`, `offsets` and a scenario's `rewards`
    by_model: dict[str, ModelValues] = field(default_factory=dict)
    # Each comes after so many of the block's rounds.
    between: list[tuple[int, Payment | Notice]] = field(default_factory=list)
    blank_values: int = 0  # options that lack a value which the round gives for others
    ineligible_values: int = 0
    ignored: Sequence[str] = ()  # fields, columns and kinds of event
    new_names: Sequence[str] = ()  # the fields used that version 1 of the format did not have
    origin: Origin = field(default_factory=lambda: Origin(None))  # of the lines between
    may_wait: bool = True  # whether a late reward may follow a round with an id and no reward

    def __len__(self) -> int:
        return len(self.forced)

    def in_order(self) -> Iterator[int | Payment | Notice]:
        """Each round's index, and the lines between them."""
        done = 0
        for rounds, entry in self.between:
            yield from range(done, rounds)
            yield entry
            done = rounds
        yield from range(done, len(self))

    @property
    def size(self) -> int:
        """About how many numbers it holds."""
        return self.vectors.size + (2 + len(self.by_option)) * len(self.rows) + 24 * len(self)

    def take(self, rounds: Indices) -> "Block":
        """Some of the rounds, in this order, without the lines between them."""
        counts = self.starts[rounds + 1] - self.starts[rounds]
        starts, kept = np.append(0, counts.cumsum()), spread(self.starts[rounds], counts)
        old_rows, chosen = self.rows[kept], self.chosen[rounds]
        is_new = np.diff(old_rows, prepend=-1) != 0  # a round's options often share one vector
        rows = is_new.cumsum() - 1
        chosen_rows = rows[starts[:-1, None] + np.maximum(chosen, 0)]
        not_offered = self.chosen_rows[rounds][chosen == NOT_OFFERED]
        chosen_rows[chosen == NOT_OFFERED] = np.count_nonzero(is_new) + np.arange(len(not_offered))
        return Block(
            self.arms,
            self.places.take(rounds),
            starts,
            self.positions[kept],
            rows,
            self.vectors[np.append(old_rows[is_new], not_offered)],
            self.choices[rounds],
            chosen,
            chosen_rows,
            self.rewards.take(rounds),
            self.weights[rounds],
            self.forced[rounds],
            {name: column.take(kept) for name, column in self.by_option.items()},
            {name: values.take(rounds) for name, values in self.by_model.items()},
        )

    @staticmethod
    def joined(blocks: Sequence["Block"]) -> "Block":
        """The rounds of blocks with the same arms, end to end."""
        width = max(block.choices.shape[1] for block in blocks)
        first_rounds, first_options, first_rows = np.cumsum(
            [(0, 0, 0), *((len(x), len(x.rows), len(x.vectors)) for x in blocks)], axis=0
        ).T

        def slates(arrays: Sequence[Array], blank: int) -> Array:
            padding = [np.full((len(x), width - x.shape[1]), blank, x.dtype) for x in arrays]
            return joined([np.hstack(pair) for pair in zip(arrays, padding, strict=True)])

        def shifted(arrays: Sequence[Indices], firsts: Indices) -> list[Indices]:
            return [array + first for array, first in zip(arrays, firsts, strict=False)]

        by_option, by_model = {}, {}
        for name in dict.fromkeys(name for block in blocks for name in block.by_option):
            blanks = (
                Column.of(x.vectors[:0, 0], x.rows[:0], len(x.rows))
                for x in blocks
                if name not in x.by_option
            )
            by_option[name] = Column.joined([x.by_option.get(name) or next(blanks) for x in blocks])
        for name in dict.fromkeys(name for block in blocks for name in block.by_model):
            pairs = zip(blocks, first_rounds, strict=False)
            given = [(x.by_model[name], first) for x, first in pairs if name in x.by_model]
            by_model[name] = ModelValues(
                np.concatenate([x.rounds + first for x, first in given]),
                np.concatenate([x.positions for x, _ in given]),
                np.concatenate([x.values for x, _ in given]),
            )
        starts = shifted([x.starts[:-1] for x in blocks], first_options)
        return Block(
            blocks[0].arms,
            Places.joined([x.places for x in blocks]),
            np.concatenate([*starts, first_options[-1:]]),
            np.concatenate([x.positions for x in blocks]),
            np.concatenate(shifted([x.rows for x in blocks], first_rows)),
            joined([x.vectors for x in blocks]),
            slates([x.choices for x in blocks], NO_CHOICE),
            slates([x.chosen for x in blocks], NO_CHOICE),
            slates(shifted([x.chosen_rows for x in blocks], first_rows), 0),
            Column.joined([x.rewards for x in blocks]),
            slates([x.weights for x in blocks], 1),
            np.concatenate([x.forced for x in blocks]),
            by_option,
            by_model,
        )
