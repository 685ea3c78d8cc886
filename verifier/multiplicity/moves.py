"""Every error model for labels, as a list of moves.

A move takes one eligible row to one end of its interval. With z = WXw its gain is zᵢ·step. A row's two steps have
opposite signs, so at most one of its moves raises a score and at most one lowers it. The largest rise is therefore
the sum of the k largest positive gains over all moves, and the largest fall mirrors it.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verifier.arithmetic.ball import Floats, within_limit
from verifier.arithmetic.gains import reach_upper
from verifier.arithmetic.integers import ExactVector
from verifier.multiplicity.distinct import Distinct, Indices, exact_keys
from verifier.multiplicity.label_errors import Allowed
from verifier.multiplicity.panels import Panels, pack
from verifier.multiplicity.queries import take
from verifier.multiplicity.system import System
from verifier.tables.numbers import Numbers


class Moves:
    """Equal moves are merged with a count, and the moves of a group are adjacent."""

    def __init__(self, system: System, allowed: Allowed, low: Numbers, high: Numbers) -> None:
        """`low` and `high` are the ends of each training row's interval of steps."""
        self._system = system
        free = allowed.eligible & (system.weights.values > 0)[system.merged.set_of]
        falls = np.flatnonzero(free & _nonzero(low) & (allowed.direction != "promote"))
        rises = np.flatnonzero(free & _nonzero(high) & (allowed.direction != "demote"))
        rows = np.concatenate([falls, rises])
        steps = _joined(take(low, falls), take(high, rises))
        order = np.argsort(allowed.group_of[rows] * len(free) + rows, kind="stable")
        rows, steps = rows[order], take(steps, order)
        groups, merged_rows = allowed.group_of[rows], system.merged.set_of[rows]
        merged = Distinct.rows(np.column_stack([groups, merged_rows, exact_keys(steps)]))
        self._training_rows, self._move_of = rows, merged.set_of
        self.rows: Indices = merged_rows[merged.first]
        """Each move's row among the system's merged rows."""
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
        by_move = self._training_rows[np.argsort(self._move_of, kind="stable")]
        starts = np.cumsum(self.counts) - self.counts
        within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        return np.asarray(by_move[np.repeat(starts[moves], counts) + within])

    @cached_property
    def fit_floats(self) -> bool:
        """Whether the error bounds on computed gains apply."""
        return self._system.enclosure is not None and within_limit(self.steps.values)

    def panels(self, chosen: Indices | slice, tags: NDArray[np.number]) -> Panels:
        """The chosen moves' vectors, laid out for the kernel."""
        return pack(self._system.rows.values, self.rows[chosen], self._factors[chosen], tags)

    @cached_property
    def vectors(self) -> Floats:
        """step·Wᵢ·xᵢ for each move."""
        vectors = self._system.rows.values[self.rows]
        vectors *= self._factors[:, None]
        return vectors

    @cached_property
    def _factors(self) -> Floats:
        return np.asarray(self.steps.values * self._system.weights.values[self.rows])

    @cached_property
    def column_maxima(self) -> Floats:
        return np.asarray(np.maximum(self.vectors.max(axis=0, initial=0.0), -self.vectors.min(axis=0, initial=0.0)))

    @cached_property
    def reach(self) -> float:
        return reach_upper(self.steps.values, self._system.weights.values[self.rows])

    @cached_property
    def exact_steps(self) -> ExactVector:
        return ExactVector.of(self.steps.values, self.steps.fractions)

    @cached_property
    def exact_factors(self) -> ExactVector:
        """step·Wᵢ for each move."""
        return self.exact_steps * self._system.exact.weights[self.rows]


def _nonzero(steps: Numbers) -> NDArray[np.bool_]:
    exact: NDArray[Any] = steps.values if steps.fractions is None else steps.fractions
    return np.asarray(exact != 0)


def _joined(first: Numbers, second: Numbers) -> Numbers:
    values = np.concatenate([first.values, second.values])
    if first.fractions is None and second.fractions is None:
        return Numbers(values)
    return Numbers(values, np.concatenate([first.as_fractions(), second.as_fractions()]))
