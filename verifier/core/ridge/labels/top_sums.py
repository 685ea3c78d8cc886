"""Sums of the largest computed gains, without sorting.

Only gains above a floor are kept, and the floor comes from a sample of the moves. It affects speed alone: a tail
that turns out too short is collected again in full. Side 0 is the fall of a score and side 1 its rise.
Counts are whole numbers held as floats, so that they share the gains' vector lanes.
"""

import numpy as np
from numba import float64, int64

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.compiled import array, compiled_for_floats, compiled_inner
from verifier.core.simd import NARROW, WIDE, append_outside, load

BUDGET_SUM, HELD, HELD_SUM, NEXT_GAIN = range(4)
"""The last axis of the output. BUDGET_SUM adds the `budget` largest gains. The HELD largest add up to HELD_SUM,
at most the margin but for rounding, and NEXT_GAIN is the one after them, or 0 if no positive gain is left."""

_UNLIMITED = 2.0**52
_LIST, _TABLE, _TAILS = (array(float64, dimensions, writable=True) for dimensions in (1, 2, 3))
_COUNTS, _GROUPS, _BY_SIDE = array(int64, 1), array(int64, 2), array(float64, 2)


@compiled_inner(_LIST, _LIST, int64, float64, any_order=True)
def _tally(gains: Floats, counts: Floats, size: int, pivot: float) -> tuple[float, float, float]:
    """How many gains are above the pivot, their sum, and how many equal it."""
    above, total, equal = 0.0, 0.0, 0.0
    for i in range(size):
        gain, count = gains[i], counts[i]
        counted = count if gain > pivot else 0.0
        above += counted
        total += counted * gain
        equal += count if gain == pivot else 0.0
    return above, total, equal


@compiled_for_floats(lambda kind: (*[array(kind, 1, writable=True)] * 2, int64, float64, float64, _LIST, _LIST))
def _keep(gains: Floats, tags: Floats, size: int, low: float, high: float, kept: Floats, kept_tags: Floats) -> int:
    """Copy the gains below `low` or above `high`, in order. May work in place."""
    end = 0
    for start in range(0, size, NARROW):
        values, marks = load(gains, start, NARROW, kept), load(tags, start, NARROW, kept)
        end = append_outside(values, marks, size - start, low, high, kept, kept_tags, end)
    return end


@compiled_for_floats(lambda kind: (*[array(kind, 1, writable=True)] * 2, int64, int64, _LIST, _LIST))
def _one_side(signed: Floats, tags: Floats, size: int, side: int, gains: Floats, kept_tags: Floats) -> int:
    """Copy the gains towards one side, as positive numbers."""
    if side == 1:
        return _keep(signed, tags, size, -np.inf, 0.0, gains, kept_tags)
    size = _keep(signed, tags, size, 0.0, np.inf, gains, kept_tags)
    for i in range(size):
        gains[i] = -gains[i]
    return size


@compiled_inner(_LIST, _LIST, int64, float64, float64, _LIST, _LIST)
def _prefix(
    gains: Floats, counts: Floats, size: int, limit: float, margin: float, spare: Floats, spare_counts: Floats
) -> tuple[float, float, float]:
    """Take the largest gains while at most `limit` are taken and their sum is at most `margin`.

    Returns how many, their sum, and the next gain (0 if none is left). Rounding may move the stopping point,
    but the three always describe one true prefix, and the sum only ever adds non-negative terms.
    """
    taken, total, following = 0.0, 0.0, 0.0
    state = np.uint64(size)
    while size > 0:
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        a = gains[((state >> np.uint64(48)) * np.uint64(size)) >> np.uint64(16)]
        b = gains[((state >> np.uint64(32) & np.uint64(0xFFFF)) * np.uint64(size)) >> np.uint64(16)]
        pivot = max(min(a, b), min(max(a, b), gains[size // 2]))
        above, above_sum, equal = _tally(gains, counts, size, pivot)
        if taken + above > limit or total + above_sum > margin:
            following = pivot
            size = _keep(gains, counts, size, -np.inf, pivot, spare, spare_counts)
        else:
            taken, total = taken + above, total + above_sum
            fitting = np.floor(min(max(margin - total, 0.0) / pivot, equal, limit - taken))
            taken, total = taken + fitting, total + fitting * pivot
            if fitting < equal:
                return taken, total, pivot
            size = _keep(gains, counts, size, pivot, np.inf, spare, spare_counts)
        gains, counts = spare, spare_counts
    return taken, total, following


@compiled_inner(_TABLE, int64, _COUNTS, _GROUPS)
def _apply_caps(work: Floats, size: int, move_counts: Indices, groups: Indices) -> int:
    """Cut each group down to its largest gains. Gains come tagged with their moves, and leave with counts.

    A row of `groups` is its end among the moves, and its cap.
    """
    gains, tags = work[0], work[1]
    start, kept = 0, 0
    for group in range(len(groups)):
        end = start
        while end < size and tags[end] < groups[group, 0]:
            tags[end] = move_counts[int(tags[end])]
            end += 1
        room = float(groups[group, 1])
        cut = _prefix(gains[start:], tags[start:], end - start, room, np.inf, work[2], work[3])[2]
        room -= _tally(gains[start:], tags[start:], end - start, cut)[0]
        for i in range(start, end):
            count = tags[i] if gains[i] > cut else 0.0
            if gains[i] == cut:
                count = min(tags[i], room)
                room -= count
            if count > 0:
                gains[kept], tags[kept] = gains[i], count
                kept += 1
        start = end
    return kept


@compiled_for_floats(lambda kind: (array(kind, 3, writable=True), _COUNTS, int64, int64, _BY_SIDE, _TABLE, _TABLE))
def estimate_floors(
    tails: Floats, sizes: Indices, stride: int, budget: int, margins: Floats, work: Floats, floors: Floats
) -> None:
    """Guess floors that leave enough gains for the budget and the margins. A sampled move stands for `stride`."""
    gains, ones, spare, spare_counts = work[0], work[1], work[2], work[3]
    for i in range(len(margins)):
        for side in range(2):
            size = _one_side(tails[0, i], tails[1, i], sizes[i], side, gains, ones)
            needed = budget / stride
            if margins[i, side] < np.inf:
                margin = margins[i, side] / stride
                needed = max(needed, _prefix(gains, ones, size, _UNLIMITED, margin, spare, spare_counts)[0] + 1.0)
            deviations = min(3.0 + needed / 64, 6.0)  # a second try costs much memory where the moves are many
            with_slack = np.floor(needed + deviations * np.sqrt(needed) + 3.0)
            cut = _prefix(gains, ones, size, with_slack, np.inf, spare, spare_counts)[2]
            floors[i, side] = cut * (1 - 1e-9)  # keeps the gains tied with the cut


@compiled_for_floats(
    lambda kind: (array(kind, 3, writable=True), _COUNTS, _COUNTS, _GROUPS, int64, _BY_SIDE, _BY_SIDE, _TABLE, _TAILS)
)
def select(
    tails: Floats,
    sizes: Indices,
    move_counts: Indices,
    groups: Indices,
    budget: int,
    margins: Floats,
    floors: Floats,
    work: Floats,
    output: Floats,
) -> None:
    """Fill `output` from collected tails. BUDGET_SUM is NaN where a tail was too short or did not fit.

    An infinite margin asks for the budget's sum alone. Tags are counts or, with groups, the moves' positions;
    every floor must then be zero.
    """
    gains, counts, spare, spare_counts = work[0], work[1], work[2], work[3]
    for i in range(len(margins)):
        for side in range(2):
            found, enough = output[i, side], sizes[i] < tails.shape[2] - WIDE * 8 // tails.itemsize
            size = _one_side(tails[0, i], tails[1, i], sizes[i], side, gains, counts) if enough else 0
            if len(groups):
                size = _apply_caps(work, size, move_counts, groups)
            taken, total, _ = _prefix(gains, counts, size, float(budget), np.inf, spare, spare_counts)
            enough &= floors[i, side] == 0 or taken == budget
            found[HELD], found[HELD_SUM], found[NEXT_GAIN] = 0.0, 0.0, 0.0
            if margins[i, side] < np.inf:
                found[HELD], found[HELD_SUM], found[NEXT_GAIN] = _prefix(
                    gains, counts, size, _UNLIMITED, margins[i, side], spare, spare_counts
                )
                enough &= floors[i, side] == 0 or found[NEXT_GAIN] > 0
            found[BUDGET_SUM] = total if enough else np.nan
