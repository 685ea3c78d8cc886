"""Excel and OpenDocument workbooks."""

import datetime
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from verifier.exceptions import InputError
from verifier.tables.categories import value_text
from verifier.tables.header import HEAD_ROWS, adopt_header, locate_header
from verifier.tables.source import Block, Source, text_column
from verifier.tables.text import fold, listing, quote

MAX_WORKBOOK_BYTES = 500 * 2**20


def workbook_blocks(path: Path, source: Source) -> Iterator[Block]:
    """The chosen sheet's rows below its header. Dates become ISO text; calamine gives an error cell as empty."""
    if path.stat().st_size > MAX_WORKBOOK_BYTES:
        raise InputError(
            f"{source.name} is larger than {MAX_WORKBOOK_BYTES >> 20} MB, the limit for a workbook. Save it as CSV."
        )
    source.is_workbook = True
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            sheet = _choose_sheet(book, source)
            if len(book.sheet_names) > 1:
                source.name += f", sheet {quote(sheet.name)}"
            source.check_size(sheet.height, sheet.width)
            rows = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(
            f"{source.name} cannot be read as a workbook ({error}). Save it again with no password and no stray "
            "cells far from the table, or give it the extension of its real format."
        ) from None
    head = _as_text(rows[:HEAD_ROWS])
    header_row = adopt_header(source, head, locate_header(head, source.expect))
    columns = [
        text_column([_cell_text(cell) for cell in cells], np.array([type(cell) in (int, float) for cell in cells]))
        for cells in zip(*rows[header_row:], strict=True)
    ]
    if columns:
        yield Block(columns, np.arange(header_row + 1, len(rows) + 1))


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
    return value_text(cell)
