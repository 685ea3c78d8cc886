"""What bounds prove about someone else's claims (docs/proofs/claims.md).

On the side FALL everything is about minus the score, so that either end of a range is a ceiling.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np

from verifier.core.arithmetic.ball import UNIT, Ball
from verifier.core.arithmetic.exact import decimal_of
from verifier.core.arithmetic.numbers import Floats
from verifier.core.arithmetic.one_sided import bound_or_infinity, plus, times
from verifier.core.bounds import NEVER, Bounds
from verifier.core.rules import FALL, RISE, Margin, Rule
from verifier.core.verdict import FRAGILE, ROBUST, verdicts

Outcome = Literal["confirmed", "refuted", "undecided"]
Value = Fraction | float
"""A float only if it is infinite."""

SIGNS = (-1, 1)


class Reached(NamedTuple):
    """An allowed dataset gives at least `value` or, if `is_passed`, more. The greater of two says more."""

    value: Value = -math.inf
    is_passed: bool = False


def judge_ceiling(claimed: Value, proved: Value, reached: Reached) -> Outcome:  # C1
    """Of the claim that no allowed dataset gives more than `claimed`."""
    return "confirmed" if proved <= claimed else "refuted" if reached > Reached(claimed) else "undecided"


def judge_count(least: int, most: int, fewest_lower: int, fewest_upper: int) -> Outcome:  # C1
    """Of the claim that the fewest errors are from `least` to `most`."""
    if fewest_upper < least or most < fewest_lower:
        return "refuted"
    return "confirmed" if least <= fewest_lower and fewest_upper <= most else "undecided"


def counts_claimed_by(verdict: str, budget: int) -> tuple[int, int]:  # C1
    """What robust or fragile says of the fewest errors."""
    return (budget + 1, NEVER) if verdict == "robust" else (0, budget)


def ceilings(bounds: Bounds, exact_sides: tuple[int, ...]) -> tuple[Floats, Floats]:  # C2
    """Queries × sides: what is proved, and what the witness of each end reaches. Infinite where nothing is known.

    On `exact_sides` the solver's proved end is the true one, but for rounding.
    """
    proved = bound_or_infinity(np.column_stack([-bounds.lower, bounds.upper]))
    reached = np.full(proved.shape, -np.inf)
    if bounds.attained.shape[1]:
        apart = bounds.attained[:, FALL] < bounds.attained[:, RISE]  # equal ends are only the computed score
        reached[apart] = bounds.attained[apart] * SIGNS
        reached[bounds.attained == bounds.score[:, None]] = -np.inf  # so may one end be, if two searches are joined
        return proved, reached
    has_witness = (bounds.from_fractions | (bounds.rounding > 0)) & (bounds.fewest_lower > 0)
    with np.errstate(all="ignore"):
        for side in exact_sides:
            end = proved[:, side]
            room = plus(times(2.0, bounds.rounding), times(8 * UNIT, np.abs(end)))
            inward = -bound_or_infinity(-Ball(end, room).lower())
            reached[has_witness, side] = inward[has_witness]
    return proved, reached


def exact_value(end: float) -> Value:  # C2
    """The lesser of the two readings of a float from `ceilings`, both of which hold."""
    return min(Fraction(end), decimal_of(end)) if math.isfinite(end) else end


@dataclass(frozen=True)
class _Floor(Rule):
    """A threshold whose tie has the decision 1. Enclosures never decide a tie, so they need no change."""

    def decide(self, score: Fraction) -> int:
        return int(score >= self.value)

    def margins(self, score: Fraction) -> list[Margin]:
        distance = abs(score - self.value)
        return [Margin(FALL, distance, False) if score >= self.value else Margin(RISE, distance, True)]


def rule_of_ceiling(side: int, claimed: Fraction) -> Rule:  # C3
    """A rule under which a score has the decision `side` exactly if it breaks the claim."""
    return Rule("threshold", claimed) if side == RISE else _Floor("threshold", -claimed)


def ceiling_shown(side: int, bounds: Bounds, budget: int) -> Literal["holds", "witness", "given"] | None:  # C3
    """From one query's bounds under `rule_of_ceiling`: that the claim holds, or which dataset breaks it."""
    if bounds.fewest_lower[0] == 0:
        return None
    if bounds.decision[0] == side:
        return "given"
    verdict = verdicts(bounds.fewest_lower, bounds.fewest_upper, budget)[0]
    return "holds" if verdict == ROBUST else "witness" if verdict == FRAGILE else None
