"""Inputs on which a naive reference goes wrong. Their answers come from elsewhere."""

import json
import math
from fractions import Fraction

import numpy as np
import pytest
import sympy

from exact_linucb import (
    Box,
    DisjointLinUCB,
    InputError,
    Real,
    SelfNormalizedLinUCB,
    SharedLinUCB,
    SingularMatrixError,
    gauss_jordan,
)

E1, E2 = [1, 0], [0, 1]


@pytest.fixture(params=[False, True], ids=["fast", "literal"])
def literal(request):
    return request.param


def test_the_hand_derivation(literal):
    policy = DisjointLinUCB(["a", "b"], dimension=2, alpha="1/2", literal=literal)
    first = policy.select(E1)
    assert (first.choice, first.scores) == ("a", {"a": Fraction(1, 2), "b": Fraction(1, 2)})
    policy.update("a", E1, reward=1)
    second = policy.select(E1)
    assert (policy.V["a"], policy.b["a"]) == ([[2, 0], [0, 1]], [1, 0])
    assert second.predicted == {"a": Fraction(1, 2), "b": 0}
    assert (f"{second.bonus['a']:.6f}", f"{second.scores['a']:.6f}") == ("0.353553", "0.853553")
    assert second.scores["a"].to_sympy() == sympy.Rational(1, 2) + sympy.sqrt(2) / 4
    assert second.bonus["a"] == sympy.sqrt(2) / 4
    assert first.scores["a"] == Fraction(1, 2)  # asked after the update, and still its own


@pytest.mark.parametrize(("ties", "choice"), [("first", "a"), ("last", "b")])
def test_unlike_arms_tie_at_seven_ninths(literal, ties, choice):
    policy = DisjointLinUCB(["a", "b"], 1, alpha=1, ties=ties, literal=literal)
    for arm, pulls, wins in (("a", 8, 4), ("b", 35, 22)):
        for t in range(pulls):
            policy.update(arm, [1], int(t < wins))
    selection = policy.select([1])
    assert (selection.choice, selection.tied) == (choice, ["a", "b"])
    assert selection.scores["a"] == selection.scores["b"] == Fraction(7, 9)


@pytest.mark.parametrize("tiny", ["1e-30", "1e-200", 1e-200])
def test_a_tiny_feature_breaks_a_tie(literal, tiny):
    for policy in (
        SharedLinUCB(2, alpha=1, literal=literal),
        SelfNormalizedLinUCB(2, delta="1/10", m2=1, literal=literal),
    ):
        selection = policy.select([E1, [1, tiny]])
        assert selection.tied == [1]
        assert selection.scores[1] > selection.scores[0]


@pytest.mark.parametrize(("read", "tied"), [(str, ["a", "b"]), (float, ["b"]), (np.float32, ["a"])])
def test_the_reading_of_numbers_decides(literal, read, tied):
    policy = DisjointLinUCB(["a", "b"], 1, alpha=1, literal=literal)
    for arm, reward in (("a", "0.3"), ("a", "0"), ("b", "0.1"), ("b", "0.2")):
        policy.update(arm, [1], read(reward))
    assert policy.select([1]).tied == tied


def test_the_order_of_updates_does_not_matter(literal):
    policy = DisjointLinUCB(["a", "b"], 2, alpha=1, literal=literal)
    for arm, x in (("a", E1), ("a", [1, 1]), ("b", [1, 1]), ("b", E1)):
        policy.update(arm, x, 0)
    selection = policy.select([1, 1])
    assert selection.tied == ["a", "b"]
    assert selection.variance == {"a": Fraction(3, 5), "b": Fraction(3, 5)}


def test_a_tie_under_the_clamp(literal):
    policy = SelfNormalizedLinUCB(2, delta="9/10", m2="1/10", literal=literal)
    policy.update(["3/4", 0], "5/12")
    selection = policy.select([E1, E2])
    assert (selection.beta, selection.scores, selection.tied) == (1, [1, 1], [0, 1])
    assert selection.rho < 1


@pytest.mark.parametrize(
    ("delta", "excess"), [("0.8824969025845954", "6.5e-18"), ("0.8824969025845955", "-2.2e-16")]
)
def test_the_edge_of_the_clamp(literal, delta, excess):
    policy = SelfNormalizedLinUCB(1, delta=delta, m2="1/2", literal=literal)
    assert f"{policy.select([[1]]).rho - 1:.1e}" == excess
    assert (policy.beta == 1) == excess.startswith("-")


@pytest.mark.parametrize(("last", "choice", "lead"), [("4", 1, "4.2e-56"), ("5", 0, "8.5e-57")])
def test_a_choice_in_the_56th_digit(literal, last, choice, lead):
    policy = SelfNormalizedLinUCB(2, delta="1/10", m2=1, literal=literal)
    policy.update(E1, "1.934154002192176516768407731931444825719090841515675229" + last)
    selection = policy.select([E1, E2])
    assert selection.tied == [choice]
    assert f"{selection.scores[choice] - selection.scores[1 - choice]:.1e}" == lead


def test_the_radius_uses_the_determinant_from_before_the_round(literal):
    policy = SelfNormalizedLinUCB(2, delta="1/10", m2=1, literal=literal)
    assert f"{policy.select([E1]).rho:.9f}" == "3.145966026"
    policy.update(E1, 0)
    assert f"{policy.select([E1]).rho:.9f}" == f"{policy.rho:.9f}" == "3.301807413"


def test_the_best_corner_of_a_box_is_not_the_sign_of_theta(literal):
    policy = SharedLinUCB(2, alpha=1, literal=literal)
    policy.update([1, 1], "1/2")
    selection = policy.select(Box([-1, -1], [1, 1]))
    assert selection.action == [-1, 1]
    assert selection.scores[0].to_sympy() == sympy.sqrt(2)
    assert f"{policy.select([[1, 1]]).scores[0]:.4f}" == "1.1498"


@pytest.mark.parametrize(
    ("M", "D"),
    [
        ([[0, 1], [1, 0]], -1),
        ([[1, 1, 0], [1, 1, 1], [0, 1, 1]], -1),
        ([[0, 1, 0], [0, 0, 1], [1, 0, 0]], 1),
    ],
)
def test_the_row_procedure_keeps_its_sign(M, D):
    assert gauss_jordan(M) == (sympy.Matrix(M).inv().tolist(), D)


def test_the_row_procedure_fails_on_a_singular_matrix():
    with pytest.raises(SingularMatrixError):
        gauss_jordan([[1, 1], [1, 1]])


def test_minus_the_identity_is_refused_although_its_determinant_is_1():
    snapshot = json.loads(SharedLinUCB(2, alpha=1).to_json())
    snapshot["models"][0]["V"] = [["-1", "0"], ["0", "-1"]]
    with pytest.raises(InputError, match="not positive definite"):
        SharedLinUCB.from_json(json.dumps(snapshot))


def test_halves_round_to_even_and_not_through_a_float():
    assert (f"{Real.of('1/128'):.6f}", f"{Real.of('3/40'):.2f}") == ("0.007812", "0.08")


def test_values_past_pythons_limit_on_digits(literal):
    policy = SharedLinUCB(8, alpha=1, literal=literal)
    for action in np.eye(8) * 1e-300:
        policy.update(action, 1)
    assert (1 + Fraction(1e-300) ** 2) ** 8 == policy.D
    assert min(map(len, (str(policy.D), repr(policy.D), f"{policy.D}"))) > 2 * 4300
    assert SharedLinUCB.from_json(policy.to_json()).D == policy.D


def test_the_radius_is_finite_where_a_float_determinant_is_0():
    policy = SelfNormalizedLinUCB(64, lam="1e-6", delta="1/10", m2=1)
    policy.update(np.eye(64)[0], 1)
    expected = 1e-3 + math.sqrt(2 * math.log(10) + math.log(1_000_001))
    assert float(policy.select(np.eye(64)).rho) == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize(
    ("updates", "context", "score"),
    [
        ([([True], 1)] * 3, [True], "1.250000"),
        ([(np.array([4000000000]), 1)], np.array([4000000000]), "2.000000"),
        ([([1e8, 1e8], 1)], [1e8, 1e8], "2.000000"),
        ([([1, 2], 1)], [1, 2], "1.746204"),
        ([([1, 1.7e9], 0), ([1, 1.7e9 + 60], 0)], [1, 1.7e9 + 120], "0.707107"),
        ([([1, 1.7e9], 1)], [1, 1.7e9 + 120], "2.000000"),
    ],
)
def test_inputs_that_break_real_libraries(literal, updates, context, score):
    policy = DisjointLinUCB(["a"], len(context), alpha=1, literal=literal)
    for x, reward in updates:
        policy.update("a", x, reward)
    assert f"{policy.select(context).scores['a']:.6f}" == score


@pytest.mark.parametrize(
    ("updates", "tied"),
    [
        ([("a", E1, 1), ("a", E2, 5), ("b", E1, 1)], ["a", "b"]),
        ([("a", E1, 1), ("b", E1, 1 + 2**-52)], ["b"]),
        ([("a", E1, 0), ("b", [1, 2**-40], 0)], ["b"]),  # the same V_00 and b_0, and a larger W_00
    ],
)
def test_one_hot_ties_are_exact(literal, updates, tied):
    policy = DisjointLinUCB(["a", "b"], 2, alpha=1, literal=literal)
    for update in updates:
        policy.update(*update)
    assert policy.select(E1).tied == tied
