"""The exact policies, driven by the settings and steps of a case."""

from dataclasses import replace
from fractions import Fraction
from typing import cast

from exact_linucb.conformance.case import (
    Arm,
    CaseSettings,
    Choose,
    Inputs,
    Observation,
    Step,
    observations,
    settings_of,
    times_sent,
    value_of,
    values_of,
)
from exact_linucb.errors import InputError
from exact_linucb.policies.core import LinUCB
from exact_linucb.policies.disjoint import DisjointLinUCB
from exact_linucb.policies.hybrid import HybridLinUCB
from exact_linucb.policies.selection import Selection
from exact_linucb.policies.shared import OneModelLinUCB


def fresh_policy(settings: CaseSettings, literal: bool = False) -> LinUCB:
    """An untrained policy. `learn` ends each batch, since a request decides what a batch is."""
    return replace(settings_of(settings), batch="manual").policy(literal)


def select(policy: LinUCB, step: Choose) -> Selection:
    contexts = _by_arm(step, step.contexts, "contexts")
    context = None if step.context is None else values_of(step.context)
    if isinstance(policy, HybridLinUCB):
        shared = _by_arm(step, step.shared, "shared")
        return policy.select(context, shared, step.eligible, contexts=contexts)
    if isinstance(policy, DisjointLinUCB):
        return policy.select(context, step.eligible, contexts=contexts)
    return cast(OneModelLinUCB, policy).select([values_of(a) for a in step.actions or ()])


def _by_arm(
    step: Choose, vectors: list[Inputs] | None, field: str
) -> dict[Arm, list[Fraction]] | None:
    if vectors is None:
        return None
    arms = step.eligible or []
    if len(vectors) != len(arms):
        raise InputError("must have a vector for each eligible arm", field)
    return dict(zip(arms, map(values_of, vectors), strict=True))


def learn(policy: LinUCB, step: Step) -> None:
    """Learn what the step teaches, as one batch for each time that it is sent."""
    if batch := observations(step):
        for _ in range(times_sent(step)):
            for seen in batch:
                _update(policy, seen)
            policy.publish()


def _update(policy: LinUCB, seen: Observation) -> None:
    arm, x, reward = cast(Arm, seen.choice), values_of(seen.context), value_of(seen.reward)
    weight = 1 if seen.weight is None else value_of(seen.weight)
    if isinstance(policy, HybridLinUCB):
        policy.update(arm, x, values_of(seen.shared), reward, weight=weight)
    elif isinstance(policy, DisjointLinUCB):
        policy.update(arm, x, reward, weight=weight)
    else:
        cast(OneModelLinUCB, policy).update(values_of(seen.action), reward, weight=weight)
