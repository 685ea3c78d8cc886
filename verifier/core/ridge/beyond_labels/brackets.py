"""The bracket on the fewest spurious and missing rows (docs/proofs/beyond-labels-bounds.md).

The verdict is about the whole budget. Here the lower end is raised by bounds for smaller budgets, and the upper end is
lowered by smaller witnesses. Each way in which a decision may change is a *target*, whose score must rise.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.exact import float_lower
from verifier.core.arithmetic.numbers import Indices, Mask
from verifier.core.arithmetic.one_sided import plus
from verifier.core.bounds import Bounds
from verifier.core.changes import Changes
from verifier.core.errors import Allowed
from verifier.core.queries import Queries
from verifier.core.ridge.beyond_labels.enumeration import Enumeration
from verifier.core.ridge.beyond_labels.evidence import ChangedRows, Evidence
from verifier.core.ridge.beyond_labels.exact_question import ExactQuestion
from verifier.core.ridge.beyond_labels.float_fit import FloatFit
from verifier.core.ridge.beyond_labels.outer_bound import OuterBound
from verifier.core.ridge.beyond_labels.proposals import Refitter, Search
from verifier.core.ridge.beyond_labels.refits import Refits, enclose_refits
from verifier.core.ridge.beyond_labels.table import UncertainTable
from verifier.core.rules import RISE, Rule
from verifier.parallel import Advance

MOST_SIGNS_STUDIED, MOST_DECISIONS_STUDIED = 32, 3
"""So few get the thorough search, and a bound of its own for each budget that is tried."""

_SMALL_TABLE = 1 << 24  # rows² × budget, up to which any number of decisions get those bounds
_RUNG = 4  # otherwise the budgets that have their own bound are apart by this factor
_DIGITS = 6  # and those that are tried have so many binary digits
_AIMS = (1 - 1e-9, 1 + 1e-6)  # as shares of the margin: first at a tie, which may be a change, and then clear of it
_CELLS_A_BLOCK = 1 << 20


class SmallerBudgets:
    """The errors when there are at most so many in all: no error model's budget is larger than that (B25)."""

    def __init__(self, errors: Sequence[Allowed], refitter: Refitter, search: Search, outer: OuterBound) -> None:
        self._errors, self.refitter, self.search, self.table = errors, refitter, search, refitter.fit.table
        removable = sum(model.quota.budget for model in self.table.removals)
        self.most = removable + sum(domain.allowed.budget for domain in self.table.additions)
        """No allowed dataset has more errors."""
        self._rungs: dict[int, OuterBound | None] = {self.most: outer}

    def bound(self, budget: int) -> OuterBound | None:
        """One that takes nothing from a larger budget."""
        if budget in self._rungs:
            return self._rungs[budget]
        fit = FloatFit.of(self._table_at(budget))
        return None if fit is None else OuterBound(fit, self.search.multipliers)

    def rung(self, budget: int) -> OuterBound | None:
        """The same, kept for later questions."""
        return self._rungs.setdefault(budget, self.bound(budget))

    def enumeration(self, budget: int) -> Enumeration | None:
        return Enumeration.of(self._table_at(budget))

    def _table_at(self, budget: int) -> UncertainTable:  # B25
        errors = [replace(allowed, budget=min(allowed.budget, budget)) for allowed in self._errors]
        return UncertainTable(self.table.fit, errors)


class Brackets:
    """Narrows those of the decisions that are not robust, in `bounds`.

    Only budgets below the whole are proved here, so that a robust verdict always rests on the range that is shown.
    """

    PASSES = 3

    def __init__(self, budgets: SmallerBudgets, queries: Queries, rule: Rule, bounds: Bounds, *, exactly: bool) -> None:
        """`exactly` allows arithmetic on fractions."""
        self._budgets, self._table, self._exactly = budgets, budgets.table, exactly
        self._queries, self._rule, self._bounds = queries, rule, bounds
        fit, asked = budgets.refitter.fit, np.flatnonzero(self._is_open(np.arange(len(bounds))))
        vectors = self._table.vectors(queries[asked]).values
        margins = rule.at(queries[asked]).enclose_margins(fit.scores(Ball.rounded(vectors)))
        # Where floats cannot tell on which side of its limit a score is, only fractions can confirm anything.
        is_tied = ~margins.decided()
        places, self._sides = np.nonzero(margins.applies | is_tied[:, None])
        sizes = margins.by_side
        sizes = Ball(*(np.broadcast_to(part, margins.applies.shape) for part in (sizes.mid, sizes.radius)))
        sizes = sizes[places, self._sides]
        self._margins = Ball(np.where(is_tied[places], 0, sizes.mid), np.where(is_tied[places], np.inf, sizes.radius))
        self._lines = asked[places]
        self._vectors = Ball.rounded(vectors[places] * np.where(self._sides == RISE, 1.0, -1.0)[:, None])
        self._given = fit.scores(self._vectors)
        coefficients = np.tile(fit.coefficients, (len(places), 1))
        self._guides = Refits(self._given, coefficients, fit.inverse.approx_solve(self._vectors.mid))
        self._safe = bounds.fewest_lower[self._lines] - 1
        """For each target, a budget at which it is proved out of reach."""

    def narrow(self, advance: Advance) -> None:
        """Advances `PASSES` times over all the decisions."""
        count, table, most = len(self._bounds), self._table, self._budgets.most
        is_studied = count <= (MOST_SIGNS_STUDIED if self._rule.kind == "sign" else MOST_DECISIONS_STUDIED)
        is_close = is_studied or len(table) ** 2 * most <= _SMALL_TABLE
        self._search(advance, thorough=False)
        tick, rung = partial(advance, 0), most
        while len(self._open(last := min(rung, most - 1))):
            if (outer := self._budgets.rung(rung)) is not None and outer.holds:
                self._bisect(partial(self._prove, outer), last, tick, digits=None if is_close else _DIGITS)
            rung = 0 if is_close or table.only_adds else rung // _RUNG
        if is_close and not table.only_adds:
            self._bisect(self._prove_afresh, most - 1, tick)
        if is_close and self._exactly:
            self._enumerate(tick)
        advance(count)
        if is_studied:
            self._search(advance, thorough=True)
        else:
            advance(count)

    def _is_open(self, lines: Indices) -> Mask:
        lower, upper = self._bounds.fewest_lower[lines], self._bounds.fewest_upper[lines]
        return np.asarray((lower > 0) & (lower <= self._budgets.most) & (lower < upper))

    def _open(self, budget: int) -> Indices:
        """The targets that some budget up to this one may reach with fewer errors than the decision's witness has."""
        return np.flatnonzero(self._safe < np.minimum(self._bounds.fewest_upper[self._lines] - 1, budget))

    def _blocks(self, targets: Indices) -> Iterator[Indices]:
        size = int(np.clip(_CELLS_A_BLOCK // (self._budgets.refitter.rows + 4 * self._table.width**2), 1, 256))
        return (targets[start : start + size] for start in range(0, len(targets), size))

    def _question(self, target: int) -> ExactQuestion:
        return ExactQuestion(self._table, self._queries[self._lines[[target]]], self._rule, int(self._sides[target]))

    # The lower end.

    def _bisect(
        self, prove: Callable[[int, Indices], None], last: int, tick: Callable[[], None], digits: int | None = None
    ) -> None:
        """Every target goes down the same tree of budgets, so each budget is tried once for all of them."""
        pending = [(0, 1 << last.bit_length(), self._open(last))]
        while pending:
            low, span, targets = pending.pop()
            budget = low + span // 2
            if span < 2 or not len(targets) or (digits and budget >> digits >= span // 2):
                continue
            may_hold = (budget < self._bounds.fewest_upper[self._lines[targets]]) & (budget <= last)
            if len(tried := targets[may_hold & (self._safe[targets] < budget)]):
                prove(budget, tried)
                tick()
            is_safe = self._safe[targets] >= budget
            pending += [(low, span // 2, targets[~is_safe]), (budget, span // 2, targets[is_safe])]
        self._raise_lower_ends()

    def _prove_afresh(self, budget: int, targets: Indices) -> None:
        if (outer := self._budgets.bound(budget)) is not None:
            self._prove(outer, budget, targets)

    def _prove(self, outer: OuterBound, budget: int, targets: Indices) -> None:  # B21, B25
        """`outer` is for this budget or a larger one."""
        highest = outer.score_upper(self._vectors[targets], self._guides[targets], budget)
        is_safe = plus(highest, -self._given[targets].lower()) < self._margins[targets].lower()
        self._safe[targets[is_safe]] = budget

    def _raise_lower_ends(self) -> None:  # B25
        """A decision is safe at a budget if all its targets are."""
        lower = self._bounds.fewest_lower
        lower[self._lines] = self._budgets.most
        np.minimum.at(lower, self._lines, self._safe + 1)

    def _enumerate(self, tick: Callable[[], None]) -> None:  # B22
        """The budgets that are small enough, in rising order."""
        budget, last = 0, self._budgets.most - 1
        while len(targets := self._open(last)):
            budget = max(budget, int(self._safe[targets].min())) + 1
            targets = targets[self._bounds.fewest_upper[self._lines[targets]] > budget]
            enumeration = self._budgets.enumeration(budget) if len(targets) and budget <= last else None
            if enumeration is None:
                break
            for target in targets[self._safe[targets] < budget].tolist():
                question = self._question(target)
                if question.margin is None:
                    self._safe[target] = last
                    continue
                found = enumeration.highest(question.vector, question.given, question.is_changed_by, roughly=True)
                if question.is_changed_by(found.reached):
                    self._adopt(target, found.changes.size(), float_lower(found.reached), found.changes)
                elif found.bound is not None and not question.is_changed_by(found.bound):
                    self._safe[target] = budget
                tick()
        self._raise_lower_ends()

    # The upper end.

    def _search(self, advance: Advance, *, thorough: bool) -> None:
        every, done = self._open(self._budgets.most), 0
        for block in np.array_split(every, len(every)) if thorough and len(every) else self._blocks(every):
            targets = block
            for aim in _AIMS:
                if len(targets):
                    targets = self._try_fewer(targets, aim, thorough=thorough)
            share = len(self._bounds) * int(np.searchsorted(every, block[-1])) // len(every)
            advance(share - done)
            done = share
        advance(len(self._bounds) - done)

    def _try_fewer(self, targets: Indices, aim: float, *, thorough: bool) -> Indices:  # B18 to B21
        """Adopts what the search proposes, once it is confirmed. Returns the targets whose datasets were not."""
        refitter, vectors, margins = self._budgets.refitter, self._vectors[targets], self._margins[targets]
        most = np.minimum(self._bounds.fewest_upper[self._lines[targets]] - 1, self._budgets.most)
        proposal = self._budgets.search.fewest(
            vectors.mid, aim * margins.mid, self._safe[targets], most, thorough=thorough
        )
        counts, allowed = refitter.count_errors(proposal)
        places = np.flatnonzero(allowed & (counts > 0))
        if not len(places):
            return places
        refits = enclose_refits(refitter.equations(proposal)[places], vectors[places])
        moved, reached = refits.scores - self._given[targets[places]], refits.scores.lower()
        crossed = moved.lower() > margins[places].upper()
        is_doubtful = ~crossed & ~(moved.upper() < margins[places].lower())
        self._guides.approx_coefficients[targets[places]] = refits.approx_coefficients
        self._guides.approx_solutions[targets[places]] = refits.approx_solutions
        for line, (place, target) in enumerate(zip(places.tolist(), targets[places].tolist(), strict=True)):
            rows = ChangedRows.of(proposal, place)
            if is_doubtful[line] and self._exactly:
                question = self._question(target)
                score = question.score_after(rows.changes(refitter))
                if score is not None and question.is_changed_by(score):
                    crossed[line], reached[line] = True, float_lower(score)
            if crossed[line]:
                self._adopt(target, int(counts[place]), float(reached[line]), rows)
        return targets[places[~crossed]]

    def _adopt(self, target: int, size: int, reached: float, witness: Changes | ChangedRows) -> None:
        line = self._lines[target]
        if size < self._bounds.fewest_upper[line]:
            evidence: Evidence = self._bounds.evidence[line, 0]
            evidence.adopt(int(self._sides[target]), reached, witness)
            self._bounds.fewest_upper[line] = size
