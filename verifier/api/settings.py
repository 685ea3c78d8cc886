"""What a result assumes: as plain JSON values, in which exact numbers are text such as "1/3", and as notes."""

from __future__ import annotations

from typing import Any

import numpy as np

from verifier.api.allowed import by_feature
from verifier.api.answer import Answer
from verifier.api.errors import ErrorModel, FeatureErrors, LabelErrors, delta_percentages
from verifier.api.fitted import Fitted
from verifier.api.units import in_units, limit_text
from verifier.core.arithmetic.numbers import Mask, Numbers, take
from verifier.core.errors import Allowed, AllowedAdditions, AllowedLabels, AllowedShifts, Span
from verifier.core.ridge.fit import RidgeFit
from verifier.solvers import Use
from verifier.tables.classes import Classes
from verifier.tables.settings import setting_text, to_fraction
from verifier.tables.text import count, listing

PARTIAL_CERTIFICATE = (
    "Under errors beyond labels, a certificate proves verdicts but not ranges. Its checker uses a simpler bound, and "
    "marks any robust verdict that it cannot confirm."
)


def describe(answer: Answer) -> dict[str, Any]:
    """Label errors alone are described among the other settings, and any others under "errors"."""
    fit, classes, method, rule = answer.fitted.fit, answer.fitted.classes, answer.solver.method, answer.question.rule
    several, pairs = answer.entry.several_classes, zip(answer.solver.errors, answer.stated, strict=True)
    errors = [describe_errors(allowed, classes, _stated_deltas(stated, answer.fitted)) for allowed, stated in pairs]
    has_threshold = rule.kind == "threshold" and not several and rule.cutoff is None
    inline = errors[0] if answer.only_labels else {}
    return {
        "budget": answer.solver.budget,
        "arithmetic": method.arithmetic,
        "guaranteed": method.arithmetic != "float",
        "method": method.name,
        "precision": method.precision,
        "subject": answer.question.subject,
        "task": "classification" if classes else "regression",
        "classes": list(classes.names) if classes else None,
        "positive": classes.names[1] if classes and not several else None,
        "ridge": setting_text(fit.ridge),
        "intercept": fit.training.intercept,
        "standardize": fit.training.standardize,
        "threshold": limit_text(rule) if has_threshold else None,
        "epsilon": limit_text(rule) if rule.kind == "epsilon" else None,
        "training_rows": len(fit.training),
        **{key: inline.get(key) for key in ("eligible_rows", "direction", "delta", "group_budgets")},
        **answer.assumptions.settings(),
        **({} if inline else {"errors": errors}),
        "log_label": answer.fitted.log_label,
        "model": fit.family,
        "cutoff": None if answer.question.cutoff is None else setting_text(answer.question.cutoff),
    }


def notes_on(answer: Answer) -> list[str]:
    fit, method = answer.fitted.fit, answer.solver.method
    notes = [*answer.fitted.notes, *answer.assumptions.sentences()]
    if method.arithmetic == "float":
        notes.append("Float arithmetic carries no guarantee: rounding can turn a fragile decision into a robust one.")
    if method.name == "verdicts":
        notes.append("The verdicts are exact. The ranges may be wider than the true ones, and errors are not counted.")
    if method.name == "box" and isinstance(fit, RidgeFit) and fit.singular:
        names = listing(np.delete(np.array(answer.fitted.coefficient_names, dtype=object), fit.basis))
        notes.append(f"The columns are collinear, so the box is for a basis of them. It leaves out {names}.")
    if answer.question.subject in ("coefficients", "contrast") and _has_default_penalty(answer.fitted):
        unpenalised = "maximum likelihood" if answer.fitted.log_odds else "least squares"
        notes.append(
            f"These estimates are not those of {unpenalised}: they have the default ridge penalty of 1, which can "
            "change them greatly. To check an ordinary regression, give --ridge 0 (ridge=0)."
        )
    if answer.fitted.log_label and answer.question.subject != "decisions":
        notes.append("The logarithm of the label is fitted, so these figures are on that scale: 0.05 is about 5%.")
    if answer.disputed:
        disputed = count(len(answer.disputed), "verdict")
        notes.append(f"Unknown because the estimator and the exact fit part ways: {disputed}.")
    return notes if answer.only_labels or Use.CERTIFICATE not in answer.entry.uses else [*notes, PARTIAL_CERTIFICATE]


def _has_default_penalty(fitted: Fitted) -> bool:
    return fitted.fit.ridge == 1 and fitted.assumptions.estimator is None and fitted.assumptions.tuned_ridge is None


def _stated_deltas(stated: ErrorModel, fitted: Fitted) -> Any:
    if isinstance(stated, FeatureErrors):
        return {feature.name: delta for feature, delta in by_feature(fitted, stated.deltas).items()}
    return stated.delta if isinstance(stated, LabelErrors) else None


def describe_errors(allowed: Allowed, classes: Classes | None, given: Any = None) -> dict[str, Any]:
    """`given` has the delta, or each feature's, as the user stated it."""
    found: dict[str, Any] = {"kind": allowed.kind, "budget": allowed.budget}
    if isinstance(allowed, AllowedAdditions):
        label = _values(allowed.label)
        if classes is not None:
            label = {"values": [classes.names[code == "1"] for code in label["values"]]}
        domain = {name: _values(values) for name, values in allowed.features.items()}
        return found | {"domain": domain, "label": label, "weight": setting_text(allowed.weight)}
    found["eligible_rows"] = int(allowed.eligible.sum())
    if isinstance(allowed, AllowedShifts):
        found["deltas"] = {name: _delta(ends, allowed.eligible, given[name]) for name, ends in allowed.deltas.items()}
    if isinstance(allowed, AllowedLabels):
        delta = (ends := in_units(allowed).delta) and _delta(ends, allowed.eligible, given)
        found |= {"direction": allowed.direction, "delta": delta, "group_budgets": dict(allowed.caps) or None}
    return found


def _delta(ends: tuple[Numbers, Numbers], eligible: Mask, given: Any) -> list[str]:
    steps = ((take(end, eligible) if eligible.any() else end).comparable for end in ends)
    texts = (setting_text(to_fraction(each[0], "delta")) if (each == each[0]).all() else "per row" for each in steps)
    return [share or text for share, text in zip(delta_percentages(given), texts, strict=True)]


def _values(values: Span | tuple[str, ...]) -> dict[str, Any]:
    """Either the `values` that a column may take, or a `low` and a `high` end."""
    if not isinstance(values, Span):
        return {"values": list(values)}
    low, high = setting_text(values.low), setting_text(values.high)
    is_listed = values.ends_only or low == high
    return {"values": list(dict.fromkeys([low, high]))} if is_listed else {"low": low, "high": high}
