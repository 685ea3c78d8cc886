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
        self.order, self.gains, self.side = order, gains, side
        helping = self.down_to(1)
        counts = list(map(moves.copies.__getitem__, helping))
        room = dict(moves.caps)
        for place, move in enumerate(helping if room else ()):
            if (group := moves.groups[move]) in room:
                counts[place] = min(counts[place], room[group])
                room[group] -= counts[place]
        self.counts = [0, *accumulate(counts)]
        self.sums = [0, *accumulate(map(operator.mul, counts, map(gains.__getitem__, helping)))]

    def down_to(self, least: int) -> list[int]:
        """The moves that gain at least so much."""
        return self.order[: bisect_left(self.order, True, key=lambda move: self.side * self.gains[move] < least)]

    def last_gain(self, budget: int) -> int:
        """The least gain that a budget of 1 or more takes, or 0 if it cannot all be used."""
        if budget > self.counts[-1]:
            return 0
        return self.side * self.gains[self.order[bisect_left(self.counts, budget) - 1]]

    def total(self, budget: int) -> int:
        if (budget := min(budget, self.counts[-1])) == 0:
            return 0
        rung = bisect_left(self.counts, budget)
        return self.side * self.sums[rung] - (self.counts[rung] - budget) * self.last_gain(budget)


def ladders_of(moves: Moves, products: Sequence[int]) -> dict[int, Ladder]:
    """For falls (-1) and rises (1), where a move gains its step times its row's entry of `products`."""
    gains = list(map(operator.mul, moves.steps, map(products.__getitem__, moves.rows)))
    order = sorted(range(len(gains)), key=gains.__getitem__)
    return {-1: Ladder(moves, gains, order, -1), 1: Ladder(moves, gains, order[::-1], 1)}
