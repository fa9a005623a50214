"""What can be asked of a solution, and the right answer to each question."""

from collections.abc import Iterator
from typing import NamedTuple, cast

from exact_linucb.events.arms import Arm
from exact_linucb.reals.real import Real
from exact_linucb.textbook.algebra import Exact
from exact_linucb.textbook.elimination import Elimination
from exact_linucb.textbook.notation import MATRIX, NUMBER, VECTOR
from exact_linucb.textbook.scoring import OptionSteps, Scoring
from exact_linucb.textbook.solution import Solution, States, WorkedState

OF_STATE = ("V", "b", "pivots", "W", "D", "theta")
OF_RADIUS = ("rho", "beta")
OF_OPTION = ("predicted", "variance", "bonus", "scores")
_SHAPES = {"V": MATRIX, "W": MATRIX, "b": VECTOR, "pivots": VECTOR, "theta": VECTOR}


class Question(NamedTuple):
    """One value of a round (0 if there are none), or of the state `after` its update.

    `position` is that of the arm or action that it belongs to, if it belongs to one.
    """

    round: int
    after: bool
    name: str
    position: int | None = None

    @property
    def shape(self) -> int:
        """NUMBER, VECTOR or MATRIX."""
        return _SHAPES.get(self.name, NUMBER)


class Choice(NamedTuple):
    """The right answer to `choice`. `options` are all the names that an answer may give."""

    winner: Arm
    tied: list[Arm]
    options: list[Arm]


Right = Exact | Choice | None  # None is the inverse of a singular matrix


class Subject(NamedTuple):
    """What a question is about: a model or a bare matrix, and perhaps an option that it scores."""

    model: WorkedState | Elimination
    option: OptionSteps | None = None
    scoring: Scoring | None = None

    @property
    def elimination(self) -> Elimination:
        return self.model if isinstance(self.model, Elimination) else self.model.elimination

    def value(self, name: str) -> Exact | None:
        """The right value of one of its steps."""
        if name == "pivots":
            return [pivot.p for pivot in self.elimination.pivots]
        if name in OF_OPTION:
            return cast(Real, getattr(self.option, "score" if name == "scores" else name).value)
        if name in OF_RADIUS:
            assert isinstance(self.model, WorkedState)
            return cast(Real, getattr(self.model.radius, name).value)
        return cast(Exact | None, getattr(self.model, name))


class Questions:
    """Every question, in the order in which it is worked. A value is worked out when asked for."""

    def __init__(self, solution: Solution | Elimination) -> None:
        self.solution = solution
        self.subjects = dict(_subjects(solution))
        self.rounds = len(solution.rounds) if isinstance(solution, Solution) else 0

    def __iter__(self) -> Iterator[Question]:
        return iter(self.subjects)

    def __contains__(self, question: Question) -> bool:
        return question in self.subjects

    def right(self, question: Question) -> Right:
        subject = self.subjects[question]
        if question.name != "choice":
            return subject.value(question.name)
        scoring = subject.scoring
        assert scoring
        options = scoring.settings.arms or [option.name for option in scoring.options]
        return Choice(scoring.winner.name, scoring.tied, list(options))

    def owner(self, question: Question) -> Arm | None:
        """The name of the arm or action that a question belongs to."""
        model, option, _ = self.subjects[question]
        if option:
            return option.name
        return (
            model.arm if isinstance(model, WorkedState) and question.position is not None else None
        )

    def path(self, question: Question) -> list[str]:
        """Its place under [answers]."""
        path = [str(question.round)] if self.rounds > 1 else []
        if question.after:
            path.append("after")
        path.append(question.name)
        if (owner := self.owner(question)) is not None:
            path.append(str(owner))
        return path

    def key(self, question: Question) -> str:
        return ".".join(self.path(question))


def _subjects(solution: Solution | Elimination) -> Iterator[tuple[Question, Subject]]:
    if isinstance(solution, Elimination):
        for name in ("pivots", "W", "D"):
            yield Question(0, False, name), Subject(solution)
        return
    if not solution.rounds:
        yield from _of_states(solution.end, 0, after=False)
    for round in solution.rounds:
        states, scoring = round.states, round.scoring
        yield from _of_states(states, round.number, after=False)
        for name in OF_OPTION:
            for option in scoring.options:
                subject = Subject(states[option.model], option, scoring)
                yield Question(round.number, False, name, option.position), subject
        yield Question(round.number, False, "choice"), Subject(states[0], None, scoring)
        if round.update:
            yield from _of_states(round.update.after, round.number, after=True)


def _of_states(states: States, round: int, after: bool) -> Iterator[tuple[Question, Subject]]:
    for name in OF_STATE:
        for k, state in states.items():
            yield Question(round, after, name, None if state.arm is None else k), Subject(state)
    if states[0].radius:
        for name in OF_RADIUS:
            yield Question(round, after, name), Subject(states[0])
