"""Hypothesis strategies for moves: a few steps to add to a script."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from random import Random
from typing import cast, get_args

from hypothesis import strategies as st

from exact_linucb.conformance.case import (
    BASE_ALGORITHMS,
    Algorithm,
    Arm,
    Step,
    Variant,
    inputs_of,
    value_of,
    values_of,
)
from exact_linucb.conformance.fitting import feature_scale
from exact_linucb.conformance.script import COARSE, FINE, Number, Offer, Reward, Script
from exact_linucb.conformance.terms import Fixed, Terms
from exact_linucb.errors import InputError, quoted

VARIANTS: tuple[Variant, ...] = get_args(Variant)
Move = Callable[[], object]


@dataclass(frozen=True)
class Scope:
    """What a search may draw. `harsh` adds ill-conditioned data."""

    algorithms: Sequence[Algorithm]
    variants: frozenset[Variant] = frozenset()
    harsh: bool = False
    fixed: Fixed = field(default_factory=lambda: Fixed())

    @staticmethod
    def of(terms: Terms, extensions: str | Iterable[str] = (), harsh: bool = False) -> "Scope":
        names = [extensions] if isinstance(extensions, str) else list(extensions)
        for name in names:
            if name not in VARIANTS:
                raise InputError(
                    f"{quoted(name)} is not one of {', '.join(VARIANTS)}", "extensions"
                )
        algorithms = terms.algorithms or BASE_ALGORITHMS
        if "hybrid" in names and not terms.algorithms:
            algorithms = (*algorithms, "hybrid")
        return Scope(algorithms, frozenset(cast(list[Variant], names)), harsh, terms.fixed)

    @property
    def feature_size(self) -> Fraction:
        """The drawn features suit a lambda near 1, so they are scaled to suit a fixed one."""
        if self.harsh:
            return Fraction(1)
        return feature_scale(value_of(self.fixed.get("lam", 1)), headroom=4)


def among(*values: Number) -> st.SearchStrategy[Fraction]:
    """The first is the simplest: a failure shrinks towards it."""
    return st.sampled_from(values_of(values))


_ENTRY_VALUES = values_of([1, 0, 2, -1, 0.5, 3, -2, -0.5, 0.25, 1.5, -0.75, 4, 0.1, -1.3])
_ENTRIES = st.sampled_from(_ENTRY_VALUES)
NONZERO = among(1, 2, -1, 0.5, -3)
REWARDS = among(0, 1, -1, 2, 0.5, 0.25, -4, 10)
_WEIGHTS = among(2, 0.5, 0, 1, 3, 0.1)
_LEADS = among(COARSE, -COARSE, FINE, -FINE)
_HARSH_SIZES = among(1, 10**2, 10**4, 10**6, 10**8, 10**10, 1e-3, 1e-6)
_MOST_DRAWN_ENTRIES = 12  # Hypothesis draws only so much, so a longer vector comes from a seed
_MOST_ARMS_WITH_OWN_VECTORS = 4


@st.composite
def _vectors(draw: st.DrawFn, script: Script, scope: Scope) -> list[Fraction]:
    if script.length <= _MOST_DRAWN_ENTRIES:
        entries = [draw(_ENTRIES) for _ in range(script.length)]
    else:
        entries = Random(draw(st.integers(0, 2**16))).choices(_ENTRY_VALUES, k=script.length)
    size = draw(_HARSH_SIZES) if scope.harsh else scope.feature_size
    if scope.harsh and draw(st.booleans()):  # a bias beside something like a timestamp
        return [Fraction(1), *(size + x for x in entries[1:])]
    return [size * x for x in entries]


def some_arms(script: Script, least: int, most: int) -> st.SearchStrategy[list[Arm]]:
    """Different arms of the script, if it has any. Those that are never drawn stay untrained."""
    if not script.arms:
        return st.just([])
    return st.lists(st.sampled_from(script.arms), min_size=least, max_size=most, unique=True)


def _weights(scope: Scope) -> st.SearchStrategy[Fraction | None]:
    return st.none() | _WEIGHTS if "weights" in scope.variants else st.none()


def _has_vector_for_each_option(script: Script, scope: Scope) -> st.SearchStrategy[bool]:
    if script.algorithm != "disjoint":
        return st.just(True)
    return st.booleans() if "contexts" in scope.variants else st.just(False)


@st.composite
def _collinear_updates(draw: st.DrawFn, script: Script, scope: Scope) -> Move:
    """Multiples of one vector, to one arm or alike to two."""
    x, arms = draw(_vectors(script, scope)), draw(some_arms(script, 1, 2))
    payments = draw(st.lists(st.tuples(NONZERO, REWARDS, _weights(scope)), min_size=1, max_size=3))
    repeat = draw(st.sampled_from([1, 10, 100])) if scope.harsh else 1

    models: Sequence[Arm | None] = arms if arms else (None,)

    def move() -> None:
        for arm in models:
            for multiple, reward, weight in payments:
                script.update([multiple * x_i for x_i in x], reward, arm, repeat, weight=weight)

    return move


@st.composite
def _bulk_updates(draw: st.DrawFn, script: Script, scope: Scope) -> Move:
    """A batch, in which the arms come in any order and may come again."""
    arms = st.sampled_from(script.arms) if script.arms else st.none()
    rewards = st.builds(Reward, _vectors(script, scope), REWARDS, arms, _weights(scope))
    batch = draw(st.lists(rewards, min_size=1, max_size=5))
    return lambda: script.update_many(batch)


def updates(script: Script, scope: Scope) -> st.SearchStrategy[Move]:
    if "bulk" in scope.variants:
        return _collinear_updates(script, scope) | _bulk_updates(script, scope)
    return _collinear_updates(script, scope)


@st.composite
def choices(draw: st.DrawFn, script: Script, scope: Scope) -> Move:
    """A round, and perhaps the update that follows it."""
    vectors, offer = _vectors(script, scope), cast(Offer, [])
    eligible = draw(st.none() | some_arms(script, 2, 3))
    if not script.arms:
        offer = draw(st.lists(vectors, min_size=2, max_size=4))
    elif draw(_has_vector_for_each_option(script, scope)):
        eligible = eligible or script.arms[:_MOST_ARMS_WITH_OWN_VECTORS]
        offer = [draw(vectors) for _ in eligible]
    else:
        offer = draw(vectors)
    reward = draw(st.none() | REWARDS)
    if reward is None:
        return lambda: script.choose(offer, eligible)
    return lambda: script.play(offer, [reward] * len(script.arms or offer), eligible)


@st.composite
def near_ties(draw: st.DrawFn, script: Script, scope: Scope) -> Move:
    """A reward that leaves two scores a hair apart, and the choice between them."""
    x, pair, lead = draw(_vectors(script, scope)), draw(some_arms(script, 2, 2)), draw(_LEADS)
    if not any(x):
        x[0] = scope.feature_size
    offer: Offer = x
    if draw(_has_vector_for_each_option(script, scope)):
        y = draw(_vectors(script, scope))
        offer = [y if y != x else [-y_i for y_i in y], x]
    return lambda: script.near_tie(offer, lead, pair)


def in_range(steps: Iterable[Step]) -> bool:
    """Near ties can call for rewards that are too large for float32, or too long for JSON."""
    return all(not isinstance(x, str) and abs(x) < 1e20 for step in steps for x in inputs_of(step))
