"""What an audit keeps for diagnosis: one unbroken run of segments, within a fixed room."""

from collections import Counter, deque
from typing import NamedTuple

import numpy as np

from exact_linucb.auditing.segment import Segment
from exact_linucb.auditing.sorting import FAILING
from exact_linucb.auditing.tally import Tally
from exact_linucb.logs.settings import Settings
from exact_linucb.reals.arrays import Mask

# In numbers of eight bytes. The segment before the first failure is kept whatever its size.
ROOM_BEFORE_FAILURE = 2**21
ROOM = 2**25
_ROOM_OF_A_SEGMENT = 2**10  # of its objects, apart from the arrays


class Kept(NamedTuple):
    """A segment, the rounds with each kind of finding, and those with anything to judge."""

    segment: Segment
    findings: dict[str, Mask]
    judged: Mask
    size: int


class Evidence:
    """Until a round fails, only the latest segments are kept. From then on all are, while they fit.

    `counts` are of the whole log: the rounds that are `judged`, `with values`, `failing` and
    `coarse`, and those with each kind of finding.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.kept: deque[Kept] = deque()
        self.opening: Kept | None = None  # the first segment, once `kept` has moved on from it
        self.counts = Counter[str]()
        self.first_failure = 0  # a round: the first in the order of the replay
        self.failing_span = (0, 0)  # the lowest and the highest failing round
        self.judged_before = 0  # so many judged rounds came before those that are kept
        self.is_cut_off = False  # the log goes on after them
        self.error: Exception | None = None
        self._size = 0

    def add(self, segment: Segment, tally: Tally) -> None:
        """Take in the next segment. An error is kept for `explain`, and spares the verdict."""
        try:
            self._add(segment, tally)
        except Exception as error:
            self.error = error

    def _add(self, segment: Segment, tally: Tally) -> None:
        decisions = segment.events.decisions
        findings = {kind: tally.kinds[kind] for kind in FAILING}
        failing, with_values = np.logical_or.reduce([*findings.values()]), has_values(segment)
        judged = with_values | ~decisions.forced
        masks = findings | {"failing": failing, "judged": judged, "with values": with_values}
        self.counts.update({name: int(np.count_nonzero(mask)) for name, mask in masks.items()})
        self.counts["coarse"] += tally.counts["coarse"]
        if failing.any():
            numbers = decisions.numbers[failing]
            self.first_failure = self.first_failure or numbers.item(0)
            ends = [*filter(None, self.failing_span), int(numbers.min()), int(numbers.max())]
            self.failing_span = min(ends), max(ends)

        kept = Kept(segment, findings, judged, _size(segment))
        has_kept_failure = self.counts["failing"] > np.count_nonzero(failing)
        if self.is_cut_off or (has_kept_failure and self._size + kept.size > ROOM):
            self.is_cut_off = True
            return
        self.kept.append(kept)
        self._size += kept.size
        while not self.first_failure and self._size > ROOM_BEFORE_FAILURE and len(self.kept) > 1:
            oldest = self.kept.popleft()
            self.opening = self.opening or oldest
            self._size -= oldest.size
            self.judged_before += int(np.count_nonzero(oldest.judged))


def has_values(segment: Segment) -> Mask:
    """Which of a segment's rounds report a value."""
    found = np.zeros(len(segment.events.decisions), bool)
    for table in segment.events.decisions.tables:
        for column in table.reported.values():
            if column.present.all():
                found |= table.counts > 0
            else:
                found |= np.diff(np.append(0, column.present.cumsum())[table.starts]) > 0
    return found


def _size(segment: Segment) -> int:
    events = segment.events
    size = _ROOM_OF_A_SEGMENT + events.learns.vectors.size + 16 * len(events.kinds)
    for table in events.decisions.tables:
        size += table.vectors.size + len(table) * (6 + len(table.reported))
    if events.decisions.options.vectors.dtype == object:
        size *= 16  # a Fraction and its two integers
    return size + len(segment.models.named) * events.dimension**2
