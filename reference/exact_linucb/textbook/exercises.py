"""New problems with small, pleasant numbers."""

import random
from collections.abc import Sequence
from itertools import product
from typing import Any, TypeVar

from exact_linucb.errors import InputError, counted, quoted
from exact_linucb.logs.settings import Settings
from exact_linucb.policies.selection import Selection
from exact_linucb.reals.reading import whole_number
from exact_linucb.reals.terms import rational_root
from exact_linucb.textbook.problem import VERSION
from exact_linucb.textbook.questions import Question, Questions

T = TypeVar("T")

ALGORITHMS = ("disjoint", "self-normalized", "shared")
PLACES = 3
_MOST_FAILURES = 5_000  # draws in a row that give no new exercise
_LARGEST_DENOMINATOR = 36
_CLEAR_LEAD = "1/50"  # so that three places tell who wins


class _Dice:
    """Python promises the same stream in every version for `random()` alone."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed).random

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self._random() * len(options))]

    def sample(self, options: Sequence[T], count: int) -> list[T]:
        left = list(options)
        return [left.pop(self.pick(range(len(left)))) for _ in range(min(count, len(left)))]


def new_problem(
    seed: int, algorithm: str | None, dimension: int, tie: bool, clamp: bool
) -> dict[str, Any]:
    """The fields of a problem: a few updates, and then one round to decide."""
    seed = whole_number(seed, "seed", 0, 2**63)
    d, algorithm = whole_number(dimension, "dimension", 2, 3), _algorithm(algorithm, clamp)
    dice = _Dice(seed)
    while True:
        fields = _settings(dice, algorithm, clamp)
        if rest := _draw(dice, Settings.read(fields | {"dimension": d}), tie, clamp):
            about = {"version": VERSION, "title": f"exercise {seed}", "places": PLACES}
            return about | fields | rest


def class_problems(
    count: int, seed: int, algorithm: str | None, dimension: int, tie: bool, clamp: bool
) -> list[dict[str, Any]]:
    """So many different problems that take the same work.

    They share their settings and their numbers of updates and options. None has a short cut: no V
    is diagonal, no reward, prediction or offered feature is 0, and every root is irrational.
    """
    d, algorithm = whole_number(dimension, "dimension", 2, 3), _algorithm(algorithm, clamp)
    dice = _Dice(whole_number(seed, "seed", 0, 2**63))
    fields = _settings(dice, algorithm, clamp)
    fields |= {"delta": "19/20", "m2": "1/50"} if clamp else {"lambda": 1}
    if "arms" in fields:
        fields["arms"] = ["a", "b"]
    settings = Settings.read(fields | {"dimension": d})
    about = {"version": VERSION, "title": "exercise", "places": PLACES}
    problems: dict[str, dict[str, Any]] = {}  # by their scores, so that none can be copied
    failures = 0
    while len(problems) < count:
        drawn = _draw_for_class(dice, settings, tie, clamp)
        if drawn and drawn[0] not in problems:
            problems[drawn[0]], failures = about | fields | drawn[1], 0
        elif (failures := failures + 1) > _MOST_FAILURES:
            found = counted(len(problems), "different exercise")
            raise InputError(f"only {found} of this kind were found: split the class", "roster")
    return list(problems.values())


def _algorithm(algorithm: str | None, clamp: bool) -> str:
    named = algorithm or ("self-normalized" if clamp else "disjoint")
    if (word := str(named).strip().lower().replace("_", "-")) not in ALGORITHMS:
        raise InputError(f"{quoted(named)} is not one of {', '.join(ALGORITHMS)}", "algorithm")
    if clamp and word != "self-normalized":
        raise InputError("only self-normalized has a clamp", "clamp")
    return word


def _settings(dice: _Dice, algorithm: str, clamp: bool) -> dict[str, Any]:
    choices: dict[str, Sequence[Any]] = {"alpha": ["1/2", 2, 3], "lambda": [1, 1, 2]}
    if algorithm == "disjoint":
        choices["arms"] = [["a", "b"], ["a", "b"], ["a", "b", "c"]]
    elif clamp:  # rho stays below 1 only if little is asked and little is yet learned
        choices = {"lambda": [4], "delta": ["9/10", "19/20"], "m2": ["1/10", "1/20"]}
    elif algorithm == "self-normalized":
        choices = {"lambda": [1, 1, 4], "delta": ["1/2", "1/4", "1/10"], "m2": ["1/2", 1, 2]}
    return {"algorithm": algorithm} | {name: dice.pick(x) for name, x in choices.items()}


def _draw(dice: _Dice, settings: Settings, tie: bool, clamp: bool) -> dict[str, Any] | None:
    """Updates and a round, if a few rounds after these updates include a suitable one."""
    d, arms = settings.dimension or 2, settings.arms
    seen = [list(x) for x in product((0, 1, -1), repeat=d) if 1 in x]
    offered = [list(x) for x in product((0, 1, -1, 2), repeat=d) if 1 in x or 2 in x]
    policy: Any = settings.policy()
    updates = []
    for i, features in enumerate(dice.sample(seen, dice.pick([2, 3] if arms else [2]))):
        update = {"arm": arms[i % 2], "context": features} if arms else {"action": features}
        updates.append(update | {"reward": dice.pick([0, 1, 1, 2, 3])})
        policy.update(*updates[-1].values())
    if not any(update["reward"] for update in updates):
        return None
    if settings.delta and (policy.rho < 1) != clamp:
        return None
    for _ in range(8):
        round = dice.pick(offered) if arms else dice.sample(offered, 3)
        if _suits(policy.select(round), tie):
            return {"updates": updates, "context" if arms else "actions": round}
    return None


def _draw_for_class(
    dice: _Dice, settings: Settings, tie: bool, clamp: bool
) -> tuple[str, dict[str, Any]] | None:
    """Text that stands for a round's scores, and the updates and the round that have them."""
    d, arms = settings.dimension or 2, settings.arms
    seen = [list(x) for x in product((0, 1, -1), repeat=d) if 1 in x]
    offered = [list(x) for x in product((1, -1, 2), repeat=d) if max(x) > 0]
    policy: Any = settings.policy()
    updates = []
    for arm in arms or [None]:
        # With one model, two updates leave too little room for a tie.
        played = dice.sample(seen, 3 if tie and not arms else 2)
        if not any(sum(x[i] * x[j] for x in played) for i in range(d) for j in range(i)):
            return None  # V would be diagonal
        for features in played:
            update = {"arm": arm, "context": features} if arms else {"action": features}
            updates.append(update | {"reward": dice.pick(range(1, 6))})
            policy.update(*updates[-1].values())
    if settings.delta and (policy.rho < 1) != clamp:
        return None
    for _ in range(8):
        round = dice.pick(offered) if arms else dice.sample(offered, 3)
        selection = policy.select(round)
        scores = [selection.score(option) for option in selection.options]
        has_short_cut = any(not x.predicted or rational_root(x.variance) for x in scores)
        if not has_short_cut and _suits(selection, tie):
            moments = str([(x.predicted, x.variance) for x in scores])
            return moments, {"updates": updates, "context" if arms else "actions": round}
    return None


def _suits(selection: Selection, tie: bool) -> bool:
    if len(selection.tied) != 1 + tie:
        return False
    scores = [selection.score(option) for option in selection.options]
    best = scores[selection.index]
    others = (x for x, tied in zip(scores, selection.maximizers, strict=True) if not tied)
    sizes = (y.denominator for x in scores for y in (x.predicted, x.variance))
    return (
        max(sizes) <= _LARGEST_DENOMINATOR
        and any(x.predicted for x in scores)
        and all(best - _CLEAR_LEAD > x for x in others)
    )


def asked(questions: Questions) -> list[Question]:
    """What an exercise asks: each step, but for the pivots, and D only where the radius uses it."""
    every = list(questions)
    uses_D = any(question.name == "rho" for question in every)
    return [x for x in every if x.name != "pivots" and (uses_D or x.name != "D")]
