"""The terms that feature errors add to the bound (docs/beyond-labels-bounds.md, "Noisy features")."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np

from verifier.arithmetic.ball import Ball, Floats, sqrt_upper
from verifier.arithmetic.upper import computed_upper, dot_upper, magnitude_upper, over, plus, times
from verifier.multiplicity.beyond.float_fit import FloatFit
from verifier.multiplicity.beyond.leverage import Lever, blocks, share_upper
from verifier.multiplicity.beyond.problem import Part, Steps

_MOST_COLUMNS_BY_CORNERS = 3
_TRADES = 1 + np.geomspace(0.01, 100, 41)


@dataclass(frozen=True)
class Strain:
    """Some errors add at most push + pull·‖δ‖ + shrink·‖δ‖² to ‖δ‖². Each entry of the arrays is one such bound."""

    push: Floats
    pull: Floats
    shrink: Floats


@dataclass(frozen=True)
class _Scenario:
    """A range for the noisy columns' new coefficients β, with the residuals that go with it."""

    lowest: Floats
    highest: Floats
    residuals: Ball


def lever_of(fit: FloatFit, part: Part, steps: Steps) -> Lever:
    return Lever(fit, part.quota, Ball.rounded(steps.low.values), Ball.rounded(steps.high.values))


class NoiseBound:
    """For all feature errors together. Its arrays have one entry for each of the noisy `columns`.

    With e for a column's shifts, t for the movements of the training rows' scores and r for their residuals, they bound
    `_norms` ‖e‖, `_leans` Σ Weᵢtᵢ for a drift of 1, and `_crossings` Σ WeᵢΔyᵢ for the changes in labels.
    Call `limit` before `rise_upper`.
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
        squares, leans, self._crossings, fitted_upper = sums
        self._norms, exposed = sqrt_upper(squares), float(sqrt_upper(min(shares, 1.0)))
        self._leans = np.minimum(leans, times(exposed, self._norms))

        self.units = np.eye(problem.width)[self.columns]
        self.unit_lengths_upper = fit.inverse_norm_upper(Ball.exact(self.units))
        slopes = np.abs(fit.coefficients[self.columns])
        noise = float(dot_upper(self._norms, self.unit_lengths_upper))
        pull = plus(
            dot_upper(self._crossings, self.unit_lengths_upper),
            dot_upper(self._leans, slopes),
            times(noise, dot_upper(self._norms, slopes)),
        )
        worst = min(noise, exposed)
        # The first bound suits small noise. The others use that r is nearly orthogonal to t, which large noise needs.
        weighted = fit.residuals * Ball.rounded(fit.weights)
        loss = dot_upper(weighted.magnitude_upper(), fit.residuals.magnitude_upper())
        overlap = fit.inverse_norm_upper(weighted[None] @ Ball.rounded(fit.table[:, :-1]))[0]
        self.strain = Strain(
            np.append(0.0, over(loss, 4 * _TRADES)),
            plus(pull, np.append(dot_upper(fitted_upper, self.unit_lengths_upper), over(overlap, _TRADES))),
            np.append(
                times(worst, plus(exposed, exposed, -worst)),
                plus(times(plus(_TRADES, -1.0), noise, noise), over(1.0, _TRADES)),
            ),
        )

    def _crossing_upper(self, part: Part, lever: Lever) -> float:
        for labels in self._fit.problem.relabelling:
            products = times(lever.sizes, magnitude_upper(labels.steps[0].sizes))
            return min(part.quota.sum_upper(products), labels.quota.sum_upper(products))
        return 0.0

    def limit(self, movements: Floats, drift: float, other_pull: float) -> None:
        """Takes bounds on how far the noisy columns' coefficients fall and rise, on the drift, and on the norm under
        A⁻¹ of what the other errors add to Aδ."""
        fit = self._fit
        given = fit.coefficients[self.columns]
        lowest, highest = -plus(-given, movements[0]), plus(given, movements[1])
        largest = np.maximum(-lowest, highest).clip(0)
        self._scenarios = [_Scenario(lowest, highest, fit.residuals)]
        if len(given) <= _MOST_COLUMNS_BY_CORNERS:
            # δ = U·(β − θ̃) + δ⊥, where U is 1 on the noisy columns and δ⊥ is 0. The noise's own part of δ⊥ only
            # lessens the squared term, so the leans are left with the part that the other errors cause.
            inverse = fit.solver.approx_solve(self.units)
            paths: Floats = np.linalg.lstsq(inverse[:, self.columns], inverse)[0].astype(np.float64)
            paths[:, self.columns] = np.eye(len(given))
            skews = fit.inverse_norm_upper((paths @ fit.solver.matrix) * Ball.exact(1 - self.units.sum(axis=0)))
            drift = float(plus(min(drift, other_pull), dot_upper(skews, movements.max(axis=0).clip(0))))
            traces = Ball.rounded(fit.table[:, :-1]) @ paths.T
            corners = map(np.array, product(*zip(lowest, highest, strict=True)))
            self._scenarios = [
                _Scenario(corner, corner, fit.residuals - traces @ (Ball.exact(corner) - Ball.exact(given)))
                for corner in corners
            ]
        others = dot_upper(1 - np.eye(len(given)), times(self._norms, largest))
        squared = times(self._norms, plus(others, times(self._norms, np.array([-lowest, highest]).clip(0))))
        self._rates = plus(times(self._leans, drift), self._crossings, squared)
        """What the remaining terms add for each unit of a direction's entry: if it is positive, and if negative."""

    def rise_upper(self, directions: Floats) -> Floats:
        own = directions[:, self.columns]
        main = [
            plus(*(self._main_upper(directions, part, levers, scenario) for part, levers in self._parts))
            for scenario in self._scenarios
        ]
        rest = dot_upper(own.clip(0), self._rates[0]), dot_upper((-own).clip(0), self._rates[1])
        return np.asarray(plus(np.max(main, axis=0), *rest))

    def _main_upper(
        self, directions: Floats, part: Part, levers: list[tuple[int, Lever]], scenario: _Scenario
    ) -> Floats:
        """Bounds Σ W·e·(p·r − z·β) over rows and columns, with each row free to choose its own β in the range."""
        fit, computed = self._fit, np.empty(len(directions))
        own, residuals, lowest, highest = (
            directions[:, self.columns],
            scenario.residuals,
            scenario.lowest,
            scenario.highest,
        )
        for block in blocks(len(directions), len(fit.weights)):
            effects = directions[block] @ fit.transposed
            gains = np.zeros_like(effects)
            for place, lever in levers:
                direct = own[block, place, None] * residuals.mid
                least = most = direct - effects * lowest[place]
                if highest is not lowest:
                    other = direct - effects * highest[place]
                    least, most = np.minimum(least, other), np.maximum(most, other)
                gains += np.maximum(most * lever.high, least * lever.low, out=direct)
            computed[block] = part.quota.approx_sum(gains)
        totals = np.zeros(len(self.columns))
        for place, lever in levers:
            totals[place] = lever.total_upper
        by_residual = dot_upper(magnitude_upper(own), totals)
        by_effect = dot_upper(magnitude_upper(np.maximum(np.abs(lowest), np.abs(highest))), totals)
        magnitudes = plus(
            times(by_residual, residuals.magnitude_upper().max()),
            times(by_effect, dot_upper(magnitude_upper(directions), fit.sizes_upper)),
        )
        roundings = fit.problem.width + len(levers) + part.quota.terms + 8
        unknown_residuals = times(by_residual, residuals.radius.max())
        return np.asarray(plus(computed_upper(computed, magnitudes, roundings), unknown_residuals))
