"""Delimited text, a block at a time: its separator, its header, and the rows that do not fit them."""

import bz2
import gzip
import lzma
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from verifier.exceptions import InputError
from verifier.tables.header import HEAD_ROWS, adopt_header, locate_header
from verifier.tables.records import SPACES, Records, as_lists, parse
from verifier.tables.source import Block, Column, Source
from verifier.tables.spelling import flags, may_hold
from verifier.tables.text import count, quote

BLOCK_BYTES = 2**23
MAX_LINE_BYTES = 2**22
OPENERS: dict[str, Callable[..., IO[bytes]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}  # type: ignore[dict-item]

_SEPARATORS = ",;\t|"
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACES, "spaces": SPACES, "comma": ",", "semicolon": ";"}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)
_LINE_END = re.compile(rb"\r\n?|\n")


def delimited_blocks(path: Path, source: Source) -> Iterator[Block]:
    """The file's rows below its header. A row number counts records, as a spreadsheet does."""
    encoding = source.options.encoding
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"--encoding {quote(encoding)} is not known. Use a name such as cp1252 or utf-16.") from None
    try:
        with OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            stream = pa.transcoding_input_stream(pa.PythonFile(file, mode="r"), encoding, "utf-8")
            yield from _Reader(stream, source).blocks()
    except UnicodeError:
        raise InputError(f"{source.name}: {_not_text(encoding)}") from None
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile) as error:
        raise InputError(f"{source.name} cannot be unpacked ({error}). Download or compress it again.") from None


def _not_text(encoding: str) -> str:
    return (
        f"this is not {encoding} text. Save the file as CSV UTF-8, or name its encoding, such as --encoding cp1252 "
        "(Windows) or --encoding utf-16. A file of another format needs its usual extension."
    )


def _separator(text: str, origin: str) -> str:
    mark = _SEPARATOR_NAMES.get(text.lower(), text)
    if len(mark) != 1 or mark in '"\r\n\0' or mark.isalnum():
        raise InputError(f"{origin} {quote(text)} cannot separate cells. Give one sign such as ';', or tab or space.")
    return mark


class _Reader:
    def __init__(self, stream: pa.NativeFile, source: Source) -> None:
        self.stream = stream
        self.source = source
        self.separator = ","
        # The first records, under each separator that is tried.
        self._head = cache(lambda start, separator: as_lists(parse(start, separator, 1, source)))
        self.unread = b""  # The start of a line.
        self.row = 0  # The number of the last row read.

    def blocks(self) -> Iterator[Block]:
        text = self._more(b"")
        while _end_of_head(text) is None and len(longer := self._more(text)) > len(text):
            text = longer
        text = text.removeprefix(BOM_UTF8)
        first_line = _LINE_END.split(text, maxsplit=1)[0]
        if declared := _SEPARATOR_LINE.fullmatch(first_line.decode()):
            text = text[len(first_line) :]
        start = text[: _end_of_head(text)]
        self.separator = _separator(declared[1], f"{self.source.name}: sep=") if declared else self._choose(start)
        self.source.comma_separated = self.separator == ","
        header_row = adopt_header(self.source, self._head(start, self.separator))
        while text:
            groups, rows = self._whole_records(text)
            yield self._block(groups, header_row - self.row, rows)
            self.row += rows
            text = self._more(b"")

    def _more(self, text: bytes) -> bytes:
        """The text and the file's next whole lines, if there are any."""
        lines = b""
        while not lines and (data := self.stream.read(BLOCK_BYTES)):
            data = self.unread + data
            # A last \r may be half of \r\n.
            end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
            lines, self.unread = data[:end], data[end:]
            if len(self.unread) > MAX_LINE_BYTES or (end > MAX_LINE_BYTES and _has_long_line(lines)):
                raise InputError(
                    f"{self.source.name} has a line of more than {MAX_LINE_BYTES:,} bytes, the limit. "
                    "Save it as a table with one case a line."
                )
        if not lines and self.unread:
            lines, self.unread = self.unread + b"\n", b""
        text += lines
        if not lines.isascii():
            try:
                text.decode()
            except UnicodeDecodeError as error:
                row = self.row + len(_LINE_END.findall(text, 0, error.start)) + 1
                raise self.source.row_error(row, _not_text(self.source.options.encoding)) from None
        return text

    def _choose(self, start: bytes) -> str:
        """The user's separator, unless another shows more of the expected names, as in a list that verifier wrote.

        Spaces also occur inside cells, so they count unasked only if nothing else splits the lines and they give the
        names and the width that are expected.
        """
        options = self.source.options
        fits = {mark: self._fit(start, mark) for mark in _SEPARATORS if mark == "," or mark.encode() in start}
        best = max(fits, key=fits.__getitem__)
        matches, _, width = fits[best]
        if options.separator is not None:
            given = _separator(options.separator, "--separator")
            return best if width > 1 and matches > self._fit(start, given)[0] else given
        if width == 1 and not matches:
            matches, full_rows, width = self._fit(start, SPACES)
            filled_lines = sum(bool(line.strip()) for line in start.splitlines())
            if (matches or width == len(options.names)) and full_rows == filled_lines:
                return SPACES
        return best

    def _fit(self, start: bytes, separator: str) -> tuple[int, int, int]:
        """How well a separator explains the first lines: expected names found, rows as wide as the header, width."""
        head = self._head(start, separator)
        header = locate_header(head, self.source.expect)
        if header is None:
            return 0, 0, 0
        width = len(head[header.position])
        return header.matches, sum(len(row) == width > 1 and any(row) for row in head), width

    def _whole_records(self, text: bytes) -> tuple[list[Records], int]:
        """The text's records and their number, reading on in the file while a quote is open."""
        limit = len(text) + MAX_LINE_BYTES
        while True:
            # An added empty line is a record of its own, unless an open quote swallows it.
            ending = b"\r" if text.endswith(b"\r") else b"\n"
            groups = parse(text + ending, self.separator, len(self.source.header), self.source)
            last = sum(len(group.places) for group in groups) - 1
            regular = groups[0]
            if last in regular.places[-1:] and not any(cells[-1].as_py() for cells in regular.cells.columns):
                break
            if len(text) > limit or len(longer := self._more(text)) == len(text):
                raise self._open_quote(min(_misquoted(groups, text), default=last))
            text = longer
        if b'"' in text and (place := min(_misquoted(groups, text), default=None)) is not None:
            raise self._open_quote(place)
        return groups, last

    def _open_quote(self, place: int) -> InputError:
        return self.source.row_error(
            self.row + place + 1, 'a quote (") is not closed. Close it, and write a quote inside a cell as "".'
        )

    def _block(self, groups: list[Records], start: int, end: int) -> Block:
        """The records from `start` to before `end`. Only empty cells and unnamed columns may be extra or lacking."""
        width = len(self.source.header)
        named = max((position + 1 for position, name in enumerate(self.source.header) if name), default=width)
        tables, places, ragged = [], [], []
        for group in groups:
            low, high = np.searchsorted(group.places, [start, end]).tolist()
            columns = group.cells.slice(low, high - low).columns
            for cells in columns if len(columns) < named else columns[width:]:
                if (filled := flags(pc.not_equal(pc.utf8_trim_whitespace(cells), ""))).any():
                    row = low + int(filled.argmax())
                    ragged.append((int(group.places[row]), [each[row].as_py() for each in group.cells.columns]))
            padding = [pa.repeat("", high - low)] * (width - len(columns)) if len(columns) < width else []
            tables.append(pa.table(columns[:width] + padding, names=groups[0].cells.column_names))
            places.append(group.places[low:high])
        if ragged:
            raise self._ragged(*min(ragged), named)
        table, rows = pa.concat_tables(tables), np.concatenate(places) + self.row + 1
        if len(rows) > len(places[0]):
            order = rows.argsort()
            table, rows = table.take(order), rows[order]
        return Block([Column(cells) for cells in table.columns], rows)

    def _ragged(self, place: int, cells: list[str], width: int) -> InputError:
        remedy = (
            f"Put quotes around any cell that holds {quote(self.separator)}, such as a number with a comma."
            if len(cells) > width
            else "Complete the row, or remove it if it is a note or a total."
        )
        line = quote(self.separator.join(cells))
        return self.source.row_error(
            self.row + place + 1, f"{line} has {count(len(cells), 'cell')}, but the header has {width}. {remedy}"
        )


def _end_of_head(text: bytes) -> int | None:
    """Where the lines that may hold the header end. None if the text has fewer."""
    return next((end.end() for number, end in enumerate(_LINE_END.finditer(text), 1) if number == HEAD_ROWS), None)


def _has_long_line(lines: bytes) -> bool:
    start = 0
    while len(lines) - start > MAX_LINE_BYTES:
        end = max(lines.rfind(mark, start, start + MAX_LINE_BYTES + 1) for mark in (b"\n", b"\r"))
        if end < 0:
            return True
        start = end + 1
    return False


def _misquoted(groups: list[Records], text: bytes) -> Iterator[int]:
    """The places of records in which a stray quote swallowed the next lines, at most one for each column.

    A true cell of several lines stands in the text just as a program would quote it.
    """
    for group in groups:
        for cells in filter(lambda cells: may_hold(cells, "\r\n"), group.cells.columns):
            long = flags(pc.match_substring_regex(cells, r"[\r\n]"))
            offset = 0
            for place, cell in zip(group.places[long].tolist(), cells.filter(long).to_pylist(), strict=True):
                offset = text.find(b'"%b"' % cell.replace('"', '""').encode(), offset)
                if offset < 0 and (offset := text.find(b'"%b"' % cell.rstrip(" ").replace('"', '""').encode())) < 0:
                    yield place
                    break
