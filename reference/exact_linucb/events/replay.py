"""The one replay: it takes any learner through the events, and stops at the decisions asked for."""

from collections.abc import Iterable, Iterator
from typing import Protocol

import numpy as np

from exact_linucb.events.kinds import (
    DECIDE,
    LEARN,
    SCALE,
    Change,
    Events,
    Learn,
    Learns,
    Restore,
    Scale,
)


class Learner(Protocol):
    """Whatever holds V and b: the exact models, the judge's, a policy's or a faulty port's."""

    def learn(self, events: Learns, /) -> None: ...
    def scale(self, event: Scale, /) -> None: ...
    def restore(self, event: Restore, /) -> None: ...


def replay(events: Events, learner: Learner, stops: Iterable[int]) -> Iterator[int]:
    """Yield each of these decisions once the learner has had the events before it, and no others.

    The stops must be in order. After the last, the learner is given the rest of the events.
    """
    for restore in events.restores:
        learner.restore(restore)
    learns_before = (events.kinds == LEARN).cumsum()
    scales_before = (events.kinds == SCALE).cumsum()
    learns_before_scale = learns_before[events.kinds == SCALE].tolist()
    decisions = np.flatnonzero(events.kinds == DECIDE)
    learned = scaled = 0

    def learn_up_to(count: int) -> None:
        nonlocal learned
        if count > learned:
            learner.learn(events.learns.take(slice(learned, count)))
            learned = count

    def advance(learns: int, scales: int) -> None:
        nonlocal scaled
        for j in range(scaled, scales):
            learn_up_to(learns_before_scale[j])
            learner.scale(events.scales[j])
        scaled = scales
        learn_up_to(learns)

    for i in stops:
        at = decisions[i]
        advance(learns_before.item(at), scales_before.item(at))
        yield i
    advance(len(events.learns.models), len(events.scales))


def replay_all(events: Events, learner: Learner) -> None:
    """Give the learner every event."""
    for _ in replay(events, learner, ()):
        pass


def apply(change: Change, learner: Learner, d: int) -> None:
    """Give one event to a learner whose models have dimension d."""
    if isinstance(change, Learn):
        learner.learn(Learns.of([change], d))
    elif isinstance(change, Scale):
        learner.scale(change)
    else:
        learner.restore(change)
