"""Logs too long to keep whole, and the ways to run an audit."""

import json
import subprocess
import sys

import pytest

from exact_linucb import audit
from exact_linucb.auditing.diagnosis import evidence, search
from exact_linucb.auditing.segment import Timeline
from exact_linucb.auditing.tally import Job, tally
from exact_linucb.logs import stream
from exact_linucb.logs.log import open_log
from faults.plain import diagnosis, plain_log
from support.files import LOGS, command, json_lines


@pytest.fixture(params=["all is kept", "only a part is kept"])
def saved(request, monkeypatch, tmp_path):
    """With small chunks and little room, 5,000 rounds are treated as millions are."""
    if request.param == "only a part is kept":
        monkeypatch.setattr(stream, "CHUNK", 2**16)
        monkeypatch.setattr(evidence, "ROOM_BEFORE_FAILURE", 2**14)
        monkeypatch.setattr(evidence, "ROOM", 2**17)

    def save(log):
        (tmp_path / "log.jsonl").write_text(json_lines(log))
        return tmp_path / "log.jsonl"

    return save


@pytest.mark.parametrize(("bug", "name"), [("no root", "root-missing"), ("frozen", "never-learns")])
def test_a_long_log_is_sampled_and_says_so(saved, bug, name):
    (entry,) = diagnosis(saved(plain_log("shared", bug, rounds=5000)))
    assert (entry.name, entry.rounds, entry.since) == (name, 5000, None)
    assert 250 < entry.replayed < 2000
    assert f"a sample of {entry.replayed:,} of the 5,000 judged rounds" in str(entry)


@pytest.mark.parametrize(
    ("bugs", "used", "name", "since"),
    [
        (["no root"], None, "root-missing", 4701),
        (["argmin"], None, "lowest-wins", 4701),
        (["frozen"], None, "never-learns", 4702),  # it shows once an update is missed
        ([], {"alpha": 0.3}, "alpha", 4701),
        (["tanh"], None, None, None),
    ],
)
def test_a_port_that_changes_late(saved, bugs, used, name, since):
    (entry,) = diagnosis(saved(plain_log("shared", *bugs, used=used, rounds=5000, start=4700)))
    assert (entry.name, entry.since) == (name, since)
    if name:
        assert f"This begins at round {since:,}" in entry.cause
        assert entry.rounds == 5001 - since
        assert "Pass" not in entry.fix


def test_a_fault_that_was_always_there_but_shows_late(saved):
    log = plain_log("disjoint", rounds=5000)
    for line in log[4700::20]:  # the port plays its best arm even when that is not eligible
        line["eligible"] = [arm for arm in log[0]["arms"] if arm != line["choice"]]
    (entry,) = diagnosis(saved(log))
    assert (entry.name, entry.since) == ("eligibility-ignored", None)


def test_a_fault_that_gives_way_to_another_is_only_a_lead():
    faulty = plain_log("shared", "no root", rounds=200, start=100)
    for line in faulty[151:]:
        line["scores"][0] += 1e-3
    (entry,) = diagnosis(faulty)
    assert entry.kind == "none"
    assert "root-missing" in entry.notes[0]
    assert "until round 151" in entry.notes[0]


@pytest.mark.parametrize(("bugs", "most_kept"), [((), 400), (("no root",), 1500)])
def test_the_evidence_stays_small(monkeypatch, tmp_path, bugs, most_kept):
    monkeypatch.setattr(stream, "CHUNK", 2**16)
    monkeypatch.setattr(evidence, "ROOM_BEFORE_FAILURE", 2**14)
    monkeypatch.setattr(evidence, "ROOM", 2**16)
    (tmp_path / "log.jsonl").write_text(json_lines(plain_log("shared", *bugs, rounds=3000)))
    with open_log(tmp_path / "log.jsonl", "float64") as source:
        kept, timeline = evidence.Evidence(source.settings), Timeline(source.settings)
        for segment in map(timeline.segment, source.blocks()):
            kept.add(segment, tally(Job(timeline.add_history(segment))))
    assert kept.counts["judged"] == 3000
    assert sum(len(x.judged) for x in kept.kept) < most_kept


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(search, "MOST_WORK", 2**20)
    (entry,) = diagnosis(plain_log("shared", "reward squared"))
    assert entry.kind == "none"
    assert "limit of work" in str(entry)


@pytest.mark.parametrize(
    ("algorithm", "bug"),
    [
        ("disjoint", "last tie"),
        ("shared", "single"),
        ("self-normalized", "no D0"),
        ("shared", "tanh"),
    ],
)
def test_the_literal_kernel_gives_the_same_diagnosis(algorithm, bug):
    log = plain_log(algorithm, bug, rounds=20, d=3)
    assert diagnosis(log, literal=True) == diagnosis(log)


def test_several_processes_give_the_same_diagnosis(tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_text(json_lines(plain_log("shared", "no root", rounds=3000, start=2500, d=16)))
    one, two = (json.loads(command("audit", path, "--json", "--jobs", n).stdout) for n in (1, 2))
    assert one["diagnosis"] == two["diagnosis"]
    assert [entry["name"] for entry in two["diagnosis"]] == ["root-missing"]


def test_an_error_in_keeping_the_evidence_spares_the_verdict(monkeypatch):
    monkeypatch.setattr(evidence, "has_values", None)
    assert audit(plain_log("shared"), blind_spots=True).blind_spots.headline.startswith("Not known")
    (entry,) = diagnosis(plain_log("shared", "no root"))
    assert entry.cause == "None is named: the search for a cause broke down (TypeError)."


def test_it_can_be_switched_off():
    report = audit(plain_log("shared", "no root"), diagnose=False)
    assert (report.verdict, report.diagnosis) == ("fail", [])


@pytest.mark.parametrize(
    ("log", "loads"), [("numpy-diabetes", False), ("numpy-diabetes-faulty", True)]
)
def test_only_a_log_that_fails_loads_the_catalogue(log, loads):
    code = "import sys, exact_linucb.auditing.audit as m; m.audit(sys.argv[1]); print(*sys.modules)"
    words = [sys.executable, "-c", code, LOGS / f"{log}.jsonl"]
    modules = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    assert ("auditing.faults" in modules, "numba" in modules) == (loads, False)
