"""A long discounted log is judged on rounded sums. That must not cost it its verdict."""

from fractions import Fraction

import numpy as np
import pytest

from exact_linucb import PrecisionError, audit
from exact_linucb.auditing.integers import model_of_ridge
from exact_linucb.events.kinds import EVERY_MODEL, Scale
from exact_linucb.ridge.models import Models
from support.variant_logs import by_filter, found


@pytest.fixture(params=[False, True], ids=["judge", "filter"])
def judge(request, monkeypatch):
    if request.param:
        return lambda log: by_filter(log, monkeypatch)
    return lambda log: audit(log, diagnose=False, proved=True)


def forgetful_log(offers, discount, inverse=np.linalg.inv):
    """A float64 port that discounts the whole of V."""
    rng, V, b = np.random.default_rng(0), np.eye(3), np.zeros(3)
    log = [{"algorithm": "shared", "alpha": 1, "discount": discount, "discount_lambda": True}]
    for A in offers:
        W = inverse(V)
        scores = A @ W @ b + np.sqrt(abs((A @ W * A).sum(1)))
        k, reward = int(scores.argmax()), rng.normal()
        log.append({"actions": A, "choice": k, "reward": reward, "scores": scores})
        V, b = discount * V + np.outer(A[k], A[k]), discount * b + reward * A[k]
    return log


def test_a_feature_that_first_appears_once_lambda_has_all_but_vanished(judge):
    offers = np.random.default_rng(1).normal(size=(295, 2, 3))
    offers[:-1, :, 2] = 0  # until V's last entry is 1e-294
    log = forgetful_log(offers, 0.1)
    assert judge(log).checked == {"choices": 295, "values": 590}
    log[-1]["scores"] *= 1.001
    assert found(judge(log)) == [(295, "wrong-value")]


def collinear_log():
    """V's least eigenvalue ends at 1e-600 of its largest, and the port hides that with pinv."""
    offers = np.random.default_rng(2).normal(size=(100, 2, 3))
    offers[:, :, 2] = offers[:, :, 1]
    offers[3, 1, 2] += 1e-3
    offers[3, 0] *= 1e3
    return forgetful_log(offers, 1e-6, np.linalg.pinv)


def test_rounds_that_cannot_be_settled_do_not_cost_a_fail(judge):
    report = judge(collinear_log())
    assert (report.verdict, report.rounds) == ("fail", 100)
    assert report.coverage["judged"] < 100


def test_rounds_that_cannot_be_settled_are_no_pass(judge):
    first, *lines = collinear_log()
    lines[1:-1] = [line | {"scores": None, "forced": True} for line in lines[1:-1]]
    with pytest.raises(PrecisionError, match="still open"):
        judge([first, *lines])


def test_a_number_that_is_exactly_halfway_gets_its_digits(judge):
    # An arm that is never updated keeps V = I, so on [1] it scores alpha plus its offset.
    first = {"algorithm": "disjoint", "alpha": 0.5, "arms": ["a", "b", "c"], "discount": 0.9}
    warm = [{"context": [0.3], "choice": "a", "reward": 1, "forced": True}] * 100
    last = {"contexts": {"b": [1], "c": [1.0625]}, "choice": "b", "scores": {"b": 0.8125}}
    report = judge([first, *warm, last])
    gaps = [finding.gap for finding in report.findings]
    assert gaps in (["0.312", "0.0312"], ["0.3125", "0.03125"])
    assert str(report.closest_call.margin) == gaps[1]


@pytest.mark.parametrize("with_lambda", [False, True])
@pytest.mark.parametrize("factor", [Fraction(0.9), Fraction(1, 3), Fraction(1e-5)], ids=float)
@pytest.mark.parametrize("scales", [(1, 1, 1), (1e100, 1e-100, 0), (1, 0, 1e-200)], ids=str)
def test_rounded_sums_are_within_the_error_that_the_judge_is_told(with_lambda, factor, scales):
    rng, lam = np.random.default_rng(3), Fraction(0.1)
    models = Models(2, lam, may_round=True)
    prior = np.diag(np.array([lam, lam, 0], object))
    G = prior
    for t in range(1, 61):
        row, w = rng.normal(size=3) * scales, rng.random()
        for _ in range(rng.integers(3)):
            models.scale(Scale(EVERY_MODEL, factor, with_lambda))
            G = G * factor + (0 if with_lambda else (1 - factor) * prior)
        models.update(0, row[None], np.array([w]))
        exact = np.array([Fraction(x) for x in row])
        G = G + Fraction(w) * np.outer(exact, exact)
        if t in (5, 6, 7, 45, 60):
            V, b, b_error = model_of_ridge(models[0]).sums
            assert abs(G[:2, :2] * V.unit - np.array(V.rows, object)).max() <= V.error
            assert abs(G[:2, 2] * b.unit - np.array(b.entries, object)).max() <= b_error
            p, q, r = G[0, 0] * V.unit - V.floor, G[1, 1] * V.unit - V.floor, G[0, 1] * V.unit
            assert p >= 0 and q >= 0 and p * q >= r * r
