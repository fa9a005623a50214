"""Number types, and changes to the features."""

from types import MappingProxyType
from typing import Any

import numpy as np

from exact_linucb.auditing.faults.fault import Fault
from exact_linucb.auditing.faults.port import Models, Values
from exact_linucb.reals.arrays import Array


class Float32(Fault):
    name, variant, setting = "float32", True, MappingProxyType({"arithmetic": "float32"})
    cause = "The port computes in float32, with about seven digits."
    fix = "Keep V, b and the scores in float64."

    def next_V(self, V: Array, A: Array, X: Array) -> Any:
        return super().next_V(V, A, X).astype(np.float32)

    def next_b(self, b: Array, A: Array, X: Array) -> Any:
        return super().next_b(b, A, X).astype(np.float32)

    def score(self, predicted: Array, bonus: Array) -> Any:
        return (predicted + bonus).astype(np.float32).astype(float)


class RoundedValues(Fault):
    name, variant, setting = "rounded-values", True, MappingProxyType({"decimals": 6})
    cause = "The reported values were rounded when they were written."
    fix = "Write the values with 17 significant digits."

    def reported(self, values: Values) -> Values:
        rounded = {name: getattr(values, name) for name in ("predicted", "bonus", "scores")}
        return values._replace(**{name: x.round(6) for name, x in rounded.items()})


class IntegerFeatures(Fault):
    name = "integer-features"
    cause = "The features are cut to whole numbers, as in an array of integers."
    fix = "Hold them as floats."

    def features(self, A: Array) -> Array:
        return np.asarray(np.trunc(A))


class IntegerRewards(Fault):
    name = "integer-rewards"
    cause = "The rewards are cut to whole numbers."
    fix = "Hold them as floats."

    def rewards(self, X: Array) -> Array:
        return np.asarray(np.trunc(X))


class IntegerOverflow(Fault):
    name, out_of_range = "integer-overflow", True
    cause = "Whole-number features are multiplied as 64-bit integers, and a a' wraps around."
    fix = "Convert the features to floats before the update."

    def next_V(self, V: Array, A: Array, X: Array) -> Any:
        wraps = (abs(A) > 2**31).any(1) & (np.trunc(A) == A).all(1) & (abs(A) < 2**63).all(1)
        for a in A[wraps].astype(np.int64):
            V = V + np.outer(a, a)
        return super().next_V(V, A[~wraps], X[~wraps])


class BooleanFeatures(Fault):
    name, stepwise = "boolean-features", True
    cause = "Features of 0 and 1 are multiplied as booleans, so a batch adds at most 1 to V."
    fix = "Convert the features to floats before the update."
    _batch: dict[Any, Array] | None = None  # by model: the entries that this batch has set

    def decided(self, k: int, a: Array) -> None:
        self._batch = None

    def learn(self, k: Models, A: Array, X: Array) -> None:
        super().learn(k, A, X)
        if ((A == 0) | (A == 1)).all():
            self._batch = self._batch or {}
            counts, before = A.T @ A, self._batch.get(k, False)
            self.V[k] -= counts - ((counts > 0) > before)
            self._batch[k] = (counts > 0) | before


class AddedIntercept(Fault):
    name, variant = "added-intercept", True
    cause = "A constant feature of 1 is added to every vector."
    fix = "Switch the intercept off, or log it as a feature."

    def features(self, A: Array) -> Array:
        return np.column_stack([A, np.ones(len(A))])


class FeaturesNormalized(Fault):
    name, variant = "features-normalized", True
    cause = "Every feature vector is scaled to length 1."
    fix = "Use the features as they are, or log the scaled ones."

    def features(self, A: Array) -> Array:
        length = np.linalg.norm(A, axis=1, keepdims=True)
        return np.asarray(A / np.where(length > 0, length, 1))


class LastFeatureDropped(Fault):
    name = "last-feature-dropped"
    cause = "The last feature is never read."
    fix = (
        "Check the bound of the loop, or the end of the slice. If a table's last column is not a"
        " feature, name those that are with --features."
    )

    def features(self, A: Array) -> Array:
        return np.column_stack([A[:, :-1], np.zeros(len(A))])


def without_feature(j: int, d: int) -> type[Fault]:
    """The fault of a port that does not read one feature, which may be a table's id or time."""

    class Unread(Fault):
        name = "unread-feature"
        cause = f"The port does not read feature {j + 1} of {d}, counting from 1."
        fix = (
            "If it is not a feature, leave it out: for a table, --features names the columns."
            " If it is one, give it to the port."
        )

        def features(self, A: Array) -> Array:
            return np.where(np.arange(d) == j, 0.0, A)

    return Unread
