"""Which reward each decision gets, and when, where rewards have times of their own."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from exact_linucb.errors import counted
from exact_linucb.events.kinds import Places
from exact_linucb.events.rewards import Skipped
from exact_linucb.events.times import NEVER, NO_TIME
from exact_linucb.reals.arrays import Array, Column, Exact, Indices, Mask

# Among equal times, rewards on their decisions' own lines come first, then the others in the
# files' order, and then those that stand in for missing ones.
_OWN_LINE, _MISSING = -(2**61), 2**61


@dataclass
class LateRewards:
    """Rewards that name their decisions by `places.ids`. The columns are by place in the slate."""

    places: Places
    rewards: Column
    weights: Column
    lengths: Indices  # of the slates; -1 for a blank

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def size(self) -> int:
        """About how many numbers it holds."""
        return 3 * self.rewards.values.size + 12 * len(self)

    def take(self, some: Indices) -> "LateRewards":
        columns = self.rewards.take(some), self.weights.take(some)
        return LateRewards(self.places.take(some), *columns, self.lengths[some])

    @staticmethod
    def joined(parts: Sequence["LateRewards"]) -> "LateRewards":
        return LateRewards(
            Places.joined([x.places for x in parts]),
            Column.joined([x.rewards for x in parts]),
            Column.joined([x.weights for x in parts]),
            np.concatenate([x.lengths for x in parts]),
        )


class Claims(NamedTuple):
    """Late rewards, with the decision that each names and its place in the files' order."""

    late: LateRewards
    owners: Indices
    turns: Indices


class Outcomes(NamedTuple):
    """What came of some decisions. `rewards` and `weights` are by place in the slate.

    A reward `is_direct` if it has no time of its own. A decision `is_open` if no reward has come:
    it is `due` at the end of the wait, or NEVER. Updates that are due together come in `turns`.
    """

    rewards: Column
    weights: Array
    due: Indices
    turns: Indices
    is_direct: Mask
    is_open: Mask

    def take(self, some: Indices | slice) -> "Outcomes":
        _, weights, due, turns, is_direct, is_open = self
        others = weights[some], due[some], turns[some], is_direct[some], is_open[some]
        return Outcomes(self.rewards.take(some), *others)


class Decided(NamedTuple):
    """Some decisions, with what their own lines say of their rewards."""

    places: Places
    times: Indices
    numbers: Indices
    lengths: Indices  # of the slates
    rewards: Column
    weights: Array

    def take(self, some: slice) -> "Decided":
        places, times, numbers, lengths, rewards, weights = self
        columns = times[some], numbers[some], lengths[some]
        return Decided(places.take(some), *columns, rewards.take(some), weights[some])


def outcomes(
    decided: Decided,
    claims: Claims | None,
    wait: int | None,
    missing: Exact | None,
    skipped: Counter[Skipped],
) -> Outcomes:
    """A decision gets the first of its rewards that comes neither before it nor after the wait.

    The others are counted in `skipped`. With none, it gets `missing` when the wait is over.
    """
    places, times = decided.places, decided.times
    deadlines = np.full(len(times), NEVER) if wait is None else times + wait

    def is_in_time(own_times: Indices, owners: Indices) -> Mask:
        is_early, is_late = own_times < times[owners], own_times > deadlines[owners]
        skipped["early"] += int(np.count_nonzero(is_early))
        skipped["late"] += int(np.count_nonzero(is_late))
        return np.asarray(~is_early & ~is_late)

    # The rewards on the decisions' own lines.
    own_times = np.full(len(times), NO_TIME)
    if places.reward_times is not None:
        own_times = places.reward_times.ticks
    is_direct = own_times == NO_TIME
    due = np.where(is_direct, times, own_times)
    is_paid = np.asarray(decided.rewards.present.any(axis=1))
    is_paid[is_paid] = is_in_time(due[is_paid], np.flatnonzero(is_paid))
    values, present = decided.rewards.values.copy(), decided.rewards.present & is_paid[:, None]
    weights, turns = decided.weights, _OWN_LINE + decided.numbers

    if claims is not None and claims.late.places.times is not None:
        late, late_times = claims.late, claims.late.places.times.ticks
        valid = np.flatnonzero(late.rewards.present.any(axis=1))
        skipped["blank"] += len(late) - len(valid)
        if len(wrong := valid[late.lengths[valid] != decided.lengths[claims.owners[valid]]]):
            choices = counted(decided.lengths[claims.owners[wrong[0]]], "choice")
            raise late.places.error(f"its decision has {choices}", "reward", wrong[0])
        valid = valid[is_in_time(late_times[valid], claims.owners[valid])]
        valid = valid[np.lexsort((claims.turns[valid], late_times[valid], claims.owners[valid]))]
        firsts = valid[np.diff(claims.owners[valid], prepend=-1) != 0]
        owners = claims.owners[firsts]
        skipped["second"] += len(valid) - len(firsts) + int(np.count_nonzero(is_paid[owners]))
        is_first = ~is_paid[owners] | (late_times[firsts] < due[owners])
        firsts, owners = firsts[is_first], owners[is_first]

        width = values.shape[1]
        values[owners], present[owners] = late.rewards.take(firsts).widened(width)
        given, weights = late.weights.take(firsts).widened(width), weights.astype(values.dtype)
        weights[owners] = np.where(given.present, given.values, weights[owners])
        due[owners], turns[owners] = late_times[firsts], claims.turns[firsts]
        is_paid[owners], is_direct[owners] = True, False

    # With no wait, a missing reward is known to be missing at once.
    is_open = ~is_paid if wait is not None or missing is None else np.zeros(len(times), bool)
    due[is_open], is_direct[is_open] = deadlines[is_open], False
    turns[is_open] = _MISSING + decided.numbers[is_open]
    rewards = Column(values, present)
    if missing is not None:
        rewards = Column(rewards.otherwise(missing), np.ones_like(present))
    return Outcomes(rewards, weights, due, turns, is_direct, is_open)
