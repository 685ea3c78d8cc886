"""The fit that `absorb` asks for: ridge regression with an intercept for each group, which is not penalised."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from verifier.core.arithmetic.integers import ExactVector
from verifier.core.arithmetic.numbers import Indices, Mask, Numbers, take
from verifier.core.distinct import Distinct, exact_keys
from verifier.core.feature import Feature
from verifier.core.queries import Queries
from verifier.core.ridge.fixed_effects.data import NO_GROUP, GroupedData, Loaded
from verifier.core.ridge.fixed_effects.feature import AbsorbedFeature
from verifier.core.ridge.fixed_effects.within import Within
from verifier.core.solver import Fit
from verifier.core.training import Labels, TrainingSet

_MOST_EXACT_BITS = 1 << 33  # in one exact influence for every row


class GroupedTraining(TrainingSet):
    """One of its features is absorbed, so it has no intercept of its own. Rows merge only within a level."""

    def __init__(
        self,
        features: Sequence[Feature],
        cells: Numbers,
        weights: Numbers,
        labels: Labels,
        level_of: Indices,
        *,
        standardize: bool,
    ) -> None:
        (self.absorbed,) = (feature for feature in features if isinstance(feature, AbsorbedFeature))
        self.level_of, exact = level_of, cells.fractions
        exact = None if exact is None else np.column_stack([exact, level_of])
        keyed = Numbers(np.column_stack([cells.values, level_of]), exact)
        super().__init__(features, keyed, weights, labels, intercept=False, standardize=standardize)
        self.design, self.width, self.scaled = take(self.design, np.s_[:, :-1]), self.width - 1, self.scaled[:-1]


@dataclass(frozen=True, kw_only=True)
class GroupedQueries(Queries):
    """Decisions, each with the intercept of its level. Plain queries have none, as for a coefficient."""

    levels: Indices
    """−1 for one that was never seen."""

    def __getitem__(self, index: Any) -> GroupedQueries:
        plain = super().__getitem__(index)
        return GroupedQueries(plain.features, plain.constant, plain.limits, levels=self.levels[index])

    def distinct(self) -> Distinct:
        return Distinct.rows(np.column_stack([super().distinct().set_of, self.levels]))


class AbsorbedFit(Fit):
    family = "ridge"
    training: GroupedTraining

    def __init__(self, training: GroupedTraining, ridge: Fraction) -> None:
        super().__init__(training, ridge)
        self.rows: Indices = np.flatnonzero(training.weights.values[training.merged.set_of] > 0)
        """The training rows with weight, which are those of `within`."""
        self.levels, group_of = np.unique(training.level_of[self.rows], return_inverse=True)
        """Each group's level."""
        self._group_of_level = np.full(len(training.absorbed.levels or ()) + 1, NO_GROUP)
        self._group_of_level[self.levels] = np.arange(len(self.levels))
        self.place_of_merged: Indices = np.searchsorted(self.rows, training.merged.first).clip(0, len(self.rows) - 1)
        """Among `rows`, for each merged row that has weight."""
        merged = training.merged.set_of[self.rows]
        cells, by_variance = take(training.design, merged), training.scaled & (ridge > 0)
        if by_variance.any():
            keys = exact_keys(cells)
            by_variance &= (keys != keys[0]).any(axis=0)
        labels, weights = take(training.labels.codes, self.rows), take(training.weights, merged)
        self.within = Within(GroupedData(cells, labels, weights, group_of, ridge, by_variance))
        self.label_scale = float(np.abs(training.labels.codes.values).max())

    @cached_property
    def has_exact(self) -> bool:
        """The denominators of fractions grow with the least common multiple of the groups' weights."""
        data, common = self.within.data, 1
        weights = ExactVector.of(data.weights.values, data.weights.fractions).numerators.astype(object)
        for total in set(data.reduced(np.add, weights)[:-1].tolist()):
            common = math.lcm(common, total)
            if common.bit_length() * (len(self.within.basis) + 1) * len(data) > _MOST_EXACT_BITS:
                return False
        return True

    def loaded(self, queries: Queries) -> Loaded:
        groups = np.full(len(queries), NO_GROUP)
        if isinstance(queries, GroupedQueries):
            groups = self._group_of_level[queries.levels]
        return Loaded(queries.features, groups[:, None], 1.0 * (groups[:, None] != NO_GROUP))

    def determines(self, queries: Queries) -> Mask:
        """A decision needs a row with weight in its own group (E2)."""
        loaded = self.loaded(queries)
        lacks_group = (loaded.groups[:, 0] == NO_GROUP) & isinstance(queries, GroupedQueries)
        return np.asarray(self.within.determines(loaded) & ~lacks_group)

    def exact_score(self, query: Queries) -> Fraction:
        score = self.within.exact.given.score(self.loaded(query))
        assert score is not None, "A is regular on the basis"
        return score
