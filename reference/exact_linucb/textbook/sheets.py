"""A problem or answer sheet: its fields, from TOML or from Python, and the line of each."""

import os
import re
import sys
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from exact_linucb import limits
from exact_linucb.errors import InputError, quoted
from exact_linucb.files import read_text
from exact_linucb.logs.names import near_miss
from exact_linucb.textbook.answer_lines import AnswerLine, load_toml, split_sheet

Path = tuple[str, ...]  # keys from the top; a place in a list counts from 1
Fields = dict[str, Any]  # a table of TOML or a user's mapping, whose values are not yet checked
# A path, `-` for standard input, TOML of several lines, or the fields themselves.
Source = str | os.PathLike[str] | Mapping[str, object] | None

_DEEPEST = 8
_HEADER = re.compile(r"""\s*(\[\[?)\s*([A-Za-z][^\[\],]*)\]\]?\s*(?:#.*)?""")
_KEY = re.compile(r"""([\w\s."'-]+)=""")


class Sheet(NamedTuple):
    """`fields` state the problem. Decimals are text, so they are exact and their places are known.

    `student` is what the sheet's name line gives, if it has one.
    """

    fields: Fields
    source: str | None
    lines: dict[Path, int]
    answers: Sequence[AnswerLine] = ()
    student: str | None = None

    @contextmanager
    def at(self, *path: object) -> Iterator[None]:
        """An InputError raised inside is about this part of the sheet, or a field of it."""
        try:
            yield
        except InputError as error:
            full = (*map(str, path), *filter(None, [error.field]))
            line = next(
                filter(None, (self.lines.get(full[:n]) for n in range(len(full), 0, -1))), 0
            )
            field = ".".join(key if len(key) <= 60 else quoted(key) for key in full)
            raise type(error)(error.problem, field or None, line or None, self.source) from None


def read_sheet(source: Source, fields: Mapping[str, object], encoding: str | None = None) -> Sheet:
    """A problem, with any answers that it holds. `fields` override its own."""
    sheet = _read(source, encoding, only_answers=False)
    given = _with_lambda(plain({key: value for key, value in fields.items() if value is not None}))
    lines = {path: line for path, line in sheet.lines.items() if path[0] not in given}
    with sheet.at():
        return _with_answers(sheet._replace(fields=_with_lambda(sheet.fields) | given, lines=lines))


def read_answers(source: Source, encoding: str | None = None) -> Sheet:
    """What a student hands in: the whole problem file, or the answers with nothing above them."""
    sheet = _read(source, encoding, only_answers=True)
    if isinstance(source, Mapping) and "answers" not in source:
        sheet = sheet._replace(fields={"answers": sheet.fields})
    with sheet.at():
        return _with_answers(sheet._replace(fields=_with_lambda(sheet.fields)))


def _read(source: Source, encoding: str | None, only_answers: bool) -> Sheet:
    if source is None or isinstance(source, Mapping):
        return Sheet(plain(source or {}), None, {})
    if isinstance(source, str) and "\n" in source:
        limits.check("the length of a problem", len(source), limits.PROBLEM_BYTES)
        return _from_text(source, None, only_answers)
    if isinstance(source, str | os.PathLike):
        return _from_text(_read_text(source, encoding or "utf-8"), _name(source), only_answers)
    raise InputError(f"expected a path, TOML or a mapping, not {quoted(source)}")


def _with_answers(sheet: Sheet) -> Sheet:
    """Move the field `answers`, which a mapping or an inline table has, to the other answers."""
    fields = dict(sheet.fields)
    answers = fields.pop("answers", {})
    if not isinstance(answers, dict):
        raise InputError(f"expected a table of steps, not {quoted(answers)}", "answers")
    given = [AnswerLine(key, value) for key, value in answers.items()]
    return sheet._replace(fields=fields, answers=[*sheet.answers, *given])


def _with_lambda(fields: Fields) -> Fields:
    """The fields with `lambda` in place of `lam`, as Python cannot call an argument lambda."""
    if {"lam", "lambda"} <= fields.keys():
        raise InputError("is another name for lambda, which is given too", "lam")
    return {"lambda" if key == "lam" else key: x for key, x in fields.items()}


def _read_text(source: str | os.PathLike[str], encoding: str) -> str:
    try:
        if source != "-":
            return read_text(source, limits.PROBLEM_BYTES, encoding)
        data = sys.stdin.buffer.read(limits.PROBLEM_BYTES + 1)
        limits.check("the size in bytes of standard input", len(data), limits.PROBLEM_BYTES)
        return data.decode(encoding)
    except (UnicodeError, LookupError, InputError) as error:
        problem = getattr(error, "problem", str(error))
        hint = "; name its encoding with --encoding" if "can't decode" in problem else ""
        raise InputError(problem + hint, source=_name(source)) from None


def _name(source: str | os.PathLike[str]) -> str:
    return "standard input" if source == "-" else os.fspath(source)


def _from_text(text: str, name: str | None, only_answers: bool) -> Sheet:
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    typed = split_sheet(_composed(text), only_answers)
    try:
        fields = plain(load_toml(typed.problem))
    except tomllib.TOMLDecodeError as error:
        raise _not_toml(str(error), typed.problem).at(source=name) from None
    except InputError as error:
        raise error.at(source=name) from None
    except ValueError:
        raise InputError("a whole number is too long: put it in quotes", source=name) from None
    return Sheet(fields, name, dict(_lines(typed.problem)), typed.answers, typed.student)


def _not_toml(message: str, text: str) -> InputError:
    """tomllib's message, with its line and a hint at the likely cause."""
    problem, _, place = message.partition(" (at ")
    line = int(found[0]) if (found := re.search(r"\d+", place)) else text.count("\n") + 1
    written = text.split("\n")[line - 1]
    if text.lstrip().startswith("{") or text.partition("\n")[0].count(",") > text.count("="):
        hint = "; if this is a log, name a round with --round"
    elif written.startswith("```"):
        hint = "; remove the lines of backticks"
    elif odd := re.search(r"[^\S \t]|\u200b", written):
        hint = f"; retype the unusual space U+{ord(odd[0]):04X}"
    elif re.search("[\u2018\u2019\u201c\u201d]", written):
        hint = '; use straight quotes (")'
    elif "\\" in written:
        hint = "; put text that has a backslash in single quotes"
    elif "=" in written and "overwrite" not in problem:
        hint = '; put words, fractions, formulas and decimal commas in quotes, as in "1/2"'
    else:
        hint = ""
    return InputError(f"not TOML: {problem[0].lower()}{problem[1:200]}{hint}", line=line)


def _lines(text: str) -> Iterator[tuple[Path, int]]:
    """Where each table and key starts. tomllib does not say."""

    def keys(dotted: str) -> Path:
        return tuple(key.strip(" \t\"'") for key in dotted.split("."))

    table: Path = ()
    seen = Counter[Path]()
    for number, line in enumerate(text.split("\n"), start=1):
        if header := _HEADER.fullmatch(line):
            table = keys(header[2])
            if header[1] == "[[":
                seen[table] += 1
                table = (*table, str(seen[table]))
            yield table, number
        elif key := _KEY.match(line):
            yield (*table, *keys(key[1])), number


def plain(value: object, depth: int = _DEEPEST) -> Any:
    """Dicts with text keys, and lists. A Python float becomes the decimal that was typed."""
    if not depth:
        raise InputError("the nesting is past the limit")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {_composed(str(key)): plain(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, depth - 1) for item in value]
    if isinstance(value, str) and not isinstance(value, FloatText):
        return _composed(value)
    return FloatText(repr(value)) if isinstance(value, float) else value


def _composed(text: str) -> str:
    """Keyboards write an accent in two ways, and both must name the same arm."""
    return unicodedata.normalize("NFC", text)


class FloatText(str):
    """The shortest decimal of a Python float."""

    __slots__ = ()


def table(value: object, known: Collection[str]) -> Fields:
    """A table with no key but the known ones: a misspelt key would go unchecked."""
    if not isinstance(value, dict):
        raise InputError(f"expected a table of {', '.join(list(known)[:20])}, not {quoted(value)}")
    for key in value:
        if key not in known:
            word = near_miss(key, known)
            hint = f"did you mean {word!r}?" if word else f"these are known: {', '.join(known)}"
            raise InputError(f"unknown key; {hint}", key)
    return value
