"""Rows in disjoint groups, and vectors to ask about them."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from verifier.core.arithmetic.numbers import Floats, Indices, Mask, Numbers, take

NO_GROUP = -1
"""As an index, it finds the line of zeros with which every table of the groups ends."""


@dataclass(frozen=True)
class GroupedData:
    """Each group has an intercept that is not penalised. Every row has weight, and every group has a row."""

    cells: Numbers
    labels: Numbers
    weights: Numbers
    group_of: Indices
    ridge: Fraction
    by_variance: Mask
    """The columns whose penalty is times their variance."""

    def __len__(self) -> int:
        return len(self.group_of)

    @cached_property
    def sizes(self) -> Indices:
        return np.bincount(self.group_of[self.group_of != NO_GROUP])

    @cached_property
    def _by_group(self) -> tuple[Indices, Indices]:
        order = np.argsort(self.group_of, kind="stable")
        return order, np.searchsorted(self.group_of[order], np.arange(len(self.sizes) + 1))

    @property
    def first(self) -> Indices:
        """Each group's first row."""
        order, starts = self._by_group
        return order[starts[:-1]]

    def members(self, group: int) -> Indices:
        order, starts = self._by_group
        return order[starts[group] : starts[group + 1]]

    def reduced(self, operation: np.ufunc, values: Any) -> Any:
        """One line for each group, from one for each row, and then the zeros for NO_GROUP."""
        order, starts = self._by_group
        return np.concatenate([operation.reduceat(values[order], starts[:-1]), np.zeros_like(values[:1])])


@dataclass(frozen=True)
class Loaded:
    """The scores x·θ + Σ ℓ·α, one a line: x in `cells`, and the intercepts α of some `groups` with their loads ℓ."""

    cells: Numbers
    groups: Indices
    """No group is twice in a line. NO_GROUP fills the places that a line does not need."""
    loads: Floats

    def __len__(self) -> int:
        return len(self.groups)

    def __getitem__(self, index: Any) -> Loaded:
        return Loaded(take(self.cells, index), self.groups[index], self.loads[index])

    def both_ways(self) -> Loaded:
        """Each vector negated, and then as it is. Only the floats are kept."""

        def paired(values: Any, sign: int) -> Any:
            return np.stack([sign * values, values], axis=1).reshape(2 * len(self), values.shape[1])

        return Loaded(Numbers(paired(self.cells.values, -1)), paired(self.groups, 1), paired(self.loads, -1))


def stacked(first: Numbers, second: Numbers) -> Numbers:
    values = np.concatenate([first.values, second.values])
    if first.fractions is None and second.fractions is None:
        return Numbers(values)
    return Numbers(values, np.concatenate([first.as_fractions(), second.as_fractions()]))
