"""CSV as people save it: finding the header, the separator and the decimal mark, and the cells."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

from exact_linucb import limits
from exact_linucb.errors import InputError, quoted
from exact_linucb.logs.cells import Cells
from exact_linucb.logs.columns import Names, plain_name
from exact_linucb.logs.layout import Layout
from exact_linucb.logs.plaincsv import split_plain
from exact_linucb.logs.stream import Lines, regrouped
from exact_linucb.reals.reading import Arithmetic

_SEPARATORS = ",;\t|"
_MOST_TITLE_LINES = 100
_MOST_COLUMNS = limits.DIMENSION + 4 * limits.OPTIONS
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")


def _rows(run: Lines, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    reader = csv.reader(io.StringIO(run.text), delimiter=separator, skipinitialspace=True)
    line = run.first
    try:
        for row in reader:
            if "".join(row).strip():
                yield line, row
            line = run.first + reader.line_num
    except csv.Error as error:
        raise InputError(f"not CSV: {error}; is a quote left open?", line=line) from None


def find_header(run: Lines, names: Names) -> tuple[int, list[str], str, Lines]:
    """The header's line, its names and separator, and the lines below it.

    It is the first line with two names that are known, or else the widest with one, or with none.
    """
    wanted = {*map(plain_name, names.columns), "choice", "chosen", "reward", "round"}
    texts = run.text.split("\n", _MOST_TITLE_LINES)
    best: tuple[tuple[int, int], int, list[str], str] = ((0, 1), 0, [], "")
    for separators in (_SEPARATORS, " "):
        for i, text in enumerate(texts[:_MOST_TITLE_LINES]):
            for separator in filter(text.__contains__, separators):
                limits.check("the number of columns", text.count(separator), _MOST_COLUMNS)
                # NumPy's savetxt writes the header as a comment.
                for _, row in _rows(Lines(run.first + i, text.removeprefix("# ")), separator):
                    found = sum(
                        key in wanted or key.startswith("reward_") for key in map(plain_name, row)
                    )
                    is_eligible = found >= 2 or separator != " "
                    if is_eligible and (min(found, 2), len(row)) > best[0]:
                        best = (min(found, 2), len(row)), i, row, separator
            if best[0][0] == 2:
                break
        if best[0][0]:
            break
    _, i, header, separator = best
    if not re.search(r"[^\W\de]", "".join(header), re.IGNORECASE):
        problem = "found neither a JSON object nor a CSV header that names the columns"
        raise InputError(
            f"{problem}: start the file with one, such as x1,x2,choice,reward", line=run.first
        )
    return run.first + i, header, separator, Lines(run.first + i + 1, "\n".join(texts[i + 1 :]))


def split(run: Lines, separator: str, width: int, most_rows: int | None = None) -> Cells:
    """The cells of these lines."""
    rows = list(islice(_rows(run, separator), most_rows))
    for line, row in rows:
        if len(row) < width or "".join(row[width:]).strip():
            raise InputError(f"has {len(row)} cells, but the header has {width}", line=line)
    return Cells([line for line, _ in rows], [[row[j] for _, row in rows] for j in range(width)])


class CsvTable:
    """A file whose first run of lines has been read."""

    def __init__(self, run: Lines, others: Iterator[Lines], names: Names, sample_rows: int) -> None:
        self.line, self.header, self._separator, run = find_header(run, names)
        self._runs = chain([run], others)
        whole = Lines(run.first, run.text[: _cut(self._separator, None, run.text)] or run.text)
        self.sample = split(whole, self._separator, len(self.header), sample_rows)

    def chunks(
        self, layout: Layout, arithmetic: Arithmetic
    ) -> tuple[Iterator[Lines], Callable[[Lines], Cells]]:
        """Runs of whole rounds, and the function that splits one."""
        cells = [cell.strip() for j in layout.numeric for cell in self.sample.columns[j]]
        # The first rows settle the decimal mark. Any later cell that disagrees is an error.
        decimal_comma = any(
            "," in c and "[" not in c and not _MAY_BE_THOUSANDS.fullmatch(c) for c in cells
        ) or (self._separator == ";" and not any("." in cell for cell in cells))
        splitter = _Splitter(
            layout.header, layout.numeric, self._separator, decimal_comma, arithmetic
        )
        cut = partial(
            _cut, self._separator, layout.single["round"] if layout.row_is_action else None
        )
        return regrouped(self._runs, cut), splitter.cells


@dataclass
class _Splitter:
    header: list[str]
    numeric: list[int]
    separator: str
    decimal_comma: bool
    arithmetic: Arithmetic

    def cells(self, run: Lines) -> Cells:
        width, mark = len(self.header), "," if self.decimal_comma else "."
        if cells := split_plain(run, self.separator, mark, width, self.numeric, self.arithmetic):
            return cells
        cells = split(run, self.separator, width)
        may_hold_commas = '"' in run.text or (self.separator != "," and "," in run.text)
        if self.decimal_comma or may_hold_commas:
            for j in self.numeric:
                cells.columns[j] = self._with_points(cells, j)
        return cells

    def _with_points(self, cells: Cells, j: int) -> list[str]:
        column, other = list(cells.columns[j]), "." if self.decimal_comma else ","
        if other in "".join(column):
            i = next(i for i, cell in enumerate(column) if other in cell)
            problem = f"in {quoted(column[i])}, {other!r} could mark decimals or thousands"
            fix = "write one number to a cell, with one decimal mark and no thousands separator"
            raise InputError(f"{problem}: {fix}", quoted(self.header[j]), cells.lines[i])
        return [cell.replace(",", ".") for cell in column] if self.decimal_comma else column


def _cut(separator: str, j: int | None, text: str) -> int:
    """The last place where a run may end: not inside quotes, and not inside a round of column j."""
    end, last = len(text), None
    in_quotes = text.count('"') % 2 if '"' in text else 0
    row_end = None if in_quotes else end
    while end and not (j is None and row_end):
        start = text.rfind("\n", 0, end - 1) + 1
        in_quotes ^= text.count('"', start, end) % 2
        if not in_quotes:
            for _, row in _rows(Lines(0, text[start : row_end or start]), separator):
                name = row[j or 0 : (j or 0) + 1]
                if last is not None and name != last:
                    return row_end or 0
                last = name
            row_end = start
        end = start
    return (row_end or 0) if j is None else 0
