"""The likely slip: the faults of the catalogue that lead to the same wrong answers.

The faults compute in floating point. That only suggests a cause, and decides no mark.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from exact_linucb.auditing.faults.port import Port
from exact_linucb.logs.settings import Settings
from exact_linucb.reals.arrays import approximate
from exact_linucb.reals.reading import to_float
from exact_linucb.textbook import values
from exact_linucb.textbook.algebra import Entry
from exact_linucb.textbook.answers import Answer
from exact_linucb.textbook.elimination import Elimination
from exact_linucb.textbook.judging import paired, places_of
from exact_linucb.textbook.questions import OF_OPTION, OF_RADIUS, Question
from exact_linucb.textbook.solution import Solution, State, Update

MOST_SLIPS = 3
_CLOSE = 1e-9


class Slip(NamedTuple):
    """A fault of the catalogue, and the wrong answers that it accounts for."""

    name: str
    cause: str
    fix: str
    explains: list[Question]


def _floats(numbers: Any) -> Any:
    return approximate(np.array(numbers, dtype=object))


def _as_solution(steps: Elimination) -> tuple[Settings, Any]:
    d = len(steps.start)
    return Settings("shared", Fraction(1), dimension=d), [row[:d] for row in steps.start]


def _played(port: Port, solution: Solution | Elimination) -> Iterator[tuple[Question, Any]]:
    """The port's answer to every question. It is made to play what the solution plays."""
    arms = port.settings.arms

    def state(round: int, after: bool) -> Iterator[tuple[Question, Any]]:
        port.refresh()
        for name in ("V", "b", "W", "D", "theta"):
            for k, value in enumerate(getattr(port, name).copy()):
                yield Question(round, after, name, k if arms else None), value
        for name in OF_RADIUS if port.has_radius else ():
            yield Question(round, after, name), getattr(port, name)()

    def model(state: State) -> int:
        return arms.index(state.arm) if arms else 0

    def learn(update: Update) -> None:
        port.decided(model(update.after), action := _floats(update.action))
        port.update(model(update.after), action, to_float(update.reward))

    if isinstance(solution, Elimination):
        port.restore(0, _floats(_as_solution(solution)[1]), np.zeros(len(solution.start)))
        yield from state(0, False)
        return
    for start in solution.start:
        if start.given:
            port.restore(model(start), _floats(start.V), _floats(start.b))
    for update in solution.updates:
        learn(update)
    if not solution.rounds:
        yield from state(0, False)
    for round in solution.rounds:
        yield from state(round.number, False)
        options = round.scoring.options
        positions = [option.position for option in options]
        A = _floats([option.features for option in (options[:1] if arms else options)])
        scored = port.select(A, np.isin(np.arange(len(arms or options)), positions))
        for name in OF_OPTION:
            for i in positions:
                yield Question(round.number, False, name, i), getattr(scored, name)[i]
        yield Question(round.number, False, "choice"), (arms or positions)[scored.choice]
        if round.update:
            learn(round.update)
            yield from state(round.number, True)


class _Targets:
    """The answers as floats, each with how far off it may be."""

    def __init__(self, answers: Mapping[Question, Answer]) -> None:
        self._answers, self._known = answers, dict[int, tuple[float, float]]()

    def _near(self, entry: Entry, value: float) -> bool:
        if id(entry) not in self._known:
            x, places = to_float(values.bounds(entry.value)[0]), places_of(entry)
            rounding = 0 if places is None else to_float(Fraction(10) ** -places / 2)
            self._known[id(entry)] = x, rounding + _CLOSE * max(abs(x), _CLOSE**0.5)
        x, allowed = self._known[id(entry)]
        return abs(x - value) <= allowed

    def met_by(self, port: Port, solution: Solution | Elimination) -> set[Question]:
        played = (pair for pair in _played(port, solution) if pair[0] in self._answers)
        return {question for question, value in played if self._meets(question, value)}

    def _meets(self, question: Question, value: Any) -> bool:
        answer = self._answers[question]
        if answer.value is None:
            return answer.name is not None and answer.name == value
        pairs: list[tuple[str, Entry, float]] | None = paired(answer.value, value.tolist())
        return pairs is not None and all(self._near(x, y) for _, x, y in pairs)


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

    settings = solution.settings if isinstance(solution, Solution) else _as_solution(solution)[0]
    targets = _Targets(answers)
    sound = targets.met_by(Port(settings), solution)
    if first in sound:
        return []
    earlier = sound & {*list(answers)[: list(answers).index(first)]}
    faults = [x for x in faults_of(settings.algorithm) if not x.setting]
    met = {fault: targets.met_by(fault(settings), solution) for fault in faults}
    met = {fault: some for fault, some in met.items() if some >= {first, *earlier}}
    best = [x for x, some in met.items() if len(some) == max(map(len, met.values()))]
    if len(best) > MOST_SLIPS:
        return []
    return [Slip(x.name, x.cause, x.fix, [q for q in wrong if q in met[x]]) for x in best]
