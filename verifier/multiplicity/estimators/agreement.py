"""The estimator's scores against those of the exact fit, which is what gets certified."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verifier.arithmetic.ball import Floats, within_limit
from verifier.arithmetic.exact import nearest_float
from verifier.arithmetic.integers import ExactVector
from verifier.multiplicity.outcome import Outcome
from verifier.multiplicity.queries import Queries
from verifier.multiplicity.result import Request
from verifier.multiplicity.system import System
from verifier.tables.categories import value_text
from verifier.tables.numbers import Numbers
from verifier.tables.text import quote

# Default tolerances, as shares of the labels' size. scikit-learn's iterative solvers stop early by design.
STRICT, LOOSE = 1e-6, 0.1

_ERROR_ROOM = 5
_NOISE = 1e-9
_REFINEMENTS = 3
_WELL_CONDITIONED = 1e-3


@dataclass(frozen=True)
class Mismatch:
    """The row at which two fits' scores differ most."""

    row: int
    size: float
    allowed: float
    """The tolerance at that row."""
    largest: float
    """The largest difference in any row, whatever its tolerance."""


@dataclass(frozen=True)
class Agreement:
    """Both fits have one column a score, and the intercept's row first if there is one."""

    estimated: Floats
    exact: Floats
    """The exact fit, to about float64's precision. It judges the estimator and never decides a verdict."""
    label_scale: float
    rounding: float
    """The machine epsilon of the estimator's own arithmetic."""
    tolerance: float | None
    default_share: float

    def mismatch(self, queries: Queries, determined: NDArray[np.bool_]) -> Mismatch:
        sizes, usual = self.differences(queries, determined)
        allowed = usual if self.tolerance is None else np.full(len(sizes), self.tolerance)
        if not len(sizes):
            return Mismatch(0, 0.0, 0.0, 0.0)
        row = int(np.argmax(sizes - allowed))
        return Mismatch(row, float(sizes[row]), float(allowed[row]), float(sizes.max()))

    def differences(self, queries: Queries, determined: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """For each row, how far the two fits' scores are apart, and the default tolerance."""
        theirs, ours = _scores(queries, self.estimated), _scores(queries, self.exact)
        sizes = np.where(determined, np.nan_to_num(np.abs(theirs - ours).max(axis=1), nan=np.inf), 0)
        # A row far outside the data has a large score, and an error to match.
        return sizes, self.default_share * np.maximum(self.label_scale, np.abs(ours).max(axis=1))

    def within_error(self, request: Request, outcome: Outcome, error: Floats) -> NDArray[np.bool_]:
        """The robust verdicts that a solver could overturn by erring as much after a refit as it did in this one."""
        rule = request.plan.rule
        value = nearest_float(rule.value)
        with np.errstate(invalid="ignore"):
            if rule.kind == "epsilon":
                room = value - np.maximum(outcome.upper - outcome.score, outcome.score - outcome.lower)
            elif self.estimated.shape[1] > 1:  # the range is that of the winner's lead, in which two scores err
                room = outcome.lower / 2
            else:
                room = np.maximum(outcome.lower - value, value - outcome.upper)
        robust = outcome.least > request.plan.allowed.budget
        return np.asarray(robust & (error > STRICT * self.label_scale) & (room <= _ERROR_ROOM * error))

    def disputes(self, request: Request, outcome: Outcome, *, negated: bool) -> dict[int, str]:
        """The reason, for each verdict that does not carry over from the exact fit to the estimator.

        `negated` says that the estimator's positive class is the model's negative one.
        """
        scores, rule = _scores(request.queries, self.estimated), request.plan.rule
        value, robust = nearest_float(rule.value), outcome.least > request.plan.allowed.budget
        if rule.kind == "epsilon":
            moved = np.abs(scores[:, 0] - outcome.score) > _NOISE * self.label_scale
            reach = np.maximum(outcome.upper - scores[:, 0], scores[:, 0] - outcome.lower)
            return {
                row: f"the estimator's own score, {scores[row, 0]:.6g}, is more than epsilon from an end of the range"
                for row in np.flatnonzero(robust & moved & (reach > value)).tolist()
            }
        if scores.shape[1] > 1:
            theirs, margin = scores.argmax(axis=1), np.diff(np.sort(scores, axis=1)[:, -2:], axis=1)[:, 0]
        else:
            over, reaches, margin = scores[:, 0] > value, scores[:, 0] >= value, np.abs(scores[:, 0] - value)
            theirs = over.astype(int) + reaches if rule.kind == "sign" else (reaches if negated else over).astype(int)
        # The estimator may add up its terms in another order, and on another machine it will.
        terms = _scores(request.queries, np.abs(self.estimated), magnitudes=True).max(axis=1)
        close = margin < 2 * (len(self.estimated) + 2) * self.rounding * terms
        if negated and rule.kind == "threshold":  # the estimator gives a tie to the other class
            close |= (outcome.decision == 0) & (outcome.upper >= value)
        found = dict.fromkeys(
            np.flatnonzero(robust & close).tolist(), "it is so close to a tie that the estimator may decide either way"
        )
        names = [quote(value_text(decision)) for decision in request.decision_values]
        for row in np.flatnonzero((outcome.decision >= 0) & (outcome.decision != theirs)).tolist():
            found[row] = f"the estimator decides {names[theirs[row]]}, but the exact fit {names[outcome.decision[row]]}"
        return found


def approx_exact_fit(system: System, targets: Floats) -> Floats:
    """The least-squares coefficients for each column of `targets`, which has a row for each training row."""
    targets = targets[system.merged.first]
    coefficients = np.zeros((system.width, targets.shape[1]))
    enclosure = system.enclosure
    solver = enclosure and enclosure.solver
    if enclosure and solver and solver.proved and solver.defect_upper < _WELL_CONDITIONED and within_limit(targets):
        rows, penalty = system.rows.values, float(system.ridge) * system.penalty.penalised[:, None]
        found = coefficients[system.basis]
        for _ in range(_REFINEMENTS):
            gradient = rows.T @ (enclosure.weights[:, None] * (targets - rows @ found)) - penalty * found
            found += solver.approx_solve(gradient.T).T
        coefficients[system.basis] = found
        return coefficients
    exact = system.exact
    for column, target in enumerate(targets.T):
        scaled = exact.weighted_sum(exact.total_weights * ExactVector.of(np.ascontiguousarray(target), None))
        moments = [[moment / scale for moment, scale in zip(scaled.fractions(), exact.rows.denominators, strict=True)]]
        sides = Numbers(np.array([[nearest_float(moment) for moment in moments[0]]]), np.array(moments, dtype=object))
        coefficients[system.basis, column] = [nearest_float(entry) for entry in exact.unscaled(exact.solve(sides)[0])]
    return coefficients


def _scores(queries: Queries, coefficients: Floats, *, magnitudes: bool = False) -> NDArray[Any]:
    features = np.abs(queries.features.values) if magnitudes else queries.features.values
    with np.errstate(all="ignore"):
        if queries.constant is None:
            return np.asarray(features @ coefficients)
        return np.asarray(features @ coefficients[1:] + queries.constant[:, None] * coefficients[0])
