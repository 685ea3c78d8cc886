"""The greedy algorithm in float64, with every rounding enclosed."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.inverse import Solutions
from verifier.core.arithmetic.numbers import Floats, Mask
from verifier.core.bounds import NEVER, Bounds
from verifier.core.queries import Queries
from verifier.core.ridge.labels.gain_errors import TopSumError
from verifier.core.ridge.labels.moves import LabelMoves, Moves
from verifier.core.ridge.labels.selection import Selector
from verifier.core.ridge.labels.top_sums import BUDGET_SUM, HELD, HELD_SUM, NEXT_GAIN
from verifier.core.ridge.scores import EnclosedScores
from verifier.core.rules import Margins, Rule

_BLOCK_WORK = 2_000_000_000  # multiplications in a block of decisions: about a tenth of a second


@dataclass(frozen=True)
class EnclosedSums:
    scores: Ball
    margins: Margins
    selection: Floats
    error: TopSumError
    movements: Ball
    """How far each score can fall and rise."""


class EnclosingGreedy(ABC):
    """Fills the bounds of blocks of decisions. Several threads may share one."""

    def __init__(self, moves: LabelMoves, label_scale: float) -> None:
        self.budget, self.label_scale, self._movable = moves.budget, label_scale, int(moves.counts.sum())

    @abstractmethod
    def enclose_sums(self, queries: Queries, rule: Rule) -> EnclosedSums: ...  # L10

    def enclose(self, queries: Queries, rule: Rule, bounds: Bounds) -> Mask:  # L12
        """Record what enclosures prove. Returns where exact arithmetic would have nothing to add."""
        narrow = self.record(self.enclose_sums(queries, rule), bounds)
        return np.asarray(narrow & (bounds.fewest_lower == bounds.fewest_upper))

    def sums(self, scores: Ball, margins: Margins, selection: Floats, error: TopSumError) -> EnclosedSums:  # L10
        movements = error.enclose(selection[..., BUDGET_SUM], min(self.budget, self._movable))
        return EnclosedSums(scores, margins, selection, error, movements)

    def record(self, found: EnclosedSums, bounds: Bounds) -> Mask:  # L12
        """Returns where the ranges are narrow. Every test is strict, so a tie is never decided here."""
        narrow = bounds.record_range(found.scores, found.movements, self.label_scale)
        margin_lower, margin_upper = found.margins.by_side.lower(), found.margins.by_side.upper()
        held, held_sum, next_gain = (found.selection[..., field] for field in (HELD, HELD_SUM, NEXT_GAIN))
        more = next_gain > 0
        proposed = np.where(more, held.astype(np.int64) + 1, NEVER)
        # With no computed gain left, rounding may still hide one in any move.
        holds = found.error.enclose(held_sum, np.where(more, held, self._movable)).upper() < margin_lower
        breaks = found.error.enclose(held_sum + next_gain, held + 1).lower() > margin_upper
        least, most = np.where(holds, proposed, 1), np.where(breaks, proposed, NEVER)
        least = np.where(found.movements.upper() < margin_lower, np.maximum(least, self.budget + 1), least)
        most = np.where(found.movements.lower() > margin_upper, np.minimum(most, self.budget), most)
        bounds.decision[:] = found.margins.decision
        bounds.fewest_lower[:] = np.where(found.margins.applies, least, NEVER).min(axis=1)
        bounds.fewest_upper[:] = np.where(found.margins.applies, most, NEVER).min(axis=1)
        bounds.withdraw(~(found.margins.decided() & np.isfinite(bounds.score)))
        return narrow


class FloatGreedy(EnclosingGreedy):
    def __init__(
        self, scores: EnclosedScores, moves: Moves, label_scale: float, selector: Selector | None = None
    ) -> None:
        super().__init__(moves, label_scale)
        self.scores, self._selector, self._reach = scores, selector or Selector(moves), moves.reach
        width = len(moves.fit.basis)
        self.block_size = int(np.clip(_BLOCK_WORK // ((len(moves) + 8 * width + 1) * (width + 20)), 256, 2048))

    def enclose(self, queries: Queries, rule: Rule, bounds: Bounds) -> Mask:  # L19
        """What stays open gets a second try with closer error bounds."""
        settled = super().enclose(queries, rule, bounds)
        if len(again := np.flatnonzero(~settled)):
            closer = bounds[again]
            narrow = self.record(self.enclose_sums(queries[again], rule, closely=True), closer)
            settled[again] = narrow & (closer.fewest_lower == closer.fewest_upper)
            bounds[again[settled[again]]] = closer[settled[again]]
        return settled

    def enclose_sums(self, queries: Queries, rule: Rule, *, closely: bool = False) -> EnclosedSums:  # L10
        solutions, scores = self.scores.of(queries, closely=closely)
        margins = rule.at(queries).enclose_margins(scores)
        selection = self.select(solutions.approx, margins.by_side.mid, margins)
        return self.sums(scores, margins, selection, self.sum_error(solutions))

    def sum_error(self, solutions: Solutions) -> TopSumError:
        return TopSumError.of(solutions, self.scores.enclosure.norms_upper, self._reach)

    def select(self, solutions: Floats, sizes: Floats, margins: Margins) -> Floats:
        # The selector takes an infinite margin as "not asked", so one that is asked must stay finite.
        asked = np.fmin(sizes, np.finfo(np.float64).max)
        return self._selector.select(solutions, self.budget, np.where(margins.applies, asked, np.inf))
