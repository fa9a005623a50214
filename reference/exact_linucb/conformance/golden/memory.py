"""A port remembers its updates and nothing else: no earlier choice, offer or count of rounds."""

from collections.abc import Iterator

from exact_linucb.conformance.case import BASE_ALGORITHMS, Algorithm, Case, Tier
from exact_linucb.conformance.script import COARSE, Offer, Script

E1, E2, E3 = [1, 0, 0], [0, 1, 0], [0, 0, 1]


def cases() -> Iterator[Case]:
    yield from _arms()
    for algorithm in BASE_ALGORITHMS:
        if algorithm != "disjoint":
            yield from _actions(algorithm)
        yield _similar_offers(algorithm)
        yield _many_choices(algorithm, 1_200, "default")
        yield _many_choices(algorithm, 12_000, "robust")


def _arms() -> Iterator[Case]:
    script = Script("disjoint", 1, arms="abcd")
    for eligible in ("bcd", "abcd", "abcd", "cd", "bcd", "d", "abcd", "bd", "abc"):
        script.choose([1], eligible)
    pins = "A tie goes by the order of the arms, whichever was chosen last or most often."
    yield script.case("memory/disjoint/tie-after-choice", pins, strict=True)

    # A context on one axis teaches nothing about the other.
    script = Script("disjoint", 2, arms="abc")
    for arm in "cabba":
        script.update([0, 1], 1, arm).choose([1, 0]).choose([1, 0], "bc")
    pins = "A tie goes by the order of the arms, whichever was updated last or most often."
    yield script.case("memory/disjoint/tie-after-update", pins, strict=True)

    script = Script("disjoint", 1, arms="abc").update([1], 6, "b").choose([1])
    script.choose([1], "ac", repeat=40).choose([1]).choose([1], "ab").update([1], 9, "c")
    script.choose([1], "ab", repeat=40).choose([1]).straddle([1], "bc")
    pins = "An arm that is not eligible keeps its model, still learns, and comes back as it was."
    yield script.case("memory/disjoint/time-away", pins)


def _actions(algorithm: Algorithm) -> Iterator[Case]:
    script = Script(algorithm, 3)
    for offer in ([[0, 0, 0], E1, E2], [E2, E1, E3], [E2, E1, E3], [E3, E1, E2], [E1, E3, E2]):
        script.choose(offer)
    pins = "A tie goes to the first action, whichever position or vector was chosen last."
    yield script.case(f"memory/{algorithm}/tie-after-choice", pins, strict=True)

    script = Script(algorithm, 1).update([1], 1)
    script.choose([[1], [2], [3], [9]]).choose([[1], [2]]).choose([[0.25], [0.125], [0.5]])
    pins = "No score or best-so-far is left over from an earlier, longer round."
    yield script.case(f"memory/{algorithm}/shorter-round", pins)


def _similar_offers(algorithm: Algorithm) -> Case:
    """Offers that a careless key would take for one another, with no update between them."""
    script = Script(algorithm, 2, alpha=0.25, m2=0.25, noise=0.25)
    script.update([1, -1], 30, "b")
    # The trained direction wins exactly when the first entry is well above the second.
    for x in ([2, 1], [1, 2], [2, 3], [4, 3], [-2, -1], [0.25, 0], [0, 0.25], [2, 1]):
        script.choose(x if script.arms else [[0, 0], x])
    pins = "No answer is reused for an offer with the same sum, length, entries or rounding."
    return script.case(f"memory/{algorithm}/similar-offers", pins)


def _many_choices(algorithm: Algorithm, count: int, tier: Tier) -> Case:
    """The options have different variances, so a change of the width moves the gap."""
    script = Script(algorithm, 1)
    offer: Offer = [1] if script.arms else [[1], [-2]]
    script.near_tie(offer, COARSE, repeat=count // 2).near_tie(offer, -COARSE, repeat=count // 2)
    pins = f"Nothing changes in {count:,} choices: no schedule, cap on repeats or forced turn."
    return script.straddle(offer).case(f"memory/{algorithm}/{count}-choices", pins, tier)
