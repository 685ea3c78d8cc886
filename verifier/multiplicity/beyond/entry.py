"""Where a model hands over a question whose errors are not just one model of label errors."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from verifier.exceptions import InputError
from verifier.multiplicity.beyond.allowed import resolve
from verifier.multiplicity.beyond.declared import ErrorModel
from verifier.multiplicity.beyond.problem import Problem
from verifier.multiplicity.beyond.ranges import Ranges
from verifier.multiplicity.beyond.result import BeyondResult
from verifier.multiplicity.label_errors import LabelErrors
from verifier.multiplicity.method import Method
from verifier.multiplicity.plan import Progress, _scaled
from verifier.multiplicity.result import ROBUST, Result
from verifier.tables.text import quote

if TYPE_CHECKING:
    from verifier.multiplicity.model import Model


def answer(
    model: Model, errors: object, ask: Callable[..., Result], method: Method, progress: Progress | None
) -> Result:
    """`ask` puts the same question under label errors alone."""
    declared: list[Any] = list(errors) if isinstance(errors, list | tuple) else [errors]
    if not declared or not all(isinstance(entry, ErrorModel) for entry in declared):
        raise InputError(
            f"errors is {quote(errors)}. Give an error model, such as LabelErrors(budget='1%'), or a list of them."
        )
    if len(declared) == 1 and isinstance(declared[0], LabelErrors):
        return ask(declared[0], progress=progress)
    _require_supported(model, method)
    nowhere = np.zeros(model._rows.count, dtype=bool)
    plain = ask(LabelErrors(0, where=nowhere, delta=0 if model.classes is None else None))
    if plain.settings.get("estimator", {}).get("steps"):
        raise InputError(
            "Changed, missing or spurious rows would also change what the pipeline's preprocessing learned, which no "
            "verdict covers. For these errors, fit the model with verifier.fit."
        )
    allowed = resolve(model, declared)
    problem, request = Problem(model, allowed), plain._request
    answerable = (plain._verdicts == ROBUST) | np.isfinite(plain._outcome.score)
    queries = request.queries[answerable]
    distinct = queries.distinct()
    ranges = Ranges(problem, problem.vectors(queries[distinct.first]), request.plan.rule)
    ranges.run(_scaled(progress, len(distinct.first), len(plain)), exactly=method.arithmetic == "auto")
    if progress is not None:
        progress(len(plain), len(plain))
    lines = np.full(len(plain), -1)
    lines[answerable] = distinct.set_of
    return BeyondResult(plain, allowed, problem, ranges, lines)


def _require_supported(model: Model, method: Method) -> None:
    if model.classes is not None and len(model.classes) > 2:
        raise InputError(
            f"Errors beyond labels need two classes or amounts, and this model has {len(model.classes)} classes. "
            "Fit one class against the rest, or use label errors alone."
        )
    if method.name == "box":
        raise InputError("The box is for label errors alone. Leave the method out.")
    if method.arithmetic not in ("auto", "interval") or method.precision is not None:
        raise InputError(
            "Errors beyond labels take auto or interval arithmetic, with no precision. Choose one of those."
        )
