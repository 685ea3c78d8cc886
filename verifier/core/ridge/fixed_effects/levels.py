"""Levels: sets of rows with an intercept of their own, because they are absorbed or have a column of 0 and 1."""

from __future__ import annotations

import math

import numpy as np
from scipy import sparse

from verifier.core.arithmetic.exact import nearest_float
from verifier.core.arithmetic.numbers import Floats, Indices, Mask, Numbers, take, take_columns
from verifier.core.ridge.fixed_effects.data import NO_GROUP, GroupedData, Loaded

SMALL = 2
"""A level is small if it has at most so many rows for each one that may be removed."""

_MOST_ROUNDS = 32
_MOST_FREED, _MOST_FREED_CELLS = 200, 1 << 25


class Levels:
    """First the data's groups, then its columns of 0 and 1 if it has no penalty. Those `chosen` become groups."""

    def __init__(self, data: GroupedData, eligible: Mask, budget: int) -> None:
        cells, self._data, self._groups = data.cells.comparable, data, len(data.sizes)
        self._columns: Indices = np.flatnonzero(((cells == 0) | (cells == 1)).all(axis=0) & (data.ridge == 0))
        members = self._loads(_rows_of(data, slice(None)))
        self.kept = np.ones(len(data), dtype=bool)
        """Without the rows that may be removed and are alone in a level. They bear on no other score (E17)."""
        for _ in range(_MOST_ROUNDS if data.ridge == 0 else 0):
            alone = self.kept & eligible & (members @ (self.kept @ members == 1) > 0)
            if not alone.any():
                break
            self.kept &= ~alone
        self._sizes: Indices = (self.kept @ members).astype(np.int64)
        is_small = ((self.kept & eligible) @ members > 0) & (self._sizes <= SMALL * budget)
        self.chosen = self._disjoint(sparse.csc_array(members[np.flatnonzero(self.kept)]), is_small)
        rest, ones = self.kept & (members @ self.chosen == 0), np.flatnonzero(self._sizes == self.kept.sum())
        self._ones = int(ones[0]) if len(ones) and rest.any() and not self._groups else None
        """The intercept, if that makes one more group of the rows that are in no other."""
        has_small_rest = self._ones is not None and (rest & eligible).any() and rest.sum() <= SMALL * budget
        self.has_small_group = bool((is_small & self.chosen).any() or has_small_rest)
        is_free = np.ones(cells.shape[1], dtype=bool)
        is_free[self._columns] = (~self.chosen & (self._sizes > 0))[self._groups :]
        self.free_columns: Indices = np.flatnonzero(is_free)
        """Those that stay columns."""

    def exposes(self, vectors: Loaded) -> Mask:  # E17
        """Which scores depend on a row that is not `kept`."""
        return np.asarray(abs(self._loads(vectors)) @ (self._sizes == 0) > 0)

    def regrouped(self) -> GroupedData:  # E18
        """The kept rows with the chosen levels as their groups, and with a column for every other."""
        data, rows = self._data, np.flatnonzero(self.kept)
        is_as_given = self.chosen[: self._groups].all() and len(self.free_columns) == data.cells.values.shape[1]
        if len(rows) == len(data) and is_as_given and self._ones is None:
            return data
        found = self.translated(_rows_of(data, rows))
        assert found.groups.shape[1] == 1, "the levels are disjoint"
        changed = {"cells": found.cells, "labels": take(data.labels, rows), "weights": take(data.weights, rows)}
        by_variance = np.zeros(found.cells.values.shape[1], dtype=bool)  # there is no penalty
        return GroupedData(**changed, group_of=found.groups[:, 0], ridge=data.ridge, by_variance=by_variance)

    def translated(self, vectors: Loaded) -> Loaded:  # E18
        """The same scores in the `regrouped` data, for vectors that it determines."""
        loads = sparse.csc_array(self._loads(vectors))
        own = sparse.csr_array(loads[:, np.flatnonzero(self.chosen)])
        if self._ones is not None:
            own = sparse.hstack([own, sparse.csr_array(self._rest_loads(vectors, self._ones)[:, None])], format="csr")
        counts = np.diff(own.indptr)
        used = np.arange(counts.max(initial=1)) < counts[:, None]
        groups, sizes = np.full(used.shape, NO_GROUP), np.zeros(used.shape)
        groups[used], sizes[used] = own.indices, own.data
        freed = Numbers(loads[:, np.flatnonzero((~self.chosen & (self._sizes > 0))[: self._groups])].toarray())
        cells = take_columns(vectors.cells, self.free_columns)
        fractions = None if cells.fractions is None else np.hstack([cells.fractions, freed.as_fractions()])
        return Loaded(Numbers(np.hstack([cells.values, freed.values]), fractions), groups, sizes)

    def _disjoint(self, members: sparse.csc_array, is_small: Mask) -> Mask:
        """The data's groups, and then the smallest levels that fit. A group gives way to a smaller, small level."""
        chosen, owner = (np.arange(len(self._sizes)) < self._groups) & (self._sizes > 0), np.full(members.shape[0], -1)
        rows, places = members[:, np.flatnonzero(chosen)].nonzero()
        owner[rows] = np.flatnonzero(chosen)[places]
        room = min(_MOST_FREED, _MOST_FREED_CELLS // len(self._data))
        others = np.flatnonzero(~chosen & (self._sizes > 0))
        for level in others[np.argsort(self._sizes[others], kind="stable")].tolist():
            rows = members.indices[members.indptr[level] : members.indptr[level + 1]]
            met = np.unique(owner[rows])
            met = met[(met >= 0) & chosen[met]]
            if len(met) <= room * is_small[level] and (self._sizes[met] > self._sizes[level]).all():
                chosen[met], chosen[level], owner[rows], room = False, True, level, room - len(met)
        return chosen

    def _rest_loads(self, vectors: Loaded, ones: int) -> Floats:  # E18
        """The intercept's entry less those of the chosen levels, rounded once. It is 0 only if that is exact."""
        cells = take(vectors.cells, np.s_[:, np.append(self._columns[ones], self._columns[self.chosen])])
        found = cells.values[:, 0] - cells.values[:, 1:].sum(axis=1)
        for line in np.flatnonzero(((cells.comparable != 0) & (np.abs(cells.comparable) != 1)).any(axis=1)).tolist():
            first, *others = take(cells, line).as_fractions()
            exact = first - sum(others)
            found[line] = nearest_float(exact) or math.ulp(0) * ((exact > 0) - (exact < 0))
        return np.asarray(found)

    def _loads(self, vectors: Loaded) -> sparse.csr_array:
        """Vectors × levels."""
        lines, places = np.nonzero(vectors.groups != NO_GROUP)
        entries = vectors.loads[lines, places], (lines, vectors.groups[lines, places])
        on_groups = sparse.csr_array(entries, shape=(len(vectors), self._groups))
        on_columns = sparse.csr_array(take_columns(vectors.cells, self._columns).values)
        return sparse.hstack([on_groups, on_columns], format="csr")


def _rows_of(data: GroupedData, rows: Indices | slice) -> Loaded:
    groups = data.group_of[rows, None]
    return Loaded(take(data.cells, rows), groups, np.ones(groups.shape))
