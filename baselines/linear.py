"""Exact numbers and Gauss-Jordan elimination, in the standard library's fractions."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from numbers import Integral
from typing import Any

Vector = tuple[Fraction, ...]
ZERO = Fraction(0)


def exact(value: Any) -> Fraction:
    """The number that `value` means. A float means the shortest decimal that prints it."""
    if isinstance(value, Fraction | Decimal | str):
        return Fraction(value)
    if isinstance(value, Integral):
        return Fraction(int(value))
    return Fraction(repr(float(value)))


def vector(values: Iterable[Any]) -> Vector:
    return tuple(map(exact, values))


def dot(left: Iterable[Fraction], right: Iterable[Fraction]) -> Fraction:
    return sum((a * b for a, b in zip(left, right, strict=True) if a and b), ZERO)


class SquareSystem:
    """A square matrix, reduced once so that it can be solved for many right sides. It may be singular."""

    def __init__(self, matrix: Sequence[Sequence[Fraction]]) -> None:
        size = len(matrix)
        rows = [[*row, *(Fraction(i == j) for j in range(size))] for i, row in enumerate(matrix)]
        self.basis: list[int] = []  # the earliest independent columns
        for column in range(size):
            rank = len(self.basis)
            found = next((i for i in range(rank, size) if rows[i][column]), None)
            if found is None:
                continue
            pivot = [entry / rows[found][column] for entry in rows[found]]
            rows[found] = rows[rank]
            rows = [
                [a - row[column] * b for a, b in zip(row, pivot, strict=True)] if row[column] else row for row in rows
            ]
            rows[rank] = pivot
            self.basis.append(column)
        self._row_operations = [row[size:] for row in rows]

    def solve(self, right_side: Sequence[Fraction]) -> Vector | None:
        """The solution that is 0 outside `basis`, or None if there is no solution."""
        reduced = [dot(operation, right_side) for operation in self._row_operations]
        if any(reduced[len(self.basis) :]):
            return None
        values = dict(zip(self.basis, reduced, strict=False))
        return tuple(values.get(column, ZERO) for column in range(len(reduced)))
