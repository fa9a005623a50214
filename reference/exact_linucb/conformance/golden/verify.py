"""Checking stored vectors: their answers, and for the golden set their inputs too."""

from collections.abc import Iterable, Iterator

import msgspec

from exact_linucb.conformance.case import Case, Choose, Invert, Step
from exact_linucb.conformance.golden.expected import with_answers


def wrong_answers(cases: Iterable[Case]) -> Iterator[str]:
    """Where the stored answers are not those of the literal kernel.

    The tolerances are a policy, which a release may change, so they are not worked out again.
    """
    for case in cases:
        right = with_answers(case)
        for number, (stored, step) in enumerate(zip(case.steps, right.steps, strict=True), 1):
            if _without_tolerance(stored) != _without_tolerance(step):
                yield f"{case.id}: step {number} has a wrong or missing answer"
            elif isinstance(stored, Choose) and not _passes_the_right_choices(stored, case.strict):
                yield f"{case.id}: step {number} lists the wrong choices as passing"
        if case.final != right.final:
            yield f"{case.id}: the final state is wrong or missing"


def _without_tolerance(step: Step) -> Step:
    if not isinstance(step, Choose) or not step.expect:
        return step
    return msgspec.structs.replace(step, expect=msgspec.structs.replace(step.expect, tolerance={}))


def _passes_the_right_choices(step: Choose, strict: bool) -> bool:
    """Under any tolerance the right choice passes, and in a strict case no other does."""
    if not step.expect:
        return False
    choice, lists = step.expect.choice, (x.choices for x in step.expect.tolerance.values())
    return all(choices == [choice] if strict else choice in choices for choices in lists)


def changed_cases(stored: Iterable[Case], made: Iterable[Case]) -> Iterator[str]:
    """Where two sets differ, answers apart."""
    left = {case.id: _without_answers(case) for case in stored}
    right = {case.id: _without_answers(case) for case in made}
    for id in sorted(left.keys() | right.keys()):
        if left.get(id) != right.get(id):
            yield f"{id}: it is not the case that `vectors generate` writes"


def _without_answers(case: Case) -> Case:
    steps = [
        msgspec.structs.replace(step, expect=None) if isinstance(step, Choose | Invert) else step
        for step in case.steps
    ]
    return msgspec.structs.replace(case, steps=steps, final=None)
