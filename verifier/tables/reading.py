"""Reads a file of any supported format as a `Table`, whole or in chunks."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from verifier.exceptions import InputError
from verifier.tables.container import is_saved_model
from verifier.tables.delimited import OPENERS, delimited_blocks
from verifier.tables.source import MAX_FILE_BYTES, Block, Column, ReadOptions, Source
from verifier.tables.spelling import flags, stored_bytes
from verifier.tables.statistical import FORMATS, arff_blocks, statistical_blocks
from verifier.tables.stray_rows import Sums, refuse_stray_rows, refuse_totals
from verifier.tables.table import Table, marked_missing
from verifier.tables.text import quote

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_PARQUET = {".parquet", ".pq"}
_OTHER_FORMATS = {
    *(".json", ".jsonl", ".xml", ".html", ".zip", ".7z", ".pdf", ".docx", ".numbers", ".db", ".sqlite"),
    *(".rds", ".rda", ".rdata", ".mat", ".pkl", ".npy", ".npz", ".h5", ".feather", ".arrow", ".orc", ".sas7bcat"),
}
_PADDING = " \t\r\n\0\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"


def read_table(path: Path | str, options: ReadOptions | None = None, *, expect: Iterable[str | None] = ()) -> Table:
    """The whole file, which must have a data row.

    `expect` lists column names that the file should have (None is skipped). They single out the sheet, the separator
    and the header below a title; one that is absent is no error here.
    """
    parts: list[Table] = []
    for part in _tables(Path(path), options, expect, whole=True):
        part.source.check_size(int(part.positions[-1]), len(part.columns))
        parts.append(part)
    table = joined(parts)
    refuse_totals(table)
    for text in table.source.options.na:
        if not any(marked_missing(column, [text], table.source).any() for column in table.columns):
            table.source.note(f"{table.source.name}: --na {quote(text)} matches no cell.")
    return table


def read_chunks(
    path: Path | str, options: ReadOptions | None = None, *, expect: Iterable[str | None] = (), rows: int = 100_000
) -> Iterator[Table]:
    """The file as tables of `rows` rows, the last one shorter. Memory and limits do not depend on a text file's length.

    The chunks share one `source`. `Table.ids` sees only its own chunk; `SeenIds` looks across them.
    """
    sums = Sums()
    latest: list[Table] = []
    for chunk in _in_chunks(_tables(Path(path), options, expect, whole=False), rows):
        if len(latest) == 2:
            sums.add(latest.pop(0))
        if latest:
            yield latest[-1]
        latest.append(chunk)
    refuse_totals(joined(latest), sums)
    yield latest[-1]


def _in_chunks(parts: Iterable[Table], rows: int) -> Iterator[Table]:
    waiting: list[Table] = []
    for part in parts:
        waiting.append(part)
        if (total := sum(map(len, waiting))) > rows:
            table = joined(waiting)
            ends = range(rows, total, rows)
            yield from (table.take(np.arange(end - rows, end)) for end in ends)
            waiting = [table.take(np.arange(ends[-1], total))]
    yield joined(waiting)


def _tables(path: Path, options: ReadOptions | None, expect: Iterable[str | None], *, whole: bool) -> Iterator[Table]:
    source = Source(str(path), options or ReadOptions(), tuple(name for name in expect if name), path=path)
    seen = 0
    try:
        for block in _blocks(path, source, whole):
            table = _without_blank_rows(block, source, seen)
            refuse_stray_rows(table)
            seen += len(table)
            if len(table):
                yield table
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}. Check the path and the file.") from None
    if not seen:
        raise InputError(f"{source.name} has no rows below its column names. Give one row a case.")


def _blocks(path: Path, source: Source, whole: bool) -> Iterator[Block]:
    suffix = path.suffix.lower()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name one file; join the parts of a Parquet data set first.")
    if whole and path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(
            f"{path} is larger than {MAX_FILE_BYTES >> 30} GB, the limit for one table. "
            "Keep only the columns that are needed, or split the file."
        )
    if is_saved_model(path):
        raise InputError(f"{path} is a saved model, which stands in for TRAIN alone. Give a table here.")
    if suffix in _OTHER_FORMATS:
        raise InputError(f"{path}: {suffix} files are not supported. Save the table as CSV, Excel or Parquet.")
    if suffix in OPENERS and Path(path.stem).suffix.lower() in {*_WORKBOOKS, *_PARQUET, *FORMATS, ".arff"}:
        raise InputError(f"{path}: only delimited text is read compressed. Unpack the file first.")
    if suffix in FORMATS:
        return statistical_blocks(path, source)
    if suffix == ".arff":
        return arff_blocks(path, source)
    if suffix in _WORKBOOKS:
        from verifier.tables.workbook import workbook_blocks

        return workbook_blocks(path, source)
    if suffix in _PARQUET:
        from verifier.tables.parquet import parquet_blocks

        return parquet_blocks(path, source, whole=whole)
    return delimited_blocks(path, source)


def _without_blank_rows(block: Block, source: Source, seen: int) -> Table:
    columns = [_trimmed(column) for column in block.columns]
    blank = np.ones(len(block.rows), dtype=bool)
    for column in columns:
        blank &= flags(pc.equal(column.cells, ""))
        if not blank.any():
            break
    table = Table(source, columns, block.rows, seen + np.cumsum(~blank))
    return table.take(~blank) if blank.any() else table


def _trimmed(column: Column) -> Column:
    # As signed bytes, all padding characters are at or below the space.
    if all(data.min() > ord(" ") for data in stored_bytes(column.cells)):
        return column
    return replace(column, cells=pc.utf8_trim(column.cells, _PADDING))


def joined(parts: list[Table]) -> Table:
    """Parts of one file as one table."""
    columns = []
    for pieces in zip(*(part.columns for part in parts), strict=True):
        cells = pa.chunked_array([chunk for piece in pieces for chunk in piece.cells.chunks], pa.string())
        stored = [piece.stored for piece in pieces if piece.stored is not None]
        refusal = next((piece.refusal for piece in pieces if piece.refusal), None)
        all_stored = np.concatenate(stored) if stored else None
        columns.append(replace(pieces[0], cells=cells, stored=all_stored, refusal=refusal))
    rows = np.concatenate([part.rows for part in parts])
    return Table(parts[0].source, columns, rows, np.concatenate([part.positions for part in parts]))
