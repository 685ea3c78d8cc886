"""The most that wrong labels can move a score, where each moves it by a gain of its own.

A move takes a row's target to one end of its interval. The two ends lie on opposite sides, so at most one of a row's
moves helps. Taking moves by falling gain, passing over full groups, gives the largest sum for every budget: any other
allowed choice can exchange one of its moves for the first that it lacks, and lose nothing.
"""

import operator
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple


class Moves(NamedTuple):
    """Move i is open to copies[i] equal training rows. It changes the weighted target of each by steps[i]."""

    rows: Sequence[int]
    steps: Sequence[int]
    copies: Sequence[int]
    groups: Sequence[str]
    caps: dict[str, int]
    largest_step: int


class Ladder:
    """The largest sums of `side` × gain. `gains` has one for each move in `order`, which lists the best first."""

    def __init__(self, moves: Moves, gains: Sequence[int] | dict[int, int], order: list[int], side: int) -> None:
        self.moves, self.gains, self.order, self.side = moves, gains, order, side
        self.helping, self.room = self.count_down_to(1), dict(moves.caps)
        self.counts, self.sums = [0], [0]  # the rows taken from the first so many moves, and their gains

    def count_down_to(self, least: int) -> int:
        """How many moves gain at least so much."""
        return bisect_left(self.order, True, key=lambda move: self.side * self.gains[move] < least)

    def climb(self, budget: int) -> int:
        """Take moves until the budget is used or none that helps is left. Returns how many rows that is."""
        while self.counts[-1] < budget and (start := len(self.counts) - 1) < self.helping:
            more = self.order[start : min(start + max(budget - self.counts[-1], start), self.helping)]
            counts = list(map(self.moves.copies.__getitem__, more))
            for place, move in enumerate(more if self.room else ()):
                if (group := self.moves.groups[move]) in self.room:
                    counts[place] = min(counts[place], self.room[group])
                    self.room[group] -= counts[place]
            gains = map(operator.mul, counts, map(self.gains.__getitem__, more))
            self.counts[-1:] = accumulate(counts, initial=self.counts[-1])
            self.sums[-1:] = accumulate(gains, initial=self.sums[-1])
        return min(budget, self.counts[-1])

    def last_gain(self, budget: int) -> int:
        """The least gain that a budget of 1 or more takes, or 0 if it cannot all be used."""
        if self.climb(budget) < budget:
            return 0
        return self.side * self.gains[self.order[bisect_left(self.counts, budget) - 1]]

    def total(self, budget: int) -> int:
        if (budget := self.climb(budget)) == 0:
            return 0
        rung = bisect_left(self.counts, budget)
        return self.side * self.sums[rung] - (self.counts[rung] - budget) * self.last_gain(budget)


def ladders_of(moves: Moves, products: Sequence[int]) -> dict[int, Ladder]:
    """For falls (-1) and rises (1), where a move gains its step times its row's entry of `products`."""
    gains = list(map(operator.mul, moves.steps, map(products.__getitem__, moves.rows)))
    order = sorted(range(len(gains)), key=gains.__getitem__)
    return {-1: Ladder(moves, gains, order, -1), 1: Ladder(moves, gains, order[::-1], 1)}
