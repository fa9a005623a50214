"""When no cause is named, the diagnosis says what the failures share."""

import numpy as np
import pytest

from faults.plain import diagnosis, plain_log


def notes(log):
    (entry,) = diagnosis(log)
    assert entry.kind == "none"
    return entry.notes


@pytest.mark.parametrize(
    ("bug", "fact"),
    [
        ("offset", "Each is off by the same amount, 0.0001."),
        ("tanh", "The error follows the prediction: it rises or falls with that alone."),
        ("tanh", "Untrained models have the right values: only trained ones go wrong."),
        ("cube root", "Values are wrong both before and after a model's first update."),
    ],
)
def test_a_fault_that_is_not_in_the_catalogue(bug, fact):
    assert fact in notes(plain_log("disjoint", bug))


def test_one_arm():
    log = plain_log("disjoint")
    for line in log[21:]:
        line["scores"][1] -= 1e-3 * line["context"][0]
    found = notes(log)
    assert "Failing: 40 of 60 judged rounds, from round 21 to round 60." in found
    assert "Only the values of arm 'a' are wrong." in found


def test_a_wrong_first_round_is_not_a_start_in_mid_run():
    log = plain_log("disjoint")
    log[1]["scores"] = [4.0, 3.0, 2.0, 1.0]
    found = notes(log)
    assert "Only untrained models have wrong values: look at the initial state." in found
    assert not any("mid-run" in note for note in found)


def one_arm_log(change):
    """One arm with one feature of 1: after n updates the variance is 1 / (1 + n)."""
    rewards = np.random.default_rng(0).normal(size=30)
    log = [{"algorithm": "disjoint", "alpha": 1, "arms": ["a"]}]
    for n, reward in enumerate(rewards):
        score = change(rewards[:n].sum() / (1 + n), (1 + n) ** -0.5)
        log.append({"context": [1], "choice": "a", "reward": reward, "scores": [score]})
    return log, rewards


def test_whether_the_error_follows_the_prediction_or_the_bonus():
    log, rewards = one_arm_log(lambda predicted, bonus: 1.25 * predicted + bonus)
    assert "The error follows the prediction: it is 0.25 times that." in notes(log)
    assert any(f"round 1, with the reward {rewards[0]:.6g}." in note for note in notes(log))
    log, _ = one_arm_log(lambda predicted, bonus: predicted + min(bonus, 0.1))
    assert "The error follows the bonus: it rises or falls with that alone." in notes(log)
