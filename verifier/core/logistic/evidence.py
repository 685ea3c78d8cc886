"""Confirmed refits, entered in the bounds of a block of queries."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.bounds import Bounds
from verifier.core.logistic.flips import rows_of, sizes_of
from verifier.core.rules import FALL, RISE, Rule

NO_ROWS: Indices = np.zeros(0, dtype=np.int64)


@dataclass
class Evidence:
    """Sets of training rows, for one query."""

    ends: list[Indices] = field(default_factory=lambda: [NO_ROWS, NO_ROWS])
    """By side, the flips that attain that end."""
    witness: Indices | None = None
    """The `fewest_upper` flips that change the decision."""
    unfit: Indices | None = None
    """Allowed flips after which no fit was found."""
    doubtful: Indices = field(default_factory=lambda: NO_ROWS)
    """Extreme rows that stand in the way of a proof."""


@dataclass(frozen=True)
class Asked:
    """Queries on the basis of the fit, with the bounds that are being filled in for them."""

    vectors: Ball
    lengths_upper: Floats
    rule: Rule
    bounds: Bounds

    def compared(self, lines: Indices, scores: Ball) -> tuple[Mask, Mask]:  # F8
        """Where scores are proved to keep the decision, and where to change it. Their last axis runs over `lines`."""
        margins = self.rule.enclose_margins(Ball(scores.mid.ravel(), scores.radius.ravel()))
        decided = margins.decided().reshape(scores.mid.shape) & (self.bounds.fewest_lower[lines] > 0)
        same = margins.decision.reshape(scores.mid.shape) == self.bounds.decision[lines]
        return decided & same, decided & ~same

    def adopt(self, lines: Indices, sets: Indices, scores: Ball) -> None:  # F8
        """Takes one confirmed dataset for each of `lines`, where it goes further or is a smaller witness."""
        bounds, sizes, changes = self.bounds, sizes_of(sets), self.compared(lines, scores)[1]
        highest, lowest = scores.upper(), scores.lower()
        for place, line in enumerate(lines.tolist()):
            evidence: Evidence = bounds.evidence[line, 0]
            if highest[place] < bounds.attained[line, FALL]:
                bounds.attained[line, FALL], evidence.ends[FALL] = highest[place], rows_of(sets[place])
            if lowest[place] > bounds.attained[line, RISE]:
                bounds.attained[line, RISE], evidence.ends[RISE] = lowest[place], rows_of(sets[place])
            if changes[place] and sizes[place] < bounds.fewest_upper[line]:
                bounds.fewest_upper[line], evidence.witness = sizes[place], rows_of(sets[place])
