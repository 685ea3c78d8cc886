"""The greedy algorithm in float64 against all rivals at once. They share each decision's influences (L21)."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property, partial
from typing import cast

import numpy as np
from numba import float64, int64
from numpy.typing import NDArray

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.inverse import Solutions, enclose_scores
from verifier.core.arithmetic.numbers import Floats, Indices, Mask, Numbers
from verifier.core.bounds import Bounds
from verifier.core.compiled import array, compiled
from verifier.core.errors import AllowedLabels
from verifier.core.queries import Queries
from verifier.core.ridge.fit import RidgeFit
from verifier.core.ridge.labels.gain_errors import TopSumError
from verifier.core.ridge.labels.greedy import EnclosedSums, FloatGreedy
from verifier.core.ridge.labels.moves import Moves
from verifier.core.ridge.labels.rivals import RivalsSolver
from verifier.core.ridge.labels.selection import Collector, Selector
from verifier.core.ridge.scores import EnclosedScores, Scores
from verifier.core.rules import Rule
from verifier.core.simd import NARROW, WIDE, append_outside, load
from verifier.parallel import Advance, for_each_block

_RUN = 512  # gains that are worked out, and then sifted while they are in cache
_FAR = 2.5  # a rival whose lead is this many times the nearest one's very rarely takes the fewest errors
_LEAST_OVER_RIVALS = ("score", "lower", "upper", "fewest_lower", "fewest_upper")


class RidgeRivalsSolver(RivalsSolver):
    """Only the decisions that enclosures leave open need a solver for each pair of classes."""

    fit: RidgeFit

    def bound(self, queries: Queries, rule: Rule, advance: Advance) -> Bounds:
        if not self.method.encloses or (greedy := self._greedy) is None:
            return super().bound(queries, rule, advance)
        bounds = self.blank(len(queries))
        if not (settled := self.in_floats(greedy, queries, rule, bounds, advance)).all():
            bounds[~settled] = super().bound(queries[~settled], rule, advance)
        return bounds

    def in_floats(self, greedy: RivalGreedy, queries: Queries, rule: Rule, bounds: Bounds, advance: Advance) -> Mask:
        """Returns where `bounds` are now final."""
        settled = np.zeros(len(queries), dtype=bool)

        def work(block: slice) -> int:
            settled[block] = greedy.enclose(queries[block], rule, bounds[block])
            return int(settled[block].sum()) * self.passes

        for_each_block(work, len(queries), greedy.block_size, advance)
        return settled

    @cached_property
    def _greedy(self) -> RivalGreedy | None:
        fit, (allowed,) = self.fit, self.errors
        if fit.enclosure is None or not fit.enclosure.inverse.proved or not isinstance(allowed, AllowedLabels):
            return None
        codes, count = fit.training.labels.codes.values, fit.training.labels.classes
        classes = [Scores(fit, Numbers(2.0 * (codes == 2 * number - 1))).enclosed for number in range(count)]
        moves = Moves(fit, allowed, *allowed.steps(Numbers(np.zeros(len(codes))), 4.0))
        return RivalGreedy(cast("list[EnclosedScores]", classes), moves)


class RivalGreedy:
    """Fills the bounds of blocks of decisions. Several threads may share one."""

    def __init__(self, classes: list[EnclosedScores], moves: Moves) -> None:
        self._classes, self._greedy = (
            classes,
            FloatGreedy(classes[0], moves, 1.0, Selector(moves, partial(_collector, moves))),
        )
        self.block_size = max(1, self._greedy.block_size // (len(classes) - 1))

    def enclose(self, queries: Queries, rule: Rule, bounds: Bounds) -> Mask:  # L18, L21
        """Records only the decisions to which exact arithmetic would have nothing to add, and says which they are."""
        (solutions, scores), rivals = self.enclose_classes(queries), len(self._classes) - 1
        winners = scores.mid.argmax(axis=1)
        query, rival = np.nonzero(np.arange(rivals + 1) != winners[:, None])
        leads = scores[query, winners[query]] - scores[query, rival]
        # Any prefix of the gains gives a sound bracket, so a far rival is followed only until it is ruled out.
        sizes = np.minimum(leads.mid, _FAR * leads.mid.reshape(-1, rivals).min(axis=1)[query])
        found = self.sums(solutions, query, np.column_stack([winners[query], rival]), leads, rule, sizes)
        pairs = Bounds.unknown(len(query))
        narrow, least = self._greedy.record(found, pairs) & (pairs.decision == 1), least_over_rivals(pairs, winners)
        settled: Mask = narrow.reshape(-1, rivals).all(axis=1) & (least.fewest_lower == least.fewest_upper)
        bounds[settled] = least[settled]
        return settled

    def enclose_classes(self, queries: Queries) -> tuple[Solutions, Ball]:  # L21
        """The scores have a column for each class."""
        solutions = self._classes[0].of(queries)[0]
        found = [enclose_scores(solutions, each.moments, each.coefficients) for each in self._classes]
        return solutions, Ball(np.column_stack([s.mid for s in found]), np.column_stack([s.radius for s in found]))

    def sums(
        self, solutions: Solutions, query: Indices, pairs: Indices, leads: Ball, rule: Rule, sizes: Floats
    ) -> EnclosedSums:  # L21
        """Each lead is that of one `query`'s winner over a rival. Its gains are counted until they pass its size."""
        margins, error = rule.enclose_margins(leads), self._greedy.sum_error(solutions)
        selection = self._greedy.select(np.column_stack([solutions.approx[query], pairs + 1]), sizes[:, None], margins)
        return self._greedy.sums(leads, margins, selection, TopSumError(error.spread[query], error.underflow[query]))


def least_over_rivals(pairs: Bounds, winners: Indices) -> Bounds:  # L18
    """From the bounds on each winner's lead over each of its rivals in turn."""
    least = {name: getattr(pairs, name).reshape(len(winners), -1).min(axis=1) for name in _LEAST_OVER_RIVALS}
    rounding = pairs.rounding.reshape(len(winners), -1).max(axis=1)
    found = replace(Bounds.unknown(len(winners)), rounding=rounding, **least)
    found.decision[:] = winners
    return found


def _collector(moves: Moves, chosen: Indices | slice, tags: NDArray[np.number]) -> Collector:
    """Its lines are a solution w, and then the winner's and the rival's classes, counted from 1."""
    training, (used, places) = moves.fit.training, np.unique(moves.rows[chosen], return_inverse=True)
    rows = moves.fit.rows.values if len(used) == len(moves.fit.rows.values) else moves.fit.rows.values[used]
    classes = (training.labels.codes.values[training.merged.first[moves.rows[chosen]]] + 3) / 2
    kinds, factors = classes * np.sign(moves.steps.values[chosen]), moves.factors[chosen]
    padded_tags = np.concatenate([tags, np.zeros(WIDE)], dtype=np.float64)

    def collect(lines: Floats, floors: Floats, tails: Floats, sizes: Indices) -> None:
        is_new = np.append(True, (lines[1:, :-2] != lines[:-1, :-2]).any(axis=1))
        influences, pairs = lines[is_new, :-2] @ rows.T, np.ascontiguousarray(lines[:, -2:])
        _collect(influences, np.cumsum(is_new) - 1, pairs, places, factors, kinds, padded_tags, floors, tails, sizes)

    return collect


@compiled(
    array(float64, 2),
    array(int64, 1),
    array(float64, 2),
    array(int64, 1),
    *[array(float64, 1)] * 3,
    array(float64, 2),
    array(float64, 3, writable=True),
    array(int64, 1, writable=True),
)
def _collect(
    influences: Floats,
    source: Indices,
    pairs: Floats,
    places: Indices,
    factors: Floats,
    kinds: Floats,
    tags: Floats,
    floors: Floats,
    tails: Floats,
    sizes: Indices,
) -> None:  # L21
    """Like `tiles.collect`. A move's kind is its row's class, negated for a step down."""
    full, gains = tails.shape[2] - WIDE, np.zeros(_RUN + NARROW)
    longest = np.zeros(_RUN)
    sizes[:] = 0
    for start in range(0, len(factors), _RUN):
        size, own_kinds = min(_RUN, len(factors) - start), kinds[start:]
        for line in range(len(pairs)):
            if line == 0 or source[line] != source[line - 1]:
                for i in range(size):
                    longest[i] = influences[source[line], np.uint64(places[start + i])] * factors[start + i]
            winner, rival, low, high = pairs[line, 0], pairs[line, 1], -floors[line, 0], floors[line, 1]
            for i in range(size):
                share = 1.0 if (own_kinds[i] == -winner) | (own_kinds[i] == rival) else 0.5
                gains[i] = longest[i] * (0.0 if (own_kinds[i] == winner) | (own_kinds[i] == -rival) else share)
            kept, kept_tags, end = tails[0, line], tails[1, line], sizes[line]
            for i in range(0, size, NARROW):
                values, marks = load(gains, i, NARROW, kept), load(tags, start + i, NARROW, kept)
                end = append_outside(values, marks, size - i, low, high, kept, kept_tags, min(end, full))
            sizes[line] = end
