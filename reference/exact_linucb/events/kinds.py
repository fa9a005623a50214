"""The four kinds of event: decide, learn, scale and restore. They travel as arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from exact_linucb.errors import InputError
from exact_linucb.events.arms import Arm
from exact_linucb.events.times import Times
from exact_linucb.reals.arrays import (
    Array,
    Column,
    Exact,
    Indices,
    Mask,
    exact_numbers,
    joined,
    stacked,
)

DECIDE, LEARN, SCALE = range(3)
EVERY_MODEL = -1
NO_CHOICE = -1  # pads a short slate
NOT_OFFERED = -2

PER_OPTION = ("scores", "predicted", "bonus")
REPORTED = (*PER_OPTION, "rho", "beta", "theta", "det")


class Learn(NamedTuple):
    """V gains w a a', and b gains w X a. `round` is the decision that it comes from, or 0."""

    model: int
    a: Array
    X: Exact
    w: Exact = 1.0
    round: int = 0


class Scale(NamedTuple):
    """b and V - lambda I, or with lambda the whole of V, are multiplied by the factor."""

    model: int
    factor: Fraction
    with_lambda: bool


class Restore(NamedTuple):
    """The model is given V and b. With none it is untrained again, and may be EVERY_MODEL.

    `updates` and `energy`, the weighted sum of the squared rewards, are given if they are known.
    """

    model: int
    V: Array | None = None
    b: Array | None = None
    updates: int = 0
    energy: Fraction | None = None
    line: int | None = None


Change = Learn | Scale | Restore


class Learns(NamedTuple):
    """Many Learn events in order."""

    models: Indices
    vectors: Array
    rewards: Array
    weights: Array
    rounds: Indices

    @staticmethod
    def of(events: Sequence[Learn], d: int) -> "Learns":
        return Learns(
            np.array([x.model for x in events], dtype=np.intp),
            stacked([x.a for x in events], d),
            exact_numbers([x.X for x in events]),
            exact_numbers([x.w for x in events]),
            np.array([x.round for x in events], dtype=np.intp),
        )

    def take(self, some: slice | Indices | Mask) -> "Learns":
        models, vectors, rewards, weights, rounds = self
        return Learns(models[some], vectors[some], rewards[some], weights[some], rounds[some])

    @staticmethod
    def joined(parts: Sequence["Learns"]) -> "Learns":
        return Learns(*map(joined, zip(*parts, strict=True)))

    def each(self) -> Iterator[Learn]:
        numbers = self.rewards.tolist(), self.weights.tolist(), self.rounds.tolist()
        return map(Learn, self.models.tolist(), self.vectors, *numbers)


def by_model(models: Indices) -> Iterator[tuple[int, Indices]]:
    """Each model that is named, with the places that name it, in order."""
    order = np.argsort(models, kind="stable")
    distinct, starts = np.unique(models[order], return_index=True)
    bounds = pairwise([*starts.tolist(), len(order)])
    return zip(distinct.tolist(), (order[start:stop] for start, stop in bounds), strict=True)


def spread(starts: Indices, counts: Indices) -> Indices:
    """The runs of so many consecutive numbers from each start, end to end."""
    ends = counts.cumsum()
    return np.asarray(np.arange(counts.sum()) + (starts - (ends - counts)).repeat(counts))


@dataclass
class Options:
    """The options of many decisions. Those of decision i run from starts[i] to starts[i + 1].

    An option's score is that of vectors[row] under its model, with its alpha, plus its offset.
    Its position is that of its arm, or its index among the actions.
    """

    starts: Indices
    positions: Indices
    models: Indices
    rows: Indices
    vectors: Array
    alphas: Array
    offsets: Array
    reported: dict[str, Column]

    def __len__(self) -> int:
        return len(self.models)

    @property
    def counts(self) -> Indices:
        """How many options each decision has."""
        return np.diff(self.starts)

    def of_decision(self, i: int) -> slice:
        return slice(self.starts.item(i), self.starts.item(i + 1))

    def of_decisions(self, decisions: Indices) -> Indices:
        starts = self.starts[decisions]
        return spread(starts, self.starts[decisions + 1] - starts)

    def take(self, decisions: Indices) -> "Options":
        """The options of some of the decisions."""
        kept = self.of_decisions(decisions)
        used, rows = np.unique(self.rows[kept], return_inverse=True)
        counts = self.starts[decisions + 1] - self.starts[decisions]
        return Options(
            np.append(0, counts.cumsum()),
            self.positions[kept],
            self.models[kept],
            rows,
            self.vectors[used],
            self.alphas[kept],
            self.offsets[kept],
            {name: column.take(kept) for name, column in self.reported.items()},
        )


@dataclass(frozen=True)
class Origin:
    """A file, and what it numbers. A table in memory has no name."""

    name: str | None
    unit: Literal["line", "row"] = "line"


@dataclass
class Places:
    """Where and when each of some rounds was logged."""

    lines: Indices
    ids: Array | None = None  # objects: text, or None
    times: Times | None = None
    groups: Array | None = None  # objects: text
    origins: Array | None = None  # objects: an Origin each
    trained_until: Times | None = None
    reward_times: Times | None = None  # of the rewards on the rounds' own lines

    def take(self, rounds: Indices | slice) -> "Places":
        columns = {name: x[rounds] for name, x in vars(self).items() if x is not None}
        return replace(self, **columns)

    @staticmethod
    def joined(parts: Sequence["Places"]) -> "Places":
        """End to end. What only some of the parts have is blank in the others."""
        sizes = [len(part.lines) for part in parts]
        columns: dict[str, Times | Array] = {}
        for name in vars(parts[0]):
            given = [getattr(part, name) for part in parts]
            if any(isinstance(x, Times) for x in given):
                columns[name] = Times.joined(given, sizes)
            elif any(x is not None for x in given):
                pairs = zip(given, sizes, strict=True)
                columns[name] = np.concatenate(
                    [np.full(n, None) if x is None else x for x, n in pairs]
                )
        return Places(**columns)  # type: ignore[arg-type]

    def origin(self, i: int) -> Origin:
        return Origin(None) if self.origins is None else self.origins[i]

    def error(self, problem: str, field: str | None, i: int) -> InputError:
        """An error in round i, with its file and its line or row."""
        error = InputError(problem, field, self.lines.item(i))
        if self.origins is None:
            return error
        return error.at(source=self.origins[i].name, unit=self.origins[i].unit)


@dataclass
class Decisions:
    """Many Decide events. `choices` and `chosen` are by decision and place in the slate.

    `choices` has positions. `chosen` counts among the decision's own options, or is NOT_OFFERED.
    A decision's rho and beta are reported on its first option. `probes` are options that were not
    on offer: unit vectors e_i, which carry a model's reported det, and theta_i as a prediction.
    """

    numbers: Indices  # of the rounds, from 1
    places: Places
    arms: Sequence[Arm] | None
    options: Options
    probes: Options | None
    choices: Indices
    chosen: Indices
    forced: Mask

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def tables(self) -> list[Options]:
        """The options, and the probes if there are any."""
        return [self.options] if self.probes is None else [self.options, self.probes]

    def name(self, position: int) -> Arm:
        """An arm's name, or an action's index."""
        return self.arms[position] if self.arms else position

    def take(self, decisions: Indices) -> "Decisions":
        """Some of the decisions, in order."""
        return Decisions(
            self.numbers[decisions],
            self.places.take(decisions),
            self.arms,
            self.options.take(decisions),
            None if self.probes is None else self.probes.take(decisions),
            self.choices[decisions],
            self.chosen[decisions],
            self.forced[decisions],
        )


@dataclass
class Events:
    """A stretch of a log. The restores come first, and then the others in the order of `kinds`."""

    kinds: Indices
    decisions: Decisions
    learns: Learns
    scales: list[Scale] = field(default_factory=list)
    restores: list[Restore] = field(default_factory=list)

    @property
    def dimension(self) -> int:
        return int(self.learns.vectors.shape[1])

    @cached_property
    def models(self) -> Indices:
        """Every model that is scored, updated or scaled on its own."""
        scaled = np.array([x.model for x in self.scales if x.model != EVERY_MODEL], dtype=np.intp)
        named = [self.learns.models, scaled, *(x.models for x in self.decisions.tables)]
        return np.flatnonzero(np.bincount(np.concatenate(named)))
