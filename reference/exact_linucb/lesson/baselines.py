"""The two controllers that never learn."""

from fractions import Fraction

from exact_linucb.kernel.linear import Vector
from exact_linucb.lesson.contract import Candidate, Scores
from exact_linucb.lesson.controller import Controller, best_candidate
from exact_linucb.lesson.records import Record

LEAST_COST = Fraction(1, 10**6)


class PriorityController(Controller):
    """Chooses the candidate with the highest priority."""

    name = "priority"

    @staticmethod
    def rank(candidate: Candidate) -> Fraction:
        return Fraction(candidate.priority)

    def choose(
        self, x: Vector, schema_version: str, candidates: list[Candidate]
    ) -> tuple[Candidate, Scores]:
        ranks = {candidate.candidate_id: self.rank(candidate) for candidate in candidates}
        chosen = best_candidate(candidates, lambda candidate: ranks[candidate.candidate_id])
        return chosen, {"by_family": {}, "by_candidate": Record(ranks)}


class LegacyController(PriorityController):
    """Chooses the candidate with the highest priority for its cost."""

    name = "legacy"

    @staticmethod
    def rank(candidate: Candidate) -> Fraction:
        return Fraction(candidate.priority / max(candidate.cost, LEAST_COST))
