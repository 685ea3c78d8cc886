"""Confusion matrices, and what two of them say about change (equations 8 to 13)."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

from verifier.exceptions import InputError
from verifier.tables.categories import value_key
from verifier.tables.text import listing, quote
from verifier.temporal.rates import rate


class Confusion:
    """`counts[i, j]` rows have the given label i and the true label j. A rate with no rows under it is None."""

    def __init__(self, counts: ArrayLike, labels: Sequence[object]) -> None:
        self.labels = tuple(str(label) for label in labels)
        size = len(self.labels)
        try:
            cells = np.asarray(counts)
        except ValueError:
            cells = np.empty(0)
        whole = cells.dtype.kind in "iuf" and ((cells >= 0) & (cells < 2**40) & (np.floor(cells) == cells)).all()
        if cells.shape != (size, size) or not whole or len(set(self.labels)) < size:
            raise InputError(
                f"counts must be a {size} by {size} table of whole numbers, none negative, with a row (given) and "
                f"a column (true) for each of the distinct labels {list(self.labels)}."
            )
        self.counts: NDArray[np.int64] = cells.astype(np.int64)

    def __repr__(self) -> str:
        return f"Confusion({self.counts.tolist()}, {list(self.labels)})"

    def probability(self, given: object, true: object) -> Fraction | None:
        """Equation 8: P(given | true). With two different labels it is an error rate."""
        column = self.counts[:, find_label(self.labels, true)]
        return rate(column[find_label(self.labels, given)], column.sum())

    def accuracy(self, label: object = None) -> Fraction | None:
        """The share of rows labelled rightly: of all rows, or of those whose true label is `label`."""
        return rate(self.counts.trace(), self.counts.sum()) if label is None else self.probability(label, label)

    def compare(self, later: "Confusion") -> "ConfusionChange":
        if later.labels != self.labels:
            raise InputError(
                f"The matrices have the labels {list(self.labels)} and {list(later.labels)}. "
                "Give both the same labels in the same order, with zeros for a label that one lacks."
            )
        return ConfusionChange(self, later)


@dataclass(frozen=True)
class ConfusionChange:
    earlier: Confusion
    later: Confusion

    @property
    def difference(self) -> NDArray[np.int64]:
        """Equation 9."""
        return self.later.counts - self.earlier.counts

    def error_change(self, given: object, true: object) -> Fraction | None:
        """Equation 10: the rise in P(given | true)."""
        return _minus(self.later.probability(given, true), self.earlier.probability(given, true))

    def drift(self, label: object = None) -> Fraction | None:
        """Equation 12 with its sign: the fall in accuracy, which is negative when accuracy rises."""
        return _minus(self.earlier.accuracy(label), self.later.accuracy(label))

    def change_rate(self, label: object = None) -> Fraction | None:
        """Equation 13: ε, the size of the drift."""
        drift = self.drift(label)
        return None if drift is None else abs(drift)

    def bounds(self, given: object, true: object) -> tuple[Fraction, Fraction] | None:
        """The least and greatest P(`given` later | `true` earlier) over all panels that have these two matrices.

        The matrices must count the same people. Both ends are attained.
        """
        people, later_people = int(self.earlier.counts.sum()), int(self.later.counts.sum())
        if people != later_people:
            raise InputError(
                f"The matrices count {people:,} and {later_people:,} people. The bounds need the same people in both."
            )
        given_later = int(self.later.counts[find_label(self.later.labels, given)].sum())
        true_earlier = int(self.earlier.counts[:, find_label(self.earlier.labels, true)].sum())
        if not true_earlier:
            return None
        least, most = max(0, given_later + true_earlier - people), min(given_later, true_earlier)
        return Fraction(least, true_earlier), Fraction(most, true_earlier)


def find_label(labels: Sequence[str], label: object) -> int:
    keys = [value_key(name) for name in labels]
    if value_key(label) not in keys:
        raise InputError(f"There is no label {quote(label)}. Name one of {listing(labels)}.")
    return keys.index(value_key(label))


def _minus(first: Fraction | None, second: Fraction | None) -> Fraction | None:
    return None if first is None or second is None else first - second
