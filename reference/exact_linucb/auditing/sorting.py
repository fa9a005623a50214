"""The filter's enclosures sort rounds into clearly right, clearly wrong and undecided.

The rules are those of kernel/judge.py. This only tells which rounds need not be put to the judge,
and every test is written so that a NaN leaves its round undecided.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from exact_linucb.auditing.tolerance import Tolerance
from exact_linucb.events.kinds import NO_CHOICE, NOT_OFFERED, Decisions
from exact_linucb.filter import loop
from exact_linucb.filter.loop import EPS, LIBM, TINY
from exact_linucb.reals.arrays import Floats, Indices, Mask, approximate, is_finite
from exact_linucb.reals.reading import to_float
from exact_linucb.reals.text import half_unit

FAILING = ("non-finite", "wrong-value", "wrong-choice", "tie-rule")  # causes before their effects
_ABOVE, _BELOW = 1 + 8 * EPS, 1 - 8 * EPS  # room for the roundings of a comparison
_ROWS = {"scores": loop.SCORE, "predicted": loop.PREDICTED, "bonus": loop.BONUS, "rho": loop.RHO}


class Gaps(NamedTuple):
    """By option: a reported value is off by `gap`, give or take `error`, where it `is_given`."""

    gap: Floats
    error: Floats
    allowed: Floats
    is_given: Mask
    is_finite: Mask


class Rivals(NamedTuple):
    """At one place of the slates, the options that are not surely behind the choice.

    `left` marks every option that was still to be had. The rest is by rival, whose lead over the
    choice is from `least` to `most`.
    """

    left: Mask
    options: Indices
    rounds: Indices
    choices: Indices
    least: Floats
    most: Floats


def owners(tolerance: Tolerance, options: Indices) -> Indices:
    """The decision that each of these options belongs to."""
    return np.searchsorted(tolerance.options.starts, options, side="right") - 1


def gaps(tolerance: Tolerance, field: str) -> Gaps:
    """How far one reported field is from the real values."""
    estimates, (values, present) = tolerance.estimates, tolerance.options.reported[field]
    if field in _ROWS:
        real, error = estimates[_ROWS[field]], estimates[_ROWS[field] + 1]
    elif field == "beta":
        real, rho_error = tolerance.width**2, estimates[loop.RHO_ERROR]
        error = rho_error * (2 * tolerance.width + rho_error) + EPS * real
    else:
        real = np.exp(estimates[loop.LN_DET])
        error = real * (2 * np.expm1(estimates[loop.LN_DET_ERROR]) + LIBM) + TINY
    logged = approximate(values)
    if values.dtype == object:
        error = error + EPS * abs(logged) + TINY * (logged != 0)
    allowed = tolerance.allowed(field)
    if tolerance.settings.decimals is not None:
        allowed = allowed + to_float(half_unit(tolerance.settings.decimals))
    return Gaps(abs(logged - real), error, allowed, present, is_finite(values))


def rivals(decisions: Decisions, tolerance: Tolerance) -> Iterator[Rivals]:
    """For each place of the slates, in the rounds that were not forced."""
    scores, errors = tolerance.estimates[loop.SCORE], tolerance.estimates[loop.SCORE_ERROR]
    lower, upper = scores - errors, scores + errors
    starts, counts = decisions.options.starts[:-1], decisions.options.counts
    left = np.ones(len(scores), bool)
    for place in decisions.chosen.T:
        is_judged = (place >= 0) & ~decisions.forced
        chosen = starts + np.maximum(place, 0)
        left = left.copy()
        left[chosen[is_judged]] = False
        to_beat = np.where(is_judged, lower[chosen], np.inf).repeat(counts)
        options = np.flatnonzero(left & ~(upper < to_beat))
        rounds = owners(tolerance, options)
        options, rounds = options[is_judged[rounds]], rounds[is_judged[rounds]]
        choices = chosen[rounds]
        least, most = lower[options] - upper[choices], upper[options] - lower[choices]
        yield Rivals(left, options, rounds, choices, least, most)


def have_same_updates(tolerance: Tolerance, j: Indices, k: Indices) -> Mask:
    """Whether each pair of options has one vector, under models with the same updates."""
    options, (_, labels, rows) = tolerance.options, tolerance.past
    same: Mask = labels[rows[j]] == labels[rows[k]]
    unlike = np.flatnonzero(same & (options.rows[j] != options.rows[k]))
    first, second = options.rows[j[unlike]], options.rows[k[unlike]]
    same[unlike] = (options.vectors[first] == options.vectors[second]).all(1)
    if tolerance.settings.input_decimals is not None:  # what looks alike may have differed
        same &= (labels[rows[j]] == 0) & (options.rows[j] == options.rows[k])
    return same


def shown_ties(tolerance: Tolerance, j: Indices, k: Indices) -> Mask:
    """Whether the history shows that each pair of options ties."""
    options, estimates = tolerance.options, tolerance.estimates

    def is_zero(at: Indices) -> Mask:
        rows = np.array([loop.PREDICTED, loop.PREDICTED_ERROR, loop.BONUS, loop.BONUS_ERROR])
        return np.asarray((tolerance.rewards[at] == 0) & ~estimates[np.ix_(rows, at)].any(0))

    alike = have_same_updates(tolerance, j, k) & (options.alphas[j] == options.alphas[k])
    return np.asarray(
        (alike | (is_zero(j) & is_zero(k))) & (options.offsets[j] == options.offsets[k])
    )


def is_preferred(ties: str, j: Indices, choice: Indices) -> Mask:
    """Whether the tie rule puts option j before the choice."""
    return np.asarray(((ties == "first") & (j < choice)) | ((ties == "last") & (j > choice)))


class Sorting:
    """`kinds` marks the rounds that surely have each finding. The `undecided` need the judge."""

    def __init__(self, decisions: Decisions, tolerances: list[Tolerance]) -> None:
        self._decisions, self._tolerance = decisions, tolerances[0]
        self.kinds = {kind: np.zeros(len(decisions), bool) for kind in FAILING}
        self.undecided = np.zeros(len(decisions), bool)
        self._bounded = ~np.logical_or.reduce([x.unbounded for x in tolerances])
        for tolerance in tolerances:
            # The tolerance is made of these estimates, so they must be near the truth.
            is_sharp = tolerance.estimates[loop.ROOT_ERROR] <= 2.0**-10 * tolerance.root
            # After an overflow, they and the tolerance may all be infinite.
            is_sharp &= tolerance.estimates[loop.SCORE_ERROR] < np.inf
            self.undecided[owners(tolerance, np.flatnonzero(~is_sharp))] = True
            for field in tolerance.options.reported:
                self._sort_values(tolerance, gaps(tolerance, field))
        self.kinds["wrong-choice"] |= (decisions.chosen == NOT_OFFERED).any(1) & ~decisions.forced
        for place, found in zip(
            decisions.chosen.T, rivals(decisions, self._tolerance), strict=True
        ):
            if len(found.options):
                self._sort_choices(place != NO_CHOICE, found)

    def _any(self, rounds: Indices) -> Mask:
        marked = np.zeros(len(self._decisions), bool)
        marked[rounds] = True
        return np.asarray(marked & self._bounded)

    def _sort_values(self, tolerance: Tolerance, values: Gaps) -> None:
        most = (values.gap + values.error) * _ABOVE
        is_right = (most <= values.allowed) & (most < np.inf)
        j = np.flatnonzero(values.is_given & ~(is_right & values.is_finite))
        rounds, is_number = owners(tolerance, j), values.is_finite[j]
        self.kinds["non-finite"][rounds[~is_number]] = True
        gap = values.gap[j]
        is_wrong = (gap < np.inf) & (gap * _BELOW - values.error[j] > values.allowed[j] * _ABOVE)
        wrong = self._any(rounds[is_number & is_wrong])
        self.kinds["wrong-value"] |= wrong
        self.undecided |= self._any(rounds[is_number & ~is_wrong]) & ~wrong

    def _sort_choices(self, has_place: Mask, found: Rivals) -> None:
        tolerance, (_, j, rounds, choices, least, most) = self._tolerance, found
        allowed = tolerance.scores[j] + tolerance.scores[choices]
        wrong = self._any(rounds[least > allowed * _ABOVE])
        undecided = self._any(rounds[~(most <= allowed * _BELOW)])

        own = self._own_scores()
        if own is not None:
            best = tolerance.largest(np.where(found.left & ~np.isnan(own), own, -np.inf))
            lead, margin = best[rounds] - own[choices], tolerance.own_lead[rounds]
            wrong |= self._any(rounds[(lead > margin * _ABOVE) & (least > 0)])
            undecided |= self._any(rounds[lead > margin * _BELOW])
        if any(x.values.dtype == object for x in tolerance.options.reported.values()):
            undecided |= self._any(rounds)  # their nearest floats may hide a difference

        may_tie = is_preferred(tolerance.settings.ties, j, choices) & ~(least > 0)
        j, rounds, choices = j[may_tie], rounds[may_tie], choices[may_tie]
        counts = ~self._is_excused(own, j, choices)
        is_tie = shown_ties(tolerance, j, choices)
        self.kinds["wrong-choice"] |= wrong & has_place
        self.kinds["tie-rule"] |= self._any(rounds[counts & is_tie]) & ~wrong
        undecided |= self._any(rounds[counts & ~is_tie]) & ~self.kinds["tie-rule"]
        self.undecided |= undecided & ~wrong

    def _own_scores(self) -> Floats | None:
        """The logged scores, with NaN for those that are absent or not finite."""
        column = self._tolerance.options.reported.get("scores")
        if column is None:
            return None
        return np.where(
            column.present & is_finite(column.values), approximate(column.values), np.nan
        )

    def _is_excused(self, own: Floats | None, j: Indices, choices: Indices) -> Mask:
        tolerance, settings = self._tolerance, self._tolerance.settings
        if settings.arithmetic == "exact" and settings.input_decimals is None:
            return np.zeros(len(j), bool)
        options = tolerance.options
        excused = ~have_same_updates(tolerance, j, choices)
        alike = np.flatnonzero(~excused)
        excused[alike] = np.count_nonzero(options.vectors[options.rows[j[alike]]], axis=1) > 1
        if own is None or settings.decimals is not None:
            return excused
        return np.where(np.isnan(own[j] + own[choices]), excused, own[j] < own[choices])
