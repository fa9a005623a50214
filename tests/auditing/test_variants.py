"""Each variant, played by a port written from the formulas: no false alarm, no fault missed."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from exact_linucb import InputError, audit
from support.files import json_lines
from support.numpy_ports import Port
from support.variant_logs import (
    VARIANTS,
    by_filter,
    combination,
    float_log,
    found,
    gist,
    rounds_of,
    variant,
)
from support.variant_ports import listed

SHARED = {"algorithm": "shared", "alpha": 1}
each_variant = pytest.mark.parametrize("kind", VARIANTS, ids=str)


def raise_first_score(line, by):
    if "scores" in line:
        line["scores"][listed(line["choice"])[0]] += by
    elif isinstance(line["score"], list):
        line["score"][0] += by
    else:
        line["score"] += by


@each_variant
@pytest.mark.parametrize(("arithmetic", "error"), [("float64", 1e-8), ("float32", 1e-2)])
def test_only_the_one_wrong_score_is_found(kind, arithmetic, error, monkeypatch):
    log = float_log(kind, 30, arithmetic)
    raise_first_score(rounds_of(log)[24], error)
    short, long = audit(log, diagnose=False), by_filter(log, monkeypatch)
    assert found(short) == [(25, "wrong-value")]
    assert float(short.findings[0].gap) == pytest.approx(error, rel=0.01)
    assert short.checked["values"] >= 30
    assert gist(long) == gist(short)


@each_variant
def test_a_log_full_of_ties_passes_with_its_choices_alone(kind, monkeypatch):
    log = float_log(kind, 20, seed=1, grain=1)
    log = [{name: x for name, x in line.items() if "score" not in name} for line in log]
    short = audit(log, diagnose=False)
    assert found(short) == []
    assert gist(by_filter(log, monkeypatch)) == gist(short)


@each_variant
def test_blocks_and_workers_do_not_change_the_report(kind, tmp_path, monkeypatch):
    log = float_log(kind, 20, seed=2)
    raise_first_score(rounds_of(log)[17], 0.5)
    (path := tmp_path / "log.jsonl").write_text(json_lines(log))
    whole = audit(path, diagnose=False)
    assert found(whole) == [(18, "wrong-value")]
    monkeypatch.setattr("exact_linucb.logs.stream.CHUNK", 900)
    assert gist(by_filter(path, monkeypatch)) == gist(whole)
    with ThreadPoolExecutor(2) as threads:
        assert gist(audit(path, diagnose=False, executor=threads)) == gist(whole)
        assert gist(by_filter(path, monkeypatch, executor=threads)) == gist(whole)


@pytest.mark.parametrize(
    ("kind", "is_compared"),
    [
        (variant("disjoint", "weight", discount=0.99), True),
        (variant("disjoint", "late", discount=0.9, discount_models="updated"), False),
        (variant("disjoint", "eligible", batch=50), True),
        (variant("shared", discount=0.95, discount_lambda=True), False),
        (variant("self-normalized", "slate", window=6), False),
        (variant("hybrid", "offsets", discount=0.999), False),
    ],
    ids=str,
)
@pytest.mark.parametrize(("arithmetic", "error"), [("float64", 1e-5), ("float32", 1e-2)])
def test_a_wrong_score_late_in_a_long_log(kind, is_compared, arithmetic, error, monkeypatch):
    log = float_log(kind, 1100, arithmetic)
    raise_first_score(rounds_of(log)[1079], error)
    report = by_filter(log, monkeypatch)
    assert found(report) == [(1080, "wrong-value")]
    assert float(report.findings[0].gap) == pytest.approx(error, rel=0.01)
    if is_compared and arithmetic == "float64":
        assert gist(audit(log, diagnose=False, proved=True)) == gist(report)


def borderline_log(seed):
    """Ties, scores a few roundings off, missing and broken ones, under any allowance."""
    rng = np.random.default_rng(seed)

    def one_of(*items):
        return items[rng.integers(len(items))]

    arithmetic, u = one_of(("float64", 2.0**-53), ("float32", 2.0**-24))
    first, *lines = float_log(combination(seed), 12, arithmetic, seed, one_of(1, 1, 0.5, None))
    first = first | {"ties": one_of("first", "last", "any"), "missing_reward": "skip"}
    first |= one_of({}, {}, {"decimals": 3}, {"input_decimals": 6}, {"arithmetic": "exact"})
    first |= one_of({}, {}, {"alpha": 0}, {"tolerance": 0})
    share_without_scores = one_of(0.2, 1)
    for line in rounds_of(lines):
        if rng.random() < share_without_scores:
            line.update(scores=None, score=None)
        elif "scores" in line and rng.integers(2):
            option = one_of(*line["scores"]) if "arms" in first else one_of(0, 1, 2)
            line["scores"][option] += one_of(u, -u, 60 * u, 300 * u, 1e4 * u, 1e-3, np.nan)
        if "eligible" in line and rng.random() < 0.1:
            del line["eligible"][0]
    return [first, *lines]


@pytest.mark.parametrize("seed", range(100, 220))
def test_the_filter_sorts_borderline_rounds_as_the_judge_does(seed, monkeypatch):
    def outcome(job):
        try:
            report = job(borderline_log(seed), allow_large_errors=True)
        except InputError as error:
            return str(error)
        return report.counts, report.findings, report.closest_call

    by_judge = outcome(lambda log, **flags: audit(log, diagnose=False, **flags))
    assert outcome(lambda log, **flags: by_filter(log, monkeypatch, **flags)) == by_judge


@pytest.mark.parametrize("arithmetic", ["float64", "float32"])
def test_a_port_goes_on_from_a_checkpoint_whose_sums_were_rounded(arithmetic, monkeypatch):
    rng, port = np.random.default_rng(0), Port(SHARED | {"arithmetic": arithmetic}, 3)
    log = [port.settings]
    for t in range(340):
        x = rng.random((2, 1))
        actions = np.hstack([x, 3 * x, 1 - x]).astype(
            arithmetic
        )  # V - lambda I is all but singular
        scores, reward = port.values(actions)["scores"], float(rng.random() < 0.3)
        if t == 300:
            log.append(
                {"event": "restore", "V": port.models[0].V.tolist(), "b": port.models[0].b.tolist()}
            )
        choice = int(np.argmax(scores))
        if t >= 300:
            log.append({"actions": actions, "choice": choice, "reward": reward, "scores": scores})
        port.update(choice, actions, reward)
    report = audit(log, diagnose=False)
    assert (found(report), report.checked) == ([], {"choices": 40, "values": 80})
    assert gist(by_filter(log, monkeypatch)) == gist(report)
