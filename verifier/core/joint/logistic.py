"""A logistic regression's scores are not linear in the labels, but its bound is a sum of gains all the same."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.errors import AllowedLabels
from verifier.core.joint.bound import Gains
from verifier.core.joint.choices import Choices
from verifier.core.joint.response import Movements, Response
from verifier.core.logistic.enumeration import MOST_DATASETS, MOST_WORK
from verifier.core.logistic.points import SIGNS
from verifier.core.logistic.refits import Refits
from verifier.core.logistic.region import Region
from verifier.core.logistic.solver import LogisticSolver
from verifier.core.queries import Queries
from verifier.core.ridge.labels.moves import Moves

MOST_GAINS = 1 << 26
"""Events × moves × cases in one cut. Beyond that, the events with the smallest margins get no bound."""

_BLOCK = 64

Tangent = Callable[[Refits, Moves, Indices, Indices, Floats], tuple[Gains, Floats]]
"""A search's estimate for `approx_rises`: from some moves, their training rows and the queries."""


class LogisticResponse(Response):
    """Movements are measured from x·θ̃, the score of the computed fit."""

    rounds = 3

    def __init__(self, solver: LogisticSolver, queries: Queries, tangent: Tangent) -> None:
        self._tangent = tangent
        self._refits, self._bound, allowed = solver.refits, solver.outer, solver.flips.allowed
        fit, given = self._refits.fit, self._refits.given
        self.moves, (rows, width) = self._moves_of(allowed), fit.rows.values.shape
        self.most_sets = min(MOST_DATASETS, MOST_WORK * 200 // (rows * (200 + width**2)))
        self._vectors = Ball.rounded(fit.on_basis(queries).values)
        self.scores, self._lengths = given.enclose_scores(self._vectors), self._refits.lengths_upper(self._vectors)
        self._origins = self._vectors @ Ball.exact(given.coefficients)
        self._rows = self.moves.training_rows(np.arange(len(self.moves)), self.moves.counts)
        self._starts = np.cumsum(self.moves.counts) - self.moves.counts

    def movements_upper(
        self, places: Indices, sides: Indices, margins: Floats, budget: int
    ) -> Iterator[Movements]:  # J2
        """The cases are those of the smallest cover that holds the budget (G13, G14)."""
        ladder, count = self._bound.ladder, len(places)
        level = min(level for level in ladder if level >= min(budget, ladder[0]))
        cover, vectors = self._bound.cover(level), self._vectors.mid[places] * SIGNS[sides, None]
        cases = {place: cover.regions[place] for place, flipped in enumerate(cover.subsets) if len(flipped) <= budget}
        regions = {place: region for place, region in cases.items() if region is not None}
        if len(regions) < len(cases):
            nothing = np.zeros((count, 0))
            yield Movements(Gains(nothing), np.full(count, np.inf), Choices(self.moves, budget), nothing)
            return
        found = {place: self._unbounded(region, count, budget) for place, region in regions.items()}
        bounded = np.argsort(-np.abs(margins), kind="stable")[: MOST_GAINS // max(1, len(self.moves) * len(cases))]
        for start in range(0, len(bounded), _BLOCK):
            block = bounded[start : start + _BLOCK]
            every_case = self._bound.attempts(vectors[block], np.full(len(block), np.inf), level)
            for place, (movements, columns) in found.items():
                attempts = every_case[place]
                assert attempts is not None
                assert attempts.region is regions[place]
                by_row, movements.constants[block] = attempts.gains_upper()
                movements.gains.lines[block], movements.multipliers[block] = by_row[:, columns], attempts.multipliers
        yield from (movements for movements, _ in found.values())

    def approx_rises(self, near: Indices) -> tuple[Gains, Floats]:
        return self._tangent(self._refits, self.moves, near, self._training_rows(near[None])[0], self._vectors.mid)

    def enclose_rises(self, sets: Indices) -> Ball:  # J7
        refitted = self._refits.afresh(self._training_rows(sets), self._refits.given.coefficients)
        scores = refitted.enclose_all(self._vectors, self._lengths)
        return Ball(scores.mid.T, scores.radius.T) - self._origins

    def _unbounded(self, region: Region, count: int, budget: int) -> tuple[Movements, Indices]:  # J2
        """Movements for a case that prove nothing yet, and each move's place among the rows that may flip there."""
        allowed, flipped, flips = self._refits.flips.allowed, region.case.flipped, region.case.flips
        used = np.bincount(allowed.group_of[list(flipped)], minlength=len(allowed.caps)).tolist()
        caps = {name: cap - taken for (name, cap), taken in zip(allowed.caps.items(), used, strict=False)}
        moves = self._moves_of(
            replace(allowed, eligible=np.isin(np.arange(len(allowed.eligible)), flips.rows), caps=caps)
        )
        rows = moves.training_rows(np.arange(len(moves)), np.ones(len(moves), dtype=np.int64))
        width = region.multipliers.shape[-1]
        gains, choices = Gains(np.zeros((count, len(moves)))), Choices(moves, budget - len(flipped))
        movements = Movements(gains, np.full(count, np.inf), choices, np.full((count, width), np.nan), flipped, region)
        return movements, np.searchsorted(flips.rows, rows)

    def _moves_of(self, allowed: AllowedLabels) -> Moves:
        fit = self._refits.fit
        return Moves(fit.linear, allowed, *allowed.steps(fit.training.labels.codes))

    def _training_rows(self, sets: Indices) -> Indices:
        """The repeats of a move in a sorted line go to its earliest rows, as in `Choice.changes`."""
        places = np.arange(sets.shape[1])
        firsts = np.maximum.accumulate(np.where(np.diff(sets, axis=1, prepend=-1) != 0, places, 0), axis=1)
        return np.asarray(self._rows[self._starts[sets] + places - firsts])
