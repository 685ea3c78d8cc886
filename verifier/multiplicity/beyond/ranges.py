"""The proved and the reached range of each score, and the verdicts that follow from them."""

from __future__ import annotations

from enum import IntEnum
from fractions import Fraction
from functools import partial

import numpy as np

from verifier.arithmetic.ball import Ball, require_standard_rounding
from verifier.arithmetic.exact import float_lower, float_upper
from verifier.arithmetic.upper import bound_or_infinity, plus
from verifier.multiplicity.beyond.changes import Changes
from verifier.multiplicity.beyond.closing import Closing
from verifier.multiplicity.beyond.exact_fit import ExactFit, rationals
from verifier.multiplicity.beyond.float_fit import FloatFit
from verifier.multiplicity.beyond.outer import Outer
from verifier.multiplicity.beyond.problem import Problem
from verifier.multiplicity.beyond.search import Found, Search
from verifier.multiplicity.parallel import Advance, for_each_block, serial_blas
from verifier.multiplicity.queries import take
from verifier.multiplicity.rules import FALL, RISE, Margin, Rule
from verifier.tables.numbers import Numbers

SIGNS = {FALL: -1, RISE: 1}

MOST_CLOSED_IN_FULL = 200
"""Of more distinct decisions than this, only those without a verdict are worked out exactly."""


class Obstacle(IntEnum):
    """What stands in the way of a verdict, if there is none."""

    GAP = 0
    LEVERAGE = 1
    PRECISION = 2
    COLLINEAR = 3
    UNDETERMINED = 4


class Ranges:
    """Arrays have a line for each vector and a column for each side. On the side FALL they are about minus the score.

    So on either side, `reached` ≤ the highest value over the allowed datasets ≤ `bounds`.
    """

    def __init__(self, problem: Problem, vectors: Numbers, rule: Rule) -> None:
        self._problem, self._vectors, self._rule = problem, vectors, rule
        shape = (len(vectors.values), 2)
        self.bounds, self.reached = np.full(shape, np.inf), np.full(shape, -np.inf)
        self.safe, self.crossed = np.zeros((2, *shape), dtype=bool)
        """Whether it is proved that no dataset changes the decision on that side; and whether the reached one does."""
        self.obstacles = np.full(shape[0], Obstacle.GAP)
        self.exactly_reached: dict[tuple[int, int], Changes] = {}
        """By line and side, the datasets that only exact arithmetic has confirmed."""
        self._close_calls = np.zeros(shape, dtype=bool)
        self._search: Search | None = None
        self._latest: tuple[int, Found] | None = None

    def run(self, advance: Advance, *, exactly: bool) -> None:
        require_standard_rounding()
        if not self._problem.keeps_null_space():
            self.obstacles[:] = Obstacle.COLLINEAR
            return
        with np.errstate(all="ignore"), serial_blas():  # overflow only widens an enclosure
            self._in_floats(advance)
        if exactly:
            self._in_fractions()

    def changes(self, line: int, side: int) -> Changes:
        """The dataset behind `reached`. Keeping them all would take too much memory, so the search is repeated."""
        if (line, side) in self.exactly_reached:
            return self.exactly_reached[line, side]
        if self._search is None:
            return Changes()
        start = line - line % self._search.block_size
        latest = self._latest
        if latest is None or latest[0] != start:
            with np.errstate(all="ignore"), serial_blas():
                self._latest = latest = start, self._search.run(self._both_sides(start, self._search))
        place = 2 * (line - start) + side
        if not latest[1].best.scores.lower()[place] >= self.reached[line, side]:
            raise RuntimeError("the search gave another dataset when it was repeated, so there is no witness to show")
        return latest[1].changes(place)

    def _both_sides(self, start: int, search: Search) -> Ball:
        """One block of vectors, each negated and then as it is."""
        vectors = self._vectors.values[start : start + search.block_size]
        return Ball.rounded(np.stack([-vectors, vectors], axis=1).reshape(-1, vectors.shape[1]))

    def _in_floats(self, advance: Advance) -> None:
        fit = FloatFit.of(self._problem)
        if fit is None:
            self.obstacles[:] = Obstacle.PRECISION
            return
        outer, self._search = Outer(fit), (search := Search(fit))

        def work(lines: slice) -> int:
            # Blocks start at fixed lines, whatever the threads do, so that `changes` can repeat one.
            for start in range(lines.start + -lines.start % search.block_size, lines.stop, search.block_size):
                self._record(slice(start, start + search.block_size), fit, outer, search)
            return int(lines.stop - lines.start)

        for_each_block(work, len(self.bounds), search.block_size, advance)
        self.obstacles[np.isinf(self.bounds).any(axis=1)] = Obstacle.LEVERAGE

    def _record(self, block: slice, fit: FloatFit, outer: Outer, search: Search) -> None:
        vectors = self._both_sides(block.start, search)
        best, given = search.run(vectors).best, fit.scores(vectors)
        bounds = np.full(len(vectors.mid), np.inf)
        if outer.holds:
            bounds = bound_or_infinity(plus((vectors @ fit.coefficients).upper(), outer.rise_upper(vectors, best)))
        self.bounds[block], self.reached[block] = (
            bounds.reshape(-1, 2),
            -bound_or_infinity(-best.scores.lower()).reshape(-1, 2),
        )

        margins = self._rule.enclose_margins(given[RISE::2])
        least, most = margins.size.lower()[:, None], margins.size.upper()[:, None]
        is_known = (least > 0) | (self._rule.kind == "epsilon")  # else even the decision's side is in doubt
        moved = best.scores - given
        self.safe[block] = is_known & (~margins.applies | (plus(bounds, -given.lower()).reshape(-1, 2) < least))
        self.crossed[block] = is_known & margins.applies & (moved.lower().reshape(-1, 2) > most)
        self._close_calls[block] = ~is_known | (margins.applies & (moved.upper().reshape(-1, 2) >= least))

    def _in_fractions(self) -> None:
        undecided = ~self.safe.all(axis=1) & ~self.crossed.any(axis=1)
        wanted = undecided | (len(self.safe) <= MOST_CLOSED_IN_FULL)
        exact = ExactFit(self._problem)
        closing = Closing.of(self._problem, exact) if wanted.any() else None
        for line in np.flatnonzero(wanted if closing else undecided & self._close_calls.any(axis=1)).tolist():
            cells = take(self._vectors, line).as_fractions()
            score = exact.given.score(rationals(cells))
            assert score is not None, "the vectors are determined by the training data"
            margins = {margin.side: margin for margin in self._rule.margins(score)}
            for side, sign in SIGNS.items():
                vector, given = rationals(sign * cells), sign * score
                matters = partial(_changes_decision, margins.get(side), given)
                self.safe[line, side] |= side not in margins
                if closing is not None:
                    extreme = closing.highest(vector, given, matters)
                    self._record_reached(line, side, extreme.reached, extreme.changes, crosses=matters(extreme.reached))
                    if extreme.bound is None:
                        self.obstacles[line] = Obstacle.UNDETERMINED
                    else:
                        self.bounds[line, side] = min(self.bounds[line, side], float_upper(extreme.bound))
                        self.safe[line, side] |= not matters(extreme.bound)
                        self.obstacles[line] = Obstacle.GAP
                elif side in margins and self._close_calls[line, side]:
                    changes = self.changes(line, side)
                    if (reached := exact.refit(changes).score(vector)) is not None:
                        self._record_reached(line, side, reached, changes, crosses=matters(reached))
                    if self.bounds[line, side] < np.inf:
                        self.safe[line, side] |= not matters(Fraction(self.bounds[line, side]))

    def _record_reached(self, line: int, side: int, score: Fraction, changes: Changes, *, crosses: bool) -> None:
        if float_lower(score) >= self.reached[line, side] or (crosses and not self.crossed[line, side]):
            self.reached[line, side], self.crossed[line, side] = float_lower(score), crosses
            self.exactly_reached[line, side] = changes


def _changes_decision(margin: Margin | None, given: Fraction, score: Fraction) -> bool:
    return margin is not None and margin.crossed_by(score - given)
