"""One pass over the rows at each of many points: the gradient, and the curvature lost (docs/proofs/logistic-fit.md)."""

import numpy as np
from numba import float64

from verifier.core.arithmetic.elementary import sigmoid_and_slope
from verifier.core.arithmetic.numbers import Floats
from verifier.core.compiled import array, compiled
from verifier.core.lanes import LANES, bits, from_blocks, fused, larger, read, write
from verifier.core.logistic.design import CHUNK, Design, add_rows, chunk_size, design_type, multiply

LEVELS = (2.0**-1, 2.0**-3, 2.0**-6, 2.0**-12)
"""The shares μ of the given curvature that a refit is tested for."""


def approx_gradients(design: Design, by_row: Floats, points: Floats) -> tuple[Floats, Floats]:  # F6
    """For each point: Σ W·(σ(s) − y)·x for the given labels, and for each of LEVELS the leverage that is lost.

    `by_row` has 1 − 2y, W, the reference slope m and W·ℓ². A term of the first sum meets at most `additions` of them.
    """
    asked = design.blocks(points)
    sums, lost = np.zeros(asked.shape), np.zeros((len(asked), len(LEVELS), LANES))
    _pass_over_rows(design, by_row, asked, sums, lost)
    return design.vectors(sums, len(points)), from_blocks(lost, len(points))


def additions(rows: int) -> int:
    return min(rows, CHUNK) + rows // CHUNK + 1


@compiled(design_type(float64), array(float64, 2), array(float64, 3), *[array(float64, 3, writable=True)] * 2)
def _pass_over_rows(design: Design, by_row: Floats, points: Floats, sums: Floats, lost: Floats) -> None:  # F6
    """The residual is σ(s) for the label 0 and −σ(−s) for the label 1, so it does not cancel."""
    values, slopes, partial = np.empty((CHUNK, LANES)), np.empty((CHUNK, LANES)), np.zeros(points.shape[1:])
    for block in range(len(points)):
        for first in design.chunks:
            size, own = chunk_size(design, first), by_row[first:]
            multiply(design, first, points[block], values)
            for row in range(size):
                wrong, slope = sigmoid_and_slope(read(values, row) * own[row, 0])
                write(values, row, wrong * (own[row, 0] * own[row, 1]))
                write(slopes, row, slope)
            add_rows(design, first, values, partial)
            for place in range(len(partial)):
                write(sums[block], place, read(sums[block], place) + read(partial, place))
                write(partial, place, 0.0)
            for place, level in enumerate(LEVELS):
                total = read(partial, 0)
                for row in range(size):
                    total = fused(larger(level * own[row, 2] - read(slopes, row), 0.0), own[row, 3], total)
                write(lost[block], place, read(lost[block], place) + total)
                if not bits(total > 0.0):  # and so it is at every lower level
                    break
