"""The inverse, the determinant and theta."""

from typing import Any, ClassVar

import numpy as np

from exact_linucb.auditing.faults.fault import Fault
from exact_linucb.auditing.faults.port import Models
from exact_linucb.reals.arrays import Array, Indices


class InverseMissing(Fault):
    name = "inverse-missing"
    cause = "V stands in for its inverse, in theta and in the variance."
    fix = "Invert V, or solve with it."

    def inverse(self, k: Indices) -> Any:
        return self.V[k]


class InverseByEntry(Fault):
    name = "inverse-by-entry"
    cause = "Each entry of V that is not 0 is replaced by its reciprocal."
    fix = "Invert V as a matrix."

    def inverse(self, k: Indices) -> Any:
        return np.where(self.V[k] == 0, 0, 1 / self.V[k])


class AdjugateAsInverse(Fault):
    name = "adjugate-as-inverse"
    cause = "The adjugate of V is not divided by the determinant."
    fix = "Divide it by D."

    def inverse(self, k: Indices) -> Any:
        return super().inverse(k) * self.determinant(k)[0][:, None, None]


class CofactorSigns(Fault):
    name = "cofactor-signs"
    cause = "The cofactors in the inverse lack their alternating signs."
    fix = "Negate entry (i, j) where i + j is odd: for 2 by 2, the two off the diagonal."

    def inverse(self, k: Indices) -> Any:
        signs = (-1.0) ** np.arange(self.d)
        return super().inverse(k) * np.outer(signs, signs)


class InverseLags(Fault):
    name, lags = "inverse-lags", True
    cause = "W is computed before V is updated, so it is one update behind."
    fix = "Update V first, then invert it."

    def inverse(self, k: Indices) -> Any:
        return self.invert(self.earlier_V(k))


class DeterminantFromDiagonal(Fault):
    name = "determinant-from-diagonal"
    cause = "D is the product of the diagonal of V."
    fix = "Multiply the pivots, which elimination changes."

    def determinant(self, k: Indices) -> tuple[Array, Array]:
        diagonal = self.V[k].diagonal(0, 1, 2)
        return diagonal.prod(1), np.log(diagonal).sum(1)


class ThetaIsB(Fault):
    name = "theta-is-b"
    cause = "The prediction uses b in place of theta."
    fix = "Use theta = W b."

    def estimate(self, k: Indices) -> Any:
        return self.b[k]


class ThetaFromV(Fault):
    name = "theta-from-v"
    cause = "theta is V b."
    fix = "Use theta = W b, which solves V theta = b."

    def estimate(self, k: Indices) -> Any:
        return np.matvec(self.V[k], self.b[k])


class ThetaFromOldB(Fault):
    name, lags = "theta-from-old-b", True
    cause = "theta is computed before b is updated."
    fix = "Update both V and b, then compute theta."

    def estimate(self, k: Indices) -> Any:
        return np.matvec(self.W[k], self.b[k] - self.last_A[k] * self.last_X[k, None])


class ThetaFromOldInverse(Fault):
    name, lags = "theta-from-old-inverse", True
    cause = "theta is computed before W is updated."
    fix = "Update both W and b, then compute theta."

    def estimate(self, k: Indices) -> Any:
        return np.matvec(self.invert(self.earlier_V(k)), self.b[k])


class ThetaAsChange(Fault):
    name, stepwise = "theta-as-change", True
    cause = "The stored theta is its new value less the one that was stored before."
    fix = "Set theta to W b."

    def estimate(self, k: Indices) -> Any:
        return np.where(self.n[k, None] > 0, super().estimate(k) - self.theta[k], 0.0)

    def learn(self, k: Models, A: Array, X: Array) -> None:
        for a, reward in zip(A, X, strict=True):
            super().learn(k, a[None], reward[None])
            self.refresh()


class InverseCached(Fault):
    name, stepwise = "inverse-cached", True
    cause = "W is kept in a cache that an update does not clear: it is renewed only every few."
    fix = "Clear the cache whenever V changes."
    period: ClassVar[int] = 2  # in a model's own updates

    @classmethod
    def forms(cls) -> list[type[Fault]]:
        periods = (2, 3, 4, 5, 8, 10, 16, 20, 25, 32, 50, 64, 100)
        return [
            cls.with_values(period=n, cause=cls.cause.replace("few", f"{n} updates"))
            for n in periods
        ]

    def reset(self) -> None:
        super().reset()
        self._cached_V = self.V.copy()

    def learn(self, k: Models, A: Array, X: Array) -> None:
        for a, reward in zip(A, X, strict=True):
            super().learn(k, a[None], reward[None])
            if np.all(self.n[k] % self.period == 0):
                self._cached_V[k] = self.V[k]

    def inverse(self, k: Indices) -> Any:
        return self.invert(self._cached_V[k])


class ThetaCached(Fault):
    name = "theta-cached"
    cause = "A model's theta is computed after its first update, and the cache is never cleared."
    fix = "Clear the cache whenever V or b changes."

    def reset(self) -> None:
        super().reset()
        self._is_cached = np.zeros(len(self.V), bool)

    def learn(self, k: Models, A: Array, X: Array) -> None:
        super().learn(k, A[:1], X[:1])
        self.refresh()
        if len(X) > 1:
            super().learn(k, A[1:], X[1:])

    def estimate(self, k: Indices) -> Any:
        theta = np.where(self._is_cached[k, None], self.theta[k], super().estimate(k))
        self._is_cached[k] = self.n[k] > 0
        return theta


class TruncatedSolver(Fault):
    name = "truncated-solver"
    cause = "Conjugate gradients solve with V, and stop before they have converged."
    fix = "Solve with a Cholesky factor, or iterate until the residual is small."
    steps: ClassVar[int | None] = 2  # None stands for d
    solves_for_theta: ClassVar[bool] = True  # or else the prediction is b . (W a)
    number_type: ClassVar[type[np.floating]] = np.float64

    @classmethod
    def forms(cls) -> list[type[Fault]]:
        return [cls.with_values(steps=n) for n in (2, 1, 3, 4, 5, 10)]

    @classmethod
    def unconverged(cls, number_type: type[np.floating]) -> list[type[Fault]]:
        """The forms with d steps, which only rounding keeps from being exact."""
        return [
            cls.with_values(steps=None, solves_for_theta=x, number_type=number_type)
            for x in (False, True)
        ]

    def solved(self, C: Array) -> Array:
        """For each model, the solution y of V y = c for each row c."""
        V = self.V.astype(self.number_type)
        r = np.broadcast_to(C, (len(V), *C.shape[-2:])).astype(self.number_type)
        y, p, size = np.zeros_like(r), r, np.vecdot(r, r)[..., None]
        for _ in range(self.steps or self.d):
            Vp = p @ V
            length = np.nan_to_num(size / np.vecdot(p, Vp)[..., None], posinf=0)
            y, r = y + length * p, r - length * Vp
            size, earlier = np.vecdot(r, r)[..., None], size
            p = r + np.nan_to_num(size / earlier, posinf=0) * p
        return y.astype(float)

    def predicted(self, A: Array) -> Any:
        b = self.b[:, None]
        return (
            np.vecdot(self.solved(b), A) if self.solves_for_theta else np.vecdot(b, self.solved(A))
        )

    def variance(self, A: Array) -> Any:
        return np.vecdot(self.solved(A), A)


class RankOne(Fault):
    """Keeps W by the formula of Sherman and Morrison: W - u u' / (1 + variance), with u = W a."""

    stepwise = True

    def divisor(self, variance: float) -> float:
        return 1 + variance

    def learn(self, k: Models, A: Array, X: Array) -> None:
        self.refresh()
        for a in A:
            u = self.W[k] @ a
            self.W[k] -= np.outer(u, u) / self.divisor(a @ u)
        super().learn(k, A, X)
        own = np.atleast_1d(np.arange(len(self.W))[k])
        self.D[own], self.ln_D[own] = self.determinant(own)
        self.theta[own], self.stale[own] = self.estimate(own), False


class RankOneSign(RankOne):
    name = "sherman-morrison-sign"
    cause = "The Sherman-Morrison correction is added to W."
    fix = "Subtract it."

    def divisor(self, variance: float) -> float:
        return -(1 + variance)


class RankOneDivisor(RankOne):
    name = "sherman-morrison-divisor"
    cause = "The Sherman-Morrison correction is not divided by 1 + a' W a."
    fix = "Subtract (W a)(W a)' / (1 + a' W a)."

    def divisor(self, variance: float) -> float:
        return 1.0
