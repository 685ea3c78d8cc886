"""Where nothing is unpaid, a point's curvature is the highest of a few lines (docs/proofs/logistic-bound.md)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import float64, int64

from verifier.core.arithmetic.ball import FLOOR
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.compiled import array, compiled_inner
from verifier.core.lanes import compiled_part
from verifier.core.logistic.cells import PAD, Cells
from verifier.core.logistic.design import CHUNK


class Envelopes(NamedTuple):
    order: Indices
    """The points, chunk by chunk. Those with equally many lines are adjacent, so that the processor foresees it."""
    starts: Indices
    """For each place in that order."""
    lines: Floats
    """A slope and a height, for c/γ as a function of z/γ. A point's slopes rise."""

    @classmethod
    def of(cls, cells: Cells) -> Envelopes:  # G5
        starts, lines = np.zeros(len(cells.scales) + 1, dtype=np.int64), np.empty((4 * len(cells.table) + 1, 2))
        _fill(cells.table, cells.starts, starts, lines)
        counts = np.diff(starts)
        order = np.lexsort((counts, np.arange(len(counts)) // CHUNK))
        moved = np.concatenate([[0], np.cumsum(counts[order])])
        return cls(
            order,
            moved,
            lines.take(np.arange(moved[-1]) + np.repeat(starts[order] - moved[:-1], counts[order]), axis=0),
        )

    @classmethod
    def unpulled(cls, cells: Cells) -> Envelopes:  # G8
        """These hold only where z = 0."""
        count = len(cells.scales)
        return cls(np.arange(count), np.arange(count + 1), np.column_stack([np.zeros(count), -cells.least_secants]))


@compiled_part
def _is_under(lines: Floats, left: int, slope: float, height: float, right: int) -> bool:  # G5
    """Whether a line, with a slope between those of two others, is nowhere above both. Doubt keeps a line."""
    own = (height - lines[left, 1]) * (lines[right, 0] - lines[left, 0])
    chord = (lines[right, 1] - lines[left, 1]) * (slope - lines[left, 0])
    return bool(own + PAD * (abs(own) + abs(chord)) + FLOOR * FLOOR < chord)


@compiled_part
def _insert(lines: Floats, count: int, slope: float, height: float) -> int:
    """Into `count` lines with rising slopes. Returns their new number."""
    place = 0
    for other in range(count):
        place += lines[other, 0] < slope
    is_parallel = place < count and lines[place, 0] == slope
    if is_parallel and height <= lines[place, 1]:
        return count
    if not is_parallel and 0 < place < count and _is_under(lines, place - 1, slope, height, place):
        return count
    lines[count, 0], lines[count, 1] = slope, height
    before, after = place, place + is_parallel
    while before > 1 and _is_under(lines, before - 2, lines[before - 1, 0], lines[before - 1, 1], count):
        before -= 1
    while after < count - 1 and _is_under(lines, count, lines[after, 0], lines[after, 1], after + 1):
        after += 1
    shift = before + 1 - after
    for other in range(count - 1, after - 1, -1) if shift > 0 else range(after, count, 1):
        lines[other + shift, 0], lines[other + shift, 1] = lines[other, 0], lines[other, 1]
    lines[before, 0], lines[before, 1] = slope, height
    return int(count + shift)


@compiled_inner(array(float64, 2), array(int64, 1), array(int64, 1, writable=True), array(float64, 2, writable=True))
def _fill(table: Floats, cells: Indices, starts: Indices, lines: Floats) -> None:  # G5
    """The outer cells go first, since they hide most of the others."""
    for point in range(len(starts) - 1):
        own, count = lines[starts[point] :], 0
        for depth in range(max(cells[2 * point + 1] - cells[2 * point], cells[2 * point + 2] - cells[2 * point + 1])):
            for side in range(2):
                cell = cells[2 * point + side + 1] - 1 - depth
                for corner in range(4 if cell >= cells[2 * point + side] else 0):
                    secant = table[cell, 2 + (corner >> 1)]
                    count = _insert(own, count, (1 - 2 * side) * secant * table[cell, corner & 1], -secant)
        starts[point + 1] = starts[point] + count
