"""Exact arrays: integer numerators over one denominator a column.

An integer array is int64 while that is safe, and holds Python ints otherwise.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpz_mat
from numpy.typing import NDArray

from verifier.core.arithmetic.numbers import Floats

Integers = NDArray[Any]

_EXACT_IN_FLOAT = 2**53
_FLINT_BLOCK = 1 << 20  # entries converted at a time, which bounds memory


@dataclass(frozen=True)
class ExactVector:
    numerators: Integers
    denominator: int

    @classmethod
    def of(cls, values: Floats, fractions: NDArray[np.object_] | None = None) -> ExactVector:
        """The given fractions or, without them, the shortest decimals of the floats."""
        if fractions is not None:
            return cls.of_fractions(list(fractions))
        largest = float(np.abs(values).max(initial=0.0))
        # Two decimals of at most 15 digits never share a float, so one that rounds to the float is its shortest.
        for places in range(16):
            scale = 10**places
            if largest * scale >= 1e15:
                break
            scaled = np.rint(values * scale)
            if np.array_equal(scaled / scale, values):
                return cls(scaled.astype(np.int64), scale)
        distinct, positions = np.unique(values, return_inverse=True)
        exact = cls._of_ratios([Decimal(repr(value)).as_integer_ratio() for value in distinct.tolist()])
        return cls(exact.numerators[positions], exact.denominator)

    @classmethod
    def of_fractions(cls, fractions: Sequence[Fraction]) -> ExactVector:
        return cls._of_ratios([fraction.as_integer_ratio() for fraction in fractions])

    @classmethod
    def _of_ratios(cls, ratios: list[tuple[int, int]]) -> ExactVector:
        common = math.lcm(*{bottom for _, bottom in ratios})
        return cls(np.array([top * (common // bottom) for top, bottom in ratios], dtype=object), common)

    def __getitem__(self, index: Any) -> ExactVector:
        return ExactVector(self.numerators[index], self.denominator)

    def __mul__(self, other: ExactVector) -> ExactVector:
        return ExactVector(multiply(self.numerators, other.numerators), self.denominator * other.denominator)

    def __abs__(self) -> ExactVector:
        return ExactVector(np.abs(self.numerators), self.denominator)

    def dot(self, other: ExactVector) -> Fraction:
        return Fraction(int(product(self.numerators, other.numerators)), self.denominator * other.denominator)

    def fractions(self) -> list[Fraction]:
        return [Fraction(top, self.denominator) for top in self.numerators.tolist()]


@dataclass(frozen=True)
class ExactMatrix:
    numerators: Integers
    denominators: tuple[int, ...]

    @classmethod
    def of(cls, values: Floats, fractions: NDArray[np.object_] | None = None) -> ExactMatrix:
        """The given fractions or, without them, the shortest decimals of the floats."""
        if fractions is None and whole_columns(values).all():
            return cls(values.astype(np.int64), (1,) * values.shape[1])
        if values.shape[1] == 0:
            return cls(np.zeros(values.shape, dtype=np.int64), ())
        columns = [
            ExactVector.of(values[:, j], None if fractions is None else fractions[:, j]) for j in range(values.shape[1])
        ]
        return cls(np.column_stack([c.numerators for c in columns]), tuple(c.denominator for c in columns))


def whole_columns(values: Floats) -> NDArray[np.bool_]:
    """Which columns hold only whole numbers that an int64 and a float64 agree on."""
    return np.asarray(((np.rint(values) == values) & (np.abs(values) <= _EXACT_IN_FLOAT)).all(axis=0))


def multiply(left: Integers, right: Integers) -> Integers:
    """The entrywise product, with broadcasting and without overflow."""
    if _product_upper(left, right) < 2**63:
        return np.asarray(left * right)
    return np.asarray(left.astype(object) * right.astype(object))


def product(left: Integers, right: Integers) -> Integers:
    """The exact matrix product."""
    terms = left.shape[-1]
    if _product_upper(left, right) * terms <= _EXACT_IN_FLOAT:  # every partial sum is a float, so BLAS never rounds
        return np.asarray(left.astype(np.float64) @ right.astype(np.float64)).astype(np.int64)
    if left.ndim == 1 or right.ndim == 1 or 0 in left.shape + right.shape:
        return np.asarray(left.astype(object) @ right.astype(object), dtype=object)
    step = max(64, _FLINT_BLOCK // (left.shape[0] + right.shape[1]))
    total = fmpz_mat(left.shape[0], right.shape[1])
    for start in range(0, terms, step):
        total += to_flint(left[:, start : start + step]) * to_flint(right[start : start + step])
    return from_flint(total)


def to_flint(matrix: Integers) -> fmpz_mat:
    return fmpz_mat(matrix.shape[0], matrix.shape[1], matrix.ravel().tolist())


def from_flint(matrix: fmpz_mat) -> Integers:
    entries = np.array([int(entry) for entry in matrix.entries()], dtype=object)
    return entries.reshape(matrix.nrows(), matrix.ncols())


def _product_upper(left: Integers, right: Integers) -> float:  # L16
    """A bound on the product of two entries; infinite unless both arrays are machine integers."""
    if left.dtype == object or right.dtype == object:
        return math.inf
    return int(np.abs(left).max(initial=0)) * int(np.abs(right).max(initial=0))


def narrowed(integers: Integers) -> Integers:
    """As int64 if every entry fits, so that products can take the fast way."""
    return integers.astype(np.int64) if np.abs(integers).max(initial=0) < 2**62 else integers
