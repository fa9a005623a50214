"""The lines that have an `event`."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from exact_linucb.errors import InputError, quoted
from exact_linucb.events.arms import Arm, Arms
from exact_linucb.events.block import Notice
from exact_linucb.events.variant import checked_discount, checked_flag
from exact_linucb.logs import numbers
from exact_linucb.reals.arrays import Array, approximate, exact_scalar, fractions
from exact_linucb.reals.reading import Arithmetic, as_read, whole_number

_TAKES = {
    "publish": (),
    "discount": ("factor", "arms", "arm", "lambda"),
    "restore": ("arm", "V", "b", "updates", "energy"),
    "reset": ("arm", "arms"),
    "add": ("arm",),
    "remove": ("arm",),
}
_NEEDS = {"discount": ("factor",), "restore": ("V", "b"), "add": ("arm",), "remove": ("arm",)}
_ASYMMETRY = {"float64": 2.0**-40, "float32": 2.0**-16}  # of sqrt(V_ii V_jj), from rounded sums


def read_notice(given: Mapping[str, Any], line: int, arithmetic: Arithmetic) -> Notice:
    """An event's fields, checked."""
    event = given["event"]
    fields = {name: x for name, x in given.items() if name != "event" and x is not None}
    try:
        if strange := [name for name in fields if name not in _TAKES[event]]:
            raise InputError(f"is not a field of the event `{event}`", strange[0])
        if missing := [name for name in _NEEDS.get(event, ()) if name not in fields]:
            raise InputError(f"is missing: the event `{event}` needs it", missing[0])
        notice = Notice(line, event, _arms(fields))
        if event == "discount":
            factor = as_read(checked_discount(fields["factor"], "factor"), arithmetic)
            with_lambda = checked_flag(fields.get("lambda", False), "lambda")
            return notice._replace(
                factor=checked_discount(factor, "factor"), with_lambda=with_lambda
            )
        if event == "restore":
            V = symmetric(_matrix(fields["V"], "V", line, arithmetic), arithmetic)
            b = _matrix([fields["b"]], "b", line, arithmetic)[0]
            updates = whole_number(fields.get("updates", 0), "updates", 0, 2**53)
            energy = Fraction(exact_scalar(fields.get("energy", 0), "energy"))
            return notice._replace(V=V, b=b, updates=updates, energy=energy or None)
    except InputError as error:
        raise error.at(line=line) from None
    return notice


def arms_after(arms: Arms | None, notice: Notice) -> Arms | None:
    """The arms of the rounds that follow an event."""
    if arms is None or not notice.arms or notice.event not in ("add", "remove"):
        return arms
    try:
        return arms.added(notice.arms[0]) if notice.event == "add" else arms.removed(notice.arms[0])
    except InputError as error:
        raise error.at(line=notice.line) from None


def _arms(fields: Mapping[str, Any]) -> list[Arm] | None:
    if "arm" in fields and "arms" in fields:
        raise InputError("give either arm or arms", "arms")
    if "arm" in fields:
        arm = fields["arm"]  # pandas writes a column with gaps as floats
        return [int(arm) if isinstance(arm, float) and arm.is_integer() else arm]
    if not isinstance(fields.get("arms", []), list):
        raise InputError(f"must be a list of arms, not {quoted(fields['arms'])}", "arms")
    return fields.get("arms")


def _matrix(rows: Any, field: str, line: int, arithmetic: Arithmetic) -> Array:
    is_matrix = isinstance(rows, list) and rows and all(isinstance(row, list) for row in rows)
    if not is_matrix or len({len(row) for row in rows}) > 1 or not rows[0]:
        raise InputError(
            "expected a list of " + ("numbers" if field == "b" else "equal rows"), field
        )
    flat = [x for row in rows for x in row]
    return numbers.inputs(flat, arithmetic, lambda _: (field, line)).reshape(len(rows), -1)


@np.errstate(all="ignore")
def symmetric(V: Array, arithmetic: Arithmetic) -> Array:
    """The mean of V and its transpose, if they differ only as sums in floats may."""
    if arithmetic not in _ASYMMETRY or V.shape[0] != V.shape[1] or (V == V.T).all():
        return V
    roots = np.sqrt(approximate(V).diagonal())
    if not (abs(V - V.T) <= _ASYMMETRY[arithmetic] * np.outer(roots, roots)).all():
        return V
    exact = fractions(V)
    return np.asarray((exact + exact.T) / 2)
