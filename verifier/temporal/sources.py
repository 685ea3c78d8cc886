"""A user's table, from a data frame or from a file, behind one interface whose messages name the right row."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.exceptions import InputError
from verifier.tables.encoding import find_column
from verifier.tables.numbers import Place
from verifier.tables.table import Table
from verifier.tables.text import quote
from verifier.temporal.rows import UNKNOWN, Codes


class ColumnSource(ABC):
    name: str
    names: tuple[str, ...]
    left_out = 0  # rows of the user's table that are not here
    whole: "ColumnSource | None" = None  # the user's table, if this has only some of its rows
    notes: tuple[str, ...] = ()

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def row_name(self, row: int) -> str: ...

    @abstractmethod
    def find(self, name: object) -> str:
        """The table's own spelling of a column name."""

    @abstractmethod
    def numbers(self, name: str) -> NDArray[np.float64]:
        """A column as floats, NaN where missing."""

    @abstractmethod
    def _factorize(self, name: object) -> tuple[Codes, "pd.Series[Any]"]: ...

    def require_same_coding(self, names: Sequence[str]) -> None:  # noqa: B027 - only files have value labels
        """Refuses columns of answers if one gives a code's label where another gives the code."""

    def place(self, row: int, column: object = None) -> str:
        return f"{self.name}, {self.row_name(row)}" + ("" if column is None else f", column {quote(column)}")

    def first_place(self, codes: Codes, column: object = None) -> Place:
        """Names the first cell that has a given code."""
        return lambda code: self.place(int((codes == code).argmax()), column)

    def distinct(self, name: object, *, blanks: bool = False) -> tuple[Codes, "pd.Series[Any]"]:
        """Each row's code and the values that the codes stand for. A blank is UNKNOWN if allowed, else an error."""
        codes, values = self._factorize(name)
        if values.dtype.kind == "O" and (blank := (values.astype(str).str.strip() == "").to_numpy()).any():
            codes = np.append(np.where(blank, UNKNOWN, np.cumsum(~blank) - 1), UNKNOWN)[codes]
            values = values[~blank].reset_index(drop=True)
        if not blanks and codes.min(initial=0) == UNKNOWN:
            row = int(codes.argmin())
            raise InputError(f"{self.place(row, name)}: the value is missing. Fill it in, or leave the row out.")
        return codes, values


class FrameSource(ColumnSource):
    def __init__(self, frame: pd.DataFrame, name: str) -> None:
        self.name, self.names = name, tuple(map(str, frame.columns))
        self._frame = frame.copy(deep=False)

    def __len__(self) -> int:
        return len(self._frame)

    def row_name(self, row: int) -> str:
        return f"row {row} (from 0)"

    def find(self, name: object) -> str:
        return self.names[find_column(list(self.names), str(name), self.name)]

    def numbers(self, name: str) -> NDArray[np.float64]:
        column = self._column(name)
        try:
            return column.to_numpy(dtype=np.float64, na_value=np.nan)
        except (TypeError, ValueError):
            row = int((pd.to_numeric(column, errors="coerce").isna() & column.notna()).to_numpy().argmax())
            raise InputError(
                f"{self.place(row, name)}: {quote(column.iloc[row])} is not a number. Correct it."
            ) from None

    def _factorize(self, name: object) -> tuple[Codes, "pd.Series[Any]"]:
        column = self._column(name)
        try:
            codes, index = pd.factorize(column)
        except TypeError:
            raise InputError(f"{self.name}, column {quote(name)}: a cell holds several values. Give one.") from None
        return codes, pd.Series(index.tolist() if isinstance(index, pd.CategoricalIndex) else index)

    def _column(self, name: object) -> "pd.Series[Any]":
        return self._frame.iloc[:, self.names.index(self.find(name))]


class FileSource(ColumnSource):
    """Every cell is the text that was typed, so that an id or a date is never retyped."""

    def __init__(self, table: Table, whole: Table | None = None) -> None:
        if whole is not None:
            self.whole, self.left_out = FileSource(whole), len(whole) - len(table)
        self.name, self.names, self._table = table.source.name, table.names, table

    def __len__(self) -> int:
        return len(self._table)

    def row_name(self, row: int) -> str:
        return f"row {self._table.rows[row]}"

    def find(self, name: object) -> str:
        return self._table.find(str(name))

    def numbers(self, name: str) -> NDArray[np.float64]:
        return self._table.numbers(name, allow_empty=True)

    def require_same_coding(self, names: Sequence[str]) -> None:
        labelled = {code: name for name in names for code in self._table.column(name).value_labels}
        for name in names if labelled else ():
            bare = set(self._table.distinct(name, allow_empty=True)[1]) - {
                *self._table.column(name).value_labels.values()
            }
            if code := min(bare & labelled.keys(), default=""):
                raise InputError(
                    f"{self._table.title(name)} has no label for the code {code}, and {quote(labelled[code])} has "
                    "one, so equal answers would differ. Use --value-labels codes, or label the columns alike."
                )

    def _factorize(self, name: object) -> tuple[Codes, "pd.Series[Any]"]:
        codes, values = self._table.distinct(str(name), allow_empty=True)
        return codes, pd.Series(values, dtype=str)


def to_source(data: object, name: str) -> ColumnSource:
    """A pandas frame, or anything that converts to one. Named index levels count as columns."""
    if isinstance(data, ColumnSource):
        return data
    if not isinstance(data, pd.DataFrame) and hasattr(data, "to_pandas"):
        data = data.to_pandas()
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"{name} is a {type(data).__name__}. Give a data frame.")
    levels = [level for level in data.index.names if level is not None and level not in data.columns]
    return FrameSource(data.reset_index(level=levels) if levels else data, name)
