"""Between the label's own units and the core's scores: percentages, logarithms, and a limit for each decision."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any

import numpy as np

from verifier.api.per_row import Rows
from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.elementary import LARGEST_EXPONENT, enclose_exp
from verifier.core.arithmetic.numbers import Floats, Numbers, take
from verifier.core.bounds import Bounds
from verifier.core.changes import Changes
from verifier.core.errors import AllowedLabels
from verifier.core.queries import Queries
from verifier.core.rules import Rule
from verifier.core.training import Labels
from verifier.core.units import AllowedLogLabels, UnitRule, logarithms
from verifier.exceptions import InputError
from verifier.tables.numbers import row_place
from verifier.tables.settings import percentage, percentage_text, setting_text

PER_DECISION = "per decision"


def log_labels(amounts: Numbers) -> Labels:
    if (wrong := amounts.comparable <= 0).any():
        row = int(wrong.argmax())
        raise InputError(
            f"{row_place('y')(row)}: {amounts.values[row]:g} has no logarithm. Give amounts above 0, or do not fit "
            "the logarithm."
        )
    return Labels(Numbers(logarithms(amounts.as_fractions())), are_logarithms=True)


def on_logarithms(allowed: AllowedLabels, amounts: Numbers) -> AllowedLogLabels:
    """The same errors, as steps of the logarithms. A step that is not allowed may lead anywhere."""
    given, ends = amounts.as_fractions(), allowed.steps(amounts)
    low, high = (1 + end.as_fractions() / given for end in ends)
    if (wrong := low <= 0).any():
        row = int(wrong.argmax())
        raise InputError(
            f"Training row {row} (from 0): delta lets the label {amounts.values[row]:g} fall to 0 or below, which has "
            "no logarithm. Give delta as a percentage below 100%, such as 20%."
        )
    assert allowed.delta is not None, "resolve requires delta for amounts"
    shared: dict[str, Any] = {field.name: getattr(allowed, field.name) for field in fields(allowed)}
    shared["delta"] = Numbers(logarithms(low)), Numbers(logarithms(high))
    return AllowedLogLabels(**shared, unit_delta=allowed.delta)


def in_units(allowed: AllowedLabels) -> AllowedLabels:
    """With the steps of the labels themselves, for saying what they are."""
    return replace(allowed, delta=allowed.unit_delta) if isinstance(allowed, AllowedLogLabels) else allowed


def changes_in_units(changes: Changes, allowed: Any, labels: Labels, amounts: Numbers) -> Changes:
    """Each changed logarithm is at one end of its interval, and so is the label that it stands for."""
    if not changes.labels:
        return changes
    rows, (low, high) = [each.row for each in changes.labels], allowed[changes.labels[0].model].unit_delta
    codes, old, falls, rises = (take(each, rows).as_fractions() for each in (labels.codes, amounts, low, high))
    new = old + np.where(np.array([each.new for each in changes.labels]) > codes, rises, falls)
    relabelled = tuple(each._replace(new=label) for each, label in zip(changes.labels, new, strict=True))
    return replace(changes, labels=relabelled, may_round=False)


def plain_limit(given: Any, name: str) -> Any:
    """One number that stands for a threshold or an epsilon in any form, while the choice of rule is checked."""
    if np.ndim(given):
        return 1
    share = percentage(given, name) if name == "epsilon" else None
    return given if share is None else share


def rule_in_units(rule: Rule, given: Any, queries: Queries, rows: Rows, *, logarithmic: bool) -> tuple[Rule, Queries]:
    """`rule` was made from the `plain_limit` of what was `given`."""
    per_query, relative = np.ndim(given) > 0, rule.kind == "epsilon" and percentage(given, "epsilon") is not None
    if not (per_query or relative or logarithmic):
        return rule, queries
    if relative and rule.value > 1:
        raise InputError(f"epsilon is {percentage_text(rule.value)}. Give at most 100% of the prediction.")
    if per_query:
        queries = replace(queries, limits=take(rows.numbers(given, rule.kind), np.arange(rows.count)))
    values = queries.limits.comparable if queries.limits else np.array([rule.value])
    if (wrong := values < 0 if rule.kind == "epsilon" else (values <= 0) & logarithmic).any():
        place = row_place(rule.kind)(int(wrong.argmax())) if per_query else f"The {rule.kind}"
        remedy = "Give 0 or more" if rule.kind == "epsilon" else "A logarithm is fitted, so give an amount above 0"
        raise InputError(f"{place} is {float(values[wrong][0]):g}. {remedy}.")
    return UnitRule(rule.kind, rule.value, per_query=per_query, relative=relative, logarithmic=logarithmic), queries


def limit_text(rule: Rule) -> str:
    if isinstance(rule, UnitRule) and (rule.per_query or rule.relative):
        return PER_DECISION if rule.per_query else percentage_text(rule.value)
    return setting_text(rule.value)


def approx_limits(rule: Rule, queries: Queries, scores: Floats) -> Floats:
    """Each query's threshold as a score, or its epsilon. The latter is in the label's units even for a logarithm."""
    with np.errstate(all="ignore"):
        value = rule.at(queries).enclose_value(Ball.exact(scores)).mid
        is_share = isinstance(rule, UnitRule) and rule.logarithmic and rule.relative
        return np.broadcast_to(value * np.exp(scores) if is_share else value, scores.shape)


def approx_margins(rule: Rule, queries: Queries, scores: Floats) -> Floats:
    """Queries × sides: how far each score must move to change its decision; infinite where it cannot."""
    with np.errstate(all="ignore"):
        margins = rule.at(queries).enclose_margins(Ball.exact(scores))
    return np.where(margins.applies, margins.by_side.mid, np.inf)


def predictions(bounds: Bounds) -> Bounds:
    """From logarithms to the label's units. The proved range is rounded outward, and the attained one inward."""
    score, lower, upper = _exp(bounds.score).mid, _exp_lower(bounds.lower), _exp_upper(bounds.upper)
    attained = bounds.attained
    if attained.shape[1]:
        attained = np.column_stack([_exp_upper(attained[:, 0]), _exp_lower(attained[:, 1])])
        crossed = attained[:, 0] > attained[:, 1]
        attained[crossed] = score.clip(lower, upper)[crossed, None]
    return replace(bounds, score=score, lower=lower, upper=upper, attained=attained)


def ceilings_in_units(proved: Floats, reached: Floats) -> tuple[Floats, Floats]:
    """The same for `core.claims.ceilings`, whose first column is about minus the score."""
    outward = np.column_stack([-_exp_lower(-proved[:, 0]), _exp_upper(proved[:, 1])])
    inward = np.column_stack([-_exp_upper(-reached[:, 0]), _exp_lower(reached[:, 1])])
    is_reached = np.isfinite(reached) & np.isfinite(inward)
    return np.where(np.isnan(outward), np.inf, outward), np.where(is_reached, inward, -np.inf)


def _exp(scores: Floats) -> Ball:
    with np.errstate(all="ignore"):
        found = enclose_exp(Ball.exact(np.nan_to_num(scores).clip(-LARGEST_EXPONENT)))
    return Ball(np.where(np.isnan(scores), np.nan, found.mid), found.radius)


def _exp_lower(scores: Floats) -> Floats:
    return np.maximum(_exp(np.minimum(scores, LARGEST_EXPONENT)).lower(), 0)


def _exp_upper(scores: Floats) -> Floats:
    return _exp(scores).upper()
