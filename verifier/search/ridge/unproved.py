"""`float` arithmetic: the greedy algorithm and the box with no error bounds. It proves nothing, and says so."""

import numpy as np

from verifier.core.arithmetic.ball import LIMIT, Ball
from verifier.core.arithmetic.numbers import Floats
from verifier.core.bounds import NEVER, Bounds, Obstacle
from verifier.core.queries import Queries
from verifier.core.ridge.labels.box import box_products, coefficient_queries
from verifier.core.ridge.labels.greedy import FloatGreedy
from verifier.core.ridge.labels.solver import LabelSolver
from verifier.core.ridge.labels.top_sums import BUDGET_SUM, HELD, NEXT_GAIN
from verifier.core.rules import FALL, RISE, Margins, Rule
from verifier.parallel import Advance, for_each_block

_BOX_BLOCK = 32_768


class UnprovedSolver(LabelSolver):
    def bound(self, queries: Queries, rule: Rule, advance: Advance) -> Bounds:
        bounds, enclosed, is_box = self.blank(len(queries)), self.scores.enclosed, self.method.name == "box"
        if enclosed is None or not self.moves.fit_floats:
            return bounds
        greedy, table = (
            FloatGreedy(enclosed, self.moves, self.scores.label_scale),
            np.zeros((4, self.fit.training.width)),
        )
        if is_box:
            coefficients, _, selection = _select(greedy, coefficient_queries(enclosed.fit), Rule("epsilon"))
            table[:3, enclosed.fit.basis] = np.vstack([coefficients, selection[..., BUDGET_SUM].T])
            bounds.obstacle[:] = Obstacle.WIDE_BOX

        def work(block: slice) -> int:
            if is_box:
                _box(table, self.budget, queries[block], rule, bounds[block])
            else:
                _greedy(greedy, queries[block], rule, bounds[block])
            return int(block.stop - block.start)

        for_each_block(work, len(queries), _BOX_BLOCK if is_box else greedy.block_size, advance)
        bounds.withdraw(~np.isfinite(bounds.score))
        return bounds


def _select(greedy: FloatGreedy, queries: Queries, rule: Rule) -> tuple[Floats, Margins, Floats]:
    enclosed = greedy.scores
    solutions = enclosed.enclosure.inverse.approx_solve(enclosed.fit.on_basis(queries).values)
    overflowing = ~(np.abs(solutions).sum(axis=1) <= LIMIT)
    solutions[overflowing] = 0
    scores = np.where(overflowing, np.nan, solutions @ enclosed.moments.mid)
    margins = rule.at(queries).enclose_margins(Ball.exact(scores))
    sizes = np.where(margins.inclusive, np.nextafter(margins.size.mid, 0), margins.size.mid)
    return scores, margins, greedy.select(solutions, sizes[:, None], margins)


def _greedy(greedy: FloatGreedy, queries: Queries, rule: Rule, bounds: Bounds) -> None:
    scores, margins, selection = _select(greedy, queries, rule)
    _record(bounds, scores, selection[..., BUDGET_SUM], margins)
    crossed = margins.applies & (selection[..., NEXT_GAIN] > 0)
    fewest = np.where(crossed, selection[..., HELD].astype(np.int64) + 1, NEVER).min(axis=1)
    bounds.fewest_lower[:] = bounds.fewest_upper[:] = fewest


def _box(table: Floats, budget: int, queries: Queries, rule: Rule, bounds: Bounds) -> None:
    scores, movements, _ = box_products(table, queries)
    margins = rule.at(queries).enclose_margins(Ball.exact(scores))
    _record(bounds, scores, movements, margins)
    size, inclusive = margins.size.mid[:, None], margins.inclusive[:, None]
    holds = (movements < size) | (~inclusive & (movements == size)) | ~margins.applies
    bounds.fewest_lower[:] = 1 + (holds[:, FALL] & holds[:, RISE]) * budget


def _record(bounds: Bounds, scores: Floats, movements: Floats, margins: Margins) -> None:
    bounds.score[:], bounds.lower[:], bounds.upper[:] = scores, scores - movements[:, FALL], scores + movements[:, RISE]
    bounds.decision[:] = margins.decision
