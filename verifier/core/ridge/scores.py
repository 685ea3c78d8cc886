"""The scores x·θ of a ridge fit to one vector of targets."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from verifier.core.arithmetic.ball import Ball, above, gamma, within_limit
from verifier.core.arithmetic.gram import enclose_moments
from verifier.core.arithmetic.integers import ExactVector
from verifier.core.arithmetic.inverse import Solutions, enclose_scores
from verifier.core.arithmetic.numbers import Floats, Numbers, take
from verifier.core.queries import Queries
from verifier.core.ridge.fit import Enclosure, RidgeFit


@dataclass(frozen=True)
class EnclosedScores:
    fit: RidgeFit
    enclosure: Enclosure
    moments: Ball
    """b = XᵀWy."""
    coefficients: Solutions
    """The one solution θ of A θ = b."""

    def of(self, queries: Queries, *, closely: bool = False) -> tuple[Solutions, Ball]:
        """Each w with A w = x, and each score (L9). `closely` takes two passes over the rows for each (L19)."""
        inverse, vectors = self.enclosure.inverse, Ball.rounded(self.fit.on_basis(queries).values)
        solutions = inverse.solve(vectors)
        if not closely:
            return solutions, enclose_scores(solutions, self.moments, self.coefficients)
        errors = np.array([self._error_upper(vectors[place], w) for place, w in enumerate(solutions.approx)])
        solutions = replace(solutions, error_upper=np.fmin(errors, solutions.error_upper))
        missed = above(solutions.error_upper * inverse.lengths_upper(self.moments))
        return solutions, (Ball.exact(solutions.approx) @ self.moments).widened(missed)

    def _error_upper(self, vector: Ball, approx: Floats) -> float:  # L19
        rows, enclosure = self.fit.rows.values, self.enclosure
        if not within_limit(influences := rows @ approx):
            return np.inf
        through_rows = enclose_moments(rows, enclosure.weights, enclosure.norms_upper, influences)
        residual = vector - through_rows - enclosure.penalty * Ball.exact(approx)
        of_influences = gamma(len(approx) + 1) * above(np.abs(approx) @ enclosure.norms_upper, len(approx) + 1)
        return float(above(enclosure.inverse.lengths_upper(residual) + of_influences, 2))


class Scores:
    def __init__(self, fit: RidgeFit, targets: Numbers) -> None:
        """`targets` has one for each training row, and is equal wherever the labels are."""
        self.fit, self._targets = fit, take(targets, fit.training.merged.first)
        self.label_scale = 1.0 if fit.training.labels.classes else float(np.abs(targets.values).max())

    @cached_property
    def enclosed(self) -> EnclosedScores | None:
        """None where float64 has nothing to offer: the numbers are too large, or A could not be factored (L5)."""
        enclosure, targets = self.fit.enclosure, self._targets.values
        if enclosure is None or not (enclosure.inverse.factored and within_limit(targets)):
            return None
        moments = enclose_moments(self.fit.rows.values, enclosure.weights, enclosure.norms_upper, targets)
        return EnclosedScores(self.fit, enclosure, moments, enclosure.inverse.solve(moments[None]))

    @cached_property
    def exact_moments(self) -> ExactVector:
        """Its product with a scaled exact solution is the score."""
        return self.fit.exact.moments(self._targets)
