"""Concrete datasets that raise a score. A fall of x is a rise of −x.

The greedy choice is made for the given fit, then again for the fit that it leads to, for as long as that helps.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from verifier.core.arithmetic.inverse import approx_inverse_factor
from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.ridge.beyond_labels.leverage import blocks
from verifier.core.ridge.beyond_labels.proposals import Attained, Proposal, Refitter
from verifier.search.ridge.added_rows import choose_batches
from verifier.search.ridge.fewest_rows import FewestRows

_MOST_ROUNDS = 5
_LEAST_PROGRESS = 0.003  # as a share of the rise so far
_STRONG_NOISE = 0.35  # its norm as a share of the variation that only that column has
_LOG_RANGE, _GOLDEN_STEPS, _GOLDEN = 7.0, 12, (5**0.5 - 1) / 2


class GreedySearch:
    def __init__(self, refitter: Refitter) -> None:
        self._refitter, self._rows = refitter, refitter.rows
        self._fit = fit = refitter.fit
        self._table, self._columns = fit.table, np.ascontiguousarray(fit.cells.T)
        self._removal_scales = [
            -fit.weights * model.quota.eligible / (1 - fit.weights * fit.lengths_upper**2).clip(0.05)
            for model in fit.table.removals
        ]
        self._starts = self._other_starts()

    def multipliers(self, bound: Callable[[Floats], Floats], guess: Floats) -> Floats:
        """By golden-section search over their logarithms."""
        near, far = np.log(guess) - _LOG_RANGE, np.log(guess) + _LOG_RANGE
        best_at = far + _GOLDEN * (near - far)
        best = bound(np.exp(best_at))
        for _ in range(_GOLDEN_STEPS):  # the best point so far is always on the side of `near`
            trial_at = near + _GOLDEN * (far - near)
            trial = bound(np.exp(trial_at))
            better = trial < best
            near, far = np.where(better, best_at, trial_at), np.where(better, far, near)
            best_at, best = np.where(better, trial_at, best_at), np.minimum(trial, best)
        return np.asarray(np.exp(best_at))

    def _other_starts(self) -> list[Floats]:
        """Strong noise makes the score far from linear, so the search also starts from fits whose noisy coefficients
        are far off. Each is a system [A′ b′]."""
        fit, table = self._fit, self._table
        noise = np.zeros(table.width)
        for model in table.noise:
            for steps in model.steps:
                noise[steps.column] += model.quota.sum_upper(fit.weights * steps.sizes**2)
        strengths = np.sqrt(noise * (fit.inverse.factor**2).sum(axis=1))
        if not strengths.max() > _STRONG_NOISE:
            return []
        vectors = np.outer([-1, 1], np.arange(table.width) == strengths.argmax())
        solutions, coefficients = fit.inverse.approx_solve(vectors), np.tile(fit.coefficients, (2, 1))
        return list(self._refitter.equations(self._choose(np.arange(2), vectors, solutions, coefficients)).mid)

    def improve(self, attained: Attained) -> None:
        fit, vectors = self._fit, attained.vectors.mid
        self._climb(attained, fit.inverse.approx_solve(vectors), np.tile(fit.coefficients, (len(vectors), 1)))
        for equations in self._starts:
            factor = approx_inverse_factor(equations[:, :-1])[0]
            inverse = factor @ factor.T
            self._climb(attained, vectors @ inverse, np.tile(inverse @ equations[:, -1], (len(vectors), 1)))

    def fewest(
        self, vectors: Floats, distances: Floats, too_few: Indices, most: Indices, *, thorough: bool
    ) -> Proposal:
        return self._fewest_rows.propose(vectors, distances, too_few, most, thorough=thorough)

    @cached_property
    def _fewest_rows(self) -> FewestRows:
        return FewestRows(self._refitter)

    def _climb(self, attained: Attained, solutions: Floats, coefficients: Floats) -> None:
        """Chooses for these fits, then for those that follow. After an overshoot, the step is halved."""
        vectors = attained.vectors.mid
        given = vectors @ self._fit.coefficients
        lines, latest, strides = np.arange(len(given)), given.copy(), np.ones((len(given), 1))
        for _ in range(1 if not self._rows else _MOST_ROUNDS * (2 if self._starts else 1)):
            refits = attained.offer(self._choose(lines, vectors[lines], solutions[lines], coefficients[lines]))
            scores = refits.scores.lower()
            gained, latest[lines] = scores - latest[lines], scores
            strides[lines[gained < 0]] /= 2
            solutions[lines] += strides[lines] * (refits.approx_solutions - solutions[lines])
            coefficients[lines] += strides[lines] * (refits.approx_coefficients - coefficients[lines])
            lines = lines[np.abs(gained) > _LEAST_PROGRESS * np.abs(attained.best.scores.mid - given)[lines]]
            if not len(lines):
                break

    def _choose(self, lines: Indices, vectors: Floats, solutions: Floats, coefficients: Floats) -> Proposal:
        """The greedy datasets for these fits."""
        falls, rises = np.zeros((2, len(lines), len(self._table.steps), self._rows), dtype=bool)
        removed = np.zeros((len(lines), self._rows), dtype=bool)
        for block in blocks(len(lines), self._rows) if self._rows else ():
            shifts = self._choose_rows(solutions[block], coefficients[block], removed[block])
            np.less(shifts, 0, out=falls[block].transpose(1, 0, 2))
            np.greater(shifts, 0, out=rises[block].transpose(1, 0, 2))
        proposal = Proposal(lines, falls, rises, removed)
        if not self._table.additions:
            return proposal
        equations = self._refitter.equations(proposal).mid
        return replace(proposal, batches=choose_batches(self._table.additions, equations, vectors))

    def _choose_rows(self, solutions: Floats, coefficients: Floats, removed: Mask) -> Floats:
        """A row pulls the score by W·z·r, and each error model in turn raises that product where it can.

        Fills `removed`, and returns the shifts: the steps of all error models × lines × training rows.
        """
        fit, table = self._fit, self._table
        # z and r as linear functions of a row of the table.
        to_effect = np.column_stack([solutions, np.zeros(len(solutions))])
        to_residual = np.column_stack([-coefficients, np.ones(len(solutions))])
        effects, residuals = to_effect @ self._columns, to_residual @ self._columns
        shifts, start = np.empty((len(self._table.steps), *effects.shape)), 0
        for model in table.cell_errors:
            own, gains = shifts[start : start + len(model.steps)], np.zeros_like(effects)
            start += len(own)
            for shift, steps in zip(own, model.steps, strict=True):
                on_effect, on_residual = to_effect[:, steps.column, None], to_residual[:, steps.column, None]
                slopes = on_effect * residuals
                slopes += on_residual * effects
                np.maximum(np.copysign(np.inf, slopes, out=shift), steps.low.values, out=shift)
                np.minimum(shift, steps.high.values, out=shift)
                slopes += on_effect * on_residual * shift
                slopes *= shift
                gains += slopes
            gains *= fit.weights
            own *= model.quota.choose(gains)
            if table.removals or start < len(shifts):
                for shift, steps in zip(own, model.steps, strict=True):
                    effects += to_effect[:, steps.column, None] * shift
                    residuals += to_residual[:, steps.column, None] * shift
        if table.removals:
            effects *= residuals
            for model, scales in zip(table.removals, self._removal_scales, strict=True):
                removed |= model.quota.choose(effects * scales)
            shifts *= ~removed
        return shifts
