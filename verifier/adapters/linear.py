"""The scores of a linear estimator, and those of the exact fit to about float64's precision."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verifier.core.arithmetic.ball import within_limit
from verifier.core.arithmetic.exact import nearest_float
from verifier.core.arithmetic.numbers import Floats, Numbers
from verifier.core.logistic.fit import LogisticFit
from verifier.core.queries import Queries
from verifier.core.ridge.fit import RidgeFit

_REFINEMENTS = 3
_WELL_CONDITIONED = 1e-3


@dataclass(frozen=True)
class LinearScorer:
    """Coefficients have the intercept's row first, if there is one."""

    theirs: Floats
    ours: Floats

    @classmethod
    def against(cls, fit: RidgeFit | LogisticFit, theirs: Floats, targets: Floats) -> LinearScorer:
        ours = approx_exact_fit(fit, targets) if isinstance(fit, RidgeFit) else fit.approx_coefficients[:, None]
        return cls(theirs, ours)

    def estimated(self, queries: Queries) -> Floats:
        return _scores(queries, self.theirs)

    def exact(self, queries: Queries) -> Floats:
        return _scores(queries, self.ours)

    def rounding(self, queries: Queries) -> Floats:
        terms = _scores(queries, np.abs(self.theirs), magnitudes=True).max(axis=1)
        return np.asarray(2 * (len(self.theirs) + 2) * terms)


def approx_exact_fit(fit: RidgeFit, targets: Floats) -> Floats:
    """The least-squares coefficients for each column of `targets`, which has a row for each training row."""
    targets = targets[fit.training.merged.first]
    coefficients = np.zeros((fit.width, targets.shape[1]))
    enclosure = fit.enclosure
    inverse = enclosure and enclosure.inverse
    if enclosure and inverse and inverse.proved and inverse.defect_upper < _WELL_CONDITIONED and within_limit(targets):
        rows, penalty = fit.rows.values, float(fit.ridge) * fit.penalty.penalised[:, None]
        found = coefficients[fit.basis]
        for _ in range(_REFINEMENTS):
            gradient = rows.T @ (enclosure.weights[:, None] * (targets - rows @ found)) - penalty * found
            found += inverse.approx_solve(gradient.T).T
        coefficients[fit.basis] = found
        return coefficients
    exact = fit.exact
    for column, target in enumerate(targets.T):
        scaled = exact.moments(Numbers(np.ascontiguousarray(target)))
        moments = [[moment / scale for moment, scale in zip(scaled.fractions(), exact.rows.denominators, strict=True)]]
        vectors = Numbers(np.array([[nearest_float(moment) for moment in moments[0]]]), np.array(moments, dtype=object))
        coefficients[fit.basis, column] = [nearest_float(entry) for entry in exact.unscaled(exact.solve(vectors)[0])]
    return coefficients


def _scores(queries: Queries, coefficients: Floats, *, magnitudes: bool = False) -> NDArray[Any]:
    features = np.abs(queries.features.values) if magnitudes else queries.features.values
    with np.errstate(all="ignore"):
        if queries.constant is None:
            return np.asarray(features @ coefficients)
        return np.asarray(features @ coefficients[1:] + queries.constant[:, None] * coefficients[0])
