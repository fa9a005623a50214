"""One model for all actions: with a fixed alpha, or with specification 2's radius."""

from collections.abc import Callable, Iterable, Sized
from fractions import Fraction
from itertools import islice, repeat
from typing import NamedTuple, Unpack

import numpy as np

from exact_linucb import limits
from exact_linucb.errors import InputError
from exact_linucb.events.variant import checked_flag
from exact_linucb.kernel.linear import Matrix, Vector
from exact_linucb.policies.core import Keywords, LinUCB, checked_dimension
from exact_linucb.policies.model import Model
from exact_linucb.policies.selection import Score, Selection
from exact_linucb.policies.widths import FixedWidth, Radius
from exact_linucb.reals.arrays import Numbers, exact_scalar
from exact_linucb.reals.reading import Number, whole_number
from exact_linucb.reals.real import Real
from exact_linucb.ridge.state import Ridge


class View(Model):
    """What a selector may know: the state before the reward, and the exact score."""

    def __init__(self, policy: "OneModelLinUCB") -> None:
        super().__init__(policy.models[0])
        self._policy = policy.copy()

    @property
    def radius(self) -> Real:
        """What multiplies sqrt(variance): alpha, or sqrt(beta_t)."""
        return self._policy.width.exact(self._ridge)

    @property
    def beta(self) -> Real:
        return self.radius * self.radius

    def score(self, action: Numbers) -> Score:
        return self.select([action]).score(0)

    def select(self, actions: Numbers) -> Selection:
        """The policy's own choice among finitely many actions."""
        return self._policy.select(actions)


Selector = Callable[[View], Numbers]


class Run(NamedTuple):
    """Specification 2's output: the sequence of (A_t, X_t), and the terminal state."""

    sequence: list[tuple[Vector, Fraction]]
    V: Matrix
    b: Vector
    theta: Vector


class OneModelLinUCB(LinUCB, Model):
    @property
    def _ridge(self) -> Ridge:  # type: ignore[override]
        return self.models[0]

    def select(
        self,
        actions: Numbers | Selector,
        *,
        alpha: Numbers | None = None,
        offsets: Numbers | None = None,
    ) -> Selection:
        """The action with the highest score. Nothing changes.

        A compact set is given as its selector, which is called once. The selection then holds one
        action, the one that the selector returned.
        """
        if callable(actions):
            vectors = self._vectors(actions(View(self)), 1, "the selector's action")
        else:
            if isinstance(actions, Sized) and getattr(actions, "ndim", 1) > 0:
                limits.check("the number of actions", len(actions), limits.OPTIONS)
            vectors = self._vectors(actions, 2, "actions")
        return self._select(vectors, None, alpha, offsets)

    def update(self, action: Numbers, reward: Number, weight: Number = 1) -> None:
        """V += weight A A' and b += weight A X."""
        self._update(0, self._vectors(action, 1, "action"), reward, weight)

    def update_many(
        self, actions: Numbers, rewards: Numbers, weights: Numbers | None = None
    ) -> None:
        """As `update` for each row of `actions` in turn."""
        vectors = self._vectors(actions, 2, "actions")
        self._update_many(np.zeros(len(vectors), np.intp), vectors, rewards, weights)

    def restore(self, V: Numbers, b: Numbers, updates: int = 0) -> None:
        """Take a given state. V must be symmetric and positive definite."""
        self._restore(None, V, b, updates)

    def run(
        self,
        action_sets: Iterable[Numbers | Selector] | Selector,
        reward: Callable[[int, Vector], Number],
        horizon: int | None = None,
    ) -> Run:
        """Play rounds t = 1 to the horizon, where X_t = reward(t, A_t). Bad input undoes them."""
        horizon = None if horizon is None else whole_number(horizon, "horizon", 0, 2**53)
        if callable(action_sets):  # one selector for every round
            if horizon is None:
                raise InputError("is missing: one action set for all rounds needs it", "horizon")
            action_sets = repeat(action_sets)
        before, sequence = self.copy(), []
        try:
            for t, actions in enumerate(islice(action_sets, horizon), start=1):
                A = self.select(actions).action[: self.dimension]  # without the intercept
                X = Fraction(exact_scalar(reward(t, list(A)), "reward"))
                self.update(A, X)
                sequence.append((A, X))
            if horizon and len(sequence) < horizon:
                raise InputError(f"there are only {len(sequence)} action sets", "horizon")
        except InputError:
            vars(self).update(vars(before))
            raise
        return Run(sequence, self.V, self.b, self.theta)


class SharedLinUCB(OneModelLinUCB):
    """score = theta . a + alpha sqrt(a' W a)"""

    algorithm = "shared"
    own_settings = ("alpha", "lam")

    def __init__(
        self,
        dimension: int,
        alpha: Number,
        lam: Number = 1,
        **keywords: Unpack[Keywords],
    ) -> None:
        width = FixedWidth(alpha)
        self.alpha = width.alpha
        super().__init__(None, dimension, width, lam, 0, **keywords)


class SelfNormalizedLinUCB(OneModelLinUCB):
    """score = theta . a + sqrt(beta_t) sqrt(a' W a), where beta_t = max(1, rho_t^2)."""

    algorithm = "self-normalized"
    own_settings = ("lam", "delta", "m2", "noise")
    width: Radius

    def __init__(
        self,
        dimension: int,
        lam: Number = 1,
        *,
        delta: Number,
        m2: Number,
        noise: Number = 1,
        **keywords: Unpack[Keywords],
    ) -> None:
        intercept = checked_flag(keywords.get("intercept", False), "intercept")
        width = Radius(checked_dimension(dimension) + intercept, lam, delta, m2, noise)
        self.delta, self.m2, self.noise = width.delta, width.m2, width.noise
        super().__init__(None, dimension, width, lam, 0, **keywords)

    @property
    def rho(self) -> Real:
        """rho_t, for the round about to be played."""
        return self.width.rho(self._ridge)

    @property
    def beta(self) -> Real:
        """beta_t, for the round about to be played."""
        width = self.width.exact(self._ridge)
        return width * width
