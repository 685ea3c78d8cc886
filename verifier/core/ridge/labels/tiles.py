"""Moves laid out for vector products, and the product that keeps only the large gains."""

from typing import Any, NamedTuple

import numba
import numpy as np
from numba import float64, int32, int64
from numpy.typing import NDArray

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.compiled import array, compiled_for_floats, compiled_inner
from verifier.core.simd import WIDE, append_outside, load, multiply_add, zeros

TOGETHER = 4
"""Decisions that share each load of a tile. A batch is a multiple of this."""

_RUN = 8192 // WIDE  # columns of tiles that every decision of a batch passes over in turn: 64 kB, to stay in cache
_CACHE_LINE = 64

Columns = NDArray[np.int32]


class Tiles(NamedTuple):
    """A tile holds a wide vector of moves, a column at a time, without the columns that are zero in all of them."""

    entries: Floats
    columns: Columns
    starts: Indices
    """Where each tile's columns start, and where the last one's end."""
    tags: Floats
    """One for each move. It travels with the move's gain."""


_ENTRIES, _COLUMNS, _STARTS = (array(dtype, 1, writable=True) for dtype in (float64, int32, int64))


def pack(rows: Floats, chosen: Indices, factors: Floats, tags: NDArray[np.number], dtype: Any = np.float64) -> Tiles:
    """The moves factors[i]·rows[chosen[i]], then zeros to fill the last tile."""
    lanes = WIDE * 8 // np.dtype(dtype).itemsize
    count = -(-len(chosen) // lanes)
    entries = _aligned(count * rows.shape[1] * lanes, np.float64)
    columns, starts = np.empty(count * rows.shape[1], dtype=np.int32), np.zeros(count + 1, dtype=np.int64)
    _fill(np.ascontiguousarray(rows), chosen, factors, lanes, entries, columns, starts)
    if dtype != np.float64:
        doubles, entries = entries[: starts[-1] * lanes], _aligned(starts[-1] * lanes, dtype)
        entries[:] = doubles
    tiles = Tiles(entries, columns, starts, np.concatenate([tags, np.zeros(lanes)], dtype=dtype))
    for part in tiles:
        part.setflags(write=False)
    return tiles


def _aligned(size: int, dtype: Any) -> Floats:
    buffer = np.empty(size + _CACHE_LINE, dtype)  # pages left untouched take no memory
    return buffer[-buffer.ctypes.data % _CACHE_LINE // buffer.itemsize :][:size]


@compiled_inner(array(float64, 2), array(int64, 1), array(float64, 1), int64, _ENTRIES, _COLUMNS, _STARTS)
def _fill(
    rows: Floats, chosen: Indices, factors: Floats, lanes: int, entries: Floats, columns: Columns, starts: Indices
) -> None:
    end = 0
    for tile in range(len(starts) - 1):
        first = tile * lanes
        filled = min(lanes, len(chosen) - first)
        for column in range(rows.shape[1]):
            used = False
            for lane in range(lanes):
                entry = rows[np.uint64(chosen[first + lane]), column] * factors[first + lane] if lane < filled else 0.0
                entries[np.uint64(end * lanes + lane)] = entry
                used |= entry != 0
            columns[end] = column
            end += used
        starts[tile + 1] = end


@compiled_for_floats(
    lambda number: (
        numba.types.NamedTuple([array(number, 1), array(int32, 1), array(int64, 1), array(number, 1)], Tiles),
        *(array(number, 2), array(number, 2), array(number, 3, writable=True), _STARTS),
    )
)
def collect(tiles: Tiles, solutions: Floats, floors: Floats, tails: Floats, sizes: Indices) -> None:
    """For each solution, keep the gains below −floors[0] or above floors[1], in the order of the moves.

    tails[0] receives the gains and tails[1] their tags. Where a tile's room or less stays free, some may be lost.
    """
    entries, columns, starts, tags = tiles
    lanes = WIDE * 8 // entries.itemsize
    full, first = tails.shape[2] - lanes, 0
    sizes[:] = 0
    while first < len(starts) - 1:
        last = first + 1
        while last < len(starts) - 1 and starts[last + 1] - starts[first] <= _RUN:
            last += 1
        for i in range(0, len(solutions), TOGETHER):
            for tile in range(first, last):
                a = b = c = d = zeros(entries, WIDE)
                for place in range(np.uint64(starts[tile]), np.uint64(starts[tile + 1])):
                    moves, column = load(entries, place * np.uint64(lanes), WIDE, entries), np.uint32(columns[place])
                    a = multiply_add(moves, solutions[i, column], a)
                    b = multiply_add(moves, solutions[i + 1, column], b)
                    c = multiply_add(moves, solutions[i + 2, column], c)
                    d = multiply_add(moves, solutions[i + 3, column], d)
                marks = load(tags, tile * lanes, WIDE, tags)
                for j, gains in ((i, a), (i + 1, b), (i + 2, c), (i + 3, d)):
                    low, high, end = -floors[j, 0], floors[j, 1], min(sizes[j], full)
                    sizes[j] = append_outside(gains, marks, 2 * WIDE, low, high, tails[0, j], tails[1, j], end)
        first = last
