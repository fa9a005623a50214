"""Sheets as students type them. A slip costs its own line at most."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exact_linucb import InputError, exercise, mark
from support.problems import LESSON_TOML, THIRDS, flat


def results(marked):
    return {x.key: x.verdict.result for x in marked.marks}


@pytest.mark.parametrize(
    ("line", "step"),
    [
        (r'predicted.a = "\frac{1}{3}"', "predicted.a"),
        (r'predicted.a = "\\frac{1}{3}"', "predicted.a"),
        (r'predicted.a = "\theta \cdot x = \tfrac13"', "predicted.a"),
        (r'V.a = "\begin{pmatrix} 2 & 1 \\ 1 & 2 \end{pmatrix}"', "V.a"),
        (r'bonus.a = "\u221a(1/6)"', "bonus.a"),
        ('predicted.a = "1/3 (0.333)"', "predicted.a"),
        ("predicted.a = 1/3  # a third", "predicted.a"),
        ("predicted.a = 0,333", "predicted.a"),
        ("predicted.a = \u201c1/3\u201d", "predicted.a"),
        ("predicted.a\xa0=\xa01/3", "predicted.a"),
        ("Prediction (arm A): 0.333 (3 d.p.)", "predicted.a"),
        ("- score_a ≈ 0.742", "scores.a"),
        ("scores.a = 0.333 + 0.408\n         = 0.741", "scores.a"),
        ("[scores]\na = 0.742", "scores.a"),
        ("variance.a = x' W x = 2/3", "variance.a"),
        ("theta.a = [1/3 1/3]'", "theta.a"),
        ("θ.a = [1/3, 1/3]", "theta.a"),
        ("A.a = [[2, 1],\n  [1, 2]]", "V.a"),
        ("V.a = [ 2 1 ]\n      [ 1 2 ]", "V.a"),
        ('V.a = """\n2 1\n1 2\n"""', "V.a"),
        ("V.a =\n2 1\n1 2", "V.a"),
        ("A^-1.a = [2 -1; -1 2]/3", "W.a"),
        ('V.b = ""\nV.b = I', "V.b"),
        ("```toml\nchoice = a\n```", "choice"),
        ("answers.choice = 'a'", "choice"),
    ],
)
def test_one_answer_however_it_is_typed(line, step):
    assert results(mark(THIRDS, line + "\n")) == {step: "right"}


@pytest.mark.parametrize("text", ["0.742, 0.5", "a: 0.742, b: 1/2", "[0.742 0.5]"])
def test_a_list_of_scores(text):
    assert results(mark(THIRDS, f"scores = {text}\n")) == {"scores.a": "right", "scores.b": "right"}


@pytest.mark.parametrize("broken", ['"1/3', '"""1/3', "(1/3", "[[1/3", "a third", "1//3", "?", "{"])
def test_a_broken_line_does_not_reach_the_next(broken):
    marked = mark(THIRDS, f"predicted.a = {broken}\nvariance.a = 2/3\nchoice = a\n")
    assert [x.verdict.result for x in marked.marks][1:] == ["right", "right"]


def test_a_misspelt_key_is_not_passed_over():
    sheet = "Jane Doe\nvarience.a = 2/3\nchoice = a\n"
    marked = mark(THIRDS, sheet)
    assert results(marked) == {"choice": "right", "varience.a": "unreadable"}
    assert "did you mean 'variance.a'" in flat(marked)
    assert "Line 1, 'Jane Doe', is not an answer." in flat(marked)
    marked = mark(THIRDS | {"answers": {"variance.a": "", "choice": ""}}, sheet)
    assert results(marked) == {"variance.a": "missing", "choice": "right"}
    assert "Line 2, 'varience.a', is not an answer: unknown key; did you mean" in flat(marked)


def test_a_misspelt_key_in_the_teachers_file_is_an_error():
    with pytest.raises(InputError, match=r"line 6, answers\.varience\.a: unknown key"):
        mark(LESSON_TOML + '[answers]\nvarience.a = ""\n', "choice = a\n")


def test_an_answer_that_is_not_asked_for_earns_no_point():
    marked = mark(THIRDS | {"answers": {"choice": ""}}, "D.a = 3\nchoice = a\n")
    assert (len(marked.marks), marked.points, marked.out_of) == (2, 1, 1)


def test_a_whole_file_with_a_name_and_every_quote_curled():
    task = exercise(seed=3, key=True)
    pieces = task.toml().split('"')
    curled = "".join(x + "\u201c\u201d"[i % 2] for i, x in enumerate(pieces))[:-1]
    sheet = f"Jane Doe\nName: Jane Doe\nStudent ID: 12\n{curled}"
    assert mark(task, sheet).points == mark(sheet).points == len(task.key)


@pytest.mark.parametrize("line", ["lambda: 2", "lambda 2"])
def test_words_within_a_problem_are_not_passed_over(line):
    with pytest.raises(InputError, match="line 5: not TOML"):
        mark(f"{LESSON_TOML}{line}\n[answers]\nchoice = a\n")


LINES = st.lists(st.sampled_from([*"[](){}\"'=:#.,\n\n \\", "V.a", "scores", "1", "answers"]))


@settings(max_examples=400)
@given(LINES.map("".join) | st.text())
def test_any_text_gives_marks_or_a_clear_error(text):
    with contextlib.suppress(InputError):
        assert flat(mark(THIRDS, f"{text}\nchoice = a\n")).startswith(("PASS", "FAIL"))
