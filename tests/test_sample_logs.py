"""The logs of real libraries, whose verdicts were worked out apart from this package."""

import hashlib
import json

import pytest

from exact_linucb import audit
from support.files import LOGS, command

CSV_FLAGS = ["--algorithm", "disjoint", "--alpha", "0.5"]


@pytest.mark.parametrize(
    ("name", "flags", "rounds"),
    [
        ("mabwiser-wine.jsonl", [], 178),
        ("mabwiser-wine.csv", CSV_FLAGS, 178),
        ("mabwiser-iris-batched.jsonl", [], 150),
        ("contextualbandits-wine-float32.jsonl", [], 178),
        ("coba-iris-choices-only.jsonl", [], 150),
        ("numpy-diabetes.jsonl", [], 150),
    ],
)
def test_correct_logs_pass(name, flags, rounds):
    done = command("audit", LOGS / name, "--json", *flags)
    report = json.loads(done.stdout)
    assert (done.returncode, report["verdict"], report["rounds"]) == (0, "pass", rounds)
    assert report["findings"] == report["diagnosis"] == []
    assert report["sha256"] == hashlib.sha256((LOGS / name).read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("name", "first", "kind"),
    [
        ("mabwiser-wine-lambda4.jsonl", 1, "wrong-value"),
        ("numpy-diabetes-faulty.jsonl", 1, "wrong-value"),
    ],
)
def test_faulty_logs_fail(name, first, kind):
    done = command("audit", LOGS / name)
    assert done.returncode == 1
    assert done.stdout.startswith("FAIL")
    assert f"First {kind}: round {first}, line {first + 1}" in done.stdout


def test_the_first_wrong_choice_of_the_faulty_port_is_in_round_13():
    findings = audit(LOGS / "numpy-diabetes-faulty.jsonl").findings
    assert next(f.round for f in findings if f.kind == "wrong-choice") == 13


def test_the_coba_log_passes_with_a_note_on_the_ties_that_it_breaks_at_random():
    log = LOGS / "coba-iris-choices-only.jsonl"
    assert any("against the tie rule" in note for note in audit(log).unchecked)
    assert not any("against the tie rule" in note for note in audit(log, ties="any").unchecked)


def test_a_float32_log_fails_when_read_as_float64():
    assert not audit(LOGS / "contextualbandits-wine-float32.jsonl", arithmetic="float64")


def test_the_simulated_service_lost_the_update_that_it_was_made_to_lose():
    flags = {"algorithm": "disjoint", "alpha": 0.4, "id": "request_id", "time": "time"}
    (incident,) = audit(LOGS / "simulated-service.csv", **flags).diagnosis
    assert (incident.kind, incident.name, incident.round) == ("incident", "lost-update", 137)
