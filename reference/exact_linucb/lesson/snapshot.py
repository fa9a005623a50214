"""The stored form of a controller. Numbers are written as fractions, with nothing lost."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, Literal, TypeVar

import msgspec

from exact_linucb import limits
from exact_linucb.errors import InputError, quoted
from exact_linucb.reals.reading import stored_number

VERSION = 1
FORMAT: Literal["exact-linucb-controller"] = "exact-linucb-controller"

Stored = str | int | float
# Why a decision that is not pending takes no outcome.
Closed = Literal["shadow", "observed", "credited"]


class Pending(msgspec.Struct, forbid_unknown_fields=True):
    """A decision that waits for its outcome."""

    run_id: str
    step: int
    candidate_id: str
    family: str
    schema_version: str
    x: list[Stored]

    def vector(self) -> list[Fraction]:
        """The x that the decision was made at."""
        return [stored_number(x_i, "x") for x_i in self.x]


class Family(msgspec.Struct, forbid_unknown_fields=True):
    schema_version: str
    A: list[list[Stored]]
    b: list[Stored]
    updates: int


class _Header(msgspec.Struct):
    """What is read first, so that another version or controller gets its own message."""

    format: Literal["exact-linucb-controller"]
    version: int
    name: str


class ControllerSnapshot(_Header, forbid_unknown_fields=True):
    pending: dict[str, Pending]
    closed: dict[str, Closed]


class LinUCBSnapshot(ControllerSnapshot, forbid_unknown_fields=True):
    alpha: Stored
    learn: bool
    observed: int
    families: dict[str, Family]


S = TypeVar("S", bound=ControllerSnapshot)


def encode(snapshot: ControllerSnapshot) -> dict[str, Any]:
    """Plain data that shares nothing with the controller."""
    return dict(msgspec.to_builtins(snapshot))


def decode(given: Mapping[str, object] | str | bytes, name: str, form: type[S]) -> S:
    """The snapshot of the controller with this name, from plain data or from JSON text."""
    try:
        data = _parsed(given) if isinstance(given, str | bytes) else given
        header = msgspec.convert(data, _Header)
        if header.version != VERSION:
            problem = f"this release reads version {VERSION}, not {quoted(header.version)}"
            raise InputError(problem, "version")
        if header.name != name:
            raise InputError(f"the snapshot is of {quoted(header.name)}, not {name!r}", "name")
        return msgspec.convert(data, form)
    except (msgspec.MsgspecError, RecursionError, UnicodeError) as error:
        raise InputError(f"not a controller snapshot: {error}") from None


def _parsed(text: str | bytes) -> object:
    limits.check("the length of a snapshot", len(text), limits.SNAPSHOT_BYTES)
    text = text.decode() if isinstance(text, bytes) else text
    return msgspec.json.decode(text.removeprefix("\N{BYTE ORDER MARK}"))
