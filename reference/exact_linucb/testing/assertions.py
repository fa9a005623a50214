"""Assertions about a port in this process.

`make` takes the settings, as a dict, and gives an object with `select` and `update`. `terms` say
how the port computes, and which of its settings are fixed.
"""

from collections.abc import Sequence
from typing import Unpack

import hypothesis

from exact_linucb import limits
from exact_linucb.conformance.adapter import Make, PolicyAdapter
from exact_linucb.conformance.case import Case, Invert
from exact_linucb.conformance.check import cases_for, check, selected
from exact_linucb.conformance.dialogue import Attempt, attempt, excusing_instability
from exact_linucb.conformance.fuzz import fuzz
from exact_linucb.conformance.outcome import Conformance
from exact_linucb.conformance.protocol import InProcess
from exact_linucb.conformance.terms import Declarations, Terms
from exact_linucb.reals.reading import whole_number
from exact_linucb.render.conformance import outcome_lines, too_few_lines


def assert_conforms(
    make: Make,
    algorithm: str | Sequence[str] | None = None,
    *,
    tier: str = "default",
    examples: int = 100,
    seed: int = 0,
    harsh: bool = False,
    **terms: Unpack[Declarations],
) -> dict[str, int]:
    """The port passes the golden vectors, and then a search of so many examples.

    It returns how many vectors had each status, and under `examples` how many of those passed.
    """
    __tracebackhide__ = True
    port, declared = InProcess(PolicyAdapter(make)), Terms.read(algorithm, **terms)
    examples = whole_number(examples, "examples", 0, limits.EXAMPLES)
    cases = selected(cases_for(declared), tier, (), declared.algorithms, declared.is_float32)
    vectors = check(port, cases, declared)
    _require(vectors, "case")
    if vectors.declined_most:
        raise AssertionError("\n".join(too_few_lines(vectors)))
    if not examples:
        return vectors.counts | {"examples": 0}
    search = fuzz(port, declared, seed=seed, examples=examples, harsh=harsh)
    _require(search, "example")
    return vectors.counts | {"examples": search.counts["passed"]}


def assert_case(
    make: Make, case: Case, *, harsh: bool = False, **terms: Unpack[Declarations]
) -> None:
    """The port passes one case. Under Hypothesis, one that it does not support is not counted."""
    __tracebackhide__ = True
    declared = Terms.read(case.settings["algorithm"], **terms)
    trial = attempt(InProcess(PolicyAdapter(make)), case, declared)
    is_judged = trial.log or any(isinstance(step, Invert) for step in case.steps)
    if trial.status == "passed" and not is_judged:
        trial = Attempt(case, "unsupported", "it never offers two options, so it checks nothing")
    require_trial(trial, harsh)


def require_trial(trial: Attempt, harsh: bool) -> None:
    __tracebackhide__ = True
    if trial.status == "unsupported" and hypothesis.currently_in_test_context():
        hypothesis.reject()
    _require(Conformance([trial if harsh else excusing_instability(trial)]), "example")


def _require(outcome: Conformance, noun: str) -> None:
    """Fail unless the outcome is a pass. An exception that the port raised is the cause."""
    __tracebackhide__ = True
    if not outcome:
        raised = (trial.error.__cause__ for trial in outcome.trials if trial.error)
        lines = outcome_lines(outcome, noun, in_python=True)
        raise AssertionError("\n".join(lines)) from next(raised, None)
