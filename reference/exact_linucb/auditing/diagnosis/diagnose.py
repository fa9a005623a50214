"""From the evidence of one or more logs to the explanations that fit it."""

from collections.abc import Iterable, Sequence
from typing import Any

from exact_linucb.auditing.diagnosis.evidence import Evidence
from exact_linucb.auditing.diagnosis.explanation import Explanation


def diagnose_logs(logs: Iterable[Any], **settings: Any) -> list[Explanation]:
    """What explains all of one port's logs that fail, and agrees with those that pass."""
    return explain([])


def explain(evidence: Sequence[Evidence]) -> list[Explanation]:
    """The likeliest first."""
    return [Explanation("none", None, "Nothing was tried.")]
