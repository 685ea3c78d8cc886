"""The length N(v) of a vector, for which (v·d)² ≤ N(v)²·dᵀAd whenever d is 0 in the pinned columns.

M is triangular with no 0 on its diagonal, so such a d is s·(M a) for some a. Then dᵀAd = aᵀBa, where B = MᵀÂM. If no
row of I − B has magnitudes that add up to more than η, that is at least (1 − η)·|a|². And v·d = a·Mᵀ(s·v), so
N(v) = |Mᵀ(s·v)| / √(1 − η) serves, by the Cauchy–Schwarz inequality.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from .inverse import Inverse
from .model import dot
from .packed import Packed
from .reading import MAX_DENOMINATOR_BITS, Exact, integers, need, vector
from .series import Series, root_above, whole_root_above

DIRECTION_BITS = 64


def coefficients_of(value: Any, width: int) -> list[Fraction]:
    numerators, denominator = vector(value, width)
    longest = max(map(int.bit_length, [denominator, *numerators]))
    need(longest <= MAX_DENOMINATOR_BITS, "the length of a fit's integers is past the format's limit")
    return [Fraction(numerator, denominator) for numerator in numerators]


class Lengths:
    """For an inverse that is confirmed."""

    def __init__(self, inverse: Inverse) -> None:
        self.inverse, self.factor, defect = inverse, Packed(inverse.factor, len(inverse.kept)), 0
        for place, column in enumerate(zip(*inverse.factor, strict=True)):
            need(column[place], "the inverse's factor has a 0 on its diagonal")
            row = self.factor.combine(inverse.matrix.combine(column))
            row[place] -= inverse.denominator
            defect = max(defect, sum(map(abs, row)))
        need(2 * defect <= inverse.denominator, "the inverse's factor does not bring A near enough to the identity")
        self.unit = inverse.unit * root_above(1 / (1 - Fraction(defect, inverse.denominator)))
        self.scales = {column: inverse.unit * 2**shift for column, shift in self._shifts}

    @cached_property
    def _shifts(self) -> list[tuple[int, int]]:
        return list(zip(self.inverse.kept, self.inverse.shifts, strict=True))

    def _root(self, v: Sequence[int]) -> int:
        """At least 2³²·N(v) / `unit`."""
        coordinates = self.factor.combine([v[column] << shift for column, shift in self._shifts])
        return whole_root_above(dot(coordinates, coordinates) << 64)

    def of(self, v: Sequence[Exact]) -> Fraction:
        scale, [whole_v] = integers(v)
        return self._root(whole_v) * self.unit / (scale << 32)

    def of_column(self, column: int) -> Fraction:
        """Of the vector that picks out one coefficient."""
        return self.of([int(other == column) for other in range(self.inverse.width)])

    @cached_property
    def of_rows(self) -> Series:
        fit, roots = self.inverse.fit, []
        for row in range(len(fit.weights)):
            cells = [0] * self.inverse.width
            for column, values in fit.numbers.items():
                cells[column] = values[row]
            for columns in fit.ones:
                cells[columns[row]] = fit.x_scale
            roots.append(self._root(cells))
        return Series(roots, self.unit / (fit.x_scale << 32))

    def missed(self, x: Sequence[Exact], p: Sequence[Exact]) -> list[Exact]:
        """x − A p in the kept columns, for a p that is 0 in the pinned ones."""
        scale, [scaled] = integers([p[column] / own for column, own in self.scales.items()])
        found = list(x)
        for (column, own), entry in zip(self.scales.items(), self.inverse.matrix.combine(scaled), strict=True):
            found[column] -= entry / (own * scale * self.inverse.denominator)
        return found

    def direction(self, x: Sequence[Exact]) -> list[Fraction]:
        """A p in short numbers with A p near x, and 0 in the pinned columns. No bound relies on how near."""
        w, unit, _ = self.inverse.solve(x)
        scaled = {column: w[column] * unit / own for column, own in self.scales.items()}
        largest = max(map(abs, scaled.values()), default=Fraction(0))
        step = Fraction(2) ** (largest.numerator.bit_length() - largest.denominator.bit_length() - DIRECTION_BITS)
        short = {column: round(entry / step) * step * self.scales[column] for column, entry in scaled.items()}
        return [short.get(column, Fraction(0)) for column in range(len(x))]
