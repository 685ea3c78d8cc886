"""Two groups' rates of the favourable decision: the ranges of their ratio and difference, and the side of a ratio."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, TypeAlias, get_args

import numpy as np

from verifier.core.arithmetic.numbers import Indices, Mask
from verifier.core.bounds import NEVER
from verifier.core.joint.decisions import Cut, JointDecisions
from verifier.core.solver import End

Measure = Literal["ratio", "difference"]
Value: TypeAlias = Fraction | float
"""The only float is infinity."""
Pair: TypeAlias = tuple[int, int]
"""For the first group and the second."""

ENDS: tuple[End, ...] = get_args(End)
MEASURES: tuple[Measure, ...] = get_args(Measure)

_FINEST_SLOPE = 10_000


def measured(measure: Measure, counts: Pair, sizes: Pair) -> Value:
    """It never falls with the first count, nor rises with the second. Two rates of 0 have the ratio 1 (J10)."""
    first, second = map(Fraction, counts, sizes)
    if measure == "difference":
        return first - second
    return first / second if second else math.inf if first else Fraction(1)


@dataclass(frozen=True)
class Range:
    """`attained` and `witnesses` are for the lower and the upper end. A witness is a place among the datasets found."""

    lower: Value
    upper: Value
    attained: tuple[Value, Value]
    witnesses: tuple[int, int]


@dataclass(frozen=True)
class RateCut:
    """The first group's change in count times `factors[0]`, and the second's times `factors[1]`, are the cut's sum."""

    end: End
    factors: Pair
    cut: Cut


@dataclass(frozen=True)
class Crossing:
    """A bracket on the fewest errors that take the ratio to the other side, as in `Bounds`."""

    is_below: bool | None
    """The side for the given labels; None if that depends on decisions that are not known."""
    fewest_lower: int
    fewest_upper: int
    witness: int | None


class Rates:
    """Attained values are among the decisions that are known. Proved ones hold whatever the others are (J9)."""

    def __init__(self, joint: JointDecisions, groups: tuple[Mask, Mask], favourable: int) -> None:
        self.joint, members = joint, np.array(groups)
        known = members & ~joint.unknown
        favoured = joint.bounds.decision == favourable
        self.sizes, self.decided, self.counts = (_pair(each.sum(axis=1)) for each in (members, known, known & favoured))
        self.cuts: list[RateCut] = []
        self._effects = known * np.where(favoured, -1, 1)
        """What the change of each decision adds to each group's count."""
        self._merged = [joint.merged(effects) for effects in self._effects]

    def explore(self, budget: int, *, thorough: bool = True) -> None:
        """Tightens the ranges at this budget from both sides."""
        if self.joint.exhausts(budget):
            return
        for end, place in zip(ENDS, (0, 1), strict=True):
            equal_rates = Fraction(*self.sizes)
            self._attempt(end, equal_rates, budget, thorough=thorough)
            self._cut(end, equal_rates, budget)
            for again in range(1 + thorough):
                reached = self._extreme("ratio", end, self._reached(end, budget)[1], self.decided)[0]
                self._attempt(end, self._slope(reached), budget, thorough=thorough and not again)
            ends = self.range("ratio", budget)
            self._cut(end, self._slope((ends.lower, ends.upper)[place]), budget)

    def range(self, measure: Measure, budget: int) -> Range:
        """From what has been explored so far."""
        proved, attained, witnesses = [], [], []
        for end in ENDS:
            places, counts = self._reached(end, budget)
            value, best = self._extreme(measure, end, counts, self.decided)
            proved.append(self._extreme(measure, end, self._frontier(end, budget), self.sizes)[0])
            attained.append(value)
            witnesses.append(int(places[best]))
        return Range(proved[0], proved[1], (attained[0], attained[1]), (witnesses[0], witnesses[1]))

    def crossing(self, ratio: Fraction) -> Crossing:
        """The sides are below `ratio`, and at or above it. The bracket is searched up to the budget (J11)."""
        given, budget = self.range("ratio", 0), self.joint.budget
        if given.lower < ratio <= given.upper:
            return Crossing(None, 0, NEVER, None)
        is_below, slope = given.upper < ratio, self._slope(ratio)
        end: End = "upper" if is_below else "lower"

        def may_cross(errors: int) -> bool:
            def is_open() -> bool:
                return (self._extreme("ratio", end, self._frontier(end, errors), self.sizes)[0] < ratio) != is_below

            if is_open() and not self.joint.exhausts(errors) and smallest()[0] > errors:
                self._cut(end, slope, errors, to_prove_side=True)
            return is_open()

        def smallest() -> tuple[int, int | None]:
            places, counts = self._reached(end, budget)
            counts = counts + self._unknown(ENDS[end == "lower"])
            for place, pair in zip(places.tolist(), counts.tolist(), strict=True):
                if (measured("ratio", pair, self.sizes) < ratio) != is_below:
                    return int(self.joint.found.sizes[place]), place
            return NEVER, None

        def crosses(errors: int) -> bool:
            if not self.joint.exhausts(errors) and smallest()[0] > errors:
                self._attempt(end, slope, errors, thorough=errors == budget)
            return smallest()[0] <= errors

        if not may_cross(budget):
            return Crossing(is_below, budget + 1, NEVER, None)
        is_fragile = crosses(budget)
        least = _first(may_cross, 0, min(budget, smallest()[0]))
        if is_fragile:
            _first(crosses, least - 1, smallest()[0])
        return Crossing(is_below, least, *smallest())

    def _unknown(self, end: End) -> Indices:
        """What the unknown decisions add to the counts, if they all go the way of this end."""
        return np.asarray(np.subtract(self.sizes, self.decided) * np.array([end == "upper", end == "lower"]))

    def _slope(self, ratio: Value) -> Fraction:
        """About the first count over the second, at this ratio. Any positive slope is sound."""
        first, second = self.sizes
        slope = Fraction(min(max(ratio * Fraction(first, second), Fraction(1, second + 1)), first + 1))
        return slope.limit_denominator(max(_FINEST_SLOPE, second + 1))

    def _factors(self, end: End, slope: Fraction) -> Pair:
        sign = 1 if end == "upper" else -1
        return sign * slope.denominator, -sign * slope.numerator

    def _attempt(self, end: End, slope: Fraction, budget: int, *, thorough: bool) -> None:
        self.joint.attempt(np.array(self._factors(end, slope)) @ self._effects, budget, thorough=thorough)

    def _cut(self, end: End, slope: Fraction, budget: int, *, to_prove_side: bool = False) -> None:
        factors = self._factors(end, slope)
        goal = -int(np.dot(factors, self.counts + self._unknown(end))) - (end == "upper") if to_prove_side else None
        self.cuts.append(RateCut(end, factors, self.joint.cut(np.array(factors) @ self._effects, budget, goal)))

    def _reached(self, end: End, budget: int) -> tuple[Indices, Indices]:
        """The datasets within the budget, smallest first, and counts that each surely reaches towards this end."""
        found = self.joint.found
        first, second = (found.least, found.most) if end == "upper" else (found.most, found.least)
        counts = np.column_stack([first(self._merged[0]), second(self._merged[1])]) + self.counts
        places = np.argsort(found.sizes, kind="stable")[: int((found.sizes <= budget).sum())]
        places = places[np.sort(np.unique(counts[places], axis=0, return_index=True)[1])]
        return places, counts[places]

    def _frontier(self, end: End, budget: int) -> Indices:
        """Pairs of counts. No allowed dataset is further towards this end, in either count, than one of them (J10)."""
        if self.joint.exhausts(budget):
            return np.asarray(self._reached(ENDS[end == "lower"], budget)[1] + self._unknown(end))
        sign = 1 if end == "upper" else -1
        ahead, behind = (sign * merged * self.joint.open_at(budget) for merged in self._merged)
        seconds = np.arange(behind[behind < 0].sum(), behind[behind > 0].sum() + 1)
        firsts = np.full(len(seconds), ahead[ahead > 0].sum())
        for each in self.cuts:
            if each.end == end and each.cut.budget >= budget:
                firsts = np.minimum(firsts, (each.cut.upper + abs(each.factors[1]) * seconds) // abs(each.factors[0]))
        possible = firsts >= ahead[ahead < 0].sum()
        return np.asarray(sign * np.column_stack([firsts, seconds])[possible] + self.counts + self._unknown(end))

    @staticmethod
    def _extreme(measure: Measure, end: End, counts: Indices, sizes: Pair) -> tuple[Value, int]:
        values = [measured(measure, pair, sizes) for pair in counts.tolist()]
        value = max(values) if end == "upper" else min(values)
        return value, values.index(value)


def _pair(numbers: Indices) -> Pair:
    return int(numbers[0]), int(numbers[1])


def _first(holds: Callable[[int], bool], low: int, high: int) -> int:
    """A number above `low` and at most `high`, such that the one before it is `low` or was seen not to hold."""
    while high - low > 1:
        middle = math.isqrt((low + 1) * high) if high > 4 * (low + 1) else (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
