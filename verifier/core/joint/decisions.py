"""Many decisions under one set of wrong labels: bounds on a weighted count of those that change, and datasets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.arithmetic.one_sided import plus
from verifier.core.bounds import Bounds
from verifier.core.changes import Changes
from verifier.core.distinct import Distinct
from verifier.core.joint.bound import Events, Gains, Multipliers, weight_upper
from verifier.core.joint.choices import Choice, Choices
from verifier.core.joint.refits import Refits
from verifier.core.joint.response import Response
from verifier.core.queries import Queries
from verifier.core.rules import FALL, RISE, Rule
from verifier.core.solver import End, Solver

_BORROWED = 8  # single decisions whose own worst cases a search starts from, where scores are not linear
_NUDGE = 1e-10  # by which a search's margins allow for ties, as a share of the scores


class Search(Protocol):
    def multipliers(self, events: Events, choices: Choices, goal: int | None) -> Multipliers:
        """For a low bound. With a `goal`, all that matters is whether the bound is at most that."""

    def moves(self, events: Events, choices: Choices, starts: Sequence[Indices], *, thorough: bool) -> Indices:
        """A set that brings about much weight. The `starts` may be too large, and the events are only estimates."""


@dataclass(frozen=True)
class CaseBound:
    """The proof of a cut for the datasets in which the training rows `flipped` are wrong. Ridge has one case, of none.

    The arrays have an entry for each event. Equal decisions share their events, and robust ones have none.
    """

    flipped: tuple[int, ...]
    upper: int
    constant: int
    """What `upper` has beyond the events' bound: the negative weights, and the decisions that have no bound."""
    decisions: Indices
    """The first of the equal decisions that the event is about."""
    weights: Indices
    """The sum of their weights. If it is positive the event is that they change, and otherwise that they stay."""
    sides: Indices
    """Whether the event needs a FALL or a RISE."""
    multipliers: Multipliers
    movement_multipliers: Floats
    region: object
    """These two are what the gains rest on, as in `Movements`."""


@dataclass(frozen=True)
class Cut:
    """With at most `budget` errors, the `weights` of the decisions that change add up to at most `upper`."""

    budget: int
    weights: Indices
    """One for each decision; 0 where none is known."""
    cases: tuple[CaseBound, ...]

    @property
    def upper(self) -> int:
        return max(case.upper for case in self.cases)


@dataclass(frozen=True)
class Witness:
    changes: Changes
    changed: Mask
    """For each decision, whether a refit is proved to change it."""


class JointDecisions:
    """`found` keeps the datasets that were refitted. It has a column for each set of equal open decisions."""

    def __init__(
        self,
        solver: Solver,
        respond: Callable[[Solver, Queries], Response],
        search: Search,
        queries: Queries,
        rule: Rule,
        bounds: Bounds,
        *,
        counted: Mask,
        side: int | None = None,
        doubts: Floats | None = None,
    ) -> None:
        """`bounds` has the single verdicts. With a `side`, only a change to that side counts. `Refits` has `doubts`."""
        self.budget = budget = solver.budget
        self.bounds, self._solver, self._search, self._queries = bounds, solver, search, queries
        self.unknown: Mask = counted & (bounds.fewest_lower == 0)
        """The counted decisions that are not known even for the given labels (J9)."""
        sides = np.column_stack([bounds.decision != 0, bounds.decision != 1])
        sides &= np.array([side != RISE, side != FALL])
        self.counted: Mask = counted & (sides.any(axis=1) | self.unknown)
        self.open: Mask = self.counted & ~self.unknown & (bounds.fewest_lower <= budget)
        places = np.flatnonzero(self.open)
        alike = [queries[places].distinct().set_of, bounds.fewest_lower[places]]
        self._equal = Distinct.rows(np.column_stack(alike if doubts is None else [*alike, doubts[places]]))
        self._first = first = places[self._equal.first]
        self._response = respond(solver, queries[first])
        self._refits = Refits(
            self._response, rule, queries[first], sides[first], None if doubts is None else doubts[first]
        )
        self.found = self._refits.unchanged()
        self._levels = self._refits.levels(Choices(self._response.moves, budget)) if len(first) else []
        self.enumerated = 0
        """Every dataset of up to so many errors is in `found`."""

    def merged(self, weights: Indices) -> Indices:
        """From one weight for each decision, one for each column of `found`."""
        sums = np.zeros(len(self._first), dtype=np.int64)
        np.add.at(sums, self._equal.set_of, weights[self.open])
        return sums

    def open_at(self, budget: int) -> Mask:
        """The columns that so many errors are not proved to leave alone."""
        if not 0 <= budget <= self.budget:
            raise ValueError(f"the single verdicts are for at most {self.budget} errors, not {budget}")
        return np.asarray(self.bounds.fewest_lower[self._first] <= budget)

    def exhausts(self, budget: int) -> bool:
        """Whether `found` has every outcome of so many errors. It gets them if that is little work (J8)."""
        wanted = self._levels[:budget]
        if any(sets is None for sets in wanted):
            return False
        for sets in wanted[self.enumerated :]:
            assert sets is not None
            if (outcomes := self._refits.every_outcome(sets)) is None:
                self._levels[self.enumerated :] = [None]
                return False
            self.found, self.enumerated = self.found + outcomes, self.enumerated + 1
        return True

    def cut(self, weights: Indices, budget: int, goal: int | None = None) -> Cut:
        """With a `goal`, it stops as soon as it has, or cannot have, a bound that low (J3, J6)."""
        own, refits, cases = self.merged(weights) * self.open_at(budget), self._refits, []
        owners, sides = self._events_of(own)
        margins = np.where(
            own[owners] > 0, refits.margins_lower[owners, sides], -refits.margins_upper[owners, 1 - sides]
        )
        for case in self._response.movements_upper(owners, sides, margins, budget):
            needs = -plus(-margins, case.constants)
            unbounded = np.unique(owners[~(np.isfinite(needs) & np.isfinite(case.gains.lines).all(axis=1))])
            kept, constant = ~np.isin(owners, unbounded), int(own[own < 0].sum() + np.abs(own[unbounded]).sum())
            events, multipliers = Events(case.gains[kept], needs[kept], np.abs(own[owners[kept]]), owners[kept]), None
            if len(events):
                multipliers = self._search.multipliers(events, case.choices, None if goal is None else goal - constant)
            multipliers = multipliers or Multipliers.none(0)
            upper = constant + weight_upper(events, multipliers, case.choices)
            about = self._first[events.owners], own[events.owners], sides[kept]
            cases.append(
                CaseBound(case.flipped, upper, constant, *about, multipliers, case.multipliers[kept], case.region)
            )
        return Cut(budget, weights, tuple(cases))

    def attempt(self, weights: Indices, budget: int, *, thorough: bool = True) -> None:
        """Searches for a dataset whose changed decisions have much weight, and adds its refit to `found` (J7)."""
        merged, choices, refits = self.merged(weights), Choices(self._response.moves, budget), self._refits
        own = merged * self.open_at(budget) * np.isfinite(refits.doubts)
        owners, sides = self._events_of(own)
        signs, margins = np.where(sides == RISE, 1.0, -1.0), refits.margins.mid[owners, sides]
        # A tie goes to the lower decision, so only a fall to a threshold need not go past it.
        nudges = np.where((sides == FALL) & (refits.rule.kind == "threshold"), -_NUDGE, _NUDGE)
        nudges *= np.abs(self._response.scores.mid[owners]) + margins
        margins = np.sign(own[owners]) * margins + refits.doubts[owners] + nudges
        if thorough and self._response.rounds > 1:
            self._borrow(own, choices, _BORROWED, to_ends=True)
        for again in range(self._response.rounds if len(owners) and choices.budget else 0):
            starts = self._leaders(merged, budget)
            rises, constants = self._response.approx_rises(self.found.choices[-1].moves if again else starts[0])
            gains = Gains(rises.lines[owners] * signs[:, None], rises.vectors)
            events = Events(gains, margins - signs * constants[owners], np.abs(own[owners]), owners)
            moves = np.sort(self._search.moves(events, choices, starts, thorough=thorough and not again))
            if not self._refit(moves, choices):
                break
        if self.found.least(merged)[self.found.sizes <= budget].max() <= 0:  # then one decision's witness may do better
            self._borrow(own, choices, 1, to_ends=False)

    def witness(self, index: int) -> Witness:
        """For a place in `found`."""
        changed = np.zeros(len(self.open), dtype=bool)
        changed[self.open] = self.found.surely[index][self._equal.set_of]
        return Witness(self.found.choices[index].changes(self._response.moves), changed)

    def _borrow(self, weights: Indices, choices: Choices, count: int, *, to_ends: bool) -> None:
        """Refits what the solver found for a few fragile decisions of positive weight: the witness, or an end's."""
        places = self._first[(weights > 0) & (self.bounds.fewest_upper[self._first] <= choices.budget)]
        for place in places[:: max(1, -(-len(places) // count))].tolist():
            end: End = "lower" if self.bounds.decision[place] == 1 else "upper"
            asked = self._queries[[place]], self._refits.rule, self.bounds[[place]], end if to_ends else None
            self._refit(Choice.towards(self._solver.witness(*asked) or Changes(), self._response.moves).moves, choices)

    def _refit(self, moves: Indices, choices: Choices) -> bool:  # J7
        if not choices.allows(moves) or not len(moves := self._refits.without_opposites(moves)):
            return False
        self.found += self._refits.of(moves[None])
        return True

    def _leaders(self, weights: Indices, budget: int) -> list[Indices]:
        """The best set found within the budget, and then any better ones within a little more and within any."""
        totals, sizes = self.found.least(weights), self.found.sizes
        limits = budget, budget + budget // 4 + 1, self.budget
        best = (int(np.where(sizes <= limit, totals, totals.min() - 1).argmax()) for limit in limits)
        return [self.found.choices[place].moves for place in dict.fromkeys(best)]

    def _events_of(self, weights: Indices) -> tuple[Indices, Indices]:
        """The column and the side of each event: a change for a positive weight, and none for a negative one (J3)."""
        sides = self._refits.sides
        if self._refits.rule.kind != "threshold" and (weights < 0).any():
            raise ValueError("only a decision with a threshold may have a negative weight")
        owners, towards = np.nonzero(np.where(weights[:, None] > 0, sides, ~sides) & (weights[:, None] != 0))
        return owners, towards
