"""Few rows whose removal raises a score by a given distance."""

from __future__ import annotations

from bisect import bisect_left

import numpy as np

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.search.ridge.removal import Removable, Removal, top
from verifier.search.ridge.row_weights import rounded_weights

_RANKINGS = 3
_STRIDE = 128  # one more row is taken at a time for each so many that are already removed
_MOST_EXCHANGES, _PATIENCE, _REST = 200, 30, 7
_WIDE_GAP = 1.25  # a narrower bracket leaves no room for a fit that is far from the greedy ones


class FewestRemovals:
    def __init__(self, table: Removable, vector: Floats, distance: float, too_few: int) -> None:
        """`too_few` rows are proved not to suffice."""
        self._table, self._vector = table, vector @ table.factor
        self._distance, self._too_few = distance, too_few

    def quickly(self, most: int) -> Indices | None:
        """The shortest start of a ranking that suffices. Each ranking is by the fit that the last one led to."""
        best, latest = None, self._without(np.arange(0))
        for _ in range(_RANKINGS):
            gains = -latest.effects * latest.residuals / (1 - self._table.leverages).clip(0.05)
            latest = self._shortest(self._table.best(gains, most))
            if self._suffices(latest):
                best, most = latest.rows, len(latest) - 1
            if most <= self._too_few or not latest.is_regular:
                break
        return best

    def thoroughly(self, most: int, programs: int) -> Indices | None:
        """From the quick search's rows, from none, and from those that up to so many linear `programs` give."""
        best, quick = None, self.quickly(most)

        def improve(start: Indices) -> None:
            nonlocal best, most
            # Rows that turn out to be spare are restored later, so the way may lead past the limit.
            found = self._grown(self._without(start), most + most // 2 + 2) if most > self._too_few else None
            if found is not None and len(found := self._pruned(found)) <= most:
                best, most = found.rows, len(found) - 1

        if quick is not None:
            improve(quick)
        improve(np.arange(0))
        if most > _WIDE_GAP * self._too_few + 3:
            known = [] if best is None else [self._without(best).shift]
            for start in rounded_weights(self._table, self._vector, self._distance, known, programs):
                improve(start)
        return best

    def furthest(self, most: int) -> Indices:
        """For when removals alone do not suffice."""
        given = self._without(np.arange(0))
        return self._table.best(given.gains, most)

    def _without(self, rows: Indices) -> Removal:
        return Removal(self._table, self._vector, rows)

    def _shortest(self, ranking: Indices) -> Removal:
        """Or all of it, if no start suffices. A long one may overshoot or leave no fit, so lengths double."""
        low, high = self._too_few, min(self._too_few + 1, len(ranking))
        while not self._suffices(found := self._without(ranking[:high])):
            if high == len(ranking):
                return found
            low, high = high, min(2 * high, len(ranking))
        size = bisect_left(
            range(high), True, min(low + 1, high), key=lambda size: self._suffices(self._without(ranking[:size]))
        )
        return found if size == high else self._without(ranking[:size])

    def _suffices(self, removal: Removal) -> bool:
        return removal.movement >= self._distance and len(removal) > 0

    def _grown(self, removal: Removal, most: int) -> Removal | None:
        """Removes the rows that gain most, and refits, until it suffices."""
        while not self._suffices(removal):
            gains = np.where(removal.removed, 0, removal.gains)
            rows = self._table.best(gains, min(1 + len(removal) // _STRIDE, most - len(removal)), removal.removed)
            if not (removal.is_regular and len(rows)):
                return None
            removal = removal.toggled(rows)
        return removal

    def _pruned(self, removal: Removal) -> Removal:
        """Restores the rows that are missed least, for as long as exchanges make up for them."""
        stride = 1 + len(removal) // _STRIDE
        while (stride := min(stride, len(removal) - self._too_few - 1)) > 0:
            smaller = self._exchanged(removal.toggled(top(removal.gains, removal.rows, stride)))
            removal, stride = (smaller, stride) if self._suffices(smaller) else (removal, stride // 2)
        return removal

    def _exchanged(self, removal: Removal) -> Removal:
        """A tabu search: the best exchange is made even if it loses, and its rows then rest for a while."""
        free_from, best, last_gain = np.zeros(len(self._table), dtype=np.int64), removal.movement, 0
        for step in range(_MOST_EXCHANGES):
            if self._suffices(removal) or not removal.is_regular or step > last_gain + _PATIENCE:
                break
            if (pair := removal.best_exchange(free_from <= step)) is None:
                break
            removal, free_from[pair] = removal.toggled(pair), step + 1 + min(_REST, len(removal) // 2)
            if removal.movement > best:
                best, last_gain = removal.movement, step
        return removal
