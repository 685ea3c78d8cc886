"""Enclosed fits of datasets with some labels flipped (docs/proofs/logistic-fit.md)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from verifier.core.arithmetic.ball import LIMIT, Ball, above, gamma, sqrt_upper
from verifier.core.arithmetic.elementary import RELATIVE_ERROR
from verifier.core.arithmetic.inverse import VerifiedInverse
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.arithmetic.one_sided import (
    bound_or_infinity,
    dot_upper,
    magnitude_upper,
    over,
    plus,
    rest_lower,
    stretch_upper,
    times,
)
from verifier.core.logistic.fit import EnclosedFit, LogisticFit, drift_upper, score_errors_upper
from verifier.core.logistic.flips import NO_ROW, Flips
from verifier.core.logistic.gradients import LEVELS, additions, approx_gradients

_CELLS_A_BLOCK = 1 << 20
_MOST_LEVERAGE = 0.1  # of one row in the reference matrix
_NARROW = 1e-8  # a drift that a Hessian of the refit's own need not improve


class Proposal(NamedTuple):
    """Sets of flips, and a guess at the fit of each. Neither is believed."""

    sets: Indices
    coefficients: Floats


@dataclass(frozen=True)
class Refitted:
    """Where `drift_upper` is finite, the set is allowed and its dataset has a fit, so near to `coefficients`.

    Distances are in the norm of the reference matrix M, for which `Refits.lengths_upper` gives lengths.
    """

    sets: Indices
    coefficients: Floats
    drift_upper: Floats

    def __getitem__(self, index: Any) -> Refitted:
        return Refitted(self.sets[index], self.coefficients[index], self.drift_upper[index])

    def enclose_each(self, vectors: Ball, lengths_upper: Floats) -> Ball:  # F6
        """The score of each vector in the dataset of the same line."""
        scores = (vectors * Ball.exact(self.coefficients)) @ Ball.exact(np.ones(vectors.mid.shape[1]))
        return scores.widened(times(lengths_upper, self.drift_upper))

    def enclose_all(self, vectors: Ball, lengths_upper: Floats) -> Ball:  # F6
        """Vectors × datasets."""
        return (vectors @ Ball.exact(self.coefficients.T)).widened(times(lengths_upper[:, None], self.drift_upper))


class Refits:
    """Each refit's Hessian is compared with one reference matrix M. Several threads may share one."""

    def __init__(self, fit: LogisticFit, given: EnclosedFit, flips: Flips) -> None:
        self.fit, self.given, self.flips = fit, given, flips
        weights, sizes = fit.enclose_weights().magnitude_upper(), magnitude_upper(fit.rows.values)
        slopes, self._reference, lengths = _reference(fit, given)
        signs, self._longest = np.where(fit.positive, -1.0, 1.0), lengths.max()
        self._by_row = np.column_stack([signs, fit.weights, slopes.magnitude_upper(), times(weights, lengths, lengths)])
        self._column_maxima, self._column_sums = sizes.max(axis=0), dot_upper(weights, sizes)

    def lengths_upper(self, vectors: Ball) -> Floats:  # F6
        """√(xᵀM⁻¹x) for each line x."""
        return self._reference.lengths_upper(vectors)

    def scores_nearby(self, proposal: Proposal, vectors: Ball) -> Ball:  # F6
        """Like the next two: each vector's score in the dataset of its line, or infinitely wide if none is proved."""
        return self.confirm(proposal).enclose_each(vectors, self.lengths_upper(vectors))

    def scores_by_own_hessian(self, proposal: Proposal, vectors: Ball) -> Ball:  # F7
        mid, radius = np.zeros(len(proposal.sets)), np.full(len(proposal.sets), np.inf)
        for line in np.flatnonzero(self.flips.allows(proposal.sets)).tolist():
            own = self.fit.enclose(self.flips.ones(proposal.sets[[line]])[0], proposal.coefficients[line])
            if own is not None:
                score = own.enclose_scores(vectors[line])
                mid[line], radius[line] = score.mid, score.radius
        return Ball(mid, radius)

    def scores_afresh(self, proposal: Proposal, vectors: Ball) -> Ball:  # F7
        """The proposed coefficients are not used."""
        return self.afresh(proposal.sets, self.given.coefficients).enclose_each(vectors, self.lengths_upper(vectors))

    def confirm(self, proposal: Proposal) -> Refitted:  # F6
        """By one pass over the rows, and no Hessian. It fails for a poor guess, or a fit far from the given one."""
        allowed = self.flips.allows(proposal.sets) & (np.abs(proposal.coefficients) <= LIMIT).all(axis=1)
        sets = np.where(allowed[:, None], proposal.sets, NO_ROW)
        points = np.where(allowed[:, None], proposal.coefficients, 0.0)
        gradients, curvature = self.enclose_gradients(sets, points)
        drifts = drift_upper(over(self.lengths_upper(gradients), curvature), self._longest)
        return Refitted(sets, points, np.where(allowed, drifts, np.inf))

    def afresh(self, sets: Indices, starts: Floats) -> Refitted:
        """For allowed sets, by Newton's method. It fails only where the classes are separable, or very nearly so."""
        points = np.array(np.broadcast_to(starts, (len(sets), len(self.fit.basis))))
        drifts, step = np.empty(len(sets)), max(1, _CELLS_A_BLOCK // (len(self._by_row) + points.shape[1] ** 2))
        for start in range(0, len(sets), step):
            block = slice(start, start + step)
            ones = self.flips.ones(sets[block])
            points[block] = self.fit.approx_refits(ones, points[block])
            drifts[block] = self.confirm(Proposal(sets[block], points[block])).drift_upper
            for line in np.flatnonzero((drifts[block] > _NARROW) & self.flips.allows(sets[block])) + start:
                drifts[line] = min(drifts[line], self.own_drift_upper(ones[line - start], points[line]))
        return Refitted(sets, points, drifts)

    def enclose_gradients(self, sets: Indices, points: Floats) -> tuple[Ball, Floats]:  # F6
        """Each dataset's gradient at its point, and κ such that the Hessian there is at least κ·M."""
        rows, count = self.fit.rows.values, len(self._by_row)
        sums, lost = approx_gradients(self.fit.grams.design, self._by_row, points)
        pulls = self.flips.by_merged_row(sets, self.flips.pulls) @ rows
        reach = score_errors_upper(self._column_maxima, points.T)
        share = np.where(reach <= 0.25, plus(times(2.0, reach), 2 * RELATIVE_ERROR), np.inf)
        roundings = additions(count) + sets.shape[1] + 12
        radius = times(plus(share, gamma(roundings))[:, None], self._column_sums)
        gradients = Ball(sums, radius) - Ball.exact(pulls) + self.fit.penalty * Ball.exact(points)
        kept = -plus(above(lost, count + 3), -np.array(LEVELS)).min(axis=1)
        curvature = (Ball.exact(kept) * Ball.exact(rest_lower(share))).lower()
        return gradients, np.where((kept > 0) & (share < 1), curvature, 0.0)

    def own_drift_upper(self, ones: Indices, point: Floats) -> float:  # F7
        """From the refit's own Hessian, but in the norm of M."""
        own = self.fit.enclose(ones, point)
        if own is None:
            return np.inf
        factor = own.inverse.factor
        diagonal = (Ball.exact(factor.T) @ (self._reference.matrix @ Ball.exact(factor)))[np.diag_indices(len(point))]
        stretch = times(sqrt_upper(above(diagonal.magnitude_upper().sum(), len(point))), stretch_upper(own.inverse))
        return float(bound_or_infinity(times(stretch, own.drift_upper)))


def _reference(fit: LogisticFit, given: EnclosedFit) -> tuple[Ball, VerifiedInverse, Floats]:  # F6
    """Slopes, their matrix M and the rows' lengths. Any slopes are sound; these lean little on any one row."""
    slopes, inverse, lengths = given.slopes, given.inverse, given.row_lengths_upper
    for _ in range(3):  # one outlier may hide the next
        leverages = fit.training.weights.values * slopes.mid * lengths**2
        shares = (_MOST_LEVERAGE / (1 - _MOST_LEVERAGE) * (1 - leverages) / leverages).clip(2.0**-8, 1)
        lowered = Ball.exact(slopes.mid * shares)
        if shares.min() > 0.3 or not (found := fit.inverse_for(lowered)).proved:
            break
        slopes, inverse, lengths = lowered, found, fit.row_lengths_upper(found)
    return slopes, inverse, lengths
