"""Ridge under label errors, for one score: enclosures in float64 first, then fractions for what those leave open."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from verifier.core.arithmetic.numbers import Mask, Numbers
from verifier.core.bounds import Bounds, ExactBounds
from verifier.core.changes import Changes
from verifier.core.errors import AllowedLabels
from verifier.core.queries import Queries
from verifier.core.ridge.fit import RidgeFit
from verifier.core.ridge.labels.exact_greedy import ExactGreedy
from verifier.core.ridge.labels.greedy import FloatGreedy
from verifier.core.ridge.labels.moves import Moves
from verifier.core.ridge.labels.witness import Candidate, Pair, candidates, has_witness
from verifier.core.ridge.scores import Scores
from verifier.core.rules import Rule
from verifier.core.solver import End, Fit, Method, Solver
from verifier.numba_cache import load_all
from verifier.parallel import Advance, for_each_block


class FloatEngine(Protocol):
    block_size: int

    def enclose(self, queries: Queries, rule: Rule, bounds: Bounds) -> Mask: ...  # L12


def retry_open(enclose: Callable[..., Mask], queries: Queries, rule: Rule, bounds: Bounds, settled: Mask) -> None:
    """Hands the decisions that are not `settled` to a dearer engine, and updates `bounds` and `settled`."""
    if len(again := np.flatnonzero(~settled)):
        part = bounds[again]
        settled[again] = enclose(queries[again], rule, part)
        bounds[again] = part


class PairSolver(Solver):
    """For any fit whose scores are linear in the labels. For classes, that of the later of `pair` against the other."""

    def __init__(self, fit: Fit, errors: Sequence[AllowedLabels], method: Method, pair: Pair) -> None:
        super().__init__(fit, errors, method)
        (allowed,), labels = errors, fit.training.labels
        targets, extreme = labels.codes, 1.0
        if labels.classes > 2:
            # One against the rest: the difference of two ±1 codings is 2, −2 or, for any other class, 0.
            earlier, later = (labels.codes.values == 2 * number - 1 for number in pair)
            targets, extreme = Numbers(2.0 * later - 2.0 * earlier), 2.0
        self.pair, self.targets, self.steps = pair, targets, allowed.steps(targets, extreme)

    @abstractmethod
    def candidates(self, query: Queries, rule: Rule, end: End | None, *, negated: bool = False) -> list[Candidate]: ...

    def witness(self, query: Queries, rule: Rule, known: Bounds, end: End | None) -> Changes | None:
        found = self.candidates(query, rule, end) if has_witness(self.method, known, end) else []
        best = min(found, key=lambda candidate: candidate.cost, default=None)
        return None if best is None else best.changes(self.pair, self.method)


class LabelSolver(PairSolver):
    def __init__(self, fit: RidgeFit, errors: Sequence[AllowedLabels], method: Method, pair: Pair = (0, 1)) -> None:
        super().__init__(fit, errors, method, pair)
        self.scores, self.moves = Scores(fit, self.targets), Moves(fit, errors[0], *self.steps)

    def bound(self, queries: Queries, rule: Rule, advance: Advance) -> Bounds:
        bounds, arithmetic = self.blank(len(queries)), self.method.arithmetic
        settled = np.zeros(len(queries), dtype=bool)
        if self.method.encloses:
            settled = self._in_floats(queries, rule, bounds, advance) | (arithmetic == "interval")
        if not settled.all():
            remaining = np.flatnonzero(~settled)
            bounds[remaining] = self._in_fractions(queries[remaining], rule, advance)
        return bounds

    def candidates(self, query: Queries, rule: Rule, end: End | None, *, negated: bool = False) -> list[Candidate]:
        analysis = ExactGreedy(self.scores, self.moves).analysis(query)
        return candidates(analysis, self.moves, rule.at(query), end, negated=negated)

    @cached_property
    def float_greedy(self) -> FloatGreedy | None:
        enclosed = self.scores.enclosed
        if enclosed is None or not (self.moves.fit_floats and enclosed.enclosure.inverse.proved):
            return None
        return FloatGreedy(enclosed, self.moves, self.scores.label_scale)

    @cached_property
    def float_engine(self) -> FloatEngine | None:
        return self.float_greedy

    def exact_bounds(self, greedy: ExactGreedy, queries: Queries, rule: Rule) -> Iterator[ExactBounds | None]:
        return greedy.bound(queries, rule)

    def _in_floats(self, queries: Queries, rule: Rule, bounds: Bounds, advance: Advance) -> Mask:
        """Returns where exact arithmetic would have nothing to add."""
        settled = np.zeros(len(queries), dtype=bool)
        if (engine := self.float_engine) is None:
            return settled

        def work(block: slice) -> int:
            settled[block] = engine.enclose(queries[block], rule, bounds[block])
            return int(settled[block].sum()) if self.method.arithmetic == "auto" else block.stop - block.start

        load_all("ridge")
        for_each_block(work, len(queries), engine.block_size, advance)
        return settled

    def _in_fractions(self, queries: Queries, rule: Rule, advance: Advance) -> Bounds:
        greedy = ExactGreedy(self.scores, self.moves, self.method.precision)
        distinct = queries.distinct()
        bounds, counts = self.blank(len(distinct.first)), distinct.counts().tolist()
        for place, found in enumerate(self.exact_bounds(greedy, queries[distinct.first], rule)):
            if found is not None:
                bounds.record(place, found)
            advance(counts[place])
        return bounds[distinct.set_of]
