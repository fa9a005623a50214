"""Marking a folder of sheets: whose each one is, and how each student did."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from exact_linucb import limits
from exact_linucb.errors import ExactLinUCBError, InputError, counted, quoted
from exact_linucb.files import PathLike
from exact_linucb.textbook.marking import Marker, Marking
from exact_linucb.textbook.roster import file_stem, name_words
from exact_linucb.textbook.sheets import Sheet, Source, read_answers, read_sheet

KEYS_FOLDER = "keys"  # within the folder of a class's exercises
HANDOUTS_FOLDER = "handouts"
_NOT_SHEETS = ("thumbs.db", "desktop.ini", "__macosx")


class Grade(NamedTuple):
    """One student. Without a `marking`, `reason` says why there is none."""

    student: str
    file: str
    out_of: int
    marking: Marking | None = None
    reason: str = ""

    @property
    def points(self) -> int:
        return self.marking.points if self.marking else 0

    @property
    def result(self) -> str:
        if self.marking is None:
            return "not marked" if self.file else "no sheet"
        return "pass" if self.marking.passed else "fail"


class _HandedIn(NamedTuple):
    """A file, by its path within the folder, and its sheet or why it has none."""

    file: Path
    sheet: Sheet | None
    error: str = ""

    @property
    def name_line(self) -> str | None:
        return self.sheet.student if self.sheet else None


def mark_folder(
    problem: Source,
    folder: PathLike,
    fields: Mapping[str, object],
    encoding: str | None,
    strict: bool,
    leave_out: PathLike | None = None,
) -> list[Grade]:
    """`problem` is one for all, or the folder of a class's exercises. `leave_out` is no sheet."""
    others = [Path(path) for path in (problem, leave_out) if isinstance(path, str | Path)]
    if (keys := _keys_folder(problem)) is None:
        marker = Marker(read_sheet(problem, fields, encoding), strict)
        handed_in = list(_handed_in(Path(folder), others, encoding))
        return [_grade(x.name_line or _label(x.file), x, marker) for x in handed_in]
    problems = {path.stem: read_sheet(path, fields) for path in sorted(keys.glob("*.toml"))}
    if not problems:
        raise InputError("holds no keys, as `exercise --roster` writes them", source=str(keys))
    handed_in = list(_handed_in(Path(folder), [keys, *others[1:]], encoding))
    return list(_grades_by_roster(problems, handed_in, strict))


def _keys_folder(problem: Source) -> Path | None:
    if not isinstance(problem, str | Path) or "\n" in str(problem) or not Path(problem).is_dir():
        return None
    keys = Path(problem) / KEYS_FOLDER
    return keys if keys.is_dir() else Path(problem)


def _handed_in(folder: Path, others: list[Path], encoding: str | None) -> Iterator[_HandedIn]:
    """The files in a folder and its folders, but for hidden ones, backups and the `others`."""
    if not folder.is_dir():
        raise InputError("is not a folder", source=str(folder))
    left_out, files = {path.resolve() for path in others if "\n" not in str(path)}, []
    for path in folder.rglob("*"):
        parts = path.relative_to(folder).parts
        is_hidden = any(x.startswith((".", "~$")) or x.lower() in _NOT_SHEETS for x in parts)
        is_other = not left_out.isdisjoint([path.resolve(), path.resolve().parent])
        if path.is_file() and not is_hidden and not is_other and not path.name.endswith("~"):
            files.append(path)
            limits.check("the number of sheets", len(files), limits.CLASS_SIZE)
    if not files:
        raise InputError("holds no sheets", source=str(folder))
    for path in sorted(files):
        try:
            yield _HandedIn(path.relative_to(folder), read_answers(path, encoding))
        except InputError as error:
            yield _HandedIn(path.relative_to(folder), None, _without_file(error))


def _label(file: Path) -> str:
    return file.with_suffix("").as_posix()


def _without_file(error: ExactLinUCBError) -> str:
    if isinstance(error, InputError):
        return str(InputError(error.problem, error.field, error.line))
    return str(error)


def _grade(student: str, handed_in: _HandedIn, marker: Marker) -> Grade:
    """A sheet that cannot be marked must not stop the class."""
    file, out_of = handed_in.file.as_posix(), len(marker.asked)
    if handed_in.sheet is None:
        return Grade(student, file, out_of, reason=handed_in.error)
    try:
        marking = marker.mark(handed_in.sheet)
    except ExactLinUCBError as error:
        return Grade(student, file, out_of, reason=_without_file(error))
    return Grade(student, file, marking.out_of, marking)


def _grades_by_roster(
    problems: Mapping[str, Sheet], handed_in: list[_HandedIn], strict: bool
) -> Iterator[Grade]:
    """A grade for each student on the roster, and then one for each sheet that is nobody's."""
    names = {stem: problem.student or stem for stem, problem in problems.items()}
    words = {stem: frozenset(name_words(name)) for stem, name in names.items()}
    by_student = defaultdict(list)
    for sheet in handed_in:
        by_student[_owner(sheet, words)].append(sheet)
    for stem, problem in problems.items():
        marker, sheets = Marker(problem, strict), by_student[stem]
        # A handout in words, or one left blank, may lie beside the sheet that was filled in.
        sheets = [x for x in sheets if _has_answers(x)] or sheets[:1]
        if len(sheets) == 1:
            yield _grade(names[stem], sheets[0], marker)
            continue
        files = ", ".join(x.file.as_posix() for x in sheets)
        reason = f"there are {counted(len(sheets), 'sheet')}: keep one" if sheets else ""
        yield Grade(names[stem], files, len(marker.asked), reason=reason)
    for sheet in by_student[None]:
        student = sheet.name_line or _label(sheet.file)
        reason = f"{quoted(student)} is not on the roster: name the file as its handout is named"
        yield Grade(student, sheet.file.as_posix(), 0, reason=reason)


def _has_answers(handed_in: _HandedIn) -> bool:
    answers = handed_in.sheet.answers if handed_in.sheet else ()
    return any(line.value != "" and not line.prose for line in answers)


def _owner(handed_in: _HandedIn, words: Mapping[str, frozenset[str]]) -> str | None:
    """The student whom the file is named after, or else the one in its name line or its path."""
    for text in (handed_in.file.stem, handed_in.name_line or ""):
        if file_stem(text) in words:
            return file_stem(text)
    # In any order, and among other words: `Doe_Jane_1234_homework.toml`.
    for text in (handed_in.name_line or "", _label(handed_in.file)):
        present = set(name_words(text))
        fitting = [stem for stem, name in words.items() if name <= present]
        fullest = [x for x in fitting if not any(words[x] < words[y] for y in fitting)]
        if len(fullest) == 1:
            return fullest[0]
    return None
