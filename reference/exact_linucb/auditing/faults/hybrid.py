"""The hybrid model of algorithm 2."""

from typing import Any

import numpy as np

from exact_linucb.auditing.faults.fault import Fault
from exact_linucb.auditing.faults.port import Models
from exact_linucb.reals.arrays import Array, Indices


class HybridFault(Fault):
    """The paper's matrices are blocks of V: [[Z, B'], [B, A]], where A has each arm's own A_a.

    Its A_0 is Z - B' A^-1 B, and its b_0 is the shared part of b less B' A^-1 times the rest.
    """

    algorithms = ("hybrid",)

    @property
    def k(self) -> int:
        """The number of shared features."""
        return self.settings.shared_dimension or 0

    def blocks(self) -> tuple[Array, Array]:
        """A^-1 and B."""
        return self.invert(self.V[0, self.k :, self.k :]), self.V[0, self.k :, : self.k]

    def shared_sums(self) -> tuple[Array, Array]:
        """A_0 and b_0."""
        (A_inverse, B), k = self.blocks(), self.k
        return self.V[0, :k, :k] - B.T @ A_inverse @ B, self.b[0, :k] - B.T @ A_inverse @ self.b[
            0, k:
        ]

    def cross_factor(self) -> float:
        """Of the term z' A_0^-1 B' A^-1 x in the variance."""
        return -2.0

    def own_variance(self, A_inverse: Array, through_shared: Array) -> Array:
        return A_inverse + through_shared

    def own_estimate(self, A_inverse: Array, B: Array, beta: Array) -> Any:
        return A_inverse @ (self.b[0, self.k :] - B @ beta)

    def inverse(self, k: Indices) -> Any:
        (A_inverse, B), A_0_inverse = self.blocks(), self.invert(self.shared_sums()[0])
        cross = A_inverse @ B @ A_0_inverse
        own = self.own_variance(A_inverse, cross @ B.T @ A_inverse)
        half = self.cross_factor() / 2 * cross
        return np.block([[A_0_inverse, half.T], [half, own]])

    def estimate(self, k: Indices) -> Any:
        A_0, b_0 = self.shared_sums()
        beta = self.invert(A_0) @ b_0
        return np.append(beta, self.own_estimate(*self.blocks(), beta))


class SchurTermsMissing(HybridFault):
    name = "hybrid-schur-missing"
    cause = "A0 and b0 only gain z z' and r z: the terms in B' A^-1 are left out of the update."
    fix = "Add B' A^-1 B and B' A^-1 b before the arm's update, and subtract them after it."

    def shared_sums(self) -> tuple[Array, Array]:
        return self.V[0, : self.k, : self.k], self.b[0, : self.k]


class KeptSharedSums(HybridFault):
    """Keeps A_0 and b_0 as the paper does: terms are added, the arm learns, terms are taken off."""

    stepwise = True

    def reset(self) -> None:
        super().reset()
        self._A_0, self._b_0 = self.V[0, : self.k, : self.k].copy(), np.zeros(self.k)

    def shared_sums(self) -> tuple[Array, Array]:
        return self._A_0, self._b_0

    def arm_terms(self, A_inverse: Array, arm: Array) -> Array:
        """[B' A^-1 B, B' A^-1 b] of the arm whose features are marked."""
        B = self.V[0, self.k :, : self.k] * arm[:, None]
        return np.asarray(B.T @ A_inverse @ np.column_stack([B, self.b[0, self.k :]]))

    def change(self, old_inverse: Array, before: Array, arm: Array) -> Array:
        return before - self.arm_terms(self.blocks()[0], arm)

    def learn(self, k: Models, A: Array, X: Array) -> None:
        for a, reward in zip(A, X, strict=True):
            z, x = a[: self.k], a[self.k :]
            arm = (x != 0) | (self.V[0, self.k :, self.k :][x != 0] != 0).any(0)
            old_inverse = self.blocks()[0]
            before = self.arm_terms(old_inverse, arm)
            super().learn(k, a[None], reward[None])
            change = self.change(old_inverse, before, arm)
            self._A_0 = self._A_0 + np.outer(z, z) + change[:, :-1]
            self._b_0 = self._b_0 + reward * z + change[:, -1]


class OldInverse(KeptSharedSums):
    name = "hybrid-old-inverse"
    cause = "The second half of the update of A0 and b0 uses the arm's inverse from before it."
    fix = "Invert the arm's A again once it has gained x x'."

    def change(self, old_inverse: Array, before: Array, arm: Array) -> Array:
        return before - self.arm_terms(old_inverse, arm)


class FirstHalfMissing(KeptSharedSums):
    name = "hybrid-first-half-missing"
    cause = "The arm's old B' A^-1 B and B' A^-1 b are not added back to A0 and b0."
    fix = "Add them before the arm's update."

    def change(self, old_inverse: Array, before: Array, arm: Array) -> Array:
        return super().change(old_inverse, before, arm) - before


class CrossTermSign(HybridFault):
    name = "hybrid-cross-term-sign"
    cause = "The term 2 z' A0^-1 B' A^-1 x is added to the variance."
    fix = "Subtract it."

    def cross_factor(self) -> float:
        return 2.0


class CrossTermHalved(HybridFault):
    name = "hybrid-cross-term-halved"
    cause = "The term z' A0^-1 B' A^-1 x of the variance lacks its factor 2."
    fix = "Subtract it twice."

    def cross_factor(self) -> float:
        return -1.0


class CrossTermsMissing(HybridFault):
    name = "hybrid-cross-terms-missing"
    cause = "The variance is z' A0^-1 z + x' A^-1 x, without the two terms in B."
    fix = "Use all four terms."

    def cross_factor(self) -> float:
        return 0.0

    def own_variance(self, A_inverse: Array, through_shared: Array) -> Array:
        return A_inverse


class LastTermMissing(HybridFault):
    name = "hybrid-last-term-missing"
    cause = "The variance lacks its last term, x' A^-1 B A0^-1 B' A^-1 x."
    fix = "Use all four terms."

    def own_variance(self, A_inverse: Array, through_shared: Array) -> Array:
        return A_inverse


class ThetaWithoutBeta(HybridFault):
    name = "hybrid-theta-without-beta"
    cause = "An arm's theta is A^-1 b, as in the disjoint model."
    fix = "Use A^-1 (b - B beta)."

    def own_estimate(self, A_inverse: Array, B: Array, beta: Array) -> Any:
        return A_inverse @ self.b[0, self.k :]
