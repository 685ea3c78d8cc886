"""A local search for the added rows that raise a score most. It only proposes: nothing here needs to be right."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.ridge.beyond_labels.domain import Domain
from verifier.core.ridge.beyond_labels.proposals import MOST_BATCHES, Batch
from verifier.core.ridge.beyond_labels.refits import approx_factors

_SWEEPS = 2
_BALANCES = np.array([0.2, 0.6, 1.0, 1.7, 5.0])
_STOPS = 50  # between two corners


def choose_batches(
    domains: Sequence[Domain], equations: Floats, vectors: Floats, totals: Indices | None = None
) -> tuple[Batch, ...]:
    """For each system [A b] and its vector: fill the budgets batch by batch, then choose each batch again.

    With `totals`, each system gets at most so many rows, and earlier domains are served first.
    """
    fits, sizes = _Fits(equations, vectors), []
    for domain in domains:
        rows = np.full(len(vectors), domain.allowed.budget) if totals is None else totals.clip(0, domain.allowed.budget)
        sizes += [(domain, copies) for copies in _batch_sizes(rows)]
        totals = None if totals is None else totals - rows
    batches: dict[int, Batch] = {}
    for _ in range(_SWEEPS):
        for place, (domain, copies) in enumerate(sizes):
            if (earlier := batches.get(place)) is not None:
                fits.add(earlier.rows, -earlier.weights)
            batches[place] = batch = fits.best_batch(domain, copies, earlier)
            fits.add(batch.rows, batch.weights)
    return tuple(batches.values())


def _batch_sizes(rows: Indices) -> list[Indices]:
    count = min(int(rows.max()), MOST_BATCHES)
    return [rows // count + (place < rows % count) for place in range(count)]


class _Fits:
    """A⁻¹, w and θ for each score, kept up to date by the Sherman–Morrison formula."""

    def __init__(self, equations: Floats, vectors: Floats) -> None:
        factors = approx_factors(equations[:, :, :-1])
        self._inverses = factors @ factors.transpose(0, 2, 1)
        # Linear functions of a row (v, y): its effect z = w·v, and its residual y − θ·v.
        self._effect, self._residual = np.zeros((2, len(vectors), vectors.shape[1] + 1))
        self._effect[:, :-1] = np.einsum("bij,bj->bi", self._inverses, vectors)
        self._residual[:, :-1] = -np.einsum("bij,bj->bi", self._inverses, equations[:, :, -1])
        self._residual[:, -1] = 1

    def add(self, rows: Floats, weights: Floats) -> None:
        solved = np.einsum("bij,bj->bi", self._inverses, rows[:, :-1])
        damped = solved * (weights / (1 + weights * (solved * rows[:, :-1]).sum(axis=1)))[:, None]
        for function in (self._effect, self._residual):
            function[:, :-1] -= damped * (function * rows).sum(axis=1, keepdims=True)
        self._inverses -= damped[:, :, None] * solved[:, None, :]

    def best_batch(self, domain: Domain, copies: Indices, earlier: Batch | None) -> Batch:
        """The product z·r is largest where some z + μr is extreme: at such a corner, or between two."""
        functions = np.stack([self._effect, self._residual], axis=1)
        ends = [domain.best_corners(sign * functions)[..., domain.columns] for sign in (1, -1)]
        spreads = ((ends[0] - ends[1]) * functions).sum(axis=2) + np.finfo(float).tiny
        mixed = self._effect[:, None] + np.outer(spreads[:, 0] / spreads[:, 1], _BALANCES)[..., None] * functions[:, 1:]
        candidates = [] if earlier is None else [earlier.points[:, None]]
        for corners in (domain.best_corners(mixed), domain.best_corners(-mixed)):
            candidates += [corners, _between(domain, functions, corners)] if domain.is_continuous.any() else [corners]
        points = np.concatenate(candidates, axis=1)
        rows, weight = points[..., domain.columns], copies[:, None] * domain.weight
        leverages = ((rows[..., :-1] @ self._inverses) * rows[..., :-1]).sum(axis=2)
        gains = (rows @ functions.transpose(0, 2, 1)).prod(axis=2) / (1 + weight * leverages)
        best = np.arange(len(gains)), gains.argmax(axis=1)
        return Batch(domain, np.where(gains[best] > 0, copies, 0.0), points[best])


def _between(domain: Domain, functions: Floats, corners: Floats) -> Floats:
    """From each corner towards each neighbour, in the continuous columns alone, as far as the product z·r grows."""
    starts = np.concatenate([corners[:, :-1], corners[:, 1:]], axis=1)
    steps = (np.concatenate([corners[:, 1:], corners[:, :-1]], axis=1) - starts) * domain.is_continuous
    values, slopes = (rows[..., domain.columns] @ functions.transpose(0, 2, 1) for rows in (starts, steps))
    peaks = np.nan_to_num(-(values / slopes).mean(axis=2)).clip(0, 1)
    points: Floats = starts + np.round(peaks * _STOPS)[..., None] / _STOPS * steps
    return np.asarray(np.where(domain.is_continuous, points.clip(domain.low, domain.high), points))
