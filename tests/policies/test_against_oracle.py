"""The three algorithms against sympy and Arb, on inputs made to tie and to break floats."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exact_linucb import DisjointLinUCB, SelfNormalizedLinUCB, SharedLinUCB
from support.histories import alphas, histories, ordinary, rational, scaled, small, updates, widths
from support.oracle import Oracle, maximizers, within

# 6,000 bits tell apart any two unequal scores of these.
moderate = histories((small, ordinary.filter(lambda x: abs(x) > 1e-20), rational), most_d=3)


def one_model(history, width, **options):
    kind = SharedLinUCB if "alpha" in width else SelfNormalizedLinUCB
    return kind(history.d, lam=history.lam, **width, **options)


@given(histories((small, ordinary, rational, scaled)), st.booleans(), st.booleans(), st.data())
def test_the_state_is_sympys(history, literal, ask_every_round, data):
    policy, seen = one_model(history, {"alpha": 1}, literal=literal), data.draw(updates(history))
    for action, reward in seen:
        if ask_every_round:  # this makes the fast state follow its adjugate
            assert policy.W
        policy.update(action, reward)
    oracle = Oracle(history.d, history.lam, seen)
    for name in ("V", "b", "theta", "D", "W"):
        assert getattr(policy, name) == getattr(oracle, name), name
    selection = policy.select(history.vectors)
    moments = list(zip(selection.predicted, selection.variance, strict=True))
    assert moments == [oracle.moments(action) for action in history.vectors]
    assert {type(x) for x in (*policy.theta, *policy.b, *policy.V[0])} == {Fraction}


@settings(max_examples=100)
@given(moderate, widths, st.booleans(), st.data())
def test_choices_ties_and_digits_are_arbs(history, width, literal, data):
    policy, seen = one_model(history, width, literal=literal), data.draw(updates(history))
    for action, reward in seen:
        policy.update(action, reward)
    oracle, selection = Oracle(history.d, history.lam, seen), policy.select(history.vectors)
    scores = [oracle.score(action, **width) for action in history.vectors]
    assert selection.tied == maximizers(scores)
    assert selection.choice == selection.tied[0]
    for places in (3, 40):
        half = Fraction(1, 2 * 10**places) * (1 + Fraction(1, 10**100))
        for score, ball in zip(selection.scores, scores, strict=True):
            assert within(ball, Fraction(score.to_places(places)), half)
        if "delta" in width:
            assert within(oracle.rho(**width), Fraction(selection.rho.to_places(places)), half)


@given(moderate, alphas, st.data())
def test_each_arm_has_its_own_model(history, alpha, data):
    policy = DisjointLinUCB(range(3), history.d, alpha, history.lam)
    oracles = []
    for arm in range(3):
        seen = data.draw(updates(history, 3))
        oracles.append(Oracle(history.d, history.lam, seen))
        for x, reward in seen:
            policy.update(arm, x, reward)
    eligible = sorted(data.draw(st.sets(st.integers(0, 2), min_size=1)))
    for x in history.vectors:
        best = maximizers([oracles[arm].score(x, alpha) for arm in eligible])
        assert policy.select(x, eligible[::-1]).tied == [eligible[i] for i in best]


@settings(max_examples=100)
@given(histories(most_d=3), widths, st.sampled_from(["first", "last"]), st.data())
def test_fast_and_literal_agree_in_every_round(history, width, ties, data):
    fast, literal = (one_model(history, width, ties=ties, literal=x) for x in (False, True))
    for action, reward in [*data.draw(updates(history, 4)), (history.vectors[0], 0)]:
        ours, theirs = fast.select(history.vectors), literal.select(history.vectors)
        assert (ours.choice, ours.tied) == (theirs.choice, theirs.tied)
        for name in ("scores", "bonus"):
            assert [f"{x:.8e}" for x in getattr(ours, name)] == [
                f"{x:.8e}" for x in getattr(theirs, name)
            ]
        fast.update(action, reward)
        literal.update(action, reward)


@pytest.mark.parametrize("width", [{"alpha": 1}, {"delta": 0.1, "m2": 1}])
def test_literal_uses_neither_the_filter_nor_flint(width, monkeypatch):
    for name in ("filter.filter.Filter", "ridge.exact.ExactRidge", "ridge.solver.Solver"):
        monkeypatch.setattr(f"exact_linucb.{name}.__init__", None)
    kind = SharedLinUCB if "alpha" in width else SelfNormalizedLinUCB
    policy = kind(2, **width, literal=True)
    policy.update([1, 0], -1)
    assert policy.select([[1, 0], [0, 1]]).choice == 1
