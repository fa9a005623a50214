"""Specification 2's radius and its clamp, and its row procedure."""

from collections.abc import Iterator

from exact_linucb.conformance.case import Case, Tier
from exact_linucb.conformance.script import Parameters, Script, Vector

E1: Vector = [1, 0]
E2: Vector = [0, 1]

_RADII: list[tuple[str, str, Parameters]] = [
    ("first-rounds", "rho_1 = 3.145966026 and rho_2 = 3.301807413: rho_t uses D_(t-1).", {}),
    ("lambda-above-1", "rho has sqrt(lambda) m2, and D_0 = lambda^d.", {"lam": 4, "m2": 0.75}),
    ("lambda-below-1", "D / D_0 is at least 1 although D is below 1.", {"lam": 0.25, "m2": 3}),
    ("small-delta", "The logarithm is natural, and 2 ln(1 / delta).", {"delta": 1e-12}),
    ("no-prior", "An m2 of 0 leaves only the root.", {"m2": 0, "delta": 0.25}),
    ("noise", "The noise multiplies the root, and not sqrt(lambda) m2.", {"noise": 2.5}),
    ("no-noise", "A noise of 0 leaves only sqrt(lambda) m2.", {"noise": 0, "m2": 1.5}),
    ("clamped", "While rho is below 1, beta is 1.", {"delta": 0.9, "m2": 0.1, "noise": 0.25}),
    ("leaves-the-clamp", "rho starts below 1 and passes it.", {"delta": 0.9, "m2": 0.125}),
    ("just-above-the-clamp", "The clamp is at 1, not above.", {"noise": 0, "m2": 1.0625}),
]

_MATRICES: list[tuple[str, str, Tier, list[Vector]]] = [
    ("one-by-one", "A negative pivot gives a negative D.", "default", [[-4]]),
    ("no-swap", "D is the product of the pivots.", "default", [[2, 1], [1, 2.5]]),
    ("unsymmetric", "W is not transposed.", "default", [[1, 2, 0], [0, 2, 4], [1, 2, -1]]),
    ("swap", "A swap changes the sign of D.", "default", [[0, 1], [1, 0]]),
    (
        "late-swap",
        "A zero pivot can appear on the way.",
        "default",
        [[1, 1, 0], [1, 1, 1], [0, 1, 1]],
    ),
    ("two-swaps", "Two swaps restore the sign.", "default", [[0, 1, 0], [0, 0, 1], [1, 0, 0]]),
    ("far-swap", "A swap over two rows is one swap.", "default", [[0, 0, 2], [0, 1, 0], [4, 0, 1]]),
    ("small-pivot", "A small pivot is not zero.", "default", [[2**-20, 0], [0, 2**-20]]),
    ("tiny-pivot", "No pivot is too small.", "default", [[1e-15, 0], [0, -1e-15]]),
    ("singular", "A column with no pivot is a failure.", "default", [[1, 1], [1, 1]]),
    ("zero-column", "Failure can come in the first column.", "default", [[0, 1], [0, 2]]),
    (
        "hilbert",
        "The inverse of a Hilbert matrix is whole.",
        "exact",
        [[f"1/{i + j + 1}" for j in range(6)] for i in range(6)],
    ),
    ("singular-tenths", "Singular only if 0.1 is one tenth.", "exact", [[0.1, 0.3], [0.3, 0.9]]),
]


def cases() -> Iterator[Case]:
    oblique: Vector = [0.5, 2]
    for name, pins, settings in _RADII:
        script = Script("self-normalized", 2, **settings)
        script.choose([E1, E2]).update(E1, 1).choose([E1, E2]).straddle([E1, oblique])
        yield script.case(f"radius/{name}", pins)
    for name, pins, tier, matrix in _MATRICES:
        yield Script("self-normalized", len(matrix)).invert(matrix).case(f"rows/{name}", pins, tier)
