"""The filter may say that it does not know, and may never be wrong. The kernel is the witness."""

import math
from fractions import Fraction

import numpy as np
import pytest
from flint import ctx
from hypothesis import given, settings
from hypothesis import strategies as st

from exact_linucb import DisjointLinUCB, SelfNormalizedLinUCB, SharedLinUCB
from exact_linucb.ridge.gram import gram
from exact_linucb.ridge.solver import Solver
from support.histories import extreme, histories, ordinary, scaled, updates, widths
from support.oracle import ball


@settings(max_examples=150)
@given(histories(), widths, st.data())
def test_each_online_enclosure_holds_the_exact_value(history, width, data):
    kind = SharedLinUCB if "alpha" in width else SelfNormalizedLinUCB
    fast, literal = (kind(history.d, lam=history.lam, **width, literal=x) for x in (False, True))
    for action, reward in data.draw(updates(history, 5)):
        fast.select(history.vectors[:1])  # so that the update is a rank-one step
        fast.update(action, reward)
        literal.update(action, reward)
    ours, exact = fast.select(history.vectors), literal.select(history.vectors)
    pairs = [(ours.rho, exact.rho)] if "delta" in width else []
    for x, y in zip(ours.scores, exact.scores, strict=True):
        pairs += [(x, y), (x.mean, y.predicted), (x.bonus, y.bonus)]
    for enclosed, value in pairs:
        lower, upper = enclosed.enclosure
        assert not (value < lower or value > upper)


def test_a_selection_keeps_the_bounds_of_its_own_round():
    policy = SharedLinUCB(1, alpha=1)
    for reward in (1e16, 1, -1e16):
        policy.update([1], reward)
    selection = policy.select([[1]])
    policy.restore([[1]], [0])
    policy.select([[1]])
    assert f"{selection.score(0).mean:.3f}" == "0.250"


def test_a_variance_that_overflows_does_not_win_for_that():
    policy = SharedLinUCB(2, alpha=1)
    policy.update([1, 0], 1e150)
    assert policy.select([[0, 1e155], [1e10, 0]]).choice == 1  # 1e155 against 5e159


def test_the_online_filter_stays_sound_and_tight_over_a_long_run():
    rng, policy = np.random.default_rng(3), SelfNormalizedLinUCB(3, lam=0.1, delta=0.1, m2=1)
    for t in range(700):
        selection = policy.select(actions := rng.normal(size=(3, 3)) + 5)
        if t % 9 == 0:
            for score in selection.scores:
                (lower, upper), (least, most) = score.enclosure, score.bounds(200)
                assert lower <= least <= most <= upper < lower + 1e-7
        policy.update(actions[selection.choice], rng.normal())


@pytest.mark.parametrize("one_hot", [False, True])
def test_ordinary_and_tie_heavy_rounds_seldom_need_big_numbers(one_hot, monkeypatch):
    solves, moments = [], Solver.moments
    monkeypatch.setattr(Solver, "moments", lambda *a: solves.append(1) or moments(*a))
    rng, policy = np.random.default_rng(4), DisjointLinUCB(range(20), 5, alpha=1)
    for _ in range(500):
        x = np.eye(5)[rng.integers(5)] if one_hot else rng.normal(size=5)
        policy.update(policy.select(x).choice, x, int(rng.random() < 0.02))
    assert len(solves) < 25


@given(st.sampled_from([ordinary, scaled, extreme]), st.integers(1, 12), st.data())
def test_sums_in_bulk_are_exact(number, count, data):
    rows = [[data.draw(number) for _ in range(3)] for _ in range(count)]
    exact = np.array([[Fraction(x) for x in row] for row in rows])
    G = gram(np.array(rows))
    assert (G.integers == exact.T @ exact * G.denominator).all()


def test_sums_of_many_full_limbs_are_exact():
    x, count = math.nextafter(1, 0), 20_001
    G = gram(np.full((count, 1), x))
    assert Fraction(G.integers[0, 0], G.denominator) == count * Fraction(x) ** 2


@given(st.floats(1, 1e300), st.floats(0, 700))
def test_log_and_exp_are_as_good_as_assumed(x, y):
    with ctx.workprec(200):
        for value, exact in (
            (np.log([x] * 9)[0], ball(x).log()),
            (np.exp([y] * 9)[0], ball(y).exp()),
        ):
            assert abs(exact - float(value)) <= exact * 2.0**-50
        assert abs(ball(y).log1p() - math.log1p(y)) <= ball(y).log1p() * 2.0**-50 + 2.0**-1000
