"""One score that is linear in the labels, the errors that may move it, and the rule that reads it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from verifier.arithmetic.ball import Ball, within_limit
from verifier.arithmetic.gram import enclose_moments
from verifier.arithmetic.integers import ExactVector
from verifier.arithmetic.solver import Solutions
from verifier.multiplicity.moves import Moves
from verifier.multiplicity.rules import Rule
from verifier.multiplicity.system import Enclosure, System
from verifier.tables.numbers import Numbers


@dataclass(frozen=True)
class EnclosedFit:
    enclosure: Enclosure
    moments: Ball
    """b = XᵀWy."""
    coefficients: Solutions
    """The one solution θ of A θ = b."""


@dataclass(frozen=True, eq=False)
class Question:
    system: System
    labels: Numbers
    """One for each merged row."""
    label_scale: float
    moves: Moves
    budget: int
    rule: Rule

    @cached_property
    def enclosed_fit(self) -> EnclosedFit | None:
        """None where float64 has nothing to offer: the numbers are too large, or A could not be factored."""
        enclosure, labels = self.system.enclosure, self.labels.values
        if enclosure is None or not (enclosure.solver.factored and self.moves.fit_floats and within_limit(labels)):
            return None
        moments = enclose_moments(self.system.rows.values, enclosure.weights, enclosure.norms_upper, labels)
        return EnclosedFit(enclosure, moments, enclosure.solver.solve(moments[None]))

    @cached_property
    def exact_moments(self) -> ExactVector:
        """Its product with a scaled exact solution is the score."""
        exact = self.system.exact
        return exact.weighted_sum(exact.total_weights * ExactVector.of(self.labels.values, self.labels.fractions))
