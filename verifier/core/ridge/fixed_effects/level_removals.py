"""Spurious rows in data with levels: the smallest become its groups, and rows that are alone in one are set aside."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.bounds import Bounds, Obstacle
from verifier.core.errors import AllowedRemovals
from verifier.core.ridge.fixed_effects.data import GroupedData, Loaded
from verifier.core.ridge.fixed_effects.levels import Levels
from verifier.core.ridge.fixed_effects.removals import Datasets, GroupRemovals, NewSearch
from verifier.core.ridge.fixed_effects.within import Within
from verifier.parallel import Advance


class LevelRemovals:
    def __init__(
        self,
        data: GroupedData,
        places: Indices,
        errors: Sequence[AllowedRemovals],
        new_search: NewSearch,
        within: Within | None = None,
    ) -> None:
        """`places` has the training row of each of the data's. `within` is that of the data, if it is known."""
        self._data, self._places, self._errors = data, places, errors
        self._new_search, self._within = new_search, within
        self._eligible = np.any([each.eligible[places] & (each.budget > 0) for each in errors], axis=0)
        self.levels = Levels(data, self._eligible, sum(each.budget for each in errors))

    def record(self, vectors: Loaded, limits: Floats, bounds: Bounds, advance: Advance) -> None:
        """As `GroupRemovals.record`, for vectors that the data determines. `limits` is 2 × vectors × sides."""
        bounds.attained[:], bounds.lower[:], bounds.upper[:] = bounds.score[:, None], -np.inf, np.inf
        bounds.evidence[:, 0] = [Datasets() for _ in range(len(bounds))]
        bounds.obstacle[:], is_exposed = Obstacle.CONDITIONING, self.levels.exposes(vectors)
        if len(lines := np.flatnonzero(~is_exposed)):
            self.record_lines(lines, vectors, limits, bounds, advance)
        if len(lines := np.flatnonzero(is_exposed)):  # E17: their datasets count, but no bound does
            only_witnesses = np.stack([np.full_like(limits[0], -np.inf), limits[1]])
            self._keeping_lone_rows.record_lines(lines, vectors, only_witnesses, bounds, advance)
            bounds.lower[lines], bounds.upper[lines], bounds.fewest_lower[lines] = -np.inf, np.inf, 1
            bounds.obstacle[lines] = Obstacle.MAY_BE_UNDETERMINED

    def approx_leverages(self) -> tuple[Indices, Floats]:
        """Training rows that may be removed, and how much of some direction of the slopes rests on each."""
        if (engine := self._engine) is None:
            return np.arange(0), np.zeros(0)
        kept, eligible = self.levels.kept, self._eligible[self.levels.kept]
        return self._places[kept][eligible], (engine.fit.weights * engine.fit.lengths_upper**2)[eligible]

    def record_lines(self, lines: Indices, vectors: Loaded, limits: Floats, bounds: Bounds, advance: Advance) -> None:
        """For those that are not exposed."""
        if self._engine is not None:
            found = bounds[lines]
            self._engine.record(self.levels.translated(vectors[lines]), limits[:, lines].reshape(2, -1), found, advance)
            bounds[lines] = found

    @cached_property
    def _engine(self) -> GroupRemovals | None:
        if not self.levels.kept.any():
            return None
        data = self.levels.regrouped()
        if (floats := (self._within if self._within and data is self._data else Within(data)).floats) is None:
            return None
        return GroupRemovals(floats, self._places[self.levels.kept], self._errors, self._new_search)

    @cached_property
    def _keeping_lone_rows(self) -> LevelRemovals:
        may_go = np.zeros(len(self._errors[0].eligible), dtype=bool)
        may_go[self._places] = self.levels.kept
        errors = [replace(each, eligible=each.eligible & may_go) for each in self._errors]
        return LevelRemovals(self._data, self._places, errors, self._new_search, self._within)
