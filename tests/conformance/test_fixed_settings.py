"""A port whose lambda, alpha, dimension or arms are built in."""

import json
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis.stateful import run_state_machine_as_test

from exact_linucb import InputError, audit, testing
from exact_linucb.auditing.faults.catalogue import FAULTS
from exact_linucb.conformance.check import cases_for
from exact_linucb.conformance.fitting import feature_scale, fitted
from exact_linucb.conformance.fuzz import fuzz
from exact_linucb.conformance.terms import Terms
from exact_linucb.render.conformance import outcome_lines
from support.adapters import checked, edited_port, faulty_port, golden, policy_port
from support.files import command
from support.protocol_ports import NumpyPolicy

BUILT_IN = {"lambda": 2, "alpha": 0.3, "dimension": 5}
DECLARED = {"lam": 2, "alpha": 0.3, "dimension": 5}


def declining_others(settings):
    if any(settings[name] != value for name, value in BUILT_IN.items()):
        raise NotImplementedError("its settings are built in")
    return NumpyPolicy(settings)


def test_every_case_has_the_fixed_settings_and_a_changed_one_has_another_id():
    cases = cases_for(Terms.read("disjoint", lam=1, arms=["x", "y", "z"]))
    assert {(x.settings["lambda"], *x.settings["arms"]) for x in cases} == {(1, "x", "y", "z")}
    assert all(case.id.startswith("fitted/") for case in cases)
    cases = cases_for(Terms.read("shared", alpha=1))
    kept = [case for case in cases if not case.id.startswith("fitted/")]
    assert kept and all(case == golden()[case.id] for case in kept)


@pytest.mark.parametrize(
    ("ratio", "headroom", "scale"),
    [
        (1, 1, 1),
        (10, 1, 1),
        (11, 1, 2),
        (10**6, 1, 500),
        ("1/4", 1, "1/2"),
        ("1/5", 1, "1/5"),
        ("1/5", 5, 1),
    ],
)
def test_features_are_scaled_with_the_root_of_lambda(ratio, headroom, scale):
    assert feature_scale(Fraction(ratio), headroom) == Fraction(scale)


@pytest.mark.parametrize("arithmetic", ["float64", "float32"])
@pytest.mark.parametrize(
    ("algorithm", "method", "fixed"),
    [
        ("disjoint", "sherman-morrison", {"lam": 1e-6, "alpha": 0.01, "dimension": 7}),
        ("disjoint", "cholesky", {"alpha": 0, "dimension": 1, "arms": [5, 3, 9]}),
        ("shared", "inverse", {"lam": 10**4, "alpha": 25, "dimension": 3}),
        ("self-normalized", "solve", {"lam": 0.3, "delta": 0.05, "dimension": 2}),
    ],
)
def test_a_correct_port_passes(algorithm, method, fixed, arithmetic):
    port = policy_port(NumpyPolicy, method=method)
    outcome = checked(port, algorithm=algorithm, arithmetic=arithmetic, **fixed)
    assert outcome, list(outcome_lines(outcome, "case"))
    assert outcome.counts["passed"] > 20
    assert fuzz(port, Terms.read(algorithm, arithmetic=arithmetic, **fixed), examples=15)


@pytest.mark.parametrize(
    "name",
    [
        "untrained-inverse",
        "alpha-squared",
        "last-feature-dropped",
        "zero-reward-skipped",
        "ties-last",
    ],
)
def test_a_fault_is_caught_from_choices_alone(name):
    outcome = checked(faulty_port(FAULTS[name], ()), "basics/", algorithm="disjoint", **DECLARED)
    assert outcome.verdict == "fail"
    assert BUILT_IN.items() <= outcome.counterexample[0].items()
    assert not audit(outcome.counterexample, diagnose=False)


def test_every_feature_of_a_long_vector_is_used():
    class DropsOne(NumpyPolicy):
        def update(self, action, reward):
            super().update([*action[:37], 0, *action[38:]], reward)

    declared = {"algorithm": "shared", "dimension": 70}
    assert checked(policy_port(DropsOne), "drawn/shared/1", **declared).verdict == "fail"


def test_a_dimension_too_large_for_hybrid_leaves_out_only_that():
    hybrid = [case for case in golden().values() if case.id == "hybrid/one-update"]
    assert Terms.read(None, dimension=600).fixed == {"dimension": 600}
    assert fitted(hybrid, Terms(algorithms=("hybrid",), fixed={"dimension": 600})) == []
    with pytest.raises(InputError, match="limit"):
        Terms.read("hybrid", dimension=600)


def test_a_small_lambda_and_an_intercept_that_are_both_fixed_keep_their_cases():
    terms = Terms.read("shared", lam=0.1, intercept=True, arithmetic="float32")
    assert len(fitted([golden()["basics/shared/root"]], terms)) == 1 + 6


def test_the_testing_tools_take_the_settings():
    counts = testing.assert_conforms(declining_others, "shared", examples=10, **DECLARED)
    assert counts["passed"] > 40
    assert counts["examples"] == 10
    machine = testing.state_machine(declining_others, "shared", **DECLARED)
    run_state_machine_as_test(machine, settings=settings(max_examples=3, stateful_step_count=5))


@settings(max_examples=30)
@given(testing.cases("disjoint", **DECLARED) | testing.cold_ties("shared", **DECLARED))
def test_the_strategies_keep_to_the_settings(case):
    assert BUILT_IN.items() <= case.settings.items()


def test_declining_almost_every_case_is_no_quiet_pass():
    def only_one_half(settings):
        if settings["alpha"] != 0.5:
            raise NotImplementedError("alpha is 0.5")
        return NumpyPolicy(settings)

    with pytest.raises(AssertionError, match=r"(?s)declined all but \d+ of.*alpha is 0.5.*lam="):
        testing.assert_conforms(only_one_half, "shared")
    outcome = checked(policy_port(only_one_half), algorithm="shared")
    assert "Little was checked" in "\n".join(outcome_lines(outcome, "case"))


@pytest.mark.parametrize("tool", [["check"], ["fuzz", "--examples", 10]])
def test_the_commands_take_the_settings(tmp_path, tool):
    port = edited_port(tmp_path, 'request["dimension"], request["lambda"]', "3, 2.5")
    flags = "--json", "--algorithm", "disjoint", "--dimension", 3, "--arms", "7,0"
    done = command(*tool, *flags, "--lambda", 2.5, "--", *port)
    assert (done.returncode, json.loads(done.stdout)["passed"] >= 10) == (0, True)
    result = json.loads(command(*tool, *flags, "--lambda", 2, "--", *port).stdout)
    assert (result["verdict"], result["counterexample"][0]["arms"]) == ("fail", [7, 0])


@pytest.mark.parametrize(
    ("declared", "words"),
    [
        ({"lam": 0}, "lambda"),
        ({"lam": "much"}, "lambda: 'much'"),
        ({"alpha": "1/3"}, "alpha: must be a short decimal"),
        ({"dimension": 2.5}, "dimension"),
        ({"dimension": 10**6}, "dimension"),
        ({"arms": ["a"]}, "two or more"),
        ({"arms": ["a", "a"]}, "twice"),
        ({"delta": 0.1}, "delta: is not a setting of disjoint"),
    ],
)
def test_a_bad_setting_is_refused(declared, words):
    with pytest.raises(InputError, match=words):
        Terms.read("disjoint", **declared)
