"""What a report says besides its verdict: what was checked, rounding, ties and the closest call.

Two scores count as tied here if they are within RESOLUTION of the round's scale, so that no note
needs an exact ranking.
"""

from collections import Counter
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from exact_linucb.auditing import history
from exact_linucb.auditing.proving import hearings
from exact_linucb.auditing.segment import Segment
from exact_linucb.auditing.sorting import Gaps, gaps, is_preferred, owners, rivals, shown_ties
from exact_linucb.auditing.tolerance import Tolerance
from exact_linucb.errors import PrecisionError
from exact_linucb.events.kinds import PER_OPTION
from exact_linucb.filter import loop
from exact_linucb.kernel.ranges import Range
from exact_linucb.kernel.scores import lead
from exact_linucb.reals.arrays import Floats, Mask
from exact_linucb.reals.text import digits_between, half_unit

RESOLUTION = 2.0**-30
MOST_ERROR = 0.1  # of a chosen option's bonus; past this a pass would mean little


class ClosestCall(NamedTuple):
    """The smallest lead, to three digits, of a round's best score over its next, ties apart."""

    margin: Decimal
    round: int
    line: int


class LargeError(NamedTuple):
    """A chosen option's value that is within the tolerance, but off by this share of its bonus."""

    share: float
    round: int
    line: int


class Notes:
    """Those of one segment. `rounding`, `judged` and `ratios` are by round."""

    def __init__(
        self, segment: Segment, tolerances: list[Tolerance], kinds: dict[str, Mask]
    ) -> None:
        self._segment, self._decisions, self._tolerance = (
            segment,
            segment.events.decisions,
            tolerances[0],
        )
        size = len(self._decisions)
        self.counts = Counter[str]()
        self.rounding, self.judged = np.zeros(size, bool), np.zeros(size, bool)
        self.ratios = np.zeros(size)  # roughly, for a picture: the largest error over its allowance
        self.large_error: LargeError | None = None
        self._coarse = np.logical_or.reduce(
            [tolerances[0].coarse, *(x.unbounded for x in tolerances)]
        )
        self._has_values = np.zeros(size, bool)
        for tolerance in tolerances:
            for field in tolerance.options.reported:
                self._note_values(tolerance, field, gaps(tolerance, field))
        self._note_choices(kinds["wrong-choice"] | kinds["tie-rule"])

    def _count(self, **masks: Mask) -> None:
        self.counts.update({name: int(np.count_nonzero(mask)) for name, mask in masks.items()})

    def _note_values(self, tolerance: Tolerance, field: str, values: Gaps) -> None:
        is_option = tolerance is self._tolerance and field in PER_OPTION
        checked = values.is_given
        if self._coarse.any():
            checked = checked & ~self._coarse.repeat(tolerance.options.counts)
        if is_option and tolerance.vague.any():
            self._count(vague=checked & tolerance.vague)
            checked = checked & ~tolerance.vague
        self._count(values=checked)
        self.judged |= _any_of_decision(tolerance, checked)
        if is_option:
            self._has_values |= _any_of_decision(tolerance, values.is_given)

        is_number = values.is_given & values.is_finite
        gap = values.gap if is_number.all() else np.where(is_number, values.gap, 0)
        self.ratios = np.fmax(self.ratios, tolerance.largest(np.fmax(gap / values.allowed, 0)))
        # The last few bits differ in almost every value, and are not counted.
        ordinary = tolerance.floating if field in PER_OPTION else tolerance.allowed(field)
        j = np.flatnonzero(gap > ordinary)
        rounds = owners(tolerance, j)
        is_clear = gap[j] - values.error[j] > np.fmax(
            ordinary[j], RESOLUTION * tolerance.scale[rounds]
        )
        self.rounding[rounds[is_clear & (gap[j] <= values.allowed[j])]] = True
        if is_option and tolerance.format.u:
            self._note_large_error(gap - values.error)

    def _note_large_error(self, errors: Floats) -> None:
        tolerance, decisions, settings = self._tolerance, self._decisions, self._segment.settings
        rounds, places = np.nonzero((decisions.chosen >= 0) & ~self._coarse[:, None])
        j = decisions.options.starts[rounds] + decisions.chosen[rounds, places]
        estimates, states = tolerance.estimates, tolerance.past.table[tolerance.past.rows[j]]
        declared = float(half_unit(settings.decimals)) + tolerance.floor[j]
        declared += 4 * tolerance.format.u * abs(estimates[loop.SCORE, j])  # no float is closer
        if settings.input_decimals is not None:
            declared += tolerance.from_inputs[j]
        # Where alpha is small, the bonus is less than the prediction's own standard error.
        residual = np.fmax(states[:, history.NET_ENERGY] - estimates[loop.FIT, j], 0)
        noise = np.sqrt(residual / np.fmax(states[:, history.NET_WEIGHT], 1))
        # A window that holds no rewards has no noise, but a port keeps traces of the earlier ones.
        rewards = states[:, history.REWARDS]
        is_empty = states[:, history.NET_ENERGY] < RESOLUTION * rewards * rewards
        noise = np.where(is_empty, rewards / np.sqrt(states[:, history.UPDATES]), noise)
        shares = (errors[j] - declared) / np.fmax(
            estimates[loop.BONUS, j], noise * tolerance.root[j]
        )
        if len(large := np.flatnonzero(shares > MOST_ERROR)):
            worst = large[shares[large].argmax()]
            i = rounds[worst]
            found = LargeError(
                shares.item(worst), decisions.numbers.item(i), decisions.places.lines.item(i)
            )
            self.large_error = max(found, self.large_error or found)

    def _note_choices(self, is_wrong: Mask) -> None:
        tolerance, decisions = self._tolerance, self._decisions
        has_rival, forced = decisions.options.counts > 1, decisions.forced
        checked = has_rival & ~forced & ~self._coarse
        self.judged |= checked
        tied, against_rule = np.zeros((2, len(decisions)), bool)
        for place, (_, j, rounds, choices, least, most) in enumerate(rivals(decisions, tolerance)):
            allowed = tolerance.scores[j] + tolerance.scores[choices]
            is_ahead = least > RESOLUTION * tolerance.scale[rounds]
            np.fmax.at(self.ratios, rounds[least > 0], ((least + most) / 2 / allowed)[least > 0])
            self.rounding[rounds[is_ahead & ~is_wrong[rounds]]] = True
            is_slighted = is_preferred(tolerance.settings.ties, j, choices) & ~is_ahead
            against_rule[rounds[is_slighted & ~is_wrong[rounds]]] = True
            if place == 0:
                tied[rounds[shown_ties(tolerance, j, choices)]] = True
        self.rounding |= against_rule
        self._count(choices=checked, forced=forced, lone=~has_rival & ~forced, coarse=self._coarse)
        self._count(judged=self.judged, tied=tied & checked, excused=against_rule & checked)
        self._count(bare=~forced & ~self._has_values)

    def closest_call(self) -> ClosestCall | None:
        """Of the margins that round alike, the earliest."""
        tolerance, decisions = self._tolerance, self._decisions
        scores, errors = tolerance.estimates[loop.SCORE], tolerance.estimates[loop.SCORE_ERROR]
        lower, upper = scores - errors, scores + errors
        best_lower, best_upper = tolerance.largest(lower), tolerance.largest(upper)
        is_behind = upper < tolerance.each(best_lower - RESOLUTION * tolerance.scale)
        least = best_lower - tolerance.largest(np.where(is_behind, upper, -np.inf))
        most = best_upper - tolerance.largest(np.where(is_behind, lower, -np.inf))
        has_margin = ~decisions.forced & (most < np.inf)
        reach = most[has_margin].min(initial=np.inf) * 1.02  # past this, three digits differ
        closest: ClosestCall | None = None
        beaten_by = np.inf  # a round with a margin that is surely above this is no closer
        for i in np.flatnonzero(has_margin & (least <= reach)).tolist():
            if least[i] > beaten_by:
                continue
            margin = digits_between(least[i] * (1 - loop.EPS), most[i] * (1 + loop.EPS), 3)
            if margin is None:
                margin = self._exact_margin(i, is_behind[decisions.options.of_decision(i)])
            if margin is None:
                continue
            call = ClosestCall(margin, decisions.numbers.item(i), decisions.places.lines.item(i))
            closest = min(call, closest or call)
            beaten_by = float(closest.margin) * (1 - 4e-4)
        return closest

    def _exact_margin(self, i: int, is_behind: Mask) -> Decimal | None:
        """None if the sums were rounded too much to give its digits."""
        hearing = dict(hearings(self._segment, np.array([i]), literal=False)).get(i)
        if hearing is None:
            return None

        def highest(among: Mask) -> int:
            options: list[int] = np.flatnonzero(among).tolist()
            return max(options, key=lambda j: hearing.real.scores[j].score)

        def margin() -> Range:
            best, second = highest(~is_behind), highest(is_behind)
            return lead(hearing.state, hearing.decision.options, hearing.real, best, second)

        try:
            return hearing.digits(margin, 3)
        except PrecisionError:
            return None


def _any_of_decision(tolerance: Tolerance, by_option: Mask) -> Mask:
    if by_option.all():
        return tolerance.options.counts > 0
    marked = np.zeros(len(tolerance.options.counts), bool)
    marked[owners(tolerance, np.flatnonzero(by_option))] = True
    return marked
