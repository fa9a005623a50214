"""Every model of a log, and how each event that is not a decision changes them."""

from typing import NamedTuple

from exact_linucb.kernel.ranges import Ratio
from exact_linucb.kernel.residuals import Determinant, Solution, determinant, solution
from exact_linucb.kernel.sums import (
    Sums,
    Vector,
    discounted,
    learned,
    restored,
    shortened,
    untrained,
    with_floor,
)

EVERY_MODEL = -1


class Radius(NamedTuple):
    """The settings of the self-normalized radius."""

    delta: Ratio
    m2: Ratio
    noise: Ratio


class Settings(NamedTuple):
    """With no radius, each option has an alpha. `bits` is 0 if discounted sums are kept exact."""

    d: int
    lam: Ratio
    radius: Radius | None
    bits: int


class Model(NamedTuple):
    """V and b, and what hints have shown of them since they last changed."""

    sums: Sums
    theta: Solution | None
    det: Determinant | None


class State(NamedTuple):
    """The models that an event has named, and the state that all the others share."""

    named: dict[int, Model]
    others: Model


class ModelHint(NamedTuple):
    """Guesses about one model. `factor` and `pivots` may be empty. See `with_floor`."""

    factor: list[list[int]]
    factor_scale: int
    theta: Vector
    pivots: list[Vector]


def start(settings: Settings) -> State:
    """Every model is untrained."""
    return State({}, Model(untrained(settings.d, settings.lam), None, None))


def model_of(state: State, k: int) -> Model:
    """Model k."""
    return state.named.get(k, state.others)


def with_sums(state: State, k: int, sums: Sums) -> State:
    """The state in which model k has these sums."""
    return State(state.named | {k: Model(sums, None, None)}, state.others)


def learn(state: State, k: int, a: Vector, X: Ratio, w: Ratio) -> State:
    """Model k learns, with the weight w, that a paid X."""
    return with_sums(state, k, learned(model_of(state, k).sums, a, X, w))


def scaled_model(settings: Settings, model: Model, gamma: Ratio, with_lambda: bool) -> Model:
    """One model after a discount."""
    lam = settings.lam
    rest = Ratio((gamma.bottom - gamma.top) * lam.top, gamma.bottom * lam.bottom)
    sums = discounted(model.sums, gamma, Ratio(0, 1) if with_lambda else rest)
    return Model(shortened(sums, settings.bits), None, None)


def scale(settings: Settings, state: State, k: int, gamma: Ratio, with_lambda: bool) -> State:
    """b and V - lambda I, or else the whole of V, are multiplied by gamma."""
    if k != EVERY_MODEL:
        model = scaled_model(settings, model_of(state, k), gamma, with_lambda)
        return with_sums(state, k, model.sums)
    named = {j: scaled_model(settings, m, gamma, with_lambda) for j, m in state.named.items()}
    return State(named, scaled_model(settings, state.others, gamma, with_lambda))


def restore(
    settings: Settings, state: State, k: int, V: list[list[int]], unit: int, b: Vector
) -> State:
    """Model k is given V / unit and b."""
    return with_sums(state, k, restored(settings.d, V, unit, b))


def reset(settings: Settings, state: State, k: int) -> State:
    """Restore V = lambda I and b = 0."""
    if k == EVERY_MODEL:
        return start(settings)
    return with_sums(state, k, untrained(settings.d, settings.lam))


def take_hint(state: State, k: int, hint: ModelHint) -> State:
    """Learn more about model k. This is no event: V and b stay as they are."""
    sums = model_of(state, k).sums
    V = sums.V if len(hint.factor) == 0 else with_floor(sums.V, hint.factor, hint.factor_scale)
    theta = solution(V, sums.b.entries, sums.b_error, hint.theta)
    det = None if len(hint.pivots) == 0 else determinant(V, hint.pivots)
    model = Model(Sums(V, sums.b, sums.b_error), theta, det)
    if k in state.named:
        return State(state.named | {k: model}, state.others)
    return State(state.named, model)
