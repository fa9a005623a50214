"""Starting from a checkpoint, and the files that an audit reads and writes beside its log."""

import json
import os
import shlex
import subprocess

import numpy as np
import pytest

from exact_linucb import DisjointLinUCB, InputError, audit
from support.files import COMMAND, command, json_lines

SETTINGS = {"algorithm": "disjoint", "alpha": 0.5, "arms": ["a", "b"]}
D = 4


def resumed_port(kind=np.float64, rounds=40):
    """A port that keeps W by Sherman and Morrison's formula. One feature repeats another."""
    rng = np.random.default_rng(1)
    V, b = np.tile(np.eye(D, dtype=kind), (2, 1, 1)), np.zeros((2, D), kind)
    W, log = V.copy(), []
    for t in range(2000 + rounds):
        if t == 2000:
            saved = {
                "V": V.copy(),
                "W": W.copy(),
                "b": b.copy(),
                "theta": (W @ b[..., None])[..., 0],
            }
        x = rng.random(D).astype(kind)
        x[0] = x[1] * 3
        scores = (W @ b[..., None])[..., 0] @ x + np.sqrt(W @ x @ x) / 2
        k, reward = int(scores.argmax()) if t >= 2000 else t % 2, int(rng.random() < x[2])
        log.append(
            {"context": x.tolist(), "choice": "ab"[k], "reward": reward, "scores": scores.tolist()}
        )
        W[k] -= np.outer(W[k] @ x, x @ W[k]) / (1 + x @ W[k] @ x)
        V[k] += np.outer(x, x)
        b[k] += reward * x
    return saved, log[2000:]


SAVED, LOG = resumed_port()


@pytest.mark.parametrize("vector", ["b", "theta"])
@pytest.mark.parametrize(("name", "matrix"), [("V", "V"), ("A", "V"), ("W", "W"), ("A_inv", "W")])
def test_a_checkpoint_in_floats_passes_and_a_small_fault_still_shows(
    name, matrix, vector, tmp_path
):
    assert (SAVED["W"] != SAVED["W"].transpose(0, 2, 1)).any()
    arrays = {name: SAVED[matrix], vector: SAVED[vector]}
    np.savez(tmp_path / "state.npz", **arrays)
    by_arm = {
        arm: {key: x[k].tolist() for key, x in arrays.items()} for k, arm in [(1, "b"), (0, "a")]
    }
    (tmp_path / "state.json").write_text(json.dumps(by_arm))
    wrong = [*LOG[:-1], LOG[-1] | {"scores": [x + 1e-5 for x in LOG[-1]["scores"]]}]
    for state in (arrays, tmp_path / "state.npz", tmp_path / "state.json"):
        report = audit(wrong, state=state, diagnose=False, **SETTINGS)
        assert [x.round for x in report.findings] == [40]


def test_a_V_slightly_below_lambda_is_accepted():
    state = {"V": np.tile(np.eye(1) - 1e-13, (2, 1, 1)), "b": np.zeros((2, 1, 1))}
    assert audit([{"context": [1], "choice": "a", "scores": [0.5, 0.5]}], state=state, **SETTINGS)


def test_a_checkpoint_saved_in_float32_is_allowed_its_rounding():
    state = {name: SAVED[name].astype(np.float32) for name in ("V", "b")}
    report = audit(LOG, state=state, **SETTINGS)
    assert (report.verdict, "float32" in report.assumed["tolerance"]) == ("pass", True)
    saved, log = resumed_port(np.float32)
    assert audit(log, state={"W": saved["W"], "b": saved["b"]}, arithmetic="float32", **SETTINGS)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"V": -SAVED["V"], "b": SAVED["b"]}, "V of 'a': not positive definite"),
        ({"A_inv": 0 * SAVED["V"], "b": SAVED["b"]}, "A_inv of 'a': not positive definite"),
        ({"V": np.triu(SAVED["V"]), "b": SAVED["b"]}, "not symmetric"),
        ({"V": SAVED["V"][0], "b": SAVED["b"]}, "V: wrong shape: expected 2 by 4 by 4, not 4 by 4"),
        ({"V": SAVED["V"], "b": SAVED["b"].T}, "b: wrong shape"),
        ({"V": SAVED["V"], "b": SAVED["b"] * np.nan}, "b: nan is not a finite number"),
        ({"weights": SAVED["V"]}, "this one has 'weights'"),
        ({"V": SAVED["V"].astype(object), "b": SAVED["b"]}, "a pickle is never read"),
        (SAVED | {"arms": ["a", "c"]}, "arms: the state's are 'a', 'c'"),
    ],
)
def test_a_bad_checkpoint_gets_a_clear_error(arrays, message, tmp_path):
    np.savez(tmp_path / "state.npz", **arrays)
    with pytest.raises(InputError, match=rf"state\.npz.*{message}"):
        audit(LOG, state=tmp_path / "state.npz", **SETTINGS)


def test_a_snapshot_gives_the_settings_too(tmp_path):
    policy = DisjointLinUCB(["a", "b"], 1, alpha="1/2")
    policy.update("b", [1], 4)
    policy.save(tmp_path / "policy.json")
    line = {"context": [2], "choice": "b", "scores": [1, 4 + 0.5**0.5]}
    assert audit([line], state=tmp_path / "policy.json").checked["values"] == 2
    assert audit([line], state=policy)


# b has V = 2 and b = 4. An update of a waits for its batch, and the decision r for its reward.
VERSION_1 = """{"format":"exact-linucb-state","version":1,"clock":null,"groups":[{"name":null,
"policy":{"format":"exact-linucb-policy","version":2,"algorithm":"disjoint","dimension":1,
"ties":"first","alpha":"1/2","lambda":"1","arms":["a","b"],"batch":2,
"models":[null,{"V":[["2"]],"b":["4"],"updates":1}],
"waiting":[{"model":0,"a":["1"],"reward":"1","weight":"1"}]},"horizon":null,
"decisions":[{"id":"r","time":null,"reward_time":null,
"slate":[{"model":1,"a":["1"],"reward":null,"weight":"2"}]}]}]}"""


def test_version_1_of_a_saved_state_opens(tmp_path):
    (state := tmp_path / "state.json").write_text(VERSION_1)
    line = {"context": [1], "choice": "b", "scores": [0.5 + 0.125**0.5, (4 + 6) / 4 + 0.25]}
    assert audit([{"id": "r", "reward": 3}, line], state=state)
    state.write_text(VERSION_1.replace('"version":1', '"version":2'))
    with pytest.raises(InputError, match="reads version 1, not 2"):
        audit([line], state=state)


def test_day_by_day_with_late_rewards_and_no_times(tmp_path):
    state, flags = tmp_path / "state.json", SETTINGS | {"batch": 3, "diagnose": False}
    lines = []
    for t, line in enumerate(LOG):
        lines += [line | {"reward": None, "id": t}, {"id": t - 5, "reward": LOG[t - 5]["reward"]}]
    whole = audit(lines, **flags)
    days = [audit(lines[:33], save_state=state, **flags), audit(lines[33:], state=state, **flags)]
    assert [x.exact for day in days for x in day.findings] == [x.exact for x in whole.findings]
    assert len(whole.findings) >= 40


def test_a_saved_log_carries_the_checkpoint(tmp_path):
    state = {"W": SAVED["W"], "theta": SAVED["theta"]}
    assert audit(LOG, state=state, save_log=tmp_path / "log.jsonl", **SETTINGS)
    assert audit(tmp_path / "log.jsonl").checked == {"choices": 40, "values": 80}
    assert audit(tmp_path / "log.jsonl")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "log.jsonl").write_text(json_lines(LOG))
    np.savez(tmp_path / "state.npz", V=SAVED["V"], b=SAVED["b"])
    (tmp_path / "audit.toml").write_text(
        'files = ["log.jsonl"]\nalgorithm = "disjoint"\nalpha = 0.5\nlambda = 1\n'
        'arms = ["a", "b"]\nstate = "state.npz"\nsave-state = "next.json"\n'
    )
    return tmp_path


def test_a_config_and_the_reports_own_command_repeat_the_audit(folder):
    report = audit(config=folder / "audit.toml")
    assert report
    assert (folder / "next.json").exists()
    for words in (["audit", "--config", folder / "audit.toml"], shlex.split(report.command)[1:]):
        assert json.loads(command(*words, "--json").stdout) == json.loads(
            json.dumps(report.as_json())
        )
    assert not audit(config=folder / "audit.toml", alpha=1, diagnose=False)
    (folder / "audit.toml").write_text('retrian = "1h"')
    with pytest.raises(InputError, match=r"audit\.toml, 'retrian'.*did you mean 'retrain'"):
        audit(config=folder / "audit.toml")


def test_an_audit_with_no_verdict_damages_nothing(folder):
    (folder / "next.json").write_text("yesterday's")
    (folder / "log.jsonl").write_text(json_lines([*LOG, {"context": [1]}]))
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for flags, message in [
        ({"save_log": folder / "out.jsonl"}, "line 41"),
        ({"save_log": folder / "log.jsonl"}, "this is the log itself"),
        ({"save_log": folder / "state.npz"}, "the file of --state"),
        ({"save_log": folder / "next.json"}, "this is the file of --save"),
    ]:
        with pytest.raises(InputError, match=message):
            audit(config=folder / "audit.toml", **flags)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_an_output_keeps_its_mode(folder):
    (folder / "next.json").touch(0o600)
    audit(config=folder / "audit.toml")
    assert (folder / "next.json").stat().st_mode & 0o777 == 0o600
    assert json.loads((folder / "next.json").read_text())["version"] == 1


@pytest.mark.parametrize(
    ("stream", "log", "status"),
    [(0, "-", 2), (1, "log.jsonl", 0), (2, "log.jsonl", 0), (2, "no", 2)],
)
def test_a_closed_standard_stream_gives_no_traceback(folder, stream, log, status):
    words = [*COMMAND, "audit", log, "--config", "audit.toml"]
    done = subprocess.run(
        words, cwd=folder, capture_output=True, preexec_fn=lambda: os.close(stream)
    )
    assert (done.returncode, b"Traceback" in done.stderr) == (status, False)
