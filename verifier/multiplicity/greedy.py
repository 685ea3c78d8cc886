"""The greedy algorithm in float64: plain, or with every rounding enclosed."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from verifier.arithmetic.ball import LIMIT, Ball, Floats
from verifier.arithmetic.gains import TopSumError
from verifier.arithmetic.solver import enclose_scores
from verifier.multiplicity.kernel import BUDGET_SUM, HELD, HELD_SUM, NEXT_GAIN
from verifier.multiplicity.outcome import NEVER, Outcome
from verifier.multiplicity.queries import Queries
from verifier.multiplicity.question import EnclosedFit, Question
from verifier.multiplicity.rules import NO_DECISION, Margins
from verifier.multiplicity.selection import Selector

_BLOCK_WORK = 2_000_000_000  # multiplications in a block of decisions: about a tenth of a second


@dataclass(frozen=True)
class _Enclosed:
    scores: Ball
    margins: Margins
    selection: Floats
    error: TopSumError
    movements: Ball


class FloatGreedy:
    """Fills outcomes for blocks of decisions. Several threads may share one."""

    def __init__(self, question: Question, fit: EnclosedFit) -> None:
        self._question, self._fit = question, fit
        self._selector = Selector(question.moves)
        self._reach = question.moves.reach
        self._movable = int(question.moves.counts.sum())
        width = len(question.system.basis)
        self.block_size = int(np.clip(_BLOCK_WORK // ((len(question.moves) + 8 * width + 1) * (width + 20)), 256, 2048))

    def approximate(self, queries: Queries, outcome: Outcome) -> None:
        """No guarantee: whatever the floats say."""
        scores, margins, selection = self._approx_selection(queries)
        outcome.record_approx_range(scores, selection[..., BUDGET_SUM])
        crossed = margins.applies & (selection[..., NEXT_GAIN] > 0)
        fewest = np.where(crossed, selection[..., HELD].astype(np.int64) + 1, NEVER).min(axis=1)
        known = np.isfinite(scores)
        outcome.decision[:] = np.where(known, margins.decision, NO_DECISION)
        outcome.least[:], outcome.most[:] = np.where(known, fewest, 0), np.where(known, fewest, NEVER)

    def approx_movements(self, queries: Queries) -> tuple[Floats, Floats]:
        """Scores, and how far each can fall and rise, with no guarantee."""
        scores, _, selection = self._approx_selection(queries)
        return scores, selection[..., BUDGET_SUM]

    def enclose_movements(self, queries: Queries) -> tuple[Ball, Ball]:
        """Scores, and how far each can fall and rise."""
        found = self._enclosed_selection(queries)
        return found.scores, found.movements

    def enclose(self, queries: Queries, outcome: Outcome) -> NDArray[np.bool_]:
        """Record what enclosures prove. Returns where exact arithmetic would have nothing to add.

        Every test is strict, so a tie is never decided here.
        """
        found, budget = self._enclosed_selection(queries), self._question.budget
        narrow = outcome.record_range(found.scores, found.movements, self._question.label_scale)
        margin_lower, margin_upper = found.margins.size.lower()[:, None], found.margins.size.upper()[:, None]
        held, held_sum, next_gain = (found.selection[..., field] for field in (HELD, HELD_SUM, NEXT_GAIN))
        more = next_gain > 0
        proposed = np.where(more, held.astype(np.int64) + 1, NEVER)
        # With no computed gain left, rounding may still hide one in any move.
        holds = found.error.enclose(held_sum, np.where(more, held, self._movable)).upper() < margin_lower
        breaks = found.error.enclose(held_sum + next_gain, held + 1).lower() > margin_upper
        least, most = np.where(holds, proposed, 1), np.where(breaks, proposed, NEVER)
        least = np.where(found.movements.upper() < margin_lower, np.maximum(least, budget + 1), least)
        most = np.where(found.movements.lower() > margin_upper, np.minimum(most, budget), most)
        decided = (margin_lower[:, 0] > 0) | (found.margins.decision == NO_DECISION)
        decided &= np.isfinite(outcome.score)
        outcome.decision[:] = np.where(decided, found.margins.decision, NO_DECISION)
        outcome.least[:] = np.where(decided, np.where(found.margins.applies, least, NEVER).min(axis=1), 0)
        outcome.most[:] = np.where(decided, np.where(found.margins.applies, most, NEVER).min(axis=1), NEVER)
        return np.asarray(narrow & (outcome.least == outcome.most))

    def _enclosed_selection(self, queries: Queries) -> _Enclosed:
        question, fit = self._question, self._fit
        solutions = fit.enclosure.solver.solve(Ball.rounded(question.system.on_basis(queries).values))
        scores = enclose_scores(solutions, fit.moments, fit.coefficients)
        margins = question.rule.enclose_margins(scores)
        selection = self._select(solutions.approx, margins.size.mid, margins)
        error = TopSumError.of(solutions, fit.enclosure.norms_upper, self._reach)
        movements = error.enclose(selection[..., BUDGET_SUM], min(question.budget, self._movable))
        return _Enclosed(scores, margins, selection, error, movements)

    def _approx_selection(self, queries: Queries) -> tuple[Floats, Margins, Floats]:
        solutions = self._fit.enclosure.solver.approx_solve(self._question.system.on_basis(queries).values)
        overflowing = ~(np.abs(solutions).sum(axis=1) <= LIMIT)
        solutions[overflowing] = 0
        scores = np.where(overflowing, np.nan, solutions @ self._fit.moments.mid)
        margins = self._question.rule.enclose_margins(Ball.exact(scores))
        sizes = np.where(margins.inclusive, np.nextafter(margins.size.mid, 0), margins.size.mid)
        return scores, margins, self._select(solutions, sizes, margins)

    def _select(self, solutions: Floats, sizes: Floats, margins: Margins) -> Floats:
        # The kernel takes an infinite margin as "not asked", so one that is asked must stay finite.
        asked = np.fmin(sizes, np.finfo(np.float64).max)[:, None]
        return self._selector.select(solutions, self._question.budget, np.where(margins.applies, asked, np.inf))
