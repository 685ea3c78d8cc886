"""Float64 solutions of A w = x with a proved error (docs/proofs/error-bound.md)."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from verifier.core.arithmetic.ball import FLOOR, LIMIT, UNIT, Ball, above, gamma, norm_upper, sqrt_upper
from verifier.core.arithmetic.numbers import Floats

_LARGEST_DEFECT = 0.5


@dataclass(frozen=True)
class Solutions:
    """One row for each right-hand side x, where A w = x defines the true w."""

    approx: Floats
    residual_multiple: Floats
    residual_scales: Floats
    """Entry j of |x − A·approx| is at most the row's multiple times scale j."""
    error_upper: Floats
    """Bounds √(eᵀAe) for e = w − approx. Infinite where nothing is proved, and `approx` is then zero."""


class VerifiedInverse:
    """For a symmetric matrix A inside a ball (L6).

    If `proved`, A is positive definite and ‖I − RᵀAR‖₂ ≤ `defect_upper` for R = `factor`. If not, nothing
    follows: A may be singular, badly conditioned, or of a scale that floats do not cover.
    """

    def __init__(self, matrix: Ball) -> None:
        self.matrix = matrix
        size = len(matrix.mid)
        self.factor, self.factored = approx_inverse_factor(matrix.mid)
        defect = Ball.exact(np.eye(size)) - Ball.exact(self.factor.T) @ (matrix @ Ball.exact(self.factor))
        # The 2-norm of a symmetric matrix is at most its largest row sum.
        self.defect_upper = float(above(defect.magnitude_upper().sum(axis=1).max(initial=0.0), size))
        self.proved = self.factored and self.defect_upper < _LARGEST_DEFECT
        # Any positive scales s would be sound. These make both bounds below nearly as tight as entrywise ones.
        self._scales = sqrt_upper(np.abs(np.diagonal(matrix.mid)))
        spread = above(gamma(size) * np.abs(matrix.mid) + matrix.radius, 2)
        self._product_error = above((above(spread / self._scales) / self._scales[:, None]).max(initial=0.0))
        """κ: a computed entry j of A·w is within κ·(s·|w|)·sⱼ of the true one."""
        slack = 1 - min(self.defect_upper, _LARGEST_DEFECT) - 2 * UNIT
        scaled_norm = norm_upper(above(self._scales @ np.abs(self.factor), size + 1))
        self._stretch = sqrt_upper(above(1 / slack))
        self._amplification = above(scaled_norm * self._stretch)
        """Bounds √(vᵀA⁻¹v) for every v with |v| ≤ s, if `proved`."""

    def approx_solve(self, vectors: Floats) -> Floats:
        return np.asarray(vectors @ self.factor @ self.factor.T)

    def lengths_upper(self, vectors: Ball) -> Floats:  # L6
        """√(xᵀA⁻¹x) for each line x. Infinite where nothing is proved."""
        lengths = above(norm_upper((vectors @ Ball.exact(self.factor)).magnitude_upper()) * self._stretch)
        return np.where(self.proved & (lengths < np.inf), lengths, np.inf)

    def solve(self, vectors: Ball) -> Solutions:  # L7, L8
        approx = self.approx_solve(vectors.mid)
        sizes = np.abs(approx)
        usable = self.proved & (sizes.sum(axis=-1) <= LIMIT)
        approx[~usable] = sizes[~usable] = 0
        seen = np.abs(vectors.mid - approx @ self.matrix.mid)
        seen += vectors.radius
        seen += FLOOR
        seen /= self._scales
        hidden = self._product_error * above(sizes @ self._scales, len(self._scales) + 1)
        multiple = above(seen.max(axis=-1, initial=0.0) + hidden, 5)
        error = np.where(usable, above(multiple * self._amplification), np.inf)
        return Solutions(approx, multiple, self._scales, error)


def enclose_scores(solutions: Solutions, moments: Ball, fit: Solutions) -> Ball:
    """w·b for each w, where b = `moments` and `fit` is the one solution θ of A θ = b (L9)."""
    # w·b = w̃·b + ρ·θ̃ + ρᵀA⁻¹(b − Aθ̃), for the residual ρ of w̃.
    size = above(solutions.residual_scales @ np.abs(fit.approx[0]), len(moments.mid) + 1)
    first_order = above(solutions.residual_multiple * size)
    second_order = above(solutions.error_upper * fit.error_upper[0])
    return (Ball.exact(solutions.approx) @ moments).widened(above(first_order + second_order))


def approx_inverse_factor(matrix: Floats) -> tuple[Floats, bool]:
    """R with RᵀAR ≈ I, or zeros and False where Cholesky's method breaks down."""
    if matrix.size == 0:
        return matrix, True
    upper, failed = lapack.dpotrf(matrix)
    if not failed:
        inverse, failed = lapack.dtrtri(upper)
    if failed or not np.isfinite(inverse).all():
        return np.zeros_like(matrix), False
    return np.ascontiguousarray(inverse), True
