import json
import math
import random
from fractions import Fraction as F

import numpy as np
import pytest

from exact_linucb import Controller, Decision, InputError, lab, make_controller, run
from exact_linucb.lesson.script import scenario
from support.files import ROOT, command, json_lines

ARTIFACTS = ROOT / "vectors" / "lesson"
# The course's totals: priority, legacy, linucb and the best fixed family.
TOTALS = {
    "steady-families": ["83.391417", "23.715881", "81.435840", "83.391417"],
    "drifting-signal": ["47.391417", "59.715881", "83.538598", "59.715881"],
    "delayed-credit": ["41.178317", "11.652156", "37.897581", "41.178317"],
}
REGRETS = {
    "steady-families": "1.955577",
    "drifting-signal": "-23.822717",
    "delayed-credit": "3.280736",
}
MOMENTS = ["0 1", "1/2 1/2", "2/3 1/3", "3/4 1/4", "4/5 6/5", "4/11 6/11", "4/17 6/17", "4/17 6/17"]


def totals(comparison):
    results = [*comparison["controllers"].values(), comparison["best_fixed_family"]]
    return [result["total_reward"] for result in results]


def test_the_eight_step_trace():
    trace = lab()
    rows = trace["controllers"]["linucb"]["trace"]
    assert "".join(row["chosen_family"][-1] for row in rows) == "aaaaaabb"
    assert all(row["chosen_candidate"] == row["chosen_family"] for row in rows)
    assert all(row["learning_applied"] for row in rows)
    for row, moments in zip(rows, MOMENTS, strict=True):
        p, v = (float(F(x)) for x in moments.split())
        values = [f"{x:.6f}" for x in (p, math.sqrt(v) / 2, p + math.sqrt(v) / 2)]
        assert list(row["scores"]["fam-a"].values()) == values
    a, b = trace["families"].values()
    assert (a["A"], a["b"]) == ([["7", "2"], ["2", "3"]], ["4", "0"])
    assert (b["A"], b["b"]) == ([["3", "2"], ["2", "3"]], ["2", "2"])


def test_the_trace_as_a_scenario_gives_the_same_values_exactly():
    assert (ARTIFACTS / "eight-steps.jsonl").read_text() == json_lines(scenario())
    exact = [line["exact"] for line in run(ARTIFACTS / "eight-steps.jsonl")[1:]]
    assert [f"{x['predicted']['fam-a']} {x['variance']['fam-a']}" for x in exact] == MOMENTS


@pytest.mark.parametrize("world", TOTALS)
def test_the_lessons_totals_and_regrets(world):
    comparison = lab(world)
    assert totals(comparison) == TOTALS[world]
    assert comparison["controllers"]["linucb"]["regret"] == REGRETS[world]


def in_floats(seed, steps, drift_at, lag, alpha):
    """The same experiment in plain NumPy, sharing no code with the lab."""
    rng, A, b = random.Random(seed), np.array([np.eye(5)] * 3), np.zeros((3, 5))
    history, fixed = [], np.zeros(3)
    for t in range(steps):
        if t >= lag:
            k, x, r = history[t - lag]
            A[k] += np.outer(x, x)
            b[k] += r * x
        p = t / max(steps - 1, 1)
        x = np.array([1, round(p, 6), 1, 0, round(1 - p, 6)])
        means = (0.4, 0.1, 0.8) if t >= drift_at else (0.4, 0.7, 0.2)
        rewards = [round(mean + rng.uniform(-0.1, 0.1), 6) for mean in means]
        y = [np.linalg.solve(A_k, x) for A_k in A]
        k = np.argmax([y[k] @ b[k] + alpha * math.sqrt(y[k] @ x) for k in range(3)])
        history.append((k, x, rewards[k]))
        fixed += rewards
    return [f"{x:.6f}" for x in (fixed[1], fixed[2], sum(r for *_, r in history), fixed.max())]


@pytest.mark.parametrize(
    ("world", "options", "drift_at", "lag"),
    [
        ("steady-families", {"seed": 0, "steps": 1}, math.inf, 1),
        ("steady-families", {"seed": -3, "steps": 40, "alpha": 2}, math.inf, 1),
        ("drifting-signal", {"seed": 11, "steps": 150}, 60, 1),
        ("delayed-credit", {"seed": 5, "steps": 2}, math.inf, 3),
        ("delayed-credit", {"seed": 2**70, "steps": 50, "drift_at": 9}, 9, 3),
    ],
)
def test_any_seed_and_length_agrees_with_floats(world, options, drift_at, lag):
    comparison = lab(world, **options)
    expected = in_floats(
        options["seed"], options["steps"], drift_at, lag, options.get("alpha", 0.5)
    )
    assert totals(comparison) == expected
    assert all(row["learning_applied"] for row in comparison["controllers"]["linucb"]["trace"])


@pytest.mark.parametrize("world", [None, *TOTALS])
def test_an_artifact_regenerates_byte_for_byte(world, tmp_path):
    done = command("lab", *["--world", world] * bool(world), "--json", "--out", tmp_path / "out")
    committed = (ARTIFACTS / f"{world or 'eight-steps'}.json").read_bytes()
    assert (tmp_path / "out").read_bytes() == committed == done.stdout.encode()
    assert json.loads(committed) == lab(world)


def test_the_trace_says_what_each_outcome_was_credited_to():
    records = [row["attribution"] for row in lab()["controllers"]["linucb"]["trace"]]
    credited = [(x["applied"], x["family"][-1], F(x["reward"])) for x in records]
    assert credited == [(True, "a", 1)] * 4 + [(True, "a", 0)] * 2 + [(True, "b", 1)] * 2
    assert len({x["decision_id"] for x in records}) == 8


class Recon:
    """Always the same family, with no base class."""

    def select(self, state, candidates):
        return Decision(str(state.step), "fam-recon", "fam-recon", {"by_family": {"fam-recon": 1}})

    def observe(self, outcome):
        return {"applied": False, "reason": "stubborn"}


class Switcher(Controller):
    """Moves to the next candidate after a reward of 0."""

    name, position = "switcher", 0

    def choose(self, x, schema_version, candidates):
        return candidates[self.position % len(candidates)], {}

    def learn_from(self, pending, reward):
        self.position += reward == 0
        return {"applied": True}


def test_a_users_own_controllers_play_beside_the_lessons():
    own = make_controller("linucb", learn=True)
    for _ in range(2):  # they are copied, so a second run gives the same
        result = lab("drifting-signal", controllers=[Recon(), own])
        assert totals(result)[3:5] == ["59.715881", "83.538598"]
    assert [*result["controllers"]][3:] == ["Recon", "your linucb"]
    assert result["controllers"]["Recon"]["trace"][0]["attribution"]["reason"] == "stubborn"
    assert json.loads(json.dumps(result)) == result
    # It earns nothing at step 4 alone, where LinUCB takes two steps to turn.
    assert str(lab(controllers=Switcher())).split()[-4:] == [
        "linucb",
        "6.000000",
        "switcher",
        "7.000000",
    ]


def test_the_tables():
    assert "fam-a    0.500000  0.353553  0.853553  chosen" in command("lab").stdout
    lines = command("lab", "--world", "drifting-signal").stdout.splitlines()
    assert ["linucb", "83.538598", "-23.822717"] in [line.split() for line in lines]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"world": "mars"}, "not one of steady-families"),
        ({"world": "steady-families", "steps": 0}, "steps"),
        ({"world": "steady-families", "steps": 10**9}, "limit"),
        ({"world": "steady-families", "seed": 0.5}, "seed"),
        ({"seed": 1}, "needs a world"),
        ({"alpha": "x"}, "alpha"),
        ({"controllers": Recon}, "not an object with select and observe"),
        ({"controllers": [Recon(), Recon()]}, "two are called 'Recon'"),
        ({"controllers": Recon()}, "at step 0, select gave no Decision for one of the candidates"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        lab(**options)
