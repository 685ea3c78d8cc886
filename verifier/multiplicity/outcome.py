"""What is known about each decision, as plain arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verifier.arithmetic.ball import UNIT, Ball, Floats
from verifier.arithmetic.exact import float_lower, float_upper, nearest_float
from verifier.multiplicity.distinct import Indices
from verifier.multiplicity.rules import FALL, NO_DECISION, RISE

NEVER = 2**62
"""The fewest errors of a decision that no budget changes."""


@dataclass(frozen=True)
class Finding:
    """One decision, from arithmetic on fractions. The fields are those of Outcome."""

    score: Fraction
    lower: Fraction
    upper: Fraction
    decision: int
    least: int
    most: int


@dataclass(frozen=True)
class Outcome:
    """It is proved that `least` ≤ fewest errors ≤ `most`, and every verdict follows from that.

    So a decision is robust if `least` exceeds the budget, and fragile if `most` does not. Where even the
    decision is not known, `least` is 0. Scores and bounds are NaN where there are none.
    """

    score: Floats
    lower: Floats
    upper: Floats
    decision: NDArray[np.int16]
    least: Indices
    most: Indices
    determined: NDArray[np.bool_]
    """Whether the training data gives the decision a score at all."""
    from_fractions: NDArray[np.bool_]
    exact: NDArray[np.object_]
    """Score, lower and upper as fractions in `rational` arithmetic; without columns in any other."""

    @classmethod
    def unknown(cls, count: int, *, keep_fractions: bool = False) -> Outcome:
        return cls(
            np.full(count, np.nan),
            np.full(count, np.nan),
            np.full(count, np.nan),
            np.full(count, NO_DECISION, dtype=np.int16),
            np.zeros(count, dtype=np.int64),
            np.full(count, NEVER),
            np.ones(count, dtype=bool),
            np.zeros(count, dtype=bool),
            np.full((count, 3 * keep_fractions), None, dtype=object),
        )

    @classmethod
    def joined(cls, parts: Sequence[Outcome]) -> Outcome:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, index: Any) -> Outcome:
        """A slice gives a view, through which this outcome can be filled."""
        return Outcome(*(getattr(self, field.name)[index] for field in fields(self)))

    def __setitem__(self, index: Any, other: Outcome) -> None:
        for field in fields(self):
            getattr(self, field.name)[index] = getattr(other, field.name)

    def record(self, index: int, finding: Finding) -> None:
        self.score[index] = nearest_float(finding.score)
        self.lower[index], self.upper[index] = float_lower(finding.lower), float_upper(finding.upper)
        self.decision[index], self.least[index], self.most[index] = finding.decision, finding.least, finding.most
        self.from_fractions[index] = True
        if self.exact.shape[1]:
            self.exact[index] = finding.score, finding.lower, finding.upper

    def record_range(self, scores: Ball, movements: Ball, label_scale: float) -> NDArray[np.bool_]:
        """Fill in scores and bounds from enclosures. Returns where they are as narrow as `auto` promises."""
        lower, upper = scores - movements[:, FALL], scores + movements[:, RISE]
        radius = np.maximum(lower.radius, upper.radius)
        known = np.isfinite(radius)
        self.score[:], self.lower[:], self.upper[:] = scores.mid, lower.lower(), upper.upper()
        if not known.all():
            self.score[~known] = self.lower[~known] = self.upper[~known] = np.nan
        # The promise is 1e-4 of the largest label. A bound is off by two radii and its outward rounding, at most.
        size = np.maximum(-lower.mid, upper.mid)
        return np.asarray(2 * radius + 12 * UNIT * size <= 0.99e-4 * np.minimum(label_scale, size))

    def record_approx_range(self, scores: Floats, movements: Floats) -> None:
        self.score[:], self.lower[:], self.upper[:] = scores, scores - movements[:, FALL], scores + movements[:, RISE]
