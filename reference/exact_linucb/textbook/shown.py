"""The steps that a sheet shows, as values from which its working can go on."""

from collections.abc import Hashable

from exact_linucb.reals.real import Real
from exact_linucb.textbook import values
from exact_linucb.textbook.algebra import Entry, Exact, Written, as_vector
from exact_linucb.textbook.judging import Alternative, paired
from exact_linucb.textbook.questions import OF_OPTION, Question, Questions, Subject

_IRRATIONAL_STEPS = ("rho", "beta", "bonus", "scores")


class ShownSteps:
    """The steps that a sheet has shown so far, each with the values that it stands for."""

    def __init__(self, questions: Questions) -> None:
        self.questions = questions
        self._values: dict[Hashable, list[Alternative]] = {}

    def show(self, question: Question, given: Written, or_right_value: bool) -> None:
        """With `or_right_value`, the student may as well go on from the unrounded right value."""
        subject = self.questions.subjects[question]
        right = subject.value(question.name)
        if right is None or (value := _as_alternative(given, right, question.name)) is None:
            return
        shown = [value, _exact(right, question.name)] if or_right_value else [value]
        self._values[step_key(subject, question.name)] = shown

    def of(self, subject: Subject, name: str) -> list[Alternative]:
        return self._values.get(step_key(subject, name), [])


def step_key(subject: Subject, name: str) -> Hashable:
    """A state that scores several rounds has the same steps in all of them."""
    return id(subject.option if name in OF_OPTION else subject.model), name


def _exact(right: Exact, name: str) -> Alternative:
    if not isinstance(right, Real):
        return right
    lower, upper = values.bounds(right)
    return (lower, upper) if name in _IRRATIONAL_STEPS else lower


def _as_alternative(given: Written, right: Exact, name: str) -> Alternative | None:
    """What is shown, in the shape of the right value. None if no working can go on from it."""
    pairs: list[tuple[str, Entry, object]] | None = paired(given, right)
    if pairs is None:
        return None
    if name in _IRRATIONAL_STEPS:
        return values.bounds(pairs[0][1].value)
    if (numbers := as_vector([entry for _, entry, _ in pairs])) is None:
        return None
    if not isinstance(right, list):
        return numbers[0]
    if name in ("V", "W"):
        d = len(right)
        return [numbers[i : i + d] for i in range(0, d * d, d)]
    return numbers
