"""The fit to rows that are centred within their groups, in float64 with every rounding enclosed."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from verifier.core.arithmetic.ball import Ball, above, gamma, norm_upper, sqrt_upper, within_limit
from verifier.core.arithmetic.gram import enclose_gram, enclose_variances
from verifier.core.arithmetic.inverse import Solutions, VerifiedInverse, enclose_scores
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.arithmetic.one_sided import dot_upper, magnitude_upper, plus, stretch_upper, times
from verifier.core.ridge.fixed_effects.data import NO_GROUP, GroupedData, Loaded


@dataclass(frozen=True)
class CentredVectors:
    """Each score is its offset, plus v·θ for its one of `vectors` (E1)."""

    loaded: Loaded
    vectors: Ball
    offsets: Ball
    solutions: Solutions
    """Of A w = v."""
    scores: Ball

    def __getitem__(self, index: Any) -> CentredVectors:
        found = self.solutions
        solutions = Solutions(
            found.approx[index], found.residual_multiple[index], found.residual_scales, found.error_upper[index]
        )
        return CentredVectors(
            self.loaded[index], self.vectors[index], self.offsets[index], solutions, self.scores[index]
        )


class CentredFit:
    """On the columns of `basis`. Nothing but `inverse.proved` may be relied on unless that is true."""

    def __init__(self, data: GroupedData, basis: Indices) -> None:
        self.data, self.basis, self.weights = data, basis, data.weights.values
        given = np.column_stack([data.cells.values[:, basis], data.labels.values])
        self.shares, self.means = self._enclose_means(given)
        """For each group, 1 over its weight, and its means of [X y]."""
        self.cells: Floats = given - self.means.mid[data.group_of]
        """[X y], centred. Each is within its column's `slack` of the true one."""
        self.sizes_upper = magnitude_upper(np.abs(self.cells).max(axis=0))
        read = times(gamma(1), plus(np.abs(given).max(axis=0), self.sizes_upper))
        self.slack: Floats = plus(self.means.radius.max(axis=0), read)  # E3
        self.equations = self._enclose_equations(given[:, :-1])
        """[A b]."""
        self.inverse = VerifiedInverse(self.equations[:, :-1])
        self.solved = self.inverse.solve(self.equations[None, :, -1])
        self.coefficients = self.solved.approx[0]
        """θ̃."""

    @classmethod
    def of(cls, data: GroupedData, basis: Indices) -> CentredFit | None:
        """None where float64 proves nothing: the numbers are too large, or A is too near to singular."""
        if not all(within_limit(4 * each.values) for each in (data.cells, data.labels, data.weights)):
            return None
        fit = cls(data, basis)
        return fit if fit.inverse.proved and np.isfinite([*fit.solved.error_upper, *fit.slack]).all() else None

    def rows(self, chosen: Indices | slice) -> Ball:
        """Of the centred [X y]."""
        cells = self.cells[chosen]
        return Ball(cells, np.broadcast_to(self.slack, cells.shape))

    def centre(self, loaded: Loaded) -> CentredVectors:  # E1
        whole = Ball.rounded(np.column_stack([loaded.cells.values[:, self.basis], np.zeros(len(loaded))]))
        whole = whole - (Ball.rounded(loaded.loads[:, None]) @ self.means[loaded.groups])[:, 0]
        vectors, offsets = whole[:, :-1], -whole[:, -1]
        solutions = self.inverse.solve(vectors)
        scores = offsets + enclose_scores(solutions, self.equations[:, -1], self.solved)
        return CentredVectors(loaded, vectors, offsets, solutions, scores)

    def effect_bounds(self, directions: Floats) -> tuple[Floats, Floats]:  # E3
        """For each direction p: bounds on the magnitude of any row's computed product with p, and on its error."""
        sizes = magnitude_upper(directions)
        largest = above(dot_upper(sizes, self.sizes_upper[:-1]), len(self.basis) + 1)
        return largest, plus(dot_upper(sizes, self.slack[:-1]), times(gamma(len(self.basis) + 1), largest))

    @cached_property
    def residuals(self) -> Ball:
        """Of θ̃. The true ones have mean 0 in each group."""
        return self.rows(slice(None)) @ Ball.exact(np.append(-self.coefficients, 1.0))

    @cached_property
    def misfit(self) -> Ball:
        """b − Aθ̃, which is only rounding."""
        return self.equations @ Ball.exact(np.append(-self.coefficients, 1.0))

    def inverse_norm_upper(self, vectors: Ball) -> Floats:
        """Bounds √(vᵀA⁻¹v) for each row v (L6)."""
        whitened = vectors @ Ball.exact(self.inverse.factor)
        return np.asarray(times(norm_upper(whitened.magnitude_upper()), stretch_upper(self.inverse)))

    @cached_property
    def lengths_upper(self) -> Floats:
        """That norm, for each centred row (L6)."""
        return self.inverse_norm_upper(self.rows(slice(None))[:, :-1])

    def _enclose_means(self, given: Floats) -> tuple[Ball, Ball]:  # E3
        data, terms = self.data, np.column_stack([given * self.weights[:, None], self.weights])
        roundings = np.append(data.sizes, 0)[:, None] + 4
        sums = Ball(data.reduced(np.add, terms), above(gamma(roundings) * data.reduced(np.add, np.abs(terms)), 4))
        shares = sums[:, -1].reciprocal()
        shares.mid[NO_GROUP] = shares.radius[NO_GROUP] = 0
        return shares, sums[:, :-1] * shares[:, None]

    def _enclose_equations(self, columns: Floats) -> Ball:  # E3
        gram, norms = enclose_gram(self.cells, self.weights)
        errors = times(self.slack, sqrt_upper(above(self.weights.sum(), len(self.weights) + 1)))
        gram = gram.widened(plus(times(errors[:, None], plus(norms, errors)), times(norms[:, None], errors)))
        diagonal, chosen = Ball.exact(np.ones(len(self.basis))), self.data.by_variance[self.basis]
        if chosen.any():
            variances = enclose_variances(columns, self.weights, *enclose_gram(columns, self.weights))
            diagonal = Ball(np.where(chosen, variances.mid, 1), np.where(chosen, variances.radius, 0))
        added, places = diagonal * Ball.of_fractions([self.data.ridge]), np.eye(len(self.basis), len(norms))
        return gram[:-1] + Ball(places * added.mid[:, None], places * added.radius[:, None])
