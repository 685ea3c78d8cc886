"""For each query, search for the rate γ and the level of prices that give the lowest bound.

A rate that is too low does not pay for the curvature, and a level that is too low leaves too much energy unpriced. The
search climbs until an attempt succeeds, and then lowers the two in turn.
"""

import numpy as np

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.logistic.points import SIGNS
from verifier.core.logistic.region import Attempts, Case

_SAFE_PRICE = 7.0  # a flip in a rare category that is far in a tail spends about this much energy
_LOW_PRICE = 2.0
_MOST_CLIMBS = 7
_NEGLIGIBLE = 0.02  # of the first-order bound
_FINEST_STEP = 1.08


def first_order_gains(case: Case, pulls: Floats) -> Floats:
    """For each query, the largest gains that ridge regression's formula gives, largest first. No bound is lower."""
    return case.flips.largest(pulls[:, None, :] * SIGNS[:, None])


def tighten(attempts: Attempts, *, usual: int, most: int) -> None:
    """After its first success a query gets `usual` more attempts, or `most` while its target may be met."""
    region, count = attempts.region, len(attempts)
    gains = first_order_gains(region.case, attempts.pulls)
    first_order, heaviest = gains.sum(axis=1), region.case.flips.heaviest
    weight = float(np.median(heaviest[heaviest > 0])) if heaviest.any() else 1.0
    least_gains = gains[:, -1] if gains.shape[1] else np.zeros(count)
    safe_price = min(_SAFE_PRICE, float(region.ends.max()))

    def attempt(queries: Indices, rates: Floats, prices: Floats) -> Floats:
        levels = least_gains[queries] + weight * rates * prices
        return attempts.attempt(queries, np.column_stack([rates, levels, np.ones(len(queries))]))

    rates = _guess_rates(attempts)
    prices = np.maximum(min(_LOW_PRICE, safe_price), safe_price - least_gains / (weight * rates))
    bounds, steps = np.full(count, np.inf), np.full((count, 2), 2.5)
    for climb in range(_MOST_CLIMBS):
        if not len(queries := np.flatnonzero(np.isinf(bounds))):
            break
        if climb:
            rates[queries] *= 1 + climb
            prices[queries] = safe_price * 2.0 ** max(0, climb - 2) if climb < _MOST_CLIMBS - 2 else region.ends.max()
        bounds[queries] = attempt(queries, rates[queries], prices[queries])

    for spent in range(most):
        may_meet = (first_order < attempts.targets) & (attempts.targets <= bounds)
        worthwhile = may_meet | ((spent < usual) & (bounds > first_order * (1 + _NEGLIGIBLE)))
        worthwhile &= np.isfinite(bounds) & (np.abs(np.log(steps)).max(axis=1) > np.log(_FINEST_STEP))
        if not len(queries := np.flatnonzero(worthwhile)):
            break
        lowered = np.abs(np.log(steps[queries])).argmax(axis=1)
        step = steps[queries, lowered]
        tried = rates[queries] / np.where(lowered == 0, step, 1), prices[queries] / np.where(lowered == 1, step, 1)
        found = attempt(queries, *tried)
        better = found < bounds[queries]
        rates[queries[better]], prices[queries[better]] = tried[0][better], tried[1][better]
        bounds[queries[better]] = found[better]
        steps[queries, lowered] = step ** np.where(better, 0.8, np.where(np.isinf(found), 0.45, -0.6))


def _guess_rates(attempts: Attempts) -> Floats:
    """A share of the size of z on the points that the query's own direction moves most."""
    case, squares = attempts.region.case, attempts.pulls**2
    slopes = case.points.weights.mid * case.curves.slopes[1][::2]
    typical = np.sqrt((slopes @ squares**2) / (slopes @ squares))
    return np.asarray(np.fmax(0.25 * typical, 1e-100))
