"""What a program may pass to a policy, and what it gets back."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import flint
import mpmath
import numpy as np
import pytest
import sympy

from exact_linucb import (
    Box,
    DisjointLinUCB,
    InputError,
    Polytope,
    SelfNormalizedLinUCB,
    SharedLinUCB,
    solve,
)

HALF = Fraction(1, 2)


@pytest.mark.parametrize(
    "action",
    [
        [HALF, 2],
        ("1/2", "0x1p1"),
        [Decimal("0.5"), sympy.Integer(2)],
        [sympy.Rational(1, 2), np.int8(2)],
        sympy.Matrix([sympy.Rational(1, 2), 2]),
        *(np.array([0.5, 2], dtype) for dtype in (np.float16, np.float32, np.longdouble, object)),
    ],
    ids=repr,
)
def test_every_kind_of_number_is_read_exactly(action):
    policy = SharedLinUCB(2, alpha=1)
    policy.update(action, np.float32(3))
    assert (policy.V, policy.b) == ([[Fraction(5, 4), 1], [1, 5]], [Fraction(3, 2), 6])


@pytest.mark.parametrize("action", [[2**53 + 1, 0.5], np.array([2**63 + 1, 1], np.uint64)])
def test_large_integers_are_not_rounded(action):
    policy = SharedLinUCB(2, alpha=1)
    policy.update(action, 1)
    assert policy.b[0] == int(action[0])


@pytest.mark.parametrize(
    ("field", "value"),
    [("lam", 0), ("lam", -1), ("delta", 0), ("delta", 1), ("m2", -1), ("noise", "x"), ("L", -1)],
)
def test_inadmissible_settings_are_refused(field, value):
    with pytest.raises(InputError, match=field):
        SelfNormalizedLinUCB(2, **{"delta": 0.1, "m2": 1, field: value})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.update("a", [1], 1), "has 1 features, but the dimension is 2"),
        (lambda p: p.update("a", [1, float("nan")], 1), "not a finite number"),
        (lambda p: p.update("a", [1, 0], float("inf")), "reward"),
        (lambda p: p.update("a", [1, 0], 1j), "reward"),
        (lambda p: p.update("c", [1, 0], 1), "'c' is not one of the arms"),
        (lambda p: p.update("a", [3, 4.00000000000001], 1), "longer than the feature bound"),
        (lambda p: p.update("a", "10", 1), "expected a list"),
        (lambda p: p.select([1, 0], eligible=[]), "must not be empty"),
        (lambda p: p.restore("a", [[1, 0], [0, 0]], [0, 0]), "not positive definite"),
    ],
)
def test_bad_input_changes_nothing(call, message):
    policy = DisjointLinUCB(["a", "b"], 2, alpha=1, L=5)
    policy.update("a", [3, 4], 1)
    before = policy.to_json()
    with pytest.raises(InputError, match=message):
        call(policy)
    assert policy.to_json() == before


def test_an_empty_action_set_is_refused():
    with pytest.raises(InputError, match="empty"):
        SharedLinUCB(2, alpha=1).select([])


def test_a_policy_shares_no_array_with_its_user():
    policy, x = SharedLinUCB(1, alpha=1), np.array([2.0])
    policy.update(x, 1)
    selection = policy.select(x[None])
    x[0], policy.V[0][0] = 100, 7
    assert (policy.V, selection.variance) == ([[5]], [Fraction(4, 5)])


def test_a_run_returns_the_sequence_and_the_terminal_state():
    policy = SelfNormalizedLinUCB(2, delta="1/10", m2=1)
    run = policy.run([[[1, 0], [0, 1]]] * 9, lambda t, A: Fraction(t, 4), horizon=2)
    assert run.sequence == [([1, 0], Fraction(1, 4)), ([0, 1], HALF)]
    assert (run.V, run.theta) == ([[2, 0], [0, 2]], [Fraction(1, 8), Fraction(1, 4)])
    with pytest.raises(InputError, match="only 1 action sets"):
        policy.run([[[1, 0]]], lambda t, A: 1, horizon=2)
    assert policy.V == run.V


def test_a_selector_is_called_once_before_the_reward_and_cannot_change_the_state():
    calls = []

    def selector(view):
        calls.append(("select", view.V[0][0], view.theta[0], view.W[0][0], view.score([2])))
        assert view.radius == 3
        view.V[0][0] = 99
        return [1]

    def reward(t, A):
        calls.append(("pay", t))
        return 1

    assert SharedLinUCB(1, alpha=3).run([selector] * 2, reward).V == [[3]]
    assert calls[:2] == [("select", 1, 0, 1, 6), ("pay", 1)]
    assert calls[2][:4] == ("select", 2, HALF, HALF)
    assert len(calls) == 4


def test_no_point_of_a_polytope_beats_its_selector():
    policy = SelfNormalizedLinUCB(2, delta="1/10", m2=1)
    policy.update([1, 2], 3)
    vertices = np.array([[0, 0], [2, 1], [-1, 2]], dtype=object)
    best = policy.select(Polytope(vertices)).scores[0]
    weights = [[Fraction(x, 6) for x in (i, j, 6 - i - j)] for i in range(7) for j in range(7 - i)]
    assert max(policy.select(np.array(weights) @ vertices).scores) == best


@pytest.mark.parametrize(("lower", "upper"), [([0], [1, 1]), ([1], [0]), ([0] * 17, [1] * 17)])
def test_bad_boxes_are_refused(lower, upper):
    with pytest.raises(InputError, match="box"):
        Box(lower, upper)


def test_jupyter_shows_a_table_and_closed_forms():
    selection = DisjointLinUCB(["<a>", "b"], 2, alpha="1/2").select([1, 1])
    assert "&lt;a&gt;<td>0.000000<td>0.707107<td>0.707107<td>chosen" in selection._repr_html_()
    assert selection.scores["b"]._repr_latex_() == r"$\frac{\sqrt{2}}{2} \approx \text{0.7071068}$"
    assert selection.width._repr_latex_() == r"$\frac{1}{2}$"


def test_solve():
    assert solve([[0, 2], [3, 1]], [1, "3/2"]) == [Fraction(1, 3), HALF]


def test_errors_and_scores_cross_between_processes():
    error = pickle.loads(pickle.dumps(InputError("bad", "reward").at(line=3, source="f")))
    assert str(error) == "f, line 3, reward: bad"
    score = SharedLinUCB(2, alpha=1).select([[1, 1]]).scores[0]
    assert pickle.loads(pickle.dumps(score)).to_sympy() == sympy.sqrt(2)


def test_threads_disturb_neither_each_other_nor_the_users_settings():
    def work(digits):
        policy = SelfNormalizedLinUCB(2, delta="1/10", m2=1)
        for t in range(10):
            policy.update(policy.select([[1, t], [digits, 1]]).action, t)
        return policy.theta, str(policy.rho.evalf(digits)), f"{policy.rho:.{digits}f}"

    with mpmath.workdps(7), flint.ctx.workprec(20), np.errstate(all="raise"):
        alone = list(map(work, range(10, 90, 10)))
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(work, range(10, 90, 10))) == alone
        assert (mpmath.mp.dps, flint.ctx.prec, np.geterr()["under"]) == (7, 20, "raise")
