"""Bounds on the sum of a budget's largest gains, from summaries of the rows that are made once (L22, L23)."""

import numpy as np

from verifier.core.arithmetic.ball import Ball, above, gamma, sqrt_upper, within_limit
from verifier.core.arithmetic.gram import enclose_gram
from verifier.core.arithmetic.inverse import Solutions
from verifier.core.arithmetic.numbers import Floats
from verifier.core.ridge.fit import Enclosure
from verifier.core.ridge.labels.enclosed_witness import ComputedRanking
from verifier.core.ridge.labels.gain_errors import TopSumError
from verifier.core.ridge.labels.moves import Moves
from verifier.parallel import for_each_block

DIRECTIONS = 64
_MOST_COLUMNS = 48  # for fourth moments, which cost the fourth power of the width
_CELLS = 1 << 21  # in a block of working memory
_DIRECTIONS_TOGETHER = 4


class Ceiling:
    """An upper bound for both sides, from the second and fourth moments of the gains (L22)."""

    def __init__(self, moves: Moves, enclosure: Enclosure) -> None:
        self._enclosure, self._reach, self._count = enclosure, moves.reach, min(moves.budget, int(moves.counts.sum()))
        width = len(moves.fit.basis)
        self._pairs = np.triu_indices(width)
        is_cheaper = width <= _MOST_COLUMNS and 4 * len(self._pairs[0]) ** 2 <= len(moves) * width
        has_bound = len(moves) and within_limit(enclosure.inverse.factor)
        self._moments = self._enclose_moments(moves) if is_cheaper and has_bound else None

    def upper(self, vectors: Ball, solutions: Solutions, error: TopSumError) -> Floats:  # L22
        bound = above(sqrt_upper(self._count) * self._reach * self._enclosure.inverse.lengths_upper(vectors), 2)
        if self._moments is not None:
            bound = np.fmin(bound, self._by_fourth_moments(self._moments, vectors.mid, solutions, error))
        return np.asarray(bound)

    def _by_fourth_moments(self, moments: Ball, vectors: Floats, solutions: Solutions, error: TopSumError) -> Floats:
        factor, count, (first, second) = self._enclosure.inverse.factor, self._count, self._pairs
        whitened, width = vectors @ factor, len(factor)
        whitened[~(np.abs(whitened) <= 2.0**80)] = np.nan
        products = whitened[:, first] * whitened[:, second] * np.where(first == second, 1, 2)
        centre = np.abs(products @ moments.mid[-1, :-1] / moments.mid[-1, -1])
        centred = Ball.rounded(np.column_stack([products, -centre]))
        scatter = ((centred @ moments) * centred) @ Ball.exact(np.ones(len(moments.mid)))
        squares = above(count * centre + sqrt_upper(above(count * scatter.magnitude_upper())), 2)
        missed = (Ball.exact(whitened) @ Ball.exact(factor.T) - Ball.exact(solutions.approx)).magnitude_upper()
        missed = above(missed + gamma(width + 8) * above(np.abs(whitened) @ np.abs(factor.T), width + 1), 2)
        of_whitening = 1.5 * sqrt_upper(count) * self._reach * above(missed @ self._enclosure.norms_upper, width + 1)
        bound = above(sqrt_upper(above(count * squares)) + of_whitening, 4)
        return error.enclose(bound[:, None], count).upper()[:, 0]

    def _enclose_moments(self, moves: Moves) -> Ball | None:  # L22
        """The Gram matrix of a 1 and the pairwise products of each row's largest move, whitened."""
        fit, (first, second) = moves.fit, self._pairs
        largest = np.zeros(len(fit.rows.values))
        np.maximum.at(largest, moves.rows, np.abs(moves.factors))
        movable, size = np.flatnonzero(largest), len(first) + 1
        step, parts = max(64, _CELLS // size), dict[int, Ball]()

        def work(block: slice) -> int:
            total = Ball.exact(np.zeros((size, size)))
            for start in range(block.start, block.stop, step):
                rows = movable[start : min(start + step, block.stop)]
                whitened = (fit.rows.values[rows] @ self._enclosure.inverse.factor * largest[rows, None]).T.copy()
                products = np.ones((size, len(rows)))
                np.multiply(whitened[first], whitened[second], out=products[:-1])
                total += enclose_gram(products.T, fit.training.counts[rows].astype(float))[0]
                total = total if within_limit(products) else total.widened(np.array(np.inf))
            parts[block.start] = total
            return 0

        for_each_block(work, len(movable), max(4 * step, len(movable) // 32), lambda _: None)
        return sum((parts[start] for start in sorted(parts)), Ball.exact(np.zeros((size, size))))


class Shifts:
    """Allowed sets of moves, each with its sum of vectors. Whatever one does to a score is attained (L23)."""

    def __init__(self, moves: Moves, enclosure: Enclosure) -> None:
        rows, self._count = moves.fit.rows.values, min(moves.budget, int(moves.counts.sum()))
        # Decisions tend to be like training rows, so the worst sets for some of those serve many.
        directions = enclosure.inverse.approx_solve(rows[np.random.default_rng(0).integers(len(rows), size=DIRECTIONS)])
        self._sums = Ball(*np.zeros((2, rows.shape[1], 2 * DIRECTIONS)))

        def work(block: slice) -> int:
            for place, influences in enumerate(directions[block] @ rows.T, block.start):
                gains = influences[moves.rows] * moves.factors
                for column, towards in ((2 * place, -gains), (2 * place + 1, gains)):
                    total = self._sum_of_largest(moves, towards)
                    self._sums.mid[:, column], self._sums.radius[:, column] = total.mid, total.radius
            return 0

        for_each_block(work, DIRECTIONS, _DIRECTIONS_TOGETHER, lambda _: None)

    def lower(self, solutions: Solutions, error: TopSumError) -> Floats:  # L23
        """Decisions × sides."""
        moved = (Ball.exact(solutions.approx) @ self._sums).widened(error.enclose(np.zeros(1), self._count).radius)
        return np.column_stack([-moved.upper().min(axis=1), moved.lower().max(axis=1)])

    def _sum_of_largest(self, moves: Moves, gains: Floats) -> Ball:
        if not len(moves.caps) and 0 < self._count < len(gains):  # spares the ranking most of its sorting
            gains = np.where(gains >= np.partition(gains, -self._count)[-self._count], gains, 0.0)
        choice = ComputedRanking(moves, gains, 0.0).choice(self._count)
        vectors = moves.fit.rows.values[moves.rows[choice.moves]] * moves.factors[choice.moves, None]
        return Ball.exact(choice.counts) @ Ball.exact(vectors)
