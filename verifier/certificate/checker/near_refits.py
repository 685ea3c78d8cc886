"""A changed dataset's score, from coefficients θ̂ that nearly fit it. Only the rows that change are worked through.

Let g′ be what θ̂ misses of the changed equations, so that any fit θ̂ + d has A′d = g′. If dᵀA′d ≥ floor·dᵀAd for a
positive floor, then |x·d| ≤ N(x)·N(g′)/floor. Added rows only increase dᵀA′d. Removed rows take away at most the share
Σ WᵢN(xᵢ)², and the shifts eⱼ of the columns at most twice Σ N(column j)·√(Σ Wᵢeᵢⱼ²).
"""

import operator
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from .drift import exact_dot
from .lengths import Lengths
from .model import Data, Design, dot
from .reading import Exact, integers, need
from .refits import changed_data
from .ridge import Fit
from .series import root_above, row_scores, row_targets, weighted_sums
from .setting import Setting


class NearRefit:
    """`difference` holds each changed row as it was, with its weight negated, and then the rows as they become."""

    def __init__(self, setting: Setting, lengths: Lengths, changes: Any) -> None:
        self.lengths, self.two_classes = lengths, bool(setting.model.classes)
        before, after = setting.model.data, changed_data(setting, changes)
        rows = sorted({row for items in changes for item in items for row in item.get("rows", ())})
        new_rows = [*rows, *range(len(before.weights), len(after.weights))]
        need(new_rows, "its changed dataset does not change the decision")

        def both(old: Sequence[Any], new: Sequence[Any]) -> list[Any]:
            return [*map(old.__getitem__, rows), *map(new.__getitem__, new_rows)]

        numbers = {column: both(old, after.design.numbers[column]) for column, old in before.design.numbers.items()}
        design = Design(numbers, list(map(both, before.design.ones, after.design.ones)))
        weights = [-before.weights[row] for row in rows] + [after.weights[row] for row in new_rows]
        self.difference = Fit(Data(design, weights, both(before.labels, after.labels)), setting.model.penalties, None)
        for null in lengths.inverse.nulls:
            separated = map(operator.mul, self.difference.weights, self.difference.times(null))
            need(not any(separated), "its changed dataset separates collinear columns")
        self.floor = 1 - self._removed_share(before, after, rows) - 2 * self._shifted_share(before, after, rows)
        need(self.floor > 0, "its changes are too large for a refit that is not exact")

    def _removed_share(self, before: Data, after: Data, rows: list[int]) -> Fraction:
        share = Fraction(0)
        for row in (row for row in rows if not after.weights[row]):
            cells: list[Exact] = [0] * self.lengths.inverse.width
            for column, values in before.design.numbers.items():
                cells[column] = values[row]
            for columns in before.design.ones:
                cells[columns[row]] = 1
            share += before.weights[row] * self.lengths.of(cells) ** 2
        return share

    def _shifted_share(self, before: Data, after: Data, rows: list[int]) -> Fraction:
        share = Fraction(0)
        weight_scale, [weights] = integers([after.weights[row] for row in rows])
        for column, values in before.design.numbers.items():
            old, new = ([cells[row] for row in rows] for cells in (values, after.design.numbers[column]))
            if old != new:
                scale, ends = integers(old, new)
                squares = dot(weights, (shift * shift for shift in map(operator.sub, *ends)))
                share += self.lengths.of_column(column) * root_above(Fraction(squares, weight_scale * scale**2))
        return share

    def score(self, x: Sequence[Exact], theta: list[Fraction], moments: list[Fraction]) -> tuple[Fraction, Fraction]:
        """x·θ̂, and how far from it every fit's score is. `moments` is XᵀWy for the data as given."""
        lengths, fit = self.lengths, self.difference
        need(not any(theta[column] for column, _ in lengths.inverse.pinned), "near must be 0 in the pinned columns")
        of_changes = weighted_sums(fit, row_targets(fit, self.two_classes) - row_scores(fit, theta))
        misfit = list(map(operator.add, lengths.missed(moments, theta), of_changes))
        return exact_dot(x, theta), lengths.of(x) * lengths.of(misfit) / self.floor
