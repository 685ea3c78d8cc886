"""Everything that the outer bound asks of a search: intervals, cases and multipliers."""

import numpy as np

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.logistic.cover import Cover
from verifier.core.logistic.region import Attempts
from verifier.parallel import Advance
from verifier.search.logistic.multipliers import first_order_gains, tighten
from verifier.search.logistic.prices import leverages, region_by_energy

_MOST_EXTREME = 5
_EXTREME_MOVE = 5.0  # of a row's own score by its own flip, to first order


class RegionSearch:
    def establish(self, cover: Cover) -> Cover:
        for case in cover.cases:
            if case is not None and (region := region_by_energy(case)) is not None:
                cover.adopt(region)
        return cover

    def sharpen(self, cover: Cover, advance: Advance) -> Cover | None:
        return None

    def tighten(self, attempts: Attempts) -> None:
        tighten(attempts, usual=2 if np.isfinite(attempts.targets).any() else 1, most=12)

    def approx_safe(self, cover: Cover, vectors: Floats, margins: Floats) -> Indices:
        case = cover.cases[0]
        if case is None or not len(vectors):
            return np.zeros(len(vectors), dtype=np.int64)
        gains = first_order_gains(case, case.points.rows @ case.centre.inverse.approx_solve(vectors).T)
        return np.asarray((np.cumsum(gains, axis=1) < margins[:, None]).sum(axis=1))

    def extreme_rows(self, cover: Cover) -> Indices:
        case = Cover(cover.fit, cover.points, cover.allowed).cases[0]
        if case is None:
            return np.zeros(0, dtype=np.int64)
        moves = case.flips.weights_upper * leverages(case)[case.flips.slots // 2]
        furthest = np.argsort(-moves, kind="stable")[:_MOST_EXTREME]
        return np.asarray(case.flips.rows[furthest[moves[furthest] > _EXTREME_MOVE]])
