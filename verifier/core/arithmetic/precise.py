"""Solutions of A w = x in mpmath intervals at a chosen precision, using + − × ÷ only."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from mpmath.ctx_iv import MPIntervalContext
from mpmath.ctx_mp import MPContext
from mpmath.libmp import to_rational


class PreciseInverse:
    """For an exact matrix with a positive diagonal. Unless `proved`, it is singular or needs more bits (L17)."""

    def __init__(self, matrix: Sequence[Sequence[Fraction]], bits: int) -> None:
        # Contexts of our own, so that the precision of other users of mpmath is left alone.
        self._points, self._intervals = MPContext(), MPIntervalContext()
        self._points.prec = self._intervals.prec = bits
        self._scales = [_unit_scale(row[j]) for j, row in enumerate(matrix)]
        self._matrix = [
            [self._enclose(left * entry * right) for entry, right in zip(row, self._scales, strict=True)]
            for left, row in zip(self._scales, matrix, strict=True)
        ]
        self._inverse = self._approx_inverse()
        # The matrix is symmetric, so row i of I − CA is eᵢ − A·(row i of C).
        self._defect_upper = max(
            (
                _upper(sum(abs(entry - int(i == j)) for j, entry in enumerate(self._apply(self._matrix, row))))
                for i, row in enumerate(self._inverse)
            ),
            default=Fraction(0),
        )
        self.proved = self._defect_upper < 1

    def solve(self, vector: Sequence[Fraction]) -> tuple[list[Fraction], list[Fraction]]:
        """A midpoint, and a bound on its distance from the true solution in each entry. Requires `proved` (L17)."""
        scaled = [self._enclose(scale * entry) for scale, entry in zip(self._scales, vector, strict=True)]
        approx = [entry.a for entry in self._apply(self._inverse, scaled)]
        residual = [want - got for want, got in zip(scaled, self._apply(self._matrix, approx), strict=True)]
        # The error e solves e = C·residual + (I − CA)·e.
        step = max((_upper(abs(entry)) for entry in self._apply(self._inverse, residual)), default=Fraction(0))
        radius = step / (1 - self._defect_upper)
        mid = [scale * _upper(entry) for scale, entry in zip(self._scales, approx, strict=True)]
        return mid, [scale * radius for scale in self._scales]

    def _enclose(self, value: Fraction) -> Any:  # L17
        return self._intervals.mpf(value.numerator) / self._intervals.mpf(value.denominator)

    def _apply(self, matrix: list[list[Any]], vector: list[Any]) -> list[Any]:
        zero = self._intervals.mpf(0)
        return [sum((a * b for a, b in zip(row, vector, strict=True)), zero) for row in matrix]

    def _approx_inverse(self) -> list[list[Any]]:
        """C ≈ A⁻¹ as intervals without width; zeros where elimination breaks down, which proves nothing."""
        size = len(self._matrix)
        points = self._points.matrix([[self._points.mpf(entry.a) for entry in row] for row in self._matrix] or 0)
        try:
            inverse = self._points.inverse(points) if size else points
        except (ZeroDivisionError, TypeError):  # mpmath raises either on a column without a pivot
            inverse = self._points.zeros(size)
        return [[self._intervals.mpf(inverse[i, j]).a for j in range(size)] for i in range(size)]


def _unit_scale(diagonal: Fraction) -> Fraction:
    """A power of two s with s²·diagonal near 1."""
    return Fraction(2) ** ((diagonal.denominator.bit_length() - diagonal.numerator.bit_length()) // 2)


def _upper(interval: Any) -> Fraction:  # L17
    top, bottom = to_rational(interval._mpi_[1])
    return Fraction(int(top), int(bottom))
