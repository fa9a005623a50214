"""A stretch of a log as its readers give it, before it is lowered to events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple

from exact_linucb.events.arms import Arm, Arms
from exact_linucb.events.kinds import Places
from exact_linucb.reals.arrays import Array, Column, Exact, Indices, Mask


class Payment(NamedTuple):
    """A late reward, with one number for each place of its decision's slate."""

    line: int
    id: str
    rewards: Sequence[Exact | None]
    weights: Sequence[Exact] | None = None


class Notice(NamedTuple):
    """A line with an `event`. With no `arms`, it concerns every model."""

    line: int
    event: Literal["publish", "discount", "restore", "reset", "add", "remove"]
    arms: Sequence[Arm] | None = None
    factor: Fraction = Fraction(1)
    with_lambda: bool = False
    V: Array | None = None
    b: Array | None = None


OPENING_EVENTS = ("restore", "reset", "add", "remove")  # these come only at a block's start


class ModelValues(NamedTuple):
    """What some rounds report of some models: a theta or a det each. Positions are of arms."""

    rounds: Indices
    positions: Indices
    values: Array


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
