"""Hypothesis strategies for cases. They build what random search does not find."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import isqrt
from typing import Unpack

from hypothesis import assume, reject
from hypothesis import strategies as st

from exact_linucb.conformance import moves
from exact_linucb.conformance.case import Arm, Case, Tier, value_of, variants_in
from exact_linucb.conformance.golden.names import LOOKALIKE_NAMES
from exact_linucb.conformance.golden.seeded import unevenly_scaled
from exact_linucb.conformance.moves import NONZERO, REWARDS, Scope, among, some_arms
from exact_linucb.conformance.script import Parameters, Script, parameters_of, unit_vector
from exact_linucb.conformance.terms import Fixed, Terms, fixed_script, script_within_limits

_ARMS: list[Sequence[Arm]] = ["ab", "abc", "ba", "dbca", *LOOKALIKE_NAMES.values()]
_MOST_SCALED_LENGTH = 16


@st.composite
def scripts(draw: st.DrawFn, scope: Scope) -> Script:
    """Settings, and no steps yet."""
    algorithm = draw(st.sampled_from(scope.algorithms))
    given: Parameters = {"lam": draw(among(1, 1, 4, 2, 0.5, 0.25, 10))}
    if scope.harsh:
        given["lam"] = value_of(given["lam"]) * draw(among(1, 1e-3, 1e-6, 10**4))
    if algorithm == "self-normalized":
        given["delta"] = draw(among(0.5, 0.1, 0.01, 0.9))
        given["m2"] = draw(among(1, 2, 0.5, 0.125, 0))
        given["noise"] = draw(among(1, 1, 2, 0.25, 0.1))
    else:
        given["alpha"] = draw(among(1, 2, 0.5, 0.25, 1.5))
    if algorithm in ("disjoint", "hybrid"):
        given["arms"] = draw(st.sampled_from(_ARMS))
    if algorithm == "hybrid":
        given["shared_dimension"] = draw(st.sampled_from([1, 2, 3]))
    if "intercept" in scope.variants and scope.feature_size >= 1:
        given["intercept"] = draw(st.integers(0, 2)) == 2
    if "discount" in scope.variants and "discount" not in scope.fixed and algorithm != "hybrid":
        given |= draw(_discounts(may_include_lambda=algorithm != "self-normalized"))
    dimension = draw(st.sampled_from([1, 2, 2, 3, 4, 6]))
    script = script_within_limits(algorithm, dimension, given, scope.fixed)
    if script is None:
        reject()
    return script


@st.composite
def _discounts(draw: st.DrawFn, may_include_lambda: bool) -> Parameters:
    """A discount, or more often none."""
    if draw(st.integers(0, 2)) < 2:
        return {}
    given: Parameters = {"discount_models": draw(st.sampled_from(["all", "updated"]))}
    if may_include_lambda and draw(st.booleans()):
        # A stronger one would soon leave V too near to singular for floats.
        return given | {"discount": draw(among(0.99, 0.98)), "discount_lambda": True}
    return given | {"discount": draw(among(0.5, 0.9, 0.99, 1))}


@st.composite
def _histories(draw: st.DrawFn, script: Script, scope: Scope) -> Case:
    questions = moves.choices(script, scope) | moves.near_ties(script, scope)
    for move in draw(st.lists(moves.updates(script, scope) | questions, max_size=7)):
        move()
    draw(questions)()
    assume(moves.in_range(script.steps))
    # Collinear features can take a correct float32 port past the cap, so this is no default case.
    return script.case("fuzz/history", "Cold arms, collinear features and near ties.", "robust")


@st.composite
def _cold_ties(draw: st.DrawFn, script: Script) -> Case:
    """Floats compute these alike: the vectors have one nonzero entry, of one size."""
    size, axes = draw(NONZERO), st.integers(0, script.length - 1)
    for _ in range(draw(st.integers(1, 4))):
        if script.arms:
            eligible = draw(st.none() | some_arms(script, 2, 3))
            script.choose(unit_vector(script.length, draw(axes), size), eligible)
        else:
            shapes = draw(st.lists(st.tuples(axes, among(1, -1, 0.5)), min_size=2, max_size=4))
            script.choose([unit_vector(script.length, axis, c * size) for axis, c in shapes])
    strict = "intercept" not in script.settings  # that is a second nonzero entry
    return script.case("fuzz/cold-tie", "A tie between untrained options.", strict=strict)


@st.composite
def _unlike_ties(draw: st.DrawFn, script: Script) -> Case:
    """Two scores b/V + width/sqrt(V) that are equal although their parts are not.

    The script has lambda 1 and a rational width. Each V is a square k^2, so the score is s if
    b = s k^2 - width k.
    """
    width = value_of(script.settings.get("alpha", 1))
    score, arms = draw(REWARDS), draw(some_arms(script, 2, 2))
    histories = st.sampled_from([(1, 1, 1), (2, 2), (2, 2, 4), (4, 8), (4, 4, 4), (5, 3, 1)])
    for option, sizes in enumerate(draw(st.lists(histories, min_size=2, max_size=2, unique=True))):
        k = isqrt(1 + sum(x * x for x in sizes))
        b = score * k * k - width * k
        axis, arm = (0, arms[option]) if arms else (option, None)
        for x in sizes[:-1]:
            script.update(unit_vector(script.length, axis, x), 0, arm)
        script.update(unit_vector(script.length, axis, sizes[-1]), b / sizes[-1], arm)
    e_1, e_2 = unit_vector(script.length, 0), unit_vector(script.length, 1)
    script.choose(e_1 if arms else [e_1, e_2], arms)
    return script.case("fuzz/unlike-tie", "An exact tie between scores with different parts.")


def _for_unlike_ties(script: Script) -> Script:
    """A new script with settings like these, in which `_unlike_ties` can work."""
    given: Parameters = {"noise": 0, "m2": 1, "alpha": script.settings.get("alpha", 1)}
    given |= {"arms": script.arms, "shared_dimension": script.length - script.dimension}
    dimension = script.dimension if script.arms else max(script.dimension, 2)
    return Script(script.algorithm, dimension, **given)


def _has_fixed_settings(script: Script, fixed: Fixed) -> bool:
    given = parameters_of(script.settings)
    return (
        fixed_script(script.algorithm, script.dimension, given, fixed).settings == script.settings
    )


@st.composite
def _uneven_scales(draw: st.DrawFn, script: Script, scope: Scope) -> Case:
    """Features whose scales differ widely. They defeat a solver that stops before it converges."""
    given = parameters_of(script.settings)
    given["lam"] = max(value_of(given["lam"]), Fraction(1))
    script = fixed_script(script.algorithm, draw(st.sampled_from([8, 12])), given, scope.fixed)
    # A correct float32 port that keeps an inverse stays far within the cap only up to 30.
    tiers: dict[int, Tier] = {30: "default", 100: "robust"}
    largest = draw(st.sampled_from(list(tiers)))
    unevenly_scaled(script, f"fuzz {draw(st.integers(0, 2**16))}", largest, scope.feature_size)
    assume(moves.in_range(script.steps))
    pins = f"Features whose scales run from 1 to {largest}."
    return script.case("fuzz/scales", pins, tiers[largest])


@st.composite
def steps_for(draw: st.DrawFn, script: Script, scope: Scope) -> Case:
    """A case of any kind, made from a script that has no steps yet."""
    kind = draw(st.sampled_from(["history"] * 11 + ["cold-tie", "unlike-tie"] * 2 + ["scales"]))
    is_short = script.length <= _MOST_SCALED_LENGTH
    if kind == "scales" and is_short and not variants_in(script.settings, []):
        return draw(_uneven_scales(script, scope))
    if kind in ("history", "scales"):
        return draw(_histories(script, scope))
    # Only in ties is alpha drawn as 0. In a history, scores could cancel to below their rounding.
    if draw(st.booleans()):
        greedy = parameters_of(script.settings) | {"alpha": 0}
        script = fixed_script(script.algorithm, script.dimension, greedy, scope.fixed)
    if kind == "unlike-tie" and _has_fixed_settings(plain := _for_unlike_ties(script), scope.fixed):
        return draw(_unlike_ties(plain))
    return draw(_cold_ties(script))


def cases(
    algorithm: str | Sequence[str] | None = None,
    *,
    harsh: bool = False,
    extensions: str | Iterable[str] = (),
    **fixed: Unpack[Fixed],
) -> st.SearchStrategy[Case]:
    """Cases of every kind. `harsh` adds ill-conditioned ones, and `extensions` their variants."""
    scope = Scope.of(Terms.read(algorithm, **fixed), extensions, harsh)
    return scripts(scope).flatmap(lambda script: steps_for(script, scope))


def cold_ties(
    algorithm: str | Sequence[str] | None = None, **fixed: Unpack[Fixed]
) -> st.SearchStrategy[Case]:
    """Ties between untrained options. Every port must break them by the rule."""
    return scripts(Scope.of(Terms.read(algorithm, **fixed))).flatmap(_cold_ties)


def unlike_ties(algorithm: str | Sequence[str] | None = None) -> st.SearchStrategy[Case]:
    """Exact ties between scores with different parts. Only an exact port must see them."""
    return scripts(Scope.of(Terms.read(algorithm))).map(_for_unlike_ties).flatmap(_unlike_ties)
