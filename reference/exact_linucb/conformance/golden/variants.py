"""The variants that a port may opt in to: small cases that pin one rule each, and seeded ones."""

from collections.abc import Iterator
from typing import Unpack

from exact_linucb.conformance.case import BASE_ALGORITHMS, Algorithm, Case
from exact_linucb.conformance.golden.seeded import SeededCases
from exact_linucb.conformance.script import Offer, Parameters, Reward, Script, Vector

_EVERY_ALGORITHM: tuple[Algorithm, ...] = (*BASE_ALGORITHMS, "hybrid")


def cases() -> Iterator[Case]:
    yield from _contexts()
    yield from _hybrid()
    for algorithm in _EVERY_ALGORITHM:
        yield from _weights(algorithm)
        yield from _discount(algorithm)
        yield from _intercept(algorithm)
        yield from _bulk(algorithm)
    yield from _discount_of_arms()
    yield from _bulk_of_arms()


def _two_features(algorithm: Algorithm, **given: Unpack[Parameters]) -> Script:
    """For `hybrid` the first is the arm's own, and the second is shared."""
    return Script(algorithm, 1 if algorithm == "hybrid" else 2, **given)


def _ask(script: Script) -> Script:
    """End a script of two features with a choice, and near ties around it."""
    vectors: list[Vector] = [[1, 0.5], [-0.5, 2]]
    offer: Offer = vectors[0] if script.algorithm == "disjoint" else vectors
    pair = script.arms[:2]
    return script.choose(offer, pair).straddle(offer, pair)


def _world(
    id: str,
    algorithm: Algorithm,
    dimension: int,
    options: int,
    contexts: bool = False,
    **given: Unpack[Parameters],
) -> SeededCases:
    world = SeededCases(id, options)
    script = Script(algorithm, dimension, **(world.parameters() | given))
    world.begin(script, [1] * script.length, contexts=contexts)
    return world


def _played_out(world: SeededCases, id: str, pins: str, updates: int = 8) -> Case:
    world.train(updates)
    world.play(4)
    world.straddle()
    return world.script.case(id, pins)


def _contexts() -> Iterator[Case]:
    script = Script("disjoint", 1, arms="abc")
    script.choose([[1], [3], [2]]).choose([[1], [2], [-3]]).choose([[2], [1], [-1]])
    yield script.case("contexts/own-vector", "Each arm is scored on its own vector.")

    script = Script("disjoint", 1, arms="abcd").choose([[1], [2]], "bd").choose([[3], [1]], "cd")
    script.choose([[1], [4], [2]], "acd").straddle([[1], [2]], "bd")
    yield script.case("contexts/eligible", "The vectors follow `eligible`, and not `arms`.")

    script = Script("disjoint", 2).play([[1, 0], [0, 2]], [0, 3]).choose([[0, 1], [0, 1]])
    script.choose([[1, 0], [2, 0]]).update([1, 1], -2, "b").straddle([[1, -1], [2, 1]])
    pins = "An arm learns from the vector of the update, and no other arm learns from it."
    yield script.case("contexts/update", pins)

    script = Script("disjoint", 1).choose([[1], [2]]).choose([1]).choose([[1], [2]])
    pins = "Rounds with `context` and with `contexts` may alternate."
    yield script.straddle([1]).straddle([[2], [1]]).case("contexts/mixed", pins)

    for d, k in ((2, 2), (3, 3), (6, 4)):  # where d = k, a transposed table has the right shape
        id = f"contexts/d{d}-k{k}"
        world = _world(id, "disjoint", d, k, contexts=True)
        yield _played_out(world, id, f"{k} arms in {d} dimensions, each with its own vector.")


# Each is a name, what it pins, and updates (x, z) of arms a and b.
_HYBRID_HISTORIES: list[tuple[str, str, list[Reward]]] = [
    ("untrained", "A0 and each A start at lambda I.", []),
    ("own-only", "With z = 0 an update is that of the disjoint model.", [Reward([1, 0], 3, "a")]),
    ("common-only", "With x = 0 an update teaches every arm.", [Reward([0, 1], 3, "a")]),
    ("one-update", "B couples x and z: the variance has its cross term.", [Reward([1, 2], 3, "a")]),
    (
        "same-arm-twice",
        "A0 and b0 get back the arm's old terms, and lose its new ones, with the new inverse.",
        [Reward([1, 2], 3, "a"), Reward([2, -1], 1, "a")],
    ),
    (
        "both-arms",
        "An update of one arm moves beta, and so the theta of every other.",
        [Reward([1, 1], 2, "a"), Reward([2, 1], -1, "b"), Reward([1, -2], 1, "b")],
    ),
    ("zero-reward", "A reward of 0 still updates A, B and A0.", [Reward([1, 2], 0, "b")]),
]


def _hybrid() -> Iterator[Case]:
    for name, pins, history in _HYBRID_HISTORIES:
        script = _two_features("hybrid", alpha=0.5, lam=4 if name == "untrained" else 1)
        for vector, reward, arm, _ in history:
            script.update(vector, reward, arm)
        yield _ask(script).case(f"hybrid/{name}", pins)

    script = _two_features("hybrid", arms="abc").choose([1, 0]).choose([0, 1], "bc")
    yield script.case(
        "hybrid/tie", "Of untrained arms with one vector, the first wins.", strict=True
    )

    script = _two_features("hybrid", arms="abc").update([1, 1], 2, "b")
    script.choose([[1, 0], [1, 2]], "ac").choose([[1, 2], [1, 1]], "bc")
    script.straddle([[1, 2], [2, -1]], "bc")
    yield script.case("hybrid/eligible", "`contexts` and `shared` follow `eligible`.")

    for d, k, arms in ((1, 3, 2), (3, 1, 3), (2, 2, 3), (3, 9, 4)):
        id = f"hybrid/d{d}-z{k}-k{arms}"
        world = _world(id, "hybrid", d, arms, shared_dimension=k)
        yield _played_out(world, id, f"{arms} arms, with {d} features of their own and {k} shared.")

    world = _world("hybrid/long-history", "hybrid", 2, 3, shared_dimension=2)
    yield _played_out(world, "hybrid/long-history", "The terms of 120 updates cancel.", 120)


def _weights(algorithm: Algorithm) -> Iterator[Case]:
    for name, weight, pins in (
        ("three", 3, "A weight multiplies a a' and X a, once: it is neither squared nor rooted."),
        ("fraction", 0.25, "A weight is no count: it may be below 1."),
        ("zero", 0, "A weight of 0 teaches nothing, and is not a missing weight."),
    ):
        script = _two_features(algorithm).update([1, 2], 2, weight=weight).update([1, -1], 1)
        yield _ask(script).case(f"weights/{algorithm}/{name}", pins)

    id = f"weights/{algorithm}/seeded"
    world = _world(id, algorithm, 3, 3)
    for _ in range(12):
        vector, reward, arm, _ = world.observe()
        world.script.update(vector, reward, arm, weight=world.pick([0.1, 0.5, 1, 2, 7.5]))
    yield _played_out(world, id, "Weights are not normalized, and none outlasts its update.", 0)


def _discount(algorithm: Algorithm) -> Iterator[Case]:
    name = f"discount/{algorithm}"
    script = _two_features(algorithm, discount=0.5, lam=2).update([1, 2], 3)
    pins = "The discount comes before the update, and leaves lambda I whole."
    yield _ask(script).case(f"{name}/first-update", pins)

    script = _two_features(algorithm, discount=0.75).update([1, 2], 3).update([0, 0], 0)
    pins = "Every update discounts V and b, even one that teaches nothing. A choice does not."
    yield _ask(_ask(script)).case(f"{name}/each-update", pins)

    script = _two_features(algorithm, discount=1).update([1, 2], 3).update([1, -1], 1)
    yield _ask(script).case(f"{name}/one", "A discount of 1 forgets nothing.")

    script = _two_features(algorithm, discount=0.5).update([1, 2], 3)
    script.update([1, -1], 1, weight=0).update([2, 1], 1, weight=2)
    yield _ask(script).case(f"{name}/weights", "A weight does not change the discount.")

    if algorithm != "self-normalized":
        script = _two_features(algorithm, discount=0.5, discount_lambda=True, lam=2)
        script.update([1, 2], 3).update([1, -1], 1)
        yield _ask(script).case(f"{name}/lambda", "With `discount_lambda`, all of V shrinks.")

    world = _world(f"{name}/seeded", algorithm, 2, 3, discount=0.9)
    yield _played_out(world, f"{name}/seeded", "The past fades over 40 updates.", 40)


def _discount_of_arms() -> Iterator[Case]:
    kinds: list[tuple[str, str, Parameters]] = [
        ("all-arms", "An update of one arm discounts every arm.", {}),
        ("updated-arms", "Only the updated arm is discounted.", {"discount_models": "updated"}),
        (
            "updated-arms-and-lambda",
            "Only the updated arm is discounted, lambda I and all.",
            {"discount_models": "updated", "discount_lambda": True},
        ),
    ]
    for name, pins, kind in kinds:
        script = _two_features("disjoint", **(kind | {"discount": 0.5, "arms": "abc"}))
        for arm in "abcca":
            script.update([1, 2], 3, arm)
        yield _ask(script).case(f"discount/disjoint/{name}", pins)


def _intercept(algorithm: Algorithm) -> Iterator[Case]:
    name = f"intercept/{algorithm}"
    script = _two_features(algorithm, intercept=True, lam=4)
    pins = (
        "The constant 1 has lambda on V's diagonal, like any feature, and counts in the variance."
    )
    yield _ask(script).case(f"{name}/untrained", pins)

    script = _two_features(algorithm, intercept=True).update([0, 0], 4)
    yield _ask(script).case(f"{name}/zero-vector", "A zero vector teaches its model's intercept.")

    world = _world(f"{name}/seeded", algorithm, 3, 3, intercept=True)
    yield _played_out(world, f"{name}/seeded", "The constant is added to each vector, once.")


def _bulk(algorithm: Algorithm) -> Iterator[Case]:
    name = f"bulk/{algorithm}"
    batch = [Reward([1, 2], 3), Reward([1, -1], -1), Reward([1, 2], 3)]

    script = _two_features(algorithm).update_many(batch)
    pins = "Every update of a batch counts: they are summed, and not averaged or merged."
    yield _ask(script).case(f"{name}/sum", pins)

    script = _two_features(algorithm, lam=2).update([2, 1], 1).update_many(batch[:1])
    pins = "A batch, even of one, adds to what was learned, and does not add lambda I again."
    yield _ask(script.update_many(batch[1:])).case(f"{name}/adds", pins)

    weighted = [Reward([1, 2], 3, weight=2), Reward([1, -1], -1), Reward([0, 1], 2, weight=0.5)]
    script = _two_features(algorithm).update_many(weighted)
    yield _ask(script).case(f"{name}/weights", "Each update of a batch has its own weight.")

    script = _two_features(algorithm, discount=0.5).update([2, 1], 1).update_many(batch)
    yield _ask(script).case(f"{name}/discount", "A batch is discounted once, before all of it.")

    world = _world(f"{name}/seeded", algorithm, 3, 3, lam=1)
    for size in (3, 70, 1):  # a batch of d updates is a square matrix, which may be transposed
        world.script.update_many([world.observe() for _ in range(size)])
    yield _played_out(world, f"{name}/seeded", "Batches of 3, 70 and 1, with arms in any order.", 0)


def _bulk_of_arms() -> Iterator[Case]:
    batch = [Reward([1, 0], 4, "b"), Reward([0, 1], -2, "a"), Reward([1, 1], 1, "b")]
    script = _two_features("disjoint").update_many([*batch, Reward([2, 1], 3, "a")])
    pins = "When a batch is grouped by arm, each reward stays with its own context."
    yield _ask(script).case("bulk/disjoint/mixed-arms", pins)

    script = _two_features("disjoint", arms="abc").update([1, 2], 3, "a")
    script.update_many([Reward([1, 0], 4, "c"), Reward([1, 1], 1, "b")])
    yield _ask(script).case(
        "bulk/disjoint/absent-arm", "An arm that is not in a batch is unchanged."
    )

    script = _two_features("disjoint", arms="abc", discount=0.5, discount_models="updated")
    script.update_many(batch).update_many([batch[0], Reward([1, 0], 1, "c"), batch[2]])
    pins = "Each arm in a batch is discounted once, however often it comes."
    yield _ask(script).case("bulk/disjoint/discount-of-updated-arms", pins)
