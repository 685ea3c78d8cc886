"""Small files for the readers' tests."""

import openpyxl

from verifier.tables.reading import read_table
from verifier.tables.source import ReadOptions


def table_of(tmp_path, text, *, name="data.csv", expect=(), **options):
    path = tmp_path / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(path, ReadOptions(**options), expect=expect)


def column_of(tmp_path, cells, **options):
    """A table whose column x has these cells, in a file that gives no hint of its decimal mark."""
    return table_of(tmp_path, "id;x\n" + "".join(f"r{row};{cell}\n" for row, cell in enumerate(cells)), **options)


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path
