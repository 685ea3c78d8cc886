"""One claim, and all that the answers so far show about it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from verifier.core.bounds import NEVER
from verifier.core.changes import Changes
from verifier.core.claims import SIGNS, Outcome, Reached, Value, counts_claimed_by, judge_ceiling, judge_count
from verifier.tables.claims import ENDS

Dataset = Callable[[], Changes | None]
"""Worked out only if it is asked for. `Changes` itself stands for the data as given."""


@dataclass
class Ceiling:
    """One end of the true range, which is from `reached` to `proved`."""

    proved: Value = math.inf
    reached: Reached = field(default_factory=Reached)
    dataset: Dataset = Changes

    def prove(self, value: Value) -> None:
        self.proved = min(self.proved, value)

    def reach(self, reached: Reached, dataset: Dataset) -> None:
        if reached > self.reached:
            self.reached, self.dataset = reached, dataset


@dataclass
class Case:
    id: str
    parts: Mapping[str, Any]
    place: int
    """Among the result's queries."""
    budget: int
    tolerance: Fraction
    most_proved: int = NEVER
    """The largest lower end of the bracket that holds for any mixture of the error models."""
    obstacle: str | None = None
    """Why it has no score, if it has none."""
    ends: tuple[Ceiling, Ceiling] = field(default_factory=lambda: (Ceiling(), Ceiling()))
    fewest_lower: int = 0
    fewest_upper: int = NEVER
    witness: Dataset | None = None
    """With `fewest_upper` errors. Enclosures may prove that there is one, and not say which."""

    def bracket(self, part: str) -> tuple[int, int]:
        """A verdict is about the budgets as they were given, and a count about any mixture of errors."""
        return self.fewest_lower if part == "verdict" else min(self.fewest_lower, self.most_proved), self.fewest_upper

    def counts(self, part: str) -> tuple[int, int]:
        """From how many to how many the part says that the fewest errors are."""
        claimed = self.parts[part]
        if part == "verdict":
            return counts_claimed_by(claimed, self.budget)
        return 0 if part == "fewest_errors_upper" else claimed, NEVER if part == "fewest_errors_lower" else claimed

    def ceiling(self, side: int) -> Value:
        """What is claimed of one end, with the tolerance."""
        claimed: Value = SIGNS[side] * self.parts[ENDS[side]]
        return claimed + self.tolerance if self.tolerance else claimed

    def outcome_of(self, part: str) -> Outcome:
        if part in ENDS:
            end = self.ends[side := ENDS.index(part)]
            return judge_ceiling(self.ceiling(side), end.proved, end.reached)
        least, most = self.counts(part)
        if self.witness is None and self.fewest_upper < least:
            return "undecided"
        return judge_count(least, most, *self.bracket(part))

    def open_among(self, parts: tuple[str, ...]) -> list[str]:
        """The parts that another question might still decide."""
        stated = () if self.obstacle else (part for part in parts if part in self.parts)
        return [part for part in stated if self.outcome_of(part) == "undecided"]

    def dataset_against(self, part: str) -> Dataset | None:
        """None unless the part is refuted, and by a dataset rather than by a proof."""
        if part not in self.parts or self.outcome_of(part) != "refuted":
            return None
        if part in ENDS:
            return self.ends[ENDS.index(part)].dataset
        return self.witness if self.fewest_upper < self.counts(part)[0] else None
