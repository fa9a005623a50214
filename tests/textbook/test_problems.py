"""Problem files: as people save them, when they are wrong, and past the limits."""

import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exact_linucb import InputError, explain, limits, mark
from exact_linucb.textbook.problem import KEYS
from support.problems import LESSON, LESSON_TOML, RADIUS, SHARED

SETTINGS = 'alpha = "1/2"\narms = ["a", "b"]\n'


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + LESSON_TOML,
        LESSON_TOML.replace("\n", "\r\n"),
        LESSON_TOML.replace("\n", "\r"),
        "# Übung\n\n" + LESSON_TOML.replace(" = ", "\t=\t").rstrip(),
        SETTINGS + 'updates = ["a: 1, 0 = 1"]\ncontext = "1 0"',
        SETTINGS + 'updates = [["a", [1.0, 0.0], "2/2"]]\n[[rounds]]\ncontext = "(1, 0)"',
        SETTINGS + 'context = [1, 0]\n[[updates]]\narm = "a"\ncontext = [1, 0]\nreward = 1',
    ],
)
def test_one_problem_however_it_is_typed_or_saved(text, tmp_path):
    (file := tmp_path / "problem.toml").write_bytes(text.encode())
    assert explain(file).text() == explain(LESSON).text()


def test_another_encoding_must_be_named(tmp_path):
    (file := tmp_path / "problem.toml").write_text(LESSON_TOML, encoding="utf-16")
    with pytest.raises(InputError, match=r"problem\.toml: .*encoding"):
        explain(file)
    assert explain(file, encoding="utf-16").text() == explain(LESSON).text()


def test_an_accent_names_the_same_arm_however_it_is_composed():
    problem = {"alpha": 1, "arms": ["caf\xe9", "b"], "context": [1]}
    assert mark(problem, {"choice": "cafe\u0301", "scores.cafe\u0301": 1})


def test_a_decimal_is_read_as_typed():
    for page in explain("alpha = 1\nactions = [[0.1]]"), explain(alpha=1, actions=[[0.1]]):
        assert page.as_json()["rounds"][0]["options"][0]["variance"]["exact"] == "1/100"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.5", "1/2", "line 1: not TOML: .* in quotes"),
        ("0.5", "0,5", "line 1: not TOML: .* in quotes"),
        ('"b"]', "\u201cb\u201d]", "line 2: not TOML: .* straight quotes"),
        ("alpha", "```toml\nalpha", "line 1: not TOML: .* backticks"),
        ("= 0.5", "=\xa00.5", r"line 1: not TOML: .* U\+00A0"),
        ("0.5", "nan", "line 1, alpha: .* not a finite number"),
        ("0.5", "-1", "line 1, alpha"),
        ("alpha", "alhpa", "line 1, alhpa: unknown key; did you mean 'alpha'"),
        ("alpha = 0.5", "", "alpha: is missing"),
        ('arms = ["a", "b"]', "", "arms: is missing"),
        ('arm = "a"', 'arm = "c"', r"line 3, updates\.1\.arm"),
        (", reward = 1", "", r"line 3, updates\.1\.reward: is missing"),
        ("\ncontext = [1, 0]", "\ncontext = [1, 0, 0]", "line 4, context: .* dimension is 2"),
        ("\ncontext = [1, 0]", '\ncontext = "√2, 0"', "line 4, context: must be rational"),
        ("\ncontext", "\nversion = 2\ncontext", "line 4, version"),
        ("\ncontext", "\nlam = 1\nlambda = 2\ncontext", "line 4, lam: is another name"),
        ("\ncontext", "\nmatrix = [[1]]\ncontext", "does not belong"),
        ("\ncontext", "\nV = [[1, 0], [0, 1]]\ncontext", "line 4, V: name its arm"),
        ("\ncontext", "\nV.a = [[2, 1], [0, 2]]\ncontext", r"line 4, V\.a: not symmetric"),
        ("\ncontext", "\nV.a = [[1, 2], [2, 1]]\ncontext", "not positive definite"),
        ("\ncontext", "\nV.a = [[2, 1], [1, 1]]\ncontext", "lambda is 1, so give a smaller one"),
    ],
)
def test_an_error_names_the_file_line_and_field(old, new, message, tmp_path):
    (file := tmp_path / "problem.toml").write_text(LESSON_TOML.replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=f"problem.toml.*{message}"):
        explain(file)


@pytest.mark.parametrize(
    "problem",
    [
        "\n" * (limits.PROBLEM_BYTES + 1),
        "V = " + "[" * 5000 + "]" * 5000 + "\n",
        "a" + ".a" * 50_000 + " = 1\n",
        {"alpha": 1, "actions": [[1] * (limits.PROBLEM_DIMENSION + 1)]},
        {"alpha": 1, "actions": [[1]] * (limits.PROBLEM_OPTIONS + 1)},
        {"alpha": 1, "updates": [[[1], 1]] * (limits.PROBLEM_ROUNDS + 1)},
        {"alpha": 1, "actions": [["1e1000", "1e-1000"]]},
        {"matrix": "9^9^9"},
    ],
    ids=range(8),
)
def test_input_past_a_limit_is_refused(problem):
    with pytest.raises(InputError, match="past the limit"):
        explain(problem)


def assert_worked_or_refused(problem):
    for job in explain, mark:
        with contextlib.suppress(InputError):
            page = job(problem)
            assert page.text()
            assert page.latex().isascii()
            assert json.loads(json.dumps(page.as_json()))["version"] == 1


WORDS = st.sampled_from([*KEYS, "matrix", "a", "b", "0", "1", "scores", "W", "after", "arm"])
TEXTS = st.sampled_from(
    [
        "",
        "1/2",
        "1,0",
        "1,0;0,1",
        "a:1,0=1",
        "1,0=1",
        "shared",
        "float32",
        "√2",
        "a:1,0;b:0,1",
        "hybrid",
    ]
)
ATOMS = st.one_of(st.integers(-1, 3), st.floats(), st.booleans(), st.none(), st.dates())
VALUES = st.recursive(
    ATOMS | TEXTS | WORDS,
    lambda x: st.lists(x, max_size=3) | st.dictionaries(WORDS, x, max_size=3),
    max_leaves=6,
)
SOUND = [LESSON, SHARED, RADIUS, {"matrix": [[0, 1], [1, 0]]}]
SOUND += [LESSON | {"reward": 1, "alpha": "√2"}, {"alpha": 1, "context": "a: 1", "shared": "a: 1"}]


@settings(max_examples=400)
@given(st.sampled_from(SOUND), st.dictionaries(WORDS, VALUES, min_size=1, max_size=2))
def test_any_fields_give_a_result_or_a_clear_error(problem, changes):
    assert_worked_or_refused(problem | {"answers": {"W": "1"}} | changes)


@settings(max_examples=300)
@given(st.data())
def test_any_damage_to_a_file_gives_a_result_or_a_clear_error(data):
    text = LESSON_TOML + '[answers]\nV.a = [[2, 0], [0, 1]]\nscores = "0.854, 1/2"\n'
    at, length = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 4))
    put = data.draw(st.text(max_size=3) | st.text("[]{}\"'=.,#\n-0e_", max_size=3))
    assert_worked_or_refused(text[:at] + put + text[at + length :] + "\n")
