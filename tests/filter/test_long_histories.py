"""On long and harsh histories, the filter may say that it does not know, and may never be wrong.

The witness is a port in Arb's balls.
"""

from functools import cache

import numpy as np
import pytest
from flint import ctx

from exact_linucb import audit
from exact_linucb.auditing.segment import Timeline
from exact_linucb.auditing.tally import Filters
from exact_linucb.filter import loop
from exact_linucb.filter.compiling import Loop
from exact_linucb.logs.log import open_log
from support.harsh_logs import BITS, HarshWorld, with_scores
from support.variant_logs import by_filter, gist, variant
from support.variant_policies import follow_event, policy_for, select, updates_of
from support.variant_ports import Fractions, VariantPort

ROWS = (loop.PREDICTED, loop.ROOT, loop.BONUS, loop.SCORE, loop.RHO)
KINDS = {
    "weights": variant("disjoint", "contexts", "weight"),
    "still": variant("disjoint", batch=40),
    "large": variant("hybrid", arms=list("abcdefghijk")),
    "radius": variant("self-normalized"),
    "window": variant("self-normalized", "weight", window=4),
    "discount": variant("self-normalized", discount=0.99),
    "discounted lambda": variant("shared", discount=0.9, discount_lambda=True),
    "events": variant("disjoint", "discount", "restore", "reset", "add", "remove", "offsets"),
}
# The kind, the features, the rewards, lambda, and the least share of enclosures that are finite.
HISTORIES = [
    ("weights", "timestamps", "ordinary", 0.5, 0.9),
    ("weights", "repeated", "cancelling", 0.1, 1),
    ("weights", "tiny", "tiny", 1e-30, 1),
    ("weights", "rationals", "rationals", 0.1, 1),
    ("weights", "huge", "huge", 1e-6, 0),
    ("still", "ordinary", "cancelling", 0.1, 1),
    ("still", "nearly collinear", "ordinary", 0.5, 1),
    ("still", "scales", "huge", 0.5, 1),
    ("still", "tiny", "ordinary", 1e-6, 1),
    ("still", "rationals", "rationals", 0.1, 1),
    ("large", "timestamps", "rare", 0.5, 0.9),
    ("radius", "collinear", "rare", 1e-6, 0.9),
    ("radius", "nearly collinear", "ordinary", 0.5, 0.9),
    ("radius", "scales", "huge", 0.5, 0.9),
    ("window", "ordinary", "cancelling", 0.1, 1),
    ("window", "spikes", "ordinary", 0.5, 0),
    ("window", "timestamps", "rare", 1e-30, 0),
    ("window", "collinear", "ordinary", 1e-30, 0),
    ("discount", "timestamps", "ordinary", 0.5, 0.9),
    ("discount", "repeated", "rare", 1e-6, 0.9),
    ("discounted lambda", "seldom excited", "ordinary", 1, 0.9),
    ("discounted lambda", "collinear", "ordinary", 1, 0),
    ("discounted lambda", "tiny", "ordinary", 1, 0),
    ("events", "ordinary", "ordinary", 0.5, 1),
    ("events", "spikes", "cancelling", 0.5, 0),
    ("events", "rationals", "rationals", 0.5, 1),
]


@cache
def played(history, rounds):
    kind, features, rewards, lam, _ = history
    settings = {"arithmetic": "exact" if features == "rationals" else "float64", "lambda": lam}
    with ctx.workprec(BITS):
        world = HarshWorld(KINDS[kind], features, rewards, every=rounds // 8, **settings)
        return world.log(rounds), world.exact


def enclosures(log):
    """Each round's number, and the filter's output for its options."""
    with open_log(log) as source, np.errstate(all="ignore"):
        timeline, filters = Timeline(source.settings), Filters()
        for segment in map(timeline.segment, source.blocks()):
            output, decisions = filters.enclose(segment), segment.events.decisions
            for i, number in enumerate(decisions.numbers.tolist()):
                yield number, output[:, decisions.options.of_decision(i)]


def check_enclosures(log, exact):
    """Return the share of them that claim something."""
    claims = []
    with ctx.workprec(BITS):
        for number, output in enclosures(log):
            for column, values in zip(output.T, exact.get(number, {}).values(), strict=False):
                for row, x in zip(ROWS, values, strict=False):
                    middle, error = column[row : row + 2].tolist()
                    claims.append(np.isfinite([middle, error]).all())
                    assert x.is_finite()
                    assert not (claims[-1] and abs(x - middle) > error), (number, row)
    return np.mean(claims)


def name(history):
    return ", ".join(map(str, history[:4]))


@pytest.mark.parametrize("history", HISTORIES, ids=name)
def test_the_compiled_filter_encloses_each_value(history, monkeypatch):
    monkeypatch.setattr("exact_linucb.filter.compiling._WORK_OF_LOADING", -1)
    rounds = 400 if history[0] in ("window", "events", "large") else 2400
    assert check_enclosures(*played(history, rounds)) >= history[-1]


@pytest.mark.parametrize("history", HISTORIES, ids=name)
def test_the_plain_filter_encloses_each_value(history, monkeypatch):
    monkeypatch.setattr(Loop, "for_work", lambda self, work: self.plain)
    assert check_enclosures(*played(history, 64)) > 0


@pytest.mark.parametrize("history", HISTORIES, ids=name)
def test_the_filter_and_the_judge_give_one_report(history, monkeypatch):
    log = with_scores(*played(history, 64))
    flags = {"arithmetic": "float64", "allow_large_errors": True}
    report = audit(log, diagnose=False, proved=True, **flags)
    assert report.counts["wrong-value"] == 0 < report.checked["values"]
    assert gist(by_filter(log, monkeypatch, **flags)) == gist(report)


@pytest.mark.parametrize("history", HISTORIES, ids=name)
def test_a_policys_filter_encloses_each_value(history):
    (first, *lines), exact = played(history, 200)
    policy, port, number = policy_for(first), VariantPort(first, Fractions()), 0
    for line in lines:
        if "event" in line:
            follow_event(policy, line)
            port.follow(line)  # it only names the features, so it needs no updates
            continue
        selection, number = select(policy, line), number + 1
        with ctx.workprec(BITS):
            for option, values in exact.get(number, {}).items():
                score = selection.scores[option]
                for real, x in zip(
                    (score.mean, score.root, score.bonus, score), values, strict=False
                ):
                    assert not (x < real.enclosure[0] or x > real.enclosure[1]), number
        for arguments in updates_of(port, line):
            policy.update(*arguments)


@pytest.mark.parametrize("noise", [1e-12, 1e-6, 1e-2])
def test_nothing_is_assumed_of_the_guess_of_W(noise, monkeypatch):
    rng, invert = np.random.default_rng(0), loop.invert

    def spoilt(L, M, W):
        invert(L, M, W)
        W *= 1 + noise * rng.normal(size=W.shape)

    monkeypatch.setattr(Loop, "for_work", lambda self, work: self.plain)
    monkeypatch.setattr(loop, "invert", spoilt)
    assert check_enclosures(*played(("radius", "ordinary", "ordinary", 0.5, 0), 64)) > 0.5
