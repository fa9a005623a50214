"""`explain`, `mark` and `exercise`, with results that show themselves."""

import copy
import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import cast

from exact_linucb import limits
from exact_linucb.errors import InputError
from exact_linucb.reals.reading import whole_number
from exact_linucb.render.worked import data
from exact_linucb.render.worked.document import Block, Heading
from exact_linucb.render.worked.formulas import PLACES
from exact_linucb.render.worked.latex import latex
from exact_linucb.render.worked.markdown import markdown
from exact_linucb.render.worked.marks import marking_blocks
from exact_linucb.render.worked.plain import plain
from exact_linucb.render.worked.solution import Narrator, matrix_blocks
from exact_linucb.render.worked.statement import answer_text, problem_file, statement_blocks
from exact_linucb.textbook.elimination import Elimination
from exact_linucb.textbook.exercises import asked, new_problem
from exact_linucb.textbook.log_round import work_log
from exact_linucb.textbook.marking import Marker, Marking
from exact_linucb.textbook.questions import Questions
from exact_linucb.textbook.sheets import Fields, Source, read_answers, read_sheet
from exact_linucb.textbook.solution import Solution
from exact_linucb.textbook.working import work


class Page(ABC):
    """A result in every format. `print` gives text, and Jupyter shows the Markdown."""

    @abstractmethod
    def blocks(self) -> Iterator[Block]: ...

    @abstractmethod
    def as_json(self) -> data.Json: ...

    def text(self) -> str:
        return plain(self.blocks())

    def markdown(self) -> str:
        return markdown(self.blocks())

    def latex(self) -> str:
        """A whole document, for pdflatex."""
        return latex(self.blocks())

    def __repr__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        return self.markdown()


class Worked(Page):
    """A worked solution. `steps` holds the exact values."""

    def __init__(self, steps: Solution | Elimination, title: object, places: int) -> None:
        self.steps, self._title, self._places = steps, title, places

    def blocks(self) -> Iterator[Block]:
        if isinstance(self.steps, Elimination):
            return matrix_blocks(self.steps, self._title, self._places)
        return Narrator(self.steps, self._places).blocks(self._title)

    def as_json(self) -> data.Json:
        return data.solution_json(self.steps, self._places)


class Marked(Page):
    """A marked sheet. It is true if every answer earns its point."""

    def __init__(self, marking: Marking) -> None:
        self._marking = marking
        self.marks, self.first_wrong, self.slips = marking.marks, marking.first_wrong, marking.slips
        self.points, self.out_of = marking.points, marking.out_of

    def __bool__(self) -> bool:
        return self._marking.passed

    def blocks(self) -> Iterator[Block]:
        return marking_blocks(self._marking, PLACES)

    def as_json(self) -> data.Json:
        return data.marking_json(self._marking, PLACES)


class Exercise(Page):
    """An exercise. `problem` has its fields, with blank answers, and `key` the right answers."""

    def __init__(self, seed: int, fields: Fields, with_key: bool) -> None:
        solution = work(read_sheet(fields, {}))
        assert isinstance(solution, Solution)
        self.seed, self._fields, self._solution, self._with_key = seed, fields, solution, with_key
        questions = Questions(solution)
        self.key = {questions.key(x): answer_text(questions.right(x)) for x in asked(questions)}
        self.problem = fields | {"answers": dict.fromkeys(self.key, "")}

    def toml(self) -> str:
        """The problem file."""
        answers = self.key if self._with_key else self.problem["answers"]
        return problem_file(self._solution, self._fields, answers)

    def with_key(self) -> "Exercise":
        """The same exercise, which shows its solution too."""
        keyed = copy.copy(self)
        keyed._with_key = True
        return keyed

    def blocks(self) -> Iterator[Block]:
        yield from statement_blocks(self._solution, self._fields)
        if self._with_key:
            _, *steps = Narrator(self._solution, PLACES).blocks(None)
            yield from (Heading(1, ["Solution"]), *steps)

    def as_json(self) -> data.Json:
        return {
            "version": data.VERSION,
            "seed": self.seed,
            "problem": self.problem,
            "key": self.key,
        }


def problem_source(problem: Source | Exercise) -> Source:
    return problem.problem if isinstance(problem, Exercise) else problem


def explain(
    problem: object = None,
    /,
    *,
    round: int | None = None,
    digits: int = PLACES,
    encoding: str | None = None,
    features: Sequence[str] | None = None,
    **fields: object,
) -> Worked:
    """Work a problem, the row procedure on a `matrix`, or one `round` of a log.

    A problem is a path, TOML, a mapping or an Exercise. `fields` supply or override its own;
    `lambda` is spelt `lam`. With `round`, it is a log as `audit` takes it.
    """
    places = whole_number(digits, "digits", 0, limits.PRINTED_DIGITS)
    if round is not None:
        columns = {name: fields.pop(name, None) for name in ("choice", "reward")}
        steps = work_log(problem, round, fields, encoding=encoding, features=features, **columns)
        return Worked(steps, None, places)
    if features:
        raise InputError("names the columns of a log: give a round as well", "features")
    sheet = read_sheet(problem_source(cast(Source, problem)), fields, encoding)
    return Worked(work(sheet), sheet.fields.get("title"), places)


def mark(
    problem: Source | Exercise = None,
    /,
    answers: Source = None,
    *,
    strict: bool = False,
    encoding: str | None = None,
    **fields: object,
) -> Marked:
    """Mark the answers in a problem, or those of a separate path, TOML or mapping.

    With `strict`, neither rounded working nor an error carried forward earns a point.
    """
    sheet = None if answers is None else read_answers(answers, encoding)
    marker = Marker(read_sheet(problem_source(problem), fields, encoding), strict)
    return Marked(marker.mark(sheet))


def exercise(
    algorithm: str | None = None,
    *,
    seed: int | None = None,
    dimension: int = 2,
    tie: bool = False,
    clamp: bool = False,
    key: bool = False,
) -> Exercise:
    """A new problem. The same arguments give the same one. `key` shows its solution too."""
    seed = secrets.randbelow(10**6) if seed is None else whole_number(seed, "seed", 0, 2**63)
    return Exercise(seed, new_problem(seed, algorithm, dimension, tie, clamp), key)
