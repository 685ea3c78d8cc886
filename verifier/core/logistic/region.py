"""Intervals for the moves of the training rows' scores, and what they prove (docs/proofs/logistic-bound.md).

A search may call any method here with any numbers. What these objects record is proved all the same.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from verifier.core.arithmetic.ball import LIMIT, Ball, gamma, sqrt_upper
from verifier.core.arithmetic.inverse import VerifiedInverse
from verifier.core.arithmetic.numbers import Floats
from verifier.core.arithmetic.one_sided import bound_or_infinity, dot_upper, plus, times
from verifier.core.logistic.cells import LONGEST, SHORTEST, Cells, Curves
from verifier.core.logistic.envelope import Envelopes
from verifier.core.logistic.fit import EnclosedFit, lengths_of_rows_upper
from verifier.core.logistic.points import FlipChoice, Points
from verifier.core.logistic.terms import Tariff


@dataclass(frozen=True, eq=False)
class Case:
    """The datasets in which the training rows `flipped` are wrong, and others as `flips` allows."""

    flipped: tuple[int, ...]
    points: Points
    flips: FlipChoice
    penalty: Ball
    centre: EnclosedFit
    """The fit with only `flipped` wrong. Moves are measured from its coefficients."""

    @cached_property
    def curves(self) -> Curves:
        return Curves(self.centre.scores[self.points.merged_rows], self.points.weights)

    @cached_property
    def residual_upper(self) -> float:  # G7
        """ν, the length of the gradient that the computed fit leaves."""
        return float(self.centre.lengths_upper(self.centre.gradient))


@dataclass(frozen=True)
class Ellipsoid:
    """While the moves stay in their intervals, vᵀNv is at most the square of `radius_upper` (G8)."""

    prices: Floats
    inverse: VerifiedInverse
    radius_upper: float

    def reach_upper(self, vectors: Floats) -> Floats:  # G8
        return bound_or_infinity(times(lengths_of_rows_upper(vectors, self.inverse), self.radius_upper))


class Region:
    """The claim that each point's score falls and rises by at most its two `ends`, in every dataset of a case.

    It is a guess, unless it lies around what a proved region, `parent`, has shown.
    """

    def __init__(self, case: Case, ends: Floats, parent: Region | None = None) -> None:
        self.case, self.parent = case, parent
        self.ends: Floats = np.fmin(np.fmax(np.broadcast_to(ends, case.flips.heaviest.shape), SHORTEST), LONGEST)
        self.cells = Cells(case.curves, case.flips, self.ends)
        self.prices = self.ends
        """The least that each flip is charged. Any are sound."""
        self.ceilings: Floats = np.full(len(case.points), np.inf)
        """On each point's curvature, as a multiple of γ. Any are sound."""
        self.reach_upper: Floats = np.full(self.ends.shape, np.inf)
        """How far each point is proved to move, provided that all stay in their intervals."""
        self.ellipsoid: Ellipsoid | None = None
        self.multipliers: Floats = np.full((*self.ends.shape, 3), np.nan)
        """Those behind each entry of `reach_upper`. NaN if it comes from the ellipsoid, or is infinite."""

    @property
    def proved(self) -> bool:
        parent = self.parent
        if parent is not None and parent.case is self.case and parent.proved:  # G12
            return bool((self.ends >= np.minimum(parent.ends, parent.reach_upper)).all())
        return bool((self.reach_upper < self.ends).all())  # G11

    @cached_property
    def drift_upper(self) -> float:  # G7
        """D, which bounds √(vᵀHv)."""
        case, widest = self.case, np.maximum(*self.ends.T)
        slopes = times(case.curves.weights[1][::2], case.curves.slopes[1][::2])
        square = plus(dot_upper(slopes, times(widest, widest)), case.flips.sums_upper(self.ends[:, :, None])[0, -1])
        return float(plus(sqrt_upper(square), case.residual_upper))

    @cached_property
    def leaks_upper(self) -> Floats:  # G9
        """What one unit of each entry of w̃ adds to a bound, through the gradient and the rounding of z."""
        points = self.case.points
        exposure = times(points.weights.upper(), plus(1.0, self.ends.max(axis=1) / 4))
        rounding = times(gamma(points.rows.shape[1] + 2), dot_upper(exposure, np.abs(points.rows)))
        return np.asarray(plus(rounding, self.case.centre.gradient.magnitude_upper()))

    @cached_property
    def envelopes(self) -> Envelopes:
        return Envelopes.of(self.cells)

    def tariff(self) -> Tariff:
        """With the prices and ceilings as they are now."""
        return Tariff.of(self.cells, self.envelopes, self.prices, self.ceilings)

    def gram_errors_upper(self, peaks: Floats) -> Floats:  # G10
        """The e of F4 for each query, where no |c| exceeds its peak times the point's scale."""
        errors = times(sqrt_upper(peaks)[:, None], self._gram_error_of_scales)
        return np.where(peaks[:, None] * self.cells.scales.max() < LIMIT / 2, errors, np.inf)

    @cached_property
    def _gram_error_of_scales(self) -> Floats:
        return self.case.points.grams.error_norms_upper(Ball.exact(self.cells.scales))

    def bound_by_energy(self, prices: Floats) -> bool:  # G8
        """Bound every point by the ellipsoid of these prices, if there is one. A region takes only its first."""
        case, prices = self.case, np.fmin(np.fmax(prices, 0.0), self.ends)
        unpulled, plain = np.zeros((len(case.points), 1)), np.array([[1.0, 0.0]])
        tariff = Tariff.of(self.cells, Envelopes.unpulled(self.cells), prices, np.full(len(case.points), np.inf))
        curvatures, gains, *_ = tariff.terms_upper(unpulled, plain)
        penalty = Ball(np.diag(case.penalty.mid), np.diag(case.penalty.radius))
        inverse = VerifiedInverse(penalty - case.points.grams.enclose(Ball.exact(curvatures[:, 0])))
        if self.ellipsoid is not None or not inverse.proved:
            return False
        energy = plus(case.flips.sums_upper(gains)[0, -1], times(case.residual_upper, self.drift_upper))
        self.ellipsoid = Ellipsoid(prices, inverse, float(sqrt_upper(energy)))
        reach = self.ellipsoid.reach_upper(case.points.rows)[:, None]
        self.multipliers[reach < self.reach_upper] = np.nan
        self.reach_upper = np.minimum(self.reach_upper, reach)
        return True
