"""Merge equal rows, so that each is worked on once."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import int64, uint64
from numpy.typing import NDArray

from verifier.core.arithmetic.numbers import Floats, Indices, Numbers
from verifier.core.compiled import array, compiled


@dataclass(frozen=True)
class Distinct:
    """Sets of equal rows, numbered in order of first appearance."""

    first: Indices
    """For each set, its first row."""
    set_of: Indices
    """For each row, its set."""

    @classmethod
    def rows(cls, keys: NDArray[Any]) -> Distinct:
        """Rows merge only if all their keys are equal as float64, bit for bit."""
        bits = np.ascontiguousarray(keys, dtype=np.float64).view(np.uint64)
        first, set_of = np.empty((2, len(bits)), dtype=np.int64)
        return cls(first[: _merge(bits, first, set_of)], set_of)

    def counts(self) -> Indices:
        return np.bincount(self.set_of, minlength=len(self.first))


def exact_keys(numbers: Numbers) -> Floats:
    """Floats that are equal only where the exact numbers are: two fractions may round to one float."""
    if numbers.fractions is None:
        return numbers.values
    seen: dict[object, int] = {}
    keys = [seen.setdefault(fraction, len(seen)) for fraction in numbers.fractions.flat]
    return np.array(keys, dtype=np.float64).reshape(numbers.values.shape)


@compiled(array(uint64, 2), array(int64, 1, writable=True), array(int64, 1, writable=True))
def _merge(bits: NDArray[np.uint64], first: Indices, set_of: Indices) -> int:
    rows, width = bits.shape
    size = 2
    while size < 2 * rows:
        size *= 2
    slots = np.full(size, -1, dtype=np.int64)
    hashes = np.empty(rows, dtype=np.uint64)
    found = 0
    for row in range(rows):
        mixed = np.uint64(0)
        for column in range(width):
            # Round numbers differ only in their top bits, so those are folded down on both sides of the product.
            entry = bits[row, column] + np.uint64(column + 1) * np.uint64(0x9E3779B97F4A7C15)
            entry = (entry ^ (entry >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
            mixed += entry ^ (entry >> np.uint64(29))
        slot = np.int64((mixed ^ (mixed >> np.uint64(32))) & np.uint64(size - 1))
        while slots[slot] >= 0:
            other = first[slots[slot]]
            if hashes[slots[slot]] == mixed:
                difference = np.uint64(0)
                for column in range(width):
                    difference |= bits[row, column] ^ bits[other, column]
                if difference == 0:
                    break
            slot = (slot + 1) & (size - 1)
        if slots[slot] < 0:
            slots[slot], first[found], hashes[found] = found, row, mixed
            found += 1
        set_of[row] = slots[slot]
    return found
