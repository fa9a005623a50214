"""The regularizer and the initial state."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from exact_linucb.auditing.faults.fault import DISJOINT, Fault
from exact_linucb.reals.arrays import Array, Indices


class UntrainedInverse(Fault):
    name = "untrained-inverse"
    cause = "Untrained arms use lambda I as the inverse."
    fix = "Start W at I / lambda; it is V that starts at lambda I."

    def inverse(self, k: Indices) -> Any:
        return np.where(self.n[k, None, None] > 0, super().inverse(k), self.V[k])


class UntrainedIdentity(Fault):
    name = "untrained-identity"
    cause = "Untrained arms use I as the inverse, whatever lambda is."
    fix = "Start W at I / lambda."

    def inverse(self, k: Indices) -> Any:
        return np.where(self.n[k, None, None] > 0, super().inverse(k), np.eye(self.d))


class UntrainedZero(Fault):
    name, algorithms = "untrained-zero", ("self-normalized", "shared")
    cause = "W is 0 until the first update, so every score is 0."
    fix = "Start W at I / lambda."

    def inverse(self, k: Indices) -> Any:
        return np.where(self.n[k, None, None] > 0, super().inverse(k), 0.0)


class IdentityUntilFirstUpdate(Fault):
    name, algorithms = "identity-until-first-update", DISJOINT
    cause = "Every arm uses I as the inverse, whatever lambda is, until any arm has been updated."
    fix = "Start W at I / lambda."

    def inverse(self, k: Indices) -> Any:
        return super().inverse(k) if self.n.any() else np.eye(self.d)

    def credit(self, models: Indices, A: Array, X: Array) -> None:
        self.stale |= not self.n.any()
        super().credit(models, A, X)


class RandomFirstTheta(Fault):
    name, variant, is_random = "random-first-theta", True, True
    cause = "Until a model's first update, its theta is not 0 but arbitrary, as if drawn at random."
    fix = "Start theta at 0."
    thetas: ClassVar[Mapping[int, Array]] = {}  # by model, where they are known

    def estimate(self, k: Indices) -> Any:
        theta = np.array(super().estimate(k))
        for i in np.flatnonzero(self.n[k] == 0):
            drawn = np.random.default_rng(k[i]).normal(size=self.d)
            known = self.thetas.get(k.item(i))
            theta[i] = known if known is not None and len(known) == self.d else drawn
        return theta


class LambdaAsVariance(Fault):
    name = "lambda-as-variance"
    cause = "lambda is used as a prior variance: V starts at I / lambda, and W at lambda I."
    fix = "Start V at lambda I."

    def initial_V(self) -> Array:
        return np.eye(self.d) / self.lam


class LambdaIgnored(Fault):
    name = "lambda-ignored"
    cause = "V starts at I, whatever lambda is."
    fix = "Start V at lambda I."

    def initial_V(self) -> Array:
        return np.eye(self.d)


class LambdaSquared(Fault):
    name = "lambda-squared"
    cause = "V starts at lambda^2 I."
    fix = "Start V at lambda I, or a Cholesky factor of it at sqrt(lambda) I."

    def initial_V(self) -> Array:
        return self.lam**2 * np.eye(self.d)


class LambdaTwice(Fault):
    name = "lambda-twice"
    cause = "lambda I is added again when V is inverted."
    fix = "Add it in one place: V already holds it."

    def inverse(self, k: Indices) -> Any:
        return self.invert(self.V[k] + self.initial_V())


class LambdaEachUpdate(Fault):
    name = "lambda-each-update"
    cause = "lambda I is added to V at every update."
    fix = "Add it once, at the start."

    def next_V(self, V: Array, A: Array, X: Array) -> Any:
        return V + A.T @ A + len(A) * self.initial_V()


class ConstantEachUpdate(Fault):
    name, variant, constant = "constant-each-update", True, 0.01
    cause = "A constant times I is added to V at every update."
    fix = "Add only a a': lambda I already keeps V invertible."

    def next_V(self, V: Array, A: Array, X: Array) -> Any:
        return super().next_V(V, A, X) + len(A) * self.constant * np.eye(self.d)


class BStartsAtOne(Fault):
    name = "b-starts-at-one"
    cause = "b starts as a vector of ones."
    fix = "Start b at 0."

    def initial_b(self) -> Array:
        return np.ones(self.d)
