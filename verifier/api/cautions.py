"""Lays a question out as the arrays that `empty_question` judges, and files the cautions that come back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from html import escape
from typing import Any

import numpy as np

from verifier.api import empty_question
from verifier.api.answer import Answer
from verifier.api.contrasts import Gap
from verifier.api.fitted import Fitted
from verifier.api.kernels import on_reach
from verifier.api.units import in_units
from verifier.core.arithmetic.exact import nearest_float
from verifier.core.arithmetic.numbers import Floats, Mask, Numbers
from verifier.core.errors import Allowed, AllowedAdditions, AllowedLabels, AllowedShifts
from verifier.core.kernel_ridge.fit import KernelFit
from verifier.core.logistic.fit import LogisticFit
from verifier.core.ridge.fit import RidgeFit
from verifier.core.units import UnitRule
from verifier.tables.categories import value_text
from verifier.tables.conditions import Selection
from verifier.tables.text import listing, quote

_RULED_OUT = {
    "labels": "no label may be wrong",
    "features": "no feature may be wrong",
    "spurious": "no row may be spurious",
    "missing": "no row may be missing",
}

_SOME_CASES = "Some cases have no value for"
_LAST_SETTINGS = ("version", "fingerprints", "model", "cutoff", "log_label")


def find_cautions(answer: Answer, budget: int | None = None) -> list[str]:
    """With a `budget`, for the one error model at that one in place of the answer's own."""
    fitted, training, errors = answer.fitted, answer.fitted.fit.training, answer.solver.errors
    stated = [each.budget for each in answer.stated] if budget is None else [budget]
    errors = errors if budget is None else (replace(errors[0], budget=budget),)
    any_fragile = bool((answer.bounds.fewest_upper <= sum(allowed.budget for allowed in errors)).any())
    weights = training.weights.values[training.merged.set_of]
    weighted, obstacles, cautions = weights > 0, [], []
    with np.errstate(all="ignore"):
        for allowed, given_budget in zip(errors, stated, strict=True):
            why = empty_question.why_no_budget(allowed.budget, given_budget, len(weights))
            why = why or empty_question.why_no_rows(_limits(fitted, allowed, weighted))
            obstacles.append((_RULED_OUT[allowed.kind], why))
            if why is None:
                cautions += _on_sizes(fitted, allowed, weights)
        if not all(why for _, why in obstacles):
            cautions += _on_rule(answer, weighted, any_fragile=any_fragile)
        if isinstance(fitted.fit, KernelFit):
            cautions += on_reach(fitted.fit, answer.question.queries)
    wheres = [getattr(each, "where", None) for each in answer.stated]
    of_files = [text for where in wheres if isinstance(where, Selection) for text in where.cautions]
    of_cases = _on_scale(answer) + _on_made_up_cells(answer)
    return list(dict.fromkeys(empty_question.untested(obstacles) + of_cases + of_files + cautions))


def cautions_of_both(first: Mapping[str, Any], second: Mapping[str, Any]) -> list[str]:
    """For the decisions of two results taken as one: what holds of all their cases, or of some."""
    ours, theirs = cautions_in(first), cautions_in(second)
    of_some = [text for text in ours + theirs if text.startswith(_SOME_CASES)]
    return list(dict.fromkeys([text for text in theirs if text in ours] + of_some))


def cautions_in(settings: Mapping[str, Any]) -> list[str]:
    return list(settings.get("cautions", ()))


def with_cautions(settings: Mapping[str, Any], cautions: Sequence[str]) -> dict[str, Any]:
    """The settings with these cautions last, in place of any that they had.

    The `_LAST_SETTINGS` come just before, so that programs find all other settings at their places.
    """
    others = {key: settings[key] for key in sorted(settings, key=_LAST_SETTINGS.__contains__) if key != "cautions"}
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


def _limits(fitted: Fitted, allowed: Allowed, weighted: Mask) -> list[tuple[Mask, str]]:
    if isinstance(allowed, AllowedAdditions):
        return []
    by_what = "conditions, suspects and verified labels" if isinstance(allowed, AllowedLabels) else "conditions"
    limits = [
        (allowed.eligible, f"the given {by_what} leave no training row eligible"),
        (weighted, "every eligible row has a weight of 0"),
    ]
    if isinstance(allowed, AllowedShifts):
        steps = sum(_steps(ends) for ends in allowed.deltas.values())
        limits.append((np.asarray(steps) > 0, "the delta is 0 in every eligible row"))
    if isinstance(allowed, AllowedLabels):
        has_budget = np.array([cap > 0 for cap in allowed.caps.values()] + [True])[allowed.group_of]
        limits.append((has_budget, "every eligible row is in a group whose budget comes to 0"))
        if allowed.delta is not None:
            limits.append((_steps(allowed.delta) > 0, "the delta is 0 in every eligible row"))
        if allowed.direction != "both":
            way, promotes = allowed.direction, allowed.direction == "promote"
            if isinstance(fitted.labels, Numbers):
                assert allowed.delta is not None, "resolve requires delta for amounts"
                limits.append((_steps(allowed.delta, way) > 0, f"the delta leaves no room to {way} an eligible row"))
            else:
                already = f"the direction is {way}, and every eligible row is {quote(fitted.labels.names[promotes])}"
                limits.append((fitted.labels.index != promotes, already))
    return limits


def _steps(ends: tuple[Numbers, Numbers], direction: str = "both") -> Floats:
    """The size of each row's largest step."""
    low, high = ends
    return np.asarray(np.maximum(-low.values * (direction != "promote"), high.values * (direction != "demote")))


def _on_sizes(fitted: Fitted, allowed: Allowed, weights: Floats) -> list[str]:
    """For errors that some row may have."""
    training, weighted, cautions = fitted.fit.training, weights > 0, []
    if isinstance(allowed, AllowedAdditions):
        return empty_question.on_added_weight(nearest_float(allowed.weight), weights[weighted])
    free = np.logical_and.reduce([passes for passes, _ in _limits(fitted, allowed, weighted)])
    if isinstance(allowed, AllowedShifts):
        for name, ends in allowed.deltas.items():
            values = training.design.values[training.merged.set_of[weighted], training.first_column[name]]
            largest = float(_steps(ends)[free].max())
            cautions += empty_question.on_delta(largest, values, f"the values of {quote(name)}")
    if isinstance(allowed, AllowedLabels):
        allowed = in_units(allowed)
        if allowed.rounded_away:
            groups = listing(allowed.rounded_away)
            cautions.append(f"Part of the question is empty: the group budget rounds down to 0 for {groups}.")
        if allowed.delta is not None and isinstance(fitted.labels, Numbers):
            largest = float(_steps(allowed.delta, allowed.direction)[free].max())
            cautions += empty_question.on_label_delta(largest, fitted.labels.values[weighted])
    return cautions


def _on_made_up_cells(answer: Answer) -> list[str]:
    """A feed that loses a column would otherwise give robust verdicts on people who do not exist."""
    question, fill = answer.question, answer.fitted.assumptions.fill
    names = question.difference.rows.made_up if isinstance(question.difference, Gap) else question.made_up
    return [
        f"{_SOME_CASES} {quote(name)}, which no training row lacks. They are decided as if it were the training "
        f"median, {value_text(fill.medians[name])}, and their verdicts hold for that value only."
        for name in names
        if fill
    ]


def _on_scale(answer: Answer) -> list[str]:
    """A threshold or a cut-off that may not mean what the user meant. An estimator's own is as it was meant."""
    fitted, question, classes = answer.fitted, answer.question, answer.fitted.classes
    if classes is None or answer.entry.several_classes or question.rule.kind != "threshold":
        return []
    estimator, value, limits = fitted.assumptions.estimator, question.rule.value, question.queries.limits
    if limits is not None:
        return empty_question.on_thresholds_as_cutoffs(limits.values)
    if question.cutoff is None:
        is_own = estimator is not None and estimator.threshold == value
        return [] if is_own else empty_question.on_threshold_as_cutoff(nearest_float(value), log_odds=fitted.log_odds)
    if classes.oriented or (estimator is not None and estimator.cutoff == question.cutoff):
        return []
    return empty_question.on_cutoff_class(float(question.cutoff), classes.index.mean(), *map(quote, classes.names))


def _on_rule(answer: Answer, weighted: Mask, *, any_fragile: bool) -> list[str]:
    fit, rule = answer.fitted.fit, answer.question.rule
    if rule.kind == "sign" or answer.entry.several_classes:
        return []
    training, own, amounts = fit.training, answer.question.queries.limits, answer.fitted.labels
    if rule.kind == "epsilon":
        assert isinstance(amounts, Numbers), "epsilon is for amounts"
        if (isinstance(rule, UnitRule) and rule.relative) or not len(answer.bounds):
            return []
        typical = nearest_float(rule.value) if own is None else float(np.median(own.values))
        return empty_question.on_epsilon(typical, amounts.values[weighted])
    if own is not None:
        return [] if any_fragile else empty_question.on_own_thresholds(own.values, answer.shown.score)
    value, labels = nearest_float(rule.value), training.labels.codes.values
    if not any_fragile and isinstance(fit, LogisticFit) and fit.enclosed is not None:
        log_odds = fit.enclosed.scores.mid[training.weights.values > 0]
        return empty_question.on_threshold(value, log_odds, answer.bounds.score, log_odds=True)
    if not any_fragile and isinstance(fit, KernelFit):
        means = fit.points.enclose_means(labels).mid
        scores = means - fit.system.penalties * fit.system.approx_solve(means[None])[0]
        scores = np.exp(scores) if answer.fitted.log_label else scores
        return empty_question.on_threshold(value, scores, answer.shown.score)
    if any_fragile or not isinstance(fit, RidgeFit) or fit.enclosure is None or not fit.enclosure.inverse.factored:
        return []
    moments = (fit.enclosure.weights * labels[training.merged.first]) @ fit.rows.values
    scores = fit.rows.values @ fit.enclosure.inverse.approx_solve(moments[None])[0]
    scores = np.exp(scores) if answer.fitted.log_label else scores
    return empty_question.on_threshold(value, scores[training.weights.values > 0], answer.shown.score)
