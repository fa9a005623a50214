"""The report is the same by the filter or by the kernel, and however the log is split."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exact_linucb import InputError, audit, run
from exact_linucb.ridge.solver import Solver
from support.files import LOGS, command, json_lines
from support.histories import histories, ordinary, scaled, small, widths
from support.numpy_ports import ALGORITHMS, play, random_log, settings_for


@st.composite
def logs(draw):
    """Any choices at all, with scores that are right, nearly right, wrong or missing."""
    history, first = draw(histories(most_d=3) | histories((small, ordinary, scaled))), draw(widths)
    by_arm, vector = "alpha" in first and draw(st.booleans()), st.sampled_from(history.vectors)
    algorithm = "disjoint" if by_arm else "shared" if "alpha" in first else "self-normalized"
    first |= {"algorithm": algorithm, "lambda": history.lam, "arms": [0, 1, 2] if by_arm else None}
    first["arithmetic"] = draw(st.sampled_from(["float64", "float64", "exact"]))
    offer = {"context": vector} if by_arm else {"actions": st.lists(vector, min_size=3, max_size=3)}
    line = offer | {"choice": st.integers(0, 2), "reward": st.sampled_from(history.rewards)}
    lines = draw(st.lists(st.fixed_dictionaries(line), min_size=1, max_size=5))
    for line, exact in zip(lines, run([first, *lines])[1:], strict=True):
        factor = draw(st.sampled_from([None, 1, 1, 1 + 1e-11, 1 + 1e-6, 2]))
        scores = exact["scores"].values() if by_arm else exact["scores"]
        line["scores"] = factor and [float(x) * factor for x in scores]
    rounding = draw(st.sampled_from([{}, {}, {"decimals": 8}, {"input_decimals": 8}]))
    return [first | rounding | {"ties": draw(st.sampled_from(["first", "last"]))}, *lines]


def outcome(log, **options):
    try:
        return audit(log, diagnose=False, **options).as_json()
    except InputError as error:
        return str(error)


@settings(max_examples=120)
@given(logs())
def test_fast_and_literal_agree_on_every_finding(log):
    assert outcome(log) == outcome(log, literal=True)


def test_fast_and_literal_agree_on_a_real_log():
    log = LOGS / "coba-iris-choices-only.jsonl"
    assert outcome(log) == outcome(log, literal=True)


def troubled_log(algorithm):
    """Rewards come 25 rounds late, which the port did not know: most rounds are wrong."""
    first, *lines = random_log(algorithm, 300, seed=5)
    log = [first]
    for t, line in enumerate(lines):
        log.append(line | {"reward": None, "id": t} if t > 100 else line)
        if t > 125:
            log.append({"id": t - 25, "reward": lines[t - 25]["reward"]})
    return log


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_split_does_not_matter(algorithm, tmp_path, monkeypatch):
    (path := tmp_path / "log.jsonl").write_text(json_lines(troubled_log(algorithm)))
    whole = outcome(path)
    assert whole["findings"][0]["round"] == 103
    for chunk in (700, 9001):
        monkeypatch.setattr("exact_linucb.logs.stream.CHUNK", chunk)
        with ThreadPoolExecutor(3) as threads:
            assert outcome(path, executor=threads) == whole


def test_a_dask_cluster_gives_the_same_report():
    distributed = pytest.importorskip("distributed")
    log = random_log("self-normalized", 1500)
    log[1400]["scores"][0] += 1
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **local) as cluster, cluster.get_client() as client:
        shared = outcome(log, executor=client.get_executor())
    assert shared == outcome(log)
    assert [finding["round"] for finding in shared["findings"]] == [1400]


def test_jobs_give_the_same_report(tmp_path):
    first, *lines = troubled_log("shared")[:100]
    (path := tmp_path / "log.jsonl").write_text(json_lines([first, *lines * 200]))
    one, two = (command("audit", path, "--jobs", jobs) for jobs in (1, 2))
    assert (one.returncode, one.stdout) == (two.returncode, two.stdout)
    assert one.stdout.startswith("FAIL: first at round 100 of 19,800")
    # Each repeat of the lines starts from untrained models, and a report lists only so many.
    assert one.stdout.count("  reset: ") == 20
    assert one.stdout.count("First wrong-value") == 1


@pytest.mark.parametrize("alpha", [0, 1])
@pytest.mark.parametrize("kind", ["normal", "one-hot"])
@pytest.mark.parametrize("algorithm", ["disjoint", "shared"])
def test_logs_full_of_ties_seldom_need_big_numbers(algorithm, kind, alpha, monkeypatch):
    rng, solves, moments = np.random.default_rng(6), [], Solver.moments
    shape = (1000,) if algorithm == "disjoint" else (1000, 12)
    offers = (
        np.eye(6)[rng.integers(6, size=shape)] if kind == "one-hot" else rng.random((*shape, 6))
    )
    log = play(settings_for(algorithm, 12, alpha=alpha), offers, lambda t, *_: t % 400 == 399)
    monkeypatch.setattr(Solver, "moments", lambda *a: solves.append(1) or moments(*a))
    assert audit(log, ties="any")
    assert len(solves) < 50
