"""Small files for the readers' tests."""

import zipfile

import openpyxl

from verifier.tables.reading import read_table
from verifier.tables.source import ReadOptions

_ODF = "urn:oasis:names:tc:opendocument:xmlns"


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


def save_ods(path, rows):
    """One sheet from the XML of its rows, as LibreOffice writes them."""
    prefixes = " ".join(f'xmlns:{name}="{_ODF}:{name}:1.0"' for name in ("office", "table", "text"))
    calc = 'xmlns:calcext="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", f'<manifest:manifest xmlns:manifest="{_ODF}:manifest:1.0"/>')
        archive.writestr(
            "content.xml",
            f"<office:document-content {prefixes} {calc}><office:body><office:spreadsheet>"
            f'<table:table table:name="Loans">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path
