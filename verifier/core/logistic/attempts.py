"""Bounds on queries while the training rows' scores stay in a region (docs/proofs/logistic-bound.md).

A search may call any method here with any numbers. What these objects record is proved all the same.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numba import float64

from verifier.core.arithmetic.ball import FLOOR, LIMIT, Ball, above, gamma
from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.arithmetic.one_sided import bound_or_infinity, dot_upper, over, plus, times
from verifier.core.compiled import array, compiled
from verifier.core.lanes import LANES, to_blocks
from verifier.core.logistic.definite import spare_curvatures_lower
from verifier.core.logistic.design import CHUNK, RUNS_TYPE, Design, Runs, add_squares, design_type, multiply
from verifier.core.logistic.grams import Triangles
from verifier.core.logistic.largest import OFFERS_TYPE, Offers, Shortlists, offer, shortlists_type
from verifier.core.logistic.points import SIGNS
from verifier.core.logistic.region import Region
from verifier.core.logistic.terms import TARIFF_TYPE, Tariff, fill_terms

_MOST_CELLS = 1 << 19  # of the matrices that are held at once


class Attempts:
    """The best bounds so far on offset + x·v, for each line x of `vectors`, while the moves stay in the region."""

    def __init__(self, region: Region, vectors: Floats, offsets: Floats, targets: Floats) -> None:
        self.region, self.vectors = region, vectors
        self.targets = targets - offsets
        """A bound on x·v is of use if it is below this. It only guides the search."""
        self.offsets_upper = offsets
        solutions = region.case.centre.inverse.solve(Ball.rounded(vectors))
        self.directions = solutions.approx
        """w̃ for each query."""
        leaks = dot_upper(np.abs(self.directions), region.leaks_upper)
        missed = times(solutions.error_upper, region.drift_upper)
        self._constants = bound_or_infinity(plus(leaks, missed))  # G9
        self.multipliers: Floats = np.full((len(vectors), 3), np.nan)
        """γ, the level and β of the best attempt. NaN if there is none, or the ellipsoid is better."""
        self.sums_upper: Floats = np.repeat(self._by_ellipsoid_upper()[:, None], region.case.flips.budget + 1, axis=1)
        """For each query, the bound with 0, 1, 2... flips."""

    @cached_property
    def _tariff(self) -> Tariff:
        return self.region.tariff()

    def pulls(self, queries: Indices) -> Floats:  # G2
        """z for each point and query, bit for bit as an attempt finds it."""
        return self.region.case.points.grams.design.products(self.directions[queries])

    def __len__(self) -> int:
        return len(self.multipliers)

    def attempt(self, queries: Indices, multipliers: Floats) -> Floats:  # G9
        """The bounds on x·v that these rates γ and levels prove, or infinity. Each query may be named once."""
        usable: Mask = (np.abs(multipliers) <= LIMIT).all(axis=1) & (multipliers[:, 0] >= FLOOR)
        multipliers = np.where(usable[:, None], multipliers, 1.0)
        step = LANES * max(1, _MOST_CELLS // (LANES * max(1, self.vectors.shape[1]) ** 2 // 2))
        step = min(step, self.region.case.flips.by_slot.most_queries)
        parts = (slice(start, start + step) for start in range(0, max(1, len(queries)), step))
        found = [self._totals_and_spare(queries[part], multipliers[part]) for part in parts]
        totals, spare = map(np.concatenate, zip(*found, strict=True))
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
        multipliers, spare = self.multipliers[known, :2], self.multipliers[known, 2]
        terms = self._tariff.terms_upper(self.pulls(known), multipliers)
        constant = self._constants_upper(known, multipliers, terms.surplus)
        lifts, divisors = _tangents(flips.sums_upper(terms.gains)[:, -1] + constant, spare)
        shrink = Ball.exact(divisors).reciprocal()
        weights = Ball(flips.weights_upper, above(gamma(16) * flips.weights_upper) + FLOOR)
        unweighted = terms.gains.reshape(flips.heaviest.size, len(known))[flips.slots].T
        gains[known] = (Ball.exact(unweighted) * weights * shrink[:, None]).upper()
        constants[known] = plus(self.offsets_upper[known], over(above(constant + lifts), divisors))
        return gains, constants

    def _by_ellipsoid_upper(self) -> Floats:  # G8
        if self.region.ellipsoid is None:
            return np.full(len(self), np.inf)
        return bound_or_infinity(plus(self.offsets_upper, self.region.ellipsoid.reach_upper(self.vectors)))

    def _totals_and_spare(self, queries: Indices, multipliers: Floats) -> tuple[Floats, Floats]:  # G9
        """T for each number of flips, and β or NaN."""
        case, count = self.region.case, len(queries)
        design, runs, greedy = case.points.grams.design, case.points.grams.runs, case.flips.by_slot
        matrices, lists = Triangles.zeros(design.order, count), greedy.shortlists(count)
        totals, asked = np.zeros((len(matrices.blocks), 2, LANES)), design.blocks(self.directions[queries])
        _pass_over_points(
            design, runs, self._tariff, greedy.offers, asked, to_blocks(multipliers), matrices.blocks, totals, lists
        )
        surplus, peaks = self._tariff.totals_upper(totals, count)
        penalties, errors = Ball.exact(multipliers[:, :1]) * case.penalty, self.region.gram_errors_upper(peaks)
        spare = spare_curvatures_lower(matrices, errors, penalties, self.vectors[queries])
        constants = self._constants_upper(queries, multipliers, surplus)
        return above(case.flips.taken_upper(lists, count) + constants[:, None]), spare

    def _constants_upper(self, queries: Indices, multipliers: Floats, surplus: Floats) -> Floats:  # G9
        residual = times(multipliers[:, 0], self.region.case.residual_upper, self.region.drift_upper)
        return np.asarray(plus(self._constants[queries], residual, surplus))


class PointAttempts(Attempts):
    """For the moves of some points and sides, given as places in a flattened array."""

    def __init__(self, region: Region, slots: Indices, targets: Floats) -> None:
        vectors = region.case.points.rows[slots // 2] * SIGNS[slots % 2, None]
        super().__init__(region, vectors, np.zeros(len(slots)), targets)
        self._slots = slots

    def _by_ellipsoid_upper(self) -> Floats:
        """The region has that bound already."""
        return np.full(len(self), np.inf)

    def record(self) -> None:  # G11
        """In the region, wherever a bound is its best."""
        better = self.sums_upper[:, -1] < self.region.reach_upper.flat[self._slots]
        places = np.divmod(self._slots[better], 2)
        self.region.reach_upper[places] = self.sums_upper[better, -1]
        self.region.multipliers[places] = self.multipliers[better]


def _tangents(totals: Floats, spare: Floats) -> tuple[Floats, Floats]:  # G9
    """A lift and a divisor of at least 1, such that Δ + β·Δ² ≥ divisor·Δ − lift for every Δ.

    The line touches the parabola about where that reaches `totals`.
    """
    divisors = np.sqrt(1 + 4 * spare * totals)
    excess = above(divisors - 1)
    return np.where(divisors > 1, times(excess, over(excess, 4 * spare)), 0.0), divisors


@compiled(
    design_type(float64),
    RUNS_TYPE,
    TARIFF_TYPE,
    OFFERS_TYPE,
    *[array(float64, 3)] * 2,
    *[array(float64, 3, writable=True)] * 2,
    shortlists_type(float64),
)
def _pass_over_points(
    design: Design,
    runs: Runs,
    tariff: Tariff,
    offers: Offers,
    directions: Floats,
    multipliers: Floats,
    triangles: Floats,
    totals: Floats,
    lists: Shortlists,
) -> None:  # G9
    """Each chunk's pulls and terms are used while the processor's cache still holds them."""
    pulls, curvatures, gains = np.empty((CHUNK, LANES)), np.empty((CHUNK, LANES)), np.empty((2 * CHUNK, LANES))
    needs_cells = np.empty(CHUNK, dtype=np.bool_)
    for block in range(len(directions)):
        for first in design.chunks:
            multiply(design, first, directions[block], pulls)
            fill_terms(tariff, first, pulls, multipliers[block], curvatures, gains, totals[block], needs_cells)
            offer(offers, first // CHUNK, gains, lists, block)
            add_squares(design, runs, first, curvatures, triangles[block])
