"""What the wrong choices came to: how many there were, where, and what they cost in score."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from exact_linucb.events.kinds import Decisions
from exact_linucb.filter import loop
from exact_linucb.reals.arrays import Floats, Indices, Mask
from exact_linucb.reals.text import digits_between

_SUMMING = 2.0**-20  # covers the relative error of adding up to 2^32 floats that are not negative


class Losses(NamedTuple):
    """Some decisions, and bounds on how far each one's first choice is behind its best option."""

    decisions: Indices
    least: Floats
    most: Floats


def losses(decisions: Decisions, estimates: Floats, differs: Mask) -> Losses:
    """Those of the decisions that differ. A choice that was not on offer has no score to lose."""
    wrong, options = np.flatnonzero(differs), decisions.options
    if not len(wrong):
        return Losses(wrong, np.empty(0), np.empty(0))
    scores, errors = (estimates[row, : len(options)] for row in (loop.SCORE, loop.SCORE_ERROR))
    lower, upper = np.nextafter(scores - errors, -np.inf), np.nextafter(scores + errors, np.inf)
    is_offered = decisions.chosen[wrong, 0] >= 0
    chosen = options.starts[wrong] + np.maximum(decisions.chosen[wrong, 0], 0)
    least = np.maximum.reduceat(lower, options.starts[:-1])[wrong] - upper[chosen]
    most = np.maximum.reduceat(upper, options.starts[:-1])[wrong] - lower[chosen]
    return Losses(wrong, np.where(is_offered, np.fmax(least, 0), 0), np.where(is_offered, most, 0))


class Share(NamedTuple):
    """The decisions that chose one arm, or that are of one group."""

    name: str
    decisions: int
    differed: int
    cost: str


class _Totals:
    """Counts, and bounds on the cost, by name."""

    def __init__(self) -> None:
        self._decisions, self._differed = Counter[str](), Counter[str]()
        self._costs: dict[str, Floats] = {}

    def add(self, name: str, decisions: int, differed: int, least: float, most: float) -> None:
        self._decisions[name] += decisions
        if differed:
            self._differed[name] += differed
            self._costs[name] = self._costs.get(name, np.zeros(2)) + np.array([least, most])

    def share(self, name: str) -> Share:
        cost = _cost(*self._costs[name].tolist()) if name in self._costs else "0"
        return Share(name, self._decisions[name], self._differed[name], cost)

    def shares(self) -> list[Share]:
        """Those in which most decisions differed come first."""
        shares = map(self.share, self._decisions)
        return sorted(shares, key=lambda x: (-x.differed, -x.decisions, x.name))


def _cost(least: float, most: float) -> str:
    """As many digits, up to three, as the bounds settle."""
    if most <= 0:
        return "0"
    if not most < 1e300:
        return "not known"
    for digits in (3, 2, 1) if least > 0 else ():
        if cost := digits_between(least * (1 - _SUMMING), most * (1 + _SUMMING), digits):
            return f"{cost:g}"
    return f"below 1e{int(np.floor(np.log10(most * (1 + _SUMMING)))) + 1}"


class Impact:
    """A decision differs if it has a wrong choice, or breaks the tie rule."""

    def __init__(self) -> None:
        self._all, self._arms, self._groups = _Totals(), _Totals(), _Totals()

    @np.errstate(over="ignore")
    def add(self, decisions: Decisions, lost: Losses) -> None:
        """Take in the next segment, whose decisions are all of one group."""
        sums = len(decisions), len(lost.decisions), lost.least.sum(), lost.most.sum()
        self._all.add("all", *sums)
        if decisions.places.groups is not None and len(decisions):
            self._groups.add(decisions.places.groups[0], *sums)
        if decisions.arms:
            choices, size = decisions.choices[:, 0], len(decisions.arms)
            chosen = np.bincount(choices, minlength=size)
            by_arm = [np.bincount(choices[lost.decisions], x, size) for x in (None, *lost[1:])]
            for k in np.flatnonzero(chosen).tolist():
                self._arms.add(str(decisions.arms[k]), chosen.item(k), *(x.item(k) for x in by_arm))

    @property
    def total(self) -> Share:
        return self._all.share("all")

    @property
    def by_arm(self) -> list[Share]:
        """By the arm that the log chose."""
        return self._arms.shares()

    @property
    def by_group(self) -> list[Share]:
        return self._groups.shares()

    def as_json(self) -> dict[str, Any]:
        """Of the arms and the groups, only those in which a decision differed."""

        def listed(shares: Iterable[Share]) -> list[dict[str, Any]]:
            return [share._asdict() for share in shares if share.differed]

        total = {"differed": self.total.differed, "cost": self.total.cost}
        return total | {"by_arm": listed(self.by_arm), "by_group": listed(self.by_group)}
