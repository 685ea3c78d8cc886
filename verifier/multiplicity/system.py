"""The normal equations A θ = XᵀWy, A = XᵀWX + λP, on merged rows and a basis of the columns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verifier.arithmetic.ball import Ball, Floats, within_limit
from verifier.arithmetic.gram import enclose_gram, enclose_variances
from verifier.arithmetic.integers import ExactMatrix, whole_columns
from verifier.arithmetic.null_space import NullSpace
from verifier.arithmetic.solver import Solver
from verifier.multiplicity.distinct import Distinct, Indices, exact_keys
from verifier.multiplicity.exact_system import ExactSystem, Penalty
from verifier.multiplicity.parallel import blas_for
from verifier.multiplicity.queries import Queries, take, take_columns
from verifier.tables.numbers import Numbers

Mask = NDArray[np.bool_]

_BLOCK_CELLS = 1 << 20


@dataclass(frozen=True)
class Enclosure:
    """The float64 side of a system, on its basis."""

    solver: Solver
    weights: Floats
    """Of each merged row, times its count."""
    norms_upper: Floats


class System:
    """Everything about a fit that does not depend on the labels' values.

    A is positive definite on the `basis` columns. The other columns are zero on every row with weight or,
    without a penalty, combinations of earlier ones; their coefficients are taken as zero.
    """

    def __init__(
        self, features: Numbers, weights: Numbers, label_keys: Floats, ridge: Fraction, intercept: bool, scaled: Mask
    ) -> None:
        """Rows merge if features, weight and label key agree. `scaled` marks the features that are standardised."""
        same_features = Distinct.rows(exact_keys(features))
        self.merged = Distinct.rows(np.column_stack([same_features.set_of, exact_keys(weights), label_keys]))
        self.counts = self.merged.counts()
        self.intercept = intercept
        self.ridge = ridge
        self.weights = take(weights, self.merged.first)
        self.design = _design(features, self.merged.first, intercept)
        """The merged rows in all columns, the intercept's first."""
        self.width = self.design.values.shape[1]
        self._penalised = np.arange(self.width) >= intercept
        self._scaled = np.concatenate([np.zeros(int(intercept), dtype=bool), scaled])
        weighted = self.design if self.weights.values.all() else take(self.design, self.weights.values > 0)
        self._empty = ~weighted.values.any(axis=0)
        filled = np.flatnonzero(~self._empty)
        for null_space in self._null_space_candidates(weighted, filled):
            self.null_space = null_space
            self.basis: Indices = filled if null_space is None else np.setdiff1d(filled, null_space.dependent)
            self.rows = take_columns(self.design, self.basis)
            """The merged rows in the basis columns."""
            self.penalty = self._penalty(weighted)
            self.enclosure = self._enclose()
            """None where the numbers are too large for float64 enclosures."""
            if self.enclosure is not None and self.enclosure.solver.proved:
                break

    @property
    def singular(self) -> bool:
        return self.ridge == 0 and len(self.basis) < self.width

    @cached_property
    def exact(self) -> ExactSystem:
        return ExactSystem(self.rows, self.weights, self.counts, self.penalty)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "exact"}

    def on_basis(self, queries: Queries) -> Numbers:
        return take_columns(queries.design(), self.basis)

    def determines(self, queries: Queries) -> Mask:
        """Exactly whether A w = x has a solution, so that every least-squares fit gives x the same score."""
        determined = np.ones(len(queries), dtype=bool)
        if self.singular:
            step = max(1, _BLOCK_CELLS // self.width)
            for start in range(0, len(queries), step):
                block = slice(start, start + step)
                determined[block] = ~self._violations(queries[block].design()).any(axis=1)
        return determined

    def null_vector(self, query: Queries) -> list[int]:
        """For one query that is not determined: v with A v = 0 and v·x ≠ 0."""
        which = int(self._violations(query.design())[0].argmax())
        vector = np.zeros(self.width, dtype=object)
        empty = np.flatnonzero(self._empty)
        if self.null_space is None or which < len(empty):
            vector[empty[which]] = 1
        else:
            vector[self.null_space.involved] = self.null_space.vectors[:, which - len(empty)].tolist()
        return list(vector)

    def whole_solutions(self, queries: Queries) -> list[list[Fraction]]:
        """For each query, all of them determined: an exact w with A w = x, in all columns."""
        whole = np.full((len(queries), self.width), Fraction(0), dtype=object)
        # Off the basis, A is λ·I (an empty column has no variance, and so P is 1), or w may be taken as 0.
        if self.ridge:
            whole[:, self._empty] = take(queries.design(), np.s_[:, self._empty]).as_fractions() / self.ridge
        for row, solution in zip(whole, self.exact.solve(self.on_basis(queries)), strict=True):
            row[self.basis] = self.exact.unscaled(solution)
        return list(whole.tolist())

    def _violations(self, vectors: Numbers) -> Mask:
        found = vectors.values[:, self._empty] != 0
        if self.null_space is None:
            return np.asarray(found)
        involved = take_columns(vectors, self.null_space.involved)
        return np.hstack([found, self.null_space.violations(ExactMatrix.of(involved.values, involved.fractions))])

    def _null_space_candidates(self, weighted: Numbers, filled: Indices) -> Iterator[NullSpace | None]:
        """Ever dearer guesses; the last is exact. An earlier one is right if A is proved regular on the rest."""
        yield None
        if self.ridge > 0:
            return
        whole = np.flatnonzero(whole_columns(weighted.values) & ~self._empty)  # one-hot columns, at BLAS speed
        for columns in [whole, filled] if 1 < len(whole) < len(filled) else [filled]:
            part = take_columns(weighted, columns)
            yield NullSpace.of(ExactMatrix.of(part.values, part.fractions), columns)

    def _penalty(self, weighted: Numbers) -> Penalty:
        varying = np.zeros(self.width, dtype=bool)
        if self.ridge > 0 and self._scaled.any():
            keys = exact_keys(weighted)
            varying = self._scaled & (keys != keys[0]).any(axis=0)
        return Penalty(self.ridge, self._penalised[self.basis], varying[self.basis])

    def _enclose(self) -> Enclosure | None:
        rows = self.rows.values
        with np.errstate(all="ignore"), blas_for(rows.size * rows.shape[1]):
            weights = self.weights.values * self.counts
            if not (within_limit(rows) and within_limit(weights)):
                return None
            gram, norms = enclose_gram(rows, weights)
            diagonal = Ball.exact(self.penalty.penalised)
            if self.penalty.by_variance.any():
                variances, chosen = enclose_variances(rows, weights, gram, norms), self.penalty.by_variance
                diagonal = Ball(np.where(chosen, variances.mid, diagonal.mid), np.where(chosen, variances.radius, 0))
            added = diagonal * Ball.of_fractions([self.ridge])
            return Enclosure(Solver(gram + Ball(np.diag(added.mid), np.diag(added.radius))), weights, norms)


def _design(features: Numbers, rows: Indices, intercept: bool) -> Numbers:
    """A private copy, so that later changes to the caller's array cannot reach the model."""
    all_distinct = len(rows) == len(features.values)
    chosen = features if all_distinct and intercept else take(features, rows)
    return Queries.of_rows(chosen, intercept=intercept).design()
