"""What `check` and `fuzz` tell the author of a port that is right, or nearly so."""

import math

import numpy as np
import pytest

from exact_linucb import audit
from exact_linucb.auditing.faults.catalogue import FAULTS
from exact_linucb.auditing.faults.fault import Fault
from exact_linucb.conformance.check import check
from exact_linucb.conformance.dialogue import attempt
from exact_linucb.conformance.script import Script
from exact_linucb.conformance.terms import Terms
from support.adapters import checked, example_port, faulty_port, policy_port
from support.protocol_ports import NumpyPolicy

SOME = "basics/shared/", "ties/shared/"


class Printing(NumpyPolicy):
    def __init__(self, settings, digits):
        super().__init__(settings)
        self.digits = digits

    def select(self, *offer):
        reply = super().select(*offer)
        return reply | {"scores": [f"{x:.{self.digits}g}" for x in reply["scores"]]}


def choosing_b(request, reply):
    """As if b had led by a last bit, which is not printed."""
    if request["op"] != "choose":
        return reply
    return {"choice": "b", "scores": {arm: f"{x:.15g}" for arm, x in reply["scores"].items()}}


def test_a_float_port_may_choose_either_of_two_unlike_scores_that_tie():
    # a is untrained and scores 1. b has V = 4 and b = 2, and scores 2/4 + 1/2.
    script = Script("disjoint", 1).update([1], 0, "b", 2).update([1], 2, "b").choose([1])
    trial = attempt(example_port(choosing_b), script.case("tie", ""), Terms())
    assert (trial.status, trial.values) == ("passed", 2)
    assert audit(trial.log)
    strict = script.case("tie", "", strict=True)
    assert attempt(example_port(choosing_b), strict, Terms()).finding.kind == "tie-rule"


def test_arms_with_the_same_updates_still_follow_the_tie_rule():
    script = Script("disjoint", 1).update([1], 1, "a").update([1], 1, "b").choose([1])
    trial = attempt(example_port(choosing_b), script.case("tie", ""), Terms())
    assert trial.finding.kind == "tie-rule"


def test_no_flag_is_advised_that_check_lacks():
    case = Script("disjoint", 1, arms="abc").choose([1]).case("tie", "")
    [entry] = check(example_port(choosing_b), [case], Terms()).diagnosis
    assert entry.name == "ties-random"  # and not arm-order, which asks for --arms
    found = checked(faulty_port(FAULTS["alpha-missing"]), "basics/disjoint/width").diagnosis
    assert [x.fix for x in found if x.name == "alpha"] == ["Use the declared alpha."]


@pytest.mark.parametrize("is_close", [math.isclose, np.isclose, lambda x, y: y - x < 1e-9])
def test_a_tolerance_in_the_comparison_is_not_float32(is_close):
    def spoil(request, reply):
        if scores := reply.get("scores"):
            reply["choice"] = [is_close(x, max(scores)) for x in scores].index(True)
        return reply

    outcome = checked(example_port(spoil), *SOME)
    assert [entry.name for entry in outcome.diagnosis] == ["ties-within-tolerance"]


class Jitter(Fault):
    def initial_V(self):
        return (self.lam + 1e-8) * np.eye(self.d)


class GuardedDivisor(Fault):
    def next_V(self, V, A, X):
        return V + A.T @ A / (1 + 1e-6)


@pytest.mark.parametrize(("fault", "report"), [(Jitter, ()), (GuardedDivisor, ("scores",))])
def test_float32_is_only_a_lead_unless_the_values_show_it(fault, report):
    [entry] = checked(faulty_port(fault, report), "basics/disjoint/").diagnosis
    assert entry.kind == "none"
    assert "small enough for float32" in str(entry)


def test_a_guess_does_not_fit_through_the_allowance_of_float32():
    class LemmaWithNewInverse(Fault):
        """Its ln(D / D0) is near half of the right one."""

        total = 0.0

        def learn(self, k, A, X):
            super().learn(k, A, X)
            self.total += np.log1p(A[0] @ np.linalg.solve(self.V[k], A[0]))

        def growth(self):
            return self.total

    [entry] = checked(faulty_port(LemmaWithNewInverse, ()), "self-normalized/").diagnosis
    assert entry.kind == "none"


def test_float32_that_was_not_declared_is_named():
    def single(settings):
        return NumpyPolicy(settings | {"arithmetic": "float32"})

    [entry] = checked(policy_port(single), "/disjoint/").diagnosis
    assert (entry.name, entry.settings) == ("float32", {"arithmetic": "float32"})
    assert entry.coarse


@pytest.mark.parametrize("digits", [6, 10, 12])
def test_too_few_digits_are_named(digits):
    [entry] = checked(policy_port(Printing, digits=digits), *SOME).diagnosis
    assert entry.name == "rounded-values"
    assert f"printed to {digits} significant digits" in entry.cause
    assert entry.fix.startswith("Print 17")


def test_too_few_digits_beside_a_fault_are_a_lead():
    port = policy_port(lambda settings: Printing(settings | {"alpha": 0.123456789}, 6))
    [entry] = checked(port, *SOME).diagnosis
    assert "no value has more than 6 significant digits" in str(entry)
