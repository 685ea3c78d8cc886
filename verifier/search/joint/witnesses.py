"""A set of moves that brings about many events: ascent on smoothed steps from several starts, then exchanges."""

from collections.abc import Sequence

import numpy as np
from numba import float64, int64
from scipy.special import expit

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.compiled import array, compiled
from verifier.core.joint.bound import Events
from verifier.core.joint.choices import Choices

_PATHS, _STEPS, _FINALISTS = 32, 24, 4
# The width of the smoothed steps at the start and at the end of an ascent, in units of about the event's need.
_COARSE, _FINE = (0.5, 0.06), (0.12, 0.02)
_QUICK_PATHS, _FEW_EVENTS = 3, 6
_LEAST_STEP = 0.15
_EXCHANGE_WIDTH = 0.15
_EXCHANGES, _ROUNDS = 30_000, 3
_HEAT = 0.5, 0.08  # of annealing, first and last, in units of a typical weight
_LEAVING, _ENTERING, _WATCHED = 192, 512, 384


def find_moves(events: Events, choices: Choices, starts: Sequence[Indices], *, thorough: bool) -> Indices:
    """The same input always gives the same set."""
    search, thorough = _Search(events, choices), thorough and len(events) > _FEW_EVENTS
    paths, kept, rounds = (_PATHS, _FINALISTS, _ROUNDS) if thorough else (_QUICK_PATHS, 2, 1)
    given = [search.trimmed(start) for start in starts if len(start)]
    sets = search.ascend(np.vstack([search.aims(paths), *map(search.aim_from, given)]), _COARSE)
    finalists = search.leaders(sets + list(filter(choices.allows, given)), kept)
    if thorough:
        aims = np.repeat(list(map(search.aim_from, finalists)), paths // len(finalists), axis=0)
        finalists = search.leaders(finalists + search.ascend(search.shaken(aims), _FINE), kept)
    for _ in range(rounds):
        finalists = search.leaders(finalists + list(map(search.exchange, finalists)), kept)
    return finalists[0]


class _Search:
    """An event's direction and need are scaled so that its gains have a root mean square of 1."""

    def __init__(self, events: Events, choices: Choices) -> None:
        self._choices, self._random = choices, np.random.default_rng(0)
        assert events.gains.vectors is not None, "estimates are products"
        vectors = np.nan_to_num(events.gains.vectors)
        sizes = np.maximum(np.abs(vectors).max(axis=0, initial=0), 1e-300)
        self._vectors, directions = vectors / sizes, np.nan_to_num(events.gains.lines * sizes)
        squares = ((directions @ (self._vectors.T @ self._vectors)) * directions).sum(axis=1) / len(vectors)
        units = np.sqrt(np.where(squares > 0, squares, 1))
        self._directions, self._needs = np.nan_to_num(directions / units[:, None]), np.nan_to_num(events.needs / units)
        self._weights = events.weights / events.weights.mean()

    def value(self, moves: Indices) -> float:
        return float(self._weights @ (self._movements(moves) >= self._needs))

    def leaders(self, sets: Sequence[Indices], count: int) -> list[Indices]:
        """The best first, and no two of the same value."""
        by_value = {self.value(moves): moves for moves in sets}
        return [by_value[value] for value in sorted(by_value, reverse=True)[:count]]

    def aims(self, paths: int) -> Floats:
        """Weights on the events to set out with: all of them, and then ever fewer at random."""
        count = len(self._needs)
        aims = self._random.random((paths, count)) < np.geomspace(1, 1 / count, paths)[:, None]
        aims[np.arange(paths), self._random.integers(count, size=paths)] = True
        return np.asarray(aims * self._weights)

    def aim_from(self, moves: Indices) -> Floats:
        return np.asarray(self._slopes(self._movements(moves)[None], _EXCHANGE_WIDTH)[0])

    def trimmed(self, moves: Indices) -> Indices:
        """Its most useful moves, as many as the budget allows."""
        uses = self._vectors[moves] @ (self.aim_from(moves) @ self._directions)
        return moves[np.argsort(-uses)[: self._choices.budget]]

    def shaken(self, aims: Floats) -> Floats:
        return aims * self._random.lognormal(size=aims.shape)

    def ascend(self, slopes: Floats, widths: tuple[float, float]) -> list[Indices]:
        """From each line of aims, the best set that the Frank–Wolfe method meets on ever sharper steps."""
        best, values = [np.zeros(0, dtype=np.int64)] * len(slopes), np.full(len(slopes), -1.0)
        mixed = np.zeros(slopes.shape)
        for step, width in enumerate(np.geomspace(*widths, _STEPS)):
            moves, copies = self._choices.best(slopes @ self._directions @ self._vectors.T)
            movements = np.einsum("pk,pkd->pd", copies, self._vectors[moves]) @ self._directions.T
            reached = (movements >= self._needs) @ self._weights
            for path in np.flatnonzero(reached > values):
                best[path], values[path] = np.repeat(moves[path], copies[path]), reached[path]
            mixed += (movements - mixed) * max(_LEAST_STEP, 2 / (step + 2))
            slopes = self._slopes(mixed, width)
        return best

    def exchange(self, moves: Indices) -> Indices:
        """Anneals the least useful of these moves against the most useful others, watching the nearest events."""
        choices, movements = self._choices, self._movements(moves)
        uses = self._vectors @ (self.aim_from(moves) @ self._directions)
        moves = moves[np.argsort(uses[moves])]
        leaving, staying = moves[:_LEAVING], moves[_LEAVING:]
        free = choices.counts - np.bincount(staying, minlength=len(uses))
        room = choices.caps - np.bincount(choices.group_of[staying], minlength=len(choices.caps))
        # Where a group is full, a move has to beat that group's own least useful one.
        floors = np.full(len(room), np.inf)
        np.minimum.at(floors, choices.group_of[moves], uses[moves])
        is_full = np.bincount(choices.group_of[moves], minlength=len(room)) >= choices.caps
        excess = uses - np.where(is_full, floors, uses[moves[0]] if len(moves) else 0)[choices.group_of]
        excess[(free == 0) | (room[choices.group_of] == 0)] = -np.inf
        pool = np.union1d(leaving, np.argsort(-excess)[: min(_ENTERING, 64 + 16 * choices.budget)])
        watched = np.argsort(np.abs(movements - self._needs))[:_WATCHED]
        gains = np.vstack([self._vectors[pool] @ self._directions[watched].T, np.zeros(len(watched))])
        # The last line of gains, in a group of its own, stands for no move.
        slots = np.append(np.searchsorted(pool, leaving), [len(pool)] * min(_LEAVING, choices.budget - len(moves)))
        slots, groups = slots.astype(np.int64), np.append(choices.group_of[pool], len(room))
        free, room = np.append(free[pool], len(slots)), np.append(room, len(slots))
        free -= np.bincount(slots, minlength=len(free))
        room -= np.bincount(groups[slots], minlength=len(room))
        tries = min(_EXCHANGES, 20 * len(slots) * len(free))
        draws = self._random.integers((len(slots), len(free)), size=(tries, 2))
        allowances = self._random.exponential(size=tries) * np.geomspace(*_HEAT, tries) * np.median(self._weights)
        leads = (movements - self._needs)[watched]
        _anneal(gains, self._weights[watched], groups, draws, allowances, leads, slots, free, room)
        return np.concatenate([staying, pool[slots[slots < len(pool)]]])

    def _movements(self, moves: Indices) -> Floats:
        return np.asarray(self._directions @ self._vectors[moves].sum(axis=0))

    def _slopes(self, movements: Floats, width: float) -> Floats:
        typical = np.maximum(np.sqrt(np.mean(movements**2, axis=1, keepdims=True)), 1e-9)
        widths = width * (typical + np.abs(self._needs)) / 1.5
        steps = expit((movements - self._needs) / widths)
        return np.asarray(self._weights * (steps * (1 - steps) + 1e-12) / widths)


@compiled(
    array(float64, 2),
    array(float64, 1),
    array(int64, 1),
    array(int64, 2),
    array(float64, 1),
    array(float64, 1, writable=True),
    *[array(int64, 1, writable=True)] * 3,
    any_order=True,
)
def _anneal(
    gains: Floats,
    weights: Floats,
    groups: Indices,
    draws: Indices,
    allowances: Floats,
    leads: Floats,
    best: Indices,
    free: Indices,
    room: Indices,
) -> None:
    """Each draw is a slot and a move for it, taken unless it loses more than its allowance. Overwrites `best`."""
    slots, value = best.copy(), 0.0
    for event in range(len(leads)):
        value += weights[event] * (leads[event] >= 0)
    highest = value
    for step in range(len(draws)):
        slot, new = draws[step, 0], draws[step, 1]
        old = slots[slot]
        if free[new] <= 0 or (room[groups[new]] <= 0 and groups[new] != groups[old]):
            continue
        tried = 0.0
        for event in range(len(leads)):
            tried += weights[event] * (leads[event] + gains[new, event] - gains[old, event] >= 0)
        if tried < value - allowances[step]:
            continue
        for event in range(len(leads)):
            leads[event] += gains[new, event] - gains[old, event]
        slots[slot], value = new, tried
        free[old] += 1
        free[new] -= 1
        room[groups[old]] += 1
        room[groups[new]] -= 1
        if value > highest + 1e-9:
            highest = value
            for place in range(len(slots)):
                best[place] = slots[place]
