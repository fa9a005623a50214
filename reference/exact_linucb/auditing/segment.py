"""A block of events with the state that it starts from: all that it takes to judge it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from exact_linucb.auditing.history import Historian, History
from exact_linucb.events.block import Block
from exact_linucb.events.kinds import Events
from exact_linucb.events.replay import replay
from exact_linucb.kernel.state import State
from exact_linucb.logs.settings import Settings
from exact_linucb.policies.core import make_models
from exact_linucb.policies.widths import Width
from exact_linucb.reals.arrays import Indices
from exact_linucb.reals.reading import to_float
from exact_linucb.ridge.models import Models


@dataclass
class Segment:
    """`models` are exact, and have had the block's restores and none of its other events.

    `past` is filled in by `Timeline.add_history`. A `judge_state` is the judge's own
    from before the block, and the verdict on the block is proved.
    """

    settings: Settings
    width: Width
    events: Events
    models: Models
    has_grown: bool = False  # a hybrid model has gained an arm, here or before
    past: History | None = None
    judge_state: State | None = None

    def models_at(self, decisions: Iterable[int]) -> Iterator[tuple[int, Models]]:
        """The exact models as each of these decisions, which are in order, found them."""
        models, stops = self.models.copy(), list(decisions)
        replayed = replay(replace(self.events, restores=[]), models, stops)
        return ((next(replayed), models) for _ in stops)

    def columns(self, decisions: Indices) -> Indices:
        """Where some decisions' options, and then their probes, stand among all of the block's."""
        tables = self.events.decisions.tables
        firsts = np.cumsum([0, *map(len, tables)])
        own = [x.of_decisions(decisions) + first for x, first in zip(tables, firsts, strict=False)]
        return np.concatenate(own)


class Timeline:
    """Turns the blocks of one log into segments. That takes only sums, so it can run far ahead."""

    def __init__(self, settings: Settings) -> None:
        policy = settings.policy()
        self.settings, self.width, self.lowering = settings, policy.width, policy.lowering
        may_round = settings.arithmetic != "exact"
        self.models = make_models(self.lowering.dimension, policy.lam, self.width, False, may_round)
        self.historian = Historian(to_float(policy.lam))
        self._has_grown = False

    def segment(self, block: Block) -> Segment:
        """The next block's."""
        return self.segment_of(self.lowering.events(block))

    def segment_of(self, events: Events) -> Segment:
        """That of the next events."""
        if events.dimension != self.models.d:
            self.models.widen(events.dimension)
            self._has_grown = True
        for restore in events.restores:
            self.models.restore(restore)
        before = self.models.copy(events.models.tolist())
        self.models.follow(events)
        return Segment(self.settings, self.width, events, before, self._has_grown)

    def add_history(self, segment: Segment, may_compile: bool = True) -> Segment:
        """Call this for each segment in turn. It is apart so that short logs need no Numba."""
        segment.past = self.historian.follow(segment.events, may_compile)
        return segment
