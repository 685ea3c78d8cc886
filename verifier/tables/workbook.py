"""Excel and OpenDocument workbooks."""

import datetime
import re
import struct
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from verifier.exceptions import InputError
from verifier.tables.categories import value_text
from verifier.tables.cell_errors import MERGED_ACROSS
from verifier.tables.header import HEAD_ROWS, adopt_header, locate_header
from verifier.tables.sheet_marks import SheetMarks, sheet_marks
from verifier.tables.source import Block, Column, Kind, Source
from verifier.tables.text import count, fold, listing, quote, tidy

MAX_WORKBOOK_BYTES = 500 * 2**20

_KINDS: dict[type, Kind] = {
    datetime.date: "date",
    datetime.datetime: "date",
    datetime.time: "time of day",
    datetime.timedelta: "duration",
}
_DAMAGE = (CalamineError, BadZipFile, ParseError, LookupError, ValueError, StopIteration, struct.error, zlib.error)

_Rows = list[list[Any]]


def workbook_blocks(path: Path, source: Source) -> Iterator[Block]:
    """The chosen sheet's rows below its header. An error cell holds its text, such as `#N/A`, as in a CSV file."""
    if path.stat().st_size > MAX_WORKBOOK_BYTES:
        raise InputError(
            f"{source.name} is larger than {MAX_WORKBOOK_BYTES >> 20} MB, the limit for a workbook. Save it as CSV."
        )
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            sheet = _choose_sheet(book, source)
            if len(book.sheet_names) > 1:
                source.name += f", sheet {quote(sheet.name)}"
            source.check_size(sheet.height, sheet.width)
            rows: _Rows = sheet.to_python(skip_empty_area=False)
        marks = sheet_marks(path, sheet.name)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{source.name} cannot be read as a workbook ({error}). Save it again with no password and no stray "
            "cells far from the table, or give it the extension of its real format."
        ) from None
    _write_errors(rows, marks, source)
    header_row = adopt_header(source, _as_text(rows[:HEAD_ROWS]))
    _fill_merged(rows, marks, header_row, source)
    hidden = [
        row for span in marks.hidden_rows for row in _within(span, header_row, len(rows)) if _is_filled(rows[row])
    ]
    if hidden:
        source.note(
            f"{source.name}: read {count(len(hidden), 'hidden row')} too, from row {min(hidden) + 1}. "
            "Delete any that should not count."
        )
    if columns := [_column(cells) for cells in zip(*rows[header_row:], strict=True)]:
        yield Block(columns, np.arange(header_row + 1, len(rows) + 1))


def _write_errors(rows: _Rows, marks: SheetMarks, source: Source) -> None:
    """Puts the errors in their cells, which may lie beyond the last value."""
    if not marks.errors:
        return
    height = max(len(rows), *(span.stop for span, _, _ in marks.errors))
    width = max(len(rows[0]) if rows else 0, *(columns.stop for _, columns, _ in marks.errors))
    source.check_size(height, width)
    rows += [[] for _ in range(height - len(rows))]
    for cells in rows:
        cells += [""] * (width - len(cells))
    for span, columns, text in marks.errors:
        for row in span:
            rows[row][columns.start : columns.stop] = [text] * len(columns)


def _fill_merged(rows: _Rows, marks: SheetMarks, header_row: int, source: Source) -> None:
    """A value merged down a column is that of each case beside it. One merged across columns belongs to the first.

    A row with nothing of its own is part of a tall row above it, and stays blank.
    """
    width = len(source.header)
    merged = [(span, columns) for span, columns in marks.merged if span.start < len(rows) and columns.start < width]
    covered = [
        (row, column, rows[span.start][column] if column == columns.start else MERGED_ACROSS)
        for span, columns in merged
        if span.start >= header_row and rows[span.start][columns.start] != ""
        for row in _within(span, 0, len(rows))
        for column in _within(columns, 0, width)
        if (row, column) != (span.start, columns.start)
    ]
    for row, column, _ in covered:
        rows[row][column] = ""  # A merged cell may keep a value that the sheet does not show.
    cases = {row for row in {row for row, _, _ in covered} if _is_filled(rows[row])}
    for row, column, value in covered:
        if row in cases:
            rows[row][column] = value
    names = list(source.header)
    for span, columns in merged:
        if span.start < header_row - 1 < span.stop and not names[columns.start]:
            names[columns.start] = tidy(_cell_text(rows[span.start][columns.start]))
    source.header = tuple(names)


def _within(span: range, start: int, stop: int) -> range:
    return range(max(span.start, start), min(span.stop, stop))


def _is_filled(cells: Sequence[object]) -> bool:
    return any(cell != "" for cell in cells)


def _as_duration(text: str) -> datetime.timedelta | str:
    """Calamine leaves an OpenDocument duration as its ISO text, unless it could be a time of day."""
    if not (parts := re.fullmatch(r"(-?)PT([0-9]{1,6})H([0-9]{1,2})M([0-9]{1,2}(?:\.[0-9]+)?)S", text)):
        return text
    span = datetime.timedelta(hours=int(parts[2]), minutes=int(parts[3]), seconds=float(parts[4]))
    return -span if parts[1] else span


def _column(cells: Sequence[object]) -> Column:
    """The column is of dates, times or durations if most of its filled cells are."""
    cells = [_as_duration(cell) if isinstance(cell, str) and cell.startswith(("PT", "-PT")) else cell for cell in cells]
    texts = [_cell_text(cell) for cell in cells]
    kinds = [_KINDS[type(cell)] for cell in cells if type(cell) in _KINDS]
    kind = kinds[0] if 2 * len(kinds) > sum(map(bool, texts)) else None
    return Column(
        pa.chunked_array([texts], pa.string()), np.array([type(cell) in (int, float) for cell in cells]), kind
    )


def _choose_sheet(book: CalamineWorkbook, source: Source) -> CalamineSheet:
    """The sheet that the user named, or the only visible one that has the expected columns."""
    worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in worksheets]
    if (wanted := source.options.sheet) is not None:
        by_name = {str(number): name for number, name in enumerate(names, 1)} | {fold(name): name for name in names}
        if fold(wanted) not in by_name:
            raise InputError(f"{source.name} has no sheet {quote(wanted)}. Its sheets are {listing(names)}.")
        return book.get_sheet_by_name(by_name[fold(wanted)])
    best: list[CalamineSheet] = []
    most = 0
    for name in [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]:
        sheet = book.get_sheet_by_name(name)
        header = locate_header(_as_text(sheet.to_python(nrows=HEAD_ROWS)), source.expect)
        if header is not None and header.matches >= most:
            best, most = [*best, sheet] if header.matches == most else [sheet], header.matches
    if not best:
        raise InputError(f"{source.name} is empty. It needs a row of column names, then one row a case.")
    if len(best) > 1:
        doubt = "could hold the table" if most or not source.expect else f"lack {listing(source.expect, 4)}"
        raise InputError(
            f"{source.name}: the sheets {listing(sheet.name for sheet in best)} all {doubt}. "
            "Choose one with --sheet (or --decisions-sheet for the decisions)."
        )
    if len(names) > 1:
        source.note(f"{source.name}: read the sheet {quote(best[0].name)}. Choose another with --sheet.")
    return best[0]


def _as_text(rows: Sequence[Sequence[object]]) -> list[list[str]]:
    return [[_cell_text(cell) for cell in row] for row in rows]


def _cell_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    return value_text(pd.Timedelta(cell) if isinstance(cell, datetime.timedelta) else cell)
