"""Empty cells of features, filled with what the training features alone say. No label has any part in it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.exceptions import InputError
from verifier.tables.categories import value_text
from verifier.tables.numbers import array_numbers, is_number, row_place, to_array
from verifier.tables.table import Table
from verifier.tables.text import count, fold, quote

BLANK = "(blank)"
"""The category of an empty cell. A cell that holds this text is in it too."""


def flag_name(column: str) -> str:
    return f"{column} {BLANK}"


def median(values: NDArray[np.float64]) -> float:
    """Midway between the middle two as decimals. Adding copies of it to the values leaves it as it is."""
    middle = [(len(values) - 1) // 2, len(values) // 2]
    return float(sum(Fraction(repr(value)) for value in np.partition(values, middle)[middle].tolist()) / 2)


@dataclass(frozen=True)
class Fill:
    """`blanks` counts the empty training cells of every column, in order. `medians` has every column of numbers.

    A column of numbers that has a blank in training is followed by its flag, which is 1 where it was blank.
    """

    blanks: Mapping[str, int]
    medians: Mapping[str, float]

    @classmethod
    def learn(cls, columns: Mapping[str, Any], categorical: Collection[str], what: str) -> Fill:
        blanks, medians = {}, {}
        for name, column in columns.items():
            cells, blank = _cells(column, what)
            if blank.all():
                raise InputError(f"{what}, column {quote(name)} has no values to fill it from. Leave it out.")
            if name not in categorical and (cells.dtype.kind in "biuf" or all(map(is_number, cells[~blank]))):
                numbers = array_numbers(np.where(blank, 0, cells), row_place(what, name))
                medians[name] = median(numbers.values[~blank])
            elif cells.dtype == object:
                blank = blank | np.array([isinstance(cell, str) and cell == BLANK for cell in cells])
            blanks[name] = int(blank.sum())
        found, taken = cls(blanks, medians), set(map(fold, columns))
        for flag, name in found.flags.items():
            if fold(flag) in taken:
                raise InputError(
                    f"{what} has a column {quote(flag)}, the name of the flag of {quote(name)}. Rename it."
                )
        return found

    @property
    def flags(self) -> dict[str, str]:
        """The column that each flag is about."""
        return {flag_name(name): name for name in self.medians if self.blanks[name]}

    def apply(self, columns: Sequence[Any], what: str) -> dict[str, Any]:
        """Columns in the order of `blanks`, filled and with their flags. One without a blank is not copied."""
        filled = {}
        for name, column in zip(self.blanks, columns, strict=True):
            cells, blank = _cells(column, what)
            filled[name] = column
            if blank.any():
                stays = name in self.medians and cells.dtype == np.float64
                filled[name] = cells.copy() if stays else np.array(pd.Series(cells).tolist(), dtype=object)
                filled[name][blank] = self.medians.get(name, BLANK)
            if name in self.medians and self.blanks[name]:
                filled[flag_name(name)] = blank
        return filled

    def made_up(self, columns: Sequence[Any], filled: Mapping[str, Any]) -> tuple[str, ...]:
        """The columns in which `apply` put a median with no flag, which the model takes for a real value."""
        return tuple(
            name
            for name, column in zip(self.blanks, columns, strict=True)
            if name in self.medians and not self.blanks[name] and filled[name] is not column
        )

    def numbers(self, table: Table, name: str) -> NDArray[np.float64]:
        """A file's column of numbers, or a flag, as the model sees it."""
        if name in self.flags:
            return table.missing(self.flags[name]).astype(float)
        return np.nan_to_num(table.numbers(name, allow_empty=True), nan=self.medians[name])

    def in_words(self, blanks: Mapping[str, int]) -> str:
        """What so many blanks in each column became."""

        def filling(name: str) -> str:
            if name not in self.medians:
                return f"as the category {quote(BLANK)}"
            flag = "and a flag" if self.blanks[name] else "and no flag, since training has no blank there"
            return f"with the training median, {value_text(self.medians[name])}, {flag}"

        return "; ".join(
            f"{count(cells, 'cell')} of {quote(name)} {filling(name)}" for name, cells in blanks.items() if cells
        )


def count_blanks(table: Table, names: Sequence[str]) -> None:
    """Adds a chunk's empty cells to those of its file, unless its rows were counted before."""
    source = table.source
    new = table.positions > source.filled_through
    source.filled.update({name: int((table.missing(name) & new).sum()) for name in names})
    source.filled_through = int(table.positions.max(initial=source.filled_through))


def _cells(column: Any, what: str) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    cells = to_array(column, what)
    blank = np.asarray(pd.isna(cells))
    if cells.dtype.kind in "OU":
        blank = blank | np.array([isinstance(cell, str) and not cell.strip() for cell in cells], dtype=bool)
    return cells, blank
