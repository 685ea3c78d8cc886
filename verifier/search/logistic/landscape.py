"""How the rows and the penalty resist a move of the fit, for many moves at a time.

A point u stands for the coefficients θ̃ + R·u, where RᵀHR ≈ I. Flips *pull* with Σ δᵢWᵢRᵀxᵢ, and the refit is the point
at which the *resistance* equals that pull.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy.special import expit

from verifier.core.arithmetic.elementary import sigmoid_and_slope
from verifier.core.arithmetic.numbers import Floats
from verifier.core.compiled import array, compiled_for_floats
from verifier.core.lanes import LANES, aligned, compiled_part, floor, fused, larger, power_of_two, read, smaller, write
from verifier.core.logistic.design import CHUNK, Design, add_rows, chunk_size, design_type, multiply
from verifier.core.logistic.fit import EnclosedFit, LogisticFit

_MOST_CELLS_IN_DOUBLES = 50_000  # larger designs are searched in float32
_MOST_MAGNIFIED = 300.0  # how much R may magnify the rounding of a column, for float32 to serve
_WEIGHTS_IN_SINGLES = 2.0**-30, 2.0**30
_TAYLOR = tuple(math.log(2) ** power / math.factorial(power) for power in range(6, -1, -1))  # of 2ˣ


class Landscape:
    def __init__(self, fit: LogisticFit, given: EnclosedFit) -> None:
        self.factor, self.origin = given.inverse.factor, given.coefficients
        scales = np.sqrt(np.diagonal(given.inverse.matrix.mid))
        self._scaled_factor = scales[:, None] * self.factor
        self.is_small = fit.rows.values.size <= _MOST_CELLS_IN_DOUBLES
        in_singles = not self.is_small and np.linalg.norm(self._scaled_factor) < _MOST_MAGNIFIED
        in_singles &= _WEIGHTS_IN_SINGLES[0] < fit.weights.max() < _WEIGHTS_IN_SINGLES[1]
        self.finest = 1e-5 if in_singles else 1e-10
        """The smallest imbalance that is worth asking for."""
        dtype = np.float32 if in_singles else np.float64
        self.design = Design.of(fit.rows.values / scales * (fit.weights > 0)[:, None], dtype)
        self._penalty = self.factor.T @ (self.factor * fit.penalty.mid[:, None])
        scores = np.where(fit.weights > 0, given.scores.mid, 0.0)
        self._given: Any = np.column_stack([scores, expit(scores), fit.weights]).astype(dtype)
        self._at_rest: Floats | float = 0.0
        self._at_rest = self.resistance(np.zeros((1, len(scales))))  # nothing but rounding

    def blocks(self, points: Floats) -> Floats:
        """Their products with the rows of `design` are the moves of the rows' scores."""
        return self.design.blocks(points @ self._scaled_factor.T)

    def resistance(self, points: Floats) -> Floats:
        asked = self.blocks(points)
        totals = aligned(asked.shape, asked.dtype)
        _resist(self.design, self._given, asked, totals, aligned((CHUNK, asked.shape[2]), asked.dtype))
        of_rows = self.design.vectors(totals, len(points)) @ self._scaled_factor - self._at_rest
        return np.asarray(of_rows + points @ self._penalty)

    def coefficients(self, points: Floats) -> Floats:
        return np.asarray(self.origin + points @ self.factor.T)


@compiled_part
def _quick_sigmoid(score: Any) -> Any:
    """As accurate as float32, with e⁻ˢ as a power of two times a short Taylor polynomial."""
    exponent = larger(smaller(score * -1.4426950408889634, 40.0), -40.0)
    whole = floor(exponent + 0.5)
    rest = exponent - whole
    series = fused(rest, _TAYLOR[0], _TAYLOR[1])
    for coefficient in _TAYLOR[2:]:
        series = fused(series, rest, coefficient)
    return 1.0 / fused(series, power_of_two(whole), 1.0)


@compiled_for_floats(
    lambda kind: (
        design_type(kind),
        array(kind, 2),
        array(kind, 3),
        array(kind, 3, writable=True),
        array(kind, 2, writable=True),
    )
)
def _resist(design: Design, given: Floats, points: Floats, totals: Floats, values: Floats) -> None:
    """`given` has each row's score, probability and weight, and `values` is room for a chunk."""
    for block in range(len(points)):
        for first in design.chunks:
            multiply(design, first, points[block], values)
            own = given[first:]
            for row in range(chunk_size(design, first)):
                score = read(values, row) + own[row, 0]
                probability = _quick_sigmoid(score) if values.shape[1] > LANES else sigmoid_and_slope(score)[0]
                write(values, row, (probability - own[row, 1]) * own[row, 2])
            add_rows(design, first, values, totals[block])
