"""The row procedure, in words."""

from collections.abc import Iterator

from exact_linucb.render.worked.document import Block, Equations, Math, Piece, paragraph
from exact_linucb.render.worked.formulas import (
    MOST_ENTRIES,
    factor,
    joined,
    matrix,
    number,
    stated,
    symbol,
)
from exact_linucb.textbook.elimination import Elimination, Pivot

_M = symbol("M")
_BECOMES = Math("# <- #", r"# \leftarrow #")


def _row(j: int) -> Math:
    return Math(f"R{j}", f"R_{{{j}}}")


def _operations(pivot: Pivot, places: int) -> Iterator[Math]:
    own = _row(pivot.k)
    if pivot.p != 1:
        yield _BECOMES(own, joined([own, factor(number(pivot.p, places))], " / "))
    for j, m in pivot.factors.items():
        if m:
            times = factor(number(abs(m), places))
            multiple = own if abs(m) == 1 else joined([times, own], " ", r"\,")
            yield _BECOMES(_row(j), joined([_row(j), multiple], " - " if m > 0 else " + "))


def _column(pivot: Pivot, in_full: bool, places: int) -> Iterator[Block]:
    k, opening = pivot.k, f"Column {pivot.k}: "
    if pivot.i != k:
        swap = opening, _row(k), " has a 0 there. Swap it with ", _row(pivot.i)
        yield paragraph(*swap, ", the first row below without one, and negate ", symbol("s"), ".")
        if in_full:
            yield Equations([[_M, matrix(pivot.swapped, places)]])
        opening = "Now "
    p, s, D = (stated(symbol(name), number(getattr(pivot, name), places)) for name in "psD")
    words: list[Piece] = [opening, "the pivot is ", p, ", so ", D, ", and ", s, "."]
    operations = list(_operations(pivot, places))
    if not operations:
        yield paragraph(*words, " The column is done already.")
    elif in_full:
        listed = [x for operation in operations for x in ("; ", operation)][1:]
        rounded = " (with the factors shown rounded)" if any(x.rounded for x in operations) else ""
        yield paragraph(*words, " Then ", *listed, f"{rounded}:")
        yield Equations([[_M, matrix(pivot.M, places)]])
    else:
        yield paragraph(*words, " Divide ", _row(k), " by it, and clear the column.")


def elimination_blocks(steps: Elimination, places: int) -> Iterator[Block]:
    """Up to MOST_ENTRIES rows, every operation and every matrix is shown."""
    yield paragraph(
        "The row procedure starts from ",
        Math("[V | I]", r"[V \mid I]"),
        ", with ",
        Math("s = 1", "s = 1"),
        " and ",
        Math("D = 1", "D = 1"),
        ". Rows and columns count from 0.",
    )
    yield Equations([[_M, matrix(steps.start, places)]])
    for pivot in steps.pivots:
        yield from _column(pivot, len(steps.start) <= MOST_ENTRIES, places)
    if steps.W is None:
        k = len(steps.pivots)
        yield paragraph(
            f"Column {k} has only zeros from ",
            _row(k),
            " down, so the procedure fails: ",
            "the matrix is singular. It has no inverse, and its determinant is 0.",
        )
        return
    signed = Math("s D", "sD")
    yield paragraph("The right block is the inverse, and ", signed, " is the determinant.")
