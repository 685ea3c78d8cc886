"""A panel as integer arrays: the form that all the counting works on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.intp]
UNKNOWN = -1


@dataclass(frozen=True)
class Observations:
    """One entry a row, sorted by person and then time. No person appears twice at one time."""

    person: Codes
    time: Codes  # the rank of the row's time among the panel's distinct times
    given: Codes
    truth: Codes  # UNKNOWN where it is not known
    position: Codes  # in the table that the panel was made from

    def __len__(self) -> int:
        return len(self.person)

    def take(self, which: Codes | NDArray[np.bool_]) -> "Observations":
        """The chosen rows, which must stay in order."""
        return Observations(
            self.person[which], self.time[which], self.given[which], self.truth[which], self.position[which]
        )

    @cached_property
    def is_first(self) -> NDArray[np.bool_]:
        """Whether each row is its person's earliest."""
        return np.asarray(np.diff(self.person, prepend=-1) != 0)

    @cached_property
    def member(self) -> Codes:
        """The people of these rows, numbered from 0 without gaps."""
        return np.cumsum(self.is_first) - 1

    @cached_property
    def first(self) -> Codes:
        """For each row, the index of its person's earliest row."""
        return np.flatnonzero(self.is_first)[self.member]

    @property
    def people(self) -> int:
        return int(self.member[-1]) + 1 if len(self) else 0

    @cached_property
    def known(self) -> NDArray[np.bool_]:
        return self.truth > UNKNOWN

    @cached_property
    def right(self) -> NDArray[np.bool_]:
        return np.equal(self.given, self.truth, out=np.empty(len(self), dtype=bool))


def count_cells(first: Codes, second: Codes, shape: tuple[int, int]) -> NDArray[np.int64]:
    """How often each pair of codes occurs."""
    return np.bincount(first * shape[1] + second, minlength=shape[0] * shape[1]).reshape(shape)
