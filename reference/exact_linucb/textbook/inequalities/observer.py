"""Follow a run, and keep what the textbook's inequalities are about."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exact_linucb.errors import InputError, counted, quoted
from exact_linucb.events.arms import Arms
from exact_linucb.events.kinds import Learn
from exact_linucb.kernel.linear import ZERO
from exact_linucb.logs.settings import Settings
from exact_linucb.logs.steps import Interlude, Step, textbook_updates
from exact_linucb.policies.selection import RoundOptions
from exact_linucb.policies.widths import Radius
from exact_linucb.reals.arrays import Array, Numbers, exact_array, fractions
from exact_linucb.reals.reading import to_float
from exact_linucb.reals.real import UNKNOWN, Real, outward
from exact_linucb.reals.terms import Term
from exact_linucb.ridge.gram import Scaled
from exact_linucb.ridge.state import Ridge

MOST_REGRET = 2  # in one round: what the proof of the regret bound needs
_TIGHT = 2.0**-30  # an enclosure of a variance that is wider than this is worked out exactly


class Outside(NamedTuple):
    """The first round in which the true parameter was outside the confidence set."""

    round: int
    model: int
    distance: Real
    radius: Real


class RunObserver:
    """Follows a run line by line, and keeps its variances, its regret and its confidence sets.

    It has a policy of its own beside the run's, so that it sees the state before each update.
    """

    def __init__(
        self, settings: Settings, true_theta: Numbers = None, literal: bool = False
    ) -> None:
        self.settings, self.policy = settings, settings.policy(literal)
        self.rounds = 0
        self.width = self.policy.width.exact(self.policy.models[0])  # of the latest round
        self.updates: list[tuple[int, Array]] = []
        self.variances: list[tuple[float, float]] = []  # bounds for each update, just before it
        self.largest_square = ZERO  # the greatest |a|^2 among the updates

        self.regret = ZERO
        self.outside: Outside | None = None
        self.failed_hypotheses: dict[str, str] = {}  # of the regret bound, each with where
        if self.width < 1:
            self.failed_hypotheses["width"] = "alpha is below 1"
        self.true_theta = None if true_theta is None else _true_parameters(true_theta, settings)
        if self.true_theta is not None:
            self._theta = Scaled.of(self.true_theta)
            # With c = b - V theta*, |theta - theta*|_V^2 is c' W c: a variance like any other.
            self._c = [Scaled.of(row[None] * -self.policy.lam) for row in self.true_theta]
            self._unchecked = set(range(len(self._c)))

    @property
    def ridges(self) -> list[Ridge]:
        """Every model as it stands, in the order of the arms."""
        return [self.policy.models[k] for k in self.policy.lowering.models.tolist()]

    def add(self, event: Step | Interlude) -> list[Learn]:
        """Follow the next line, and return its updates."""
        updates = textbook_updates(event, self.settings, "a figure or an inequality")
        if isinstance(event, Step):
            self.check_paid()
            self.rounds = event.number
            if isinstance(self.policy.width, Radius):
                self.width = event.selection.width
            if self.true_theta is not None:
                self._check_confidence(event)
                self._add_regret(event)
        for update in updates:
            self._learn(update.model, update.a, update.X)
        return updates

    def check_paid(self) -> None:
        """The regret bound needs each reward to be learned from before the next choice."""
        if len(self.updates) < self.rounds:
            self.failed_hypotheses.setdefault(
                "paid", f"the reward of round {self.rounds:,} is late or absent"
            )

    def _learn(self, model: int, action: Array, reward: Fraction | float) -> None:
        a, s = Scaled.of(action)
        lower, upper = self._enclose(model, action[None])
        if not upper - lower <= _TIGHT * max(lower, 1) < math.inf:
            nearest = to_float(self.policy.models[model].moments(action)[1])
            lower, upper = outward(nearest, nearest)
        self.updates.append((model, action.copy()))
        self.variances.append((max(lower, 0), upper))
        self.largest_square = max(self.largest_square, Fraction(a.dot(a), s * s))
        self.policy.follow([Learn(model, action, reward)])
        if self.true_theta is not None:
            theta, q = self._theta
            eta = Fraction(reward) - Fraction(a.dot(theta[model]), s * q)  # the noise
            self._c[model] = self._c[model].plus(Scaled(a * eta.numerator, s * eta.denominator))
            self._unchecked.add(model)

    def _enclose(self, model: int, a: Array) -> tuple[float, float]:
        """Certified bounds on a' W a, where a is one row."""
        first, no_number = np.zeros(1, np.intp), np.zeros(1)
        offer = RoundOptions(first, np.array([model]), first, a, no_number, no_number)
        lower, upper = self.policy.consider(offer).score(0).root.enclosure
        return outward(max(lower, 0) ** 2, upper * upper) if upper < 1e150 else UNKNOWN

    def exact_variances(self) -> Iterator[Fraction]:
        """What `variances` encloses, by going through the updates once more."""
        policy = self.settings.policy(self.policy.literal)
        for model, action in self.updates:
            yield policy.models[model].moments(action)[1]
            policy.follow([Learn(model, action, 0.0)])

    def distance(self, model: int) -> Real:
        """|theta - theta*|_V, as the model stands."""
        c, ridge = self._c[model], self.policy.models[model]
        lower, upper = self._enclose(model, c.part(slice(None), slice(None)))

        def terms() -> list[Term]:
            return Real.sqrt(ridge.moments(c.part(0, slice(None)))[1]).terms

        return Real(terms, outward(math.sqrt(max(lower, 0)), math.sqrt(upper)))

    def _check_confidence(self, step: Step) -> None:
        """The radius never shrinks, so a model that was inside and has not changed still is."""
        if self.outside:
            return
        rho = step.selection.rho
        for model in sorted(self._unchecked):
            distance = self.distance(model)
            # The width is max(1, rho), and rho comes with an enclosure that spares exact work.
            inside = distance <= self.width if rho is None else (distance <= rho or distance <= 1)
            if not inside:
                self.outside = Outside(step.number, model, distance, self.width)
                self.failed_hypotheses["inside"] = (
                    f"theta* is outside the set in round {step.number:,}"
                )
                return
        self._unchecked = set()

    def _add_regret(self, step: Step) -> None:
        (A, s), (theta, q) = Scaled.of(step.selection.offer.vectors), self._theta
        means = (A @ theta.T).ravel()  # one context under each model, or each action under one
        regret = Fraction(max(means[step.selection.options]) - means[step.choice], s * q)
        self.regret += regret
        if regret > MOST_REGRET:
            self.failed_hypotheses.setdefault(
                "gap", f"the regret of round {step.number:,} is above 2"
            )
        if step.choice not in step.selection.best:
            self.failed_hypotheses.setdefault(
                "best", f"round {step.number:,} did not play a highest score"
            )


def _true_parameters(true_theta: Numbers, settings: Settings) -> Array:
    """One row of Fractions for each model."""
    field, vectors = "true_theta", [true_theta]
    if not settings.arms:
        if isinstance(true_theta, Mapping):
            raise InputError(f"the {settings.algorithm} algorithm has one, and no arms", field)
    elif not isinstance(true_theta, Mapping):
        raise InputError("each arm has its own: give a vector for each arm's name", field)
    else:
        arms = Arms(settings.arms)
        given = {arms.position(arm, field): vector for arm, vector in true_theta.items()}
        if missing := [arm for k, arm in enumerate(arms.names) if k not in given]:
            raise InputError(f"is missing for {quoted(missing)}", field)
        vectors = [given[k] for k in range(len(given))]
    rows = [fractions(exact_array(vector, 1, field)) for vector in vectors]
    for row in rows:
        if len(row) != settings.dimension:
            size = counted(len(row), "number")
            raise InputError(f"has {size}, but the dimension is {settings.dimension}", field)
    return np.array(rows, dtype=object)
