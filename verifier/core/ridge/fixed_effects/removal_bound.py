"""Proved bounds on how far removing rows can raise a score. A fall of x is a rise of −x."""

import numpy as np

from verifier.core.arithmetic.ball import Ball, sqrt_upper
from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.arithmetic.one_sided import bound_or_infinity, dot_upper, over, plus, rest_lower, times
from verifier.core.ridge.fixed_effects.centred import CentredFit, CentredVectors
from verifier.core.ridge.fixed_effects.losses import Losses, squares_upper
from verifier.core.ridge.fixed_effects.options import Options

_PROBED_CELLS = 1 << 20  # probed rows × training rows, in one round of tightening
_FEWEST_PROBED = 16
_COMPARED_CELLS = 1 << 25  # rows × rows, in one step towards a finer share
_SMALL_SHARE, _LARGE_SHARE, _POWER_STEPS = 0.05, 0.8, 3
_MOST_ROUNDS, _LEAST_PROGRESS = 8, 0.04
_SMALL_MOVEMENT = 0.04  # as a share of the residuals, below which probing rows would gain little


class RemovalBound:
    """The drift is the norm under A of δ = θ′ − θ̃. Unless it is bounded (`holds`), nothing is proved."""

    def __init__(self, fit: CentredFit, eligible: Mask, budget: int) -> None:
        self._fit, self._options = fit, Options(fit.data, eligible, budget)
        self.share = self._share_upper()
        self.drift, self.holds, self._rounds = np.inf, False, _MOST_ROUNDS
        self.movements = np.full((2, len(fit.data)), np.inf)
        """Two lines: bounds on the fall of each centred row's score, and on its rise."""
        if self.share < 1:
            self._misfit_norm = fit.inverse_norm_upper(fit.misfit[None])[0]
            self._hold_rows_to(np.zeros_like(self.movements))
            self.drift = float(bound_or_infinity(over(self._pull_upper(), rest_lower(self.share))))  # E11
            self.holds = bool(np.isfinite(self.drift))
        if self.holds:
            self._adopt()

    def tighten(self) -> bool:  # E13
        """One round, after which every bound is as sound as before. False once another would gain little."""
        if not (self.holds and self._rounds):
            return False
        fit, before = self._fit, np.array([self.drift, self.movements.sum()])
        if len(probed := self._rows_to_probe(self.movements.max(axis=0))):
            rows = fit.rows(probed)[:, :-1]
            for side, vectors in enumerate((-rows, rows)):
                solved = fit.inverse.solve(vectors)
                rounding = self._rounding_upper(solved.approx, solved.error_upper)
                found = bound_or_infinity(plus(self._losses.rise_upper(solved.approx), rounding))
                self.movements[side, probed] = np.minimum(self.movements[side, probed], found)
            self._adopt()
        if len(probed) or self.share > _SMALL_SHARE:
            self.drift = min(self.drift, self._pull_upper())
            self._adopt()
        has_gained = (np.array([self.drift, self.movements.sum()]) < (1 - _LEAST_PROGRESS) * before).any()
        self._rounds = (self._rounds - 1) * bool(has_gained)
        return True

    def slopes_upper(self, centred: CentredVectors) -> Floats:  # E12
        """Bounds how far δ can move each score, either way."""
        return bound_or_infinity(times(self._fit.inverse_norm_upper(centred.vectors), self.drift))

    def quick_score_upper(self, centred: CentredVectors) -> Floats:  # E12
        """Bounds each score without a pass over the rows. That is tight where the group's own mean decides."""
        if not self.holds:
            return np.full(len(centred.loaded), np.inf)
        shifts = self._losses.shifts_upper(centred.loaded)
        return bound_or_infinity(plus(self._start_upper(centred), self.slopes_upper(centred), shifts))

    def score_upper(self, centred: CentredVectors) -> Floats:  # E12
        """Bounds each score over every allowed dataset. Where it is finite, every one determines the score."""
        if not self.holds:
            return np.full(len(centred.loaded), np.inf)
        solved = centred.solutions
        rises = self._losses.rise_upper(solved.approx, centred.loaded)
        rounding = self._rounding_upper(solved.approx, solved.error_upper)
        return bound_or_infinity(plus(self._start_upper(centred), rises, rounding))

    def _start_upper(self, centred: CentredVectors) -> Floats:  # E12
        return (centred.offsets + centred.vectors @ Ball.exact(self._fit.coefficients)).upper()

    def _rounding_upper(self, directions: Floats, errors: Floats) -> Floats:  # E12
        """For the errors of θ̃ and of the directions."""
        misfits = dot_upper(np.abs(directions), self._fit.misfit.magnitude_upper())
        return np.asarray(plus(misfits, times(errors, self.drift)))

    def _share_upper(self) -> float:  # E10
        """ρ such that Q(U, U) ⪯ ρ·A for every allowed set of rows."""
        fit, options = self._fit, self._options
        share = squares_upper(options, fit.lengths_upper)
        if share <= _LARGE_SHARE or len(fit.data) * options.cells > _COMPARED_CELLS:
            return share
        solved, scales = fit.inverse.solve(fit.rows(slice(None))[:, :-1]), fit.lengths_upper
        for _ in range(_POWER_STEPS):
            scales = scales + scales.mean() / 20  # any positive scales are sound
            losses = Losses(fit, options, -scales, scales)
            image = plus(losses.rise_upper(solved.approx), times(solved.error_upper, losses.norm_upper()))
            ratios = bound_or_infinity(over(image, scales))
            share, scales = min(share, float(ratios.max())), image
            if share <= _LARGE_SHARE or not np.quantile(ratios, 0.1) < 1:
                break
        return share

    def _hold_rows_to(self, movements: Floats) -> None:
        residuals = self._fit.residuals
        low, high = Ball.exact(-movements[0]) - residuals, Ball.exact(movements[1]) - residuals
        self._losses = Losses(self._fit, self._options, low.lower(), high.upper())

    def _pull_upper(self) -> float:  # E11
        by_share = bound_or_infinity(sqrt_upper(times(self.share, self._losses.squares_upper())))
        return float(plus(self._misfit_norm, min(self._losses.norm_upper(), float(by_share))))

    def _adopt(self) -> None:  # E13
        np.minimum(self.movements, times(self._fit.lengths_upper, self.drift), out=self.movements)
        self._hold_rows_to(self.movements)

    def _rows_to_probe(self, movements: Floats) -> Indices:
        wanted = np.flatnonzero(movements > _SMALL_MOVEMENT * np.abs(self._fit.residuals.mid).mean())
        most = _PROBED_CELLS // self._options.cells
        return wanted[np.argsort(-movements[wanted], kind="stable")][: most if most >= _FEWEST_PROBED else 0]
