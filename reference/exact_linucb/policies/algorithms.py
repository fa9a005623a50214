"""The algorithms by name, with the settings that each one takes."""

from collections.abc import Callable, Mapping

from exact_linucb.policies.core import LinUCB
from exact_linucb.policies.disjoint import DisjointLinUCB
from exact_linucb.policies.hybrid import HybridLinUCB
from exact_linucb.policies.shared import SelfNormalizedLinUCB, SharedLinUCB

PARAMETERS: dict[str, tuple[str, ...]] = {
    "disjoint": ("alpha", "lam", "arms"),
    "hybrid": ("alpha", "lam", "arms", "shared_dimension"),
    "self-normalized": ("lam", "delta", "m2", "noise"),
    "shared": ("alpha", "lam"),
}
_CLASSES: dict[str, Callable[..., LinUCB]] = {
    "disjoint": DisjointLinUCB,
    "hybrid": HybridLinUCB,
    "self-normalized": SelfNormalizedLinUCB,
    "shared": SharedLinUCB,
}


def make_policy(algorithm: str, parameters: Mapping[str, object], literal: bool = False) -> LinUCB:
    """A fresh policy. `parameters` are the keyword arguments of its class."""
    return _CLASSES[algorithm](**parameters, literal=literal)
