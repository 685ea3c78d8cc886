"""Exact products of an integer matrix with vectors, a whole row at a time.

A row is packed into one integer, Σ entryₗ·Bˡ. A sum of multiples of such integers is the packed sum of multiples of the
rows, and it can be read back as long as each of its entries is below B/2 in magnitude.
"""

import sys
from collections.abc import Sequence
from itertools import compress

from .model import dot
from .reading import need


class Packed:
    def __init__(self, rows: Sequence[Sequence[int]], length: int) -> None:
        """Each row has `length` entries."""
        self.rows, self.length = rows, length
        self.largest = max((max(map(abs, row), default=0) for row in rows), default=0)
        self._by_size: dict[int, tuple[list[int], int]] = {}

    def combine(self, multiples: Sequence[int]) -> list[int]:
        """Σᵢ multiplesᵢ·rowsᵢ."""
        data, size = self._combined(multiples)
        starts = range(0, len(data), size)
        return [int.from_bytes(data[start : start + size], sys.byteorder, signed=True) for start in starts]

    def leading(self, multiples: Sequence[int]) -> list[int]:
        """The same, divided by 2³² and rounded down, where it fits in 64 bits. Small numbers are the quickest."""
        data, size = self._combined(multiples)
        need(size == 8, "the checker's rough products do not fit")
        return memoryview(data).cast("i")[sys.byteorder == "little" :: 2].tolist()

    def _combined(self, multiples: Sequence[int]) -> tuple[bytes, int]:
        """The entries in two's complement, and how many bytes each has."""
        most = self.largest * max(sum(map(abs, multiples)), 1)
        bits = most.bit_length() + 1  # with the sign
        roomy = 8 if bits <= 64 else bits // 8 + 2  # so that a slightly larger sum needs no new packing
        size = min((packed for packed in self._by_size if 8 * packed >= bits), default=roomy)
        rows, signs = self._packed(size)
        total = dot(filter(None, multiples), compress(rows, multiples))
        # Adding B/2 to each entry ends all borrowing between them. Flipping that bit leaves two's complement.
        return ((total + signs) ^ signs).to_bytes(size * self.length, sys.byteorder), size

    def _packed(self, size: int) -> tuple[list[int], int]:
        """The rows with B = 256 ** size, and the row whose entries are all B/2."""
        if size not in self._by_size:
            half, order = 1 << 8 * size - 1, sys.byteorder

            def raised(row: Sequence[int]) -> int:
                return int.from_bytes(b"".join([(entry + half).to_bytes(size, order) for entry in row]), order)

            signs = raised([0] * self.length)
            self._by_size[size] = [raised(row) - signs for row in self.rows], signs
        return self._by_size[size]
