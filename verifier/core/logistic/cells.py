"""What each point's score can add to a bound while it stays in an interval (docs/proofs/logistic-bound.md)."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import float64, int64

from verifier.core.arithmetic.ball import FLOOR, Ball, above
from verifier.core.arithmetic.elementary import enclose_exp, enclose_sigmoid, enclose_slope
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.compiled import array, compiled
from verifier.core.logistic.points import SIGNS, FlipChoice

SHORTEST, LONGEST = 2.0**-10, 2.0**24
"""The limits on how far an interval reaches on either side."""

CUTS = np.concatenate(
    [
        [0, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5],
        np.arange(3, 12),
        [12, 14],
        np.outer(2 ** np.arange(2, 23), [4, 5, 6, 7]).flat,
    ]
)
PAD = 2.0**-40
"""A relative allowance that covers thousands of roundings."""

_FIRST_CUT = float(CUTS[1])


class Terms(NamedTuple):
    """Upper bounds on the terms of G5. The last axis runs over the queries."""

    curvatures: Floats
    """c for each point."""
    gains: Floats
    """δz + γτ for each point and side. It is not set where no row may flip."""
    surplus: Floats
    """What the ceilings cut off, summed over the points."""
    peaks: Floats
    """The largest |c| as a multiple of the point's entry in `Cells.scales`."""


class Curves:
    """Enclosures of p and h for each point and side, where a fall is the rise of the opposite score (G3)."""

    def __init__(self, scores: Ball, weights: Ball) -> None:
        probabilities = enclose_sigmoid(Ball(scores.mid[:, None] * SIGNS, scores.radius[:, None]))
        self.probabilities = [ends.ravel() for ends in _ends(probabilities)]
        self.slopes = [np.repeat(ends, 2) for ends in _ends(enclose_slope(scores))]
        self.weights = [np.repeat(ends, 2) for ends in _ends(weights)]


class Cells:
    """Each point's interval, cut at CUTS. The cells of one point and side are adjacent, from 0 outwards (G4)."""

    def __init__(self, curves: Curves, flips: FlipChoice, ends: Floats) -> None:
        self.ends, self._heaviest = ends, flips.heaviest
        counts = np.searchsorted(CUTS, ends.ravel())
        self.starts: Indices = np.concatenate([[0], np.cumsum(counts)])
        self.slots: Indices = np.repeat(np.arange(len(counts)), counts)
        near = np.arange(len(self.slots)) - self.starts[self.slots]
        far = near + 1
        far[self.starts[1:] - 1] = len(CUTS) + np.arange(len(counts))
        moves = np.concatenate([CUTS, ends.ravel()])
        (b_low, b_high), (psi_low, psi_high) = _enclose_b_and_psi(moves)
        (p_low, p_high), (h_low, h_high), (w_low, w_high) = (
            [end[self.slots] for end in pair] for pair in (curves.probabilities, curves.slopes, curves.weights)
        )
        self.near, self.far = moves[near], moves[far]

        m_near, m_far = p_high * self.near + b_high[near], p_high * self.far + b_high[far]
        drop = np.maximum(0.5 - p_low, 0.0) * (self.far - self.near)
        m_least = p_low * self.near + np.maximum(b_low[far], b_low[near] * (1 - PAD) - drop * (1 + PAD))
        a_low = h_low / np.maximum(m_near, m_far)
        a_high = np.minimum(h_high / m_least, 1 / np.maximum(self.near, 4.0))
        self.rises_lower: Floats = self.near * h_low / m_near * (1 - PAD)
        """φ at the near end."""
        shares = flips.shares_upper.ravel()[self.slots]
        loads = np.where((near > 0) & (shares > 0), shares / (self.rises_lower * self.far) * (1 + PAD), 0.0)
        secants = w_low * a_low * (1 - PAD), w_high * a_high * (1 + PAD)
        self.table = np.column_stack([psi_low[far] - p_high, psi_high[near] - p_low, *secants, self.far, loads])
        """For each cell: the least and greatest r, the least and greatest W·a, the far end and the load."""
        self.scales: Floats = np.maximum.reduceat(secants[1], self.starts[:-1:2]) + 2.0**-10 * curves.weights[1][::2]
        """The size to be expected of each point's curvature. Any that is positive is sound."""

    def terms_upper(self, pulls: Floats, multipliers: Floats, prices: Floats, ceilings: Floats) -> Terms:  # G5
        """`pulls` has z for each point and query, and `multipliers` has γ, the level and the share for each query.

        Both are finite, and γ ≥ FLOOR. A ceiling that is infinite or NaN does not apply.
        """
        count, queries = pulls.shape
        curvatures, gains, totals = np.empty(pulls.shape), np.empty((count, 2, queries)), np.zeros((2, queries))
        by_point = self.ends, prices, self._heaviest, ceilings, self.scales
        flattened = (np.ascontiguousarray(values).ravel() for values in by_point)
        inputs = [self.table, self.starts, *flattened, np.ascontiguousarray(pulls), np.ascontiguousarray(multipliers.T)]
        arrays: list[Any] = [*inputs, curvatures, gains, totals]
        _fill(*arrays)
        return Terms(curvatures, gains, above(totals[0], count + 3), above(totals[1], 2))


def _ends(positive: Ball) -> tuple[Floats, Floats]:
    return np.maximum(positive.lower(), 0.0), positive.upper()


def _enclose_b_and_psi(moves: Floats) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:  # G3
    """B(Δ) = Δ/(e^Δ − 1) and ψ(Δ) = (1 − B)/Δ. The first move is 0, and the others are positive."""
    exact, one = Ball.exact(moves), Ball.exact(1.0)
    decay = enclose_exp(-exact)
    b = exact * decay * (one - decay).reciprocal()
    psi = (one - b) * exact.reciprocal()
    b.mid[0], b.radius[0], psi.mid[0], psi.radius[0] = 1.0, 0.0, 0.5, 0.0
    return _ends(b), _ends(psi)


@compiled(
    array(float64, 2),
    array(int64, 1),
    *[array(float64, 1)] * 5,
    *[array(float64, 2)] * 2,
    array(float64, 2, writable=True),
    array(float64, 3, writable=True),
    array(float64, 2, writable=True),
)
def _fill(
    table: Floats,
    starts: Indices,
    ends: Floats,
    prices: Floats,
    heaviest: Floats,
    ceilings: Floats,
    scales: Floats,
    pulls: Floats,
    multipliers: Floats,
    curvatures: Floats,
    gains: Floats,
    totals: Floats,
) -> None:  # G5
    """Each inner loop runs over the queries, so that it is done several at a time."""
    queries = pulls.shape[1]
    rates, levels, shares = multipliers[0].copy(), multipliers[1].copy(), multipliers[2].copy()
    inverse_rates, surplus, peaks = 1 / rates, np.zeros(queries), np.zeros(queries)
    price, along, against = np.empty(queries), np.empty(queries), np.empty(queries)
    base, most, beyond = np.empty(queries), np.full(queries, -np.inf), np.zeros(queries)
    for point in range(len(pulls)):
        ceiling = ceilings[point]
        capped = 0 <= ceiling < 1 / FLOOR
        for side in range(2):
            slot, sign = 2 * point + side, 2.0 * side - 1
            end, usual, unpriced = ends[slot], prices[slot], 0
            for query in range(queries):
                pull = sign * pulls[point, query]
                along[query], against[query] = (pull, 0.0) if pull > 0 else (0.0, pull)
                base[query] = PAD * abs(pull) + FLOOR - rates[query] * (1 - PAD)
            if heaviest[slot]:
                lightness = 1 / heaviest[slot]
                for query in range(queries):
                    pull = along[query] + against[query]
                    asked = (levels[query] * lightness - pull) * inverse_rates[query]
                    asked = asked if asked > shares[query] * usual else shares[query] * usual
                    asked = asked if asked > _FIRST_CUT else _FIRST_CUT
                    price[query] = asked = asked if asked < end else end
                    unpriced += asked < end
                    gains[point, side, query] = pull + (PAD * abs(pull) + FLOOR) + rates[query] * asked * (1 + PAD)
            for cell in range(starts[slot], starts[slot + 1]):
                r_low, r_high, a_low, a_high = table[cell, 0], table[cell, 1], table[cell, 2], table[cell, 3]
                far, load = table[cell, 4], table[cell, 5]
                if not (unpriced or capped):
                    for query in range(queries):
                        ratio = base[query] - along[query] * r_low - against[query] * r_high
                        curvature = ratio * (a_high if ratio > 0 else a_low)
                        most[query] = curvature if curvature > most[query] else most[query]
                    continue
                highest = ceiling if capped else np.inf
                for query in range(queries):
                    excess = far - price[query] if unpriced else 0.0
                    unpaid = rates[query] * (load * excess) if excess > 0 else 0.0
                    ratio = base[query] + unpaid - along[query] * r_low - against[query] * r_high
                    curvature = ratio * (a_high if ratio > 0 else a_low)
                    cut_off = (curvature - rates[query] * highest) * far * far
                    beyond[query] = cut_off if cut_off > beyond[query] else beyond[query]
                    curvature = curvature if curvature < rates[query] * highest else rates[query] * highest
                    most[query] = curvature if curvature > most[query] else most[query]
        smallness = 1 / scales[point]
        for query in range(queries):
            curvatures[point, query] = curvature = most[query] + FLOOR
            size = abs(curvature) * smallness
            peaks[query] = size if size > peaks[query] else peaks[query]
            surplus[query] += beyond[query]
            most[query], beyond[query] = -np.inf, 0.0
    for query in range(queries):
        totals[0, query], totals[1, query] = surplus[query], peaks[query]
