"""The largest gains of one decision, exactly.

Floats with a proved error put almost all the moves in order. Only the few near a cut are evaluated one by one;
the rest enter through a single sum of rows.
"""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from verifier.core.arithmetic.ball import within_limit
from verifier.core.arithmetic.exact import nearest_float
from verifier.core.arithmetic.integers import ExactVector, Integers, multiply, product
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.bounds import NEVER
from verifier.core.ridge.labels.gain_errors import gain_gap
from verifier.core.ridge.labels.moves import LabelMoves, Moves
from verifier.core.rules import RISE, Margin


@dataclass(frozen=True)
class Choice:
    """Merged moves, and how many of each are taken."""

    moves: Indices
    counts: Indices


def rank(moves: Moves, solution: ExactVector) -> tuple[Ranking, Ranking]:
    """The rankings of the fall and of the rise, for a scaled exact solution."""
    rows, scales = moves.fit.exact.rows.numerators, moves.fit.exact.rows.denominators
    approx, gap = np.zeros(len(moves)), np.inf  # with no guide, every move is near the cut
    if moves.fit_floats:
        try:
            tops = zip(solution.numerators.tolist(), scales, strict=True)
            rounded = np.array([top * scale / solution.denominator for top, scale in tops])
        except OverflowError:
            rounded = np.array([np.inf])
        if within_limit(rounded):
            approx, gap = moves.vectors @ rounded, gain_gap(moves.column_maxima, rounded)
    fall, rise = (Ranking(moves, rows, solution, side, approx, gap) for side in range(2))
    return fall, rise


class Ranking:
    """The gains towards one side, under the group caps. Equal gains go by the order of the moves."""

    def __init__(
        self, moves: LabelMoves, rows: Integers, solution: ExactVector, side: int, approx: Floats, gap: float
    ) -> None:
        """A move gains its step, times its weight, times the product of its one of `rows` with the solution."""
        sign = 1 if side == RISE else -1
        self._moves, self._rows = moves, rows
        self._solution = ExactVector(solution.numerators.astype(object) * sign, solution.denominator)
        self._approx, self._gap = sign * approx, gap
        self._totals = {0: Fraction(0)}
        self._known: dict[int, int] = {}
        candidates = np.flatnonzero(self._approx >= -gap if solution.numerators.any() else np.zeros_like(approx))
        counts = self._moves.counts
        if len(self._moves.caps):
            counts, start = np.zeros_like(counts), 0
            for end, cap in self._moves.caps.tolist():
                members = self._descending(candidates[(candidates >= start) & (candidates < end)])
                allowed = self._largest(Choice(members, self._moves.counts[members]), cap)
                counts[allowed.moves], start = allowed.counts, end
            candidates = np.flatnonzero(counts)
        order = self._descending(candidates)
        self._pool = Choice(order, counts[order])
        self._size = int(self._pool.counts.sum())

    def total(self, budget: int) -> Fraction:
        """The sum of the at most `budget` largest positive gains (L1)."""
        budget = min(budget, self._size)
        if budget not in self._totals:
            chosen, factors = self._largest(self._pool, budget), self._moves.exact_factors
            taken = multiply(factors.numerators[chosen.moves], chosen.counts)
            rows = product(taken, self._rows[self._moves.rows[chosen.moves]])
            self._totals[budget] = ExactVector(rows, factors.denominator).dot(self._solution)
        return self._totals[budget]

    def fewest(self, margin: Margin) -> int:
        """The smallest budget, from 1, whose total crosses the margin; NEVER if none does."""
        if margin.crossed_by(Fraction(0)):
            return 1
        guess = self._approx_fewest(nearest_float(margin.size))
        low, high = 1, self._size + 1
        if margin.crossed_by(self.total(guess - 1)):
            high = guess - 1
        elif guess > self._size:
            return NEVER
        elif margin.crossed_by(self.total(guess)):
            return guess
        else:
            low = guess + 1
        found = low + bisect_left(range(low, high), True, key=lambda budget: margin.crossed_by(self.total(budget)))
        return found if found <= self._size else NEVER

    def choice(self, budget: int) -> Choice:
        """The moves behind `total(budget)`, largest gain first."""
        chosen = self._largest(self._pool, min(budget, self._size))
        return self._in_exact_order(chosen)

    def gains(self, moves: Indices) -> ExactVector:
        denominator = self._moves.exact_factors.denominator * self._solution.denominator
        return ExactVector(np.array(self._numerators(moves), dtype=object), denominator)

    def _approx_fewest(self, margin: float) -> int:
        gains = np.maximum(self._approx[self._pool.moves], 0)
        sums = np.cumsum(gains * self._pool.counts)
        place = int(np.searchsorted(sums, margin, side="right"))
        if place == len(sums):
            return self._size + 1
        within = (margin - (sums[place - 1] if place else 0.0)) / gains[place]
        return int(self._pool.counts[:place].sum()) + min(int(within) + 1, int(self._pool.counts[place]))

    def _descending(self, moves: Indices) -> Indices:
        return moves[np.argsort(-self._approx[moves])]

    def _largest(self, pool: Choice, budget: int) -> Choice:
        """The true largest positive gains of a pool that is in computed order (L16)."""
        if budget == 0 or len(pool.moves) == 0:
            return Choice(pool.moves[:0], pool.counts[:0])
        negated = -self._approx[pool.moves]
        place = int(np.searchsorted(np.cumsum(pool.counts), budget))
        cut = max(-negated[place], 0.0) if place < len(negated) else 0.0
        # No gain, and so no order statistic, is off by half the gap: those beyond it are surely in or surely out.
        start = int(np.searchsorted(negated, -(cut + self._gap), side="left"))
        end = int(np.searchsorted(negated, -(cut - self._gap), side="right"))
        near = self._in_exact_order(Choice(pool.moves[start:end], pool.counts[start:end]))
        room = budget - pool.counts[:start].sum() - (np.cumsum(near.counts) - near.counts)
        counts = np.concatenate([pool.counts[:start], np.minimum(near.counts, room)[room > 0]])
        return Choice(np.concatenate([pool.moves[:start], near.moves[room > 0]]), counts)

    def _in_exact_order(self, choice: Choice) -> Choice:
        """Without the moves that gain nothing."""
        keyed = zip(self._numerators(choice.moves), choice.moves.tolist(), range(len(choice.moves)), strict=True)
        order = [place for _, _, place in sorted((-gain, move, place) for gain, move, place in keyed if gain > 0)]
        return Choice(choice.moves[order], choice.counts[order])

    def _numerators(self, moves: Indices) -> list[int]:
        wanted: list[int] = moves.tolist()
        if new := [move for move in wanted if move not in self._known]:
            products: Integers = product(self._rows[self._moves.rows[new]], self._solution.numerators)
            gains = multiply(products, self._moves.exact_factors.numerators[new])
            self._known.update(zip(new, gains.tolist(), strict=True))
        return [self._known[move] for move in wanted]
