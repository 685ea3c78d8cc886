"""Cells that hold no plain value, in each workbook format."""

import datetime
import struct
import zipfile
from pathlib import Path

import openpyxl
import pytest

from tests.tables.files import save_ods, save_workbook
from verifier import InputError
from verifier.tables.features import training_frame
from verifier.tables.reading import read_table
from verifier.tables.source import ReadOptions


def edited(tmp_path, rows, *, merge=(), hide=()):
    path = save_workbook(tmp_path / "a.xlsx", Notes=[["About"]], Loans=rows)
    book = openpyxl.load_workbook(path)
    for cells in merge:
        book["Loans"].merge_cells(cells)
    for row in hide:
        book["Loans"].row_dimensions[row].hidden = True
    book.save(path)
    return path


def marked_xlsx(tmp_path):
    rows = [["branch", "x", "note"], ["north", 1, "a"], [None, 2, "#N/A"], ["south", 3, "c"]]
    return edited(tmp_path, rows, merge=["A2:A3"], hide=[4])


def ods_cell(text, attributes='office:value-type="string"'):
    return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"


def ods_row(*cells, attributes=""):
    return f"<table:table-row {attributes}>{''.join(cells)}</table:table-row>"


def marked_ods(tmp_path):
    error = 'table:formula="of:=NA()" office:value-type="string" office:string-value="" calcext:value-type="error"'
    merged = 'office:value-type="string" table:number-rows-spanned="2"'
    rows = [
        ods_row(*map(ods_cell, ["branch", "x", "note"])),
        ods_row(ods_cell("north", merged), ods_cell(1), ods_cell("a")),
        ods_row("<table:covered-table-cell/>", ods_cell(2), ods_cell("#N/A", error)),
        ods_row(*map(ods_cell, ["south", 3, "c"]), attributes='table:visibility="filter"'),
        ods_row("<table:table-cell/>", attributes='table:number-rows-repeated="1048000"'),
    ]
    return save_ods(tmp_path / "a.ods", "".join(rows))


def marked_xlsb(tmp_path):
    def record(kind, data=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(data)]) + data

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    def links(kind, target):
        return (
            '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship '
            f'Id="rId1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}" '
            f'Target="{target}"/></Relationships>'
        )

    sheet = record(129) + record(148, struct.pack("<4I", 0, 3, 0, 2)) + record(145)
    for row, cells in enumerate([["branch", "x", "note"], ["north", "1", "a"], ["", "2", 42], ["south", "3", "c"]]):
        sheet += record(0, struct.pack("<IIHBBBI", row, 0, 300, 0, 0x10 * (row == 3), 0, 0))
        for column, cell in enumerate(cells):
            place = struct.pack("<II", column, 0)
            sheet += record(3, place + b"\x2a") if cell == 42 else record(6, place + wide(cell)) if cell else b""
    sheet += record(146) + record(176, struct.pack("<4I", 1, 2, 0, 0)) + record(130)
    entry = record(156, struct.pack("<II", 0, 1) + wide("rId1") + wide("Loans"))
    with zipfile.ZipFile(tmp_path / "a.xlsb", "w") as archive:
        archive.writestr("_rels/.rels", links("officeDocument", "xl/workbook.bin"))
        archive.writestr("xl/_rels/workbook.bin.rels", links("worksheet", "worksheets/sheet1.bin"))
        archive.writestr("xl/workbook.bin", record(131) + record(143) + entry + record(144) + record(157) + record(132))
        archive.writestr("xl/worksheets/sheet1.bin", sheet)
    return tmp_path / "a.xlsb"


def marked_xls(_):
    return Path(__file__).parent / "cases" / "marks.xls"


@pytest.mark.parametrize("save", [marked_xlsx, marked_ods, marked_xlsb, marked_xls])
def test_merged_cells_errors_and_hidden_rows(tmp_path, save):
    path = save(tmp_path)
    table = read_table(path, expect=["x"])
    assert list(table.records())[1:] == [("north", "1", "a"), ("north", "2", "#N/A"), ("south", "3", "c")]
    assert any("read 1 hidden row too, from row 4" in note for note in table.source.notes)
    with pytest.raises(InputError, match="row 3, column 'note': '#N/A' is a spreadsheet error"):
        table.categories("note", allow_empty=True)
    assert read_table(path, ReadOptions(na=("#N/A",)), expect=["x"]).missing("note").tolist() == [False, True, False]


def test_merges_that_are_only_layout_add_no_cases(tmp_path):
    rows = [["Loans"], ["id", "Amounts"], [None, "x", "y"], ["a", 1, 2], [], ["b", 3, 4]]
    path = edited(tmp_path, rows, merge=["A1:C1", "A2:A3", "B2:C2", "A4:A5", "B4:B5", "C4:C5"])
    assert list(read_table(path, expect=["x", "y"]).records()) == [("id", "x", "y"), ("a", "1", "2"), ("b", "3", "4")]


def test_a_value_merged_across_columns_is_refused_where_it_is_used(tmp_path):
    table = read_table(edited(tmp_path, [["x", "y"], [1, 2], [3]], merge=["A3:B3"]), expect=["x"])
    assert table.numbers("x").tolist() == [1, 3]
    with pytest.raises(InputError, match="row 3, column 'y': the cell is merged with one in another column"):
        table.numbers("y", allow_empty=True)


@pytest.mark.parametrize(
    ("cell", "calculated", "expected"),
    [
        ('<c r="A3"><f>1</f><v>0</v></c>', True, "0"),
        ('<c r="A3"><f>1</f><v>0</v></c>', False, "#UNSAVED!"),
        ('<c r="A3"><f>1</f></c>', True, "#UNSAVED!"),
        ('<c r="A3" t="str"><f>""</f><v></v></c>', True, ""),
        ('<c t="e"><f>1/0</f><v>#DIV/0!</v></c>', True, "#DIV/0!"),
    ],
)
def test_a_formula_gives_only_a_value_that_was_calculated(tmp_path, cell, calculated, expected):
    path = save_workbook(tmp_path / "a.xlsx", Loans=[["x", "y"], [1, 2], [7, 4]])
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as copy:
        for name in source.namelist():
            text = source.read(name).decode().replace('<c r="A3" t="n"><v>7</v></c>', cell)
            copy.writestr(name, text.replace(' fullCalcOnLoad="1"', "") if calculated else text)
    assert read_table(tmp_path / "b.xlsx").cell(1, "x") == expected


def test_a_last_row_of_unsaved_formulas_does_not_vanish(tmp_path):
    xlsx = save_workbook(tmp_path / "a.xlsx", Loans=[["x", "y"], [1, 2], ["=A2", "=B2"]])
    unsaved = '<table:table-cell table:formula="of:=1" table:number-columns-repeated="2"/>'
    rows = ods_row(ods_cell("x"), ods_cell("y")) + ods_row(ods_cell(1), ods_cell(2)) + ods_row(unsaved)
    for path in (xlsx, save_ods(tmp_path / "a.ods", rows)):
        with pytest.raises(InputError, match="row 3, column 'y': the formula has no saved value"):
            read_table(path).text("y", allow_empty=True)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (datetime.date(2024, 1, 31), "'2024-01-31' is a date"),
        (datetime.time(9, 30), "'09:30:00' is a time of day"),
        (datetime.timedelta(hours=36), "'1 days 12:00:00' is a duration"),
    ],
)
def test_dates_times_and_durations_are_features_only_as_categories(tmp_path, cell, message):
    table = read_table(save_workbook(tmp_path / "a.xlsx", Loans=[["x", "y"], [cell, 0], [cell, 1]]))
    with pytest.raises(InputError, match=f"row 2, column 'x': {message}"):
        training_frame(table, ["x"])
    assert list(training_frame(table, ["x"], ["x"])["x"].cat.categories) == [message.split("'")[1]]


def test_an_opendocument_duration_is_no_word(tmp_path):
    rows = ods_row(ods_cell("x")) + ods_row(
        ods_cell("36:00", 'office:value-type="time" office:time-value="PT36H00M00S"')
    )
    with pytest.raises(InputError, match="'1 days 12:00:00' is a duration"):
        training_frame(read_table(save_ods(tmp_path / "a.ods", rows)), ["x"])
