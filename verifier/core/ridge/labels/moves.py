"""Every error model for labels, as a list of moves.

A move takes one eligible row to one end of its interval. With z = WXw its gain is zᵢ·step. A row's two steps have
opposite signs, so at most one of its moves raises a score and at most one lowers it. The largest rise is therefore
the sum of the k largest positive gains over all moves, and the largest fall mirrors it.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from verifier.core.arithmetic.ball import within_limit
from verifier.core.arithmetic.integers import ExactVector
from verifier.core.arithmetic.numbers import Floats, Indices, Numbers, take
from verifier.core.distinct import Distinct, exact_keys
from verifier.core.errors import AllowedLabels
from verifier.core.ridge.fit import RidgeFit
from verifier.core.ridge.labels.gain_errors import reach_upper
from verifier.core.ridge.labels.tiles import Tiles, pack
from verifier.core.solver import Fit


class LabelMoves:
    """Equal moves are merged with a count, and the moves of a group are adjacent (L1)."""

    def __init__(self, fit: Fit, allowed: AllowedLabels, low: Numbers, high: Numbers) -> None:
        """`low` and `high` are the ends of each training row's interval of steps."""
        self.fit, self.budget, training = fit, allowed.budget, fit.training
        free = (training.weights.values > 0)[training.merged.set_of]
        falls, rises = (np.flatnonzero(free & (end.comparable != 0)) for end in (low, high))
        rows = np.concatenate([falls, rises])
        steps = _joined(take(low, falls), take(high, rises))
        order = np.argsort(allowed.group_of[rows] * len(free) + rows, kind="stable")
        rows, steps = rows[order], take(steps, order)
        groups, merged_rows = allowed.group_of[rows], training.merged.set_of[rows]
        merged = Distinct.rows(np.column_stack([groups, merged_rows, exact_keys(steps)]))
        self._training_rows, self._move_of = rows, merged.set_of
        self.rows: Indices = merged_rows[merged.first]
        """Each move's row among the merged rows."""
        self.steps = take(steps, merged.first)
        self.counts = merged.counts()
        ends = np.searchsorted(groups[merged.first], np.arange(len(allowed.caps) + 1), side="right")
        caps = [min(cap, len(rows)) for cap in allowed.caps.values()] + [len(rows)]
        self.caps: Indices = np.column_stack([ends, caps])[: len(ends) if allowed.caps else 0]
        """For each group, where its moves end and how many may be taken. Empty without group budgets."""

    def __len__(self) -> int:
        return len(self.rows)

    def training_rows(self, moves: Indices, counts: Indices) -> Indices:
        """The earliest `counts` training rows behind each of `moves`, in that order."""
        starts = np.cumsum(self.counts) - self.counts
        within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        return np.asarray(self._by_move[np.repeat(starts[moves], counts) + within])

    @cached_property
    def _by_move(self) -> Indices:
        return self._training_rows[np.argsort(self._move_of, kind="stable")]

    @cached_property
    def exact_steps(self) -> ExactVector:
        return ExactVector.of(self.steps.values, self.steps.fractions)

    @cached_property
    def exact_factors(self) -> ExactVector:
        """step·Wᵢ for each move."""
        weights = self.fit.training.weights
        return self.exact_steps * ExactVector.of(weights.values, weights.fractions)[self.rows]


class Moves(LabelMoves):
    """With the vectors whose products with w are the gains of ridge regression."""

    fit: RidgeFit

    @cached_property
    def fit_floats(self) -> bool:
        """Whether the error bounds on computed gains apply."""
        return self.fit.enclosure is not None and within_limit(self.steps.values)

    def tiles(self, chosen: Indices | slice, tags: NDArray[np.number], dtype: type = np.float64) -> Tiles:
        """The chosen moves' vectors, laid out for the kernel."""
        return pack(self.fit.rows.values, self.rows[chosen], self.factors[chosen], tags, dtype)

    @cached_property
    def vectors(self) -> Floats:
        """step·Wᵢ·xᵢ for each move."""
        vectors = self.fit.rows.values[self.rows]
        vectors *= self.factors[:, None]
        return vectors

    @cached_property
    def factors(self) -> Floats:
        """step·Wᵢ for each move."""
        return np.asarray(self.steps.values * self.fit.training.weights.values[self.rows])

    @cached_property
    def column_maxima(self) -> Floats:
        return np.asarray(np.maximum(self.vectors.max(axis=0, initial=0.0), -self.vectors.min(axis=0, initial=0.0)))

    @cached_property
    def reach(self) -> float:
        return reach_upper(self.steps.values, self.fit.training.weights.values[self.rows])


def _joined(first: Numbers, second: Numbers) -> Numbers:
    values = np.concatenate([first.values, second.values])
    if first.fractions is None and second.fractions is None:
        return Numbers(values)
    return Numbers(values, np.concatenate([first.as_fractions(), second.as_fractions()]))
