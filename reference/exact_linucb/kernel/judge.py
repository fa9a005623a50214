"""What an audit is: the rules that one decision must keep, given the events before it.

`state.py` follows those events, and `scores.py` encloses the real values. A decision with no
finding here is right, and one with a sure finding is wrong. A finding that is not sure only says
that the hints were too poor to tell.
"""

from typing import NamedTuple

from exact_linucb.kernel.ranges import (
    Range,
    Ratio,
    difference,
    magnitude,
    minus,
    over,
    plus,
    scaled,
)
from exact_linucb.kernel.scores import Enclosures, Option, enclose_determinant, lead
from exact_linucb.kernel.state import State, model_of

# What a log may report of an option. theta_i is the prediction for the unit vector e_i.
SCORE = 0
PREDICTED = 1
BONUS = 2
RHO = 3
BETA = 4
DET = 5

# The tie rules.
FIRST = 0
LAST = 1
ANY = 2

# The rules that a finding may name.
NON_FINITE = 0
WRONG_VALUE = 1
NOT_ELIGIBLE = 2
OUTSCORED = 3
AGAINST_OWN_SCORES = 4
TIE_RULE = 5


class Reported(NamedTuple):
    """A value that the log gives for an option. It is None if it is NaN or infinite."""

    option: int
    field: int
    value: Ratio | None


class Decision(NamedTuple):
    """The first `eligible` options are on offer; any others are there for their reported values.

    `choices` is the slate, best first, and is empty in a forced round. `histories` has a number for
    each eligible option, which is the same for models that have had the same updates.
    """

    options: list[Option]
    eligible: int
    choices: list[int]
    reported: list[Reported]
    ties: int
    histories: list[int]


class Tolerance(NamedTuple):
    """What rounding may explain in one decision. The judge is handed it, and does not choose it."""

    is_bounded: bool  # false if the inputs were rounded so much that any number is excused
    values: list[Ratio]  # the error of each reported value
    scores: list[Ratio]  # the error of each eligible option's score
    own_lead: Ratio  # how far the port's own scores may favour an option that it did not choose
    scores_show_ties: bool  # the logged scores were not rounded
    excuses_ties: bool  # the port works in floats, or its inputs were rounded


class Finding(NamedTuple):
    """`subject` is the place of a reported value, or a place in the slate. `rival` is an option."""

    rule: int
    subject: int
    rival: int
    is_sure: bool


def judge(
    state: State, decision: Decision, real: Enclosures, tolerance: Tolerance
) -> list[Finding]:
    """Every finding of a decision. `real` is what `enclose` gave for its options in this state."""
    if len(tolerance.values) != len(decision.reported) or len(real.scores) < decision.eligible:
        raise ValueError("the decision, its enclosures and its tolerance do not match")
    findings: list[Finding] = []
    for i in range(len(decision.reported)):
        findings = findings + judge_value(state, decision, real, tolerance, i)
    for place in range(len(decision.choices)):
        findings = findings + judge_choice(state, decision, real, tolerance, place)
    return findings


def judge_value(
    state: State, decision: Decision, real: Enclosures, tolerance: Tolerance, i: int
) -> list[Finding]:
    """A reported value must be finite, and within its tolerance of the real one."""
    reported = decision.reported[i]
    value = reported.value
    if value is None:
        return [Finding(NON_FINITE, i, reported.option, True)]
    if not tolerance.is_bounded:
        return []
    error = magnitude(minus(scaled(value, real.U), real_value(state, decision, real, reported)))
    return unless_within(
        error, scaled(tolerance.values[i], real.U), WRONG_VALUE, i, reported.option
    )


def judge_choice(
    state: State, decision: Decision, real: Enclosures, tolerance: Tolerance, place: int
) -> list[Finding]:
    """Each place of a slate must go to the best option that is left."""
    choice = decision.choices[place]
    left = [j for j in range(decision.eligible) if j not in decision.choices[:place]]

    # The choice must be on offer.
    if choice not in left:
        return [Finding(NOT_ELIGIBLE, place, choice, True)]
    if not tolerance.is_bounded:
        return []

    # An option that is surely behind the choice can break no rule.
    rivals = [
        j
        for j in left
        if j != choice and real.scores[choice].score.low <= real.scores[j].score.high
    ]
    findings: list[Finding] = []

    # No option may lead the choice by more than their two tolerances.
    for j in rivals:
        ahead = lead(state, decision.options, real, j, choice)
        allowed = plus(
            scaled(tolerance.scores[j], real.U), scaled(tolerance.scores[choice], real.U)
        )
        findings = findings + unless_within(ahead, allowed, OUTSCORED, place, j)
    if len(findings) != 0 or len(rivals) == 0:
        return findings

    # If the port's own scores favour another option, then no option may lead the choice at all.
    if any(is_favoured(decision, j, choice, tolerance.own_lead) for j in left):
        for j in rivals:
            ahead = lead(state, decision.options, real, j, choice)
            findings = findings + unless_within(ahead, Range(0, 0), AGAINST_OWN_SCORES, place, j)
    if len(findings) != 0:
        return findings

    # The choice may not tie with an option that the tie rule prefers, unless rounding excuses it.
    for j in rivals:
        if is_preferred(decision.ties, j, choice) and not is_excused(
            decision, tolerance, j, choice
        ):
            ahead = lead(state, decision.options, real, j, choice)
            findings = findings + unless_apart(ahead, place, j)
    return findings


def is_preferred(ties: int, j: int, choice: int) -> bool:
    """Whether the tie rule puts option j before the choice."""
    return (ties == FIRST and j < choice) or (ties == LAST and choice < j)


def is_excused(decision: Decision, tolerance: Tolerance, j: int, choice: int) -> bool:
    """Whether rounding could have put the choice ahead of option j, if the two tie exactly."""
    if not tolerance.excuses_ties:
        return False
    if tolerance.scores_show_ties:
        own = own_lead(decision, j, choice)
        if own is not None:
            return own.top < 0
    # BLAS can give two equal rows of a matrix different last bits, unless it has nothing to add up.
    a = decision.options[j].a
    is_one_product = len([x for x in a.entries if x != 0]) < 2
    same_updates = decision.histories[j] == decision.histories[choice]
    return not (same_updates and a == decision.options[choice].a and is_one_product)


def is_favoured(decision: Decision, j: int, choice: int, margin: Ratio) -> bool:
    """Whether the logged scores put option j ahead of the choice by more than the margin."""
    own = own_lead(decision, j, choice)
    if own is None:
        return False
    return difference(own, margin).top > 0


def own_lead(decision: Decision, j: int, choice: int) -> Ratio | None:
    """The logged score of option j less that of the choice, if both are there and finite."""
    first = logged_score(decision, j)
    second = logged_score(decision, choice)
    if first is None:
        return None
    if second is None:
        return None
    return difference(first, second)


def logged_score(decision: Decision, j: int) -> Ratio | None:
    """The score that the log gives for option j."""
    values = [x.value for x in decision.reported if x.option == j and x.field == SCORE]
    if len(values) == 0:
        return None
    return values[0]


def real_value(state: State, decision: Decision, real: Enclosures, reported: Reported) -> Range:
    """U times the real value that a reported one stands for."""
    if reported.option < 0:
        raise ValueError("no such option")
    score = real.scores[reported.option]
    if reported.field == SCORE:
        return score.score
    if reported.field == PREDICTED:
        return score.predicted
    if reported.field == BONUS:
        return score.bonus
    if reported.field == DET:
        return enclose_determinant(model_of(state, decision.options[reported.option].model), real.U)
    width = real.width
    if width is None:
        raise ValueError("only the self-normalized algorithm has a radius")
    if reported.field == RHO:
        return width.rho
    if reported.field == BETA:
        return over(width.beta, real.U)
    raise ValueError("no such field")


def unless_within(x: Range, allowed: Range, rule: int, subject: int, rival: int) -> list[Finding]:
    """A finding, unless x is surely at most what is allowed."""
    if allowed.low < 0:
        raise ValueError("a tolerance must not be negative")
    if x.high <= allowed.low:
        return []
    return [Finding(rule, subject, rival, allowed.high < x.low)]


def unless_apart(ahead: Range, place: int, rival: int) -> list[Finding]:
    """A finding against the tie rule, unless the two scores surely differ."""
    if ahead.high < 0 or ahead.low > 0:
        return []
    return [Finding(TIE_RULE, place, rival, ahead.low == ahead.high)]
