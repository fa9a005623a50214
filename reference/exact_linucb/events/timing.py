"""Times, lowered to events: each update is placed before the first decision that sees it.

A decision sees the rewards whose time is before its horizon. That is its own time; with a period
of retraining, the last multiple of the period; or the time that its model was trained until.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from exact_linucb import limits
from exact_linucb.events.block import Block
from exact_linucb.events.kinds import DECIDE, LEARN, Change, Decisions, Events, Learns, Places
from exact_linucb.events.late import Decided, Outcomes
from exact_linucb.events.lowering import Lowering
from exact_linucb.events.times import NEVER
from exact_linucb.reals.arrays import Array, Indices, Mask


class Timing(NamedTuple):
    """Lengths of time are in ticks. With `is_lagging`, each decision has a `trained_until`."""

    wait: int | None = None
    period: int | None = None
    is_lagging: bool = False

    @property
    def sets_batches(self) -> bool:
        return self.period is not None or self.is_lagging

    def horizons(self, places: Places, times: Indices) -> Indices:
        if places.trained_until is not None:
            return places.trained_until.ticks
        return times if self.period is None else times // self.period * self.period


class Updates(NamedTuple):
    """One for each place of some decisions' slates. It is learned only if it `is_paid`."""

    learns: Learns
    is_paid: Mask
    due: Indices
    turns: Indices
    is_open: Mask
    forced: Mask
    decided: Indices  # the decision's time
    ids: Array

    @staticmethod
    def of(played: Learns, decided: Decided, outcomes: Outcomes, forced: Mask) -> "Updates":
        """`played` has every place of the widest slate, for each decision."""
        width, ids = outcomes.weights.shape[1], decided.places.ids
        ids = np.full(len(forced), None) if ids is None else ids
        rewards, weights = outcomes.rewards.values.ravel(), outcomes.weights.ravel()
        by_decision = outcomes.due, outcomes.turns, outcomes.is_open, forced, decided.times, ids
        columns: list[Array] = [column.repeat(width) for column in by_decision]
        updates = Updates(
            played._replace(rewards=rewards, weights=weights),
            outcomes.rewards.present.ravel(),
            *columns,
        )
        is_place = np.arange(width) < decided.lengths[:, None]
        return updates if is_place.all() else updates.take(is_place.ravel())

    def take(self, some: Indices | Mask | slice) -> "Updates":
        return Updates(self.learns.take(some), *(column[some] for column in self[1:]))  # type: ignore[arg-type]

    @staticmethod
    def joined(parts: Sequence["Updates"]) -> "Updates":
        if len(parts) == 1:
            return parts[0]
        learns, *columns = zip(*parts, strict=True)
        return Updates(Learns.joined(learns), *map(np.concatenate, columns))


class Arrivals(NamedTuple):
    """Updates in order. Each is `after` so many of a block's decisions, and may close a batch."""

    updates: Updates
    after: Indices
    closes: Mask


class TimedLowering:
    """Follows one set of models. Its decisions must come in the order of their horizons.

    With `keeps_open`, a decision whose reward may yet come is kept, to be saved for the next audit.
    """

    def __init__(self, lowering: Lowering, timing: Timing, keeps_open: bool) -> None:
        self.lowering, self._timing, self._keeps_open = lowering, timing, keeps_open
        self._queues: list[Updates] = []  # each in the order of `due`

    def hold(self, updates: Updates) -> None:
        """Keep updates until they are due."""
        may_come = updates.due != NEVER
        if self._keeps_open:
            may_come |= np.not_equal(updates.ids, None)  # type: ignore[call-overload]
        if not may_come.all():
            self.count(updates.take(~may_come))
        if len(kept := np.flatnonzero(may_come)):
            self._queues.append(updates.take(kept[np.argsort(updates.due[kept], kind="stable")]))
        waiting = sum(len(queue.due) for queue in self._queues)
        limits.check("the number of updates that wait", waiting, limits.WAITING_UPDATES)

    def held(self) -> Updates | None:
        """The updates that no decision has seen, in the order in which they are due."""
        if not self._queues:
            return None
        updates = Updates.joined(self._queues)
        return updates.take(np.lexsort((updates.turns, updates.due)))

    def count(self, updates: Updates) -> None:
        """Count them in the log's coverage."""
        learns = updates.learns
        self.lowering.rewards.count_at_once(
            learns.rounds, updates.forced, updates.is_paid, learns.rewards, learns.weights
        )

    def events(self, block: Block, decided: Decided, outcomes: Outcomes) -> tuple[Events, Arrivals]:
        """The events of the next decisions, and the updates among them."""
        decisions = self.lowering.decisions(block, decided.numbers)
        played = self.lowering.played(block, decided.numbers)
        updates = Updates.of(played, decided, outcomes, block.forced)
        is_direct = outcomes.is_direct.repeat(decided.lengths) & (not self._timing.sets_batches)
        own_decisions = np.arange(len(block)).repeat(decided.lengths)
        if not is_direct.all():
            self.hold(updates.take(~is_direct) if is_direct.any() else updates)
            updates = updates.take(is_direct)

        horizons = self._timing.horizons(block.places, decided.times)
        seen = self._release(horizons.item(-1))
        after = [np.searchsorted(horizons, part.due, side="right") for part in seen]
        arrivals = self._in_order([updates, *seen], [own_decisions[is_direct] + 1, *after])
        return self._scheduled(decisions, arrivals), arrivals

    def before_notice(self, empty: Block, time: int, turn: int) -> tuple[Events, Arrivals] | None:
        """The updates that are due before an event's line, which has this time and turn."""
        if not (seen := self._release(time + 1)):
            return None
        updates = Updates.joined(seen)
        is_later = (updates.due == time) & (updates.turns >= turn)
        self.hold(updates.take(is_later))
        updates = updates.take(~is_later)
        updates = updates.take(np.lexsort((updates.turns, updates.due)))
        arrivals = self._in_order([updates], [np.zeros(len(updates.due), np.intp)])
        return self._scheduled(self.lowering.decisions(empty, np.arange(0)), arrivals), arrivals

    def _release(self, horizon: int) -> list[Updates]:
        """Take out the updates that are due before a time."""
        cuts = [int(np.searchsorted(queue.due, horizon)) for queue in self._queues]
        pairs = list(zip(self._queues, cuts, strict=True))
        # What is left is copied: a view would keep its whole block in memory.
        self._queues = [
            queue.take(np.arange(cut, len(queue.due))) if cut else queue
            for queue, cut in pairs
            if cut < len(queue.due)
        ]
        return [queue.take(slice(cut)) for queue, cut in pairs if cut]

    def _in_order(self, parts: list[Updates], places: list[Indices]) -> Arrivals:
        updates, after = Updates.joined(parts), np.concatenate(places)
        self.count(updates)
        if len(parts) > 1 or not updates.is_paid.all():
            order = np.lexsort((updates.turns, updates.due, after))
            order = order[updates.is_paid[order]]
            updates, after = updates.take(order), after[order]
        batches = after if self._timing.period is None else updates.due // self._timing.period
        closes = np.ones(len(after), bool)
        closes[:-1] = batches[1:] != batches[:-1]
        return Arrivals(updates, after, closes & self._timing.sets_batches)

    def _scheduled(self, decisions: Decisions, arrivals: Arrivals) -> Events:
        (updates, after, closes), schedule = arrivals, self.lowering.schedule
        if schedule.is_plain or (self._timing.sets_batches and schedule.only_waits):
            kinds = np.full(len(decisions) + len(after), DECIDE)
            kinds[after + np.arange(len(after))] = LEARN
            return Events(kinds, decisions, updates.learns)
        stream: list[Change | None] = []
        done = 0
        for update, place, is_last in zip(
            updates.learns.each(), after.tolist(), closes, strict=True
        ):
            stream += [None] * (place - done) + schedule.add(update)
            done = place
            if is_last:
                stream += schedule.publish()
        stream += [None] * (len(decisions) - done)
        return self.lowering.events_of(stream, decisions)
