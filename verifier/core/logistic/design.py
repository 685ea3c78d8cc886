"""Rows of features, laid out for products with a block of queries at a time.

Columns have *places*, from the fullest to the emptiest. The full ones are held in panels of two, and the others as
lists of their entries, so one-hot columns cost little. Rows go in *chunks*, which the processor's cache holds.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import float64, int64, uint8
from numpy.typing import DTypeLike, NDArray

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.compiled import array, compiled
from verifier.core.lanes import LANES, compiled_part, from_blocks, fused, read, record, to_blocks, write

CHUNK = 256
SPARE = 1
"""Lines after a block of columns, which the last panel may reach. They hold zeros, or what is not used."""

_FULL = 0.4  # the share of a column's entries that are not zero


class Design(NamedTuple):
    order: Indices
    """The column at each place."""
    chunks: Indices
    """Their first rows, scattered, so that sorted rows do not come with ever larger gains."""
    panels: Floats
    """For each panel, its two entries in each row."""
    starts: Indices
    """For each row, where its other entries start in `places` and `values`."""
    places: Indices
    values: Floats

    @classmethod
    def of(cls, rows: Floats, dtype: DTypeLike = np.float64) -> Design:
        filled = np.count_nonzero(rows, axis=0)
        order = np.argsort(-filled, kind="stable")
        panels = -(-int((filled > _FULL * len(rows)).sum()) // 2)
        full = np.zeros((len(rows), 2 * panels), dtype=dtype)
        full[:, : len(order)] = rows[:, order[: 2 * panels]]
        others = rows[:, order[2 * panels :]]
        lines, places = np.nonzero(others)
        chunks = CHUNK * np.argsort(np.arange(-(-len(rows) // CHUNK)) * 0.618034 % 1)
        by_panel = np.ascontiguousarray(full.reshape(len(rows), panels, 2).transpose(1, 0, 2)).reshape(
            panels, 2 * len(rows)
        )
        starts = np.searchsorted(lines, np.arange(len(rows) + 1))
        return cls(order, chunks, by_panel, starts, places + 2 * panels, others[lines, places].astype(dtype))

    def blocks(self, vectors: Floats) -> Floats:
        """Of vectors over the columns, by place."""
        placed = np.zeros((len(vectors), len(self.order) + SPARE))
        placed[:, :-SPARE] = vectors[:, self.order]
        return to_blocks(placed, self.values.dtype)

    def vectors(self, blocks: Floats, count: int) -> Floats:
        """The opposite of `blocks`."""
        return np.asarray(from_blocks(blocks, count)[:, np.argsort(self.order)], dtype=np.float64)

    def products(self, vectors: Floats) -> Floats:
        """Rows × vectors, rounded exactly as by `multiply`."""
        found = np.empty((-(-len(vectors) // LANES), len(self.starts) - 1, LANES))
        _multiply_all(self, self.blocks(vectors), found)
        return from_blocks(found, len(vectors)).T


class Runs(NamedTuple):
    """A design's entries that are not zero, by chunk and then by place."""

    starts: Indices
    """Chunk × place, flattened."""
    rows: NDArray[np.uint8]
    """Within the chunk."""
    values: Floats

    @classmethod
    def of(cls, rows: Floats, design: Design) -> Runs:
        counts, lines, values = [np.zeros(1, dtype=np.int64)], [np.zeros(0, dtype=np.uint8)], [np.zeros(0)]
        for start in range(0, len(rows), CHUNK):
            columns = rows[start : start + CHUNK].T[design.order]
            filled = columns != 0
            counts.append(filled.sum(axis=1))
            lines.append(np.nonzero(filled)[1].astype(np.uint8))
            values.append(columns[filled])
        return cls(np.cumsum(np.concatenate(counts)), np.concatenate(lines), np.concatenate(values))


def design_type(dtype: Any) -> Any:
    return record(Design, int64[::1], int64[::1], dtype[:, ::1], int64[::1], int64[::1], dtype[::1])


RUNS_TYPE = record(Runs, int64[::1], uint8[::1], float64[::1])


@compiled_part
def chunk_size(design: Design, first: int) -> int:
    return min(CHUNK, len(design.starts) - 1 - first)


@compiled_part
def triangle_start(place: int) -> int:
    """Where a line starts in the block of a symmetric matrix, which holds its lower triangle."""
    return (place * (place + 1) >> 1) + SPARE * place


@compiled_part
def multiply(design: Design, first: int, vectors: Floats, products: Floats) -> None:
    """The product of each row of a chunk with a block of vectors."""
    size = chunk_size(design, first)
    starts = design.starts[first:]
    for row in range(size):
        write(products, row, 0.0)
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            write(products, row, fused(read(vectors, design.places[entry]), design.values[entry], read(products, row)))
    for panel in range(len(design.panels)):
        entries = design.panels[panel, 2 * first :]
        one, two = read(vectors, 2 * panel), read(vectors, 2 * panel + 1)
        for row in range(size):
            total = fused(one, entries[2 * row], read(products, row))
            write(products, row, fused(two, entries[2 * row + 1], total))


@compiled_part
def add_rows(design: Design, first: int, factors: Floats, totals: Floats) -> None:
    """Adds each row of a chunk, times its factor, to a block of vectors."""
    size = chunk_size(design, first)
    starts = design.starts[first:]
    for panel in range(len(design.panels)):
        entries, line = design.panels[panel, 2 * first :], 2 * panel
        one, two = read(totals, line), read(totals, line + 1)
        for row in range(size):
            factor = read(factors, row)
            one, two = fused(factor, entries[2 * row], one), fused(factor, entries[2 * row + 1], two)
        write(totals, line, one)
        write(totals, line + 1, two)
    for row in range(size if starts[size] > starts[0] else 0):
        factor = read(factors, row)
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            place = design.places[entry]
            write(totals, place, fused(factor, design.values[entry], read(totals, place)))


@compiled_part
def add_squares(design: Design, runs: Runs, first: int, factors: Floats, totals: Floats) -> None:
    """Adds xxᵀ for each row x of a chunk, times its factor, to a block of lower triangles."""
    width, size = len(design.order), chunk_size(design, first)
    bounds, starts = runs.starts[first // CHUNK * width :], design.starts[first:]
    for place in range(width):
        rows, values = runs.rows[bounds[place] : bounds[place + 1]], runs.values[bounds[place] :]
        for panel in range(min(place // 2 + 1, len(design.panels)) if len(rows) else 0):
            entries, line = design.panels[panel, 2 * first :], triangle_start(place) + 2 * panel
            one, two = read(totals, line), read(totals, line + 1)
            for entry in range(len(rows)):
                row, value = rows[entry], values[entry]
                factor = read(factors, row)
                one, two = (
                    fused(factor, value * entries[2 * row], one),
                    fused(factor, value * entries[2 * row + 1], two),
                )
            write(totals, line, one)
            write(totals, line + 1, two)
    for row in range(size if starts[size] > starts[0] else 0):
        for later in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            factor, start = read(factors, row) * design.values[later], triangle_start(design.places[later])
            for earlier in range(np.uint64(starts[row]), later + np.uint64(1)):
                line = start + design.places[earlier]
                write(totals, line, fused(factor, design.values[earlier], read(totals, line)))


@compiled(design_type(float64), array(float64, 3), array(float64, 3, writable=True), allocates=False)
def _multiply_all(design: Design, vectors: Floats, products: Floats) -> None:
    for block in range(len(vectors)):
        for first in design.chunks:
            multiply(design, first, vectors[block], products[block, first:])
