"""A sheet's answers, read line by line as students type them.

A sheet looks like TOML, and one that is TOML is read as TOML reads it. But a slip must cost no more
than its own line, so each statement is read alone, and a value that is not TOML is taken as text.
"""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from exact_linucb.errors import InputError

# Lines about the student and the course, which are neither settings nor answers.
_NAME = re.compile(r"(?i)(?:(?:student|full|your)[ _-]?)?name|student|author")
_ABOUT = re.compile(
    r"(?i)(?:student[ _-]?)?(?:id|no\.?|number)|date|e-?mail|course|class|group|section|comments?"
)
_PART = r"""(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')"""
_HEADER = re.compile(rf"\s*+\[\[?\s*+({_PART}(?:\s*+\.\s*+{_PART})*+)\s*+\]\]?\s*+(?:#.*)?")
_ASSIGNMENT = re.compile(
    r"""\s*+(?:[-*]\s++)?(?P<key>(?:"[^"\n]*+"|[^=:~\u2248"#\n])++)(?P<sign>[=:~\u2248])=?"""
    r"(?P<value>.*)",
    re.DOTALL,
)
_NEW_KEY = re.compile(r"""\s*+(?:[0-9]++\.)?["']?[^\W\d][^=:\n]*+[=:]""")
_MORE_OF_A_VALUE = re.compile(r"\s*+(?:[=~\u2248]|[\[(]?[-+.\s]*+[0-9][-+.,;/0-9\s]*+[\])]*+\s*$)")
_QUOTED = re.compile(r'"[^"\n]*+"')
_STRAIGHT = str.maketrans("\u201c\u201d\u201e\u2018\u2019", '"""\'\'')
# tomllib takes quadratic time and memory over a key of many parts.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){16}""")


class AnswerLine(NamedTuple):
    """`key` is the dotted place under [answers], as typed. `value` is text, a number or a list.

    A line that is `prose` has no equal sign, so that it may be no answer at all.
    """

    key: str
    value: object
    line: int | None = None
    prose: bool = False


@dataclass
class TypedSheet:
    """`problem` is the text with all else blanked out, so that its lines keep their numbers."""

    problem: str = ""
    answers: list[AnswerLine] = field(default_factory=list)
    student: str | None = None


def load_toml(text: str) -> dict[str, object]:
    """TOML with its decimals kept as text, so that they are exact and their places are known."""
    try:
        if not _LONG_KEY.search(text):
            return tomllib.loads(text, parse_float=lambda x: x.replace("_", ""))
    except RecursionError:
        pass
    raise InputError("the nesting is past the limit")


def split_sheet(text: str, only_answers: bool) -> TypedSheet:
    """Part a file into its problem and its answers.

    Answers stand under [answers]. In a file that has no such heading, they are everything if
    `only_answers` is true, and otherwise nothing.
    """
    statements = list(_statements(text))
    headers = filter(None, (_table(statement) for _, statement in statements))
    has_heading = any(keys[0].lower() == "answers" for keys in headers)
    if not has_heading and any(re.match(r"\s*answers\s*[.=]", x) for _, x in statements):
        return TypedSheet(text)  # the answers are a field of the TOML, like any other
    if not has_heading and not only_answers:
        return TypedSheet(text)
    sheet, problem = TypedSheet(), [""] * (text.count("\n") + 1)
    table: list[str] = [] if has_heading else ["answers"]  # the one that the statement is in
    problem_has_begun = False
    for number, statement in statements:
        if header := _table(statement):
            table = header if has_heading else ["answers", *header]
        in_answers = bool(table) and table[0].lower() == "answers"
        if in_answers and header:
            continue
        assignment = _ASSIGNMENT.fullmatch(statement)
        if assignment and (in_answers or not table):
            if _NAME.fullmatch(key := assignment["key"].strip()):
                sheet.student = _unquoted(assignment["value"]) or sheet.student
                continue
            if _ABOUT.fullmatch(key):
                continue
        # Words may stand above a problem. Within it, they may be a setting, and must be TOML.
        is_prose = not header and (not assignment or (only_answers and "=" not in statement))
        if in_answers or (is_prose and (only_answers or not problem_has_begun)):
            sheet.answers.append(_answer_line(table[1:], statement, number))
        else:
            lines, problem_has_begun = statement.split("\n"), True
            problem[number - 1 : number - 1 + len(lines)] = lines
    sheet.problem = "\n".join(problem)
    return sheet


def _answer_line(prefix: list[str], statement: str, number: int) -> AnswerLine:
    if (assignment := _ASSIGNMENT.fullmatch(statement)) is None:
        return AnswerLine("", statement.strip(), number, prose=True)
    parts = re.findall(r""""([^"]*)"|'([^']*)'|([^."]+)""", assignment["key"].strip())
    key = ".".join([*prefix, *filter(None, (a or b or c.strip() for a, b, c in parts))])
    return AnswerLine(key, _value(assignment["value"]), number, prose=assignment["sign"] == ":")


def _table(statement: str) -> list[str] | None:
    """The keys of a header such as [answers.1]."""
    if (header := _HEADER.fullmatch(statement)) is None:
        return None
    return [part.strip("\"'") for part in re.findall(_PART, header[1])]


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Each header or assignment, with the number of its first line. A value may take more."""
    lines: list[str] = []
    first = open_brackets = 0
    in_long_string = False
    last_long_quote = text.count("\n", 0, max(text.rfind('"""'), text.rfind("'''"), 0)) + 1
    for number, line in enumerate(text.split("\n"), start=1):
        if '"' not in line and not in_long_string:
            line = line.translate(_STRAIGHT)
        is_empty = not line.strip() or line.lstrip().startswith(("#", "```"))
        if in_long_string:
            continues = True
        elif open_brackets > 0:  # a bracket that is never closed ends at the next key
            continues = not _NEW_KEY.match(line) and not line.startswith("[answers")
        else:
            follows_value = bool(lines) and _ASSIGNMENT.match(lines[0]) is not None
            continues = follows_value and bool(_MORE_OF_A_VALUE.match(line)) and not _table(line)
        if not continues:
            if lines:
                yield first, "\n".join(lines)
            lines, first, open_brackets = [], number, 0
            if is_empty:
                continue
        lines.append(line)
        if (line.count('"""') + line.count("'''")) % 2:
            in_long_string = not in_long_string and number < last_long_quote  # else never closed
        elif not in_long_string:
            bare = _QUOTED.sub("", line).partition("#")[0]
            open_brackets += sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}"))
    if lines:
        yield first, "\n".join(lines)


def _value(text: str) -> object:
    try:
        (value,) = load_toml(f"value = {text}").values()
    except ValueError:
        return _unquoted(text)
    # In double quotes TOML takes the \f of \frac for a form feed, and the \t of \times for a tab.
    if re.search(r"(?<!\\)\\[bfrt][a-z]", text) and text.lstrip().startswith('"'):
        return _unquoted(text)
    return value


def _unquoted(text: str) -> str:
    """A value without its comment, and without quotes of any kind. A transpose keeps its prime."""
    text = re.sub(r"(?m)(?:^|(?<=\s))#.*", "", text).translate(_STRAIGHT).strip()
    if text.startswith("'"):
        return text.strip("'").strip()
    return text.replace('"', "").strip()
