"""A class list, and the name of each student's file."""

import csv
import re
import unicodedata
from collections.abc import Iterable

from exact_linucb import limits
from exact_linucb.errors import InputError, quoted
from exact_linucb.files import PathLike, read_text

_LONGEST_NAME = 200
_LONGEST_FILE_NAME = 60  # in characters, of up to four bytes each
_WHOLE_NAME = ("name", "student", "student name", "full name", "names", "students")
_FIRST_NAME = ("first name", "firstname", "given name", "first")
_LAST_NAME = ("last name", "lastname", "surname", "family name", "last")
_OTHER_TITLES = {"id", "email", "e-mail", "username", "login", "student id", "number"}
_HEADER_WITHIN = 5  # lines; a title may stand above it
# Windows has no files of these names.
_RESERVED = re.compile(r"con|prn|aux|nul|com[0-9]|lpt[0-9]")


def read_roster(path: PathLike, encoding: str | None) -> list[str]:
    """The names in a file: one a line, or a table's column `name`, or `first` and `last name`."""
    text = read_text(path, limits.PROBLEM_BYTES, encoding or "utf-8").removeprefix("\ufeff")
    lines = [line for line in text.splitlines(keepends=True) if _is_filled(line)]
    try:
        return checked_names(_names(lines))
    except csv.Error as error:
        raise InputError(f"not a table: {error}", source=str(path)) from None
    except InputError as error:
        raise error.at(source=str(path)) from None


def _is_filled(line: str) -> bool:
    return bool(line.strip(" \t,;\r\n")) and not line.startswith("```")


def _names(lines: list[str]) -> list[str]:
    for start, line in enumerate(lines[:_HEADER_WITHIN]):
        separator = max(",;\t", key=line.count)
        header, *rows = csv.reader(lines[start:], delimiter=separator)
        if not (columns := _name_columns(header)):
            continue
        if len(header) == 1:  # then a comma is part of a name, as in "Doe, Jane"
            return [separator.join(row) for row in rows]
        names = [" ".join(row[i] for i in columns if i < len(row)).strip() for row in rows]
        if "" in names:
            raise InputError(f"the row {quoted(separator.join(rows[names.index('')]))} has no name")
        return names
    if lines and _OTHER_TITLES & {*re.split(r"\s*[,;\t]\s*", lines[0].strip().lower())}:
        raise InputError("this table has no column `name`, or `first name` and `last name`")
    return [line.strip().strip('"') for line in lines]


def _name_columns(header: list[str]) -> list[int]:
    titles = [title.strip().lower().replace("_", " ") for title in header]

    def column(words: tuple[str, ...]) -> list[int]:
        return [titles.index(word) for word in words if word in titles][:1]

    first, last = column(_FIRST_NAME), column(_LAST_NAME)
    return first + last if first and last else column(_WHOLE_NAME)


def checked_names(names: Iterable[str]) -> list[str]:
    """Names that each have a file name of their own."""
    by_file_name: dict[str, str] = {}
    for given in names:
        if not isinstance(given, str):
            raise InputError(f"a name must be text, not {quoted(given)}", "roster")
        name = unicodedata.normalize("NFC", " ".join(given.split()))
        limits.check("the length of a name", len(name), _LONGEST_NAME)
        if any(unicodedata.category(c) == "Cc" for c in name):
            raise InputError(f"the name {quoted(name)} has a control character", "roster")
        if not (stem := file_stem(name)):
            raise InputError(f"the name {quoted(given)} has no letter or digit", "roster")
        if stem in by_file_name:
            both = f"{quoted(by_file_name[stem])} and {quoted(name)}"
            raise InputError(f"{both} cannot be told apart: add a number to one", "roster")
        by_file_name[stem] = name
        limits.check("the number of students", len(by_file_name), limits.CLASS_SIZE)
    if not by_file_name:
        raise InputError("there are no names", "roster")
    return list(by_file_name.values())


def name_words(text: str) -> list[str]:
    """The words of a name or a file name, without case, accents or punctuation."""
    letters = re.sub("[\u0300-\u036f'\u2019]", "", unicodedata.normalize("NFD", text.casefold()))
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", letters))


def file_stem(name: str) -> str:
    """`jose-garcia`: safe as a file name on any system, whatever the name holds."""
    stem = "-".join(name_words(name))[:_LONGEST_FILE_NAME]
    return f"{stem}_" if _RESERVED.fullmatch(stem) else stem
