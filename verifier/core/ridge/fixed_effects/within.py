"""A basis of the centred columns, and the scores that the data determines."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from verifier.core.arithmetic.integers import ExactMatrix, whole_columns
from verifier.core.arithmetic.null_space import NullSpace
from verifier.core.arithmetic.numbers import Indices, Mask, Numbers, take, take_columns
from verifier.core.distinct import exact_keys
from verifier.core.ridge.fixed_effects.centred import CentredFit
from verifier.core.ridge.fixed_effects.data import NO_GROUP, GroupedData, Loaded, stacked
from verifier.core.ridge.fixed_effects.exact import ExactGroups
from verifier.parallel import blas_for


class Within:
    """A is positive definite on the `basis` columns. Without a penalty, the others are combinations of those and of
    the groups' indicators, and their coefficients are taken as zero (E2).
    """

    def __init__(self, data: GroupedData) -> None:
        self.data, self._reference = data, np.append(data.first, NO_GROUP)
        keys = exact_keys(self._with_zeros)
        self.constant: Mask = (keys[:-1] == keys[self._reference[data.group_of]]).all(axis=0) & (data.ridge == 0)
        """The columns that the groups' intercepts account for, each by itself."""
        varying = np.flatnonzero(~self.constant)
        for null_space in self._null_space_candidates(varying):
            self._null_space = null_space
            self.basis: Indices = varying if null_space is None else np.setdiff1d(varying, null_space.dependent)
            with np.errstate(all="ignore"), blas_for(len(data) * len(self.basis) ** 2):
                self.floats = CentredFit.of(data, self.basis)
            if self.floats is not None:
                break

    @cached_property
    def exact(self) -> ExactGroups:
        return ExactGroups(self.data, self.basis)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "exact"}

    def determines(self, vectors: Loaded) -> Mask:  # E2
        """For vectors that load at most one group, by 1."""
        determined, groups = np.ones(len(vectors), dtype=bool), vectors.groups[:, 0]
        if self.constant.any():
            determined &= (self._differences(vectors.cells, groups, np.flatnonzero(self.constant)).numerators == 0).all(
                1
            )
        if (null_space := self._null_space) is not None:
            determined &= ~null_space.violations(self._differences(vectors.cells, groups, null_space.involved)).any(1)
        return determined

    @property
    def _with_zeros(self) -> Numbers:
        return stacked(self.data.cells, Numbers(np.zeros((1, self.data.cells.values.shape[1]))))

    def _differences(self, cells: Numbers, groups: Indices, columns: Indices) -> ExactMatrix:
        """Each row less the first of its group."""
        used, place_of = np.unique(groups, return_inverse=True)
        firsts = take_columns(take(self.data.cells, self._reference[used]), columns).only(used[:, None] != NO_GROUP)
        both = stacked(take_columns(cells, columns), firsts)
        exact = ExactMatrix.of(both.values, both.fractions)
        rows, references = np.split(exact.numerators, [len(groups)])
        return ExactMatrix(rows - references[place_of], exact.denominators)

    def _null_space_candidates(self, varying: Indices) -> Iterator[NullSpace | None]:
        """Ever dearer guesses; the last is exact. An earlier one is right if A is proved regular on the rest (L15)."""
        yield None
        if self.data.ridge > 0 or not len(varying):
            return
        whole = np.flatnonzero(whole_columns(self.data.cells.values) & ~self.constant)
        for columns in [whole, varying] if 1 < len(whole) < len(varying) else [varying]:
            yield NullSpace.of(self._differences(self.data.cells, self.data.group_of, columns), columns)
