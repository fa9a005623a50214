"""A whole class: an exercise for each student, and the gradebook."""

import csv
import io
import os
import re
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path

from exact_linucb.errors import InputError, counted, quoted
from exact_linucb.files import PathLike, write_whole
from exact_linucb.render.terminal import safe
from exact_linucb.render.worked import data
from exact_linucb.render.worked.document import Block, Name, Table, Words, paragraph
from exact_linucb.render.worked.formulas import PLACES
from exact_linucb.render.worked.marks import remark
from exact_linucb.render.worked.tutor import Exercise, Page, problem_source
from exact_linucb.textbook.exercises import class_problems
from exact_linucb.textbook.gradebook import HANDOUTS_FOLDER, KEYS_FOLDER, Grade, mark_folder
from exact_linucb.textbook.roster import checked_names, file_stem, read_roster
from exact_linucb.textbook.sheets import Source

SUFFIXES = {"toml": ".toml", "text": ".txt", "markdown": ".md", "latex": ".tex"}
COLUMNS = ("student", "points", "out_of", "result", "feedback", "file")
_MOST_REMARKS = 20  # in one student's feedback


def class_exercises(
    roster: PathLike | Iterable[str],
    out: PathLike,
    algorithm: str | None = None,
    *,
    seed: int | None = None,
    dimension: int = 2,
    tie: bool = False,
    clamp: bool = False,
    format: str = "toml",
    encoding: str | None = None,
) -> dict[str, Exercise]:
    """Write a handout and a key for each student, and return the exercises by name.

    `roster` is a file of names, or the names. Every student gets a TOML file, and with another
    `format` also the exercise in words.
    """
    if format not in SUFFIXES:
        raise InputError(f"{quoted(format)} is not one of {', '.join(SUFFIXES)}", "format")
    if isinstance(roster, str | os.PathLike):
        names = read_roster(roster, encoding)
    else:
        names = checked_names(roster)
    handouts, keys = Path(out) / HANDOUTS_FOLDER, Path(out) / KEYS_FOLDER
    for folder in (handouts, keys):
        if folder.exists():  # new keys would not fit the sheets that are already handed out
            raise InputError("exists already: name a new folder", source=str(folder))
    seed = secrets.randbits(63) if seed is None else seed
    problems = class_problems(len(names), seed, algorithm, dimension, tie, clamp)
    exercises = {
        name: Exercise(seed, {"name": name} | fields, with_key=False)
        for name, fields in zip(names, problems, strict=True)
    }
    files = {keys / "seed.txt": str(seed)}
    for name, handout in exercises.items():
        for folder, page in ((handouts, handout), (keys, handout.with_key())):
            for form in {"toml", format}:
                files[folder / (file_stem(name) + SUFFIXES[form])] = getattr(page, form)()
    for folder in (handouts, keys):
        try:
            folder.mkdir(parents=True)
        except OSError as error:
            raise InputError(f"cannot write: {error.strerror}", source=str(folder)) from None
    for path, text in files.items():
        write_whole(path, text + "\n")
    return exercises


class Gradebook(Page):
    """`grades` has one for each student. It is true if every student passed."""

    def __init__(self, grades: list[Grade]) -> None:
        self.grades = grades

    def __bool__(self) -> bool:
        return all(grade.result == "pass" for grade in self.grades)

    def csv(self) -> str:
        """A header, and one line for each student."""
        text = io.StringIO()
        writer = csv.DictWriter(text, COLUMNS, lineterminator="\n")
        writer.writeheader()
        for row in map(_row, self.grades):
            writer.writerow({k: _cell(x) if isinstance(x, str) else x for k, x in row.items()})
        return text.getvalue()

    def save(self, path: PathLike) -> None:
        """Write the CSV. Excel reads accents rightly only after a byte order mark."""
        text = self.csv()
        write_whole(path, text if text.isascii() else "\N{BYTE ORDER MARK}" + text)

    def blocks(self) -> Iterator[Block]:
        results = [grade.result for grade in self.grades]
        summary = f"{results.count('pass')} of {counted(len(results), 'student')} passed."
        if absent := results.count("no sheet"):
            summary += f" {absent:,} handed in no sheet."
        if unmarked := results.count("not marked"):
            summary += f" {unmarked:,} could not be marked."
        yield paragraph(summary)
        rows: list[list[Words]] = [[["student"], ["points"], ["result"], ["first lost"]]]
        for grade in self.grades:
            marks = grade.marking.marks if grade.marking else []
            lost = next((mark.key for mark in marks if not mark.verdict.earns_point), None)
            name, points = Name(grade.student, bare=True), f"{grade.points} of {grade.out_of}"
            rows.append([[name], [points], [grade.result], [Name(lost, True)] if lost else []])
        yield Table(rows)
        for grade in self.grades:
            if grade.reason:
                yield paragraph(Name(grade.file), f" was not marked: {safe(grade.reason)}")

    def as_json(self) -> data.Json:
        students = [
            _row(grade) | {"marking": grade.marking and data.marking_json(grade.marking, PLACES)}
            for grade in self.grades
        ]
        return {"version": data.VERSION, "students": students}


def _row(grade: Grade) -> dict[str, object]:
    values = grade.student, grade.points, grade.out_of, grade.result, _feedback(grade), grade.file
    return dict(zip(COLUMNS, values, strict=True))


def _feedback(grade: Grade) -> str:
    """Each answer that is not right, the likely slip, and lines that may have been meant as one."""
    if (marking := grade.marking) is None:
        return grade.reason or "No sheet was handed in."
    remarks = [
        f"{mark.key[:60]}: {remark(mark.verdict)}."
        for mark in marking.marks
        if mark.verdict.result != "right"
    ]
    remarks += [
        f"Line {line.line} is not an answer: {reason}."
        for line, reason in marking.skipped
        if not line.prose
    ]
    if len(remarks) > _MOST_REMARKS:
        remarks[_MOST_REMARKS:] = [f"And {len(remarks) - _MOST_REMARKS:,} more."]
    for n, slip in enumerate(marking.slips):
        remarks.append(f"{'Or' if n else 'Likely slip'}: {slip.cause} {slip.fix}")
    return " ".join(remarks) or "Every answer is right."


def _cell(text: str) -> str:
    """Text on one line that no spreadsheet takes for a formula, even one that splits at `;`."""
    return re.sub(r"""(^|;)(?=[\s"]*[-+=@])""", r"\1'", safe(text))


def mark_class(
    problem: Source | Exercise,
    folder: PathLike,
    /,
    gradebook: PathLike | None = None,
    *,
    strict: bool = False,
    encoding: str | None = None,
    **fields: object,
) -> Gradebook:
    """Mark every sheet in a folder, and with `gradebook` write the CSV there.

    `problem` is one for all, or the folder that `class_exercises` wrote.
    """
    if gradebook is not None and Path(gradebook).suffix.lower() == ".toml":
        raise InputError("is written as CSV, and would replace a sheet or a problem", "gradebook")
    grades = mark_folder(problem_source(problem), folder, fields, encoding, strict, gradebook)
    book = Gradebook(grades)
    if gradebook is not None:
        book.save(gradebook)
    return book
