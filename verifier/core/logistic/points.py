"""The training rows as points, and the flips that the errors allow on them (docs/proofs/logistic-bound.md).

Arrays over points and sides have the shape (points, 2): side 0 is a fall of the score or label, and side 1 a rise.
"""

from __future__ import annotations

import numpy as np
from numba import float64, int64

from verifier.core.arithmetic.ball import Ball, above, gamma
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.arithmetic.one_sided import over
from verifier.core.compiled import array, compiled_inner
from verifier.core.distinct import Distinct, exact_keys
from verifier.core.errors import AllowedLabels
from verifier.core.logistic.fit import LogisticFit
from verifier.core.logistic.flips import Flips
from verifier.core.logistic.grams import Grams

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
        # Those with the most leverage go first, so that few of the later ones enter the heaps.
        leverage = fit.enclosed.row_lengths_upper[merged[self.rows]] if fit.enclosed else groups
        order = np.lexsort((-np.floor(2 * np.log2(leverage[equal.first] + 1e-300)), groups[equal.first]))
        first, counts = equal.first[order], equal.counts()[order]
        starts = np.searchsorted(groups[first], np.arange(len(caps) + 1))
        parts = [(slice(*starts[group : group + 2]), min(cap, self.budget)) for group, cap in enumerate(caps.tolist())]
        self._groups = [
            (self.slots[first[part]], self.weights_upper[first[part]], counts[part], cap) for part, cap in parts if cap
        ]

    def largest(self, gains: Floats) -> Floats:  # G6
        """For each query, the `budget` largest allowed values of weight times gain: largest first, and at least 0.

        `gains` has the axes points, sides and queries, and holds no NaN. Each product is rounded once.
        """
        return self._largest(gains.reshape(2 * len(gains), gains.shape[2]), by_side=True)

    def approx_first_order(self, pulls: Floats) -> Floats:
        """The same for the gains δz, from z for each point and query."""
        return self._largest(pulls, by_side=False)

    def _largest(self, values: Floats, *, by_side: bool) -> Floats:
        queries = values.shape[1]
        heaps = [np.zeros((queries, 0))]
        for slots, weights, counts, cap in self._groups:
            heaps.append(np.zeros((queries, cap)))
            places, factors = (slots, weights) if by_side else (slots >> 1, weights * SIGNS[slots & 1])
            _keep_largest(np.ascontiguousarray(values), places, factors, counts, heaps[-1], np.zeros(queries))
        return np.sort(np.hstack(heaps))[:, ::-1][:, : self.budget]

    def sums_upper(self, gains: Floats) -> Floats:  # G6
        """For each query, and each r from 0 to `budget`, the most that r flips gain."""
        sums = np.zeros((gains.shape[2], self.budget + 1))
        np.cumsum(self.largest(gains), axis=1, out=sums[:, 1:])
        return np.asarray(above(sums, self.budget + 1))


@compiled_inner(
    array(float64, 2),
    array(int64, 1),
    array(float64, 1),
    array(int64, 1),
    array(float64, 2, writable=True),
    array(float64, 1, writable=True),
)
def _keep_largest(
    gains: Floats, slots: Indices, weights: Floats, counts: Indices, heaps: Floats, least: Floats
) -> None:
    """Each line of `heaps` has its least entry first, and `least` repeats those entries."""
    queries, size = heaps.shape
    for flip in range(len(slots)):
        offered, weight, entering = gains[slots[flip]], weights[flip], 0
        for query in range(queries):
            entering += weight * offered[query] > least[query]
        if not entering:
            continue
        for query in range(queries):
            gain, copies = weight * offered[query], counts[flip]
            while gain > least[query] and copies:
                place, child = 0, 1
                while child < size:
                    child += heaps[query, min(child + 1, size - 1)] < heaps[query, child]
                    if heaps[query, child] >= gain:
                        break
                    heaps[query, place] = heaps[query, child]
                    place, child = child, 2 * child + 1
                heaps[query, place] = gain
                least[query], copies = heaps[query, 0], copies - 1
