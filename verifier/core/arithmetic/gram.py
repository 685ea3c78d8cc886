"""Enclosures of weighted sums over training rows (docs/proofs/error-bound.md).

Every input is a float that stands for an exact number within half an ulp, of magnitude at most
LIMIT. A weight may have met one more rounding, from the count of equal rows that it includes.
"""

import math

import numpy as np

from verifier.core.arithmetic.ball import Ball, above, gamma, sqrt_upper
from verifier.core.arithmetic.numbers import Floats

_INPUT_ROUNDINGS = 6  # two factors, the weight, its count, and two products


def _block(rows: int) -> int:
    """Rows summed at a time. A term then meets about 2√n additions and not n."""
    return max(512, math.isqrt(rows))


def _roundings(rows: int) -> int:  # L5
    return min(rows, _block(rows)) + rows // _block(rows) + 1 + _INPUT_ROUNDINGS


def _approx_cross(left: Floats, weights: Floats, right: Floats) -> Floats:
    total = np.zeros((left.shape[1], right.shape[1]))
    unweighted = bool((weights == 1).all())  # BLAS then halves the work of a symmetric product
    step = _block(len(weights))
    for start in range(0, len(weights), step):
        rows = slice(start, start + step)
        total += left[rows].T @ (right[rows] if unweighted else right[rows] * weights[rows, None])
    return total


def _norms_upper(approx_squares: Floats, rows: int) -> Floats:  # L5
    return np.asarray(sqrt_upper(above(approx_squares, _roundings(rows))))


def enclose_gram(rows: Floats, weights: Floats) -> tuple[Ball, Floats]:
    """XᵀWX, and upper bounds on the weighted norms of the columns of X (L5)."""
    mid = _approx_cross(rows, weights, rows)
    norms = _norms_upper(np.diagonal(mid), len(rows))
    return Ball(mid, _radius(norms[:, None], norms, len(rows))), norms


def enclose_moments(rows: Floats, weights: Floats, norms_upper: Floats, labels: Floats) -> Ball:
    """XᵀWy for one vector of labels, given the column norms from `enclose_gram` (L5)."""
    column = labels[:, None]
    label_norm = _norms_upper(_approx_cross(column, weights, column)[0], len(rows))
    return Ball(_approx_cross(rows, weights, column)[:, 0], _radius(norms_upper, label_norm, len(rows)))


def enclose_variances(rows: Floats, weights: Floats, gram: Ball, norms_upper: Floats) -> Ball:
    """The weighted population variance of each column (L5)."""
    ones = np.ones(len(rows))
    share = enclose_gram(ones[:, None], weights)[0][0].reciprocal()
    means = enclose_moments(rows, weights, norms_upper, ones) * share
    return gram[np.diag_indices(rows.shape[1])] * share - means * means


def _radius(left_norms: Floats, right_norms: Floats, rows: int) -> Floats:  # L5
    # Cauchy–Schwarz bounds the sum of the terms' magnitudes by the product of the two norms.
    return np.asarray(above(gamma(_roundings(rows)) * left_norms * right_norms, 2))
