"""The training rows as points, and the flips that the errors allow on them (docs/proofs/logistic-bound.md).

Arrays over points and sides have the shape (points, 2): side 0 is a fall of the score or label, and side 1 a rise.
"""

from __future__ import annotations

import numpy as np

from verifier.core.arithmetic.ball import Ball, above, gamma
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.arithmetic.one_sided import over
from verifier.core.distinct import Distinct, exact_keys
from verifier.core.errors import AllowedLabels
from verifier.core.logistic.design import CHUNK
from verifier.core.logistic.fit import LogisticFit
from verifier.core.logistic.flips import Flips
from verifier.core.logistic.grams import Grams
from verifier.core.logistic.largest import Greedy, Shortlists

SIGNS = np.array([-1.0, 1.0])


class Points:
    """The distinct feature rows that have weight, whatever their labels (G1)."""

    def __init__(self, fit: LogisticFit) -> None:
        weighted = np.flatnonzero(fit.weights > 0)
        distinct = Distinct.rows(exact_keys(fit.rows)[weighted])
        self.merged_rows: Indices = weighted[distinct.first]
        """For each point, one of the fit's merged rows."""
        of_merged = np.full(len(fit.weights), -1)
        of_merged[weighted] = distinct.set_of
        self.of_row: Indices = of_merged[fit.training.merged.set_of]
        """For each training row its point, or −1 if it has no weight."""
        self.grams = fit.grams if len(self) == len(fit.weights) else Grams(fit.rows.values[self.merged_rows])
        self.rows = self.grams.rows
        total = np.bincount(distinct.set_of, fit.weights[weighted], len(self)).astype(np.float64)
        self.weights = Ball(total, above(gamma(distinct.counts() + 2) * total, 2))

    def __len__(self) -> int:
        return len(self.merged_rows)


class FlipChoice:
    """At most `budget` of the eligible training rows, each to its other label, and in each group at most its cap."""

    def __init__(self, fit: LogisticFit, points: Points, allowed: AllowedLabels) -> None:  # G1
        merged, flips = fit.training.merged.set_of, Flips(fit.training, allowed)
        rising = flips.steps > 0
        caps = np.array([min(cap, len(merged)) for cap in (*allowed.caps.values(), len(merged))])
        self.rows: Indices = np.flatnonzero(flips.quota.eligible & (allowed.budget > 0))
        """The training rows that may flip."""
        self.slots: Indices = 2 * points.of_row[self.rows] + rising[self.rows]
        """For each of those, its place in a flattened array over points and sides."""
        self.weights_upper: Floats = above(fit.training.weights.values[merged[self.rows]])
        groups = allowed.group_of[self.rows]
        caps = np.minimum(caps, np.bincount(groups, minlength=len(caps)))
        self.budget = min(allowed.budget, int(caps.sum()))
        """The most flips that can be made."""

        heaviest = np.zeros(2 * len(points))
        np.maximum.at(heaviest, self.slots, self.weights_upper)
        total = above(np.bincount(self.slots, self.weights_upper, len(heaviest)), len(self.rows))
        flipped = np.minimum(total, above(self.budget * heaviest)).reshape(-1, 2)
        self.heaviest = heaviest.reshape(-1, 2)
        """The largest weight of a row that may flip, or 0 if none may."""
        self.shares_upper = np.minimum(over(flipped, points.weights.lower()[:, None]), 1.0) * (self.heaviest > 0)
        """How much of the point's weight may flip at once."""

        equal = Distinct.rows(np.column_stack([groups, self.slots, self.weights_upper]))
        first, limits = equal.first, {"caps": caps.tolist(), "budget": self.budget}
        slots, weights, alike = self.slots[first], self.weights_upper[first], (equal.counts(), groups[first])
        self.by_slot = Greedy(slots, weights, *alike, **limits, chunk=2 * CHUNK, total=2 * len(points))
        """Chooses by a gain for each point and side."""
        signed = weights * SIGNS[slots & 1]
        self.by_point = Greedy(slots >> 1, signed, *alike, **limits, chunk=CHUNK, total=len(points))
        """Chooses by the gains δz, from z for each point."""

    def sums_upper(self, gains: Floats) -> Floats:  # G6
        """For each query, and each r from 0 to `budget`, the most that r flips gain, by weight times gain.

        `gains` has the axes points, sides and queries, and holds no NaN.
        """
        queries = gains.shape[2]
        return self.taken_upper(self.by_slot.filled(gains.reshape(2 * len(gains), queries)), queries)

    def taken_upper(self, lists: Shortlists, queries: int) -> Floats:  # G6
        """The same, from lists of `by_slot` that have been offered every gain."""
        sums = np.zeros((queries, self.budget + 1))
        np.cumsum(self.by_slot.gains(lists, queries), axis=1, out=sums[:, 1:])
        return np.asarray(above(sums, self.budget + 1))
