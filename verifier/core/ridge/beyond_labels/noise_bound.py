"""The terms that feature errors add to the bound (docs/proofs/beyond-labels-bounds.md)."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from verifier.core.arithmetic.ball import Ball, sqrt_upper
from verifier.core.arithmetic.numbers import Floats
from verifier.core.arithmetic.one_sided import computed_upper, dot_upper, magnitude_upper, over, plus, times
from verifier.core.ridge.beyond_labels.float_fit import FloatFit
from verifier.core.ridge.beyond_labels.leverage import GradientShifts, blocks, share_upper
from verifier.core.ridge.beyond_labels.table import RowErrors, Steps

_MOST_COLUMNS_BY_CORNERS = 3
_TAUS = 1 + np.geomspace(0.01, 100, 41)


@dataclass(frozen=True)
class DriftTerms:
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


def gradient_shifts(fit: FloatFit, model: RowErrors, steps: Steps) -> GradientShifts:
    return GradientShifts(fit, model.quota, Ball.rounded(steps.low.values), Ball.rounded(steps.high.values))


class NoiseBound:
    """For all feature errors together. Its arrays have one entry for each of the noisy `columns`.

    Let e be a column's shifts, t the movements of the training rows' scores, and Δy the changes in labels. Then
    `_norms` bounds ‖e‖, `_with_movements` bounds ⟨e, t⟩ for a drift of 1, and `_with_labels` bounds ⟨e, Δy⟩ (B8).
    Call `limit` before `rise_upper`.
    """

    def __init__(self, fit: FloatFit) -> None:
        table = fit.table
        self._fit = fit
        self.columns = np.unique([steps.column for model in table.noise for steps in model.steps])
        self._models: list[tuple[RowErrors, list[tuple[int, GradientShifts]]]] = []
        sums, shares = np.zeros((4, len(self.columns))), 0.0
        for model in table.noise:
            share, by_column = share_upper(fit, model.quota), []
            shares = plus(shares, share)
            for steps in model.steps:
                gradient, place = gradient_shifts(fit, model, steps), int(np.searchsorted(self.columns, steps.column))
                fitted = model.quota.sum_upper(times(gradient.sizes, fit.residuals.magnitude_upper()))
                with_labels = self._with_labels_upper(model, gradient)
                own = [gradient.squares_upper, gradient.norm_upper(share), with_labels, fitted]
                sums[:, place] = plus(sums[:, place], own)
                by_column.append((place, gradient))
            self._models.append((model, by_column))
        squares, with_movements, self._with_labels, with_residuals = sums
        self._norms, root_share = sqrt_upper(squares), float(sqrt_upper(min(shares, 1.0)))
        self._with_movements = np.minimum(with_movements, times(root_share, self._norms))

        self.units = np.eye(table.width)[self.columns]
        self.unit_lengths_upper = fit.inverse_norm_upper(Ball.exact(self.units))
        slopes = np.abs(fit.coefficients[self.columns])
        noise = float(dot_upper(self._norms, self.unit_lengths_upper))
        pull = plus(
            dot_upper(self._with_labels, self.unit_lengths_upper),
            dot_upper(self._with_movements, slopes),
            times(noise, dot_upper(self._norms, slopes)),
        )
        worst = min(noise, root_share)
        # The first bound suits small noise (B9). The others, for large noise, use that ⟨t, r⟩ is nearly 0 (B10).
        weighted = fit.residuals * Ball.rounded(fit.weights)
        loss = dot_upper(weighted.magnitude_upper(), fit.residuals.magnitude_upper())
        overlap = fit.inverse_norm_upper(weighted[None] @ Ball.rounded(fit.cells[:, :-1]))[0]
        self.drift_terms = DriftTerms(
            np.append(0.0, over(loss, 4 * _TAUS)),
            plus(pull, np.append(dot_upper(with_residuals, self.unit_lengths_upper), over(overlap, _TAUS))),
            np.append(
                times(worst, plus(root_share, root_share, -worst)),
                plus(times(plus(_TAUS, -1.0), noise, noise), over(1.0, _TAUS)),
            ),
        )

    def _with_labels_upper(self, model: RowErrors, gradient: GradientShifts) -> float:  # B8
        total = 0.0
        for labels in self._fit.table.relabelling:
            products = times(gradient.sizes, magnitude_upper(labels.steps[0].sizes))
            total = float(plus(total, min(model.quota.sum_upper(products), labels.quota.sum_upper(products))))
        return total

    def limit(self, movements: Floats, drift: float, other_pull: float) -> None:
        """Takes bounds on how far the noisy columns' coefficients fall and rise, on the drift, and on the norm under
        A⁻¹ of what the other errors add to Aδ (B11)."""
        fit = self._fit
        given = fit.coefficients[self.columns]
        lowest, highest = -plus(-given, movements[0]), plus(given, movements[1])
        largest = np.maximum(-lowest, highest).clip(0)
        self._scenarios = [_Scenario(lowest, highest, fit.residuals)]
        if len(given) <= _MOST_COLUMNS_BY_CORNERS:
            # δ = U·(β − θ̃) + δ⊥, where U is 1 on the noisy columns and δ⊥ is 0. The noise's own part of δ⊥ only
            # lessens the squared term, so ⟨e, t⟩ is left with the part that the other errors cause (B12).
            inverse = fit.inverse.approx_solve(self.units)
            paths: Floats = np.linalg.lstsq(inverse[:, self.columns], inverse)[0].astype(np.float64)
            paths[:, self.columns] = np.eye(len(given))
            skews = fit.inverse_norm_upper(
                (Ball.exact(paths) @ fit.inverse.matrix) * Ball.exact(1 - self.units.sum(axis=0))
            )
            drift = float(plus(min(drift, other_pull), dot_upper(skews, movements.max(axis=0).clip(0))))
            traces = Ball.rounded(fit.cells[:, :-1]) @ Ball.exact(paths.T)
            corners = map(np.array, product(*zip(lowest, highest, strict=True)))
            self._scenarios = [
                _Scenario(corner, corner, fit.residuals - traces @ (Ball.exact(corner) - Ball.exact(given)))
                for corner in corners
            ]
        others = dot_upper(1 - np.eye(len(given)), times(self._norms, largest))
        squared = times(self._norms, plus(others, times(self._norms, np.array([-lowest, highest]).clip(0))))
        self._rates = plus(times(self._with_movements, drift), self._with_labels, squared)
        """What the remaining terms add for each unit of a direction's entry: if it is positive, and if negative."""

    def rise_upper(self, directions: Floats) -> Floats:  # B11
        own = directions[:, self.columns]
        main = [
            plus(*(self._main_upper(directions, model, by_column, scenario) for model, by_column in self._models))
            for scenario in self._scenarios
        ]
        rest = dot_upper(own.clip(0), self._rates[0]), dot_upper((-own).clip(0), self._rates[1])
        return np.asarray(plus(np.max(main, axis=0), *rest))

    def _main_upper(
        self, directions: Floats, model: RowErrors, by_column: list[tuple[int, GradientShifts]], scenario: _Scenario
    ) -> Floats:
        """Bounds Σ W·e·(p·r − z·β) over rows and columns, with each row free to choose its own β in the range (B11)."""
        fit, computed = self._fit, np.empty(len(directions))
        own, residuals = directions[:, self.columns], scenario.residuals
        lowest, highest = scenario.lowest, scenario.highest
        for block in blocks(len(directions), len(fit.weights)):
            effects = directions[block] @ fit.transposed
            gains = np.zeros_like(effects)
            for place, gradient in by_column:
                direct = own[block, place, None] * residuals.mid
                least = most = direct - effects * lowest[place]
                if highest is not lowest:
                    other = direct - effects * highest[place]
                    least, most = np.minimum(least, other), np.maximum(most, other)
                gains += np.maximum(most * gradient.high, least * gradient.low, out=direct)
            computed[block] = model.quota.approx_sum(gains)
        totals = np.zeros(len(self.columns))
        for place, gradient in by_column:
            totals[place] = gradient.total_upper
        by_residual = dot_upper(magnitude_upper(own), totals)
        by_effect = dot_upper(magnitude_upper(np.maximum(np.abs(lowest), np.abs(highest))), totals)
        magnitudes = plus(
            times(by_residual, residuals.magnitude_upper().max()),
            times(by_effect, dot_upper(magnitude_upper(directions), fit.sizes_upper)),
        )
        roundings = fit.table.width + len(by_column) + model.quota.terms + 8
        unknown_residuals = times(by_residual, residuals.radius.max())
        return np.asarray(plus(computed_upper(computed, magnitudes, roundings), unknown_residuals))
