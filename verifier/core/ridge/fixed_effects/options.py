"""The ways to spend a budget of removed rows on the groups. An *option* is a group and a count of its rows."""

import numpy as np

from verifier.core.arithmetic.ball import Ball, above, gamma
from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.arithmetic.one_sided import bound_or_infinity, magnitude_upper, over, times
from verifier.core.ridge.fixed_effects.data import NO_GROUP, GroupedData

_HALVINGS = 9


class Options:
    """A group's options are adjacent, with counts from 1. A row without a group has one option to itself."""

    def __init__(self, data: GroupedData, eligible: Mask, budget: int) -> None:
        """Some row must be eligible, and the budget above 0."""
        self.data, self.budget = data, min(budget, int(eligible.sum()))
        removable = data.reduced(np.add, eligible.astype(np.int64))
        removable[NO_GROUP] = 1
        rows = np.flatnonzero(eligible)
        self.rows: Indices = rows[np.lexsort((data.group_of[rows], removable[data.group_of[rows]]))]
        """The eligible rows. Groups with equally many are adjacent, so that they can be sorted at once."""
        sizes, starts, lengths = np.unique(removable[data.group_of[self.rows]], return_index=True, return_counts=True)
        self._runs = [
            (slice(start, start + length), size) for size, start, length in zip(sizes, starts, lengths, strict=True)
        ]
        layers = [data.group_of[self.rows[run]].reshape(-1, size)[:, : self.budget] for run, size in self._runs]
        self.group: Indices = np.concatenate([layer.ravel() for layer in layers])
        self.count: Indices = np.concatenate([np.indices(layer.shape)[1].ravel() + 1 for layer in layers])
        self._starts = np.flatnonzero(self.count == 1)
        self._ends = np.append(self._starts[1:], len(self.count)) - 1
        self.start_of, self.end_of = np.zeros((2, len(removable)), dtype=np.int64)
        """Each group's range of options, which is empty if it has no eligible row."""
        self.start_of[self.group[self._starts]], self.end_of[self.group[self._starts]] = self._starts, self._ends + 1
        self.end_of[NO_GROUP] = self.start_of[NO_GROUP]
        self.empties: Mask = self.count == np.append(data.sizes, 0)[self.group]
        self.may_empty: Mask = np.bincount(self.group[self.empties], minlength=len(removable)) > 0
        """For each group."""
        self.shifts_mean: Mask = ~self.empties & (self.group != NO_GROUP)
        self.kept_lower = self._kept_lower(eligible)
        self.cells = len(self.rows) + min(self.budget, len(self._starts)) * int(self.count.max())
        """About how many numbers it takes to work on one line."""

    def sums(self, values: Floats) -> Floats:
        """For each line of values, one for each of `rows`: the largest sum that each option can take, as computed."""
        return self._joined([np.cumsum(layers[..., ::-1][..., : self.budget], -1) for layers in self._sorted(values)])

    def sums_both_ways(self, values: Floats) -> tuple[Floats, Floats]:
        """The `sums` of the values negated, and as they are."""
        ordered = self._sorted(values)
        lows = self._joined([np.cumsum(layers[..., : self.budget], -1) for layers in ordered])
        return -lows, self._joined([np.cumsum(layers[..., ::-1][..., : self.budget], -1) for layers in ordered])

    def sums_upper(self, values: Floats) -> Floats:  # E14
        """Bounds Σ Wᵢ·vᵢ over the rows of each option, from one value for each row of the data."""
        terms = (Ball.rounded(self.data.weights.values) * Ball.exact(values)).upper()[None, self.rows]
        errors = times(gamma(self.count + 1), above(self.sums(np.abs(terms))[0], self.count))
        return bound_or_infinity(Ball(self.sums(terms)[0], errors).upper())

    def shifts_upper(self, low: Floats, high: Floats) -> Floats:  # E7
        """Bounds how far each option can lower its group's mean of centred values, and is not negative."""
        least = self.data.reduced(np.minimum, low)[self.group]
        found = np.minimum(over(np.maximum(self.sums_upper(high), 0), self.kept_lower), np.maximum(-least, 0))
        return np.where(self.shifts_mean, bound_or_infinity(found), 0)

    def best_total_upper(self, gains: Floats) -> Floats:  # E9
        """For each line of one gain an option: bounds the sum over distinct groups whose counts fit the budget."""
        rates = np.maximum.reduceat(gains / self.count, self._starts, axis=1)
        skipped = rates.shape[1] - self.budget
        best, low = np.broadcast_to(np.arange(rates.shape[1]), rates.shape), np.zeros(len(gains))
        if skipped > 0:
            order = np.argpartition(rates, skipped - 1, axis=1)
            best, passed = order[:, skipped:], np.take_along_axis(rates, order[:, skipped - 1, None], 1)[:, 0]
            low = above(np.maximum(passed, 0))
        places = np.minimum(
            self._starts[best][:, None] + np.arange(self.count.max())[:, None], self._ends[best][:, None]
        )
        gains, counts = gains[np.arange(len(gains))[:, None, None], places], self.count[places].astype(np.float64)
        price, high, least = low, np.maximum(rates.max(axis=1), low), np.full(len(gains), np.inf)
        for _ in range(_HALVINGS if self.count.max() > 1 else 1):
            profits = gains - price[:, None, None] * counts
            taken = profits.max(axis=1, initial=0.0)
            least = np.minimum(least, price * self.budget + taken.sum(axis=1))
            is_cheap = ((profits == taken[:, None]) * counts).max(axis=1).sum(axis=1) > self.budget
            low, high = np.where(is_cheap, price, low), np.where(is_cheap, high, price)
            price = np.sqrt(np.maximum(low, high / 64)) * np.sqrt(high)
            price = np.maximum(price, low)
        return np.where(rates.max(axis=1) < np.inf, bound_or_infinity(above(least, self.budget + 8)), np.inf)

    def _sorted(self, values: Floats) -> list[Floats]:
        return [np.sort(values[:, run].reshape(len(values), -1, size), axis=-1) for run, size in self._runs]

    def _joined(self, parts: list[Floats]) -> Floats:
        return np.concatenate([part.reshape(len(part), -1) for part in parts], axis=1)

    def _kept_lower(self, eligible: Mask) -> Floats:  # E7
        """Bounds the weight that each option leaves in its group."""
        weights = self.data.weights.values
        lightest = [np.cumsum(layers, -1) for layers in self._sorted(weights[None, self.rows])]
        left = [np.concatenate([each[..., -2::-1], 0 * each[..., :1]], -1)[..., : self.budget] for each in lightest]
        kept = self._joined(left)[0] + self.data.reduced(np.add, weights * ~eligible)[self.group]
        return Ball(kept, times(gamma(np.append(self.data.sizes, 0)[self.group] + 4), magnitude_upper(kept))).lower()
