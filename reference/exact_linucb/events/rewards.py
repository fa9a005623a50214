"""Decisions and their rewards: late ones, missing ones, and those that belong to no decision."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from exact_linucb.errors import InputError, counted, quoted
from exact_linucb.events.block import Payment
from exact_linucb.events.kinds import Learn
from exact_linucb.reals.arrays import Array, Exact, Indices, Mask

Skipped = Literal["no decision", "second", "late", "early", "blank"]  # why a reward is not learned


class Played(NamedTuple):
    """One place of a decision's slate. `reward` is None if the decision's own line has none."""

    model: int
    a: Array
    reward: Exact | None
    weight: Exact


class Waiting(NamedTuple):
    """A decision whose reward has not come yet."""

    round: int
    forced: bool
    slate: list[Played]


class Rewards:
    """Pairs rewards with decisions, and counts what came of them.

    `missing` is what a decision with no reward paid, or None if such a decision is skipped.
    """

    def __init__(self, missing: Exact | None) -> None:
        self.missing = missing
        self.pending: dict[str, Waiting] = {}
        self.updates = self.nonzero = 0
        self.skipped = Counter[Skipped]()
        self._blanks = 0
        self._first_blank: int | None = None  # of the rounds that were not forced
        self._unforced_values: set[Exact] = set()  # two are enough to show that they differ
        self._filled_in: set[str] = set()

    def decided(self, decision: Waiting, name: str | None, line: int) -> list[Learn]:
        """The updates that a decision's own line gives."""
        if name is not None and all(place.reward is None for place in decision.slate):
            if self.missing is None:
                if name in self.pending:
                    raise InputError(f"an earlier decision {quoted(name)} still waits", "id", line)
                # A view would keep its whole block in memory.
                slate = [Played(k, a.copy(), None, w) for k, a, _, w in decision.slate]
                self.pending[name] = Waiting(decision.round, decision.forced, slate)
                return []
            self._filled_in.add(name)
        return self._updates(decision, decision.slate)

    def paid(self, payment: Payment) -> list[Learn]:
        """The updates that a late reward gives. One that no decision waits for is skipped."""
        if payment.id in self._filled_in:
            raise InputError(
                "this reward comes late, but its decision was given missing_reward at once. With"
                " late rewards, say how long the system waits: --time and --wait",
                "id",
                payment.line,
            )
        decision = self.pending.get(payment.id)
        if decision is None:
            self.skipped["no decision"] += 1
            return []
        places = len(decision.slate)
        weights: Sequence[Exact] = payment.weights or [place.weight for place in decision.slate]
        if len(payment.rewards) != places:
            raise InputError(
                f"its decision has {counted(places, 'choice')}", "reward", payment.line
            )
        del self.pending[payment.id]
        given = zip(decision.slate, payment.rewards, weights, strict=True)
        return self._updates(decision, [Played(x.model, x.a, X, w) for x, X, w in given])

    def _updates(self, decision: Waiting, slate: list[Played]) -> list[Learn]:
        updates = []
        for model, a, reward, w in slate:
            X = self.missing if reward is None else reward
            if X is None:
                self._blanks += 1
                if not decision.forced:
                    self._note_blank(decision.round)
                continue
            updates.append(Learn(model, a, X, w, decision.round))
            self.updates += 1
            self.nonzero += X != 0 and w != 0
            if not decision.forced and len(self._unforced_values) < 2:
                self._unforced_values.add(X)
        return updates

    def count_at_once(
        self, rounds: Indices, forced: Mask, paid: Mask, rewards: Array, weights: Array
    ) -> None:
        """What `decided` would count, for many rounds with one choice each, of which none waits."""
        self.updates += int(np.count_nonzero(paid))
        self.nonzero += int(np.count_nonzero(paid & (rewards != 0) & (weights != 0)))
        self._blanks += int(np.count_nonzero(~paid))
        if len(blank := rounds[~paid & ~forced]):
            self._note_blank(blank.item(0))
        if len(self._unforced_values) < 2:
            self._unforced_values.update(np.unique(rewards[paid & ~forced])[:2].tolist())

    def _note_blank(self, number: int) -> None:
        self._first_blank = min(number, self._first_blank or number)

    @property
    def unpaid(self) -> int:
        """How many choices have had no reward so far."""
        return self._blanks + sum(len(decision.slate) for decision in self.pending.values())

    def ambiguous_blank(self) -> int | None:
        """The first unforced round with no reward, if the others look like clicks alone."""
        if len(self._unforced_values) != 1 or min(self._unforced_values) <= 0:
            return None
        rounds = [x.round for x in self.pending.values() if not x.forced]
        if self._first_blank is not None:
            rounds.append(self._first_blank)
        return min(rounds, default=None)
