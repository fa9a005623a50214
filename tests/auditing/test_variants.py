"""Each variant, played by a port written from the formulas: no false alarm, no fault missed."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from exact_linucb import audit
from support.files import json_lines
from support.variant_logs import VARIANTS, by_filter, float_log, found, gist, rounds_of
from support.variant_ports import listed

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
