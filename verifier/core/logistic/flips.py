"""The sets of labels that may be flipped.

Many sets are held as one array, with a line of training rows for each. NO_ROW fills up the shorter lines.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from scipy.sparse import csr_array

from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.changes import Changes, Relabelled
from verifier.core.errors import AllowedLabels
from verifier.core.quota import Quota
from verifier.core.training import TrainingSet

NO_ROW = -1


class Flips:
    def __init__(self, training: TrainingSet, allowed: AllowedLabels) -> None:
        self.training, self.allowed = training, allowed
        low, high = allowed.steps(training.labels.codes)
        self.steps: Floats = (low.values + high.values) / 2
        """δ for each training row: 1 if its label may go from 0 to 1, −1 if from 1 to 0, and otherwise 0."""
        self.pulls: Floats = self.steps * training.weights.values[training.merged.set_of]
        """δ times the row's weight."""
        caps = [(allowed.group_of == group, cap) for group, cap in enumerate(allowed.caps.values())]
        is_open = np.array([*allowed.caps.values(), 1]) > 0
        self.quota = Quota(allowed.budget, (self.pulls != 0) & is_open[allowed.group_of], caps)

    def allows(self, sets: Indices) -> Mask:  # F6
        """For each line: whether it names no row twice, and only rows that may be flipped together."""
        is_row = (sets >= 0) & (sets < len(self.steps))
        rows, ordered = np.where(is_row, sets, 0), np.sort(sets, axis=1)
        each_once = ((ordered[:, 1:] != ordered[:, :-1]) | (ordered[:, 1:] == NO_ROW)).all(axis=1)
        eligible = ((is_row & self.quota.eligible[rows]) | (sets == NO_ROW)).all(axis=1)
        allowed = each_once & eligible & (sizes_of(sets) <= self.quota.budget)
        caps = np.array([*(min(cap, len(self.steps)) for cap in self.allowed.caps.values()), len(self.steps)])
        pairs = np.nonzero(is_row)[0] * len(caps) + self.allowed.group_of[sets[is_row]]
        pairs, counts = np.unique(pairs, return_counts=True)
        allowed[pairs[counts > caps[pairs % len(caps)]] // len(caps)] = False
        return np.asarray(allowed)

    def by_merged_row(self, sets: Indices, values: Floats) -> csr_array:
        """For each line, the `values` of its training rows, at the places of their merged rows. Places may repeat."""
        rows, starts = sets[sets != NO_ROW], np.concatenate([[0], np.cumsum(sizes_of(sets))])
        shape = len(sets), len(self.training.counts)
        return csr_array((values[rows], self.training.merged.set_of[rows], starts), shape=shape)

    def ones(self, sets: Indices) -> Indices:
        """For each line, how many copies of each merged row have the label 1 after its flips."""
        given = self.training.counts * (self.training.labels.codes.values[self.training.merged.first] > 0)
        return np.asarray(given + self.by_merged_row(sets, self.steps).toarray().astype(np.int64))

    def changes(self, rows: Indices) -> Changes:
        return Changes(tuple(Relabelled(0, row, Fraction(int(self.steps[row]))) for row in rows.tolist()))


def sizes_of(sets: Indices) -> Indices:
    return np.asarray((sets != NO_ROW).sum(axis=-1))


def rows_of(line: Indices) -> Indices:
    """One set, in the least memory, since several are kept for each decision."""
    rows = line[line != NO_ROW]
    return np.asarray(rows, dtype=np.min_scalar_type(rows.max(initial=0)))


def as_sets(sets: Sequence[Sequence[int]]) -> Indices:
    lines = np.full((len(sets), max(map(len, sets), default=0)), NO_ROW)
    for line, rows in zip(lines, sets, strict=True):
        line[: len(rows)] = rows
    return lines


def first_rows(sets: Indices, counts: Indices) -> Indices:
    """Each line cut to so many places."""
    return np.where(np.arange(sets.shape[1]) < counts[:, None], sets, NO_ROW)
