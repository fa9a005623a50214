"""The port protocol: what a port is, and what its replies must look like."""

import json
import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Protocol, cast

from exact_linucb.conformance.case import Message
from exact_linucb.errors import ExactLinUCBError, InputError, quoted
from exact_linucb.logs.names import unknown
from exact_linucb.reals.real import Real
from exact_linucb.reals.text import fraction_text

VERSION = 1
EXACT_PLACES = 60  # to which an exact port is asked to round what it reports

# What a reply to `choose` may report beside its choice.
OPTION_VALUES = ("scores", "predicted", "bonus")
REPORTED = (*OPTION_VALUES, "rho", "beta", "theta", "det")

_MOST_NESTING = 5


class PortError(ExactLinUCBError):
    """The port did not speak the protocol, which says nothing about its arithmetic."""


class PortTimeoutError(PortError):
    """The port did not answer in time."""


class UnsupportedError(Exception):
    """The port declined a case, or lacks an extension that the case needs."""


class Port(Protocol):
    def ask(self, request: Message) -> object:
        """The reply, not yet checked."""

    def close(self) -> None:
        """Stop the port. Another request would start it afresh."""


class InProcess:
    """A port that is a Python function from a request to its reply."""

    def __init__(self, answer: Callable[[Message], object]) -> None:
        self._answer = answer

    def ask(self, request: Message) -> object:
        try:
            return self._answer(json.loads(json.dumps(request)))  # a copy, for it to keep or spoil
        except Exception as error:
            raise PortError(f"the port raised {type(error).__name__}: {error}") from error

    def close(self) -> None:
        pass


def checked(op: object, answer: object) -> Message:
    """The reply as JSON's types, if it has the shape that this request calls for."""
    reply = _as_json(answer, _MOST_NESTING)
    if not isinstance(reply, dict):
        raise PortError(f"the reply is not a JSON object: {quoted(reply)}")
    if op == "start" and reply.get("unsupported"):
        return reply
    if reply.get("error"):
        raise PortError(f"the port reported an error: {str(reply['error'])[:500]}")
    if op == "choose":
        _check_choice(reply)
        return reply
    if op == "invert":
        shape = '{"inverse": ..., "det": ...} or {"failure": true}'
        fits = reply.get("failure") is True or {"inverse", "det"} <= reply.keys()
    else:
        shape = '{"ok": true}'
        fits = reply.get("ok") is True and isinstance(reply.get("supports", []), list)
    if not fits:
        raise PortError(f"the reply should be {shape}, but is {shown(reply)}")
    return reply


def _check_choice(reply: Message) -> None:
    """Refuse values that would go unjudged. A missing choice may have a reason: a NaN."""
    try:
        unknown(reply, ("choice", *REPORTED))
    except InputError as error:
        raise PortError(f"in the reply, {error}") from None
    for name in REPORTED:
        if reply.get(name) in ({}, []):
            raise PortError(f"in the reply, {name} is empty: fill it, or leave it out")


def listed_extensions(reply: Message) -> list[object]:
    """What a reply to `start` opts in to."""
    supports = reply.get("supports")
    return cast(list[object], supports) if isinstance(supports, list) else []


def shown(reply: Message) -> str:
    return json.dumps(reply)[:200]


def _as_json(value: object, depth: int) -> object:
    """Numbers that strict JSON lacks become the strings that a log takes for them."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, float):
        return value if math.isfinite(value) else json.dumps(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Fraction):
        return fraction_text(value)
    if isinstance(value, Real | Decimal):
        return f"{value:.{EXACT_PLACES}f}"
    if depth and isinstance(value, Mapping):
        return {str(key): _as_json(item, depth - 1) for key, item in value.items()}
    if depth and isinstance(value, list | tuple):
        return [_as_json(item, depth - 1) for item in value]
    raise PortError(f"the reply is nested too deeply, or holds what JSON cannot: {quoted(value)}")
