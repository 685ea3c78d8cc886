"""The greedy algorithm on the influences of kernel ridge regression, in float64 with every rounding enclosed."""

import numpy as np

from verifier.core.arithmetic.ball import FLOOR, Ball, above, gamma, norm_upper
from verifier.core.arithmetic.numbers import Floats
from verifier.core.kernel_ridge.fit import KernelFit
from verifier.core.kernel_ridge.system import KernelSolutions
from verifier.core.queries import Queries
from verifier.core.ridge.labels import top_sums
from verifier.core.ridge.labels.gain_errors import TopSumError
from verifier.core.ridge.labels.greedy import EnclosedSums, EnclosingGreedy
from verifier.core.ridge.labels.listed import select_listed
from verifier.core.ridge.labels.moves import LabelMoves
from verifier.core.rules import Rule

_GAIN_ROUNDINGS = 6  # the step, the weight and the mass as floats, the share, and two products


class KernelGreedy(EnclosingGreedy):
    """For targets and steps of magnitude at most LIMIT. `finely` is for the few queries that stay open without it."""

    def __init__(self, fit: KernelFit, targets: Floats, moves: LabelMoves, *, finely: bool) -> None:
        super().__init__(moves, 1.0 if fit.training.labels.classes else float(np.abs(targets).max()))
        self._fit, self._moves, self._finely = fit, moves, finely
        self._means = fit.points.enclose_means(targets)
        fitted = fit.system.solve(self._means.mid[None])
        of_means = above(norm_upper(self._means.radius) / fit.system.least_lower)
        self._fit_norm_upper = above(fitted.size_upper[0] + fitted.error_upper[0] + of_means, 2)  # K7
        self._places = fit.points.of_row[moves.rows]
        self._factors = moves.steps.values * fit.points.shares[moves.rows]
        self._reach = float(above(np.abs(moves.steps.values).max(initial=0.0)))

    def enclose_sums(self, queries: Queries, rule: Rule) -> EnclosedSums:  # K8
        solutions, scores = self.enclose_scores(queries)
        margins = rule.at(queries).enclose_margins(scores)
        selection = select_listed(self._moves, solutions.approx, self._places, self._factors, margins)
        error = self.sum_error(solutions)
        movements = error.enclose(selection[..., top_sums.BUDGET_SUM], min(self.budget, self._movable))
        return EnclosedSums(scores, margins, selection, error, movements)

    def enclose_scores(self, queries: Queries) -> tuple[KernelSolutions, Ball]:  # K7
        solutions = self._fit.system.solve(self._fit.values(queries), finely=self._finely)
        missed = above(solutions.residual_upper * self._fit_norm_upper)
        return solutions, (Ball.exact(solutions.approx) @ self._means).widened(missed)

    def sum_error(self, solutions: KernelSolutions) -> TopSumError:  # K8
        products = above(gamma(_GAIN_ROUNDINGS) * solutions.size_upper)
        spread = above(self._reach * (solutions.error_upper + products), 2)
        return TopSumError(spread[:, None], np.full((len(spread), 1), FLOOR))
