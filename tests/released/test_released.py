"""What release 0.1 made of the sample logs, and the snapshots that it stored. It wrote both files.

Do not make them again with later code.
"""

import hashlib
import json
from decimal import Decimal
from pathlib import Path

import pytest

from exact_linucb import LinUCB, audit
from support.files import LOGS, read_json_lines
from support.variant_logs import by_filter

REPORTS, POLICIES = (
    read_json_lines((Path(__file__).parent / name).read_text("utf-8"))
    for name in ("reports.jsonl", "policies.jsonl")
)
# Not `allowed`: the tolerance is a policy, and may be tightened.
FACTS = ("round", "line", "kind", "field", "option", "logged", "gap")


def facts(finding):
    return [finding.get(name) for name in FACTS]


def rounds_to(longer, shorter):
    """The release gave 17 digits only in the first finding of each kind."""
    return Decimal(longer).quantize(Decimal(shorter)) == Decimal(shorter)


@pytest.mark.parametrize("is_long", [False, True], ids=["judge", "filter"])
@pytest.mark.parametrize("stored", REPORTS, ids=lambda x: f"{x['log']} {x['flags']}")
def test_a_sample_log_gets_the_released_report(stored, is_long, monkeypatch):
    log, flags, old = LOGS / stored["log"], stored["flags"], stored["report"]
    report = (
        by_filter(log, monkeypatch, **flags) if is_long else audit(log, diagnose=False, **flags)
    )
    new = json.loads(json.dumps(report.as_json()))
    for name in ("rounds", "checked", "closest_call", "settings", "sha256"):
        assert new[name] == old[name], name
    if stored["log"].startswith("coba") and not flags:  # these ties no longer count against it
        assert (new["verdict"], new["counts"]["rounding"]) == ("pass", old["counts"]["tie-rule"])
        return
    assert (new["verdict"], new["counts"]) == (old["verdict"], old["counts"])
    listed = list(map(facts, new["findings"]))
    for theirs in old["findings"]:
        ours = new["findings"][listed.index(facts(theirs))]
        if theirs["kind"] == "wrong-value":
            assert rounds_to(ours["exact"], theirs["exact"])
        else:
            assert ours["exact"] == theirs["exact"]
            assert all(rounds_to(ours["scores"][x], text) for x, text in theirs["scores"].items())
    digest = hashlib.sha256(json.dumps(listed, sort_keys=True).encode()).hexdigest()
    assert (len(listed), digest) == (old["listed"], old["findings_sha256"])


@pytest.mark.parametrize("literal", [False, True], ids=["fast", "literal"])
@pytest.mark.parametrize("stored", POLICIES, ids=lambda x: json.loads(x["snapshot"])["algorithm"])
def test_a_released_snapshot_opens_whole_and_goes_on(stored, literal):
    policy = LinUCB.from_json(stored["snapshot"], literal=literal)
    has_arms = policy.algorithm == "disjoint"

    def answer():
        selection = policy.select(stored["offer"])
        scores = selection.scores.values() if has_arms else selection.scores
        return {"choice": selection.choice, "scores": [f"{x:.40f}" for x in scores]}

    saved_again = json.loads(policy.to_json())
    for model in saved_again["models"]:
        del model["energy"]
    assert saved_again | {"version": 1} == json.loads(stored["snapshot"])
    assert answer() == stored["before"]
    policy.update(*(["thé"] if has_arms else []), [1, -2], 3)
    assert answer() == stored["after"]
