"""Rounded proofs for ridge regression.

For any w̃ with the residual ρ = x − A w̃, every fit has x·θ = z̃·y + ρ·θ, where z̃ = W X w̃. `Inverse` finds a w̃ with a
small ρ and bounds θ, which gives the radius. The score and the gains of z̃ are then exact.

To save time, all gains are first worked out roughly, from the leading bits of X and w̃, with a bound on what that loses.
That settles most comparisons. For the rest, only the moves that may be among the largest are worked out in full.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache, cached_property
from typing import Any

from .gains import Ladder, ladders_of
from .inverse import Inverse
from .model import dot
from .packed import Packed
from .question import Targets
from .reading import Exact
from .ridge import ROUNDED_PROOFS, Fit, Influence

ROUGH_COLUMN_BITS, ROUGH_BITS = 28, 60


class RoughDesign:
    """X with each column of numbers cut to its leading bits, so that a row's product fits in 64 bits."""

    def __init__(self, fit: Fit) -> None:
        self.fit = fit
        self.lengths = {column: max(map(abs, values)).bit_length() for column, values in fit.numbers.items()}
        columns = [
            [value << ROUGH_COLUMN_BITS >> length for value in fit.numbers[column]]
            for column, length in self.lengths.items()
        ]
        self.columns = Packed(columns, len(fit.weights))

    def times(self, w: Sequence[int]) -> tuple[list[int], int, Fraction]:
        """(products, error, unit): in that unit, each entry of `Fit.times` is within the error of its product."""
        fit, one = self.fit, self.fit.x_scale << ROUGH_COLUMN_BITS
        multiples = [w[column] << length for column, length in self.lengths.items()]
        levels = [0 if column in self.lengths else entry * one for column, entry in enumerate(w)]
        most = sum(map(abs, multiples)) * self.columns.largest + max(map(abs, levels), default=0) * len(fit.ones)
        shift = max(most.bit_length() - ROUGH_BITS, 0)
        multiples, levels = [entry >> shift for entry in multiples], [entry >> shift + 32 for entry in levels]
        products = self.columns.leading(multiples)
        for columns in fit.ones:
            products = list(map(operator.add, products, map(levels.__getitem__, columns)))
        # Each cut loses less than 1, and (a + 1)(b + 1) is a·b + a + b + 1.
        of_numbers = sum(map(abs, multiples)) + len(multiples) * (self.columns.largest + 1)
        error = (of_numbers >> 32) + 2 + len(fit.ones)
        return products, error, Fraction(1 << shift + 32, 1 << ROUGH_COLUMN_BITS)


class RoundedRidge:
    def __init__(self, value: Any, fit: Fit, classes: int) -> None:
        self.fit, self.inverse = fit, Inverse(value, fit)
        self.steps = self.inverse.steps
        ends = (
            abs(label + step) for steps in (fit.lows, fit.highs) for label, step in zip(fit.labels, steps, strict=True)
        )
        self.largest_target: Exact = min(classes - 1, 2) if classes else Fraction(max(ends), fit.label_scale)
        self.moments = cache(self._moments)

    def prepare(self, advance: Callable[[], None]) -> None:
        self.inverse.confirm(advance)

    def influence(self, x: Sequence[Exact]) -> Influence:
        w, unit, missed = self.inverse.solve(x)
        return RoundedInfluence(self, w, unit, missed * self.inverse.reach * self.largest_target)

    @cached_property
    def rough(self) -> RoughDesign:
        return RoughDesign(self.fit)

    @cached_property
    def rows(self) -> list[tuple[int, ...]]:
        """Each row's numbers."""
        return list(zip(*self.fit.numbers.values(), strict=True)) or [()] * len(self.fit.weights)

    def _moments(self, targets: Targets) -> list[int]:
        """XᵀWy in integers. For classes, y is a sum of multiples of the vectors that mark one class each."""
        fit, columns = self.fit, range(len(self.fit.penalties))
        if targets is None or sorted(targets) == [0] * (len(targets) - 1) + [1]:
            weighted = list(map(operator.mul, fit.masses, fit.targets(targets)))
            return [fit.column_times(column, weighted) for column in columns]
        classes = range(len(targets))
        parts = [self.moments(tuple(int(other == own) for other in classes)) for own in classes]
        return [dot(targets, (part[column] for part in parts)) for column in columns]


class RoundedInfluence(Influence):
    def __init__(self, shared: RoundedRidge, w: list[int], unit: Fraction, radius: Exact) -> None:
        super().__init__(shared.fit, unit, radius)
        self.shared, self.w, self.of_numbers = shared, w, [w[column] for column in shared.fit.numbers]
        self.scores: dict[Targets, Fraction] = {}
        self.ladders: dict[Targets, tuple[dict[int, Ladder], int]] = {}
        self.products: dict[int, int] = {}
        self.movements: dict[tuple[Targets, int, int], Fraction] = {}

    def score(self, targets: Targets) -> Fraction:
        if targets not in self.scores:
            self.scores[targets] = dot(self.w, self.shared.moments(targets)) * self.unit
        return self.scores[targets]

    @cached_property
    def rough(self) -> tuple[list[int], int, Fraction]:
        return self.shared.rough.times(self.w)

    def rough_ladder(self, targets: Targets, side: int) -> tuple[Ladder, int]:
        """With the most by which one of its gains may be off."""
        if targets not in self.ladders:
            moves, (products, error, _) = self.fit.moves(targets), self.rough
            self.ladders[targets] = ladders_of(moves, products), error * moves.largest_step
        ladders, error = self.ladders[targets]
        return ladders[side], error

    def enclosures(self, targets: Targets, side: int, budget: int) -> Iterator[tuple[Fraction, Fraction]]:
        # Two maxima over the same sets of moves differ by no more than the sums over some one set do.
        (ladder, error), unit = self.rough_ladder(targets, side), self.rough[2] * self.unit
        near, doubt = ladder.total(budget), budget * error
        yield (near - doubt) * unit, (near + doubt) * unit
        yield from super().enclosures(targets, side, budget)

    def movement(self, targets: Targets, side: int, budget: int) -> Fraction:
        if budget == 0:
            return Fraction(0)
        if (targets, side, budget) not in self.movements:
            # Any other move truly gains less than each of a full budget's worth that are allowed together, or nothing.
            moves, (ladder, error) = self.fit.moves(targets), self.rough_ladder(targets, side)
            candidates = ladder.order[: ladder.count_down_to(ladder.last_gain(budget) - 2 * error)]
            gains = {move: moves.steps[move] * self.product(moves.rows[move]) for move in candidates}
            order = sorted(gains, key=gains.__getitem__, reverse=side > 0)
            self.movements[targets, side, budget] = Ladder(moves, gains, order, side).total(budget) * self.unit
        return self.movements[targets, side, budget]

    def product(self, row: int) -> int:
        """One entry of `Fit.times`."""
        if row not in self.products:
            ones = sum([self.w[columns[row]] for columns in self.fit.ones])
            self.products[row] = dot(self.of_numbers, self.shared.rows[row]) + ones * self.fit.x_scale
        return self.products[row]


ROUNDED_PROOFS["inverse"] = RoundedRidge
