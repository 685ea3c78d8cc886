"""The error models as they apply to one training set: checked, with every default filled in, in exact numbers.

No cell or row is left to two models of one kind.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar, Literal, TypeAlias

from verifier.core.arithmetic.numbers import Indices, Mask, Numbers

Direction = Literal["both", "promote", "demote"]


@dataclass(frozen=True)
class AllowedLabels:
    kind: ClassVar[str] = "labels"
    budget: int
    eligible: Mask
    direction: Direction
    delta: tuple[Numbers, Numbers] | None
    """For amounts, each row's lowest and highest step, before `direction` is applied."""
    group_of: Indices
    """Each row's place in `caps`, or len(caps) if its group has no limit of its own."""
    caps: dict[str, int]
    rounded_away: tuple[str, ...] = ()
    """The groups whose budget is a percentage above 0 that comes to no row."""

    def steps(self, targets: Numbers, extreme: float = 1.0) -> tuple[Numbers, Numbers]:
        """How far each row's target may fall and rise. That of a class may go to −`extreme` or `extreme`."""
        low, high = self.delta or (Numbers(-extreme - targets.values), Numbers(extreme - targets.values))
        falls, rises = (self.eligible & (self.direction != other) for other in ("promote", "demote"))
        return low.only(falls), high.only(rises)


@dataclass(frozen=True)
class AllowedShifts:
    kind: ClassVar[str] = "features"
    budget: int
    eligible: Mask
    deltas: dict[str, tuple[Numbers, Numbers]]
    """For each feature, every training row's lowest and highest step."""


@dataclass(frozen=True)
class AllowedRemovals:
    kind: ClassVar[str] = "spurious"
    budget: int
    eligible: Mask


@dataclass(frozen=True)
class Span:
    """The numbers from `low` to `high`; with `ends_only`, just those two."""

    low: Fraction
    high: Fraction
    ends_only: bool


@dataclass(frozen=True)
class AllowedAdditions:
    kind: ClassVar[str] = "missing"
    budget: int
    features: dict[str, Span | tuple[str, ...]]
    """Every feature of the model, in its order, with its numbers or its levels."""
    label: Span
    weight: Fraction


Allowed: TypeAlias = AllowedLabels | AllowedShifts | AllowedRemovals | AllowedAdditions
