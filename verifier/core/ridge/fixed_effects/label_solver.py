"""An absorbed fit under label errors: enclosures in float64 first, then fractions for what those leave open."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from verifier.core.arithmetic.ball import above, within_limit
from verifier.core.arithmetic.integers import ExactVector
from verifier.core.bounds import Bounds
from verifier.core.errors import AllowedLabels
from verifier.core.queries import Queries
from verifier.core.ridge.fixed_effects.fit import AbsorbedFit
from verifier.core.ridge.fixed_effects.label_greedy import AbsorbedGreedy
from verifier.core.ridge.labels.exact_greedy import Analysis
from verifier.core.ridge.labels.listed import rank_listed
from verifier.core.ridge.labels.moves import LabelMoves
from verifier.core.ridge.labels.ranking import Ranking
from verifier.core.ridge.labels.solver import PairSolver
from verifier.core.ridge.labels.witness import Candidate, candidates
from verifier.core.rules import Rule
from verifier.core.solver import End, Method
from verifier.parallel import Advance, for_each_block

_BLOCK_CELLS = 1 << 22
_ALWAYS_EXACT = 2_000  # rows, up to which a witness is ranked in fractions


class AbsorbedLabelSolver(PairSolver):
    """For two classes or amounts. Rational arithmetic needs a fit that `has_exact`."""

    fit: AbsorbedFit

    def __init__(self, fit: AbsorbedFit, errors: Sequence[AllowedLabels], method: Method) -> None:
        super().__init__(fit, errors, method, (0, 1))
        self.moves = LabelMoves(fit, errors[0], *self.steps)

    def bound(self, queries: Queries, rule: Rule, advance: Advance) -> Bounds:
        bounds, settled = self.blank(len(queries)), np.zeros(len(queries), dtype=bool)
        if (greedy := self._greedy) is not None:

            def work(block: slice) -> int:
                settled[block] = greedy.enclose(queries[block], rule, bounds[block])
                return int(settled[block].sum())

            for_each_block(work, len(queries), max(4, _BLOCK_CELLS // len(self.fit.rows)), advance)
        if self.method.arithmetic != "interval" and not settled.all() and self.fit.has_exact:
            for line in np.flatnonzero(~settled).tolist():
                query = queries[[line]]
                bounds.record(line, self._exact_analysis(query).judge(rule.at(query), self.budget))
                advance(1)
        return bounds

    def candidates(self, query: Queries, rule: Rule, end: End | None, *, negated: bool = False) -> list[Candidate]:
        is_small = len(self.fit.rows) <= _ALWAYS_EXACT and self.fit.has_exact
        rule, analysis = rule.at(query), None if is_small else self._enclosed_analysis(query)
        found = None if analysis is None else analysis.judge(rule, self.budget)
        if (found is None or found.fewest_lower < found.fewest_upper) and self.fit.has_exact:
            analysis = self._exact_analysis(query)
        elif found is None or not found.fewest_lower:
            return []
        assert analysis is not None, "one of the two has been worked out"
        return candidates(analysis, self.moves, rule, end, negated=negated)

    @cached_property
    def _greedy(self) -> AbsorbedGreedy | None:
        floats = self.fit.within.floats
        if floats is None or self.method.arithmetic == "rational" or not within_limit(self.moves.steps.values):
            return None
        return AbsorbedGreedy(self.fit, floats, self.moves)

    def _enclosed_analysis(self, query: Queries) -> Analysis | None:  # E5
        """The gains of the computed influences, cut to 60 bits and ranked exactly."""
        if (greedy := self._greedy) is None:
            return None
        centred = greedy.floats.centre(self.fit.loaded(query))
        of_gains = greedy.sum_error(centred).enclose(np.zeros((1, 1)), int(self.moves.counts.sum()))
        slack, influences = (
            float(above(centred.scores.radius[0] + of_gains.radius[0, 0])),
            greedy.approx_influences(centred)[0],
        )
        bits = 60 - math.frexp(np.abs(influences).max())[1]
        if not (math.isfinite(slack) and 0 <= bits < 900):
            return None
        cut = ExactVector(np.rint(np.ldexp(influences, bits)).astype(np.int64), 2**bits)
        return Analysis(Fraction(centred.scores.mid[0]), self._rank(cut), Fraction(slack))

    def _exact_analysis(self, query: Queries) -> Analysis:  # E4
        influences = self.fit.within.exact.given.influences(self.fit.loaded(query))
        return Analysis(self.fit.exact_score(query), self._rank(influences), Fraction(0))

    def _rank(self, influences: ExactVector) -> tuple[Ranking, Ranking]:
        tops, bottom = influences.numerators.tolist(), influences.denominator
        try:
            rounded = np.array([top / bottom for top in tops])
        except OverflowError:
            rounded = np.full(len(tops), np.inf)
        return rank_listed(self.moves, influences, rounded, self.fit.place_of_merged)
