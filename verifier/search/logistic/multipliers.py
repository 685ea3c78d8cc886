"""For each query, search for the rate γ and the level of prices that give the lowest bound.

A rate that is too low does not pay for the curvature, and a level that is too low leaves too much energy unpriced. The
first guess at both is usually near the best. The search climbs from it until an attempt succeeds, and then lowers the
two in turn.
"""

from weakref import WeakKeyDictionary

import numpy as np

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.logistic.attempts import Attempts
from verifier.core.logistic.region import Region
from verifier.search.logistic.first_order import Hazards

_LEVELS = np.array([0, 0.4, 0.7, 1, 1.4, 1.9, 2.5, 3.2, 4, 4.9, 5.8, 6.6, 7.4, 8.5, 10, 12])  # as prices, one a lane
_ROOM = 1.05  # the first level, as a multiple of the lowest that serves a query without pulls
_FIRST_PRICE = 1.25, 2.2  # of the last flip that is taken: at least this multiple of that level, up to this limit
_LOW_PRICE = 0.25  # no lower one has any effect
_CLIMBS = (1.15, 1.15, 1.6), (1.4, 1.25, 1.5), (1.8, 1.5, 2.0), (3.0, 3.0, 3.0), (6.0, 1e3, 1e3), (20.0, 1e4, 1e4)
"""After each failure: factors for the rate, for the level as a price, and for that least price."""
_HASTY = 10  # with more attempts than this, the search takes longer steps
_NEGLIGIBLE = 0.3  # of the first-order bound
_FIRST_STEPS, _FINEST_STEP = (0.37, 0.26), 0.02  # in the logarithms of the rate and of the price
_HOPE = 0.5  # what a bound has above the first order may yet shrink by the longer step, in this share of the attempts


class _Guide:
    """What all queries in a region share."""

    def __init__(self, region: Region) -> None:
        self.hazards, heaviest = Hazards(region), region.case.flips.heaviest
        self.weight = float(np.median(heaviest[heaviest > 0])) if heaviest.any() else 1.0
        count = len(_LEVELS)
        unpulled = Attempts(region, np.zeros((count, region.case.points.rows.shape[1])), *np.zeros((2, count)))
        serving = np.isfinite(unpulled.attempt(np.arange(count), np.column_stack([_LEVELS**0, self.weight * _LEVELS])))
        lowest = min(_ROOM * _LEVELS[serving].min(initial=2 * _LEVELS[-1]), float(region.ends.max()))
        dearest = region.case.flips.sums_upper(np.maximum(region.prices, lowest)[:, :, None])[0, -1]
        self.level = float(np.clip(dearest / (self.weight * max(1, region.case.flips.budget)), lowest, 2.2 * lowest))
        """As a price. It is raised where a few flips are so dear that the others hardly matter."""
        self.price = max(min(_FIRST_PRICE[0] * lowest, _FIRST_PRICE[1]), _LOW_PRICE)


_GUIDES: WeakKeyDictionary[Region, _Guide] = WeakKeyDictionary()


def tighten(
    attempts: Attempts, *, usual: int, most: int, earlier: Floats | None = None, only: Indices | None = None
) -> Floats:
    """After its first success a query gets `usual` more attempts, or `most` while its target may be met.

    `earlier` has multipliers from a similar region to start from, or NaN. It works on all queries, or
    `only` on some, and returns their first-order movements.
    """
    region, lines = attempts.region, np.arange(len(attempts)) if only is None else only
    count, targets = len(lines), attempts.targets[lines]
    guide = _GUIDES.get(region) or _GUIDES.setdefault(region, _Guide(region))
    gains, rates = guide.hazards.gains_and_rates(attempts.directions[lines])
    first_order = gains.sum(axis=1)
    least_gains = gains[:, -1] / guide.weight if gains.shape[1] else np.zeros(count)

    def attempt(queries: Indices, rates: Floats, prices: Floats) -> Floats:
        levels = guide.weight * (least_gains[queries] + rates * prices)
        return attempts.attempt(lines[queries], np.column_stack([rates, levels]))

    guessed = np.column_stack([rates, np.maximum(guide.price, guide.level - least_gains / rates)])
    best = guessed.copy()
    if earlier is not None:
        earlier = earlier[lines]
        prices = np.fmax((earlier[:, 1] / guide.weight - least_gains) / earlier[:, 0], _LOW_PRICE)
        best = np.where(np.isnan(earlier[:, :1]), best, np.column_stack([earlier[:, 0], prices]))
    bounds = attempt(np.arange(count), *best.T)
    for faster, higher, dearer in _CLIMBS:
        if not len(queries := np.flatnonzero(np.isinf(bounds))):
            break
        rates, prices = best[queries].T
        free = least_gains[queries] / rates
        prices = np.maximum(
            higher * (prices + free) - free / faster, dearer * np.clip(prices, 2 * _LOW_PRICE, 2 * guide.price)
        )
        best[queries] = np.column_stack([faster * rates, prices])
        bounds[queries] = attempt(queries, *best[queries].T)

    steps, stride = np.tile(_FIRST_STEPS, (count, 1)), 0.9
    if most > _HASTY:
        # A climb raises both, where often only one was too low. So the first steps lead back towards the guess.
        steps, stride = np.fmax(steps, np.log(best / guessed) * [0.5, 1]), 1.1
    for spent in range(most):
        hoped = 2 * first_order / (1 + np.sqrt(1 + 4 * np.nan_to_num(attempts.multipliers[lines, 2]) * first_order))
        longest = np.abs(steps).max(axis=1)
        worthwhile = (targets <= bounds) & (bounds - hoped < (targets - hoped) * np.exp(most * _HOPE * longest))
        worthwhile |= (spent < usual) & (bounds > first_order * (1 + _NEGLIGIBLE))
        if not len(queries := np.flatnonzero(worthwhile & np.isfinite(bounds) & (longest > _FINEST_STEP))):
            break
        lowered = np.abs(steps[queries]).argmax(axis=1)
        step = steps[queries, lowered]
        tried = best[queries] / np.exp(step[:, None] * np.eye(2)[lowered])
        found = attempt(queries, *tried.T)
        better = found < bounds[queries]
        best[queries[better]], bounds[queries[better]] = tried[better], found[better]
        steps[queries, lowered] = step * np.where(better, stride, np.where(np.isinf(found), 0.45, -0.6))
    return np.asarray(first_order)
