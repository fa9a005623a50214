"""Times as whole numbers of ticks, so that they are compared and added exactly."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import numpy as np

from exact_linucb.reals.arrays import Indices, Mask

# How a column wrote its times. The first six count nanoseconds from the Unix epoch.
Clock = Literal["zoned", "local", "s", "ms", "us", "ns", "number", "large number"]
TICKS: dict[str, int] = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}  # in one written unit
TICKS |= {"number": 10**9, "large number": 1}

NO_TIME, NEVER = -(2**63), 2**63 - 1


@dataclass(frozen=True)
class Times:
    """A blank is NO_TIME. If all are blank, there is no clock."""

    ticks: Indices
    clock: Clock | None

    def __getitem__(self, some: Indices | Mask | slice) -> "Times":
        return Times(self.ticks[some], self.clock)

    @staticmethod
    def joined(parts: Sequence["Times | None"], sizes: Sequence[int]) -> "Times":
        """Times that can be compared, end to end. None stands for so many blanks."""
        pairs = zip(parts, sizes, strict=True)
        ticks = [np.full(size, NO_TIME) if part is None else part.ticks for part, size in pairs]
        clocks = (part.clock for part in parts if part is not None and part.clock)
        return Times(np.concatenate(ticks), next(clocks, None))

    def text(self, i: int) -> str:
        return time_text(self.ticks.item(i), self.clock)


def time_text(ticks: int, clock: Clock | None) -> str:
    """ISO 8601 for a timestamp, and else the number."""
    if clock in TICKS:
        return f"{Decimal(ticks) / TICKS[clock]:f}"
    text = str(np.datetime64(ticks, "ns")).rstrip("0").removesuffix(".")
    return text + "Z" if clock == "zoned" else text
