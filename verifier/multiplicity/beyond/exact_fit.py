"""The normal equations of a changed dataset, in exact arithmetic."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import fmpq, fmpq_mat

from verifier.arithmetic.integers import ExactVector
from verifier.multiplicity.beyond.changes import Changes
from verifier.multiplicity.beyond.problem import Problem
from verifier.multiplicity.queries import take


def rationals(values: Iterable[Fraction]) -> list[fmpq]:
    return [fmpq(value.numerator, value.denominator) for value in values]


def fraction_of(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


@dataclass(frozen=True)
class Refit:
    """A system [A′ b′], and the same in reduced row echelon form."""

    equations: list[list[fmpq]]
    reduced: list[list[fmpq]]
    """Without its rows of zeros."""

    @property
    def coefficients(self) -> list[fmpq] | None:
        """None if A′ is singular."""
        return [row[-1] for row in self.reduced] if len(self.reduced) == len(self.equations) else None

    def determinant(self) -> fmpq:
        return fmpq_mat([row[:-1] for row in self.equations]).det()

    def score(self, vector: Sequence[fmpq]) -> Fraction | None:
        """None if the changed data does not determine it: x is no combination of the rows of A′."""
        rest = [*vector, fmpq(0)]
        for row in self.reduced:
            multiple = rest[next(column for column, entry in enumerate(row) if entry)]
            rest = [left - multiple * entry for left, entry in zip(rest, row, strict=True)]
        return None if any(rest[:-1]) else fraction_of(-rest[-1])


class ExactFit:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._domains = {domain.place: domain for domain in problem.additions}
        self._rows: dict[int, tuple[fmpq, list[fmpq]]] = {}

    @cached_property
    def given(self) -> Refit:
        return self.refit(Changes())

    def refit(self, changes: Changes) -> Refit:
        problem, width = self._problem, self._problem.width
        edits = [(row, width, new) for _, row, new in changes.labels]
        edits += [(row, problem.column_of(feature), new) for _, row, feature, new in changes.cells]
        edited = {row: list(self._row(row)[1]) for row, _, _ in edits}
        for row, column, new in edits:
            edited[row][column] = fmpq(new.numerator, new.denominator)
        terms = [(self._row(row)[0], cells) for row, cells in edited.items()]
        terms += [(-weight, cells) for weight, cells in map(self._row, [*edited, *(row for _, row in changes.removed)])]
        for place, copies, features, label in changes.added:
            domain = self._domains[place]
            whole = domain.exact_row(features)
            weight, *cells = rationals([copies * domain.allowed.weight, *(whole[j] for j in problem.columns), label])
            terms.append((weight, cells))
        equations = self._equations
        if terms and width:
            weighted = fmpq_mat([[weight * cell for cell in cells[:-1]] for weight, cells in terms])
            equations = equations + weighted.transpose() * fmpq_mat([cells for _, cells in terms])
        reduced, rank = equations.rref()
        return Refit(equations.tolist(), reduced.tolist()[:rank])

    def _row(self, row: int) -> tuple[fmpq, list[fmpq]]:
        """The weight, and the cells of [X y]."""
        if row not in self._rows:
            problem = self._problem
            cells = take(problem.design, problem.system.merged.set_of[[row]]).as_fractions()[0]
            weight, label = (take(column, [row]).as_fractions()[0] for column in (problem.weights, problem.labels))
            self._rows[row] = rationals([weight])[0], rationals([*cells, label])
        return self._rows[row]

    @cached_property
    def _equations(self) -> fmpq_mat:
        """The given [A b]. The exact system holds D·A·D on the basis; off the basis, A is λ·I and b is 0."""
        problem, system = self._problem, self._problem.system
        exact, labels = system.exact, take(problem.labels, system.merged.first)
        scaled, divisor = exact._matrix
        moments = exact.weighted_sum(exact.total_weights * ExactVector.of(labels.values, labels.fractions))
        equations = fmpq_mat(problem.width, problem.width + 1)
        for column in range(problem.width):
            equations[column, column] = rationals([system.ridge])[0]
        basis = list(
            enumerate(
                zip(np.searchsorted(problem.columns, system.basis).tolist(), exact.rows.denominators, strict=True)
            )
        )
        for i, (row, row_scale) in basis:
            equations[row, problem.width] = fmpq(int(moments.numerators[i]), moments.denominator * row_scale)
            for j, (column, column_scale) in basis:
                equations[row, column] = fmpq(int(scaled[i, j]), divisor * row_scale * column_scale)
        return equations
