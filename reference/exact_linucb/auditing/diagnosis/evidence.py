"""What an audit keeps for diagnosis."""

from exact_linucb.auditing.segment import Segment
from exact_linucb.auditing.tally import Tally
from exact_linucb.logs.settings import Settings


class Evidence:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.has_failure = settings, False

    def add(self, segment: Segment, tally: Tally) -> None:
        """Take in the next segment."""
        self.has_failure |= bool(tally.listed)
