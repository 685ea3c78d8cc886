"""Errors beyond labels, for a fit whose fixed effects have a column each.

The general bound fails once some level can be emptied. So errors in lone rows are set aside, and spurious rows are also
bounded with the levels as groups. Each answer is sound by itself, and the better of each end is kept.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.bounds import NEVER, Bounds, Obstacle
from verifier.core.changes import Changes
from verifier.core.errors import Allowed, AllowedAdditions, AllowedRemovals
from verifier.core.queries import Queries
from verifier.core.ridge.beyond_labels.evidence import Evidence
from verifier.core.ridge.beyond_labels.proposals import Refitter, Search
from verifier.core.ridge.beyond_labels.solver import BeyondLabelsSolver
from verifier.core.ridge.fit import RidgeFit
from verifier.core.ridge.fixed_effects.data import NO_GROUP, Loaded
from verifier.core.ridge.fixed_effects.level_removals import LevelRemovals
from verifier.core.ridge.fixed_effects.levels import Levels
from verifier.core.ridge.fixed_effects.lone_rows import LoneRows, approx_leverages
from verifier.core.ridge.fixed_effects.removals import (
    Datasets,
    GroupRemovals,
    NewSearch,
    close_attained,
    enclose_limits,
)
from verifier.core.ridge.fixed_effects.ungrouped import ungrouped
from verifier.core.rules import FALL, RISE, Rule
from verifier.core.solver import End, Method
from verifier.parallel import Advance

_MANY_GROUPS = 128  # from so many on, if they are most of the columns, the general bound is not worth its time
_MOST_GENERAL_COLUMNS = 400  # up to which it is still tried for those that the groups leave without a verdict
_FEW_QUERIES = 32  # of more, only those without a verdict are bounded again


@dataclass(frozen=True)
class _Both:
    general: Evidence | None
    by_levels: Datasets
    improved: dict[End | None, bool]
    """Whether that of the levels is the better witness."""


class ColumnLevelsSolver(BeyondLabelsSolver):
    """Without lone rows, and without small or many levels, it is the general solver."""

    def __init__(
        self,
        fit: RidgeFit,
        errors: Sequence[Allowed],
        method: Method,
        new_search: Callable[[Refitter], Search],
        new_group_search: NewSearch,
    ) -> None:
        super().__init__(fit, errors, method, new_search)
        self._new_group_search, self._skips_general = new_group_search, False
        if fit.width >= _MANY_GROUPS and self._by_levels is not None:
            self._skips_general = _has_many_groups(self._by_levels.levels)
        if self._skips_general:
            self.passes = GroupRemovals.PASSES
        elif fit.ridge == 0 and self._by_levels is not None:
            self.passes += GroupRemovals.PASSES

    def bound(self, queries: Queries, rule: Rule, advance: Advance) -> Bounds:
        if not self._skips_general:
            return self._in_both_ways(queries, rule, advance)
        bounds = self._as_given(queries, rule)
        scored = ~np.isnan(bounds.score)
        bounds.attained[:], bounds.lower[scored], bounds.upper[scored] = bounds.score[:, None], -np.inf, np.inf
        self._improve(scored, queries, rule, bounds, advance)
        is_open = (bounds.fewest_lower > 0) & (bounds.fewest_lower <= self.budget) & (bounds.fewest_upper == NEVER)
        is_open &= (bounds.obstacle == Obstacle.GAP) | (self.fit.ridge > 0)
        if is_open.any() and self.table.width <= _MOST_GENERAL_COLUMNS:
            bounds[is_open] = self._in_both_ways(queries[is_open], rule, advance)
        return bounds

    def witness(self, query: Queries, rule: Rule, known: Bounds, end: End | None) -> Changes | None:
        if isinstance(both := known.evidence[0, 0], _Both):
            if both.improved[end]:
                return both.by_levels.changes(self.errors, end)
            known = replace(known, evidence=np.array([[both.general]], dtype=object))
        if self._without_lone_rows is None or self._lone.exposes(query.design())[0]:
            return super().witness(query, rule, known, end)
        return self._without_lone_rows.witness(query, rule, known, end)

    def approx_leverages(self) -> tuple[Indices, Floats]:
        """Training rows that may be removed, and how much of some direction of the fit rests on each."""
        if self._by_levels is not None:
            return self._by_levels.approx_leverages()
        table = (self._without_lone_rows or self).table
        rows = np.flatnonzero(sum((model.quota.eligible for model in table.removals), np.zeros(len(table))))
        return rows, approx_leverages(table.fit)[table.training.merged.set_of[rows]]

    @cached_property
    def _by_levels(self) -> LevelRemovals | None:
        """None unless rows can only be removed, and the levels are small or many."""
        if not self.table.removals or self.table.cell_errors or self.table.additions:
            return None
        removals = [each for each in self.errors if isinstance(each, AllowedRemovals)]
        with_no_row = [replace(each, eligible=np.append(each.eligible, False)) for each in removals]
        found = LevelRemovals(*ungrouped(self.table.fit), with_no_row, self._new_group_search)
        return found if found.levels.has_small_group or _has_many_groups(found.levels) else None

    @cached_property
    def _lone(self) -> LoneRows:
        return LoneRows(self.table)

    @cached_property
    def _without_lone_rows(self) -> BeyondLabelsSolver | None:  # E19
        if not len(self._lone.rows):
            return None
        others: Mask = np.bincount(self._lone.rows, minlength=len(self.table)) == 0
        errors = [
            each if isinstance(each, AllowedAdditions) else replace(each, eligible=each.eligible & others)
            for each in self.errors
        ]
        return BeyondLabelsSolver(self.table.fit, errors, self.method, self._new_search)

    def _in_general(self, queries: Queries, rule: Rule, advance: Advance) -> Bounds:  # E19
        if (reduced := self._without_lone_rows) is None:
            return super().bound(queries, rule, advance)
        bounds, is_exposed = self.blank(len(queries)), self._lone.exposes(queries.design())
        for lines, bound in ((~is_exposed, reduced.bound), (is_exposed, super().bound)):
            if lines.any():
                bounds[lines] = bound(queries[lines], rule, advance)
        return bounds

    def _in_both_ways(self, queries: Queries, rule: Rule, advance: Advance) -> Bounds:
        bounds = self._in_general(queries, rule, advance)
        is_open = (bounds.fewest_lower < bounds.fewest_upper) & (self.fit.ridge == 0 or self._skips_general)
        is_open |= np.isinf(bounds.upper - bounds.lower)
        is_open &= (bounds.fewest_lower > 0) & (bounds.fewest_lower <= self.budget)
        self._improve(
            is_open & ((bounds.fewest_upper == NEVER) | (len(bounds) <= _FEW_QUERIES)), queries, rule, bounds, advance
        )
        return bounds

    def _improve(self, lines: Mask, queries: Queries, rule: Rule, bounds: Bounds, advance: Advance) -> None:
        if lines.any() and (by_levels := self._by_levels) is not None:
            new, asked = bounds[lines], queries[lines]
            vectors = Loaded(asked.design(), np.full((len(new), 1), NO_GROUP), np.zeros((len(new), 1)))
            by_levels.record(vectors, self._limits(asked, rule).reshape(2, -1, 2), new, advance)
            bounds[lines] = _better_of(bounds[lines], new)

    def _limits(self, queries: Queries, rule: Rule) -> Floats:
        if (enclosed := self.table.scores.enclosed) is None or not enclosed.enclosure.inverse.proved:
            return np.repeat([[-np.inf], [np.inf]], 2 * len(queries), axis=1)
        given = enclosed.of(queries)[1]
        return enclose_limits(given, rule.at(queries).enclose_margins(given))


def _better_of(old: Bounds, new: Bounds) -> Bounds:
    """The general bounds, which may have no evidence, and those by levels, which are overwritten."""
    is_only = np.equal(old.evidence[:, 0], np.array(None))
    for each in (old, new):  # equal ends are only the computed score, which no dataset need reach
        each.attained[each.attained[:, FALL] == each.attained[:, RISE]] = np.inf, -np.inf
    improved: dict[End | None, Mask] = {
        None: new.fewest_upper < old.fewest_upper,
        "lower": (new.attained[:, FALL] < old.attained[:, FALL]) | is_only,
        "upper": (new.attained[:, RISE] > old.attained[:, RISE]) | is_only,
    }
    for line, pair in enumerate(zip(old.evidence[:, 0], new.evidence[:, 0], strict=True)):
        new.evidence[line, 0] = _Both(*pair, {end: bool(mask[line]) for end, mask in improved.items()})
    new.attained[:] = np.where(np.column_stack([improved["lower"], improved["upper"]]), new.attained, old.attained)
    new.lower[:], new.upper[:] = np.maximum(new.lower, old.lower), np.minimum(new.upper, old.upper)
    new.fewest_lower[:] = np.maximum(new.fewest_lower, old.fewest_lower)
    new.fewest_upper[:] = np.minimum(new.fewest_upper, old.fewest_upper)
    new.obstacle[old.obstacle == Obstacle.MAY_BE_UNDETERMINED] = Obstacle.MAY_BE_UNDETERMINED
    new.obstacle[np.isfinite(new.upper - new.lower)] = Obstacle.GAP
    close_attained(new)
    new.withdraw(old.fewest_lower == 0)
    return new


def _has_many_groups(levels: Levels) -> bool:
    return int(levels.chosen.sum()) >= max(_MANY_GROUPS, 2 * len(levels.free_columns))
