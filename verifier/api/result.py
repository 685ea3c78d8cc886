"""The answers for a table of decisions, or for a model's coefficients."""

from __future__ import annotations

from copy import deepcopy
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from verifier.api.answer import Answer
from verifier.api.cautions import cautioned, cautions_in, find_cautions, notebook_html, with_cautions
from verifier.api.records import BRACKET, records_of
from verifier.api.settings import describe, notes_on
from verifier.api.witnesses import changes_frame, labels_frame
from verifier.core.changes import Changes
from verifier.core.errors import Allowed
from verifier.core.solver import End
from verifier.core.verdict import VERDICTS
from verifier.exceptions import InputError
from verifier.solvers import Use
from verifier.tables.text import quote
from verifier.version import __version__


class Result:
    """Verdicts, in the order of the decisions. Made by a model's `certify`, `coefficients`, `contrast` and `gap`."""

    def __init__(self, answer: Answer) -> None:
        self._answer = answer

    # These take a pass over the training rows, which a caller who wants one verdict should not wait for.
    @cached_property
    def settings(self) -> dict[str, Any]:
        """What was assumed, as in the JSON output."""
        stamp = {"version": __version__, "fingerprints": dict(self._answer.fingerprints)}
        return with_cautions(describe(self._answer) | stamp, find_cautions(self._answer))

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Sentences that a reader of the result should know. Any caution that the question was empty is first."""
        return (*cautions_in(self.settings), *notes_on(self._answer))

    @cached_property
    def declared(self) -> tuple[Allowed, ...]:
        """The error models in exact numbers, in the order given."""
        return deepcopy(self._answer.solver.errors)  # the solver may serve later calls

    @property
    def verdicts(self) -> list[str]:
        """Each decision's verdict, as in `to_frame` but without the cost of a frame."""
        return [VERDICTS[code] for code in self._answer.verdicts.tolist()]

    def __len__(self) -> int:
        return len(self._answer.bounds)

    @property
    def summary(self) -> dict[str, int]:
        """The number of decisions, and how many are robust, fragile and unknown."""
        counts = np.bincount(self._answer.verdicts, minlength=len(VERDICTS)).tolist()
        return {"decisions": len(self), **dict(zip(VERDICTS, counts, strict=True))}

    def to_frame(self) -> pd.DataFrame:
        """One row a decision: id, decision, score, lower, upper, verdict, fewest_errors, its status, and reason.

        `rational` arithmetic adds exact_score, exact_lower and exact_upper, as text such as "74/15". Where the range
        is only a bound, attained_lower and attained_upper are scores that allowed datasets really reach. Last come
        fewest_errors_lower and fewest_errors_upper: it takes at least so many errors, and so many suffice.
        """
        return records_of(self._answer)

    def witness(self, index: int, bound: End | None = None) -> pd.DataFrame | None:
        """The `fewest_errors_upper` errors that would change the decision at this position, or None.

        With `bound` "lower" or "upper", they attain that end of the range. The box has no witnesses. Under the method
        "verdicts" the witness is the smallest, or attains the true end, though the records only bound those.

        Under label errors the frame has `row` (a position from 0), `id`, `old` and `new`, largest gain first. Under
        other errors it has a line for each cell: `change` (label, feature, removed or added), `row`, `id`, `column`,
        `old` and `new`. Added rows count on from the last training row, with the columns "(label)" and "(copies)".
        """
        changes = self.changes(index, bound)
        if changes is None:
            return None
        return (labels_frame if self._answer.only_labels else changes_frame)(self._answer.fitted, changes)

    def changes(self, index: int, bound: End | None = None) -> Changes | None:
        """The same dataset as `witness`, in exact numbers."""
        if not isinstance(index, Integral) or isinstance(index, bool) or not -len(self) <= index < len(self):
            raise InputError(f"There is no decision at position {index!r}. There are {len(self):,}, from 0.")
        if bound not in (None, "lower", "upper"):
            raise InputError(f"The bound is {quote(bound)}. Choose lower or upper, or leave it out.")
        if bound == "upper":
            self._answer.entry.require(Use.UPPER_WITNESS)
        return self._answer.changes(index, bound)

    def __repr__(self) -> str:
        return f"<Result: {cautioned(self.settings, self._headline())}>"

    def _repr_html_(self) -> str:
        answer = self._answer
        first = np.lexsort((answer.bounds.fewest_upper, np.array([2, 0, 1])[answer.verdicts]))[:10]  # fragile first
        frame = self.to_frame().iloc[first].drop(columns=list(BRACKET) * answer.entry.is_exact)
        frame = frame.filter(regex="^(?!exact_)").dropna(axis="columns", how="all")
        caption = f"<p>{len(frame)} of them, the most fragile first:</p>" if len(frame) < len(self) else ""
        table = frame.astype(object).where(frame.notna(), "").to_html(float_format="{:.6g}".format)
        return notebook_html(self.settings, self._headline(), caption + table, self.notes)

    def _headline(self) -> str:
        counts = ", ".join(f"{self.summary[verdict]:,} {verdict}" for verdict in VERDICTS)
        if not self._answer.only_labels:
            return f"{counts} at these budgets: {', '.join(f'{each.kind} {each.budget:,}' for each in self.declared)}"
        caveat = "" if self.settings["guaranteed"] else " (float arithmetic: no guarantee)"
        return f"{counts} at a budget of {self.settings['budget']:,}{caveat}"


def answer_of(result: object) -> Answer:
    """The one way in for the rest of the package."""
    if not isinstance(result, Result):
        raise InputError(f"result is a {type(result).__name__}. Give what certify or coefficients returned.")
    return result._answer
