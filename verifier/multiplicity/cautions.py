"""Lays a question out as the arrays that `empty_question` judges, and files the cautions that come back."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

import numpy as np

from verifier.arithmetic.exact import nearest_float
from verifier.multiplicity import empty_question
from verifier.multiplicity.beyond.allowed import AllowedAdditions, AllowedRemovals, AllowedShifts, AnyAllowed
from verifier.multiplicity.empty_question import Floats, Mask
from verifier.multiplicity.label_errors import Allowed
from verifier.multiplicity.plan import Plan
from verifier.tables.numbers import Numbers
from verifier.tables.text import listing, quote

_RULED_OUT = {
    Allowed: "no label may be wrong",
    AllowedShifts: "no feature may be wrong",
    AllowedRemovals: "no row may be spurious",
    AllowedAdditions: "no row may be missing",
}


def find_cautions(
    plan: Plan,
    declared: Sequence[AnyAllowed],
    columns: Sequence[str],
    scores: Floats,
    *,
    any_fragile: bool,
    given_budget: object = None,
) -> list[str]:
    """`plan` gives the fit and the rule, `declared` the errors, and `columns` the names of the design's columns."""
    system = plan.system
    weights = system.weights.values[system.merged.set_of]
    weighted, obstacles, cautions = weights > 0, [], []
    with np.errstate(all="ignore"):
        for allowed in declared:
            why = empty_question.why_no_budget(allowed.budget, given_budget, len(weights))
            why = why or empty_question.why_no_rows(_limits(plan, allowed, weighted))
            obstacles.append((_RULED_OUT[type(allowed)], why))
            if why is None:
                cautions += _on_sizes(plan, allowed, columns, weights)
        if not all(why for _, why in obstacles):
            cautions += _on_rule(plan, scores, weighted, any_fragile=any_fragile)
    return list(dict.fromkeys(empty_question.untested(obstacles) + cautions))


def cautions_in(settings: Mapping[str, Any]) -> list[str]:
    return list(settings.get("cautions", ()))


def with_cautions(settings: Mapping[str, Any], cautions: Sequence[str]) -> dict[str, Any]:
    """The settings with these cautions last, in place of any that they had."""
    others = {key: value for key, value in settings.items() if key != "cautions"}
    return others | ({"cautions": list(cautions)} if cautions else {})


def other_notes(notes: Iterable[str], settings: Mapping[str, Any]) -> list[str]:
    """The notes that are not among the settings' cautions."""
    return [note for note in notes if note not in cautions_in(settings)]


def cautioned(settings: Mapping[str, Any], headline: str) -> str:
    return " ".join([*cautions_in(settings), headline])


def notebook_html(settings: Mapping[str, Any], headline: str, body: str, notes: Iterable[str]) -> str:
    """The cautions, the headline, the body (which is HTML already) and the other notes."""
    opening = "".join(f"<p><b>{escape(text)}</b></p>" for text in [*cautions_in(settings), headline])
    closing = "".join(f"<p><small>{escape(note)}</small></p>" for note in other_notes(notes, settings))
    return f"<div>{opening}{body}{closing}</div>"


def _limits(plan: Plan, allowed: AnyAllowed, weighted: Mask) -> list[tuple[Mask, str]]:
    if isinstance(allowed, AllowedAdditions):
        return []
    by_what = "conditions, suspects and verified labels" if isinstance(allowed, Allowed) else "conditions"
    limits = [
        (allowed.eligible, f"the given {by_what} leave no training row eligible"),
        (weighted, "every eligible row has a weight of 0"),
    ]
    if isinstance(allowed, AllowedShifts):
        steps = sum(_steps(ends) for ends in allowed.deltas.values())
        limits.append((np.asarray(steps) > 0, "the delta is 0 in every eligible row"))
    if isinstance(allowed, Allowed):
        has_budget = np.array([cap > 0 for cap in allowed.caps.values()] + [True])[allowed.group_of]
        limits.append((has_budget, "every eligible row is in a group whose budget comes to 0"))
        if allowed.delta is not None:
            limits.append((_steps(allowed.delta) > 0, "the delta is 0 in every eligible row"))
        if allowed.direction != "both":
            way, promotes = allowed.direction, allowed.direction == "promote"
            if isinstance(plan.labels, Numbers):
                assert allowed.delta is not None, "Allowed.of requires delta for amounts"
                limits.append((_steps(allowed.delta, way) > 0, f"the delta leaves no room to {way} an eligible row"))
            else:
                already = f"the direction is {way}, and every eligible row is {quote(plan.labels.names[promotes])}"
                limits.append((plan.labels.index != promotes, already))
    return limits


def _steps(ends: tuple[Numbers, Numbers], direction: str = "both") -> Floats:
    """The size of each row's largest step."""
    low, high = ends
    return np.asarray(np.maximum(-low.values * (direction != "promote"), high.values * (direction != "demote")))


def _on_sizes(plan: Plan, allowed: AnyAllowed, columns: Sequence[str], weights: Floats) -> list[str]:
    """For errors that some row may have."""
    weighted, cautions = weights > 0, []
    if isinstance(allowed, AllowedAdditions):
        return empty_question.on_added_weight(nearest_float(allowed.weight), weights[weighted])
    free = np.logical_and.reduce([passes for passes, _ in _limits(plan, allowed, weighted)])
    if isinstance(allowed, AllowedShifts):
        for name, ends in allowed.deltas.items():
            values = plan.system.design.values[plan.system.merged.set_of[weighted], columns.index(name)]
            largest = float(_steps(ends)[free].max())
            cautions += empty_question.on_delta(largest, values, f"the values of {quote(name)}")
    if isinstance(allowed, Allowed):
        if allowed.rounded_away:
            groups = listing(allowed.rounded_away)
            cautions.append(f"Part of the question is empty: the group budget rounds down to 0 for {groups}.")
        if allowed.delta is not None and isinstance(plan.labels, Numbers):
            largest = float(_steps(allowed.delta, allowed.direction)[free].max())
            cautions += empty_question.on_delta(largest, plan.labels.values[weighted], "the labels")
    return cautions


def _on_rule(plan: Plan, scores: Floats, weighted: Mask, *, any_fragile: bool) -> list[str]:
    if plan.rule.kind == "sign" or plan.several_classes:
        return []
    system, value = plan.system, nearest_float(plan.rule.value)
    labels = plan.labels.values if isinstance(plan.labels, Numbers) else 2.0 * plan.labels.index - 1
    if plan.rule.kind == "epsilon":
        return empty_question.on_epsilon(value, labels[weighted])
    if any_fragile or system.enclosure is None or not system.enclosure.solver.factored:
        return []
    rows = system.rows.values
    moments = (system.enclosure.weights * labels[system.merged.first]) @ rows
    fitted = rows @ system.enclosure.solver.approx_solve(moments[None])[0]
    return empty_question.on_threshold(value, fitted[system.weights.values > 0], scores)
