"""The events of a whole audit: from its starting state, through its rounds, to what it saves."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import pairwise

import numpy as np

from exact_linucb.errors import InputError
from exact_linucb.events.block import Block
from exact_linucb.events.kinds import EVERY_MODEL, Events, Restore
from exact_linucb.events.late import Claims, Decided, Outcomes, outcomes
from exact_linucb.events.lowering import Lowering
from exact_linucb.events.rewards import Waiting
from exact_linucb.events.schedule import Schedule
from exact_linucb.events.times import NO_TIME, Clock, time_text
from exact_linucb.events.timing import Arrivals, TimedLowering, Timing, Updates
from exact_linucb.files import writing_whole
from exact_linucb.logs.building import pieces
from exact_linucb.logs.log import Log
from exact_linucb.logs.rewardtable import RewardTables
from exact_linucb.logs.times import UNITS, common_clock, length_in_ticks
from exact_linucb.reals.arrays import Indices
from exact_linucb.ridge.models import Models
from exact_linucb.tables.ordering import Bucket, Ordering, TimedNotice, times_of
from exact_linucb.tables.request import Request
from exact_linucb.tables.savedlog import SavedLog
from exact_linucb.tables.state import GroupStart, StateWriter, StoredState, Unlearned
from exact_linucb.tables.unlearned import as_arrays, from_arrays


class Course:
    """The caller gives `models` each of the events before it asks for the next.

    The files that it saves take their names when `stack` closes with no error.
    """

    def __init__(
        self,
        request: Request,
        log: Log,
        state: StoredState | None,
        lowering: Lowering,
        models: Models,
        stack: ExitStack,
    ) -> None:
        self._request, self._settings, self._state, self._stack = (
            request,
            log.settings,
            state,
            stack,
        )
        self._lowering, self._models = lowering, models
        self._columns = log.columns or {}
        self.reward_tables = RewardTables(request.names, log.settings.arithmetic, request.encoding)
        self.assumed: dict[str, str] = {}
        if state is not None and "tolerance" in state.defaults.keys() - request.settings.keys():
            self.assumed["tolerance"] = "1e-3 unless the log gives one: the state is in float32"
        self._clock: Clock | None = None
        self.late_rewards = 0
        self._restores: list[Restore] = []  # that the next events open with
        self._check()
        self._saved_log = self._saved_state = None
        if request.save_log is not None:
            file = stack.enter_context(writing_whole(request.save_log))
            self._saved_log = SavedLog(file, log.settings, request.is_ordered)
        if request.save_state is not None:
            self._state_file = stack.enter_context(writing_whole(request.save_state))
            self._saved_state = StateWriter(log.settings)

    def _check(self) -> None:
        request, variant, state = self._request, self._lowering.variant, self._state
        if request.sets_batches and variant.batch != "manual":
            raise InputError("excludes --retrain and --trained-until", "batch")
        if request.names.trained_until and (variant.discount != 1 or variant.window):
            problem = "cannot be combined with a discount or a window"
            raise InputError(
                f"{problem}: the batches of servers that lag are not known", "--trained-until"
            )
        if request.rewards or request.names.reward_time:
            self._need_wait()
        if state is not None and state.is_saved_audit:
            was_grouped, was_timed = None not in state.groups, state.clock is not None
            for name, was in ("group", was_grouped), ("time", was_timed):
                if was != (getattr(request.names, name) is not None):
                    problem = f"this state was saved {'with' if was else 'without'} --{name}"
                    raise InputError(
                        f"{problem}, and the next audit must be the same", source=state.name
                    )

        if state is not None:  # a state that does not fit is refused before a long log is read
            state.start(next(iter(state.groups), None), self._settings, self._lowering)

    def _need_wait(self) -> None:
        if self._lowering.rewards.missing is not None and self._request.wait is None:
            problem = "where rewards come late, a number needs --wait, and --time"
            raise InputError(f"{problem}: how long does the system wait for one?", "missing_reward")

    def events(self, blocks: Iterable[Block]) -> Iterator[Events]:
        yield from self._in_order(blocks) if self._request.is_ordered else self._as_logged(blocks)
        if self._saved_state is not None:
            self._state_file.write(self._saved_state.encode(self._clock))

    def _start(self, group: str | None, has_unlearned: bool) -> list[Restore]:
        """Give the schedule what a group starts with, and return its models."""
        lowering, start = self._lowering, GroupStart()
        if self._state is not None:
            start = self._state.start(group, self._settings, lowering)
        if self._saved_log is not None:
            self._saved_log.start(start, lowering, has_unlearned)
        lowering.schedule = Schedule(lowering.variant)
        lowering.schedule.waiting += start.waiting
        lowering.schedule.remembered += start.remembered
        return start.restores

    def _earlier(self) -> dict[str | None, list[Unlearned]]:
        """By group, the decisions that the state holds."""
        state = self._state
        if state is None or not state.is_saved_audit:
            return {}
        return {name: state.unlearned(name, self._lowering) for name in state.groups}

    # In the files' order

    def _as_logged(self, blocks: Iterable[Block]) -> Iterator[Events]:
        lowering, earlier = self._lowering, self._earlier().get(None, [])
        self._restores = list(self._start(None, bool(earlier)))
        # They count as forced, since they are not this audit's to ask about.
        lowering.rewards.pending |= {str(x.id): Waiting(0, True, x.slate) for x in earlier}
        for block in blocks:
            events = self._lowered(block)
            if self._restores and events.dimension != self._models.d:
                problem = "a hybrid model cannot gain an arm before its first round"
                raise InputError(problem, "--state")
            yield self._with_restores(events)
        if self._saved_state is not None:
            pending = lowering.rewards.pending.items()
            unlearned = [Unlearned(name, None, None, x.slate) for name, x in pending]
            self._saved_state.add(None, lowering, self._models, None, unlearned)

    # By time, and group by group

    def _in_order(self, blocks: Iterable[Block]) -> Iterator[Events]:
        request, ordering = self._request, Ordering(self._stack)
        ordering.add_rounds(blocks)
        ordering.add_rewards(self.reward_tables.read(request.rewards))
        if not ordering.rounds:
            return
        self._check_notices(ordering.notices)
        self.late_rewards = ordering.late_rewards
        if ordering.late_rewards:
            self._need_wait()
        if request.names.weight and not (
            self.reward_tables.has_weights or "weight" in self._columns
        ):
            raise InputError("neither the decisions nor the rewards have this column", "--weight")
        timing, earlier = self._timing(ordering.clock), self._earlier()
        buckets = ordering.buckets([x.id for decisions in earlier.values() for x in decisions])
        self._lowering.rewards.skipped["no decision"] += ordering.without_decision
        held = self._settled(earlier, ordering.earlier_claims, timing)

        notices, cuts = deque(ordering.notices), [x.after for x in ordering.notices]
        timed, group, horizon = None, None, NO_TIME
        for block, decided, paid in (x for y in buckets for x in self._pieces(y, timing, cuts)):
            own = None if block.places.groups is None else block.places.groups[0]
            horizons = timing.horizons(block.places, decided.times)
            if timed is None or own != group:
                if timed is not None:
                    self._finish(group, timed, horizon)
                    self._restores = [Restore(EVERY_MODEL)]
                self._check_is_later(own, block, horizons)
                self._restores += self._start(own, held.get(own) is not None)
                timed, group = self._timed(timing, held.pop(own, None)), own
            while notices and notices[0].after < decided.numbers[0]:
                yield from self._notice(notices.popleft(), timed, block)
            horizon = horizons.item(-1)
            yield self._saved(block, *timed.events(block, decided, paid))
        assert timed is not None
        for notice in notices:
            yield from self._notice(notice, timed, block)
        self._finish(group, timed, horizon)
        self._finish_idle_groups(held, timing)

    def _saved(self, block: Block, events: Events, arrivals: Arrivals) -> Events:
        """Write the events to the saved log. A group's first ones get its starting state."""
        if self._saved_log is not None:
            numbers = events.decisions.numbers
            self._saved_log.add_ordered(block, numbers, arrivals, self.late_rewards > 0)
        return self._with_restores(events)

    def _with_restores(self, events: Events) -> Events:
        events.restores, self._restores = self._restores + events.restores, []
        return events

    def _check_notices(self, notices: Iterable[TimedNotice]) -> None:
        is_plain = self._request.names.group is None and not self._request.sets_batches
        for notice, origin, *_ in notices:
            if notice.event in ("add", "remove") or not is_plain:
                flags = "--time" if is_plain else "--group, --retrain or --trained-until"
                error = InputError(f"`{notice.event}` cannot be combined with {flags}", "event")
                raise error.at(line=notice.line, source=origin.name, unit=origin.unit)

    def _notice(self, line: TimedNotice, timed: TimedLowering, block: Block) -> Iterator[Events]:
        """An event's line, after the updates that are due before it."""
        empty = block.take(np.arange(0))
        if earlier := timed.before_notice(empty, line.notice.time, line.turn):
            yield self._saved(empty, *earlier)
        empty.between, empty.origin = [(0, line.notice)], line.origin
        yield self._with_restores(self._lowered(empty))

    def _lowered(self, block: Block) -> Events:
        """The events of a block whose lines are in order."""
        try:
            events = self._lowering.events(block)
        except InputError as error:
            raise error.at(source=block.origin.name, unit=block.origin.unit) from None
        if self._saved_log is not None:
            self._saved_log.add(block)
        return events

    def _timing(self, clock: Clock | None) -> Timing:
        request, state = self._request, self._state
        try:
            self._clock = common_clock(clock, state.clock if state else None)
        except InputError as error:
            raise error.at(source=state.name if state else None) from None
        wait, period = (
            None if length is None else length_in_ticks(length, clock, flag)
            for length, flag in ((request.wait, "--wait"), (request.retrain, "--retrain"))
        )
        if period == 0:
            raise InputError("must be longer than 0", "--retrain")
        if clock in UNITS and request.names.time_unit is None and (wait or period):
            self.assumed["time_unit"] = str(clock)
        if clock == "local" and (wait or period):
            self.assumed["time_zone"] = "UTC"
        return Timing(wait, period, request.names.trained_until is not None)

    def _outcomes(self, decided: Decided, claims: Claims | None, timing: Timing) -> Outcomes:
        rewards = self._lowering.rewards
        return outcomes(decided, claims, timing.wait, rewards.missing, rewards.skipped)

    def _settled(
        self, earlier: dict[str | None, list[Unlearned]], claims: Claims | None, timing: Timing
    ) -> dict[str | None, Updates | None]:
        """By group, the updates of the state's decisions, once they have this audit's rewards."""
        held: dict[str | None, Updates | None] = dict.fromkeys(earlier)
        if decisions := [x for some in earlier.values() for x in some]:
            is_exact = self._settings.arithmetic == "exact"
            decided, played = as_arrays(decisions, self._lowering.dimension, is_exact)
            paid = self._outcomes(decided, claims, timing)
            updates = Updates.of(played, decided, paid, np.ones(len(decisions), bool))
            sizes = [sum(len(x.slate) for x in some) for some in earlier.values()]
            for group, (start, stop) in zip(earlier, pairwise(np.cumsum([0, *sizes])), strict=True):
                held[group] = updates.take(slice(start, stop)) if stop > start else None
        return held

    def _pieces(
        self, bucket: Bucket, timing: Timing, cuts: list[int]
    ) -> Iterator[tuple[Block, Decided, Outcomes]]:
        """A bucket's rounds with what came of them, in blocks that are each of one group.

        A block also ends after each round whose number is among the `cuts`.
        """
        whole, order, numbers, claims = bucket
        places, lengths = (
            whole.places.take(order),
            np.count_nonzero(whole.choices[order] >= 0, axis=1),
        )
        own = whole.rewards.take(order), whole.weights[order]
        decided = Decided(places, times_of(places, numbers), numbers, lengths, *own)
        paid = self._outcomes(decided, claims, timing)
        options = np.diff(whole.starts)[order]
        sizes = options * self._lowering.dimension
        if self._settings.algorithm == "disjoint" and len(whole.vectors) <= 2 * len(whole):
            sizes = np.full(len(order), self._lowering.dimension)  # the arms share a context
        groups = np.zeros(len(order)) if places.groups is None else places.groups
        edges = [0, *np.flatnonzero(groups[1:] != groups[:-1]) + 1, len(order)]
        edges += [x for cut in cuts if 0 < (x := cut + 1 - numbers.item(0)) < len(order)]
        for start, stop in pairwise(sorted({*edges})):
            for piece in pieces(options[start:stop], sizes[start:stop]):
                some = slice(start + piece.start, start + piece.stop)
                yield whole.take(order[some]), decided.take(some), paid.take(some)

    def _check_is_later(self, group: str | None, block: Block, horizons: Indices) -> None:
        stored = self._state.groups.get(group) if self._state else None
        if stored is not None and stored.horizon is not None and horizons[0] < stored.horizon:
            until = time_text(stored.horizon, self._clock)
            problem = (
                f"is too early for the starting state, which has learned rewards up to {until}"
            )
            raise block.places.error(problem, "time", 0)

    def _timed(self, timing: Timing, held: Updates | None) -> TimedLowering:
        timed = TimedLowering(self._lowering, timing, keeps_open=self._saved_state is not None)
        if held is not None:
            timed.hold(held)
        return timed

    def _finish(self, group: str | None, timed: TimedLowering, horizon: int | None) -> None:
        """Save what a group's last decision has not seen, or else count it."""
        held, has_times = timed.held(), self._clock is not None
        if self._saved_state is not None:
            unlearned = () if held is None else from_arrays(held, has_times)
            last = horizon if has_times else None
            self._saved_state.add(group, self._lowering, self._models, last, unlearned)
        elif held is not None:
            timed.count(held)

    def _finish_idle_groups(self, held: dict[str | None, Updates | None], timing: Timing) -> None:
        """Those of the state that made no decision in this log go on to the next."""
        if self._saved_state is None or self._state is None:
            return
        self._saved_log = None
        for group, updates in held.items():
            for restore in [Restore(EVERY_MODEL), *self._start(group, False)]:
                self._models.restore(restore)
            self._finish(group, self._timed(timing, updates), self._state.groups[group].horizon)
