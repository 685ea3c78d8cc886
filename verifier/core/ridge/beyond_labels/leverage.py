"""How hard a limited set of training rows can pull on the fit (docs/proofs/beyond-labels-bounds.md)."""

import numpy as np

from verifier.core.arithmetic.ball import Ball, above, norm_upper, sqrt_upper
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.arithmetic.one_sided import (
    computed_upper,
    dot_upper,
    largest_eigenvalue_upper,
    magnitude_upper,
    over,
    plus,
    times,
)
from verifier.core.quota import Quota, approx_top_sum
from verifier.core.ridge.beyond_labels.float_fit import FloatFit

_SMALL_SHARE = 0.05  # below this, a finer bound would change little
_ROWS_COMPARED = 1500
_POWER_STEPS = 4
_CELLS_AT_ONCE = 1 << 17


def share_upper(fit: FloatFit, quota: Quota) -> float:
    """ρ ≤ 1 such that Σ Wᵢxᵢxᵢᵀ ⪯ ρ·A over every allowed set of rows (B5)."""
    leverages = times(fit.weights_upper, fit.lengths_upper, fit.lengths_upper)
    share = quota.sum_upper(leverages)
    if share > _SMALL_SHARE:
        eligible = np.flatnonzero(quota.eligible)
        if len(eligible) < len(leverages):
            rows = fit.whitened[eligible]
            weighted = Ball(rows.mid.T, rows.radius.T) * Ball.rounded(fit.weights[eligible])
            share = min(share, largest_eigenvalue_upper(weighted @ rows))
        if quota.budget < min(len(eligible), _ROWS_COMPARED):
            highest = eligible[np.argsort(-leverages[eligible], kind="stable")[:_ROWS_COMPARED]]
            leverages[highest] = 0
            share = min(share, float(plus(_perron_upper(fit, highest, quota.budget), quota.sum_upper(leverages))))
    return share if share < 1 else 1.0


def _perron_upper(fit: FloatFit, rows: Indices, budget: int) -> float:
    """The share of any `budget` of these rows, by the Collatz–Wielandt bound. Any positive scales are sound (B5)."""
    whitened = fit.whitened[rows]
    overlaps = (whitened @ Ball(whitened.mid.T, whitened.radius.T)).magnitude_upper()
    scales, best = fit.lengths_upper[rows], np.inf
    for _ in range(_POWER_STEPS):
        image = above(approx_top_sum(overlaps * times(fit.weights_upper[rows], scales), budget), budget + 1)
        best, scales = min(best, float(over(image, scales).max())), image
    return best


class GradientShifts:
    """Shifts of the gradient XᵀWr: the sums Σ Wᵢcᵢxᵢ over allowed sets of rows.

    Each cᵢ is anywhere between 0, `low` and `high`.
    """

    def __init__(self, fit: FloatFit, quota: Quota, low: Ball, high: Ball) -> None:
        self._fit, self._quota = fit, quota
        weights = Ball.rounded(fit.weights)
        self.low = np.where(quota.eligible, np.minimum((weights * low).lower(), 0), 0)
        """With `high`, it encloses Wᵢcᵢ."""
        self.high = np.where(quota.eligible, np.maximum((weights * high).upper(), 0), 0)
        self.sizes = np.maximum(-self.low, self.high)
        self.total_upper = quota.sum_upper(self.sizes)
        self.squares_upper = quota.sum_upper(times(self.sizes, np.maximum(-low.lower(), high.upper()).clip(0)))
        """Bounds Σ Wᵢcᵢ²."""

    def rise_upper(self, directions: Floats, most: int | None = None) -> Floats:
        """Bounds the sum's product with each direction, over the sets of at `most` so many rows if given (B4)."""
        fit, computed = self._fit, np.empty(len(directions))
        for block in blocks(len(directions), len(self.low)):
            effects = directions[block] @ fit.transposed
            falls = effects * self.low
            effects *= self.high
            computed[block] = self._quota.approx_sum(np.maximum(effects, falls, out=effects), most)
        largest = dot_upper(magnitude_upper(directions), fit.sizes_upper)
        return computed_upper(computed, times(largest, self.total_upper), fit.table.width + self._quota.terms + 4)

    def norm_upper(self, share: float) -> float:
        """Bounds the sum's norm under A⁻¹, given `share_upper` of the quota (B6)."""
        fit = self._fit
        axes = fit.inverse.factor.T
        box = np.maximum(self.rise_upper(axes), self.rise_upper(-axes))
        return float(
            min(
                self._quota.sum_upper(times(self.sizes, fit.lengths_upper)),
                sqrt_upper(times(share, self.squares_upper)),
                times(norm_upper(box), fit.stretch_upper),
            )
        )


def blocks(lines: int, rows: int) -> list[slice]:
    """Cuts a product of lines × rows into pieces that stay in the cache."""
    step = max(4, _CELLS_AT_ONCE // rows)
    return [slice(start, start + step) for start in range(0, lines, step)]
