"""The exact fit behind a scikit-learn estimator, put together with an encoder of raw rows and a check of agreement."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.class_weight import compute_sample_weight

from verifier.adapters.review import checked_flag, refuse_leaks
from verifier.adapters.sklearn import kernel_ridge, leaks, logistic, preprocessing
from verifier.adapters.sklearn.diagnosis import Training
from verifier.adapters.sklearn.pipeline import PipelineParts
from verifier.adapters.sklearn.review import check_of
from verifier.api.assumptions import Assumptions, Estimator
from verifier.api.fitted import INTERCEPT, Fitted, coded
from verifier.api.model import checked_weights
from verifier.api.per_row import Rows
from verifier.core.arithmetic.exact import nearest_float
from verifier.core.arithmetic.numbers import Floats
from verifier.core.feature import Feature
from verifier.core.kernel_ridge.fit import KernelFit
from verifier.core.logistic.fit import LogisticFit
from verifier.core.queries import Queries
from verifier.core.ridge.fit import RidgeFit
from verifier.core.training import TrainingSet
from verifier.exceptions import InputError
from verifier.solvers import fit_of
from verifier.tables.categories import value_text
from verifier.tables.classes import Classes, to_classes
from verifier.tables.encoding import Encoded, Encoding
from verifier.tables.numbers import to_vector
from verifier.tables.settings import Setting, to_fraction
from verifier.tables.text import listing, quote


@dataclass(frozen=True)
class PipelineEncoder:
    """Raw rows go through the pipeline's own steps."""

    parts: PipelineParts
    numbers: Encoding

    def encode(self, data: object, *, what: str) -> Encoded:
        return self.numbers.encode(_design(self.parts, preprocessing.columns(self.parts, data, what)), what=what)


def adapt(
    estimator: object,
    X: object,
    y: object,
    *,
    sample_weight: object,
    positive: object,
    tolerance: Setting | None,
    hold_fixed: bool,
    ids: object,
    task: str | None,
) -> Fitted:
    hold_fixed = checked_flag(hold_fixed)
    limit = None if tolerance is None else nearest_float(to_fraction(tolerance, "The tolerance"))
    if limit is not None and limit < 0:
        raise InputError(f"The tolerance is {limit:g}. Give 0 or more.")
    parts = deepcopy(PipelineParts.of(estimator, y, task))  # the caller may go on to refit theirs
    kernel = kernel_ridge.kernel_of(parts.final) if parts.is_kernel else None
    learned = list(leaks.in_estimator(parts))
    refuse_leaks(learned, hold_fixed)

    made = preprocessing.training_columns(parts, X, y)
    rows = Rows.of(X, made.matrices[0].shape[0])
    rows.check(y, "y")
    if kernel and rows.count != len(parts.final.dual_coef_):
        raise InputError(
            f"X has {rows.count:,} rows, but the {parts.name} was fitted on {len(parts.final.dual_coef_):,}. "
            "Give exactly the rows that it was fitted on."
        )
    own_limit = parts.limit
    if positive is None and own_limit is not None and own_limit.label != parts.final.classes_[1]:
        positive = own_limit.label
    classes, given = _classes(parts, y, positive) if parts.classifies else None, _given_weights(sample_weight, rows)
    learned += [
        f"the column {quote(column)} of X holds the labels themselves"
        for column in leaks.copies_of_labels(X, y)
        if preprocessing.reads_column(parts, X, column)
    ]
    if classes and given is not None:
        learned += leaks.in_weights(given, classes.index)
    refuse_leaks(learned, hold_fixed)
    if classes is None and positive is not None:
        remedy = "Leave it out, or add task='classification'" if kernel else "Leave it out"
        raise InputError(f"A positive class ({quote(positive)}) is for classes, not amounts. {remedy}.")

    labels = coded(classes or rows.numbers(y, "y"))
    weights = checked_weights(_with_class_weights(parts, given, classes), rows)
    opposite = classes.names[1] if classes and classes.values[0] != _their_classes(parts)[0] else None
    targets = labels.codes.values[:, None]
    if classes and len(classes.values) > 2:  # one score for each class
        targets = np.where(classes.index[:, None] == np.arange(len(classes.values)), 1.0, -1.0)
    theirs = targets if opposite is None else -targets
    typed = theirs if kernel else parts.final.classes_[_places(parts, classes)] if classes else targets[:, 0]
    usual, *others = (Training(m, typed, given, theirs, weights.values, made.unrepeated) for m in made.matrices)
    # The first, unless the coefficients solve the other's normal equations far better.
    data = next((other for other in others if 10 * other.residual(parts) < usual.residual(parts)), usual)
    scaling = parts.intercept_scaling
    constant = [] if scaling is None else [INTERCEPT if scaling == 1 else f"{INTERCEPT} / {scaling:g}"]
    numbers = Encoding([Feature(name, None) for name in (*constant, *made.names)], by_name=False)
    cells = numbers.encode(_design(parts, data.matrix)).numbers
    intercept = not kernel and parts.final.fit_intercept and not constant
    training = TrainingSet(numbers.features, cells, weights, labels, intercept=bool(intercept), standardize=False)
    fit = fit_of(
        "kernel-ridge" if kernel else "logistic" if parts.is_logistic else "ridge", training, parts.penalty, kernel
    )
    assert isinstance(fit, RidgeFit | LogisticFit | KernelFit), "these families have these fits"
    facts = Estimator(
        parts.name,
        steps=tuple(title for title, _ in parts.steps),
        held_fixed=tuple(learned),
        has_class_weights=bool(getattr(parts.final, "class_weight", 0)),
        opposite_class=opposite,
        difference=0.0,
        intercept_scaling=scaling,
        weighs_classes=leaks.weighs_classes(parts.final),
        **(own_limit.for_class(classes.values[1]) if own_limit and classes else {}),
    )
    ties_positive = own_limit.label == classes.values[1] if own_limit and classes else opposite is not None
    queries = Queries.of_rows(cells, intercept=training.intercept)
    check = check_of(fit, queries, parts, data, facts, limit, ties_positive=ties_positive)
    encoder, notes = PipelineEncoder(parts, numbers), classes.notes if classes else ()
    return Fitted(fit, classes, encoder, rows, rows.ids(ids), notes, Assumptions(estimator=facts, kernel=kernel), check)


def _design(parts: PipelineParts, matrix: Any) -> Any:
    """The linear model's columns, after the constant one that a penalised intercept amounts to."""
    if parts.intercept_scaling is None:
        return matrix
    constant = np.full((matrix.shape[0], 1), parts.intercept_scaling)
    return sparse.hstack([constant, matrix], format="csr") if sparse.issparse(matrix) else np.hstack([constant, matrix])


def _classes(parts: PipelineParts, y: object, positive: object) -> Classes:
    """The estimator's own classes in its own order, which settles ties, unless `positive` names the first of two."""
    theirs, found = _their_classes(parts), to_classes(y, positive=positive)
    given = set(to_vector(y, "y").tolist())
    if given != set(theirs):
        raise InputError(
            f"y has the classes {listing(found.values)}, but the {parts.name} was fitted on {listing(theirs)}. "
            "Give exactly the labels that it was fitted on."
        )
    if len(found.values) < len(theirs):
        raise InputError(
            f"The {parts.name} took {listing(theirs)} for {len(theirs):,} classes, though some differ only in "
            "letter case or spaces. Use one spelling a class, and fit it again."
        )
    if positive is not None or list(found.values) == theirs:
        return found
    place = np.array([theirs.index(value) for value in found.values])
    return Classes(tuple(theirs), tuple(map(value_text, theirs)), place[found.index], False, ())


def _their_classes(parts: PipelineParts) -> list[Any]:
    return [] if parts.classes is None else list(parts.classes.tolist())


def _places(parts: PipelineParts, classes: Classes) -> NDArray[np.intp]:
    """Each row's class, as a position in the estimator's `classes_`."""
    theirs = _their_classes(parts)
    return np.array([theirs.index(value) for value in classes.values], dtype=np.intp)[classes.index]


def _given_weights(sample_weight: Any, rows: Rows) -> Floats | None:
    if sample_weight is None:
        return None
    each = [sample_weight] * rows.count if pd.api.types.is_number(sample_weight) else sample_weight
    return rows.numbers(each, "sample_weight").values


def _with_class_weights(parts: PipelineParts, given: Floats | None, classes: Classes | None) -> Floats | None:
    if classes is None or not getattr(parts.final, "class_weight", None):
        return given
    final, places = parts.final, _places(parts, classes)
    if parts.is_logistic:
        by_class = logistic.class_weights(final, final.classes_[places], given)[places]
    else:
        by_class = compute_sample_weight(final.class_weight, final.classes_[places])
    return np.asarray(by_class if given is None else given * by_class, dtype=np.float64)
