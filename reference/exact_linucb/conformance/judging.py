"""The verdict on the log of a case. The audit gives it; a case adds its own rules for ties."""

from contextlib import suppress
from typing import NamedTuple

from exact_linucb.auditing.audit import audit
from exact_linucb.auditing.findings import Finding
from exact_linucb.auditing.report import Report
from exact_linucb.conformance.case import Message, value_of
from exact_linucb.conformance.protocol import REPORTED
from exact_linucb.conformance.transcript import Log, choices_alone, without_repeats
from exact_linucb.errors import InputError

_WHY_EXACT = "\nRounding cannot explain a choice in this case, so its log says `exact`."


class Verdict(NamedTuple):
    """`log` is what was audited, and `finding` the first thing wrong in it, if any."""

    log: Log
    values: int  # how many reported values were judged
    finding: Finding | None = None
    reason: str = ""


def _audit(log: Log) -> Report:
    return audit(log, diagnose=False, allow_large_errors=True, missing_reward="skip")


def has_something_to_judge(log: Log) -> bool:
    """Whether the port chose among two or more options, or reported a value in a forced round."""
    return any("choice" in line and _is_judged(line) for line in log[1:])


def _is_judged(line: Message) -> bool:
    if "forced" in line:
        return any(name in line for name in REPORTED)
    options = line.get("actions") or line.get("eligible")
    return not isinstance(options, list) or len(options) > 1


def verdict_on(log: Log, strict: bool) -> Verdict:
    """Audit the log. An InputError names a line whose reply the audit cannot read."""
    # A choice changes no state, so the same answer again needs no judging. A failure is shown
    # with all its repeats, since they may be its cause.
    if len(shorter := without_repeats(log)) < len(log):
        with suppress(InputError):
            if not (verdict := _verdict_on_every_line(shorter, strict)).finding:
                return Verdict(log, verdict.values)
    return _verdict_on_every_line(log, strict)


def _verdict_on_every_line(log: Log, strict: bool) -> Verdict:
    is_exact = log[0]["arithmetic"] == "exact"
    if is_exact:
        log = _with_decimals_as_text(log)
    report = _audit(log)
    if not is_exact and not strict and (lines := _ties_that_floats_may_break(log, report)):
        log = [x | {"forced": True} if n in lines else x for n, x in enumerate(log, start=1)]
        report = _audit(log)
    values = report.checked["values"]
    if report.findings:
        return Verdict(log, values, report.findings[0], str(report.findings[0]))

    if strict and not is_exact:
        # With no rounding to excuse a choice, the choices alone must pass an exact audit.
        exact_log = _with_decimals_as_text(choices_alone(log))
        exact_log[0]["arithmetic"] = "exact"
        if findings := _audit(exact_log).findings:
            return Verdict(exact_log, values, findings[0], f"{findings[0]}{_WHY_EXACT}")
    return Verdict(log, values)


def _ties_that_floats_may_break(log: Log, report: Report) -> set[int]:
    """The lines at which only the reported scores hold the port to the tie rule.

    Floats need not compute those ties exactly, and printing can hide the bit that settled one.
    """
    lines = {finding.line for finding in report.findings if finding.kind == "tie-rule"}
    if not lines or not report.checked["values"]:
        return set()
    return lines - {finding.line for finding in _audit(choices_alone(log)).findings}


def has_non_finite_value(settings: Message, line: Message) -> bool:
    """Whether a round reports a NaN or an infinity, however the port spells it."""
    try:
        return any(finding.kind == "non-finite" for finding in _audit([settings, line]).findings)
    except InputError:
        return False


def is_within_error_bound(log: Log) -> bool:
    """Whether the log passes once the cap on relative error is lifted."""
    return bool(audit(log, tolerance=1, diagnose=False, missing_reward="skip"))


def _with_decimals_as_text(log: Log) -> Log:
    """A Python float counts at its binary value, so one that stands for a decimal becomes text."""

    def as_written(value: object) -> object:
        if isinstance(value, dict):
            return {name: as_written(item) for name, item in value.items()}
        if isinstance(value, list):
            return [as_written(item) for item in value]
        return repr(value) if isinstance(value, float) and value != value_of(value) else value

    return [{name: as_written(value) for name, value in line.items()} for line in log]
