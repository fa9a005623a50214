"""The exact state of every model of one log or policy."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from exact_linucb import limits
from exact_linucb.errors import InputError
from exact_linucb.events.kinds import (
    EVERY_MODEL,
    LEARN,
    SCALE,
    Events,
    Learns,
    Restore,
    Scale,
    by_model,
)
from exact_linucb.events.replay import replay_all
from exact_linucb.kernel.linear import ZERO, Matrix, Vector
from exact_linucb.kernel.ridge import initial
from exact_linucb.reals.arrays import Array, fractions, joined
from exact_linucb.ridge.admissible import check_state
from exact_linucb.ridge.discounts import Discount
from exact_linucb.ridge.exact import AgedRows, ExactRidge
from exact_linucb.ridge.state import LiteralRidge, Ridge

_PENDING_ROOM = 2**22  # floats, over all models
_MOST_RUNS = 4096
_FEW_DISCOUNTS = 256

Moment = tuple[int, int]  # so many whole runs of discounts, and so many of the next run


class Models:
    """Only the models that an event has named take room. The others share one state.

    A discount of every model is only noted, and a model catches up when it is next used.
    With `literal`, every value comes from the proved kernel. A state is refused if its determinant
    is below `least_determinant`, since the radius would then have no value.
    """

    def __init__(
        self,
        d: int,
        lam: Fraction,
        *,
        literal: bool = False,
        may_round: bool = False,
        least_determinant: Fraction = ZERO,
    ) -> None:
        self.d, self.lam, self.literal = d, lam, literal
        self._may_round, self._least_determinant = may_round, least_determinant
        self._reset()

    def _reset(self) -> None:
        self._runs: list[Discount] = []  # of equal discounts of every model
        self._now: Moment = (0, 0)
        self._ridges: dict[int, tuple[Ridge, Moment]] = {EVERY_MODEL: (self._fresh(), self._now)}

    def _fresh(self) -> Ridge:
        if self.literal:
            return LiteralRidge(*initial(self.d, self.lam), ZERO, 0)
        return ExactRidge.fresh(self.d, self.lam, self._may_round)

    def copy(self, only: Iterable[int] | None = None) -> "Models":
        """Models that go on by themselves: all, or just those that are going to be asked for."""
        other = copy.copy(self)
        kept = self._ridges if only is None else (EVERY_MODEL, *(self._ridges.keys() & only))
        other._ridges, other._runs = {k: self._ridges[k] for k in kept}, list(self._runs)
        return other

    def is_named(self, k: int) -> bool:
        """Whether model k has a state of its own."""
        return k in self._ridges

    def named_among(self, models: Iterable[int]) -> list[int]:
        """Those of some models that have a state of their own."""
        return sorted(self._ridges.keys() & models)

    @property
    def named(self) -> list[int]:
        """The models that have a state of their own."""
        return sorted(self._ridges)[1:]

    def __getitem__(self, k: int) -> Ridge:
        """Model k as it stands. EVERY_MODEL gives the state of those that no event has named."""
        if k not in self._ridges:
            k = EVERY_MODEL
        ridge, moment = self._ridges[k]
        if moment is not self._now:
            run, done = moment
            for discount in self._runs[run:]:
                if discount.times > done:
                    ridge = ridge.discounted(discount._replace(times=discount.times - done))
                done = 0
            self._put(k, ridge)
        return ridge

    def each(self, models: list[int]) -> list[Ridge]:
        """Some models as they stand."""
        if self._runs:
            return list(map(self.__getitem__, models))
        shared = self._ridges[EVERY_MODEL]
        return [self._ridges.get(k, shared)[0] for k in models]

    def make_room(self, models: Iterable[int]) -> None:
        """Give each of these models a state of its own, or none if that is past the limit."""
        if new := [k for k in models if k not in self._ridges]:
            what = "the number of trained arms times the dimension squared"
            limits.check(what, (len(self._ridges) - 1 + len(new)) * self.d**2, limits.STATE_NUMBERS)
            self._ridges.update(dict.fromkeys(new, self._ridges[EVERY_MODEL]))

    def _put(self, k: int, ridge: Ridge) -> None:
        if k not in self._ridges:
            self.make_room([k])
        self._ridges[k] = ridge, self._now
        if isinstance(ridge, ExactRidge):
            ridge.save_room(max(8 * self.d**2, _PENDING_ROOM // len(self._ridges)))

    def update(self, k: int, rows: Array, weights: Array | None = None) -> None:
        """Model k learns. Each row is an action followed by its reward."""
        self._put(k, self[k].updated(rows, weights))

    def learn(self, events: Learns) -> None:
        rows = joined([events.vectors, events.rewards[:, None]], axis=1)
        weights = None if (events.weights == 1).all() else events.weights
        if len(rows) == 1:
            self.update(events.models.item(), rows, weights)
            return
        for k, own in by_model(events.models):
            self.update(k, rows[own], None if weights is None else weights[own])

    def scale(self, event: Scale, times: int = 1) -> None:
        rest = ZERO if event.with_lambda else (1 - event.factor) * self.lam
        if event.model != EVERY_MODEL:
            discount = Discount(event.factor, rest, times)
            self._put(event.model, self[event.model].discounted(discount))
            return
        if len(self._runs) == _MOST_RUNS:
            ridges = {k: self[k] for k in list(self._ridges)}
            self._runs, self._now = [], (0, 0)
            self._ridges = {k: (ridge, self._now) for k, ridge in ridges.items()}
        if self._runs and self._runs[-1][:2] == (event.factor, rest):
            times += self._runs.pop().times
        self._runs.append(Discount(event.factor, rest, times))
        self._now = len(self._runs) - 1, times

    def follow(self, events: Events) -> None:
        """Follow a block's events, after its restores. Many equal discounts are taken in bulk."""
        scales = events.scales
        alike = (x[1:] == scales[0][1:] for x in scales)
        if not (self._may_round and len(scales) > _FEW_DISCOUNTS and all(alike)):
            replay_all(replace(events, restores=[]), self)
            return
        # First every discount, and then each update, aged by those that came after it.
        places = np.flatnonzero(events.kinds == SCALE)
        later = {k: places[own] for k, own in by_model(np.array([x.model for x in scales]))}
        for k, own in later.items():
            self.scale(scales[0]._replace(model=k), len(own))
        learns, learned_at = events.learns, np.flatnonzero(events.kinds == LEARN)
        rows = joined([learns.vectors, learns.rewards[:, None]], axis=1)
        for k, own in by_model(learns.models):
            theirs = (later.get(j, places[:0]) for j in (k, EVERY_MODEL))
            ages = np.sum([len(x) - np.searchsorted(x, learned_at[own]) for x in theirs], axis=0)
            ridge = self[k]
            assert isinstance(ridge, ExactRidge)
            updates = AgedRows(rows[own], learns.weights[own], scales[0].factor, ages)
            self._put(k, ridge.updated_earlier(updates))

    def restore(self, event: Restore) -> None:
        if event.V is not None and event.b is not None:
            try:
                V, b = fractions(event.V).tolist(), fractions(event.b).tolist()
                self._put(event.model, self._given(V, b, event.updates, event.energy))
            except InputError as error:
                raise error.at(line=event.line) from None
        elif event.model == EVERY_MODEL:
            self._reset()
        elif self._runs:  # the state that the others share has been discounted
            self._put(event.model, self._fresh())
        else:
            self._ridges.pop(event.model, None)

    def _given(self, V: Matrix, b: Vector, n: int, energy: Fraction | None) -> Ridge:
        check_state(V, b, self.d)
        # Whatever the rewards were, their energy was at least this.
        least_energy = max(b[i] * b[i] / V[i][i] for i in range(self.d))
        energy = least_energy if energy is None else max(energy, least_energy)
        ridge = ExactRidge.of(V, b, energy, n, self._may_round)
        if self._least_determinant and self._least_determinant > ridge.D:
            problem = "its determinant is below lambda^d delta^2, so the radius has no value"
            raise InputError(problem, "V")
        return LiteralRidge(V, b, energy, n) if self.literal else ridge

    def widen(self, d: int) -> None:
        """Give the one model of `hybrid` more features, on which it is untrained."""
        ridge = self[0]
        if not isinstance(ridge, ExactRidge):
            ridge = ExactRidge.of(ridge.V, ridge.b, ridge.energy, ridge.n)
        wider = ridge.widened(d, self.lam)
        self.d = d
        self._reset()
        self._put(
            0, LiteralRidge(wider.V, wider.b, wider.energy, wider.n) if self.literal else wider
        )
