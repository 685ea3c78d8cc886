"""An answer as a frame, one record a query."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.api.answer import Answer
from verifier.api.kernels import remedy_for_close_call, why_no_score
from verifier.api.logistic_reasons import logistic_reasons
from verifier.api.per_row import id_texts
from verifier.api.probabilities import probability_columns
from verifier.api.removal_reasons import OUTWEIGHED, removal_reasons
from verifier.core.arithmetic.numbers import Indices, Mask
from verifier.core.bounds import NEVER, Obstacle
from verifier.core.kernel_ridge.fit import KernelFit
from verifier.core.verdict import UNKNOWN, VERDICTS
from verifier.tables.settings import fraction_text

BRACKET = ("fewest_errors_lower", "fewest_errors_upper")

_NO_RANGE = "no range is proved, because"
_REASONS = {
    Obstacle.WIDE_BOX: "the box is too wide to prove it robust; use the exact method",
    Obstacle.GAP: "the proved range allows a change, but no dataset that was found makes one",
    Obstacle.LEVERAGE: f"{OUTWEIGHED}; lower the budget or the delta, join rare categories, or raise the ridge penalty",
    Obstacle.CONDITIONING: (
        f"{_NO_RANGE} the columns are nearly collinear or the numbers too large; "
        "rescale them, or raise the ridge penalty"
    ),
    Obstacle.COLLINEAR: (
        f"{_NO_RANGE} the errors may break an exact relation among the columns; "
        "drop a redundant column, or use a ridge penalty"
    ),
    Obstacle.MAY_BE_UNDETERMINED: f"{_NO_RANGE} some allowed dataset may leave it undetermined",
}


def records_of(answer: Answer) -> pd.DataFrame:
    bounds, question, errors = answer.shown, answer.question, answer.solver.errors
    lower, upper = bounds.fewest_lower, bounds.fewest_upper
    if len(errors) > 1:  # more errors than the least of the budgets could all be of that kind, which is not covered
        lower = np.minimum(lower, min(allowed.budget for allowed in errors) + 1)
    closed = lower == upper
    counted = closed & (upper < NEVER)
    columns = {
        "id": id_texts(question.ids),
        "decision": _lookup([*question.decision_values, None], bounds.decision),
        "score": bounds.score,
        "lower": bounds.lower,
        "upper": bounds.upper,
        "verdict": _lookup(VERDICTS, answer.verdicts),
        "fewest_errors": _counts(upper, counted),
        "fewest_errors_status": _lookup(["unknown", "never", "exact"], closed.astype(np.int8) + counted),
        "reason": pd.Series(_reasons(answer), dtype=object),
    }
    for name, values in zip(("exact_score", "exact_lower", "exact_upper"), bounds.exact.T, strict=False):
        columns[name] = pd.Series([None if value is None else fraction_text(value) for value in values], dtype=object)
    columns.update(zip(("attained_lower", "attained_upper"), bounds.attained.T, strict=False))
    if answer.fitted.log_odds and question.subject == "decisions":
        columns |= probability_columns(bounds)
    if question.queries.limits is not None:
        columns[question.rule.kind] = question.queries.limits.values
    columns |= {
        name: _counts(end, (end > 0) & (end < NEVER)) for name, end in zip(BRACKET, (lower, upper), strict=True)
    }
    return pd.DataFrame(columns)


def bracket_last(frame: pd.DataFrame) -> pd.DataFrame:
    """After any columns that were joined to the records, so that programs find the others at their places."""
    return frame[sorted(frame.columns, key=lambda name: name in BRACKET)]


def _reasons(answer: Answer) -> NDArray[np.object_]:
    bounds, question = answer.bounds, answer.question
    remedy = "raise the precision, or use auto arithmetic" if answer.solver.method.precision else "use auto arithmetic"
    if isinstance(answer.fitted.fit, KernelFit):
        remedy = remedy_for_close_call(answer.fitted.fit) or remedy
    remedy = "a logarithm has no exact arithmetic, so rescale or move the limit" if answer.fitted.log_label else remedy
    reasons, unknown = np.full(len(bounds), None, dtype=object), answer.verdicts == UNKNOWN
    reasons[unknown] = f"too close to call at this precision; {remedy}"
    for obstacle, reason in _REASONS.items():
        reasons[unknown & (bounds.fewest_lower > 0) & (bounds.obstacle == obstacle)] = reason
    reasons[unknown & np.isnan(bounds.score)] = f"the fit cannot be worked out at this precision; {remedy}"
    reasons[~bounds.determined] = f"the training data does not determine this {question.subject.removesuffix('s')}"
    if answer.fitted.kernel:
        reasons[~bounds.determined] = why_no_score(answer.fitted.kernel)
    of_family = logistic_reasons(answer) if answer.fitted.fit.family == "logistic" else removal_reasons(answer)
    for stated in (of_family, question.unseen, answer.disputed):
        reasons[list(stated)] = list(stated.values())
    return reasons


def _counts(values: Indices, known: Mask) -> pd.arrays.IntegerArray:
    return pd.arrays.IntegerArray(np.where(known, values, 0), ~known)


def _lookup(values: Sequence[object], codes: NDArray[Any]) -> pd.Series[Any]:
    """Code −1 is the last value. Only values in use decide the column's type, and None stays None."""
    used = np.bincount(codes % len(values), minlength=len(values)) > 0
    present = [value for value, is_used in zip(values, used, strict=True) if is_used]
    table = pd.Series(present, dtype=object if None in present or not present else None)
    return table.take((np.cumsum(used) - 1)[codes]).reset_index(drop=True)
