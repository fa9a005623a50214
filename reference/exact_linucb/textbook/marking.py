"""Marking a sheet: every answer, the first wrong step, and the likely slip."""

from collections.abc import Mapping
from typing import NamedTuple

from exact_linucb import limits
from exact_linucb.errors import InputError
from exact_linucb.reals.reading import whole_number
from exact_linucb.textbook.answer_keys import AnswerKeys
from exact_linucb.textbook.answers import Answer, UnreadLine, read_sheet_answers
from exact_linucb.textbook.judging import AnswerVerdict
from exact_linucb.textbook.problem import ABOUT, KEYS
from exact_linucb.textbook.questions import Question, Questions, Right
from exact_linucb.textbook.sheets import Sheet, table
from exact_linucb.textbook.slips import Slip, likely_slips
from exact_linucb.textbook.solution import Solution
from exact_linucb.textbook.verdicts import SheetJudge
from exact_linucb.textbook.working import work


class Mark(NamedTuple):
    """`key` is the answer's place under [answers], and `given` is its text.

    A line whose key names no step has no `question`. An answer `counts` towards the points unless
    the problem lists the steps to answer, and this is not among them.
    """

    question: Question | None
    key: str
    given: str
    right: Right
    verdict: AnswerVerdict
    counts: bool = True


class Marking(NamedTuple):
    """The marks, in the order in which the problem is worked, and the lines that were skipped."""

    marks: list[Mark]
    slips: list[Slip]
    skipped: list[UnreadLine]
    first_wrong: Mark | None

    @property
    def passed(self) -> bool:
        return all(mark.verdict.earns_point for mark in self.marks)

    @property
    def points(self) -> int:
        return sum(mark.verdict.earns_point for mark in self.marks if mark.counts)

    @property
    def out_of(self) -> int:
        return sum(mark.counts for mark in self.marks)


class Marker:
    """A problem, worked once, that marks any number of sheets.

    If it is `strict`, each answer is judged against the right value alone.
    """

    def __init__(self, problem: Sheet, strict: bool) -> None:
        self.problem, self.strict = problem, strict
        self.questions = Questions(work(problem))
        self._keys = AnswerKeys(self.questions)
        self.places = None
        if "places" in problem.fields:
            with problem.at():
                given = problem.fields["places"]
                self.places = whole_number(given, "places", 0, limits.PRINTED_DIGITS)
        self._own_answers = read_sheet_answers(problem, self.questions, self._keys)

    @property
    def asked(self) -> set[Question]:
        """The steps that a separate sheet must answer: those that the problem lists."""
        for unread in self._own_answers.unread_lines:
            if not unread.line.prose:
                raise _unread_error(unread, self.problem)
        return set(self._own_answers.answers)

    def mark(self, sheet: Sheet | None = None) -> Marking:
        """Mark a separate sheet or, with None, the answers in the problem itself."""
        found, asked = self._own_answers, set[Question]()
        if sheet:
            self._check_same_problem(sheet)
            found, asked = read_sheet_answers(sheet, self.questions, self._keys), self.asked
        source = sheet or self.problem
        answers = {q: answer for q in self.questions if (answer := found.answers.get(q))}
        for unread in found.unread_lines:
            # A key that a program gives is no slip of a student's.
            if unread.line.line is None or not (answers or unread.line.prose):
                raise _unread_error(unread, source)
        if not answers:
            problem = "there is nothing to mark: no answer is given"
            raise InputError(problem, "answers", source=source.source)

        as_played = self.questions if self.strict else _as_played(self, answers)
        judge = SheetJudge(self.questions, as_played, answers, self.places, self.strict)
        verdicts = judge.verdicts()
        marks = {}
        for question in self.questions:
            if question in asked or question in found.answers:
                text = answers[question].text if question in answers else ""
                verdict = verdicts.get(question, AnswerVerdict("missing"))
                key, right = self.questions.key(question), self.questions.right(question)
                counts = question in asked or not asked
                marks[question] = Mark(question, key, text, right, verdict, counts)
        # Where the problem lists its steps, a misspelt key has cost its point as a missing answer.
        skipped = [unread for unread in found.unread_lines if asked or unread.line.prose]
        misspelt = [_unread_mark(x) for x in found.unread_lines if not (asked or x.line.prose)]
        wrong = [q for q, verdict in verdicts.items() if verdict.result == "wrong"]
        if not wrong:
            return Marking([*marks.values(), *misspelt], [], skipped, None)
        not_right = [q for q, x in verdicts.items() if x.result in ("wrong", "carried")]
        slips = likely_slips(self.questions.solution, answers, wrong[0], not_right)
        return Marking([*marks.values(), *misspelt], slips, skipped, marks[wrong[0]])

    def _check_same_problem(self, sheet: Sheet) -> None:
        with sheet.at():
            for key, value in sheet.fields.items():
                if key in KEYS and key not in ABOUT and value != self.problem.fields.get(key):
                    raise InputError("differs from the problem's", key)
            table(sheet.fields, KEYS)


def _unread_error(unread: UnreadLine, sheet: Sheet) -> InputError:
    return InputError(
        unread.reason, f"answers.{unread.line.key[:60]}", unread.line.line, sheet.source
    )


def _unread_mark(unread: UnreadLine) -> Mark:
    verdict = AnswerVerdict("unreadable", note=unread.reason)
    return Mark(None, unread.line.key, str(unread.line.value), None, verdict)


def _as_played(marker: Marker, answers: Mapping[Question, Answer]) -> Questions:
    """The problem as it goes on from the student's choices, where it leaves them open."""
    questions, fields = marker.questions, marker.problem.fields
    if not isinstance(solution := questions.solution, Solution):
        return questions
    rounds = [dict(round) for round in fields.get("rounds") or [fields]]
    differs = False
    for given, worked in zip(rounds, solution.rounds, strict=False):
        answer = answers.get(Question(worked.number, False, "choice"))
        if answer and answer.name is not None and worked.update and "choice" not in given:
            given["choice"] = answer.name
            differs |= answer.name != worked.scoring.winner.name
    if not differs:
        return questions
    played = fields | {"rounds": rounds} if "rounds" in fields else rounds[0]
    try:
        return Questions(work(marker.problem._replace(fields=played)))
    except InputError:  # the problem does not say what that choice pays
        return questions
