"""The fit θ that solves XᵀW(σ(Xθ) − y) + Λθ = 0, enclosed (docs/proofs/logistic-fit.md)."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from verifier.core.arithmetic.ball import Ball, above, gamma, norm_upper, within_limit
from verifier.core.arithmetic.elementary import enclose_sigmoid, enclose_slope
from verifier.core.arithmetic.inverse import VerifiedInverse
from verifier.core.arithmetic.numbers import Floats, Indices, Mask, Numbers
from verifier.core.arithmetic.one_sided import bound_or_infinity, dot_upper, over, rest_lower, stretch_upper, times
from verifier.core.logistic.grams import Grams
from verifier.core.logistic.newton import approx_fits
from verifier.core.queries import Queries
from verifier.core.ridge.fit import RidgeFit
from verifier.core.solver import Fit
from verifier.core.training import TrainingSet
from verifier.parallel import blas_for

_BLOCK_CELLS = 1 << 15


@dataclass(frozen=True)
class EnclosedFit:
    """A fit exists, is the only one on the basis, and is within `drift_upper` of θ̃ in the norm √(vᵀHv) (F5)."""

    coefficients: Floats
    """θ̃: these very floats, on the basis."""
    scores: Ball
    """Xθ̃, for each merged row."""
    slopes: Ball
    """σ′ of those scores, without the weights."""
    gradient: Ball
    """g = XᵀW(σ(Xθ̃) − y) + Λθ̃."""
    inverse: VerifiedInverse
    """Of H = XᵀW·diag(slopes)·X + Λ. It is proved."""
    row_lengths_upper: Floats
    """√(xᵢᵀH⁻¹xᵢ) for each merged row, and 0 for a row without weight."""
    drift_upper: float

    def lengths_upper(self, vectors: Ball) -> Floats:  # F5
        """√(xᵀH⁻¹x) for each line x."""
        return self.inverse.lengths_upper(vectors)

    def enclose_scores(self, vectors: Ball) -> Ball:  # F5
        """x·θ at the true fit, for each line x."""
        return (vectors @ Ball.exact(self.coefficients)).widened(times(self.lengths_upper(vectors), self.drift_upper))


class LogisticFit(Fit):
    """For two classes. As for ridge, the coefficients of the columns outside the `basis` are taken as zero."""

    family = "logistic"

    def __init__(self, training: TrainingSet, ridge: Fraction) -> None:
        super().__init__(training, ridge)
        self.linear = RidgeFit(training, ridge)
        self.basis, self.rows, self.width = self.linear.basis, self.linear.rows, training.width
        self.positive: Mask = training.labels.codes.values[training.merged.first] > 0
        """Whether each merged row has the label 1."""
        self.grams = Grams(self.rows.values)
        self.approx_coefficients = np.zeros(self.width)
        """On all the columns, and without a guarantee."""
        self.enclosed: EnclosedFit | None = None
        """None if no fit is proved: the classes may be separable, or the columns nearly collinear."""
        enclosure = self.linear.enclosure
        with np.errstate(all="ignore"), blas_for(self.rows.values.size * len(self.basis)):
            self.weights: Floats = training.weights.values * training.counts
            """Of each merged row, times its count. `enclose_weights` covers their rounding."""
            self.penalty = Ball.exact(np.full(len(self.basis), np.nan)) if enclosure is None else enclosure.penalty
            """The diagonal of Λ."""
            if enclosure is not None:
                ones = training.counts * self.positive
                self.approx_coefficients[self.basis] = self.approx_refits(ones[None], np.zeros(len(self.basis)))[0]
                self.enclosed = self.enclose(ones, self.approx_coefficients[self.basis])

    def determines(self, queries: Queries) -> Mask:
        return self.linear.determines(queries)

    def on_basis(self, queries: Queries) -> Numbers:
        return self.linear.on_basis(queries)

    def enclose_weights(self, counts: Indices | None = None) -> Ball:  # F5
        """Of so many copies of each merged row; by default, of all."""
        return Ball.rounded(self.training.weights.values) * Ball.exact(
            self.training.counts if counts is None else counts
        )

    def approx_refits(self, ones: Indices, start: Floats) -> Floats:
        """Coefficients for each line of `ones`, which says how many copies of each merged row have the label 1."""
        weights, zeros = self.training.weights.values, self.training.counts - ones
        return approx_fits(self.grams, weights * ones, weights * zeros, self.penalty.mid, start)

    def enclose(self, ones: Indices, coefficients: Floats) -> EnclosedFit | None:  # F5
        """The fit where `ones` copies of each merged row have the label 1, if it is proved near `coefficients`."""
        if not within_limit(coefficients):
            return None
        rows, point = self.rows.values, Ball.exact(coefficients)
        scores = Ball(rows @ coefficients, score_errors_upper(rows, coefficients))
        residuals = self.enclose_weights(self.training.counts - ones) * enclose_sigmoid(scores)
        residuals -= self.enclose_weights(ones) * enclose_sigmoid(-scores)
        gradient, slopes = enclose_row_sum(residuals, rows) + self.penalty * point, enclose_slope(scores)
        inverse = self.inverse_for(slopes)
        if not inverse.proved:
            return None
        lengths = self.row_lengths_upper(inverse)
        drift = float(drift_upper(inverse.lengths_upper(gradient), lengths.max()))
        return EnclosedFit(coefficients, scores, slopes, gradient, inverse, lengths, drift) if drift < np.inf else None

    def inverse_for(self, slopes: Ball) -> VerifiedInverse:  # F5
        """Of XᵀW·diag(slopes)·X + Λ."""
        curvature = self.grams.enclose(self.enclose_weights() * slopes)
        return VerifiedInverse(curvature + Ball(np.diag(self.penalty.mid), np.diag(self.penalty.radius)))

    def row_lengths_upper(self, inverse: VerifiedInverse) -> Floats:  # F5
        """√(xᵢᵀA⁻¹xᵢ) for each merged row, given a proved inverse of A. It is 0 for a row without weight."""
        return np.where(self.weights > 0, lengths_of_rows_upper(self.rows.values, inverse), 0.0)


def lengths_of_rows_upper(rows: Floats, inverse: VerifiedInverse) -> Floats:  # F5
    """√(xᵀA⁻¹x) for each row, which was rounded once. The inverse of A is proved."""
    width, factor = rows.shape[1], inverse.factor
    exposures, step = norm_upper(np.abs(factor)), max(1, _BLOCK_CELLS // max(1, width))
    lengths = np.empty(len(rows))
    for start in range(0, len(rows), step):
        block = rows[start : start + step]
        rounding = times(gamma(width + 1), dot_upper(np.abs(block), exposures))
        lengths[start : start + step] = above(norm_upper(block @ factor) + rounding)
    return bound_or_infinity(times(lengths, stretch_upper(inverse)))


def drift_upper(pull: Floats, longest: float) -> Floats:  # F5
    """How far the fit is from a point whose gradient has the length `pull`. Infinite unless it is proved to exist."""
    return bound_or_infinity(over(pull, rest_lower(times(pull, longest))))


def score_errors_upper(rows: Floats, coefficients: Floats) -> Floats:  # F5
    """For rows that were rounded once, and coefficients as they are or any that are smaller in magnitude."""
    width = len(coefficients)
    return np.asarray(above(gamma(width + 1) * (np.abs(rows) @ np.abs(coefficients)), width + 2))


def enclose_row_sum(factors: Ball, rows: Floats) -> Ball:  # F5
    """Σ factorᵢ·xᵢ, in blocks so that a term meets about 2√n additions and not n."""
    step = max(512, math.isqrt(len(rows)))
    total = Ball.exact(np.zeros(rows.shape[1]))
    for start in range(0, len(rows), step):
        total += factors[start : start + step] @ Ball.rounded(rows[start : start + step])
    return total
