"""The algorithms by name, with the settings that each one takes."""

from collections.abc import Callable, Mapping

from exact_linucb.policies.core import LinUCB
from exact_linucb.policies.disjoint import DisjointLinUCB
from exact_linucb.policies.hybrid import HybridLinUCB
from exact_linucb.policies.shared import SelfNormalizedLinUCB, SharedLinUCB

PARAMETERS: dict[str, tuple[str, ...]] = {
    kind.algorithm: kind.own_settings
    for kind in (DisjointLinUCB, HybridLinUCB, SelfNormalizedLinUCB, SharedLinUCB)
}


def make_policy(algorithm: str, parameters: Mapping[str, object], literal: bool = False) -> LinUCB:
    """A fresh policy. `parameters` are the keyword arguments of its class."""
    construct: Callable[..., LinUCB] = LinUCB.classes[algorithm]
    return construct(**parameters, literal=literal)
