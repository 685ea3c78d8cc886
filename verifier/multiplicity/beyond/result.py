"""The answers under errors beyond labels: a proved range, a reached range inside it, and a verdict."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.exceptions import InputError
from verifier.multiplicity.beyond.allowed import AnyAllowed
from verifier.multiplicity.beyond.changes import Changes
from verifier.multiplicity.beyond.description import describe_errors
from verifier.multiplicity.beyond.problem import Problem
from verifier.multiplicity.beyond.ranges import Obstacle, Ranges
from verifier.multiplicity.beyond.witness import witness_frame
from verifier.multiplicity.distinct import Indices
from verifier.multiplicity.outcome import NEVER
from verifier.multiplicity.result import FRAGILE, ROBUST, UNKNOWN, VERDICTS, Result
from verifier.multiplicity.rules import FALL, RISE
from verifier.multiplicity.witness import Bound
from verifier.tables.text import quote

NO_CERTIFICATE = (
    "Under errors beyond labels, robust verdicts are proved by bounds that allow for rounding, but have no "
    "certificate. Only fragile verdicts can be confirmed by the checker."
)

_REASONS = {
    Obstacle.GAP: "the proved range allows a change, but no dataset that was found makes one",
    Obstacle.LEVERAGE: (
        "no range is proved, because the errors may outweigh all that the data says about some column; "
        "lower the budget or the delta, join rare categories, or raise the ridge penalty"
    ),
    Obstacle.PRECISION: (
        "no range is proved, because the columns are nearly collinear or the numbers too large; "
        "rescale them, or raise the ridge penalty"
    ),
    Obstacle.COLLINEAR: (
        "no range is proved, because the errors may break an exact relation among the columns; "
        "drop a redundant column, or use a ridge penalty"
    ),
    Obstacle.UNDETERMINED: "no range is proved, because some allowed dataset may leave it undetermined",
}


class BeyondResult(Result):
    """Its request, scores and decisions are those of the `plain` result, which assumed no errors at all.

    Attributes:
        declared: The error models in exact numbers, in the order given.
    """

    def __init__(
        self, plain: Result, declared: Sequence[AnyAllowed], problem: Problem, ranges: Ranges, lines: Indices
    ) -> None:
        """`lines` has each decision's line in `ranges`, or −1 if the plain result has no score for it."""
        self.declared = tuple(declared)
        self._plain, self._problem, self._ranges, self._lines = plain, problem, ranges, lines
        ranged = lines >= 0
        self._answered = plain._verdicts == ROBUST  # the others get no verdict, even where they have a range
        given = plain._outcome
        bounds, reached = np.full((2, len(lines), 2), np.nan)
        bounds[ranged], reached[ranged] = (ends[lines[ranged]] for ends in (ranges.bounds, ranges.reached))
        # Where no search ran, the training data itself is still an allowed dataset.
        reached = np.where(reached == -np.inf, np.column_stack([-given.upper, given.lower]), reached)
        # Both ends are rounded inwards, so they cross where the errors move nothing. The score then stands for both.
        crossed = -reached[:, FALL] > reached[:, RISE]
        reached[crossed] = np.outer(given.score.clip(-bounds[:, FALL], bounds[:, RISE])[crossed], [-1, 1])
        self._attained = {"attained_lower": 0.0 - reached[:, FALL], "attained_upper": reached[:, RISE]}
        least, most = np.zeros_like(given.least), np.full_like(given.most, NEVER)
        outcome = replace(given, lower=0.0 - bounds[:, FALL], upper=bounds[:, RISE], least=least, most=most)
        settings = plain.settings | dict.fromkeys(["eligible_rows", "direction", "delta", "group_budgets"])
        settings["budget"] = sum(allowed.budget for allowed in declared)
        settings["errors"] = [describe_errors(plain._request.model, allowed) for allowed in declared]
        super().__init__(plain._request, outcome, settings, (*plain.notes, NO_CERTIFICATE))

    def to_frame(self) -> pd.DataFrame:
        """The usual columns, then `attained_lower` and `attained_upper`: scores that allowed datasets really reach.

        No allowed dataset goes beyond `lower` and `upper`, which are infinite where nothing is proved.
        `fewest_errors` is not worked out.
        """
        return super().to_frame().assign(**self._attained)

    def witness(self, index: int, bound: Bound | None = None) -> pd.DataFrame | None:
        """An allowed dataset that changes the decision at this position, or None unless it is fragile.

        The frame has a line for each cell: `change` (label, feature, removed or added), `row` (a position from 0),
        `id`, `column`, `old` and `new`. Distinct added rows count on from the last training row, and each has the
        columns "(label)" and "(copies)". With `bound` "lower" or "upper", the dataset attains that end.
        """
        key = self._line_and_side(index, bound)
        if key is None:
            return None
        changes, may_round = self._ranges.changes(*key), key not in self._ranges.exactly_reached
        return witness_frame(self._request.model, self._problem, changes, may_round=may_round)

    def changes(self, index: int, bound: Bound | None = None) -> Changes | None:
        """The same dataset as `witness`, in exact numbers."""
        key = self._line_and_side(index, bound)
        return key and self._ranges.changes(*key)

    def _line_and_side(self, index: int, bound: Bound | None) -> tuple[int, int] | None:
        if not isinstance(index, Integral) or isinstance(index, bool) or not -len(self) <= index < len(self):
            raise InputError(f"There is no decision at position {quote(index)}. There are {len(self):,}, from 0.")
        if bound not in (None, "lower", "upper"):
            raise InputError(f"The bound is {quote(bound)}. Choose lower or upper, or leave it out.")
        line = int(self._lines[index])
        if line < 0 or (bound is None and self._verdicts[index] != FRAGILE):
            return None
        return line, int(self._ranges.crossed[line].argmax()) if bound is None else FALL if bound == "lower" else RISE

    def _headline(self) -> str:
        counts = ", ".join(f"{self.summary[verdict]:,} {verdict}" for verdict in VERDICTS)
        budgets = ", ".join(f"{errors['kind']} {errors['budget']:,}" for errors in self.settings["errors"])
        return f"{counts} at these budgets: {budgets}"

    @cached_property
    def _verdicts(self) -> NDArray[np.int8]:
        ranges, verdicts = self._ranges, np.full(len(self), UNKNOWN, dtype=np.int8)
        by_line = np.select([ranges.crossed.any(axis=1), ranges.safe.all(axis=1)], [FRAGILE, ROBUST], UNKNOWN)
        verdicts[self._answered] = by_line[self._lines[self._answered]]
        return verdicts

    def _reasons(self) -> NDArray[np.object_]:
        reasons = self._plain._reasons()
        open_ = np.flatnonzero(self._answered & (self._verdicts == UNKNOWN))
        reasons[open_] = [_REASONS[obstacle] for obstacle in self._ranges.obstacles[self._lines[open_]].tolist()]
        return reasons
