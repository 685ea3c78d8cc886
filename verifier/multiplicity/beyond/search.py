"""Concrete datasets that raise a score, each refitted with a proved error. A fall of x is a rise of −x.

The greedy choice is made for the given fit, then again for the fit that it leads to, for as long as that helps.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from verifier.arithmetic.ball import Ball, Floats, sqrt_upper
from verifier.arithmetic.refits import Refits, change_radius, enclose_refits
from verifier.arithmetic.solver import approx_inverse_factor
from verifier.arithmetic.upper import dot_upper, magnitude_upper, plus, times
from verifier.multiplicity.beyond.adding import MOST_BATCHES, Batch, choose_batches
from verifier.multiplicity.beyond.changes import Changes, Relabelled, Removed, Shifted
from verifier.multiplicity.beyond.domain import Domain
from verifier.multiplicity.beyond.float_fit import FloatFit
from verifier.multiplicity.beyond.leverage import blocks
from verifier.multiplicity.beyond.problem import Part
from verifier.multiplicity.distinct import Indices
from verifier.multiplicity.queries import take
from verifier.multiplicity.system import Mask

_MOST_ROUNDS = 5
_LEAST_PROGRESS = 0.003  # as a share of the rise so far
_STRONG_NOISE = 0.35  # its norm as a share of the variation that only that column has
_CELLS_A_BLOCK = 1 << 20


@dataclass(frozen=True)
class _Trial:
    """One round's datasets, for the vectors at `lines`."""

    lines: Indices
    falls: Mask
    """Lines × the steps of all parts, in order × training rows: the cells at their low end."""
    rises: Mask
    removed: Mask
    batches: list[Batch]


class Search:
    def __init__(self, fit: FloatFit) -> None:
        self._fit, self._problem = fit, fit.problem
        problem, matrix = fit.problem, fit.solver.matrix
        self._steps = [(part, steps) for part in problem.shifts for steps in part.steps]
        self._placement = np.eye(problem.width + 1)[:, [steps.column for _, steps in self._steps]]
        self._columns = np.ascontiguousarray(fit.table.T)
        self._rows = 0 if problem.only_adds else len(problem)
        self._equations = Ball(
            np.column_stack([matrix.mid, fit.moments.mid]), np.column_stack([matrix.radius, fit.moments.radius])
        )
        touched = min(len(problem), sum(part.quota.budget for part in problem.shifts + problem.removals))
        terms = touched + MOST_BATCHES * len(problem.additions) + 2 * len(self._steps)
        self._radius = change_radius(self._norms_upper(), terms)[:-1]
        self._removal_scales = [
            -fit.weights * part.quota.eligible / (1 - fit.weights * fit.lengths_upper**2).clip(0.05)
            for part in problem.removals
        ]
        cells = self._rows * max(1, len(self._steps)) // 4 + 4 * problem.width**2
        self.block_size = int(np.clip(_CELLS_A_BLOCK // cells, 1, 256))
        """How many decisions to search at once."""
        self._starts = self._other_starts()

    def _norms_upper(self) -> Floats:
        fit = self._fit
        largest = magnitude_upper(fit.table)
        for _, steps in self._steps:
            largest[:, steps.column] = plus(largest[:, steps.column], magnitude_upper(steps.sizes))
        squares = dot_upper(fit.weights_upper, times(largest, largest))
        for domain in self._problem.additions:
            weight = times(float(domain.allowed.budget), magnitude_upper(np.array(domain.weight)))
            squares = plus(squares, times(weight, domain.sizes_upper, domain.sizes_upper))
        return np.asarray(sqrt_upper(squares))

    def _other_starts(self) -> list[Floats]:
        """Strong noise makes the score far from linear, so the search also starts from fits whose noisy coefficients
        are far off. Each is a system [A′ b′]."""
        fit, problem = self._fit, self._problem
        noise = np.zeros(problem.width)
        for part in problem.noise:
            for steps in part.steps:
                noise[steps.column] += part.quota.sum_upper(fit.weights * steps.sizes**2)
        strengths = np.sqrt(noise * (fit.solver.factor**2).sum(axis=1))
        if not strengths.max() > _STRONG_NOISE:
            return []
        vectors = np.outer([-1, 1], np.arange(problem.width) == strengths.argmax())
        solutions, coefficients = fit.solver.approx_solve(vectors), np.tile(fit.coefficients, (2, 1))
        return list(self._choose(np.arange(2), vectors, solutions, coefficients)[1].mid)

    def run(self, vectors: Ball) -> Found:
        """The same vectors always give the same datasets."""
        fit, count = self._fit, len(vectors.mid)
        solutions, coefficients = fit.solver.approx_solve(vectors.mid), np.tile(fit.coefficients, (count, 1))
        found = Found(self, Refits(fit.scores(vectors), coefficients.copy(), solutions.copy()))
        self._climb(found, vectors, solutions, coefficients)
        for equations in self._starts:
            factor = approx_inverse_factor(equations[:, :-1])[0]
            inverse = factor @ factor.T
            self._climb(found, vectors, vectors.mid @ inverse, np.tile(inverse @ equations[:, -1], (count, 1)))
        return found

    def _climb(self, found: Found, vectors: Ball, solutions: Floats, coefficients: Floats) -> None:
        """Chooses for these fits, then for those that follow. After an overshoot, the step is halved."""
        given = vectors.mid @ self._fit.coefficients
        lines, latest, strides = np.arange(len(given)), given.copy(), np.ones((len(given), 1))
        for _ in range(1 if not self._rows else _MOST_ROUNDS * (2 if self._starts else 1)):
            trial, equations = self._choose(lines, vectors.mid[lines], solutions[lines], coefficients[lines])
            refits = enclose_refits(equations, vectors[lines])
            scores = refits.scores.lower()
            found.keep(trial, refits, scores > found.best.scores.lower()[lines])
            gained, latest[lines] = scores - latest[lines], scores
            strides[lines[gained < 0]] /= 2
            solutions[lines] += strides[lines] * (refits.approx_solutions - solutions[lines])
            coefficients[lines] += strides[lines] * (refits.approx_coefficients - coefficients[lines])
            lines = lines[np.abs(gained) > _LEAST_PROGRESS * np.abs(found.best.scores.mid - given)[lines]]
            if not len(lines):
                break

    def _choose(self, lines: Indices, vectors: Floats, solutions: Floats, coefficients: Floats) -> tuple[_Trial, Ball]:
        """The greedy datasets for these fits, with enclosures of their systems [A′ b′]."""
        falls, rises = np.zeros((2, len(lines), len(self._steps), self._rows), dtype=bool)
        removed = np.zeros((len(lines), self._rows), dtype=bool)
        size = self._problem.width + 1
        change = np.zeros((len(lines), size, size))
        for block in blocks(len(lines), self._rows) if self._rows else ():
            shifts = self._choose_rows(solutions[block], coefficients[block], removed[block])
            np.less(shifts, 0, out=falls[block].transpose(1, 0, 2))
            np.greater(shifts, 0, out=rises[block].transpose(1, 0, 2))
            change[block] = self._approx_change(shifts, removed[block])
        batches = []
        if self._problem.additions:
            batches = choose_batches(self._problem.additions, self._equations.mid + change[:, :-1], vectors)
            rows = np.stack([batch.rows for batch in batches], axis=1)
            weights = np.stack([batch.weights for batch in batches], axis=1)
            change += (rows * weights[..., None]).transpose(0, 2, 1) @ rows
        return _Trial(lines, falls, rises, removed, batches), self._equations + Ball(change[:, :-1], self._radius)

    def _choose_rows(self, solutions: Floats, coefficients: Floats, removed: Mask) -> Floats:
        """A row pulls the score by W·z·r, and each part in turn raises that product where it can.

        Fills `removed`, and returns the shifts: the steps of all parts × lines × training rows.
        """
        fit, problem = self._fit, self._problem
        # z and r as linear functions of a row of the table.
        to_effect = np.column_stack([solutions, np.zeros(len(solutions))])
        to_residual = np.column_stack([-coefficients, np.ones(len(solutions))])
        effects, residuals = to_effect @ self._columns, to_residual @ self._columns
        shifts, start = np.empty((len(self._steps), *effects.shape)), 0
        for part in problem.shifts:
            own, gains = shifts[start : start + len(part.steps)], np.zeros_like(effects)
            start += len(own)
            for shift, steps in zip(own, part.steps, strict=True):
                on_effect, on_residual = to_effect[:, steps.column, None], to_residual[:, steps.column, None]
                slopes = on_effect * residuals
                slopes += on_residual * effects
                np.maximum(np.copysign(np.inf, slopes, out=shift), steps.low.values, out=shift)
                np.minimum(shift, steps.high.values, out=shift)
                slopes += on_effect * on_residual * shift
                slopes *= shift
                gains += slopes
            gains *= fit.weights
            own *= part.quota.choose(gains)
            if problem.removals or start < len(shifts):
                for shift, steps in zip(own, part.steps, strict=True):
                    effects += to_effect[:, steps.column, None] * shift
                    residuals += to_residual[:, steps.column, None] * shift
        if problem.removals:
            effects *= residuals
            for part, scales in zip(problem.removals, self._removal_scales, strict=True):
                removed |= part.quota.choose(effects * scales)
            shifts *= ~removed
        return shifts

    def _approx_change(self, shifts: Floats, removed: Mask) -> Floats:
        """The change in [X y]ᵀW[X y]. No cell has two shifts."""
        fit, size = self._fit, self._problem.width + 1
        change = np.zeros((len(removed), size, size))
        if self._steps:
            weighted = shifts * fit.weights
            crossed = (weighted.reshape(-1, self._rows) @ fit.table).reshape(len(shifts), -1, size).transpose(1, 0, 2)
            squared = weighted.transpose(1, 0, 2) @ shifts.transpose(1, 2, 0)
            half = self._placement @ crossed
            change = half + half.transpose(0, 2, 1) + self._placement @ squared @ self._placement.T
        if self._problem.removals:
            for matrix, rows in zip(change, map(np.flatnonzero, removed), strict=True):
                matrix -= (fit.table[rows].T * fit.weights[rows]) @ fit.table[rows]
        return change

    def changes(self, trial: _Trial, line: int) -> Changes:
        labels, cells = [], []
        for place, (part, steps) in enumerate(self._steps):
            rising = trial.rises[line, place]
            rows = np.flatnonzero(rising | trial.falls[line, place])
            step = np.where(rising[rows], take(steps.high, rows).as_fractions(), take(steps.low, rows).as_fractions())
            pairs = zip(rows.tolist(), self._problem.cells(rows, steps.column).as_fractions() + step, strict=True)
            if steps.feature is None:
                labels += [Relabelled(part.place, row, new) for row, new in pairs]
            else:
                cells += [Shifted(part.place, row, steps.feature, new) for row, new in pairs]
        removed = [entry for part in self._problem.removals for entry in _removed(part, trial.removed[line])]
        copies: Counter[tuple[Domain, tuple[float, ...]]] = Counter()
        for batch in trial.batches:
            copies[batch.domain, tuple(batch.points[line])] += int(batch.copies[line])
        added = [domain.added(np.array(point), count) for (domain, point), count in copies.items() if count]
        return Changes(tuple(labels), tuple(cells), tuple(removed), tuple(added))


def _removed(part: Part, removed: Mask) -> list[Removed]:
    return [Removed(part.place, row) for row in np.flatnonzero(removed & part.quota.eligible).tolist()]


class Found:
    """The best dataset so far for each vector. It starts as the training data itself."""

    def __init__(self, search: Search, best: Refits) -> None:
        self._search, self.best = search, best
        self._sources: dict[int, tuple[_Trial, int]] = {}

    def keep(self, trial: _Trial, refits: Refits, better: Mask) -> None:
        lines, best = trial.lines[better], self.best
        best.scores.mid[lines], best.scores.radius[lines] = refits.scores.mid[better], refits.scores.radius[better]
        best.approx_coefficients[lines] = refits.approx_coefficients[better]
        best.approx_solutions[lines] = refits.approx_solutions[better]
        self._sources |= {int(trial.lines[place]): (trial, place) for place in np.flatnonzero(better).tolist()}

    def changes(self, line: int) -> Changes:
        return self._search.changes(*self._sources[line]) if line in self._sources else Changes()
