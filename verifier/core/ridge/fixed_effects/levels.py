"""Levels: sets of rows with an intercept of their own, because they are absorbed or have a column of 0 and 1."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse

from verifier.core.arithmetic.numbers import Indices, Mask, Numbers, take, take_columns
from verifier.core.ridge.fixed_effects.data import NO_GROUP, GroupedData, Loaded

SMALL = 2
"""A level is small if it has at most so many rows for each one that may be removed."""

_MOST_ROUNDS = 32
_MOST_FREED, _MOST_FREED_CELLS = 200, 1 << 25


class Levels:
    """First the data's groups, then its `columns` of 0 and 1. A column with a penalty, or with errors, is no level."""

    def __init__(self, data: GroupedData, eligible: Mask, noisy: Indices | None = None) -> None:
        cells, self.data, self.groups = data.cells.comparable, data, len(data.sizes)
        is_level = ((cells == 0) | (cells == 1)).all(axis=0) & (data.ridge == 0)
        self.columns: Indices = np.setdiff1d(np.flatnonzero(is_level), [] if noisy is None else noisy).astype(np.int64)
        self.members = self._loads(Loaded(data.cells, data.group_of[:, None], np.ones((len(data), 1))))
        """Rows × levels."""
        self.kept = np.ones(len(data), dtype=bool)
        """Without the rows that may be removed and are alone in a level. They bear on no other score (E17)."""
        for _ in range(_MOST_ROUNDS if data.ridge == 0 else 0):
            alone = self.kept & eligible & (self.members @ (self.kept @ self.members == 1) > 0)
            if not alone.any():
                break
            self.kept &= ~alone
        self.sizes: Indices = (self.kept @ self.members).astype(np.int64)
        self._has_eligible: Mask = (self.kept & eligible) @ self.members > 0

    def small(self, budget: int) -> Mask:
        return self._has_eligible & (self.sizes <= SMALL * budget)

    def exposes(self, vectors: Loaded) -> Mask:  # E17
        """Which scores depend on a row that is not `kept`."""
        return np.asarray(abs(self._loads(vectors)) @ (self.sizes == 0) > 0)

    def disjoint(self, preferred: Mask, budget: int) -> Mask:
        """The `preferred` levels, which must be disjoint, but for those that give way to a smaller, small level."""
        members = sparse.csc_array(self.members[np.flatnonzero(self.kept)])
        chosen, owner = preferred & (self.sizes > 0), np.full(members.shape[0], -1)
        rows, places = members[:, np.flatnonzero(chosen)].nonzero()
        owner[rows] = np.flatnonzero(chosen)[places]
        room, others = (
            min(_MOST_FREED, _MOST_FREED_CELLS // len(self.data)),
            np.flatnonzero(self.small(budget) & ~chosen),
        )
        for level in others[np.argsort(self.sizes[others], kind="stable")].tolist():
            rows = members.indices[members.indptr[level] : members.indptr[level + 1]]
            met = np.unique(owner[rows])
            met = met[(met >= 0) & chosen[met]]
            if len(met) <= room and (self.sizes[met] > self.sizes[level]).all():
                chosen[met], chosen[level], owner[rows], room = False, True, level, room - len(met)
        return chosen

    def regrouped(self, chosen: Mask) -> GroupedData:  # E18
        """The kept rows with these disjoint levels as their groups, and with a column for every other."""
        data, rows = self.data, np.flatnonzero(self.kept)
        if len(rows) == len(data) and chosen[: self.groups].all() and not chosen[self.groups :].any():
            return data
        found = self.translated(
            Loaded(take(data.cells, rows), data.group_of[rows, None], np.ones((len(rows), 1))), chosen
        )
        assert found.groups.shape[1] == 1, "the levels are disjoint"
        labels, weights, by_variance = (
            take(data.labels, rows),
            take(data.weights, rows),
            np.zeros(found.cells.values.shape[1], bool),
        )
        return replace(
            data,
            cells=found.cells,
            labels=labels,
            weights=weights,
            group_of=found.groups[:, 0],
            by_variance=by_variance,
        )

    def translated(self, vectors: Loaded, chosen: Mask) -> Loaded:  # E18
        """The same scores in the data that is so `regrouped`, for vectors that it determines."""
        loads = sparse.csc_array(self._loads(vectors))
        own = sparse.csr_array(loads[:, np.flatnonzero(chosen)])
        counts = np.diff(own.indptr)
        used = np.arange(counts.max(initial=1)) < counts[:, None]
        groups, sizes = np.full(used.shape, NO_GROUP), np.zeros(used.shape)
        groups[used], sizes[used] = own.indices, own.data
        others = np.setdiff1d(np.arange(vectors.cells.values.shape[1]), self.columns[chosen[self.groups :]])
        freed = Numbers(loads[:, np.flatnonzero(~chosen[: self.groups] & (self.sizes[: self.groups] > 0))].toarray())
        cells = take_columns(vectors.cells, others)
        fractions = None if cells.fractions is None else np.hstack([cells.fractions, freed.as_fractions()])
        return Loaded(Numbers(np.hstack([cells.values, freed.values]), fractions), groups, sizes)

    def _loads(self, vectors: Loaded) -> sparse.csr_array:
        """Vectors × levels."""
        lines, places = np.nonzero(vectors.groups != NO_GROUP)
        entries = vectors.loads[lines, places], (lines, vectors.groups[lines, places])
        on_groups = sparse.csr_array(entries, shape=(len(vectors), self.groups))
        on_columns = sparse.csr_array(take_columns(vectors.cells, self.columns).values)
        return sparse.hstack([on_groups, on_columns], format="csr")
