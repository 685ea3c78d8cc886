"""An absorbed fit under spurious rows: bounds in floats, and every dataset in fractions if the instance is small."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice, product

import numpy as np

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.exact import float_lower, float_upper
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.bounds import NEVER, Bounds, ExactBounds, Obstacle
from verifier.core.changes import Changes
from verifier.core.errors import AllowedRemovals
from verifier.core.queries import Queries
from verifier.core.quota import Quota
from verifier.core.ridge.fixed_effects.exact import ExactFit
from verifier.core.ridge.fixed_effects.fit import AbsorbedFit
from verifier.core.ridge.fixed_effects.level_removals import LevelRemovals
from verifier.core.ridge.fixed_effects.removals import (
    Datasets,
    GroupRemovals,
    NewSearch,
    close_attained,
    enclose_limits,
)
from verifier.core.rules import FALL, RISE, Rule
from verifier.core.solver import End, Method, Solver
from verifier.parallel import Advance

_MOST_FITS, _MOST_WORK = 2_000, 1_000_000  # the latter is fits × columns³
_MOST_SCORES = 20_000  # fits × queries, past which only queries without a verdict are worked out exactly
_SIGNS = {FALL: -1, RISE: 1}


class AbsorbedRemovalSolver(Solver):
    fit: AbsorbedFit
    passes = GroupRemovals.PASSES

    def __init__(
        self, fit: AbsorbedFit, errors: Sequence[AllowedRemovals], method: Method, new_search: NewSearch
    ) -> None:
        super().__init__(fit, errors, method)
        self._removals = tuple(errors)
        self._quotas = [Quota(each.budget, each.eligible[fit.rows] & (each.budget > 0)) for each in errors]
        self._by_levels = LevelRemovals(fit.within.data, fit.rows, errors, new_search, fit.within)

    def blank(self, count: int) -> Bounds:
        return Bounds.unknown(count, searched=True)

    def bound(self, queries: Queries, rule: Rule, advance: Advance) -> Bounds:
        bounds, limits = self._as_given(queries, rule)
        decided, scored = bounds.fewest_lower > 0, ~np.isnan(bounds.score)
        found = bounds[scored]
        self._by_levels.record(self.fit.loaded(queries[scored]), limits[:, scored], found, advance)
        bounds[scored] = found
        if self._is_exact:
            self._in_fractions(queries, rule, bounds, limits)
        close_attained(bounds)
        bounds.withdraw(~decided)
        bounds[~scored] = self.blank(1)
        return bounds

    def witness(self, query: Queries, rule: Rule, known: Bounds, end: End | None) -> Changes | None:
        evidence: Datasets | None = known.evidence[0, 0]
        if evidence is None or (end is None and known.fewest_upper[0] == NEVER):
            return None
        return evidence.changes(self._removals, end)

    def approx_leverages(self) -> tuple[Indices, Floats]:
        return self._by_levels.approx_leverages()

    @property
    def _is_exact(self) -> bool:
        return self.method.arithmetic == "auto" and self.fit.has_exact

    def _as_given(self, queries: Queries, rule: Rule) -> tuple[Bounds, Floats]:
        """The scores and decisions, and the limits of `enclose_limits` as 2 × queries × sides."""
        bounds, settled = self.blank(len(queries)), np.zeros(len(queries), dtype=bool)
        limits = np.tile(np.array([-np.inf, np.inf])[:, None, None], (1, len(queries), 2))
        if (floats := self.fit.within.floats) is not None:
            given = floats.centre(self.fit.loaded(queries)).scores
            narrow = bounds.record_range(given, Ball.exact(np.zeros((len(queries), 2))), self.fit.label_scale)
            margins = rule.at(queries).enclose_margins(given)
            bounds.decision[:], bounds.fewest_lower[:] = margins.decision, 1
            bounds.withdraw(~(margins.decided() & np.isfinite(bounds.score)))
            settled, limits = narrow & (bounds.fewest_lower > 0), enclose_limits(given, margins).reshape(limits.shape)
        for line in np.flatnonzero(~settled).tolist() if self._is_exact else ():
            score, own = self.fit.exact_score(queries[[line]]), rule.at(queries[[line]])
            bounds.record(line, ExactBounds(score, score, score, own.decide(score), 1, NEVER))
            limits[:, line] = np.inf
            for margin in own.margins(score):
                limit = _SIGNS[margin.side] * score + margin.size
                limits[:, line, margin.side] = float_lower(limit), float_upper(limit)
        return bounds, limits

    @cached_property
    def _every_fit(self) -> list[tuple[Indices, ExactFit]] | None:  # E16
        """With its removed rows, the fewest first. None unless the instance is small."""
        most = min(_MOST_FITS, _MOST_WORK // (len(self.fit.within.basis) + 1) ** 3)
        if math.prod(1 + int(quota.eligible.sum()) for quota in self._quotas) > most:
            return None
        each = [list(islice(quota.allowed_sets(), most + 1)) for quota in self._quotas]
        if math.prod(map(len, each)) > most:
            return None
        sets = sorted((list(chain(*parts)) for parts in product(*each)), key=len)
        return [(self.fit.rows[rows], self.fit.within.exact.without(rows)) for rows in sets]

    def _in_fractions(self, queries: Queries, rule: Rule, bounds: Bounds, limits: Floats) -> None:
        """Enumerates a small instance. In any other, it only refits the datasets that floats could not judge."""
        undecided = (bounds.fewest_lower <= self.budget) & (bounds.fewest_upper == NEVER)
        if (fits := self._every_fit) is not None:
            for line in np.flatnonzero(undecided | (len(bounds) * len(fits) <= _MOST_SCORES)).tolist():
                self._refit(queries[[line]], rule, bounds[line : line + 1], fits, are_all=True)
            return
        is_near = np.isclose(bounds.attained * [-1, 1], limits[0], rtol=0, atol=1e-9 * self.fit.label_scale)
        for line in np.flatnonzero(undecided & is_near.any(axis=1)).tolist():
            ends: list[Indices] = sorted(bounds.evidence[line, 0].ends, key=len)
            fits = [
                (rows, self.fit.within.exact.without(np.searchsorted(self.fit.rows, rows).tolist())) for rows in ends
            ]
            self._refit(queries[[line]], rule, bounds[line : line + 1], fits, are_all=False)

    def _refit(
        self, query: Queries, rule: Rule, answer: Bounds, fits: Sequence[tuple[Indices, ExactFit]], *, are_all: bool
    ) -> None:  # E16
        given, vector, evidence = self.fit.exact_score(query), self.fit.loaded(query), answer.evidence[0, 0]
        scores: list[tuple[Fraction, Indices]] = []
        undetermined_from = self.budget + 1
        for rows, fit in fits:
            if (score := fit.score(vector)) is None:
                undetermined_from = min(undetermined_from, len(rows))
            else:
                scores.append((score, rows))
        margins = rule.at(query).margins(given)
        crossing = (
            rows for score, rows in scores if any(m.crossed_by(_SIGNS[m.side] * (score - given)) for m in margins)
        )
        evidence.fewest = next(crossing, None)
        answer.fewest_upper[0] = NEVER if evidence.fewest is None else len(evidence.fewest)
        if are_all:
            answer.fewest_lower[0] = min(undetermined_from, answer.fewest_upper[0])
            (low, evidence.ends[FALL]), (high, evidence.ends[RISE]) = (
                end(scores, key=lambda each: each[0]) for end in (min, max)
            )
            answer.attained[0], answer.obstacle[0] = (float_upper(low), float_lower(high)), Obstacle.MAY_BE_UNDETERMINED
            if undetermined_from > self.budget:
                answer.lower[0], answer.upper[0] = float_lower(low), float_upper(high)
