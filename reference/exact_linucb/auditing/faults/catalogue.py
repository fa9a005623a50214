"""Every fault, by name."""

from exact_linucb.auditing.faults import (
    attribution,
    choosing,
    hybrid,
    numbers,
    radius,
    regularizer,
    scoring,
    solving,
    updating,
)
from exact_linucb.auditing.faults.fault import Fault

# Each module is a group, under its docstring.
GROUPS: dict[str, list[type[Fault]]] = {
    (module.__doc__ or module.__name__).rstrip("."): [
        x
        for x in vars(module).values()
        if isinstance(x, type) and issubclass(x, Fault) and "name" in vars(x)
    ]
    for module in (
        scoring,
        regularizer,
        updating,
        solving,
        attribution,
        radius,
        choosing,
        numbers,
        hybrid,
    )
}
HYBRID_FAULTS = [x for group in GROUPS.values() for x in group if "hybrid" in x.algorithms]
# Those of the algorithms that the specifications define.
FAULTS: dict[str, type[Fault]] = {
    x.name: x for group in GROUPS.values() for x in group if x not in HYBRID_FAULTS
}
_CHANGING_FEATURES = (
    numbers.AddedIntercept,
    numbers.FeaturesNormalized,
    numbers.LastFeatureDropped,
)


def faults_of(algorithm: str) -> list[type[Fault]]:
    """The faults that a port of this algorithm can have."""
    if algorithm == "hybrid":  # it is one shared model, whose vectors are not the port's own
        return HYBRID_FAULTS + [x for x in faults_of("shared") if x not in _CHANGING_FEATURES]
    return [fault for fault in FAULTS.values() if algorithm in fault.algorithms]
