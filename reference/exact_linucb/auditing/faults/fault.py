"""What the catalogue says of each fault."""

from collections.abc import Mapping
from typing import Any, ClassVar

from exact_linucb.auditing.faults.port import FloatPort

DISJOINT = ("disjoint",)
FIXED_ALPHA = ("disjoint", "shared")
RADIUS = ("self-normalized",)


class Fault(FloatPort):
    """A port with one thing wrong. Each subclass that has a name is in the catalogue."""

    name: ClassVar[str]  # it never changes
    cause: ClassVar[str]
    fix: ClassVar[str]
    algorithms: ClassVar[tuple[str, ...]] = ("disjoint", "self-normalized", "shared")
    variant: ClassVar[bool] = False  # some libraries do this on purpose
    out_of_range: ClassVar[bool] = False  # it shows only on huge or tiny numbers, often as NaN
    setting: ClassVar[Mapping[str, Any]] = {}  # with which a log can declare it, and then passes
    constant: ClassVar[float | None] = None  # a number of its own, which diagnosis fits
    is_random: ClassVar[bool] = False  # no replay has its digits

    @classmethod
    def forms(cls) -> list[type["Fault"]]:
        """The fault as it is catalogued, and then as other ports have it."""
        return [cls]

    @classmethod
    def with_values(cls, **values: object) -> type["Fault"]:
        """The same fault with other values for its attributes."""
        return type(cls.__name__, (cls,), values)
