"""The settings of a log: its first line, and the flags that supply or override them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from fractions import Fraction
from typing import Any, Literal, get_args

from exact_linucb import limits
from exact_linucb.errors import InputError, quoted
from exact_linucb.events.arms import Arm, Arms
from exact_linucb.events.variant import (
    VARIANT_SETTINGS,
    WITH_ARMS,
    Algorithm,
    Batch,
    DiscountModels,
    Variant,
    checked_variant_setting,
)
from exact_linucb.logs.foreign import refuse_foreign_settings
from exact_linucb.logs.names import unknown
from exact_linucb.policies.algorithms import PARAMETERS, make_policy
from exact_linucb.policies.core import LinUCB, checked_dimension
from exact_linucb.policies.ranking import Ties
from exact_linucb.policies.widths import admitted
from exact_linucb.reals.arrays import exact_scalar
from exact_linucb.reals.reading import Arithmetic, as_read, to_float, whole_number
from exact_linucb.reals.text import exact_text

VERSION = 2  # of the log format. It adds names to version 1, so one reader serves both.
NEW_SETTINGS = (*VARIANT_SETTINGS, "missing_reward", "shared_dimension")
_NUMBERS = ("alpha", "lam", "delta", "m2", "noise", "L", "discount")
_SHAPE = ("arms", "shared_dimension")
_WORDS = {"algorithm": Algorithm, "ties": Ties, "arithmetic": Arithmetic}


def written(name: str) -> str:
    """A setting's name in a file. In Python, `lambda` is spelt `lam`."""
    return "lambda" if name == "lam" else name


@dataclass(frozen=True)
class Settings:
    """Numbers are kept as written; `parameters` reads them in the log's arithmetic."""

    algorithm: Algorithm
    alpha: Fraction | None = None
    lam: Fraction = Fraction(1)
    delta: Fraction | None = None
    m2: Fraction | None = None
    noise: Fraction = Fraction(1)
    L: Fraction | None = None
    arms: tuple[Arm, ...] | None = None
    dimension: int | None = None
    shared_dimension: int | None = None
    intercept: bool | None = None
    batch: Batch | None = None
    discount: Fraction | None = None
    discount_models: DiscountModels | None = None
    discount_lambda: bool | None = None
    window: int | None = None
    missing_reward: Fraction | Literal["skip"] | None = None
    ties: Ties = "first"
    arithmetic: Arithmetic = "exact"
    decimals: int | None = None
    input_decimals: int | None = None
    tolerance: Fraction | None = None
    ignore: tuple[str, ...] | None = None  # names to skip, although they look like known ones
    assumed: tuple[str, ...] = field(default=(), compare=False)  # settings left to their defaults
    ignored: tuple[str, ...] = field(default=(), compare=False)
    version: int = field(default=1, compare=False)

    @staticmethod
    def read(given: Mapping[str, Any], arithmetic: Arithmetic = "exact") -> "Settings":
        """Check settings under their written names. `arms` may still be missing."""
        skipped = [name for name in _checked("ignore", given.get("ignore")) or () if name in given]
        skipped = [name for name in skipped if name in NEW_SETTINGS or name not in NAMES]
        given = {name: value for name, value in given.items() if name not in skipped}
        refuse_foreign_settings({name: x for name, x in given.items() if name not in NAMES})
        ignored = [*skipped, *unknown(given, NAMES, quiet=NEW_SETTINGS)]
        values = {name: _checked(name, given.get(written(name))) for name in _FIELDS}
        values = {name: value for name, value in values.items() if value is not None}
        if given.get("version") not in (None, 1, VERSION):
            raise InputError("this release reads versions 1 and 2 of the format", "version")
        if "algorithm" not in values:
            raise InputError(
                "is missing: give disjoint, hybrid, self-normalized or shared", "algorithm"
            )
        used = PARAMETERS[values["algorithm"]]
        for name in _unused(values["algorithm"]) & values.keys():
            del values[name]
            ignored.append(name)
        for name in ("alpha", "delta", "m2"):
            if name in used and name not in values:
                raise InputError(f"is missing: the {values['algorithm']} algorithm needs it", name)
        optional = [name for name in (*used, "ties", "arithmetic") if name not in _SHAPE]
        assumed = tuple(written(name) for name in optional if name not in values)
        values.setdefault("arithmetic", arithmetic)
        values["version"] = given.get("version") or 1
        settings = Settings(**values, assumed=assumed, ignored=tuple(sorted(ignored)))
        numbers = settings.parameters()
        variant = {name: numbers[name] for name in VARIANT_SETTINGS if name in numbers}
        Variant(settings.algorithm, 1, **variant)  # refuses the combinations with no meaning
        return settings

    @property
    def has_arms(self) -> bool:
        return self.algorithm in WITH_ARMS

    @property
    def new_names(self) -> list[str]:
        """The settings given that version 1 of the format did not have."""
        return [name for name in NEW_SETTINGS[:-1] if getattr(self, name) is not None]

    def parameters(self) -> dict[str, Any]:
        """The policy's keyword arguments, with numbers as the port read them."""
        values = {name: getattr(self, name) for name in (*PARAMETERS[self.algorithm], "L", "ties")}
        variant = {name: getattr(self, name) for name in VARIANT_SETTINGS}
        values |= {name: value for name, value in variant.items() if value is not None}
        for name in _NUMBERS:
            if values.get(name) is not None:
                try:
                    values[name] = admitted(as_read(values[name], self.arithmetic), written(name))
                except InputError as error:
                    problem = f"{error.problem}, once read as {self.arithmetic}"
                    raise InputError(problem, written(name)) from None
        return values

    def policy(self, literal: bool = False) -> LinUCB:
        """A fresh policy. The dimension must be known."""
        parameters = self.parameters() | {"dimension": self.dimension}
        policy = make_policy(self.algorithm, parameters, literal)
        if isinstance(self.missing_reward, Fraction):
            policy.lowering.rewards.missing = as_read(self.missing_reward, self.arithmetic)
        return policy

    def as_json(self) -> dict[str, Any]:
        """A first line that reads back as these settings."""
        used = [name for name in _FIELDS if name not in _unused(self.algorithm)]
        values = {written(name): getattr(self, name) for name in used}
        for name in map(written, _NUMBERS):
            if (x := values.get(name)) and self.arithmetic != "exact" and x == to_float(x):
                values[name] = _shortest(x, self.arithmetic)
        return {name: _as_json(value) for name, value in values.items() if value is not None}


_FIELDS = [f.name for f in fields(Settings) if f.compare]
NAMES = (*map(written, _FIELDS), "version")


def _unused(algorithm: str) -> set[str]:
    return {name for names in PARAMETERS.values() for name in names} - {*PARAMETERS[algorithm]}


def _checked(name: str, value: Any) -> Any:
    if value is None:
        return None
    if name in _WORDS:
        words = get_args(_WORDS[name])
        word = value.strip().lower().replace("_", "-") if isinstance(value, str) else None
        if word not in words:
            raise InputError(f"{quoted(value)} is not one of {', '.join(words)}", name)
        return word
    if name == "arms":
        return Arms(value).names
    if name == "ignore":
        names = [value] if isinstance(value, str) else value
        if not isinstance(names, list | tuple) or not all(isinstance(x, str) for x in names):
            raise InputError("must be a list of names", name)
        return tuple(names)
    if name.endswith("dimension"):
        return checked_dimension(value, name)
    if name in NEW_SETTINGS:
        return _checked_new(name, value)
    if name.endswith("decimals"):
        return whole_number(value, name, 0, limits.PRINTED_DIGITS)
    return admitted(value, written(name))


def _checked_new(name: str, value: Any) -> Any:
    """A setting whose name a log of version 1 may have used for something else."""
    try:
        if name != "missing_reward":
            return checked_variant_setting(name, value)
        if isinstance(value, str) and value.strip().lower() == "skip":
            return "skip"
        return Fraction(exact_scalar(value, name))
    except InputError as error:
        error.problem += f". If it means something else here, --ignore {name}"
        raise


def _shortest(x: Fraction, arithmetic: Arithmetic) -> Fraction:
    """0.1 for Python's 0.1, where the arithmetic reads the two alike."""
    short = Fraction(repr(float(x)))
    return short if as_read(short, arithmetic) == as_read(x, arithmetic) else x


def _as_json(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(value)
    return number_json(value) if isinstance(value, Fraction) else value


def number_json(x: Fraction | float) -> int | float | str:
    """A JSON number where every reader and every arithmetic takes it for x, and else a string."""
    if not isinstance(x, Fraction):
        return float(x)
    text = exact_text(x)
    if "/" in text or len(text) > 15:  # a float64 gives back any decimal of 15 digits
        return text
    return int(x) if x.denominator == 1 else float(text)
