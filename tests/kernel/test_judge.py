"""The proofs say that a verdict is right. These hand-worked rounds show that one is reached."""

import pytest

from exact_linucb.kernel import judge, state
from exact_linucb.kernel.judge import Decision, Finding, Reported, Tolerance
from exact_linucb.kernel.ranges import Ratio
from exact_linucb.kernel.scores import Hints, Option, are_one_model, enclose
from exact_linucb.kernel.sums import Vector

ZERO, ONE = Ratio(0, 1), Ratio(1, 1)
SETTINGS = state.Settings(1, ONE, None, 0)
X = Vector([1], 1)


def hinted(now, k, theta, factor=()):
    return state.take_hint(now, k, state.ModelHint(list(factor), 1, theta, []))


def findings(choices, scores=(), allowed=ZERO, guess=Vector([1], 4)):  # noqa: B008
    """Model 0 has V = 4 and b = 3, and scores 3/4 + 1/2. Models 1 and 2 are untrained: 0 + 1."""
    now = state.learn(state.start(SETTINGS), 0, X, ONE, Ratio(3, 1))
    now = hinted(hinted(now, 0, Vector([3], 4)), 1, Vector([0], 1))
    options = [Option(k, X, ONE, ZERO) for k in range(3)]
    real = enclose(SETTINGS, now, options, Hints(100, 0, [guess, X, X]))
    reported = [Reported(j, judge.SCORE, score) for j, score in enumerate(scores)]
    decision = Decision(options, 3, choices, reported, judge.FIRST, [1, 0, 0])
    tolerance = Tolerance(True, [allowed] * len(scores), [allowed] * 3, ZERO, True, False)
    return judge.judge(now, decision, real, tolerance)


def test_a_right_slate_with_exact_scores_has_no_finding():
    assert findings([0, 1, 2], [Ratio(5, 4), ONE, ONE]) == []


@pytest.mark.parametrize(
    ("choices", "scores", "allowed", "expected"),
    [
        ([0], [None], ZERO, (judge.NON_FINITE, 0, 0)),
        ([0], [Ratio(127, 100)], Ratio(1, 100), (judge.WRONG_VALUE, 0, 0)),
        ([0, 0], [], ZERO, (judge.NOT_ELIGIBLE, 1, 0)),
        ([1], [], Ratio(12, 100), (judge.OUTSCORED, 0, 0)),
        ([1], [Ratio(5, 4), ONE], Ratio(13, 100), (judge.AGAINST_OWN_SCORES, 0, 0)),
        ([0, 2], [], ZERO, (judge.TIE_RULE, 1, 1)),
    ],
)
def test_each_rule_is_found_broken(choices, scores, allowed, expected):
    assert findings(choices, scores, allowed) == [Finding(*expected, True)]


def test_a_lead_within_the_two_tolerances_passes():
    assert findings([1], allowed=Ratio(13, 100)) == []


def test_a_poor_guess_neither_passes_nor_accuses():
    (finding,) = findings([0], [Ratio(5, 4)], guess=Vector([1], 5))
    assert not finding.is_sure


def test_two_models_are_still_known_to_be_equal_after_a_hint_raises_the_floor_of_one():
    now = state.start(SETTINGS)
    for k in 0, 1:
        now = state.learn(now, k, X, ONE, Ratio(3, 1))
    now = hinted(now, 0, Vector([3], 4), [[1]])
    assert [state.model_of(now, k).sums.V.floor for k in (0, 1)] == [3, 1]
    assert are_one_model(now, 0, 1)
