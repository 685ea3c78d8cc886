"""What is kept about each decision, so that its witnesses can be given later."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.changes import Changes
from verifier.core.ridge.beyond_labels.proposals import Batch, Proposal, Refitter


@dataclass(frozen=True)
class ChangedRows:
    """One dataset of a proposal that only removes and adds rows, in far less room than its `Changes`."""

    removed: Indices
    batches: tuple[Batch, ...]

    @classmethod
    def of(cls, proposal: Proposal, place: int) -> ChangedRows:
        used = (batch for batch in proposal.batches if batch.copies[place])
        batches = (replace(batch, copies=batch.copies[[place]], points=batch.points[[place]]) for batch in used)
        return cls(np.flatnonzero(proposal.removed[place]), tuple(batches))

    def changes(self, refitter: Refitter) -> Changes:
        removed = np.zeros((1, refitter.rows), dtype=bool)
        removed[0, self.removed] = True
        return refitter.changes(Proposal.of_rows(removed, self.batches), 0)


@dataclass
class Evidence:
    """Keeping every dataset would take too much memory, so the search of a query's block of vectors is repeated."""

    block: Floats | None = None
    place: int = 0
    kept: dict[int, Changes | ChangedRows] = field(default_factory=dict)
    """By side, the datasets that go further than that search did."""
    reached: list[float] = field(default_factory=lambda: [-np.inf, -np.inf])
    crossing_side: int | None = None
    smallest: Changes | ChangedRows | None = None
    """The witness, if it has fewer errors than the dataset that goes furthest to the `crossing_side`."""

    def adopt(self, side: int, reached: float, witness: Changes | ChangedRows) -> None:
        """A dataset that changes the decision with fewer errors than any before it."""
        self.smallest = witness
        if reached > self.reached[side]:
            self.reached[side], self.kept[side] = reached, witness
