"""The short worked steps of one round: the radius, the scores, and why the winner wins.

Every value is the selection's own. Their first digits come from its certified enclosures, so a
round of real data costs no big-number work.
"""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from exact_linucb.events.arms import Arm
from exact_linucb.kernel.linear import ONE, Vector
from exact_linucb.logs.settings import Settings
from exact_linucb.policies.ranking import winner
from exact_linucb.policies.selection import Enclosure, Selection
from exact_linucb.policies.widths import Radius
from exact_linucb.reals.real import UNKNOWN, Real, outward
from exact_linucb.reals.terms import Term
from exact_linucb.ridge.state import CHEAP_DIMENSION, Ridge

MOST_SHOWN = 6
_CLOSED_DIMENSION = 16  # past this, closed forms are not worth working out
_CHEAP_BITS = 20_000  # of a determinant
_SHORT = 10**9


class Quantity(NamedTuple):
    """An exact real, and its closed form if that is short enough to read.

    If it is `costly`, digits that its enclosure does not give may take seconds.
    """

    value: Real
    form: list[Term] | None
    costly: bool = False


class RadiusSteps(NamedTuple):
    """`growth` is ln(D / D_0). The clamp, beta = 1, is active if rho is below 1."""

    growth: Quantity
    rho: Quantity
    beta: Quantity
    clamped: bool

    @property
    def width(self) -> Real:
        """sqrt(beta)"""
        return Real.of(ONE) if self.clamped else self.rho.value


class OptionSteps(NamedTuple):
    """An arm or action, and the number of the `model` that scores it.

    `features` are as that model sees them, and `updates` counts the model's. `width` is alpha or
    sqrt(beta).
    """

    position: int
    name: Arm
    model: int
    features: Vector
    updates: int
    predicted: Quantity
    variance: Quantity
    width: Quantity
    bonus: Quantity
    offset: Fraction
    score: Quantity


class Scoring(NamedTuple):
    """`options` are those shown, of `offered` in all. `runner_up` is the best that does not tie."""

    settings: Settings
    roots: Mapping[str, Real]
    radius: RadiusSteps | None
    options: list[OptionSteps]
    offered: int
    winner: OptionSteps
    tied: list[Arm]
    runner_up: OptionSteps | None


def is_short(x: Fraction) -> bool:
    return abs(x.numerator) < _SHORT and x.denominator < _SHORT


def is_costly(settings: Settings, d: int, rounds: int) -> bool:
    """Whether a log's exact state takes long: it is large, or discounts have made it long."""
    if d > CHEAP_DIMENSION:
        return True
    if not settings.discount:
        return False
    discounts = rounds // settings.batch if isinstance(settings.batch, int) else rounds
    bits = Fraction(settings.parameters()["discount"]).denominator.bit_length() - 1
    return d * discounts * bits > _CHEAP_BITS


def quantity(x: Real, d: int = 1, costly: bool = False) -> Quantity:
    """A value that comes of a state of dimension d."""
    if costly or d > _CLOSED_DIMENSION:
        return Quantity(x, None, costly)
    short = all(is_short(y) for term in x.terms for y in term[:3])
    return Quantity(x, x.terms if short else None)


def scoring(
    selection: Selection,
    settings: Settings,
    show: Iterable[int] = (),
    most: int = MOST_SHOWN,
    roots: Mapping[str, Real] | None = None,
    names: Sequence[str] | None = None,
    rounds: int | None = None,
) -> Scoring:
    """Work the winner, the runner-up, the positions in `show`, and others up to `most` in all.

    `roots` has an irrational alpha or m2, which the selection does not know: the scores are then
    made here, from its predictions and variances. `names` are those of actions that have them.
    `rounds` is how many came before, if that is more than the chosen model's updates.
    """
    offered, roots = selection.options, roots or {}
    d, ridge = len(selection.vector(offered[0])), selection.ridge(selection.index)
    costly = is_costly(settings, d, ridge.n if rounds is None else rounds)
    radius = None
    if isinstance(rule := selection.width_rule, Radius):
        radius = radius_steps(rule, ridge, roots.get("m2"), selection.rho, selection.ln_det, costly)

    def width(option: int) -> Real:
        return radius.width if radius else roots.get("alpha", selection.score(option).width)

    def bonus(option: int) -> Real:
        own = selection.score(option)
        return width(option) * Real.sqrt(own.variance) if roots else own.bonus

    def score(option: int) -> Real:
        own = selection.score(option)
        return bonus(option) + own.predicted + own.offset if roots else own

    def highest(among: list[int]) -> list[int]:
        if not roots:
            return selection.best_of(among)
        top = max(map(score, among))
        return [option for option in among if score(option) == top]

    def name(option: int) -> Arm:
        return names[option] if names else selection.name(option)

    def steps(option: int) -> OptionSteps:
        own, features = selection.score(option), selection.vector(option)
        variance = Real(lambda: [Term(own.variance)], _squared(own.root.enclosure))
        return OptionSteps(
            position=option,
            name=name(option),
            model=selection.offer.models.item(offered.index(option)),
            features=features,
            updates=selection.ridge(option).n,
            predicted=quantity(own.mean, d, costly),
            variance=quantity(variance, d, costly),
            width=radius.rho if radius and not radius.clamped else quantity(width(option)),
            bonus=quantity(bonus(option), d, costly),
            offset=own.offset,
            score=quantity(score(option), d, costly),
        )

    best = highest(offered)
    others = sorted({*offered} - {*best})
    first, second = winner(best, settings.ties), highest(others)[0] if others else None
    shown = {first, second, *show} & {*offered}
    # Floats only pick which others are worth a look.
    for option in sorted(offered, key=lambda option: -selection.score(option).enclosure[0]):
        if len(shown) < most:
            shown.add(option)
    options = {option: steps(option) for option in offered if option in shown}
    runner_up = None if second is None else options[second]
    tied, worked = list(map(name, best)), list(options.values())
    return Scoring(settings, roots, radius, worked, len(offered), options[first], tied, runner_up)


def _squared(enclosure: Enclosure) -> Enclosure:
    """Bounds on the square of a number that is not negative."""
    lower, upper = max(enclosure[0], 0.0), enclosure[1]
    return outward(lower * lower, upper * upper)


def _ln(x: Fraction) -> Term:
    return Term(ONE, ONE, x, 2) if x >= 1 else Term(-ONE, ONE, 1 / x, 2)


def radius_steps(
    radius: Radius,
    ridge: Ridge,
    m2: Real | None = None,
    rho: Real | None = None,
    ln_det: Enclosure = UNKNOWN,
    costly: bool = False,
) -> RadiusSteps:
    """The radius of a state, with `m2` in place of the radius's own if it is given.

    A selection can supply rho and bounds on ln D, which spare the exact determinant.
    """
    d, D0 = radius.d, radius.lam**radius.d
    if m2 is not None:
        rho = Real.sqrt(radius.lam) * m2 + Real.sqrt_ln(radius.Q(ridge)) * radius.noise
    elif rho is None:
        rho = radius.rho(ridge)
    clamped = rho < 1
    width = Real.of(ONE) if clamped else rho
    beta = Real(lambda: (width * width).terms, _squared(width.enclosure))
    ln_D0 = float(Real(lambda: [_ln(D0)]))
    least, most = outward(ln_D0, ln_D0)
    growth = Real(lambda: [_ln(ridge.D / D0)], outward(ln_det[0] - most, ln_det[1] - least))
    beta_steps = quantity(beta) if clamped else quantity(beta, d, costly)
    return RadiusSteps(quantity(growth, d, costly), quantity(rho, d, costly), beta_steps, clamped)
