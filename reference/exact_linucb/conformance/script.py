"""Writing a case step by step, with the reference at hand to aim at ties and near ties."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple, Self, TypedDict, Unpack, cast

import msgspec

from exact_linucb.conformance.case import (
    Algorithm,
    Arm,
    Case,
    CaseSettings,
    Choose,
    Extension,
    Input,
    Inputs,
    Invert,
    Observation,
    Step,
    Tier,
    Ties,
    Update,
    UpdateMany,
    as_input,
    inputs_of,
    values_of,
    variants_in,
)
from exact_linucb.conformance.reference import fresh_policy, learn, select
from exact_linucb.errors import InputError
from exact_linucb.policies.core import LinUCB
from exact_linucb.policies.selection import Score, Selection
from exact_linucb.reals.text import to_digits, to_places

Number = Input | Fraction
Vector = Sequence[Number]
Offer = Vector | Sequence[Vector]

# Leads, as shares of the scores' size, that rounding does not excuse in float32 and in float64.
COARSE, FINE = Fraction(1, 200), Fraction(1, 10**9)


class FixableParameters(TypedDict, total=False):
    """The settings of a script that a port may be built with."""

    shared_dimension: int
    arms: Sequence[Arm]
    alpha: Number
    lam: Number
    delta: Number
    m2: Number
    noise: Number
    intercept: bool
    discount: Number


class Parameters(FixableParameters, total=False):
    """A script's settings. Those that its algorithm does not have are left out of the case."""

    ties: Ties
    discount_models: Literal["all", "updated"]
    discount_lambda: bool


class Reward(NamedTuple):
    """What `Script.update` takes, for one update of a batch."""

    vector: Vector
    reward: Number
    arm: Arm | None = None
    weight: Number | None = None


def plain_number(x: Number, name: str) -> int | float:
    """A setting as `start` holds it."""
    number = as_input(x)
    if isinstance(number, str):
        raise InputError("must be a short decimal: `start` holds plain numbers", name)
    return number


def _case_settings(algorithm: Algorithm, dimension: int, given: Parameters) -> CaseSettings:
    """The settings with every default written out."""
    settings: dict[str, object] = {"algorithm": algorithm, "dimension": dimension}
    if algorithm == "hybrid":
        settings["shared_dimension"] = given.get("shared_dimension", 1)
    if algorithm != "self-normalized":
        settings["alpha"] = plain_number(given.get("alpha", 1), "alpha")
    settings["lambda"] = plain_number(given.get("lam", 1), "lambda")
    if algorithm == "self-normalized":
        settings["delta"] = plain_number(given.get("delta", 0.1), "delta")
        settings["m2"] = plain_number(given.get("m2", 1), "m2")
        settings["noise"] = plain_number(given.get("noise", 1), "noise")
    if algorithm in ("disjoint", "hybrid"):
        settings["arms"] = list(given.get("arms", "ab"))
    settings["ties"] = given.get("ties", "first")
    if given.get("intercept"):
        settings["intercept"] = True
    if "discount" in given:
        settings["discount"] = plain_number(given["discount"], "discount")
        settings["discount_models"] = given.get("discount_models", "all")
        settings["discount_lambda"] = given.get("discount_lambda", False)
    return cast(CaseSettings, settings)


def parameters_of(settings: CaseSettings) -> Parameters:
    """The parameters from which a script would make these settings."""
    given = {("lam" if name == "lambda" else name): x for name, x in settings.items()}
    del given["algorithm"], given["dimension"]
    return cast(Parameters, given)


class Script:
    """A case that is being written.

    An *offer* is what a round shows: one vector for all arms, or a list with a vector for each
    action or eligible arm. For `hybrid`, a vector is x followed by z. `length` is that of a vector.
    """

    def __init__(self, algorithm: Algorithm, dimension: int, **given: Unpack[Parameters]) -> None:
        self.settings = _case_settings(algorithm, dimension, given)
        self.algorithm, self.dimension = algorithm, dimension
        self.arms = self.settings.get("arms", [])
        self.length = dimension + self.settings.get("shared_dimension", 0)
        self.steps: list[Step] = []
        self._policy = fresh_policy(self.settings)
        self._steps_learned = 0

    @property
    def policy(self) -> LinUCB:
        """The reference after the steps so far."""
        for step in self.steps[self._steps_learned :]:
            learn(self._policy, step)
        self._steps_learned = len(self.steps)
        return self._policy

    def choose(self, offer: Offer, eligible: Iterable[Arm] | None = None, repeat: int = 1) -> Self:
        """Ask for a choice among these arms, or among all."""
        self.steps.append(msgspec.structs.replace(self._choose(offer, eligible), repeat=repeat))
        return self

    def update(
        self,
        vector: Vector,
        reward: Number,
        arm: Arm | None = None,
        repeat: int = 1,
        *,
        weight: Number | None = None,
    ) -> Self:
        """An update of this arm, or of the first."""
        self.steps.append(self._update(Reward(vector, reward, arm, weight), repeat))
        return self

    def update_many(self, rewards: Iterable[Reward]) -> Self:
        self.steps.append(UpdateMany([self._observation(reward) for reward in rewards]))
        return self

    def invert(self, matrix: Iterable[Vector]) -> Self:
        self.steps.append(Invert([_inputs(row) for row in matrix]))
        return self

    def play(self, offer: Offer, rewards: Vector, eligible: Iterable[Arm] | None = None) -> Self:
        """A choice, and then the update that the right choice leads to.

        `rewards` has what each of the arms, or each action, would pay.
        """
        step = self._choose(offer, eligible)
        choice = select(self.policy, step).choice
        self.steps.append(step)
        if step.eligible:
            vector = vectors_of(step)[step.eligible.index(choice)]
            return self.update(vector, rewards[self.arms.index(choice)], choice)
        return self.update(vectors_of(step)[choice], rewards[choice])

    def near_tie(
        self, offer: Offer, lead: Fraction, pair: Iterable[Arm] | None = None, repeat: int = 1
    ) -> Self:
        """An update, and then a choice of two options in which the second has about this lead.

        Scores are linear in a reward, so one reward can put the gap anywhere, unless the update
        moves both scores alike. Then its reward is 0.
        """
        step = self._choose(offer, pair)
        first, second = map(values_of, vectors_of(step))
        if step.eligible:
            vector, arm = second, step.eligible[1]
        else:
            vector, arm = [y - x for x, y in zip(first, second, strict=True)], None

        def scores_after(reward: int) -> list[Score]:
            policy = self.policy.copy()
            learn(policy, self._update(Reward(vector, reward, arm)))
            return scores_in_order(select(policy, step))

        unpaid, paid = scores_after(0), scores_after(1)
        slope = (paid[1].predicted - paid[0].predicted) - (
            unpaid[1].predicted - unpaid[0].predicted
        )
        reward = Fraction(0)
        if slope:
            gap = Fraction((unpaid[1] - unpaid[0]).to_digits(25))
            size = max(Fraction((s.bonus + abs(s.predicted)).to_digits(3)) for s in unpaid)
            wanted = lead * (size or 1)
            # The reward has just enough digits to put the gap within a few percent of `wanted`.
            places = 1 - to_digits(wanted / slope, 1).adjusted()
            reward = Fraction(to_digits(Fraction(to_places((wanted - gap) / slope, places)), 15))
        return self.update(vector, reward, arm).choose(offer, step.eligible, repeat)

    def straddle(
        self,
        offer: Offer,
        pair: Sequence[Arm] | None = None,
        leads: Iterable[Fraction] = (COARSE, FINE),
    ) -> Self:
        """Near ties on either side, so that any error in the gap changes one of the choices."""
        for lead in leads:
            self.near_tie(offer, -lead, pair).near_tie(offer, lead, pair)
        return self

    def case(
        self,
        id: str,
        pins: str,
        tier: Tier = "default",
        *,
        strict: bool = False,
        float32: bool = True,
    ) -> Case:
        """The case so far, without answers. One with a number that JSON cannot hold is exact."""
        if any(isinstance(x, str) for step in self.steps for x in inputs_of(step)):
            tier = "exact"
        needs: list[Extension] = []
        if tier == "exact":
            needs.append("exact")
        if any(isinstance(step, Invert) for step in self.steps):
            needs.append("row-procedure")
        if self.settings["ties"] == "last":
            needs.append("ties-last")
        needs += variants_in(self.settings, self.steps)
        return Case(
            id=id,
            tier=tier,
            pins=pins,
            needs=needs,
            strict=strict,
            float32=float32,
            settings=self.settings,
            steps=list(self.steps),
        )

    def _choose(self, offer: Offer, eligible: Iterable[Arm] | None) -> Choose:
        is_one_vector = isinstance(offer[0], Number)
        vectors = [_inputs(x) for x in cast(Sequence[Vector], [offer] if is_one_vector else offer)]
        if not self.arms:
            return Choose(actions=vectors)
        offered = set(eligible or self.arms)
        arms = [arm for arm in self.arms if arm in offered]
        if self.algorithm == "hybrid":
            vectors = vectors * len(arms) if is_one_vector else vectors
            d = self.dimension
            contexts, shared = [v[:d] for v in vectors], [v[d:] for v in vectors]
            return Choose(contexts=contexts, shared=shared, eligible=arms)
        if is_one_vector:
            return Choose(context=vectors[0], eligible=arms)
        return Choose(contexts=vectors, eligible=arms)

    def _observation(self, paid: Reward) -> Observation:
        vector = _inputs(paid.vector)
        seen = Observation(reward=as_input(paid.reward))
        if paid.weight is not None:
            seen.weight = as_input(paid.weight)
        if self.arms:
            seen.choice = self.arms[0] if paid.arm is None else paid.arm
            seen.context, seen.shared = vector[: self.dimension], vector[self.dimension :] or None
        else:
            seen.action = vector
        return seen

    def _update(self, paid: Reward, repeat: int = 1) -> Update:
        return Update(**msgspec.structs.asdict(self._observation(paid)), repeat=repeat)


def _inputs(vector: Vector) -> Inputs:
    return [as_input(x) for x in vector]


def vectors_of(step: Choose) -> list[Inputs]:
    """The vector of each option on offer. For `hybrid` it is x followed by z."""
    if step.context is not None:
        return [step.context for _ in step.eligible or ()]
    if step.contexts and step.shared:
        return [x + z for x, z in zip(step.contexts, step.shared, strict=True)]
    return step.contexts or step.actions or []


def scores_in_order(selection: Selection) -> list[Score]:
    """The score of each eligible arm, or of each action."""
    scores = selection.scores
    return list(scores.values() if isinstance(scores, dict) else scores)


def unit_vector(length: int, axis: int, size: Number = 1) -> list[Number]:
    return [size if i == axis else 0 for i in range(length)]
