"""The given fit in float64, with enclosures of all that the bounds and the search need to know about it."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from verifier.arithmetic.ball import Ball, Floats, norm_upper, within_limit
from verifier.arithmetic.gram import enclose_gram, enclose_moments
from verifier.arithmetic.solver import Solver, enclose_scores
from verifier.arithmetic.upper import magnitude_upper, stretch_upper, times
from verifier.multiplicity.beyond.problem import Problem


class FloatFit:
    """Residuals and movements are measured from the floats `coefficients`, called θ̃, and not from the exact θ."""

    def __init__(self, problem: Problem, solver: Solver) -> None:
        self.problem, self.solver = problem, solver
        rows = problem.design.values[problem.system.merged.set_of]
        self.table = np.column_stack([rows, problem.labels.values])
        self.transposed = np.ascontiguousarray(rows.T)
        self.weights = problem.weights.values
        self.weights_upper = magnitude_upper(self.weights)
        self.sizes_upper = magnitude_upper(np.abs(rows).max(axis=0))
        """Of each column of X."""
        self.moments = enclose_moments(rows, self.weights, enclose_gram(rows, self.weights)[1], problem.labels.values)
        self.solved = solver.solve(self.moments[None])
        self.coefficients = self.solved.approx[0]
        self.residuals = Ball.rounded(self.table) @ np.append(-self.coefficients, 1.0)
        self.misfit = self.moments - self.coefficients @ solver.matrix
        """b − Aθ̃, which is only rounding."""
        self.stretch_upper = stretch_upper(solver)

    @classmethod
    def of(cls, problem: Problem) -> FloatFit | None:
        """None where float64 proves nothing: the numbers are too large, or A is too near to singular."""
        system = problem.system
        numbers = [problem.labels.values, *(steps.sizes for part in problem.shifts for steps in part.steps)]
        numbers += [np.append(domain.sizes_upper, domain.weight) for domain in problem.additions]
        if system.enclosure is None or not problem.width or not all(map(within_limit, numbers)):
            return None
        solver = system.enclosure.solver
        if problem.width > len(system.basis):  # off the basis, A is λ·I
            if not within_limit(problem.design.values):
                return None
            ridge = Ball.of_fractions([system.ridge])
            mid, radius = (np.eye(problem.width) * entry for entry in (ridge.mid, ridge.radius))
            on_basis = np.ix_(system.basis, system.basis)
            mid[on_basis], radius[on_basis] = solver.matrix.mid, solver.matrix.radius
            solver = Solver(Ball(mid, radius))
        fit = cls(problem, solver) if solver.proved else None
        return fit if fit is not None and np.isfinite(fit.solved.error_upper[0]) else None

    def scores(self, vectors: Ball) -> Ball:
        return enclose_scores(self.solver.solve(vectors), self.moments, self.solved)

    def inverse_norm_upper(self, vectors: Ball) -> Floats:
        """Bounds √(vᵀA⁻¹v) for each row v."""
        return np.asarray(times(norm_upper((vectors @ self.solver.factor).magnitude_upper()), self.stretch_upper))

    @cached_property
    def whitened(self) -> Ball:
        """A row qᵢ for each xᵢ, in coordinates where every norm is at least the norm that A⁻¹ gives."""
        return (Ball.rounded(self.table[:, :-1]) @ self.solver.factor) * Ball.exact(self.stretch_upper)

    @cached_property
    def lengths_upper(self) -> Floats:
        """Of the qᵢ."""
        return norm_upper(self.whitened.magnitude_upper())
