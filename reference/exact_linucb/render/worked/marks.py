"""A marked sheet, in words."""

from collections.abc import Iterator
from typing import cast

from exact_linucb.errors import counted
from exact_linucb.kernel.linear import Vector
from exact_linucb.reals.real import Real
from exact_linucb.render.worked.document import (
    Block,
    Equations,
    Math,
    Name,
    Piece,
    Table,
    paragraph,
)
from exact_linucb.render.worked.formulas import matrix, sides, symbol, vector
from exact_linucb.textbook.algebra import Exact
from exact_linucb.textbook.judging import DIGITS, AnswerVerdict
from exact_linucb.textbook.marking import Mark, Marking
from exact_linucb.textbook.questions import Choice
from exact_linucb.textbook.scoring import quantity

_RESULTS = {
    "wrong": "wrong",
    "carried": "carried forward",
    "vague": "too vague",
    "unreadable": "unreadable",
    "missing": "missing",
}


def headline(marking: Marking) -> str:
    verdicts = [mark.verdict for mark in marking.marks]
    results = [verdict.result for verdict in verdicts]
    parts = [f"{results.count('right')} of {counted(len(results), 'answer')} right"]
    parts += [f"{results.count(x)} {label}" for x, label in _RESULTS.items() if x in results]
    text = f"{'PASS' if marking.passed else 'FAIL'}: {', '.join(parts)}."
    if not marking.passed:
        text += f" {marking.points} of {counted(marking.out_of, 'point')}."
    if places := [x.places for x in verdicts if x.grounds == "rounded" and x.places is not None]:
        text += f" {len(places)} rounded, the coarsest to {counted(min(places), 'place')}."
    if working := sum(verdict.grounds == "working" for verdict in verdicts):
        text += f" {working} by rounded working."
    if compared := sum(verdict.grounds == "compared" for verdict in verdicts):
        text += f" {compared} only compared to {DIGITS} digits."
    return text


def remark(verdict: AnswerVerdict) -> str:
    grounds = {
        "exact": "right, exactly",
        "rounded": f"right to {counted(verdict.places or 0, 'place')}",
        "compared": f"right to {DIGITS} digits; not decided exactly",
        "float": "right, as a float prints it",
        "working": "right by rounded working",
        None: _RESULTS.get(verdict.result, ""),
    }[verdict.grounds]
    return f"{grounds} ({verdict.note})" if verdict.note else grounds


def _sides(right: Exact, places: int) -> list[Math]:
    if not isinstance(right, list):
        return sides(quantity(Real.of(right)), places)
    if right and isinstance(right[0], list):
        return [matrix(right, places)]
    return [vector(cast(Vector, right), places)]


def _first_wrong(mark: Mark, places: int) -> Iterator[Block]:
    opening: list[Piece] = ["The first wrong step is ", Name(mark.key), ". "]
    if isinstance(mark.right, Choice):
        yield paragraph(*opening, "The right choice is ", Name(mark.right.winner), ".")
    elif mark.right is None:
        yield paragraph(*opening, "The matrix is singular.")
    else:
        yield paragraph(*opening, "Its right value is:")
        assert mark.question
        name = "score" if mark.question.name == "scores" else mark.question.name
        yield Equations([[symbol(name), *_sides(mark.right, places)]])


def marking_blocks(marking: Marking, places: int) -> Iterator[Block]:
    yield paragraph(headline(marking))
    rows: list[list[list[Piece]]] = [[["step"], ["answer"], ["mark"]]]
    for mark in marking.marks:
        given: list[Piece] = [Name(mark.given, bare=True)] if mark.given else []
        rows.append([[Name(mark.key, bare=True)], given, [remark(mark.verdict)]])
    yield Table(rows)
    for line, reason in marking.skipped:
        text = Name(line.key or line.value)
        why = "." if line.prose else f": {reason}."
        yield paragraph(f"Line {line.line}, ", text, f", is not an answer{why}")
    if not (first := marking.first_wrong):
        return
    yield from _first_wrong(first, places)
    wrong = sum(mark.verdict.result in ("wrong", "carried") for mark in marking.marks)
    for n, slip in enumerate(marking.slips):
        words = f"{'Or' if n else 'Likely slip'} ({slip.name}): {slip.cause} {slip.fix}"
        if wrong > 1:
            words += f" It accounts for {len(slip.explains)} of {wrong} wrong answers."
        yield paragraph(words)
    if not marking.slips and not first.verdict.note:
        yield paragraph("No known slip stands out. Answers to the steps before it would help.")
