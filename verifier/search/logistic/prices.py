"""Prices for flips, and intervals that the energy alone confirms (docs/proofs/logistic-bound.md)."""

import numpy as np
from numba import float64, int64

from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.compiled import array, compiled_inner
from verifier.core.logistic.cells import SHORTEST
from verifier.core.logistic.region import Case, Region

_KEPT = 0.5  # of a point's least secant slope, which its flips' unpaid energy should leave
_SLACK = 0.03  # the share of the curvature in a point's own direction that its flips may take besides
_QUERY_SLACK = 0.08  # the same for a query, whose level raises most prices further
_OUTLYING = 2.0  # W·xᵀH⁻¹x of an outlier
_CROWD = 12  # so many points of like leverage are no outliers
_CEILING = 0.03  # of the curvature in its own direction
_CAPS = (8.0, 12.0, 20.0, 40.0)
_MOST_GUESSES = 12
_GROWTH = 1.08
_NARROW = 0.5  # intervals that are mostly below this gain nothing from a cap


def leverages(case: Case) -> Floats:
    """xᵀH⁻¹x for each point."""
    return np.asarray(case.centre.row_lengths_upper[case.points.merged_rows] ** 2)


def outliers(case: Case) -> Mask:
    """The few points, if any, that their own labels move much further than the rest."""
    leverage = leverages(case)
    crowd = np.sort(leverage)[-min(_CROWD, len(leverage) // 2 + 1)]
    return np.asarray((leverage * case.points.weights.mid > _OUTLYING) & (leverage > 2 * crowd))


def given_curvatures(case: Case) -> Floats:
    """W·h for each point."""
    return np.asarray(case.points.weights.mid * case.curves.slopes[1][::2])


def harms(case: Case) -> Floats:
    """About how much each interval costs the bounds: by the point's share of the curvature, most of all in its tail."""
    shares = given_curvatures(case) * leverages(case)
    return np.asarray(shares[:, None] * (1 + case.curves.probabilities[0].reshape(-1, 2)))


def least_prices(region: Region, kept: float, slack: Floats | float) -> Floats:
    """What each flip must cost to leave the share `kept` of its point's least secant slope.

    Besides, it may take the share `slack`, given for each slot, of the curvature in its point's own direction.
    """
    cells, prices = region.cells, np.zeros(region.ends.size)
    left = (
        kept * cells.least_secants[:, None]
        - np.broadcast_to(slack, prices.shape).reshape(-1, 2) / leverages(region.case)[:, None]
    )
    _raise_prices(cells.table, cells.starts, left.ravel(), prices)
    return np.minimum(prices.reshape(-1, 2), region.ends)


@compiled_inner(array(float64, 2), array(int64, 1), array(float64, 1), array(float64, 1, writable=True))
def _raise_prices(table: Floats, starts: Indices, left: Floats, prices: Floats) -> None:
    for slot in range(len(prices)):
        for cell in range(starts[slot] + 1, starts[slot + 1] if table[starts[slot + 1] - 1, 5] > 0 else 0):
            _, _, secant, _, far, load = table[cell]
            needed = far - (1 - left[slot] / secant) / load
            prices[slot] = max(prices[slot], far if np.isnan(needed) else needed)


def priced_region(case: Case, ends: Floats, parent: Region | None = None) -> Region:
    return _priced(Region(case, ends, parent))


def _priced(region: Region) -> Region:
    leverage = leverages(region.case)
    region.prices = least_prices(region, 0.0, _QUERY_SLACK)
    region.ceilings = np.where(outliers(region.case), _CEILING / leverage, np.inf)
    return region


def region_by_energy(case: Case, like: Region | None = None) -> Region | None:
    """A region that its own ellipsoid confirms, with the lowest cap on prices that gives one.

    `like` is such a region for a similar case, with as many flips or more. It gives the cap and the first guess.
    """
    if like is not None and like.ellipsoid is not None:
        share = (case.flips.budget + len(case.flipped)) / max(1, like.case.flips.budget)
        capped = like.ellipsoid.prices[like.ellipsoid.prices < like.ends]
        if (region := _grow(case, like.ends * min(1, share), capped.min(initial=np.inf))) is not None:
            return region
    lengths = np.sqrt(leverages(case))[:, None]
    unit = case.flips.heaviest * lengths
    start = np.minimum(1.0, lengths * np.sqrt(case.flips.budget) * np.median(unit.max(axis=1)))
    found = _grow(case, start, np.inf, widest=_CAPS[-1])
    if found is not None and np.median(found.ends) < _NARROW:
        return found
    highest = np.inf if found is None else float(np.quantile(found.ends, 0.7))
    for cap in (*(cap for cap in _CAPS if cap < highest), highest):
        if (region := _grow(case, start, cap)) is not None:
            return region if found is None or np.median(region.ends) < np.median(found.ends) else found
    return found


def ends_inside(region: Region) -> Floats:
    """What a proved region can shrink to. A little room is left, for a checker whose rounding differs."""
    return np.clip(1.01 * region.reach_upper, SHORTEST, region.ends)


def narrowed_by_energy(region: Region) -> Region:
    """This proved region with an ellipsoid, if it has one, or a region inside it if that shrinks it much."""
    while bound_by_some_energy(region):
        ends = ends_inside(region)
        if np.median(ends / region.ends) > 0.95:
            break
        region = priced_region(region.case, ends, region)
    return region


def bound_by_some_energy(region: Region) -> bool:
    return any(bound_by_energy(region, cap) for cap in (*_CAPS, np.inf))


def bound_by_energy(region: Region, cap: float) -> bool:
    """All flips draw on one matrix here, so only the few that move a point away from ½ get slack."""
    if cap >= region.ends.max():
        return region.bound_by_energy(region.ends)
    slack = _SLACK * region.case.curves.probabilities[0]
    return region.bound_by_energy(np.maximum(cap, least_prices(region, _KEPT, slack)))


def _grow(case: Case, ends: Floats, cap: float, widest: float = np.inf) -> Region | None:
    """Each guess is a little more than the last one's bound. It gives up once the growth stops slowing."""
    latest = np.inf
    for guess in range(_MOST_GUESSES):
        region = Region(case, ends)
        if ends.max() > widest or not bound_by_energy(region, cap):
            return None
        if region.proved:
            return _priced(region)
        growth = float(np.max(region.reach_upper / region.ends))
        if guess > 2 and growth > max(1.15, 0.95 * latest):
            return None
        ends, latest = np.maximum(region.ends, _GROWTH * region.reach_upper), growth
    return None
