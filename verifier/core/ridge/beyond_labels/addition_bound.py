"""The term that added rows give the bound (docs/proofs/beyond-labels-bounds.md)."""

import numpy as np

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.numbers import Floats
from verifier.core.arithmetic.one_sided import bound_or_infinity, magnitude_upper, over, plus, times
from verifier.core.ridge.beyond_labels.float_fit import FloatFit


class AdditionBound:
    """For all added rows together. The pull and the room are those of the other errors (B2)."""

    def __init__(self, fit: FloatFit, pull_upper: float, room_lower: float) -> None:
        self._fit, self._pull, self._room = fit, pull_upper, room_lower
        self._residual = np.append(-fit.coefficients, 1.0)
        self.push_upper = float(times(0.25, self._squares_upper(Ball.exact(self._residual[None]))[0]))
        """Bounds Σ W·s·(ℓ − s) over the added rows (B13)."""

    def rise_upper(
        self, directions: Floats, misses_upper: Floats, multipliers: Floats, most: int | None = None
    ) -> Floats:
        """Any positive multipliers μ are sound. `misses_upper` bounds the norm of x − A·p under A⁻¹ (B14)."""
        functions = Ball.exact(_extended(directions)) + Ball.exact(multipliers[:, None]) * Ball.exact(self._residual)
        linear = plus(misses_upper, times(multipliers, self._pull))
        total = plus(self._squares_upper(functions, most), over(times(linear, linear), self._room))
        return bound_or_infinity(over(total, 4 * multipliers))  # infinite unless μ is positive

    def approx_multipliers(self, directions: Floats) -> Floats:
        """Those that balance the two parts of p·v + μℓ."""
        balance = self._squares_upper(Ball.exact(_extended(directions))) / (4 * self.push_upper)
        return np.asarray(np.sqrt(np.nan_to_num(balance).clip(1e-100, 1e100)))

    def _squares_upper(self, functions: Ball, most: int | None = None) -> Floats:
        """Bounds Σ W·f(v, y)² over the added rows, at `most` so many if given, for each linear function f (B15)."""
        terms = []
        for domain in self._fit.table.additions:
            extreme = domain.extreme_upper(functions.mid, functions.radius)
            weight = magnitude_upper(np.array(domain.weight))
            rows = domain.allowed.budget if most is None else min(domain.allowed.budget, most)
            terms.append(times(float(rows), weight, extreme, extreme))
        return np.asarray(plus(*terms))


def _extended(directions: Floats) -> Floats:
    """As functions of (v, y)."""
    return np.column_stack([directions, np.zeros(len(directions))])
