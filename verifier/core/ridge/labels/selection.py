"""Drives `top_sums`: batches, working memory, and a second try where a floor was too high."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.ridge.labels import top_sums
from verifier.core.ridge.labels.moves import Moves
from verifier.core.ridge.labels.tiles import TOGETHER, collect
from verifier.core.simd import WIDE

_BATCH = 32  # decisions that share one pass over the moves; half as many once tails are 64 MB a thread
_TAIL = 1 << 17  # gains kept for a decision at the first try, or an eighth of the moves if that is more
_FEWEST_TO_SAMPLE = 1024

Collector = Callable[[Floats, Floats, Floats, Indices], None]
"""What `tiles.collect` is for one set of tiles."""
Layout = Callable[[Indices | slice, Any], Collector]
"""From some of the moves, and their tags."""


class _Workspace:
    """Room for `batch` tails of `capacity` gains, in memory that other workspaces of this thread may share."""

    def __init__(self, batch: int, capacity: int, memory: Floats) -> None:
        room = capacity + WIDE * 8 // memory.itemsize + 1
        self.tails = memory[: 2 * batch * room].reshape(2, batch, room)
        self.work, self.sizes = np.empty((4, room + WIDE)), np.empty(batch, dtype=np.int64)

    def collect(self, collector: Collector, solutions: Floats, floors: Floats) -> None:
        if missing := -len(solutions) % TOGETHER:
            solutions, floors = (np.vstack([a, np.zeros((missing, a.shape[1]))]) for a in (solutions, floors))
        collector(solutions, floors, self.tails, self.sizes)


class Selector:
    """Sums of the largest computed gains of a set of moves. Several threads may share one."""

    def __init__(self, moves: Moves, layout: Layout | None = None, dtype: Any = np.float64) -> None:
        """`dtype` is that of the gains which the layout's collectors keep."""
        self._moves, lay_out = moves, layout or (lambda chosen, tags: partial(collect, moves.tiles(chosen, tags)))
        self._movable = int(moves.counts.sum())
        self._all = lay_out(slice(None), np.arange(len(moves)) if len(moves.caps) else moves.counts)
        self._capacity = min(len(moves), max(_TAIL, len(moves) // 8))
        self._batch = _BATCH if self._capacity < _TAIL else _BATCH // 2
        self._sampled = 0 if len(moves) < _FEWEST_TO_SAMPLE or len(moves.caps) else max(256, len(moves) // 48)
        if self._sampled:
            self._stride = self._movable // self._sampled
            self._sample = lay_out(self._systematic_sample(), np.ones(self._sampled))
        self._local, self._dtype = threading.local(), dtype

    def select(self, solutions: Floats, budget: int, margins: Floats) -> Floats:
        """The output of `top_sums.select`: decisions × sides × its four fields. Finite margins must not be negative."""
        budget = min(budget, self._movable)
        output, floors = np.zeros((len(solutions), 2, 4)), np.zeros((len(solutions), 2))
        space, whole = self._workspaces()
        for start in range(0, len(solutions), self._batch):
            part = slice(start, start + self._batch)
            if self._sampled:
                space.collect(self._sample, solutions[part], floors[part])
                top_sums.estimate_floors(
                    space.tails, space.sizes, self._stride, budget, margins[part], space.work, floors[part]
                )
            output[part] = self._run(solutions[part], budget, margins[part], floors[part], space)
        short = np.flatnonzero(np.isnan(output[:, :, top_sums.BUDGET_SUM]).any(axis=1))
        for start in range(0, len(short), TOGETHER):
            again = short[start : start + TOGETHER]
            output[again] = self._run(solutions[again], budget, margins[again], np.zeros((len(again), 2)), whole)
        return output

    def _run(self, solutions: Floats, budget: int, margins: Floats, floors: Floats, space: _Workspace) -> Floats:
        output, moves = np.empty((len(solutions), 2, 4)), self._moves
        space.collect(self._all, solutions, floors)
        top_sums.select(space.tails, space.sizes, moves.counts, moves.caps, budget, margins, floors, space.work, output)
        return output

    def _workspaces(self) -> tuple[_Workspace, _Workspace]:
        """For the first and the second try. Kept for each thread: fresh pages cost more than the selection itself."""
        kept: dict[str, tuple[_Workspace, _Workspace]] = vars(self._local)
        if not kept:
            shapes = (self._batch, self._capacity), (TOGETHER, len(self._moves))
            memory = np.empty(max(2 * batch * (capacity + 2 * WIDE + 1) for batch, capacity in shapes), self._dtype)
            kept["spaces"] = _Workspace(*shapes[0], memory), _Workspace(*shapes[1], memory)
        return kept["spaces"]

    def _systematic_sample(self) -> Indices:
        """Every stride-th move, counting merged ones, with jitter: sorted or periodic data would bias the sample."""
        jitter = np.random.default_rng(0).integers(self._stride, size=self._sampled)
        places = np.arange(self._sampled) * self._stride + jitter
        return np.searchsorted(np.cumsum(self._moves.counts), places, side="right")
