"""The policies, `run` and `Recorder` on each variant, against a plain port in Fractions."""

import json

import numpy as np
import pytest
from flint import ctx

from exact_linucb import (
    InputError,
    LinUCB,
    Recorder,
    SharedLinUCB,
    audit,
    run,
)
from support.files import read_json_lines
from support.oracle import ball
from support.variant_logs import VARIANTS, float_log, found, gist, rounds_of, variant
from support.variant_policies import follow_event, policy_for, select, updates_of
from support.variant_ports import Fractions, VariantPort, listed

each_variant = pytest.mark.parametrize("kind", VARIANTS, ids=str)


@pytest.fixture(autouse=True)
def many_bits():
    with ctx.workprec(400):
        yield


def without_late_rewards(kind):
    """A policy is told of a reward when it comes, so it has no late ones."""
    return kind._replace(uses=tuple(name for name in kind.uses if name != "late"))


def check_selection(selection, port, line):
    options = port.options(line)
    scores = {option: port.values(line, option)[3] for option in options}
    assert selection.slate(len(options)) == port.slate(scores, len(options))
    for option in options:
        assert (selection.predicted[option], selection.variance[option]) == port.moments(
            line, option
        )
        lower, upper = selection.scores[option].enclosure
        assert not (scores[option] < lower or scores[option] > upper)
        assert abs(scores[option] - ball(f"{selection.scores[option]:.30f}")) < 1e-30


@each_variant
@pytest.mark.parametrize(("literal", "grain"), [(False, None), (False, 1), (True, 0.5)])
def test_a_policy_agrees_with_the_port_before_and_after_a_snapshot(kind, literal, grain):
    first, *lines = float_log(without_late_rewards(kind), 8 if literal else 18, grain=grain)
    policy, port = policy_for(first, literal=literal), VariantPort(first, Fractions())
    for number, line in enumerate(lines):
        if number == 2 * len(lines) // 3:
            snapshot = policy.to_json()
            policy = LinUCB.from_json(snapshot, literal=literal)
            assert policy.to_json() == snapshot
        if "event" in line:
            follow_event(policy, line)
        else:
            check_selection(select(policy, line), port, line)
            for arguments in updates_of(port, line):
                policy.update(*arguments)
        port.follow(line)


@each_variant
def test_updates_in_bulk_are_those_one_by_one(kind):
    first, *lines = float_log(without_late_rewards(kind._replace(uses=("weight", "contexts"))), 13)
    policy, port = policy_for(first), VariantPort(first, Fractions())
    select(policy, lines[0])
    updates = [update for line in lines[:-1] for update in updates_of(port, line)]
    columns = [np.array(column) for column in zip(*updates, strict=True)]
    policy.update_many(*(x.astype(float) if x.dtype == object else x for x in columns))
    for line in [*lines[:-1], {"event": "publish"}]:
        port.follow(line)
    policy.publish()
    check_selection(select(policy, lines[-1]), port, lines[-1])


@each_variant
def test_run_gives_the_ports_scores_in_a_log_that_passes(kind):
    log = float_log(kind, 15, seed=3)
    scenario = [{name: x for name, x in line.items() if "score" not in name} for line in log]
    played = json.loads(json.dumps(run(scenario)))
    for ours, theirs in zip(rounds_of(played), rounds_of(log), strict=True):
        assert (ours["choice"], ours.get("forced")) == (theirs["choice"], theirs.get("forced"))
        option = listed(theirs["choice"])[0]
        score = theirs["scores"][option] if "scores" in theirs else listed(theirs["score"])[0]
        assert float(ours["scores"][option]) == pytest.approx(score, abs=1e-10)
    report = audit(played, diagnose=False, arithmetic="float64")
    assert (found(report), report.rounds) == ([], 15)


@each_variant
def test_a_recorder_writes_every_kind_of_line(kind, tmp_path):
    first, *lines = log = float_log(kind, 10, seed=4)
    record = Recorder(path := tmp_path / "log.jsonl", **first)
    for line in lines:
        record(**line)
    assert read_json_lines(path.read_text())[1:] == lines
    assert gist(audit(path, diagnose=False)) == gist(audit(log, diagnose=False))


@pytest.mark.parametrize(
    "kind",
    [
        variant("shared", "weight", discount=0.9),
        variant("disjoint", discount=0.75, discount_lambda=True, batch=2),
    ],
    ids=str,
)
def test_many_discounts_between_two_questions_are_exact(kind):
    first, *lines = float_log(kind, 70)
    policy, port = policy_for(first), VariantPort(first, Fractions())
    for line in lines:
        for arguments in updates_of(port, line):
            policy.update(*arguments)
        port.follow(line)
    check_selection(select(policy, lines[0]), port, lines[0])


def test_a_snapshot_that_would_not_open_is_not_made(monkeypatch, tmp_path):
    monkeypatch.setattr("exact_linucb.limits.STORED_DIGITS", 1000)
    policy = SharedLinUCB(1, alpha=1, discount=0.9)
    policy.save(path := tmp_path / "policy.json")
    policy.update_many([[1]] * 40, [1] * 40)
    with pytest.raises(InputError, match="past the limit"):
        policy.save(path)
    assert LinUCB.load(path).updates == 0
