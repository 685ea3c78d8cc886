"""The terms that feature errors add to the bound (docs/beyond-labels-bounds.md, "Noisy features")."""

from __future__ import annotations

import numpy as np

from verifier.arithmetic.ball import Ball, Floats, sqrt_upper
from verifier.arithmetic.upper import computed_upper, dot_upper, magnitude_upper, plus, times
from verifier.multiplicity.beyond.float_fit import FloatFit
from verifier.multiplicity.beyond.leverage import Lever, blocks, share_upper
from verifier.multiplicity.beyond.problem import Part, Steps


def lever_of(fit: FloatFit, part: Part, steps: Steps) -> Lever:
    return Lever(fit, part.quota, Ball.rounded(steps.low.values), Ball.rounded(steps.high.values))


class NoiseBound:
    """For all feature errors together. Its arrays have one entry for each of the noisy `columns`.

    With e for a column's shifts, t for the movements of the training rows' scores and r for their residuals, they bound
    `_norms` ‖e‖, `_leans` Σ Weᵢtᵢ for a drift of 1, and `_crossings` Σ WeᵢΔyᵢ for the changes in labels.
    """

    def __init__(self, fit: FloatFit) -> None:
        problem = fit.problem
        self._fit = fit
        self.columns = np.unique([steps.column for part in problem.noise for steps in part.steps])
        self._parts: list[tuple[Part, list[tuple[int, Lever]]]] = []
        sums, shares = np.zeros((4, len(self.columns))), 0.0
        for part in problem.noise:
            share, levers = share_upper(fit, part.quota), []
            shares = plus(shares, share)
            for steps in part.steps:
                lever, place = lever_of(fit, part, steps), int(np.searchsorted(self.columns, steps.column))
                fitted = part.quota.sum_upper(times(lever.sizes, fit.residuals.magnitude_upper()))
                own = [lever.squares_upper, lever.norm_upper(share), self._crossing_upper(part, lever), fitted]
                sums[:, place] = plus(sums[:, place], own)
                levers.append((place, lever))
            self._parts.append((part, levers))
        squares, leans, self._crossings, fitted = sums
        self._norms, exposed = sqrt_upper(squares), sqrt_upper(min(shares, 1.0))
        self._leans = np.minimum(leans, times(exposed, self._norms))

        self.units = np.eye(problem.width)[self.columns]
        self.unit_lengths_upper = fit.inverse_norm_upper(Ball.exact(self.units))
        slopes = np.abs(fit.coefficients[self.columns])
        noise = dot_upper(self._norms, self.unit_lengths_upper)
        self.pull_upper = float(
            plus(
                dot_upper(plus(fitted, self._crossings), self.unit_lengths_upper),
                dot_upper(self._leans, slopes),
                times(noise, dot_upper(self._norms, slopes)),
            )
        )
        worst = min(noise, exposed)
        self.shrink_upper = float(times(worst, plus(exposed, exposed, -worst)))

    def _crossing_upper(self, part: Part, lever: Lever) -> float:
        for labels in self._fit.problem.relabelling:
            products = times(lever.sizes, magnitude_upper(labels.steps[0].sizes))
            return min(part.quota.sum_upper(products), labels.quota.sum_upper(products))
        return 0.0

    def rise_upper(self, directions: Floats, drift: float, falls: Floats, rises: Floats) -> Floats:
        """Given bounds on the drift, and on how far the noisy columns' coefficients fall and rise."""
        given = self._fit.coefficients[self.columns]
        lowest, highest = -plus(-given, falls), plus(given, rises)
        own = directions[:, self.columns]
        others = dot_upper(1 - np.eye(len(given)), times(self._norms, np.maximum(-lowest, highest).clip(0)))
        terms = [self._first_order_upper(directions, part, levers, lowest, highest) for part, levers in self._parts]
        for size, opposed in ((own.clip(0), -lowest), ((-own).clip(0), highest)):
            squared = times(self._norms, plus(others, times(self._norms, opposed.clip(0))))
            terms.append(dot_upper(size, plus(times(self._leans, drift), self._crossings, squared)))
        return np.asarray(plus(*terms))

    def _first_order_upper(
        self, directions: Floats, part: Part, levers: list[tuple[int, Lever]], lowest: Floats, highest: Floats
    ) -> Floats:
        """Bounds Σ W·e·(p·r − z·β) over rows and columns, with each row free to choose its own β in the range."""
        fit, computed = self._fit, np.empty(len(directions))
        own = directions[:, self.columns]
        for block in blocks(len(directions), len(fit.weights)):
            effects = directions[block] @ fit.transposed
            gains = np.zeros_like(effects)
            for place, lever in levers:
                direct = own[block, place, None] * fit.residuals.mid
                first, second = direct - effects * lowest[place], direct - effects * highest[place]
                gains += np.maximum(np.maximum(first, second) * lever.high, np.minimum(first, second) * lever.low)
            computed[block] = part.quota.approx_sum(gains)
        totals = np.zeros(len(self.columns))
        for place, lever in levers:
            totals[place] = lever.total_upper
        by_residual = dot_upper(magnitude_upper(own), totals)
        by_effect = dot_upper(magnitude_upper(np.maximum(-lowest, highest)), totals)
        magnitudes = plus(
            times(by_residual, fit.residuals.magnitude_upper().max()),
            times(by_effect, dot_upper(magnitude_upper(directions), fit.sizes_upper)),
        )
        roundings = fit.problem.width + len(levers) + part.quota.terms + 8
        unknown_residuals = times(by_residual, fit.residuals.radius.max())
        return np.asarray(plus(computed_upper(computed, magnitudes, roundings), unknown_residuals))
