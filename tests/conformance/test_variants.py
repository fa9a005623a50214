"""The extensions for features by arm, hybrid, weights, discount, intercept and bulk."""

import json

import numpy as np
import pytest
from hypothesis import Phase, find, settings
from hypothesis.stateful import run_state_machine_as_test

from exact_linucb import HybridLinUCB, InputError, audit, testing
from exact_linucb.conformance.fuzz import fuzz
from exact_linucb.conformance.moves import VARIANTS
from exact_linucb.conformance.protocol import InProcess
from exact_linucb.conformance.terms import Terms
from exact_linucb.render.conformance import outcome_lines
from support.adapters import PYTHON_PORT, checked, example_port, golden, policy_port
from support.files import command
from support.protocol_ports import NumpyPolicy, PrecisePolicy, VariantPolicy

GROUPS = [f"{name}/" for name in VARIANTS]


def text_of(outcome):
    return "\n".join(outcome_lines(outcome, "case"))


@pytest.mark.parametrize("arithmetic", ["float64", "float32"])
def test_a_correct_port_passes_the_vectors_and_the_search(arithmetic):
    outcome = checked(policy_port(VariantPolicy), *GROUPS, arithmetic=arithmetic)
    assert outcome, text_of(outcome)
    assert not outcome.having("unsupported")
    search = fuzz(policy_port(VariantPolicy), Terms(arithmetic), examples=80)
    assert search, text_of(search)
    assert {need for trial in search.trials for need in trial.case.needs} == {*VARIANTS}


def test_an_exact_port_passes_with_no_allowance():
    assert checked(policy_port(PrecisePolicy), "hybrid/one", "/shared/weights", arithmetic="exact")


def test_the_reference_has_the_shape_of_a_port_with_variants():
    class Reference(HybridLinUCB):
        supports = ("weights", "bulk")

        def __init__(self, s):
            super().__init__(s["arms"], s["dimension"], s["shared_dimension"], s["alpha"])

    testing.assert_case(Reference, golden()["bulk/hybrid/weights"])


def faulty(**methods):
    return type("Faulty", (VariantPolicy,), methods)


def weighing(weights):
    return faulty(weights_of_V_and_b=lambda port, w: weights(w))


def batching(change):
    return faulty(learn_batch=lambda port, batch: VariantPolicy.learn_batch(port, change(batch)))


class FirstContextForAll(VariantPolicy):
    def select(self, offer, eligible, contexts=None):
        return super().select(next(iter(contexts.values())) if contexts else offer, eligible)


class OldInverse(VariantPolicy):
    def schur(self, arm, sign):
        if sign > 0:
            self.old = self.A[arm].copy()
        Y = np.linalg.solve(self.old, self.B[arm]).T
        self.A0 += sign * Y @ self.B[arm]
        self.b0 += sign * Y @ self.b[arm]


class DiscountsAfter(VariantPolicy):
    def learn_batch(self, batch):
        for update in batch:
            self.learn(*update)
        self.discount({arm for arm, *_ in batch})


class DiscountsEachOfABatch(VariantPolicy):
    def learn_batch(self, batch):
        for update in batch:
            super().learn_batch([update])


class FreeIntercept(VariantPolicy):
    def initial(self, d):
        A = super().initial(d)
        A[-1, -1] = 1 if self.s.get("intercept") else self.lam
        return A


def with_settings(**changed):
    return lambda s, report: VariantPolicy(s | changed if "discount" in s else s, report)


def rewards_in_old_order(batch):
    by_arm = sorted(batch, key=lambda update: str(update[0]))
    return [(*new[:3], *old[3:]) for new, old in zip(by_arm, batch, strict=True)]


FAULTS = {
    "contexts": {"the first arm's for all": FirstContextForAll},
    "hybrid": {
        "no Schur terms": faulty(schur=lambda port, arm, sign: None),
        "the old inverse": OldInverse,
        "no cross terms": faulty(variance=lambda port, x, z, W, W0, B: z @ W0 @ z + x @ W @ x),
    },
    "weights": {
        "ignored": weighing(lambda w: (1, 1)),
        "squared": weighing(lambda w: (w * w, w * w)),
        "only in b": weighing(lambda w: (1, w)),
        "0 read as 1": weighing(lambda w: (w or 1, w or 1)),
        "rounded up": weighing(lambda w: (np.ceil(w), np.ceil(w))),
    },
    "discount": {
        "ignored": faulty(discount=lambda port, updated: None),
        "after the update": DiscountsAfter,
        "always of lambda": with_settings(discount_lambda=True),
        "never of lambda": with_settings(discount_lambda=False),
        "always of every arm": with_settings(discount_models="all"),
        "only of updated arms": with_settings(discount_models="updated"),
        "not of b": faulty(faded=lambda port, A, b: (VariantPolicy.faded(port, A, b)[0], b)),
    },
    "intercept": {
        "ignored": faulty(x=lambda port, features: np.array(features, float)),
        "its own lambda": FreeIntercept,
    },
    "bulk": {
        "one update an arm": batching(lambda batch: list({x[0]: x for x in batch}.values())),
        "averaged": batching(lambda batch: [(*x[:4], x[4] / len(batch)) for x in batch]),
        "rewards not sorted with their arms": batching(rewards_in_old_order),
        "cut at 64": batching(lambda batch: batch[:64]),
        "discounted for each": DiscountsEachOfABatch,
    },
}


@pytest.mark.parametrize(
    ("variant", "name"), [(variant, name) for variant in FAULTS for name in FAULTS[variant]]
)
def test_a_fault_is_caught_from_choices_alone(variant, name):
    outcome = checked(policy_port(FAULTS[variant][name], report=False), f"{variant}/", "lesson/")
    assert outcome.verdict == "fail"
    assert variant in outcome.variants_at_fault
    assert not audit(outcome.counterexample, diagnose=False)


@pytest.mark.parametrize("variant", FAULTS)
def test_the_search_finds_a_fault_in_each_variant(variant):
    port = policy_port(next(iter(FAULTS[variant].values())))
    outcome = fuzz(port, Terms.read("hybrid" if variant == "hybrid" else "disjoint"))
    assert variant in outcome.smallest.case.needs
    assert "Smallest failure" in text_of(outcome)


def test_a_port_that_opts_in_to_nothing_gets_nothing_new():
    released = example_port(
        lambda request, reply: reply | {"supports": []} if request["op"] == "start" else reply
    )

    def strict(request):
        assert request.get("algorithm") != "hybrid"
        assert not request.keys() & {"contexts", "shared", "weight", "updates", "shared_dimension"}
        return released.ask(request)

    outcome = checked(InProcess(strict), "lesson/", *GROUPS)
    assert outcome.counts["passed"] == 2
    assert outcome, text_of(outcome)
    search = fuzz(InProcess(strict), Terms(), examples=20)
    assert search.counts["passed"] == len(search.trials) == 20


class OnlyHybrid(VariantPolicy):
    supports = ("hybrid",)

    def __init__(self, settings):
        if settings["algorithm"] != "hybrid":
            raise NotImplementedError("only hybrid")
        super().__init__(settings)


def test_a_port_may_have_hybrid_alone():
    count = sum(case.needs == ["hybrid"] for case in golden().values())
    assert testing.assert_conforms(OnlyHybrid, examples=5)["passed"] == count
    # Naming the algorithm opts in too.
    unlisted = type("Unlisted", (OnlyHybrid,), {"supports": ()})
    assert testing.assert_conforms(unlisted, "hybrid", examples=5)["passed"] == count


@pytest.mark.parametrize(
    "flags",
    [
        ["--algorithm", "hybrid", "--dimension", 2, "--shared-dimension", 4, "--arms", "x,y,z"],
        ["--algorithm", "shared", "--discount", 0.8, "--intercept", "--dimension", 2],
    ],
)
def test_a_variant_may_be_a_fixed_setting(flags):
    result = json.loads(command("check", "--json", *flags, "--", *PYTHON_PORT).stdout)
    assert (result["verdict"], result["passed"] > 20) == ("pass", True)


def test_a_fixed_intercept_is_checked_without_opting_in():
    class Always(NumpyPolicy):
        def __init__(self, settings):
            super().__init__(settings | {"dimension": settings["dimension"] + 1})

        def select(self, actions):
            return super().select([[*a, 1] for a in actions])

        def update(self, action, reward):
            super().update([*action, 1], reward)

    some = "shared/lambda", "shared/zero"
    assert checked(policy_port(Always), *some, algorithm="shared", intercept=True)
    assert not checked(policy_port(Always), *some, algorithm="shared")
    assert not checked(policy_port(NumpyPolicy), *some, algorithm="shared", intercept=True)


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_strategies_draw_a_variant_when_asked(variant):
    once = settings(phases=[Phase.generate], max_examples=200)
    case = find(testing.cases(extensions=variant), lambda x: variant in x.needs, settings=once)
    testing.assert_case(VariantPolicy, case)


def test_the_machine_takes_the_variants():
    few = settings(max_examples=12, stateful_step_count=8, phases=[Phase.generate])
    run_state_machine_as_test(
        testing.state_machine(VariantPolicy, extensions=VARIANTS), settings=few
    )
    machine = testing.state_machine(FAULTS["weights"]["ignored"], "shared", extensions="weights")
    with pytest.raises(AssertionError, match="wrong-value"):
        run_state_machine_as_test(machine, settings=settings(phases=[Phase.generate]))
    with pytest.raises(InputError, match="extensions"):
        testing.state_machine(VariantPolicy, extensions=["window"])
