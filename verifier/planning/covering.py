"""Choose the labels whose checking saves the most decisions.

That is a covering problem, and no quick method is sure to find its optimum. So labels may at first be checked in part,
and a decision counts as saved by degrees. Frank-Wolfe steps climb that smooth count while it is sharpened towards the
true one. The best whole list met on the way is then improved by exchanges. Where there are few lists, all are tried.
"""

from __future__ import annotations

import math
from itertools import combinations

import numpy as np
from scipy.special import expit

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.parallel import Progress
from verifier.planning.attacks import Attacks

# The width of a decision's passage from fragile to saved, as a share of its attacks' room.
_FIRST_BLURS = (0.3, 0.1)
_LAST_BLUR = 0.01
_STEPS = 60
_EXCHANGES = 60
_FEW_LISTS = 2_000
# Small problems get more starts: as many as cost about this many gains a step, within these limits.
_GAINS_FOR_STARTS, _LEAST_STARTS, _MOST_STARTS = 200_000, 4, 24


def choose(attacks: Attacks, checks: int, progress: Progress) -> Indices:
    """At most `checks` candidates, the most useful first."""
    if not attacks.each:
        return _largest(attacks.pressure, checks)
    search = _Search(attacks, checks)
    relevant = np.unique(np.concatenate([attack.candidates for attack in attacks.each])).tolist()
    size = min(checks, len(relevant))
    if min(size, len(relevant) - size) < 20 and math.comb(len(relevant), size) <= _FEW_LISTS:
        search.try_all(relevant, size)
        return search.ranked()
    starts = search.starts()
    for place, (checked, blur) in enumerate(starts):
        search.climb(checked, blur)
        progress(place + 1, len(starts) + 1)
    search.exchange()
    return search.ranked()


class _Search:
    def __init__(self, attacks: Attacks, checks: int) -> None:
        self._attacks, self._checks = attacks, checks
        self._rooms = np.array([attack.room for attack in attacks.each])
        self._owners = np.searchsorted(attacks.first, np.arange(len(attacks.each)), side="right") - 1
        self._best, self._best_value = np.zeros(len(attacks.pressure)), (0, 0.0)

    def try_all(self, candidates: list[int], size: int) -> None:
        for chosen in combinations(candidates, size):
            self._consider(self._whole(np.bincount(chosen, minlength=len(self._best)).astype(np.float64)))

    def starts(self) -> list[tuple[Floats, float]]:
        """Nothing checked; and, since decisions compete for checks, the own list of a few large or easy ones."""
        attacks, nothing = self._attacks, np.zeros(len(self._best))
        starts = [(nothing, blur) for blur in _FIRST_BLURS]
        needs = np.maximum.reduceat(np.array([attack.excess for attack in attacks.each]) / self._rooms, attacks.first)
        order = np.argsort(needs / attacks.counts, kind="stable")
        gains = sum(len(attack.gains) for attack in attacks.each)
        count = min(max(_GAINS_FOR_STARTS // gains, _LEAST_STARTS), _MOST_STARTS)
        for decision in order[:: max(1, len(order) // (2 * count))][:count].tolist():
            starts.append((self._own_list(decision), _FIRST_BLURS[-1] / 2))
        return starts

    def climb(self, checked: Floats, first_blur: float) -> None:
        for step, blur in enumerate(np.geomspace(first_blur, _LAST_BLUR, _STEPS).tolist()):
            corner = self._whole(self._slopes(checked, blur))
            self._consider(corner)
            checked = checked + max(0.15, 1 / (step + 2)) * (corner - checked)
        self._consider(self._whole(checked))

    def exchange(self) -> None:
        """Swap a few of the least useful checks for the most useful others, for as long as that helps."""
        random = np.random.default_rng(0)
        for _ in range(_EXCHANGES):
            slopes = self._slopes(self._best, _LAST_BLUR * 10 ** random.uniform(-0.5, 1.5))
            inside, outside = np.flatnonzero(self._best), _largest(slopes * (1 - self._best), self._checks)
            most = min(len(inside), len(outside))
            if not most:
                return
            swaps = int(most ** random.uniform(0, 0.7))
            trial = self._best.copy()
            trial[inside[np.argsort(slopes[inside] * random.uniform(0.5, 1, len(inside)))[:swaps]]] = 0
            trial[outside[:swaps]] = 1
            self._consider(trial)

    def ranked(self) -> Indices:
        """By their relief to the decisions that are saved, so that the start of the list serves the same ones."""
        attacks, chosen = self._attacks, np.flatnonzero(self._best)
        excesses, next_gains = attacks.excesses(self._best)
        saved = np.maximum.reduceat(excesses, attacks.first) <= 0
        relief = attacks.relief((saved * attacks.counts)[self._owners] / self._rooms, next_gains)
        return chosen[np.lexsort((-attacks.pressure[chosen], -relief[chosen]))]

    def _own_list(self, decision: int) -> Floats:
        """The checks that this decision alone would ask for."""
        checked = np.zeros(len(self._best))
        own = self._owners == decision
        for size in np.unique(np.linspace(0, self._checks, 9).astype(int))[1:].tolist():
            excesses, next_gains = self._attacks.excesses(checked)
            if excesses[own].max() <= 0:
                break
            # Ties in gain leave no relief for the first of them, so the plain gains break those.
            weights = (own & (excesses > 0)) / self._rooms
            slopes = self._attacks.relief(weights, next_gains) + 1e-3 * self._attacks.relief(weights, 0 * next_gains)
            checked[_largest(slopes * (1 - checked), size - int(checked.sum()))] = 1
        self._consider(self._whole(checked))
        return checked

    def _slopes(self, checked: Floats, blur: float) -> Floats:
        """The smooth count's gradient."""
        attacks = self._attacks
        excesses, next_gains = attacks.excesses(checked)
        safety = -excesses / (blur * self._rooms)
        saved = attacks.counts * np.multiply.reduceat(expit(safety), attacks.first)
        return attacks.relief(saved[self._owners] * expit(-safety) / self._rooms, next_gains)

    def _whole(self, merits: Floats) -> Floats:
        """A list of the candidates with most merit. Pressure fills the places that are left."""
        chosen = _largest(merits, self._checks)
        whole = np.zeros(len(merits))
        whole[chosen] = 1
        whole[_largest(self._attacks.pressure * (1 - whole), self._checks - len(chosen))] = 1
        return whole

    def _consider(self, whole: Floats) -> None:
        attacks = self._attacks
        shortfalls = np.maximum.reduceat(attacks.excesses(whole)[0] / self._rooms, attacks.first)
        value = int(attacks.counts[shortfalls <= 0].sum()), float(attacks.counts @ expit(-shortfalls / 0.05))
        if value > self._best_value:
            self._best, self._best_value = whole, value


def _largest(values: Floats, most: int) -> Indices:
    """The places of at most that many positive values, largest first and then earliest first."""
    places = np.flatnonzero(values > 0)
    if 0 < most < len(places):
        places = places[values[places] >= np.partition(values[places], -most)[-most]]
    return places[np.argsort(-values[places], kind="stable")[:most]]
