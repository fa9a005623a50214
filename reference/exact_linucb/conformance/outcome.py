"""What `check` and `fuzz` have in common: trials, a verdict, a counterexample and a diagnosis."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, get_args

from exact_linucb.auditing.diagnosis.explanation import Explanation
from exact_linucb.conformance.case import Message, Variant, variants_in
from exact_linucb.conformance.dialogue import Attempt, Status
from exact_linucb.conformance.transcript import Log
from exact_linucb.errors import quoted
from exact_linucb.version import VERSION

_DIAGNOSED_LINES = 40  # longer logs cost more, and seldom tell faults apart
_LEAST_SHARE_TAKEN = 1 / 4


@dataclass
class Conformance:
    """It is true only for a pass. `error` means that there is no verdict on the arithmetic."""

    trials: list[Attempt] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)  # entries of a skip list
    evidence: list[Attempt] = field(default_factory=list)  # what the diagnosis rests on

    def having(self, status: Status) -> list[Attempt]:
        return [trial for trial in self.trials if trial.status == status]

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter[str](trial.status for trial in self.trials)
        return {name: counts[name] for name in get_args(Status)}

    @property
    def verdict(self) -> Literal["pass", "fail", "error"]:
        if self.having("failed") or self.stale:
            return "fail"
        return "pass" if self.having("passed") and not self.having("broken") else "error"

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    @property
    def declined_most(self) -> bool:
        """Whether the port declined most of the cases for the very algorithms that it has.

        Cases for other algorithms, and those that need an optional extension, do not count.
        """
        taken = [trial for trial in self.trials if trial.status != "unsupported"]
        algorithms = {trial.case.settings["algorithm"] for trial in taken}
        statuses = [
            trial.status
            for trial in self.trials
            if trial.case.settings["algorithm"] in algorithms
            and set(trial.case.needs) <= {"hybrid"}
        ]
        return len(statuses) - statuses.count("unsupported") < _LEAST_SHARE_TAKEN * len(statuses)

    @property
    def variants_at_fault(self) -> list[Variant]:
        """The variants that every failed case uses, and that some case passes without."""
        statuses: tuple[Status, ...] = ("failed", "passed")
        failed, passed = (
            [set(variants_in(x.case.settings, x.case.steps)) for x in self.having(status)]
            for status in statuses
        )
        common = set.intersection(*failed) if failed else set()
        return sorted(name for name in common if any(name not in used for used in passed))

    @property
    def values(self) -> int:
        """How many reported values were judged."""
        return sum(trial.values for trial in self.trials)

    @cached_property
    def smallest(self) -> Attempt | None:
        """The failure with the shortest reproducer."""
        failures = (trial for trial in self.having("failed") if trial.finding)
        return min(failures, key=lambda trial: _size(trial.reproducer), default=None)

    @property
    def counterexample(self) -> Log | None:
        return self.smallest.reproducer if self.smallest else None

    @cached_property
    def diagnosis(self) -> list[Explanation]:
        """From the failures, and from the passes, which rule faults out."""
        from exact_linucb.auditing.diagnosis.diagnose import diagnose_logs

        if not self.smallest or not self.evidence:
            return []
        judged = [trial for trial in self.evidence if trial.status in ("passed", "failed")]
        plain = [x for x in judged if not variants_in(x.case.settings, x.case.steps)]
        if any(trial.finding for trial in plain):  # then the fault is not in a variant
            judged = plain
        logs = [x.log for x in judged if 0 < len(x.log) <= _DIAGNOSED_LINES or x is self.smallest]
        try:
            return diagnose_logs(logs)
        except Exception as error:  # the verdict stands whatever becomes of the diagnosis
            return [Explanation("none", None, f"None is named: the search raised {quoted(error)}.")]

    def as_json(self) -> Message:
        return {
            "verdict": self.verdict,
            **self.counts,
            "values": self.values,
            "stale": self.stale,
            "diagnosis": [explanation.as_json() for explanation in self.diagnosis],
            "counterexample": self.counterexample,
            "cases": [_as_json(trial) for trial in self.trials if trial.status != "passed"],
            "version": VERSION,
        }


def _as_json(trial: Attempt) -> Message:
    return {
        "id": trial.case.id,
        "pins": trial.case.pins,
        "status": trial.status,
        "reason": trial.reason,
        "finding": trial.finding.as_json() if trial.finding else None,
    }


def _size(log: Log) -> tuple[int, int]:
    """Its lines, and then the characters of its features."""
    features = [line.get(name) for line in log for name in ("context", "contexts", "actions")]
    return len(log), sum(len(str(x)) for x in features if x)
