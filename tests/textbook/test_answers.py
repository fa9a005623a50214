"""One answer: how it may be written, how it is judged, and what is refused."""

import re
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exact_linucb import InputError, Real, limits, mark
from exact_linucb.textbook import notation, values
from support.problems import FRESH, LESSON, RADIUS, SHARED, flat


def verdict(problem, step, answer, **fields):
    (only,) = mark(problem, {step: answer}, **fields).marks
    return only.verdict


EXACT = [
    (LESSON, "bonus.a", ["√2/4", "sqrt2 / 4", "1/(2√2)", "0.5*sqrt(0.5)", "sqrt(1/8)", "2^-1.5"]),
    (LESSON, "bonus.a", ["8**(-1/2)", "¼√2", "√2÷4", r"$\dfrac{\sqrt{2}}{4}$", "SQRT(2)/4"]),
    (LESSON, "bonus.a", [r"\tfrac12\,\sqrt{\frac12}", "bonus = sqrt(2)/4 ≈ 0.354", "= √2/4"]),
    (LESSON, "bonus.a", [Real.sqrt(Fraction(1, 8))]),
    (LESSON, "scores.a", ["1/2 + sqrt(2)/4", "(2+√2)/4", "1/(4 - 2√2)", "1/2\xa0+\xa0√2/4"]),
    (LESSON, "scores.b", ["0.5", ".50", "0,5", "1/2", "5e-1", 0.5, Fraction(1, 2)]),
    (FRESH, "rho", ["1+sqrt(2 ln 10)", "1+√(log(100))", "1+sqrt(2ln2+2ln5)", "1+√2√ln10"]),
    (FRESH, "rho", ["1+sqrt(-2 ln 0.1)", r"\rho_t = 1+\sqrt{2\ln 10}", "1+(2 ln 10)^0.5"]),
    (RADIUS, "rho", ["1 + sqrt(2 ln 10 + ln 3)"]),
    (RADIUS, "beta", ["(1+√(ln 300))²", "1 + 2 sqrt(ln 300) + ln 300"]),
    (SHARED, "theta", ["(9/11, 8/11)", "[9/11 8/11]'", "[9/11; 8/11]", "(9, 8)/11", "9/11 8/11"]),
    (SHARED, "theta", [r"(9/11, 8/11)^\top", "⟨9/11, 8/11⟩", ["9/11", "8/11"], "[[9],[8]]/11"]),
    (SHARED, "V", ["[[4, 1], [1, 3]]", "[4 1; 1 3]", "4 1\n1 3", "[[4. 1.]\n [1. 3.]]"]),
    (SHARED, "V", ["[ 4  1 ]\n[ 1  3 ]", "{{4,1},{1,3}}", "[4,1;1,3;]", [[4, 1], "1, 3"]]),
    (SHARED, "V", [r"\begin{pmatrix} 4 & 1 \\ 1 & 3 \\ \end{pmatrix}", np.array([[4, 1], [1, 3]])]),
    (SHARED, "V", [r"\left[\begin{array}{rr} 4 & 1 \\[3pt] 1 & 3 \end{array}\right]"]),
    (SHARED, "W", ["1/11 [3 -1; -1 4]", "(1/11)[[3, \N{MINUS SIGN}1], [-1, 4]]"]),
    (SHARED, "pivots", ["4, 11/4"]),
    (LESSON | {"lambda": 2}, "W.b", ["I/2", "0.5 I"]),
    (LESSON, "theta.b", ["0", 0]),
    (LESSON, "choice", ["a", "arm a", "Arm 'a'"]),
    (LESSON, "choice", ["A", "argmax = a", "a (its score is higher)", "Arm a, as 0.85 > 0.5"]),
    (RADIUS, "choice", [1, "1", "action 1"]),
    # Labels and working, as `explain` prints them.
    (LESSON, "V.b", ["lambda I", "λI", "V = lambda I = [1 0; 0 1]", "A = I", "diag(1, 1)"]),
    (LESSON, "V.a", ["new V = V + x x' = [1 0; 0 1] + [1 0; 0 0] = [2 0; 0 1]"]),
    (LESSON, "V.a", ["A_a = I + [1;0][1 0] = [2 0; 0 1]", "I + x_1 x_1^T = diag(2, 1)"]),
    (LESSON, "b.a", ["new b = b + r x = (0, 0) + (1, 0) = (1, 0)", "np.array([1., 0.])"]),
    (LESSON, "W.b", ["W = I/lambda", "V^-1 = I"]),
    (LESSON, "D.b", ["D = lambda^d", "det(V) = 1", "|V| = 1", "d = 1"]),
    (LESSON, "predicted.a", ["theta . x = (1/2, 0) . (1, 0) = 1/2 = 0.5", "θ_a^T x_t = ½"]),
    (LESSON, "variance.a", ["x' W x = (1, 0) . (1/2, 0) = 1/2", "σ² = x^T A⁻¹ x = 0.5"]),
    (LESSON, "variance.a", ["[1 0][2 0; 0 1]^-1 [1; 0] = 1/2", "1/2 (0.5)"]),
    (LESSON, "bonus.a", ["alpha sqrt(variance) = (1/2) sqrt(1/2) = sqrt(2)/4 ~ 0.353553"]),
    (LESSON, "bonus.a", ["b = √2/4", "√2/4 (0.354)", "√2/4 (≈ 0.354)", "alpha/√2", "(√2/4)."]),
    (LESSON, "scores.a", ["score(a) = predicted + bonus = 1/2 + sqrt(2)/4", "a = (2+√2)/4"]),
    (
        SHARED,
        "W",
        ["V^-1 = [3 -1; -1 4]/11", "[4 1; 1 3]^{-1} = [3 -1; -1 4]/det(V) = [3 -1; -1 4]/11"],
    ),
    (SHARED, "theta", ["W b = [3 -1; -1 4]/11 (4, 3) = (9, 8)/11"]),
    (SHARED, "variance.0", ["a' W a = 15/11"]),
    (RADIUS, "rho", ["sqrt(lambda) m2 + sqrt(2 ln(1/delta) + ln(D/D0)) = 1 + sqrt(ln(300))"]),
    (RADIUS, "beta", ["max(1, rho^2) = (1 + sqrt(ln 300))^2"]),
]


@pytest.mark.parametrize(
    ("problem", "step", "answer"), [(p, step, x) for p, step, many in EXACT for x in many]
)
def test_answers_as_people_write_them(problem, step, answer):
    assert verdict(problem, step, answer)[:2] == ("right", "exact")


# sqrt(2)/4 = 0.35355339059327376220...
@pytest.mark.parametrize(
    ("answer", "places"),
    [
        *[("0.4", 1), ("0.35", 2), ("0.354", 3), ("0,354", 3), ("≈ .3536", 4), ("3.54e-1", 3)],
        *[("3.54 * 10^-1", 3), (0.354, 3), (0.5 * 0.5**0.5, 12), ("0.35355339059327376220", 20)],
    ],
)
def test_a_decimal_is_judged_at_the_places_given(answer, places):
    assert verdict(LESSON, "bonus.a", answer)[:3] == ("right", "rounded", places)


@pytest.mark.parametrize(
    ("answer", "note"),
    [
        ("0.353", "the last digit is off by one: round only at the end"),
        ("0.3540", ""),
        ("0.350", ""),
        ("-0.354", ""),
        ("0", "it is not a rounded decimal, so it counts as exact"),
        ("0.35355339059327373", "only its last digits are wrong, as a float's are: give fewer"),
        ("1.414/4", "it is close, but a formula counts as exact"),
        ("sqrt(2)/4 + 1e-500", "it is close, but a formula counts as exact"),
        ("sqrt(3)/4", ""),
        ("sqrt(3)/4 = 0.354", "in its side 1"),
        ("sqrt(2)/4 = 0.707", "in its side 2"),
        ("[0.354, 0.354]", "it should be one number"),
    ],
)
def test_wrong_numbers(answer, note):
    assert verdict(LESSON, "bonus.a", answer, strict=True) == ("wrong", None, None, note)


@pytest.mark.parametrize(
    ("step", "answer"),
    [
        ("V.a", "I = [2 0; 0 1]"),
        ("V.a", "lambda I = [2 0; 0 1]"),
        ("V.a", "W = [2 0; 0 1]"),
        ("V.a", "I + I = [2 0; 0 1]"),
        ("W.a", "V = [1/2 0; 0 1]"),
        ("theta.a", "V b = (1/2, 0)"),
        ("variance.a", "x' V x = 1/2"),
        ("bonus.a", "alpha variance = 0.354"),
        ("scores.a", "predicted - bonus = 0.854"),
        ("scores.a", "bonus = 0.854"),
    ],
)
def test_a_false_first_side_is_no_label(step, answer):
    assert verdict(LESSON, step, answer.rpartition("=")[2]).result == "right"
    found = verdict(LESSON, step, answer, places=3)
    assert found.result == "wrong"
    assert found.note.startswith("in its side 1")


@pytest.mark.parametrize("answer", ["V^-1", "[2 0; 0 1]^-1", "inv(A)", "I/2 + diag(0, 1/2)"])
def test_working_alone_is_no_answer(answer):
    assert verdict(LESSON, "W.a", answer).result == "unreadable"


def test_matrix_arithmetic_has_a_limit():
    problem = {"alpha": 1, "actions": [[1] * 16]}
    assert "operations is past the limit" in verdict(problem, "V", "I " * 100 + "= I").note


def test_a_trailing_zero_in_a_file_counts_as_a_place():
    assert mark(LESSON, "bonus.a = 0.35\n")
    assert not mark(LESSON, "bonus.a = 0.350\n")


def test_halfway_either_neighbour_is_right():
    problem = {"alpha": "1/8", "actions": [[1]]}
    results = [verdict(problem, "scores.0", x).result for x in ("0.11", "0.12", "0.13", "0.14")]
    assert results == ["wrong", "right", "right", "wrong"]


def test_places_asks_for_enough_of_them_unless_the_answer_is_exact():
    assert verdict(LESSON, "bonus.a", "0.35", places=3).result == "vague"
    assert not mark(LESSON, {"bonus.a": "0.35"}, places=3)
    assert mark(LESSON, {"bonus": ["√2/4 ≈ 0.35", "0.5"]}, places=3)


def test_a_list_is_judged_by_entry():
    assert verdict(SHARED, "theta", "0.818, 0.73")[:3] == ("right", "rounded", 2)
    assert verdict(SHARED, "W", "[3 -1; 1 4]/11").note == "at entry [1][0]"
    assert verdict(SHARED, "V", "4, 1, 1, 3").note == "it should be a matrix of 2 by 2"
    assert verdict(SHARED, "b", "4").note.startswith("it should be a list of 2 numbers")
    assert verdict(SHARED, "b", "0").result == "wrong"


def test_the_result_says_when_it_was_only_compared():
    nested = "(sqrt(3 + 2 sqrt(2)) - 1)/4"  # the root is 1 + sqrt(2)
    marked = mark(LESSON, {"bonus.a": nested})
    assert marked.as_json()["marks"][0]["grounds"] == "compared"
    assert "1 only compared to 60 digits" in flat(marked)
    assert "not decided exactly" in flat(marked)
    assert verdict(LESSON, "bonus.a", f"{nested} + 1e-59").result == "wrong"


def test_cancellation_is_not_taken_for_agreement():
    found = verdict(LESSON, "bonus.a", "1e200 sqrt(1 + √2) - 1e200 sqrt(1 + √2)")
    assert found.result == "unreadable"
    assert "cancels too many digits" in found.note


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("9^9^9", "an exponent is past the limit"),
        ("9**9**9**9", "an exponent is past the limit"),
        ("(9^999)^999", "size in bits of a number is past the limit"),
        ("1e999999999", "exponent of a number is past the limit"),
        ("(" * 100 + "1" + ")" * 100, "nesting of a formula is past the limit"),
        ("1" * (limits.ANSWER_CHARACTERS + 1), "length of a formula is past the limit"),
        ("1=" * limits.ANSWER_CHARACTERS, "length of a formula is past the limit"),
        ("ln 2 + " * 101 + "1", "roots and logarithms is past the limit"),
        ("1/0", "divides by zero"),
        ("sqrt(-1)", "root of a negative"),
        ("ln 0", "not positive"),
        ("2^(1/3)", "whole number or a half"),
        ("1/2√2", "two ways"),
        ("1,354", "two ways"),
        ("1½", "mixed number"),
        ("1 1/2", "expected an operator"),
        ("√2 ln 10", "where the root ends"),
        (r"\sqrt[3]{8}", "round brackets"),
        ("log10(2)", "cannot read 'log10'"),
        ("0.3535...", "dots"),
        ("gamma/2", "cannot read 'gamma': write numbers with"),
        ("alpha sqrt(variance)", "this is working: end it with ="),
        ("0.354 = or so", "cannot read 'or'"),
        ("1=" * 30 + "1", "sides of a chain is past the limit"),
        ("(1", "expected '\\)'"),
        ("I", "cannot read 'I'"),
        (True, "expected an answer"),
    ],
    ids=lambda x: str(x)[:20],
)
def test_what_cannot_be_read_costs_that_answer_and_says_why(answer, cause):
    marked = mark(LESSON, {"bonus.a": answer, "choice": "a"})
    assert [x.verdict.result for x in marked.marks] == ["unreadable", "right"]
    assert re.search(cause, marked.marks[0].verdict.note)


def test_a_tower_is_refused_before_any_large_number_is_made(monkeypatch):
    made, exact = [], values.exact
    monkeypatch.setattr(values, "exact", lambda terms: made.extend(terms) or exact(terms))
    with pytest.raises(InputError):
        notation.read("9^9^9", 0)
    assert max(term.c for term in made) == 9**9


@pytest.mark.parametrize("place", ["answer", "context", "alpha"])
def test_nothing_is_evaluated(place, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "open('touched', 'w').write('')"
    if place == "answer":
        assert verdict(LESSON, "D.a", code).result == "unreadable"
    else:
        with pytest.raises(InputError):
            mark(LESSON | {place: code}, {"choice": "a"})
    assert not list(tmp_path.iterdir())


PIECES = [*"0123456789.,;+-*/^()[]{}=&$ \n√²½eI'", "sqrt", "ln", r"\frac", "\\\\", "1e9", "0.5"]
PIECES += [*"VWbx", "max", "det", "diag", "^-1", "theta", "[1 2]", "[1 2; 3 4]"]


@settings(max_examples=400)
@given(
    st.one_of(st.text(), st.lists(st.sampled_from(PIECES)).map("".join)),
    st.sampled_from(["rho", "theta", "W", "scores", "choice"]),
)
def test_any_text_gives_a_mark(text, step):
    assert mark(FRESH, {"b": 0, step: text}, places=3).text().startswith(("PASS", "FAIL"))


MP = mpmath.MPContext()
MP.dps = 150


def _extended(formulas):
    """Each is a text, with its value by mpmath. Every value is positive."""

    def one(template, function):
        return formulas.map(lambda x: (template.format(x[0]), function(x[1])))

    def two(template, function):
        return st.builds(
            lambda x, y: (template.format(x[0], y[0]), function(x[1], y[1])), formulas, formulas
        )

    return st.one_of(
        one("sqrt({})", MP.sqrt),
        one("ln(1 + {})", MP.log1p),
        one("({})^-2", lambda x: x**-2),
        two("{} + {}", lambda x, y: x + y),
        two("({})({})", lambda x, y: x * y),
        two("({})/({})", lambda x, y: x / y),
        two("(({}) - ({}))^2 + 1", lambda x, y: (x - y) ** 2 + 1),
    )


@settings(max_examples=150)
@given(st.recursive(st.integers(1, 12).map(lambda n: (str(n), MP.mpf(n))), _extended, max_leaves=6))
def test_a_formula_has_the_value_that_mpmath_gives(formula):
    text, expected = formula
    ends = values.bounds(notation.read(text, 0).value)
    lower, upper = (MP.mpf(end.numerator) / end.denominator / expected - 1 for end in ends)
    assert -1e-60 < lower < 1e-120
    assert -1e-120 < upper < 1e-60
