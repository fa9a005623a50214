"""The errors that the product raises on purpose."""

from typing import Self


class ExactLinUCBError(Exception):
    """An error whose message is meant for the user. The command line exits with status 2."""


class InputError(ExactLinUCBError, ValueError):
    """Bad input, with as much of its place as is known."""

    def __init__(
        self,
        problem: str,
        field: str | None = None,
        line: int | None = None,
        source: str | None = None,
    ) -> None:
        super().__init__(problem)
        self.problem, self.field, self.line, self.source = problem, field, line, source
        self.unit: str | None = None  # what `line` counts, if not lines

    def at(
        self,
        field: str | None = None,
        line: int | None = None,
        source: str | None = None,
        unit: str | None = None,
    ) -> Self:
        """This error, with the parts of its place that it did not yet know."""
        self.field = self.field or field
        self.line = self.line or line
        self.source = self.source or source
        self.unit = self.unit or unit
        return self

    def __str__(self) -> str:
        place = [self.source, self.line and f"{self.unit or 'line'} {self.line}", self.field]
        return ": ".join(filter(None, [", ".join(map(str, filter(None, place))), self.problem]))


class SingularMatrixError(InputError):
    """The row procedure found no pivot."""


class PrecisionError(ExactLinUCBError, ArithmeticError):
    """A question was still open at the precision cap. The product never guesses."""


class MissingPackageError(ExactLinUCBError, ImportError):
    """An optional package is needed and not installed."""

    def __init__(self, package: str) -> None:
        super().__init__(package)
        self.package = package

    def __str__(self) -> str:
        return f"this needs {self.package}: run `python -m pip install {self.package}`"


def counted(count: int, noun: str) -> str:
    """`1 round`, `1,200 rounds`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(value: object) -> str:
    """A user's value for a message: short, and with control characters escaped."""
    # repr refuses an integer of more than 4,300 digits, wherever in the value it stands.
    try:
        text = repr(value)
    except (ValueError, RecursionError):
        text = f"a very large {type(value).__name__}"
    return text if len(text) <= 60 else f"{text[:57]}..."
