"""The greedy algorithm on fractions: for an exact solution, or around the midpoint of an mpmath enclosure."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from verifier.arithmetic.integers import ExactVector, multiply, product
from verifier.multiplicity.outcome import NEVER, Finding
from verifier.multiplicity.queries import Queries, take
from verifier.multiplicity.question import Question
from verifier.multiplicity.ranking import Ranking, rank
from verifier.multiplicity.rules import FALL, NO_DECISION, RISE
from verifier.tables.numbers import Numbers

_SOLVED_TOGETHER = 64


@dataclass(frozen=True)
class Analysis:
    """One decision. The score, and any sum of gains, is within `slack` of the true one, also when added up."""

    score: Fraction
    rankings: tuple[Ranking, Ranking]
    slack: Fraction


class ExactGreedy:
    def __init__(self, question: Question, precision: int | None = None) -> None:
        """Without a precision in bits, everything is exact and the slack is 0."""
        self._question, self._precision = question, precision

    def findings(self, queries: Queries) -> Iterator[Finding | None]:
        """One for each query; None if the precision proves nothing."""
        for analysis in self.analyses(self._question.system.on_basis(queries)):
            yield None if analysis is None else self._judge(analysis)

    def analyses(self, sides: Numbers) -> Iterator[Analysis | None]:
        """One for each right-hand side, given on the basis."""
        question, exact = self._question, self._question.system.exact
        step = _SOLVED_TOGETHER if self._precision is None else 1
        for start in range(0, len(sides.values), step):
            block = take(sides, slice(start, start + step))
            solutions = exact.solve(block) if self._precision is None else exact.enclose(block, self._precision)
            if solutions is None:
                yield None
                continue
            for solution in solutions:
                slack = Fraction(0)
                if solution.radius is not None:
                    slack = abs(question.exact_moments).dot(solution.radius) + self._all_moves.dot(solution.radius)
                yield Analysis(question.exact_moments.dot(solution.scaled), rank(question, solution.scaled), slack)

    def analysis(self, query: Queries) -> Analysis:
        """For one query, in exact arithmetic."""
        found = next(self.analyses(self._question.system.on_basis(query)))
        assert found is not None, "only a limited precision can fail"
        return found

    def _judge(self, analysis: Analysis) -> Finding:
        score, rankings, slack = analysis.score, analysis.rankings, analysis.slack
        rule, budget = self._question.rule, self._question.budget
        lower, upper = score - rankings[FALL].total(budget) - slack, score + rankings[RISE].total(budget) + slack
        if rule.decide(score - slack) != rule.decide(score + slack):
            return Finding(score, lower, upper, NO_DECISION, 0, NEVER)
        least, most = (
            min(rankings[margin.side].fewest(margin.shifted(shift)) for margin in rule.margins(score))
            for shift in (-slack, slack)
        )
        return Finding(score, lower, upper, rule.decide(score), least, most)

    @cached_property
    def _all_moves(self) -> ExactVector:
        """The magnitudes of all moves added up, which bound how an error in the solution moves any sum of gains."""
        moves = self._question.moves
        sizes = multiply(np.abs(moves.exact_factors.numerators), moves.counts)
        rows = np.abs(self._question.system.exact.rows.numerators[moves.rows])
        return ExactVector(product(sizes, rows), moves.exact_factors.denominator)
