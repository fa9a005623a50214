"""Which earlier update would best account for a model's wrong scores, for many updates at once.

With u = W a, adding c a a' to V and c X a to b moves the prediction for x by
c (x . u) (X - theta . a) / (1 + c a . u), and its variance by -c (x . u)^2 / (1 + c a . u).
"""

from typing import NamedTuple

import numpy as np

from exact_linucb.auditing.diagnosis.candidate import CORRECT
from exact_linucb.auditing.diagnosis.trial import Trial
from exact_linucb.events.kinds import Learns
from exact_linucb.reals.arrays import Floats

_SCORES = 4  # only the first, since a later one may have a second incident in it


class WrongScore(NamedTuple):
    """A logged score of x is off by `error`, from that of a model with this W and theta."""

    x: Floats
    W: Floats
    theta: Floats
    bonus: float
    error: float
    allowed: float


def first_scores(trial: Trial, k: int) -> list[WrongScore]:
    """Those of model k."""
    scores: list[WrongScore] = []
    for i, port, values in trial.play(CORRECT):
        round, allowed = trial.rounds[i], trial.allowances()[i].scores
        for place, logged in zip(*round.scores, strict=True):
            if place % len(port.V) == k:
                state = round.A[place % len(round.A)], port.W[k].copy(), port.theta[k].copy()
                error = logged - values.scores[place]
                scores.append(WrongScore(*state, values.bonus[place], error, allowed[place]))
        if len(scores) >= _SCORES:
            break
    return scores[: 4 * _SCORES]


def errors_left_by_weight(scores: list[WrongScore], learns: Learns, sign: int) -> Floats:
    """By update: the squared errors that are left if it is learned once more, or once less."""
    A, X, c = learns.vectors, learns.rewards, sign * learns.weights
    total = np.zeros(len(X))
    for x, W, theta, bonus, error, allowed in scores:
        along, divisor = A @ (W @ x), 1 + c * np.vecdot(A @ W, A)
        predicted = c * along * (X - A @ theta) / divisor
        widened = bonus * (np.sqrt(1 - c * along**2 / divisor / (x @ W @ x)) - 1)
        total += ((error - predicted - widened) / allowed) ** 2
    return total


def errors_left_by_reward(scores: list[WrongScore], learns: Learns) -> Floats:
    """The same, if the update had the reward that fits best."""
    if not scores:
        return np.zeros(len(learns.models))
    slopes = np.array([learns.vectors @ (s.W @ s.x) / s.allowed for s in scores])
    errors = np.array([s.error / s.allowed for s in scores])
    changes = errors @ slopes / (slopes**2).sum(0)
    return np.asarray(((errors[:, None] - slopes * changes) ** 2).sum(0))
