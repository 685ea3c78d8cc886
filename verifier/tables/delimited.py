"""CSV and TSV, a block at a time. Arrow parses regular blocks; the `csv` module parses and explains the others."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from verifier.exceptions import InputError
from verifier.tables.header import HEAD_ROWS, adopt_header, locate_header
from verifier.tables.source import Block, Column, Source, text_column
from verifier.tables.text import count, quote

BLOCK_CHARACTERS = 2**24
MAX_LINE_CHARACTERS = 2**22

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_OPENERS: dict[str, Callable[..., IO[str]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def delimited_blocks(path: Path, source: Source) -> Iterator[Block]:
    """The file's rows below its header. A row number counts records, as a spreadsheet does."""
    encoding = source.options.encoding
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"--encoding {quote(encoding)} is not known. Use a name such as cp1252 or utf-16.") from None
    try:
        # Undecodable bytes come through as surrogates, so that the message can give their row.
        with _OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding=encoding, errors="surrogateescape") as stream:
            yield from _Reader(stream, source).blocks()
    except UnicodeError:
        raise InputError(f"{source.name}: {_not_text(encoding)}") from None
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile) as error:
        raise InputError(f"{source.name} cannot be unpacked ({error}). Download or compress it again.") from None


def _not_text(encoding: str) -> str:
    return (
        f"this is not {encoding} text. Save the file as CSV UTF-8, or name its encoding, such as --encoding cp1252 "
        "(Windows) or --encoding utf-16. A workbook, Parquet or gzip file needs its usual extension."
    )


class _Reader:
    def __init__(self, stream: IO[str], source: Source) -> None:
        self.stream = stream
        self.source = source
        self.separator = ","
        self.row = 0  # The number of the last row read.

    def blocks(self) -> Iterator[Block]:
        lines = list(islice(self._lines(), HEAD_ROWS))
        if lines:
            lines[0] = lines[0].removeprefix("\ufeff")
        self._encode("".join(lines))
        declared = _SEPARATOR_LINE.fullmatch(lines[0]) if lines else None
        if declared:
            lines[0] = "\n"
        self.separator = declared[1] if declared else max(_SEPARATORS, key=lambda mark: self._fit(lines, mark))
        self.source.comma_separated = self.separator == ","
        head = _loose_records(lines, self.separator)
        header_row = adopt_header(self.source, head, locate_header(head, self.source.expect))
        unread = iter(lines)
        for _ in islice(self._records(chain(unread, self._lines())), header_row):
            pass
        text = "".join(unread)
        while text := text + self.stream.read(BLOCK_CHARACTERS) + next(self._lines(), ""):
            text = text if text.endswith("\n") else text + "\n"
            yield self._regular_block(text) or self._irregular_block(text)
            text = ""

    def _lines(self) -> Iterator[str]:
        while line := self.stream.readline(MAX_LINE_CHARACTERS):
            if len(line) == MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{self.source.name} has a line of more than {MAX_LINE_CHARACTERS:,} characters, the limit. "
                    "Save it as a table with one case a line."
                )
            yield line

    def _encode(self, text: str) -> bytes:
        try:
            return text.encode()
        except UnicodeEncodeError as error:
            row = self.row + text.count("\n", 0, error.start) + 1
            raise self.source.row_error(row, _not_text(self.source.options.encoding)) from None

    def _fit(self, lines: list[str], separator: str) -> tuple[int, int, int]:
        """How well a separator explains the first lines: expected names found, rows as wide as the header, width."""
        head = _loose_records(lines, separator)
        header = locate_header(head, self.source.expect)
        if header is None:
            return 0, 0, 0
        width = len(head[header.position])
        return header.matches, sum(len(row) == width > 1 for row in head), width

    def _regular_block(self, text: str) -> Block | None:
        """The block, if each of its lines is one full row and no quote follows a space."""
        data = self._encode(text)
        names = [str(position) for position in range(len(self.source.header))]
        if '"' in text and (f'{self.separator} "' in text or '  "' in text or '\n "' in text or text.startswith(' "')):
            return None
        try:
            table = pyarrow.csv.read_csv(
                _arrow_copy(data),
                pyarrow.csv.ReadOptions(column_names=names, block_size=MAX_LINE_CHARACTERS),
                pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        if len(table) != data.count(b"\n") or any("\n" in chunk[-1].as_py() for chunk in _last_cells(table)):
            return None
        first, self.row = self.row + 1, self.row + len(table)
        return Block([Column(cells) for cells in table.columns], np.arange(first, self.row + 1))

    def _irregular_block(self, text: str) -> Block:
        """Parses the block row by row, reading on in the file if its last row is not finished."""
        width = len(self.source.header)
        named = max(position + 1 for position, name in enumerate(self.source.header) if name)
        lines = io.StringIO(text)
        rows, numbers = [], []
        for cells in self._records(chain(lines, self._lines())):
            if named <= len(cells) and not "".join(cells[width:]).strip():
                rows.append(cells[:width] + [""] * (width - len(cells)))
                numbers.append(self.row)
            elif "".join(cells).strip():
                raise self._ragged(cells, named)
            if lines.tell() == len(text):
                break
        columns = zip(*rows, strict=True) if rows else [()] * width
        return Block([text_column(cells) for cells in columns], np.array(numbers, dtype=np.intp))

    def _records(self, lines: Iterator[str]) -> Iterator[list[str]]:
        taken: list[str] = []

        def remembered() -> Iterator[str]:
            for line in lines:
                taken.append(line)
                yield line

        try:
            for cells in csv.reader(remembered(), delimiter=self.separator, skipinitialspace=True):
                if len(taken) > 1 or (cells and cells[-1].endswith("\n")):
                    # A stray quote would swallow the rows after it, so a cell of several lines must be well formed.
                    self._encode("".join(taken))
                    next(csv.reader(taken, delimiter=self.separator, skipinitialspace=True, strict=True))
                taken.clear()
                self.row += 1
                yield cells
        except csv.Error:
            raise self.source.row_error(
                self.row + 1,
                f'a quote (") is not closed, or a cell has more than {csv.field_size_limit():,} characters. '
                'Close the quote, and write a quote inside a cell as "".',
            ) from None

    def _ragged(self, cells: list[str], width: int) -> InputError:
        remedy = (
            f"Put quotes around any cell that holds {quote(self.separator)}, such as a number with a comma."
            if len(cells) > width
            else "Complete the row, or remove it if it is a note or a total."
        )
        line = quote(self.separator.join(cells))
        return self.source.row_error(
            self.row, f"{line} has {count(len(cells), 'cell')}, but the header has {width}. {remedy}"
        )


def _arrow_copy(data: bytes) -> pa.BufferReader:
    """Arrow's threads may release their input late. If Python owned it and were exiting, that would abort it."""
    copy = pa.BufferOutputStream()
    copy.write(data)
    return pa.BufferReader(copy.getvalue())


def _last_cells(table: pa.Table) -> list[pa.Array]:
    """The last column's pieces. A quote left open at the end of a piece shows as a line break in its last cell."""
    return [chunk for chunk in table.columns[-1].chunks if len(chunk)]


def _loose_records(lines: list[str], separator: str) -> list[list[str]]:
    """As many records as can be parsed, for guessing the layout."""
    records: list[list[str]] = []
    try:
        records.extend(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return records
    return records
