"""The rows that may be added, as vectors (v, y): a product of intervals and of one simplex for each category."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from verifier.arithmetic.ball import Floats
from verifier.arithmetic.exact import decimal_of, nearest_float
from verifier.arithmetic.upper import computed_upper, dot_upper, magnitude_upper
from verifier.multiplicity.beyond.allowed import AllowedAdditions, Span, first_columns
from verifier.multiplicity.beyond.changes import Added
from verifier.multiplicity.distinct import Indices

if TYPE_CHECKING:
    from verifier.multiplicity.model import Model


class Domain:
    """Whole rows have every column of the design and then the label. Linear functions have only `columns` of those."""

    def __init__(self, place: int, allowed: AllowedAdditions, model: Model, columns: Indices) -> None:
        self.place, self.allowed, self.columns = place, allowed, columns
        self.weight = nearest_float(allowed.weight)
        self._intercept, self._starts = model.intercept, first_columns(model)
        self._level_columns = {
            feature.name: {level: self._starts[feature.name] + offset for offset, level in enumerate(feature.levels)}
            for feature in model._encoding.features
            if feature.levels is not None
        }
        self._low, self._high = np.zeros((2, model._system.width + 1))
        self._low[: int(model.intercept)] = self._high[: int(model.intercept)] = 1
        self.is_continuous = np.zeros(len(self._low), dtype=bool)
        self._groups: dict[str, Indices] = {}
        self._set(-1, allowed.label)
        for name, values in allowed.features.items():
            if isinstance(values, Span):
                self._set(self._starts[name], values)
            else:
                self._groups[name] = np.array([self._level_columns[name][level] for level in values])
        largest = np.maximum(-self._low, self._high)
        for group in self._groups.values():
            largest[group] = 1
        self.sizes_upper = magnitude_upper(largest[columns])

    def _set(self, column: int, span: Span) -> None:
        self._low[column], self._high[column] = nearest_float(span.low), nearest_float(span.high)
        self.is_continuous[column] = not span.ends_only and self._low[column] < self._high[column]

    def clipped(self, points: Floats) -> Floats:
        """Whole rows, with their continuous columns brought into range."""
        return np.where(self.is_continuous, points.clip(self._low, self._high), points)

    def best_corners(self, functions: Floats) -> Floats:
        """For each linear function, a whole row at which it is largest."""
        whole = np.zeros((*functions.shape[:-1], len(self._low)))
        whole[..., self.columns] = functions
        corners: Floats = np.where(whole > 0, self._high, self._low)
        for group in self._groups.values():
            np.put_along_axis(corners, group[whole[..., group].argmax(axis=-1)][..., None], 1.0, -1)
        return corners

    def extreme_upper(self, functions: Floats, radii: Floats) -> Floats:
        """Bounds the magnitude over the domain of every linear function within `radii` of each line of `functions`."""
        both = np.stack([functions, -functions])
        computed = (both * self.best_corners(both)[..., self.columns]).sum(axis=-1).max(axis=0)
        magnitudes = dot_upper(magnitude_upper(functions), self.sizes_upper)
        slack = dot_upper(radii, self.sizes_upper)
        return computed_upper(computed + slack, magnitudes + slack, len(self.columns) + 4)

    def added(self, point: Floats, copies: int) -> Added:
        """The exact row that a whole row of floats stands for."""

        def number(span: Span, column: int) -> Fraction:
            # Rounding keeps order, so the decimal of a float strictly inside the ends' floats is inside the span.
            if self.is_continuous[column] and self._low[column] < point[column] < self._high[column]:
                return decimal_of(float(point[column]))
            return span.high if point[column] == self._high[column] else span.low

        features = {
            name: number(values, self._starts[name])
            if isinstance(values, Span)
            else values[int(point[self._groups[name]].argmax())]
            for name, values in self.allowed.features.items()
        }
        return Added(self.place, copies, features, number(self.allowed.label, -1))

    def exact_row(self, features: Mapping[str, Fraction | str]) -> list[Fraction]:
        """Every column of the design."""
        row = [Fraction(int(self._intercept and column == 0)) for column in range(len(self._low) - 1)]
        for name, value in features.items():
            if isinstance(value, str):
                row[self._level_columns[name][value]] = Fraction(1)
            else:
                row[self._starts[name]] = value
        return row

    def spanning_rows(self) -> Iterator[list[Fraction]]:
        """Allowed rows of which every other is a linear combination."""
        choices: dict[str, tuple[Fraction | str, ...]] = {
            name: (values.low, values.high) if isinstance(values, Span) else values
            for name, values in self.allowed.features.items()
        }
        first = {name: values[0] for name, values in choices.items()}
        yield self.exact_row(first)
        for name, values in choices.items():
            yield from (self.exact_row(first | {name: value}) for value in values[1:])
