"""What the user declares about a port: how it computes, and the settings that it cannot change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Unpack, cast, get_args

from exact_linucb import limits
from exact_linucb.conformance.case import BASE_ALGORITHMS, Algorithm, Case, Extension, Message
from exact_linucb.conformance.protocol import EXACT_PLACES
from exact_linucb.conformance.script import FixableParameters, Number, Parameters, Script
from exact_linucb.errors import InputError, quoted
from exact_linucb.logs.settings import Settings
from exact_linucb.reals.reading import rational, whole_number

ALGORITHMS: tuple[Algorithm, ...] = get_args(Algorithm)


class Fixed(FixableParameters, total=False):
    """Settings that a port is built with. Every case that it gets has them."""

    dimension: int


class Declarations(Fixed, total=False):
    """The keywords of `exact_linucb.testing`, which are also flags of `check` and `fuzz`."""

    arithmetic: str
    ties: str
    decimals: int
    tolerance: Number


@dataclass(frozen=True)
class Terms:
    """The first four are settings of the log that is judged, spelt as a log spells them.

    `algorithms` are those that the user named. None named means whichever the port has.
    """

    arithmetic: str | None = None
    ties: str | None = None
    decimals: int | None = None
    tolerance: Number | None = None
    algorithms: tuple[Algorithm, ...] = ()
    fixed: Fixed = field(default_factory=lambda: Fixed())

    @staticmethod
    def read(algorithms: str | Sequence[str] | None, **declared: Unpack[Declarations]) -> "Terms":
        """Check what the user gave. A keyword that is None counts as not given."""
        given = {name: x for name, x in declared.items() if x is not None}
        if "lambda" in given:  # as the port's own settings spell it
            given["lam"] = given.pop("lambda")
        if unknown := sorted(given.keys() - Declarations.__annotations__.keys()):
            raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
        fixed = {name: given.pop(name) for name in Fixed.__annotations__ if name in given}
        as_logged = Settings.read({"algorithm": "shared", "alpha": 1} | given).as_json()
        named = named_algorithms(algorithms)
        return Terms(
            **{name: as_logged[name] for name in given},
            algorithms=named,
            fixed=_checked(fixed, named),
        )

    @property
    def is_float32(self) -> bool:
        return self.arithmetic == "float32"

    @property
    def extensions(self) -> set[Extension]:
        """Those that the user has said the port has, so that the port need not say so."""
        declared: dict[Extension, bool] = {
            "hybrid": "hybrid" in self.algorithms,
            "intercept": "intercept" in self.fixed,
            "discount": "discount" in self.fixed,
        }
        return {name for name, is_declared in declared.items() if is_declared}

    def settings(self, case: Case) -> Message:
        """What `start` tells the port about a case."""
        declared: Message = {
            "arithmetic": self.arithmetic,
            "ties": None if "ties-last" in case.needs else self.ties,
            "decimals": self.decimals,
            "tolerance": self.tolerance,
        }
        declared = {name: x for name, x in declared.items() if x is not None}
        if "exact" in case.needs or self.arithmetic == "exact":
            declared = {"decimals": EXACT_PLACES, **declared, "arithmetic": "exact"}
        return {**case.settings, "arithmetic": "float64", **declared}


def named_algorithms(algorithms: str | Sequence[str] | None) -> tuple[Algorithm, ...]:
    """A name, several or none, checked."""
    names = [algorithms] if isinstance(algorithms, str) else list(algorithms or ())
    for name in names:
        if name not in ALGORITHMS:
            raise InputError(f"{quoted(name)} is not one of {', '.join(ALGORITHMS)}", "algorithm")
    return cast(tuple[Algorithm, ...], tuple(names))


def fixed_script(algorithm: Algorithm, dimension: int, given: Parameters, fixed: Fixed) -> Script:
    """A script with these settings, except for those that the port has fixed."""
    others = cast(Parameters, {name: x for name, x in fixed.items() if name != "dimension"})
    if "discount" in fixed:
        others |= {"discount_models": "all", "discount_lambda": False}
    return Script(algorithm, fixed.get("dimension", dimension), **(given | others))


def script_within_limits(
    algorithm: Algorithm, dimension: int, given: Parameters, fixed: Fixed
) -> Script | None:
    """None if so many arms of the fixed dimension are past the limit on a policy's size."""
    try:
        return fixed_script(algorithm, dimension, given, fixed)
    except InputError:
        return None


def _checked(given: Mapping[str, object], named: Sequence[Algorithm]) -> Fixed:
    """Refuse a value that no policy takes, and a setting that the named algorithms lack."""
    fixed = cast(Fixed, {name: x for name, x in given.items() if x is not False})
    for name in ("alpha", "lam", "delta", "m2", "noise", "discount"):
        if name in given:
            try:
                rational(given[name])
            except InputError as error:
                raise error.at(_written(name)) from None
    if "dimension" in fixed:
        fixed["dimension"] = whole_number(fixed["dimension"], "dimension", 1, limits.DIMENSION)
    if "shared_dimension" in fixed:
        k = whole_number(fixed["shared_dimension"], "shared_dimension", 1, limits.DIMENSION)
        fixed["shared_dimension"] = k
    if "arms" in fixed:
        settings = {"algorithm": "disjoint", "alpha": 1, "arms": fixed["arms"]}
        fixed["arms"] = Settings.read(settings).as_json()["arms"]
        if len(fixed["arms"]) < 2:
            raise InputError("must be two or more, or there is no choice to check", "arms")
    if fixed.get("intercept", True) is not True:
        raise InputError("must be true or false", "intercept")

    used: set[str] = set()
    unnamed = ALGORITHMS if "shared_dimension" in fixed else BASE_ALGORITHMS
    for algorithm in named or unnamed:
        used.update(fixed_script(algorithm, 1, {}, fixed).settings)
    for name in map(_written, fixed):
        if name not in used:
            raise InputError(f"is not a setting of {' or '.join(named)}", name)
    return fixed


def _written(name: str) -> str:
    return "lambda" if name == "lam" else name
