"""A whole sheet: the first wrong step, the likely slip, and the command."""

import json

import pytest

from exact_linucb import InputError, mark
from exact_linucb.auditing.faults.catalogue import FAULTS
from support.files import command
from support.problems import CLAMPED, FRESH, LESSON, LESSON_TOML, RADIUS, SHARED, flat

pytestmark = pytest.mark.filterwarnings("error")  # a faulty port's NaN must not reach the student


def test_the_first_wrong_step_is_first_in_the_working_and_not_on_the_sheet():
    answers = {"choice": 1, "theta": "15/11, 16/11", "W": "[3 1; 1 4]/11", "V": "4 1; 1 3"}
    marked = mark(SHARED, answers)
    assert [(x.key, x.verdict.result) for x in marked.marks] == [
        *[("V", "right"), ("W", "wrong"), ("theta", "carried"), ("choice", "wrong")]
    ]
    assert marked.first_wrong.key == "W"
    assert "Its right value is: W = [ 3/11 -1/11 ] [ -1/11 4/11 ]" in flat(marked)
    assert marked.as_json()["slips"][0]["explains"] == ["W", "theta"]


@pytest.mark.parametrize(
    ("slip", "problem", "answers"),
    [
        ("lambda-ignored", SHARED, {"V": "3 1; 1 2"}),
        ("inner-product", SHARED, {"V": "5 3; 3 5"}),
        ("b-without-reward", SHARED, {"b": "2, 1"}),
        ("cofactor-signs", SHARED, {"W": "[3 1; 1 4]/11"}),
        ("adjugate-as-inverse", SHARED, {"W": "3 -1; -1 4"}),
        ("inverse-by-entry", SHARED, {"W": "1/4 1; 1 1/3"}),
        ("determinant-from-diagonal", SHARED, {"V": "4 1; 1 3", "D": 12}),
        ("theta-from-v", SHARED, {"W": "[3 -1; -1 4]/11", "theta": "19, 13"}),
        ("variance-from-diagonal", SHARED, {"W": "[3 -1; -1 4]/11", "variance.0": "19/11"}),
        ("root-missing", SHARED, {"variance.0": "15/11", "bonus.0": "30/11"}),
        ("alpha-missing", SHARED, {"variance.0": "15/11", "bonus.0": "1.168"}),
        ("alpha-under-root", SHARED, {"variance.0": "15/11", "bonus.0": "sqrt(30/11)"}),
        ("bonus-subtracted", LESSON, {"scores.a": "1/2 - √2/4"}),
        ("one-model", LESSON, {"V.a": "2 0; 0 1", "V.b": "2 0; 0 1", "b.b": "1, 0"}),
        ("two-missing", RADIUS, {"rho": "1 + sqrt(ln 10 + ln 3)"}),
        ("log-base-10", RADIUS, {"rho": "2.574"}),  # 1 + sqrt(2 + 0.47712)
        ("rho-not-squared", RADIUS, {"rho": "3.388", "beta": "3.388"}),
        ("beta-not-rooted", RADIUS, {"beta": "11.480", "bonus.1": "16.236"}),
        ("d0-missing", CLAMPED, {"rho": "1/5 + sqrt(2 ln(10/9) + ln 16)"}),
        ("clamp-missing", CLAMPED, {"rho": "0.659", "beta": "0.434"}),
    ],
)
def test_the_likely_slip_is_named_from_the_catalogue(slip, problem, answers):
    marked = mark(problem, answers)
    assert marked.first_wrong
    assert slip in [x.name for x in marked.slips]
    assert f"({slip}): {FAULTS[slip].cause} {FAULTS[slip].fix}" in flat(marked)


def test_earlier_right_answers_rule_slips_out():
    # 1/4 is alpha * variance, and also alpha * |W x|. With x = (2, 0) these are 1 and 1/2.
    assert len(mark(LESSON, {"bonus.a": "1/4"}).slips) == 2
    answers = {"variance.a": 2, "bonus.a": 1, "bonus.b": 2}
    assert [x.name for x in mark(LESSON, answers, context=[2, 0]).slips] == ["root-missing"]


def test_no_slip_is_made_up():
    marked = mark(SHARED, {"scores.0": "123.456"})
    assert not marked.slips
    assert "No known slip stands out." in flat(marked)


def test_a_tie_goes_by_the_rule():
    assert "a tie goes to the first" in flat(mark(FRESH, {"choice": 1}))
    assert not mark(FRESH, {"choice": 0}, ties="last")
    assert mark(FRESH, {"choice": 1}, ties="any")
    assert not mark(RADIUS, {"choice": 0}, ties="any")


def test_rounds_and_the_state_after_an_update():
    problem = {"alpha": 1, "rounds": [{"actions": [[1], [2]], "reward": 1}, {"actions": [[1]]}]}
    # Action 1 is played: V = 5, b = 2.
    assert mark(problem, {"1.choice": 1, "1.after.V": 5, "2": {"scores": ["2/5 + 1/√5"]}})
    assert "its value after the round's update" in flat(mark(problem, {"1.V": 5}))
    with pytest.raises(InputError, match=r"belongs under its round, one of \[answers.1\]"):
        mark(problem, {"V": 5})


def test_the_row_procedure_is_marked():
    assert mark(matrix="0 2; 3 1", answers={"pivots": "3, 2", "W": "[-1 2; 3 0]/6", "D": -6})
    assert "each swap of rows changes the sign" in flat(mark(matrix="0 2; 3 1", answers={"D": 6}))
    assert mark(matrix="1 2; 2 4", answers={"W": "singular", "D": 0})
    assert not mark(matrix="1 2; 2 4", answers={"W": "I"})
    assert not mark(matrix="1 2; 2 5", answers={"W": "singular"})


def test_a_blank_is_missing_and_fails():
    marked = mark(LESSON | {"answers": {"scores": "", "choice": "a"}})
    assert flat(marked).startswith("FAIL: 1 of 3 answers right, 2 missing.")


def test_a_sheet_must_answer_what_the_problem_asks_and_gets_no_credit_for_its_key():
    marked = mark(LESSON | {"answers": {"D.a": 2, "choice": "a"}}, {"choice": "a"})
    assert [x.verdict.result for x in marked.marks] == ["missing", "right"]


def test_a_sheet_cannot_change_the_problem():
    sheet = LESSON_TOML + "[answers]\nscores.b = 0.5\n"
    assert mark(LESSON_TOML, sheet)
    with pytest.raises(InputError, match="line 1, alpha: differs from the problem's"):
        mark(LESSON_TOML, sheet.replace("alpha = 0.5", "alpha = 1"))


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ({}, "nothing to mark"),
        ({"choice": " "}, "nothing to mark"),
        ({"varience.a": 1}, "did you mean 'variance.a'"),
        ({"rho": 1}, "unknown key"),
        ({"scores.c": 1}, "unknown key"),
        ({"V": "I"}, "name its arm"),
    ],
)
def test_no_answer_goes_unchecked(answers, cause):
    with pytest.raises(InputError, match=cause):
        mark(LESSON, answers)


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ({"scores": [1]}, "one number for each of 2 options"),
        ({"choice": "c"}, "not one of ['a', 'b']"),
        ({"scores": {"a": 1}, "scores.a": 2}, "answered twice"),
    ],
)
def test_an_answer_that_fits_no_question_is_unreadable(answers, cause):
    verdict = mark(LESSON, answers).marks[0].verdict
    assert verdict.result == "unreadable"
    assert cause in verdict.note


def test_the_command(tmp_path):
    (problem := tmp_path / "problem.toml").write_text(LESSON_TOML)
    (sheet := tmp_path / "sheet.toml").write_text('bonus.a = 0.354\nchoice = "b"\n')
    assert command("mark", problem, "--answer", "bonus.a=√2/4 = 0.354").returncode == 0
    done = command("mark", problem, sheet, "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["verdict"], result["first_wrong"]) == (1, "fail", "choice")
    sheet.write_text('choice = "a"\nbonus.a = "9^9^9"\n')
    done = command("mark", problem, sheet)
    assert done.returncode == 1
    assert "unreadable (an exponent is past the limit" in done.stdout
    sheet.write_text("bonus.a = 0.3535533905932738\n")
    assert command("mark", problem, sheet).returncode == 0
    sheet.write_text("bonus.a = 0.35355339059327373\n")
    assert command("mark", problem, sheet).returncode == 0
    assert command("mark", problem, sheet, "--strict").returncode == 1
