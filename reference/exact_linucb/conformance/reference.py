"""The exact policies, driven by the settings and steps of a case."""

from typing import cast

from exact_linucb.conformance.case import (
    Arm,
    CaseSettings,
    Choose,
    Step,
    observations,
    settings_of,
    value_of,
    values_of,
)
from exact_linucb.policies.core import LinUCB
from exact_linucb.policies.disjoint import DisjointLinUCB
from exact_linucb.policies.selection import Selection
from exact_linucb.policies.shared import OneModelLinUCB


def fresh_policy(settings: CaseSettings) -> LinUCB:
    return settings_of(settings).policy()


def select(policy: LinUCB, step: Choose) -> Selection:
    if isinstance(policy, DisjointLinUCB):
        return policy.select(values_of(step.context), step.eligible)
    return cast(OneModelLinUCB, policy).select([values_of(a) for a in step.actions or ()])


def learn(policy: LinUCB, step: Step) -> None:
    """Learn what the step teaches, as often as it is sent."""
    for seen in list(observations(step)) * getattr(step, "repeat", 1):
        if isinstance(policy, DisjointLinUCB):
            policy.update(cast(Arm, seen.choice), values_of(seen.context), value_of(seen.reward))
        else:
            cast(OneModelLinUCB, policy).update(values_of(seen.action), value_of(seen.reward))
