"""Training labels that were checked by hand: they take their true value, and can no longer be wrong."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.api.assumptions import Verified
from verifier.api.model import Model, fitted_of
from verifier.api.per_row import id_texts
from verifier.core.arithmetic.numbers import Indices, Numbers
from verifier.exceptions import InputError
from verifier.tables.categories import value_key
from verifier.tables.classes import Classes, class_places
from verifier.tables.numbers import to_numbers
from verifier.tables.text import fold, quote

CONFIRMED = "confirmed"
"""Stands for a row's given label, unless a class has this name."""

Place = Callable[[int], str]


def with_verified(model: Model, labels: Mapping[Any, Any] | pd.Series[Any] | pd.DataFrame) -> Model:
    """The model after some training labels were checked. The one given is left as it is.

    A corrected label replaces the old one and the model is fitted again, so decisions may change. No verified label
    can be wrong under any `LabelErrors`. Budgets are not lowered by the errors found, and a percentage is still of
    all training rows.

    Args:
        labels: From training id to the true label, or to "confirmed"; or the frame of a `Recheck` with its
            `verified_label` column filled in. A missing value means that the row was not checked.
    """
    fitted = fitted_of(model)
    if isinstance(labels, pd.DataFrame):
        if not {"id", "verified_label"} <= set(labels.columns):
            raise InputError("The frame of verified labels needs the columns 'id' and 'verified_label'. Add them.")
        pairs = list(zip(labels["id"], labels["verified_label"], strict=True))
    elif isinstance(labels, Mapping | pd.Series):
        pairs = list(labels.items())
    else:
        raise InputError(f"labels is {quote(labels)}. Give a dict from training id to label, such as {{17: 'denied'}}.")
    if not all(pd.api.types.is_scalar(label) for _, label in pairs):
        raise InputError("A verified label holds several values. Give one label for each id.")
    pairs = [(name, label) for name, label in pairs if not pd.isna(label) and str(label).strip()]

    def place(entry: int) -> str:
        return f"The verified label of {quote(pairs[entry][0])}"

    rows = find_rows(
        id_texts(fitted.ids).tolist(), [str(name) for name, _ in pairs], lambda entry: "The verified labels"
    )
    return verify_rows(model, rows, [label for _, label in pairs], place)


def verify_rows(model: Model, rows: Indices, labels: Sequence[object], place: Place) -> Model:
    """For training rows by position. `place` says where an entry came from. A row may recur with the same label."""
    fitted = fitted_of(model)
    earlier, current = fitted.assumptions.verified, fitted.labels
    given = earlier.given if earlier else current
    mask = earlier.mask.copy() if earlier else np.zeros(fitted.rows.count, dtype=bool)
    found = _true_labels(current, rows, labels, place)
    values = exact_labels(current, as_fractions=found.dtype == object).copy()
    for entry, (row, label) in enumerate(zip(rows.tolist(), found, strict=True)):
        if mask[row] and values[row] != label:
            raise InputError(f"{place(entry)}: this row is already verified, with another label. Keep one of the two.")
        mask[row], values[row] = True, label
    updated: Classes | Numbers
    if isinstance(current, Classes):
        updated = replace(current, index=values)
    else:
        updated = to_numbers(values, "The verified labels")
    checked = fitted.refitted(labels=updated) if _differing(updated, current) else fitted
    return Model(checked.assuming(verified=Verified(mask, given, _differing(updated, given))))


def confirm_rows(model: Model, rows: Indices) -> Model:
    """The model with these rows verified to have the labels that they have."""
    fitted = fitted_of(model)
    earlier = fitted.assumptions.verified or Verified(np.zeros(fitted.rows.count, dtype=bool), fitted.labels, 0)
    mask = earlier.mask.copy()
    mask[rows] = True
    return Model(fitted.assuming(verified=replace(earlier, mask=mask)))


def is_confirmation(model_labels: Classes | Numbers, label: object) -> bool:
    is_class = isinstance(model_labels, Classes) and CONFIRMED in map(fold, model_labels.names)
    return isinstance(label, str) and fold(label) == CONFIRMED and not is_class


def _true_labels(current: Classes | Numbers, rows: Indices, labels: Sequence[object], place: Place) -> NDArray[Any]:
    """Places among the classes, or exact amounts."""
    stated = [entry for entry, label in enumerate(labels) if not is_confirmation(current, label)]
    if isinstance(current, Classes):
        places = current.index[rows]
        places[stated] = class_places(current, [labels[entry] for entry in stated], lambda at: place(stated[at]))
        return places
    amounts = [to_numbers([labels[entry]], place(entry)) for entry in stated]
    if current.fractions is None and all(amount.fractions is None for amount in amounts):
        floats = current.values[rows]
        floats[stated] = [amount.values[0] for amount in amounts]
        return floats
    fractions = current.as_fractions()[rows]
    fractions[stated] = [amount.as_fractions()[0] for amount in amounts]
    return fractions


def exact_labels(labels: Classes | Numbers, *, as_fractions: bool = False) -> NDArray[Any]:
    if isinstance(labels, Classes):
        return labels.index
    return labels.as_fractions() if as_fractions or labels.fractions is not None else labels.values


def _differing(first: Classes | Numbers, second: Classes | Numbers) -> int:
    exactly = object in (exact_labels(first).dtype, exact_labels(second).dtype)
    return int((exact_labels(first, as_fractions=exactly) != exact_labels(second, as_fractions=exactly)).sum())


def find_rows(ids: Sequence[str], names: Sequence[str], place: Place) -> Indices:
    """The training row with each id: as typed or, failing that, in another letter case or as 17.0 for 17."""
    known = pd.Series(ids, dtype=object)
    exact = _rows_by_key(known, set(names))
    strays = {value_key(name) for name in names if name not in exact}
    loose = _rows_by_key(known.map(value_key), strays) if strays else {}
    rows = []
    for entry, name in enumerate(names):
        found = exact.get(name) or loose.get(value_key(name), [])
        if not found:
            raise InputError(
                f"{place(entry)}: no training row in use has the id {quote(name)}. "
                f"The ids run from {quote(ids[0])} to {quote(ids[-1])}; check that no leading zero was lost."
            )
        if len(found) > 1:
            raise InputError(
                f"{place(entry)}: {len(found):,} training rows have the id {quote(name)}. Give each row its own id."
            )
        rows.append(found[0])
    return np.array(rows, dtype=np.int64)


def _rows_by_key(keys: pd.Series[Any], wanted: set[str]) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for row in np.flatnonzero(keys.isin(wanted)).tolist():
        rows.setdefault(keys.iat[row], []).append(row)
    return rows
