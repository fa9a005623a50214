"""The controller's records are exact, and `json.dumps` writes them."""

import copy
import dataclasses
import json
import pickle
from fractions import Fraction

import pytest

from exact_linucb import Candidate, Outcome, Real, State, make_controller

CANDIDATES = [Candidate("a", "fam-a", priority=1, cost=3)]


def play(controller, step):
    decision = controller.select(State("r", step, {"bias": 1, "signal": 1}, "toy-v1"), CANDIDATES)
    return decision, controller.observe(Outcome(decision.decision_id, "a", "r", "clean", 1))


@pytest.mark.parametrize("options", [{}, {"indent": 2, "sort_keys": True}])
def test_records_are_written_as_the_nearest_floats(options):
    def written(record):
        return json.loads(json.dumps(record, **options))

    controller = make_controller("linucb", learn=True)
    assert written(play(controller, 0)[1]) == {"applied": True, "family": "fam-a", "reward": 1}
    # A = [2 1; 1 2] and b = (1, 1). The bonus is sqrt(1/6) = 0.408248290463863016...
    parts = {"predicted": 2 / 3, "bonus": 0.408248290463863, "score": 1.0749149571305296}
    assert written(controller.family_score("fam-a", [1, 1])) == parts | {"theta": [1 / 3, 1 / 3]}
    decision, _ = play(controller, 1)
    scores = {"alpha": 0.5, "by_family": {"fam-a": parts}}
    assert written(decision.scores) == written(dataclasses.asdict(decision))["scores"] == scores
    assert written(play(make_controller("legacy"), 0)[0].scores)["by_candidate"] == {"a": 1 / 3}


def test_they_stay_exact():
    controller = make_controller("linucb", learn=True)
    play(controller, 0)
    record = controller.family_score("fam-a", [1, 1])
    for same in (record, copy.deepcopy(record), pickle.loads(pickle.dumps(record))):
        assert (type(same["predicted"]), same["predicted"]) == (Fraction, Fraction(2, 3))
    values = dict(record.items())
    assert values["bonus"] == Real.sqrt(Fraction(1, 6))
    assert f"{values['predicted']:.20f}" == "0.66666666666666666667"
    assert copy.deepcopy(controller).family_score("fam-a", [1, 1]) == record
