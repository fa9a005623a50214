"""Which question each line of a sheet answers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from exact_linucb.errors import InputError, quoted
from exact_linucb.logs.names import near_miss
from exact_linucb.textbook.answer_lines import AnswerLine
from exact_linucb.textbook.questions import Question, Questions
from exact_linucb.textbook.sheets import plain
from exact_linucb.textbook.spelling import GREEK

# Other names of the steps. The lesson and Li et al. write A for V.
_SYNONYMS = {
    "V": ("A",),
    "W": ("V^-1", "A^-1", "V_inv", "A_inv", "Vinv", "Ainv", "inverse"),
    "D": ("det", "determinant"),
    "theta": ("theta_hat",),
    "predicted": ("prediction", "predictions"),
    "variance": ("variances",),
    "bonus": ("bonuses",),
    "scores": ("score", "ucb"),
    "choice": ("chosen", "winner"),
}


class Group(NamedTuple):
    """The questions under one key: `scores.a` has one, and `scores` one for each option."""

    key: str
    questions: list[Question]


class AnswerKeys:
    """Finds a key as it stands, or else under another name, letter case or punctuation."""

    def __init__(self, questions: Questions) -> None:
        self._questions = questions
        self._groups: dict[str, Group] = {}
        for question in questions:
            path = questions.path(question)
            for length in range(1, len(path) + 1):
                key = ".".join(path[:length])
                self._groups.setdefault(key, Group(key, [])).questions.append(question)

    @cached_property
    def _keys_by_words(self) -> dict[tuple[str, ...], set[str]]:
        keys = defaultdict(set)
        for question in self._questions:
            path, owner = self._questions.path(question), self._questions.owner(question)
            round = path[: -1 if owner is None else -2]
            for name in (question.name, *_SYNONYMS.get(question.name, ())):
                keys[_words([*round, name])].add(".".join([*round, question.name]))
                if owner is not None:
                    keys[_words([*round, name, str(owner)])].add(".".join(path))
        return keys

    def find(self, key: str) -> Group:
        """The questions that a key names. If it names none, the error says how to mend it."""
        key = key.removeprefix("answers.")
        if key in self._groups:
            return self._groups[key]
        candidates = self._keys_by_words.get(_words([key]), set())
        if len(candidates) == 1:
            return self._groups[next(iter(candidates))]
        rounds = self._questions.rounds
        if rounds > 1 and not key[:1].isdigit():
            raise InputError(f"belongs under its round, one of [answers.1] to [answers.{rounds}]")
        if meant := near_miss(key, self._groups):
            raise InputError(f"unknown key; did you mean {quoted(meant)}?")
        parent = key.rpartition(".")[0]
        parent = parent if parent in self._groups else ""
        known = [other for other in self._groups if other.rpartition(".")[0] == parent]
        raise InputError(f"unknown key; these are known: {', '.join(known[:20])}")


def _words(parts: Iterable[str]) -> tuple[str, ...]:
    """The words of a key, so that `Score (arm a)`, `score_a` and `score.a` are alike."""
    words = re.findall(r"[^\W_]+", " ".join(parts).casefold())
    return tuple(GREEK.get(word, word) for word in words if word not in ("arm", "action", "round"))


def flattened(lines: Iterable[AnswerLine]) -> Iterator[AnswerLine]:
    """The lines, with one for each entry of a table."""
    for line in lines:
        if isinstance(line.value, dict):
            entries = plain(line.value).items()
            yield from flattened(line._replace(key=f"{line.key}.{k}", value=x) for k, x in entries)
        else:
            yield line
