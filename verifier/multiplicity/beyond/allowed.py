"""The error models as they apply to one fitted model: checked, with every default filled in, in exact numbers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from verifier.arithmetic.exact import setting_text, to_fraction
from verifier.exceptions import InputError
from verifier.multiplicity.beyond.declared import ErrorModel, FeatureErrors, MissingRows, SpuriousRows
from verifier.multiplicity.budget import Budget
from verifier.multiplicity.label_errors import Allowed, LabelErrors, _ends
from verifier.multiplicity.method import Method
from verifier.multiplicity.queries import take
from verifier.multiplicity.rules import Rule
from verifier.multiplicity.system import Mask
from verifier.tables.categories import value_key
from verifier.tables.classes import Classes, _position
from verifier.tables.encoding import Feature, _find
from verifier.tables.numbers import Numbers
from verifier.tables.text import listing, quote, suggestion, tidy

if TYPE_CHECKING:
    from verifier.multiplicity.model import Model


@dataclass(frozen=True)
class Span:
    """The numbers from `low` to `high`; with `ends_only`, just those two."""

    low: Fraction
    high: Fraction
    ends_only: bool


@dataclass(frozen=True)
class AllowedShifts:
    budget: int
    eligible: Mask
    deltas: dict[str, tuple[Numbers, Numbers]]
    """For each feature, every training row's lowest and highest step."""


@dataclass(frozen=True)
class AllowedRemovals:
    budget: int
    eligible: Mask


@dataclass(frozen=True)
class AllowedAdditions:
    budget: int
    features: dict[str, Span | tuple[str, ...]]
    """Every feature of the model, in its order, with its numbers or its levels."""
    label: Span
    """Classes are coded −1 and +1."""
    weight: Fraction


AnyAllowed: TypeAlias = Allowed | AllowedShifts | AllowedRemovals | AllowedAdditions


def resolve(model: Model, declared: Sequence[ErrorModel]) -> tuple[AnyAllowed, ...]:
    """One entry for each error model. No cell or row is left to two models of one kind."""
    resolved = tuple(_resolve(model, errors) for errors in declared)
    for first, second in combinations(resolved, 2):
        _require_apart(first, second)
    return resolved


def first_columns(model: Model) -> dict[str, int]:
    """Where each feature's columns start in the design, in which the intercept comes first."""
    features = model._encoding.features
    starts = np.cumsum([int(model.intercept), *(len(feature.levels or [None]) for feature in features)])
    return dict(zip((feature.name for feature in features), starts.tolist(), strict=False))


def _resolve(model: Model, errors: ErrorModel) -> AnyAllowed:
    if isinstance(errors, LabelErrors):
        return model._plan(errors, Rule("sign"), Method()).allowed
    budget = Budget.parse(errors.budget).rows(model._rows.count)
    if isinstance(errors, MissingRows):
        label, weight = _added_label(model._labels, errors.label), _added_weight(model, errors)
        return AllowedAdditions(budget, _domain(model, errors), label, weight)
    eligible = model._rows.mask(errors.where, "where")
    if isinstance(errors, SpuriousRows):
        return AllowedRemovals(budget, eligible)
    return AllowedShifts(budget, eligible, _deltas(model, errors))


def _require_apart(first: AnyAllowed, second: AnyAllowed) -> None:
    if isinstance(first, Allowed) and isinstance(second, Allowed):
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


def _by_feature(model: Model, given: Mapping[Any, Any] | None) -> dict[Feature, Any]:
    """Columns of an array go by their position, or by the names x0, x1 and so on."""
    features = model._encoding.features
    names, found = [feature.name for feature in features], {}
    for key, value in (given or {}).items():
        is_position = isinstance(key, int | np.integer) and str(key) not in names
        feature = features[_find(names, f"x{key}" if is_position else tidy(str(key)), "The model")]
        if feature in found:
            raise InputError(f"The column {quote(feature.name)} is named twice. Name it once.")
        found[feature] = value
    return found


def _deltas(model: Model, errors: FeatureErrors) -> dict[str, tuple[Numbers, Numbers]]:
    deltas = {}
    for feature, delta in _by_feature(model, errors.deltas).items():
        if feature.levels is not None:
            raise InputError(
                f"{quote(feature.name)} holds categories, which cannot be off by an amount. Name a number."
            )
        try:
            low, high = _ends(delta)
            deltas[feature.name] = low.checked(model._rows, -1), high.checked(model._rows, 1)
        except InputError as error:
            message = str(error).replace("the given label", "the given value")
            raise InputError(f"The errors in {quote(feature.name)}: {message}") from None
    return deltas


def _domain(model: Model, errors: MissingRows) -> dict[str, Span | tuple[str, ...]]:
    fixed, ranged = _by_feature(model, errors.fixed), _by_feature(model, errors.domain)
    starts = first_columns(model)
    domain: dict[str, Span | tuple[str, ...]] = {}
    for feature in model._encoding.features:
        title = f"The missing rows' {quote(feature.name)}"
        if feature in fixed and (feature in ranged or _is_list(fixed[feature])):
            raise InputError(f"{title} is fixed, and also has several values. Give one value in fixed, or use domain.")
        stated, given = feature in fixed or feature in ranged, fixed.get(feature, ranged.get(feature))
        if feature.levels is not None:
            domain[feature.name] = _levels(feature.levels, given, title) if stated else feature.levels
            continue
        column = take(model._system.design, np.s_[:, starts[feature.name]])
        low, high = _range(given, title) if stated else _observed(column)
        exact = column.values if column.fractions is None else column.fractions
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
    exact = column.values if column.fractions is None else column.fractions
    return to_fraction(exact.min(), "A value"), to_fraction(exact.max(), "A value")


def _added_label(labels: Classes | Numbers, given: Any) -> Span:
    title = "The missing rows' label"
    if isinstance(labels, Numbers):
        return Span(*(_observed(labels) if given is None else _range(given, title)), ends_only=False)
    if given is None:
        return Span(Fraction(-1), Fraction(1), ends_only=True)
    try:
        code = Fraction(2 * _position(given, list(labels.values), "y") - 1)
    except InputError:
        raise InputError(f"{title} is {quote(given)}. Name one of {listing(labels.names)}, or leave it out.") from None
    return Span(code, code, ends_only=True)


def _added_weight(model: Model, errors: MissingRows) -> Fraction:
    if errors.weight is None:
        if any(end != 1 for end in _observed(model._system.weights)):
            raise InputError("The training rows have weights, so the missing rows need one too. Give their weight.")
        return Fraction(1)
    weight = to_fraction(errors.weight, "The missing rows' weight")
    if weight <= 0:
        raise InputError(f"The missing rows' weight is {setting_text(weight)}. Give more than 0.")
    return weight
