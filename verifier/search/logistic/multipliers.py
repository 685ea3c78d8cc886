"""For each query, search for the rate γ and the level of prices that give the lowest bound.

A rate that is too low does not pay for the curvature, and a level that is too low leaves too much energy unpriced. The
search climbs until an attempt succeeds, and then lowers the two in turn.
"""

import numpy as np
from numba import float64

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.compiled import array, compiled
from verifier.core.logistic.region import Attempts

_USUAL_RATE = 0.3
_SAFE_PRICE = 7.0  # a flip in a rare category that is far in a tail spends about this much energy
_LOW_PRICE = 2.0
_MOST_CLIMBS = 8
_NEGLIGIBLE = 0.3  # of the first-order bound
_FINEST_STEP, _FINEST_PATIENT_STEP = 1.08, 1.02
_NEAR_MISS = 1.25  # a bound within this ratio of its target is worth more attempts
_SHARES = (0.7, 0.45)


def tighten(
    attempts: Attempts, *, usual: int, most: int, earlier: Floats | None = None, patient: bool = False
) -> Floats:
    """After its first success a query gets `usual` more attempts, or `most` while its target may be met.

    If `patient`, a near miss gets three times as many, and then other shares κ.
    `earlier` has multipliers from a similar region to start from, or NaN. Returns the first-order movements.
    """
    region, count = attempts.region, len(attempts)
    gains = region.case.flips.approx_first_order(attempts.pulls)
    first_order, heaviest = gains.sum(axis=1), region.case.flips.heaviest
    weight = float(np.median(heaviest[heaviest > 0])) if heaviest.any() else 1.0
    least_gains = gains[:, -1] if gains.shape[1] else np.zeros(count)
    safe_price = min(_SAFE_PRICE, float(region.ends.max()))

    def attempt(queries: Indices, rates: Floats, prices: Floats, share: float = 1.0) -> Floats:
        levels = least_gains[queries] + weight * rates * prices
        return attempts.attempt(queries, np.column_stack([rates, levels, np.full(len(queries), share)]))

    rates = _guess_rates(attempts)
    prices = np.maximum(min(_LOW_PRICE, safe_price), safe_price - least_gains / (weight * rates))
    bounds, steps = np.full(count, np.inf), np.full((count, 2), 2.5)
    if earlier is not None:
        known = ~np.isnan(earlier[:, 0])
        rates[known], steps[known] = earlier[known, 0], 1.6
        prices[known] = ((earlier[:, 1] - least_gains) / (weight * rates))[known]
    for climb in range(_MOST_CLIMBS):
        if not len(queries := np.flatnonzero(np.isinf(bounds))):
            break
        if climb:
            rates[queries] *= 1 + 0.6 * climb
            lowest = region.ends.max() if climb >= _MOST_CLIMBS - 2 else safe_price * 2.0 ** (climb - 2)
            prices[queries] = np.maximum(1.15 * prices[queries], lowest)
        bounds[queries] = attempt(queries, rates[queries], prices[queries])

    finest = _FINEST_PATIENT_STEP if patient else _FINEST_STEP
    for spent in range(3 * most if patient else most):
        hoped = 2 * first_order / (1 + np.sqrt(1 + 4 * np.nan_to_num(attempts.multipliers[:, 3]) * first_order))
        may_meet = (hoped < attempts.targets) & (attempts.targets <= bounds)
        may_meet &= (spent < most) | (bounds < _NEAR_MISS * attempts.targets)
        worthwhile = may_meet | ((spent < usual) & (bounds > first_order * (1 + _NEGLIGIBLE)))
        worthwhile &= np.isfinite(bounds) & (np.abs(np.log(steps)).max(axis=1) > np.log(finest))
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
    for share in _SHARES if patient else ():
        if len(queries := np.flatnonzero((attempts.targets <= bounds) & (bounds < _NEAR_MISS * attempts.targets))):
            bounds[queries] = np.minimum(bounds[queries], attempt(queries, rates[queries], prices[queries], share))
    return np.asarray(first_order)


def _guess_rates(attempts: Attempts) -> Floats:
    """A share of the size of z on the points that the query's own direction moves most."""
    case = attempts.region.case
    slopes = case.points.weights.mid * case.curves.slopes[1][::2]
    squares, fourths = _moments(attempts.pulls, slopes)
    return np.asarray(np.fmax(_USUAL_RATE * np.sqrt(fourths / squares), 1e-100))


@compiled(array(float64, 2), array(float64, 1))
def _moments(pulls: Floats, weights: Floats) -> tuple[Floats, Floats]:
    squares, fourths = np.zeros(pulls.shape[1]), np.zeros(pulls.shape[1])
    for point in range(len(pulls)):
        for query in range(pulls.shape[1]):
            square = pulls[point, query] ** 2
            squares[query] += weights[point] * square
            fourths[query] += weights[point] * square * square
    return squares, fourths
