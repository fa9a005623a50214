"""Judging a port's answer to `invert`. No log holds these, so the audit cannot."""

import json
from decimal import Decimal, InvalidOperation
from fractions import Fraction

from exact_linucb.conformance.case import Invert, Message, value_of, values_of
from exact_linucb.conformance.protocol import PortError
from exact_linucb.errors import InputError, SingularMatrixError, quoted
from exact_linucb.policies.matrices import gauss_jordan

# As a share of the largest entry. Floats invert the default tier's matrices exactly: this is ample.
_ALLOWED_ERROR = {"float64": Fraction(1, 10**6), "float32": Fraction(1, 10**3), "exact": Fraction()}


def fault_in_inverse(step: Invert, reply: Message, arithmetic: str) -> str | None:
    """What is wrong with the reply, in words, or None if it is right."""
    subject = f"the row procedure on {json.dumps(step.matrix)}"
    has_failed = reply.get("failure") is True
    try:
        W, D = gauss_jordan([values_of(row) for row in step.matrix])
    except SingularMatrixError:
        return None if has_failed else f"{subject} must fail"
    if has_failed:
        return f"{subject} must not fail"

    entries = _entries(reply["inverse"], len(W))
    for name, given, exact in (
        ("det", [reply["det"]], [D]),
        ("inverse", entries, [x for row in W for x in row]),
    ):
        allowed = _ALLOWED_ERROR[arithmetic] * max(map(abs, exact))
        for reported, right in zip(given, exact, strict=True):
            value = _finite_value(reported, name)
            if value is None or abs(value - right) > allowed:
                return f"{subject} gave {quoted(reported)} in {name}, where {right} is right"
    return None


def _entries(rows: object, d: int) -> list[object]:
    """The entries of a d by d matrix, row by row."""
    if isinstance(rows, list) and [isinstance(x, list) and len(x) for x in rows] == [d] * d:
        return [x for row in rows for x in row]
    raise PortError(f"in the reply, inverse must be {d} lists of {d} numbers")


def _finite_value(reported: object, name: str) -> Fraction | None:
    """The number, or None for a NaN or an infinity, which JavaScript prints as null."""
    if reported is None or _spells_non_finite(reported):
        return None
    if isinstance(reported, bool) or not isinstance(reported, int | float | str):
        raise PortError(f"in the reply, {name}: {quoted(reported)} is not a number")
    try:
        return value_of(reported)
    except InputError as error:
        raise PortError(f"in the reply, {name}: {error.problem}") from None


def _spells_non_finite(reported: object) -> bool:
    try:
        return isinstance(reported, str) and not Decimal(reported).is_finite()
    except InvalidOperation:
        return False
