"""The box: each coefficient's own range, and from those an outer range for any score.

The ends of the coefficients' ranges are not reached together, so a failed test proves nothing. Only the basis
columns have a range; the other coefficients are fixed at zero.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property

import numpy as np
from numba import float64

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.numbers import Floats, Mask, Numbers, take
from verifier.core.bounds import NEVER, Bounds, ExactBounds, Obstacle
from verifier.core.compiled import array, compiled
from verifier.core.queries import Queries
from verifier.core.ridge.fit import RidgeFit
from verifier.core.ridge.labels.enclosed_witness import EnclosedWitnessSolver
from verifier.core.ridge.labels.exact_greedy import ExactGreedy
from verifier.core.ridge.labels.gain_errors import box_error_weights
from verifier.core.ridge.labels.greedy import FloatGreedy
from verifier.core.ridge.labels.solver import FloatEngine
from verifier.core.rules import FALL, NO_DECISION, RISE, Rule
from verifier.parallel import Advance

_BLOCK = 65_536
_MOST_REFINED_COLUMNS = 100
"""An exact box solves one system a column. Past this, that is not worth the last digits of an outer range."""


class BoxSolver(EnclosedWitnessSolver):
    def bound(self, queries: Queries, rule: Rule, advance: Advance) -> Bounds:
        bounds = super().bound(queries, rule, advance)
        bounds.obstacle[:] = Obstacle.WIDE_BOX
        return bounds

    @cached_property
    def float_engine(self) -> FloatEngine | None:
        return self.float_greedy and FloatBox(self.float_greedy)

    def exact_bounds(self, greedy: ExactGreedy, queries: Queries, rule: Rule) -> Iterator[ExactBounds | None]:
        return ExactBox(greedy).bound(queries, rule)


class FloatBox:
    """The counterpart of FloatGreedy."""

    block_size = _BLOCK

    def __init__(self, greedy: FloatGreedy) -> None:
        fit, self._budget = greedy.scores.fit, greedy.budget
        self._scale = box_scale(fit, greedy.label_scale)
        found = greedy.enclose_sums(coefficient_queries(fit), Rule("epsilon"))
        weights, self._error_floor = box_error_weights(found.scores, found.movements)
        self._by_coefficient = np.zeros((4, fit.width))
        self._by_coefficient[:, fit.basis] = np.vstack([found.scores.mid, found.movements.mid.T, weights])

    def enclose(self, queries: Queries, rule: Rule, bounds: Bounds) -> Mask:  # L13, L14
        mid, movements_mid, errors = box_products(self._by_coefficient, queries)
        scores = Ball(mid, errors + self._error_floor)
        return record_box(scores, movements_mid, rule.at(queries), self._budget, self._scale, bounds)


def box_scale(fit: RidgeFit, label_scale: float) -> float:
    return label_scale if len(fit.basis) <= _MOST_REFINED_COLUMNS else np.inf


def record_box(scores: Ball, movements: Floats, rule: Rule, budget: int, scale: float, bounds: Bounds) -> Mask:  # L14
    """The scores' radii cover the movements too. Returns where exact arithmetic would have nothing to add."""
    narrow = bounds.record_range(
        scores, Ball(movements, np.broadcast_to(scores.radius[:, None], movements.shape)), scale
    )
    margins = rule.enclose_margins(scores)
    fall, rise = (movements[:, side] * margins.applies[:, side] for side in (FALL, RISE))
    adverse, decided = Ball(np.maximum(fall, rise), scores.radius), margins.decided() & np.isfinite(bounds.score)
    holds = adverse.upper() < margins.size.lower()
    bounds.decision[:], bounds.fewest_lower[:] = margins.decision, 1 + holds * budget
    if not decided.all():
        bounds.withdraw(~decided)
    return np.asarray(narrow & decided & (holds | (adverse.lower() > margins.size.upper())))


def coefficient_queries(fit: RidgeFit) -> Queries:
    return Queries.of_design(Numbers(np.eye(fit.width)[fit.basis]), intercept=fit.training.intercept)


def box_products(by_coefficient: Floats, queries: Queries) -> tuple[Floats, Floats, Floats]:
    """Each row's score, its fall and rise (rows × sides), and its error, from the same of each coefficient (L13)."""
    found = np.zeros((4, len(queries)))
    skipped = 0
    if queries.constant is not None:
        np.multiply(by_coefficient[:, :1], queries.constant, out=found)  # the constant is 0 or 1
        skipped = 1
    _add_products(queries.features.values, np.ascontiguousarray(by_coefficient[:, skipped:]), found)
    return found[0], found[1:3].T, found[3]


@compiled(array(float64, 2), array(float64, 2), array(float64, 2, writable=True), any_order=True)
def _add_products(rows: Floats, by_coefficient: Floats, found: Floats) -> None:
    for i in range(len(rows)):
        score, fall, rise, error = 0.0, 0.0, 0.0, 0.0
        for j in range(rows.shape[1]):
            entry, down, up = rows[i, j], by_coefficient[1, j], by_coefficient[2, j]
            size = abs(entry)
            score += entry * by_coefficient[0, j]
            fall += size * (down if entry > 0 else up)
            rise += size * (up if entry > 0 else down)
            error += size * by_coefficient[3, j]
        found[0, i] += score
        found[1, i] += fall
        found[2, i] += rise
        found[3, i] += error


class ExactBox:
    """The counterpart of ExactGreedy. A coefficient is worked out when a decision first needs it."""

    def __init__(self, greedy: ExactGreedy) -> None:
        self._greedy, self._budget = greedy, greedy.moves.budget
        self._ranges: dict[int, tuple[Fraction, Fraction, Fraction, Fraction]] = {}

    def bound(self, queries: Queries, rule: Rule) -> Iterator[ExactBounds | None]:
        vectors = self._greedy.moves.fit.on_basis(queries)
        needed = np.flatnonzero(vectors.values.any(axis=0))
        units = Numbers(np.eye(vectors.values.shape[1])[needed])
        for column, analysis in zip(needed.tolist(), self._greedy.analyses(units), strict=True):
            if analysis is None:
                yield from [None] * len(queries)
                return
            fall, rise = (ranking.total(self._budget) for ranking in analysis.rankings)
            self._ranges[column] = analysis.score, fall, rise, analysis.slack
        for row in range(len(queries)):
            yield self._judge(list(take(vectors, row).as_fractions()), rule.at(queries[[row]]))

    def _judge(self, vector: list[Fraction], rule: Rule) -> ExactBounds:  # L13
        score = fall = rise = slack = Fraction(0)
        for column, entry in enumerate(vector):
            if entry:
                coefficient, down, up, error = self._ranges[column]
                score += entry * coefficient
                fall += abs(entry) * (down if entry > 0 else up)
                rise += abs(entry) * (up if entry > 0 else down)
                slack += abs(entry) * error
        lower, upper = score - fall - slack, score + rise + slack
        if rule.decide(score - slack) != rule.decide(score + slack):
            return ExactBounds(score, lower, upper, NO_DECISION, 0, NEVER)
        holds = not any(margin.crossed_by((fall, rise)[margin.side] + slack) for margin in rule.margins(score))
        return ExactBounds(score, lower, upper, rule.decide(score), 1 + holds * self._budget, NEVER)
