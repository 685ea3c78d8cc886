"""The greedy choice of flips for a linear guess at their effects."""

import numpy as np

from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.compiled import array, compiled_for_floats
from verifier.core.distinct import Distinct
from verifier.core.lanes import aligned
from verifier.core.logistic.design import CHUNK, Design, design_type, multiply
from verifier.core.logistic.flips import NO_ROW, Flips
from verifier.core.logistic.largest import OFFERS_TYPE, Greedy, Offers, Shortlists, offer, shortlists_type


class Chooser:
    """A flip gains its pull, times its `damping`, times the product of its merged row with a vector."""

    def __init__(self, flips: Flips, usable: Mask, damping: Floats | float = 1.0) -> None:
        allowed, merged = flips.allowed, flips.training.merged.set_of
        rows = np.flatnonzero(usable)
        alike = Distinct.rows(np.column_stack([allowed.group_of[rows], merged[rows]]))
        self.budget, firsts, copies = min(flips.quota.budget, len(rows)), rows[alike.first], alike.counts()
        self._rows = np.append(rows[np.argsort(alike.set_of, kind="stable")], NO_ROW)
        pulls = (flips.pulls * damping)[firsts]
        self._greedy = Greedy(
            merged[firsts],
            pulls / np.abs(pulls).max(initial=0.0),
            copies,
            allowed.group_of[firsts],
            caps=[*allowed.caps.values(), self.budget],
            budget=self.budget,
            chunk=CHUNK,
            total=len(flips.training.counts),
            tags=np.cumsum(copies) - copies,
        )

    def choose(self, design: Design, vectors: Floats, count: int, most: int) -> Indices:
        """For so many vectors, given as blocks: the allowed set of at most `most` rows that gains most, best first."""
        most, greedy, lanes = min(most, self.budget), self._greedy, vectors.shape[2]
        chosen, products = np.empty((count, most), dtype=np.int64), aligned((CHUNK, lanes), vectors.dtype)
        for start in range(0, count, greedy.most_queries):
            part = chosen[start : start + greedy.most_queries]
            lists = greedy.shortlists(len(part), vectors.dtype, most)
            _offer_all(design, greedy.offers, vectors[start // lanes :][: len(lists.keys)], products, lists)
            part[:] = self._rows[greedy.tags(lists, len(part), most)]
        return chosen


@compiled_for_floats(
    lambda kind: (design_type(kind), OFFERS_TYPE, array(kind, 3), array(kind, 2, writable=True), shortlists_type(kind))
)
def _offer_all(design: Design, offers: Offers, vectors: Floats, products: Floats, lists: Shortlists) -> None:
    for block in range(len(vectors)):
        for first in design.chunks:
            multiply(design, first, vectors[block], products)
            offer(offers, first // CHUNK, products, lists, block)
