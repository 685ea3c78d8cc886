"""Prove that γΛ − Xᵀdiag(c)X is positive semidefinite, for many c at once (docs/proofs/logistic-bound.md)."""

import math

import numpy as np
from numba import float64

from verifier.core.arithmetic.ball import FLOOR, Ball, above, gamma
from verifier.core.arithmetic.numbers import Floats, Mask
from verifier.core.compiled import array, compiled_inner
from verifier.core.logistic.grams import Grams

_LARGEST_PIVOT = 2.0**900


def dominated(grams: Grams, curvatures: Floats, diagonals: Ball) -> Mask:  # G10
    """For each line of `curvatures` and `diagonals`, whether Xᵀdiag(c)X ⪯ diag(diagonal) is proved."""
    matrices, errors = -grams.approx(curvatures), grams.error_norms_upper(Ball.exact(curvatures))
    width = matrices.shape[-1]
    places = np.arange(width)
    pivots = (diagonals + Ball.exact(matrices[:, places, places])).widened(above(width * errors * errors, 2)).lower()
    matrices[:, places, places] = pivots * (1 - 2 * width * gamma(width + 4)) - FLOOR
    return np.array([_factors(matrix) for matrix in np.ascontiguousarray(matrices)], dtype=bool)


@compiled_inner(array(float64, 2, writable=True), any_order=True)
def _factors(matrix: Floats) -> bool:  # G10
    """Whether Cholesky's method runs to its end. It overwrites the lower triangle."""
    for column in range(len(matrix)):
        earlier = matrix[column]
        for row in range(column, len(matrix)):
            later, product = matrix[row], 0.0
            for place in range(column):
                product += later[place] * earlier[place]
            rest = later[column] - product
            if row == column and not 0 < rest < _LARGEST_PIVOT:
                return False
            later[column] = math.sqrt(rest) if row == column else rest / earlier[column]
    return True
