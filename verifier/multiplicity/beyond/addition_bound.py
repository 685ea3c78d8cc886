"""The term that added rows give the bound (docs/beyond-labels-bounds.md, "Added rows")."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from verifier.arithmetic.ball import Ball, Floats
from verifier.arithmetic.upper import bound_or_infinity, magnitude_upper, over, plus, times
from verifier.multiplicity.beyond.float_fit import FloatFit

_LOG_RANGE = 7.0
_GOLDEN_STEPS = 12
_GOLDEN = (5**0.5 - 1) / 2


class AdditionBound:
    """For all added rows together. `pull` and `room` are G and 1 − ρ of the other errors."""

    def __init__(self, fit: FloatFit, pull_upper: float, room_lower: float) -> None:
        self._fit, self._pull, self._room = fit, pull_upper, room_lower
        self._residual = np.append(-fit.coefficients, 1.0)
        self.push_upper = float(times(0.25, self._squares_upper(Ball.exact(self._residual[None]))[0]))
        """Bounds Σ W·t·(r − t) over the added rows."""

    def rise_upper(self, directions: Floats, misses_upper: Floats, multipliers: Floats) -> Floats:
        """Any positive multipliers μ are sound. `misses_upper` bounds the norm of x − A·p under A⁻¹."""
        functions = Ball.exact(_extended(directions)) + Ball.exact(multipliers[:, None]) * Ball.exact(self._residual)
        linear = plus(misses_upper, times(multipliers, self._pull))
        total = plus(self._squares_upper(functions), over(times(linear, linear), self._room))
        return bound_or_infinity(over(total, 4 * multipliers))

    def least(self, bound: Callable[[Floats], Floats], directions: Floats) -> Floats:
        """The least value that a golden-section search over log μ meets, for a bound that is convex in μ."""
        balance = self._squares_upper(Ball.exact(_extended(directions))) / (4 * self.push_upper)
        centre = np.log(np.nan_to_num(balance).clip(1e-100, 1e100)) / 2
        near, far = centre - _LOG_RANGE, centre + _LOG_RANGE
        best_at = far + _GOLDEN * (near - far)
        best = bound(np.exp(best_at))
        for _ in range(_GOLDEN_STEPS):  # the best point so far is always on the side of `near`
            trial_at = near + _GOLDEN * (far - near)
            trial = bound(np.exp(trial_at))
            better = trial < best
            near, far = np.where(better, best_at, trial_at), np.where(better, far, near)
            best_at, best = np.where(better, trial_at, best_at), np.minimum(trial, best)
        return best

    def _squares_upper(self, functions: Ball) -> Floats:
        """Bounds Σ W·ℓ(v, y)² over the added rows, for each linear function ℓ."""
        terms = []
        for domain in self._fit.problem.additions:
            extreme = domain.extreme_upper(functions.mid, functions.radius)
            weight = magnitude_upper(np.array(domain.weight))
            terms.append(times(float(domain.allowed.budget), weight, extreme, extreme))
        return np.asarray(plus(*terms))


def _extended(directions: Floats) -> Floats:
    """As functions of (v, y)."""
    return np.column_stack([directions, np.zeros(len(directions))])
