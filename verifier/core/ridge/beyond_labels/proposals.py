"""What a search may propose, and how it is confirmed: the dataset must be allowed, and is refitted with a proved error.

A search raises scores. A fall of x is a rise of −x.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from verifier.core.arithmetic.ball import Ball, sqrt_upper
from verifier.core.arithmetic.numbers import Floats, Indices, Mask, take
from verifier.core.arithmetic.one_sided import dot_upper, magnitude_upper, plus, times
from verifier.core.changes import Changes, Relabelled, Removed, Shifted
from verifier.core.ridge.beyond_labels.domain import Domain
from verifier.core.ridge.beyond_labels.float_fit import FloatFit
from verifier.core.ridge.beyond_labels.leverage import blocks
from verifier.core.ridge.beyond_labels.refits import Refits, change_radius, enclose_refits

MOST_BATCHES = 12
"""For each model of missing rows. The allowance for rounding counts on it."""


@dataclass(frozen=True)
class Batch:
    """Copies of one whole row of a domain. Both arrays have an entry for each dataset."""

    domain: Domain
    copies: Floats
    points: Floats

    @property
    def rows(self) -> Floats:
        return self.points[:, self.domain.columns]

    @property
    def weights(self) -> Floats:
        return self.copies * self.domain.weight


@dataclass(frozen=True)
class Proposal:
    """One dataset for each of the vectors at `lines`. If errors only add rows, the masks cover no training row."""

    lines: Indices
    falls: Mask
    """Lines × the table's `steps` × training rows: the cells at their low end."""
    rises: Mask
    removed: Mask
    batches: tuple[Batch, ...] = ()

    @classmethod
    def of_rows(cls, removed: Mask, batches: tuple[Batch, ...] = ()) -> Proposal:
        """For errors that only remove and add rows."""
        unmoved = np.zeros((len(removed), 0, removed.shape[1]), dtype=bool)
        return cls(np.arange(len(removed)), unmoved, unmoved, removed, batches)


class Search(Protocol):
    def improve(self, attained: Attained) -> None:
        """Offer datasets that may raise the scores. The same vectors must always get the same offers."""

    def fewest(
        self, vectors: Floats, distances: Floats, too_few: Indices, most: Indices, *, thorough: bool
    ) -> Proposal:
        """For each vector, from over `too_few` to `most` rows to remove or add that raise its score by its distance.

        Where none are found, the dataset has no change.
        """

    def multipliers(self, bound: Callable[[Floats], Floats], guess: Floats) -> Floats:
        """Positive numbers, near `guess`, that make each entry of a convex bound small."""


class Refitter:
    def __init__(self, fit: FloatFit) -> None:
        self.fit, self._table = fit, fit.table
        table, matrix = fit.table, fit.inverse.matrix
        self.rows = 0 if table.only_adds else len(table)
        self._placement = np.eye(table.width + 1)[:, [steps.column for _, steps in table.steps]]
        self._given = Ball(
            np.column_stack([matrix.mid, fit.moments.mid]), np.column_stack([matrix.radius, fit.moments.radius])
        )
        touched = min(len(table), sum(model.quota.budget for model in table.cell_errors + table.removals))
        terms = touched + MOST_BATCHES * len(table.additions) + 2 * len(table.steps)
        self._radius = change_radius(self._norms_upper(), terms)[:-1]

    def equations(self, proposal: Proposal) -> Ball:
        """Each dataset's system [A′ b′]. The enclosure holds for those that are allowed (B19)."""
        size = self._table.width + 1
        change = np.zeros((len(proposal.lines), size, size))
        for block in blocks(len(change), self.rows) if self.rows else ():
            change[block] = self._approx_change(proposal.falls[block], proposal.rises[block], proposal.removed[block])
        if proposal.batches:
            rows = np.stack([batch.rows for batch in proposal.batches], axis=1)
            weights = np.stack([batch.weights for batch in proposal.batches], axis=1)
            change += (rows * weights[..., None]).transpose(0, 2, 1) @ rows
        return self._given + Ball(change[:, :-1], self._radius)

    def count_errors(self, proposal: Proposal) -> tuple[Indices, Mask]:
        """How many errors each dataset has, and whether it is allowed (B18)."""
        table, removed, moved = self._table, proposal.removed, proposal.falls | proposal.rises
        allowed = ~((proposal.falls & proposal.rises) | (moved & removed[:, None])).any(axis=(1, 2))
        counts, start, unclaimed = removed.sum(axis=1), 0, removed
        for model in table.cell_errors:
            rows, start = moved[:, start : start + len(model.steps)].any(axis=1), start + len(model.steps)
            allowed &= model.quota.allows(np.asarray(rows))
            counts += rows.sum(axis=1)
        for model in table.removals:
            allowed &= model.quota.allows(removed & model.quota.eligible)
            unclaimed = unclaimed & ~model.quota.eligible
        for batch in proposal.batches:
            own = [other.copies for other in proposal.batches if other.domain is batch.domain]
            allowed &= batch.domain in table.additions and len(own) <= MOST_BATCHES
            allowed &= (batch.copies == np.abs(np.rint(batch.copies))) & batch.domain.contains(batch.points)
            allowed &= np.sum(own, axis=0) <= batch.domain.allowed.budget
            counts += batch.copies.astype(np.int64)
        return counts, np.asarray(allowed & ~unclaimed.any(axis=1))

    def changes(self, proposal: Proposal, place: int) -> Changes:
        labels, cells, table = [], [], self._table
        for which, (model, steps) in enumerate(table.steps):
            rising = proposal.rises[place, which]
            rows = np.flatnonzero(rising | proposal.falls[place, which])
            step = np.where(rising[rows], take(steps.high, rows).as_fractions(), take(steps.low, rows).as_fractions())
            pairs = zip(rows.tolist(), table.cells(rows, steps.column).as_fractions() + step, strict=True)
            if steps.feature is None:
                labels += [Relabelled(model.place, row, new) for row, new in pairs]
            else:
                cells += [Shifted(model.place, row, steps.feature, new) for row, new in pairs]
        removed = [
            Removed(model.place, row)
            for model in table.removals
            for row in np.flatnonzero(proposal.removed[place] & model.quota.eligible).tolist()
        ]
        copies: Counter[tuple[Domain, tuple[float, ...]]] = Counter()
        for batch in proposal.batches:
            copies[batch.domain, tuple(batch.points[place])] += int(batch.copies[place])
        added = [domain.added(np.array(point), count) for (domain, point), count in copies.items() if count]
        return Changes(tuple(labels), tuple(cells), tuple(removed), tuple(added))

    def _norms_upper(self) -> Floats:  # B19
        largest = magnitude_upper(self.fit.cells)
        for _, steps in self._table.steps:
            largest[:, steps.column] = plus(largest[:, steps.column], magnitude_upper(steps.sizes))
        squares = dot_upper(self.fit.weights_upper, times(largest, largest))
        for domain in self._table.additions:
            weight = times(float(domain.allowed.budget), magnitude_upper(np.array(domain.weight)))
            squares = plus(squares, times(weight, domain.sizes_upper, domain.sizes_upper))
        return np.asarray(sqrt_upper(squares))

    def _approx_change(self, falls: Mask, rises: Mask, removed: Mask) -> Floats:
        """The change in [X y]ᵀW[X y]. No cell has two shifts."""
        fit, size = self.fit, self._table.width + 1
        change = np.zeros((len(removed), size, size))
        if self._table.steps:
            shifts = np.empty((len(self._table.steps), *removed.shape))
            for which, (_, steps) in enumerate(self._table.steps):
                np.multiply(falls[:, which], steps.low.values, out=shifts[which])
                shifts[which] += rises[:, which] * steps.high.values
            weighted = shifts * fit.weights
            crossed = (weighted.reshape(-1, self.rows) @ fit.cells).reshape(len(shifts), -1, size).transpose(1, 0, 2)
            squared = weighted.transpose(1, 0, 2) @ shifts.transpose(1, 2, 0)
            half = self._placement @ crossed
            change = half + half.transpose(0, 2, 1) + self._placement @ squared @ self._placement.T
        if self._table.removals:
            for matrix, rows in zip(change, map(np.flatnonzero, removed), strict=True):
                matrix -= (fit.cells[rows].T * fit.weights[rows]) @ fit.cells[rows]
        return change


class Attained:
    """The best confirmed dataset so far for each vector, with its number of errors. It starts as the training data."""

    def __init__(self, refitter: Refitter, vectors: Ball) -> None:
        fit, count = refitter.fit, len(vectors.mid)
        self._refitter, self.vectors, self.counts = refitter, vectors, np.zeros(count, dtype=np.int64)
        coefficients = np.tile(fit.coefficients, (count, 1))
        self.best = Refits(fit.scores(vectors), coefficients, fit.inverse.approx_solve(vectors.mid))
        self._sources: dict[int, tuple[Proposal, int]] = {}

    def offer(self, proposal: Proposal) -> Refits:
        """Keeps the datasets that are allowed and proved to score higher. Returns the refits of all."""
        counts, allowed = self._refitter.count_errors(proposal)
        refits, best = enclose_refits(self._refitter.equations(proposal), self.vectors[proposal.lines]), self.best
        better = allowed & (refits.scores.lower() > best.scores.lower()[proposal.lines])
        lines = proposal.lines[better]
        best.scores.mid[lines], best.scores.radius[lines] = refits.scores.mid[better], refits.scores.radius[better]
        best.approx_coefficients[lines] = refits.approx_coefficients[better]
        best.approx_solutions[lines], self.counts[lines] = refits.approx_solutions[better], counts[better]
        self._sources |= {int(proposal.lines[place]): (proposal, place) for place in np.flatnonzero(better).tolist()}
        return refits

    def changes(self, line: int) -> Changes:
        found = self._refitter.changes(*self._sources[line]) if line in self._sources else Changes()
        return replace(found, may_round=True)  # the refits allow for that
