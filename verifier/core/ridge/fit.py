"""The normal equations A θ = XᵀWy, A = XᵀWX + λP, on merged rows and a basis of the columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from verifier.core.arithmetic.ball import Ball, within_limit
from verifier.core.arithmetic.gram import enclose_gram, enclose_variances
from verifier.core.arithmetic.integers import ExactMatrix, whole_columns
from verifier.core.arithmetic.inverse import VerifiedInverse
from verifier.core.arithmetic.null_space import NullSpace
from verifier.core.arithmetic.numbers import Floats, Indices, Mask, Numbers, take, take_columns
from verifier.core.distinct import exact_keys
from verifier.core.queries import Queries
from verifier.core.ridge.exact_system import ExactSystem, Penalty
from verifier.core.solver import Fit
from verifier.core.training import TrainingSet
from verifier.parallel import blas_for

_BLOCK_CELLS = 1 << 20


@dataclass(frozen=True)
class Enclosure:
    """The float64 side of the normal equations, on its basis."""

    inverse: VerifiedInverse
    weights: Floats
    """Of each merged row, times its count."""
    norms_upper: Floats
    penalty: Ball
    """The diagonal of λP."""


class RidgeFit(Fit):
    """A is positive definite on the `basis` columns. The other columns are zero on every row with weight or,
    without a penalty, combinations of earlier ones; their coefficients are taken as zero.
    """

    family = "ridge"

    def __init__(self, training: TrainingSet, ridge: Fraction) -> None:
        super().__init__(training, ridge)
        design, weights, self.width = training.design, training.weights.values, training.width
        weighted = design if weights.all() else take(design, weights > 0)
        self.empty = ~weighted.values.any(axis=0)
        filled = np.flatnonzero(~self.empty)
        for null_space in self._null_space_candidates(weighted, filled):
            self.null_space = null_space
            self.basis: Indices = filled if null_space is None else np.setdiff1d(filled, null_space.dependent)
            self.rows = take_columns(design, self.basis)
            """The merged rows in the basis columns."""
            self.penalty = self._penalty(weighted)
            self.enclosure = self._enclose()
            """None where the numbers are too large for float64 enclosures."""
            if self.enclosure is not None and self.enclosure.inverse.proved:
                break

    @property
    def singular(self) -> bool:
        return self.ridge == 0 and len(self.basis) < self.width

    @cached_property
    def exact(self) -> ExactSystem:
        return ExactSystem(self.rows, self.training.weights, self.training.counts, self.penalty)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "exact"}

    def on_basis(self, queries: Queries) -> Numbers:
        return take_columns(queries.design(), self.basis)

    def determines(self, queries: Queries) -> Mask:
        """Exactly whether A w = x has a solution, so that every least-squares fit gives x the same score (L15)."""
        determined = np.ones(len(queries), dtype=bool)
        if self.singular:
            step = max(1, _BLOCK_CELLS // self.width)
            for start in range(0, len(queries), step):
                block = slice(start, start + step)
                determined[block] = ~self.violations(queries[block].design()).any(axis=1)
        return determined

    def violations(self, vectors: Numbers) -> Mask:
        """Which of the `empty` columns, and then of the null vectors, each vector is not orthogonal to."""
        found = vectors.values[:, self.empty] != 0
        if self.null_space is None:
            return np.asarray(found)
        involved = take_columns(vectors, self.null_space.involved)
        return np.hstack([found, self.null_space.violations(ExactMatrix.of(involved.values, involved.fractions))])

    def _null_space_candidates(self, weighted: Numbers, filled: Indices) -> Iterator[NullSpace | None]:
        """Ever dearer guesses; the last is exact. An earlier one is right if A is proved regular on the rest (L15)."""
        yield None
        if self.ridge > 0:
            return
        whole = np.flatnonzero(whole_columns(weighted.values) & ~self.empty)  # one-hot columns, at BLAS speed
        for columns in [whole, filled] if 1 < len(whole) < len(filled) else [filled]:
            part = take_columns(weighted, columns)
            yield NullSpace.of(ExactMatrix.of(part.values, part.fractions), columns)

    def _penalty(self, weighted: Numbers) -> Penalty:
        varying = np.zeros(self.width, dtype=bool)
        if self.ridge > 0 and self.training.scaled.any():
            keys = exact_keys(weighted)
            varying = self.training.scaled & (keys != keys[0]).any(axis=0)
        return Penalty(self.ridge, self.basis >= self.training.intercept, varying[self.basis])

    def _enclose(self) -> Enclosure | None:  # L5
        rows = self.rows.values
        with np.errstate(all="ignore"), blas_for(rows.size * rows.shape[1]):
            weights = self.training.weights.values * self.training.counts
            if not (within_limit(rows) and within_limit(weights)):
                return None
            gram, norms = enclose_gram(rows, weights)
            diagonal = Ball.exact(self.penalty.penalised)
            if self.penalty.by_variance.any():
                variances, chosen = enclose_variances(rows, weights, gram, norms), self.penalty.by_variance
                diagonal = Ball(np.where(chosen, variances.mid, diagonal.mid), np.where(chosen, variances.radius, 0))
            added = diagonal * Ball.of_fractions([self.ridge])
            inverse = VerifiedInverse(gram + Ball(np.diag(added.mid), np.diag(added.radius)))
            return Enclosure(inverse, weights, norms, added)
