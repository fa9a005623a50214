"""Li et al.'s algorithm 2: coefficients that the arms share, besides those of each arm."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Unpack

import numpy as np

from exact_linucb.errors import InputError
from exact_linucb.events.arms import Arm, Arms
from exact_linucb.kernel.linear import Matrix, Vector
from exact_linucb.policies.core import Keywords, checked_dimension
from exact_linucb.policies.disjoint import PolicyWithArms
from exact_linucb.policies.model import Model
from exact_linucb.policies.selection import Selection
from exact_linucb.policies.widths import FixedWidth
from exact_linucb.reals.arrays import Numbers, joined
from exact_linucb.reals.reading import Number


class HybridLinUCB(PolicyWithArms):
    """predicted = beta . z + theta . x, where z is `shared`, x the context and theta the arm's.

    It is one ridge model over (z, 0, ..., x, ..., 0), with a place for each arm. V, b, W and D are
    that model's.
    """

    algorithm = "hybrid"
    own_settings = ("alpha", "lam", "arms", "shared_dimension")

    def __init__(
        self,
        arms: Iterable[Arm],
        dimension: int,
        shared_dimension: int,
        alpha: Number,
        lam: Number = 1,
        **keywords: Unpack[Keywords],
    ) -> None:
        lookup, width = Arms(arms), FixedWidth(alpha)
        self.alpha = width.alpha
        self.shared_dimension = checked_dimension(shared_dimension, "shared_dimension")
        super().__init__(lookup, dimension, width, lam, self.shared_dimension, **keywords)

    def select(
        self,
        context: Numbers | None = None,
        shared: Numbers | None = None,
        eligible: Iterable[Arm] | None = None,
        *,
        contexts: Numbers | None = None,
        alpha: Numbers | None = None,
        offsets: Numbers | None = None,
    ) -> Selection:
        """The arm with the highest score. `shared` has each arm's z. Nothing changes."""
        if isinstance(shared, Mapping):
            at = self._offered(eligible, shared, "shared")
        else:
            at = self._offered(eligible, contexts, "contexts")
        z = self._by_arm(shared, at, "shared", self.shared_dimension)
        if contexts is None:
            x = np.repeat(self._vectors(context, 1, "context"), len(z), axis=0)
        elif context is None:
            x = self._by_arm(contexts, at, "contexts")
        else:
            raise InputError("give either context or contexts", "contexts")
        return self._select(joined([x, z], axis=1), at, alpha, offsets)

    def update(
        self, arm: Arm, context: Numbers, shared: Numbers, reward: Number, weight: Number = 1
    ) -> None:
        """Learn that this arm, with its context x and its shared features z, paid the reward."""
        x = self._vectors(context, 1, "context")
        z = self._vectors(shared, 1, "shared", self.shared_dimension)
        self._update(self._arms.position(arm, "arm"), joined([x, z], axis=1), reward, weight)

    def update_many(
        self,
        arms: Iterable[Arm],
        contexts: Numbers,
        shared: Numbers,
        rewards: Numbers,
        weights: Numbers | None = None,
    ) -> None:
        """As `update` for each row of `contexts` and `shared` in turn."""
        x = self._vectors(contexts, 2, "contexts")
        z = self._vectors(shared, 2, "shared", self.shared_dimension)
        if len(x) != len(z):
            raise InputError("must have as many rows as `contexts`", "shared")
        self._update_many(self._positions(arms), joined([x, z], axis=1), rewards, weights)

    def restore(self, V: Numbers, b: Numbers, updates: int = 0) -> None:
        """Take a given state of the whole model. V must be symmetric and positive definite."""
        self._restore(None, V, b, updates)

    def model(self) -> Model:
        """The one model."""
        return Model(self.models[0])

    @property
    def V(self) -> Matrix:
        return self.model().V

    @property
    def b(self) -> Vector:
        return self.model().b

    @property
    def W(self) -> Matrix:
        return self.model().W

    @property
    def D(self) -> Fraction:
        return self.model().D

    @property
    def beta(self) -> Vector:
        """The shared coefficients."""
        return self.model().theta[: self.shared_dimension]

    @property
    def theta(self) -> dict[Arm, Vector]:
        """Each arm's own coefficients."""
        own, d = (
            self.model().theta[self.shared_dimension :],
            self.dimension + self.variant.intercept,
        )
        return {arm: own[k * d : (k + 1) * d] for k, arm in enumerate(self.arms)}
