"""Adapters for real libraries. Each passes the numbers on as they come, and corrects nothing."""

import warnings
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import cast

import numpy as np

from exact_linucb.conformance.adapter import Make, Policy, PolicyAdapter
from exact_linucb.conformance.case import Arm, CaseSettings, Message
from exact_linucb.conformance.protocol import InProcess
from exact_linucb.errors import MissingPackageError

Vector = list[float]


class StartRequest(CaseSettings):
    """What `start` holds."""

    arithmetic: str


def _require(settings: StartRequest, name: str, *values: object) -> None:
    if settings.get(name) not in values:
        raise NotImplementedError(f"it has only {name} {' or '.join(map(str, values))}")


def _best(arms: list[Arm], scores: Sequence[float], eligible: list[Arm]) -> Message:
    """These libraries have no eligibility. Their own rule is NumPy's argmax."""
    offered = {arm: scores[arms.index(arm)] for arm in eligible}
    return {"choice": eligible[int(np.argmax(list(offered.values())))], "scores": offered}


class Mabwiser:
    supports = ("bulk",)

    def __init__(self, settings: StartRequest) -> None:
        from mabwiser.mab import MAB, LearningPolicy

        _require(settings, "algorithm", "disjoint")
        self._arms = arms = settings["arms"]
        self._bandit = MAB(arms, LearningPolicy.LinUCB(settings["alpha"], settings["lambda"]))
        # It must be fitted before it predicts, and no rows will do.
        self._bandit.fit(np.array(arms)[:0], np.zeros(0), np.zeros((0, settings["dimension"])))

    def select(self, context: Vector, eligible: list[Arm]) -> Message:
        scores = self._bandit.predict_expectations([context])
        reply = _best(self._arms, [scores[arm] for arm in self._arms], eligible)
        if eligible == self._arms:
            reply["choice"] = self._bandit.predict([context])
        return reply

    def update(self, arm: Arm, context: Vector, reward: float) -> None:
        self.update_many([arm], [context], [reward])

    def update_many(self, arms: list[Arm], contexts: list[Vector], rewards: Vector) -> None:
        self._bandit.partial_fit(arms, rewards, contexts)


class ContextualBandits:
    supports = ("bulk", "intercept")

    def __init__(self, settings: StartRequest) -> None:
        from contextualbandits.online import LinUCB

        _require(settings, "algorithm", "disjoint")
        if not settings["alpha"]:
            raise NotImplementedError("its alpha must be above 0")
        self._arms, has_intercept = settings["arms"], settings.get("intercept", False)
        self._bandit = LinUCB(
            len(self._arms) + 1,
            alpha=float(settings["alpha"]),
            lambda_=float(settings["lambda"]),
            fit_intercept=has_intercept,
            use_float=settings["arithmetic"] == "float32",
            random_state=1,
        )
        # Before its first fit it scores at random, so a spare last arm is fitted.
        spare = np.array([len(self._arms)])
        self._bandit.partial_fit(np.zeros((1, settings["dimension"])), spare, np.zeros(1))

    def select(self, context: Vector, eligible: list[Arm]) -> Message:
        [scores] = self._bandit.decision_function(np.array([context], float))
        return _best(self._arms, scores, eligible)

    def update(self, arm: Arm, context: Vector, reward: float) -> None:
        self.update_many([arm], [context], [reward])

    def update_many(self, arms: list[Arm], contexts: list[Vector], rewards: Vector) -> None:
        positions = np.array([self._arms.index(arm) for arm in arms])
        self._bandit.partial_fit(np.array(contexts, float), positions, np.array(rewards, float))


class River:
    supports = ("discount",)

    def __init__(self, settings: StartRequest) -> None:
        from river.bandit import LinUCBDisjoint

        _require(settings, "algorithm", "disjoint")
        _require(settings, "alpha", 1)
        smoothing, beta = None, 1.0
        if settings.get("discount", 1) < 1:
            _require(settings, "discount_models", "updated")
            _require(settings, "discount_lambda", True)
            # Smoothing also multiplies each update by 1 - smoothing, which this beta undoes.
            smoothing = settings["discount"]
            beta = 1 / (1 - smoothing)
        # Its alpha is lambda.
        self._bandit = LinUCBDisjoint(settings["lambda"], beta, smoothing, seed=0)

    def select(self, context: Vector, eligible: list[Arm]) -> Arm:
        return self._bandit.pull(eligible, context=dict(enumerate(context)))

    def update(self, arm: Arm, context: Vector, reward: float) -> None:
        self._bandit.update(arm, dict(enumerate(context)), reward)


class CobaShared:
    """Its own algorithm: one model over the action's features, and a constant if asked."""

    supports = ("intercept",)

    def __init__(self, settings: StartRequest) -> None:
        from coba.learners import LinUCBLearner

        features = [1, "a"] if settings.get("intercept") else ["a"]
        self._learner = LinUCBLearner(settings["alpha"], features, seed=1)

    def select(self, actions: list[Vector]) -> int:
        action, _ = self._learner.predict(None, actions)
        return next(i for i, offered in enumerate(actions) if offered is action)

    def update(self, action: Vector, reward: float) -> None:
        self._learner.learn(None, action, reward, 1)


class CobaDisjoint:
    """It crosses the context with a one-hot code of the arm. The code alone is an intercept."""

    supports = ("intercept",)

    def __init__(self, settings: StartRequest) -> None:
        from coba.learners import LinUCBLearner

        arms = settings["arms"]
        self._codes = {arm: [int(arm == other) for other in arms] for arm in arms}
        features = ["a", "ax"] if settings.get("intercept") else ["ax"]
        self._learner = LinUCBLearner(settings["alpha"], features, seed=1)

    def select(self, context: Vector, eligible: list[Arm]) -> Arm:
        codes = [self._codes[arm] for arm in eligible]
        code, _ = self._learner.predict(context, codes)
        return eligible[codes.index(code)]

    def update(self, arm: Arm, context: Vector, reward: float) -> None:
        self._learner.learn(context, self._codes[arm], reward, 1)


def _coba(settings: StartRequest) -> CobaDisjoint | CobaShared:
    _require(settings, "algorithm", "disjoint", "shared")
    _require(settings, "lambda", 1)
    return CobaDisjoint(settings) if "arms" in settings else CobaShared(settings)


LIBRARIES: dict[str, Callable[[StartRequest], Policy]] = {
    "mabwiser": Mabwiser,
    "contextualbandits": ContextualBandits,
    "river": River,
    "coba": _coba,
}


def library_port(name: str) -> InProcess:
    if not find_spec(name):
        raise MissingPackageError(name)
    adapter = PolicyAdapter(cast(Make, LIBRARIES[name]))

    def quietly(request: Message) -> object:
        with warnings.catch_warnings(action="ignore"):  # a NaN is a finding
            return adapter(request)

    return InProcess(quietly)
