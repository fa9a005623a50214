"""The lesson's bandit: the family wins on its score, and the candidate on its priority."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from exact_linucb.errors import InputError, quoted
from exact_linucb.kernel.linear import Vector
from exact_linucb.lesson import snapshot as stored
from exact_linucb.lesson.baselines import PriorityController
from exact_linucb.lesson.contract import Candidate, Scores, check_size, checked_flag, stable_best
from exact_linucb.lesson.controller import Answer, Controller, best_candidate, refusal
from exact_linucb.lesson.records import Record
from exact_linucb.lesson.snapshot import LinUCBSnapshot, Pending
from exact_linucb.policies.disjoint import DisjointLinUCB
from exact_linucb.policies.selection import Score
from exact_linucb.policies.widths import admitted
from exact_linucb.reals.arrays import exact_array
from exact_linucb.reals.reading import Number, stored_number
from exact_linucb.reals.text import fraction_text
from exact_linucb.ridge.admissible import is_at_least

DEFAULT_ALPHA = Fraction(1, 2)


class _Learned(NamedTuple):
    """Families come and go, and may differ in dimension, so each is a policy with one arm."""

    schema_version: str
    policy: DisjointLinUCB


class LinUCBController(Controller):
    """Disjoint LinUCB with one model for each family, and lambda 1."""

    name = "linucb"

    def __init__(self, alpha: Number = DEFAULT_ALPHA, learn: bool = False) -> None:
        super().__init__()
        self._alpha, self._learns = admitted(alpha, "alpha"), checked_flag(learn, "learn")
        self._families: dict[str, _Learned] = {}

    @property
    def alpha(self) -> Fraction:
        return self._alpha

    @property
    def learn(self) -> bool:
        """False while the controller is frozen."""
        return self._learns

    @learn.setter
    def learn(self, value: bool) -> None:
        self._learns = checked_flag(value, "learn")

    @property
    def observed(self) -> int:
        """How many outcomes were learned from."""
        return sum(policy.model(name).updates for name, (_, policy) in self._families.items())

    def _policy(self, family: str, d: int, schema_version: str | None) -> DisjointLinUCB:
        """A family's policy, or a fresh one. Only learning makes a family part of the state."""
        if family not in self._families:
            return DisjointLinUCB([family], d, self.alpha)
        version, policy = self._families[family]
        learned = f"the family {quoted(family)} was learned"
        if d != policy.dimension:
            raise InputError(f"{learned} in dimension {policy.dimension}, not {d}", "x")
        if schema_version not in (None, version):
            raise InputError(f"{learned} on the schema {quoted(version)}", "schema_version")
        return policy

    def family_score(self, family: str, x: Iterable[Number]) -> Record:
        """`predicted`, `bonus`, `score` and `theta` of a family at x. Nothing changes."""
        if not isinstance(family, str):
            raise InputError(f"must be a string, not {quoted(family)}", "family")
        vector = exact_array(x, 1, "x")
        policy = self._policy(family, len(vector), None)
        return Record(_parts(policy.select(vector).score(0)), theta=policy.theta[family])

    def _scores(self, x: Vector, schema_version: str, families: set[str]) -> dict[str, Score]:
        def score(family: str) -> Score:
            return self._policy(family, len(x), schema_version).select(x).score(0)

        # Every untried family has A = I and b = 0, so one score serves them all.
        untried = families - self._families.keys()
        scores = dict.fromkeys(untried, score(min(untried))) if untried else {}
        return {name: scores[name] if name in untried else score(name) for name in sorted(families)}

    def choose(
        self, x: Vector, schema_version: str, candidates: list[Candidate]
    ) -> tuple[Candidate, Scores]:
        families = {candidate.family for candidate in candidates}
        scores = self._scores(x, schema_version, families)
        family = stable_best(families, score_of=scores.get, tiebreak_of=str)
        within = [candidate for candidate in candidates if candidate.family == family]
        by_family = {name: _parts(score) for name, score in scores.items()}
        chosen = best_candidate(within, PriorityController.rank)
        return chosen, {"alpha": self.alpha, "by_family": by_family}

    def learn_from(self, pending: Pending, reward: Fraction) -> Answer:
        if not self.learn:
            return refusal("learning is frozen")
        family, x = pending.family, pending.vector()
        policy = self._policy(family, len(x), pending.schema_version)
        policy.update(family, x, reward)
        self._families[family] = _Learned(pending.schema_version, policy)
        return {"applied": True, "family": family, "reward": reward}

    def reset(self) -> None:
        super().reset()
        self._families = {}

    def snapshot(self) -> dict[str, Any]:
        families = {name: _saved(name, self._families[name]) for name in sorted(self._families)}
        common = stored.FORMAT, stored.VERSION, self.name, self._pending, self._closed
        alpha = fraction_text(self.alpha)
        return stored.encode(LinUCBSnapshot(*common, alpha, self.learn, self.observed, families))

    def restore(self, snapshot: Mapping[str, object] | str | bytes) -> None:
        given = stored.decode(snapshot, self.name, LinUCBSnapshot)
        alpha = admitted(stored_number(given.alpha, "alpha"), "alpha")
        families = {name: _loaded(name, family, alpha) for name, family in given.families.items()}
        if given.observed != sum(family.updates for family in given.families.values()):
            raise InputError("is not the sum of the families' updates", "observed")
        self._restore_decisions(given, credited=given.observed)  # the last step that can refuse
        self._alpha, self._learns, self._families = alpha, given.learn, families


def _parts(score: Score) -> Record:
    return Record(predicted=score.predicted, bonus=score.bonus, score=score)


def _saved(name: str, learned: _Learned) -> stored.Family:
    model = learned.policy.model(name)
    A: list[list[stored.Stored]] = [list(map(fraction_text, row)) for row in model.V]
    b: list[stored.Stored] = list(map(fraction_text, model.b))
    return stored.Family(learned.schema_version, A, b, model.updates)


def _loaded(name: str, family: stored.Family, alpha: Fraction) -> _Learned:
    try:
        A = [[stored_number(x, "A") for x in row] for row in family.A]
        b = [stored_number(x, "b") for x in family.b]
        check_size(family.schema_version, len(b), "b")
        policy = DisjointLinUCB([name], len(b), alpha)
        policy.restore(name, A, b, family.updates)
        if not is_at_least(A, policy.lam):
            raise InputError("no updates lead here: A - I is not positive semidefinite", "V")
    except InputError as error:
        field = "A" if error.field == "V" else error.field  # the lesson's name for V
        raise InputError(error.problem, f"{field} of the family {quoted(name)}") from None
    return _Learned(family.schema_version, policy)
