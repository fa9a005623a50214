"""Records of exact numbers that `json.dumps` can write."""

from fractions import Fraction
from typing import Any

from exact_linucb.reals.real import Real


class _WritableReal(Real, float):  # type: ignore[misc]
    """It prints, compares and computes as a Real. To `json` it is the nearest float."""

    def __new__(cls, value: Real) -> "_WritableReal":
        return float.__new__(cls, float(value))

    def __init__(self, value: Real) -> None:
        Real.__init__(self, lambda: value.terms, value.enclosure)


def _writable(value: object) -> object:
    if isinstance(value, Fraction | Real):
        return _WritableReal(Real.of(value))
    return [_writable(item) for item in value] if isinstance(value, list) else value


class Record(dict[str, Any]):
    """A dict whose numbers are Fractions and Reals.

    `json` refuses both, and no class can be both a Fraction and a float. But `json` reads a dict
    through `items`, so there each number is a Real that is a float as well.
    """

    def items(self) -> list[tuple[str, object]]:  # type: ignore[override]
        return [(key, _writable(value)) for key, value in super().items()]

    def __reduce__(self) -> tuple[type["Record"], tuple[dict[str, Any]]]:
        return Record, (dict(super().items()),)
