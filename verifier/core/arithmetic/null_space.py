"""Exact linear relations among the columns of a matrix."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from verifier.core.arithmetic.integers import ExactMatrix, Integers, from_flint, multiply, narrowed, product, to_flint


@dataclass(frozen=True)
class NullSpace:
    """Integer vectors v with X v = 0: one for each column that is a combination of earlier columns (L15)."""

    dependent: NDArray[np.int64]
    involved: NDArray[np.int64]
    """The columns where some vector is not zero."""
    vectors: Integers
    """`involved` × `dependent`."""

    @classmethod
    def of(cls, matrix: ExactMatrix, columns: NDArray[np.int64]) -> NullSpace:
        """The relations in `matrix`, whose columns are known to the caller by the numbers in `columns`."""
        width = len(columns)
        reduced, scale, rank = to_flint(product(matrix.numerators.T, matrix.numerators)).rref()
        echelon = from_flint(reduced)[:rank]
        pivots = np.array([np.flatnonzero(row)[0] for row in echelon], dtype=np.int64)
        free = np.setdiff1d(np.arange(width), pivots)
        vectors = np.zeros((width, len(free)), dtype=object)
        vectors[pivots] = -echelon[:, free]
        vectors[free, np.arange(len(free))] = int(scale)
        vectors *= np.array(matrix.denominators, dtype=object).reshape(width, 1)
        vectors //= np.array([math.gcd(*vector) for vector in vectors.T], dtype=object)
        involved = np.flatnonzero((vectors != 0).any(axis=1))
        return cls(columns[free], columns[involved], narrowed(vectors[involved]))

    def violations(self, rows: ExactMatrix) -> NDArray[np.bool_]:
        """For each row, given on the `involved` columns, and each vector: whether their product is not zero."""
        common = math.lcm(*rows.denominators)
        scales = narrowed(np.array([[common // bottom] for bottom in rows.denominators], dtype=object).reshape(-1, 1))
        return np.asarray(product(rows.numerators, multiply(self.vectors, scales)) != 0)
