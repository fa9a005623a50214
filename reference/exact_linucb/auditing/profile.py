"""Errors and wrong choices along a log, in a space that does not grow with it. It is only drawn."""

import numpy as np

from exact_linucb.events.times import NEVER, Clock, Times, time_text
from exact_linucb.reals.arrays import Array, Floats, Indices

_POINTS = 512


class Profile:
    """Point j stands for the rounds j * span + 1 to (j + 1) * span."""

    def __init__(self) -> None:
        self.span, self.rounds = 1, 0
        self._peaks, self._differed = np.zeros(_POINTS), np.zeros(_POINTS, np.intp)
        self._starts = np.full(_POINTS, NEVER)
        self._end = -NEVER
        self._clock: Clock | None = None

    def add(
        self, numbers: Indices, ratios: Floats, differing: Indices, times: Times | None
    ) -> None:
        """Take in some rounds, in any order. `differing` are places among them."""
        self.rounds = int(numbers.max(initial=self.rounds))
        while self.rounds > self.span * _POINTS:
            self._peaks = _halved(self._peaks, np.maximum, 0)
            self._differed = _halved(self._differed, np.add, 0)
            self._starts = _halved(self._starts, np.minimum, NEVER)
            self.span *= 2
        points = (numbers - 1) // self.span
        np.maximum.at(self._peaks, points, ratios)
        np.add.at(self._differed, points[differing], 1)
        if times is not None:
            np.minimum.at(self._starts, points, times.ticks)
            self._end, self._clock = int(times.ticks.max(initial=self._end)), times.clock

    @property
    def _used(self) -> slice:
        return slice(-(-self.rounds // self.span))

    @property
    def peaks(self) -> list[float]:
        """The largest error over its tolerance."""
        return list(self._peaks[self._used].tolist())

    @property
    def differed(self) -> list[int]:
        """How many decisions differed from the reference's."""
        return list(self._differed[self._used].tolist())

    def time_of(self, point: int) -> str | None:
        """That of a point's first round, if the log has times."""
        return self._clock and time_text(self._starts.item(point), self._clock)

    @property
    def period(self) -> tuple[str, str] | None:
        """The times of the first and the last decision."""
        first = self.time_of(0)
        return (first, time_text(self._end, self._clock)) if first else None


def _halved(points: Array, combine: np.ufunc, empty: int) -> Array:
    return np.append(combine(points[::2], points[1::2]), np.full(_POINTS // 2, empty))
