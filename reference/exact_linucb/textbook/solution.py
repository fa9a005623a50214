"""The worked steps of a problem: each state that its models pass through, and each round."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from exact_linucb.events.arms import Arm
from exact_linucb.events.kinds import Learn, Scale
from exact_linucb.kernel.linear import Vector
from exact_linucb.kernel.ridge import initial
from exact_linucb.logs.settings import Settings
from exact_linucb.policies.core import LinUCB
from exact_linucb.policies.model import Model
from exact_linucb.policies.widths import Radius
from exact_linucb.reals.real import Real
from exact_linucb.ridge.state import Ridge
from exact_linucb.textbook.elimination import Elimination, elimination
from exact_linucb.textbook.scoring import RadiusSteps, Scoring, radius_steps


class Derivation(NamedTuple):
    """The state that another one came from, and the event that changed it."""

    before: "WorkedState"
    event: Learn | Scale


class WorkedState(Model):
    """One model at one moment: that of an arm, or with `arm` None the only one.

    `given` has the keys by which a problem states it, if it does. One that is `costly` is too
    large or too long to be solved and shown.
    """

    def __init__(
        self,
        ridge: Ridge,
        policy: LinUCB,
        roots: Mapping[str, Real],
        arm: Arm | None,
        origin: Derivation | None = None,
        given: Sequence[str] = (),
        costly: bool = False,
    ) -> None:
        super().__init__(ridge)
        self._width, self._lam, self._m2 = policy.width, policy.lam, roots.get("m2")
        self.dimension, self.costly = policy.models.d, costly
        self.arm, self.origin, self.given = arm, origin, given

    @cached_property
    def fresh(self) -> bool:
        """Whether it has had no update, and is V = lambda I and b = 0."""
        if self.given or self.updates or self.costly:
            return False
        return initial(self.dimension, self._lam) == (self.V, self.b)

    @cached_property
    def elimination(self) -> Elimination:
        return elimination(self.V)

    @cached_property
    def radius(self) -> RadiusSteps | None:
        """That of a round that this state scores."""
        if not isinstance(self._width, Radius):
            return None
        return radius_steps(self._width, self._ridge, self._m2)


States = Mapping[int, WorkedState]  # by the number of the model


class PaidOption(NamedTuple):
    """What an arm, or an action that may have a `name`, paid. `action` is as its model sees it."""

    name: Arm | None
    model: int
    action: Vector
    reward: Fraction
    weight: Fraction


class WorkedUpdate(NamedTuple):
    """What a round was paid, the states that this led to in turn, and every model `after` that.

    There are several `payments` only for a slate. No state changes while a batch is gathering.
    """

    payments: list[PaidOption]
    changed: list[WorkedState]
    after: States


class WorkedRound(NamedTuple):
    """`states` are the models as they score the round. `played` has the names of the choices.

    `logged` has the scores that a log reports, by position.
    """

    number: int
    states: States
    scoring: Scoring
    played: list[Arm]
    update: WorkedUpdate | None
    logged: Mapping[int, Fraction | float] = {}
    forced: bool = False


class Solution(NamedTuple):
    """The states at the `start`, the updates before the first round, the rounds, and the `end`."""

    settings: Settings
    roots: Mapping[str, Real]
    start: States
    updates: list[WorkedUpdate]
    rounds: list[WorkedRound]
    end: States
    log: str | None = None  # the name of the log, if this is a round of one


def setting(settings: Settings, roots: Mapping[str, Real], name: str) -> Real:
    """A setting's exact value, by its name in Python. One that is a square root is in `roots`."""
    return roots[name] if name in roots else Real.of(settings.parameters()[name])
