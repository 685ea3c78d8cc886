"""The one kind of answer: for each query a proved range, an attained range, and a bracket on the fewest errors."""

from __future__ import annotations

from dataclasses import dataclass, fields
from enum import IntEnum, auto
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from verifier.core.arithmetic.ball import UNIT, Ball
from verifier.core.arithmetic.exact import float_lower, float_upper, nearest_float
from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.rules import FALL, NO_DECISION, RISE

NEVER = 2**62
"""The fewest errors of a decision that no budget changes."""


class Obstacle(IntEnum):
    """What stands in the way, if a decision gets no verdict."""

    CLOSE_CALL = 0
    WIDE_BOX = auto()
    GAP = auto()
    LEVERAGE = auto()
    CONDITIONING = auto()
    COLLINEAR = auto()
    MAY_BE_UNDETERMINED = auto()
    SEPARABLE = auto()
    TIE = auto()


class ExactBounds(NamedTuple):
    """One query, from arithmetic on fractions."""

    score: Fraction
    lower: Fraction
    upper: Fraction
    decision: int
    fewest_lower: int
    fewest_upper: int


@dataclass(frozen=True)
class Bounds:
    """No allowed dataset scores outside `lower` and `upper`, which like `score` are NaN where there are none.

    It is proved that `fewest_lower` ≤ fewest errors ≤ `fewest_upper`; the first is 0 where even the decision is not
    known. Under several error models the errors of all are counted, each model keeping to its own budget.
    """

    score: Floats
    lower: Floats
    upper: Floats
    attained: Floats
    """Allowed datasets score as low and as high as these two columns. It has none if the solver has no search."""
    decision: NDArray[np.int16]
    fewest_lower: Indices
    fewest_upper: Indices
    obstacle: NDArray[np.int8]
    determined: Mask
    """Whether the training data gives the query a score at all."""
    from_fractions: Mask
    rounding: Floats
    """How far `record_range` may have put the score and the ends from what it enclosed; 0 where it was not used."""
    exact: NDArray[np.object_]
    """Score, lower and upper as fractions in `rational` arithmetic; without columns in any other."""
    evidence: NDArray[np.object_]
    """Where there was a search, one column of whatever its solver needs to give the witnesses."""

    @classmethod
    def unknown(cls, count: int, *, keep_fractions: bool = False, searched: bool = False) -> Bounds:
        return cls(
            score=np.full(count, np.nan),
            lower=np.full(count, np.nan),
            upper=np.full(count, np.nan),
            attained=np.full((count, 2 * searched), np.nan),
            decision=np.full(count, NO_DECISION, dtype=np.int16),
            fewest_lower=np.zeros(count, dtype=np.int64),
            fewest_upper=np.full(count, NEVER),
            obstacle=np.zeros(count, dtype=np.int8),
            determined=np.ones(count, dtype=bool),
            from_fractions=np.zeros(count, dtype=bool),
            rounding=np.zeros(count),
            exact=np.full((count, 3 * keep_fractions), None, dtype=object),
            evidence=np.full((count, int(searched)), None, dtype=object),
        )

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, index: Any) -> Bounds:
        """A slice gives a view, through which these bounds can be filled."""
        return Bounds(*(getattr(self, field.name)[index] for field in fields(self)))

    def __setitem__(self, index: Any, other: Bounds) -> None:
        for field in fields(self):
            getattr(self, field.name)[index] = getattr(other, field.name)

    def withdraw(self, index: Any) -> None:
        """Claim nothing about these decisions."""
        self.decision[index], self.fewest_lower[index], self.fewest_upper[index] = NO_DECISION, 0, NEVER

    def record(self, index: int, found: ExactBounds) -> None:
        self.score[index] = nearest_float(found.score)
        self.lower[index], self.upper[index] = float_lower(found.lower), float_upper(found.upper)
        self.decision[index], self.fewest_lower[index], self.fewest_upper[index] = found[3:]
        self.from_fractions[index] = True
        if self.exact.shape[1]:
            self.exact[index] = found[:3]

    def record_range(self, scores: Ball, movements: Ball, label_scale: float) -> Mask:
        """Fill in scores and bounds from enclosures. Returns where they are as narrow as `auto` promises (L11)."""
        lower, upper = scores - movements[:, FALL], scores + movements[:, RISE]
        radius = np.maximum(lower.radius, upper.radius)
        known = np.isfinite(radius)
        self.score[:], self.lower[:], self.upper[:] = scores.mid, lower.lower(), upper.upper()
        if not known.all():
            self.score[~known] = self.lower[~known] = self.upper[~known] = np.nan
        # The promise is 1e-4 of the largest label. A bound is off by two radii and its outward rounding, at most.
        size = np.maximum(-lower.mid, upper.mid)
        self.rounding[:] = 2 * radius + 12 * UNIT * size
        return np.asarray(self.rounding <= 0.99e-4 * np.minimum(label_scale, size))
