"""Every fault of the catalogue shows in a log, and is named from it."""

import re

import pytest

from exact_linucb import audit
from exact_linucb.auditing.faults.catalogue import FAULTS, GROUPS, faults_of
from exact_linucb.events.kinds import REPORTED
from support.faulty_logs import SETTINGS, exposing_log, logged, problem
from support.player import Player

PAIRS = [(name, algorithm) for name, fault in FAULTS.items() for algorithm in fault.algorithms]


@pytest.mark.parametrize(("name", "algorithm"), PAIRS)
def test_a_fault_fails_and_is_named(name, algorithm):
    report = audit(exposing_log(Player(FAULTS[name]), name, algorithm))
    assert report.verdict == "fail"
    assert name in [entry.name for entry in report.diagnosis]
    assert len(report.diagnosis) <= 4


@pytest.mark.parametrize("algorithm", SETTINGS)
def test_without_the_fault_the_same_problems_pass(algorithm):
    logs = {str(x := exposing_log(Player(), f.name, algorithm)): x for f in faults_of(algorithm)}
    assert [audit(log).verdict for log in logs.values()] == ["pass"] * len(logs)


@pytest.mark.parametrize("algorithm", SETTINGS)
def test_the_port_without_a_fault_is_right_in_every_value(algorithm):
    settings = SETTINGS[algorithm]
    log = logged(Player(), settings, problem(settings), REPORTED, delay=3)
    report = audit(log)
    assert report.verdict == "pass"
    assert report.checked["values"] > 300


@pytest.mark.parametrize("name", [name for name, fault in FAULTS.items() if fault.setting])
def test_a_variant_passes_once_it_is_declared(name):
    log = exposing_log(Player(FAULTS[name]), name, "disjoint")
    assert audit(log, **FAULTS[name].setting).verdict == "pass"


@pytest.mark.parametrize(
    ("name", "settings", "updates", "x", "score"),
    [
        # After ([1], 1) with lambda 1, the prediction and the variance are both 1/2.
        ("alpha-missing", {"alpha": 2}, [1], 1, 0.5 + 0.5**0.5),
        ("root-missing", {"alpha": 2}, [1], 1, 1.5),
        ("alpha-and-root-missing", {"alpha": 2}, [1], 1, 1),
        ("alpha-under-root", {"alpha": 2}, [1], 1, 1.5),
        ("root-twice", {}, [], 3, 3**0.5),
        ("untrained-inverse", {"lambda": 4}, [], 1, 2),
        ("untrained-inverse", {"lambda": 4}, [1], 1, 0.2 + 0.2**0.5),
        ("lambda-as-variance", {"lambda": 4}, [1], 1, 0.8 + 0.8**0.5),
        ("learns-twice", {}, [1], 1, 2 / 3 + 3**-0.5),
        ("noise-in-variance", {}, [], 1, 2**0.5),
        ("added-intercept", {}, [], 1, 2**0.5),
        ("boolean-features", {}, [1, 1, 1], 1, 2.207107),  # as mabwiser gives
    ],
)
def test_a_fault_gives_the_score_that_its_cause_implies(name, settings, updates, x, score):
    port = Player(FAULTS[name])
    port(
        {"op": "start", "algorithm": "disjoint", "arms": ["a"], "dimension": 1, "alpha": 1}
        | settings
    )
    for reward in updates:
        port({"op": "update", "choice": "a", "context": [1], "reward": reward})
    assert port({"op": "choose", "context": [x]})["scores"]["a"] == pytest.approx(score)


def test_names_are_unique_and_each_fault_has_a_cause_and_a_fix():
    faults = [fault for group in GROUPS.values() for fault in group]
    assert len({x.name for x in faults}) == len({x.cause for x in faults}) == len(faults) >= 30
    for fault in faults:
        assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", fault.name)
        assert fault.cause.endswith(".")
        assert fault.fix.endswith(".")
