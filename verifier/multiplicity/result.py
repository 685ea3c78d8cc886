"""The answers for a table of decisions, or for a model's coefficients."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.arithmetic.exact import fraction_text
from verifier.exceptions import InputError
from verifier.multiplicity.cautions import cautioned, find_cautions, notebook_html, other_notes, with_cautions
from verifier.multiplicity.contrasts import Contrast, Gap
from verifier.multiplicity.outcome import NEVER, Outcome
from verifier.multiplicity.plan import Plan
from verifier.multiplicity.queries import Queries
from verifier.multiplicity.witness import Bound, find_witness
from verifier.tables.categories import value_text
from verifier.tables.text import quote

if TYPE_CHECKING:
    from verifier.multiplicity.label_errors import LabelErrors
    from verifier.multiplicity.model import Model

VERDICTS = ("robust", "fragile", "unknown")
ROBUST, FRAGILE, UNKNOWN = range(3)

Subject = Literal["decisions", "coefficients", "contrast", "gap"]


@dataclass(frozen=True, eq=False)
class Request:
    """What was asked. Witnesses, certificates and reports are made from it."""

    model: Model
    errors: LabelErrors
    plan: Plan
    subject: Subject
    queries: Queries
    ids: pd.Index[Any]
    decision_values: Sequence[object]
    """What each decision code stands for."""
    unseen: Mapping[int, str] = field(default_factory=dict)
    """The reason, for each decision that has a category never seen in training."""
    difference: Contrast | Gap | None = None
    """What the one query stands for, if the subject is a contrast or a gap."""
    disputed: Mapping[int, str] = field(default_factory=dict)
    """The reason, for each verdict that was withdrawn because a scikit-learn estimator decides otherwise."""


class Result:
    """Verdicts, in the order of the decisions. Made by `Model.certify` and `Model.coefficients`.

    Attributes:
        settings: What was assumed, as in the JSON output.
        notes: Sentences that a reader of the result should know. Any caution that the question was empty is first.
    """

    def __init__(self, request: Request, outcome: Outcome, settings: dict[str, Any], notes: Sequence[str]) -> None:
        self._request, self._outcome = request, outcome
        declared = getattr(self, "declared", ())  # errors beyond labels, in place of the request's
        cautions = find_cautions(
            request.plan,
            declared or [request.plan.allowed],
            request.model.coefficient_names,
            outcome.score,
            any_fragile=bool((self._verdicts == FRAGILE).any()),
            given_budget=None if declared else request.errors.budget,
        )
        self.settings = with_cautions(settings, cautions)
        self.notes = (*cautions, *other_notes(notes, settings))

    def __len__(self) -> int:
        return len(self._outcome)

    @property
    def summary(self) -> dict[str, int]:
        """The number of decisions, and how many are robust, fragile and unknown."""
        counts = np.bincount(self._verdicts, minlength=len(VERDICTS)).tolist()
        return {"decisions": len(self), **dict(zip(VERDICTS, counts, strict=True))}

    def to_frame(self) -> pd.DataFrame:
        """One row a decision: id, decision, score, lower, upper, verdict, fewest_errors, its status, and reason.

        `rational` arithmetic adds exact_score, exact_lower and exact_upper, as text such as "74/15".
        """
        outcome = self._outcome
        known = outcome.least == outcome.most
        counted = known & (outcome.most < NEVER)
        columns = {
            "id": _text(self._request.ids),
            "decision": _lookup([*self._request.decision_values, None], outcome.decision),
            "score": outcome.score,
            "lower": outcome.lower,
            "upper": outcome.upper,
            "verdict": _lookup(VERDICTS, self._verdicts),
            "fewest_errors": pd.arrays.IntegerArray(np.where(counted, outcome.most, 0), ~counted),
            "fewest_errors_status": _lookup(["unknown", "never", "exact"], known.astype(np.int8) + counted),
            "reason": pd.Series(self._reasons(), dtype=object),
        }
        for name, values in zip(("exact_score", "exact_lower", "exact_upper"), outcome.exact.T, strict=False):
            columns[name] = pd.Series([None if v is None else fraction_text(v) for v in values], dtype=object)
        return pd.DataFrame(columns)

    def witness(self, index: int, bound: Bound | None = None) -> pd.DataFrame | None:
        """The wrong labels that would change the decision at this position, largest gain first.

        The frame has `row` (the training row's position from 0), `id`, `old` and `new`. It has exactly
        `fewest_errors` rows whatever the budget, and is None where that count is not exact. With `bound` "lower" or
        "upper" it has the at most `budget` labels that attain that end of the range. The box has no witnesses.
        """
        if not isinstance(index, Integral) or isinstance(index, bool) or not -len(self) <= index < len(self):
            raise InputError(f"There is no decision at position {index!r}. There are {len(self):,}, from 0.")
        if bound not in (None, "lower", "upper"):
            raise InputError(f"The bound is {quote(bound)}. Choose lower or upper, or leave it out.")
        plan, one = self._request.plan, self._outcome[index]
        if bound == "upper" and plan.several_classes:
            raise InputError("With several classes the upper end is only a bound, and has no witness. Ask for lower.")
        exists = one.least > 0 if bound else one.least == one.most < NEVER
        if plan.method.name == "box" or not exists:
            return None
        with np.errstate(all="ignore"):
            found = find_witness(plan, self._request.queries[[index]], int(one.decision), bound)
        if found is None:
            return None
        ids = _text(self._request.model._ids[found.rows])
        return pd.DataFrame({"row": found.rows, "id": ids, "old": found.old, "new": found.new}).infer_objects()

    def __repr__(self) -> str:
        return f"<Result: {cautioned(self.settings, self._headline())}>"

    def _repr_html_(self) -> str:
        first = np.lexsort((self._outcome.most, np.array([2, 0, 1])[self._verdicts]))[:10]  # fragile, unknown, robust
        frame = self.to_frame().iloc[first].filter(regex="^(?!exact_)").dropna(axis="columns", how="all")
        caption = f"<p>{len(frame)} of them, the most fragile first:</p>" if len(frame) < len(self) else ""
        table = frame.astype(object).where(frame.notna(), "").to_html(float_format="{:.6g}".format)
        return notebook_html(self.settings, self._headline(), caption + table, self.notes)

    def _headline(self) -> str:
        counts = ", ".join(f"{self.summary[verdict]:,} {verdict}" for verdict in VERDICTS)
        caveat = "" if self.settings["guaranteed"] else " (float arithmetic: no guarantee)"
        return f"{counts} at a budget of {self.settings['budget']:,}{caveat}"

    @cached_property
    def _verdicts(self) -> NDArray[np.int8]:
        budget = self._request.plan.allowed.budget
        verdicts = np.full(len(self), UNKNOWN, dtype=np.int8)
        verdicts[self._outcome.least > budget] = ROBUST
        verdicts[self._outcome.most <= budget] = FRAGILE
        return verdicts

    def _reasons(self) -> NDArray[np.object_]:
        outcome, request, method = self._outcome, self._request, self._request.plan.method
        remedy = "raise the precision, or use auto arithmetic" if method.precision else "use auto arithmetic"
        reasons = np.full(len(self), None, dtype=object)
        unknown = self._verdicts == UNKNOWN
        reasons[unknown] = f"too close to call at this precision; {remedy}"
        if method.name == "box":
            reasons[unknown & (outcome.least > 0)] = "the box is too wide to prove it robust; use the exact method"
        reasons[unknown & np.isnan(outcome.score)] = f"the fit cannot be worked out at this precision; {remedy}"
        thing = {"decisions": "decision", "coefficients": "coefficient"}.get(request.subject, request.subject)
        reasons[~outcome.determined] = f"the training data does not determine this {thing}"
        reasons[list(request.unseen)] = list(request.unseen.values())
        reasons[list(request.disputed)] = list(request.disputed.values())
        return reasons


def _lookup(values: Sequence[object], codes: NDArray[Any]) -> pd.Series[Any]:
    """Code −1 is the last value. Only values in use decide the column's type, and None stays None."""
    used = np.bincount(codes % len(values), minlength=len(values)) > 0
    present = [value for value, is_used in zip(values, used, strict=True) if is_used]
    table = pd.Series(present, dtype=object if None in present or not present else None)
    return table.take((np.cumsum(used) - 1)[codes]).reset_index(drop=True)


def _text(ids: pd.Index[Any]) -> pd.Series[str]:
    plain = pd.api.types.is_integer_dtype(ids) or pd.api.types.is_string_dtype(ids)
    return pd.Series(ids.astype(str) if plain else [value_text(value) for value in ids], dtype=str)
