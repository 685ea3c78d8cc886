"""Enclosures of the scores of many changed datasets at once (docs/proofs/beyond-labels-bounds.md)."""

from dataclasses import dataclass

import numpy as np

from verifier.core.arithmetic.ball import Ball, above, gamma, norm_upper
from verifier.core.arithmetic.inverse import approx_inverse_factor
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.arithmetic.one_sided import times

# Reading two cells, two shifts and a weight; the products; joining the kinds of change; and, for each of the two
# cells, the four units by which a witness may be rounded inwards when it is shown as floats.
_OTHER_ROUNDINGS = 32


@dataclass(frozen=True)
class Refits:
    """One entry, or one row, for each dataset."""

    scores: Ball
    """Infinitely wide unless A′ is proved positive definite."""
    approx_coefficients: Floats
    approx_solutions: Floats
    """w′ with A′w′ ≈ x."""

    def __getitem__(self, index: Indices) -> "Refits":
        return Refits(self.scores[index], self.approx_coefficients[index], self.approx_solutions[index])


def change_radius(norms_upper: Floats, rows: int) -> Floats:
    """The error of a computed change in [X y]ᵀW[X y] that is summed over at most `rows` rows (B19).

    `norms_upper` bounds each column's weighted norm with every cell at its largest magnitude and all rows added.
    """
    return np.asarray(times(gamma(rows + _OTHER_ROUNDINGS), norms_upper[:, None], norms_upper))


def approx_factors(matrices: Floats) -> Floats:
    """For each matrix, R with RᵀAR ≈ I, or zeros."""
    return np.stack([approx_inverse_factor(matrix)[0] for matrix in matrices])


def enclose_refits(equations: Ball, vectors: Ball) -> Refits:
    """x·θ′ for each system [A′ b′] of `equations` and its row x of `vectors` (B20)."""
    matrices, moments, asked = equations[:, :, :-1], equations[:, None, :, -1], vectors[:, None]
    size = vectors.mid.shape[1]
    factors = approx_factors(matrices.mid)
    transposed = factors.transpose(0, 2, 1)
    defects = Ball.exact(np.eye(size)) - Ball.exact(transposed) @ (matrices @ Ball.exact(factors))
    proved = above(defects.magnitude_upper().sum(axis=2).max(axis=1), size) < 0.5
    coefficients, solutions = (each.mid @ factors @ transposed for each in (moments, asked))
    misfits, residuals = moments - Ball.exact(coefficients) @ matrices, asked - Ball.exact(solutions) @ matrices
    # x·θ′ = x·θ̃ + w̃·(b′ − A′θ̃) + (x − A′w̃)ᵀA′⁻¹(b′ − A′θ̃), and A′⁻¹ ⪯ 2RRᵀ.
    scores = asked @ Ball.exact(coefficients.mT) + misfits @ Ball.exact(solutions.mT)
    last = times(
        2.0, *(norm_upper((rest @ Ball.exact(factors)).magnitude_upper())[:, 0] for rest in (misfits, residuals))
    )
    enclosed = scores[:, 0, 0].widened(last)
    proved &= np.isfinite(enclosed.radius)
    return Refits(
        Ball(np.where(proved, enclosed.mid, 0), np.where(proved, enclosed.radius, np.inf)),
        coefficients[:, 0],
        solutions[:, 0],
    )
