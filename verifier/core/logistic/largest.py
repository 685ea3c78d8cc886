"""The greedy choice of the largest gains within budgets, for blocks of queries (docs/proofs/logistic-bound.md).

Each query has a *shortlist* for each group with a cap of its own, and one for all other groups. A list takes every gain
that may be among its largest, and is pruned when it is full. It holds *keys*, which are the bits of the gains, since
floats that are not negative have the order of their bits.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import float64, int64
from numpy.typing import DTypeLike

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.compiled import array, compiled
from verifier.core.lanes import LANES, aligned, bits, compiled_part, lanes_of, lowest_lane, read, record, writable

_MOST_KEYS = 1 << 21
_ONE = np.uint64(1)  # an unsigned index is spared the test for a negative one


class Shortlists(NamedTuple):
    keys: Indices
    """Block, lane, and the lists one after another. Each is filled up with zeros."""
    sizes: Indices
    """Block, list and lane."""
    least: Floats
    """Block, list and lane: the gain to beat."""
    layout: Indices
    """For each list: its start, its cap, and its room, which is a power of two. The caps rise."""


class Offers(NamedTuple):
    """Each offer is so many copies of one line of a block times a factor. They are in the order of their lines."""

    starts: Indices
    """For each chunk of lines."""
    listed: Indices
    """The line within its chunk, the list, the copies, and the tag of the first copy."""
    factors: Floats
    tag_bits: int
    """The bits of a key that hold a tag, and not the gain's last digits."""


OFFERS_TYPE = record(Offers, int64[::1], int64[:, ::1], float64[::1], int64)


def shortlists_type(dtype: Any) -> Any:
    return record(Shortlists, int64[:, :, ::1], int64[:, :, ::1], dtype[:, :, ::1], int64[:, ::1])


class Greedy:
    """Takes at most `budget` copies, and in each group at most its cap. With `tags`, it tells which it takes."""

    def __init__(
        self,
        lines: Indices,
        factors: Floats,
        copies: Indices,
        groups: Indices,
        *,
        caps: Sequence[int],
        budget: int,
        chunk: int,
        total: int,
        tags: Indices | None = None,
    ) -> None:
        """The `total` lines come `chunk` at a time."""
        self.budget, self._chunk = budget, chunk
        limits = np.array([min(cap, budget) for cap in caps], dtype=np.int64)
        kept = np.flatnonzero(limits[groups] > 0)
        kept = kept[np.argsort(lines[kept], kind="stable")]
        owners, lists = np.unique(np.where(limits[groups] < budget, groups, -1)[kept], return_inverse=True)
        by_cap = np.argsort(np.append(limits, budget)[owners], kind="stable")
        self._caps, lists = np.append(limits, budget)[owners[by_cap]], np.argsort(by_cap)[lists]
        self.most_queries = 2 * LANES * max(1, _MOST_KEYS // (2 * LANES * int((4 * self._caps + 10).sum() + 1)))
        """Whose lists should be held at once. It is a multiple of the lanes."""
        starts = np.searchsorted(lines[kept], np.arange(0, total + chunk, chunk))
        firsts = np.zeros(len(kept), dtype=np.int64) if tags is None else tags[kept]
        listed = np.column_stack([lines[kept] % chunk, lists, np.minimum(copies[kept], budget), firsts])
        tag_bits = 0 if tags is None else (1 << int((tags + copies).max(initial=0)).bit_length()) - 1
        self._offers = starts, listed, factors[kept], tag_bits

    @property
    def offers(self) -> Offers:
        *arrays, tag_bits = self._offers
        starts, listed, factors = writable(*arrays)
        return Offers(starts, listed, factors, tag_bits)

    def shortlists(self, queries: int, dtype: DTypeLike = np.float64, most: int | None = None) -> Shortlists:
        """Empty ones. The budget may be lowered to `most`."""
        caps, lanes = self._caps.clip(1, None if most is None else max(most, 1)), lanes_of(dtype)
        rooms = np.int64(1) << np.frexp(2 * caps + 4)[1]
        least = aligned((-(-queries // lanes), len(caps), lanes), dtype)
        least[-1:, :, (queries - 1) % lanes + 1 :] = np.inf  # nothing enters a lane without a query
        keys, sizes = np.zeros((len(least), lanes, rooms.sum()), dtype=np.int64), np.zeros(least.shape, dtype=np.int64)
        return Shortlists(keys, sizes, least, np.column_stack([np.cumsum(rooms) - rooms, caps, rooms]))

    def gains(self, lists: Shortlists, queries: int) -> Floats:  # G6
        """For each query, the `budget` gains that are taken: largest first, and at least 0."""
        return self._keys(lists, queries, self.budget).view(np.float64)

    def tags(self, lists: Shortlists, queries: int, most: int) -> Indices:
        """The same for the tags of at most so many, with −1 where no gain is positive."""
        keys = self._keys(lists, queries, most)
        return np.where(keys > 0, keys & self._offers[-1], -1)

    def filled(self, values: Floats) -> Shortlists:
        """From a value for each line and query."""
        lists = self.shortlists(values.shape[1])
        _offer_all(self.offers, np.ascontiguousarray(values), self._chunk, lists)
        return lists

    def _keys(self, lists: Shortlists, queries: int, most: int) -> Indices:
        blocks, lanes, places = lists.keys.shape
        keys = lists.keys.reshape(blocks * lanes, places)[:queries]
        taken = [np.zeros((queries, most), dtype=np.int64)]
        _, firsts, counts = np.unique(lists.layout[:, 1], return_index=True, return_counts=True)
        for (start, cap, room), count in zip(lists.layout[firsts].tolist(), counts.tolist(), strict=True):
            alike = keys[:, start : start + count * room].reshape(queries, count, room)
            taken.append(np.sort(alike)[:, :, -cap:].reshape(queries, count * cap))
        return np.sort(np.hstack(taken))[:, ::-1][:, :most].copy()


@compiled_part
def offer(offers: Offers, chunk: int, values: Floats, lists: Shortlists, block: int) -> None:  # G6
    """`values` has the chunk's lines, and no NaN. Each product with a factor is rounded once."""
    least, keys, sizes = lists.least[block], lists.keys[block], lists.sizes[block]
    listed, lanes = offers.listed, np.uint64(values.shape[1])
    stop, together = np.uint64(offers.starts[chunk + 1]), np.uint64(64) // lanes
    shift = np.uint64(lowest_lane(lanes))
    for first in range(np.uint64(offers.starts[chunk]), stop, together):
        entering = np.uint64(0)  # for several offers, since each loop over the bits ends in a wrong guess at a branch
        for tried in range(first, min(first + together, stop)):
            beats = read(values, listed[tried, 0]) * offers.factors[tried] > read(least, listed[tried, 1])
            entering |= np.uint64(bits(beats)) << ((tried - first) << shift)
        while entering:
            place = np.uint64(lowest_lane(entering))
            each, lane = first + (place >> shift), place & (lanes - _ONE)
            entering &= entering - _ONE
            line, own, copy = np.uint64(listed[each, 0]), np.uint64(listed[each, 1]), 0
            gain = np.float64(values[line, lane] * offers.factors[each])
            untagged, start = np.float64(gain).view(np.int64) & ~offers.tag_bits, lists.layout[own, 0]
            while copy < listed[each, 2] and (copy == 0 or gain > least[own, lane]):
                keys[lane, np.uint64(start + sizes[own, lane])] = untagged | (listed[each, 3] + copy) & offers.tag_bits
                sizes[own, lane], copy = sizes[own, lane] + 1, copy + 1
                if sizes[own, lane] == lists.layout[own, 2]:
                    sizes[own, lane], cut = _prune(keys[lane, start : start + sizes[own, lane]], lists.layout[own, 1])
                    least[own, lane] = np.int64(cut).view(np.float64)


@compiled_part
def _prune(keys: Indices, cap: int) -> tuple[int, int]:  # G6
    """Keeps the `cap` largest and a few more. Returns their number, and a key that `cap` of them reach."""
    low, high, cut = -1, np.iinfo(np.int64).max, 0
    for turn in range(len(keys)):  # an odd stride meets every key, and the cap-th largest ends the search
        cut, above, equal = keys[turn * 0x9E3779B1 & (len(keys) - 1)], 0, 0
        if low < cut < high:
            for place in range(len(keys)):
                above += keys[place] > cut
                equal += keys[place] == cut
            if above > cap + cap // 4:
                low = cut
            elif above + equal < cap:
                high = cut
            else:
                break
    size = np.uint64(0)
    for place in range(len(keys)):
        key = keys[size] = keys[place]
        size += np.uint64(key > cut)
    for place in range(np.int64(size), len(keys)):
        keys[place] = cut if place < cap else 0
    return max(int(np.int64(size)), cap), cut


@compiled(OFFERS_TYPE, array(float64, 2), int64, shortlists_type(float64))
def _offer_all(offers: Offers, values: Floats, size: int, lists: Shortlists) -> None:
    some = np.zeros((size, LANES))
    for block in range(len(lists.keys)):
        for first in range(0, len(values), size):
            for line in range(min(size, len(values) - first)):
                for lane in range(min(LANES, values.shape[1] - block * LANES)):
                    some[line, lane] = values[first + line, block * LANES + lane]
            offer(offers, first // size, some, lists, block)
