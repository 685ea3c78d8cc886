"""How training labels move scores, in plain floats. For searches and estimates only: nothing here is proved."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from verifier.arithmetic.ball import Floats, within_limit
from verifier.exceptions import InputError
from verifier.multiplicity.distinct import Indices
from verifier.multiplicity.plan import Plan
from verifier.multiplicity.queries import Queries
from verifier.tables.classes import Classes

# Movements this close to a margin, as a share of the largest label or step, are taken to equal it.
_TIE = 1e-11


class ApproxInfluence:
    """Adding δ to the label of training row `rows[i]` adds δ·(`vectors[i]` · `whiten(x)`) to the score of x.

    `rows` are those whose label may be wrong, and `low` and `high` the ends of their steps: for two classes on the
    scale of −1 and +1, and for several classes unused.
    """

    def __init__(self, plan: Plan, purpose: str) -> None:
        system, allowed, labels = plan.system, plan.allowed, plan.labels
        low, high = _steps(plan)
        if system.enclosure is None or not system.enclosure.solver.proved or not within_limit(np.append(low, high)):
            raise InputError(
                f"{purpose} works in float64, for which this fit is too badly conditioned or its numbers too large. "
                "Rescale the columns, drop nearly collinear ones, or raise the ridge penalty."
            )
        self._system, self._labels, self._factor = system, labels, system.enclosure.solver.factor
        self.rows: Indices = np.flatnonzero(allowed.eligible & (low < high))
        self.low, self.high = low[self.rows], high[self.rows]
        merged = system.merged.set_of[self.rows]
        self.vectors: Floats = (system.rows.values @ self._factor)[merged] * system.weights.values[merged, None]
        self.groups: Indices = allowed.group_of[self.rows]
        self.caps: Indices = np.array([*allowed.caps.values(), len(self.rows)], dtype=np.int64)
        """The most errors in each group. The last group has no limit of its own."""
        largest_label = 1.0 if isinstance(labels, Classes) else np.abs(labels.values).max()
        self._tie = _TIE * max(largest_label, high.max(), -low.min())

    def whiten(self, queries: Queries) -> Floats:
        return np.asarray(self._system.on_basis(queries).values @ self._factor)

    def class_scores(self, points: Floats) -> Floats:
        """Whitened points × classes, up to a term that is the same for all classes."""
        return points @ self._class_coefficients.T

    @cached_property
    def _class_coefficients(self) -> Floats:
        system, labels = self._system, self._labels
        assert isinstance(labels, Classes)
        moments = np.zeros((len(labels.values), len(system.basis)))
        weighted = system.rows.values * (system.weights.values * system.counts)[:, None]
        np.add.at(moments, labels.index[system.merged.first], weighted)
        return np.asarray(2 * moments @ self._factor)

    def limits(self, margins: Floats, inclusive: NDArray[np.bool_] | bool) -> Floats:
        """The movement that must be exceeded to change a decision. Where `inclusive`, reaching the margin is enough."""
        return np.where(inclusive, margins - np.minimum(self._tie, margins / 2), margins + self._tie)


def _steps(plan: Plan) -> tuple[Floats, Floats]:
    allowed, labels = plan.allowed, plan.labels
    if isinstance(labels, Classes):
        positive = labels.index == 1
        low, high = np.where(positive, -2.0, 0.0), np.where(positive, 0.0, 2.0)
    else:
        assert allowed.delta is not None, "Allowed.of requires delta for amounts"
        low, high = (end.values for end in allowed.delta)
    return low * (allowed.direction != "promote"), high * (allowed.direction != "demote")


def ranks_in_groups(groups: Indices) -> Indices:
    """For each entry, how many earlier ones are in its group."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), dtype=np.int64)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks
