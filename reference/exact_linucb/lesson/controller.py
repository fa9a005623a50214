"""What every controller does alike: name each decision, and match each outcome to its own."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any, ClassVar

from exact_linucb import limits
from exact_linucb.errors import InputError, quoted
from exact_linucb.kernel.linear import Vector
from exact_linucb.lesson import snapshot as stored
from exact_linucb.lesson.contract import (
    Candidate,
    Decision,
    Outcome,
    Scores,
    State,
    check_size,
    checked_flag,
    decision_id,
    stable_best,
)
from exact_linucb.lesson.records import Record
from exact_linucb.lesson.snapshot import Closed, ControllerSnapshot, Pending
from exact_linucb.reals.text import fraction_text

Answer = dict[str, Any]  # `applied`, and a `reason` if that is false

_REASONS: dict[Closed | None, str] = {
    None: "unknown decision",
    "shadow": "shadow decision",
    "observed": "replayed outcome",
    "credited": "replayed outcome",
}


def refusal(reason: str) -> Answer:
    return {"applied": False, "reason": reason}


def best_candidate(candidates: list[Candidate], rank: Callable[[Candidate], Fraction]) -> Candidate:
    """The highest rank, and among equals the smallest id."""
    best = stable_best(candidates, rank, lambda candidate: candidate.candidate_id)
    assert best is not None  # `select` has dealt with an empty list
    return best


class Controller(ABC):
    """The base of every controller. A call that raises has changed nothing.

    A subclass writes `choose` and, if it learns, `learn_from`.
    """

    name: ClassVar[str] = "controller"

    def __init__(self) -> None:
        self._pending: dict[str, Pending] = {}
        self._closed: dict[str, Closed] = {}

    @abstractmethod
    def choose(
        self, x: Vector, schema_version: str, candidates: list[Candidate]
    ) -> tuple[Candidate, Scores]:
        """One of the candidates, and the scores behind that choice."""

    def learn_from(self, pending: Pending, reward: Fraction) -> Answer:
        """Learn that a decision paid this reward, and say whether that was `applied`."""
        return refusal("this controller does not learn")

    def select(
        self, state: State, candidates: Iterable[Candidate], shadow: bool = False
    ) -> Decision | None:
        """Choose a candidate, or None if there is none."""
        if not isinstance(state, State):
            raise InputError(f"must be a State, not {quoted(state)}", "state")
        x, offered, shadow = state.vector(), _checked(candidates), checked_flag(shadow, "shadow")
        if not offered:
            return None
        chosen, scores = self.choose(x, state.schema_version, offered)
        address = state.run_id, state.step, chosen.candidate_id
        key = decision_id(*address, self.name)
        if shadow:
            if key not in self._pending:
                self._closed.setdefault(key, "shadow")
        # Selecting a step again gives the same id. Reopening it would let its reward count twice.
        elif self._closed.get(key) != "credited":
            text: list[stored.Stored] = list(map(fraction_text, x))
            self._pending[key] = Pending(*address, chosen.family, state.schema_version, text)
            self._closed.pop(key, None)
        return Decision(key, chosen.candidate_id, chosen.family, Record(scores), shadow)

    def observe(self, outcome: Outcome) -> Answer:
        """Credit the decision that the outcome names, or say why not."""
        if not isinstance(outcome, Outcome):
            raise InputError(f"must be an Outcome, not {quoted(outcome)}", "outcome")
        key = outcome.decision_id
        if (pending := self._pending.get(key)) is None:
            return refusal(_REASONS[self._closed.get(key)])
        # A mis-addressed outcome leaves the decision pending: the right one may still come.
        if outcome.candidate_id != pending.candidate_id:
            return refusal("outcome names a different candidate")
        if outcome.run_id != pending.run_id:
            return refusal("outcome names a different run")
        if outcome.executed:
            answer = self.learn_from(pending, outcome.feedback)
        else:
            answer = refusal("decision was not executed")
        del self._pending[key]
        self._closed[key] = "credited" if answer["applied"] else "observed"
        return Record(answer)

    def reset(self) -> None:
        """Forget every decision and all learning. The settings stay."""
        self._pending, self._closed = {}, {}

    def snapshot(self) -> dict[str, Any]:
        """The whole state, as data that `json.dumps` takes."""
        decisions = self._pending, self._closed
        return stored.encode(
            ControllerSnapshot(stored.FORMAT, stored.VERSION, self.name, *decisions)
        )

    def restore(self, snapshot: Mapping[str, object] | str | bytes) -> None:
        """Take the state of a snapshot, or of its JSON text."""
        self._restore_decisions(stored.decode(snapshot, self.name, ControllerSnapshot), credited=0)

    def _restore_decisions(self, snapshot: ControllerSnapshot, credited: int) -> None:
        for key, pending in snapshot.pending.items():
            address = pending.run_id, pending.step, pending.candidate_id
            if not 0 <= pending.step <= 2**53 or key != decision_id(*address, self.name):
                raise InputError(f"{quoted(key)} is not the id of its decision", "pending")
            if key in snapshot.closed:
                raise InputError(f"{quoted(key)} is also closed", "pending")
            check_size(pending.schema_version, len(pending.vector()), "pending")
        if Counter(snapshot.closed.values())["credited"] != credited:
            raise InputError("the credited decisions and the updates differ in number", "closed")
        self._pending, self._closed = dict(snapshot.pending), dict(snapshot.closed)


def _checked(candidates: Iterable[Candidate]) -> list[Candidate]:
    if not isinstance(candidates, Iterable):
        raise InputError("must be a list of Candidate records", "candidates")
    offered = list(candidates)
    limits.check("the number of candidates", len(offered), limits.OPTIONS)
    by_id: dict[str, Candidate] = {}
    for candidate in offered:
        if not isinstance(candidate, Candidate):
            raise InputError("must be a list of Candidate records", "candidates")
        if candidate.candidate_id in by_id:
            raise InputError(f"{quoted(candidate.candidate_id)} is listed twice", "candidates")
        by_id[candidate.candidate_id] = candidate
    return list(by_id.values())
