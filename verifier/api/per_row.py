"""Arguments that give one value for each training row."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.core.arithmetic.numbers import Numbers
from verifier.exceptions import InputError
from verifier.tables.categories import value_text
from verifier.tables.numbers import to_numbers, to_vector
from verifier.tables.text import quote


@dataclass(frozen=True)
class Rows:
    """The rows of a table, against which per-row arguments are checked. They are matched by position."""

    count: int
    index: pd.Index[Any] | None = None
    table: str = "training rows"

    @classmethod
    def of(cls, data: object, count: int, table: str = "training rows") -> Rows:
        labelled = isinstance(data, pd.DataFrame | pd.Series) and len(data) == count
        return cls(count, data.index if labelled else None, table)  # type: ignore[attr-defined]

    def check(self, data: object, what: str) -> None:
        length = len(data) if isinstance(data, pd.Series) else len(to_vector(data, what))
        if length != self.count:
            raise InputError(f"{what} has {length:,} values for {self.count:,} {self.table}. Give one for each row.")
        if not isinstance(data, pd.Series | pd.DataFrame) or self.index is None or data.index.equals(self.index):
            return
        if self.index.is_unique and data.index.is_unique and data.index.isin(self.index).all():
            raise InputError(
                f"{what} has the index of the {self.table} in another order, and rows are matched by position. "
                "Reorder it with .loc[X.index], or pass .to_numpy() if the positions are right."
            )

    def numbers(self, data: object, what: str) -> Numbers:
        self.check(data, what)
        return to_numbers(data, what)

    def mask(self, data: object, what: str) -> NDArray[np.bool_]:
        """True or false for each row; None means every row."""
        if data is None:
            return np.ones(self.count, dtype=bool)
        if isinstance(data, str) or callable(data):
            raise InputError(f"{what} is {quote(data)}. Give one true or false for each row, as in X['age'] >= 40.")
        values = self.numbers(data, what).values
        if (other := (values != 0) & (values != 1)).any():
            row = int(other.argmax())
            raise InputError(f"{what}, row {row} (from 0): {values[row]:g} is neither true nor false. Give a mask.")
        return np.asarray(values == 1)

    def ids(self, given: object) -> pd.Index[Any]:
        """The given ids, or else a frame's index, or else positions from 0. They are shown as text."""
        if given is None:
            return pd.RangeIndex(self.count) if self.index is None else self.index.to_flat_index()
        self.check(given, "ids")
        return pd.Index(given if isinstance(given, pd.Series | pd.Index) else to_vector(given, "ids"), copy=True)


def id_texts(ids: pd.Index[Any]) -> pd.Series[str]:
    plain = pd.api.types.is_integer_dtype(ids) or pd.api.types.is_string_dtype(ids)
    return pd.Series(ids.astype(str) if plain else [value_text(value) for value in ids], dtype=str)
