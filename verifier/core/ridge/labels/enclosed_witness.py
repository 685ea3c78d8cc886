"""Witnesses from gains computed in float64, which spares wide data an exact solve (L20)."""

from fractions import Fraction

import numpy as np

from verifier.core.arithmetic.ball import Ball, above
from verifier.core.arithmetic.integers import ExactVector
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.bounds import NEVER, Bounds
from verifier.core.queries import Queries
from verifier.core.ridge.labels.gain_errors import TopSumError
from verifier.core.ridge.labels.greedy import FloatGreedy
from verifier.core.ridge.labels.moves import Moves
from verifier.core.ridge.labels.ranking import Choice
from verifier.core.ridge.labels.solver import LabelSolver
from verifier.core.ridge.labels.witness import Candidate
from verifier.core.rules import FALL, RISE, Margin, Rule
from verifier.core.solver import End


class EnclosedWitnessSolver(LabelSolver):
    """Solves exactly for a witness only where rounding leaves it in doubt."""

    def candidates(self, query: Queries, rule: Rule, end: End | None, *, negated: bool = False) -> list[Candidate]:
        if self.method.encloses and (greedy := self.float_greedy) is not None:
            with np.errstate(all="ignore"):
                found = enclosed_candidates(greedy, self.moves, query, rule, end, negated=negated)
            if found is not None:
                return found
        return super().candidates(query, rule, end, negated=negated)


class ComputedRanking:
    """The gains towards one side, under the group caps. Those within `gap` go by the order of the moves, as ties do."""

    def __init__(self, moves: Moves, gains: Floats, gap: float) -> None:
        positive = np.flatnonzero(gains > 0)
        order = positive[np.argsort(-gains[positive])]
        self._has_clear_end = np.count_nonzero(gains >= -gap) == len(order)
        self._computed, self._apart = gains, -np.diff(gains[order], append=0.0) > gap
        self._order = order = order[np.lexsort((order, np.cumsum(self._apart) - self._apart))]
        self._counts, groups = moves.counts[order], np.searchsorted(moves.caps[:, 0], order, side="right")
        for group, cap in enumerate(moves.caps[:, 1].tolist()):
            self._counts[groups == group] = _first(self._counts[groups == group], cap)

    def choice(self, budget: int) -> Choice:
        counts = _first(self._counts, budget)
        return Choice(self._order[counts > 0], counts[counts > 0])

    def gains(self, moves: Indices) -> ExactVector:
        return ExactVector.of(self._computed[moves])

    def total_lower(self, budget: int, error: TopSumError) -> float:  # L20
        """At most what the choice truly gains."""
        choice = self.choice(budget)
        total = Ball.exact(self._computed[choice.moves]) @ Ball.exact(choice.counts)
        return float(total.widened(error.enclose(np.zeros(1), budget).radius).lower().item())

    def is_true_order(self, budget: int) -> bool:
        last = np.searchsorted(np.cumsum(self._counts), budget)
        return bool(self._apart[: last + 1].all() and (last < len(self._order) or self._has_clear_end))


def enclosed_candidates(
    greedy: FloatGreedy, moves: Moves, query: Queries, rule: Rule, end: End | None, *, negated: bool
) -> list[Candidate] | None:  # L20
    """Like `candidates`, or None if rounding leaves the witness in doubt."""
    bounds = Bounds.unknown(1)
    if not greedy.enclose(query, rule, bounds)[0]:
        return None
    if (count := int(bounds.fewest_upper[0])) == NEVER and end is None:
        return []
    solutions, scores = greedy.scores.of(query, closely=True)
    error, margins = greedy.sum_error(solutions), rule.at(query).enclose_margins(scores)
    rises = (moves.fit.rows.values @ solutions.approx[0])[moves.rows] * moves.factors
    gap = float(above(3 * error.enclose(np.zeros(1), 1).radius.item()))
    if end is not None:
        ranking = ComputedRanking(moves, -rises if (end == "lower") != negated else rises, gap)
        lowest = Fraction(-bounds.upper[0] if negated else bounds.lower[0])
        found = Candidate(lowest, moves, ranking, moves.budget, None, Fraction(bounds.rounding[0]))
        return [found] if ranking.is_true_order(moves.budget) else None
    for side, size in zip((FALL, RISE), np.broadcast_to(margins.by_side.upper()[0], 2), strict=True):
        ranking = ComputedRanking(moves, -rises if side == FALL else rises, gap)
        if margins.applies[0, side] and margins.decided()[0] and ranking.total_lower(count, error) > size:
            padded = Fraction(size) + Fraction(error.enclose(np.array([2 * size]), count).radius.item())
            return [Candidate(count, moves, ranking, count, Margin(side, padded, False))]
    return None


def _first(counts: Indices, most: int) -> Indices:
    """How many of each are among the first `most`."""
    return np.asarray(np.clip(min(most, counts.sum()) - (np.cumsum(counts) - counts), 0, counts))
