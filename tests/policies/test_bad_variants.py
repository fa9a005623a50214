"""Bad input to the methods of the variants gets a clear error, and changes nothing."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exact_linucb import (
    DisjointLinUCB,
    HybridLinUCB,
    InputError,
    LinUCB,
    SelfNormalizedLinUCB,
    SharedLinUCB,
)
from support.mangling import mangled_json

X, Z, NAN = [1, 2], [[1], [3]], float("nan")


def trained(kind):
    """A policy with an update that waits, and a call that asks for its scores."""
    if kind == "hybrid":
        policy = HybridLinUCB(["a", "b"], 2, 1, alpha=1, batch=2)
        policy.update_many(["a", "b", "a"], [X] * 3, [[1]] * 3, [1, 0, 2])
        return policy, lambda: policy.select(X, Z).scores
    if kind == "radius":
        policy = SelfNormalizedLinUCB(2, delta=0.1, m2=1, batch=2, discount=0.5)
        policy.update_many([X] * 3, [1, 0, 2])
        return policy, lambda: policy.select([X]).scores
    policy = DisjointLinUCB(["a", "b"], 2, alpha=1, batch=2, window=2 if kind == "window" else None)
    policy.update_many(["a", "b", "a"], [X] * 3, [1, 0, 2])
    return policy, lambda: policy.select(X).scores


CALLS = {
    "disjoint": [
        *(("update", ("a", X, 1, w), {}, "weight") for w in (-1, NAN, "heavy", [1], None)),
        ("update_many", (["a", "z"], [X, X], [1, 1]), {}, "arms"),
        ("update_many", ("ab", [X, X], [1, 1]), {}, "arms"),
        ("update_many", (["a"], [X, X], [1, 1]), {}, "arms"),
        ("update_many", (["a", "b"], [X, [1]], [1, 1]), {}, "contexts"),
        ("update_many", (["a", "b"], X, [1, 1]), {}, "contexts"),
        ("update_many", (["a", "b"], [X, X], [1, NAN]), {}, "rewards"),
        ("update_many", (["a", "b"], [X, X], 1), {}, "rewards"),
        ("update_many", (["a", "b"], [X, X], [1, 1], [1, -1]), {}, "weights"),
        ("update_many", (["a", "b"], [X, X], [1, 1], [1]), {}, "weights"),
        ("select", (), {}, "context"),
        ("select", (X,), {"contexts": [X, X]}, "contexts"),
        *(("select", (), {"contexts": x}, "contexts") for x in ([X], X, 1, [X, [1]], {}, {"z": X})),
        ("select", (None, ["a", "b"]), {"contexts": {"a": X}}, "contexts"),
        *(("select", (X,), {"alpha": x}, "alpha") for x in (-1, NAN, [1], {"a": 1}, [1, [1]])),
        *(("select", (X,), {"offsets": x}, "offsets") for x in (1, [1], [1, NAN], {"z": 1}, "ab")),
        *(("apply_discount", (x,), {}, "factor") for x in (0, 2, NAN, None, True)),
        *(("apply_discount", (0.5, x), {}, "arm") for x in ("a", ["a", "z"], 1)),
        ("apply_discount", (0.5, None, "all"), {}, "lambda"),
        ("reset", ("z",), {}, "arm"),
        ("reset", (["a"],), {}, "arm"),
        *(("add_arm", (x,), {}, "arm") for x in ("a", None, 1.5, ["c"])),
        *(("remove_arm", (x,), {}, "arm") for x in ("z", None)),
        ("restore", ("a", [[1, 2], [2, 1]], X), {}, "V"),
        ("restore", ("a", [[1]], X), {}, "V"),
        ("restore", ("a", np.eye(2), [1]), {}, "b"),
        ("restore", ("a", np.eye(2), X, -1), {}, "updates"),
    ],
    "window": [
        ("apply_discount", (0.5,), {}, "window.*discount"),
        ("reset", (), {}, "window.*reset"),
        ("restore", ("a", np.eye(2), X), {}, "window.*restore"),
    ],
    "hybrid": [
        *(("select", (X, z), {}, "shared") for z in (None, [1, 3], [[1]], [X, X], {}, {"z": [1]})),
        ("update", ("a", X, X, 1), {}, "shared"),
        ("update_many", (["a", "b"], [X, X], [[1]], [1, 1]), {}, "shared"),
        ("reset", ("a",), {}, "hybrid.*reset"),
        ("apply_discount", (0.5, ["a"]), {}, "hybrid.*discount"),
        ("restore", (np.eye(2), X), {}, "V"),
    ],
    "radius": [
        ("select", ([X],), {"alpha": 1}, "alpha"),
        ("apply_discount", (0.5,), {"with_lambda": True}, "self-normalized.*lambda"),
        ("apply_discount", (0.5, ["a"]), {}, "no arms"),
        ("reset", ("a",), {}, "no arms"),
        ("restore", (np.eye(2) / 100, X), {}, "the radius has no value"),
    ],
}


@pytest.mark.parametrize(
    ("kind", "method", "arguments", "keywords", "message"),
    [(kind, *call) for kind, calls in CALLS.items() for call in calls],
)
def test_a_bad_call_changes_nothing(kind, method, arguments, keywords, message):
    policy, scores = trained(kind)
    before = policy.to_json(), repr(scores())
    with pytest.raises(InputError, match=message):
        getattr(policy, method)(*arguments, **keywords)
    assert (policy.to_json(), repr(scores())) == before


@pytest.mark.parametrize("length", [0, 3, 1.5, None])
def test_a_slate_has_from_one_option_to_all(length):
    with pytest.raises(InputError, match="length"):
        SharedLinUCB(2, alpha=1).select([X, X]).slate(length)


def test_the_last_arm_stays():
    policy = DisjointLinUCB(["a"], 1, alpha=1)
    with pytest.raises(InputError, match="last arm"):
        policy.remove_arm("a")
    assert policy.arms == ("a",)


@pytest.mark.parametrize("batch", [1, 3])
@pytest.mark.parametrize("in_bulk", [False, True])
def test_updates_that_would_pass_the_limit_on_state_are_not_half_made(batch, in_bulk, monkeypatch):
    monkeypatch.setattr("exact_linucb.limits.STATE_NUMBERS", 8)  # two models
    policy = DisjointLinUCB(
        ["a", "b", "c"], 2, alpha=1, batch=batch, discount=0.5 if batch > 1 else 1
    )
    if not in_bulk:
        policy.update_many(["a", "b"], [X, X], [1, 1])
    before = policy.to_json()
    with pytest.raises(InputError, match="past the limit"):
        policy.update_many(["a", "b", "c"], [X] * 3, [1] * 3) if in_bulk else policy.update(
            "c", X, 1
        )
    assert policy.to_json() == before


SNAPSHOTS = [json.loads(trained(kind)[0].to_json()) for kind in ("window", "hybrid", "radius")]


@settings(max_examples=150)
@given(st.sampled_from(SNAPSHOTS).flatmap(mangled_json))
def test_a_damaged_snapshot_is_refused_or_can_go_on(snapshot):
    try:
        policy = LinUCB.from_json(json.dumps(snapshot))
    except InputError as error:
        assert error.problem
    else:
        policy.publish()
        assert LinUCB.from_json(policy.to_json()).to_json() == policy.to_json()
