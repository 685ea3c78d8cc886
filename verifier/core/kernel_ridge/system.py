"""Float64 solutions of A w = k, for A = K + λM⁻¹, with a proved error."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from verifier.core.arithmetic.ball import LIMIT, Ball, above, gamma, norm_upper
from verifier.core.arithmetic.numbers import Floats
from verifier.parallel import blas_for

_BLOCK_CELLS = 1 << 17


@dataclass(frozen=True)
class KernelSolutions:
    """One line for each right-hand side k. The bounds are infinite where nothing is proved, and `approx` is then 0."""

    approx: Floats
    size_upper: Floats
    """Bounds ‖approx‖."""
    residual_upper: Floats
    """Bounds ‖k − A·approx‖."""
    error_upper: Floats
    """Bounds ‖w − approx‖."""


class KernelSystem:
    """Unless `proved`, A may be singular and nothing can be solved. Cholesky's factor is only a means to guess."""

    def __init__(self, matrix: Floats, penalties: Floats, defect_upper: float) -> None:
        """No eigenvalue of `matrix` is below −`defect_upper`. `penalties` is λM⁻¹, to within three roundings."""
        self.matrix, self.penalties, size = matrix, penalties, len(matrix)
        least = Ball(penalties.min(), above(gamma(4) * penalties.min())) - Ball.exact(defect_upper)  # K3
        self.least_lower = float(least.lower())
        """At most the least eigenvalue of A."""
        step = _BLOCK_CELLS // size
        self._blocks = [slice(start, start + step) for start in range(0, size, step)]
        self._norm_upper = above(max(np.abs(matrix[block]).sum(axis=1).max() for block in self._blocks), size)
        self.proved = bool(self.least_lower > 2 * defect_upper and self._norm_upper <= LIMIT)
        if self.proved:
            whole = matrix.copy()
            whole[np.diag_indices(size)] += penalties
            with blas_for(size**3 // 6):
                self._factor, failed = lapack.dpotrf(whole.T, lower=True, clean=False, overwrite_a=True)
            self.proved = not failed

    def approx_solve(self, vectors: Floats) -> Floats:
        return np.asarray(lapack.dpotrs(self._factor, vectors.T, lower=True)[0].T)

    def solve(self, vectors: Floats, *, finely: bool = False) -> KernelSolutions:  # K4, K6
        """For exact floats of magnitude at most LIMIT. `finely` costs three products for one, and hides far less."""
        # Scaling up is exact, and keeps the allowance for underflow in a norm far below a small residual.
        scales = np.minimum(_power_of_two_above(vectors), 1.0)
        vectors = vectors / scales
        approx = self.approx_solve(vectors)
        usable = np.abs(approx).sum(axis=1) <= LIMIT
        approx[~usable] = 0
        seen, hidden = (self._split_difference if finely else self._difference)(vectors, approx)
        penalised = approx * self.penalties
        residual = above(norm_upper(seen - penalised) + gamma(7) * norm_upper(penalised) + hidden, 8)
        # The floor in `above` covers any underflow on the way back.
        residual = np.where(usable, above(residual * scales[:, 0]), np.inf)
        size = above(norm_upper(approx) * scales[:, 0])
        return KernelSolutions(approx * scales, size, residual, above(residual / self.least_lower))

    def _difference(self, vectors: Floats, approx: Floats) -> tuple[Floats, Floats]:  # K4
        """k − K·approx, and a bound on the norm of its error besides that of the last subtraction."""
        hidden = above(gamma(len(self.matrix)) * self._norm_upper * norm_upper(approx), 2)
        return vectors - approx @ self.matrix, hidden

    def _split_difference(self, vectors: Floats, approx: Floats) -> tuple[Floats, Floats]:  # K5
        """The same, with the product of the leading bits of both factors taken exactly."""
        size = len(self.matrix)
        bits = (53 - size.bit_length()) // 2
        leading = _leading(approx, bits)
        trailing, seen, lengths = approx - leading, np.empty_like(vectors), np.empty(size)
        for block in self._blocks:
            part = self.matrix[block]
            coarse = _leading(part, bits)
            fine = part - coarse
            seen[:, block] = (vectors[:, block] - leading @ coarse.T) - (trailing @ part.T + leading @ fine.T)
            lengths[block] = norm_upper(fine)
        rest = self._norm_upper * norm_upper(trailing) + norm_upper(lengths) * norm_upper(leading)
        return seen, above(gamma(size + 3) * rest, 3)


def _power_of_two_above(lines: Floats) -> Floats:
    """For each line, one that exceeds all its magnitudes. It is at least 2⁻⁵⁰⁰, so that dividing by it is safe."""
    largest = np.maximum(lines.max(axis=1, keepdims=True), -lines.min(axis=1, keepdims=True))
    return np.asarray(np.ldexp(1.0, np.maximum(np.frexp(largest)[1], -500)))


def _leading(lines: Floats, bits: int) -> Floats:  # K5
    """Each line rounded to whole multiples, up to 2^bits, of one power of two."""
    unit = _power_of_two_above(lines) * 2.0**-bits
    return np.asarray(np.rint(lines / unit) * unit)
