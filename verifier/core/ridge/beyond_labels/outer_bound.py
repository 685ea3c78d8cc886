"""Proved bounds on how far a score can rise (docs/proofs/beyond-labels-bounds.md). A fall of x is a rise of −x."""

from collections.abc import Callable
from functools import partial

import numpy as np

from verifier.core.arithmetic.ball import Ball, sqrt_upper
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.arithmetic.one_sided import bound_or_infinity, dot_upper, over, plus, rest_lower, times
from verifier.core.distinct import Distinct, exact_keys
from verifier.core.ridge.beyond_labels.addition_bound import AdditionBound
from verifier.core.ridge.beyond_labels.float_fit import FloatFit
from verifier.core.ridge.beyond_labels.leverage import GradientShifts, share_upper
from verifier.core.ridge.beyond_labels.noise_bound import DriftTerms, NoiseBound, gradient_shifts
from verifier.core.ridge.beyond_labels.refits import Refits

_PROBED_CELLS = 1 << 24  # probed rows × training rows, in one round of tightening
_MOST_ROUNDS = 8
_LEAST_PROGRESS = np.array([0.02, 0.02, 0.15])  # in the drift, the columns and the rows, whose probes cost most
_SMALL_MOVEMENT = 0.04  # as a share of the residuals, below which probing rows would gain little
_BLENDS = (0.0, 0.5, 1.0)


class OuterBound:
    """The drift is the norm under A of δ = θ′ − θ̃. Unless it is bounded (`holds`), nothing is proved.

    Bounds on δ along the noisy columns and the removable rows feed the bound on any score. They are scores
    themselves, so the bound tightens its own inputs, and is sound after any number of rounds.
    """

    def __init__(
        self, fit: FloatFit, choose_multipliers: Callable[[Callable[[Floats], Floats], Floats], Floats]
    ) -> None:
        table = fit.table
        self._fit, self._choose_multipliers = fit, choose_multipliers
        self._labels = [gradient_shifts(fit, model, model.steps[0]) for model in table.relabelling]
        self._noise = NoiseBound(fit) if table.noise else None
        self._shares = [share_upper(fit, model.quota) for model in table.removals]
        pulls = [
            gradient.norm_upper(share_upper(fit, model.quota))
            for gradient, model in zip(self._labels, table.relabelling, strict=True)
        ]
        self._label_pull = plus(fit.solved.error_upper[0], *pulls)
        self._drift_terms = self._noise.drift_terms if self._noise else DriftTerms(*np.zeros((3, 1)))
        self._hold_rows_to(np.zeros((2, len(table))))
        pulls = plus(self._row_pull, self._drift_terms.pull)
        rooms = rest_lower(plus(self._drift_terms.shrink, *self._shares))  # B7
        self._additions = AdditionBound(fit, pulls[0], rooms[0]) if table.additions else None
        self._drift = self._drift_upper(rooms)
        self.holds = bool(np.isfinite(self._drift))
        if self.holds:
            self._tighten()

    def score_upper(self, vectors: Ball, reached: Refits, most: int | None = None) -> Floats:
        """Bounds x·θ′ for each vector x, over every allowed dataset (B3), or those with at `most` so many errors."""
        if not self.holds:
            return np.full(len(vectors.mid), np.inf)
        given = vectors @ Ball.exact(self._fit.coefficients)
        return bound_or_infinity(plus(given.upper(), self.rise_upper(vectors, reached, most)))

    def rise_upper(self, vectors: Ball, reached: Refits | None = None, most: int | None = None) -> Floats:
        """Bounds x·δ for each vector x. The fits that the search `reached` only guide the choice of bound (B1, B3)."""
        fit = self._fit
        solved = fit.inverse.solve(vectors)
        directions = solved.approx
        terms = [self._misfit_upper(directions)]
        terms += [gradient.rise_upper(directions, most) for gradient in self._labels + self._removals]  # B25
        if self._noise:
            terms.append(self._noise.rise_upper(directions))
        if (additions := self._additions) is None:
            return bound_or_infinity(plus(*terms, times(solved.error_upper, self._drift)))
        if reached is not None and fit.table.only_adds:
            guided = [self._guided_upper(additions, vectors, directions, reached, blend, most) for blend in _BLENDS]
            return np.asarray(np.min(guided, axis=0))
        bound = partial(additions.rise_upper, directions, solved.error_upper, most=most)
        added = bound(self._choose_multipliers(bound, additions.approx_multipliers(directions)))
        return bound_or_infinity(plus(*terms, added))

    def _guided_upper(
        self,
        additions: AdditionBound,
        vectors: Ball,
        solutions: Floats,
        reached: Refits,
        blend: float,
        most: int | None,
    ) -> Floats:  # B14
        """With p = w′ − μδ′ from one dataset, the bound is tight if that dataset's rows are the domain's extremes."""
        fit, moved = self._fit, reached.approx_coefficients - self._fit.coefficients

        def bound(multipliers: Floats) -> Floats:
            directions = solutions + blend * (reached.approx_solutions - multipliers[:, None] * moved - solutions)
            misses = fit.inverse_norm_upper(vectors - Ball.exact(directions) @ fit.inverse.matrix)
            added = additions.rise_upper(directions, misses, multipliers, most)
            return bound_or_infinity(plus(added, self._misfit_upper(directions)))

        return bound(self._choose_multipliers(bound, additions.approx_multipliers(solutions)))

    def _misfit_upper(self, directions: Floats) -> Floats:
        """Bounds p·(b − Aθ̃) (B1)."""
        return dot_upper(np.abs(directions), self._fit.misfit.magnitude_upper())

    def _hold_rows_to(self, row_movements: Floats) -> None:
        """Removing row i acts as the step tᵢ − rᵢ in its label, where tᵢ = xᵢ·δ (B7)."""
        fit = self._fit
        low, high = Ball.exact(-row_movements[0]) - fit.residuals, Ball.exact(row_movements[1]) - fit.residuals
        self._removals = [GradientShifts(fit, model.quota, low, high) for model in fit.table.removals]
        pulls = [gradient.norm_upper(share) for gradient, share in zip(self._removals, self._shares, strict=True)]
        self._row_pull = float(plus(self._label_pull, *pulls))

    def _drift_upper(self, rooms: Floats) -> float:
        """The least bound that room·‖δ‖² ≤ pull·‖δ‖ + push gives (B2)."""
        half = over(plus(self._row_pull, self._drift_terms.pull), 2 * rooms)
        push = over(plus(self._drift_terms.push, self._additions.push_upper if self._additions else 0.0), rooms)
        return float(bound_or_infinity(plus(half, sqrt_upper(plus(times(half, half), push)))).min())

    def _tighten(self) -> None:
        """Movements are kept as two lines: bounds on the fall, and on the rise (B16)."""
        fit, noise = self._fit, self._noise
        columns, rows = np.full((2, len(noise.columns) if noise else 0), np.inf), np.full((2, len(fit.weights)), np.inf)
        self._adopt(columns, rows)
        for _ in range(_MOST_ROUNDS):
            before = np.array([self._drift, columns.sum(), rows.sum()])
            probed, place_of = self._rows_to_probe(rows.max(axis=0))
            if noise:
                np.minimum(columns, self._probe(noise.units), out=columns)
            if len(probed):
                found = self._probe(fit.cells[probed, :-1])
                np.minimum(rows, found[:, place_of], out=rows, where=place_of >= 0)
            self._adopt(columns, rows)
            if (np.array([self._drift, columns.sum(), rows.sum()]) >= (1 - _LEAST_PROGRESS) * before).all():
                break

    def _adopt(self, columns: Floats, rows: Floats) -> None:
        """Limits the movements by the drift and the drift by the movements, and hands them to the bound (B7, B16)."""
        fit = self._fit
        for _ in range(2 if fit.table.removals else 0):
            np.minimum(rows, times(fit.lengths_upper, self._drift), out=rows)
            self._hold_rows_to(rows)
            # The pull now allows for the rows' own movements, so removals take no share of A.
            self._drift = min(self._drift, self._drift_upper(rest_lower(self._drift_terms.shrink)))
        if self._noise:
            np.minimum(columns, times(self._noise.unit_lengths_upper, self._drift), out=columns)
            self._noise.limit(columns, self._drift, np.inf if self._additions else self._row_pull)

    def _probe(self, vectors: Floats) -> Floats:
        return self.rise_upper(Ball.rounded(np.concatenate([-vectors, vectors]))).reshape(2, -1)

    def _rows_to_probe(self, movements: Floats) -> tuple[Indices, Indices]:
        """The distinct removable rows that may move most, and each training row's place among them, or −1."""
        fit, table = self._fit, self._fit.table
        removable = np.any([model.quota.eligible for model in table.removals], axis=0)
        wanted = np.flatnonzero(removable & (movements > _SMALL_MOVEMENT * np.abs(fit.residuals.mid).mean()))
        wanted = wanted[np.argsort(-movements[wanted], kind="stable")]
        place_of = np.full(len(table), -1)
        if not len(wanted):
            return wanted, place_of
        same = Distinct.rows(exact_keys(table.design)[table.training.merged.set_of[wanted]])
        most = max(1, _PROBED_CELLS // len(table))
        place_of[wanted] = np.where(same.set_of < most, same.set_of, -1)
        return wanted[same.first[:most]], place_of
