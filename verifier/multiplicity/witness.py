"""The wrong labels that change a decision or attain a bound, found in exact arithmetic."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from verifier.arithmetic.exact import decimal_of, float_lower, float_upper, nearest_float
from verifier.arithmetic.integers import ExactVector
from verifier.multiplicity.distinct import Indices
from verifier.multiplicity.exact_greedy import ExactGreedy
from verifier.multiplicity.outcome import NEVER
from verifier.multiplicity.plan import Plan
from verifier.multiplicity.queries import Queries, take
from verifier.multiplicity.question import Question
from verifier.multiplicity.ranking import Ranking
from verifier.multiplicity.rules import FALL, RISE, Margin
from verifier.tables.classes import Classes

Bound = Literal["lower", "upper"]


@dataclass(frozen=True)
class Witness:
    """Training rows by position, largest gain first, with their given and their changed labels."""

    rows: Indices
    old: NDArray[Any]
    new: NDArray[Any]


@dataclass(frozen=True)
class _Candidate:
    cost: Fraction | int
    pair: tuple[int, int]
    question: Question
    ranking: Ranking
    budget: int
    margin: Margin | None


def find_witness(plan: Plan, query: Queries, winner: int, bound: Bound | None) -> Witness | None:
    """For one determined query. With several classes, `winner` is its decision and only "lower" is a bound."""
    pairs = [(0, 1)]
    if isinstance(plan.labels, Classes) and plan.several_classes:
        pairs = [(min(winner, c), max(winner, c)) for c in range(len(plan.labels.values)) if c != winner]
    best = min((c for pair in pairs for c in _candidates(plan, query, pair, winner, bound)), key=lambda c: c.cost)
    if best.budget == NEVER:
        return None
    choice = best.ranking.choice(best.budget)
    rows, moves = best.question.moves.training_rows(choice.moves, choice.counts), np.repeat(choice.moves, choice.counts)
    steps = best.question.moves.exact_steps[moves].fractions()
    if isinstance(plan.labels, Classes):
        values = np.array(plan.labels.values, dtype=object)
        return Witness(rows, values[plan.labels.index[rows]], values[[best.pair[step > 0] for step in steps]])
    given = take(plan.labels, rows)
    old = given.as_fractions()
    new = old + np.array(steps, dtype=object)
    if given.fractions is None:
        rounded = [_rounded_towards(start, end) for start, end in zip(old, new, strict=True)]
        kept = [(decimal_of(value) - start) / step for value, start, step in zip(rounded, old, steps, strict=True)]
        movement = ExactVector.of_fractions(kept).dot(best.ranking.gains(moves))
        # Floats are the handier, so they are given unless their rounding matters, as it always does for a bound.
        serves = plan.method.arithmetic != "rational" and all(share > 1 - Fraction(1, 10**9) for share in kept)
        if all(share == 1 for share in kept) or (serves and best.margin and best.margin.crossed_by(movement)):
            return Witness(rows, given.values, np.array(rounded, dtype=np.float64))
    return Witness(rows, old, new)


def _candidates(
    plan: Plan, query: Queries, pair: tuple[int, int], winner: int, bound: Bound | None
) -> list[_Candidate]:
    question = plan.question(*pair)
    analysis = ExactGreedy(question).analysis(query)
    if bound is None:
        found = [(margin, analysis.rankings[margin.side]) for margin in plan.rule.margins(analysis.score)]
        return [
            _Candidate(r := ranking.fewest(margin), pair, question, ranking, r, margin) for margin, ranking in found
        ]
    negated = plan.several_classes and winner == pair[0]
    ranking = analysis.rankings[FALL if (bound == "lower") != negated else RISE]
    lowest = (-analysis.score if negated else analysis.score) - ranking.total(question.budget)
    return [_Candidate(lowest, pair, question, ranking, question.budget, None)]


def _rounded_towards(start: Fraction, end: Fraction) -> float:
    """A float whose decimal is `end`, or failing that lies between the two, and so is an allowed label."""
    near = nearest_float(end)
    if np.isfinite(near) and decimal_of(near) == end:
        return near
    given = nearest_float(start)
    return max(given, float_lower(end)) if end > start else min(given, float_upper(end))
