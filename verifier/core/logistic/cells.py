"""What each point's score can add to a bound while it stays in an interval (docs/proofs/logistic-bound.md)."""

from __future__ import annotations

from typing import NamedTuple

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
    """δz + γτ for each point and side."""
    surplus: Floats
    """What the ceilings cut off, summed over the points."""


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

    def terms_upper(self, pulls: Floats, multipliers: Floats, prices: Floats, ceilings: Floats) -> Terms:  # G5
        """`pulls` has z for each point and query, and `multipliers` has γ, the level and the share for each query.

        Both are finite, and γ ≥ FLOOR. A ceiling that is infinite or NaN does not apply.
        """
        count, queries = pulls.shape
        curvatures, gains, surplus = np.empty(pulls.shape), np.empty((count, 2, queries)), np.zeros(queries)
        by_point = (np.ascontiguousarray(values).ravel() for values in (self.ends, prices, self._heaviest, ceilings))
        by_query = np.ascontiguousarray(pulls), np.ascontiguousarray(multipliers.T)
        _fill(self.table, self.starts, *by_point, *by_query, curvatures, gains, surplus)
        return Terms(curvatures, gains, above(surplus, count + 3))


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
    *[array(float64, 1)] * 4,
    *[array(float64, 2)] * 2,
    array(float64, 2, writable=True),
    array(float64, 3, writable=True),
    array(float64, 1, writable=True),
)
def _fill(
    table: Floats,
    starts: Indices,
    ends: Floats,
    prices: Floats,
    heaviest: Floats,
    ceilings: Floats,
    pulls: Floats,
    multipliers: Floats,
    curvatures: Floats,
    gains: Floats,
    surplus: Floats,
) -> None:  # G5
    queries = pulls.shape[1]
    rates, levels, shares = multipliers[0].copy(), multipliers[1].copy(), multipliers[2].copy()
    inverse_rates = 1 / rates
    pull, price, base, most = np.empty(queries), np.empty(queries), np.empty(queries), np.empty(queries)
    here, beyond = np.empty(queries), np.empty(queries)
    for point in range(len(pulls)):
        most[:], ceiling = -np.inf, ceilings[point]
        if capped := 0 <= ceiling < 1 / FLOOR:
            beyond[:] = 0
        for side in range(2):
            slot, sign = 2 * point + side, 2.0 * side - 1
            end, usual, lightness = ends[slot], prices[slot], 1 / heaviest[slot] if heaviest[slot] else 0.0
            for query in range(queries):
                signed = sign * pulls[point, query]
                asked = (levels[query] * lightness - signed) * inverse_rates[query]
                asked = asked if asked > shares[query] * usual else shares[query] * usual
                asked = asked if asked > _FIRST_CUT else _FIRST_CUT
                pull[query], price[query] = signed, asked if asked < end else end
            for query in range(queries):
                slack = PAD * abs(pull[query]) + FLOOR
                base[query] = slack - rates[query] * (1 - PAD)
                gains[point, side, query] = pull[query] + slack + rates[query] * price[query] * (1 + PAD)
            for cell in range(starts[slot], starts[slot + 1]):
                r_low, r_high, a_low, a_high = table[cell, 0], table[cell, 1], table[cell, 2], table[cell, 3]
                far, load = table[cell, 4], table[cell, 5]
                for query in range(queries):
                    unpaid = rates[query] * (load * (far - price[query])) if far > price[query] else 0.0
                    ratio = base[query] + unpaid - pull[query] * (r_low if pull[query] > 0 else r_high)
                    here[query] = curvature = ratio * (a_high if ratio > 0 else a_low)
                    most[query] = curvature if curvature > most[query] else most[query]
                for query in range(queries if capped else 0):
                    beyond[query] = max(beyond[query], (here[query] - rates[query] * ceiling) * far * far)
        for query in range(queries if capped else 0):
            most[query] = min(most[query], rates[query] * ceiling)
            surplus[query] += beyond[query]
        for query in range(queries):
            curvatures[point, query] = most[query] + FLOOR * (1 + rates[query] + abs(pulls[point, query]))
