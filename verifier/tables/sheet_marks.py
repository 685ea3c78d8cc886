"""What a sheet holds beside the values that calamine gives: errors, unsaved formulas, merged cells and hidden rows.

Calamine reads the first three as empty cells. Rows and columns count from 0.
"""

import io
import posixpath
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from verifier.tables.cell_errors import UNSAVED_FORMULA, is_cell_error

_ERROR_CODES = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A"}
_OTHER_ERROR = "#ERROR!"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
# Record types of the binary workbook format.
_ROW, _ERROR, _FORMULA_ERROR, _SHEET, _MERGE = 0, 3, 11, 156, 176


@dataclass
class SheetMarks:
    """`errors` has the text of each range of cells that have no value. A range is a pair: rows, and columns."""

    errors: list[tuple[range, range, str]] = field(default_factory=list)
    merged: list[tuple[range, range]] = field(default_factory=list)
    hidden_rows: list[range] = field(default_factory=list)

    def add_error(self, row: int, column: int, text: str) -> None:
        self.errors.append((range(row, row + 1), range(column, column + 1), text))


def sheet_marks(path: Path, sheet: str) -> SheetMarks:
    """The marks of the sheet with this name. The file's contents tell its format, as they do for calamine."""
    with path.open("rb") as stream:
        is_compound_file = stream.read(4) == b"\xd0\xcf\x11\xe0"
    if is_compound_file or not is_zipfile(path):
        return _xls(path, sheet)
    with ZipFile(path) as archive:
        if "content.xml" in archive.namelist():
            return _ods(archive, sheet)
        book = next(target for kind, target in _links(archive, "").values() if kind.endswith("/officeDocument"))
        return (_xlsb if book.endswith(".bin") else _xlsx)(archive, book, sheet)


def _links(archive: ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The type and the path of each part that this one refers to, by the reference's id."""
    folder, name = posixpath.split(part)
    stored = {path.lower(): path for path in archive.namelist()}
    links = {}
    for link in ElementTree.fromstring(archive.read(stored[posixpath.join(folder, "_rels", f"{name}.rels").lower()])):
        target = posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/")
        links[link.attrib["Id"]] = link.attrib["Type"], stored.get(target.lower(), target)
    return links


def _xlsx(archive: ZipFile, book_path: str, sheet: str) -> SheetMarks:
    book = ElementTree.fromstring(archive.read(book_path))
    entry = next(entry for entry in book.iterfind(".//{*}sheet") if entry.get("name") == sheet)
    link = next(value for key, value in entry.attrib.items() if key.endswith("}id"))
    # A program that cannot calculate saves 0 for each formula, and asks the spreadsheet to calculate on opening.
    is_uncalculated = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
    marks = SheetMarks()
    row = -1
    with archive.open(_links(archive, book_path)[link][1]) as stream:
        for _, element in ElementTree.iterparse(stream):
            if element.tag.endswith("}row"):
                row = int(element.get("r", row + 2)) - 1
                if element.get("hidden") in ("1", "true"):
                    marks.hidden_rows.append(range(row, row + 1))
                for column, text in _xlsx_errors(element, is_uncalculated):
                    marks.add_error(row, column, text)
                element.clear()
            elif element.tag.endswith("}mergeCell"):
                corners = [_cell_place(corner) for corner in element.attrib["ref"].split(":")]
                (top, left), (bottom, right) = corners[0], corners[-1]
                marks.merged.append((range(top, bottom + 1), range(left, right + 1)))
    return marks


def _xlsx_errors(row: ElementTree.Element, is_uncalculated: bool) -> Iterator[tuple[int, str]]:
    namespace = row.tag.removesuffix("row")
    reference, since = "A1", -1  # A cell may omit its reference, and then follows the one before.
    for cell in row:
        reference, since = (cell.attrib["r"], 0) if "r" in cell.attrib else (reference, since + 1)
        kind = cell.get("t")
        if kind != "e" and cell.find(f"{namespace}f") is None:
            continue
        value = cell.findtext(f"{namespace}v")
        is_empty_text = kind == "inlineStr" or (kind == "str" and value == "" and not is_uncalculated)
        if kind == "e":
            yield _cell_place(reference)[1] + since, value if value and is_cell_error(value) else _OTHER_ERROR
        elif (not value and not is_empty_text) or (value == "0" and is_uncalculated):
            yield _cell_place(reference)[1] + since, UNSAVED_FORMULA


def _cell_place(reference: str) -> tuple[int, int]:
    column = 0
    for letter in re.sub("[^A-Z]", "", reference.upper()):
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(re.sub("[^0-9]", "", reference)) - 1, column - 1


def _ods(archive: ZipFile, sheet: str) -> SheetMarks:
    marks = SheetMarks()
    rows = range(0)
    with archive.open("content.xml") as stream:
        for _, element in ElementTree.iterparse(stream):
            if element.tag == f"{_TABLE}table-row":
                rows = range(rows.stop, rows.stop + int(element.get(f"{_TABLE}number-rows-repeated", 1)))
                _mark_ods_row(element, rows, marks)
                element.clear()
            elif element.tag == f"{_TABLE}table":
                if element.get(f"{_TABLE}name") == sheet:
                    return marks
                marks, rows = SheetMarks(), range(0)
    raise KeyError(sheet)


def _mark_ods_row(row: ElementTree.Element, rows: range, marks: SheetMarks) -> None:
    if row.get(f"{_TABLE}visibility", "visible") != "visible":
        marks.hidden_rows.append(rows)
    columns = range(0)
    for cell in row:
        columns = range(columns.stop, columns.stop + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
        height, width = (int(cell.get(f"{_TABLE}number-{axis}-spanned", 1)) for axis in ("rows", "columns"))
        if height * width > 1:
            marks.merged.append((range(rows.start, rows.start + height), range(columns.start, columns.start + width)))
        is_error = cell.get(f"{_CALC}value-type") == "error" or cell.get(f"{_OFFICE}value-type") == "error"
        if is_error or f"{_TABLE}formula" in cell.attrib:
            shown = ["".join(paragraph.itertext()) for paragraph in cell.iterfind("{*}p")]
            if shown and is_cell_error(shown[0]):
                marks.errors.append((rows, columns, shown[0]))
            elif is_error or (not shown and f"{_OFFICE}value-type" not in cell.attrib):
                marks.errors.append((rows, columns, _OTHER_ERROR if is_error else UNSAVED_FORMULA))


def _xlsb(archive: ZipFile, book_path: str, sheet: str) -> SheetMarks:
    links = {}
    for kind, data in _binary_records(archive.read(book_path)):
        if kind == _SHEET:
            link, end = _wide_text(data, 8)
            links[_wide_text(data, end)[0]] = link
    marks = SheetMarks()
    row = 0
    for kind, data in _binary_records(archive.read(_links(archive, book_path)[links[sheet]][1])):
        if kind == _ROW:
            (row,) = struct.unpack_from("<I", data)
            if data[11] & 0x10:
                marks.hidden_rows.append(range(row, row + 1))
        elif kind in (_ERROR, _FORMULA_ERROR):
            column, _, code = struct.unpack_from("<IIB", data)
            marks.add_error(row, column, _ERROR_CODES.get(code, _OTHER_ERROR))
        elif kind == _MERGE:
            top, bottom, left, right = struct.unpack_from("<4I", data)
            marks.merged.append((range(top, bottom + 1), range(left, right + 1)))
    return marks


def _binary_records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each record's type and contents. The type and the length come first, seven bits to a byte."""
    stream = io.BytesIO(data)

    def number() -> int:
        value = shift = 0
        while (byte := stream.read(1)[0]) & 0x80:
            value, shift = value | (byte & 0x7F) << shift, shift + 7
        return value | byte << shift

    while stream.tell() < len(data):
        yield number(), stream.read(number())


def _wide_text(data: bytes, start: int) -> tuple[str, int]:
    """A text of the binary format, and where it ends. A length of -1 stands for none."""
    end = start + 4 + 2 * max(struct.unpack_from("<i", data, start)[0], 0)
    return data[start + 4 : end].decode("utf-16-le"), end


def _xls(path: Path, name: str) -> SheetMarks:
    import xlrd  # type: ignore[import-untyped, unused-ignore]

    marks = SheetMarks()
    try:
        with xlrd.open_workbook(path, logfile=io.StringIO(), formatting_info=True, on_demand=True) as book:
            sheet = book.sheet_by_name(name)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError) as error:
        raise ValueError(error) from None
    for row in range(sheet.nrows):
        for column, kind in enumerate(sheet.row_types(row)):
            if kind == xlrd.XL_CELL_ERROR:
                marks.add_error(row, column, _ERROR_CODES.get(sheet.cell_value(row, column), _OTHER_ERROR))
    marks.merged = [(range(top, bottom), range(left, right)) for top, bottom, left, right in sheet.merged_cells]
    marks.hidden_rows = [range(row, row + 1) for row, details in sheet.rowinfo_map.items() if details.hidden]
    return marks
