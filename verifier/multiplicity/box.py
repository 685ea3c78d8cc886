"""The box: each coefficient's own range, and from those an outer range for any score.

The ends of the coefficients' ranges are not reached together, so a failed test proves nothing. Only the basis
columns have a range; the other coefficients are fixed at zero.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from numba import float64
from numpy.typing import NDArray

from verifier.arithmetic.ball import Ball, Floats
from verifier.arithmetic.gains import box_error_weights
from verifier.multiplicity.compiled import array, kernel
from verifier.multiplicity.exact_greedy import ExactGreedy
from verifier.multiplicity.greedy import FloatGreedy
from verifier.multiplicity.outcome import NEVER, Finding, Outcome
from verifier.multiplicity.queries import Queries
from verifier.multiplicity.question import EnclosedFit, Question
from verifier.multiplicity.rules import FALL, NO_DECISION, RISE
from verifier.tables.numbers import Numbers

_BLOCK = 32_768
_MOST_REFINED_COLUMNS = 100
"""An exact box solves one system a column. Past this, that is not worth the last digits of an outer range."""


class FloatBox:
    """The counterpart of FloatGreedy."""

    block_size = _BLOCK

    def __init__(self, question: Question, fit: EnclosedFit, *, guaranteed: bool) -> None:
        system, greedy = question.system, FloatGreedy(question, fit)
        units = Queries.of_design(Numbers(np.eye(system.width)[system.basis]), intercept=system.intercept)
        self._question = question
        self._table = np.zeros((4, system.width))  # coefficient, fall, rise, error weight
        self._error_floor = 0.0
        self._scale = question.label_scale if len(system.basis) <= _MOST_REFINED_COLUMNS else np.inf
        if guaranteed:
            enclosed, enclosed_movements = greedy.enclose_movements(units)
            self._table[3, system.basis], self._error_floor = box_error_weights(enclosed, enclosed_movements)
            coefficients, movements = enclosed.mid, enclosed_movements.mid
        else:
            coefficients, movements = greedy.approx_movements(units)
        self._table[:3, system.basis] = np.vstack([coefficients, movements.T])

    def approximate(self, queries: Queries, outcome: Outcome) -> None:
        scores, movements, _ = self._products(queries)
        outcome.record_approx_range(scores, movements)
        margins = self._question.rule.enclose_margins(Ball.exact(scores))
        size, inclusive = margins.size.mid[:, None], margins.inclusive[:, None]
        holds = (movements < size) | (~inclusive & (movements == size)) | ~margins.applies
        self._record(outcome, np.isfinite(scores), margins.decision, holds[:, FALL] & holds[:, RISE])

    def enclose(self, queries: Queries, outcome: Outcome) -> NDArray[np.bool_]:
        mid, movements_mid, errors = self._products(queries)
        errors += self._error_floor
        scores, movements = Ball(mid, errors), Ball(movements_mid, np.broadcast_to(errors[:, None], (len(mid), 2)))
        narrow = outcome.record_range(scores, movements, self._scale)
        margins = self._question.rule.enclose_margins(scores)
        fall, rise = (movements_mid[:, side] * margins.applies[:, side] for side in (FALL, RISE))
        adverse, margin_lower = Ball(np.maximum(fall, rise), errors), margins.size.lower()
        decided = ((margin_lower > 0) | (margins.decision == NO_DECISION)) & np.isfinite(outcome.score)
        holds = adverse.upper() < margin_lower
        self._record(outcome, decided, margins.decision, holds)
        return np.asarray(narrow & decided & (holds | (adverse.lower() > margins.size.upper())))

    def _record(
        self, outcome: Outcome, decided: NDArray[np.bool_], decision: NDArray[np.int16], holds: NDArray[np.bool_]
    ) -> None:
        outcome.decision[:] = decision
        outcome.least[:] = 1 + holds * self._question.budget
        if not decided.all():
            outcome.decision[~decided], outcome.least[~decided] = NO_DECISION, 0

    def _products(self, queries: Queries) -> tuple[Floats, Floats, Floats]:
        """Each row's score, its fall and rise (rows × sides), and its error."""
        found = np.zeros((4, len(queries)))
        skipped = 0
        if queries.constant is not None:
            np.multiply(self._table[:, :1], queries.constant, out=found)  # the constant is 0 or 1
            skipped = 1
        _add_products(queries.features.values, np.ascontiguousarray(self._table[:, skipped:]), found)
        return found[0], found[1:3].T, found[3]


@kernel(array(float64, 2), array(float64, 2), array(float64, 2, writable=True), any_order=True)
def _add_products(rows: Floats, table: Floats, found: Floats) -> None:
    for i in range(len(rows)):
        score, fall, rise, error = 0.0, 0.0, 0.0, 0.0
        for j in range(rows.shape[1]):
            entry, down, up = rows[i, j], table[1, j], table[2, j]
            size = abs(entry)
            score += entry * table[0, j]
            fall += size * (down if entry > 0 else up)
            rise += size * (up if entry > 0 else down)
            error += size * table[3, j]
        found[0, i] += score
        found[1, i] += fall
        found[2, i] += rise
        found[3, i] += error


class ExactBox:
    """The counterpart of ExactGreedy. A coefficient is worked out when a decision first needs it."""

    def __init__(self, question: Question, precision: int | None = None) -> None:
        self._question, self._greedy = question, ExactGreedy(question, precision)
        self._ranges: dict[int, tuple[Fraction, Fraction, Fraction, Fraction]] = {}

    def findings(self, queries: Queries) -> Iterator[Finding | None]:
        sides = self._question.system.on_basis(queries)
        needed = np.flatnonzero(sides.values.any(axis=0))
        units = Numbers(np.eye(sides.values.shape[1])[needed])
        budget = self._question.budget
        for column, analysis in zip(needed.tolist(), self._greedy.analyses(units), strict=True):
            if analysis is None:
                yield from [None] * len(queries)
                return
            fall, rise = (ranking.total(budget) for ranking in analysis.rankings)
            self._ranges[column] = analysis.score, fall, rise, analysis.slack
        for row in range(len(queries)):
            exact = None if sides.fractions is None else sides.fractions[row]
            yield self._judge(list(Numbers(sides.values[row], exact).as_fractions()))

    def _judge(self, side: list[Fraction]) -> Finding:
        score = fall = rise = slack = Fraction(0)
        for column, entry in enumerate(side):
            if entry:
                coefficient, down, up, error = self._ranges[column]
                score += entry * coefficient
                fall += abs(entry) * (down if entry > 0 else up)
                rise += abs(entry) * (up if entry > 0 else down)
                slack += abs(entry) * error
        rule, lower, upper = self._question.rule, score - fall - slack, score + rise + slack
        if rule.decide(score - slack) != rule.decide(score + slack):
            return Finding(score, lower, upper, NO_DECISION, 0, NEVER)
        holds = not any(margin.crossed_by((fall, rise)[margin.side] + slack) for margin in rule.margins(score))
        return Finding(score, lower, upper, rule.decide(score), 1 + holds * self._question.budget, NEVER)
