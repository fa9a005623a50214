"""The parts of a document. Our own words are `str`; a user's text only ever stands in a `Name`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exact_linucb.render.terminal import safe

_LONGEST_NAME = 80
_LINE = 84  # characters of plain text; a formula so long also fills a line of a page


class Math(NamedTuple):
    """A formula, as text (a matrix takes several lines) and as LaTeX."""

    text: str
    latex: str
    rounded: bool = False

    @property
    def width(self) -> int:
        return max(map(len, self.text.split("\n")))

    def __call__(self, *parts: "Math") -> "Math":
        """This formula, with a part in place of each #."""

        def interleaved(template: str, fillings: list[str]) -> list[str]:
            pairs = zip(template.split("#"), [*fillings, ""], strict=True)
            return [piece for pair in pairs for piece in pair]

        text = beside(interleaved(self.text, [part.text for part in parts]))
        latex = "".join(interleaved(self.latex, [part.latex for part in parts]))
        return Math(text, latex, any(part.rounded for part in parts))


class Name(NamedTuple):
    """A user's text, which every format escapes. A terminal quotes it, unless it is `bare`."""

    given: object
    bare: bool = False

    @property
    def text(self) -> str:
        """On one line, and with its middle left out if it is long."""
        text, half = safe(self.given), _LONGEST_NAME // 2
        return text if len(text) <= _LONGEST_NAME else f"{text[:half]}...{text[-half:]}"


Piece = str | Math | Name
Words = Sequence[Piece]


class Heading(NamedTuple):
    level: int
    words: Words


class Paragraph(NamedTuple):
    words: Words


class Equations(NamedTuple):
    """Each chain is a left side, and what it is equal to in turn."""

    chains: Sequence[Sequence[Math]]

    def lines(self) -> Iterator[tuple[Math, Math]]:
        """What stands left and right of the aligned sign. A long chain goes on below."""
        for left, *sides in self.chains:
            line, last = Math("", ""), left
            for side in sides:
                if side.text == last.text:
                    continue
                part, last = related(side), side
                if line.text and left.width + line.width + part.width > _LINE:
                    yield left, line
                    left, line = Math("", ""), Math("", "")
                line = Math("# #", "# #")(line, part) if line.text else part
            yield left, line

    @property
    def latex(self) -> str:
        rows = " \\\\[3pt]\n".join(f"{left.latex} &{right.latex}" for left, right in self.lines())
        return f"\\begin{{aligned}}\n{rows}\n\\end{{aligned}}"


class Table(NamedTuple):
    """The first row is the header."""

    rows: Sequence[Sequence[Words]]


Block = Heading | Paragraph | Equations | Table


def paragraph(*words: Piece) -> Paragraph:
    return Paragraph(words)


def related(side: Math) -> Math:
    """`= side`, or `~ side` if it is rounded."""
    return (Math("~ #", r"\approx #") if side.rounded else Math("= #", "= #"))(side)


def beside(texts: Sequence[str]) -> str:
    """Texts of several lines side by side. One of a single line stands on the top line."""
    if "\n" not in (line := "".join(texts)):
        return line
    blocks = [text.split("\n") for text in texts]
    height = max(map(len, blocks))
    padded = [
        [line.ljust(max(map(len, block))) for line in block + [""] * (height - len(block))]
        for block in blocks
    ]
    return "\n".join(map("".join, zip(*padded, strict=True)))
