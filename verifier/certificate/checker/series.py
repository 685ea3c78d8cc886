"""Exact numbers, one for each row, and the largest sum of them over the rows that an entry of `errors` may touch."""

import math
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import compress

from .errors import Errors, LabelErrors
from .gains import Ladder, Moves
from .model import dot
from .reading import Exact, integers
from .ridge import Fit


class Series:
    """Integers times a positive `unit`. Arithmetic is row by row, and nothing is rounded."""

    def __init__(self, values: Sequence[int], unit: Exact) -> None:
        self.values, self.unit = values, Fraction(unit)

    def at(self, rows: Sequence[int]) -> "Series":
        return Series(list(map(self.values.__getitem__, rows)), self.unit)

    def __abs__(self) -> "Series":
        return Series(list(map(abs, self.values)), self.unit)

    def __mul__(self, other: "Series | Exact") -> "Series":
        if isinstance(other, Series):
            return Series(list(map(operator.mul, self.values, other.values)), self.unit * other.unit)
        return Series(self._multiplied((other > 0) - (other < 0)), self.unit * (max(other, -other) or 1))

    def __add__(self, other: "Series") -> "Series":
        return self.paired(operator.add, other)

    def __sub__(self, other: "Series") -> "Series":
        return self.paired(operator.sub, other)

    def paired(self, function: Callable[[int, int], int], other: "Series") -> "Series":
        """For a function that does not depend on the unit: a sum, a difference, `max` or `min`."""
        ours, theirs = (self.unit / other.unit).as_integer_ratio()
        return Series(list(map(function, self._multiplied(ours), other._multiplied(theirs))), self.unit / ours)

    def _multiplied(self, factor: int) -> Sequence[int]:
        return self.values if factor == 1 else list(map(factor.__mul__, self.values))


def root_above(value: Exact) -> Fraction:
    """At least the square root, and within one part in 2⁶⁰ of it."""
    scale = Fraction(2) ** (64 - (value.numerator.bit_length() - value.denominator.bit_length()) // 2)
    return whole_root_above(math.ceil(value * scale**2)) / scale


def whole_root_above(value: int) -> int:
    return value and math.isqrt(value - 1) + 1


def row_scores(fit: Fit, coefficients: Sequence[Exact]) -> Series:
    """X times the coefficients."""
    scale, [whole_numbers] = integers(coefficients)
    return Series(fit.times(whole_numbers), Fraction(1, scale * fit.x_scale))


def row_targets(fit: Fit, two_classes: bool) -> Series:
    return Series(fit.targets((-1, 1) if two_classes else None), Fraction(1, fit.label_scale))


def weighted_sums(fit: Fit, values: Series) -> list[Fraction]:
    """XᵀW times the values."""
    weighted = list(map(operator.mul, fit.masses, values.values))
    unit = values.unit / (fit.x_scale * fit.weight_scale)
    return [fit.column_times(column, weighted) * unit for column in range(len(fit.penalties))]


class Sites:
    """The eligible rows with weight. Those that share a row of the fit, a group and all `steps` count as one site.

    `places` gives each training row's row of the fit, and each of `steps` has a number for each training row.
    """

    def __init__(self, fit: Fit, places: list[int], errors: Errors, *steps: Sequence[Exact]) -> None:
        groups, caps = (errors.groups, errors.caps) if isinstance(errors, LabelErrors) else ([""] * len(places), {})
        scale, whole_steps = integers(*steps)
        keys = compress(zip(places, groups, *whole_steps, strict=True), errors.eligible)
        merged = Counter(key for key in keys if fit.weights[key[0]])
        self.rows, self.budget = [key[0] for key in merged], errors.count
        self.steps = [Series([key[2 + step] for key in merged], Fraction(1, scale)) for step in range(len(steps))]
        self.weights = Series(fit.weights, Fraction(1, fit.weight_scale)).at(self.rows)
        self.moves = Moves(self.rows, (), list(merged.values()), [key[1] for key in merged], caps, 0)

    def top(self, gains: Series) -> Fraction:
        """The largest Σ Wᵢ·gainᵢ over an allowed set of rows. There is a gain for each site."""
        weighted, copies = gains * self.weights, self.moves.copies
        values = weighted.values
        if self.budget >= sum(copies) and not self.moves.caps:
            return dot(copies, (max(value, 0) for value in values)) * weighted.unit
        order = sorted(range(len(values)), key=values.__getitem__, reverse=True)
        return Ladder(self.moves, values, order, 1).total(self.budget) * weighted.unit
