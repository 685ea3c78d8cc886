"""The normal equations in exact arithmetic.

With X = N·D⁻¹ for integers N and the diagonal D of column denominators, solutions are held as u = D⁻¹w.
Then xᵢ·w = Nᵢ·u, and all the work over training rows is on integers.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import cast

import numpy as np
from flint import fmpq_mat, fmpz_mat
from numpy.typing import NDArray

from verifier.core.arithmetic.integers import (
    ExactMatrix,
    ExactVector,
    Integers,
    from_flint,
    multiply,
    product,
    to_flint,
)
from verifier.core.arithmetic.numbers import Indices, Numbers
from verifier.core.arithmetic.precise import PreciseInverse


@dataclass(frozen=True)
class Penalty:
    """λP: P is 0 where not `penalised`, the column's variance where `by_variance`, and 1 elsewhere."""

    ridge: Fraction
    penalised: NDArray[np.bool_]
    by_variance: NDArray[np.bool_]


@dataclass(frozen=True)
class ExactSolution:
    scaled: ExactVector
    """u, or the midpoint of an enclosure of u."""
    radius: ExactVector | None = None
    """How far each entry of u may be from `scaled`; None if it is u itself."""


class ExactSystem:
    def __init__(self, rows: Numbers, weights: Numbers, counts: Indices, penalty: Penalty) -> None:
        self.rows = ExactMatrix.of(rows.values, rows.fractions)
        self.weights = ExactVector.of(weights.values, weights.fractions)
        self.total_weights = self.weights * ExactVector(counts, 1)
        self._penalty = penalty
        self._precise: dict[int, PreciseInverse] = {}

    def moments(self, targets: Numbers) -> ExactVector:
        """Σ Wᵢ·yᵢ·Nᵢ, whose product with u is the score. `targets` has one for each merged row."""
        factors = self.total_weights * ExactVector.of(targets.values, targets.fractions)
        return ExactVector(product(factors.numerators, self.rows.numerators), factors.denominator)

    def unscaled(self, solution: ExactSolution) -> list[Fraction]:
        """w itself."""
        return [u * scale for u, scale in zip(solution.scaled.fractions(), self.rows.denominators, strict=True)]

    def solve(self, vectors: Numbers) -> list[ExactSolution]:
        """The exact solution of A w = x for each row x."""
        given = ExactMatrix.of(vectors.values, vectors.fractions)
        if not vectors.values.any():  # spares a large system the work of building A
            return [ExactSolution(ExactVector(row, 1)) for row in given.numerators]
        matrix, divisor = self._flint_matrix, self.matrix[1]
        common = math.lcm(*given.denominators)
        scales = [
            ours * (common // theirs) for ours, theirs in zip(self.rows.denominators, given.denominators, strict=True)
        ]
        solved = matrix.solve(to_flint(multiply(given.numerators, np.array(scales, dtype=object)).T))
        tops, bottom = cast("fmpq_mat", solved).numer_denom()
        shared = math.gcd(divisor, int(bottom) * common)
        scaled = from_flint(tops).T * (divisor // shared)
        return [ExactSolution(ExactVector(row, int(bottom) * common // shared)) for row in scaled]

    def enclose(self, vectors: Numbers, bits: int) -> list[ExactSolution] | None:
        """Enclosures of the solutions from intervals of that precision, or None if it is too low for this A (L17)."""
        if bits not in self._precise:
            matrix, divisor = self.matrix
            self._precise[bits] = PreciseInverse([ExactVector(row, divisor).fractions() for row in matrix], bits)
        inverse = self._precise[bits]
        if not inverse.proved:
            return None
        scales = np.array(self.rows.denominators, dtype=object)
        enclosures = (inverse.solve(list(vector * scales)) for vector in vectors.as_fractions())
        return [ExactSolution(*map(ExactVector.of_fractions, enclosure)) for enclosure in enclosures]

    @cached_property
    def matrix(self) -> tuple[Integers, int]:
        """D·A·D, as integers over one denominator."""
        rows, weights = self.rows.numerators, self.total_weights
        gram = product(multiply(rows, weights.numerators[:, None]).T, rows).astype(object)
        total = sum(weights.numerators.tolist())
        sums = product(weights.numerators, rows).tolist()
        diagonal = []
        for j, scale in enumerate(self.rows.denominators):
            entry = Fraction(scale * scale * int(self._penalty.penalised[j]))
            if self._penalty.by_variance[j]:
                entry = Fraction(gram[j, j], total) - Fraction(sums[j], total) ** 2
            diagonal.append(self._penalty.ridge * entry)
        added = ExactVector.of_fractions(diagonal)
        common = math.lcm(weights.denominator, added.denominator)
        matrix = gram * (common // weights.denominator)
        matrix[np.diag_indices(len(matrix))] += added.numerators * (common // added.denominator)
        return matrix, common

    @cached_property
    def _flint_matrix(self) -> fmpz_mat:
        return to_flint(self.matrix[0])
