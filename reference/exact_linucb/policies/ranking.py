"""Who can still win, and who wins a tie."""

import math
from collections.abc import Sequence
from typing import Literal

Ties = Literal["first", "last", "any"]


def contenders(scores: Sequence[float], errors: Sequence[float]) -> list[int]:
    """The options that their enclosures do not rule out. A NaN rules nothing out.

    Each error has room for the rounding of the one sum or difference that it is used in here.
    """
    lowers = [x - error for x, error in zip(scores, errors, strict=True)]
    reach = max([x for x in lowers if x < math.inf], default=-math.inf)
    return [j for j, error in enumerate(errors) if not scores[j] + error < reach]


def winner(maximizers: Sequence[int], ties: Ties) -> int:
    """The maximizer that the tie rule names. Where any will do, the reference takes the first."""
    return maximizers[-1] if ties == "last" else maximizers[0]
