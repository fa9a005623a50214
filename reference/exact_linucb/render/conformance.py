"""The outcome of `check` or `fuzz`, in words and as JUnit XML."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree

from exact_linucb.conformance.case import Message
from exact_linucb.conformance.dialogue import Attempt
from exact_linucb.conformance.outcome import Conformance
from exact_linucb.errors import counted
from exact_linucb.render.terminal import safe, table

_MOST_LISTED = 8
_MOST_LINES = 40  # of a log or of requests; --json has them all


def _indented(text: object) -> Iterator[str]:
    return (f"  {safe(line)}" for line in str(text).split("\n"))


def _json_lines(records: list[Message]) -> Iterable[str]:
    return map(json.dumps, records)


def _headline(outcome: Conformance, noun: str) -> str:
    counts = ", ".join(f"{n:,} {name}" for name, n in outcome.counts.items() if n)
    if outcome.verdict == "error":
        what = "the adapter is broken" if outcome.having("broken") else f"no {noun} was checked"
        return f"NO VERDICT: {what} ({counts})"
    return f"{outcome.verdict.upper()}: {counts}"


def outcome_lines(outcome: Conformance, noun: str, in_python: bool = False) -> Iterator[str]:
    """`noun` is what a trial is called: a case or an example. Python has no flags or replies."""
    yield _headline(outcome, noun)
    if variants := outcome.variants_at_fault:
        yield from ("", f"Every failure uses {' and '.join(f'`{name}`' for name in variants)}.")
    if outcome.diagnosis:
        yield from ("", "Diagnosis")
        text = "\n".join(map(str, outcome.diagnosis))
        yield from _indented(_as_keywords(text) if in_python else text)
    if trial := outcome.smallest:
        yield from ("", safe(f"Smallest failure: {trial.case.id}"))
        yield from _indented(f"{trial.case.pins}\n{trial.reason}")
        if len(trial.reproducer) <= _MOST_LINES or noun == "example" or in_python:
            yield from ("", "As a log, which `exact-linucb audit` fails:")
            yield from _json_lines(trial.reproducer)
        else:
            yield f"  --json has its log, of {len(trial.reproducer):,} lines, as counterexample."
    others = [x for x in outcome.having("failed") if x is not outcome.smallest]
    yield from _listed("Also failed" if outcome.smallest else "Failed", others, in_python)
    if broken := outcome.having("broken"):
        yield from _broken(broken[0], bool(outcome.having("passed")), in_python)
        yield from _listed("Also broken", broken[1:], in_python)
    if outcome.stale:
        yield from ("", "Stale entries of the skip list, which excuse no failure")
        yield from _indented("\n".join(outcome.stale))
    yield from _unsupported(outcome, noun)
    if outcome.declined_most or len(outcome.having("unsupported")) == len(outcome.trials):
        yield from ("", _advice_on_fixed_settings(in_python))
    if outcome and (bare := [x for x in outcome.having("passed") if x.log and not x.values]):
        where = counted(len(bare), noun)
        yield from ("", f"In {where} the port reported no values, so only its choices were judged.")


def too_few_lines(outcome: Conformance) -> Iterator[str]:
    """Why a test fails although no case did."""
    passed = outcome.counts["passed"]
    yield f"NO VERDICT: the port declined all but {passed:,} of {len(outcome.trials):,} cases"
    yield from _unsupported(outcome, "case")
    yield from ("", _advice_on_fixed_settings(in_python=True))


def _unsupported(outcome: Conformance, noun: str) -> Iterator[str]:
    reasons = Counter(trial.reason for trial in outcome.having("unsupported"))
    if reasons:
        yield from ("", "Unsupported")
    for why, count in reasons.most_common(_MOST_LISTED):
        yield safe(f"  {counted(count, noun)}: {why}")


def _advice_on_fixed_settings(in_python: bool) -> str:
    how = "lam=1, alpha=0.5, dimension=4" if in_python else "--lambda 1 --alpha 0.5 --dimension 4"
    return f"Little was checked. If the port's settings are fixed, declare them, as in {how}."


def _as_keywords(text: str) -> str:
    """Advice on flags, reworded for `exact_linucb.testing`."""
    text = re.sub(r"--(ties|arithmetic) (\w+)", r'\1="\2"', text)
    return text.replace("--decimals ", "decimals=")


def _listed(title: str, trials: list[Attempt], in_python: bool) -> Iterator[str]:
    if trials:
        yield from ("", title)
    rows = (
        (x.case.id, x.case.pins if x.finding else x.reason.partition("\n")[0])
        for x in trials[:_MOST_LISTED]
    )
    yield from (f"  {line}" for line in table(rows, "<<"))
    if len(trials) > _MOST_LISTED:
        more = f"  and {len(trials) - _MOST_LISTED:,} more"
        yield more if in_python else f"{more}: --json lists them"


def _broken(trial: Attempt, others_passed: bool, in_python: bool) -> Iterator[str]:
    yield from ("", safe(f"Broken adapter, in {trial.case.id}: there is no answer to judge."))
    yield from _indented(trial.reason)
    if others_passed:
        yield from ("", "Others passed. The port's arithmetic may have given out on this input; or")
        how = "raise NotImplementedError" if in_python else 'reply {"unsupported": "why"} to start'
        yield f"it lacks these settings, and should {how}."
        yield from _indented(trial.case.pins)
    whole = len(trial.sent) <= _MOST_LINES
    yield from ("", "It was sent:" if whole else "The last that it was sent:")
    yield from (f"  {line}" for line in _json_lines(trial.sent if whole else trial.sent[-1:]))


def junit(outcome: Conformance) -> bytes:
    """The outcome as JUnit XML. `safe` keeps out the characters that XML cannot hold."""
    tags = {"failed": "failure", "broken": "error"}
    suite = ElementTree.Element("testsuite", name="exact-linucb")

    def add(
        name: str, tag: str | None, message: str, text: Iterable[str] = (), seconds: float = 0
    ) -> None:
        case = ElementTree.SubElement(suite, "testcase", classname="vectors", name=safe(name))
        case.set("time", f"{seconds:.3f}")
        if tag:
            ElementTree.SubElement(case, tag, message=safe(message)).text = "\n".join(text)

    for trial in outcome.trials:
        tag = None if trial.status == "passed" else tags.get(trial.status, "skipped")
        text = [safe(trial.case.pins), *_json_lines(trial.reproducer)]
        add(trial.case.id, tag, f"{trial.status}: {trial.reason}", text, trial.seconds)
    for entry in outcome.stale:
        add(f"skip list: {entry}", "failure", "this entry excuses no failure")
    if outcome.verdict == "error" and not outcome.having("broken"):
        add("something was checked", "error", "every case is unsupported or skipped")
    totals = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for name, tag in totals.items():
        suite.set(name, str(len(list(suite.iter(tag)))))
    suite.set("time", f"{sum(trial.seconds for trial in outcome.trials):.3f}")
    ElementTree.indent(suite)
    return bytes(ElementTree.tostring(suite, encoding="utf-8", xml_declaration=True))
