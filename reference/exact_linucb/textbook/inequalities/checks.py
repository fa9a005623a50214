"""The textbook's inequalities, checked on one run. docs/lesson.md states them.

A quantity that no exact real can hold is a function from bits to rational bounds. Each verdict and
each digit comes from bounds that have closed in far enough to settle it.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any, Literal

from exact_linucb import limits
from exact_linucb.errors import InputError
from exact_linucb.kernel.bounds import round_down, round_up
from exact_linucb.kernel.linear import ONE, ZERO, dot
from exact_linucb.logs.log import open_log
from exact_linucb.logs.running import play
from exact_linucb.policies.widths import Radius
from exact_linucb.reals.precision import precisions
from exact_linucb.reals.reading import whole_number
from exact_linucb.reals.real import outward
from exact_linucb.reals.terms import Bounds, ln_bounds, sqrt_bounds
from exact_linucb.reals.text import to_places
from exact_linucb.textbook.inequalities.watch import Watch

VERSION = 1

Quantity = Callable[[int], Bounds]
Status = Literal["holds", "fails", "not applicable"]


@dataclass(frozen=True)
class Check:
    """One inequality. Its values are correctly rounded; its status does not rest on them."""

    status: Status
    values: dict[str, Decimal] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        values = {name: f"{value:f}" for name, value in self.values.items()}
        return {"status": self.status, "values": values, "notes": self.notes}


@dataclass(frozen=True)
class Inequalities:
    """True unless a check fails."""

    rounds: int
    updates: int
    potential: Check
    confidence: Check
    regret: Check

    @property
    def checks(self) -> dict[str, Check]:
        return {"potential": self.potential, "confidence": self.confidence, "regret": self.regret}

    def __bool__(self) -> bool:
        return all(check.status != "fails" for check in self.checks.values())

    def as_json(self) -> dict[str, Any]:
        stamp = {"format": "exact-linucb-inequalities", "version": VERSION}
        checks = {name: check.as_json() for name, check in self.checks.items()}
        return stamp | {"rounds": self.rounds, "updates": self.updates} | checks


def check_inequalities(
    scenario: Any,
    true_theta: Any = None,
    *,
    digits: int = 6,
    literal: bool = False,
    encoding: str | None = None,
    features: Sequence[str] | None = None,
    choice: str | None = None,
    reward: str | None = None,
    **settings: Any,
) -> Inequalities:
    """Play a scenario or follow a log, as `run` does. For `disjoint`, `true_theta` is by arm."""
    places = whole_number(digits, "digits", 0, limits.PRINTED_DIGITS)
    with open_log(
        scenario,
        "exact",
        settings,
        encoding=encoding,
        features=features,
        choice=choice,
        reward=reward,
    ) as log:
        events, watch = play(log, literal), Watch(log.settings, true_theta, literal)
        for event in events:
            watch.add(event)
        watch.check_paid()
        if not watch.updates and true_theta is None:
            raise InputError("with no reward and no true parameter there is nothing to check")
    potential = _potential(watch, places)
    if true_theta is None:
        confidence = regret = Check("not applicable", notes=["no true parameter was given"])
    else:
        confidence, regret = _confidence(watch, places), _regret(watch, places)
    return Inequalities(watch.rounds, len(watch.updates), potential, confidence, regret)


def _potential(watch: Watch, places: int) -> Check:
    """sum of min(1, variance) <= 2 ln(D / D_0) <= 2 d ln(1 + n L^2 / (d lambda))"""
    if not watch.updates:
        return Check("not applicable", notes=["no reward was learned from"])
    d, lam = watch.policy.dimension, watch.policy.lam
    counts = [ridge.n for ridge in watch.ridges if ridge.n]
    ratios, means = _determinant_ratios(watch), [1 + n * watch.longest / (d * lam) for n in counts]
    total, bound = _potential_sum(watch), _logarithms(ratios, 2)
    # The two logarithms can be equal, so it is their arguments that are compared.
    below_ceiling = all(ratio <= mean**d for ratio, mean in zip(ratios, means, strict=True))
    holds = _at_most(total, bound) and below_ceiling
    quantities = {"sum": total, "bound": bound, "ceiling": _logarithms(means, 2 * d)}
    values = {name: _rounded(x, places) for name, x in quantities.items()}
    return Check("holds" if holds else "fails", values)


def _confidence(watch: Watch, places: int) -> Check:
    """|theta - theta*|_V <= the width, at every choice."""
    assert watch.true_theta is not None
    ridges, width, notes = watch.ridges, watch.policy.width, []
    values = {
        "final_distance": max(watch.distance(k).to_places(places) for k in range(len(ridges))),
        "final_radius": width.exact(ridges[0]).to_places(places),
    }
    if outside := watch.outside:
        arm = f" of the arm {arms[outside.model]!r}" if (arms := watch.settings.arms) else ""
        notes.append(f"theta*{arm} is first outside the set in round {outside.round:,}")
        distance, radius = outside.distance.to_places(places), outside.radius.to_places(places)
        values = {"distance": distance, "radius": radius} | values
    theta = watch.true_theta[0].tolist()
    if isinstance(width, Radius) and dot(theta, theta) > width.m2**2:
        notes.append("|theta*| is above m2, so the probability 1 - delta is not promised")
    return Check("fails" if outside else "holds", values, notes)


def _regret(watch: Watch, places: int) -> Check:
    """regret <= sqrt(8 n beta_n ln(D / D_0))"""
    values = {"regret": to_places(watch.regret, places)}
    if watch.broken:
        return Check("not applicable", values, list(watch.broken.values()))
    beta = watch.width * watch.width
    rest = _logarithms(_determinant_ratios(watch), 8 * watch.rounds)

    def bound(bits: int) -> Bounds:
        lower, upper = (x * y for x, y in zip(beta.bounds(bits), rest(bits), strict=True))
        return sqrt_bounds(lower, bits)[0], sqrt_bounds(upper, bits)[1]

    holds = _at_most(lambda _: (watch.regret, watch.regret), bound)
    return Check("holds" if holds else "fails", values | {"bound": _rounded(bound, places)})


def _determinant_ratios(watch: Watch) -> list[Fraction]:
    """D / D_0 of each model that has learned. That of the whole run is their product."""
    D_0 = watch.policy.lam**watch.policy.dimension
    return [ridge.D / D_0 for ridge in watch.ridges if ridge.n]


def _potential_sum(watch: Watch) -> Quantity:
    """The exact sum has a denominator as long as the run, so it is the last resort."""
    terms = cache(lambda: [min(ONE, variance) for variance in watch.exact_variances()])
    ends = (math.fsum(min(1, end) for end in side) for side in zip(*watch.variances, strict=True))
    lower, upper = map(Fraction, outward(*ends))

    def bounds(bits: int) -> Bounds:
        if bits <= 64 and not watch.policy.literal:
            return lower, upper
        if bits < limits.PRECISION_BITS:
            return _total((round_down(x, bits), round_up(x, bits)) for x in terms())
        exact = sum(terms(), ZERO)
        return exact, exact

    return cache(bounds)


def _logarithms(arguments: list[Fraction], factor: int) -> Quantity:
    """factor times the sum of the arguments' logarithms."""

    def bounds(bits: int) -> Bounds:
        lower, upper = _total(ln_bounds(x, bits) for x in arguments)
        return factor * lower, factor * upper

    return cache(bounds)


def _total(terms: Iterable[Bounds]) -> Bounds:
    lower = upper = ZERO
    for least, most in terms:
        lower, upper = lower + least, upper + most
    return lower, upper


def _at_most(x: Quantity, y: Quantity) -> bool:
    bits = precisions("an inequality")
    while True:
        (x_lower, x_upper), (y_lower, y_upper) = x(precision := next(bits)), y(precision)
        if x_upper <= y_lower or x_lower > y_upper:
            return x_upper <= y_lower


def _rounded(x: Quantity, places: int) -> Decimal:
    answers = ([to_places(end, places) for end in x(bits)] for bits in precisions("a digit"))
    return next(lower for lower, upper in answers if lower == upper)
