"""Arrays of floats, each standing for an exact number."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Numbers:
    """Finite, C-contiguous numbers. Each float means the shortest decimal that prints it.

    `fractions` is set only if the input held `Fraction` or `Decimal` objects. It then has the exact value of every
    cell, and `values` has the nearest floats. `values` may be the caller's own array, and may be read-only.
    """

    values: Floats
    fractions: NDArray[np.object_] | None = None

    @property
    def comparable(self) -> NDArray[Any]:
        """Entries that compare with each other, and with 0, as the exact numbers do."""
        return self.values if self.fractions is None else self.fractions

    def as_fractions(self) -> NDArray[np.object_]:
        """The exact value of every cell."""
        if self.fractions is not None:
            return self.fractions
        exact = [Fraction(repr(value)) for value in self.values.ravel().tolist()]
        return np.array(exact, dtype=object).reshape(self.values.shape)

    def only(self, kept: Mask) -> "Numbers":
        """With 0 in every other place."""
        fractions = None if self.fractions is None else np.where(kept, self.fractions, np.array(Fraction(0)))
        return Numbers(np.where(kept, self.values, 0.0), fractions)


def take(numbers: Numbers, index: Any) -> Numbers:
    """The same part of the floats and of their exact values."""
    values = np.ascontiguousarray(numbers.values[index])
    return Numbers(values, None if numbers.fractions is None else numbers.fractions[index])


def take_columns(numbers: Numbers, columns: Any) -> Numbers:
    """Increasing `columns` of a matrix, without a copy if that is all of them."""
    if len(columns) == numbers.values.shape[1]:
        return numbers
    values = numbers.values.take(columns, axis=1)
    return Numbers(values, None if numbers.fractions is None else numbers.fractions[:, columns])
