"""Bounds on each point's curve, cell by cell, while its score stays in an interval (docs/proofs/logistic-bound.md)."""

from __future__ import annotations

import numpy as np
from numba import float64, int64

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.elementary import enclose_exp, enclose_sigmoid, enclose_slope
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.compiled import array, compiled_inner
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


class Curves:
    """Enclosures of p and h for each point and side, where a fall is the rise of the opposite score (G3)."""

    def __init__(self, scores: Ball, weights: Ball) -> None:
        probabilities = enclose_sigmoid(Ball(scores.mid[:, None] * SIGNS, scores.radius[:, None]))
        self.probabilities = [ends.ravel() for ends in _ends(probabilities)]
        self.slopes = [np.repeat(ends, 2) for ends in _ends(enclose_slope(scores))]
        self.weights = [np.repeat(ends, 2) for ends in _ends(weights)]
        self.by_slot: Floats = np.column_stack([*self.probabilities, *self.slopes, *self.weights])


class Cells:
    """Each point's interval, cut at CUTS. The cells of one point and side are adjacent, from 0 outwards (G4)."""

    def __init__(self, curves: Curves, flips: FlipChoice, ends: Floats) -> None:
        self.ends, self.heaviest = ends, flips.heaviest
        self.starts: Indices = np.concatenate([[0], np.cumsum(np.searchsorted(CUTS, ends.ravel()))])
        moves = np.concatenate([CUTS, ends.ravel()])
        b, psi = _enclose_b_and_psi(moves)
        self.table: Floats = np.empty((self.starts[-1], 6))
        """For each cell: the least and greatest r, the least and greatest W·a, the far end and the load."""
        secants = np.tile([np.inf, 0.0], (len(ends), 1))
        _fill(
            self.starts,
            curves.by_slot,
            flips.shares_upper.ravel(),
            np.column_stack([moves, *b, *psi]),
            self.table,
            secants,
        )
        self.least_secants: Floats = secants[:, 0]
        """The least W·a of each point."""
        self.scales: Floats = secants[:, 1] + 2.0**-10 * curves.weights[1][::2]
        """The size to be expected of each point's curvature. It exceeds each W·a."""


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


@compiled_inner(
    array(int64, 1), array(float64, 2), array(float64, 1), array(float64, 2), *[array(float64, 2, writable=True)] * 2
)
def _fill(
    starts: Indices, by_slot: Floats, shares: Floats, by_move: Floats, table: Floats, secants: Floats
) -> None:  # G4
    """`by_move` has a move with its B and ψ: first for each of CUTS, and then for each slot's end."""
    cuts = len(by_move) - len(by_slot)
    for slot in range(len(by_slot)):
        p_low, p_high, h_low, h_high, w_low, w_high = by_slot[slot]
        count, share, (least, most) = starts[slot + 1] - starts[slot], shares[slot], secants[slot >> 1]
        for place in range(count):
            near, b_near_low, b_near_high, _, psi_near = by_move[place]
            far, b_far_low, b_far_high, psi_far, _ = by_move[place + 1 if place + 1 < count else cuts + slot]
            m_near, m_far = p_high * near + b_near_high, p_high * far + b_far_high
            drop = max(0.5 - p_low, 0.0) * (far - near)
            m_least = p_low * near + max(b_far_low, b_near_low * (1 - PAD) - drop * (1 + PAD))
            a_low, a_high = h_low / max(m_near, m_far), min(h_high / m_least, 1 / max(near, 4.0))
            rise = near * h_low / m_near * (1 - PAD)  # φ at the near end
            cell = table[starts[slot] + place]
            cell[0], cell[1] = psi_far - p_high, psi_near - p_low
            cell[2], cell[3] = w_low * a_low * (1 - PAD), w_high * a_high * (1 + PAD)
            cell[4], cell[5] = far, share / (rise * far) * (1 + PAD) if place > 0 and share > 0 else 0.0
            least, most = min(least, cell[2]), max(most, cell[3])
        secants[slot >> 1, 0], secants[slot >> 1, 1] = least, most
