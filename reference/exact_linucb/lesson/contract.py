"""The records that pass between a host and a controller, and the feature schemas."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np

from exact_linucb.errors import InputError, quoted
from exact_linucb.kernel.linear import Vector
from exact_linucb.policies.core import checked_dimension
from exact_linucb.reals.reading import Number, rational, whole_number

T = TypeVar("T")
Scores = dict[str, Any]  # whatever a controller shows of a choice; LinUCB has `by_family`

STATUSES = ("clean", "verified_evidence", "tool_error", "tool_unavailable", "skipped", "unresolved")

_SCHEMAS: dict[str, tuple[str, ...]] = {
    "toy-v1": ("bias", "signal"),
    "features-v1": (
        "bias",
        "stage_progress",
        "surface_known",
        "recent_error_rate",
        "budget_remaining",
    ),
}


def register_schema(version: str, features: Sequence[str]) -> None:
    """Name an order of features. A name never changes its meaning: another order is a new name."""
    _check_text(version, "schema_version")
    if isinstance(features, str | set | frozenset) or not isinstance(features, Iterable):
        raise InputError("must be a list of names, in order", "features")
    names = tuple(features)
    for name in names:
        _check_text(name, "features")
    if checked_dimension(len(names)) != len(set(names)):
        raise InputError("a name is listed twice", "features")
    if _SCHEMAS.setdefault(version, names) != names:
        raise InputError(f"{quoted(version)} already has other features", "schema_version")


def schema(version: str) -> tuple[str, ...]:
    """The features of a schema, in order."""
    _check_text(version, "schema_version")
    if version not in _SCHEMAS:
        problem = f"{quoted(version)} is not one of {', '.join(_SCHEMAS)}; see register_schema"
        raise InputError(problem, "schema_version")
    return _SCHEMAS[version]


def check_size(version: str, d: int, field: str) -> None:
    """Check a stored vector's length against its schema, if this process has registered that."""
    if version in _SCHEMAS and d != len(_SCHEMAS[version]):
        raise InputError(f"the schema {quoted(version)} does not have dimension {d}", field)
    checked_dimension(d)


def _check_text(value: object, field: str) -> None:
    if not isinstance(value, str):
        raise InputError(f"must be a string, not {quoted(value)}", field)


def checked_flag(value: object, field: str) -> bool:
    """Strictly a boolean: the text "false" would count as true."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"must be True or False, not {quoted(value)}", field)
    return bool(value)


def _exact(value: Number, field: str) -> Fraction:
    try:
        return rational(value)
    except InputError as error:
        raise error.at(field) from None


def _set_fields(record: object, **values: object) -> None:
    """Put checked values in a frozen record that is being made."""
    for field, value in values.items():
        object.__setattr__(record, field, value)


@dataclass(frozen=True)
class State:
    """The moment of a choice. `features` are by name, and the schema puts them in order."""

    run_id: str
    step: int
    features: Mapping[str, Number]
    schema_version: str = "features-v1"

    def __post_init__(self) -> None:
        _check_text(self.run_id, "run_id")
        if not isinstance(self.features, Mapping):
            raise InputError("must map each feature's name to a number", "features")
        _set_fields(
            self, step=whole_number(self.step, "step", 0, 2**53), features=dict(self.features)
        )

    def vector(self) -> Vector:
        """The features in the schema's order. Those that it does not name are left out."""
        names = schema(self.schema_version)
        if missing := [name for name in names if name not in self.features]:
            problem = f"the schema {quoted(self.schema_version)} also needs {quoted(missing)}"
            raise InputError(problem, "features")
        return [_exact(self.features[name], name) for name in names]


@dataclass(frozen=True)
class Candidate:
    """Something that the host could do. LinUCB keeps one model for each family."""

    candidate_id: str
    family: str
    priority: Number = 0
    cost: Number = 1

    def __post_init__(self) -> None:
        _check_text(self.candidate_id, "candidate_id")
        _check_text(self.family, "family")
        _set_fields(
            self, priority=_exact(self.priority, "priority"), cost=_exact(self.cost, "cost")
        )


@dataclass(frozen=True)
class Decision:
    """A controller's choice, with the scores behind it. A shadow decision earns no credit."""

    decision_id: str
    candidate_id: str
    family: str
    scores: Scores
    shadow: bool = False


@dataclass(frozen=True)
class Outcome:
    """What came of a decision. `feedback` is the reward, whatever the status."""

    decision_id: str
    candidate_id: str
    run_id: str
    status: str
    feedback: Number = 0
    executed: bool = True

    def __post_init__(self) -> None:
        for field in ("decision_id", "candidate_id", "run_id", "status"):
            _check_text(getattr(self, field), field)
        if self.status not in STATUSES:
            raise InputError(f"{quoted(self.status)} is not one of {', '.join(STATUSES)}", "status")
        _set_fields(self, feedback=_exact(self.feedback, "feedback"))
        _set_fields(self, executed=checked_flag(self.executed, "executed"))


def decision_id(run_id: str, step: int, candidate_id: str, controller: str) -> str:
    """The same four parts always give the same id, in any process."""
    parts = json.dumps([run_id, step, candidate_id, controller])
    return hashlib.sha256(parts.encode()).hexdigest()[:32]


def stable_best(
    items: Iterable[T], score_of: Callable[[T], Any], tiebreak_of: Callable[[T], Any]
) -> T | None:
    """The item with the highest score, and among equals the smallest key. None if there is none."""
    return max(sorted(items, key=tiebreak_of), key=score_of, default=None)  # max keeps the first
