"""New problems with small, pleasant numbers: one, or one for each student of a class."""

import random
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import NamedTuple, TypeVar

from exact_linucb.errors import InputError, counted, quoted
from exact_linucb.events.arms import Arm
from exact_linucb.logs.settings import Settings
from exact_linucb.policies.disjoint import DisjointLinUCB
from exact_linucb.policies.selection import Selection
from exact_linucb.policies.shared import SelfNormalizedLinUCB, SharedLinUCB
from exact_linucb.reals.reading import whole_number
from exact_linucb.reals.terms import rational_root
from exact_linucb.textbook.problem import VERSION
from exact_linucb.textbook.questions import Question, Questions
from exact_linucb.textbook.sheets import Fields

T = TypeVar("T")
Features = list[int]

ALGORITHMS = ("disjoint", "self-normalized", "shared")
PLACES = 3
_LARGEST_DENOMINATOR = 36
_CLEAR_LEAD = "1/50"  # so that three places tell who wins
_ROUNDS_TRIED = 8  # after the same updates
_MOST_FAILURES = 5_000  # draws in a row that give a class no new exercise


class _Dice:
    """Seeded draws from `random()` alone, whose stream Python promises in every version."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(whole_number(seed, "seed", 0, 2**63)).random

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self._random() * len(options))]

    def sample(self, options: Sequence[T], count: int) -> list[T]:
        left = list(options)
        return [left.pop(self.pick(range(len(left)))) for _ in range(min(count, len(left)))]


class _Update(NamedTuple):
    arm: Arm | None
    features: Features
    reward: int

    def as_fields(self) -> Fields:
        if self.arm is None:
            return {"action": self.features, "reward": self.reward}
        return {"arm": self.arm, "context": self.features, "reward": self.reward}


class _Draft(NamedTuple):
    """Updates and a round. `offer` has the context alone, or the actions."""

    updates: list[_Update]
    offer: list[Features]
    selection: Selection

    def as_fields(self) -> Fields:
        updates = [update.as_fields() for update in self.updates]
        if self.updates[0].arm is None:
            return {"updates": updates, "actions": self.offer}
        return {"updates": updates, "context": self.offer[0]}


def new_problem(seed: int, algorithm: str | None, dimension: int, tie: bool, clamp: bool) -> Fields:
    """The fields of a problem: a few updates, and then one round to decide."""
    d, algorithm = whole_number(dimension, "dimension", 2, 3), _algorithm(algorithm, clamp)
    dice, about = _Dice(seed), {"version": VERSION, "title": f"exercise {seed}", "places": PLACES}
    offered = _vectors((0, 1, -1, 2), d)
    while True:
        fields = _settings(dice, algorithm, clamp)
        settings = Settings.read(fields | {"dimension": d})
        arms = settings.arms
        played = dice.sample(_vectors((0, 1, -1), d), dice.pick([2, 3] if arms else [2]))
        updates = [
            _Update(arms[i % 2] if arms else None, features, dice.pick([0, 1, 1, 2, 3]))
            for i, features in enumerate(played)
        ]
        if any(update.reward for update in updates):
            for draft in _drafts(dice, settings, updates, offered, clamp):
                if _is_pleasant(draft.selection, tie):
                    return about | fields | draft.as_fields()


def class_problems(
    count: int, seed: int, algorithm: str | None, dimension: int, tie: bool, clamp: bool
) -> list[Fields]:
    """So many different problems that take the same work.

    They share their settings and their numbers of updates and options. None has a short cut: no V
    is diagonal, no reward, prediction or offered feature is 0, and every root is irrational.
    """
    d, algorithm = whole_number(dimension, "dimension", 2, 3), _algorithm(algorithm, clamp)
    dice, about = _Dice(seed), {"version": VERSION, "title": "exercise", "places": PLACES}
    fields = _settings(dice, algorithm, clamp)
    fields |= {"delta": "19/20", "m2": "1/50"} if clamp else {"lambda": 1}
    if "arms" in fields:
        fields["arms"] = ["a", "b"]
    settings = Settings.read(fields | {"dimension": d})
    problems: dict[str, Fields] = {}  # by their scores, so that no answer can be copied
    failures = 0
    while len(problems) < count:
        draft = _draft_for_class(dice, settings, tie, clamp)
        if draft and (scores := str(_moments(draft.selection))) not in problems:
            problems[scores], failures = about | fields | draft.as_fields(), 0
        elif (failures := failures + 1) > _MOST_FAILURES:
            found = counted(len(problems), "different exercise")
            raise InputError(f"only {found} of this kind were found: split the class", "roster")
    return list(problems.values())


def _draft_for_class(dice: _Dice, settings: Settings, tie: bool, clamp: bool) -> _Draft | None:
    """None if this draw has a short cut, or is not what is asked for."""
    d, updates = settings.dimension or 2, []
    for arm in settings.arms or [None]:
        # With one model, two updates leave too little room for a tie.
        played = dice.sample(_vectors((0, 1, -1), d), 3 if tie and arm is None else 2)
        if not any(sum(x[i] * x[j] for x in played) for i in range(d) for j in range(i)):
            return None  # V would be diagonal
        updates += [_Update(arm, features, dice.pick(range(1, 6))) for features in played]
    for draft in _drafts(dice, settings, updates, _vectors((1, -1, 2), d), clamp):
        has_short_cut = any(not p or rational_root(v) for p, v in _moments(draft.selection))
        if not has_short_cut and _is_pleasant(draft.selection, tie):
            return draft
    return None


def _algorithm(algorithm: str | None, clamp: bool) -> str:
    named = algorithm or ("self-normalized" if clamp else "disjoint")
    if (word := str(named).strip().lower().replace("_", "-")) not in ALGORITHMS:
        raise InputError(f"{quoted(named)} is not one of {', '.join(ALGORITHMS)}", "algorithm")
    if clamp and word != "self-normalized":
        raise InputError("only self-normalized has a clamp", "clamp")
    return word


def _settings(dice: _Dice, algorithm: str, clamp: bool) -> Fields:
    choices: dict[str, Sequence[object]] = {"alpha": ["1/2", 2, 3], "lambda": [1, 1, 2]}
    if algorithm == "disjoint":
        choices["arms"] = [["a", "b"], ["a", "b"], ["a", "b", "c"]]
    elif clamp:  # rho stays below 1 only if little is asked and little is yet learned
        choices = {"lambda": [4], "delta": ["9/10", "19/20"], "m2": ["1/10", "1/20"]}
    elif algorithm == "self-normalized":
        choices = {"lambda": [1, 1, 4], "delta": ["1/2", "1/4", "1/10"], "m2": ["1/2", 1, 2]}
    return {"algorithm": algorithm} | {name: dice.pick(x) for name, x in choices.items()}


def _vectors(entries: Sequence[int], d: int) -> list[Features]:
    """Every vector of these entries of which one is positive."""
    return [list(x) for x in product(entries, repeat=d) if max(x) > 0]


def _drafts(
    dice: _Dice, settings: Settings, updates: list[_Update], offered: list[Features], clamp: bool
) -> Iterator[_Draft]:
    """A few rounds after these updates. There are none if the clamp is not as it is asked for."""
    policy = settings.policy()
    if isinstance(policy, DisjointLinUCB):
        for arm, features, reward in updates:
            assert arm is not None
            policy.update(arm, features, reward)
        for _ in range(_ROUNDS_TRIED):
            context = dice.pick(offered)
            yield _Draft(updates, [context], policy.select(context))
        return
    assert isinstance(policy, SharedLinUCB | SelfNormalizedLinUCB)
    for _, features, reward in updates:
        policy.update(features, reward)
    if isinstance(policy, SelfNormalizedLinUCB) and (policy.rho < 1) != clamp:
        return
    for _ in range(_ROUNDS_TRIED):
        actions = dice.sample(offered, 3)
        yield _Draft(updates, actions, policy.select(actions))


def _moments(selection: Selection) -> list[tuple[Fraction, Fraction]]:
    """Each option's prediction and variance."""
    return list(zip(*selection.moments(selection.options), strict=True))


def _is_pleasant(selection: Selection, tie: bool) -> bool:
    """Whether the fractions are small, and the best score ties as asked and clearly leads."""
    moments = _moments(selection)
    if len(selection.tied) != (2 if tie else 1) or not any(p for p, _ in moments):
        return False
    if max(x.denominator for pair in moments for x in pair) > _LARGEST_DENOMINATOR:
        return False
    best = selection.score(selection.index)
    others = (option for option in selection.options if option not in selection.best)
    return all(best - _CLEAR_LEAD > selection.score(option) for option in others)


def asked(questions: Questions) -> list[Question]:
    """What an exercise asks: each step, but for the pivots, and D only where the radius uses it."""
    every = list(questions)
    uses_D = any(question.name == "rho" for question in every)
    return [x for x in every if x.name != "pivots" and (uses_D or x.name != "D")]
