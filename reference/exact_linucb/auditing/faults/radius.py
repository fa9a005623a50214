"""The radius rho, its logarithms, and the clamp."""

from typing import Any

import numpy as np

from exact_linucb.auditing.faults.fault import RADIUS, Fault
from exact_linucb.reals.arrays import Array


class RadiusFault(Fault):
    algorithms = RADIUS


class D0Missing(RadiusFault):
    name = "d0-missing"
    cause = "The radius uses ln D, without dividing D by D0 = lambda^d."
    fix = "Use ln(D / D0), which is ln D - d ln(lambda)."

    def growth(self) -> Any:
        return self.ln_D[0]


class D0IsLambda(RadiusFault):
    name = "d0-is-lambda"
    cause = "D is divided by lambda, not by lambda^d."
    fix = "Use D0 = lambda^d."

    def growth(self) -> Any:
        return self.ln_D[0] - np.log(self.lam)


class DeterminantMissing(RadiusFault):
    name = "determinant-missing"
    cause = "The radius leaves out ln(D / D0), and so never grows."
    fix = "Compute rho anew in each round, from the current D."

    def growth(self) -> Any:
        return 0.0


class DeterminantLags(RadiusFault):
    name, lags = "determinant-lags", True
    cause = "The radius uses the determinant from before the last update."
    fix = "In round t use D_(t-1), which holds every update so far."

    def growth(self) -> Any:
        return self.slogdet(self.earlier_V(0))[1] - self.d * np.log(self.lam)


class DeterminantAhead(RadiusFault):
    name = "determinant-ahead"
    cause = "Each action is scored with D_t, the determinant as it would be after playing it."
    fix = "In round t use D_(t-1)."
    _ahead: Any = 0.0

    def growth(self) -> Any:
        return super().growth() + self._ahead

    def bonus(self, variance: Array) -> Any:
        self._ahead = np.log1p(variance)
        bonus, self._ahead = super().bonus(variance), 0.0
        return bonus


class DeterminantRooted(RadiusFault):
    name = "determinant-rooted"
    cause = "The radius has half of ln(D / D0), as when D is read off a Cholesky factor."
    fix = "Square the product of the factor's diagonal."

    def growth(self) -> Any:
        return super().growth() / 2


class DeterminantDoubled(RadiusFault):
    name = "determinant-doubled"
    cause = "The factor 2 multiplies ln(D / D0) as well as ln(1 / delta)."
    fix = "Use 2 ln(1 / delta) + ln(D / D0)."

    def growth(self) -> Any:
        return super().growth() * 2


class DeterminantOutOfRange(RadiusFault):
    name, out_of_range = "determinant-out-of-range", True
    cause = "D or lambda^d overflows or underflows before the logarithm is taken."
    fix = "Work with logarithms: slogdet(V) - d ln(lambda)."

    def growth(self) -> Any:
        return np.log(self.D[0] / self.lam**self.d)


class DeterminantBounded(RadiusFault):
    name, variant = "determinant-bounded", True
    cause = (
        "ln(D / D0) is replaced by its bound d ln(1 + n L^2 / (d lambda)), by default with L = 1."
    )
    fix = "Use the determinant itself."

    def growth(self) -> Any:
        L = float(self.settings.L or 1)
        return self.d * np.log1p(self.n[0] * L * L / (self.d * self.lam))


class TwoMissing(RadiusFault):
    name = "two-missing"
    cause = "ln(1 / delta) lacks its factor 2."
    fix = "Use 2 ln(1 / delta)."

    def confidence(self) -> Any:
        return -np.log(self.delta)


class DeltaAsConfidence(RadiusFault):
    name = "delta-as-confidence"
    cause = "1 - delta stands in for delta."
    fix = "delta is the probability of failure: use ln(1 / delta)."

    def confidence(self) -> Any:
        return -2 * np.log1p(-self.delta)


class LogBase10(RadiusFault):
    name, base = "log-base-10", 10
    cause = "The logarithms are to base 10."
    fix = "Use the natural logarithm."

    def rho(self) -> Any:
        logarithms = (self.confidence() + self.growth()) / np.log(self.base)
        return self.prior() + self.noise * np.sqrt(logarithms)


class LogBase2(LogBase10):
    name, base = "log-base-2", 2
    cause = "The logarithms are to base 2."


class PriorMissing(RadiusFault):
    name = "prior-missing"
    cause = "The radius lacks the term sqrt(lambda) m2."
    fix = "Add it, outside the root."

    def prior(self) -> Any:
        return 0.0


class PriorWithoutLambda(RadiusFault):
    name = "prior-without-lambda"
    cause = "m2 is not multiplied by sqrt(lambda)."
    fix = "Use sqrt(lambda) m2."

    def prior(self) -> Any:
        return self.m2


class PriorWithoutRoot(RadiusFault):
    name = "prior-without-root"
    cause = "m2 is multiplied by lambda, not by its root."
    fix = "Use sqrt(lambda) m2."

    def prior(self) -> Any:
        return self.lam * self.m2


class M2UnderRoot(RadiusFault):
    name = "m2-under-root"
    cause = "The first term of the radius is sqrt(lambda m2)."
    fix = "m2 bounds the norm, not its square: use sqrt(lambda) m2."

    def prior(self) -> Any:
        return np.sqrt(self.lam * self.m2)


class EstimateAsM2(RadiusFault):
    name, variant = "estimate-as-m2", True
    cause = "The length of the current estimate of theta stands in for m2."
    fix = "m2 bounds the true theta, and is fixed in advance."

    def prior(self) -> Any:
        return np.sqrt(self.lam) * np.linalg.norm(self.theta[0])


class NoiseIgnored(RadiusFault):
    name = "noise-ignored"
    cause = "The root in the radius is not multiplied by the noise scale."
    fix = "Multiply it by noise."

    def rho(self) -> Any:
        return self.prior() + np.sqrt(self.confidence() + self.growth())


class NoiseAsVariance(RadiusFault):
    name, variant = "noise-as-variance", True
    cause = "The noise scale stands under the root of the radius, as a variance would."
    fix = "Multiply the root by noise, or declare the root of the port's value."

    def rho(self) -> Any:
        return self.prior() + np.sqrt(self.noise * (self.confidence() + self.growth()))


class RadiusRootMissing(RadiusFault):
    name = "radius-root-missing"
    cause = "The radius adds the logarithms without taking their root."
    fix = "Use sqrt(2 ln(1 / delta) + ln(D / D0))."

    def rho(self) -> Any:
        return self.prior() + self.noise * (self.confidence() + self.growth())


class ClampMissing(RadiusFault):
    name, variant = "clamp-missing", True
    cause = "beta is rho^2 even where that is below 1."
    fix = "Use beta = max(1, rho^2)."

    def beta(self) -> Any:
        return self.rho() ** 2


class ClampReversed(RadiusFault):
    name = "clamp-reversed"
    cause = "beta is min(1, rho^2)."
    fix = "Use beta = max(1, rho^2)."

    def beta(self) -> Any:
        return np.minimum(1, self.rho() ** 2)


class RhoNotSquared(RadiusFault):
    name = "rho-not-squared"
    cause = "beta is max(1, rho), so the bonus has the root of rho."
    fix = "Use beta = max(1, rho^2)."

    def beta(self) -> Any:
        return np.maximum(1, self.rho())


class BetaNotRooted(RadiusFault):
    name = "beta-not-rooted"
    cause = "The bonus is multiplied by beta, not by its root."
    fix = "Use sqrt(beta) sqrt(variance)."

    def width(self) -> Any:
        return self.beta()
