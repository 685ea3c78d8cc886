"""Bound the training rows one by one: to narrow a proved region, or to confirm a guessed one.

A pass over all points takes time quadratic in their number. So a sample goes first, to see whether the pass would pay,
and all passes for one budget share an allowance of work. The allowance counts operations and not seconds, so that the
answers do not depend on the machine.
"""

import numpy as np

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.logistic.attempts import PointAttempts
from verifier.core.logistic.cells import SHORTEST
from verifier.core.logistic.points import SIGNS
from verifier.core.logistic.region import Case, Region
from verifier.parallel import Advance, for_fixed_blocks
from verifier.search.logistic.first_order import first_order_gains
from verifier.search.logistic.multipliers import tighten
from verifier.search.logistic.prices import (
    bound_by_some_energy,
    ends_inside,
    harms,
    leverages,
    narrowed_by_energy,
    outliers,
    priced_region,
)

_ALLOWANCE = 1.5e11  # in multiplications: about ten seconds of one core

_BLOCK = 256
_SAMPLED, _WIDEST = 96, 32  # points and sides in a sample: evenly spread by leverage, and those with the most
_MOST_HARM = 0.8  # the share of it that a pass covers, where one over all points is not afforded
_TIGHT = 1.1  # bounds that are mostly within this ratio of the first order are left alone
_WORTH_A_PASS = 0.8  # the sample's intervals must mostly shrink to this share
_SCALES = (1.5, 2.2, 3.2, 6.0)  # of the first order, for a first guess
_ROOMS = (1.5, 2.0, 2.6, 3.4)  # between the bounds that are expected and the ends that are guessed
_WIDE, _AMPLE = 6.0, 1.3  # a bound beyond the first gets so much more room
_WELL_INSIDE = 0.85  # of its end, for nine tenths of a sample
_AIM = 0.98  # of its end, which leaves room for a checker's rounding
_MOST_PASSES = 5


class Passes:
    def __init__(self, advance: Advance, share: float = 1) -> None:
        self._advance, self._allowance = advance, share * _ALLOWANCE
        self._earlier: dict[Case, Floats] = {}

    def narrow(self, region: Region) -> Region:
        """A region inside this proved one, or the same if there is nothing to gain."""
        order = _by_leverage(region.case)
        widest, sample = order[: 2 * _WIDEST], _sample_of(order)
        if not self._affords(region.case, len(_by_harm(region.case, _MOST_HARM))) and outliers(region.case).any():
            self._bound(region, widest, usual=1)
            return narrowed_by_energy(_inside(region))
        for _ in range(_MOST_PASSES):
            slots = _by_harm(region.case, 1.0 if self._affords(region.case, 2 * len(order)) else _MOST_HARM)
            if not self._affords(region.case, len(slots)):
                break
            first_order = self._bound(region, sample, usual=1)
            found = region.reach_upper.flat[sample]
            if (
                np.quantile(found / first_order, 0.75) < _TIGHT
                or np.median(np.maximum(found, SHORTEST) / region.ends.flat[sample]) > _WORTH_A_PASS
            ):
                break
            # Those that do most harm go first, since they spoil the bounds of all the others.
            for part in np.split(slots, [len(slots) // 3] if len(slots) > 4 * _BLOCK else []):
                self._bound(region, part, usual=int(self._affords(region.case, 4 * len(order))))
                region = _inside(region)
            region = narrowed_by_energy(region)
        return region

    def guess(self, case: Case, widest: Floats | float = np.inf) -> Region | None:
        """A region that the bounds on its own points confirm. Guesses grow from the first order.

        `widest` has the ends of a region that is already proved.
        """
        order = _by_leverage(case)
        if not self._affords(case, 3 * len(order)) or (ends := self._first_guess(case, order)) is None:
            return None
        bound_by_some_energy(first := priced_region(case, ends))
        self._bound(first, order, usual=0)
        region = first if first.proved else self._roomy(first, _sample_of(order), widest)
        for _ in range(_MOST_PASSES):
            if region is None:
                break
            bound_by_some_energy(region)
            outside = order[(region.reach_upper >= region.ends).flat[order]]
            if not self._affords(case, len(outside)):
                break
            self._bound(region, outside, usual=0, aim=True)
            if region.proved:
                return narrowed_by_energy(_inside(region))
            region = priced_region(
                case, np.where(region.reach_upper < region.ends, region.ends, _ROOMS[0] * _reach(region))
            )
        return None

    def _roomy(self, first: Region, sample: Indices, widest: Floats | float) -> Region | None:
        """Around the bounds in a first guess, with the least room that a sample stays well inside.

        One point outside wastes a pass. Wide bounds are the ones that keep growing, so they get the most room.
        """
        reach = _reach(first)
        for room in _ROOMS:
            ample = np.minimum(_AMPLE * room * reach, np.maximum(widest, room * reach))
            ends = np.where(reach > np.minimum(_WIDE, first.ends), ample, np.maximum(room * reach, first.ends / 2))
            self._bound(region := priced_region(first.case, ends), sample, usual=2)
            if np.mean(region.reach_upper.flat[sample] < _WELL_INSIDE * region.ends.flat[sample]) > 0.9:
                return region
        return None

    def _first_guess(self, case: Case, order: Indices) -> Floats | None:
        """A multiple of the first order under which most of the sample stays inside. None if it keeps growing."""
        rows, sample, shape = case.points.rows, _sample_of(order), np.empty(case.flips.heaviest.shape)
        for start in range(0, len(rows), _BLOCK):
            directions = case.centre.inverse.approx_solve(rows[start : start + _BLOCK])
            for side, sign in enumerate(SIGNS):
                shape[start : start + _BLOCK, side] = first_order_gains(case, sign * directions).sum(axis=1)
            self._advance(0)
        shape += np.median(shape) / 4
        for scale in _SCALES:
            region = priced_region(case, scale * shape)
            self._bound(region, sample, usual=3)
            if np.mean(_ROOMS[0] * region.reach_upper.flat[sample] < region.ends.flat[sample]) > 0.6:
                return region.ends
        return None

    def _affords(self, case: Case, queries: int) -> bool:
        return queries * cost_of_attempt(case) <= self._allowance

    def _bound(self, region: Region, slots: Indices, *, usual: int, aim: bool = False) -> Floats:
        """Records bounds on some points' moves, and returns their first order. To `aim` is to strive to be inside."""
        first_order, earlier = np.empty(len(slots)), self._earlier.setdefault(region.case, region.multipliers.copy())

        def work(part: slice) -> int:
            block = slots[part]
            attempts, places = PointAttempts(region, block, region.ends.flat[block] * aim * _AIM), np.divmod(block, 2)
            first_order[part] = tighten(attempts, usual=usual, most=10 if aim else usual, earlier=earlier[places])
            attempts.record()
            earlier[places] = attempts.multipliers
            return 0

        self._allowance -= len(slots) * (1.1 + usual / 2) * cost_of_attempt(region.case)
        for_fixed_blocks(work, len(slots), _BLOCK, self._advance)
        return first_order


def cost_of_attempt(case: Case) -> float:
    """For one query, in multiplications or what takes as long."""
    count, width = case.points.rows.shape
    return float(case.points.grams.products + 120 * count + 3000 * case.flips.budget + width**3 / 4)


def _reach(region: Region) -> Floats:
    return np.where(np.isfinite(region.reach_upper), region.reach_upper, region.ends)


def _inside(region: Region) -> Region:
    return priced_region(region.case, ends_inside(region), region)


def _by_leverage(case: Case) -> Indices:
    """All points and sides, as places in a flattened array, from the highest leverage down."""
    return np.argsort(-np.repeat(leverages(case), 2), kind="stable")


def _by_harm(case: Case, share: float) -> Indices:
    """The fewest points and sides that do this share of the harm, from the worst down."""
    harm = harms(case).ravel()
    order = np.argsort(-harm, kind="stable")
    return order if share == 1 else order[: np.searchsorted(np.cumsum(harm[order]), share * harm.sum()) + 1]


def _sample_of(order: Indices) -> Indices:
    spread = np.linspace(0, len(order) - 1, _SAMPLED).astype(np.int64)
    return np.asarray(order[np.union1d(spread, np.arange(min(_WIDEST, len(order))))])
