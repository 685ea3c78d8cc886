"""Float64 solutions of A w = x with a proved error (docs/error-bound.md, "Solving")."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from verifier.arithmetic.ball import LIMIT, UNIT, Ball, Floats, above, norm_upper, sqrt_upper

_LARGEST_DEFECT = 0.5


@dataclass(frozen=True)
class Solutions:
    """One row for each right-hand side x, where A w = x defines the true w."""

    approx: Floats
    residual_upper: Floats
    """Bounds |x − A·approx|, entry by entry."""
    error_upper: Floats
    """Bounds √(eᵀAe) for e = w − approx. Infinite where nothing is proved, and `approx` is then zero."""


class Solver:
    """For a symmetric matrix A inside a ball.

    If `proved`, A is positive definite and ‖I − RᵀAR‖₂ ≤ `defect_upper` for R = `factor`. If not, nothing
    follows: A may be singular, badly conditioned, or of a scale that floats do not cover.
    """

    def __init__(self, matrix: Ball) -> None:
        self.matrix = matrix
        size = len(matrix.mid)
        self.factor, self.factored = _approx_inverse_factor(matrix.mid)
        defect = Ball.exact(np.eye(size)) - self.factor.T @ (matrix @ self.factor)
        # The 2-norm of a symmetric matrix is at most its largest row sum.
        self.defect_upper = float(above(defect.magnitude_upper().sum(axis=1).max(initial=0.0), size))
        self.proved = self.factored and self.defect_upper < _LARGEST_DEFECT

    def approx_solve(self, sides: Floats) -> Floats:
        return np.asarray(sides @ self.factor @ self.factor.T)

    def solve(self, sides: Ball) -> Solutions:
        approx = self.approx_solve(sides.mid)
        usable = self.proved & (np.abs(approx).sum(axis=-1) <= LIMIT)
        approx[~usable] = 0
        residual = sides - approx @ self.matrix
        error = np.where(usable, self.inverse_norm_upper(residual), np.inf)
        return Solutions(approx, residual.magnitude_upper(), error)

    def inverse_norm_upper(self, vectors: Ball) -> Floats:
        """Upper bounds on √(vᵀA⁻¹v) for each row v. They mean nothing unless `proved`."""
        slack = 1 - min(self.defect_upper, _LARGEST_DEFECT) - 2 * UNIT
        return np.asarray(above(norm_upper((vectors @ self.factor).magnitude_upper()) * sqrt_upper(above(1 / slack))))


def enclose_scores(solutions: Solutions, moments: Ball, fit: Solutions) -> Ball:
    """w·b for each w, where b = `moments` and `fit` is the one solution θ of A θ = b."""
    # w·b = w̃·b + ρ·θ̃ + ρᵀA⁻¹(b − Aθ̃), for the residual ρ of w̃.
    first_order = above(solutions.residual_upper @ np.abs(fit.approx[0]), len(moments.mid) + 1)
    second_order = above(solutions.error_upper * fit.error_upper[0])
    return (solutions.approx @ moments).widened(above(first_order + second_order))


def _approx_inverse_factor(matrix: Floats) -> tuple[Floats, bool]:
    """R with RᵀAR ≈ I, or zeros and False where Cholesky's method breaks down."""
    if matrix.size == 0:
        return matrix, True
    upper, failed = lapack.dpotrf(matrix)
    if not failed:
        inverse, failed = lapack.dtrtri(upper)
    if failed or not np.isfinite(inverse).all():
        return np.zeros_like(matrix), False
    return np.ascontiguousarray(inverse), True
