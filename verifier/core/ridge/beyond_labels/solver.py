"""Ridge under any mixture of errors: an outer bound proves, a confirmed dataset refutes, and small instances are exact.

On the side FALL everything is about minus the score, so that either side asks how high a value can go.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.exact import float_lower, float_upper
from verifier.core.arithmetic.numbers import Floats, Mask
from verifier.core.arithmetic.one_sided import bound_or_infinity, plus
from verifier.core.bounds import NEVER, Bounds, ExactBounds, Obstacle
from verifier.core.changes import Changes
from verifier.core.errors import Allowed
from verifier.core.queries import Queries
from verifier.core.ridge.beyond_labels.brackets import Brackets, SmallerBudgets
from verifier.core.ridge.beyond_labels.enumeration import Enumeration
from verifier.core.ridge.beyond_labels.evidence import ChangedRows, Evidence
from verifier.core.ridge.beyond_labels.exact_question import SIGNS, ExactQuestion
from verifier.core.ridge.beyond_labels.float_fit import FloatFit
from verifier.core.ridge.beyond_labels.outer_bound import OuterBound
from verifier.core.ridge.beyond_labels.proposals import Attained, Refitter, Search
from verifier.core.ridge.beyond_labels.table import UncertainTable
from verifier.core.ridge.fit import RidgeFit
from verifier.core.rules import FALL, RISE, Rule
from verifier.core.solver import End, Method, Solver
from verifier.parallel import Advance, for_each_block, serial_blas

MOST_ENUMERATED_IN_FULL, _MOST_ROWS_IN_FULL = 200, 100
"""Of more distinct decisions or training rows than this, only decisions without a verdict are worked out exactly."""

_CELLS_A_BLOCK = 1 << 20


@dataclass(frozen=True)
class _InFloats:
    refitter: Refitter
    search: Search
    outer: OuterBound

    def attained(self, block: Floats) -> Attained:
        """For each vector negated, and then as it is."""
        found = Attained(self.refitter, Ball.rounded(np.stack([-block, block], axis=1).reshape(-1, block.shape[1])))
        self.search.improve(found)
        return found


class BeyondLabelsSolver(Solver):
    def __init__(
        self, fit: RidgeFit, errors: Sequence[Allowed], method: Method, new_search: Callable[[Refitter], Search]
    ) -> None:
        super().__init__(fit, errors, method)
        self.table, self._new_search = UncertainTable(fit, errors), new_search
        self._only_rows = not self.table.cell_errors
        self.passes = 1 + (method.arithmetic == "auto") + Brackets.PASSES * self._only_rows
        self._latest: tuple[Floats, Attained] | None = None

    def blank(self, count: int) -> Bounds:
        return Bounds.unknown(count, searched=True)

    def bound(self, queries: Queries, rule: Rule, advance: Advance) -> Bounds:
        bounds = self._as_given(queries, rule)
        decided, scored = bounds.fewest_lower > 0, ~np.isnan(bounds.score)
        bounds.lower[:], bounds.upper[:] = -np.inf, np.inf
        bounds.evidence[:, 0] = [Evidence() for _ in range(len(bounds))]
        if not self.table.keeps_null_space():
            bounds.obstacle[:] = Obstacle.COLLINEAR
        else:
            may_cross = self._in_floats(queries, rule, bounds, advance)
            if exactly := self.method.arithmetic == "auto":
                self._in_fractions(queries, rule, bounds, may_cross, advance)
            if self._only_rows and (budgets := self._smaller_budgets) is not None:
                Brackets(budgets, queries, rule, bounds, exactly=exactly).narrow(advance)
        bounds.attained[:] = np.reshape([evidence.reached for evidence in bounds.evidence[:, 0]], (-1, 2)) * [-1, 1] + 0
        # Both ends are rounded inwards, so they cross where the errors move nothing. The score then stands for both.
        crossed = bounds.attained[:, FALL] > bounds.attained[:, RISE]
        bounds.attained[crossed] = bounds.score.clip(bounds.lower, bounds.upper)[crossed, None]
        bounds.withdraw(~decided)
        bounds[~scored] = self.blank(1)
        return bounds

    def witness(self, query: Queries, rule: Rule, known: Bounds, end: End | None) -> Changes | None:
        evidence: Evidence | None = known.evidence[0, 0]
        if evidence is None or (end is None and known.fewest_upper[0] == NEVER):
            return None
        if end is None and evidence.smallest is not None:
            return self._changes(evidence.smallest)
        side = evidence.crossing_side if end is None else FALL if end == "lower" else RISE
        return None if side is None else self._furthest(evidence, side)

    def _as_given(self, queries: Queries, rule: Rule) -> Bounds:
        """The scores and decisions of the data as it is given."""
        bounds, scores, settled = self.blank(len(queries)), self.table.scores, np.zeros(len(queries), dtype=bool)
        if scores.enclosed is not None and scores.enclosed.enclosure.inverse.proved:
            given = scores.enclosed.of(queries)[1]
            narrow = bounds.record_range(given, Ball.exact(np.zeros((len(queries), 2))), scores.label_scale)
            margins = rule.at(queries).enclose_margins(given)
            bounds.decision[:], bounds.fewest_lower[:] = margins.decision, 1
            bounds.withdraw(~(margins.decided() & np.isfinite(bounds.score)))
            settled = narrow & (bounds.fewest_lower > 0)
        for line in np.flatnonzero(~settled).tolist() if self.method.arithmetic == "auto" else ():
            score = self.table.exact_score(queries[[line]])
            bounds.record(line, ExactBounds(score, score, score, rule.at(queries[[line]]).decide(score), 1, NEVER))
        return bounds

    @cached_property
    def _floats(self) -> _InFloats | None:
        if (fit := FloatFit.of(self.table)) is None:
            return None
        search = self._new_search(refitter := Refitter(fit))
        return _InFloats(refitter, search, OuterBound(fit, search.multipliers))

    def _in_floats(self, queries: Queries, rule: Rule, bounds: Bounds, advance: Advance) -> Mask:
        """Returns the sides on which the best dataset may change the decision."""
        may_cross, table = np.zeros((len(bounds), 2), dtype=bool), self.table
        if (floats := self._floats) is None:
            bounds.obstacle[:] = Obstacle.CONDITIONING
            return may_cross
        vectors = table.vectors(queries).values
        cells = floats.refitter.rows * max(1, len(table.steps)) // 4 + 4 * table.width**2
        size = int(np.clip(_CELLS_A_BLOCK // cells, 1, 256))

        def work(lines: slice) -> int:
            # Blocks start at fixed lines, so that the answers do not depend on the number of threads.
            for start in range(lines.start + -lines.start % size, lines.stop, size):
                block = slice(start, start + size)
                may_cross[block] = self._record(floats, vectors[block], rule.at(queries[block]), bounds[block])
            return int(lines.stop - lines.start)

        for_each_block(work, len(bounds), size, advance)
        bounds.obstacle[:] = np.where(np.isinf(bounds.lower) | np.isinf(bounds.upper), Obstacle.LEVERAGE, Obstacle.GAP)
        return may_cross

    def _record(self, floats: _InFloats, block: Floats, rule: Rule, bounds: Bounds) -> Mask:  # B21
        found = floats.attained(block)
        highest, given = floats.outer.score_upper(found.vectors, found.best), floats.refitter.fit.scores(found.vectors)
        bounds.lower[:], bounds.upper[:] = 0.0 - highest[FALL::2], highest[RISE::2]
        margins, moved = rule.enclose_margins(given[RISE::2]), found.best.scores - given
        margin_lower, margin_upper = margins.by_side.lower(), margins.by_side.upper()
        decided = margins.decided()[:, None]
        safe = decided & (~margins.applies | (plus(highest, -given.lower()).reshape(-1, 2) < margin_lower))
        crossed = decided & margins.applies & (moved.lower().reshape(-1, 2) > margin_upper)
        counts = np.where(crossed, found.counts.reshape(-1, 2), NEVER)
        bounds.fewest_lower[safe.all(axis=1)], bounds.fewest_upper[:] = self.budget + 1, counts.min(axis=1)
        for place, reached in enumerate((-bound_or_infinity(-found.best.scores.lower())).reshape(-1, 2).tolist()):
            bounds.evidence[place, 0] = Evidence(block, place, {}, reached, int(counts[place].argmin()))
        return np.asarray(~decided | (margins.applies & (moved.upper().reshape(-1, 2) >= margin_lower)))

    @cached_property
    def _enumeration(self) -> Enumeration | None:
        return Enumeration.of(self.table)

    def _in_fractions(self, queries: Queries, rule: Rule, bounds: Bounds, may_cross: Mask, advance: Advance) -> None:
        """Enumerates a small instance. In any other, it only refits the datasets that floats could not judge (B21)."""
        undecided = (bounds.fewest_lower <= self.budget) & (bounds.fewest_upper == NEVER)
        is_tiny = len(bounds) <= MOST_ENUMERATED_IN_FULL and len(self.table) <= _MOST_ROWS_IN_FULL
        enumeration = self._enumeration if is_tiny or undecided.any() else None
        in_full = enumeration is not None and is_tiny and enumeration.is_quick
        lines = np.flatnonzero(undecided | in_full if enumeration else undecided & may_cross.any(axis=1))
        advance(len(bounds) - len(lines))
        for line in lines.tolist():
            answer, safe = bounds[line : line + 1], True
            for side, sign in SIGNS.items():
                question = ExactQuestion(self.table, queries[[line]], rule, side)
                matters, proved = question.is_changed_by, (answer.lower, answer.upper)[side]
                highest = Fraction(sign * proved[0]) if np.isfinite(proved[0]) else None
                if enumeration is not None:
                    extreme = enumeration.highest(question.vector, question.given, matters)
                    _record_reached(answer, side, extreme.reached, extreme.changes, crosses=matters(extreme.reached))
                    answer.obstacle[0] = Obstacle.MAY_BE_UNDETERMINED if extreme.bound is None else Obstacle.GAP
                    if extreme.bound is not None:
                        proved[0] = 0.0 + sign * min(sign * proved[0], float_upper(extreme.bound))
                        highest = extreme.bound if highest is None else min(highest, extreme.bound)
                elif question.margin is not None and may_cross[line, side]:
                    changes = self._furthest(bounds.evidence[line, 0], side)
                    if (reached := question.score_after(changes)) is not None:
                        _record_reached(answer, side, reached, changes, crosses=matters(reached))
                safe &= question.margin is None or (highest is not None and not matters(highest))
            if safe:
                answer.fewest_lower[0] = self.budget + 1
            advance(1)

    @cached_property
    def _smaller_budgets(self) -> SmallerBudgets | None:
        if (floats := self._floats) is None:
            return None
        return SmallerBudgets(self.errors, floats.refitter, floats.search, floats.outer)

    def _changes(self, kept: Changes | ChangedRows) -> Changes:
        if isinstance(kept, Changes):
            return kept
        assert self._floats is not None, "only floats propose rows"
        return kept.changes(self._floats.refitter)

    def _furthest(self, evidence: Evidence, side: int) -> Changes:
        """The dataset that attains one end."""
        if side in evidence.kept or evidence.block is None or self._floats is None:
            return self._changes(evidence.kept.get(side, Changes()))
        latest = self._latest
        if latest is None or latest[0] is not evidence.block:
            with np.errstate(all="ignore"), serial_blas():
                self._latest = latest = evidence.block, self._floats.attained(evidence.block)
        line = 2 * evidence.place + side
        if not latest[1].best.scores.lower()[line] >= evidence.reached[side]:
            raise RuntimeError("the search gave another dataset when it was repeated, so there is no witness to show")
        return latest[1].changes(line)


def _record_reached(answer: Bounds, side: int, score: Fraction, changes: Changes, *, crosses: bool) -> None:
    """Adopts a dataset whose score is exact, if it scores higher or changes the decision. A witness is never lost."""
    evidence: Evidence = answer.evidence[0, 0]
    crossed_here = answer.fewest_upper[0] < NEVER and evidence.crossing_side == side
    is_higher = float_lower(score) >= evidence.reached[side]
    if (is_higher and crosses) if crossed_here else (is_higher or crosses):
        evidence.reached[side], evidence.kept[side] = float_lower(score), replace(changes, may_round=False)
        if crosses and (crossed_here or changes.size() < answer.fewest_upper[0]):
            answer.fewest_upper[0], evidence.crossing_side = changes.size(), side
