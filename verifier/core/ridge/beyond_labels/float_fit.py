"""The given fit in float64, with enclosures of all that the bounds and the search need to know about it."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from verifier.core.arithmetic.ball import Ball, norm_upper, within_limit
from verifier.core.arithmetic.gram import enclose_gram, enclose_moments
from verifier.core.arithmetic.inverse import VerifiedInverse, enclose_scores
from verifier.core.arithmetic.numbers import Floats
from verifier.core.arithmetic.one_sided import magnitude_upper, stretch_upper, times
from verifier.core.ridge.beyond_labels.table import UncertainTable


class FloatFit:
    """Residuals and movements are measured from the floats `coefficients`, called θ̃, and not from the exact θ."""

    def __init__(self, table: UncertainTable, inverse: VerifiedInverse) -> None:
        self.table, self.inverse = table, inverse
        rows = table.design.values[table.training.merged.set_of]
        self.cells = np.column_stack([rows, table.labels.values])
        """[X y]."""
        self.transposed = np.ascontiguousarray(rows.T)
        self.weights = table.weights.values
        self.weights_upper = magnitude_upper(self.weights)
        self.sizes_upper = magnitude_upper(np.abs(rows).max(axis=0))
        """Of each column of X."""
        self.moments = enclose_moments(rows, self.weights, enclose_gram(rows, self.weights)[1], table.labels.values)
        self.solved = inverse.solve(self.moments[None])
        self.coefficients = self.solved.approx[0]
        self.residuals = Ball.rounded(self.cells) @ Ball.exact(np.append(-self.coefficients, 1.0))
        self.misfit = self.moments - Ball.exact(self.coefficients) @ inverse.matrix
        """b − Aθ̃, which is only rounding."""
        self.stretch_upper = stretch_upper(inverse)

    @classmethod
    def of(cls, table: UncertainTable) -> FloatFit | None:
        """None where float64 proves nothing: the numbers are too large, or A is too near to singular."""
        given = table.fit
        numbers = [table.labels.values, *(steps.sizes for model in table.cell_errors for steps in model.steps)]
        numbers += [np.append(domain.sizes_upper, domain.weight) for domain in table.additions]
        if given.enclosure is None or not table.width or not all(map(within_limit, numbers)):
            return None
        inverse = given.enclosure.inverse
        if table.width > len(given.basis):  # off the basis, A is λ·I
            if not within_limit(table.design.values):
                return None
            ridge = Ball.of_fractions([given.ridge])
            mid, radius = (np.eye(table.width) * entry for entry in (ridge.mid, ridge.radius))
            on_basis = np.ix_(given.basis, given.basis)
            mid[on_basis], radius[on_basis] = inverse.matrix.mid, inverse.matrix.radius
            inverse = VerifiedInverse(Ball(mid, radius))
        fit = cls(table, inverse) if inverse.proved else None
        return fit if fit is not None and np.isfinite(fit.solved.error_upper[0]) else None

    def scores(self, vectors: Ball) -> Ball:  # L9
        return enclose_scores(self.inverse.solve(vectors), self.moments, self.solved)

    def inverse_norm_upper(self, vectors: Ball) -> Floats:
        """Bounds √(vᵀA⁻¹v) for each row v (L6)."""
        return np.asarray(
            times(norm_upper((vectors @ Ball.exact(self.inverse.factor)).magnitude_upper()), self.stretch_upper)
        )

    @cached_property
    def whitened(self) -> Ball:
        """A row qᵢ for each xᵢ, in coordinates where every norm is at least the norm that A⁻¹ gives (B5)."""
        return (Ball.rounded(self.cells[:, :-1]) @ Ball.exact(self.inverse.factor)) * Ball.exact(self.stretch_upper)

    @cached_property
    def lengths_upper(self) -> Floats:
        """Of the qᵢ (B5)."""
        return norm_upper(self.whitened.magnitude_upper())
