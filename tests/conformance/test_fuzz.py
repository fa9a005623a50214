"""`fuzz` and its strategies."""

import json
from itertools import product

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings

from exact_linucb import audit
from exact_linucb.auditing.faults.catalogue import FAULTS
from exact_linucb.conformance.case import Choose
from exact_linucb.conformance.fuzz import fuzz
from exact_linucb.conformance.protocol import InProcess
from exact_linucb.conformance.terms import Terms
from exact_linucb.testing import cases, cold_ties, unlike_ties
from support.adapters import PYTHON_PORT, edited_port, example_port, faulty_port, policy_port
from support.files import command, json_lines
from support.numpy_ports import METHODS
from support.protocol_ports import NumpyPolicy, PrecisePolicy

PORTS = list(product(METHODS, ["float64", "float32"]))


@pytest.mark.parametrize("seed", range(2 * len(PORTS)))
def test_correct_float_ports_pass(seed):
    method, arithmetic = PORTS[seed % len(PORTS)]
    port = policy_port(NumpyPolicy, method=method, report=("scores", "rho", "theta", "det"))
    outcome = fuzz(port, Terms(arithmetic), seed=seed, examples=25)
    assert outcome, outcome.trials[-1].reason
    assert outcome.counts["passed"] == 25


def test_an_exact_port_passes_even_the_harsh_mode():
    assert fuzz(policy_port(PrecisePolicy), Terms("exact"), examples=25, harsh=True)


def test_the_harsh_mode_finds_instability():
    port = policy_port(NumpyPolicy, method="sherman-morrison")
    outcome = fuzz(port, Terms.read("disjoint"), harsh=True)
    assert outcome.diagnosis[0].kind == "unstable"
    assert not audit(outcome.counterexample, diagnose=False)


@pytest.mark.parametrize(
    ("name", "most_lines"),
    [("ties-last", 2), ("rounded-comparison", 3), ("zero-reward-skipped", 4), ("clamp-missing", 3)],
)
def test_a_fault_is_found_from_choices_alone_and_shrunk(name, most_lines):
    outcome = fuzz(faulty_port(FAULTS[name], report=()), Terms.read(FAULTS[name].algorithms[-1]))
    assert outcome.verdict == "fail"
    assert len(outcome.counterexample) <= most_lines
    assert not audit(outcome.counterexample, diagnose=False)


def test_the_command_prints_a_log_that_audit_fails_and_leaves_no_files(tmp_path):
    port = edited_port(tmp_path, "a_i * reward", "a_i * abs(reward)")
    (folder := tmp_path / "empty").mkdir()
    done = command("fuzz", "--json", "--algorithm", "disjoint", "--", *port, cwd=folder)
    result = json.loads(done.stdout)
    assert (done.returncode, result["verdict"], [*folder.iterdir()]) == (1, "fail", [])
    first, update, _ = result["counterexample"]
    assert (first["dimension"], update["reward"] < 0) == (1, True)
    assert command("audit", "-", stdin=json_lines(result["counterexample"])).returncode == 1


def test_the_command_passes_a_correct_port():
    done = command("fuzz", "--examples", 20, "--seed", 5, "--", *PYTHON_PORT)
    assert (done.returncode, done.stdout) == (0, "PASS: 20 passed\n")


def test_a_seed_gives_one_search():
    def searched(seed):
        return [trial.sent for trial in fuzz(example_port(), Terms(), seed=seed, examples=8).trials]

    assert searched(1) == searched(1) != searched(2)


def test_all_unsupported_and_a_crash_are_no_verdict():
    declining = fuzz(InProcess(lambda request: {"unsupported": "no"}), Terms(), examples=5)
    crashing = fuzz(example_port(lambda request, reply: reply["ok"] and reply), Terms())
    assert (declining.verdict, crashing.verdict) == ("error", "error")
    assert [x["op"] for x in crashing.having("broken")[0].sent] == ["start", "choose"]
    assert crashing.counterexample is None


def last_round(case):
    """Its values and ties, by mpmath."""
    policy = PrecisePolicy(case.settings)
    for step in case.steps:
        if isinstance(step, Choose):
            values = policy.values(step.context or step.actions, step.eligible)
            tied = policy.tied(values["scores"], step.eligible)
        else:
            policy.update(*filter(None, [step.choice, step.context, step.action]), step.reward)
    return values, tied


@settings(max_examples=30)
@given(unlike_ties())
def test_unlike_ties_are_exact_ties(case):
    assert len(last_round(case)[1]) == 2


def test_the_strategies_reach_unlike_ties_cold_ties_and_near_ties():
    def is_unlike(case):
        variance = last_round(case)[0]["variance"]
        return abs(variance[0] - variance[1]) > 0.01

    def is_near(case):
        *_, second, best = sorted(last_round(case)[0]["scores"])
        return 1e-12 < best - second < 1e-7

    once = settings(phases=[Phase.generate], max_examples=200)
    assert find(unlike_ties(), is_unlike, settings=once)
    assert find(cold_ties(), lambda case: len(last_round(case)[1]) > 1, settings=once).strict
    assert find(cases(), is_near, settings=once)


class HalfPrecision(NumpyPolicy):
    def values(self, offer):
        x = np.array(offer, float)
        return super().values(np.where(abs(x) < 1, x.clip(-1, 1).astype(np.float16), x).tolist())


def alpha_or_1(settings):
    return NumpyPolicy(settings | {"alpha": settings["alpha"] or 1})


@pytest.mark.parametrize("make", [HalfPrecision, alpha_or_1])
def test_the_search_reaches_tenths_and_an_alpha_of_0(make):
    assert fuzz(policy_port(make), Terms.read("disjoint")).verdict == "fail"
