"""Spurious rows among groups, in floats: the outer bound proves, and a confirmed dataset refutes.

Each query has two vectors, its negation and itself, so that either side asks how high a value can go.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Protocol

import numpy as np

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.bounds import NEVER, Bounds, Obstacle
from verifier.core.changes import Changes, Removed
from verifier.core.errors import Allowed, AllowedRemovals
from verifier.core.ridge.fixed_effects.centred import CentredFit, CentredVectors
from verifier.core.ridge.fixed_effects.data import Loaded
from verifier.core.ridge.fixed_effects.refit import enclose_without
from verifier.core.ridge.fixed_effects.removal_bound import RemovalBound
from verifier.core.rules import FALL, RISE, Margins
from verifier.core.solver import End
from verifier.parallel import Advance

_SMALL_SLOPES = 0.02  # as a share of what a decision's own group does to it
_MOST_BUDGETS = 16  # at which a bound is made for the lower ends of one call's brackets
_BLOCK = 32


class Search(Protocol):
    def ranking(self, centred: CentredVectors, *, everywhere: bool, shared_by: int) -> Indices:
        """Rows whose removal may raise one score, in the order in which to remove them.

        Unless asked to look `everywhere`, only in the vector's own groups. The effort is `shared_by` so many vectors.
        """


NewSearch = Callable[[CentredFit, Indices, Indices], Search]
"""From the fit, each row's error model or −1, and the models' budgets."""


@dataclass
class Datasets:
    """A query's evidence: the training rows whose removal attains each end, and the fewest that change its decision."""

    ends: list[Indices] = field(default_factory=lambda: [np.arange(0), np.arange(0)])
    fewest: Indices | None = None

    def changes(self, errors: Sequence[Allowed], end: End | None) -> Changes | None:
        rows = self.fewest if end is None else self.ends[FALL if end == "lower" else RISE]
        if rows is None:
            return None
        models = [(place, each) for place, each in enumerate(errors) if isinstance(each, AllowedRemovals)]
        removed = (Removed(place, row) for place, each in models for row in rows[each.eligible[rows]].tolist())
        return Changes(removed=tuple(sorted(removed)))


def enclose_limits(scores: Ball, margins: Margins) -> Floats:  # E15
    """Two lines, an entry for each vector. Below the first the decision stands, and above the second it changes."""
    signed = Ball(scores.mid[:, None] * [-1, 1], np.repeat(scores.radius[:, None], 2, axis=1)) + margins.by_side
    limits = np.where(margins.applies, [signed.lower(), signed.upper()], np.inf)
    is_known = margins.decided()[:, None] & ~np.isnan(limits).any(axis=0)
    return np.where(is_known, limits, np.array([-np.inf, np.inf])[:, None, None]).reshape(2, -1)


class GroupRemovals:
    """Several error models are bounded as one, with all their rows and the sum of their budgets."""

    PASSES = 2

    def __init__(
        self, fit: CentredFit, places: Indices, errors: Sequence[AllowedRemovals], new_search: NewSearch
    ) -> None:
        """`places` has the training row of each of the fit's."""
        self.fit, self._places = fit, places
        self._model_of, self._budgets = np.full(len(places), -1), np.array([each.budget for each in errors])
        for model, each in enumerate(errors):
            self._model_of[each.eligible[places] & (each.budget > 0)] = model
        self._eligible, self.budget = self._model_of >= 0, int(self._budgets.sum())
        self._search = new_search(fit, self._model_of, self._budgets)

    def record(self, vectors: Loaded, limits: Floats, bounds: Bounds, advance: Advance) -> None:
        """Fills the ranges, the brackets, the obstacles and the evidence. `limits` is as from `enclose_limits`.

        No budget is tried that the brackets in `bounds` already settle.
        """
        centred = self.fit.centre(vectors.both_ways())
        highest, reached = np.empty((2, len(centred.loaded)))
        bounds.evidence[:, 0] = evidence = [Datasets() for _ in range(len(bounds))]
        for start in range(0, len(highest), _BLOCK):
            block = slice(start, start + _BLOCK)
            found = evidence[start // 2 : (start + _BLOCK) // 2]
            highest[block], reached[block] = self._ranges(centred[block], limits[:, block], found, len(highest))
            advance(len(found))
        bounds.lower[:], bounds.upper[:] = 0.0 - highest[FALL::2], highest[RISE::2]
        bounds.attained[:] = reached.reshape(-1, 2) * [-1, 1] + 0
        known_upper = bounds.fewest_upper.copy()
        bounds.fewest_upper[:] = [NEVER if each.fewest is None else len(each.fewest) for each in evidence]
        is_bounded = np.isfinite(highest).reshape(-1, 2).all(axis=1)
        bounds.obstacle[:] = np.where(is_bounded, Obstacle.GAP, Obstacle.LEVERAGE)
        is_safe = is_bounded & (highest < limits[0]).reshape(-1, 2).all(axis=1)
        proved = np.where(is_safe, self.budget, (bounds.fewest_lower - 1).clip(0))
        failed = np.minimum(bounds.fewest_upper, known_upper).clip(max=self.budget)
        failed[(limits[0] == -np.inf).reshape(-1, 2).any(axis=1)] = 0
        bounds.fewest_lower[:] = 1 + self._largest_safe(centred, limits[0], proved, failed, advance)

    @cached_property
    def _bound(self) -> RemovalBound | None:
        """None if no row may be removed."""
        if not self._eligible.any():
            return None
        bound = RemovalBound(self.fit, self._eligible, self.budget)
        while bound.tighten():
            pass
        return bound

    def _ranges(
        self, centred: CentredVectors, limits: Floats, evidence: list[Datasets], shared_by: int
    ) -> tuple[Floats, Floats]:
        """Passes over all rows are made only where the decision's own group leaves room for them to matter."""
        reached = centred.scores.lower()
        if (bound := self._bound) is None:
            return centred.scores.upper(), reached

        def search(line: int, *, everywhere: bool) -> None:
            rows = self._search.ranking(centred[[line]], everywhere=everywhere, shared_by=shared_by)
            reached[line] = self._confirm(
                rows, centred[[line]], limits[1, line], reached[line], evidence[line // 2], line % 2
            )

        for line in np.flatnonzero(centred.loaded.loads.any(axis=1)).tolist():
            search(line, everywhere=False)
        highest, slopes = bound.quick_score_upper(centred), bound.slopes_upper(centred)
        is_open = (reached <= limits[1]) & (highest >= limits[0])
        is_near = np.minimum(limits[1] - reached, highest - limits[0]) <= 2 * slopes
        wanted = np.flatnonzero((is_open & is_near) | (slopes > _SMALL_SLOPES * (reached - centred.scores.mid)))
        for line in wanted.tolist():
            search(line, everywhere=True)
        if len(wanted := wanted[np.isfinite(highest[wanted])]):
            highest[wanted] = np.minimum(highest[wanted], bound.score_upper(centred[wanted]))
        return highest, reached

    def _confirm(
        self, rows: Indices, centred: CentredVectors, limit: float, reached: float, evidence: Datasets, side: int
    ) -> float:  # E15
        """Adopts the rows if they are allowed and score higher, and a short start of them if that passes the limit."""
        models = self._model_of[rows]
        is_allowed = len(rows) == len(np.unique(rows)) and (rows >= 0).all() and (models >= 0).all()
        if not (
            is_allowed and len(rows) and (np.bincount(models, minlength=len(self._budgets)) <= self._budgets).all()
        ):
            return reached
        score = cache(partial(self._score_lower, rows, centred))
        size = len(rows)
        if score(size) > reached:
            reached, evidence.ends[side] = score(size), self._places[rows]
        most = size if evidence.fewest is None else min(size, len(evidence.fewest) - 1)
        if most and score(most) > limit:
            size = bisect_left(range(most), True, 1, key=lambda size: score(size) > limit)
            evidence.fewest = self._places[rows[:size]]
        return reached

    def _score_lower(self, rows: Indices, centred: CentredVectors, size: int) -> float:  # E15
        return float(np.fmax(enclose_without(self.fit, rows[:size], centred).lower()[0], -np.inf))

    def _largest_safe(
        self, centred: CentredVectors, limits: Floats, proved: Indices, failed: Indices, advance: Advance
    ) -> Indices:
        """Bisects between the budgets that are `proved` and those that `failed`. Each trial serves every query."""
        done = 0
        for trial in range(_MOST_BUDGETS if self._eligible.any() else 0):
            if not (is_open := failed - proved > 1).any():
                break
            low, high = proved[is_open], failed[is_open]
            middles = np.sort(np.minimum((low + high) // 2, 4 * low + 16))  # large budgets cost most, and mostly fail
            budget = int(middles[len(middles) // 2])
            queries = np.flatnonzero((proved < budget) & (budget < failed))
            lines = (2 * queries[:, None] + np.array([FALL, RISE])).ravel()
            is_safe = self._stays_below(centred[lines], limits[lines], budget).reshape(-1, 2).all(axis=1)
            proved[queries[is_safe]], failed[queries[~is_safe]] = budget, budget
            advance((share := len(proved) * trial // _MOST_BUDGETS) - done)
            done = share
        advance(len(proved) - done)
        return proved

    def _stays_below(self, centred: CentredVectors, limits: Floats, budget: int) -> Mask:
        bound, is_below = RemovalBound(self.fit, self._eligible, budget), np.zeros(len(limits), dtype=bool)
        while bound.holds:
            quick = bound.quick_score_upper(centred)
            is_below |= quick < limits
            near = np.flatnonzero(~is_below & (quick - limits < 2 * bound.slopes_upper(centred)))
            if len(near):
                is_below[near] = bound.score_upper(centred[near]) < limits[near]
            if is_below[near].all() or not bound.tighten():
                break
        return is_below


def close_attained(bounds: Bounds) -> None:
    """Both ends are rounded inwards, so they cross where the errors move nothing. The score then stands for both."""
    crossed = bounds.attained[:, FALL] > bounds.attained[:, RISE]
    bounds.attained[crossed] = bounds.score.clip(bounds.lower, bounds.upper)[crossed, None]
