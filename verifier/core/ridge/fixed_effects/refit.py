"""The score after some rows are removed, with a proved error."""

import numpy as np

from verifier.core.arithmetic.ball import Ball, above, gamma
from verifier.core.arithmetic.numbers import Indices
from verifier.core.ridge.beyond_labels.refits import enclose_refits
from verifier.core.ridge.fixed_effects.centred import CentredFit, CentredVectors
from verifier.core.ridge.fixed_effects.data import NO_GROUP


def enclose_without(fit: CentredFit, rows: Indices, centred: CentredVectors) -> Ball:  # E15
    """For one vector and some distinct rows. Infinitely wide unless the rest are proved to determine the score."""
    data, unknown = fit.data, Ball(np.zeros(1), np.full(1, np.inf))
    rows = rows[np.argsort(data.group_of[rows], kind="stable")]
    touched, counts = np.unique(data.group_of[rows], return_counts=True)
    is_left = counts < np.append(data.sizes, 0)[touched]
    groups, loaded = touched[is_left], centred.loaded
    if np.isin(loaded.groups, touched[~is_left & (touched != NO_GROUP)]).any():
        return unknown
    cells, weights = fit.rows(rows), Ball.rounded(fit.weights[rows])
    weighted = cells * weights[:, None]
    sums = _sums(weighted, counts)[is_left]
    kept = fit.shares[groups].reciprocal() - _sums(weights[:, None], counts)[is_left, 0]
    shifts = sums * kept.reciprocal()[:, None]
    equations = fit.equations - (_transposed(weighted) @ cells + _transposed(sums) @ shifts)[:-1]
    moved = Ball.rounded(loaded.loads @ (loaded.groups[0][:, None] == groups)) @ shifts
    scores = centred.offsets - moved[:, -1]
    if len(fit.basis):
        scores = scores + enclose_refits(equations[None], centred.vectors + moved[:, :-1]).scores
    return scores if np.isfinite(scores.radius).all() else unknown


def _sums(terms: Ball, counts: Indices) -> Ball:  # E15
    """Of runs of so many adjacent lines."""
    starts, lengths = np.cumsum(counts) - counts, counts[:, None]
    errors = terms.radius + gamma(np.repeat(lengths, counts, axis=0)) * np.abs(terms.mid)
    return Ball(np.add.reduceat(terms.mid, starts), above(np.add.reduceat(errors, starts), lengths + 2))


def _transposed(matrix: Ball) -> Ball:
    return Ball(matrix.mid.T, matrix.radius.T)
