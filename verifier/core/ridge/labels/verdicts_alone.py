"""Verdicts without the count of errors. Only a decision near its limit takes a pass over the rows (L24)."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.numbers import Floats, Mask
from verifier.core.bounds import NEVER, Bounds
from verifier.core.changes import Changes
from verifier.core.queries import Queries
from verifier.core.ridge.labels.enclosed_witness import EnclosedWitnessSolver
from verifier.core.ridge.labels.greedy import FloatGreedy
from verifier.core.ridge.labels.moves import Moves
from verifier.core.ridge.labels.sketch import Ceiling, Shifts
from verifier.core.ridge.labels.solver import FloatEngine, retry_open
from verifier.core.rules import Margins, Rule
from verifier.core.solver import End


class VerdictSolver(EnclosedWitnessSolver):
    @cached_property
    def float_engine(self) -> FloatEngine | None:
        return self.float_greedy and FloatVerdicts(self.float_greedy, self.moves)

    def witness(self, query: Queries, rule: Rule, known: Bounds, end: End | None) -> Changes | None:
        """The count is worked out first, so the witness is the smallest, and may be below `fewest_upper`."""
        counted = self.blank(1)
        if self.float_greedy is None or not self.float_greedy.enclose(query, rule, counted)[0]:
            counted = self._in_fractions(query, rule, lambda _: None) if self.method.arithmetic == "auto" else counted
        return super().witness(query, rule, counted, end) if known.fewest_lower[0] else None


class FloatVerdicts:
    """The counterpart of FloatGreedy."""

    def __init__(self, greedy: FloatGreedy, moves: Moves) -> None:
        enclosure, self._greedy, self.block_size = greedy.scores.enclosure, greedy, 2 * greedy.block_size
        self._ceiling, self._shifts = Ceiling(moves, enclosure), Shifts(moves, enclosure)

    def enclose(self, queries: Queries, rule: Rule, bounds: Bounds) -> Mask:  # L24
        settled = self._by_summaries(queries, rule, bounds)
        for dearer in (self._by_a_pass, self._greedy.enclose):
            retry_open(dearer, queries, rule, bounds, settled)
        return settled

    def _by_summaries(self, queries: Queries, rule: Rule, bounds: Bounds) -> Mask:
        solutions, scores = self._greedy.scores.of(queries)
        error, vectors = self._greedy.sum_error(solutions), self._greedy.scores.fit.on_basis(queries).values
        most = np.repeat(self._ceiling.upper(Ball.rounded(vectors), solutions, error)[:, None], 2, axis=1)
        margins = rule.at(queries).enclose_margins(scores)
        return self._record(scores, margins, self._shifts.lower(solutions, error), Ball.exact(most), bounds)

    def _by_a_pass(self, queries: Queries, rule: Rule, bounds: Bounds) -> Mask:
        solutions, scores = self._greedy.scores.of(queries)
        margins = rule.at(queries).enclose_margins(scores)
        unasked = replace(margins, applies=np.zeros_like(margins.applies))
        selection = self._greedy.select(solutions.approx, margins.by_side.mid, unasked)
        movements = self._greedy.sums(scores, unasked, selection, self._greedy.sum_error(solutions)).movements
        return self._record(scores, margins, movements.lower(), movements, bounds)

    def _record(self, scores: Ball, margins: Margins, least: Floats, most: Ball, bounds: Bounds) -> Mask:  # L24
        """Each score can move by `least`, and by no more than `most`. Returns where that gives a verdict."""
        narrow, budget = bounds.record_range(scores, most, self._greedy.label_scale), self._greedy.budget
        holds = ((most.upper() < margins.by_side.lower()) | ~margins.applies).all(axis=1)
        breaks = ((least > margins.by_side.upper()) & margins.applies).any(axis=1)
        bounds.decision[:], bounds.fewest_lower[:] = margins.decision, 1 + holds * budget
        bounds.fewest_upper[:] = np.where(breaks, budget, NEVER)
        bounds.withdraw(undecided := ~(margins.decided() & np.isfinite(bounds.score)))
        return np.asarray(narrow & ~undecided & (holds | breaks))
