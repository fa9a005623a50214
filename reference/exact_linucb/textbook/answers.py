"""What a sheet answers to each question, read into numbers, vectors, matrices and names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from exact_linucb.errors import InputError, counted, quoted
from exact_linucb.events.arms import Arm
from exact_linucb.reals.real import Real
from exact_linucb.reals.text import printable
from exact_linucb.textbook import notation, spelling, values
from exact_linucb.textbook.algebra import Entry, ShapeError, Written, scalar
from exact_linucb.textbook.answer_keys import AnswerKeys, Group, flattened
from exact_linucb.textbook.answer_lines import AnswerLine
from exact_linucb.textbook.judging import paired
from exact_linucb.textbook.notation import NUMBER, VECTOR, Formula, Symbol, UnknownWordError
from exact_linucb.textbook.questions import Choice, Question, Questions
from exact_linucb.textbook.sheets import FloatText, Sheet, plain
from exact_linucb.textbook.symbols import symbols_of

_NO_INVERSE = ("none", "singular", "failure", "fails", "no inverse")
_FLOAT_DIGITS = 12
_TWICE = "it is answered twice: delete one answer"
_CHOICE_IN_WORDS = re.compile(
    r"""(?is)(?:.*[=:>~\u2248]\s*)?(?:(?:i )?(?:choose|pick|play) )?(?:arm |action )?"""
    r"""["']?(?P<name>.*?)["']?(?: wins| is chosen)?\.?"""
)
_REASON = re.compile(r"(?is)(?: \(|,? (?:because|since|as) ).*")
_BRACKETED_DECIMAL = re.compile(r"(?P<formula>.*\S) \((?P<decimal>-?[0-9]*\.[0-9]+)\)")


class Answer(NamedTuple):
    """One answer, as far as it could be read.

    A value has `sides`, each with its number in the chain: `sqrt(2)/4 ~ 0.354` has two. A choice
    has a `name`. With neither, it says that there is no inverse, or why it is `unreadable`.
    """

    text: str
    sides: Sequence[tuple[int, Formula]] = ()
    name: Arm | None = None
    unreadable: str = ""

    @property
    def value(self) -> Written | None:
        """What the chain arrives at."""
        return next((side.value for _, side in reversed(self.sides) if not side.is_working), None)


class UnreadLine(NamedTuple):
    """A line that answers no question, and why."""

    line: AnswerLine
    reason: str


@dataclass
class SheetAnswers:
    """`answers` has None for a question that the sheet lists and leaves blank."""

    answers: dict[Question, Answer | None] = field(default_factory=dict)
    unread_lines: list[UnreadLine] = field(default_factory=list)

    def add(self, question: Question, answer: Answer | None) -> None:
        earlier = self.answers.get(question)
        if earlier and answer and earlier.text != answer.text:
            answer = Answer(answer.text, unreadable=_TWICE)
        self.answers[question] = answer or earlier


def read_sheet_answers(sheet: Sheet, questions: Questions, keys: AnswerKeys) -> SheetAnswers:
    """Each key is read once, however often a sheet repeats it."""
    found, first_values = SheetAnswers(), dict[str, object]()
    for line in flattened(sheet.answers):
        try:
            group = keys.find(line.key)
            if group.key not in first_values:
                answers = _answers_of_group(line.value, group, questions)
            elif _is_blank(line.value) or line.value == first_values[group.key]:
                continue
            else:
                twice = Answer(_shown(line.value), unreadable=_TWICE)
                answers = dict.fromkeys(group.questions, twice)
        except InputError as error:
            found.unread_lines.append(UnreadLine(line, error.problem))
            continue
        if not _is_blank(line.value):
            first_values.setdefault(group.key, line.value)
        for question, answer in answers.items():
            found.add(question, answer)
    return found


def _is_blank(given: object) -> bool:
    return isinstance(given, str) and not given.strip()


def _answers_of_group(
    given: object, group: Group, questions: Questions
) -> Mapping[Question, Answer | None]:
    """One answer, or a list of numbers in the order of the arms or actions."""
    first = group.questions[0]
    if _is_blank(given):
        return dict.fromkeys(group.questions)
    if len(group.questions) == 1:
        return {first: read_answer(given, questions, first)}
    if first.shape != NUMBER or len({question.name for question in group.questions}) > 1:
        raise InputError(f"name its arm or step after a dot, as in {questions.key(first)}")
    try:
        each = _one_each(given, [str(questions.owner(question)) for question in group.questions])
    except InputError as error:
        example = f"or give each its own line, as in {questions.key(first)}"
        answer = Answer(_shown(given), unreadable=f"{error.problem}; {example}")
        return dict.fromkeys(group.questions, answer)
    return {
        question: x if isinstance(x, Answer) else read_answer(x, questions, question)
        for question, x in zip(group.questions, each, strict=True)
    }


def _one_each(given: object, names: list[str]) -> Sequence[object]:
    if isinstance(given, str):
        labelled = [re.split("[:=]", part, maxsplit=1) for part in re.split("[,;]", given)]
        if [label.strip() for label, *_ in labelled] == names and len(labelled[0]) == 2:
            return [part[-1] for part in labelled]
        text, parsed = given, notation.read(given, VECTOR)
        given = [
            Answer(text, [(1, Formula(x))])
            for x in (parsed if isinstance(parsed, list) else [parsed])
        ]
    if not isinstance(given, list) or len(given) != len(names):
        raise InputError(f"expected one number for each of {counted(len(names), 'option')}")
    return given


def read_answer(given: object, questions: Questions, question: Question) -> Answer:
    """Text that cannot be read gives an answer that says why, and no error."""
    try:
        given = plain(given)
        text = _text(given)
        if question.name == "choice":
            right = questions.right(question)
            assert isinstance(right, Choice)
            return Answer(text, name=_chosen(text, right.options))
        if question.name == "W" and text.strip().lower() in _NO_INVERSE:
            return Answer(text)
        symbols = symbols_of(questions, question)
        if isinstance(given, str) and not isinstance(given, FloatText):
            answer = Answer(text, _chain(given, questions, question, symbols))
        else:
            answer = Answer(text, [(1, _formula(given, question.shape, symbols))])
        if answer.value is None:
            raise InputError("this is working: end it with = and the value that it comes to")
    except InputError as error:
        return Answer(_shown(given), unreadable=error.problem)
    return answer


def _chosen(text: str, options: list[Arm]) -> Arm:
    """The option that `a`, `Arm 'A'` or `a (its score is higher)` names."""
    for words in (text, text.strip(), _REASON.sub("", text.strip()[:1000])):
        in_words = _CHOICE_IN_WORDS.fullmatch(words[:1000])
        for name in (words, in_words["name"] if in_words else words):
            exactly = [option for option in options if str(option) == name]
            in_any_case = [x for x in options if str(x).casefold() == name.casefold()]
            if len(matches := exactly or in_any_case) == 1:
                return matches[0]
    raise InputError(f"{quoted(text)} is not one of {quoted(options)}: write just the name")


def _chain(
    text: str, questions: Questions, question: Question, symbols: Mapping[str, Symbol]
) -> list[tuple[int, Formula]]:
    """The sides that make a claim. Those that come before the first value may be mere labels."""
    *earlier, last = spelling.sides(text)
    sides: list[tuple[int, Formula]] = []
    for number, side in enumerate(earlier, start=1):
        has_value = any(not formula.is_working for _, formula in sides)
        if has_value:
            sides.append((number, notation.read_formula(side, question.shape, symbols)))
        elif formula := _unless_label(side, questions, question, symbols):
            sides.append((number, formula))
    for number, side in enumerate(_with_its_decimal(last, question), start=len(earlier) + 1):
        sides.append((number, notation.read_formula(side, question.shape, symbols)))
    return sides


def _unless_label(
    side: str, questions: Questions, question: Question, symbols: Mapping[str, Symbol]
) -> Formula | None:
    """None for the student's own name for the answer, such as `UCB(a)`, which claims nothing."""
    own_names = question.name, str(questions.owner(question)), questions.key(question)
    if side != "I" and side.casefold() in map(str.casefold, own_names):
        return None
    has_words = re.search(r"[^\W\d_]", re.sub(r"(?i)sqrt|ln|log|frac|\bI\b", "", side))
    may_be_label = has_words and not side[0].isdigit()
    try:
        formula = notation.read_formula(side, question.shape, symbols)
    except (UnknownWordError, ShapeError):
        if may_be_label:
            return None
        raise
    right = questions.right(question)
    assert not isinstance(right, Choice)
    if may_be_label and (right is None or paired(formula.value, right) is None):
        return None  # as in `b = 0.354` for a bonus, where b is not meant to be the vector
    return formula


def _with_its_decimal(side: str, question: Question) -> list[str]:
    """`1/3 (0.333)` is two sides, as the decimal is that of the formula. Else it is a product."""
    if question.shape != NUMBER:
        return [side]
    if (match := _BRACKETED_DECIMAL.fullmatch(side)) is None:
        return [side]
    try:
        formula, decimal = (scalar(notation.read(part, NUMBER)) for part in match.groups())
    except InputError:
        return [side]
    gap = values.bounds(formula.value)[0] - values.bounds(decimal.value)[0]
    return list(match.groups()) if abs(gap) * 10**decimal.decimals < 1 else [side]


def _formula(given: object, shape: int, symbols: Mapping[str, Symbol]) -> Formula:
    """A number of Python's or TOML's, text, or a list of those."""
    if isinstance(given, list):
        if not given:
            raise InputError("expected an answer, not an empty list")
        items = [_formula(item, max(shape - 1, NUMBER), symbols) for item in given]
        return Formula([item.value for item in items], any(item.is_working for item in items))
    if isinstance(given, Real):
        return Formula(Entry(given))
    return notation.read_formula(_text(given), shape, symbols)


def _text(given: object) -> str:
    if isinstance(given, list):
        return f"[{', '.join(map(_text, given))}]"
    if isinstance(given, dict | bool) or given is None:
        raise InputError(f"expected an answer, not {quoted(given)}")
    if isinstance(given, FloatText):  # its last digits are the float's rounding, not the student's
        x = float(given)
        rounded = f"{x:.{_FLOAT_DIGITS}g}"
        return rounded if float(rounded) == x else f"{x:.{_FLOAT_DIGITS - 1}e}"
    return str(printable(Fraction(given)) if isinstance(given, int | Fraction) else given)


def _shown(given: object) -> str:
    return given if isinstance(given, str) else quoted(given)
