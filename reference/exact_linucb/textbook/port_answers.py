"""The answers that a floating-point port, sound or faulty, gives to a problem's questions."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from exact_linucb.auditing.faults.port import FloatPort
from exact_linucb.events.arms import Arm
from exact_linucb.events.kinds import Learn, Scale
from exact_linucb.kernel.linear import Matrix, Vector
from exact_linucb.logs.settings import Settings
from exact_linucb.reals.arrays import Floats, approximate
from exact_linucb.reals.reading import to_float
from exact_linucb.textbook.elimination import Elimination
from exact_linucb.textbook.questions import OF_OPTION, OF_RADIUS, Question
from exact_linucb.textbook.scoring import OptionSteps
from exact_linucb.textbook.solution import Solution, WorkedRound, WorkedState, WorkedUpdate

PortAnswers = Iterator[tuple[Question, Floats | Arm]]


def port_settings(solution: Solution | Elimination) -> Settings:
    """Those of textbook LinUCB on the vectors that the problem's models see."""
    if isinstance(solution, Elimination):
        return Settings("shared", Fraction(1), dimension=len(solution.V))
    given = solution.settings
    numbers = {name: getattr(given, name) for name in ("alpha", "lam", "delta", "m2", "noise")}
    settings = Settings(
        given.algorithm, **numbers, dimension=len(solution.start[0].b), ties=given.ties
    )
    if given.algorithm == "hybrid":
        return replace(settings, algorithm="shared")
    return replace(settings, arms=given.arms)


def port_answers(port: FloatPort, solution: Solution | Elimination) -> PortAnswers:
    """The port's answer to every question. It is made to play what the solution plays."""
    if isinstance(solution, Elimination):
        port.restore(0, _floats(solution.V), np.zeros(len(solution.V)))
        yield from _state(port, 0, after=False)
        return
    for k, start in solution.start.items():
        if start.given:
            port.restore(k, _floats(start.V), _floats(start.b))
    for update in solution.updates:
        _follow(port, update)
    if not solution.rounds:
        yield from _state(port, 0, after=False)
    for round in solution.rounds:
        yield from _state(port, round.number, after=False)
        yield from _scores(port, round)
        if round.update:
            _follow(port, round.update)
            yield from _state(port, round.number, after=True)


def _floats(numbers: Vector | Matrix) -> Floats:
    return approximate(np.array(numbers, dtype=object))


def _state(port: FloatPort, round: int, after: bool) -> PortAnswers:
    port.refresh()
    for name in ("V", "b", "W", "D", "theta"):
        for k, value in enumerate(getattr(port, name).copy()):
            yield Question(round, after, name, k if port.settings.arms else None), value
    for name in OF_RADIUS if port.has_radius else ():
        yield Question(round, after, name), getattr(port, name)()


def _follow(port: FloatPort, update: WorkedUpdate) -> None:
    arms = port.settings.arms
    for state in update.changed:
        assert state.origin
        event, k = state.origin.event, arms.index(state.arm) if arms else 0
        if isinstance(event, Learn) and event.w == 1:
            port.decided(k, action := approximate(event.a))
            port.update(k, action, to_float(event.X))
        else:
            _follow_soundly(port, k, state)


def _follow_soundly(port: FloatPort, k: int, state: WorkedState) -> None:
    """A discount or a weighted update, which no fault is about, applied to the port's own sums."""
    assert state.origin
    (before, event), d = state.origin, len(state.b)
    factor = to_float(event.factor) if isinstance(event, Scale) else 1
    V = _floats(state.V) + factor * (port.V[k, :d, :d] - _floats(before.V))
    b = _floats(state.b) + factor * (port.b[k, :d] - _floats(before.b))
    port.restore(k, V, b)


def _scores(port: FloatPort, round: WorkedRound) -> PortAnswers:
    """A port scores one context or one set of actions, with one alpha, at a time."""
    arms, options = port.settings.arms, round.scoring.options
    groups: dict[object, list[OptionSteps]] = defaultdict(list)
    for option in options:
        alpha = () if port.has_radius else option.width.value.enclosure
        groups[tuple(option.features if arms else ()), alpha].append(option)
    scores = {}
    for group in groups.values():
        if not port.has_radius:
            port.alpha = float(group[0].width.value)
        places = [option.position for option in group] if arms else list(range(len(group)))
        A = _floats([option.features for option in (group[:1] if arms else group)])
        scored = port.select(A, np.isin(np.arange(len(arms or group)), places))
        for option, i in zip(group, places, strict=True):
            scores[option.name] = scored.scores[i] + to_float(option.offset)
            for name in OF_OPTION:
                value = scores[option.name] if name == "scores" else getattr(scored, name)[i]
                yield Question(round.number, False, name, option.position), value
    if len(groups) == 1 and not any(option.offset for option in options):
        choice = arms[scored.choice] if arms else options[scored.choice].name
    else:
        choice = max(options, key=lambda option: scores[option.name]).name
    yield Question(round.number, False, "choice"), choice
