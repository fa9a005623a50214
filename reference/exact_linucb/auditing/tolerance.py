"""How far a correct port may be from the exact value. docs/audit.md explains each term.

The tolerance is a policy: a plain number, worked out in floats, that the judge is then handed. Its
bound on floating-point error is tested, not proved. Its bound for rounded inputs is derived.
"""

import math
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from exact_linucb.auditing import history
from exact_linucb.auditing.history import History
from exact_linucb.events.kinds import PER_OPTION, Options
from exact_linucb.filter import loop
from exact_linucb.logs.settings import Settings
from exact_linucb.reals.arrays import Floats, Mask, approximate
from exact_linucb.reals.reading import to_float
from exact_linucb.reals.text import half_unit


class FloatFormat(NamedTuple):
    u: float  # the unit roundoff
    least_normal: float
    cap: Fraction


FORMATS = {
    "float64": FloatFormat(2.0**-53, 2.0**-1022, Fraction(1, 10**6)),
    "float32": FloatFormat(2.0**-24, 2.0**-126, Fraction(1, 10**3)),
}
_EXACT = FloatFormat(0.0, 0.0, Fraction(0))
_NEGLIGIBLE = 2.0**-40  # for each dimension; a finer line would take big numbers to draw
_FEW_ROUNDINGS = 64


def ln(x: Fraction) -> float:
    """The logarithm of a positive rational of any size."""
    return math.log(x.numerator) - math.log(x.denominator)


class Tolerance:
    """The allowances of a table of options, from estimates of their values in the filter's layout.

    None of them has the rounding that `decimals` declares. Use it with NumPy's warnings off.
    """

    def __init__(
        self, settings: Settings, options: Options, estimates: Floats, past: History
    ) -> None:
        self.settings, self.options, self.estimates, self.past = settings, options, estimates, past
        self.format = FORMATS.get(settings.arithmetic, _EXACT)
        self._cap = to_float(self.format.cap if settings.tolerance is None else settings.tolerance)
        self._parameters, self._d = settings.parameters(), options.vectors.shape[1]
        self._h = to_float(half_unit(settings.input_decimals))
        self._counts, self.root = options.counts, estimates[loop.ROOT]

    def largest(self, values: Floats) -> Floats:
        """By decision, the largest of its options' values. One with no options has 0."""
        has_some = self._counts > 0
        if has_some.all():
            return np.maximum.reduceat(values, self.options.starts[:-1]) if len(values) else values
        largest = np.zeros(len(has_some))
        largest[has_some] = np.maximum.reduceat(values, self.options.starts[:-1][has_some])
        return largest

    def each(self, by_decision: Floats) -> Floats:
        """A decision's value for each of its options."""
        return by_decision.repeat(self._counts)

    def of_model(self, column: int) -> Floats:
        return self.past.table[:, column][self.past.rows]

    @cached_property
    def rewards(self) -> Floats:
        """The norm of the rewards that each option's model has learned."""
        return self.of_model(history.REWARDS)

    @cached_property
    def scale(self) -> Floats:
        """By decision: the largest |predicted| + bonus + |offset|."""
        sizes = abs(self.estimates[loop.PREDICTED]) + self.estimates[loop.BONUS]
        return self.largest(sizes if self._offsets is None else sizes + self._offsets)

    @cached_property
    def largest_prediction(self) -> Floats:
        """By decision: the most that any prediction could be, whatever the signs of the rewards."""
        return self.largest(self.root * self.rewards)

    @cached_property
    def _offsets(self) -> Floats | None:
        return abs(approximate(self.options.offsets)) if self.options.offsets.any() else None

    @cached_property
    def width(self) -> Floats:
        if self._has_radius:
            return np.asarray(np.maximum(self.estimates[loop.RHO], 1))
        return approximate(self.options.alphas)

    @property
    def _has_radius(self) -> bool:
        return self.settings.algorithm == "self-normalized"

    def allowed(self, field: str) -> Floats:
        """By option, for a reported field. What cannot be worked out is infinite."""
        allowed: Floats = self.scores if field in PER_OPTION else getattr(self, field)
        return allowed

    @cached_property
    def scores(self) -> Floats:
        """For each option's score, predicted and bonus."""
        total = self.floating + self.floor
        return _or_infinite(total + self.from_inputs if self._h else total)

    @cached_property
    def floating(self) -> Floats:
        """The part of that which is for ordinary floating-point error."""
        u = self.format.u
        if not u:
            return np.zeros(len(self.root))
        per_root = self.g * (2 * self.rewards + self.width)
        bound = self.root * (per_root + self._rho_errors[0] if self._has_radius else per_root)
        if self._offsets is not None:
            bound += (4 * u + _NEGLIGIBLE) * self._offsets
        # Where scores cancel to almost nothing, a few roundings are already past any cap.
        cap = np.fmax(self._cap * self.scale, _FEW_ROUNDINGS * u * self.largest_prediction)
        return np.asarray(np.fmin(bound, self.each(cap)))

    @cached_property
    def floor(self) -> Floats:
        """What underflow may take from the bonus, through its variance, and from predicted."""
        u, least_normal, _ = self.format
        if not u:
            return np.zeros(len(self.root))
        lam = float(self._parameters["lam"])
        stretch = self._d * math.sqrt(1 + lam) / math.sqrt(lam)
        return np.asarray((self.width * math.sqrt(least_normal) + least_normal / u) * stretch)

    @cached_property
    def own_lead(self) -> Floats:
        """By decision: how far scores from a second computation may favour another option."""
        unit = 2 * to_float(half_unit(self.settings.decimals))
        return _or_infinite(_FEW_ROUNDINGS * self.format.u * self.scale + unit)

    @cached_property
    def rho(self) -> Floats:
        rho, (floating, inputs) = self.estimates[loop.RHO], self._rho_errors
        return _or_infinite(self._capped(floating + self.g * rho, rho) + inputs)

    @cached_property
    def beta(self) -> Floats:
        return _or_infinite(self.rho * (2 * self.width + self.rho))

    @cached_property
    def det(self) -> Floats:
        D = np.exp(self.estimates[loop.LN_DET])
        allowed = self._capped(D * self._log_errors[0], D) + self.format.least_normal
        if self._h:  # D grows by at most the factor (1 + eta)^2d
            allowed += D * np.expm1(2 * self._d * np.log1p(np.fmin(self._eta, 0.5)))
        return _or_infinite(allowed)

    def _capped(self, bound: Floats, scale: Floats) -> Floats:
        return np.asarray(
            np.fmin(bound, self._cap * scale) if self.format.u else np.zeros(len(bound))
        )

    @cached_property
    def g(self) -> Floats:
        """The relative error that a port's W may have."""
        if not self.format.u:
            return np.zeros(len(self.root))
        table, d = self.past.table, self._d
        n, kappa = table[:, history.UPDATES], d + table[:, history.TRACE] / table[:, history.PRIOR]
        # The roundings of a sum cancel only in part: those of a repeated context all lean one way.
        roundings = (n / 4 + np.sqrt(n) + 3 * d + 4) * kappa + n * np.sqrt(kappa)
        negligible = d * _NEGLIGIBLE * np.clip(n / 64, 1, 512)
        return _or_infinite(4 * self.format.u * roundings + negligible)[self.past.rows]

    @cached_property
    def _ln_Q(self) -> Floats:
        """2 ln(1 / delta) + ln(D / D_0)."""
        lam, delta = self._parameters["lam"], Fraction(self._parameters.get("delta", 1))
        return np.asarray(self.estimates[loop.LN_DET] - self._d * ln(lam) - 2 * ln(delta))

    @cached_property
    def _log_errors(self) -> tuple[Floats, Floats]:
        """The error of ln Q from floating point, and that from rounded inputs."""
        # A port may subtract ln D_0 from ln D.
        size = abs(self._ln_Q) + self._d * (abs(ln(self._parameters["lam"])) / math.log(2) + 2)
        floating = self._d * self.g + 8 * self.format.u * size
        return floating, 2 * self._d * self._eta * self._stretch if self._h else 0 * size

    @cached_property
    def _rho_errors(self) -> tuple[Floats, Floats]:
        """The same two errors of rho: |sqrt(L +- x) - sqrt(L)| <= 2 x / sqrt(L + x)."""
        noise, least = to_float(self._parameters["noise"]), 2 * float(1 - self._parameters["delta"])
        floating, inputs = (
            2 * noise * x / np.sqrt(np.fmax(self._ln_Q + x, max(least, loop.TINY)))
            for x in self._log_errors
        )
        return floating, inputs

    @cached_property
    def _omega(self) -> Floats:
        """A bound on sqrt(e' W e), for any e whose entries are within h of 0."""
        return np.asarray(self._h * self.estimates[loop.SPREAD])

    @cached_property
    def _mass(self) -> Floats:
        """The number of updates, or their total weight if that is more."""
        return np.asarray(np.maximum(*map(self.of_model, (history.UPDATES, history.NET_WEIGHT))))

    @cached_property
    def _eta(self) -> Floats:
        """The true V is between (1 - eta)^2 V and (1 + eta)^2 V."""
        return np.asarray(np.sqrt(self._mass) * self._omega)

    @cached_property
    def _stretch(self) -> Floats:
        return np.asarray(1 / np.fmax(1 - self._eta, 0.5))

    @cached_property
    def from_inputs(self) -> Floats:
        """How far the score can move when each feature and reward moves by h."""
        h, eta, omega, stretch = self._h, self._eta, self._omega, self._stretch
        theta = self.estimates[loop.THETA_SIZE]
        # The change of theta, in the norm of V.
        moved = eta * stretch * self.rewards + np.sqrt(self._mass) * (theta + 1) * h
        most_root = (self.root + omega) * stretch
        of_score = theta * h + most_root * moved + self.width * (self.root * eta + omega) * stretch
        return np.asarray(
            of_score + most_root * self._rho_errors[1] if self._has_radius else of_score
        )

    @cached_property
    def unbounded(self) -> Mask:
        """By decision: the inputs were rounded so much that no bound holds."""
        if not self._h:
            return np.zeros(len(self._counts), bool)
        return ~(self.largest(self._eta) <= 0.5)

    @cached_property
    def coarse(self) -> Mask:
        """By decision: an allowance is so wide beside the scores that a pass says little."""
        wide = ~(self.largest(self.scores) <= self.scale / 2) | np.isinf(self.scale)
        if not self._h and wide.any():  # scores that are as good as 0 do get checked
            wide &= ~(self.scale <= self.largest(self.floor))
        return wide | self.unbounded

    @cached_property
    def vague(self) -> Mask:
        """By option: the cap comes from a far larger score, and leaves this one unchecked."""
        vague = self.g > 0.25
        if vague.any():
            most = self.root * (self.rewards + self.width)
            vague &= self.floating > most / 2 + self.floor
        return vague


def _or_infinite(values: Floats) -> Floats:
    return np.where(np.isnan(values), np.inf, values) if np.isnan(values).any() else values


def tolerances(
    settings: Settings, tables: list[Options], estimates: Floats, past: History
) -> list[Tolerance]:
    """That of the options, and that of the probes if there are any."""
    found, first = [], 0
    for table in tables:
        own, first = slice(first, first + len(table)), first + len(table)
        found.append(
            Tolerance(settings, table, estimates[:, own], past._replace(rows=past.rows[own]))
        )
    return found
