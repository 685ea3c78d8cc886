"""How training labels move scores, in plain floats. For searches and estimates only: nothing here is proved."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from verifier.api.answer import Answer
from verifier.core.arithmetic.ball import within_limit
from verifier.core.arithmetic.numbers import Floats, Indices, Numbers
from verifier.core.logistic.fit import LogisticFit
from verifier.core.queries import Queries
from verifier.core.ridge.fit import RidgeFit
from verifier.exceptions import InputError
from verifier.search.ridge.winners import approx_class_moments
from verifier.solvers import Use

# Movements this close to a margin, as a share of the largest label or step, are taken to equal it.
_TIE = 1e-11


class ApproxInfluence:
    """Adding δ to the label of training row `rows[i]` adds δ·(`vectors[i]` · `whiten(x)`) to the score of x.

    `rows` are those whose label may be wrong, and `low` and `high` the ends of their steps: for two classes on the
    scale of −1 and +1, and for several classes unused. For logistic regression this holds to first order only.
    """

    def __init__(self, answer: Answer, use: Use) -> None:
        allowed, fit, purpose = answer.labels_for(use), answer.fitted.fit, use.value[0]
        assert isinstance(fit, RidgeFit | LogisticFit), "the table offers these uses for no other family"
        enclosure = fit.enclosure if isinstance(fit, RidgeFit) else fit.enclosed
        training, labels = fit.training, fit.training.labels
        # With several classes only the rows matter, and each can change.
        targets = Numbers(np.ones(len(training))) if labels.classes > 2 else labels.codes
        low, high = (end.values for end in allowed.steps(targets))
        if enclosure is None or not enclosure.inverse.proved or not within_limit(np.append(low, high)):
            raise InputError(
                f"{purpose} works in float64, for which this fit is too badly conditioned or its numbers too large. "
                "Rescale the columns, drop nearly collinear ones, or raise the ridge penalty."
            )
        self.allowed, self._fit, self._factor = allowed, fit, enclosure.inverse.factor
        self.rows: Indices = np.flatnonzero(low < high)
        self.low, self.high = low[self.rows], high[self.rows]
        merged = training.merged.set_of[self.rows]
        self.vectors: Floats = (fit.rows.values @ self._factor)[merged] * training.weights.values[merged, None]
        if isinstance(fit, LogisticFit):  # whose labels are 0 and 1
            self.vectors /= 2
        self.groups: Indices = allowed.group_of[self.rows]
        self.caps: Indices = np.array([*allowed.caps.values(), len(self.rows)], dtype=np.int64)
        """The most errors in each group. The last group has no limit of its own."""
        largest_label = 1.0 if labels.classes else np.abs(labels.codes.values).max()
        self._tie = _TIE * max(largest_label, high.max(), -low.min())

    def whiten(self, queries: Queries) -> Floats:
        return np.asarray(self._fit.on_basis(queries).values @ self._factor)

    def class_scores(self, points: Floats) -> Floats:
        """Whitened points × classes, up to a term that is the same for all classes."""
        return points @ self._class_coefficients.T

    @cached_property
    def _class_coefficients(self) -> Floats:
        assert isinstance(self._fit, RidgeFit), "only ridge takes several classes"
        return np.asarray(2 * approx_class_moments(self._fit) @ self._factor)

    def limits(self, margins: Floats, inclusive: NDArray[np.bool_] | bool) -> Floats:
        """The movement that must be exceeded to change a decision. Where `inclusive`, reaching the margin is enough."""
        return np.where(inclusive, margins - np.minimum(self._tie, margins / 2), margins + self._tie)


def ranks_in_groups(groups: Indices) -> Indices:
    """For each entry, how many earlier ones are in its group."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), dtype=np.int64)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks
