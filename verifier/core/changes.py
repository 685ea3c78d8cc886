"""One allowed dataset, as its exact differences from the training data.

`model` is a place in the list of error models, `row` a position from 0, and classes are coded as in `Labels`.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple


class Relabelled(NamedTuple):
    model: int
    row: int
    new: Fraction


class Shifted(NamedTuple):
    model: int
    row: int
    feature: str
    new: Fraction


class Removed(NamedTuple):
    model: int
    row: int


class Added(NamedTuple):
    model: int
    copies: int
    features: dict[str, Fraction | str]
    label: Fraction


@dataclass(frozen=True)
class Changes:
    """A removed row has no other change."""

    labels: tuple[Relabelled, ...] = ()
    cells: tuple[Shifted, ...] = ()
    removed: tuple[Removed, ...] = ()
    added: tuple[Added, ...] = ()
    may_round: bool = False
    """Whether the dataset serves as well with each new amount replaced by its `float_towards`."""

    def size(self) -> int:
        """The number of errors. A row counts once for each error model, however many of its cells are off."""
        shifted = {(cell.model, cell.row) for cell in self.cells}
        return len(self.labels) + len(shifted) + len(self.removed) + sum(row.copies for row in self.added)
