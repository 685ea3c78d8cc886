"""Prove that γΛ − Xᵀdiag(c)X is positive definite, and by how much along x (docs/proofs/logistic-bound.md)."""

import math

import numpy as np
from numba import float64

from verifier.core.arithmetic.ball import FLOOR, Ball, above, gamma
from verifier.core.arithmetic.numbers import Floats
from verifier.core.compiled import array, compiled_inner

_LARGEST_PIVOT = 2.0**900
_GIVEN_UP = 1.01
"""Any factor above 1 + 10⁻³ covers the rounding of the corner. The rest leaves room for a checker's own rounding."""


def spare_curvatures_lower(matrices: Floats, errors: Floats, diagonals: Ball, vectors: Floats) -> Floats:  # G10
    """For each line, a β ≥ 0 with M + β·xxᵀ ⪯ diag(diagonal), or NaN if none is proved.

    Entry (j, l) of the symmetric M is within eⱼ·eₗ of `matrices`, for e in `errors`. The matrices are overwritten.
    """
    width = matrices.shape[-1]
    np.negative(matrices, out=matrices)
    places = np.arange(width)
    pivots = (diagonals + Ball.exact(matrices[:, places, places])).widened(above(width * errors * errors, 2)).lower()
    matrices[:, places, places] = pivots * (1 - 2 * (width + 1) * gamma(width + 5)) - FLOOR
    pairs = zip(np.ascontiguousarray(matrices), np.array(vectors, order="C"), strict=True)
    return np.asarray(1 / (_GIVEN_UP * (np.array([_corner(*pair) for pair in pairs]) + FLOOR)))


@compiled_inner(array(float64, 2, writable=True), array(float64, 1, writable=True), any_order=True)
def _corner(matrix: Floats, border: Floats) -> float:  # G10
    """What Cholesky's method takes from the corner of the bordered matrix, or NaN if it stops before.

    It overwrites the lower triangle and the border.
    """
    width, taken = len(matrix), 0.0
    for column in range(width):
        earlier = matrix[column]
        for row in range(column, width + 1):
            later, product = matrix[row] if row < width else border, 0.0
            for place in range(column):
                product += later[place] * earlier[place]
            rest = later[column] - product
            if row == column and not 0 < rest < _LARGEST_PIVOT:
                return np.nan
            later[column] = math.sqrt(rest) if row == column else rest / earlier[column]
        taken += border[column] * border[column]
    return taken
