"""The estimator's scores against those of the exact fit, which is what gets certified."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from verifier.api.question import Question
from verifier.api.units import approx_limits
from verifier.core.arithmetic.numbers import Floats
from verifier.core.bounds import Bounds
from verifier.core.queries import Queries
from verifier.core.rules import FALL, RISE
from verifier.tables.categories import value_text
from verifier.tables.text import quote

# Default tolerances, as shares of the labels' size. scikit-learn's iterative solvers stop early by design.
STRICT, LOOSE = 1e-6, 0.1

_ERROR_ROOM = 5
_NOISE = 1e-9


class Scorer(Protocol):
    """Scores have a line for each query, and a column for each of more than two classes or else just one."""

    def estimated(self, queries: Queries) -> Floats: ...

    def exact(self, queries: Queries) -> Floats: ...

    def rounding(self, queries: Queries) -> Floats:
        """For each query, how many machine epsilons another order of summation could move the estimator's scores."""


def size_of_amounts(labels: Floats) -> float:
    """What the tolerances are shares of. For classes it is 1."""
    return float(labels.std() + STRICT * np.abs(labels).max()) or 1.0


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
    scorer: Scorer
    several_classes: bool
    label_scale: float
    rounding: float
    """The machine epsilon of the estimator's own arithmetic."""
    tolerance: float | None
    default_share: float
    log_odds: bool = False

    def mismatch(self, queries: Queries, determined: NDArray[np.bool_]) -> Mismatch:
        sizes, usual = self.differences(queries, determined)
        allowed = usual if self.tolerance is None else np.full(len(sizes), self.tolerance)
        if not len(sizes):
            return Mismatch(0, 0.0, 0.0, 0.0)
        row = int(np.argmax(sizes - allowed))
        return Mismatch(row, float(sizes[row]), float(allowed[row]), float(sizes.max()))

    def differences(self, queries: Queries, determined: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """For each row, how far the two fits' scores are apart, and the default tolerance."""
        theirs, ours = self.scorer.estimated(queries), self.scorer.exact(queries)
        sizes = np.where(determined, np.nan_to_num(np.abs(theirs - ours).max(axis=1), nan=np.inf), 0)
        # A row far outside the data has a large score, and an error to match.
        return sizes, self.default_share * np.maximum(self.label_scale, np.abs(ours).max(axis=1))

    def within_error(self, question: Question, bounds: Bounds, error: Floats) -> NDArray[np.bool_]:
        """The ranges that a solver could take past a change by erring as much after a refit as it did in this one."""
        rule = question.rule
        value = approx_limits(rule, question.queries, bounds.score)
        with np.errstate(invalid="ignore"):
            if rule.kind == "epsilon":
                room = value - np.maximum(bounds.upper - bounds.score, bounds.score - bounds.lower)
            elif self.several_classes:  # the range is that of the winner's lead, in which two scores err
                room = bounds.lower / 2
            else:
                room = np.maximum(bounds.lower - value, value - bounds.upper)
        return np.asarray((error > STRICT * self.label_scale) & (room <= _ERROR_ROOM * error))

    def clearly_changed(self, question: Question, bounds: Bounds, error: Floats) -> NDArray[np.bool_]:
        """For bounds with an attained range: where it passes a change by more than the solver's error."""
        value = approx_limits(question.rule, question.queries, bounds.score)
        past = np.where(bounds.score > value, value - bounds.attained[:, FALL], bounds.attained[:, RISE] - value)
        return np.asarray(past > error)

    def room_for(self, error: Floats) -> Floats:
        """What a solver that errs by this much now is allowed after a refit."""
        return _ERROR_ROOM * error + _NOISE * self.label_scale

    def disputes(self, question: Question, bounds: Bounds, budget: int, *, ties_positive: bool) -> dict[int, str]:
        """The reason, for each verdict that does not carry over from the exact fit to the estimator.

        `ties_positive` says that the estimator gives a tie to the model's positive class.
        """
        scores, rule = self.scorer.estimated(question.queries), question.rule
        value, robust = approx_limits(rule, question.queries, scores[:, 0]), bounds.fewest_lower > budget
        if rule.kind == "epsilon":
            moved = np.abs(scores[:, 0] - bounds.score) > _NOISE * self.label_scale
            reach = np.maximum(bounds.upper - scores[:, 0], scores[:, 0] - bounds.lower)
            return {
                row: f"the estimator's own score, {scores[row, 0]:.6g}, is more than epsilon from an end of the range"
                for row in np.flatnonzero(robust & moved & (reach > value)).tolist()
            }
        if scores.shape[1] > 1:
            theirs, margin = scores.argmax(axis=1), np.diff(np.sort(scores, axis=1)[:, -2:], axis=1)[:, 0]
        else:
            over, reaches, margin = scores[:, 0] > value, scores[:, 0] >= value, np.abs(scores[:, 0] - value)
            positive = reaches if ties_positive else over
            theirs = over.astype(int) + reaches if rule.kind == "sign" else positive.astype(int)
        # The estimator may add up its terms in another order, and on another machine it will.
        close = margin < self.rounding * self.scorer.rounding(question.queries)
        if question.cutoff is not None and self.log_odds:  # it rounds the probability, too
            close |= margin < 4 * self.rounding / float(1 - question.cutoff)
        if ties_positive and rule.kind == "threshold":
            close |= (bounds.decision == 0) & (bounds.upper >= value)
        found = dict.fromkeys(
            np.flatnonzero(robust & close).tolist(), "it is so close to a tie that the estimator may decide either way"
        )
        names = [quote(value_text(decision)) for decision in question.decision_values]
        for row in np.flatnonzero((bounds.decision >= 0) & (bounds.decision != theirs)).tolist():
            found[row] = f"the estimator decides {names[theirs[row]]}, but the exact fit {names[bounds.decision[row]]}"
        return found
