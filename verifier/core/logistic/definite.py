"""Prove that γΛ − Xᵀdiag(c)X is positive definite, and by how much along x (docs/proofs/logistic-bound.md)."""

import numpy as np
from numba import float64

from verifier.core.arithmetic.ball import FLOOR, Ball, above, gamma
from verifier.core.arithmetic.numbers import Floats
from verifier.core.compiled import array, compiled_inner
from verifier.core.lanes import LANES, from_blocks, fused, read, root, to_blocks, where, write
from verifier.core.logistic.design import triangle_start
from verifier.core.logistic.grams import Triangles

_LARGEST_PIVOT = 2.0**900
_GIVEN_UP = 1.01
"""Any factor above 1 + 10⁻³ covers the rounding of the corner. The rest leaves room for a checker's own rounding."""


def spare_curvatures_lower(matrices: Triangles, errors: Floats, diagonals: Ball, vectors: Floats) -> Floats:  # G10
    """For each line, a β ≥ 0 with M + β·xxᵀ ⪯ diag(diagonal), or NaN if none is proved.

    Entry (j, l) of the symmetric M is within eⱼ·eₗ of `matrices`, for e in `errors`. The matrices are overwritten.
    """
    width, order = len(matrices.order), matrices.order
    pivots = (diagonals - Ball.exact(matrices.diagonals())).widened(above(width * errors * errors, 2)).lower()
    pivots = pivots * (1 - 2 * (width + 1) * gamma(width + 5)) - FLOOR
    corners = np.zeros((len(matrices.blocks), 1, LANES))
    _fill_corners(matrices.blocks, to_blocks(pivots[:, order]), to_blocks(vectors[:, order]), corners)
    return np.asarray(1 / (_GIVEN_UP * (from_blocks(corners, len(vectors))[:, 0] + FLOOR)))


@compiled_inner(*[array(float64, 3, writable=True)] * 4)
def _fill_corners(triangles: Floats, diagonals: Floats, borders: Floats, corners: Floats) -> None:  # G10
    """What Cholesky's method takes from the corner of each bordered matrix, or NaN if it stops before.

    Off its diagonal the matrix is the negative of the triangle, and so is its factor, which takes the triangle's place.
    The diagonal of the factor takes that of `diagonals`. Lines go two at a time, and the border is the last.
    """
    width = diagonals.shape[1]
    for block in range(len(triangles)):
        triangle, diagonal, border = triangles[block], diagonals[block], borders[block]
        for line in range(0, width + 1, 2):
            upper = triangle[triangle_start(line) :] if line < width else border
            lower = triangle[triangle_start(line + 1) :] if line + 1 < width else border
            for column in range(min(line + 2, width)):
                earlier = triangle[triangle_start(column) :]
                if column >= line:
                    pivot = read(diagonal, column)
                    for place in range(column):
                        pivot = pivot - read(earlier, place) * read(earlier, place)
                    write(
                        diagonal, column, where(pivot > 0.0, where(pivot < _LARGEST_PIVOT, root(pivot), np.nan), np.nan)
                    )
                if column > line:
                    break
                one, two = read(upper, column), read(lower, column)
                for place in range(column):
                    factor = read(earlier, place)
                    one, two = fused(read(upper, place), factor, one), fused(read(lower, place), factor, two)
                write(upper, column, one / read(diagonal, column))
                write(lower, column, two / read(diagonal, column))
        for place in range(width):
            write(corners[block], 0, fused(read(border, place), read(border, place), read(corners[block], 0)))
