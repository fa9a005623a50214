"""The verdict on each answer of one sheet, given the answers before it."""

from collections.abc import Mapping
from typing import get_args

from exact_linucb.errors import InputError
from exact_linucb.events.arms import Arm
from exact_linucb.textbook.algebra import Exact, Written, entries
from exact_linucb.textbook.alternatives import Alternatives
from exact_linucb.textbook.answers import Answer
from exact_linucb.textbook.elimination import Elimination
from exact_linucb.textbook.judging import (
    OFF_BY_ONE,
    AnswerVerdict,
    Grounds,
    judge,
    judge_by_working,
    near,
)
from exact_linucb.textbook.questions import Choice, Question, Questions, Right
from exact_linucb.textbook.shown import ShownSteps

_MOST_WORKING_PLACES = 30
_LEAST_UNASKED_PLACES = 2  # a formula's decimals of fewer places are taken to be exact
_CARRIED = AnswerVerdict("carried", note="it follows from an earlier answer")


class SheetJudge:
    """Goes through one sheet in the order of working, and follows two lines of it.

    The sound line goes on from the steps that are shown and right: what it reaches is right. The
    student's own line goes on from every step and choice shown: what only it reaches is carried.
    """

    def __init__(
        self,
        questions: Questions,
        as_played: Questions,
        answers: Mapping[Question, Answer],
        places: int | None,
        strict: bool,
    ) -> None:
        """`as_played` is the problem as it goes on from the student's own choices."""
        self._questions, self._answers = questions, answers
        self._asked, self._strict = places, strict
        self._sound, self._own = ShownSteps(questions), ShownSteps(as_played)
        self._lines_differ = False

    def verdicts(self) -> dict[Question, AnswerVerdict]:
        verdicts = {}
        for question in self._in_order():
            answer = self._answers[question]
            try:
                verdict = self._verdict(question, answer)
            except InputError as error:
                verdict = AnswerVerdict("unreadable", note=error.problem)
            verdicts[question] = verdict
            self._lines_differ |= verdict.result != "right" or verdict.grounds == "working"
            if answer.value is not None and verdict.result != "unreadable":
                is_of_right_value = verdict.result == "right" and verdict.grounds != "working"
                self._own.show(question, answer.value, is_of_right_value)
                if verdict.result == "right":
                    self._sound.show(question, answer.value, is_of_right_value)
        return verdicts

    def _in_order(self) -> list[Question]:
        """As worked, but with D before W, as W may be the adjugate over D."""
        order = list(self._answers)
        if self._strict:
            return order
        index = {question: i for i, question in enumerate(order)}

        def place(question: Question) -> tuple[int, bool]:
            inverse = question._replace(name="W") if question.name == "D" else question
            return index.get(inverse, index[question]), question.name != "D"

        return sorted(order, key=place)

    def _verdict(self, question: Question, answer: Answer) -> AnswerVerdict:
        if answer.unreadable:
            return AnswerVerdict("unreadable", note=answer.unreadable)
        right = self._questions.right(question)
        if isinstance(right, Choice):
            return self._choice(question, answer.name, right)
        if right is None or not answer.sides:  # one of them says that there is no inverse
            agree = right is None and not answer.sides
            return AnswerVerdict("right", "exact") if agree else AnswerVerdict("wrong")
        # A chain is as good as its best value, unless a side is wrong. Working can only be wrong.
        precisions = self._precisions(answer)
        judged = [(n, x, self._side(question, x.value, right, precisions)) for n, x in answer.sides]
        wrong = [(n, verdict) for n, _, verdict in judged if verdict.result == "wrong"]
        if wrong:
            n, verdict = wrong[0]
            return verdict if len(wrong) == len(judged) else verdict.at(f"in its side {n}")
        verdicts = [verdict for _, side, verdict in judged if not side.is_working]
        if _CARRIED in verdicts:
            return _CARRIED
        if all(verdict.result == "vague" for verdict in verdicts):
            return verdicts[0]
        earned = [verdict for verdict in verdicts if verdict.result == "right"]
        if earned[-1].grounds == "working":
            return earned[-1]
        return min(earned, key=lambda verdict: get_args(Grounds).index(verdict.grounds))

    def _side(
        self, question: Question, given: Written, right: Exact, precisions: list[int | None]
    ) -> AnswerVerdict:
        verdict = judge(given, right, self._asked, floats=not self._strict)
        if verdict.result == "right":
            return verdict
        if not self._strict:
            sound = self._by_working(self._sound, question, given, precisions)
            if sound.result == "right":
                return sound
            if self._lines_differ:
                own = self._by_working(self._own, question, given, precisions)
                if own.result == "right":
                    return _CARRIED
            if verdict.result == "wrong" and sound.result == "vague":
                return sound
        if verdict.result == "wrong" and (note := self._misreading(question, given)):
            return verdict._replace(note=note)
        if not self._strict and self._asked is not None and OFF_BY_ONE in verdict.note:
            advice = "its last digit is off, and does not follow from the steps before it"
            return verdict._replace(note=verdict.note.replace(OFF_BY_ONE, advice))
        return verdict

    def _precisions(self, answer: Answer) -> list[int | None]:
        """Working is rounded to the places asked for, or to more if the answer itself has more."""
        numbers = [entry for _, side in answer.sides for entry in entries(side.value)]
        precisions = [self._asked]
        if self._asked is None:  # only a formula of decimals shows how steps were rounded
            places = max((x.decimals for x in numbers if x.literal is None), default=0)
            is_finer = places >= _LEAST_UNASKED_PLACES
        else:
            places = max(x.decimals for x in numbers)
            is_finer = places > self._asked
        if is_finer and places <= _MOST_WORKING_PLACES:
            precisions.append(places)
        return precisions

    def _by_working(
        self, shown: ShownSteps, question: Question, given: Written, precisions: list[int | None]
    ) -> AnswerVerdict:
        verdicts = []
        for precision in precisions:
            alternatives = Alternatives(shown, precision).of(question, near(given, precision))
            verdicts.append(judge_by_working(given, alternatives, self._asked, precision))
            if verdicts[-1].result == "right":
                return verdicts[-1]
        return verdicts[0]

    def _misreading(self, question: Question, given: Written) -> str:
        """A note on a mistake about the question itself, which no fault of the catalogue makes."""

        def is_answer(value: Right) -> bool:
            if value is None or isinstance(value, Choice):
                return False
            return judge(given, value, self._asked, floats=False).result == "right"

        other = question._replace(after=not question.after)
        if other in self._questions and is_answer(self._questions.right(other)):
            return f"that is its value {'after' if other.after else 'before'} the round's update"
        steps = self._questions.solution
        if isinstance(steps, Elimination) and question.name == "D":
            swapped = any(pivot.i != pivot.k for pivot in steps.pivots)
            if swapped and is_answer(-steps.D):
                return "each swap of rows changes the sign"
        return ""

    def _choice(self, question: Question, name: Arm | None, right: Choice) -> AnswerVerdict:
        scoring = self._questions.subjects[question].scoring
        assert scoring
        ties = scoring.settings.ties
        if name == right.winner or (name in right.tied and ties == "any"):
            return AnswerVerdict("right", "exact")
        if not self._strict:
            scores = [
                question._replace(name="scores", position=x.position) for x in scoring.options
            ]
            subjects = self._questions.subjects
            all_shown = all(self._sound.of(subjects[score], "scores") for score in scores)
            if all_shown and name in _winners(self._sound, scores, ties):
                return AnswerVerdict("right", "working", self._asked)
            if self._lines_differ and name in _winners(self._own, scores, ties):
                return _CARRIED
        if name in right.tied:
            note = f"it ties for the highest score, and a tie goes to the {ties}"
            return AnswerVerdict("wrong", note=note)
        return AnswerVerdict("wrong")


def _winners(shown: ShownSteps, scores: list[Question], ties: str) -> list[Arm | None]:
    """The options that may be chosen by the scores that are shown, or follow from what is."""
    alternatives, bounds = Alternatives(shown, None), []
    for score in scores:
        if not isinstance(first := next(alternatives.of(score), None), tuple):
            return []
        bounds.append(first)
    best = max(lower for lower, _ in bounds)
    tied = [shown.questions.owner(q) for q, x in zip(scores, bounds, strict=True) if x[1] >= best]
    return {"first": tied[:1], "last": tied[-1:], "any": tied}[ties]
