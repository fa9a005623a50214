"""Adapters for real libraries. Each passes the numbers on as they come, and corrects nothing."""

import warnings
from importlib.util import find_spec
from typing import Any

import numpy as np

from exact_linucb.conformance.adapter import PolicyAdapter
from exact_linucb.conformance.protocol import InProcess
from exact_linucb.errors import MissingPackageError
from exact_linucb.events.arms import Arm

Vector = list[float]
Message = dict[str, Any]


def _require(settings: Message, name: str, *values: Any) -> None:
    if settings[name] not in values:
        raise NotImplementedError(f"it has only {name} {' or '.join(map(str, values))}")


def _best(arms: list[Arm], scores: Any, eligible: list[Arm]) -> Message:
    """These libraries have no eligibility. Their own rule is NumPy's argmax."""
    offered = {arm: scores[arms.index(arm)] for arm in eligible}
    return {"choice": eligible[int(np.argmax(list(offered.values())))], "scores": offered}


class Mabwiser:
    def __init__(self, settings: Message) -> None:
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
        self._bandit.partial_fit([arm], [reward], [context])


class ContextualBandits:
    def __init__(self, settings: Message) -> None:
        from contextualbandits.online import LinUCB

        _require(settings, "algorithm", "disjoint")
        if not settings["alpha"]:
            raise NotImplementedError("its alpha must be above 0")
        self._arms = settings["arms"]
        self._bandit = LinUCB(
            len(self._arms),
            alpha=float(settings["alpha"]),
            lambda_=float(settings["lambda"]),
            fit_intercept=False,
            use_float=settings["arithmetic"] == "float32",
            random_state=1,
        )
        # Before its first fit it scores at random. A zero vector teaches nothing.
        self.update(self._arms[0], [0] * settings["dimension"], 0)

    def select(self, context: Vector, eligible: list[Arm]) -> Message:
        [scores] = self._bandit.decision_function(np.array([context], float))
        return _best(self._arms, scores, eligible)

    def update(self, arm: Arm, context: Vector, reward: float) -> None:
        X, a = np.array([context], float), np.array([self._arms.index(arm)])
        self._bandit.partial_fit(X, a, np.array([reward], float))


class River:
    def __init__(self, settings: Message) -> None:
        from river.bandit import LinUCBDisjoint

        _require(settings, "algorithm", "disjoint")
        _require(settings, "alpha", 1)
        self._bandit = LinUCBDisjoint(alpha=settings["lambda"], seed=0)  # its name for lambda

    def select(self, context: Vector, eligible: list[Arm]) -> Any:
        return self._bandit.pull(eligible, context=dict(enumerate(context)))

    def update(self, arm: Arm, context: Vector, reward: float) -> None:
        self._bandit.update(arm, dict(enumerate(context)), reward)


class Coba:
    """It has one model. For `disjoint`, it crosses the context with a one-hot code of the arm."""

    def __init__(self, settings: Message) -> None:
        from coba.learners import LinUCBLearner

        _require(settings, "algorithm", "disjoint", "shared")
        _require(settings, "lambda", 1)
        arms = settings.get("arms", [])
        self._codes = {arm: [int(arm == other) for other in arms] for arm in arms}
        self._learner = LinUCBLearner(settings["alpha"], ["ax" if arms else "a"], seed=1)

    def select(self, offer: list[Any], eligible: list[Arm] | None = None) -> Arm:
        context, actions = (
            (offer, [self._codes[x] for x in eligible]) if eligible else (None, offer)
        )
        action, _ = self._learner.predict(context, actions)
        position = next(i for i, offered in enumerate(actions) if offered is action)
        return eligible[position] if eligible else position

    def update(self, *update: Any) -> None:
        *what, reward = update
        context, action = (what[1], self._codes[what[0]]) if self._codes else (None, what[0])
        self._learner.learn(context, action, reward, 1)


LIBRARIES = {
    "mabwiser": Mabwiser,
    "contextualbandits": ContextualBandits,
    "river": River,
    "coba": Coba,
}


def library_port(name: str) -> InProcess:
    if not find_spec(name):
        raise MissingPackageError(name)
    adapter = PolicyAdapter(LIBRARIES[name])

    def quietly(request: Message) -> Any:
        with warnings.catch_warnings(action="ignore"):  # a NaN is a finding
            return adapter(request)

    return InProcess(quietly)
