"""Refuses rows that are not cases: totals, and a header repeated where files were joined."""

import math
import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from verifier.exceptions import InputError
from verifier.tables.spelling import flags, may_hold, undecorate
from verifier.tables.table import Table
from verifier.tables.text import fold, quote

_SUMMARY = re.compile(
    r"((grand|sub)[ -]?)?totals?\b.*|.* total:?"
    r"|(sum|summe|gesamt(summe)?|totaal|totale|somme|suma|average|mean|合计|合計):?"
)
_SUBTOTAL = r"^(?i)(sub[ -]?|grand )totals?\b"
_LAST_ROWS = 3
# With fewer rows than this, a last row can equal the sum of the others by chance.
_ROWS_FOR_SUMS = 10


def refuse_stray_rows(table: Table) -> None:
    """Looks for a repeated header or a subtotal anywhere in the table."""
    named = [(name, column) for name, column in zip(table.source.header, table.columns, strict=True) if name]
    if not named:
        return
    first = named[0][1].cells
    if len(named) > 1:
        is_name = flags(pc.equal(pc.utf8_lower(first), pc.utf8_lower(named[0][0])))
        for place in np.flatnonzero(is_name)[:_LAST_ROWS].tolist():
            if all(fold(column.cells[place].as_py()) == fold(name) for name, column in named):
                raise table.source.row_error(table.rows[place], "the column names are repeated. Remove the row.")
    if may_hold(first, "tT") and (subtotal := flags(pc.match_substring_regex(first, _SUBTOTAL))).any():
        place = int(subtotal.argmax())
        raise _totals_error(table, place, f"it starts with {quote(first[place].as_py())}")


class Sums:
    """Each number column's sum over a file's earlier chunks, and how many of its terms were not 0."""

    def __init__(self) -> None:
        self._columns: dict[str, tuple[float, int]] = {}

    def add(self, table: Table) -> None:
        for name in filter(None, table.source.header):
            self._columns[name] = self._with(table, name, len(table))

    def reach(self, table: Table, name: str, place: int, least_terms: int) -> bool:
        """Whether this cell is the sum of all above it."""
        total, terms = self._with(table, name, place)
        return terms >= least_terms and math.isclose(total, _numbers(table, name)[place], rel_tol=1e-6)

    def _with(self, table: Table, name: str, rows: int) -> tuple[float, int]:
        """NaN for a column that is not numbers."""
        total, terms = self._columns.get(name, (0.0, 0))
        if math.isnan(total):
            return total, terms
        values = _numbers(table, name)[:rows]
        with np.errstate(all="ignore"):
            return total + float(values.sum()), terms + int(np.count_nonzero(values))


def refuse_totals(table: Table, earlier: Sums | None = None) -> None:
    """Looks for a totals row at the end of the file. A word such as "total" is not enough: it may be a category."""
    is_sum = (earlier or Sums()).reach
    named = [(name, column) for name, column in zip(table.source.header, table.columns, strict=True) if name]
    for place in range(max(len(table) - _LAST_ROWS, 2), len(table)):
        cells = [str(column.cells[place].as_py()) for _, column in named]
        numeric = [name for (name, _), cell in zip(named, cells, strict=True) if undecorate(cell)[0]]
        words = [position for position, cell in enumerate(cells) if cell and not undecorate(cell)[0]]
        if words and _SUMMARY.fullmatch(fold(word := cells[words[0]])):
            is_new = not pc.any(pc.equal(named[words[0]][1].cells.slice(0, place), word)).as_py()
            if is_new and ("" in cells or any(is_sum(table, name, place, 2) for name in numeric)):
                raise _totals_error(table, place, f"it says {quote(word)}")
        if not words and len(numeric) > 1 and all(is_sum(table, name, place, _ROWS_FOR_SUMS) for name in numeric):
            raise _totals_error(table, place, "each number is the sum of those above it")


def _numbers(table: Table, name: str) -> NDArray[np.float64]:
    """An empty cell is 0, and all are NaN if one is no number. The column may not be in use, so it leaves no note."""
    source = replace(table.source, marks={}, units={}, notes=[])
    try:
        return np.nan_to_num(Table(source, table.columns, table.rows, table.positions).numbers(name, allow_empty=True))
    except InputError:
        return np.full(len(table), np.nan)


def _totals_error(table: Table, place: int, evidence: str) -> InputError:
    return table.source.row_error(
        table.rows[place], f"this looks like a totals row, since {evidence}. Remove it, so that each row is one case."
    )
