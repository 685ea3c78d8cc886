"""The centred normal equations in exact arithmetic, for all rows or for those that are kept."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import fmpq, fmpq_mat
from numpy.typing import NDArray

from verifier.core.arithmetic.integers import (
    ExactMatrix,
    ExactVector,
    Integers,
    from_flint,
    multiply,
    product,
    to_flint,
)
from verifier.core.arithmetic.numbers import Indices, take, take_columns
from verifier.core.ridge.beyond_labels.exact_refit import Refit, fraction_of, rationals
from verifier.core.ridge.fixed_effects.data import NO_GROUP, GroupedData, Loaded


class ExactGroups:
    """For data in which every row has a group, and vectors that load at most one group, by 1."""

    def __init__(self, data: GroupedData, basis: Indices) -> None:
        self.data, self.basis = data, basis
        chosen = take_columns(data.cells, basis)
        cells = ExactMatrix.of(chosen.values, chosen.fractions)
        labels = ExactVector.of(data.labels.values, data.labels.fractions)
        self.weights = ExactVector.of(data.weights.values, data.weights.fractions)
        self.rows: Integers = np.column_stack([cells.numerators, labels.numerators])
        """[X y], each column times its one of `scales`."""
        self.scales = [*cells.denominators, labels.denominator]
        weighted = multiply(self.rows, self.weights.numerators[:, None])
        self._terms = np.column_stack([weighted.astype(object), self.weights.numerators.astype(object)])
        self.sums: Integers = data.reduced(np.add, self._terms)
        """For each group, the weighted sums of `rows` and then its weight, times the weights' denominator."""
        gram = product(weighted.T, self.rows)
        self._scatter = fmpq_mat(to_flint(gram)) - _between(self.sums[:-1])
        self._penalty = [self._penalty_on(j, gram) for j in range(len(basis))]

    @cached_property
    def given(self) -> ExactFit:
        return self.without([])

    def without(self, removed: Sequence[int]) -> ExactFit:  # E16
        scatter, rows = self._scatter, list(removed)
        left: dict[int, NDArray[np.object_]] = {}
        for row in rows:
            group = int(self.data.group_of[row])
            left[group] = left.get(group, self.sums[group]) - self._terms[row]
        if rows:
            lost = to_flint(self._terms[rows, :-1].T) * to_flint(self.rows[rows])
            scatter = scatter - fmpq_mat(lost) + _between(self.sums[list(left)]) - _between(np.array([*left.values()]))
        equations = [
            [
                entry / (self.weights.denominator * ours * theirs)
                for entry, theirs in zip(line, self.scales, strict=True)
            ]
            for line, ours in zip(scatter.tolist()[:-1], self.scales, strict=False)
        ]
        for j, penalty in enumerate(self._penalty):
            equations[j][j] += penalty
        reduced, rank = fmpq_mat(equations).rref()
        return ExactFit(self, Refit(equations, reduced.tolist()[:rank]), left)

    def _penalty_on(self, column: int, gram: Integers) -> fmpq:
        size = Fraction(1)
        if self.data.by_variance[self.basis[column]]:
            total, weight = self.sums[:, column].sum(), self.sums[:, -1].sum()
            size = Fraction(int(gram[column, column]) * weight - total**2, (weight * self.scales[column]) ** 2)
        return rationals([self.data.ridge * size])[0]


class ExactFit:
    def __init__(self, groups: ExactGroups, refit: Refit, changed_sums: dict[int, Integers]) -> None:
        self._groups, self._refit, self._changed_sums = groups, refit, changed_sums

    def score(self, vector: Loaded) -> Fraction | None:  # E1
        """None if these rows do not determine it."""
        centred = self._centred(vector)
        slope = None if centred is None else self._refit.score(centred[:-1])
        return None if centred is None or slope is None else slope - fraction_of(centred[-1])

    def influences(self, vector: Loaded) -> ExactVector:  # E4
        """How much each row's label moves the score, for each unit of its weight. For the fit to all rows."""
        groups, centred = self._groups, self._centred(vector)
        assert centred is not None, "every group has a row"
        matrix = fmpq_mat([line[:-1] for line in self._refit.equations])
        solution = matrix.solve(fmpq_mat(len(centred) - 1, 1, centred[:-1])).entries()
        scaled = [entry / scale for entry, scale in zip(solution, groups.scales, strict=False)]
        tops, bottom = fmpq_mat(len(scaled) + 1, 1, [*scaled, 0]).numer_denom()
        numerators, totals = from_flint(tops)[:, 0], groups.sums[:-1, -1]
        shifts, common = groups.sums[:, :-1] @ numerators, math.lcm(*set(totals.tolist()))
        shifts[vector.groups[0, 0]] -= int(bottom) * groups.weights.denominator
        shifts = shifts[:-1] * (common // totals)
        effects = groups.rows.astype(object) @ (numerators * common) - shifts[groups.data.group_of]
        return ExactVector(effects, int(bottom) * common)

    def _centred(self, vector: Loaded) -> list[fmpq] | None:
        """[x 0] less its group's means of [X y]; None if that has no row left."""
        groups, group = self._groups, int(vector.groups[0, 0])
        cells = [*rationals(take(vector.cells, (0, groups.basis)).as_fractions()), fmpq(0)]
        if group == NO_GROUP:
            return cells
        *sums, weight = self._changed_sums.get(group, groups.sums[group])
        parts = zip(cells, sums, groups.scales, strict=True)
        return [cell - fmpq(total, weight * scale) for cell, total, scale in parts] if weight else None


def _between(sums: Integers) -> fmpq_mat:
    """Σ s·sᵀ/N over the lines [s N] with N > 0. Adding in pairs keeps the denominators short for as long as may be."""
    size, by_weight = sums.shape[1] - 1, dict[int, list[int]]()
    for line, weight in enumerate(sums[:, -1].tolist()):
        by_weight.setdefault(weight, []).append(line)
    by_weight.pop(0, None)
    parts: list[tuple[int, fmpq_mat]] = [(2**62, fmpq_mat(size, size))]
    for weight, lines in by_weight.items():
        alike = to_flint(sums[lines, :-1])
        count, part = 1, fmpq_mat(alike.transpose() * alike) / weight
        while parts[-1][0] == count:
            count, part = 2 * count, part + parts.pop()[1]
        parts.append((count, part))
    return sum((part for _, part in reversed(parts[1:])), parts[0][1])
