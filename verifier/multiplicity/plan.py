"""A fitted system with its labels, errors, rule and method: all that is needed to answer any block of decisions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verifier.multiplicity.distinct import Indices
from verifier.multiplicity.label_errors import Allowed
from verifier.multiplicity.method import Method
from verifier.multiplicity.moves import Moves
from verifier.multiplicity.outcome import NEVER, Outcome
from verifier.multiplicity.parallel import Advance
from verifier.multiplicity.queries import Queries, take
from verifier.multiplicity.question import Question
from verifier.multiplicity.rules import NO_DECISION, Rule
from verifier.multiplicity.system import System
from verifier.tables.classes import Classes
from verifier.tables.numbers import Numbers

Progress = Callable[[int, int], None]
"""Called with the number of decisions finished so far, and their total."""


@dataclass(frozen=True, eq=False)
class Plan:
    system: System
    labels: Classes | Numbers
    """Of every training row."""
    allowed: Allowed
    rule: Rule
    method: Method

    @property
    def several_classes(self) -> bool:
        return isinstance(self.labels, Classes) and len(self.labels.values) > 2

    def question(self, earlier: int = 0, later: int = 1) -> Question:
        """For classes, the score of `later` against `earlier`. A positive step relabels a row as `later`."""
        return self._first_question if (earlier, later) == (0, 1) else self._new_question(earlier, later)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _first_question(self) -> Question:
        """Kept for witnesses. Those of further classes are not, since they grow with the square of their number."""
        return self._new_question(0, 1)

    def _new_question(self, earlier: int, later: int) -> Question:
        first_rows = self.system.merged.first
        if isinstance(self.labels, Numbers):
            assert self.allowed.delta is not None, "Allowed.of requires delta for amounts"
            labels, (low, high) = take(self.labels, first_rows), self.allowed.delta
            scale = float(np.abs(labels.values).max())
        else:
            # One against the rest: the difference of two ±1 codings is 2, −2 or, for any other class, 0.
            extreme = 2.0 if self.several_classes else 1.0
            coded = extreme * ((self.labels.index == later).astype(float) - (self.labels.index == earlier))
            labels, low, high = Numbers(coded[first_rows]), Numbers(-extreme - coded), Numbers(extreme - coded)
            scale = 1.0
        moves = Moves(self.system, self.allowed, low, high)
        return Question(self.system, labels, scale, moves, self.allowed.budget, self.rule)

    def run(self, queries: Queries, unseen: NDArray[np.bool_], progress: Progress | None = None) -> Outcome:
        """`unseen` marks the decisions that have no score because of a category."""
        determined = self.system.determines(queries) & ~unseen
        wanted = queries if determined.all() else queries[determined]
        distinct = None
        if self.method.name == "exact":  # for the box, merging would cost more than it saves
            distinct = wanted.distinct()
            wanted = wanted if len(distinct.first) == len(wanted) else wanted[distinct.first]
        rivals = len(self.labels.values) - 1 if isinstance(self.labels, Classes) else 1
        advance = _scaled(progress, len(wanted) * rivals, len(queries))
        if self.several_classes:
            answered = self._against_rivals(wanted, rivals + 1, advance)
        else:
            answered = self.method.answer(self.question(), wanted, advance)
        if distinct is not None:
            answered = answered[distinct.set_of]
        if progress is not None:
            progress(len(queries), len(queries))
        if determined.all():
            return answered
        outcome = self.method.blank(len(queries))
        outcome[determined] = answered
        outcome.determined[:] = determined
        return outcome

    def _against_rivals(self, queries: Queries, classes: int, advance: Advance) -> Outcome:
        """Hold a guessed winner against each rival. Where a rival turns out to beat it, that one is tried next."""
        winners = self._approx_winners(queries, classes)
        outcome = self.method.blank(len(queries))
        pending = np.arange(len(queries))
        for _ in range(classes):  # each round moves up a strict order; only floats can go round in a circle
            found, beaten_by = self._round(queries[pending], winners[pending], classes, advance)
            stands = beaten_by == NO_DECISION
            proved = stands & (found.least > 0)
            outcome[pending[proved]] = found[proved]
            winners[pending] = beaten_by
            pending = pending[~stands]
            if not len(pending):
                break
        return outcome

    def _round(self, queries: Queries, winners: Indices, classes: int, advance: Advance) -> tuple[Outcome, Indices]:
        nearest = self.method.blank(len(queries))
        nearest.score[:] = nearest.lower[:] = nearest.upper[:] = nearest.exact[:] = np.inf
        nearest.least[:], nearest.most[:], nearest.decision[:] = NEVER, NEVER, winners
        beaten_by = np.full(len(queries), NO_DECISION)
        for earlier, later in combinations(range(classes), 2):
            rows = np.flatnonzero((winners == earlier) | (winners == later))
            if not len(rows):
                continue
            pair = self.method.answer(self.question(earlier, later), queries[rows], advance)
            is_later = winners[rows] == later
            beaten = pair.decision == ~is_later
            beaten_by[rows[beaten]] = np.where(is_later, earlier, later)[beaten]
            # From the earlier class's point of view the margin is the negated score, and its ends swap.
            ends = np.column_stack([pair.score, pair.lower, pair.upper])
            margins = np.where(is_later[:, None], ends, 0.0 - ends[:, [0, 2, 1]])
            for field, values in zip((nearest.score, nearest.lower, nearest.upper), margins.T, strict=True):
                field[rows] = np.minimum(field[rows], values)
            if pair.exact.shape[1]:
                exact = np.where(is_later[:, None], pair.exact, -pair.exact[:, [0, 2, 1]])
                nearest.exact[rows] = np.minimum(nearest.exact[rows], exact)
            nearest.least[rows] = np.minimum(nearest.least[rows], pair.least)
            nearest.most[rows] = np.minimum(nearest.most[rows], pair.most)
            nearest.from_fractions[rows] |= pair.from_fractions
        return nearest, beaten_by

    def _approx_winners(self, queries: Queries, classes: int) -> Indices:
        enclosure = self.system.enclosure
        if enclosure is None or not isinstance(self.labels, Classes):
            return np.zeros(len(queries), dtype=np.int64)
        moments = np.zeros((classes, len(self.system.basis)))
        with np.errstate(all="ignore"):
            weighted = self.system.rows.values * enclosure.weights[:, None]
            np.add.at(moments, self.labels.index[self.system.merged.first], weighted)
            scores = self.system.on_basis(queries).values @ enclosure.solver.approx_solve(moments).T
        return np.asarray(scores.argmax(axis=1))


def _scaled(progress: Progress | None, steps: int, decisions: int) -> Advance:
    """Reports steps of work as a share of the decisions."""
    done = 0

    def advance(more: int) -> None:
        nonlocal done
        done += more
        if progress is not None:
            progress(min(done * decisions // steps, decisions), decisions)

    return advance
