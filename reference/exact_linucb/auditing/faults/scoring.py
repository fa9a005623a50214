"""The score and its bonus."""

from functools import cached_property
from typing import Any

import numpy as np

from exact_linucb.auditing.faults.fault import DISJOINT, FIXED_ALPHA, Fault
from exact_linucb.reals.arrays import Array


class AlphaMissing(Fault):
    name, algorithms = "alpha-missing", FIXED_ALPHA
    cause = "The bonus is not multiplied by alpha."
    fix = "Use alpha * sqrt(variance)."

    def width(self) -> Any:
        return 1.0


class AlphaSquared(Fault):
    name, algorithms = "alpha-squared", FIXED_ALPHA
    cause = "The bonus is multiplied by alpha twice."
    fix = "Multiply sqrt(variance) by alpha once."

    def width(self) -> Any:
        return self.alpha**2


class AlphaUnderRoot(Fault):
    name, algorithms = "alpha-under-root", FIXED_ALPHA
    cause = "The bonus is sqrt(alpha * variance)."
    fix = "Move alpha out of the root."

    def width(self) -> Any:
        return np.sqrt(self.alpha)


class AlphaGrows(Fault):
    name, algorithms, variant = "alpha-grows", FIXED_ALPHA, True
    cause = "The bonus grows with sqrt(ln(t + 1)) in round t, as in UCB1."
    fix = "Keep alpha fixed."

    def width(self) -> Any:
        return self.alpha * np.sqrt(np.log(self.n.sum() + 2))


class RootMissing(Fault):
    name = "root-missing"
    cause = "The bonus uses the variance, not its square root."
    fix = "Take the root of a' W a."

    def bonus(self, variance: Array) -> Any:
        return self.width() * variance


class AlphaAndRootMissing(Fault):
    name, algorithms = "alpha-and-root-missing", FIXED_ALPHA
    cause = "The bonus is the bare variance, with neither alpha nor the root."
    fix = "Use alpha * sqrt(variance)."

    def bonus(self, variance: Array) -> Any:
        return variance


class RootTwice(Fault):
    name = "root-twice"
    cause = "The square root of the variance is taken twice."
    fix = "Take it once: check whether a helper already returns a standard deviation."

    def bonus(self, variance: Array) -> Any:
        return super().bonus(np.sqrt(variance))


class NoiseInVariance(Fault):
    name, variant = "noise-in-variance", True
    cause = "A noise variance of 1 is added under the root, as in Bayesian linear regression."
    fix = "Put only a' W a under the root."

    def bonus(self, variance: Array) -> Any:
        return super().bonus(variance + 1)


class BonusMissing(Fault):
    name = "bonus-missing"
    cause = "The bonus is 0, so the port never explores."
    fix = "Add width * sqrt(variance) to the prediction."

    def bonus(self, variance: Array) -> Any:
        return np.zeros_like(variance)


class BonusSubtracted(Fault):
    name = "bonus-subtracted"
    cause = "The bonus is subtracted, which gives a lower confidence bound."
    fix = "Add it."

    def score(self, predicted: Array, bonus: Array) -> Any:
        return predicted - bonus


class PredictedMissing(Fault):
    name = "predicted-missing"
    cause = "The score is the bonus alone."
    fix = "Add theta . a."

    def score(self, predicted: Array, bonus: Array) -> Any:
        return bonus


class PredictedClipped(Fault):
    name, variant = "predicted-clipped", True
    cause = "The prediction is clipped to [0, 1], as if it were a probability."
    fix = "Use theta . a as it is."

    def predicted(self, A: Array) -> Any:
        return super().predicted(A).clip(0, 1)


class VarianceFromV(Fault):
    name = "variance-from-v"
    cause = "The variance is a' V a, so the bonus grows as the model learns."
    fix = "Use the inverse: a' W a."

    def variance(self, A: Array) -> Any:
        return np.vecdot(A @ self.V, A)


class VarianceFromDiagonal(Fault):
    name = "variance-from-diagonal"
    cause = "The variance uses only the diagonal of W."
    fix = "Include the cross terms of a' W a."

    def variance(self, A: Array) -> Any:
        return np.vecdot(self.W.diagonal(0, 1, 2)[:, None], A * A)


class VarianceAsNorm(Fault):
    name = "variance-as-norm"
    cause = "The bonus uses the length of W a, which applies W twice."
    fix = "Take the dot product of a with W a."

    def variance(self, A: Array) -> Any:
        return ((A @ self.W) ** 2).sum(-1)


class UntrainedScoresZero(Fault):
    name, algorithms = "untrained-scores-zero", DISJOINT
    cause = "An arm that has had no update gets no bonus."
    fix = "Score it like any other: its bonus is alpha * |x| / sqrt(lambda)."

    def bonus(self, variance: Array) -> Any:
        return np.where(self.n > 0, super().bonus(variance), 0.0)


class VarianceFloor(Fault):
    name, variant, constant = "variance-floor", True, 0.25
    cause = "A variance that is below a constant is raised to it."
    fix = "Use a' W a as it is. To guard the root, a floor of 0 is enough."

    def variance(self, A: Array) -> Any:
        return np.maximum(super().variance(A), self.constant)


class NoisyScores(Fault):
    name, variant, is_random = "noisy-scores", True, True
    cause = "Random noise is added to the scores, as some ports do to break ties."
    fix = "Break ties by a rule, or log the scores without the noise and the noise as `offsets`."

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(0)

    def score(self, predicted: Array, bonus: Array) -> Any:
        return super().score(predicted, bonus) + self._random.uniform(0, 1e-3, len(predicted))
