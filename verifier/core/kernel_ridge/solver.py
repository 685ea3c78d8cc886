"""Kernel ridge under label errors, for one score: enclosures, then finer ones, then fractions if the fit is small."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from verifier.core.arithmetic.ball import above, within_limit
from verifier.core.arithmetic.integers import ExactVector
from verifier.core.arithmetic.numbers import Floats, Mask
from verifier.core.bounds import Bounds
from verifier.core.errors import AllowedLabels
from verifier.core.kernel_ridge.exact_system import binary_values
from verifier.core.kernel_ridge.fit import KernelFit
from verifier.core.kernel_ridge.greedy import KernelGreedy
from verifier.core.queries import Queries
from verifier.core.ridge.labels.exact_greedy import Analysis
from verifier.core.ridge.labels.listed import rank_listed
from verifier.core.ridge.labels.moves import LabelMoves
from verifier.core.ridge.labels.ranking import Ranking
from verifier.core.ridge.labels.solver import PairSolver
from verifier.core.ridge.labels.witness import Candidate, Pair, candidates
from verifier.core.rules import Rule
from verifier.core.solver import End, Method
from verifier.parallel import Advance, for_each_block

_BLOCK = 256
_SOLVED_TOGETHER = 4


class KernelSolver(PairSolver):
    """Rational arithmetic needs a fit that `has_exact`."""

    fit: KernelFit

    def __init__(self, fit: KernelFit, errors: Sequence[AllowedLabels], method: Method, pair: Pair = (0, 1)) -> None:
        super().__init__(fit, errors, method, pair)
        self.moves = LabelMoves(fit, errors[0], *self.steps)
        fits_floats = within_limit(self.targets.values) and within_limit(self.moves.steps.values)
        self._encloses = fits_floats and method.arithmetic != "rational"

    def bound(self, queries: Queries, rule: Rule, advance: Advance) -> Bounds:
        bounds, remaining = self.blank(len(queries)), np.arange(len(queries))
        for finely in (False, True) if self._encloses else ():
            if len(remaining):
                bounds[remaining], settled = self._in_floats(queries[remaining], rule, finely, advance)
                remaining = remaining[~settled]
        if self.fit.has_exact and self.method.arithmetic != "interval":
            for place, analysis in zip(remaining.tolist(), self._exact_analyses(queries[remaining]), strict=True):
                bounds.record(place, analysis.judge(rule.at(queries[[place]]), self.moves.budget))
                advance(1)
        return bounds

    def candidates(
        self, query: Queries, rule: Rule, end: End | None, *, negated: bool = False
    ) -> list[Candidate]:  # K9
        rule, analysis = rule.at(query), self._enclosed_analysis(query)
        found = None if analysis is None else analysis.judge(rule, self.moves.budget)
        if self.fit.has_exact and (found is None or found.fewest_lower < found.fewest_upper):
            (analysis,) = self._exact_analyses(query)
        elif found is None or not found.fewest_lower:
            return []
        assert analysis is not None, "one of the two has been worked out"
        return candidates(analysis, self.moves, rule, end, negated=negated)

    @cached_property
    def _coarse(self) -> KernelGreedy:
        return KernelGreedy(self.fit, self.targets.values, self.moves, finely=False)

    @cached_property
    def _fine(self) -> KernelGreedy:
        return KernelGreedy(self.fit, self.targets.values, self.moves, finely=True)

    def _in_floats(self, queries: Queries, rule: Rule, finely: bool, advance: Advance) -> tuple[Bounds, Mask]:
        """Also says where exact arithmetic would have nothing to add."""
        bounds, settled = self.blank(len(queries)), np.zeros(len(queries), dtype=bool)
        greedy = self._fine if finely else self._coarse

        def work(block: slice) -> int:
            settled[block] = greedy.enclose(queries[block], rule, bounds[block])
            return int(settled[block].sum())

        for_each_block(work, len(queries), _BLOCK, advance)
        return bounds, settled

    def _enclosed_analysis(self, query: Queries) -> Analysis | None:  # K9
        """The gains of the computed solution, ranked exactly."""
        if not self._encloses:
            return None
        solutions, scores = self._fine.enclose_scores(query)
        of_gains = self._fine.sum_error(solutions).enclose(np.zeros((1, 1)), int(self.moves.counts.sum()))
        slack = float(above(scores.radius[0] + of_gains.radius[0, 0]))
        if not math.isfinite(slack):
            return None
        influences = solutions.approx[0] / self.fit.points.masses
        return Analysis(Fraction(scores.mid[0]), self._rank(binary_values(influences), influences), Fraction(slack))

    def _exact_analyses(self, queries: Queries) -> Iterator[Analysis]:  # K10
        for start in range(0, len(queries), _SOLVED_TOGETHER):
            for solution in self.fit.exact.solve(self.fit.values(queries[start : start + _SOLVED_TOGETHER])):
                rounded = np.array([top / solution.denominator for top in solution.numerators])
                yield Analysis(solution.dot(self._totals), self._rank(solution, rounded), Fraction(0))

    @cached_property
    def _totals(self) -> ExactVector:
        return self.fit.points.exact_totals(self.targets)

    def _rank(self, influences: ExactVector, rounded: Floats) -> tuple[Ranking, Ranking]:  # K9
        return rank_listed(self.moves, influences, rounded, self.fit.points.of_row)
