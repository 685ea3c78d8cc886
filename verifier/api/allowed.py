"""The error models as they apply to one fitted model: checked, with every default filled in, in exact numbers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from verifier.api.budget import Budget
from verifier.api.errors import ErrorModel, FeatureErrors, LabelErrors, MissingRows, SpuriousRows, delta_ends
from verifier.api.fitted import Fitted
from verifier.api.per_row import Rows
from verifier.api.units import on_logarithms
from verifier.core.arithmetic.numbers import Indices, Numbers, take
from verifier.core.errors import Allowed, AllowedAdditions, AllowedLabels, AllowedRemovals, AllowedShifts, Span
from verifier.core.feature import Feature
from verifier.exceptions import InputError
from verifier.tables.categories import distinct, merge, value_key
from verifier.tables.classes import Classes, class_position
from verifier.tables.encoding import find_column
from verifier.tables.numbers import row_place, to_vector
from verifier.tables.settings import setting_text, to_fraction
from verifier.tables.text import listing, quote, suggestion, tidy


def resolve(fitted: Fitted, stated: Sequence[ErrorModel]) -> tuple[Allowed, ...]:
    """One entry for each error model. No cell or row is left to two models of one kind."""
    resolved = tuple(_resolve(fitted, errors) for errors in stated)
    for first, second in combinations(resolved, 2):
        _require_apart(first, second)
    return resolved


def _resolve(fitted: Fitted, errors: ErrorModel) -> Allowed:
    if isinstance(errors, LabelErrors):
        return _labels(fitted, errors)
    budget = Budget.parse(errors.budget).rows(fitted.rows.count)
    if isinstance(errors, MissingRows):
        label, weight = _added_label(fitted.labels, errors.label), _added_weight(fitted, errors)
        return AllowedAdditions(budget, _domain(fitted, errors), label, weight)
    eligible = fitted.rows.mask(errors.where, "where")
    if isinstance(errors, SpuriousRows):
        return AllowedRemovals(budget, eligible)
    return AllowedShifts(budget, eligible, _deltas(fitted, errors))


def _labels(fitted: Fitted, errors: LabelErrors) -> AllowedLabels:
    rows, classes, verified = fitted.rows, fitted.classes, fitted.assumptions.verified
    if classes is None and errors.delta is None:
        raise InputError("Amounts need delta: how far a wrong label may be off, such as 1000 or (0, 10000).")
    if classes is not None and errors.delta is not None:
        raise InputError('delta is for amounts, and this model has classes. Fit with task="regression", or drop delta.')
    if classes is not None and errors.direction != "both" and len(classes.values) == 2 and not classes.oriented:
        raise InputError(
            f"The direction {errors.direction} depends on which of {listing(classes.names)} is positive. "
            "Name it with positive= (--positive)."
        )
    delta = None if errors.delta is None else delta_ends(errors.delta, rows, fitted.amounts)
    budget, eligible = Budget.parse(errors.budget).rows(rows.count), rows.mask(errors.where, "where")
    eligible = eligible & ~verified.mask if verified else eligible
    allowed = AllowedLabels(budget, eligible, errors.direction, delta, *_groups(errors, rows))
    return on_logarithms(allowed, fitted.amounts) if fitted.log_label else allowed


def _groups(errors: LabelErrors, rows: Rows) -> tuple[Indices, dict[str, int], tuple[str, ...]]:
    if not errors.group_budgets:
        return np.zeros(rows.count, dtype=np.int64), {}, ()
    rows.check(errors.groups, "groups")
    found = merge(*distinct(to_vector(errors.groups, "groups"), row_place("groups"), allow_blank=True), "groups")
    places = {value_key(value): place for place, value in enumerate(found.values)}
    sizes = np.bincount(found.index)
    group_of = np.full(len(sizes), len(errors.group_budgets))
    caps: dict[str, int] = {}
    rounded_away = []
    for name, budget in errors.group_budgets.items():
        place = places.get("" if pd.isna(name) is True else value_key(name))
        if place is None:
            raise InputError(f"No training row is in the group {quote(name)}. The groups are {listing(found.names)}.")
        if found.names[place] in caps:
            raise InputError(f"The group {quote(name)} has two budgets. Give it one.")
        group_of[place] = len(caps)
        parsed = Budget.parse(budget, f"The budget of {quote(name)}")
        caps[found.names[place]] = cap = parsed.rows(int(sizes[place]))
        if parsed.share and not cap:
            rounded_away.append(found.names[place])
    return group_of[found.index], caps, tuple(rounded_away)


def _require_apart(first: Allowed, second: Allowed) -> None:
    if isinstance(first, AllowedLabels) and isinstance(second, AllowedLabels):
        raise InputError(
            "There are two models of label errors. Join them in one: it takes a budget for each group, and a delta "
            "for each row."
        )
    if isinstance(first, AllowedRemovals) and isinstance(second, AllowedRemovals):
        subject = "Two models of spurious rows"
    elif isinstance(first, AllowedShifts) and isinstance(second, AllowedShifts):
        shared = [name for name in first.deltas if name in second.deltas]
        if not shared:
            return
        subject = f"Two models of errors in {quote(shared[0])}"
    else:
        return
    if (both := first.eligible & second.eligible).any():
        raise InputError(
            f"{subject} cover the same rows, {int(both.sum()):,} in all. Give each its own with where, or join them."
        )


def by_feature(fitted: Fitted, given: Mapping[Any, Any] | None) -> dict[Feature, Any]:
    """Columns of an array go by their position, or by the names x0, x1 and so on."""
    features = fitted.fit.training.features
    names, found = [feature.name for feature in features], {}
    for key, value in (given or {}).items():
        is_position = isinstance(key, int | np.integer) and str(key) not in names
        feature = features[find_column(names, f"x{key}" if is_position else tidy(str(key)), "The model")]
        if feature in found:
            raise InputError(f"The column {quote(feature.name)} is named twice. Name it once.")
        found[feature] = value
    return found


def _deltas(fitted: Fitted, errors: FeatureErrors) -> dict[str, tuple[Numbers, Numbers]]:
    deltas, training, formula = {}, fitted.fit.training, fitted.assumptions.formula
    for feature, delta in by_feature(fitted, errors.deltas).items():
        if formula and feature.name in formula.tied:
            raise InputError(
                f"The formula ties {quote(feature.name)} to a variable or to other columns, so it cannot be off by an "
                "amount of its own. Name a number that stands in the formula once, and as it is."
            )
        if feature.levels is not None:
            raise InputError(
                f"{quote(feature.name)} holds categories, which cannot be off by an amount. Name a number."
            )
        given = take(training.design, (training.merged.set_of, training.first_column[feature.name]))
        try:
            deltas[feature.name] = delta_ends(delta, fitted.rows, given)
        except InputError as error:
            message = str(error).replace("the given label", "the given value")
            raise InputError(f"The errors in {quote(feature.name)}: {message}") from None
    return deltas


def _domain(fitted: Fitted, errors: MissingRows) -> dict[str, Span | tuple[str, ...]]:
    if (formula := fitted.assumptions.formula) and formula.tied:
        raise InputError(
            f"A missing row could not give each column a value of its own, since the formula ties "
            f"{listing(formula.tied, 5)} to variables or to other columns. Use verifier.fit, which knows categories."
        )
    fixed, ranged = by_feature(fitted, errors.fixed), by_feature(fitted, errors.domain)
    starts = fitted.fit.training.first_column
    domain: dict[str, Span | tuple[str, ...]] = {}
    for feature in fitted.fit.training.features:
        title = f"The missing rows' {quote(feature.name)}"
        if feature in fixed and (feature in ranged or _is_list(fixed[feature])):
            raise InputError(f"{title} is fixed, and also has several values. Give one value in fixed, or use domain.")
        stated, given = feature in fixed or feature in ranged, fixed.get(feature, ranged.get(feature))
        if feature.levels is not None:
            domain[feature.name] = _levels(feature.levels, given, title) if stated else feature.levels
            continue
        column = take(fitted.fit.training.design, np.s_[:, starts[feature.name]])
        low, high = _range(given, title) if stated else _observed(column)
        exact = column.comparable
        is_flag = bool(((exact == 0) | (exact == 1)).all()) and {low, high} <= {0, 1}
        domain[feature.name] = Span(low, high, is_flag)
    return domain


def _is_list(given: object) -> bool:
    return isinstance(given, set | frozenset | list | tuple) or np.ndim(given) > 0  # type: ignore[arg-type]


def _levels(levels: tuple[str, ...], given: Any, title: str) -> tuple[str, ...]:
    known = {value_key(level): level for level in levels}
    wanted = list(given) if _is_list(given) else [given]
    for value in wanted:
        if value_key(value) not in known:
            raise InputError(
                f"{title} is {quote(value)}, a category never seen in training, for which the model has no column."
                f"{suggestion(str(value), levels)} Choose from {listing(levels)}."
            )
    if not wanted:
        raise InputError(f"{title} has no levels. Choose from {listing(levels)}.")
    keys = set(map(value_key, wanted))
    return tuple(level for key, level in known.items() if key in keys)


def _range(given: Any, title: str) -> tuple[Fraction, Fraction]:
    ends = list(given) if _is_list(given) else [given, given]
    if len(ends) != 2 or isinstance(given, set | frozenset):
        raise InputError(f"{title} is {quote(given)}. Give one number, or the low and the high end of a range.")
    low, high = (to_fraction(int(end) if isinstance(end, bool | np.bool_) else end, title) for end in ends)
    if low > high:
        raise InputError(f"{title} runs from {setting_text(low)} to {setting_text(high)}. Give the low end first.")
    return low, high


def _observed(column: Numbers) -> tuple[Fraction, Fraction]:
    exact = column.comparable
    return to_fraction(exact.min(), "A value"), to_fraction(exact.max(), "A value")


def _added_label(labels: Classes | Numbers, given: Any) -> Span:
    title = "The missing rows' label"
    if isinstance(labels, Numbers):
        return Span(*(_observed(labels) if given is None else _range(given, title)), ends_only=False)
    if given is None:
        return Span(Fraction(-1), Fraction(1), ends_only=True)
    try:
        code = Fraction(2 * class_position(given, list(labels.values), "y") - 1)
    except InputError:
        raise InputError(f"{title} is {quote(given)}. Name one of {listing(labels.names)}, or leave it out.") from None
    return Span(code, code, ends_only=True)


def _added_weight(fitted: Fitted, errors: MissingRows) -> Fraction:
    if errors.weight is None:
        if any(end != 1 for end in _observed(fitted.fit.training.weights)):
            raise InputError("The training rows have weights, so the missing rows need one too. Give their weight.")
        return Fraction(1)
    weight = to_fraction(errors.weight, "The missing rows' weight")
    if weight <= 0:
        raise InputError(f"The missing rows' weight is {setting_text(weight)}. Give more than 0.")
    return weight
