"""`exact_linucb.testing`, as a user's own suite calls it."""

import copy
import json

import msgspec
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.stateful import rule, run_state_machine_as_test

from exact_linucb import DisjointLinUCB, InputError, audit
from exact_linucb.conformance.case import Update
from exact_linucb.conformance.check import selected
from exact_linucb.conformance.golden.store import load
from exact_linucb.testing import (
    assert_case,
    assert_conforms,
    cases,
    state_machine,
    unlike_ties,
)
from support.adapters import golden
from support.protocol_ports import NumpyPolicy

FEW = settings(max_examples=10, stateful_step_count=8)


class SkipsZero(NumpyPolicy):
    def update(self, *update):
        if update[-1]:
            super().update(*update)


def declining(settings):
    raise NotImplementedError("only on Tuesdays")


def log_in(failure):
    return [json.loads(line) for line in str(failure.value).splitlines() if line.startswith("{")]


def test_a_correct_port_conforms():
    counts = assert_conforms(NumpyPolicy, "shared", examples=10)
    cases = selected(golden().values(), algorithms=["shared"])
    taken = sum(set(case.needs) <= {"ties-last"} for case in cases)
    assert (counts["passed"], counts["unsupported"]) == (taken, len(cases) - taken)
    assert (counts["failed"], counts["examples"]) == (0, 10)


def test_the_reference_itself_has_the_shape_of_a_port():
    def make(s):
        return DisjointLinUCB(s["arms"], s["dimension"], alpha=s["alpha"], lam=s["lambda"])

    assert_case(make, golden()["basics/disjoint/eligible"])


def test_a_failure_names_the_fault_and_holds_a_log():
    with pytest.raises(AssertionError, match="zero-reward-skipped") as failure:
        assert_conforms(SkipsZero, "disjoint")
    assert not audit(log_in(failure), diagnose=False)


def test_the_search_finds_what_the_vectors_do_not_hold():
    class Odd(NumpyPolicy):
        def __init__(self, settings):
            super().__init__(settings | {"alpha": 9} if settings["dimension"] == 6 else settings)

    assert_conforms(Odd, "shared", examples=0)
    with pytest.raises(AssertionError, match='"dimension": 6'):
        assert_conforms(Odd, "shared")


def test_a_ports_own_exception_is_the_cause():
    with pytest.raises(AssertionError, match="the adapter is broken") as failure:
        assert_conforms(lambda settings: settings["lam"])
    assert isinstance(failure.value.__cause__, KeyError)


def test_a_failure_speaks_of_python_and_not_of_the_command_line():
    def make(settings):
        if settings["algorithm"] != "disjoint":
            raise KeyError("arms")
        return NumpyPolicy(settings | {"ties": "last"})

    with pytest.raises(AssertionError, match="raise NotImplementedError") as failure:
        assert_conforms(make)
    assert 'Pass ties="last"' in str(failure.value)
    assert "--" not in str(failure.value)


def test_checking_nothing_does_not_pass():
    with pytest.raises(AssertionError, match="only on Tuesdays"):
        assert_conforms(declining)
    with pytest.raises(AssertionError, match="no example was checked"):
        assert_case(declining, case := golden()["lesson/hand-derivation"])
    with pytest.raises(Exception, match=r"(?i)unable to|no valid"):
        given(st.just(case))(lambda case: assert_case(declining, case))()
    with pytest.raises(Exception, match=r"(?i)unable to|no valid"):
        run_state_machine_as_test(state_machine(declining), settings=FEW)


@pytest.mark.parametrize(
    "options", [{"algorithm": "kernel"}, {"tier": "hard"}, {"ties": "random"}, {"examples": -1}]
)
def test_arguments_are_checked_before_the_port_runs(options):
    with pytest.raises(InputError, match=next(iter(options))):
        assert_conforms(lambda settings: pytest.fail("it ran"), **options)


@FEW
@given(cases() | unlike_ties())
def test_a_correct_port_passes_the_strategies(case):
    assert_case(NumpyPolicy, case)


def test_the_machine_passes_a_correct_port_with_a_rule_of_the_users():
    copies = []

    class Restarting(state_machine(NumpyPolicy)):
        @rule()
        def restart(self):
            self.policy = copy.deepcopy(self.policy)
            copies.append(self.policy)

    run_state_machine_as_test(Restarting, settings=FEW)
    assert copies


def test_the_machine_finds_a_fault_in_a_rule_of_the_users():
    class Forgetting(state_machine(NumpyPolicy, "shared")):
        @rule()
        def restart(self):
            self.policy = NumpyPolicy(self.policy.settings)

    with pytest.raises(AssertionError, match="wrong-value") as failure:
        run_state_machine_as_test(Forgetting, settings=settings(phases=[Phase.generate]))
    assert not audit(log_in(failure), diagnose=False)


def test_a_case_that_asks_for_no_choice_does_not_pass():
    case = next(case for case in load() if case.id == "basics/shared/zero-reward")
    updates = [step for step in case.steps if isinstance(step, Update)]
    with pytest.raises(AssertionError, match="checks nothing"):
        assert_case(NumpyPolicy, msgspec.structs.replace(case, steps=updates))
