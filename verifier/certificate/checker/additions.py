"""The term of missing rows in the drift's identity.

An added row v with the label y has the residual ℓ = y − v·θ̃, and its score moves by s = v·d. Its term is its weight
times (p·v)(ℓ − s). At p = d that is s(ℓ − s), which is at most ℓ²/4.

At the true drift D′ ≤ D, the identity says that 0 ≤ pull·D′ − D′² + Σ s(ℓ − s), where pull·D is the other terms'
bound at D. Adding μ > 0 times this to the term and to N(x − Ap)·D′, and maximising over D′ and each s, gives

    [Σ (p·v + μℓ)² + (N(x − Ap) + μ·pull)²] / (4μ)
"""

from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import Any

from .drift import GRID, TERMS, Direction, Drift, NoAddedRows, on_grid
from .model import Model
from .reading import Exact, need
from .row_errors import AddedRows


class RowDomain:
    """The rows that one entry may add, each followed by its target. `mass` is the most weight that they have."""

    def __init__(self, errors: AddedRows, model: Model) -> None:
        self.mass, width = errors.count * errors.weight, len(model.names)
        labels = errors.labels.values
        targets = [2 * model.label(name) - 1 for name in labels] if model.classes else labels
        self.numbers: dict[int, list[Any]] = {width: targets}
        self.ones = [[0]] if model.intercept else []
        for name, levels in model.levels.items():
            first, values = model.first_column[name], errors.domain[name].values
            if levels is None:
                self.numbers[first] = values
            else:
                allowed = set(values)
                self.ones.append([column for column, level in enumerate(levels, first) if level in allowed])
        if not all([*self.numbers.values(), *self.ones]):
            self.mass = 0

    def largest(self, multiples: Sequence[Exact]) -> Exact:
        """The largest magnitude of this linear function of a row and its target."""
        choices = [[multiples[column] for column in columns] for columns in self.ones]
        choices += [[multiples[column] * value for value in values] for column, values in self.numbers.items()]
        most: Exact = max(sum(map(max, choices)), -sum(map(min, choices)))
        return most


class AdditionTerm(NoAddedRows):
    def __init__(self, drift: Drift, entries: Sequence[AddedRows]) -> None:
        super().__init__(drift)
        self.domains = [domain for errors in entries if (domain := RowDomain(errors, drift.model)).mass]
        separated = (domain.largest([*null, 0]) for null in drift.lengths.inverse.nulls for domain in self.domains)
        need(not any(separated), "an added row may separate collinear columns")
        self.push = self.squares([0] * len(drift.theta), Fraction(1)) / 4

    def squares(self, p: Sequence[Exact], multiplier: Fraction) -> Fraction:
        """The most of Σ (p·v + μℓ)²."""
        multiples = [own - multiplier * entry for own, entry in zip(p, self.drift.theta, strict=True)]
        return Fraction(sum(each.mass * each.largest([*multiples, multiplier]) ** 2 for each in self.domains))

    def rise(self, direction: Direction, missed: Fraction) -> Fraction:
        @cache
        def bound(place: int) -> Fraction:
            multiplier = on_grid(place)
            return (
                (self.squares(direction.p, multiplier) + (missed + multiplier * self.drift.pull) ** 2) / multiplier / 4
            )

        # Every μ gives a bound, and they are a convex function of μ.
        return bound(GRID.start + bisect_left(GRID, True, key=lambda place: bound(place + 1) >= bound(place)))


TERMS["added"] = AdditionTerm
