"""Rules and labels in the user's own units (docs/proofs/units.md). A delta as a percentage needs nothing here (U1)."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np
from mpmath.libmp import from_rational, mpf_exp, mpf_log, mpi_log, to_rational

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.elementary import enclose_exp, enclose_log
from verifier.core.arithmetic.exact import nearest_float
from verifier.core.arithmetic.numbers import Floats, Numbers
from verifier.core.errors import AllowedLabels
from verifier.core.queries import Queries
from verifier.core.rules import FALL, RISE, Margin, Margins, Rule


@dataclass(frozen=True)
class UnitRule(Rule):
    """A threshold or an epsilon in the label's units. Ask `at` for the rule of some queries before anything else."""

    per_query: bool = False
    """The value is each query's own, in `Queries.limits`."""
    relative: bool = False
    """Epsilon is a share, at most 1, of the prediction's magnitude."""
    logarithmic: bool = False
    """The score is the logarithm of the prediction. Only `enclose_margins` proves anything then."""
    limits: Numbers | None = field(default=None, compare=False)

    def at(self, queries: Queries) -> Rule:
        if not self.per_query:
            return self
        assert queries.limits is not None, "a question with a limit for each query puts them in its queries"
        if len(queries) == 1:
            return replace(self, value=queries.limits.as_fractions()[0], per_query=False)
        return replace(self, limits=queries.limits)

    def decide(self, score: Fraction) -> int:
        return self._on_scores(score).decide(score)

    def margins(self, score: Fraction) -> list[Margin]:  # U2, U4
        if self.kind != "epsilon" or not self.logarithmic:
            return self._on_scores(score).margins(score)
        assert not self.per_query, "exact margins are for one query"
        share = self.value if self.relative else self.value * _approx(mpf_exp, -score)
        fall = [Margin(FALL, -_approx(mpf_log, 1 - share), False)] if share < 1 else []
        return [*fall, Margin(RISE, _approx(mpf_log, 1 + share), False)]

    def _on_scores(self, score: Fraction) -> Rule:
        assert not self.per_query, "exact margins are for one query"
        if self.kind == "epsilon":
            return Rule("epsilon", self.value * abs(score) if self.relative else self.value)
        return Rule(self.kind, _approx(mpf_log, self.value) if self.logarithmic else self.value)

    def enclose_value(self, scores: Ball) -> Ball:  # U2, U4
        if self.per_query:
            assert self.limits is not None, "`at` gives the limits"
            value = Ball.rounded(self.limits.values)
        else:
            value = super().enclose_value(scores)
        if self.logarithmic:
            return enclose_log(value) if self.kind == "threshold" else value
        return value * abs(scores) if self.relative else value

    def enclose_margins(self, scores: Ball) -> Margins:  # U4
        margins = super().enclose_margins(scores)
        if self.kind != "epsilon" or not self.logarithmic:
            return margins
        one, shares = Ball.exact(1.0), margins.size if self.relative else margins.size * enclose_exp(-scores)
        margins.applies[:, FALL] = ~(shares.lower() >= 1) & (not self.relative or self.value < 1)
        return replace(margins, size=enclose_log(one + shares), fall_size=-enclose_log(one - shares))


@dataclass(frozen=True, kw_only=True)
class AllowedLogLabels(AllowedLabels):
    """`delta` has the steps of the logarithms, and `unit_delta` the steps of the labels themselves."""

    unit_delta: tuple[Numbers, Numbers]


def logarithms(numbers: Iterable[Fraction]) -> Floats:  # U3
    """The nearest float to the logarithm of each positive number."""
    known: dict[Fraction, float] = {Fraction(1): 0.0}
    return np.array([known[x] if x in known else known.setdefault(x, _nearest_log(x)) for x in numbers], dtype=float)


def _nearest_log(number: Fraction) -> float:
    """The logarithm is irrational, so at some precision both ends of its enclosure round to one float."""
    bits = 128
    while True:
        enclosure = mpi_log(tuple(from_rational(*number.as_integer_ratio(), bits, way) for way in "fc"), bits)
        low, high = (nearest_float(_fraction(end)) for end in enclosure)
        if low == high:
            return low
        bits *= 2


def _approx(function: Callable[[Any, int], Any], number: Fraction) -> Fraction:
    """Far nearer to the true value than any float64 enclosure's ends are."""
    return _fraction(function(from_rational(*number.as_integer_ratio(), 256), 256))


def _fraction(number: Any) -> Fraction:
    return Fraction(*map(int, to_rational(number)))
