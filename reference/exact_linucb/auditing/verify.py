"""Check the certificate in this folder. Run: python verify.py

It needs Python 3.11 and nothing else. It puts each line of events.jsonl through the judge in
exact_linucb/kernel/, which is proved in Coq, and exits with 0 only if that establishes claim.json.

hints.jsonl has a line for each decision, of ints in hexadecimal. The judge trusts none of them:
a wrong hint can only cost the verdict. So the claim has no hash of that file.
"""

import hashlib
import json
import math
import sys
from decimal import ROUND_CEILING, Context, Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

if __name__ == "__main__":  # use the judge in this folder, and leave the folder as it is
    sys.path.insert(0, str(Path(__file__).resolve().parent))
    sys.dont_write_bytecode = True

from exact_linucb.kernel import judge, ranges, residuals, scores, state, sums
from exact_linucb.kernel.ranges import Ratio
from exact_linucb.kernel.sums import Vector

VERSION = 1
JUDGE = [Path(str(module.__file__)) for module in (ranges, sums, residuals, state, scores, judge)]

# In the order of the judge's constants.
FIELDS = ["score", "predicted", "bonus", "rho", "beta", "det"]
TIES = ["first", "last", "any"]
RULES = ["non-finite", "wrong-value", "not-eligible", "outscored", "against-own-scores", "tie-rule"]

Json = dict[str, Any]


# Reading. Everything that reaches the judge is made here, of Python's own ints and bools.


def whole(x: object) -> int:
    if type(x) is not int:
        raise ValueError("an integer is expected")
    return x


def flag(x: object) -> bool:
    if type(x) is not bool:
        raise ValueError("true or false is expected")
    return x


def number(x: float | str) -> Ratio:
    """A JSON number is the nearest float64. Text, such as "0.1" or "1/3", is exact."""
    if isinstance(x, str):
        top, slash, bottom = x.partition("/")
        exact = Fraction(Decimal(top)) / (Fraction(Decimal(bottom)) if slash else 1)
        return Ratio(exact.numerator, exact.denominator)
    return Ratio(*float(x).as_integer_ratio())


def vector(numbers: list[float | str], finer: int = 1) -> Vector:
    """The numbers over their least common denominator, or over a multiple of it."""
    ratios = [number(x) for x in numbers]
    unit = finer * math.lcm(*{x.bottom for x in ratios})
    return Vector([x.top * (unit // x.bottom) for x in ratios], unit)


def hinted(texts: list[str]) -> list[int]:
    return [int(text, 16) for text in texts]


def guess(texts: list[str]) -> Vector:
    unit, *entries = hinted(texts)
    return Vector(entries, unit)


def read_settings(line: Json) -> state.Settings:
    if line["event"] != "start" or line["version"] != VERSION:
        raise ValueError(f"the first line must start version {VERSION}")
    lam = vector([line["lambda"]], whole(line["finer"]))
    radius = None
    if "delta" in line:
        radius = state.Radius(number(line["delta"]), number(line["m2"]), number(line["noise"]))
    return state.Settings(
        whole(line["dimension"]), Ratio(lam.entries[0], lam.unit), radius, whole(line["bits"])
    )


def read_decision(line: Json) -> judge.Decision:
    vectors = [vector(a) for a in line["vectors"]]
    options = [
        scores.Option(
            whole(x["model"]), vectors[x["vector"]], number(x["alpha"]), number(x["offset"])
        )
        for x in line["options"]
    ]
    reported = [
        judge.Reported(
            whole(x["option"]),
            FIELDS.index(x["field"]),
            None if x["value"] is None else number(x["value"]),
        )
        for x in line["reported"]
    ]
    choices, histories = ([whole(x) for x in line[name]] for name in ("choices", "histories"))
    eligible, ties = whole(line["eligible"]), TIES.index(line["ties"])
    return judge.Decision(options, eligible, choices, reported, ties, histories)


def read_tolerance(given: Json) -> judge.Tolerance:
    return judge.Tolerance(
        flag(given["is_bounded"]),
        [number(x) for x in given["values"]],
        [number(x) for x in given["scores"]],
        number(given["own_lead"]),
        flag(given["scores_show_ties"]),
        flag(given["excuses_ties"]),
    )


# Judging. These are the calls that `reached` and `judged` allow, in proofs/verdict/Spec.v.


def after_event(settings: state.Settings, now: state.State, line: Json) -> state.State:
    k = whole(line["model"])
    if line["event"] == "learn":
        return state.learn(
            now, k, vector(line["vector"]), number(line["reward"]), number(line["weight"])
        )
    if line["event"] == "scale":
        return state.scale(settings, now, k, number(line["factor"]), flag(line["with_lambda"]))
    if line["event"] == "restore":
        d, (entries, unit) = settings.d, vector(line["V"], whole(line["finer"]))
        rows = [entries[first : first + d] for first in range(0, len(entries), d)]
        return state.restore(settings, now, k, rows, unit, vector(line["b"]))
    if line["event"] == "reset":
        return state.reset(settings, now, k)
    raise ValueError("no such event")


def after_hints(now: state.State, hints: list[Json]) -> state.State:
    for x in hints:
        factor, pivots = [hinted(row) for row in x["factor"]], [guess(y) for y in x["pivots"]]
        hint = state.ModelHint(factor, int(x["factor_scale"], 16), guess(x["theta"]), pivots)
        now = state.take_hint(now, whole(x["model"]), hint)
    return now


def findings_of(
    settings: state.Settings,
    now: state.State,
    decision: judge.Decision,
    tolerance: judge.Tolerance,
    given: Json,
) -> list[judge.Finding]:
    """No finding proves the decision right, and a sure one proves it wrong."""
    now = after_hints(now, given["for_this_round"])
    guesses = [guess(y) for y in given["guesses"]]
    hints = scores.Hints(int(given["scale"], 16), whole(given["roots"]), guesses)
    real = scores.enclose(settings, now, decision.options, hints)
    findings = judge.judge(now, decision, real, tolerance)
    if not all(finding.is_sure for finding in findings):
        raise ValueError("the hints are too poor to tell")
    return findings


# The claim.


class Totals:
    """What the decisions come to, and how much of them was put to the test."""

    def __init__(self) -> None:
        names = ["rounds", "wrong", "unbounded", "choices", "values", "changes"]
        self.counts = dict.fromkeys(names, 0)
        self.first_wrong: Json | None = None
        self.largest: dict[str, Ratio] = {}

    def add(
        self,
        round_number: int,
        decision: judge.Decision,
        tolerance: judge.Tolerance,
        findings: list[judge.Finding],
    ) -> None:
        self.counts["rounds"] += 1
        if findings:
            self.counts["wrong"] += 1
            if self.first_wrong is None or round_number < self.first_wrong["round"]:
                self.first_wrong = {"round": round_number, "breaks": RULES[findings[0].rule]}
        if not tolerance.is_bounded:
            self.counts["unbounded"] += 1
            return
        self.counts["values"] += len(decision.reported)
        for reported, allowed in zip(decision.reported, tolerance.values, strict=True):
            self.note(FIELDS[reported.field], allowed)
        if decision.choices and decision.eligible > 1:
            self.counts["choices"] += 1
            for allowed in tolerance.scores:
                self.note("choice", allowed)

    def note(self, what: str, allowed: Ratio) -> None:
        if what not in self.largest or ranges.difference(allowed, self.largest[what]).top > 0:
            self.largest[what] = allowed

    def as_json(self) -> Json:
        if not (self.counts["wrong"] or self.counts["choices"] or self.counts["values"]):
            raise ValueError("nothing was judged")
        upward = Context(prec=3, rounding=ROUND_CEILING)
        return {
            "verdict": "fail" if self.first_wrong else "pass",
            "first_wrong": self.first_wrong,
            "counts": self.counts,
            "largest_tolerance": {k: f"{upward.divide(*x):e}" for k, x in self.largest.items()},
        }


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def established(folder: Path) -> Json:
    """What the judge makes of the events."""
    totals, events_path = Totals(), folder / "events.jsonl"
    with events_path.open("rb") as events, (folder / "hints.jsonl").open("rb") as hints_file:
        settings = read_settings(json.loads(events.readline()))
        now = state.start(settings)
        for place, text in enumerate(events, 2):
            try:
                line = json.loads(text)
                if line["event"] == "decide":
                    hints = json.loads(hints_file.readline())
                    now = after_hints(now, hints["to_keep"])
                    decision, tolerance = read_decision(line), read_tolerance(line["tolerance"])
                    findings = findings_of(settings, now, decision, tolerance, hints)
                    totals.add(whole(line["round"]), decision, tolerance, findings)
                else:
                    now = after_event(settings, now, line)
                    totals.counts["changes"] += 1
            except Exception as error:
                raise ValueError(f"at line {place} of the events, or its hints: {error}") from None
    hashes = {f"exact_linucb/kernel/{path.name}": sha256(path) for path in JUDGE}
    return totals.as_json() | {"sha256": {"events.jsonl": sha256(events_path)} | hashes}


def statement(facts: Json, sources: list[Json]) -> str:
    counts, wrong = facts["counts"], facts["first_wrong"]
    verdict = "PASS: no round breaks a rule of LinUCB"
    if wrong:
        verdict = f"FAIL: round {wrong['round']} is the first to break a rule: {wrong['breaks']}"
    lines = [
        verdict,
        "Rounds: {rounds}, of which wrong: {wrong}, and with no bound on rounding: {unbounded}",
        "Judged within a tolerance: choices {choices}, reported values {values}",
        "Updates and other changes to the models: {changes}",
    ]
    lines = [line.format(**counts) for line in lines]
    lines += [f"Largest tolerance, {k}: {x}" for k, x in facts["largest_tolerance"].items()]
    lines += [f"SHA-256 {digest}  {name}" for name, digest in facts["sha256"].items()]
    lines += ["Not checked here: that the events are those of these sources, as the audit says"]
    lines += [f"{json.dumps(x['name'])} with SHA-256 {json.dumps(x['sha256'])}" for x in sources]
    return "\n".join(lines)


def main(folder: Path) -> int:
    try:
        claim = json.loads((folder / "claim.json").read_bytes())
        facts = established(folder)
        for name, found in facts.items():
            if claim[name] != found:
                if isinstance(found, dict):  # show only what differs
                    found = {key: x for key, x in found.items() if claim[name].get(key) != x}
                given = json.dumps(found)
                raise ValueError(f"claim.json has another {name}. The files give {given}")
        said = statement(facts, claim["sources"])
    except Exception as error:  # whatever goes wrong, nothing is established
        print(f"REFUSED: {error}", file=sys.stderr)
        return 1
    print(f"ESTABLISHED\n{said}")
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(__file__).resolve().parent))
