"""What a result assumes: as data for programs, and as notes for people."""

from __future__ import annotations

from typing import Any

import numpy as np

from verifier.arithmetic.exact import setting_text, to_fraction
from verifier.multiplicity.result import Request
from verifier.tables.numbers import Numbers
from verifier.tables.text import listing


def describe(request: Request) -> dict[str, Any]:
    """Plain JSON values. Exact numbers are text, such as "4.4" or "1/3"."""
    model, plan = request.model, request.plan
    allowed, rule, classes = plan.allowed, plan.rule, model._classes
    has_threshold = rule.kind == "threshold" and not plan.several_classes
    return {
        "budget": allowed.budget,
        "arithmetic": plan.method.arithmetic,
        "guaranteed": plan.method.arithmetic != "float",
        "method": plan.method.name,
        "precision": plan.method.precision and int(plan.method.precision),
        "subject": request.subject,
        "task": model.task,
        "classes": list(classes.names) if classes else None,
        "positive": classes.names[1] if classes and not plan.several_classes else None,
        "ridge": setting_text(model.ridge),
        "intercept": model.intercept,
        "standardize": model.standardize,
        "threshold": setting_text(rule.value) if has_threshold else None,
        "epsilon": setting_text(rule.value) if rule.kind == "epsilon" else None,
        "training_rows": len(allowed.eligible),
        "eligible_rows": int(allowed.eligible.sum()),
        "direction": allowed.direction,
        "delta": None if allowed.delta is None else [_step_text(end) for end in allowed.delta],
        "group_budgets": dict(allowed.caps) or None,
        **(model._verified.settings() if model._verified else {}),
        **({"assumptions": assumed} if (assumed := _assumptions(request)) else {}),
    }


def _assumptions(request: Request) -> list[str]:
    model = request.model
    return [*model._tuning_assumptions, *([model._verified.sentence()] if model._verified else [])]


def notes_on(request: Request) -> tuple[str, ...]:
    plan, notes = request.plan, _assumptions(request)
    if plan.method.arithmetic == "float":
        notes.append("Float arithmetic carries no guarantee: rounding can turn a fragile decision into a robust one.")
    if plan.method.name == "box" and plan.system.singular:
        left_out = np.setdiff1d(np.arange(plan.system.width), plan.system.basis)
        names = listing(request.model.coefficient_names[column] for column in left_out)
        notes.append(f"The columns are collinear, so the box is for a basis of them. It leaves out {names}.")
    return tuple(notes)


def _step_text(steps: Numbers) -> str:
    exact = steps.values if steps.fractions is None else steps.fractions
    return setting_text(to_fraction(exact[0], "delta")) if (exact == exact[0]).all() else "per row"
