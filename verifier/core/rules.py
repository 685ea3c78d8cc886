"""What counts as a changed decision. A side is FALL or RISE: the way in which errors move the score."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from verifier.core.arithmetic.ball import Ball
from verifier.core.queries import Queries

FALL, RISE = 0, 1

NO_DECISION = -1
"""The decision code of an amount under epsilon, and of a score whose side is not known."""


@dataclass(frozen=True)
class Margin:
    """A movement to `side` changes the decision if it exceeds `size`, or if it equals it and `inclusive`."""

    side: int
    size: Fraction
    inclusive: bool

    def crossed_by(self, movement: Fraction) -> bool:
        return movement >= self.size if self.inclusive else movement > self.size

    def shifted(self, amount: Fraction) -> Margin:
        return Margin(self.side, self.size + amount, self.inclusive)


@dataclass(frozen=True)
class Margins:
    """The margins of many decisions in floats. One size serves both sides, unless there is a `fall_size`."""

    decision: NDArray[np.int16]
    size: Ball
    applies: NDArray[np.bool_]
    """Decisions × sides."""
    inclusive: NDArray[np.bool_]
    fall_size: Ball | None = None

    @property
    def by_side(self) -> Ball:
        """The sizes, in a shape that broadcasts to decisions × sides."""
        sizes = [self.size] if self.fall_size is None else [self.fall_size, self.size]
        return Ball(np.column_stack([size.mid for size in sizes]), np.column_stack([size.radius for size in sizes]))

    def decided(self) -> NDArray[np.bool_]:
        """Where it is proved that `decision` is the true one."""
        return np.asarray((self.size.lower() > 0) | (self.decision == NO_DECISION))


@dataclass(frozen=True)
class Rule:
    """A threshold gives the decision 1 above `value` and 0 otherwise. A sign gives 0, 1 or 2 for negative, zero
    or positive. Epsilon gives none, and asks that the score move by at most `value`."""

    kind: Literal["threshold", "sign", "epsilon"]
    value: Fraction = Fraction(0)
    cutoff: Fraction | None = None
    radius: float = 0.0
    """The log-odds of a `cutoff` are irrational, and within this of `value`. Only enclosures allow for it."""

    def at(self, queries: Queries) -> Rule:
        """The rule for these queries, where each has a limit of its own."""
        return self

    def decide(self, score: Fraction) -> int:
        if self.kind == "epsilon":
            return NO_DECISION
        return int(score > self.value) + int(self.kind == "sign" and score >= self.value)

    def margins(self, score: Fraction) -> list[Margin]:
        distance = abs(score - self.value)
        if self.kind == "epsilon":
            return [Margin(FALL, self.value, False), Margin(RISE, self.value, False)]
        if score > self.value:
            return [Margin(FALL, distance, True)]
        if self.kind == "sign" and score == self.value:
            return [Margin(FALL, distance, False), Margin(RISE, distance, False)]
        return [Margin(RISE, distance, self.kind == "sign")]

    def enclose_value(self, scores: Ball) -> Ball:  # L12
        value = Ball.of_fractions([self.value])
        return value.widened(np.array(self.radius)) if self.radius else value

    def enclose_margins(self, scores: Ball) -> Margins:
        """Decisions by the midpoints. One is the true decision wherever its margin's size is proved positive (L12)."""
        count, value = len(scores.mid), self.enclose_value(scores)
        if self.kind == "epsilon":
            size, none = Ball(np.full(count, value.mid), np.full(count, value.radius)), np.zeros(count, bool)
            return Margins(np.full(count, NO_DECISION, np.int16), size, np.ones((count, 2), bool), none)
        distance = scores - value
        over = distance.mid > 0
        if self.kind == "threshold":
            return Margins(over.astype(np.int16), abs(distance), np.column_stack([over, ~over]), over)
        reaches = distance.mid >= 0
        decision = over.astype(np.int16) + reaches
        return Margins(decision, abs(distance), np.column_stack([reaches, ~over]), distance.mid != 0)
