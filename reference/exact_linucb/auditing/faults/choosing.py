"""The choice, eligibility and ties."""

import random
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np

from exact_linucb.auditing.faults.fault import DISJOINT, Fault
from exact_linucb.auditing.faults.port import Values
from exact_linucb.policies.ranking import winner
from exact_linucb.reals.arrays import Indices, Mask


class TiesLast(Fault):
    name, variant, setting = "ties-last", True, MappingProxyType({"ties": "last"})
    cause = "Ties go to the last of the best options."
    fix = "Replace the best so far only on >, not on >=."

    def break_tie(self, tied: Mask) -> Any:
        return winner(np.flatnonzero(tied).tolist(), "last")


class TiesRandom(Fault):
    name, variant, setting = "ties-random", True, MappingProxyType({"ties": "any"})
    cause = "Ties are broken at random, or by a rule that is neither first nor last."
    fix = "Take the first of the best options."

    @cached_property
    def _random(self) -> random.Random:
        return random.Random(0)

    def break_tie(self, tied: Mask) -> Any:
        options = np.flatnonzero(tied)
        return options[int(self._random.random() * len(options)) if len(options) > 1 else 0]


class ByName(Fault):
    algorithms = DISJOINT

    @cached_property
    def order(self) -> Indices:
        return np.argsort([str(arm) for arm in self.settings.arms or ()])


class TiesByName(ByName):
    name, variant = "ties-by-name", True
    cause = "Ties go to the arm whose name sorts first, not to the one that is listed first."
    fix = "Keep the arms in the given order, or list them sorted."

    def choose(self, values: Values, offered: Mask) -> Any:
        return self.order[self.best(values.scores[self.order], offered[self.order])]


class ValuesByName(ByName):
    name = "values-by-name"
    cause = "The reported values are in the order of the sorted names, not in that of the arms."
    fix = "Report them under each arm's name."

    def reported(self, values: Values) -> Values:
        predicted, variance, bonus, scores = (part[self.order] for part in values[:4])
        return values._replace(predicted=predicted, variance=variance, bonus=bonus, scores=scores)


class RoundedComparison(Fault):
    name = "rounded-comparison"
    cause = "Scores are rounded to six places before they are compared, so near ties become ties."
    fix = "Compare the scores as computed, and round only what is printed."

    def choose(self, values: Values, offered: Mask) -> Any:
        return self.best(values.scores.round(6), offered)


class TiesWithinTolerance(Fault):
    name = "ties-within-tolerance"
    cause = "Scores within a tolerance of the best count as tied, as with isclose or an epsilon."
    fix = "Compare the scores as computed: only equal ones tie."
    relative, absolute = 1e-9, 0.0  # as in math.isclose

    @classmethod
    def forms(cls) -> list[type[Fault]]:
        epsilons = [cls.with_values(relative=0.0, absolute=10.0**-k) for k in (6, 8, 9, 10, 12)]
        return [cls, cls.with_values(relative=1e-5, absolute=1e-8), *epsilons]  # numpy.isclose

    def choose(self, values: Values, offered: Mask) -> Any:
        top = values.scores[offered].max()
        is_close = top - values.scores <= self.relative * abs(top) + self.absolute
        return self.best(np.where(is_close, top, values.scores), offered)


class LowestWins(Fault):
    name = "lowest-wins"
    cause = "The option with the lowest score is chosen."
    fix = "Take the maximum: check the direction of a sort."

    def choose(self, values: Values, offered: Mask) -> Any:
        return self.best(-values.scores, offered)


class PredictedWins(Fault):
    name = "predicted-wins"
    cause = "The choice goes by the prediction, although the scores include the bonus."
    fix = "Choose by the score."

    def choose(self, values: Values, offered: Mask) -> Any:
        return self.best(values.predicted, offered)


class BestStartsAtZero(Fault):
    name = "best-starts-at-zero"
    cause = "The search for the best score starts from 0, and fails when no score is positive."
    fix = "Start from minus infinity, or from the first option's score."

    def choose(self, values: Values, offered: Mask) -> Any:
        return self.best(values.scores.clip(min=0), offered)


class LastOptionSkipped(Fault):
    name = "last-option-skipped"
    cause = "The search for the best score stops before the last option."
    fix = "Check the bound of the loop."

    def choose(self, values: Values, offered: Mask) -> Any:
        others = offered & (offered.cumsum() < offered.sum())
        return super().choose(values, others if others.any() else offered)


class UntrainedFirst(Fault):
    name, algorithms, variant = "untrained-first", DISJOINT, True
    cause = "Arms that have had no update are played first, whatever the scores."
    fix = "Let the bonus do the exploring, or log those rounds as forced."

    def choose(self, values: Values, offered: Mask) -> Any:
        untrained = offered & (self.n == 0)
        return super().choose(values, untrained if untrained.any() else offered)


class EligibilityIgnored(Fault):
    name, algorithms = "eligibility-ignored", DISJOINT
    cause = "The best of all arms is chosen, whether or not it is eligible."
    fix = "Choose among the eligible arms."

    def choose(self, values: Values, offered: Mask) -> Any:
        return super().choose(values, np.ones_like(offered))


class IneligibleScoresZero(Fault):
    name, algorithms = "ineligible-scores-zero", DISJOINT
    cause = "An arm that is not eligible is given the score 0, which beats a negative one."
    fix = "Leave it out, or give it minus infinity."

    def choose(self, values: Values, offered: Mask) -> Any:
        return self.best(np.where(offered, values.scores, 0), np.ones_like(offered))


class EligibleIndex(Fault):
    name, algorithms = "eligible-index", DISJOINT
    cause = "The winner's position among the eligible arms is used as a position among all arms."
    fix = "Look it up in the list of eligible arms."

    def choose(self, values: Values, offered: Mask) -> Any:
        return offered[: super().choose(values, offered)].sum()
