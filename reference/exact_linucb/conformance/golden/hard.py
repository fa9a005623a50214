"""Small inputs that break naive references and real libraries."""

from collections.abc import Iterator
from itertools import product

from exact_linucb.conformance.case import Case
from exact_linucb.conformance.golden.radius import E1, E2
from exact_linucb.conformance.script import Script, Vector, unit_vector


def cases() -> Iterator[Case]:
    yield from _for_all()
    yield from _for_robust_ports()
    yield from _for_exact_ports()


def _for_all() -> Iterator[Case]:
    script = Script("disjoint", 2).update(E1, 0, "a").update([1, 1], 0, "a")
    script.update([1, 1], 0, "b").update(E1, 0, "b").choose([1, 1])
    yield script.case("hard/opposite-orders", "A tie that floats may break: either arm passes.")

    script = Script("shared", 2).update([1, 1], 0.5).choose(list(product([-1, 1], repeat=2)))
    yield script.case("hard/box", "The best corner of a box is not the sign of theta.")


def _for_robust_ports() -> Iterator[Case]:
    script = Script("disjoint", 2).update([1, 5000], 0, "b").choose([1, 5000])
    yield script.case("hard/unscaled-feature", "A variance stays positive.", "robust")

    script = Script("disjoint", 1).update([4_000_000_000], 1).choose([4_000_000_000])
    yield script.case("hard/large-integer", "Its square overflows 64-bit integers.", "robust")

    script = Script("disjoint", 2).update([10**8, 10**8], 1).choose([10**8, 10**8])
    pins = "V is singular once rounded to float64."
    yield script.case("hard/lambda-absorbed", pins, "robust", float32=False)

    T = 1_700_000_000
    script = Script("disjoint", 2).update([1, T], 0).update([1, T + 60], 0).update([1, T], 1, "b")
    script.choose([1, T + 120])
    yield script.case("hard/timestamps", "A raw timestamp as a feature.", "robust", float32=False)

    script = Script("disjoint", 2).choose([0, 5.5e-238])
    pins = "A variance that underflows gives 0, and not NaN."
    yield script.case("hard/underflow", pins, "robust", float32=False)

    script = Script("self-normalized", 8)
    for i in range(8):
        script.update(unit_vector(8, i, 1e-300), 1)
    script.choose([unit_vector(8, 0), unit_vector(8, 1, 2)])
    yield script.case("hard/long-fractions", "D has over 4,300 digits.", "robust", float32=False)

    for name, lam in (("underflows", 1e-6), ("overflows", 10**6)):
        script = Script("self-normalized", 64, lam=lam)
        script.choose([unit_vector(64, 0), unit_vector(64, 1, 2)])
        yield script.case(f"hard/det-{name}", f"D {name}, but rho is finite.", "robust")

    script = Script("disjoint", 1).update([4096], 0).update([1], 1, repeat=40_000).choose([4096])
    yield script.case("hard/sum-sticks", "A float32 sum stops growing at 2^24.", "robust")

    script = Script("disjoint", 5)
    for k in range(30):
        amount = 100 + k * 379 % 900
        script.update([1, *unit_vector(3, k % 3), amount], k * 7 % 10 / 10, repeat=300)
    script.choose([1, 0, 1, 0, 500])
    pins = "A bias, a full one-hot group and an unscaled amount: a kept inverse drifts."
    yield script.case("hard/drift", pins, "robust", float32=False)


def _for_exact_ports() -> Iterator[Case]:
    script = Script("disjoint", 1).update([1], 1, "a", 4).update([1], 0, "a", 4)
    script.update([1], 1, "b", 22).update([1], 0, "b", 13).choose([1])
    yield script.case("hard/unlike-tie", "4/9 + 1/3 ties with 22/36 + 1/6.", "exact")

    for name, tiny in (("1e-30", 1e-30), ("1e-200", 1e-200)):
        offer: list[Vector] = [E1, [1, tiny]]
        script = Script("shared", 2).choose(offer)
        yield script.case(f"hard/lead-{name}", "A lead far below 50 digits still wins.", "exact")

    script = Script("disjoint", 1).update([1], 0.3).update([1], 0)
    script.update([1], 0.1, "b").update([1], 0.2, "b").choose([1])
    yield script.case("hard/tenths", "0.1 + 0.2 is 0.3, so this is a tie.", "exact")

    script = Script("self-normalized", 2, delta=0.9, m2=0.1).update([0.75, 0], "5/12")
    pins = "A tie under the clamp, which no precision settles."
    yield script.choose([E1, E2]).case("hard/clamped-tie", pins, "exact")

    # exp(-1/8) is 0.88249690258459540..., and a setting must be a decimal that a float prints as.
    for side, delta in (("above", 0.8824969025845953), ("below", 0.8824969025845955)):
        script = Script("self-normalized", 2, delta=delta, m2=0.5).choose([E1, [0, 2]])
        yield script.case(f"hard/rho-{side}-1", f"rho is {side} 1 by under 1e-15.", "exact")

    for winner, digit in (("second", 4), ("first", 5)):
        reward = f"1.934154002192176516768407731931444825719090841515675229{digit}"
        script = Script("self-normalized", 2).update(E1, reward).choose([E1, E2])
        pins = f"The {winner} action leads by under 1e-55."
        yield script.case(f"hard/logarithm-{winner}", pins, "exact")
