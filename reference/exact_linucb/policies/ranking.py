"""Who can still win, and who wins a tie."""

import math
from collections.abc import Sequence
from operator import add, sub
from typing import Literal

Ties = Literal["first", "last", "any"]


def contenders(scores: Sequence[float], errors: Sequence[float]) -> list[int]:
    """The options that their enclosures do not rule out. A NaN rules nothing out.

    Each error has room for the rounding of the one sum or difference that it is used in here.
    """
    reach = -math.inf
    for lower in map(sub, scores, errors):
        if reach < lower < math.inf:
            reach = lower
    return [j for j, upper in enumerate(map(add, scores, errors)) if not upper < reach]


def winner(maximizers: Sequence[int], ties: Ties) -> int:
    """The maximizer that the tie rule names. Where any will do, the reference takes the first."""
    return maximizers[-1] if ties == "last" else maximizers[0]
