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
from typing import Literal

from exact_linucb import limits
from exact_linucb.errors import InputError
from exact_linucb.kernel.bounds import round_down, round_up
from exact_linucb.kernel.linear import ONE, ZERO, dot
from exact_linucb.logs.log import open_log
from exact_linucb.logs.running import play
from exact_linucb.policies.widths import Radius
from exact_linucb.reals.arrays import Numbers
from exact_linucb.reals.precision import precisions
from exact_linucb.reals.reading import whole_number
from exact_linucb.reals.real import outward
from exact_linucb.reals.terms import Bounds, ln_bounds, sqrt_bounds
from exact_linucb.reals.text import to_places
from exact_linucb.textbook.inequalities.observer import RunObserver

VERSION = 1

Quantity = Callable[[int], Bounds]
Status = Literal["holds", "fails", "not applicable"]


@dataclass(frozen=True)
class Check:
    """One inequality. Its values are correctly rounded; its status does not rest on them."""

    status: Status
    values: dict[str, Decimal] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, object]:
        values = {name: f"{value:f}" for name, value in self.values.items()}
        return {"status": self.status, "values": values, "notes": self.notes}


@dataclass(frozen=True)
class Inequalities:
    """The three checks of one run. It is true unless one of them fails."""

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

    def as_json(self) -> dict[str, object]:
        checks = {name: check.as_json() for name, check in self.checks.items()}
        counts = {"rounds": self.rounds, "updates": self.updates}
        return {"format": "exact-linucb-inequalities", "version": VERSION, **counts, **checks}


def check_inequalities(
    scenario: object,
    true_theta: Numbers = None,
    *,
    digits: int = 6,
    literal: bool = False,
    encoding: str | None = None,
    features: Sequence[str] | None = None,
    choice: str | None = None,
    reward: str | None = None,
    **settings: object,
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
        events, observer = play(log, literal), RunObserver(log.settings, true_theta, literal)
        for event in events:
            observer.add(event)
        observer.check_paid()
        if not observer.updates and true_theta is None:
            raise InputError("with no reward and no true parameter there is nothing to check")
    potential = _potential(observer, places)
    if true_theta is None:
        confidence = regret = Check("not applicable", notes=["no true parameter was given"])
    else:
        confidence, regret = _confidence(observer, places), _regret(observer, places)
    return Inequalities(observer.rounds, len(observer.updates), potential, confidence, regret)


def _potential(observer: RunObserver, places: int) -> Check:
    """sum of min(1, variance) <= 2 ln(D / D_0) <= 2 d ln(1 + n L^2 / (d lambda))"""
    if not observer.updates:
        return Check("not applicable", notes=["no reward was learned from"])
    d, lam = observer.policy.dimension, observer.policy.lam
    counts = [ridge.n for ridge in observer.ridges if ridge.n]
    ratios, means = (
        _determinant_ratios(observer),
        [1 + n * observer.largest_square / (d * lam) for n in counts],
    )
    total, bound = _potential_sum(observer), _logarithms(ratios, 2)
    # The two logarithms can be equal, so it is their arguments that are compared.
    below_ceiling = all(ratio <= mean**d for ratio, mean in zip(ratios, means, strict=True))
    holds = _at_most(total, bound) and below_ceiling
    quantities = {"sum": total, "bound": bound, "ceiling": _logarithms(means, 2 * d)}
    values = {name: _rounded(x, places) for name, x in quantities.items()}
    return Check("holds" if holds else "fails", values)


def _confidence(observer: RunObserver, places: int) -> Check:
    """|theta - theta*|_V <= the width, at every choice."""
    assert observer.true_theta is not None
    ridges, width, notes = observer.ridges, observer.policy.width, []
    values = {
        "final_distance": max(observer.distance(k).to_places(places) for k in range(len(ridges))),
        "final_radius": width.exact(ridges[0]).to_places(places),
    }
    if outside := observer.outside:
        arm = f" of the arm {arms[outside.model]!r}" if (arms := observer.settings.arms) else ""
        notes.append(f"theta*{arm} is first outside the set in round {outside.round:,}")
        distance, radius = outside.distance.to_places(places), outside.radius.to_places(places)
        values = {"distance": distance, "radius": radius} | values
    theta = observer.true_theta[0].tolist()
    if isinstance(width, Radius) and dot(theta, theta) > width.m2**2:
        notes.append("|theta*| is above m2, so the probability 1 - delta is not promised")
    return Check("fails" if outside else "holds", values, notes)


def _regret(observer: RunObserver, places: int) -> Check:
    """regret <= sqrt(8 n beta_n ln(D / D_0))"""
    values = {"regret": to_places(observer.regret, places)}
    if observer.failed_hypotheses:
        return Check("not applicable", values, list(observer.failed_hypotheses.values()))
    beta = observer.width * observer.width
    rest = _logarithms(_determinant_ratios(observer), 8 * observer.rounds)

    def bound(bits: int) -> Bounds:
        lower, upper = (x * y for x, y in zip(beta.bounds(bits), rest(bits), strict=True))
        return sqrt_bounds(lower, bits)[0], sqrt_bounds(upper, bits)[1]

    holds = _at_most(lambda _: (observer.regret, observer.regret), bound)
    return Check("holds" if holds else "fails", values | {"bound": _rounded(bound, places)})


def _determinant_ratios(observer: RunObserver) -> list[Fraction]:
    """D / D_0 of each model that has learned. That of the whole run is their product."""
    D_0 = observer.policy.lam**observer.policy.dimension
    return [ridge.D / D_0 for ridge in observer.ridges if ridge.n]


def _potential_sum(observer: RunObserver) -> Quantity:
    """The sum of min(1, variance). Its exact value is as long as the run, and a last resort."""
    terms = cache(lambda: [min(ONE, variance) for variance in observer.exact_variances()])
    ends = (
        math.fsum(min(1, end) for end in side) for side in zip(*observer.variances, strict=True)
    )
    lower, upper = map(Fraction, outward(*ends))

    def bounds(bits: int) -> Bounds:
        if bits <= 64 and not observer.policy.literal:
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
    """Whether x <= y, from bounds of ever more bits."""
    bits = precisions("an inequality")
    while True:
        (x_lower, x_upper), (y_lower, y_upper) = x(precision := next(bits)), y(precision)
        if x_upper <= y_lower or x_lower > y_upper:
            return x_upper <= y_lower


def _rounded(x: Quantity, places: int) -> Decimal:
    answers = ([to_places(end, places) for end in x(bits)] for bits in precisions("a digit"))
    return next(lower for lower, upper in answers if lower == upper)
