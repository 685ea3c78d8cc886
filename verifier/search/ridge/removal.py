"""The fit without some rows, in floats, and what removing or restoring others would do to one score."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.ridge.beyond_labels.float_fit import FloatFit

_LEAST_PIVOT = 1e-7  # below this, the rows that are left say next to nothing about some direction
_EXCHANGED = 48  # the rows compared on each side


class Removable:
    """The rows that may be removed, times the roots of their weights, in coordinates where A is nearly I."""

    def __init__(self, fit: FloatFit) -> None:
        quotas = [model.quota for model in fit.table.removals]
        self.places = np.flatnonzero(np.any([quota.eligible for quota in quotas], axis=0))
        """Among the training rows."""
        self.model_of = np.argmax([quota.eligible[self.places] for quota in quotas], axis=0)
        self.budgets = np.array([quota.budget for quota in quotas])
        self.factor, roots = fit.inverse.factor, np.sqrt(fit.weights[self.places])
        self.cells = fit.cells[self.places, :-1] * roots[:, None]
        """In the table's own coordinates, where categories are sparse."""
        self.rows, self.residuals = self.cells @ self.factor, fit.residuals.mid[self.places] * roots
        self.matrix = self.factor.T @ fit.inverse.matrix.mid @ self.factor
        self.leverages: Floats = np.einsum("ij,ij->i", self.rows, self.rows)

    def __len__(self) -> int:
        return len(self.places)

    def best(self, gains: Floats, most: int, removed: Mask | None = None) -> Indices:
        """Up to `most` rows that gain, best first. Several error models each keep to their budget."""
        chosen = np.flatnonzero(gains > 0)
        if len(self.budgets) > 1:
            used = np.bincount(self.model_of[[] if removed is None else removed], minlength=len(self.budgets))
            shares = [chosen[self.model_of[chosen] == model] for model in range(len(used))]
            chosen = np.concatenate([top(gains, *each) for each in zip(shares, self.budgets - used, strict=True)])
        return top(gains, chosen, most)


class Removal:
    """`movement` is that of the score of `vector`. It is −∞ if the rows that are left have no single fit."""

    def __init__(self, table: Removable, vector: Floats, rows: Indices) -> None:
        self.table, self.vector, self.rows = table, vector, rows
        gone = table.rows[rows]
        try:
            root = np.linalg.cholesky(matrix := table.matrix - gone.T @ gone)
            self.inverse = np.linalg.inv(matrix)
            self.is_regular = bool(root.diagonal().min() ** 2 > _LEAST_PIVOT)
        except np.linalg.LinAlgError:
            self.inverse, self.is_regular = np.eye(len(vector)), False
        self.shift: Floats = -self.inverse @ (table.residuals[rows] @ gone)
        """Of the coefficients."""
        self.movement = float(vector @ self.shift) if self.is_regular else -np.inf
        self._leverages: Floats | None = None if len(rows) else table.leverages

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def removed(self) -> Mask:
        mask = np.zeros(len(self.table), dtype=bool)
        mask[self.rows] = True
        return mask

    @cached_property
    def effects(self) -> Floats:
        return np.asarray(self.table.rows @ (self.inverse @ self.vector))

    @cached_property
    def residuals(self) -> Floats:
        return np.asarray(self.table.residuals - self.table.rows @ self.shift)

    @property
    def leverages(self) -> Floats:
        if self._leverages is None:
            self._leverages = np.einsum("ij,ij->i", self.table.rows @ self.inverse, self.table.rows)
        return self._leverages

    @cached_property
    def gains(self) -> Floats:
        """Of removing each kept row, and of restoring each removed one, by the Sherman–Morrison formula."""
        pivots = self.leverages + np.where(self.removed, 1.0, -1.0)
        return np.where(np.abs(pivots) > _LEAST_PIVOT, self.effects * self.residuals / pivots, 0.0)

    def toggled(self, rows: Indices) -> Removal:
        """With these rows removed if they were kept, and restored if they were not."""
        after = Removal(self.table, self.vector, np.setxor1d(self.rows, rows, assume_unique=True))
        if after.is_regular and 2 * len(rows) < len(self.vector):  # cheaper than working the leverages out afresh
            changed, signs = self.table.rows[rows].T, np.where(self.removed[rows], -1.0, 1.0)
            left, right = (self.table.rows @ (inverse @ changed) for inverse in (self.inverse, after.inverse))
            after._leverages = self.leverages + (left * right) @ signs
        return after

    def best_exchange(self, free: Mask) -> Indices | None:
        """A removed row and a kept one, both `free`, that do best by changing places, by the Woodbury formula."""
        table, sides = self.table, (self.removed & free, ~self.removed & free)
        back, out = (top(self.gains, np.flatnonzero(side), _EXCHANGED) for side in sides)
        overlaps = table.rows[back] @ self.inverse @ table.rows[out].T
        first, second = self.leverages[back, None] + 1, self.leverages[out] - 1
        (z, r), (other_z, other_r) = ((self.effects[rows], self.residuals[rows]) for rows in (back[:, None], out))
        pivots = first * second - overlaps**2
        gains = (z * r * second + other_z * other_r * first - overlaps * (z * other_r + other_z * r)) / pivots
        possible = (pivots < -_LEAST_PIVOT * first) & (table.model_of[back, None] == table.model_of[out])
        if not possible.any():
            return None
        one, other = np.unravel_index(np.where(possible, gains, -np.inf).argmax(), gains.shape)
        return np.array([back[one], out[other]])


def top(values: Floats, among: Indices, most: int) -> Indices:
    """Up to `most` of these places, by falling value."""
    if 0 < most < len(among):
        among = among[np.argpartition(-values[among], most - 1)[:most]]
    return among[np.argsort(-values[among], kind="stable")[: max(most, 0)]]
