"""Everything that the outer bound asks of a search: intervals, cases and multipliers."""

import numpy as np

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.logistic.attempts import Attempts
from verifier.core.logistic.cover import Cover
from verifier.core.logistic.region import Case, Region
from verifier.parallel import Advance
from verifier.search.logistic.first_order import first_order_gains
from verifier.search.logistic.multipliers import tighten
from verifier.search.logistic.passes import Passes
from verifier.search.logistic.prices import leverages, outliers, region_by_energy

_MOST_NAMED, _MOST_SPLIT = 5, 3
_HASTY, _PATIENT = (0, 8), (4, 24)  # the usual attempts after a success, and the most
_AMPLER = 1.04, 1.25  # the least and the most by which multipliers grow from one case to the others
_SCANT = 0.3  # the share of the allowance for passes, unless time is ample
_EXTREME_MOVE = 5.0  # of a row's own score by its own flip, to first order
_USELESS = 12.0  # a typical end from which narrowing is slower than a fresh guess
_WORTH_CASES = 0.7  # of a typical end, when the outliers' labels are held right


class RegionSearch:
    """For one outer bound. Quick regions come from the energy alone. Sharpening splits into cases, and makes passes."""

    def __init__(self) -> None:
        self._sharpened: set[int] = set()
        self._first: Region | None = None
        """That of the first cover, which is for the largest budget."""
        self._is_established = False

    def establish(self, cover: Cover) -> Cover:
        for case in cover.cases:
            if case is not None and (region := region_by_energy(case, self._first)) is not None:
                cover.adopt(region)
        if not self._is_established:
            self._first, self._is_established = cover.regions[0], True
        return cover

    def sharpen(self, cover: Cover, advance: Advance, *, ample: bool) -> Cover | None:
        if cover.budget in self._sharpened or cover.budget == 0:
            return None
        before = list(cover.regions)
        cover = self._split(cover, advance) or cover
        # A certificate would take minutes to replay whole passes over many cases.
        share = 1 if ample and len(cover.cases) <= 2 else _SCANT
        for case, region in zip(cover.cases, list(cover.regions), strict=True):
            passes = Passes(advance, share / len(cover.cases))
            if case is not None and (region is None or np.median(region.ends) > _USELESS):
                region = passes.guess(case, np.inf if region is None else region.ends) or region
            if region is None:
                break
            cover.adopt(passes.narrow(region))
        self._sharpened.add(cover.budget)
        return cover if cover.complete and cover.regions != before else None

    def _split(self, cover: Cover, advance: Advance) -> Cover | None:
        """Into cases on the outliers, if all have fits and the intervals become much narrower."""
        (whole,), (unsplit,) = cover.cases, cover.regions
        if whole is None or not len(rows := _extreme(whole, _MOST_SPLIT)):
            return None
        split = Cover(cover.fit, cover.points, cover.allowed, rows.tolist())
        widest = np.inf if unsplit is None else _WORTH_CASES * np.median(unsplit.ends)
        for case in split.cases:
            advance(0)
            region = None if case is None else region_by_energy(case, split.regions[0])
            if region is not None and np.median(region.ends) < widest:
                split.adopt(region)
            elif case is None or unsplit is not None:
                return None
        return split if any(split.regions) else None

    def tighten(self, attempts: Attempts, like: Attempts | None, *, patient: bool) -> None:
        """Cases differ little, so the multipliers of one mostly serve the next, if the rate is a little higher."""
        usual, most = _PATIENT if patient else _HASTY
        if like is None:
            tighten(attempts, usual=usual, most=most)
            return
        targets, known = attempts.targets, np.flatnonzero(~np.isnan(like.multipliers[:, 0]))
        room = np.where(targets > -np.inf, like.targets / (like.sums_upper[:, -1] - like.offsets_upper), np.inf)
        earlier, bounds = like.multipliers[:, :2] * np.clip(room, *_AMPLER)[:, None], np.full(len(attempts), np.inf)
        bounds[known] = attempts.attempt(known, earlier[known])
        if len(short := np.flatnonzero(np.isinf(bounds) | (bounds >= targets) & (targets > -np.inf))):
            earlier[np.isinf(bounds)] = np.nan
            tighten(attempts, usual=0, most=most, earlier=earlier, only=short)

    def approx_safe(self, cover: Cover, vectors: Floats, margins: Floats) -> Indices:
        case = cover.cases[0]
        if case is None or not len(vectors):
            return np.zeros(len(vectors), dtype=np.int64)
        gains = first_order_gains(case, case.centre.inverse.approx_solve(vectors))
        return np.asarray((np.cumsum(gains, axis=1) < margins[:, None]).sum(axis=1))

    def extreme_rows(self, cover: Cover) -> Indices:
        case = Cover(cover.fit, cover.points, cover.allowed).cases[0]
        return np.zeros(0, dtype=np.int64) if case is None else _extreme(case, _MOST_NAMED)


def _extreme(case: Case, most: int) -> Indices:
    """The training rows, among the outliers, that their own flips move furthest."""
    points = case.flips.slots // 2
    moves = case.flips.weights_upper * leverages(case)[points] * outliers(case)[points]
    furthest = np.argsort(-moves, kind="stable")[:most]
    return np.asarray(case.flips.rows[furthest[moves[furthest] > _EXTREME_MOVE]])
