"""The greedy algorithm on fractions: for an exact solution, or around the midpoint of an mpmath enclosure."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from verifier.core.arithmetic.integers import ExactVector, multiply, product
from verifier.core.arithmetic.numbers import Numbers, take
from verifier.core.bounds import NEVER, ExactBounds
from verifier.core.queries import Queries
from verifier.core.ridge.labels.moves import Moves
from verifier.core.ridge.labels.ranking import Ranking, rank
from verifier.core.ridge.scores import Scores
from verifier.core.rules import FALL, NO_DECISION, RISE, Rule

_SOLVED_TOGETHER = 64


@dataclass(frozen=True)
class Analysis:
    """One decision. The score, and any sum of gains, is within `slack` of the true one, also when added up."""

    score: Fraction
    rankings: tuple[Ranking, Ranking]
    slack: Fraction

    def judge(self, rule: Rule, budget: int) -> ExactBounds:  # L1
        score, rankings, slack = self.score, self.rankings, self.slack
        lower, upper = score - rankings[FALL].total(budget) - slack, score + rankings[RISE].total(budget) + slack
        if rule.decide(score - slack) != rule.decide(score + slack):
            return ExactBounds(score, lower, upper, NO_DECISION, 0, NEVER)
        least, most = (
            min(rankings[margin.side].fewest(margin.shifted(shift)) for margin in rule.margins(score))
            for shift in (-slack, slack)
        )
        return ExactBounds(score, lower, upper, rule.decide(score), least, most)


class ExactGreedy:
    def __init__(self, scores: Scores, moves: Moves, precision: int | None = None) -> None:
        """Without a precision in bits, everything is exact and the slack is 0."""
        self._scores, self.moves, self._precision = scores, moves, precision

    def bound(self, queries: Queries, rule: Rule) -> Iterator[ExactBounds | None]:
        """One for each query; None if the precision proves nothing."""
        for row, analysis in enumerate(self.analyses(self.moves.fit.on_basis(queries))):
            yield None if analysis is None else analysis.judge(rule.at(queries[[row]]), self.moves.budget)

    def analyses(self, vectors: Numbers) -> Iterator[Analysis | None]:
        """One for each vector x, given on the basis."""
        exact = self.moves.fit.exact
        step = _SOLVED_TOGETHER if self._precision is None else 1
        for start in range(0, len(vectors.values), step):
            block = take(vectors, slice(start, start + step))
            solutions = exact.solve(block) if self._precision is None else exact.enclose(block, self._precision)
            if solutions is None:
                yield None
                continue
            for solution in solutions:
                slack = Fraction(0)
                if solution.radius is not None:
                    slack = abs(self._scores.exact_moments).dot(solution.radius) + self._all_moves.dot(solution.radius)
                score = self._scores.exact_moments.dot(solution.scaled)
                yield Analysis(score, rank(self.moves, solution.scaled), slack)

    def analysis(self, query: Queries) -> Analysis:
        """For one query, in exact arithmetic."""
        found = next(self.analyses(self.moves.fit.on_basis(query)))
        assert found is not None, "only a limited precision can fail"
        return found

    @cached_property
    def _all_moves(self) -> ExactVector:  # L17
        """The magnitudes of all moves added up, which bound how an error in the solution moves any sum of gains."""
        moves = self.moves
        sizes = multiply(np.abs(moves.exact_factors.numerators), moves.counts)
        rows = np.abs(self.moves.fit.exact.rows.numerators[moves.rows])
        return ExactVector(product(sizes, rows), moves.exact_factors.denominator)
