"""The short worked steps of one round: the radius, the scores, and why the winner wins.

Every value is the selection's own. Their first digits come from its certified enclosures, so a
round of real data costs no big-number work.
"""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from exact_linucb.events.arms import Arm
from exact_linucb.kernel.linear import ONE, Vector
from exact_linucb.logs.settings import Settings
from exact_linucb.policies.selection import Enclosure, Selection
from exact_linucb.policies.widths import Radius
from exact_linucb.reals.real import UNKNOWN, Real, outward
from exact_linucb.reals.terms import Term
from exact_linucb.ridge.state import CHEAP_DIMENSION, Ridge

MOST_SHOWN = 6
_CLOSED_DIMENSION = 16  # past this, closed forms are not worth working out
_SHORT = 10**9


class Quantity(NamedTuple):
    """An exact real, and its closed form if that is short enough to read.

    If it is `costly`, digits that its enclosure does not give may take seconds.
    """

    value: Real
    form: list[Term] | None
    costly: bool = False


class RadiusSteps(NamedTuple):
    """`growth` is ln(D / D_0). The clamp is active if rho is below 1."""

    growth: Quantity
    rho: Quantity
    beta: Quantity
    clamped: bool


class OptionSteps(NamedTuple):
    """An arm or action. `updates` counts those of the model that scores it."""

    position: int
    name: Arm
    features: Vector
    updates: int
    predicted: Quantity
    variance: Quantity
    bonus: Quantity
    score: Quantity


class Scoring(NamedTuple):
    """`options` are those shown, of `offered` in all. `runner_up` is the best that does not tie."""

    settings: Settings
    width: Quantity
    radius: RadiusSteps | None
    options: list[OptionSteps]
    offered: int
    winner: OptionSteps
    tied: list[Arm]
    runner_up: OptionSteps | None


def is_short(x: Fraction) -> bool:
    return abs(x.numerator) < _SHORT and x.denominator < _SHORT


def quantity(x: Real, d: int = 1) -> Quantity:
    """A value that comes of a state of dimension d."""
    short = d <= _CLOSED_DIMENSION and all(is_short(y) for term in x.terms for y in term[:3])
    return Quantity(x, x.terms if short else None, d > CHEAP_DIMENSION)


def scoring(
    selection: Selection, settings: Settings, show: Iterable[int] = (), most: int = MOST_SHOWN
) -> Scoring:
    """Work the winner, the runner-up, the positions in `show`, and others up to `most` in all."""
    d, offered = len(selection.action), selection.options
    runner_up = _runner_up(selection)
    shown = {selection.index, runner_up, *show} & {*offered}
    # Floats only pick which others are worth a look.
    for option in sorted(offered, key=lambda option: -selection.score(option).enclosure[0]):
        if len(shown) < most:
            shown.add(option)
    width, radius = _width(selection)
    options = {i: _option(selection, i, d) for i in offered if i in shown}
    second = None if runner_up is None else options[runner_up]
    steps, winner = list(options.values()), options[selection.index]
    return Scoring(settings, width, radius, steps, len(offered), winner, selection.tied, second)


def _runner_up(selection: Selection) -> int | None:
    others = sorted({*selection.options} - {*selection.best})
    return selection.best_of(others)[0] if others else None


def _square(x: Real) -> Real:
    """x^2, for x >= 0, with an enclosure that spares exact work."""
    lower, upper = x.enclosure
    ends = outward(max(lower, 0) ** 2, upper * upper) if upper < 1e150 else UNKNOWN
    return Real(lambda: (x * x).terms, ends)


def radius_steps(
    radius: Radius, ridge: Ridge, rho: Real | None = None, ln_det: Enclosure = UNKNOWN
) -> RadiusSteps:
    """The radius of a state. A selection can supply rho and bounds on ln D."""
    rho = radius.rho(ridge) if rho is None else rho
    clamped, d = rho < 1, radius.d
    growth = UNKNOWN
    if ln_det != UNKNOWN:
        ln_D_0 = float(_ln(radius.lam) * d)
        least, most = outward(ln_D_0, ln_D_0)
        growth = outward(ln_det[0] - most, ln_det[1] - least)
    logarithm = Real(lambda: _ln(ridge.D / radius.lam**d).terms, growth)
    beta = _square(Real.of(ONE) if clamped else rho)
    parts = quantity(logarithm, d), quantity(rho, d), quantity(beta, 1 if clamped else d)
    return RadiusSteps(*parts, clamped)


def _ln(x: Fraction) -> Real:
    return Real(lambda: [Term(ONE, ONE, x, 2) if x >= 1 else Term(-ONE, ONE, 1 / x, 2)])


def _width(selection: Selection) -> tuple[Quantity, RadiusSteps | None]:
    if not isinstance(radius := selection.width_rule, Radius):
        return quantity(selection.width), None
    steps = radius_steps(radius, selection.ridges[0], selection.rho, selection.ln_det)
    return steps.beta if steps.clamped else steps.rho, steps


def _option(selection: Selection, option: int, d: int) -> OptionSteps:
    score = selection.score(option)
    values = (quantity(x, d) for x in (score.mean, _square(score.root), score.bonus, score))
    name, features = selection.name(option), selection.vector(option)
    return OptionSteps(option, name, features, selection.ridge(option).n, *values)
