"""The faults that a log which passes could not have shown."""

import json

import pytest

from exact_linucb import audit
from exact_linucb.auditing.faults.catalogue import FAULTS, faults_of
from exact_linucb.render.page import report_page
from faults.plain import plain_log
from support.faulty_logs import SETTINGS, logged, problem
from support.files import command, json_lines
from support.player import Player


def hidden(log):
    return {fault.name for fault in audit(log, blind_spots=True).blind_spots.faults}


def test_a_log_with_no_click_cannot_show_a_fault_in_b():
    settings = SETTINGS["disjoint"]
    clicks = list(problem(settings))
    none = [(offer, 0.0) for offer, _ in clicks]
    in_b = {"b-not-updated", "b-overwritten", "reward-negated", "reward-squared", "one-b"}
    assert in_b <= hidden(logged(Player(), settings, none))
    assert not in_b & hidden(logged(Player(), settings, clicks))


def test_lambda_1_hides_the_faults_of_the_regularizer():
    of_lambda = {"lambda-ignored", "lambda-squared", "lambda-as-variance", "untrained-inverse"}
    assert of_lambda <= hidden(plain_log("shared", **{"lambda": 1}))
    assert not of_lambda & hidden(plain_log("shared"))


@pytest.mark.parametrize("algorithm", SETTINGS)
def test_they_are_just_the_faults_whose_ports_pass_on_the_same_problem(algorithm):
    settings = SETTINGS[algorithm]
    rounds = list(problem(settings, 12))
    names = [x.name for x in faults_of(algorithm) if not x.setting]
    logs = {name: logged(Player(FAULTS[name]), settings, rounds) for name in names}
    passing = {name for name, log in logs.items() if audit(log, diagnose=False)}
    assert hidden(logged(Player(), settings, rounds)) == passing


def test_a_long_log_says_that_it_was_sampled():
    found = audit(plain_log("shared", rounds=400), blind_spots=True).blind_spots
    assert f"a sample of {found.replayed} of the 400 judged rounds" in found.headline


def test_they_are_listed_only_for_a_pass_and_on_request(tmp_path):
    assert audit(plain_log("shared")).blind_spots is None
    assert audit(plain_log("shared", "no root"), blind_spots=True).blind_spots is None
    assert "integer-overflow" in report_page(audit(plain_log("shared"), blind_spots=True))

    path = tmp_path / "log.jsonl"
    path.write_text(json_lines(plain_log("shared", rounds=20)))
    assert "  integer-overflow: Whole" in command("audit", path, "--blind-spots").stdout
    report = json.loads(command("audit", path, "--json", "--html", tmp_path / "x.html").stdout)
    assert "integer-overflow" in report["blind_spots"]["faults"]
    assert "<h2>Blind spots</h2>" in (tmp_path / "x.html").read_text()
