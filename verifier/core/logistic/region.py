"""Intervals for the moves of the training rows' scores, and what they prove (docs/proofs/logistic-bound.md).

A search may call any method here with any numbers. What these objects record is proved all the same.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from verifier.core.arithmetic.ball import FLOOR, LIMIT, Ball, above, gamma, sqrt_upper
from verifier.core.arithmetic.inverse import VerifiedInverse
from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.arithmetic.one_sided import bound_or_infinity, dot_upper, over, plus, times
from verifier.core.logistic.cells import LONGEST, SHORTEST, Cells, Curves, Terms
from verifier.core.logistic.definite import spare_curvatures_lower
from verifier.core.logistic.fit import EnclosedFit
from verifier.core.logistic.points import SIGNS, FlipChoice, Points

_BLOCK_CELLS = 1 << 18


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
        step = max(1, _BLOCK_CELLS // max(1, vectors.shape[1]))
        blocks = (Ball.rounded(vectors[start : start + step]) for start in range(0, max(1, len(vectors)), step))
        lengths = np.concatenate([self.inverse.lengths_upper(block) for block in blocks])
        return bound_or_infinity(times(lengths, self.radius_upper))


class Region:
    """The claim that each point's score falls and rises by at most its two `ends`, in every dataset of a case.

    It is a guess, unless it lies around what a proved region, `parent`, has shown.
    """

    def __init__(self, case: Case, ends: Floats, parent: Region | None = None) -> None:
        self.case, self.parent = case, parent
        self.ends: Floats = np.fmin(np.fmax(np.broadcast_to(ends, case.flips.heaviest.shape), SHORTEST), LONGEST)
        self.cells = Cells(case.curves, case.flips, self.ends)
        self.prices = self.ends
        """Of which a query's multipliers take a share. Any are sound."""
        self.ceilings: Floats = np.full(len(case.points), np.inf)
        """On each point's curvature, as a multiple of γ. Any are sound."""
        self.reach_upper: Floats = np.full(self.ends.shape, np.inf)
        """How far each point is proved to move, provided that all stay in their intervals."""
        self.ellipsoid: Ellipsoid | None = None
        self.multipliers: Floats = np.full((*self.ends.shape, 4), np.nan)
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
        case, widest = self.case, self.ends.max(axis=1)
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
        unpulled, plain = np.zeros((len(case.points), 1)), np.array([[1.0, 0.0, 1.0]])
        curvatures, gains, *_ = self.cells.terms_upper(unpulled, plain, prices, np.full(len(case.points), np.inf))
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

    def point_attempts(self, slots: Indices, targets: Floats) -> Attempts:
        """For the moves of some points and sides. Hand the result to `record` afterwards."""
        vectors = self.case.points.rows[slots // 2] * SIGNS[slots % 2, None]
        return Attempts(self, vectors, np.zeros(len(slots)), targets, slots)

    def record(self, attempts: Attempts) -> None:  # G11
        if attempts.region is self and attempts.slots is not None:
            better = attempts.sums_upper[:, -1] < self.reach_upper.flat[attempts.slots]
            places = np.divmod(attempts.slots[better], 2)
            self.reach_upper[places] = attempts.sums_upper[better, -1]
            self.multipliers[places] = attempts.multipliers[better]


class Attempts:
    """The best bounds so far on offset + x·v, for each line x of `vectors`, while the moves stay in the region."""

    def __init__(
        self, region: Region, vectors: Floats, offsets: Floats, targets: Floats, slots: Indices | None = None
    ) -> None:
        self.region, self.vectors, self.slots = region, vectors, slots
        self.targets = targets - offsets
        """A bound on x·v is of use if it is below this. It only guides the search."""
        self.offsets_upper = offsets
        solutions = region.case.centre.inverse.solve(Ball.rounded(vectors))
        self.directions = solutions.approx
        """w̃ for each query."""
        self.pulls: Floats = region.case.points.rows @ self.directions.T
        """z for each point and query (G2)."""
        leaks = dot_upper(np.abs(self.directions), region.leaks_upper)
        missed = times(solutions.error_upper, region.drift_upper)
        self._constants = bound_or_infinity(plus(leaks, missed))  # G9
        self.multipliers: Floats = np.full((len(vectors), 4), np.nan)
        """γ, the level, the share and β of the best attempt. NaN if there is none, or the ellipsoid is better."""
        self.sums_upper: Floats = np.full((len(vectors), region.case.flips.budget + 1), np.inf)
        """For each query, the bound with 0, 1, 2... flips."""
        if region.ellipsoid is not None and slots is None:
            self.sums_upper[:] = bound_or_infinity(plus(offsets, region.ellipsoid.reach_upper(vectors)))[:, None]

    def __len__(self) -> int:
        return len(self.multipliers)

    def attempt(self, queries: Indices, multipliers: Floats) -> Floats:  # G9
        """The bounds on x·v that these γ, levels and shares prove, or infinity. Each query may be named once."""
        case = self.region.case
        usable: Mask = (np.abs(multipliers) <= LIMIT).all(axis=1) & (multipliers[:, 0] >= FLOOR)
        multipliers = np.where(usable[:, None], multipliers, 1.0)
        curvatures, gains, surplus, peaks = self._terms(queries, multipliers)
        penalties = Ball.exact(multipliers[:, :1]) * case.penalty
        matrices, errors = case.points.grams.approx(curvatures.T), self.region.gram_errors_upper(peaks)
        spare = spare_curvatures_lower(matrices, errors, penalties, self.vectors[queries])
        totals = above(case.flips.sums_upper(gains) + self._constants_upper(queries, multipliers, surplus)[:, None])
        lifts, divisors = _tangents(totals, spare[:, None])
        moves = np.where((usable & (spare >= 0))[:, None], bound_or_infinity(over(totals + lifts, divisors)), np.inf)
        sums = bound_or_infinity(plus(above(moves), self.offsets_upper[queries, None]))
        better = sums[:, -1] < self.sums_upper[queries, -1]
        self.sums_upper[queries[better]] = sums[better]
        self.multipliers[queries[better]] = np.column_stack([multipliers, spare])[better]
        return np.asarray(moves[:, -1])

    def gains_upper(self) -> tuple[Floats, Floats]:  # G9
        """For each query, a gain for each of the case's `flips.rows`, and a constant. A gain may be negative.

        In every dataset of the case, offset + x·v is at most the constant plus the gains of its flipped rows.
        """
        flips, known = self.region.case.flips, np.flatnonzero(~np.isnan(self.multipliers[:, 0]))
        gains, constants = np.zeros((len(self), len(flips.rows))), self.sums_upper[:, -1].copy()
        multipliers, spare = self.multipliers[known, :3], self.multipliers[known, 3]
        terms = self._terms(known, multipliers)
        constant = self._constants_upper(known, multipliers, terms.surplus)
        lifts, divisors = _tangents(flips.sums_upper(terms.gains)[:, -1] + constant, spare)
        shrink = Ball.exact(divisors).reciprocal()
        weights = Ball(flips.weights_upper, above(gamma(16) * flips.weights_upper) + FLOOR)
        unweighted = terms.gains.reshape(flips.heaviest.size, len(known))[flips.slots].T
        gains[known] = (Ball.exact(unweighted) * weights * shrink[:, None]).upper()
        constants[known] = plus(self.offsets_upper[known], over(above(constant + lifts), divisors))
        return gains, constants

    def _terms(self, queries: Indices, multipliers: Floats) -> Terms:
        pulls = self.pulls if np.array_equal(queries, np.arange(len(self))) else self.pulls.take(queries, axis=1)
        return self.region.cells.terms_upper(pulls, multipliers, self.region.prices, self.region.ceilings)

    def _constants_upper(self, queries: Indices, multipliers: Floats, surplus: Floats) -> Floats:  # G9
        residual = times(multipliers[:, 0], self.region.case.residual_upper, self.region.drift_upper)
        return np.asarray(plus(self._constants[queries], residual, surplus))


def _tangents(totals: Floats, spare: Floats) -> tuple[Floats, Floats]:  # G9
    """A lift and a divisor of at least 1, such that Δ + β·Δ² ≥ divisor·Δ − lift for every Δ.

    The line touches the parabola about where that reaches `totals`.
    """
    divisors = np.sqrt(1 + 4 * spare * totals)
    excess = above(divisors - 1)
    return np.where(divisors > 1, times(excess, over(excess, 4 * spare)), 0.0), divisors
