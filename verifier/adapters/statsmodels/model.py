"""The exact fit behind statsmodels results, put together with an encoder of raw rows and a check of agreement."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.discrete.discrete_model import Logit
from statsmodels.regression.linear_model import OLS, WLS

from verifier.adapters.agreement import LOOSE, STRICT, Agreement, size_of_amounts
from verifier.adapters.linear import LinearScorer
from verifier.adapters.review import EstimatorCheck, checked_flag, refuse_leaks
from verifier.adapters.statsmodels.design import DesignEncoder
from verifier.adapters.statsmodels.formula import FittedFormula
from verifier.api.assumptions import Assumptions, Estimator
from verifier.api.fitted import Fitted, coded
from verifier.api.model import checked_weights
from verifier.api.per_row import Rows
from verifier.core.arithmetic.numbers import Floats
from verifier.core.logistic.fit import LogisticFit
from verifier.core.queries import Queries
from verifier.core.ridge.fit import RidgeFit
from verifier.core.training import TrainingSet
from verifier.exceptions import InputError
from verifier.solvers import fit_of
from verifier.tables.classes import Classes, to_classes
from verifier.tables.text import count

_IN_PLACE_OF = {
    "GLM": "For the binomial family with its logit link fit a Logit, and for the Gaussian an OLS or a WLS.",
    "GLS": "If its sigma is diagonal, fit a WLS with the weights 1 / sigma.",
}


def adapt(results: Any, *, hold_fixed: bool, ids: object) -> Fitted:
    model, hold_fixed = _supported_model(results), checked_flag(hold_fixed)
    name, formula = type(model).__name__, FittedFormula.of(model)
    learned = list(formula.leaks()) if formula else []
    refuse_leaks(learned, hold_fixed)

    exog, endog = np.array(model.exog, dtype=np.float64), np.array(model.endog, dtype=np.float64)
    index, dropped = model.data.row_labels, list(getattr(model.data, "missing_row_idx", ()))
    if index is None:
        index = pd.RangeIndex(len(exog) + len(dropped)).delete(dropped)
    rows, encoder = Rows(len(exog), pd.Index(index, copy=True)), DesignEncoder.of(model, exog, formula)
    classes = _classes(endog) if name == "Logit" else None
    labels = coded(classes or rows.numbers(endog, "endog"))
    weights = checked_weights(np.array(model.weights, dtype=np.float64) if name == "WLS" else None, rows)
    cells, intercept = encoder.encode_columns(exog, "exog").numbers, encoder.constant is not None
    training = TrainingSet(encoder.others.features, cells, weights, labels, intercept=intercept, standardize=False)
    fit = fit_of("logistic" if classes else "ridge", training, Fraction(0), None)
    assert isinstance(fit, RidgeFit | LogisticFit), "these two families have these two fits"

    facts = Estimator(
        name,
        steps=formula.learning if formula else (),
        held_fixed=tuple(learned),
        has_class_weights=False,
        opposite_class=None,
        difference=0.0,
        formula=formula.facts() if formula else None,
    )
    first = np.argsort(np.arange(exog.shape[1]) != encoder.constant, kind="stable")
    theirs = np.array(results.params, dtype=np.float64)[first, None]
    is_single = np.float32 in (model.exog.dtype, np.asarray(results.params).dtype)
    agreement = Agreement(
        scorer=LinearScorer.against(fit, theirs, endog[:, None]),
        several_classes=False,
        label_scale=1.0 if classes else size_of_amounts(endog),
        rounding=float(np.finfo(np.float32 if is_single else np.float64).eps),
        tolerance=None,
        default_share=LOOSE if is_single or _optimizer(results) not in (None, "newton") else STRICT,
        log_odds=classes is not None,
    )
    queries, cause = Queries.of_rows(cells, intercept=intercept), _cause(results, is_single=is_single)
    check = EstimatorCheck(agreement, queries, fit.determines(queries), facts, cause, table="exog")
    notes = [f"statsmodels left out {count(len(dropped), 'row')} with a missing value."] * bool(dropped)
    return Fitted(fit, classes, encoder, rows, rows.ids(ids), tuple(notes), Assumptions(estimator=facts), check)


def _supported_model(results: Any) -> Any:
    if type(results) in (OLS, WLS, Logit):
        raise InputError(f"The {type(results).__name__} has not been fitted. Give what its .fit() returns.")
    model: Any = getattr(results, "model", None)
    if type(model) not in (OLS, WLS, Logit):
        name = type(results if model is None else model).__name__
        remedy = _IN_PLACE_OF.get(name, "A verdict on one of those says nothing about another kind of model.")
        raise InputError(f"{name} is not supported. Give the results of statsmodels' OLS, WLS or Logit. {remedy}")
    name, inner = type(model).__name__, getattr(results, "_results", results)
    if type(inner).__name__.startswith(("Regularized", "L1")) or getattr(inner, "regularized", False):
        raise InputError(
            f"The {name} comes from fit_regularized, and only the plain fit() is supported. For a ridge penalty, use "
            "verifier.fit with ridge=."
        )
    if getattr(inner, "constraints", None) is not None:
        raise InputError(f"The {name} was fitted under constraints, which no verdict covers. Give its plain fit().")
    if model.exog is None or model.endog is None:
        raise InputError(f"The {name} holds no training data, as after remove_data(). Fit it again.")
    if np.any(getattr(model, "offset", None)):
        raise InputError(f"The {name} has an offset, which no verdict covers. Fit it with the offset as a column.")
    if np.ndim(model.endog) != 1:
        raise InputError(
            f"The {name} was fitted on {np.shape(model.endog)[1]:,} columns of labels. Fit one at a time, and give "
            "true and false, or text, as 1 and 0."
        )
    return model


def _classes(endog: Floats) -> Classes:
    if (shares := (endog != 0) & (endog != 1)).any():
        row = int(shares.argmax())
        raise InputError(
            f"endog, row {row} (from 0): {endog[row]:g} is a share, and logistic regression is certified for two "
            "classes. Fit on one row a case, with 0 or 1."
        )
    return to_classes(endog.astype(np.int64), what="endog")


def _optimizer(results: Any) -> str | None:
    """None for least squares."""
    optimizer: str | None = getattr(results, "mle_settings", {}).get("optimizer")
    return optimizer


def _cause(results: Any, *, is_single: bool) -> str:
    """Of any difference from the exact fit, with its remedy and without the last full stop."""
    optimizer = _optimizer(results)
    if optimizer is not None and (optimizer != "newton" or not results.mle_retvals.get("converged", True)):
        return f"the optimizer {optimizer} stopped early. Fit again with method='newton' and maxiter=200"
    if is_single:
        return "statsmodels computed in float32. Fit again on float64"
    return (
        "the columns are nearly collinear or of very different sizes, or the data were changed after the fit. Centre "
        "and scale the columns, drop the redundant ones, and fit again"
    )
