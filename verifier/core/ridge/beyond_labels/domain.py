"""The rows that may be added, as vectors (v, y): a product of intervals and of one simplex for each category."""

from collections.abc import Iterator, Mapping
from fractions import Fraction

import numpy as np

from verifier.core.arithmetic.exact import decimal_of, nearest_float
from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.arithmetic.one_sided import computed_upper, dot_upper, magnitude_upper
from verifier.core.changes import Added
from verifier.core.errors import AllowedAdditions, Span
from verifier.core.training import TrainingSet


class Domain:
    """Whole rows have every column of the design and then the label. Linear functions have only `columns` of those."""

    def __init__(self, place: int, allowed: AllowedAdditions, training: TrainingSet, columns: Indices) -> None:
        self.place, self.allowed, self.columns = place, allowed, columns
        self.weight = nearest_float(allowed.weight)
        self._intercept, self._starts = training.intercept, training.first_column
        self._level_columns = {
            feature.name: {level: self._starts[feature.name] + offset for offset, level in enumerate(feature.levels)}
            for feature in training.features
            if feature.levels is not None
        }
        self.low, self.high = np.zeros((2, training.width + 1))
        self.low[: int(training.intercept)] = self.high[: int(training.intercept)] = 1
        self.is_continuous = np.zeros(len(self.low), dtype=bool)
        self._groups: dict[str, Indices] = {}
        self._set(-1, allowed.label)
        for name, values in allowed.features.items():
            if isinstance(values, Span):
                self._set(self._starts[name], values)
            else:
                self._groups[name] = np.array([self._level_columns[name][level] for level in values])
        largest = np.maximum(-self.low, self.high)
        for group in self._groups.values():
            largest[group] = 1
        self.sizes_upper = magnitude_upper(largest[columns])

    def _set(self, column: int, span: Span) -> None:
        self.low[column], self.high[column] = nearest_float(span.low), nearest_float(span.high)
        self.is_continuous[column] = not span.ends_only and self.low[column] < self.high[column]

    def contains(self, points: Floats) -> Mask:
        """Whether each whole row of floats stands for an allowed row (B18)."""
        inside = (points == self.low) | (points == self.high)
        inside |= self.is_continuous & (self.low <= points) & (points <= self.high)
        for group in self._groups.values():
            levels = points[:, group]
            inside[:, group] = ((levels == 0) | (levels == 1)) & (levels.sum(axis=1, keepdims=True) == 1)
        return np.asarray(inside.all(axis=1))

    def best_corners(self, functions: Floats) -> Floats:
        """For each linear function, a whole row at which it is largest."""
        whole = np.zeros((*functions.shape[:-1], len(self.low)))
        whole[..., self.columns] = functions
        corners: Floats = np.where(whole > 0, self.high, self.low)
        for group in self._groups.values():
            np.put_along_axis(corners, group[whole[..., group].argmax(axis=-1)][..., None], 1.0, -1)
        return corners

    def extreme_upper(self, functions: Floats, radii: Floats) -> Floats:  # B15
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
            if self.is_continuous[column] and self.low[column] < point[column] < self.high[column]:
                return decimal_of(float(point[column]))
            return span.high if point[column] == self.high[column] else span.low

        features = {
            name: number(values, self._starts[name])
            if isinstance(values, Span)
            else values[int(point[self._groups[name]].argmax())]
            for name, values in self.allowed.features.items()
        }
        return Added(self.place, copies, features, number(self.allowed.label, -1))

    def exact_row(self, features: Mapping[str, Fraction | str]) -> list[Fraction]:
        """Every column of the design."""
        row = [Fraction(int(self._intercept and column == 0)) for column in range(len(self.low) - 1)]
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
