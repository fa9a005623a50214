"""Putting more rounds in order than memory holds: they are dealt into buckets, on disk."""

import pickle
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import IO, Any, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from exact_linucb.events.kinds import by_model
from exact_linucb.reals.arrays import Array, Indices

RUN_NUMBERS = 2**22  # so many numbers are handled at a time
_ROOM = 2**23  # so many stay in memory


class Rows(Protocol):
    """Rounds, or rewards."""

    @property
    def size(self) -> int: ...
    def __len__(self) -> int: ...
    def take(self, some: Indices, /) -> Self: ...
    @staticmethod
    def joined(parts: Sequence[Any], /) -> Any: ...


R = TypeVar("R", bound=Rows)
T = TypeVar("T")


class _Narrowing(pickle.Pickler):
    """Most of a block is small integers, which take less of the disk in a narrower type."""

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, np.ndarray) and value.dtype == np.intp and value.size > 256:
            narrow = np.min_scalar_type(-max(-int(value.min()), int(value.max()) + 1))
            if narrow.itemsize < value.itemsize:
                return _widened, (value.astype(narrow),)
        return NotImplemented


def _widened(narrow: Array) -> Indices:
    return narrow.astype(np.intp)


class Shelf(Generic[T]):
    """Keeps things in memory while there is room, and then in a temporary file with no name.

    Only this process can open that file, so it is safe to unpickle.
    """

    def __init__(self, stack: ExitStack) -> None:
        self._stack, self._room = stack, _ROOM
        self._file: IO[bytes] | None = None
        self._kept: dict[int, T] = {}
        self._offsets: list[int] = []

    def put(self, thing: T, size: int) -> int:
        """Return the number that gets it back."""
        self._room -= size
        if self._room >= 0:
            self._kept[len(self._offsets)] = thing
            self._offsets.append(-1)
        else:
            self._file = self._file or self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            self._offsets.append(self._file.seek(0, 2))
            _Narrowing(self._file, pickle.HIGHEST_PROTOCOL).dump(thing)
        return len(self._offsets) - 1

    def get(self, number: int) -> T:
        if number in self._kept or self._file is None:
            return self._kept[number]
        self._file.seek(self._offsets[number])
        thing: T = pickle.load(self._file)
        return thing

    def __iter__(self) -> Iterator[T]:
        return map(self.get, range(len(self._offsets)))

    def clear(self) -> None:
        self._kept, self._offsets = {}, []
        if self._file is not None:
            self._file.truncate(0)


def in_runs(parts: Iterable[R]) -> Iterator[R]:
    """The same rows, joined into runs of about RUN_NUMBERS numbers."""
    run: list[R] = []
    size = 0
    for part in filter(len, parts):
        run.append(part)
        size += part.size
        if size >= RUN_NUMBERS:
            yield _joined(run)
            run, size = [], 0
    if run:
        yield _joined(run)


def _joined(parts: Sequence[R]) -> R:
    whole: R = parts[0] if len(parts) == 1 else parts[0].joined(parts)
    return whole


class Ranked(NamedTuple, Generic[R]):
    """Rows, with the place of each in the order wanted, and a number that goes with each."""

    rows: R
    ranks: Indices
    numbers: Indices


class Buckets(Generic[R]):
    """Bucket k has the rows whose ranks are from k * width up to (k + 1) * width."""

    def __init__(self, width: int, stack: ExitStack) -> None:
        self.width, self._shelf = width, Shelf[Ranked[R]](stack)
        self._contents: defaultdict[int, list[int]] = defaultdict(list)

    def deal(self, rows: R, ranks: Indices, numbers: Indices) -> None:
        """Rows with a negative rank are left out."""
        for k, own in by_model(ranks // self.width):
            if k >= 0:
                part = rows if len(own) == len(rows) else rows.take(own)
                ranked = Ranked(part, ranks[own], numbers[own])
                self._contents[k].append(self._shelf.put(ranked, part.size))

    def get(self, k: int) -> Ranked[R] | None:
        if k not in self._contents:
            return None
        rows, ranks, numbers = zip(*map(self._shelf.get, self._contents[k]), strict=True)
        return Ranked(_joined(rows), np.concatenate(ranks), np.concatenate(numbers))
