"""Multipliers that make the joint bound low.

The bound is the value of a game. One player mixes sets of moves, and the other answers with each event's best clipping
for that mixture, from a grid. The Frank–Wolfe method moves the mixture towards the best set against that answer.
"""

from collections.abc import Iterator

import numpy as np
from numba import float32, float64
from numpy.typing import NDArray

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.compiled import array, compiled
from verifier.core.joint.bound import Events, Multipliers
from verifier.core.joint.choices import Choices

Singles = NDArray[np.float32]

_GRID = 0.4 * np.sinh(np.linspace(-2.5, 2.5, 31))  # in units of an event's typical large gain
_KEPT_CELLS = 1 << 26
_FEWEST_STEPS, _MOST_STEPS = 20, 60
_STEP_CELLS = 1 << 26  # gains passed over, beyond which only the fewest steps are taken
_CLOSE = 0.004


def find_multipliers(events: Events, choices: Choices, goal: int | None) -> Multipliers:
    game = _Game(events, choices)
    mixture, chances = (game.at_top + game.at_bottom) / 2, np.full(len(events), 0.5)
    best, lowest = Multipliers.none(len(events)), float(game.weight(np.ones(len(events))))
    steps = np.clip(_STEP_CELLS // (len(events) * events.gains.moves + 1), _FEWEST_STEPS, _MOST_STEPS)
    for step in range(steps):
        chances, answer, constant = game.answer(mixture, chances)
        totals = game.totals(answer)
        moves, copies = (each[0] for each in choices.best(totals[None]))
        if (bound := constant + totals[moves] @ copies) < lowest:
            best, lowest = answer, bound
        value = game.weight(chances) if step > 2 else 0  # about the least that any multipliers can give
        if lowest - value < _CLOSE * lowest or (goal is not None and not lowest >= goal + 1 > value * (1 - _CLOSE)):
            break
        mixture += (game.sums_of(moves, copies) - mixture) * (2 / (step + 2))
    found = np.nan_to_num(
        [best.scales / game.units, best.lows * game.units, best.highs * game.units], posinf=0, neginf=0
    )
    return Multipliers(*found)


class _Game:
    """Each event's gains are in its own `units`. A set is known by its sum of max(gain, point) at each grid point."""

    def __init__(self, events: Events, choices: Choices) -> None:
        count = len(events)
        self._events, self._budget = events, choices.budget
        self.units, self._reach, self._grid = np.ones(count), np.empty(count), np.empty((count, len(_GRID) + 2))
        self.at_top, self.at_bottom = np.empty((2, *self._grid.shape))
        self._kept = (
            np.empty((count, events.gains.moves), np.float32) if count * events.gains.moves <= _KEPT_CELLS else None
        )
        for block in events.blocks():
            gains = np.nan_to_num(events.gains.of(block), copy=False)
            picks = [choices.best(gains), choices.best(-gains)]
            (top, bottom), (tops, bottoms) = (
                [np.take_along_axis(gains, moves, 1) for moves, _ in picks],
                [c for _, c in picks],
            )
            rise, fall = (top * tops).sum(axis=1), -(bottom * bottoms).sum(axis=1)
            units = (rise + fall) / np.maximum((tops + bottoms).sum(axis=1) if tops.size else 1, 1)
            self.units[block] = units = np.where(units > 0, units, 1)
            ends = bottom.min(axis=1, initial=0) / units, top.max(axis=1, initial=0) / units
            self._grid[block] = grid = np.sort(np.column_stack([np.tile(_GRID, (len(gains), 1)), *ends]), axis=1)
            self._reach[block] = rise / units
            self.at_top[block] = self._sums(top / units[:, None], tops, grid)
            self.at_bottom[block] = self._sums(bottom / units[:, None], bottoms, grid)
            if self._kept is not None:
                np.divide(gains, units[:, None], out=self._kept[block], casting="same_kind")
        self._owner_weights = np.zeros(events.owners.max() + 1)
        self._owner_weights[events.owners] = events.weights

    def weight(self, chances: Floats) -> float:
        return float(self._owner_weights @ np.minimum(np.bincount(self._events.owners, chances), 1))

    def answer(self, mixture: Floats, chances: Floats) -> tuple[Floats, Multipliers, float]:
        """Each event's least bound on its chance, by Dinkelbach's method; the multipliers; and the bound's constant."""
        events, lines, points = self._events, np.arange(len(chances)), np.arange(self._grid.shape[1])
        expected, span = mixture - self.at_bottom, self.at_top - self.at_bottom
        for _ in range(3):
            slack = expected - chances[:, None] * span
            high = points[-1] - (np.minimum.accumulate(slack, axis=1) - slack)[:, ::-1].argmin(axis=1)
            low = np.where(points <= high[:, None], slack, np.inf).argmin(axis=1)
            room = events.needs / self.units - self._reach + span[lines, low] - span[lines, high]
            usable = room > 1e-7
            chances = np.where(usable, np.clip((expected[lines, low] - expected[lines, high]) / room, 0, 1), 1)
        granted = np.bincount(events.owners, chances) >= 1
        scales = np.where(granted[events.owners], 0, events.weights / room)
        lows, highs = self._grid[lines, low], self._grid[lines, high]
        against = (
            self._budget * (np.clip(0, lows, highs) - highs) - self.at_bottom[lines, low] + self.at_bottom[lines, high]
        )
        return chances, Multipliers(scales, lows, highs), float(scales @ against + self._owner_weights @ granted)

    def totals(self, multipliers: Multipliers) -> Floats:
        """For each move, the scaled shared parts of its gains, added up."""
        scales, lows, highs = multipliers.scales, multipliers.lows, multipliers.highs
        totals = np.zeros(self._events.gains.moves)
        for block, gains in self._gains():
            _add_clipped(gains, scales[block], lows[block], highs[block], totals)
        return np.asarray(totals - scales @ np.clip(0, lows, highs))

    def sums_of(self, moves: Indices, copies: Indices) -> Floats:
        made, sums = copies > 0, np.empty(self._grid.shape)
        for block in self._events.blocks():
            gains = self._events.gains.of(block, moves[made]) / self.units[block, None]
            sums[block] = self._sums(gains, np.broadcast_to(copies[made], gains.shape), self._grid[block])
        return sums

    def _gains(self) -> Iterator[tuple[slice, Singles]]:
        if self._kept is not None:
            yield slice(None), self._kept
            return
        for block in self._events.blocks():
            yield block, (self._events.gains.of(block) / self.units[block, None]).astype(np.float32)

    def _sums(self, gains: Floats, copies: Indices, grid: Floats) -> Floats:
        """What is left of the budget counts as gains of 0."""
        sums = np.maximum(grid, 0) * (self._budget - copies.sum(axis=1, keepdims=True))
        _add_floored(np.ascontiguousarray(gains), np.ascontiguousarray(copies, dtype=np.float64), grid, sums)
        return np.asarray(sums)


@compiled(array(float32, 2), *[array(float64, 1)] * 3, array(float64, 1, writable=True), any_order=True)
def _add_clipped(gains: Singles, scales: Floats, lows: Floats, highs: Floats, totals: Floats) -> None:
    for line in range(gains.shape[0]):
        scale, low, high = scales[line], np.float32(lows[line]), np.float32(highs[line])
        if scale > 0:
            for move in range(gains.shape[1]):
                gain = gains[line, move]
                gain = gain if gain > low else low
                totals[move] += scale * (gain if gain < high else high)


@compiled(*[array(float64, 2)] * 3, array(float64, 2, writable=True), any_order=True)
def _add_floored(gains: Floats, copies: Floats, grid: Floats, sums: Floats) -> None:
    for line in range(gains.shape[0]):
        for point in range(grid.shape[1]):
            floor, total = grid[line, point], 0.0
            for move in range(gains.shape[1]):
                gain = gains[line, move]
                total += copies[line, move] * (gain if gain > floor else floor)
            sums[line, point] += total
