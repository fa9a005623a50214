"""The likely slip: the faults of the catalogue that lead to the same wrong answers.

The faults compute in floating point. That only suggests a cause, and decides no mark.
"""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exact_linucb.auditing.faults.port import FloatPort
from exact_linucb.events.arms import Arm
from exact_linucb.reals.arrays import Floats
from exact_linucb.reals.reading import to_float
from exact_linucb.textbook import values
from exact_linucb.textbook.algebra import Entry
from exact_linucb.textbook.answers import Answer
from exact_linucb.textbook.elimination import Elimination
from exact_linucb.textbook.judging import paired, places_of
from exact_linucb.textbook.port_answers import port_answers, port_settings
from exact_linucb.textbook.questions import Question
from exact_linucb.textbook.solution import Solution

MOST_SLIPS = 3
_CLOSE = 1e-9
_WORKING_PLACES = 3  # a decimal of so many places may be off by the rounding of earlier steps
_WORKING_UNITS = 3  # of its last place


class Slip(NamedTuple):
    """A fault of the catalogue, and the wrong answers that it accounts for."""

    name: str
    cause: str
    fix: str
    explains: list[Question]


class _Comparer:
    """Compares a sheet's answers with those of ports."""

    def __init__(self, solution: Solution | Elimination, answers: Mapping[Question, Answer]):
        self._solution, self._answers = solution, answers
        self._floats: dict[int, tuple[float, float]] = {}  # each entry, and how far off it may be

    def shared_with(self, port: FloatPort) -> set[Question]:
        """The questions that the port answers as the sheet does."""
        return {
            question
            for question, value in port_answers(port, self._solution)
            if question in self._answers and self._agree(self._answers[question], value)
        }

    def _agree(self, answer: Answer, value: Floats | Arm) -> bool:
        if answer.value is None:
            return answer.name is not None and answer.name == value
        pairs: list[tuple[str, Entry, float]] | None
        pairs = paired(answer.value, np.asarray(value).tolist())
        return pairs is not None and all(self._is_near(x, y) for _, x, y in pairs)

    def _is_near(self, entry: Entry, value: float) -> bool:
        if id(entry) not in self._floats:
            x = to_float(values.bounds(entry.value)[0])
            allowed = _CLOSE * max(abs(x), _CLOSE**0.5)
            if (places := places_of(entry)) is not None:
                units = _WORKING_UNITS if places >= _WORKING_PLACES else 0.5
                allowed += units * to_float(Fraction(10) ** -places)
            self._floats[id(entry)] = x, allowed
        x, allowed = self._floats[id(entry)]
        return abs(x - value) <= allowed


@np.errstate(all="ignore")
def likely_slips(
    solution: Solution | Elimination,
    answers: Mapping[Question, Answer],
    first: Question,
    wrong: list[Question],
) -> list[Slip]:
    """The faults that give the `first` wrong answer, and as many of the other answers as any does.

    If too many do, the answers do not tell them apart, and none is named.
    """
    from exact_linucb.auditing.faults.catalogue import faults_of  # only a wrong answer needs it

    settings, comparer = port_settings(solution), _Comparer(solution, answers)
    right = comparer.shared_with(FloatPort(settings))
    if first in right:
        return []
    needed = {first} | (right & {*list(answers)[: list(answers).index(first)]})
    faults = [fault for fault in faults_of(settings.algorithm) if not fault.setting]
    shared = {fault: comparer.shared_with(fault(settings)) for fault in faults}
    fitting = {fault: questions for fault, questions in shared.items() if questions >= needed}
    most = max(map(len, fitting.values()), default=0)
    best = [fault for fault, questions in fitting.items() if len(questions) == most]
    if len(best) > MOST_SLIPS:
        return []
    return [Slip(x.name, x.cause, x.fix, [q for q in wrong if q in fitting[x]]) for x in best]
