"""Refit every allowed dataset of a small instance, or all those with the fewest flips (docs/proofs/logistic-fit.md)."""

from functools import cached_property
from itertools import islice

import numpy as np

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.numbers import Indices
from verifier.core.arithmetic.one_sided import bound_or_infinity
from verifier.core.bounds import NEVER, Obstacle
from verifier.core.logistic.evidence import Asked
from verifier.core.logistic.flips import as_sets, rows_of, sizes_of
from verifier.core.logistic.refits import Refits, Refitted

MOST_DATASETS = 10_000
MOST_WORK = 2_000_000
"""Datasets × merged rows × (1 + columns²/200), which takes about a second."""

_CELLS_A_BLOCK = 1 << 18


class Enumeration:
    """Of every allowed set of at most `depth` flips. It is `complete` if there are no others."""

    def __init__(self, refits: Refits) -> None:
        self._refits, flips = refits, refits.flips
        rows, width = refits.fit.rows.values.shape
        most = max(1, min(MOST_DATASETS, MOST_WORK * 200 // (rows * (200 + width**2))))
        sets = list(islice(flips.quota.allowed_sets(), most + 1))
        self.complete = len(sets) <= most
        self.depth = len(sets[-1]) - (not self.complete)
        merged = flips.training.merged.set_of.tolist()
        # Sets that flip equal rows make the same dataset. The earliest stands for them all.
        distinct: dict[tuple[int, ...], tuple[int, ...]] = {}
        for chosen in sets:
            if len(chosen) <= self.depth:
                distinct.setdefault(tuple(sorted(merged[row] for row in chosen)), chosen)
        self._sets = as_sets(list(distinct.values()))

    @cached_property
    def refitted(self) -> Refitted:
        """Smallest set first."""
        return self._refits.afresh(self._sets, self._refits.given.coefficients)

    def record(self, asked: Asked, lines: Indices) -> None:
        step = max(1, _CELLS_A_BLOCK // len(self._sets))
        for start in range(0, len(lines), step):
            self._record(asked, lines[start : start + step])

    def _record(self, asked: Asked, lines: Indices) -> None:  # F9
        bounds, found, sizes = asked.bounds, self.refitted, sizes_of(self._sets)
        scores = found.enclose_all(asked.vectors[lines], asked.lengths_upper[lines])
        lowest, highest = -bound_or_infinity(-scores.lower()), bound_or_infinity(scores.upper())
        keeps, changes = asked.compared(lines, Ball(scores.mid.T, scores.radius.T))
        for chosen in (highest.argmin(axis=1), lowest.argmax(axis=1), changes.argmax(axis=0)):
            asked.adopt(lines, found.sets[chosen], scores[np.arange(len(lines)), chosen])
        beyond = self._refits.flips.allowed.budget if self.complete else self.depth
        fewest = np.where(keeps | (sizes == 0)[:, None], NEVER, sizes[:, None]).min(axis=0).clip(max=beyond + 1)
        decided = bounds.fewest_lower[lines] > 0
        bounds.fewest_lower[lines] = np.maximum(bounds.fewest_lower[lines], fewest * decided)
        if self.complete:
            bounds.lower[lines], bounds.upper[lines] = lowest.min(axis=1), highest.max(axis=1)
            bounds.obstacle[lines] = Obstacle.TIE
        if (unfit := np.isinf(found.drift_upper)).any():
            for evidence in bounds.evidence[lines, 0]:
                evidence.unfit = rows_of(found.sets[unfit.argmax()])
