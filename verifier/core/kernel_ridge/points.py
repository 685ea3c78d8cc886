"""The training rows as points: rows whose features are the same floats share one, whatever their labels."""

import math
from functools import cached_property

import numpy as np

from verifier.core.arithmetic.ball import Ball, above, gamma
from verifier.core.arithmetic.exact import nearest_float
from verifier.core.arithmetic.integers import ExactVector
from verifier.core.arithmetic.numbers import Floats, Indices, Numbers, take
from verifier.core.distinct import Distinct
from verifier.core.training import TrainingSet

_MEAN_ROUNDINGS = 6  # the weight, the mass and the target as floats, the share, and two products


class Points:  # K2
    """Only rows with weight count. The points are in sorted order, so that of the training rows does not matter."""

    def __init__(self, training: TrainingSet) -> None:
        self.training, weighted = training, training.weights.values > 0
        cells = training.design.values[weighted] + 0.0  # adding 0 turns −0 into 0
        distinct = Distinct.rows(cells)
        order = np.lexsort(cells[distinct.first].T[::-1])
        self.cells: Floats = cells[distinct.first[order]]
        self.of_row: Indices = np.zeros(len(weighted), dtype=np.int64)
        """The point of each merged training row; any point for a row without weight."""
        self.of_row[weighted] = np.argsort(order)[distinct.set_of]

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def exact_masses(self) -> ExactVector:
        """The total weight at each point."""
        return self._by_point(self._row_masses)

    @cached_property
    def masses(self) -> Floats:
        return np.array([nearest_float(mass) for mass in self.exact_masses.fractions()])

    @cached_property
    def shares(self) -> Floats:
        """For each merged row, the part of its point's mass that one copy has."""
        return np.asarray(self.training.weights.values / self.masses[self.of_row])

    def exact_totals(self, targets: Numbers) -> ExactVector:
        """Σ Wᵢyᵢ at each point, for a target of each training row that is equal wherever the labels are."""
        merged = take(targets, self.training.merged.first)
        return self._by_point(self._row_masses * ExactVector.of(merged.values, merged.fractions))

    def enclose_means(self, targets: Floats) -> Ball:  # K7
        """The weighted mean of such targets at each point."""
        terms = self.shares * self.training.counts * targets[self.training.merged.first]
        roundings = int(np.bincount(self.of_row).max()) + _MEAN_ROUNDINGS
        mid, sizes = (np.bincount(self.of_row, each, len(self)) for each in (terms, np.abs(terms)))
        return Ball(np.asarray(mid, dtype=np.float64), above(gamma(roundings) * sizes, 2 * roundings))

    def placed(self, cells: Floats) -> Floats:  # K1
        """Rows as the kernel takes them."""
        centres, spreads = self._standard
        return np.ascontiguousarray((cells - centres) / spreads)

    @cached_property
    def _standard(self) -> tuple[Floats, Floats]:  # K1
        """The mean and the standard deviation of each standardised column. `fsum` rounds once, in any order."""
        centres, spreads = np.zeros(self.training.width), np.ones(self.training.width)
        parts = self.masses / math.fsum(self.masses)
        for place in np.flatnonzero(self.training.scaled).tolist():
            column = self.cells[:, place]
            centres[place] = column[0] if (column == column[0]).all() else math.fsum(parts * column)
            offsets = column - centres[place]
            spreads[place] = math.sqrt(math.fsum(parts * (offsets * offsets))) or 1.0
        return centres, spreads

    @cached_property
    def _row_masses(self) -> ExactVector:
        weights = self.training.weights
        return ExactVector.of(weights.values, weights.fractions) * ExactVector(self.training.counts, 1)

    def _by_point(self, of_rows: ExactVector) -> ExactVector:
        sums = np.zeros(len(self), dtype=object)
        np.add.at(sums, self.of_row, of_rows.numerators.astype(object))
        return ExactVector(sums, of_rows.denominator)
