"""The training data as numbers, whatever model is fitted to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from verifier.core.arithmetic.numbers import Indices, Numbers, take
from verifier.core.distinct import Distinct, exact_keys
from verifier.core.feature import Feature
from verifier.core.queries import Queries


@dataclass(frozen=True)
class Labels:
    """One for each training row. Class number c is coded 2c − 1, so two classes are −1 and +1."""

    codes: Numbers
    classes: int = 0
    """How many there are; 0 for amounts."""
    are_logarithms: bool = False
    """Each code is then only the nearest float to the true one, so that only enclosures prove anything."""

    @classmethod
    def of_classes(cls, numbers: Indices, classes: int) -> Labels:
        return cls(Numbers(2.0 * numbers - 1), classes)


class TrainingSet:
    """Rows that agree in features, weight and label are merged: `design`, `weights` and `counts` have one for each set.

    `design` is a private copy, with the intercept's column first. `scaled` marks its standardised columns.
    """

    def __init__(
        self,
        features: Sequence[Feature],
        cells: Numbers,
        weights: Numbers,
        labels: Labels,
        *,
        intercept: bool,
        standardize: bool,
    ) -> None:
        self.features, self.labels, self.intercept, self.standardize = tuple(features), labels, intercept, standardize
        same_cells = Distinct.rows(exact_keys(cells))
        self.merged = Distinct.rows(np.column_stack([same_cells.set_of, exact_keys(weights), exact_keys(labels.codes)]))
        self.counts, self.weights = self.merged.counts(), take(weights, self.merged.first)
        all_distinct = len(self.counts) == len(self)
        chosen = cells if all_distinct and intercept else take(cells, self.merged.first)
        self.design = Queries.of_rows(chosen, intercept=intercept).design()
        self.width = self.design.values.shape[1]
        starts = np.cumsum([int(intercept), *(len(feature.columns) for feature in features)]).tolist()
        self.first_column = {feature.name: start for feature, start in zip(features, starts, strict=False)}
        self.scaled = np.zeros(self.width, dtype=bool)
        self.scaled[[start for f, start in zip(features, starts, strict=False) if f.levels is None]] = standardize

    def __len__(self) -> int:
        return len(self.merged.set_of)

    def cell(self, row: int, feature: str | None) -> Fraction:
        """One row's value of a number feature or, for None, its label's code."""
        column = None if feature is None else np.s_[self.merged.set_of[[row]], self.first_column[feature]]
        return Fraction((take(self.design, column) if column else take(self.labels.codes, [row])).as_fractions()[0])
