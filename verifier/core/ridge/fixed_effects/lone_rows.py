"""Rows that some combination of the columns fits all by themselves, such as the one row of a category."""

import numpy as np

from verifier.core.arithmetic.integers import ExactMatrix
from verifier.core.arithmetic.null_space import NullSpace
from verifier.core.arithmetic.numbers import Floats, Indices, Mask, Numbers, take_columns
from verifier.core.ridge.beyond_labels.table import UncertainTable
from verifier.core.ridge.fit import RidgeFit

_NEARLY_ONE, _LARGEST_ENTRY = 1 - 1e-6, 1 << 20


def approx_leverages(fit: RidgeFit) -> Floats:
    """Of one copy of each merged row."""
    if fit.enclosure is None:
        return np.zeros(len(fit.training.counts))
    whitened = fit.rows.values @ fit.enclosure.inverse.factor
    return np.asarray(fit.training.weights.values * np.einsum("ij,ij->i", whitened, whitened))


class LoneRows:  # E19
    """Each has a whole vector n such that x·n is not 0 in that row alone, in every allowed dataset. Floats guess n."""

    def __init__(self, table: UncertainTable) -> None:
        fit, training = table.fit, table.training
        self.rows: Indices = np.arange(0)
        """Among the training rows."""
        if fit.ridge or fit.enclosure is None or table.only_adds:
            return
        found = np.flatnonzero(approx_leverages(fit) > _NEARLY_ONE)
        guesses = fit.enclosure.inverse.approx_solve(fit.rows.values[found]) * training.weights.values[found, None]
        whole = np.rint(np.nan_to_num(guesses).clip(-_LARGEST_ENTRY, _LARGEST_ENTRY)).astype(np.int64)
        if not (used := whole.any(axis=0)).any():
            return
        self._vectors = NullSpace(found, fit.basis[used], whole[:, used].T)
        touched = self._touched(training.design) & (training.weights.values > 0)[:, None]
        is_lone = touched[found, np.arange(len(found))] & (training.counts @ touched == 1)
        if len((directions := table.new_directions()).values):
            is_lone &= ~self._touched(directions).any(axis=0)
        self._vectors = NullSpace(found[is_lone], fit.basis[used], whole[is_lone][:, used].T)
        self.rows = training.merged.first[found[is_lone]]

    def exposes(self, design: Numbers) -> Mask:
        """Which scores depend on one of the `rows`, of which there must be some."""
        return np.asarray(self._touched(design).any(axis=1))

    def _touched(self, design: Numbers) -> Mask:
        involved = take_columns(design, self._vectors.involved)
        return self._vectors.violations(ExactMatrix.of(involved.values, involved.fractions))
