"""A fitted linear model, and the questions that can be asked of it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from verifier.api import saved
from verifier.api.answer import ask
from verifier.api.contrasts import Contrast, Gap, coefficient_places
from verifier.api.errors import Errors
from verifier.api.fitted import Fitted, coded, training_set
from verifier.api.joint import decision_code, require_joint
from verifier.api.kernels import checked_kernel, kernel_settings, refuse_settings
from verifier.api.own_table import own_table
from verifier.api.parity import Parity, checked_ratio, favourable_code
from verifier.api.per_row import Rows
from verifier.api.question import Question, Subject, checked_cutoff, checked_method, checked_rule
from verifier.api.result import Result
from verifier.api.together import Together
from verifier.api.units import log_labels, plain_limit, rule_in_units
from verifier.core.arithmetic.numbers import Numbers
from verifier.core.kernel_ridge.kernel import KernelName
from verifier.core.queries import Queries
from verifier.core.ridge.fixed_effects.feature import AbsorbedFeature
from verifier.core.rules import Rule
from verifier.core.solver import Arithmetic, Method, MethodName
from verifier.exceptions import InputError
from verifier.parallel import Progress, copied
from verifier.solvers import FAMILIES, Use, fit_of
from verifier.tables.classes import Classes, to_classes
from verifier.tables.encoding import Encoding
from verifier.tables.settings import Setting, setting_text, to_fraction
from verifier.tables.text import quote

if TYPE_CHECKING:
    from distributed import Client


Task = Literal["classification", "regression"]
Family = Literal["ridge", "logistic", "kernel-ridge"]


def fit(
    X: object,
    y: object,
    *,
    model: Family = "ridge",
    task: Task = "classification",
    ridge: Setting = 1,
    intercept: bool = True,
    standardize: bool = False,
    sample_weight: object = None,
    positive: object = None,
    categorical: Sequence[str] = (),
    ids: object = None,
    empty_cells: Literal["error", "fill"] = "error",
    log_label: bool = False,
    kernel: KernelName | None = None,
    gamma: Setting | None = None,
    degree: int | None = None,
    coef0: Setting | None = None,
    absorb: str | None = None,
) -> Model:
    """Fit ridge, logistic or kernel ridge regression, with the defaults of scikit-learn's estimators for them.

    Args:
        X: An array or a data frame. Text columns become one-hot, with every level kept.
        y: Classes, or amounts with `task="regression"`.
        model: "ridge", which is least squares at `ridge=0`; "logistic", for two classes; or "kernel-ridge".
        ridge: The penalty λ, which for logistic regression is 1/C. It must not have been tuned on these labels if the
            guarantee is to cover the tuning.
        intercept: Whether to fit an intercept, which is not penalised. Kernel ridge never has one.
        standardize: Whether to penalise each number column as if it were scaled to unit variance. A kernel then takes
            those columns centred and so scaled.
        sample_weight: A weight of 0 or more for each row.
        positive: Which of two classes is coded +1; by default the later in sorted order.
        categorical: Number columns to treat as categories.
        ids: What witnesses call the rows; by default a frame's index, or positions from 0.
        empty_cells: With "fill", a missing category is one of its own, and a missing number takes the training
            median and a flag, in X and in the decisions.
        log_label: For amounts, whether to fit their logarithm. Deltas, limits and predictions stay in their own units.
        kernel: For kernel ridge: "rbf" (the default), "laplacian" or "polynomial".
        gamma: The kernel's scale; by default 1 over the number of columns, each category counting as one.
        degree: Of the polynomial kernel (gamma·x·t + coef0)^degree; 3 by default.
        coef0: Its constant, 0 or more; 1 by default.
        absorb: For the ridge model, a column of X whose values get fixed effects: an intercept each, which is not
            penalised and takes no column. They stand in for the common intercept.

    Raises:
        InputError: With the place, the value and the remedy.
    """
    if not isinstance(model, str) or model not in FAMILIES:
        raise InputError(f"The model is {quote(model)}. Choose ridge, logistic or kernel-ridge.")
    if task not in ("classification", "regression"):
        raise InputError(f"The task is {quote(task)}. Choose classification or regression.")
    for name, flag in (("intercept", intercept), ("standardize", standardize), ("log_label", log_label)):
        if not isinstance(flag, bool | np.bool_):
            raise InputError(f"{name} is {quote(flag)}. Give True or False.")
    penalty = to_fraction(ridge, "The ridge penalty")
    if penalty < 0:
        unpenalised = "least squares" if model == "ridge" else "no penalty"
        raise InputError(f"The ridge penalty is {setting_text(penalty)}. Give 0 or more; 0 is {unpenalised}.")
    if empty_cells not in ("error", "fill"):
        raise InputError(f"empty_cells is {quote(empty_cells)}. Choose error or fill.")
    if absorb is not None and not isinstance(absorb, str):
        raise InputError(
            f"absorb is {quote(absorb)}. Name one column, such as 'firm' or, in an array, 'x0'. For further fixed "
            "effects, use categorical=."
        )
    encoding, encoded = Encoding.learn(X, categorical=categorical, absorb=absorb, fills=empty_cells == "fill")
    absorbed = next((each.name for each in encoding.features if isinstance(each, AbsorbedFeature)), None)
    used = None
    if model == "kernel-ridge":
        used, intercept = checked_kernel(kernel, gamma, degree, coef0, encoded.numbers.values.shape[1]), False
    else:
        refuse_settings("the model kernel-ridge", kernel=kernel, gamma=gamma, degree=degree, coef0=coef0)
    if not encoding.features and not intercept:
        raise InputError("The model has no columns and no intercept. Give a feature, or keep the intercept.")
    rows = Rows.of(X, len(encoded.numbers.values))
    rows.check(y, "y")
    if task == "regression" and positive is not None:
        raise InputError(f"A positive class ({quote(positive)}) is for classes, not amounts. Leave it out.")
    if log_label and task != "regression":
        raise InputError('log_label is for amounts. Add task="regression", or leave it out.')
    classes = to_classes(y, positive=positive) if task == "classification" else None
    if model == "logistic":
        _require_two_classes(classes)
    labels, weights = coded(classes or rows.numbers(y, "y")), checked_weights(sample_weight, rows)
    options = {"intercept": bool(intercept), "standardize": bool(standardize)}
    unlogged = labels.codes if log_label else None
    labels = log_labels(unlogged) if unlogged else labels
    training = training_set(encoding.features, encoded.numbers, weights, labels, encoded.absorbed, **options)
    notes = encoding.notes + (classes.notes if classes else ())
    fitted = Fitted(
        fit_of(model, training, penalty, used), classes, encoding, rows, rows.ids(ids), notes, unlogged=unlogged
    )
    return Model(fitted.assuming(kernel=used, fill=encoding.fill, absorbed=absorbed))


def load(path: str | os.PathLike[str], *, preprocess: saved.Preprocess | None = None) -> Model:
    """The model that `Model.save` or `verifier fit --save` wrote. No code in the file is run.

    Args:
        preprocess: For a model that was saved from a pipeline, what takes raw rows through its fitted steps, such as
            `pipeline[:-1].transform`.

    Raises:
        InputError: If the file is damaged, or is no saved model.
    """
    if preprocess is not None and not callable(preprocess):
        raise InputError(
            f"preprocess is a {type(preprocess).__name__}. Give a function, as in pipeline[:-1].transform."
        )
    return Model(saved.read(saved.checked_path(path, to_write=False), preprocess))


def _require_two_classes(classes: Classes | None) -> None:
    if classes is None:
        raise InputError("Logistic regression is for two classes, not amounts. For amounts, use the ridge model.")
    if len(classes.values) > 2:
        raise InputError(
            f"Logistic regression is certified for two classes, and the labels have {len(classes.values):,}. Fit one "
            "class against the rest, or use the ridge model."
        )


def checked_weights(given: object, rows: Rows) -> Numbers:
    if given is None:
        return Numbers(np.ones(rows.count))
    weights = rows.numbers(given, "sample_weight")
    if (negative := weights.values < 0).any():
        row = int(negative.argmax())
        raise InputError(f"sample_weight, row {row} (from 0): {weights.values[row]:g} is negative. Give 0 or more.")
    if not weights.values.any():
        raise InputError("Every weight is 0, so there is nothing to fit. Give some row a positive weight.")
    return weights


class Model:
    """A model together with its training data. Made by `fit`, `from_sklearn` or `from_statsmodels`.

    Attributes:
        family: "ridge", "logistic" or "kernel-ridge".
        kernel: For kernel ridge, its name, gamma, degree and coef0; otherwise None.
        task: "classification" or "regression".
        classes: The labels in order, the positive one last if there are two; None for amounts.
        ridge: The penalty, as a Fraction.
        intercept: Whether one intercept is fitted for all rows.
        absorb: The column whose values have an intercept each, or None.
        standardize: Whether number columns are penalised at unit variance.
        log_label: Whether the logarithm of the labels is fitted.
        coefficient_names: "(intercept)" if there is one, then names such as "age" and "race=Black".
        notes: What was merged while reading the data.
    """

    def __init__(self, fitted: Fitted) -> None:
        self._fitted, training = fitted, fitted.fit.training
        self.family, self.log_label = fitted.fit.family, fitted.log_label
        self.task: Task = "classification" if fitted.classes else "regression"
        self.classes = fitted.classes.values if fitted.classes else None
        self.ridge, self.intercept, self.standardize = fitted.fit.ridge, training.intercept, training.standardize
        self.coefficient_names, self.notes = fitted.coefficient_names, fitted.notes
        self.kernel = fitted.kernel and kernel_settings(fitted.kernel)
        self.absorb = fitted.assumptions.absorbed

    def __repr__(self) -> str:
        shape = f"{self._fitted.rows.count:,} rows, {len(self.coefficient_names):,} "
        shape += "columns" if self.kernel else "coefficients"
        kind = self.task if self.family == "ridge" else self.family
        return f"<Model: {kind}, {shape}, ridge {setting_text(self.ridge)}>"

    def save(self, path: str | os.PathLike[str], *, columns: object = None) -> None:
        """Write a file for `load` and the command line. It holds the training data, and appears whole or not at all.

        Args:
            path: A name that ends in .verifier.
            columns: A frame of further columns of the training rows, for conditions on the command line.
        """
        file, fitted = saved.checked_path(path, to_write=True), self._fitted
        saved.save(fitted if columns is None else replace(fitted, kept=own_table(fitted, file, columns)), file)

    def certify(
        self,
        X: object,
        errors: Errors,
        *,
        epsilon: Setting | ArrayLike | None = None,
        threshold: Setting | ArrayLike | None = None,
        cutoff: Setting | None = None,
        method: MethodName = "exact",
        arithmetic: Arithmetic = "auto",
        precision: int | None = None,
        ids: object = None,
        progress: Progress | None = None,
        client: Client | None = None,
    ) -> Result:
        """For each row of X: could the allowed errors change its decision, and how few would do it?

        Args:
            epsilon: For amounts: robust means that the prediction moves by at most this much. It may be a
                percentage of each prediction, such as "5%", or an array with one amount for each row of X.
            threshold: The decision is positive iff the score exceeds it. For two classes, coded −1 and +1, it
                defaults to 0. A logistic score is the log-odds. Amounts take either this or `epsilon`. It may be an
                array with one for each row of X.
            cutoff: For two classes, in place of `threshold`: the decision is positive iff its probability exceeds
                this, such as 0.08 or "8%". For ridge it is the threshold 2·cutoff − 1.
            method: "exact", or one of two that are faster for very many decisions. "verdicts" gives the same
                verdicts, but wider ranges and no count of errors. "box" proves fewer and refutes none.
            arithmetic: "auto" and "rational" are exact in verdict and count. "interval" is sound, but may say
                unknown. "float" has no guarantee.
            precision: With "interval", the bits of mpmath intervals in place of float64.
            ids: What to call the decisions; by default a frame's index, or positions from 0.
            progress: Called with the number of decisions finished, and their total.
            client: A Dask client, whose workers then share the decisions. For label errors only.
        """
        fitted, how = self._fitted, checked_method(method, arithmetic, precision)
        if threshold is None and cutoff is None:
            threshold, cutoff = fitted.own_limit
        plain_epsilon, plain_threshold = plain_limit(epsilon, "epsilon"), plain_limit(threshold, "threshold")
        chance = checked_cutoff(fitted.classes, plain_threshold, cutoff)
        rule, values = checked_rule(fitted.classes, plain_epsilon, plain_threshold, chance, log_odds=fitted.log_odds)
        encoded = fitted.encode(X)
        # Witnesses and certificates are made later, and the caller may have reused the array by then.
        own = replace(encoded.numbers, values=copied(encoded.numbers.values))
        queries = fitted.queries(replace(encoded, numbers=own))
        rows, limit = Rows.of(X, len(queries), "decisions"), threshold if epsilon is None else epsilon
        rule, queries = rule_in_units(rule, limit, queries, rows, logarithmic=fitted.log_label)
        question = Question(
            "decisions", queries, rows.ids(ids), rule, values, encoded.unseen, cutoff=chance, made_up=encoded.made_up
        )
        uses = [Use.OWN_LIMITS] * (queries.limits is not None) + [Use.THRESHOLD] * (threshold is not None)
        return Result(ask(fitted, question, errors, how, *uses, progress=progress, client=client))

    def together(
        self,
        X: object,
        errors: Errors,
        *,
        among: object = None,
        becomes: object = None,
        epsilon: Setting | ArrayLike | None = None,
        threshold: Setting | ArrayLike | None = None,
        cutoff: Setting | None = None,
        arithmetic: Arithmetic = "auto",
        precision: int | None = None,
        ids: object = None,
    ) -> Together:
        """The most decisions that one allowed set of label errors changes: a count that is attained, and a bound.

        Args:
            among: One true or false for each row of X; only the true ones are counted.
            becomes: Count only changes to this class or, for amounts, to "higher" or "lower".

        The other arguments are those of `certify`.
        """
        require_joint(self._fitted, errors, arithmetic)
        side = None if becomes is None else decision_code(self._fitted, becomes, "becomes= (--becomes)")
        rule: dict[str, Any] = {"epsilon": epsilon, "threshold": threshold, "cutoff": cutoff}
        singly = self.certify(X, errors, arithmetic=arithmetic, precision=precision, ids=ids, **rule)
        return Together(singly, Rows.of(X, len(singly), "decisions").mask(among, "among"), side)

    def parity(
        self,
        X: object,
        first: object,
        second: object,
        errors: Errors,
        *,
        ratio: Setting = 0.8,
        favourable: object = None,
        names: tuple[str, str] = ("first", "second"),
        epsilon: Setting | ArrayLike | None = None,
        threshold: Setting | ArrayLike | None = None,
        cutoff: Setting | None = None,
        arithmetic: Arithmetic = "auto",
        precision: int | None = None,
        ids: object = None,
    ) -> Parity:
        """Could label errors take the ratio of two groups' rates of the favourable decision across `ratio`?

        Args:
            first, second: One true or false for each row of X. The ratio is the first's rate over the second's.
            favourable: The class to count or, for amounts, "higher" or "lower" than the threshold. By default it is
                the positive class, if that was named or the labels are 0 and 1, and for amounts "higher".
            names: What to call the groups.

        The other arguments are those of `certify`. Amounts need a `threshold`, since `epsilon` makes no decision.
        """
        require_joint(self._fitted, errors, arithmetic)
        limit, favoured = checked_ratio(ratio), favourable_code(self._fitted, favourable, threshold)
        rule: dict[str, Any] = {"epsilon": epsilon, "threshold": threshold, "cutoff": cutoff}
        singly = self.certify(X, errors, arithmetic=arithmetic, precision=precision, ids=ids, **rule)
        rows = Rows.of(X, len(singly), "decisions")
        groups = rows.mask(first, "first"), rows.mask(second, "second")
        return Parity(singly, groups, names, favoured, limit, is_named=favourable is not None)

    def coefficients(
        self,
        errors: Errors,
        *,
        only: str | Sequence[str] | None = None,
        arithmetic: Arithmetic = "auto",
        precision: int | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """Each coefficient's exact range, and the fewest errors that change its sign. Reaching zero is a change.

        `only` has one or more of `coefficient_names`. No work is then done for the others.
        """
        names, method = self.coefficient_names, checked_method("exact", arithmetic, precision)
        places = coefficient_places(only, names)
        vectors = Numbers(np.equal.outer(places, np.arange(len(names))).astype(np.float64))
        return self._signs("coefficients", vectors, [names[place] for place in places], errors, method, progress)

    def contrast(
        self,
        first: str,
        second: str,
        errors: Errors,
        *,
        arithmetic: Arithmetic = "auto",
        precision: int | None = None,
    ) -> Result:
        """The exact range of one category's effect against another's, and the fewest errors that change its sign.

        `first` and `second` are among `coefficient_names`, such as "sex=female" and "sex=male". The difference is
        determined even where, at `ridge=0`, the two coefficients themselves are not.
        """
        names, method = self.coefficient_names, checked_method("exact", arithmetic, precision)
        contrast = Contrast.between(first, second, names)
        title = f"{names[contrast.plus]} minus {names[contrast.minus]}"
        return self._signs("contrast", contrast.vector(len(names)), [title], errors, method, difference=contrast)

    def gap(
        self,
        X: object,
        first: object,
        second: object,
        errors: Errors,
        *,
        names: tuple[str, str] = ("first", "second"),
        arithmetic: Arithmetic = "auto",
        precision: int | None = None,
    ) -> Result:
        """The exact range of the gap in mean score between two groups, and the fewest errors that change its sign.

        `first` and `second` have one true or false for each row of X, and `names` says what to call them. For the
        groups' rates of a decision, as in the four-fifths rule, see `parity`.
        """
        encoded, method = self._fitted.encode(X), checked_method("exact", arithmetic, precision)
        rows = Rows.of(X, len(encoded.numbers.values), "decisions")
        gap = Gap.between(encoded, rows.mask(first, "first"), rows.mask(second, "second"), names)
        title = f"mean of {names[0]} minus mean of {names[1]}"
        return self._signs("gap", gap.vector(intercept=self.intercept), [title], errors, method, difference=gap)

    def _signs(
        self,
        subject: Subject,
        vectors: Numbers,
        names: Sequence[str],
        errors: Errors,
        method: Method,
        progress: Progress | None = None,
        difference: Contrast | Gap | None = None,
    ) -> Result:
        """The range and the sign of x·θ for whole vectors x, the intercept's entry first."""
        queries = Queries.of_design(vectors, intercept=self.intercept)
        unseen = difference.rows.unseen if isinstance(difference, Gap) else {}
        reason, signs = {0: min(unseen.values())} if unseen else {}, ("negative", "zero", "positive")
        question = Question(subject, queries, pd.Index(names), Rule("sign"), signs, reason, difference)
        uses = [Use.SIGNS] + [Use.GAP] * (subject == "gap")
        return Result(ask(self._fitted, question, errors, method, *uses, progress=progress))


def fitted_of(model: object) -> Fitted:
    """The one way in for the rest of the package."""
    if not isinstance(model, Model):
        raise InputError(f"model is a {type(model).__name__}. Give one from verifier.fit or verifier.from_sklearn.")
    return model._fitted
