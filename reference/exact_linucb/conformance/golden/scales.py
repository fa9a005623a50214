"""Features of very different scales, as real tables have before anyone standardizes them."""

from collections.abc import Iterator

from exact_linucb.conformance.case import BASE_ALGORITHMS, Case
from exact_linucb.conformance.golden.seeded import unevenly_scaled
from exact_linucb.conformance.script import Script


def cases() -> Iterator[Case]:
    for algorithm in BASE_ALGORITHMS:
        # In float32 a correct port that keeps an inverse comes near the cap at a scale of 100.
        for d, largest in ((12, 30), (20, 100)):
            id = f"scales/{algorithm}/d{d}-1-to-{largest}"
            script = Script(algorithm, d, alpha=0.5)
            unevenly_scaled(script, id, largest)
            pins = f"The solver converges, and cuts nothing off, on scales from 1 to {largest}."
            yield script.case(id, pins, float32=largest <= 30)
