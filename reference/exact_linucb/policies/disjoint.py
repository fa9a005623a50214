"""Specification 1, and Li et al.'s algorithm 1: a model for each arm, and a fixed alpha."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Unpack

import numpy as np

from exact_linucb.errors import InputError
from exact_linucb.events.arms import Arm, Arms
from exact_linucb.events.block import Notice
from exact_linucb.kernel.linear import Matrix, Vector
from exact_linucb.policies.core import Keywords, LinUCB
from exact_linucb.policies.model import Model
from exact_linucb.policies.selection import Selection
from exact_linucb.policies.widths import FixedWidth
from exact_linucb.reals.arrays import Array, Indices, Numbers
from exact_linucb.reals.reading import Number
from exact_linucb.reals.typeset import TypesetDict


class PolicyWithArms(LinUCB):
    """What `disjoint` and `hybrid` share."""

    @property
    def _arms(self) -> Arms:
        assert self.lowering.arms is not None
        return self.lowering.arms

    @property
    def arms(self) -> tuple[Arm, ...]:
        return self._arms.names

    def add_arm(self, arm: Arm) -> None:
        """A new, untrained arm, last in order."""
        self._notice(Notice(0, "add", [arm]))

    def _offered(
        self, eligible: Iterable[Arm] | None, vectors: Numbers, field: str
    ) -> Indices | None:
        """The eligible arms' positions. By default they are all, or those that have a vector."""
        if eligible is None and isinstance(vectors, Mapping):
            return np.array(self._arms.offered(list(vectors), field))
        return None if eligible is None else np.array(self._arms.offered(eligible))

    def _by_arm(
        self, values: Numbers, at: Indices | None, field: str, d: int | None = None
    ) -> Array:
        """The offered arms' vectors, from a dict by arm or a list in the order of the arms."""
        at = np.arange(len(self._arms)) if at is None else at
        if isinstance(values, np.ndarray) and values.ndim == 2 and len(values) == len(self._arms):
            return self._vectors(values[at], 2, field, d)
        return self._vectors(self._by_option(values, at, field), 2, field, d)

    def _positions(self, arms: Iterable[Arm]) -> Indices:
        if isinstance(arms, str) or not isinstance(arms, Iterable):
            raise InputError("must be a list with an arm for each update", "arms")
        listed = arms.tolist() if isinstance(arms, np.ndarray) else arms
        return np.array([self._arms.position(arm, "arms") for arm in listed], dtype=np.intp)


class DisjointLinUCB(PolicyWithArms):
    """score = theta . x + alpha sqrt(x' W x), where theta and W are the arm's own."""

    algorithm = "disjoint"
    own_settings = ("alpha", "lam", "arms")

    def __init__(
        self,
        arms: Iterable[Arm],
        dimension: int,
        alpha: Number,
        lam: Number = 1,
        **keywords: Unpack[Keywords],
    ) -> None:
        lookup, width = Arms(arms), FixedWidth(alpha)
        self.alpha = width.alpha
        super().__init__(lookup, dimension, width, lam, 0, **keywords)

    def select(
        self,
        context: Numbers | None = None,
        eligible: Iterable[Arm] | None = None,
        *,
        contexts: Numbers | None = None,
        alpha: Numbers | None = None,
        offsets: Numbers | None = None,
    ) -> Selection:
        """The arm with the highest score, on one context or one for each arm. Nothing changes."""
        at = self._offered(eligible, contexts, "contexts")
        if contexts is None:
            return self._select(self._vectors(context, 1, "context"), at, alpha, offsets)
        if context is not None:
            raise InputError("give either context or contexts", "contexts")
        return self._select(self._by_arm(contexts, at, "contexts"), at, alpha, offsets)

    def update(self, arm: Arm, context: Numbers, reward: Number, weight: Number = 1) -> None:
        """V += weight x x' and b += weight reward x, for this arm alone."""
        position = self._arms.position(arm, "arm")
        self._update(position, self._vectors(context, 1, "context"), reward, weight)

    def update_many(
        self,
        arms: Iterable[Arm],
        contexts: Numbers,
        rewards: Numbers,
        weights: Numbers | None = None,
    ) -> None:
        """As `update` for each row of `contexts` in turn."""
        vectors = self._vectors(contexts, 2, "contexts")
        self._update_many(self._positions(arms), vectors, rewards, weights)

    def remove_arm(self, arm: Arm) -> None:
        """The arm and its model are gone."""
        self._notice(Notice(0, "remove", [arm]))

    def restore(self, arm: Arm, V: Numbers, b: Numbers, updates: int = 0) -> None:
        """Put an arm in a given state. V must be symmetric and positive definite."""
        self._restore(self.arms[self._arms.position(arm, "arm")], V, b, updates)

    def model(self, arm: Arm) -> Model:
        return Model(self.models[self.lowering.models.item(self._arms.position(arm, "arm"))])

    @property
    def V(self) -> dict[Arm, Matrix]:
        return TypesetDict({arm: self.model(arm).V for arm in self.arms})

    @property
    def b(self) -> dict[Arm, Vector]:
        return TypesetDict({arm: self.model(arm).b for arm in self.arms})

    @property
    def W(self) -> dict[Arm, Matrix]:
        return TypesetDict({arm: self.model(arm).W for arm in self.arms})

    @property
    def D(self) -> dict[Arm, Fraction]:
        return TypesetDict({arm: self.model(arm).D for arm in self.arms})

    @property
    def theta(self) -> dict[Arm, Vector]:
        return TypesetDict({arm: self.model(arm).theta for arm in self.arms})
