"""A service's accidents are named with their round, and a fault is not taken for them."""

import copy
import csv
from itertools import product

import numpy as np
import pytest

from exact_linucb import audit
from exact_linucb.auditing.diagnosis import evidence, incidents
from exact_linucb.logs import stream
from faults.plain import diagnosis, plain_log
from faults.service import Models, service_log
from support.files import json_lines

NAMES = [
    "lost-update",
    "duplicated-update",
    "wrong-reward",
    "wrong-arm",
    "reset",
    "stale-model",
    "unmarked-override",
]
LOGS = {
    "all scores": {},
    "float32": {"real": np.float32},
    "the chosen score in float32": {"only_chosen": True, "real": np.float32},
    "late rewards and three places": {"delay": 3, "decimals": 3},
}


def found(log, **settings):
    return {entry.round: entry.name for entry in diagnosis(log, **settings)}


@pytest.mark.parametrize("kind", LOGS)
@pytest.mark.parametrize("name", NAMES)
def test_one_incident(name, kind):
    (entry,) = diagnosis(service_log({41: name}, rounds=80, seed=3, **LOGS[kind]))
    assert (entry.kind, entry.name, entry.round, entry.id) == ("incident", name, 41, "r41")
    assert "round 41 (id 'r41')" in entry.cause
    assert (entry.replayed, entry.rounds, entry.notes) == (80, 80, ())


@pytest.mark.parametrize("kind", LOGS)
def test_without_them_the_service_passes(kind):
    assert audit(service_log(rounds=80, seed=3, **LOGS[kind]))


@pytest.mark.parametrize("algorithm", ["disjoint", "shared"])
def test_several_are_each_listed(algorithm):
    accidents = {20: "lost-update", 50: "unmarked-override", 90: "reset"}
    report = audit(service_log(accidents, algorithm=algorithm))
    assert {x["round"]: x["name"] for x in report.as_json()["diagnosis"]} == accidents
    assert "3 incidents explain all 100 failing rounds." in str(report)  # from round 21 to 120


def test_the_reward_and_the_arm_are_given():
    log = service_log({30: "wrong-reward", 60: "wrong-arm"})
    reward, arm = diagnosis(log)
    assert f"the reward {1 - log[30]['reward']:g}, not {log[30]['reward']:g}." in reward.cause
    arms = log[0]["arms"]
    other = arms[(arms.index(log[60]["choice"]) + 1) % len(arms)]
    assert f"to arm '{other}', not to '{log[60]['choice']}'." in arm.cause


def test_an_outage_is_one_incident():
    (entry,) = diagnosis(service_log(dict.fromkeys(range(30, 61), "lost-update")))
    assert (entry.name, entry.round) == ("lost-update", 30)
    assert entry.cause.endswith("up to that of round 60.")


def test_a_loss_that_only_the_last_round_shows_may_be_a_stale_model():
    (entry,) = diagnosis(service_log({39: "lost-update"}, rounds=40))
    assert (entry.name, entry.round) == ("lost-update", 39)
    assert entry.notes == ("The log cannot tell this from stale-model at round 40.",)


def test_a_reset_from_choices_alone():
    first, *rounds = service_log({100: "reset"}, rounds=300)
    log = [first, *({k: x for k, x in line.items() if k != "scores"} for line in rounds)]
    assert found(log) == {100: "reset"}


def test_an_incident_beside_float32_that_was_not_declared():
    log = service_log({50: "lost-update"}, real=np.float32)
    (entry,) = diagnosis(log, arithmetic="float64")
    assert (entry.name, entry.round) == ("lost-update", 50)
    assert "--arithmetic float32" in str(entry)


def test_however_late_in_the_log(monkeypatch, tmp_path):
    monkeypatch.setattr(stream, "CHUNK", 2**16)
    monkeypatch.setattr(evidence, "ROOM_BEFORE_FAILURE", 2**15)
    accidents = {2700: "lost-update", 2900: "wrong-arm"}
    (tmp_path / "log.jsonl").write_text(json_lines(service_log(accidents, rounds=3000)))
    entries = diagnosis(tmp_path / "log.jsonl")
    assert {x.round: x.name for x in entries} == accidents
    assert (entries[0].replayed, entries[0].rounds) == (3000, 3000)


def test_the_search_stops_at_a_stated_number(monkeypatch):
    monkeypatch.setattr(incidents, "MOST_INCIDENTS", 2)
    *named, rest = diagnosis(service_log(dict.fromkeys([20, 50, 80], "lost-update")))
    assert [entry.round for entry in named] == [20, 50]
    assert named[0].summary == "2 incidents explain the failures before round 81."
    assert rest.cause == "The search stops at 2 incidents, and round 81 still fails."


def test_an_incident_that_leaves_findings_is_only_a_lead():
    log = service_log({20: "lost-update"})
    log[100]["scores"][0] += 1e-3
    (entry,) = diagnosis(log)
    assert entry.kind == "none"
    assert entry.notes[0].startswith("Lead: lost-update at round 20 would explain the failures")


def test_what_happens_every_few_rounds_is_no_accident():
    (entry,) = diagnosis(service_log(dict.fromkeys(range(10, 120, 3), "unmarked-override")))
    assert entry.kind == "none"
    assert "unmarked-override fits the first failures, too often" in entry.notes[0]


@pytest.mark.parametrize(
    ("gaps", "lag"), [((3, 9), None), ((20, 40), None), ((20, 40), "stale-model")]
)
def test_scores_that_lag_irregularly_point_to_the_flags(gaps, lag):
    times = np.cumsum(np.random.default_rng(0).integers(*gaps, 30)).tolist()
    (entry,) = diagnosis(service_log(dict.fromkeys(times, lag), retrain=times))
    assert entry.kind == "none"
    assert "--retrain" in entry.notes[0]
    assert "--trained-until" in entry.notes[0]


def test_errors_in_float32_on_good_data_are_not_called_unstable():
    log = plain_log("disjoint", "single", rounds=400, arithmetic="float32")
    for line in log[300:]:
        line["scores"] = [float(np.float32(x * 1.002)) for x in line["scores"]]
    assert found(log) == {None: None}


def test_in_a_table_with_times_and_groups(tmp_path):
    logs = {
        "north": service_log(rounds=60),
        "south": service_log({30: "lost-update"}, rounds=60, seed=1),
    }
    with (tmp_path / "log.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["request", "ts", "site", "x", "choice", "reward", "score"])
        for t, (second, (site, log)) in product(range(1, 61), enumerate(logs.items())):
            line, time = log[t], f"2024-05-01T10:{t - 1:02}:{second:02}Z"
            score = line["scores"][log[0]["arms"].index(line["choice"])]
            table.writerow(
                [f"{site}-{t}", time, site, line["context"], line["choice"], line["reward"], score]
            )
    settings = {"algorithm": "disjoint", "alpha": 0.8, "lam": 2, "arms": logs["north"][0]["arms"]}
    columns = {"id": "request", "time": "ts", "group": "site", "features": ["x"]}
    (entry,) = diagnosis(tmp_path / "log.csv", **settings, **columns)
    assert (entry.name, entry.round, entry.id) == ("lost-update", 60, "south-30")
    assert "10:29:01" in entry.time
    assert entry.time in entry.cause


def test_a_fault_that_one_update_brings_out_is_given_with_the_incident():
    log = service_log(rounds=60)
    number = next(t for t in range(30, 60) if log[t]["reward"] == 1)
    log[number]["reward"] = 2
    entry = diagnosis(log)[0]
    assert entry.name == "reward-clipped"
    assert entry.notes[0].startswith(f"One incident fits as well. The update of round {number} ")


@pytest.mark.parametrize("is_from_checkpoint", [False, True])
def test_a_restart_that_late_rewards_follow_before_the_next_round(is_from_checkpoint):
    """The rewards of three rounds come together. At round 61, one comes before the restart."""
    rng, start = np.random.default_rng(1), Models(1, 3, 2, np.float64)
    log = [{"algorithm": "shared", "alpha": 0.8, "lambda": 2, "arithmetic": "float64"}]
    if is_from_checkpoint:
        start.learn(0, np.array([1.0, 2.0, -1.0]), 1)
        log.append({"event": "restore", "V": start.V[0].tolist(), "b": start.b[0].tolist()})
    models, waiting = copy.deepcopy(start), []
    for t in range(1, 121):
        A = rng.normal(size=(4, 3))
        scores = models.scores(A, 0.8)
        choice = int(scores.argmax())
        log.append({"id": t, "actions": A.tolist(), "choice": choice, "scores": scores.tolist()})
        waiting.append((t, A[choice], float(rng.random() < 0.5)))
        while t % 3 == 0 and waiting:
            number, a, reward = waiting.pop(0)
            log.append({"id": number, "reward": reward})
            models.learn(0, a, reward)
            if number == 58:
                models = copy.deepcopy(start)
    assert found(log) == {61: "reset"}


@pytest.mark.parametrize("seed", range(4))
def test_an_old_model_that_serves_several_rounds_with_only_the_chosen_score(seed):
    fresh = {*range(1, 61), *range(70, 121)}
    log = service_log({60: "stale-model"}, retrain=fresh, only_chosen=True, seed=seed)
    (entry,) = diagnosis(log)
    assert entry.name == "stale-model"
    assert 60 <= entry.round < 70
