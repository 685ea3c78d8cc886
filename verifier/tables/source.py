"""What the readers of each file format share: the user's options, the limits and the raw cells they yield."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from verifier.exceptions import InputError

MAX_COLUMNS = 20_000
MAX_FILE_CELLS = 500_000_000
MAX_FILE_BYTES = 8 * 2**30

DecimalMark = Literal["point", "comma"]
Kind = Literal["category", "date", "time of day", "duration"]


def sha256_of(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path} is not a regular file, so its SHA-256 cannot be taken. Save the table to a file.")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. `na` lists texts that mean "missing"; no text does by default.

    `separator` is one character, "tab" or "space". `names` are the column names of a file that has no header.
    `value_labels` says what to read from a Stata or SPSS column whose codes have labels.
    """

    encoding: str = "utf-8"
    sheet: str | None = None
    decimal: DecimalMark | None = None
    na: tuple[str, ...] = ()
    separator: str | None = None
    names: tuple[str, ...] = ()
    value_labels: Literal["labels", "codes"] | None = None


@dataclass
class Source:
    """One file being read. Its chunks share this, so they read numbers alike and each note is made once.

    `expect` holds column names that the file should have. They single out the sheet, the separator and the header.
    """

    name: str
    options: ReadOptions
    expect: tuple[str, ...] = ()
    header: tuple[str, ...] = ()
    comma_separated: bool = False
    marks: dict[str, DecimalMark] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    path: Path = field(kw_only=True)
    sha256: str | None = field(default=None, kw_only=True)
    """Of the file that was read, for a table that is kept in a saved model. `path` is then that model's."""
    filled: Counter[str] = field(default_factory=Counter, kw_only=True)
    """How many empty cells of each feature were filled, in the rows up to the position `filled_through`."""
    filled_through: int = field(default=0, kw_only=True)

    def digest(self) -> str:
        return self.sha256 or sha256_of(self.path)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def row_error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.name}, row {row}: {message}")

    def check_size(self, rows: int, columns: int) -> None:
        if columns > MAX_COLUMNS:
            raise InputError(
                f"{self.name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
                "Put one case in each row, and keep only the columns that are needed."
            )
        if rows * columns > MAX_FILE_CELLS:
            raise InputError(
                f"{self.name} has more than {MAX_FILE_CELLS:,} cells, the limit for one table. "
                "Keep only the columns that are needed, or split the file."
            )


@dataclass(frozen=True)
class Column:
    """Cells as text. `stored` marks those that the file held as numbers, spelled with a point.

    `kind` is what the file declares the cells to be, if that is neither numbers nor text. A column with a `refusal`
    cannot be used; the text continues a sentence that begins with the column's name. `value_labels` has the
    label that stands in for each code, in the order of the codes.
    """

    cells: pa.ChunkedArray
    stored: NDArray[np.bool_] | None = None
    kind: Kind | None = None
    refusal: str | None = None
    float_bits: int = 64
    value_labels: dict[str, str] = field(default_factory=dict)

    def as_stored(self, number: float) -> float:
        """What this column would hold for the number: a 32-bit float has no 0.1. One out of its range stays."""
        with np.errstate(over="ignore"):
            nearest = float(np.array(number, f"float{self.float_bits}"))
        return nearest if 0 < abs(nearest) < np.inf else number

    def take(self, positions: NDArray[np.intp]) -> "Column":
        stored = None if self.stored is None else self.stored[positions]
        return replace(self, cells=self.cells.take(positions), stored=stored)


@dataclass(frozen=True)
class Block:
    """Consecutive rows below the header, with the row numbers that a spreadsheet would show."""

    columns: list[Column]
    rows: NDArray[np.intp]
