"""Which logs go through the proved judge, and what the others need in order to run."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import exact_linucb
from exact_linucb import InputError, audit
from support.files import COMMAND, LOGS, command, json_lines
from support.numpy_ports import ALGORITHMS, random_log
from support.variant_logs import by_filter, float_log, found, gist, rounds_of, variant

BUSY = variant("disjoint", "late", "weight", "add", "restore", "slate", discount=0.9)


def modules_loaded_by(*words):
    done = subprocess.run([sys.executable, "-X", "importtime", *words], capture_output=True)
    assert done.returncode in (0, 1) and b"Traceback" not in done.stderr
    return {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}


@pytest.mark.parametrize("name", ["mabwiser-wine.jsonl", "numpy-diabetes-faulty.jsonl"])
def test_a_short_log_does_not_load_numba(name):
    loaded = modules_loaded_by(*COMMAND[1:], "audit", LOGS / name)
    assert "exact_linucb.kernel.judge" in loaded
    assert "numba" not in loaded


def test_a_policys_first_rounds_do_not_load_numba():
    program = """from exact_linucb import DisjointLinUCB
policy = DisjointLinUCB("a b c".split(), 3, alpha=1)
for t in range(50):
    policy.update(policy.select([1, t / 50, -0.3]).choice, [1, t / 50, -0.3], t % 2)
"""
    assert "numba" not in modules_loaded_by("-c", program)


def test_the_filter_compiles_where_no_cache_can_be_written(tmp_path):
    # A file in a folder's place stops even root from writing there.
    package = tmp_path / "site" / "exact_linucb"
    shutil.copytree(
        Path(exact_linucb.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    for folder in [x for x in package.rglob("*") if x.is_dir()]:
        (folder / "__pycache__").touch()
    (home := tmp_path / "home").touch()
    program = """import sys, exact_linucb as package
policy = package.SharedLinUCB(100, alpha=1)
print(policy.select([[k] * 100 for k in range(1000)]).choice, "numba" in sys.modules)
print(package.__file__)
"""
    kept = {name: x for name, x in os.environ.items() if not name.startswith(("NUMBA", "XDG"))}
    done = subprocess.run(
        [sys.executable, "-c", program],
        env=kept | {"PYTHONPATH": str(package.parent), "HOME": str(home)},
        capture_output=True,
        text=True,
    )
    assert (done.stderr, done.stdout) == ("", f"999 True\n{package / '__init__.py'}\n")
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_short_log_is_proved_without_the_filter(algorithm, monkeypatch):
    monkeypatch.setattr("exact_linucb.filter.filter.Filter.__init__", None)
    log = random_log(algorithm, 20)
    assert audit(log, diagnose=False).as_json()["basis"] == "proved"
    log[9]["scores"][0] -= 1e-3
    report = audit(log, diagnose=False)
    assert (found(report), report.basis) == ([(9, "wrong-value")], "proved")


def test_a_long_pass_is_only_certified_unless_a_proof_is_asked_for(monkeypatch):
    log = random_log("disjoint", 20)
    assert by_filter(log, monkeypatch).basis == "certified"
    assert by_filter(log, monkeypatch, proved=True).basis == "proved"


@pytest.mark.parametrize(("wrong", "basis"), [(2, "proved"), (300, "certified")])
def test_a_long_fail_is_proved_if_the_judge_can_reach_it(wrong, basis, monkeypatch):
    monkeypatch.setattr("exact_linucb.auditing.basis.MOST_WORK_BY_DEFAULT", 1000)
    log = random_log("disjoint", 300)
    log[wrong]["scores"][0] -= 1e-3
    report = audit(log, diagnose=False)
    assert (found(report), report.basis) == ([(wrong, "wrong-value")], basis)


def test_a_hybrid_model_that_gains_an_arm_is_never_called_proved():
    log = float_log(variant("hybrid", "add"), 30)
    assert audit(log).basis == "certified"
    with pytest.raises(InputError, match="gains an arm"):
        audit(log, proved=True)


def test_a_proof_can_be_shared_among_processes(tmp_path):
    log = float_log(BUSY, 60)
    rounds_of(log)[50]["scores"]["a"] -= 1e-3
    (path := tmp_path / "log.jsonl").write_text(json_lines(log))
    shared = json.loads(command("audit", path, "--proved", "--jobs", 2, "--json").stdout)
    assert (shared["basis"], [x["round"] for x in shared["findings"]]) == ("proved", [51])
    assert shared["findings"] == audit(path, diagnose=False).as_json()["findings"]


@pytest.mark.parametrize("kind", [BUSY, variant("self-normalized", window=3)], ids=str)
def test_literal_takes_every_hint_from_the_row_procedure(kind, monkeypatch):
    log = float_log(kind, 12)
    rounds_of(log)[9]["choice"] = 1 if "window" in kind.settings else ["c", "b"]
    rounds_of(log)[9]["reward"] = 1 if "window" in kind.settings else [1, 0]
    usual = audit(log, diagnose=False)
    for name in ("hints._by_flint", "refining.in_floats"):
        monkeypatch.setattr(f"exact_linucb.auditing.{name}", None)
    literal = audit(log, diagnose=False, literal=True)
    assert (gist(literal), literal.basis, literal.verdict) == (gist(usual), "proved", "fail")
