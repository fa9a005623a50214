"""A case: settings and requests for a port. These types are also the vectors' JSON Schema.

The format is stored by users, so it spells out its own words and borrows none from the policies.
"""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, Literal, NotRequired, TypedDict

import msgspec
from msgspec import Meta

from exact_linucb import limits
from exact_linucb.logs.settings import Settings
from exact_linucb.reals.reading import rational, to_float
from exact_linucb.reals.text import exact_text

Arm = str | int
Algorithm = Literal["disjoint", "hybrid", "self-normalized", "shared"]
Ties = Literal["first", "last", "any"]
Tier = Literal["default", "robust", "exact"]
FloatFormat = Literal["float64", "float32"]

# The extensions that change what is learned or scored. Each has its own golden vectors.
Variant = Literal["bulk", "contexts", "discount", "hybrid", "intercept", "weights"]
Extension = Literal["exact", "row-procedure", "ties-last", Variant]

# These need no extension.
BASE_ALGORITHMS: tuple[Algorithm, ...] = ("disjoint", "self-normalized", "shared")

# A request, a reply or a line of a log: a JSON object.
Message = dict[str, object]

# A JSON number stands for the decimal that is written. Only exact ports are sent strings.
Input = int | float | str
Inputs = list[Input]
Ratio = Annotated[str, Meta(pattern="^-?[0-9]+(/[0-9]+)?$")]
Count = Annotated[int, Meta(ge=1, le=limits.CASE_REQUESTS)]

CaseSettings = TypedDict(
    "CaseSettings",
    {
        "algorithm": Algorithm,
        "dimension": int,
        "shared_dimension": NotRequired[int],
        "arms": NotRequired[list[Arm]],
        "alpha": NotRequired[int | float],
        "lambda": int | float,
        "delta": NotRequired[int | float],
        "m2": NotRequired[int | float],
        "noise": NotRequired[int | float],
        "ties": Ties,
        "intercept": NotRequired[bool],
        "discount": NotRequired[int | float],
        "discount_models": NotRequired[Literal["all", "updated"]],
        "discount_lambda": NotRequired[bool],
    },
)


def value_of(x: Input | Fraction) -> Fraction:
    """The number that an input stands for. A float stands for the decimal that it prints as."""
    return _decimal_of(x) if isinstance(x, float) else rational(x)


@lru_cache(maxsize=4096)  # a case has the same few numbers many times
def _decimal_of(x: float) -> Fraction:
    return rational(repr(float(x)))


def values_of(vector: Iterable[Input | Fraction] | None) -> list[Fraction]:
    return [value_of(x) for x in vector or ()]


def settings_of(given: CaseSettings) -> Settings:
    """With each number as the decimal that is written, and not as the float that holds it."""
    return Settings.read({k: value_of(x) if isinstance(x, float) else x for k, x in given.items()})


def as_input(number: Input | Fraction) -> Input:
    """A JSON number if a float64 prints as this very number, and else a string."""
    x = value_of(number)
    if x.denominator == 1 and abs(x) <= 2**53:
        return int(x)
    nearest = to_float(x)
    return nearest if abs(nearest) < 2**1023 and value_of(nearest) == x else exact_text(x)


class _Part(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Value(_Part, kw_only=True):
    """`exact` if it is rational, and else 50 correctly rounded `digits`; and the nearest float."""

    exact: Ratio | None = None
    digits: str | None = None
    float64: float


class Allowed(_Part):
    """The choices that pass, and absolute errors: `scores` also holds for predicted and bonus."""

    choices: list[Arm]
    scores: list[float]
    rho: float | None = None
    beta: float | None = None


class Expected(_Part, kw_only=True):
    """A round's right answer. Lists follow the order of `eligible` or `actions`."""

    choice: Arm
    tied: list[Arm]
    predicted: list[Value]
    variance: list[Value]
    bonus: list[Value]
    scores: list[Value]
    rho: Value | None = None
    beta: Value | None = None
    tolerance: dict[FloatFormat, Allowed]


class Inverse(_Part):
    """The row procedure's result: `inverse` and `det`, or `failure`."""

    inverse: list[list[Value]] | None = None
    det: Value | None = None
    failure: bool = False


class Choose(_Part, tag_field="op", tag="choose", kw_only=True):
    """Ask for a choice, `repeat` times over. `contexts` and `shared` follow `eligible`."""

    context: Inputs | None = None
    contexts: list[Inputs] | None = None
    shared: list[Inputs] | None = None
    eligible: list[Arm] | None = None
    actions: list[Inputs] | None = None
    repeat: Count = 1
    expect: Expected | None = None


class Observation(_Part, kw_only=True):
    """A reward, and the option that earned it. The weight is 1 unless it is given."""

    context: Inputs | None = None
    shared: Inputs | None = None
    choice: Arm | None = None
    action: Inputs | None = None
    reward: Input
    weight: Input | None = None


class Update(Observation, tag_field="op", tag="update", kw_only=True):
    """Learn from a reward, `repeat` times over, whatever the port chose before."""

    repeat: Count = 1


class UpdateMany(_Part, tag_field="op", tag="update_many"):
    """Learn from these rewards as one batch."""

    updates: Annotated[list[Observation], Meta(min_length=1)]


class Invert(_Part, tag_field="op", tag="invert"):
    """Run the row procedure on a square matrix."""

    matrix: list[Inputs]
    expect: Inverse | None = None


Step = Choose | Update | UpdateMany | Invert


class Model(_Part):
    """A model's exact state after the last step."""

    V: list[list[Ratio]]
    b: list[Ratio]
    theta: list[Ratio]
    det: Ratio


class Case(_Part, kw_only=True):
    """`pins` says what it is for. A port must opt in to all that it `needs`.

    In a `strict` case floats compute every tie exactly, so no choice is put down to rounding.
    A case with `float32` false is not for float32 ports. `final` is in the order of the arms.
    """

    id: Annotated[str, Meta(pattern="^[a-z0-9][a-z0-9./-]*$", max_length=200)]
    tier: Tier
    pins: str
    needs: list[Extension]
    strict: bool
    float32: bool
    settings: CaseSettings
    steps: Annotated[list[Step], Meta(min_length=1)]
    final: list[Model] | None = None

    def requests(self) -> Iterator[Message]:
        """What a port is sent after `start`."""
        for step in self.steps:
            for _ in range(times_sent(step)):
                yield request_of(step)


class VectorFile(_Part):
    """Golden vectors for LinUCB."""

    schema: str
    version: Literal[1, 2]
    cases: list[Case]


def times_sent(step: Step) -> int:
    return step.repeat if isinstance(step, Choose | Update) else 1


def request_of(step: Step) -> Message:
    """The step as a port gets it: once, and without its answer."""
    if isinstance(step, Choose | Invert):
        step = msgspec.structs.replace(step, expect=None)
    request: Message = msgspec.to_builtins(step)
    request.pop("repeat", None)
    return request


def observations(step: Step) -> Sequence[Observation]:
    """What a step teaches each time that it is sent."""
    if isinstance(step, UpdateMany):
        return step.updates
    return [step] if isinstance(step, Update) else []


def inputs_of(step: Step) -> list[Input]:
    """Every feature, reward, weight and matrix entry of a step."""
    vectors: list[Inputs | None] = []
    if isinstance(step, Choose):
        vectors += [step.context, *(step.contexts or step.actions or []), *(step.shared or [])]
    elif isinstance(step, Invert):
        vectors += step.matrix
    for seen in observations(step):
        vectors += [seen.context, seen.shared, seen.action, [seen.reward, seen.weight or 0]]
    return [x for vector in vectors for x in vector or ()]


def variants_in(settings: CaseSettings, steps: Sequence[Step]) -> list[Variant]:
    """The variants that a port must have to take these settings and steps."""
    is_hybrid = settings["algorithm"] == "hybrid"
    has_contexts = any(isinstance(step, Choose) and step.contexts for step in steps)
    is_used: dict[Variant, bool] = {
        "hybrid": is_hybrid,
        "contexts": has_contexts and not is_hybrid,
        "weights": any(seen.weight is not None for step in steps for seen in observations(step)),
        "discount": "discount" in settings,
        "intercept": settings.get("intercept", False),
        "bulk": any(isinstance(step, UpdateMany) for step in steps),
    }
    return [variant for variant, used in is_used.items() if used]
