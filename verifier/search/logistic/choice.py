"""The greedy choice of flips for a linear guess at their effects."""

import numpy as np
from numba import float32, int64

from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.compiled import array, compiled, compiled_inner
from verifier.core.distinct import Distinct
from verifier.core.logistic.flips import NO_ROW, Flips


class Chooser:
    """A *move* stands for the training rows that are equal and in one group. The moves of a group are adjacent."""

    def __init__(self, flips: Flips, usable: Mask) -> None:
        allowed, merged = flips.allowed, flips.training.merged.set_of
        rows = np.flatnonzero(usable)
        rows = rows[np.argsort(allowed.group_of[rows], kind="stable")]
        moves = Distinct.rows(np.column_stack([allowed.group_of[rows], merged[rows]]))
        self.budget, firsts = flips.quota.budget, rows[moves.first]
        self.merged_rows: Indices = merged[firsts]
        self.pulls: Floats = flips.pulls[firsts]
        self._rows, self._counts = rows[np.argsort(moves.set_of, kind="stable")], moves.counts()
        self._starts = np.cumsum(self._counts) - self._counts
        ends = np.searchsorted(allowed.group_of[firsts], np.arange(len(allowed.caps) + 1), side="right")
        self._groups = np.column_stack([ends, [min(cap, self.budget) for cap in (*allowed.caps.values(), self.budget)]])

    def choose(self, gains: Floats, most: int) -> Indices:
        """For each line of gains, one a move: the allowed set of at most `most` rows that gains most, best first."""
        places = np.full((len(gains), min(most, self.budget)), NO_ROW)
        _choose(np.ascontiguousarray(gains, dtype=np.float32), self._counts, self._starts, self._groups, places)
        return np.asarray(np.append(self._rows, NO_ROW)[places])


@compiled_inner(array(float32, 2, writable=True), array(int64, 2, writable=True), int64, int64, float32, int64)
def _replace_least(keys: Floats, places: Indices, heap: int, size: int, key: float, place: int) -> None:
    at, child = 0, 1
    while child < size:
        child += (child + 1 < size) & (keys[heap, child + 1] < keys[heap, child])
        if keys[heap, child] >= key:
            break
        keys[heap, at], places[heap, at] = keys[heap, child], places[heap, child]
        at, child = child, 2 * child + 1
    keys[heap, at], places[heap, at] = key, place


@compiled(array(float32, 2), array(int64, 1), array(int64, 1), array(int64, 2), array(int64, 2, writable=True))
def _choose(gains: Floats, counts: Indices, starts: Indices, groups: Indices, chosen: Indices) -> None:
    """Heap 0 keeps the best of all. Heap 1 keeps the best of a group with a tighter budget, and then passes them on."""
    budget = chosen.shape[1]
    keys, places = np.empty((2, budget + 1), dtype=np.float32), np.empty((2, budget + 1), dtype=np.int64)
    for line in range(len(gains) if budget else 0):
        for at in range(budget):
            keys[0, at], places[0, at], keys[1, at] = 0, NO_ROW, 0
        begin = 0
        for group in range(len(groups)):
            end, size = groups[group, 0], min(groups[group, 1], budget)
            heap, part, least = int(size < budget), gains[line, begin:end], keys[0, 0]
            for move in range(len(part) if size else 0):
                if part[move] > least:
                    for copy in range(counts[begin + move]):
                        _replace_least(keys, places, heap, size, part[move], starts[begin + move] + copy)
                        least = max(least, keys[heap, 0])
                        if part[move] <= least:
                            break
            for at in range(size * heap):
                if keys[1, at] > keys[0, 0]:
                    _replace_least(keys, places, 0, budget, keys[1, at], places[1, at])
                keys[1, at] = 0
            begin = end
        for size in range(budget - 1, -1, -1):
            chosen[line, size] = places[0, 0]
            _replace_least(keys, places, 0, size, keys[0, size], places[0, size])
