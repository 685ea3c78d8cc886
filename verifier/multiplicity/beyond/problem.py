"""The training table [X y] and everything that may happen to it, column by column."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from verifier.arithmetic.ball import Floats
from verifier.multiplicity.beyond.allowed import (
    AllowedAdditions,
    AllowedRemovals,
    AllowedShifts,
    AnyAllowed,
    first_columns,
)
from verifier.multiplicity.beyond.domain import Domain
from verifier.multiplicity.beyond.quota import Quota
from verifier.multiplicity.label_errors import Allowed
from verifier.multiplicity.queries import Queries, take, take_columns
from verifier.multiplicity.system import Mask
from verifier.tables.numbers import Numbers

if TYPE_CHECKING:
    from verifier.multiplicity.model import Model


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
class Part:
    """One error model that acts on existing rows. A removal has no steps."""

    place: int
    quota: Quota
    steps: tuple[Steps, ...] = ()


class Problem:
    """Rows are not merged, since equal rows may differ in what can happen to them. Error models that can do nothing
    are left out.

    With a penalty the table has every column of the design, because errors may fill an empty one. Without, it has the
    system's basis, which serves only if the errors `keep_null_space`. The label is always its last column.
    """

    def __init__(self, model: Model, declared: Sequence[AnyAllowed]) -> None:
        self.system = system = model._system
        self.columns = np.arange(system.width) if system.ridge else system.basis
        self.width = len(self.columns)
        self.design = take_columns(system.design, self.columns)
        """Of the system's merged rows."""
        self.weights = take(system.weights, system.merged.set_of)
        given = model._labels
        self.labels = given if isinstance(given, Numbers) else Numbers(2.0 * given.index - 1)
        self._starts = first_columns(model)
        self.relabelling: list[Part] = []
        self.noise: list[Part] = []
        self.removals: list[Part] = []
        self.additions: list[Domain] = []
        for place, allowed in enumerate(declared):
            if isinstance(allowed, AllowedAdditions):
                if allowed.budget:
                    self.additions.append(Domain(place, allowed, model, np.append(self.columns, system.width)))
                continue
            kind, part = self._part(place, allowed, allowed.eligible & (self.weights.values > 0))
            if part.quota.budget:
                kind.append(part)

    def __len__(self) -> int:
        return len(self.labels.values)

    @property
    def shifts(self) -> list[Part]:
        return self.relabelling + self.noise

    @property
    def only_adds(self) -> bool:
        return not (self.shifts or self.removals)

    def column_of(self, feature: str) -> int:
        return int(np.searchsorted(self.columns, self._starts[feature]))

    def vectors(self, queries: Queries) -> Numbers:
        return take_columns(queries.design(), self.columns)

    def cells(self, rows: Any, column: int) -> Numbers:
        """Some rows of one column of the table."""
        if column == self.width:
            return take(self.labels, rows)
        return take(self.design, (self.system.merged.set_of[rows], column))

    def keeps_null_space(self) -> bool:
        """Whether every allowed dataset obeys the exact linear relations among the columns of the given one."""
        if not self.system.singular:
            return True
        rows = [row for domain in self.additions for row in domain.spanning_rows()]
        noisy = {
            self._starts[steps.feature] for part in self.noise for steps in part.steps if steps.feature is not None
        }
        rows += [[Fraction(int(column == moved)) for column in range(self.system.width)] for moved in noisy]
        exact = np.array(rows, dtype=object).reshape(-1, self.system.width)
        vectors = Numbers(exact.astype(np.float64), exact)
        return bool(self.system.determines(Queries.of_design(vectors, intercept=self.system.intercept)).all())

    def _part(
        self, place: int, allowed: Allowed | AllowedShifts | AllowedRemovals, eligible: Mask
    ) -> tuple[list[Part], Part]:
        if isinstance(allowed, AllowedRemovals):
            return self.removals, Part(place, Quota(allowed.budget, eligible))
        caps = []
        if isinstance(allowed, AllowedShifts):
            kind = self.noise
            every = [
                Steps(name, self.column_of(name), _only(low, eligible), _only(high, eligible))
                for name, (low, high) in allowed.deltas.items()
            ]
        else:
            kind = self.relabelling
            low, high = allowed.delta or (Numbers(-1 - self.labels.values), Numbers(1 - self.labels.values))
            falls, rises = (eligible & (allowed.direction != other) for other in ("promote", "demote"))
            every = [Steps(None, self.width, _only(low, falls), _only(high, rises))]
            caps = [(allowed.group_of == group, cap) for group, cap in enumerate(allowed.caps.values())]
        movable = np.array([_nonzero(steps.low) | _nonzero(steps.high) for steps in every])
        moving = tuple(steps for steps, rows in zip(every, movable, strict=True) if rows.any())
        return kind, Part(place, Quota(allowed.budget, np.asarray(movable.any(axis=0)), caps), moving)


def _only(numbers: Numbers, kept: Mask) -> Numbers:
    fractions = None if numbers.fractions is None else np.where(kept, numbers.fractions, np.array(Fraction(0)))
    return Numbers(np.where(kept, numbers.values, 0.0), fractions)


def _nonzero(numbers: Numbers) -> Mask:
    return np.asarray((numbers.values if numbers.fractions is None else numbers.fractions) != 0)
