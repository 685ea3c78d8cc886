"""The box against all rivals at once. Each pair of classes has a box of its own, and they share the influences."""

import numpy as np

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.inverse import Solutions
from verifier.core.arithmetic.numbers import Floats, Mask
from verifier.core.bounds import Bounds, Obstacle
from verifier.core.queries import Queries
from verifier.core.ridge.labels.box import box_scale, coefficient_queries, record_box
from verifier.core.ridge.labels.gain_errors import box_error_weights
from verifier.core.ridge.labels.rival_greedy import RidgeRivalsSolver, RivalGreedy, least_over_rivals
from verifier.core.rules import FALL, RISE, Rule
from verifier.parallel import Advance, for_each_block

_CELLS = 1 << 17  # that one step works on


class RivalBoxSolver(RidgeRivalsSolver):
    def in_floats(self, greedy: RivalGreedy, queries: Queries, rule: Rule, bounds: Bounds, advance: Advance) -> Mask:
        """One guessed winner at a time, since the boxes of all pairs might not fit in memory."""
        coefficients, winners = greedy.enclose_classes(coefficient_queries(self.fit)), self._guess(queries)
        settled, classes, step = np.zeros(len(queries), dtype=bool), np.unique(winners), _CELLS // self.passes

        def work(block: slice) -> int:
            done = 0
            for winner in classes[block].tolist():
                boxes, own = _boxes(greedy, *coefficients, winner), np.flatnonzero(winners == winner)
                for rows in np.split(own, range(step, len(own), step)):
                    bounds[rows], settled[rows] = self._enclose(*boxes, queries[rows], rule, winner)
                done += int(settled[own].sum())
            return done * self.passes

        for_each_block(work, len(classes), 1, advance)
        return settled

    def _enclose(self, leads: Ball, movements: Ball, queries: Queries, rule: Rule, winner: int) -> tuple[Bounds, Mask]:
        """Each product has one term for each column that is not 0, so the error is that of L14."""
        rows, (weights, floors) = self.fit.on_basis(queries).values, box_error_weights(leads, movements)
        plus, minus, falls, rises = np.maximum(rows, 0), np.maximum(-rows, 0), *movements.mid.T[[FALL, RISE]]
        sides = np.column_stack([(plus @ falls + minus @ rises).ravel(), (plus @ rises + minus @ falls).ravel()])
        scores = Ball((rows @ leads.mid.T).ravel(), (np.abs(rows) @ weights.T + floors).ravel())
        pairs = Bounds.unknown(len(sides))
        settled = record_box(scores, sides, rule, self.budget, box_scale(self.fit, 1.0), pairs) & (pairs.decision == 1)
        found = least_over_rivals(pairs, np.full(len(queries), winner))
        found.obstacle[:] = Obstacle.WIDE_BOX
        return found, settled.reshape(len(queries), -1).all(axis=1)


def _boxes(greedy: RivalGreedy, solutions: Solutions, by_class: Ball, winner: int) -> tuple[Ball, Ball]:  # L13, L21
    """For each rival and each coefficient: the winner's lead, and how far that can fall and rise."""
    width, count = by_class.mid.shape
    column, rival = np.nonzero(np.broadcast_to(np.arange(count) != winner, (width, count)))
    leads, step, parts = by_class[column, winner] - by_class[column, rival], max(_CELLS // width, 256), []
    for part in (slice(start, start + step) for start in range(0, len(column), step)):
        pairs = np.column_stack([np.full_like(rival[part], winner), rival[part]])
        parts.append(greedy.sums(solutions, column[part], pairs, leads[part], Rule("epsilon"), np.zeros(1)).movements)

    def by_rival(lines: Floats) -> Floats:
        return lines.reshape(width, count - 1, *lines.shape[1:]).swapaxes(0, 1)

    mids, radii = np.concatenate([each.mid for each in parts]), np.concatenate([each.radius for each in parts])
    return Ball(by_rival(leads.mid), by_rival(leads.radius)), Ball(by_rival(mids), by_rival(radii))
