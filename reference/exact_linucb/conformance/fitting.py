"""Cases for a port whose settings are fixed: each vector is fitted to them, and more are drawn."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import count
from typing import cast

import msgspec

from exact_linucb.conformance.case import (
    Algorithm,
    Arm,
    Case,
    Choose,
    Inputs,
    Invert,
    Observation,
    Step,
    Update,
    UpdateMany,
    as_input,
    value_of,
)
from exact_linucb.conformance.golden.names import each_arm_in_turn
from exact_linucb.conformance.golden.seeded import SeededCases
from exact_linucb.conformance.script import Script, parameters_of, vectors_of
from exact_linucb.conformance.terms import (
    ALGORITHMS,
    Fixed,
    Terms,
    fixed_script,
    script_within_limits,
)

# How many times smaller lambda may become, beside the features, than in the case as written.
_FLOAT64_HEADROOM, _FLOAT32_HEADROOM = 10**4, 1
_MOST_LAMBDA_GROWTH = 10  # past this, the updates would hardly show in a score
_MOST_LEARNED_VARIANCE = 10**3  # of an untrained model, for a vector that a near tie updates with
_WORLDS = 6
_MOST_WORLD_UPDATES = 48
_MOST_AIMED_DIMENSION = 64  # near ties are aimed exactly, which is slow in more dimensions


def fitted(cases: Iterable[Case], terms: Terms) -> list[Case]:
    """The cases that can be given the fixed settings, and seeded ones that use every feature."""
    algorithms = terms.algorithms or ALGORITHMS
    headroom = _FLOAT32_HEADROOM if terms.is_float32 else _FLOAT64_HEADROOM
    wanted = (case for case in cases if case.settings["algorithm"] in algorithms)
    adapted = (_fitted_case(case, terms.fixed, headroom) for case in wanted)
    drawn = (case for name in algorithms for case in _drawn_cases(name, terms.fixed, headroom))
    return [case for case in (*adapted, *drawn) if case]


def feature_scale(lambda_ratio: Fraction, headroom: int = 1) -> Fraction:
    """What to multiply features by, when lambda is this many times what they were made for.

    Multiplying the features by s and lambda by s^2 changes no prediction and no variance. So s
    keeps V about as well conditioned as it was. It is 1, 2 or 5 times a power of ten, so that a
    short decimal stays one.
    """
    steps = [Fraction(1), Fraction(2), Fraction(5)]
    if lambda_ratio * headroom < 1:
        smaller = (step / Fraction(10) ** k for k in count(1) for step in reversed(steps))
        return next(s for s in smaller if lambda_ratio * headroom >= s * s)
    larger = (step * Fraction(10) ** k for k in count() for step in steps)
    return next(s for s in larger if lambda_ratio <= _MOST_LAMBDA_GROWTH * s * s)


def _fitted_case(case: Case, fixed: Fixed, headroom: int) -> Case | None:
    """The case with the fixed settings, or None if it does not fit or would lose its point."""
    old, algorithm = case.settings, case.settings["algorithm"]
    given = parameters_of(old)
    full = script_within_limits(algorithm, old["dimension"], given, fixed)
    if full is None:
        return None
    if full.settings == old:
        return case
    if (
        case.tier != "default"  # these depend on the last digit of their settings
        or any(isinstance(step, Invert) for step in case.steps)
        or old["dimension"] > full.dimension
        or old.get("shared_dimension", 0) > full.length - full.dimension
        or len(old.get("arms", [])) > len(full.arms)
    ):
        return None
    scale = feature_scale(value_of(full.settings["lambda"]) / value_of(old["lambda"]), headroom)
    # An intercept cannot be scaled to suit a small lambda. Only a port that fixes both gets both.
    is_lambda_small = full.settings["lambda"] * headroom < 1 / 4
    if is_lambda_small and "intercept" in full.settings and not {"intercept", "lam"} <= set(fixed):
        return None

    # Near ties are aimed anew, in the case's own dimensions. Features that are 0 change no score.
    shape = ("dimension", "shared_dimension", "arms")
    numbers = cast(Fixed, {name: x for name, x in fixed.items() if name not in shape})
    small = fixed_script(algorithm, old["dimension"], given, numbers)

    def scaled(vector: Inputs) -> Inputs:
        return [as_input(value_of(x) * scale) for x in vector]

    small.steps = [_converted(step, scaled, scaled, lambda arm: arm) for step in case.steps]
    if small.settings != old:
        _straddle_last_choice(small, headroom)

    places = _spread(len(small.arms), len(full.arms))
    arms = {arm: full.arms[place] for arm, place in zip(small.arms, places, strict=True)}
    full.steps = [
        _converted(
            step,
            lambda x: _padded(x, full.dimension),
            lambda z: _padded(z, full.length - full.dimension),
            arms.__getitem__,
        )
        for step in small.steps
    ]
    pins = f"With the port's settings in place of its own: {case.pins}"
    result = full.case(f"fitted/{case.id}", pins, float32=case.float32)
    return result if result.tier == "default" else None


def _straddle_last_choice(script: Script, headroom: int) -> None:
    """End in near ties between the first two options of the last choice that had two.

    A vector that was only meant to be scored may be too large to learn from stably.
    """
    choices = [x for x in script.steps if isinstance(x, Choose) and len(vectors_of(x)) > 1]
    last = choices[-1]
    vectors = vectors_of(last)[:2]
    largest = max(abs(value_of(x)) for vector in vectors for x in vector)
    if largest**2 <= value_of(script.settings["lambda"]) * _MOST_LEARNED_VARIANCE * headroom:
        script.straddle(last.context or vectors, last.eligible[:2] if last.eligible else None)


def _spread(some: int, among: int) -> list[int]:
    """So many positions, evenly spread. The last position is always one of them."""
    if some == 1:
        return [among - 1]
    return [i * (among - 1) // (some - 1) for i in range(some)]


def _padded(vector: Inputs, length: int) -> Inputs:
    entries = dict(zip(_spread(len(vector), length), vector, strict=True))
    return [entries.get(i, 0) for i in range(length)]


def _converted(
    step: Step,
    own: Callable[[Inputs], Inputs],
    shared: Callable[[Inputs], Inputs],
    arm: Callable[[Arm], Arm],
) -> Step:
    """The step with its contexts and actions, its shared vectors and its arms each converted."""

    def observation(seen: Observation) -> Observation:
        return msgspec.structs.replace(
            seen,
            context=seen.context and own(seen.context),
            shared=seen.shared and shared(seen.shared),
            action=seen.action and own(seen.action),
            choice=None if seen.choice is None else arm(seen.choice),
        )

    if isinstance(step, Update):
        return cast(Update, observation(step))
    if isinstance(step, UpdateMany):
        return UpdateMany([observation(seen) for seen in step.updates])
    if isinstance(step, Invert):
        return step
    return Choose(
        context=step.context and own(step.context),
        contexts=step.contexts and [own(x) for x in step.contexts],
        shared=step.shared and [shared(z) for z in step.shared],
        eligible=step.eligible and [arm(name) for name in step.eligible],
        actions=step.actions and [own(a) for a in step.actions],
        repeat=step.repeat,
    )


def _drawn_cases(algorithm: Algorithm, fixed: Fixed, headroom: int) -> Iterator[Case]:
    """Seeded histories in which every feature and every arm takes part."""
    for number in range(1, _WORLDS + 1):
        id = f"fitted/drawn/{algorithm}/{number}"
        world = SeededCases(id, options=len(fixed.get("arms", "abc")))
        given = world.parameters()
        script = script_within_limits(algorithm, number, given, fixed)
        if script is None:
            continue
        ratio = value_of(script.settings["lambda"]) / value_of(given["lam"])
        sizes: Sequence[Fraction] = [feature_scale(ratio, headroom)] * script.length
        world.begin(script, sizes)
        world.train(min(number * script.length, _MOST_WORLD_UPDATES))
        world.play(4)
        if script.length <= _MOST_AIMED_DIMENSION:
            world.straddle()
        yield script.case(id, "A seeded history with the port's settings, in all its features.")
    if "arms" in fixed and algorithm == "disjoint":
        script = fixed_script(algorithm, 1, {}, fixed)
        each_arm_in_turn(script, feature_scale(value_of(script.settings["lambda"])))
        yield script.case(
            "fitted/drawn/disjoint/arms", "Each of the port's arms has its own model."
        )
