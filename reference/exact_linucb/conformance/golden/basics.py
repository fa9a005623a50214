"""The smallest cases: one symbol of the specifications each."""

from collections.abc import Iterator
from typing import NamedTuple

from exact_linucb.conformance.case import BASE_ALGORITHMS, Algorithm, Case
from exact_linucb.conformance.script import Number, Offer, Parameters, Script, Vector


class _Symbol(NamedTuple):
    """A case for every algorithm: updates of one model, and then two vectors to score."""

    name: str
    pins: str
    settings: Parameters
    updates: list[tuple[Vector, Number]]
    vectors: list[Vector]


_SYMBOLS = [
    _Symbol("root", "The bonus has one square root.", {}, [], [[3], [-2]]),
    _Symbol("lambda", "An untrained model has W = I / lambda.", {"lam": 4}, [], [[1, 0], [1, 2]]),
    _Symbol(
        "lambda-trained",
        "Lambda is added once, to the diagonal, and stays.",
        {"lam": 4},
        [([1, 0], 1)],
        [[1, 0], [0, 1]],
    ),
    _Symbol(
        "small-lambda",
        "A lambda below 1 widens the bonus.",
        {"lam": 0.25},
        [([1, 0], 1)],
        [[1, 1], [0, 1]],
    ),
    _Symbol(
        "width",
        "The width stands outside the root, and multiplies only the bonus.",
        {"alpha": 2, "m2": 2},
        [([1], 1)],
        [[1], [-2]],
    ),
    _Symbol(
        "off-diagonal",
        "V takes the whole outer product, and W is its inverse.",
        {"alpha": 0.5},
        [([1, 2], 1)],
        [[1, 2], [2, -1]],
    ),
    _Symbol(
        "rewards",
        "Rewards count as they are: above 1, negative or fractional.",
        {"alpha": 0.75},
        [([1, 0], 3), ([1, 1], -2), ([0, 1], 0.25)],
        [[1, 0], [0.5, 1]],
    ),
    _Symbol(
        "zero-reward",
        "A reward of 0 still updates V.",
        {},
        [([1, 1], 0)],
        [[1, 1], [1, 0]],
    ),
    _Symbol(
        "same-update-twice",
        "A repeated update counts twice.",
        {},
        [([1, -1], 1), ([1, -1], 1)],
        [[1, 0], [0.5, 2]],
    ),
    _Symbol(
        "features",
        "Features count as they are: not scaled, clipped or made positive.",
        {"lam": 2},
        [([-3, 0.5], 1), ([0.25, 4], 0.5)],
        [[-2, 1], [5, -0.125]],
    ),
    _Symbol(
        "zero-update",
        "A zero vector teaches nothing, whatever it pays.",
        {},
        [([0, 0], 5), ([1, 0], 1)],
        [[1, 1], [0, 1]],
    ),
    _Symbol(
        "all-digits",
        "Settings and features keep their digits: none is rounded, or held in float32.",
        {"alpha": 0.7182818, "lam": 1.3, "delta": 0.0314159, "m2": 0.7, "noise": 1.1},
        [([0.1, -0.7654321], 0.3)],
        [[0.9, 0.3456789], [-1.1, 0.2]],
    ),
    _Symbol(
        "large-width",
        "The width has no ceiling.",
        {"alpha": 1000, "m2": 1000},
        [([1], 1)],
        [[1], [-2]],
    ),
    _Symbol(
        "small-width",
        "Alpha has no floor; only beta has.",
        {"alpha": 0.0001, "m2": 0.0001, "noise": 0.0001},
        [([1], 0.0001)],
        [[1], [-2]],
    ),
    _Symbol(
        "large-features",
        "Features have no ceiling.",
        {"lam": 10**12, "m2": 1e-6},
        [([10**6, -2 * 10**6], 1)],
        [[10**6, 0], [10**6, 10**6]],
    ),
]


def cases() -> Iterator[Case]:
    for algorithm in BASE_ALGORITHMS:
        for name, pins, settings, updates, vectors in _SYMBOLS:
            script = Script(algorithm, len(vectors[0]), **settings)
            for x, reward in updates:
                script.update(x, reward)
            offer: Offer = vectors[0] if script.arms else vectors
            yield script.choose(offer).straddle(offer).case(f"basics/{algorithm}/{name}", pins)
        yield from _selection(algorithm)
    yield from _arms()


def _selection(algorithm: Algorithm) -> Iterator[Case]:
    name, by_arm = f"basics/{algorithm}", algorithm == "disjoint"
    for case, size in (("negative-scores", 1), ("very-negative-scores", 10**10)):
        script = Script(algorithm, 1, arms="abc")
        for arm, reward in zip("abc", (-16, -8, -12), strict=True):
            script.update([1], reward * size, arm)
        script.choose([1] if by_arm else [[3], [1], [2]])
        yield script.case(f"{name}/{case}", "The best score wins when all are below zero.")

    script = Script(algorithm, 2).update([1, 0], -8).choose([0, 0] if by_arm else [[1, 0], [0, 0]])
    yield script.case(f"{name}/zero-vector", "A zero vector scores 0, and is a valid option.")

    script = Script(algorithm, 2).update([1, 0], 1)
    vectors: list[Vector] = [[1, 0.5], [0, 1]]
    offer: Offer = vectors[0] if by_arm else vectors
    for _ in range(3):
        script.choose(offer)
    yield script.straddle(offer).case(f"{name}/choosing-is-free", "A choice changes no state.")

    script = Script(algorithm, 1).update([1], 0.5)
    script.choose([10**5] if by_arm else [[10**5], [-(10**6)]])
    yield script.case(f"{name}/large-variance", "The variance has no ceiling.")

    script = Script(algorithm, 1).update([1], 1, repeat=1500).update([1], -1, repeat=100)
    script.straddle([1] if by_arm else [[1], [-1]])
    yield script.case(f"{name}/many-updates", "One model learns from all of 1,600 updates.")

    if algorithm != "self-normalized":
        script = Script(algorithm, 1, arms=[f"arm{k}" for k in range(130)])
        script.update([1], 4, "arm129").choose([1] if by_arm else [[0]] * 129 + [[1]])
        yield script.case(f"{name}/many-options", "The last of 130 options can win.")

        script = Script(algorithm, 2, alpha=0).update([1, 0], 0.25, "b")
        script.choose([1, 4] if by_arm else [[0, 4], [1, 0]])
        yield script.case(f"{name}/greedy", "An alpha of 0 is greedy, and is not a missing alpha.")

    if not by_arm:
        script = Script(algorithm, 2).choose([[1, 0]]).update([1, 0], 1).choose([[0, 2], [1, 0]])
        script.choose([[k / 8, (k * 7 % 40) / 8] for k in range(40)]).choose([[0, 1], [2, 0]])
        yield script.case(f"{name}/action-counts", "Each round has its own number of actions.")


def _arms() -> Iterator[Case]:
    script = Script("disjoint", 1, arms="abc").update([1], 4, "b").choose([1])
    script.straddle([1], "ac").update([1], 8, "c").choose([1])
    yield script.case("basics/disjoint/own-model", "An update moves the named arm and no other.")

    script = Script("disjoint", 1).choose([1]).update([1], 4, "b").choose([1])
    script.choose([-1]).update([2], -6, "b").choose([1]).straddle([1])
    pins = "An update has its own arm and context, which need not be those of the last choice."
    yield script.case("basics/disjoint/late-reward", pins)

    script = Script("disjoint", 1, arms="abcd")
    for arm, reward in zip("abcd", (8, -8, 4, -4), strict=True):
        script.update([1], reward, arm)
    for eligible in ("bcd", "bd", "b", "abcd"):
        script.choose([1], eligible)
    yield script.case("basics/disjoint/eligible", "Only an eligible arm may be chosen.")

    script = Script("disjoint", 1, arms=[10, 2, 0]).choose([1]).update([1], 4, 0).choose([1])
    yield script.case("basics/disjoint/integer-arms", "An arm's name is not its index.", "robust")

    script = Script("disjoint", 1, arms=["a", "A", "constructor", 'é, "e"'])
    for reward, name in enumerate(script.arms, 1):
        script.update([1], reward, name).choose([1])
    yield script.case("basics/disjoint/arm-names", "An arm's name is any text.", "robust")
