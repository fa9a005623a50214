"""The rounds of a log in the order in which they are replayed, each with its late rewards.

Rounds are numbered in the order of their times. They are replayed group by group, and within a
group by the time that their model was trained until. Equal ones keep the files' order.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from typing import NamedTuple

import numpy as np

from exact_linucb.errors import InputError, quoted
from exact_linucb.events.block import Block, Notice, Payment
from exact_linucb.events.kinds import Origin, Places
from exact_linucb.events.late import Claims, LateRewards
from exact_linucb.events.times import NO_TIME, Clock, Times
from exact_linucb.logs.times import common_clock
from exact_linucb.reals.arrays import Array, Column, Indices, as_indices, exact_numbers
from exact_linucb.tables import spilling
from exact_linucb.tables.joining import RepeatedIdError, owners
from exact_linucb.tables.spilling import Buckets, Shelf, in_runs


class Bucket(NamedTuple):
    """Consecutive rounds of the replay. The i-th of them is the block's round order[i]."""

    block: Block
    order: Indices
    numbers: Indices
    claims: Claims | None


class TimedNotice(NamedTuple):
    """An event's line. It comes `after` so many rounds, and late rewards have had `turn` lines."""

    notice: Notice
    origin: Origin
    after: int
    turn: int


def _among_rounds(notices: list[TimedNotice], times: Indices, order: Indices) -> list[TimedNotice]:
    """Count the rounds before each by time, and no longer by line. The times are in order."""
    placed = []
    for x in sorted(notices, key=lambda x: x.notice.time):
        first, last = (np.searchsorted(times, x.notice.time, side) for side in ("left", "right"))
        placed.append(x._replace(after=int(first + np.searchsorted(order[first:last], x.after))))
    return placed


def times_of(places: Places, numbers: Indices) -> Indices:
    """In a log with no times, round n is at 2 n, and a line between rounds at an odd time."""
    return 2 * numbers if places.times is None else places.times.ticks


class Ordering:
    """First it takes in every round and reward, and then it gives the buckets."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._rounds, self._rewards = Shelf[Block](stack), Shelf[LateRewards](stack)
        self._round_ids, self._reward_ids = Shelf[Array](stack), Shelf[Array](stack)
        self._times: list[Indices] = []
        self._horizons: list[Indices] = []
        self._groups: list[Array] = []
        self._group_numbers: dict[str, int] = {}
        self._payments: list[LateRewards] = []
        self._turns = 0  # the late rewards on the log's own lines so far
        self.notices: list[TimedNotice] = []  # in order, once the buckets are made
        self.clock: Clock | None = None
        self.rounds = self.late_rewards = self.without_decision = self._size = 0
        self.earlier_claims: Claims | None = None

    def add_rounds(self, blocks: Iterable[Block]) -> None:
        for run in in_runs(map(self._checked, blocks)):
            places = run.places
            if places.times is not None:
                self._times.append(places.times.ticks)
            if places.trained_until is not None:
                self._horizons.append(places.trained_until.ticks)
            if places.groups is not None:
                groups, numbers = places.groups.tolist(), self._group_numbers
                for group in dict.fromkeys(groups):
                    numbers.setdefault(group, len(numbers))
                self._groups.append(np.array(list(map(numbers.__getitem__, groups)), np.int32))
            ids, places.ids = np.full(len(run), None) if places.ids is None else places.ids, None
            self._round_ids.put(ids, 10 * len(ids))
            self._rounds.put(run, run.size)
            self._size += run.size
            self.add_rewards(self._payments)
            self._payments = []
        self.add_rewards(self._payments)

    def add_rewards(self, rewards: Iterable[LateRewards]) -> None:
        for run in in_runs(map(self._timed, rewards)):
            ids, run.places.ids = run.places.ids, None
            assert ids is not None
            self._reward_ids.put(ids, 10 * len(ids))
            self._rewards.put(run, run.size)
            self.late_rewards += len(run)

    def _timed(self, rewards: LateRewards) -> LateRewards:
        self._note_clock(rewards.places, rewards.places.times, "time")
        return rewards

    def _note_clock(self, places: Places, times: Times | None, field: str) -> None:
        try:
            self.clock = common_clock(self.clock, None if times is None else times.clock)
        except InputError as error:
            raise places.error(error.problem, field, 0) if len(places.lines) else error from None

    def _checked(self, block: Block) -> Block:
        """A block's late rewards and events are set aside."""
        places = block.places
        self._note_clock(places, places.times, "time")
        self._note_clock(places, places.reward_times, "reward_time")
        self._note_clock(places, places.trained_until, "trained_until")
        if places.trained_until is not None and places.times is not None:
            is_ahead = places.trained_until.ticks > places.times.ticks
            if is_ahead.any():
                problem = "is after the decision's own time: no model is trained on the future"
                raise places.error(problem, "trained_until", int(is_ahead.argmax()))
        self._set_other_lines_aside(block)
        self.rounds += len(block)
        return block

    def _set_other_lines_aside(self, block: Block) -> None:
        origin, has_times = block.origin, block.places.times is not None
        payments, ticks = [], []
        for rounds, entry in block.between:
            if has_times and entry.time == NO_TIME:
                problem = "is missing: with --time, every line needs one"
                raise InputError(problem, "time", entry.line, origin.name).at(unit=origin.unit)
            if isinstance(entry, Notice):
                self.notices.append(TimedNotice(entry, origin, self.rounds + rounds, self._turns))
            else:
                payments.append(entry)
                ticks.append(entry.time if has_times else 2 * (self.rounds + rounds) + 1)
                self._turns += 1
        if payments:
            self._payments.append(_late_rewards(block, payments, ticks))

    def buckets(self, earlier_ids: Sequence[str | None]) -> Iterator[Bucket]:
        """`earlier_ids` are those of the decisions that a starting state holds.

        Their claims are in `earlier_claims` once this has returned.
        """
        found = self._owners(np.array(earlier_ids, object))
        numbers, ranks = self._numbers_and_ranks()
        width = max(1, self.rounds * spilling.RUN_NUMBERS // max(self._size, 1))
        rounds, rewards = (
            Buckets[Block](width, self._stack),
            Buckets[LateRewards](width, self._stack),
        )

        start, earlier = 0, []
        for late in self._rewards:
            turns, own = np.arange(start, start + len(late)), found[start : start + len(late)]
            self.without_decision += int(np.count_nonzero(own < 0))
            if len(some := np.flatnonzero(own >= self.rounds)):
                earlier.append(Claims(late.take(some), own[some] - self.rounds, turns[some]))
            is_of_today = (own >= 0) & (own < self.rounds)
            rewards.deal(
                late, np.where(is_of_today, ranks[np.where(is_of_today, own, 0)], -1), turns
            )
            start += len(late)
        if earlier:
            parts, *columns = zip(*earlier, strict=True)
            self.earlier_claims = Claims(LateRewards.joined(parts), *map(np.concatenate, columns))

        start = 0
        for run, ids in zip(self._rounds, self._round_ids, strict=True):
            run.places.ids, own_rounds = ids, slice(start, start + len(run))
            rounds.deal(run, ranks[own_rounds], numbers[own_rounds])
            start += len(run)
        for shelf in (self._rounds, self._round_ids, self._rewards, self._reward_ids):
            shelf.clear()
        return _each_bucket(rounds, rewards)

    def _numbers_and_ranks(self) -> tuple[Indices, Indices]:
        """Of each round, in the files' order: its number, and its place in the replay."""
        order = np.arange(self.rounds)
        if self._times:
            times = _emptied(self._times)
            order = np.argsort(times, kind="stable")
            if self.notices:
                self.notices = _among_rounds(self.notices, times[order], order)
            del times  # it is long
        ranks = _places_in(order)
        numbers = ranks + 1
        if keys := [_emptied(x)[order] for x in (self._horizons, self._groups) if x]:
            ranks = _places_in(order[np.lexsort(keys)])
        return numbers, ranks

    def _owners(self, earlier_ids: Array) -> Indices:
        if not self.late_rewards:
            return np.empty(0, np.intp)
        try:
            return owners(chain(self._round_ids, [earlier_ids]), self._reward_ids)
        except RepeatedIdError as error:
            first, second = error.args
        if first >= self.rounds:
            raise InputError("two of the decisions that wait in the state have one id", "--state")
        places, where = self._place_of(first), "the starting state"
        if second < self.rounds:
            origin = places.origin(0)
            where = ", ".join(filter(None, [origin.name, f"{origin.unit} {places.lines[0]:,}"]))
            places = self._place_of(second)
        assert places.ids is not None
        problem = f"{quoted(places.ids[0])} is also the id of a decision in {where}"
        raise places.error(f"{problem}: which of them does a reward belong to?", "id", 0)

    def _place_of(self, serial: int) -> Places:
        for run, ids in zip(self._rounds, self._round_ids, strict=True):
            if serial < len(run):
                run.places.ids = ids
                break
            serial -= len(run)
        return run.places.take(slice(serial, serial + 1))


def _emptied(parts: list[Array]) -> Array:
    """The parts end to end. They are let go of, since they are long."""
    whole = np.concatenate(parts)
    parts.clear()
    return whole


def _places_in(order: Indices) -> Indices:
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


def _each_bucket(rounds: Buckets[Block], rewards: Buckets[LateRewards]) -> Iterator[Bucket]:
    k = 0
    while (found := rounds.get(k)) is not None:
        first, claims = k * rounds.width, None
        order = _places_in(found.ranks - first)
        if (late := rewards.get(k)) is not None:
            claims = Claims(late.rows, late.ranks - first, late.numbers)
        yield Bucket(found.rows, order, found.numbers[order], claims)
        k += 1


def _late_rewards(block: Block, payments: list[Payment], ticks: list[int]) -> LateRewards:
    """Some of the lines between a block's rounds, which have these times."""
    lengths = as_indices([len(x.rewards) for x in payments])

    def column(lists: Sequence[Sequence[object]]) -> Column:
        width = int(lengths.max())
        given = {i * width + j: x for i, some in enumerate(lists) for j, x in enumerate(some)}
        values = exact_numbers(list(given.values()))  # type: ignore[arg-type]
        if block.rewards.values.dtype == object:
            values = values.astype(object)
        flat = Column.of(values, as_indices(list(given)), len(lists) * width)
        return Column(*(part.reshape(-1, width) for part in flat))

    places = Places(
        as_indices([x.line for x in payments]),
        np.array([x.id for x in payments], object),
        Times(as_indices(ticks), None),
        origins=np.full(len(payments), block.origin, object),
    )
    rewards, weights = (
        column([x.rewards for x in payments]),
        column([x.weights or () for x in payments]),
    )
    return LateRewards(places, rewards, weights, lengths)
