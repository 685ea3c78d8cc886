"""How far computed gains, and their sums, can be from the true ones (docs/proofs/error-bound.md).

A *move* changes the label of training row i by a step δ. Its gain is δ·Wᵢ·xᵢ·w, computed as the dot
product of w̃ with the floats of δ·Wᵢ·xᵢ. Steps, weights and rows are at most LIMIT in magnitude.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from verifier.core.arithmetic.ball import FLOOR, Ball, above, gamma, sqrt_upper
from verifier.core.arithmetic.inverse import Solutions
from verifier.core.arithmetic.numbers import Floats

_MOVE_ROUNDINGS = 5  # the step, the weight and the entry as floats, and their two products


def reach_upper(steps: Floats, weights: Floats) -> float:
    """An upper bound on the largest |δ|·√Wᵢ (L10)."""
    return float(above((above(np.abs(steps)) * sqrt_upper(above(weights))).max(initial=0.0)))


@dataclass(frozen=True)
class TopSumError:
    """For each decision, the error in the sum of its r largest gains is at most √r·`spread` + r·`underflow` (L10)."""

    spread: Floats
    underflow: Floats

    @classmethod
    def of(cls, solutions: Solutions, norms_upper: Floats, reach: float) -> TopSumError:
        width = len(norms_upper)
        sizes = np.abs(solutions.approx)
        # A row has at most two moves, and rounding may put both among the largest: hence 1.5 > √2.
        products = above(1.5 * gamma(width + _MOVE_ROUNDINGS) * above(sizes @ norms_upper, width + 1), 2)
        spread = above(reach * (solutions.error_upper + products), 2)
        return cls(spread[:, None], above(FLOOR * (1 + sizes.sum(axis=1)), width + 2)[:, None])

    def enclose(self, computed: Floats, count: Any) -> Ball:
        """The true sums of the `count` largest gains, from sums of computed gains: one row a decision (L10)."""
        summing = gamma(2 * count + 4) * computed
        return Ball(computed, above(sqrt_upper(count) * self.spread + count * self.underflow + summing, 4))


def gain_gap(column_maxima: Floats, rounded: Floats) -> float:
    """Computed gains that differ by more than this are in their true order, also against zero (L16).

    `rounded` holds the nearest floats to an exact w; `column_maxima` bounds the moves' entries.
    """
    sizes, width = np.abs(rounded), len(rounded)
    error = gamma(width + _MOVE_ROUNDINGS + 3) * above(column_maxima @ sizes, width + 1)
    # Two errors are enough; the third covers the rounding of the comparison itself.
    return float(above(3 * (error + FLOOR * (1 + sizes.sum())), width + 5))


def box_error_weights(coefficients: Ball, movements: Ball) -> tuple[Floats, Floats]:
    """(e, c) such that Σ|xⱼ|·eⱼ + c bounds the error in a row's score, and in its fall and rise over the box (L14).

    `movements` has the fall and the rise of each coefficient. The sum may be computed in any order. Several boxes
    may be stacked on a first axis.
    """
    width = coefficients.mid.shape[-1]
    sizes = above(np.abs(coefficients.mid) + movements.mid.sum(axis=-1), 2)
    weights = above(coefficients.radius + movements.radius.sum(axis=-1) + gamma(width + 3) * sizes, 4)
    underflow = above(FLOOR * (1 + sizes.sum(axis=-1) + weights.sum(axis=-1)), width + 3)
    return above(weights, width + 4), above(underflow, width + 4)
