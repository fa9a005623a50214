"""Rounded working, floats and errors carried forward, against cases worked by hand."""

import pytest

from exact_linucb import mark
from support.problems import FRESH, LESSON, THIRDS, flat

TRIPLED = THIRDS | {"alpha": 3}  # the bonus is 3 sqrt(2/3) = 2.449490


def last(problem, answers, **options):
    return mark(problem, answers, **options).marks[-1].verdict


def results(problem, answers, **options):
    return [x.verdict.result for x in mark(problem, answers, **options).marks]


@pytest.mark.parametrize(
    ("step", "answer"),
    [
        ("scores.a", "0.741"),
        ("scores.a", "0.333 + 0.408 = 0.741"),
        ("scores.a", "0.333 + 0.5 * 0.817 = 0.7415"),
        ("bonus.a", "0.5*sqrt(0.667)"),
        ("bonus.a", "0.409"),  # 0.5 * 0.817
        ("theta.a", "(0.334, 0.334)"),  # 0.667 - 0.333
        ("W.a", "[0.666 -0.333; -0.333 0.666]"),  # 1/D is 0.333
    ],
)
def test_an_answer_that_rounded_steps_lead_to_is_right(step, answer):
    assert last(THIRDS, {step: answer})[:2] == ("right", "working")
    assert last(THIRDS, {step: answer}, strict=True).result == "wrong"


def test_there_is_no_tolerance_around_the_right_value():
    # Roots 0.816 and 0.817 give 2.448 and 2.451, and the variance 0.667 gives 2.450. With 1/D as
    # 0.333 the variance is 0.666, which gives 2.448. No rounding gives 2.447 or 2.452.
    right = [n for n in range(2440, 2460) if mark(TRIPLED, {"bonus.a": str(n / 1000)})]
    assert right == [2448, 2449, 2450, 2451]
    # With alpha 30 the same routes are far apart, and what lies between them is wrong.
    tenfold = THIRDS | {"alpha": 30}
    answers = "24.480", "24.487", "24.495", "24.505", "24.510"
    assert [bool(mark(tenfold, {"bonus.a": x})) for x in answers] == [1, 0, 1, 0, 1]


def test_a_step_that_is_shown_replaces_its_alternatives():
    assert results(TRIPLED, {"variance.a": "0.666", "bonus.a": "2.448"}) == ["right", "right"]
    assert results(TRIPLED, {"variance.a": "0.666", "bonus.a": "2.451"}) == ["right", "wrong"]
    shown = {"predicted.a": "0.333", "bonus.a": "2.451"}
    scores = "2.781", "2.782", "2.783", "2.784"  # 2.783 is the right value, rounded
    assert [bool(mark(TRIPLED, shown | {"scores.a": x})) for x in scores] == [0, 0, 1, 1]


def test_a_rounded_logarithm_and_a_rounded_root():
    # ln 10 is 2.303, and 2.146 is the root of 4.606. Ten times that is 21.460, and not 21.45966.
    problem = FRESH | {"noise": 100, "places": 3}
    assert last(problem, {"rho": "215.597"})[:2] == ("right", "rounded")
    assert last(problem, {"rho": "215.616"})[:2] == ("right", "working")  # 1 + 100 sqrt(4.606)
    assert last(problem, {"rho": "215.600"})[:2] == ("right", "working")  # 1 + 100 (2.146)
    assert last(problem, {"rho": "215.608"}).result == "wrong"


def test_where_no_places_are_asked_for_only_rounding_that_is_shown_counts():
    problem = {key: x for key, x in THIRDS.items() if key != "places"}
    assert not mark(problem, {"scores.a": "0.741"})
    assert mark(problem, {"scores.a": "0.333 + 0.408 = 0.741"})
    assert mark(problem, {"predicted.a": "0.333", "bonus.a": "0.408", "scores.a": "0.741"})


def test_a_final_zero_may_be_left_out():
    assert mark(TRIPLED, {"bonus.a": "2.45"})  # 2.450
    assert last(THIRDS, {"bonus.a": "0.41"}).result == "vague"


@pytest.mark.parametrize(
    ("answer", "result"),
    [
        *[("0.6666666666666666", "right"), ("0.6666666666666665", "right")],
        *[("6.666666666666666297e-01", "right"), ("0.6666667", "right")],
        *[("0.6666666666665", "wrong"), ("0.6666666666660000", "wrong"), ("0.6666665", "wrong")],
    ],
)
def test_the_right_value_as_a_float_prints_it(answer, result):
    assert last(THIRDS, {"variance.a": answer}).result == result


def test_a_float32_and_a_float_that_should_be_zero():
    assert last(THIRDS, {"predicted.a": "0.33333334"})[:2] == ("right", "float")
    assert last(THIRDS, {"predicted.b": "5.551115123125783e-17"})[:2] == ("right", "float")


def test_an_error_carried_forward_costs_one_point():
    # V is taken to be 2 I, so theta is (1/2, 1/2), and the score 1/2 + sqrt(2)/4.
    answers = {"V.a": "2I", "W.a": "I/2", "predicted.a": "1/2", "scores.a": "0.854", "choice": "a"}
    marked = mark(THIRDS, answers)
    assert results(THIRDS, answers) == ["wrong", "carried", "carried", "carried", "right"]
    assert flat(marked).startswith("FAIL: 1 of 5 answers right, 1 wrong, 3 carried forward. 4 of 5")
    assert mark(THIRDS, answers, strict=True).points == 1
    assert results(THIRDS, answers | {"scores.a": "0.9"})[3] == "wrong"


def test_a_wrong_determinant_carries_into_the_inverse():
    marked = mark(THIRDS, {"W.a": "[2 -1; -1 2]/5", "D.a": 5})
    assert (marked.first_wrong.key, marked.points) == ("D.a", 1)


def test_a_choice_follows_the_students_own_scores():
    assert results(THIRDS, {"scores.a": "0.4", "choice": "b"}) == ["wrong", "carried"]
    assert results(THIRDS, {"bonus.a": "0.1", "choice": "b"}) == ["wrong", "carried"]
    assert results(THIRDS, {"scores.a": "0.6", "choice": "b"}) == ["wrong", "wrong"]
    assert results(THIRDS, {"scores": "0.741, 0.5", "choice": "b"})[-1] == "wrong"


def test_rounding_that_is_not_shown_does_not_break_a_tie():
    assert not mark(FRESH, {"choice": 1}, places=3)
    assert not mark(FRESH, {"scores": "3.146, 3.146", "choice": 1}, places=3)


def test_a_wrong_choice_carries_into_later_rounds():
    # Action 0 makes V = 2 and b = 1, where action 1 would make them 5 and 2.
    problem = {"alpha": 1, "rounds": [{"actions": [[1], [2]], "reward": 1}, {"actions": [[1]]}]}
    answers = {"1.choice": 0, "1.after.V": 2, "2.b": 1, "2.scores.0": "1/2 + sqrt(1/2)"}
    assert results(problem, answers) == ["wrong", "carried", "carried", "carried"]


def test_a_wrong_state_carries_through_an_update():
    problem = {"alpha": 1, "rounds": [{"actions": [[2]], "reward": 1}] * 2}
    assert results(problem, {"1.V": 3, "2.V": 7, "2.after.V": 11})[1:] == ["carried"] * 2
    assert results(problem, {"1.after.V": 6, "2.V": 6}) == ["wrong", "carried"]


def test_a_vague_step_costs_its_own_point_only():
    assert results(TRIPLED, {"variance.a": "0.7", "bonus.a": "2.510"}) == ["vague", "carried"]


@pytest.mark.parametrize(
    "shown", [{"V.a": "[1 1; 1 1]"}, {"V.a": "√2 I"}, {"variance.a": -1}, {"D.a": 0}, {"b.a": 1}]
)
def test_nothing_follows_from_a_step_that_cannot_be_worked_on(shown):
    assert results(LESSON, shown | {"scores.a": "9"}, places=3) == ["wrong", "wrong"]


def test_a_rounded_row_procedure():
    # The second pivot is 3 - 0.333 = 2.667, and D is three times that.
    assert mark(matrix="3 1; 1 3", places=3, answers={"pivots": "3, 2.667", "D": "8.001"})
    assert not mark(matrix="3 1; 1 3", places=3, answers={"D": "8.002"})
