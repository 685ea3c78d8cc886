"""The temporal confident joints (equations 5 to 7) and their dual, counted over all pairs without listing them.

A pair is two rows of one person, an earlier one at time s and a later one at time t. Running totals give, for each
row, how many earlier rows of a kind its person has, so the work grows with the rows and not with the pairs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from verifier.temporal.rates import rate
from verifier.temporal.rows import Codes, Observations

Counts = NDArray[np.int64]
_STATES = ("right", "wrong")


@dataclass(frozen=True)
class Share:
    """`count` of `total` cases."""

    count: int
    total: int

    @property
    def rate(self) -> Fraction | None:
        return rate(self.count, self.total)


@dataclass(frozen=True, eq=False)
class TemporalJoint:
    """Counts over the pairs of a panel. The dictionaries have one entry a label."""

    labels: tuple[str, ...]
    pairs: int
    counts: Counts
    """Equation 6: `counts[i, j]` pairs have the given label i later and the true label j earlier."""
    stale: dict[str, Share]
    """Equation 7 as its prose intends: the label was true earlier, and later is given but no longer true."""
    moved: dict[str, Share]
    """The label was true earlier and is not later, whatever was recorded."""
    recovered: dict[str, Share]
    """The dual of `stale`: the label was given wrongly earlier, and is true later."""
    transitions: dict[str, int]
    """Pairs with both truths known, by the record's state at each end: right_right, right_wrong and so on."""

    @property
    def persistent(self) -> dict[str, int]:
        """Equation 7 as printed, which is the diagonal of equation 6 and includes labels that stayed right."""
        return dict(zip(self.labels, self.counts.diagonal().tolist(), strict=True))

    @property
    def probabilities(self) -> list[list[Fraction | None]]:
        """Equation 5, and the sound form of 11: P(given i later | true j earlier) at [i][j]."""
        totals = self.counts.sum(axis=0).tolist()
        return [[rate(count, total) for count, total in zip(row, totals, strict=True)] for row in self.counts.tolist()]


@dataclass(frozen=True)
class History:
    """For one label, and each of `rows`: how many earlier rows in reach had it as the truth, or gave it wrongly."""

    label: int
    rows: Observations
    was_true: Counts
    was_wrong: Counts

    def stale_terms(self) -> tuple[Counts, Counts]:
        """Each row's part in the count of stale pairs, and in the total that it is a share of."""
        followed = self.was_true * self.rows.known
        return followed * ((self.rows.given == self.label) & ~self.rows.right), followed

    def recovered_terms(self) -> tuple[Counts, Counts]:
        return self.was_wrong * (self.rows.truth == self.label), self.was_wrong * self.rows.known


def count_pairs(rows: Observations, labels: tuple[str, ...], max_lag: int | None) -> TemporalJoint:
    size = len(labels)
    counts = np.zeros((size, size), dtype=np.int64)
    stale, moved, recovered = (dict.fromkeys(labels, Share(0, 0)) for _ in range(3))
    for history in histories(rows, size, max_lag):
        later, label = history.rows, history.label
        # Sums of whole numbers below 2**53 are exact in floating point, and the limit on rows keeps them there.
        counts[:, label] = np.bincount(later.given, weights=history.was_true, minlength=size)
        name = labels[label]
        stale[name] = Share(*(int(terms.sum()) for terms in history.stale_terms()))
        followed = stale[name].total
        moved[name] = Share(followed - _total(history.was_true, later.truth == label), followed)
        recovered[name] = Share(*(int(terms.sum()) for terms in history.recovered_terms()))

    reach = _reach(rows, max_lag)
    states = dict(zip(_STATES, (rows.right, rows.known & ~rows.right), strict=True))
    before = {state: _count_before(mask, reach) for state, mask in states.items()}
    transitions = {f"{old}_{new}": _total(before[old], states[new]) for old in _STATES for new in _STATES}
    pairs = len(rows) * (len(rows) - 1) // 2 - int(reach.sum())
    return TemporalJoint(labels, pairs, counts, stale, moved, recovered, transitions)


def histories(rows: Observations, size: int, max_lag: int | None) -> Iterator[History]:
    """The history of each label in use. A rare label's covers only the people who ever had it."""
    reach = _reach(rows, max_lag)
    wrongly_given = rows.known & ~rows.right
    for label in range(size):
        is_true = rows.truth == label
        is_wrong = wrongly_given & (rows.given == label)
        concerned = np.zeros(rows.people, dtype=bool)
        concerned[rows.member[np.flatnonzero(is_true | is_wrong)]] = True
        if 4 * np.count_nonzero(concerned) > rows.people:
            yield History(label, rows, _count_before(is_true, reach), _count_before(is_wrong, reach))
        elif concerned.any():
            kept = np.flatnonzero(concerned[rows.member])
            # Whole people are kept, so each row stays the same distance from the start of its reach.
            near = np.arange(len(kept)) - (kept - reach[kept])
            yield History(label, rows.take(kept), *(_count_before(mask[kept], near) for mask in (is_true, is_wrong)))


def _reach(rows: Observations, max_lag: int | None) -> Codes:
    """For each row, the index of the earliest row that it pairs with; its own index if there is none."""
    span = int(rows.time.max(initial=0)) + 1
    if max_lag is None or max_lag >= span:
        return rows.first
    key = rows.member * span + rows.time
    return np.maximum(np.searchsorted(key, key - max_lag), rows.first)


def _count_before(mask: NDArray[np.bool_], reach: Codes) -> Counts:
    running = np.zeros(len(mask), dtype=np.int64)
    running[1:] = mask[:-1]
    np.cumsum(running, out=running)
    running -= running[reach]
    return running


def _total(counts: Counts, where: NDArray[np.bool_]) -> int:
    return int(np.einsum("i,i", counts, where))
