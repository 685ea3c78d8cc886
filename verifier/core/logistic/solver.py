"""Logistic regression under label errors: a bound proves, a refit refutes, and small instances are enumerated."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.arithmetic.one_sided import plus
from verifier.core.bounds import NEVER, Bounds, Obstacle
from verifier.core.changes import Changes
from verifier.core.errors import AllowedLabels
from verifier.core.lanes import LANES
from verifier.core.logistic.enumeration import Enumeration
from verifier.core.logistic.evidence import Asked, Evidence
from verifier.core.logistic.fit import LogisticFit
from verifier.core.logistic.flips import NO_ROW, Flips, first_rows, rows_of, sizes_of
from verifier.core.logistic.outer_bound import BoundSearch, OuterBound
from verifier.core.logistic.refits import Proposal, Refits
from verifier.core.logistic.turns import Turns
from verifier.core.queries import Queries
from verifier.core.rules import FALL, RISE, Rule
from verifier.core.solver import End, Method, Solver
from verifier.numba_cache import load_all
from verifier.parallel import Advance, for_fixed_blocks

_BLOCK_WORK = 320_000_000  # decisions × rows × (columns + 40): about half a second
_FEW_OPEN, _FEW_ASKED, _MANY_ASKED = 256, 500, 10_000
_WORTH_MORE_SEARCH = 0.7  # the share of the way to the threshold that the quick search must have gone
_WIDEST_REFIT = 1e-3  # the radius of a refit's score, as a share of its movement, beyond which it gets more work

_TURNS = Turns()
"""Threads may share a solver, and none may read its bound while another sharpens it. A solver must pickle."""


class Search(Protocol):
    """Whatever it proposes is confirmed or dropped. A line of `vectors` asks that its score go up."""

    separating: Indices | None
    """Flips that seem to leave the classes separable."""

    def furthest(self, vectors: Floats, *, thorough: bool) -> Proposal:
        """For each line, the flips that raise its score most."""

    def fewest(self, vectors: Floats, distances: Floats, too_few: Indices, enough: Indices) -> Proposal:
        """Between `too_few` and `enough` flips that raise each score by more than its distance, or none."""


class LogisticSolver(Solver):
    def __init__(
        self,
        fit: LogisticFit,
        errors: Sequence[AllowedLabels],
        method: Method,
        new_search: Callable[[Refits], Search],
        bound_search: BoundSearch,
    ) -> None:
        """The fit must be `enclosed`."""
        super().__init__(fit, errors, method)
        assert fit.enclosed is not None, "a model without a proved fit is refused when it is made"
        (allowed,), self._fit, self._given, self._new_search = errors, fit, fit.enclosed, new_search
        self.flips = Flips(fit.training, allowed)
        self._bound_search = bound_search
        rows, width = fit.rows.values.shape
        self._block_size = LANES * int(np.clip(_BLOCK_WORK // (LANES * rows * (width + 40)), 1, 32))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_search"}

    def blank(self, count: int) -> Bounds:
        return Bounds.unknown(count, searched=True)

    def bound(self, queries: Queries, rule: Rule, advance: Advance) -> Bounds:
        asked, lines = self._as_given(queries, rule)
        bounds = asked.bounds
        if len(lines) < len(bounds):
            advance(len(bounds) - len(lines))
        if len(lines) and self._enumeration is not None and self._enumeration.complete:
            self._enumeration.record(asked, lines)
            advance(len(lines))
        elif len(lines):
            self._bound_and_search(asked, lines, advance)
        self._explain(bounds)
        # Both ends are rounded inwards, so they cross where the errors move nothing. The score then stands for both.
        crossed = bounds.attained[:, FALL] > bounds.attained[:, RISE]
        bounds.attained[crossed] = bounds.score.clip(bounds.lower, bounds.upper)[crossed, None]
        bounds[np.isnan(bounds.score)] = self.blank(1)
        return bounds

    def witness(self, query: Queries, rule: Rule, known: Bounds, end: End | None) -> Changes | None:
        evidence: Evidence | None = known.evidence[0, 0]
        if evidence is None or (end is None and known.fewest_upper[0] == NEVER):
            return None
        rows = evidence.witness if end is None else evidence.ends[FALL if end == "lower" else RISE]
        return None if rows is None else self.flips.changes(rows)

    @cached_property
    def refits(self) -> Refits:
        return Refits(self._fit, self._given, self.flips)

    @cached_property
    def outer(self) -> OuterBound:
        return OuterBound(self._fit, self.flips.allowed, self._bound_search)

    @cached_property
    def _search(self) -> Search:
        return self._new_search(self.refits)

    @cached_property
    def _enumeration(self) -> Enumeration | None:
        return Enumeration(self.refits) if self.method.arithmetic == "auto" else None

    def _as_given(self, queries: Queries, rule: Rule) -> tuple[Asked, Indices]:  # F8
        """The scores and decisions of the data as it is given, and the lines whose scores the errors may move."""
        bounds, on_basis = self.blank(len(queries)), self._fit.on_basis(queries)
        vectors = Ball.rounded(on_basis.values)
        scores = self._given.enclose_scores(vectors)
        margins, scored = rule.enclose_margins(scores), np.isfinite(scores.radius)
        bounds.score[scored], bounds.decision[:], bounds.fewest_lower[:] = scores.mid[scored], margins.decision, 1
        bounds.lower[:], bounds.upper[:], bounds.obstacle[:] = -np.inf, np.inf, Obstacle.GAP
        bounds.attained[:] = np.column_stack([scores.upper(), scores.lower()])
        bounds.evidence[:, 0] = [Evidence() for _ in range(len(bounds))]
        bounds.withdraw(~(margins.decided() & scored))
        is_zero = ~(on_basis.comparable != 0).any(axis=1)
        bounds.lower[is_zero] = bounds.upper[is_zero] = 0
        if rule.radius == 0:
            bounds.decision[is_zero], bounds.fewest_lower[is_zero] = rule.decide(Fraction(0)), 1
        bounds.fewest_lower[is_zero & (bounds.fewest_lower > 0)] = self.budget + 1
        asked = Asked(vectors, self.refits.lengths_upper(vectors), rule, bounds)
        return asked, np.flatnonzero(scored & ~is_zero)

    def _bound_and_search(self, asked: Asked, lines: Indices, advance: Advance) -> None:
        """Every decision gets the quick search and the quick bound. Only open ones get more."""
        bounds, search = asked.bounds, self._search
        if len(lines) > self._block_size:
            load_all("logistic")

        def first(block: Indices) -> None:
            self._reach(asked, np.tile(block, 2), np.repeat([FALL, RISE], len(block)), thorough=False)
            self._prove(asked, block)

        def second(block: Indices) -> None:
            self._reach(asked, block, _side_of_change(bounds, block), thorough=True)

        def last(block: Indices) -> None:
            self._shrink_witnesses(asked, block)
            self._raise_brackets(asked, block)

        def count_early(block: Indices) -> Mask:
            """Work on the brackets comes last, and a third of the fragile decisions stand for it in the progress."""
            counted[block] = self._is_robust(bounds, block) | (~self._is_open(bounds, block) & (block % 3 > 0))
            return counted[block]

        counted = np.zeros(len(bounds), dtype=bool)
        self._in_blocks(first, lines, advance, count_early)
        left = lines[self._is_open(bounds, lines)]
        covered = np.abs(bounds.attained[left, _side_of_change(bounds, left)] - bounds.score[left])
        self._in_blocks(second, left[covered > _WORTH_MORE_SEARCH * _distances(asked, left)], advance, np.zeros_like)
        for evidence in bounds.evidence[lines, 0] if search.separating is not None else ():
            evidence.unfit = search.separating
        self._sharpen(asked, lines, advance)
        self._in_blocks(last, lines[~self._is_robust(bounds, lines)], advance, lambda block: ~counted[block])
        if (enumeration := self._enumeration) is not None:
            shallow = bounds.fewest_lower[lines] < np.minimum(bounds.fewest_upper[lines], enumeration.depth + 1)
            enumeration.record(asked, lines[shallow])

    def _sharpen(self, asked: Asked, lines: Indices, advance: Advance) -> None:
        """While decisions are open. Any that has no range yet is asked about again with them.

        Hard work on a few decisions costs less than sharpening, so it comes first. On many it comes after.
        """
        bounds, may_be_proved = asked.bounds, self._search.separating is None
        # Time is ample where the job is quick anyway, or where sharpening is a small part of it.
        ample = (_are_few(asked) and not self.method.hasty) or len(bounds) >= _MANY_ASKED
        press, is_robust = partial(self._prove, asked, hard=True), partial(self._is_robust, bounds)
        if is_pressed := (is_open := self._is_open(bounds, lines)).sum() <= _FEW_OPEN:
            self._in_blocks(press, lines[is_open], advance, is_robust)
        while (is_open := self._is_open(bounds, lines)).any() and may_be_proved:
            with _TURNS.alone():
                is_sharper = self.outer.sharpen(advance, ample=ample)
            if is_pressed and not is_sharper:
                break
            unbounded, is_pressed = np.isinf(bounds.lower[lines]) | np.isinf(bounds.upper[lines]), True
            self._in_blocks(press, lines[is_open], advance, is_robust)
            self._in_blocks(partial(self._prove, asked), lines[unbounded & ~is_open], advance, np.zeros_like)
        if is_open.any():
            doubtful = self.outer.extreme_rows()
            for evidence in bounds.evidence[lines[is_open], 0]:
                evidence.doubtful = doubtful

    def _margins_lower(self, asked: Asked, lines: Indices) -> tuple[Ball, Floats, Mask]:  # F8
        """x·θ̃, how far it may move to each side with the decision kept, and where there is a decision to keep."""
        bounds, computed = asked.bounds, asked.vectors[lines] @ Ball.exact(self._given.coefficients)
        margins = asked.rule.enclose_margins(computed)
        decided = (bounds.fewest_lower[lines] > 0) & margins.decided() & (margins.decision == bounds.decision[lines])
        return computed, np.where(margins.applies & decided[:, None], margins.size.lower()[:, None], np.inf), decided

    def _prove(self, asked: Asked, lines: Indices, *, hard: bool = False) -> None:  # F8
        """Narrows the ranges and raises the brackets by the outer bound, whose movements start from x·θ̃.

        A side with no margin at stake is bounded only once.
        """
        bounds, (computed, margins, decided) = asked.bounds, self._margins_lower(asked, lines)
        wanted = (np.isfinite(margins) | np.isinf([bounds.lower[lines], bounds.upper[lines]]).T).ravel()
        movement, safe = np.full(margins.size, np.inf), np.zeros(margins.size, dtype=np.int64)
        with _TURNS.shared():
            reach = self.outer.reach(
                _both_ways(asked, lines)[wanted], margins.ravel()[wanted], hard=hard, patient=_are_few(asked)
            )
        movement[wanted], safe[wanted] = reach.movement_upper, reach.safe_budget
        fall, rise = movement.reshape(-1, 2).T
        bounds.lower[lines] = np.fmax(bounds.lower[lines], -plus(-computed.lower(), fall))
        bounds.upper[lines] = np.fmin(bounds.upper[lines], plus(computed.upper(), rise))
        self._record_safe(bounds, lines, margins, safe, decided)

    def _raise_brackets(self, asked: Asked, lines: Indices) -> None:  # F8
        """By the smaller budgets, for decisions that are not robust."""
        bounds, (_, margins, decided) = asked.bounds, self._margins_lower(asked, lines)
        known = np.repeat(bounds.fewest_lower[lines] - 1, 2).clip(min=0)
        most = np.repeat(np.minimum(bounds.fewest_upper[lines] - 1, self.budget), 2) * np.isfinite(margins.ravel())
        with _TURNS.shared():
            safe = self.outer.safe_budgets(
                _both_ways(asked, lines), margins.ravel(), known, most, patient=_are_few(asked)
            )
        self._record_safe(bounds, lines, margins, safe, decided)

    def _record_safe(self, bounds: Bounds, lines: Indices, margins: Floats, safe: Indices, decided: Mask) -> None:
        least = np.where(margins == np.inf, self.budget, safe.reshape(-1, 2)).min(axis=1)
        bounds.fewest_lower[lines] = np.maximum(bounds.fewest_lower[lines], (least + 1) * decided)

    def _in_blocks(
        self, work: Callable[[Indices], None], lines: Indices, advance: Advance, done: Callable[[Indices], Any]
    ) -> None:
        """Advances over the decisions that are `done` after the `work`."""

        def count_done(part: slice) -> int:
            work(lines[part])
            return int(np.count_nonzero(done(lines[part])))

        for_fixed_blocks(count_done, len(lines), self._block_size, advance)

    def _is_robust(self, bounds: Bounds, lines: Indices) -> Mask:
        return np.asarray(bounds.fewest_lower[lines] > self.budget)

    def _is_open(self, bounds: Bounds, lines: Indices) -> Mask:
        least = bounds.fewest_lower[lines]
        return np.asarray((least > 0) & (least <= self.budget) & (bounds.fewest_upper[lines] == NEVER))

    def _reach(self, asked: Asked, lines: Indices, sides: Indices, *, thorough: bool) -> None:
        """Takes each score as far to its side as the search can. Flips that leave no fit are cut by half."""
        proposal = self._allowed(self._search.furthest(_facing(asked, lines, sides), thorough=thorough))
        while (failed := ~self._confirm(asked, lines, proposal) & (sizes_of(proposal.sets) > 1)).any():
            lines, sets = lines[failed], proposal.sets[failed]
            starts = np.tile(self._given.coefficients, (len(lines), 1))
            proposal = Proposal(first_rows(sets, sizes_of(sets) // 2), starts)

    def _shrink_witnesses(self, asked: Asked, lines: Indices) -> None:
        bounds = asked.bounds
        lines = lines[(bounds.fewest_lower[lines] < bounds.fewest_upper[lines]) & (bounds.fewest_upper[lines] < NEVER)]
        if len(lines):
            vectors = _facing(asked, lines, _side_of_change(bounds, lines))
            distances = _distances(asked, lines)
            found = self._search.fewest(vectors, distances, bounds.fewest_lower[lines] - 1, bounds.fewest_upper[lines])
            found = self._allowed(found)
            if (smaller := sizes_of(found.sets) > 0).any():
                self._confirm(asked, lines[smaller], Proposal(found.sets[smaller], found.coefficients[smaller]))

    def _allowed(self, proposal: Proposal) -> Proposal:
        """With no flips in place of a forbidden set, which must not be taken for one that has no fit."""
        return Proposal(
            np.where(self.flips.allows(proposal.sets)[:, None], proposal.sets, NO_ROW), proposal.coefficients
        )

    def _confirm(self, asked: Asked, lines: Indices, proposal: Proposal) -> Mask:  # F8
        """Records what allowed sets prove, by ever dearer means while it is too little. Returns where a fit exists."""
        refits, fitted, places = self.refits, np.zeros(len(lines), dtype=bool), np.arange(len(lines))
        for means in (refits.scores_nearby, refits.scores_by_own_hessian, refits.scores_afresh):
            chosen, sets = lines[places], proposal.sets[places]
            scores = means(Proposal(sets, proposal.coefficients[places]), asked.vectors[chosen])
            asked.adopt(chosen, sets, scores)
            fitted[places] |= np.isfinite(scores.radius)
            narrow = scores.radius <= _WIDEST_REFIT * np.abs(scores.mid - asked.bounds.score[chosen]) + 1e-7
            clear = np.any(asked.compared(chosen, scores), axis=0) | (asked.bounds.fewest_lower[chosen] == 0)
            if not len(places := places[~(narrow & clear & np.isfinite(scores.radius))]):
                break
        for line, rows in zip(lines[~fitted], proposal.sets[~fitted], strict=True):
            asked.bounds.evidence[line, 0].unfit = rows_of(rows)
        return fitted

    @staticmethod
    def _explain(bounds: Bounds) -> None:
        unbounded = np.isinf(bounds.lower) | np.isinf(bounds.upper)
        unfit = np.array([evidence.unfit is not None for evidence in bounds.evidence[:, 0]], dtype=bool)
        bounds.obstacle[unbounded] = np.where(unfit, Obstacle.SEPARABLE, Obstacle.LEVERAGE)[unbounded]
        bounds.obstacle[bounds.fewest_lower == 0] = Obstacle.TIE


def _side_of_change(bounds: Bounds, lines: Indices) -> Indices:
    """The lowest decision is changed by a rise, and the highest by a fall."""
    return np.where(bounds.decision[lines] == 0, RISE, FALL)


def _distances(asked: Asked, lines: Indices) -> Floats:
    """Roughly how far each score is from the threshold."""
    return np.asarray(np.abs(asked.bounds.score[lines] - float(asked.rule.value)))


def _are_few(asked: Asked) -> bool:
    return len(asked.bounds) <= _FEW_ASKED


def _both_ways(asked: Asked, lines: Indices) -> Floats:
    """Each vector for its fall, and then for its rise."""
    return _facing(asked, np.repeat(lines, 2), np.tile([FALL, RISE], len(lines)))


def _facing(asked: Asked, lines: Indices, sides: Indices) -> Floats:
    return np.asarray(asked.vectors.mid[lines] * np.where(sides == RISE, 1.0, -1.0)[:, None])
