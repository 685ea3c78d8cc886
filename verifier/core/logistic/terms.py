"""What each point adds to a bound: a curvature, and gains for its flips (docs/proofs/logistic-bound.md)."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import float64, int64

from verifier.core.arithmetic.ball import FLOOR, above
from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.compiled import array, compiled
from verifier.core.lanes import (
    LANES,
    bits,
    compiled_part,
    from_blocks,
    fused,
    larger,
    magnitude,
    read,
    record,
    smaller,
    to_blocks,
    where,
    writable,
    write,
)
from verifier.core.logistic.cells import CUTS, PAD, Cells
from verifier.core.logistic.design import CHUNK
from verifier.core.logistic.envelope import Envelopes
from verifier.core.logistic.points import SIGNS

_RATE, _LEVEL = range(2)
_SURPLUS, _PEAK = range(2)
_CEILING, _SCALE, _SMALLNESS = range(3)
_END, _LEAST_PRICE, _LIGHTNESS = range(3)


class Terms(NamedTuple):
    """Upper bounds on the terms of G5. The last axis runs over the queries."""

    curvatures: Floats
    """c for each point."""
    gains: Floats
    """δz + γτ for each point and side. It is not set where no row may flip."""
    surplus: Floats
    """What the ceilings cut off, summed over the points."""
    peaks: Floats
    """The largest |c| as a multiple of the point's entry in `Cells.scales`."""


class Tariff(NamedTuple):
    """All that the terms depend on, besides a query's pulls and multipliers."""

    table: Floats
    cell_starts: Indices
    lines: Floats
    line_starts: Indices
    order: Indices
    """The points, chunk by chunk, in the order of their lines."""
    by_point: Floats
    """The ceiling or infinity, the scale, and 1 over the scale."""
    by_slot: Floats
    """The end, the least price, and 1 over the heaviest flip's weight, or 0 if there is no flip."""
    flippable: Indices
    """The slots that have flips."""
    flippable_starts: Indices
    """For each chunk."""

    @classmethod
    def of(cls, cells: Cells, envelopes: Envelopes, prices: Floats, ceilings: Floats) -> Tariff:
        """A ceiling that is negative, huge or NaN does not apply."""
        lightness = np.divide(1, cells.heaviest, out=np.zeros(cells.ends.shape), where=cells.heaviest > 0)
        by_slot = np.stack([cells.ends, np.fmax(prices, CUTS[1]), lightness], axis=-1).reshape(-1, 3)
        applied = np.where((ceilings >= 0) & (ceilings < 1 / FLOOR), ceilings, np.inf)
        by_point, flippable = np.column_stack([applied, cells.scales, 1 / cells.scales]), np.flatnonzero(cells.heaviest)
        starts = np.searchsorted(flippable, 2 * np.arange(0, len(applied) + CHUNK, CHUNK))
        shared = cells.table, cells.starts, envelopes.lines, envelopes.starts, envelopes.order
        table, cell_starts, lines, line_starts, order = writable(*shared)
        return cls(table, cell_starts, lines, line_starts, order, by_point, by_slot, flippable, starts)

    def terms_upper(self, pulls: Floats, multipliers: Floats) -> Terms:  # G5
        """`pulls` has z for each point and query, and `multipliers` has γ and the level for each query.

        Both are finite, and γ ≥ FLOOR.
        """
        (count, queries), pulls = pulls.shape, np.ascontiguousarray(pulls)
        curvatures, gains, blocks = np.empty(pulls.shape), np.empty((count, 2, queries)), to_blocks(multipliers)
        totals = np.zeros(blocks.shape)
        _fill_all(self, pulls, blocks, curvatures, gains.reshape(2 * count, queries), totals)
        return Terms(curvatures, gains, *self.totals_upper(totals, queries))

    def totals_upper(self, totals: Floats, queries: int) -> tuple[Floats, Floats]:  # G5
        """The surplus and the peak of each query, from blocks that `fill_terms` has passed over all points."""
        found = from_blocks(totals, queries)
        return above(found[:, _SURPLUS], len(self.by_point) + 3), above(found[:, _PEAK], 2)


_TABLE, _LIST = float64[:, ::1], int64[::1]
TARIFF_TYPE = record(Tariff, _TABLE, _LIST, _TABLE, _LIST, _LIST, _TABLE, _TABLE, _LIST, _LIST)


@compiled_part
def fill_terms(
    tariff: Tariff,
    first: int,
    pulls: Floats,
    multipliers: Floats,
    curvatures: Floats,
    gains: Floats,
    totals: Floats,
    needs_cells: Mask,
) -> None:  # G5
    """For the chunk of points from `first`. The arrays are blocks that start there, and `needs_cells` is room."""
    by_point, by_slot = tariff.by_point[first:], tariff.by_slot[2 * first :]
    size = min(CHUNK, len(by_point))
    _fill_by_lines(tariff, first, size, pulls, multipliers, curvatures)
    for point in range(size):
        needs_cells[point] = by_point[point, _CEILING] < np.inf
    inverse_rate, chunk = 1.0 / read(multipliers, _RATE), first // CHUNK
    for place in range(np.uint64(tariff.flippable_starts[chunk]), np.uint64(tariff.flippable_starts[chunk + 1])):
        slot = np.uint64(tariff.flippable[place] - 2 * first)
        owner = slot >> np.uint64(1)
        pull = read(pulls, owner) * SIGNS[slot & np.uint64(1)]
        price = _price(by_slot[slot], pull, read(multipliers, _LEVEL), inverse_rate)
        paid = fused(read(multipliers, _RATE) * price, 1 + PAD, fused(magnitude(pull), PAD, FLOOR))
        write(gains, slot, pull + paid)
        needs_cells[owner] |= bits(price < by_slot[slot, _END]) != 0
    for point in range(size):
        if needs_cells[point]:
            _raise_by_cells(
                tariff, first + point, read(pulls, point), multipliers, inverse_rate, curvatures[point:], totals
            )
    peak = read(totals, _PEAK)
    for point in range(size):
        curvature = read(curvatures, point) + FLOOR
        write(curvatures, point, curvature)
        peak = larger(magnitude(curvature) * by_point[point, _SMALLNESS], peak)
    write(totals, _PEAK, peak)


@compiled_part
def _price(slot: Floats, pull: Any, level: Any, inverse_rate: Any) -> Any:  # G5
    """τ. Nothing here is fused, so that it is the same float wherever it is worked out."""
    return smaller(larger((level * slot[_LIGHTNESS] - pull) * inverse_rate, slot[_LEAST_PRICE]), slot[_END])


@compiled_part
def _fill_by_lines(
    tariff: Tariff, first: int, size: int, pulls: Floats, multipliers: Floats, curvatures: Floats
) -> None:  # G5
    """The curvatures if nothing is unpaid."""
    lines, inverse_rate = tariff.lines, 1.0 / read(multipliers, _RATE)
    for place in range(np.uint64(first), np.uint64(first + size)):
        point = tariff.order[place]
        scaled, begin = read(pulls, point - first) * inverse_rate, np.uint64(tariff.line_starts[place])
        most = fused(scaled, lines[begin, 0], lines[begin, 1])
        for line in range(begin + np.uint64(1), np.uint64(tariff.line_starts[place + np.uint64(1)])):
            most = larger(fused(scaled, lines[line, 0], lines[line, 1]), most)
        padded = fused(magnitude(scaled) + 1.0, PAD * tariff.by_point[np.uint64(point), _SCALE], most)
        write(curvatures, point - first, padded * read(multipliers, _RATE))


@compiled_part
def _raise_by_cells(
    tariff: Tariff, point: int, rise: Any, multipliers: Floats, inverse_rate: Any, curvature: Floats, totals: Floats
) -> None:  # G5
    """Raises the first line of `curvature` for the cells in which a flip leaves something unpaid.

    For a point with a ceiling it looks at all cells, and sets that line afresh.
    """
    table, ceiling, rate = tariff.table, tariff.by_point[point, _CEILING], read(multipliers, _RATE)
    is_capped, beyond = ceiling < np.inf, rate * 0.0
    if is_capped:
        write(curvature, 0, -np.inf)
    for slot in range(2 * point, 2 * point + 2):
        if not is_capped and tariff.by_slot[slot, _LIGHTNESS] == 0:
            continue
        pull = rise * SIGNS[slot & 1]
        price = _price(tariff.by_slot[slot], pull, read(multipliers, _LEVEL), inverse_rate)
        base = fused(magnitude(pull), PAD, FLOOR) - rate * (1 - PAD)
        for place in range(tariff.cell_starts[slot + 1] - 1, tariff.cell_starts[slot] - 1, -1):
            cell = np.uint64(place)
            far, load = table[cell, 4], table[cell, 5]
            if not is_capped and not bits(price < far):
                break
            unpaid = where(price < far, rate * ((far - price) * load), 0.0)
            ratio = base + unpaid - smaller(pull * table[cell, 0], pull * table[cell, 1])
            found = larger(ratio * table[cell, 2], ratio * table[cell, 3])
            if is_capped:
                beyond = larger((found - rate * ceiling) * far * far, beyond)
                found = smaller(found, rate * ceiling)
            write(curvature, 0, larger(found, read(curvature, 0)))
    if is_capped:
        write(totals, _SURPLUS, read(totals, _SURPLUS) + beyond)


@compiled(
    TARIFF_TYPE, array(float64, 2), array(float64, 3), *[array(float64, 2, writable=True)] * 2, float64[:, :, ::1]
)
def _fill_all(
    tariff: Tariff, pulls: Floats, multipliers: Floats, curvatures: Floats, gains: Floats, totals: Floats
) -> None:
    some_pulls, some_curvatures = np.zeros((CHUNK, LANES)), np.empty((CHUNK, LANES))
    some_gains, needs_cells = np.zeros((2 * CHUNK, LANES)), np.empty(CHUNK, dtype=np.bool_)
    for block in range(len(multipliers)):
        lanes = min(LANES, pulls.shape[1] - block * LANES)
        for first in range(0, len(pulls), CHUNK):
            size = min(CHUNK, len(pulls) - first)
            for point in range(size):
                for lane in range(lanes):
                    some_pulls[point, lane] = pulls[first + point, block * LANES + lane]
            fill_terms(
                tariff, first, some_pulls, multipliers[block], some_curvatures, some_gains, totals[block], needs_cells
            )
            for point in range(size):
                for lane in range(lanes):
                    curvatures[first + point, block * LANES + lane] = some_curvatures[point, lane]
                    for slot in range(2 * point, 2 * point + 2):
                        gains[2 * first + slot, block * LANES + lane] = some_gains[slot, lane]
