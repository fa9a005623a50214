"""A policy saves and loads with nothing lost, and a corrupted snapshot is refused."""

import json
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exact_linucb import DisjointLinUCB, InputError, LinUCB, SelfNormalizedLinUCB, SharedLinUCB
from support.histories import histories, updates, widths
from support.mangling import mangled_json

# Version 1 as users have stored it. Every later release must open these.
DISJOINT_1 = """{"format":"exact-linucb-policy","version":1,"algorithm":"disjoint","dimension":2,
"ties":"last","alpha":"1/2","lambda":"1","arms":["a",7],"models":[
{"V":[["2","0"],["0","1"]],"b":["1","0"],"updates":1},
{"V":[["1","0"],["0","1"]],"b":["0","0"],"updates":0}]}"""
SELF_NORMALIZED_1 = """{"format":"exact-linucb-policy","version":1,"algorithm":"self-normalized",
"dimension":2,"ties":"first","lambda":"1","delta":"1/10","m2":"1","noise":"1","L":"3",
"models":[{"V":[["2","0"],["0","1"]],"b":["1/4","0"],"updates":1}]}"""


def test_version_1_opens():
    policy = LinUCB.from_json(DISJOINT_1)
    assert (policy.arms, policy.ties, policy.model("a").updates) == (("a", 7), "last", 1)
    assert f"{policy.select([1, 0]).scores['a']:.6f}" == "0.853553"
    policy = LinUCB.from_json(SELF_NORMALIZED_1)
    assert (f"{policy.rho:.9f}", policy.theta, policy.L) == ("3.301807413", [Fraction(1, 8), 0], 3)


@given(histories(most_d=3), widths, st.booleans(), st.data())
def test_a_loaded_policy_goes_on_as_the_saved_one_does(history, width, literal, data):
    kind = SharedLinUCB if "alpha" in width else SelfNormalizedLinUCB
    saved = kind(history.d, lam=history.lam, **width)
    for action, reward in data.draw(updates(history, 3)):
        saved.update(action, reward)
    loaded = kind.from_json(saved.to_json(), literal=literal)
    for action, reward in data.draw(updates(history, 2)):
        assert loaded.select(history.vectors).tied == saved.select(history.vectors).tied
        saved.update(action, reward)
        loaded.update(action, reward)
    assert (loaded.V, loaded.b, loaded.updates) == (saved.V, saved.b, saved.updates)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('["2","0"],["0","1"]', '["2","1"],["0","1"]', "not symmetric"),
        ('["2","0"],["0","1"]', '["2","3"],["3","1"]', "not positive definite"),
        ('["2","0"],["0","1"]', '["2","0"]', "wrong shape"),
        ('"b":["1","0"]', '"b":["1"]', "wrong shape"),
        ('["a",7]', '["a"]', "wrong shape"),
        ('"version":1', '"version":3', "version"),
        ('"alpha":"1/2",', "", "alpha"),
        ('"lambda":"1"', '"lambda":"0"', "lambda"),
    ],
)
def test_a_corrupted_snapshot_is_refused(old, new, message, tmp_path):
    (path := tmp_path / "policy.json").write_text(DISJOINT_1.replace(old, new))
    with pytest.raises(InputError, match=rf"policy\.json.*{message}"):
        DisjointLinUCB.load(path)


def test_another_algorithms_snapshot_is_refused():
    with pytest.raises(InputError, match="this is a disjoint policy"):
        SharedLinUCB.from_json(DISJOINT_1)


@given(st.sampled_from([DISJOINT_1, SELF_NORMALIZED_1]).map(json.loads).flatmap(mangled_json))
def test_any_snapshot_loads_or_gets_a_clear_error(snapshot):
    try:
        policy = LinUCB.from_json(json.dumps(snapshot))
    except InputError as error:
        assert error.problem
    else:
        assert LinUCB.from_json(policy.to_json()).to_json() == policy.to_json()
