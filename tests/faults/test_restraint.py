"""What must not be named."""

import numpy as np
import pytest

from exact_linucb import audit
from faults.plain import diagnosis, names, plain_log, rewritten
from support.faulty_logs import SETTINGS

ALGORITHMS = ("disjoint", "shared", "self-normalized")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("bugs", ["cube root", "tanh", "offset", "no root,tanh"])
def test_a_fault_that_is_not_in_the_catalogue(algorithm, bugs):
    (entry,) = diagnosis(plain_log(algorithm, *bugs.split(",")))
    assert (entry.kind, entry.name, entry.fix) == ("none", None, None)
    assert str(entry).startswith("None fits")


@pytest.mark.parametrize(
    "change", [lambda x: x + 1e-7, lambda x: x * 1.000001, lambda x: x * 1.001, np.tanh]
)
def test_a_small_bias_is_not_put_down_to_float32(change):
    assert names(rewritten(plain_log("disjoint"), change, "scores")) == [None]


def test_noise_is_only_a_lead_where_no_two_options_are_alike():
    rng = np.random.default_rng(0)
    log = rewritten(plain_log("shared"), lambda x: x + rng.uniform(0, 1e-9), "scores")
    (entry,) = diagnosis(log)
    assert entry.kind == "none"
    assert "--ties any --decimals 8" in entry.notes[0]


def test_noise_too_large_for_float32_is_not_put_down_to_it():
    rng = np.random.default_rng(0)
    log = rewritten(plain_log("disjoint"), lambda x: x + rng.uniform(-1e-5, 1e-5), "scores")
    assert names(log) == ["noisy-scores"]


def test_a_small_fault_is_not_put_down_to_short_inputs():
    rng, log = np.random.default_rng(0), [SETTINGS["disjoint"]]
    for x in rng.normal(size=(40, 4)).round(2):  # no reward comes, so all four arms stay fresh
        scores = 0.7 * np.linalg.norm(x) / 3**0.5 + rng.uniform(-1e-5, 1e-5, 4)
        log.append({"context": x.tolist(), "choice": "c", "forced": True, "scores": list(scores)})
    assert audit(log, input_decimals=2).verdict == "pass"
    assert names(log) == ["noisy-scores"]


@pytest.mark.parametrize("seed", range(9))
@pytest.mark.parametrize("field", ["scores", "reward", "choice"])
def test_a_damaged_log(field, seed):
    rng, log = np.random.default_rng(seed), plain_log(ALGORITHMS[seed % 3], seed=seed, rounds=40)
    options = log[0].get("arms", range(4))
    for line in rng.choice(log[1:-1], 1 + seed // 3, replace=False):
        if field == "scores":
            line["scores"][rng.integers(4)] += 10 ** rng.uniform(-7, 0)
        elif field == "reward":
            line["reward"] += rng.normal()
        else:
            line["choice"] = options[options.index(line["choice"]) - 1]
    # A changed reward, or an update that went to the arm that was really played, is an incident.
    true = {"scores": None, "reward": "wrong-reward", "choice": "wrong-arm"}[field]
    assert set(names(log)) <= {None, true, "unmarked-override" if field == "choice" else None}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("bug", ["cube root", "tanh"])
def test_choices_alone_give_no_false_name(bug, seed):
    algorithm = ("disjoint", "self-normalized")[seed % 2]
    log = plain_log(algorithm, bug, seed=seed, d=2 + seed % 3, rounds=100, scores=False)
    assert [entry.name for entry in audit(log).diagnosis] in ([], [None])


def test_a_few_wrong_choices_give_only_leads():
    (entry,) = diagnosis(plain_log("disjoint", "W = V at first", scores=False))
    assert entry.kind == "none"
    assert entry.cause.startswith("None is named: with only 1 wrong choice,")
    assert entry.notes[0].startswith("Lead: untrained-inverse")


def test_a_guess_that_makes_every_option_tie_explains_nothing():
    """Cut to whole numbers these features are all 0, and then any choice is a best one."""
    small = {"draw": lambda rng, shape: rng.uniform(-0.9, 0.9, shape), "scores": False}
    log = plain_log("disjoint", used={"alpha": 3, "lambda": 40}, rounds=200, **small)
    assert "integer-features" not in names(log)


@pytest.mark.parametrize("round", [30, 60])
def test_a_fault_that_leaves_one_finding_is_not_named(round):
    log = plain_log("shared", "no root")
    assert names(log) == ["root-missing"]
    log[round]["scores"][2] += 1e-6
    (entry,) = diagnosis(log)
    assert entry.kind == "none"
    assert entry.notes[0].startswith("Lead: root-missing")
    assert entry.notes[0].endswith(f"fits until round {round}, but not that round.")


def test_rounding_that_leaves_one_finding_is_not_named():
    log = rewritten(plain_log("shared"), lambda x: round(x, 3), "scores")
    log[50]["scores"][0] = round(log[50]["scores"][0] + 0.1, 3)
    assert names(log) == [None]


@pytest.mark.parametrize("value", [float("nan"), float("inf"), 1e308, -1e308, 0.0])
def test_wild_scores(value):
    assert names(rewritten(plain_log("shared", rounds=20), lambda x: value, "scores")) == [None]


def test_scores_that_are_far_too_small_are_not_put_down_to_overflow():
    line = {"context": [1e160, 1], "choice": "c", "scores": [4, 3, 2, 1]}
    assert names([SETTINGS["disjoint"], line]) == [None]


def test_settings_that_float32_cannot_hold_do_not_break_the_search():
    settings = {"algorithm": "self-normalized", "delta": 1e-50, "m2": 1}
    (entry,) = diagnosis([settings, {"actions": [[1, 0], [0, 1]], "choice": 0, "scores": [9, 9]}])
    assert entry.cause.startswith("None fits")
