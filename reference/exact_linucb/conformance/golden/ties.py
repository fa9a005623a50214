"""Ties, and leads too small for a careless comparison."""

from collections.abc import Iterator

from exact_linucb.conformance.case import BASE_ALGORITHMS, Algorithm, Case, Ties
from exact_linucb.conformance.script import Script, Vector


def cases() -> Iterator[Case]:
    # In a strict case no vector has two nonzero entries, or the model is fresh: no sum rounds.
    for ties in ("first", "last"):
        yield from _arms(ties)
        for algorithm in ("shared", "self-normalized"):
            yield from _actions(algorithm, ties)

    script = Script("disjoint", 1, arms=["fam-10", "fam-9", "fam-B", "fam-a"]).choose([1])
    script.choose([1], ["fam-B", "fam-a"])
    pins = "Specification 1's rule: with arms in code point order, the smaller name wins."
    yield script.case("ties/disjoint/lexicographic", pins, strict=True)

    script = Script("disjoint", 1, arms="cab").choose([1]).choose([1], "cb").choose([1], "ab")
    pins = "The order is that of `arms`, and not of their names."
    yield script.case("ties/disjoint/order-of-arms", pins, strict=True)

    for algorithm in BASE_ALGORITHMS:
        for name, size in (("small-lead", 1), ("small-scores", 2**-30)):
            script = Script(algorithm, 1)
            if script.arms:
                script.update([1], 0.5, "a").update([1], 0.5 + 2**-22, "b").choose([size])
            else:
                script.choose([[size], [size * (1 + 2**-22)]])
            script.straddle([size] if script.arms else [[size], [-size]])
            pins = "Scores are compared as they are: not rounded, and with no epsilon."
            yield script.case(f"ties/{algorithm}/{name}", pins)


def _arms(ties: Ties) -> Iterator[Case]:
    script = Script("disjoint", 2, arms="abcd", ties=ties)
    for context in ([1, 0], [0, 1], [3, 4], [0, 0], [-1, 0]):
        script.choose(context)
    script.choose([1, 0], "bcd").choose([1, 0], "bc")
    yield script.case(
        f"ties/disjoint/{ties}-fresh", f"Of fresh arms, the {ties} wins.", strict=True
    )

    script = Script("disjoint", 2, arms="abcd", ties=ties)
    for arm in "cb":
        script.update([1, 0], 2, arm)
    script.choose([1, 0]).choose([2, 0]).choose([-1, 0]).choose([0, 1]).choose([0, 1], "bcd")
    pins = f"The {ties} of the best arms wins, however often each was played."
    yield script.case(f"ties/disjoint/{ties}-trained", pins, strict=True)


def _actions(algorithm: Algorithm, ties: Ties) -> Iterator[Case]:
    script = Script(algorithm, 2, ties=ties)
    script.choose([[1, 0], [0, 1]]).choose([[0, 1], [1, 0]]).choose([[1, 0], [1, 0], [1, 0]])
    script.choose([[1, 0], [3, 4], [5, 0], [0, -5], [0, 1]]).choose([[0, 0], [0, 0]])
    pins = f"Of actions of one length, the {ties} wins."
    yield script.case(f"ties/{algorithm}/{ties}-fresh", pins, strict=True)

    script = Script(algorithm, 3, ties=ties).update([1, 0, 0], 0)
    offer: list[Vector] = [[1, 0, 0], [0, 0, 1], [0, 1, 0], [0, -1, 0], [0.5, 0, 0]]
    script.choose(offer)
    script.choose([[-1, 0, 0], [1, 0, 0]]).choose([[1, 0, 0], [-1, 0, 0]])
    pins = f"The {ties} of the best actions wins after an update too."
    yield script.case(f"ties/{algorithm}/{ties}-trained", pins, strict=True)
