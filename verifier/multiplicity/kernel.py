"""The selection kernel: sums of the largest computed gains, without sorting.

Gains are computed a cache-sized tile at a time. Only those above a floor are kept, and the floor comes from a
sample of the moves. It affects speed alone: a tail that turns out too short is collected again in full.
Side 0 is the fall of a score and side 1 its rise.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import float64, int32, int64, uint64
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic
from numpy.typing import NDArray

from verifier.arithmetic.ball import Floats
from verifier.multiplicity.compiled import array, kernel

Counts = NDArray[np.int32]

LANES = 64
"""Gains compared at once. Callers pad the moves with zero rows to a multiple of this."""

BUDGET_SUM, HELD, HELD_SUM, NEXT_GAIN = range(4)
"""The last axis of the output. BUDGET_SUM adds the `budget` largest gains. The HELD largest add up to HELD_SUM,
at most the margin but for rounding, and NEXT_GAIN is the one after them, or 0 if no positive gain is left."""

_UNLIMITED = 2**62
_GAINS, _COUNTS = array(float64, 1, writable=True), array(int32, 1, writable=True)


@intrinsic  # type: ignore[untyped-decorator]
def _lanes_above(_context: Any, gains: Any, start: Any, sign: Any, floor: Any) -> Any:
    """A mask whose bit i says sign·gains[start + i] > floor. Numba cannot vectorise this by itself."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.DoubleType(), LANES)

        def repeated(scalar: Any) -> Any:
            single = builder.insert_element(ir.Constant(vector, ir.Undefined), scalar, ir.IntType(32)(0))
            return builder.shuffle_vector(single, single, ir.Constant(ir.VectorType(ir.IntType(32), LANES), None))

        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())
        signed = builder.fmul(builder.load(address, align=8), repeated(arguments[2]))
        return builder.bitcast(builder.fcmp_ordered(">", signed, repeated(arguments[3])), ir.IntType(LANES))

    return uint64(gains, int64, float64, float64), generate


@kernel(_GAINS, int64, int64, float64, _GAINS, _COUNTS, int64)
def _collect(gains: Floats, offset: int, side: int, floor: float, tail: Floats, moves: Counts, size: int) -> int:
    """Append one side's gains above the floor. Once LANES or fewer places are free, some may have been lost."""
    sign = 2.0 * side - 1.0
    full, end = np.uint64(len(tail) - LANES), np.uint64(size)
    for start in range(0, len(gains), LANES):
        mask = _lanes_above(gains, start, sign, floor)
        end = min(end, full)
        while mask:
            position = np.uint64(start) + np.uint64(trailing_zeros(mask))
            tail[end] = sign * gains[position]
            moves[end] = np.uint64(offset) + position
            end += np.uint64(1)
            mask &= mask - np.uint64(1)
    return np.int64(end)  # type: ignore[return-value]


@kernel(_GAINS, _COUNTS, int64, float64, any_order=True)
def _tally(gains: Floats, counts: Counts, size: int, pivot: float) -> tuple[int, float, int]:
    """How many gains are above the pivot, their sum, and how many equal it."""
    above, total, equal = 0, 0.0, 0
    for i in range(size):
        gain, count = gains[i], counts[i]
        above += count if gain > pivot else 0
        total += count * gain if gain > pivot else 0.0
        equal += count if gain == pivot else 0
    return above, total, equal


@kernel(_GAINS, _COUNTS, int64, float64, float64, _GAINS, _COUNTS)
def _keep(
    gains: Floats, counts: Counts, size: int, sign: float, pivot: float, kept: Floats, kept_counts: Counts
) -> int:
    """Copy the gains above the pivot (sign 1) or below it (sign −1), without branching. May work in place."""
    end = np.uint64(0)
    for i in range(size):
        gain = gains[i]
        kept[end], kept_counts[end] = gain, counts[i]
        end += np.uint64(sign * gain > sign * pivot)
    return np.int64(end)  # type: ignore[return-value]


@kernel(_GAINS, _COUNTS, int64, int64, float64, _GAINS, _COUNTS)
def _prefix(
    gains: Floats, counts: Counts, size: int, limit: int, margin: float, spare: Floats, spare_counts: Counts
) -> tuple[int, float, float]:
    """Take the largest gains while at most `limit` are taken and their sum is at most `margin`.

    Returns how many, their sum, and the next gain (0 if none is left). Rounding may move the stopping point,
    but the three always describe one true prefix, and the sum only ever adds non-negative terms.
    """
    taken, total, following = 0, 0.0, 0.0
    state = np.uint64(size)
    while size > 0:
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        a = gains[((state >> np.uint64(48)) * np.uint64(size)) >> np.uint64(16)]
        b = gains[((state >> np.uint64(32) & np.uint64(0xFFFF)) * np.uint64(size)) >> np.uint64(16)]
        pivot = max(min(a, b), min(max(a, b), gains[size // 2]))
        above, above_sum, equal = _tally(gains, counts, size, pivot)
        sign = 1.0
        if taken + above > limit or total + above_sum > margin:
            following = pivot
        else:
            taken, total = taken + above, total + above_sum
            fitting = int(min((margin - total) / pivot, float(min(equal, limit - taken))))
            taken, total = taken + fitting, total + fitting * pivot
            if fitting < equal:
                return taken, total, pivot
            sign = -1.0
        size = _keep(gains, counts, size, sign, pivot, spare, spare_counts)
        gains, counts = spare, spare_counts
    return taken, total, following


@kernel(_GAINS, _COUNTS, _COUNTS, int64, array(int64, 2), _GAINS, _COUNTS)
def _apply_caps(
    gains: Floats,
    moves: Counts,
    counts: Counts,
    size: int,
    groups: NDArray[np.int64],
    spare: Floats,
    spare_counts: Counts,
) -> int:
    """Cut each group down to its largest gains, in place. A row of `groups` is its end among the moves, and its cap."""
    start, kept = 0, 0
    for group in range(len(groups)):
        end = start
        while end < size and moves[end] < groups[group, 0]:
            end += 1
        room = groups[group, 1]
        cut = _prefix(gains[start:end], counts[start:end], end - start, room, np.inf, spare, spare_counts)[2]
        room -= _tally(gains[start:end], counts[start:end], end - start, cut)[0]
        for i in range(start, end):
            count = np.int64(counts[i]) if gains[i] > cut else np.int64(0)
            if gains[i] == cut:
                count = min(np.int64(counts[i]), room)
                room -= count
            if count > 0:
                gains[kept], counts[kept] = gains[i], count
                kept += 1
        start = end
    return kept


@kernel(
    array(float64, 2),
    int64,
    array(float64, 2),
    int64,
    array(float64, 2),
    array(float64, 2, writable=True),
)
def estimate_floors(
    sample: Floats, stride: int, solutions: Floats, budget: int, margins: Floats, floors: Floats
) -> None:
    """Guess floors that leave enough gains for the budget and the margins. A sampled move stands for `stride`."""
    room = len(sample) + LANES + 1
    tail, spare = np.empty(room), np.empty(room)
    moves, spare_counts, ones = np.empty(room, np.int32), np.empty(room, np.int32), np.ones(room, np.int32)
    gains = np.dot(solutions, sample.T)
    for decision in range(len(solutions)):
        for side in range(2):
            size = _collect(gains[decision], 0, side, 0.0, tail, moves, 0)
            needed = budget / stride
            if margins[decision, side] < np.inf:
                margin = margins[decision, side] / stride
                needed = max(needed, _prefix(tail, ones, size, _UNLIMITED, margin, spare, spare_counts)[0] + 1.0)
            with_slack = int(needed + 4.0 * np.sqrt(needed) + 5.0)
            cut = _prefix(tail, ones, size, with_slack, np.inf, spare, spare_counts)[2]
            floors[decision, side] = cut * (1 - 1e-9)  # keeps the gains tied with the cut


@kernel(
    array(float64, 2),
    array(int32, 1),
    array(int64, 2),
    array(float64, 2),
    int64,
    array(float64, 2),
    array(float64, 2),
    array(float64, 1, writable=True),
    array(float64, 3, writable=True),
    array(int32, 3, writable=True),
    array(float64, 2, writable=True),
    array(int32, 2, writable=True),
    array(float64, 3, writable=True),
)
def select(
    moves: Floats,
    counts: Counts,
    groups: NDArray[np.int64],
    solutions: Floats,
    budget: int,
    margins: Floats,
    floors: Floats,
    tile: Floats,
    tails: Floats,
    tail_moves: Counts,
    spare: Floats,
    spare_counts: Counts,
    output: Floats,
) -> None:
    """Fill `output` for a batch of decisions. BUDGET_SUM is NaN where a tail was too short or did not fit.

    An infinite margin asks for the budget's sum alone. With groups, every floor must be zero.
    """
    batch = len(solutions)
    step = len(tile) // batch // LANES * LANES
    sizes = np.zeros((batch, 2), dtype=np.int64)
    for start in range(0, len(moves), step):
        block = moves[start : start + step]
        gains = tile[: batch * len(block)].reshape(batch, len(block))
        np.dot(solutions, block.T, gains)
        for i in range(batch):
            for side in range(2):
                tail, members = tails[i, side], tail_moves[i, side]
                sizes[i, side] = _collect(gains[i], start, side, floors[i, side], tail, members, sizes[i, side])
    weights, work, work_counts = spare_counts[1], spare[0], spare_counts[0]
    for i in range(batch):
        for side in range(2):
            tail, members, size, found = tails[i, side], tail_moves[i, side], sizes[i, side], output[i, side]
            enough = size < len(tail) - LANES
            for position in range(size):
                weights[position] = counts[np.uint32(members[position])]
            if len(groups):
                size = _apply_caps(tail, members, weights, size, groups, work, work_counts)
            taken, total, _ = _prefix(tail, weights, size, budget, np.inf, work, work_counts)
            enough &= floors[i, side] == 0 or taken == budget
            found[HELD], found[HELD_SUM], found[NEXT_GAIN] = 0.0, 0.0, 0.0
            if margins[i, side] < np.inf:
                found[HELD], found[HELD_SUM], found[NEXT_GAIN] = _prefix(
                    tail, weights, size, _UNLIMITED, margins[i, side], work, work_counts
                )
                enough &= floors[i, side] == 0 or found[NEXT_GAIN] > 0
            found[BUDGET_SUM] = total if enough else np.nan
