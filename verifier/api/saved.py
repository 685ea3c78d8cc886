"""A model as a file (docs/reference/model-format.md).

The file holds the training data and the options, and no coefficient: loading fits again, so that nothing in a file
can stand in for a proof.
"""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from flint import fmpq

from verifier.api.assumptions import Assumptions, Estimator, Formula, Verified
from verifier.api.fitted import Encoder, Fitted, coded, training_set
from verifier.api.kernels import checked_kernel, kernel_settings
from verifier.api.per_row import Rows, id_texts
from verifier.api.units import log_labels
from verifier.core.arithmetic.exact import nearest_float
from verifier.core.arithmetic.numbers import Indices, Numbers, take
from verifier.core.feature import Feature
from verifier.core.kernel_ridge.kernel import Kernel
from verifier.core.ridge.fixed_effects.feature import AbsorbedFeature
from verifier.core.ridge.fixed_effects.fit import GroupedTraining
from verifier.core.training import TrainingSet
from verifier.exceptions import InputError
from verifier.solvers import FAMILIES, fit_of
from verifier.tables import container
from verifier.tables.categories import value_key, value_text
from verifier.tables.classes import MAX_CLASSES, Classes
from verifier.tables.container import Arrays, Stored, need
from verifier.tables.encoding import MAX_CELLS, MAX_LEVELS, MAX_WIDTH, Encoded, Encoding
from verifier.tables.fill import Fill, flag_name
from verifier.tables.kept_table import KeptTable
from verifier.tables.settings import fraction_text
from verifier.tables.text import listing, quote
from verifier.version import __version__

NOTICE = "This file holds the training data. Protect it as you protect that data."

_FRACTION = re.compile(r"-?[0-9]{1,4000}(/[1-9][0-9]{0,3999})?")
_SCALARS = (str, int, float, bool)

Preprocess = Callable[[Any], Any]


@dataclass(frozen=True)
class Preprocessed:
    """Raw rows go through the user's own function. Without it they would be taken for the pipeline's output."""

    steps: tuple[str, ...]
    preprocess: Preprocess | None
    numbers: Encoder

    def encode(self, data: object, *, what: str) -> Encoded:
        if self.preprocess is None:
            raise InputError(
                f"The model was saved from a pipeline, and the file does not hold its steps ({listing(self.steps)}). "
                "Join them to it in Python: verifier.load(path, preprocess=pipeline[:-1].transform)."
            )
        return self.numbers.encode(self.preprocess(data), what=f"{what}, after preprocessing,")


@dataclass(frozen=True)
class AfterConstant:
    """The rows' columns, after the constant one that stands for a penalised intercept."""

    constant: float
    others: Encoding

    def encode(self, data: object, *, what: str) -> Encoded:
        found = self.others.encode(data, what=what)
        numbers = Numbers(np.insert(found.numbers.values, 0, self.constant, axis=1))
        if (given := found.numbers.fractions) is not None:
            numbers = Numbers(numbers.values, np.insert(given, 0, np.array(Fraction(repr(self.constant))), axis=1))
        return Encoded(numbers, found.unseen)


def checked_path(path: object, *, to_write: bool) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        raise InputError(f"The path is {quote(path)}. Give the name of a file that ends in {container.SUFFIX}.")
    found = Path(path).expanduser()
    if to_write and not container.is_saved_model(found):
        raise InputError(f"A saved model is known by its ending. End {quote(path)} with {container.SUFFIX}.")
    return found


def save(fitted: Fitted, path: Path) -> None:
    training, arrays, encoder = fitted.fit.training, Arrays(), fitted.encoder
    classes, assumptions = fitted.classes, fitted.assumptions
    given = training.features[assumptions.has_constant_column :]
    numbered = all(feature.name == f"x{place}" for place, feature in enumerate(given))
    document = {
        "notice": NOTICE,
        "written_by": __version__,
        "family": fitted.fit.family,
        "ridge": _fraction_text(fitted.fit.ridge),
        "intercept": training.intercept,
        "standardize": training.standardize,
        **({"log_label": True} if fitted.log_label else {}),
        **({"kernel": kernel_settings(fitted.kernel)} if fitted.kernel else {}),
        **({} if assumptions.absorbed is None else {"absorbed": assumptions.absorbed}),
        "rows": len(training),
        "by_name": encoder.by_name if isinstance(encoder, Encoding) else not numbered,
        "features": [
            {"name": feature.name, "levels": feature.levels, "cells": _cells(cells, arrays)}
            for feature, cells in feature_columns(training)
        ],
        "classes": classes and _classes_document(classes),
        "labels": _cells(_label_cells(fitted.labels), arrays),
        "weights": _cells(take(training.weights, training.merged.set_of), arrays),
        "ids": _index_document(fitted.ids),
        "index": None if fitted.rows.index is None else _index_document(fitted.rows.index.to_flat_index()),
        "notes": fitted.notes,
        "tuned_ridge": None if assumptions.tuned_ridge is None else _fraction_text(assumptions.tuned_ridge),
        "verified": assumptions.verified and _verified_document(assumptions.verified, arrays),
        "estimator": assumptions.estimator and _estimator_document(assumptions.estimator),
        "fill": assumptions.fill and asdict(assumptions.fill),
        "kept": fitted.kept and fitted.kept.document(arrays),
    }
    container.write(path, document, arrays)


def feature_columns(training: TrainingSet) -> Iterator[tuple[Feature, Any]]:
    """Each feature with every row's number, or its place among the levels."""
    for feature in training.features:
        start, rows = training.first_column[feature.name], training.merged.set_of
        if feature.levels is None:
            yield feature, take(training.design, np.s_[rows, start])
        elif isinstance(training, GroupedTraining) and feature is training.absorbed:
            yield feature, training.level_of
        else:
            yield feature, training.design.values[:, start : start + len(feature.levels)].argmax(axis=1)[rows]


def _label_cells(labels: Classes | Numbers) -> Any:
    return labels.index if isinstance(labels, Classes) else labels


def _cells(cells: Any, arrays: Arrays) -> Any:
    if not isinstance(cells, Numbers):
        return arrays.add(cells, "<u4")
    if cells.fractions is None:
        return {"floats": arrays.add(cells.values, "<f8"), "fractions": None}
    return {"floats": None, "fractions": list(map(_fraction_text, cells.fractions))}


def _fraction_text(value: Fraction) -> str:
    if not _FRACTION.fullmatch(text := fraction_text(value)):
        raise InputError("The model has a fraction of more than 4,000 digits, the limit for a saved one. Round it.")
    return text


def _classes_document(classes: Classes) -> dict[str, Any]:
    values = [value if type(value) in _SCALARS else value_text(value) for value in classes.values]
    return {"values": values, "oriented": classes.oriented}


def _index_document(index: pd.Index[Any]) -> Any:
    if index.equals(pd.RangeIndex(len(index))):
        return "positions"
    is_whole = pd.api.types.is_integer_dtype(index) and not index.hasnans
    return index.tolist() if is_whole else [text if isinstance(text, str) else None for text in id_texts(index)]


def _verified_document(verified: Verified, arrays: Arrays) -> dict[str, Any]:
    return {"mask": arrays.add(verified.mask, "u1"), "given": _cells(_label_cells(verified.given), arrays)}


def read(path: Path, preprocess: Preprocess | None = None) -> Fitted:
    with container.opened(path) as top:
        has_log, has_kernel = "log_label" in top.of(dict), "kernel" in top.of(dict)
        absorbed = top["absorbed"].of(str) if "absorbed" in top.of(dict) else None
        top.fields(
            *("notice", "written_by", "family", "ridge", "intercept", "standardize", "rows", "by_name", "features"),
            *("classes", "labels", "weights", "ids", "index", "notes", "tuned_ridge", "verified", "estimator"),
            *(
                "fill",
                "kept",
                *["log_label"] * has_log,
                *["kernel"] * has_kernel,
                *["absorbed"] * (absorbed is not None),
            ),
        )
        family, rows, ridge = top["family"].of(str), top["rows"].of(int), _fraction(top["ridge"].of(str))
        if family not in FAMILIES:
            raise InputError(f"{path} holds a model of the family {quote(family)}, unknown here. Upgrade verifier.")
        need(rows > 0 and ridge >= 0, "its number of rows or its penalty is out of range")
        labels, weights = _labels(top["labels"], top["classes"], rows), _numbers(top["weights"], rows)
        need((weights.comparable >= 0).all() and weights.values.any(), "a weight is negative, or all are 0")
        need(family != "logistic" or (isinstance(labels, Classes) and len(labels.values) == 2), "it needs two classes")
        unlogged = labels if has_log and top["log_label"].of(bool) and isinstance(labels, Numbers) else None
        need(unlogged is None or (unlogged.comparable > 0).all(), "a label has no logarithm")
        features, cells, level_of = _design(top["features"], rows, absorbed)
        options = {"intercept": top["intercept"].of(bool), "standardize": top["standardize"].of(bool)}
        need(features or options["intercept"], "it has no columns")
        need(has_kernel == (family == "kernel-ridge"), "its kernel does not fit its family")
        need(not (has_kernel and options["intercept"]), "it has a kernel and an intercept")
        has_own_intercepts = (
            level_of is not None and family == "ridge" and not (options["intercept"] or top["estimator"])
        )
        need(absorbed is None or has_own_intercepts, "its absorbed feature does not fit its model")
        assumptions = Assumptions(
            absorbed=absorbed,
            kernel=_kernel(top["kernel"], cells.values.shape[1]) if has_kernel else None,
            tuned_ridge=_fraction(top["tuned_ridge"].of(str)) if top["tuned_ridge"] else None,
            verified=_verified(top["verified"], top["classes"], labels) if top["verified"] else None,
            estimator=_estimator(top["estimator"]) if top["estimator"] else None,
            fill=_fill(top["fill"], features) if top["fill"] else None,
            is_detached=bool(top["estimator"]),
        )
        if assumptions.has_constant_column:
            need(features and features[0].levels is None and not assumptions.fill, "it lacks its constant column")
        index, ids = _index(top["index"], rows) if top["index"] else None, _index(top["ids"], rows)
        kept = KeptTable.read(top["kept"], path) if top["kept"] else None
        encoder = _encoder(features, assumptions, preprocess, by_name=top["by_name"].of(bool))
        notes = top["notes"].texts()
    codes = log_labels(unlogged) if unlogged else coded(labels)
    training = training_set(features, cells, weights, codes, level_of, **options)
    fit = fit_of(family, training, ridge, assumptions.kernel)
    classes = labels if isinstance(labels, Classes) else None
    return Fitted(fit, classes, encoder, Rows(rows, index), ids, notes, assumptions, kept=kept, unlogged=unlogged)


def _encoder(
    features: list[Feature], assumptions: Assumptions, preprocess: Preprocess | None, *, by_name: bool
) -> Encoder:
    estimator = assumptions.estimator
    if assumptions.formula:  # its columns are named by their code, so a raw variable is never taken for one
        columns = Encoding(features)
        return columns if preprocess is None else Preprocessed((), preprocess, columns)
    steps, constant = (estimator.steps, estimator.intercept_scaling) if estimator else ((), None)
    given = Encoding(features[assumptions.has_constant_column :], by_name=by_name and not steps, fill=assumptions.fill)
    encoder: Encoder = given if constant is None else AfterConstant(constant, given)
    if steps:
        return Preprocessed(steps, preprocess, encoder)
    if preprocess is not None:
        raise InputError(
            "preprocess is for a model that was saved from a pipeline, and this one was not. Leave it out."
        )
    return encoder


def _kernel(stored: Stored, columns: int) -> Kernel:
    stored.fields("name", "gamma", "degree", "coef0")
    given = stored["name"].of(str), stored["gamma"].of(str), stored["degree"].maybe(int), stored["coef0"].maybe(str)
    kernel = None
    with suppress(InputError):
        kernel = checked_kernel(*given, columns)
    need(kernel and tuple(kernel_settings(kernel).values()) == given, "its kernel is not one that can be fitted")
    assert kernel is not None
    return kernel


def _fraction(text: str) -> Fraction:
    need(_FRACTION.fullmatch(text), "a fraction is malformed")
    exact = fmpq(text)
    value = Fraction(int(exact.p), int(exact.q))
    need(math.isfinite(nearest_float(value)), "a number is too large")
    return value


def _numbers(stored: Stored, rows: int) -> Numbers:
    if not stored.fields("floats", "fractions")["fractions"]:
        values = stored["floats"].array("<f8", rows)
        need(np.isfinite(values).all(), "a number is not finite")
        return Numbers(values)
    exact = np.array([_fraction(text) for text in stored["fractions"].list_of(str, length=rows)], dtype=object)
    values = np.array([nearest_float(value) for value in exact])
    need(((values == 0) == (exact == 0)).all(), "a number is too small")
    return Numbers(values, exact)


def _design(stored: Stored, rows: int, absorbed: str | None) -> tuple[list[Feature], Numbers, Indices | None]:
    """The last is each row's level of the `absorbed` feature."""
    listed = [each.fields("name", "levels", "cells") for each in stored.each(MAX_WIDTH)]
    features = [Feature(each["name"].of(str), each["levels"].texts() if each["levels"] else None) for each in listed]
    need(len({feature.name for feature in features}) == len(features), "two features have one name")
    features = [AbsorbedFeature(each.name, each.levels) if each.name == absorbed else each for each in features]
    for name, levels in ((feature.name, feature.levels) for feature in features if feature.levels is not None):
        need(0 < len(levels) <= (rows if name == absorbed else MAX_LEVELS), "a feature has too many levels, or none")
        need(len(set(map(value_key, levels))) == len(levels), "a level is listed twice")
    need(all(each.levels for each in features if each.name == absorbed), "its absorbed feature has no levels")
    widths = [len(feature.columns) for feature in features]
    need(sum(widths) <= MAX_WIDTH and rows * sum(widths) <= MAX_CELLS, "it is larger than a model may be")
    columns = [
        _numbers(each["cells"], rows) if feature.levels is None else each["cells"].places(rows, len(feature.levels))
        for each, feature in zip(listed, features, strict=True)
    ]
    values, starts = np.zeros((rows, sum(widths))), np.cumsum([0, *widths]).tolist()
    exact, level_of = {}, None
    for start, column, feature in zip(starts, columns, features, strict=False):
        if not isinstance(column, Numbers):
            if feature.name == absorbed:
                level_of = column.astype(np.int64)
            else:
                values[np.arange(rows), start + column] = 1
            continue
        values[:, start] = column.values
        if column.fractions is not None:
            exact[start] = column.fractions
    fractions = Numbers(values).as_fractions() if exact else None
    for start, column_fractions in exact.items():
        assert fractions is not None
        fractions[:, start] = column_fractions
    return features, Numbers(values, fractions), level_of


def _labels(stored: Stored, classes: Stored, rows: int) -> Classes | Numbers:
    if not classes:
        return _numbers(stored, rows)
    values = tuple(classes.fields("values", "oriented")["values"].list_of(*_SCALARS))
    need(2 <= len(values) <= MAX_CLASSES, "it has too few classes, or too many")
    need(all(math.isfinite(value) for value in values if isinstance(value, float)), "a class is not finite")
    need(len(set(map(value_key, values))) == len(values), "a class is listed twice")
    places = stored.places(rows, len(values))
    return Classes(values, tuple(map(value_text, values)), places, classes["oriented"].of(bool), ())


def _index(stored: Stored, rows: int) -> pd.Index[Any]:
    if stored.is_text("positions"):
        return pd.RangeIndex(rows)
    index: pd.Index[Any] = pd.Index(stored.list_of(int, str, type(None), length=rows))
    return index


def _verified(stored: Stored, classes: Stored, labels: Classes | Numbers) -> Verified:
    now = coded(labels).codes
    mask = stored.fields("mask", "given")["mask"].mask(len(now.values))
    given = _labels(stored["given"], classes, len(mask))
    before = coded(given).codes
    is_exact = now.fractions is not None or before.fractions is not None
    corrected = now.as_fractions() != before.as_fractions() if is_exact else now.values != before.values
    need(mask[corrected].all(), "a label is corrected but not verified")
    return Verified(mask, given, int(corrected.sum()))


def _estimator_document(estimator: Estimator) -> dict[str, Any]:
    facts = asdict(estimator) | {"difference": None, "cause": None}
    if estimator.formula is None:
        del facts["formula"]
    return {name: _fraction_text(fact) if isinstance(fact, Fraction) else fact for name, fact in facts.items()}


def _estimator(stored: Stored) -> Estimator:
    has_formula = "formula" in stored.of(dict)
    stored.fields(*(field.name for field in fields(Estimator) if has_formula or field.name != "formula"))
    threshold, cutoff = (_fraction(stored[name].of(str)) if stored[name] else None for name in ("threshold", "cutoff"))
    need(cutoff is None or (threshold is None and 0 <= cutoff <= 1), "its cut-off is wrong")
    return Estimator(
        name=stored["name"].of(str),
        steps=stored["steps"].texts(),
        held_fixed=stored["held_fixed"].texts(),
        has_class_weights=stored["has_class_weights"].of(bool),
        opposite_class=stored["opposite_class"].maybe(str),
        difference=None,
        threshold=threshold,
        cutoff=cutoff,
        intercept_scaling=stored["intercept_scaling"].maybe(float),
        weighs_classes=stored["weighs_classes"].of(bool),
        formula=_formula(stored["formula"]) if has_formula else None,
    )


def _formula(stored: Stored) -> Formula:
    stored.fields("text", "label", "tied")
    return Formula(stored["text"].of(str), stored["label"].maybe(str), stored["tied"].texts())


def _fill(stored: Stored, features: list[Feature]) -> Fill:
    fill = Fill(stored.fields("blanks", "medians")["blanks"].dict_of(int), stored["medians"].dict_of(float))
    need(set(fill.medians) <= set(fill.blanks) and all(map(math.isfinite, fill.medians.values())), "a median is wrong")
    made = []
    for name, blanks in fill.blanks.items():
        made += [(name, name in fill.medians)] + [(flag_name(name), True)] * bool(blanks and name in fill.medians)
    need(made == [(feature.name, feature.levels is None) for feature in features], "its fill does not fit its features")
    return fill
