"""What multiplies sqrt(variance): a fixed alpha, or specification 2's sqrt(beta_t)."""

from fractions import Fraction

import numpy as np

from exact_linucb.errors import InputError
from exact_linucb.filter.filter import radius_constants
from exact_linucb.kernel.compare import compare, first_maximizer
from exact_linucb.kernel.linear import ONE, Vector
from exact_linucb.kernel.radius import beta_bounds, first_maximizer_between, log_argument
from exact_linucb.reals.arrays import Floats, exact_scalar
from exact_linucb.reals.precision import precisions
from exact_linucb.reals.reading import Number
from exact_linucb.reals.real import Real
from exact_linucb.ridge.state import Ridge


def admitted(value: Number, name: str) -> Fraction:
    """A setting, checked against what the specifications admit."""
    if isinstance(value, bool):
        raise InputError("must be a number", name)
    x = Fraction(exact_scalar(value, name))
    if name == "delta" and not 0 < x < 1:
        raise InputError("must be above 0 and below 1", name)
    if name == "lambda" and x <= 0:
        raise InputError("must be above 0", name)
    if x < 0:
        raise InputError("must not be negative", name)
    return x


def _maximizers(p: Vector, v: Vector, first: int, beta: Fraction) -> list[int]:
    """The options that tie with the first maximizer under this beta."""
    return [
        i
        for i in range(first, len(p))
        if compare(p[i], beta * v[i], p[first], beta * v[first]) == 0
    ]


def fixed_maximizers(p: Vector, v: Vector, alphas: Vector) -> list[int]:
    """Every i with the highest p[i] + alphas[i] sqrt(v[i]), in order."""
    q = [alpha * alpha * variance for alpha, variance in zip(alphas, v, strict=True)]
    return _maximizers(p, q, first_maximizer(p, q, ONE), ONE)


class FixedWidth:
    """alpha, unless a round has its own."""

    def __init__(self, alpha: Number) -> None:
        self.alpha = admitted(alpha, "alpha")

    def exact(self, ridge: Ridge) -> Real:
        return Real.of(self.alpha)


class Radius:
    """rho = sqrt(lambda) m2 + noise sqrt(2 ln(1/delta) + ln(D/D_0)); the width is max(1, rho)."""

    def __init__(self, d: int, lam: Number, delta: Number, m2: Number, noise: Number) -> None:
        self.d, self.lam, self.delta = d, admitted(lam, "lambda"), admitted(delta, "delta")
        self.m2, self.noise = admitted(m2, "m2"), admitted(noise, "noise")

    @property
    def least_determinant(self) -> Fraction:
        """Below this D, the logarithm under the root would be negative."""
        return self.lam**self.d * self.delta**2

    def Q(self, ridge: Ridge) -> Fraction:
        return log_argument(self.d, self.lam, self.delta, ridge.D)

    def rho(self, ridge: Ridge) -> Real:
        return Real.sqrt(self.lam) * self.m2 + Real.sqrt_ln(self.Q(ridge)) * self.noise

    def exact(self, ridge: Ridge) -> Real:
        rho = self.rho(ridge)
        return rho if rho > 1 else Real.of(ONE)

    def maximizers(self, p: Vector, v: Vector, ridge: Ridge) -> list[int]:
        """Every option with the highest score, in order."""
        Q, bits = self.Q(ridge), precisions("the choice")
        while True:
            lower, upper = beta_bounds(self.lam, self.m2, self.noise, Q, next(bits))
            first = first_maximizer_between(p, v, lower, upper)
            if first is None:
                continue
            # A tie at one end only is still open: the clamp may yet put beta exactly there.
            tied = _maximizers(p, v, first, lower)
            if tied == _maximizers(p, v, first, upper):
                return tied


Width = FixedWidth | Radius


def float_radius(width: Width) -> Floats:
    """The constants that the filter makes the width of. There are none if it is alpha."""
    if isinstance(width, Radius):
        return radius_constants(width.d, width.lam, width.delta, width.m2, width.noise)
    return np.empty(0)
