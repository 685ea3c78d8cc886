"""Drives the selection kernel: batches, working memory, and a second try where a floor was too high."""

from __future__ import annotations

import threading

import numpy as np

from verifier.arithmetic.ball import Floats
from verifier.multiplicity import kernel
from verifier.multiplicity.moves import Moves

_TILE = 1 << 16  # gains computed at a time: half a megabyte, which stays in the second-level cache
_TAIL_ENTRIES = 1 << 24  # of 12 bytes each, for one thread; only those in use take up memory
_FEWEST_TO_SAMPLE = 2048


class _Workspace:
    def __init__(self, batch: int, capacity: int) -> None:
        room = capacity + kernel.LANES + 1
        self.arrays = (
            np.empty(_TILE),
            np.empty((batch, 2, room)),
            np.empty((batch, 2, room), dtype=np.int32),
            np.empty((1, room)),
            np.empty((2, room), dtype=np.int32),
        )


class Selector:
    """Sums of the largest computed gains of a set of moves. Several threads may share one."""

    def __init__(self, moves: Moves) -> None:
        self._moves = moves.padded_vectors
        self._counts = moves.counts.astype(np.int32)
        self._groups = moves.caps
        self._movable = int(moves.counts.sum())
        size, width = self._moves.shape
        # A wide product needs many decisions at once to keep BLAS busy; long tails allow only a few.
        self._batch = int(np.clip(_TAIL_ENTRIES // (size + 1), 32, 256 if width > 100 else 64))
        self._capacity = min(size, _TAIL_ENTRIES // (2 * self._batch))
        self._sample, self._stride = self._systematic_sample(moves)
        self._local = threading.local()

    def select(self, solutions: Floats, budget: int, margins: Floats) -> Floats:
        """The kernel's output: decisions × sides × its four fields. Finite margins must not be negative."""
        budget = min(budget, self._movable)
        output = np.zeros((len(solutions), 2, 4))
        if self._moves.size == 0:
            return output
        for start in range(0, len(solutions), self._batch):
            part = slice(start, start + self._batch)
            floors = np.zeros_like(margins[part])
            if self._stride:
                kernel.estimate_floors(self._sample, self._stride, solutions[part], budget, margins[part], floors)
            workspace = self._workspace("batch", self._batch, self._capacity)
            output[part] = self._run(solutions[part], budget, margins[part], floors, workspace)
        short = np.flatnonzero(np.isnan(output[:, :, kernel.BUDGET_SUM]).any(axis=1))
        batch = max(1, min(16, _TAIL_ENTRIES // (8 * len(self._moves))))
        for start in range(0, len(short), batch):
            again = short[start : start + batch]
            workspace = self._workspace("whole", batch, len(self._moves))
            output[again] = self._run(solutions[again], budget, margins[again], np.zeros((len(again), 2)), workspace)
        return output

    def _run(self, solutions: Floats, budget: int, margins: Floats, floors: Floats, workspace: _Workspace) -> Floats:
        output = np.empty((len(solutions), 2, 4))
        arrays = workspace.arrays
        kernel.select(self._moves, self._counts, self._groups, solutions, budget, margins, floors, *arrays, output)
        return output

    def _workspace(self, name: str, batch: int, capacity: int) -> _Workspace:
        """Kept for each thread, since fresh pages would cost more than the selection itself."""
        kept: dict[str, _Workspace] = vars(self._local)
        if name not in kept:
            kept[name] = _Workspace(batch, capacity)
        return kept[name]

    def _systematic_sample(self, moves: Moves) -> tuple[Floats, int]:
        """Every stride-th move, counting merged ones; a stride of 0 means that there is no sample."""
        if len(moves) < _FEWEST_TO_SAMPLE or len(self._groups):
            return self._moves[:0], 0
        size = int(np.clip(len(moves) // 32, 256, 8192)) // kernel.LANES * kernel.LANES
        stride = self._movable // size
        # Jitter, because sorted or periodic data would otherwise bias the sample.
        positions = np.arange(size) * stride + np.random.default_rng(0).integers(stride, size=size)
        return self._moves[np.searchsorted(np.cumsum(moves.counts), positions, side="right")], stride
