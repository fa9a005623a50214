"""The decisions that a saved state holds, to and from the arrays of a timed replay."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from exact_linucb.events.kinds import Learn, Learns, Places
from exact_linucb.events.late import Decided
from exact_linucb.events.rewards import Played
from exact_linucb.events.times import NO_TIME, Times
from exact_linucb.events.timing import Updates
from exact_linucb.reals.arrays import Column, as_indices, fractions
from exact_linucb.tables.state import Unlearned


def as_arrays(decisions: Sequence[Unlearned], d: int, is_exact: bool) -> tuple[Decided, Learns]:
    """The decisions, and an update for every place of the widest slate.

    In a log with no times, they and their rewards come before every round.
    """
    lengths = as_indices([len(x.slate) for x in decisions])
    width = int(lengths.max())
    places = [
        x.slate[j] if j < len(x.slate) else x.slate[0] for x in decisions for j in range(width)
    ]
    played = Learns.of([Learn(k, a, 0.0 if X is None else X, w) for k, a, X, w in places], d)
    if is_exact or object in (played.rewards.dtype, played.weights.dtype):
        played = played._replace(
            rewards=fractions(played.rewards), weights=fractions(played.weights)
        )
    is_paid = np.array([x.reward is not None for x in places]).reshape(-1, width)
    reward_times = [NO_TIME if x.reward_time is None else x.reward_time for x in decisions]
    decided = Decided(
        Places(
            np.zeros(len(decisions), np.intp),
            np.array([x.id for x in decisions], object),
            reward_times=Times(as_indices(reward_times), None),
        ),
        as_indices([x.time or 0 for x in decisions]),
        np.arange(-len(decisions), 0),
        lengths,
        Column(played.rewards.reshape(-1, width), is_paid),
        played.weights.reshape(-1, width),
    )
    return decided, played


def from_arrays(updates: Updates, has_times: bool) -> Iterator[Unlearned]:
    """A reward that only stands in for a missing one is left out: the real one may yet come."""
    learns = list(updates.learns.each())
    for _, own in groupby(range(len(learns)), updates.turns.item):
        rows = list(own)
        first, is_open = rows[0], updates.is_open[rows[0]]
        slate = []
        for i in rows:
            model, a, X, w, _ = learns[i]
            slate.append(Played(model, a, X if updates.is_paid[i] and not is_open else None, w))
        time = updates.decided.item(first) if has_times else None
        reward_time = updates.due.item(first) if has_times and not is_open else None
        yield Unlearned(updates.ids[first], time, reward_time, slate)
