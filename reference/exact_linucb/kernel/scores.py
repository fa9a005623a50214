"""Enclosures of the real scores of a decision's options, and of the radius."""

from typing import NamedTuple

from exact_linucb.kernel.ranges import (
    Range,
    Ratio,
    are_one_point,
    at_least,
    difference,
    logarithm,
    minus,
    over,
    plus,
    product,
    root,
    scaled,
    times,
)
from exact_linucb.kernel.residuals import form, solution
from exact_linucb.kernel.state import Model, Radius, Settings, State, model_of
from exact_linucb.kernel.sums import Vector, check_vector


class Option(NamedTuple):
    """Its score is theta . a + width sqrt(a' W a) + offset. The width is alpha, or the radius."""

    model: int
    a: Vector
    alpha: Ratio
    offset: Ratio


class Hints(NamedTuple):
    """The scale U, the roots to take in a logarithm, and a guess of W a for each option."""

    U: int
    roots: int
    guesses: list[Vector]


class Width(NamedTuple):
    """U rho and U^2 beta."""

    rho: Range
    beta: Range


class Score(NamedTuple):
    """U predicted, U^2 variance, U^4 bonus^2, U bonus and U score."""

    predicted: Range
    variance: Range
    squared_bonus: Range
    bonus: Range
    score: Range


class Enclosures(NamedTuple):
    """A decision's real values at the scale U. Only the self-normalized algorithm has a width."""

    U: int
    width: Width | None
    scores: list[Score]


def squared(x: Ratio) -> Ratio:
    """x^2, for x >= 0."""
    if x.top < 0 or x.bottom < 1:
        raise ValueError("this must not be negative")
    return Ratio(x.top * x.top, x.bottom * x.bottom)


def enclose_determinant(model: Model, U: int) -> Range:
    """U det V."""
    det = model.det
    if det is None:
        raise ValueError("the model has had no hint of its pivots")
    return Range(scaled(det.low, U).low, scaled(det.high, U).high)


def enclose_width(settings: Settings, radius: Radius, model: Model, U: int, roots: int) -> Width:
    """rho = sqrt(lambda) m2 + noise sqrt(ln Q), where Q = D / (lambda^d delta^2), and beta."""
    lam = settings.lam
    delta2 = squared(radius.delta)
    m2 = squared(radius.m2)
    noise2 = squared(radius.noise)
    top = delta2.bottom
    bottom = delta2.top
    for _ in range(settings.d):
        top = top * lam.bottom
        bottom = bottom * lam.top
    ln_Q = logarithm(over(enclose_determinant(model, U * top), bottom), U, roots)

    # rho = sqrt(x) + sqrt(y). Squaring it out makes the ends of beta meet when noise = 0.
    x = scaled(Ratio(lam.top * m2.top, lam.bottom * m2.bottom), U * U)
    y = over(times(at_least(ln_Q, 0), U * noise2.top), noise2.bottom)
    rho2 = plus(plus(x, y), times(root(product(x, y)), 2))
    return Width(root(rho2), at_least(rho2, U * U))


def enclose_score(model: Model, option: Option, guess: Vector, beta: Range, U: int) -> Score:
    """One option under its model, where beta is U^2 times the square of the width."""
    V = model.sums.V
    a = option.a
    theta = model.theta
    if theta is None:
        raise ValueError("the model has had no hint of theta")
    _ = check_vector(a, len(V.rows))
    y = solution(V, a.entries, 0, guess)
    y_unit = y.unit * a.unit
    predicted = over(times(form(V, y, theta), U * V.unit), y_unit * theta.unit * model.sums.b.unit)
    variance = over(times(form(V, y, y), U * U * V.unit), y_unit * y_unit)
    squared_bonus = product(beta, variance)
    bonus = over(root(squared_bonus), U)
    score = plus(plus(predicted, bonus), scaled(option.offset, U))
    return Score(predicted, variance, squared_bonus, bonus, score)


def enclose(settings: Settings, state: State, options: list[Option], hints: Hints) -> Enclosures:
    """The real values of a decision's options, in this state."""
    U = hints.U
    radius = settings.radius
    if U < 1 or len(hints.guesses) != len(options):
        raise ValueError("there must be a scale, and a guess for each option")
    if radius is None:
        scores = [
            enclose_score(model_of(state, x.model), x, guess, scaled(squared(x.alpha), U * U), U)
            for x, guess in zip(options, hints.guesses)
        ]
        return Enclosures(U, None, scores)
    k = options[0].model
    if any(x.model != k for x in options):
        raise ValueError("options with a radius share one model")
    model = model_of(state, k)
    width = enclose_width(settings, radius, model, U, hints.roots)
    scores = [enclose_score(model, x, g, width.beta, U) for x, g in zip(options, hints.guesses)]
    return Enclosures(U, width, scores)


def are_one_model(state: State, j: int, k: int) -> bool:
    """Whether two models are known to have the same V and b."""
    if j == k or (j not in state.named and k not in state.named):
        return True
    first = model_of(state, j).sums
    second = model_of(state, k).sums
    if first.V.error != 0 or second.V.error != 0 or first.b_error != 0 or second.b_error != 0:
        return False
    return first.V.rows == second.V.rows and first.V.unit == second.V.unit and first.b == second.b


def lead(state: State, options: list[Option], real: Enclosures, j: int, k: int) -> Range:
    """U (score j - score k). Equal parts are cancelled, so that a tie comes out as exactly 0.

    Two scores with an irrational bonus can only tie if their bonuses are equal.
    """
    x = options[j]
    y = options[k]
    s = real.scores[j]
    t = real.scores[k]
    offsets = scaled(difference(x.offset, y.offset), real.U)
    if x.a == y.a and x.alpha == y.alpha and are_one_model(state, x.model, y.model):
        return offsets
    same_width = x.model == y.model and x.alpha == y.alpha
    if are_one_point(s.squared_bonus, t.squared_bonus) or (
        same_width and are_one_point(s.variance, t.variance)
    ):
        return plus(minus(s.predicted, t.predicted), offsets)
    return minus(s.score, t.score)
