"""Splits UTF-8 text into records and cells. Arrow's CSV reader is the parser."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from verifier.tables.source import Source

SPACES = " "
THREAD_BYTES = 2**21

# Arrow takes one ASCII character as the separator. This one stands in for any other.
_STAND_IN = "\x1f"
_QUOTED = rb'("[^"]*+(?:""[^"]*+)*+(?:"|\Z))'


@dataclass(frozen=True)
class Records:
    """Records with the same number of cells. `places` counts all records of the text from 0."""

    cells: pa.Table
    places: NDArray[np.intp]


def parse(text: bytes, separator: str, width: int, source: Source) -> list[Records]:
    """The text's records, grouped by their number of cells. Those with `width` cells, and empty lines, come first."""
    delimiter = separator if separator.isascii() else _STAND_IN
    others: dict[int, list[tuple[int, str]]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        others.setdefault(row.actual_columns, []).append((row.number - 1, row.text))
        return "skip"

    def read(data: bytes, columns: int) -> pa.Table:
        source.check_size(0, columns)
        has_quotes = b'"' in data
        # Threads cannot number the rows that do not fit, and may split a \r\n inside quotes.
        if len(data) > THREAD_BYTES and not (has_quotes and b"\r" in data):
            with suppress(pa.ArrowInvalid):
                return _read(data, columns, delimiter, has_quotes, None)
        return _read(data, columns, delimiter, has_quotes, set_aside)

    regular = read(_plainly_separated(text, separator, delimiter), width)
    groups = [
        Records(read("".join(f"{line}\n" for _, line in rows).encode(), columns), np.array([n - 1 for n, _ in rows]))
        for columns, rows in list(others.items())
    ]
    places = np.arange(len(regular) + sum(len(group.places) for group in groups))
    if groups:
        places = np.delete(places, np.concatenate([group.places for group in groups]))
    return [Records(regular, places), *groups]


def _read(
    data: bytes,
    columns: int,
    delimiter: str,
    has_quotes: bool,
    set_aside: Callable[[pyarrow.csv.InvalidRow], str] | None,
) -> pa.Table:
    """Without `set_aside`, a row of another width is an error, and threads share the work."""
    names = list(map(str, range(columns)))
    # A copy that Arrow owns: its threads may release their input while Python exits, which would abort it.
    copy = pa.allocate_buffer(len(data) + 1)
    with pa.FixedSizeBufferWriter(copy) as writer:
        writer.write(b"\n")  # Keeps Arrow from taking the start of the first cell for a byte-order mark.
        writer.write(data)
    table = pyarrow.csv.read_csv(
        pa.BufferReader(copy),
        pyarrow.csv.ReadOptions(
            column_names=names, block_size=len(copy) + 1 if set_aside else THREAD_BYTES, use_threads=not set_aside
        ),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter, newlines_in_values=has_quotes, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return table.slice(1)


def as_lists(groups: Sequence[Records]) -> list[list[str]]:
    """Each record's cells, in the order of the text."""
    by_place = {
        place: list(cells)
        for group in groups
        for place, *cells in zip(group.places.tolist(), *group.cells.to_pydict().values(), strict=True)
    }
    return [by_place[place] for place in range(len(by_place))]


def _plainly_separated(text: bytes, separator: str, delimiter: str) -> bytes:
    """The text with one delimiter between cells, and no space before the quote that opens a cell."""
    if separator == delimiter != SPACES and not (b'"' in text and b' "' in text):
        return text
    mark = separator.encode()
    opening = rb"(?<![^ \t\r\n])" if separator == SPACES else rb"(?<![^%b\r\n]) *" % re.escape(mark[-1:])
    parts = re.split(opening + _QUOTED, text)
    if separator == SPACES:
        parts[0] = parts[0].lstrip(b" \t")
        parts[::2] = [re.sub(rb" (?=[\r\n])|(?<=[\r\n]) ", b"", re.sub(rb"[ \t]+", b" ", part)) for part in parts[::2]]
    else:
        parts[::2] = [part.replace(mark, delimiter.encode()) for part in parts[::2]]
    return b"".join(parts)
