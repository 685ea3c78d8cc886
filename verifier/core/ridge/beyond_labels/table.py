"""The training table [X y] and everything that may happen to it, column by column."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from verifier.core.arithmetic.numbers import Floats, Mask, Numbers, take, take_columns
from verifier.core.errors import Allowed, AllowedAdditions, AllowedLabels, AllowedRemovals, AllowedShifts
from verifier.core.queries import Queries
from verifier.core.quota import Quota
from verifier.core.ridge.beyond_labels.domain import Domain
from verifier.core.ridge.fit import RidgeFit
from verifier.core.ridge.scores import Scores


@dataclass(frozen=True)
class Steps:
    """How far each row's cell in one column of the table may move. Both ends are 0 in rows that may not."""

    feature: str | None
    """None for the label."""
    column: int
    low: Numbers
    high: Numbers

    @property
    def sizes(self) -> Floats:
        return np.maximum(-self.low.values, self.high.values)


@dataclass(frozen=True)
class RowErrors:
    """One error model that acts on existing rows. A removal has no steps."""

    place: int
    quota: Quota
    steps: tuple[Steps, ...] = ()


class UncertainTable:
    """Rows are not merged, since equal rows may differ in what can happen to them. Error models that can do nothing
    are left out.

    With a penalty the table has every column of the design, because errors may fill an empty one. Without, it has the
    fit's basis, which serves only if `keeps_null_space` holds. The label is always its last column.
    """

    def __init__(self, fit: RidgeFit, errors: Sequence[Allowed]) -> None:
        self.fit, self.training, self.labels = fit, fit.training, fit.training.labels.codes
        self.scores = Scores(fit, self.labels)
        self.columns = np.arange(fit.width) if fit.ridge else fit.basis
        self.width = len(self.columns)
        self.design = take_columns(self.training.design, self.columns)
        """Of the merged rows."""
        self.weights = take(self.training.weights, self.training.merged.set_of)
        self.relabelling: list[RowErrors] = []
        self.noise: list[RowErrors] = []
        self.removals: list[RowErrors] = []
        self.additions: list[Domain] = []
        for place, allowed in enumerate(errors):
            if isinstance(allowed, AllowedAdditions):
                if allowed.budget:
                    self.additions.append(Domain(place, allowed, self.training, np.append(self.columns, fit.width)))
                continue
            kind, found = self._row_errors(place, allowed, allowed.eligible & (self.weights.values > 0))
            if found.quota.budget:
                kind.append(found)
        self.cell_errors = self.relabelling + self.noise
        self.steps = [(model, steps) for model in self.cell_errors for steps in model.steps]
        self.only_adds = not (self.cell_errors or self.removals)

    def __len__(self) -> int:
        return len(self.labels.values)

    def column_of(self, feature: str) -> int:
        return int(np.searchsorted(self.columns, self.training.first_column[feature]))

    def vectors(self, queries: Queries) -> Numbers:
        return take_columns(queries.design(), self.columns)

    def exact_score(self, query: Queries) -> Fraction:
        return self.scores.exact_moments.dot(self.fit.exact.solve(self.fit.on_basis(query))[0].scaled)

    @cached_property
    def exact_equations(self) -> fmpq_mat:
        """The given [A b]. Off the basis, A is λ·I and b is 0."""
        equations, ridge = fmpq_mat(self.width, self.width + 1), self.fit.ridge
        for column in range(self.width):
            equations[column, column] = fmpq(ridge.numerator, ridge.denominator)
        places = np.searchsorted(self.columns, self.fit.basis).tolist()
        (matrix, divisor), moments = self.fit.exact.matrix, self.scores.exact_moments
        scales = self.fit.exact.rows.denominators
        for row, entries, moment, ours in zip(places, matrix, moments.numerators, scales, strict=True):
            equations[row, self.width] = fmpq(int(moment), moments.denominator * ours)
            for column, entry, theirs in zip(places, entries, scales, strict=True):
                equations[row, column] = fmpq(int(entry), divisor * ours * theirs)
        return equations

    @cached_property
    def exact_row(self) -> Callable[[int], tuple[fmpq, ...]]:
        """A row's weight, and then its cells."""

        def read(row: int) -> tuple[fmpq, ...]:
            parts = (self.weights, [row]), (self.design, self.training.merged.set_of[row]), (self.labels, [row])
            return tuple(fmpq(*cell.as_integer_ratio()) for part in parts for cell in take(*part).as_fractions())

        return cache(read)

    def cells(self, rows: Any, column: int) -> Numbers:
        """Some rows of one column of the table."""
        if column == self.width:
            return take(self.labels, rows)
        return take(self.design, (self.training.merged.set_of[rows], column))

    def keeps_null_space(self) -> bool:
        """Whether every allowed dataset obeys the exact linear relations among the columns of the given one (B24)."""
        if not self.fit.singular:
            return True
        vectors = Queries.of_design(self.new_directions(), intercept=self.training.intercept)
        return bool(self.fit.determines(vectors).all())

    def new_directions(self) -> Numbers:
        """Whole vectors whose combinations give every added row, and every change to a row's features."""
        rows = [row for domain in self.additions for row in domain.spanning_rows()]
        noisy = {
            self.training.first_column[steps.feature]
            for model in self.noise
            for steps in model.steps
            if steps.feature is not None
        }
        rows += [[Fraction(int(column == moved)) for column in range(self.fit.width)] for moved in noisy]
        exact = np.array(rows, dtype=object).reshape(-1, self.fit.width)
        return Numbers(exact.astype(np.float64), exact)

    def _row_errors(
        self, place: int, allowed: AllowedLabels | AllowedShifts | AllowedRemovals, eligible: Mask
    ) -> tuple[list[RowErrors], RowErrors]:
        if isinstance(allowed, AllowedRemovals):
            return self.removals, RowErrors(place, Quota(allowed.budget, eligible))
        caps = []
        if isinstance(allowed, AllowedShifts):
            kind = self.noise
            every = [
                Steps(name, self.column_of(name), low.only(eligible), high.only(eligible))
                for name, (low, high) in allowed.deltas.items()
            ]
        else:
            kind = self.relabelling
            low, high = allowed.steps(self.labels)
            every = [Steps(None, self.width, low.only(eligible), high.only(eligible))]
            caps = [(allowed.group_of == group, cap) for group, cap in enumerate(allowed.caps.values())]
        movable = np.array([(steps.low.comparable != 0) | (steps.high.comparable != 0) for steps in every])
        moving = tuple(steps for steps, rows in zip(every, movable, strict=True) if rows.any())
        return kind, RowErrors(place, Quota(allowed.budget, np.asarray(movable.any(axis=0)), caps), moving)
