"""CSV as people save it: finding the header, the separator and the decimal mark, and the cells."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from exact_linucb import limits
from exact_linucb.errors import InputError, quoted
from exact_linucb.events.block import Block
from exact_linucb.logs.layout import Names, folded
from exact_linucb.logs.plaincsv import split_plain
from exact_linucb.logs.stream import Lines
from exact_linucb.logs.table import Cells, TableReader

_SEPARATORS = ",;\t|"
_MOST_TITLE_LINES = 100
_MOST_COLUMNS = limits.DIMENSION + 4 * limits.OPTIONS
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")


def _rows(run: Lines, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the line on which it starts."""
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
    """The header's line, its names and separator, and the lines below it."""
    wanted = {folded(name) for name in (names.choice, names.reward) if name}
    wanted |= {"choice", "chosen", "reward", "round"}
    texts = run.text.split("\n", _MOST_TITLE_LINES)
    best: tuple[tuple[int, int], int, list[str], str] = ((0, 0), 0, [], "")
    for i, text in enumerate(texts[:_MOST_TITLE_LINES]):
        for separator in _SEPARATORS:
            limits.check("the number of columns", text.count(separator), _MOST_COLUMNS)
            for _, row in _rows(Lines(run.first + i, text), separator) if separator in text else ():
                found = sum(key in wanted or key.startswith("reward_") for key in map(folded, row))
                if found and (min(found, 2), len(row)) > best[0]:
                    best = (min(found, 2), len(row)), i, row, separator
        if best[0][0] == 2:
            break
    _, i, header, separator = best
    if not header:
        problem = "found neither a JSON object nor a CSV header with choice and reward columns"
        raise InputError(f"{problem}; --choice and --reward name other columns", line=run.first)
    return run.first + i, header, separator, Lines(run.first + i + 1, "\n".join(texts[i + 1 :]))


def split(run: Lines, separator: str, width: int, most_rows: int | None = None) -> Cells:
    """The cells of these lines."""
    rows = list(islice(_rows(run, separator), most_rows))
    for line, row in rows:
        if len(row) < width or "".join(row[width:]).strip():
            raise InputError(f"has {len(row)} cells, but the header has {width}", line=line)
    return Cells([line for line, _ in rows], [[row[j] for _, row in rows] for j in range(width)])


@dataclass
class CsvReader:
    table: TableReader
    separator: str
    decimal_comma: bool = False

    def _numeric_columns(self) -> list[int]:
        layout, words = self.table.layout, ("choice", "chosen", "forced", "eligible", "round")
        by_arm = [j for columns in layout.by_arm.values() for j in columns.values()]
        return layout.features + by_arm + [j for n, j in layout.single.items() if n not in words]

    def settle_decimal_mark(self, sample: Cells) -> None:
        """From the first rows. Any later cell that disagrees is an error."""
        cells = [cell.strip() for j in self._numeric_columns() for cell in sample.columns[j]]
        self.decimal_comma = any(
            "," in c and "[" not in c and not _MAY_BE_THOUSANDS.fullmatch(c) for c in cells
        ) or (self.separator == ";" and not any("." in cell for cell in cells))

    def blocks(self, run: Lines) -> Iterator[Block]:
        width, arithmetic = len(self.table.layout.header), self.table.settings.arithmetic
        numeric, mark = self._numeric_columns(), "," if self.decimal_comma else "."
        if cells := split_plain(run, self.separator, mark, width, numeric, arithmetic):
            return self.table.blocks(cells)
        cells = split(run, self.separator, width)
        may_hold_commas = '"' in run.text or (self.separator != "," and "," in run.text)
        if self.decimal_comma or may_hold_commas:
            for j in self._numeric_columns():
                cells.columns[j] = self._with_points(cells, j)
        return self.table.blocks(cells)

    def _with_points(self, cells: Cells, j: int) -> list[str]:
        column, other = list(cells.columns[j]), "." if self.decimal_comma else ","
        if other in "".join(column):
            i = next(i for i, cell in enumerate(column) if other in cell)
            problem = f"in {quoted(column[i])}, {other!r} could mark decimals or thousands"
            fix = "write one number to a cell, with one decimal mark and no thousands separator"
            raise InputError(
                f"{problem}: {fix}", quoted(self.table.layout.header[j]), cells.lines[i]
            )
        return [cell.replace(",", ".") for cell in column] if self.decimal_comma else column

    def cut(self, text: str) -> int:
        """The last place where a run may end: not inside quotes, and not inside a round."""
        j = None if self.table.settings.arms else self.table.layout.single["round"]
        end, last = len(text), None
        in_quotes = text.count('"') % 2 if '"' in text else 0
        row_end = None if in_quotes else end
        while end and not (j is None and row_end):
            start = text.rfind("\n", 0, end - 1) + 1
            in_quotes ^= text.count('"', start, end) % 2
            if not in_quotes:
                for _, row in _rows(Lines(0, text[start : row_end or start]), self.separator):
                    name = row[j or 0 : (j or 0) + 1]
                    if last is not None and name != last:
                        return row_end or 0
                    last = name
                row_end = start
            end = start
        return (row_end or 0) if j is None else 0
