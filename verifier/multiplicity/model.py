"""A fitted linear model, and the questions that can be asked of it."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd

from verifier.arithmetic.exact import Setting, setting_text, to_fraction
from verifier.exceptions import InputError
from verifier.multiplicity.cluster import run_on_cluster
from verifier.multiplicity.contrasts import Contrast, Gap
from verifier.multiplicity.distinct import exact_keys
from verifier.multiplicity.label_errors import Allowed, LabelErrors
from verifier.multiplicity.method import Arithmetic, Method, MethodName
from verifier.multiplicity.outcome import Outcome
from verifier.multiplicity.per_row import Rows
from verifier.multiplicity.plan import Plan, Progress
from verifier.multiplicity.queries import Queries, take
from verifier.multiplicity.result import Request, Result, Subject
from verifier.multiplicity.rules import Rule
from verifier.multiplicity.settings import describe, notes_on
from verifier.multiplicity.system import System
from verifier.tables.classes import Classes, to_classes
from verifier.tables.encoding import Encoded, Encoding
from verifier.tables.numbers import Numbers
from verifier.tables.text import quote

if TYPE_CHECKING:
    from distributed import Client

    from verifier.multiplicity.beyond.declared import Errors
    from verifier.multiplicity.planning.verified import Verified

Task = Literal["classification", "regression"]

INTERCEPT = "(intercept)"


def fit(
    X: object,
    y: object,
    *,
    task: Task = "classification",
    ridge: Setting = 1,
    intercept: bool = True,
    standardize: bool = False,
    sample_weight: object = None,
    positive: object = None,
    categorical: Sequence[str] = (),
    ids: object = None,
) -> Model:
    """Fit ridge regression, or least squares at `ridge=0`. The defaults are those of scikit-learn's `Ridge`.

    Args:
        X: An array or a data frame. Text columns become one-hot, with every level kept.
        y: Classes, or amounts with `task="regression"`.
        ridge: The penalty λ. It must not have been tuned on these labels if the guarantee is to cover the tuning.
        intercept: Whether to fit an intercept, which is not penalised.
        standardize: Whether to penalise each number column as if it were scaled to unit variance.
        sample_weight: A weight of 0 or more for each row.
        positive: Which of two classes is coded +1; by default the later in sorted order.
        categorical: Number columns to treat as categories.
        ids: What witnesses call the rows; by default a frame's index, or positions from 0.

    Raises:
        InputError: With the place, the value and the remedy.
    """
    if task not in ("classification", "regression"):
        raise InputError(f"The task is {quote(task)}. Choose classification or regression.")
    for name, flag in (("intercept", intercept), ("standardize", standardize)):
        if not isinstance(flag, bool | np.bool_):
            raise InputError(f"{name} is {quote(flag)}. Give True or False.")
    penalty = to_fraction(ridge, "The ridge penalty")
    if penalty < 0:
        raise InputError(f"The ridge penalty is {setting_text(penalty)}. Give 0 or more; 0 is least squares.")
    encoding, encoded = Encoding.learn(X, categorical=categorical)
    if not encoding.names and not intercept:
        raise InputError("The model has no columns and no intercept. Give a feature, or keep the intercept.")
    rows = Rows.of(X, len(encoded.numbers.values))
    rows.check(y, "y")
    labels: Classes | Numbers
    if task == "classification":
        labels = to_classes(y, positive=positive)
        label_keys = labels.index.astype(np.float64)
    elif positive is not None:
        raise InputError(f"A positive class ({quote(positive)}) is for classes, not amounts. Leave it out.")
    else:
        labels = take(rows.numbers(y, "y"), np.arange(rows.count))
        label_keys = exact_keys(labels)
    weights, scaled = _weights(sample_weight, rows), encoding.is_number & bool(standardize)
    system = System(encoded.numbers, weights, label_keys, penalty, bool(intercept), scaled)
    return Model(system, labels, encoding, rows, rows.ids(ids), standardize=bool(standardize))


def _weights(given: object, rows: Rows) -> Numbers:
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
    """A linear model together with its training data. Made by `fit`.

    Attributes:
        task: "classification" or "regression".
        classes: The labels in order, the positive one last if there are two; None for amounts.
        ridge: The penalty, as a Fraction.
        intercept: Whether an intercept is fitted.
        standardize: Whether number columns are penalised at unit variance.
        coefficient_names: "(intercept)" if there is one, then names such as "age" and "race=Black".
        notes: What was merged while reading the data.
    """

    # Set by `with_verified` and `tune`, on the copies that they return.
    _verified: Verified | None = None
    _tuning_assumptions: tuple[str, ...] = ()

    def __init__(
        self,
        system: System,
        labels: Classes | Numbers,
        encoding: Encoding,
        rows: Rows,
        ids: pd.Index[Any],
        *,
        standardize: bool,
    ) -> None:
        self._system, self._labels, self._encoding, self._rows, self._ids = system, labels, encoding, rows, ids
        self._classes = labels if isinstance(labels, Classes) else None
        self.task: Task = "classification" if self._classes else "regression"
        self.classes = self._classes.values if self._classes else None
        self.ridge: Fraction = system.ridge
        self.intercept, self.standardize = system.intercept, standardize
        self.coefficient_names = (INTERCEPT,) * system.intercept + encoding.names
        self.notes = encoding.notes + (self._classes.notes if self._classes else ())

    def __repr__(self) -> str:
        shape = f"{self._rows.count:,} rows, {len(self.coefficient_names):,} coefficients"
        return f"<Model: {self.task}, {shape}, ridge {setting_text(self.ridge)}>"

    def certify(
        self,
        X: object,
        errors: Errors,
        *,
        epsilon: Setting | None = None,
        threshold: Setting | None = None,
        method: MethodName = "exact",
        arithmetic: Arithmetic = "auto",
        precision: int | None = None,
        ids: object = None,
        progress: Progress | None = None,
        client: Client | None = None,
    ) -> Result:
        """For each row of X: could the allowed errors change its decision, and how few would do it?

        Args:
            epsilon: For amounts: robust means that the score moves by at most this much.
            threshold: The decision is positive iff the score exceeds it. For two classes, coded −1 and +1, it
                defaults to 0. Amounts take either this or `epsilon`.
            method: "exact", or "box", which is faster for very many decisions but proves fewer and refutes none.
            arithmetic: "auto" and "rational" are exact in verdict and count. "interval" is sound, but may say
                unknown. "float" has no guarantee.
            precision: With "interval", the bits of mpmath intervals in place of float64.
            ids: What to call the decisions; by default a frame's index, or positions from 0.
            progress: Called with the number of decisions finished, and their total.
            client: A Dask client, whose workers then share the decisions. For label errors only.
        """
        if not isinstance(errors, LabelErrors):
            from verifier.multiplicity.beyond.entry import answer

            if client is not None:
                raise InputError("A cluster runs label errors only. Leave out client= (--scheduler), or the others.")
            options: dict[str, Any] = {"method": method, "arithmetic": arithmetic, "precision": precision}
            ask = partial(self.certify, X, epsilon=epsilon, threshold=threshold, ids=ids, **options)
            return answer(self, errors, ask, Method(method, arithmetic, precision), progress)
        rule, values = self._rule(epsilon, threshold)
        plan = self._plan(errors, rule, Method(method, arithmetic, precision))
        encoded = self._encode(X)
        # Witnesses and certificates are made later, and the caller may have reused the array by then.
        own = replace(encoded.numbers, values=encoded.numbers.values.copy())
        queries = Queries.of_rows(own, intercept=self.intercept)
        names = Rows.of(X, len(queries), "decisions").ids(ids)
        request = Request(self, errors, plan, "decisions", queries, names, values, encoded.unseen)
        return self._answer(request, progress, client)

    def coefficients(
        self,
        errors: Errors,
        *,
        arithmetic: Arithmetic = "auto",
        precision: int | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """Each coefficient's exact range, and the fewest errors that change its sign. Reaching zero is a change."""
        vectors, method = Numbers(np.eye(self._system.width)), Method("exact", arithmetic, precision)
        return self._signs("coefficients", vectors, self.coefficient_names, errors, method, progress)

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
        names, method = self.coefficient_names, Method("exact", arithmetic, precision)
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

        `first` and `second` have one true or false for each row of X, and `names` says what to call them.
        """
        encoded, method = self._encode(X), Method("exact", arithmetic, precision)
        rows = Rows.of(X, len(encoded.numbers.values), "decisions")
        gap = Gap.between(encoded, rows.mask(first, "first"), rows.mask(second, "second"))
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
        if not isinstance(errors, LabelErrors):
            from verifier.multiplicity.beyond.entry import answer

            ask = partial(self._signs, subject, vectors, names, method=method, difference=difference)
            return answer(self, errors, ask, method, progress)
        plan = self._plan(errors, Rule("sign"), method)
        if plan.several_classes:
            raise InputError(
                "With more than two classes each class has coefficients of its own. "
                "Fit one class against the rest, as in y == 'A', and ask about that model."
            )
        queries = Queries.of_design(vectors, intercept=self.intercept)
        signs = ("negative", "zero", "positive")
        unseen = (
            {0: min(difference.rows.unseen.values())} if isinstance(difference, Gap) and difference.rows.unseen else {}
        )
        request = Request(self, errors, plan, subject, queries, pd.Index(names), signs, unseen, difference)
        return self._answer(request, progress)

    def _encode(self, X: object) -> Encoded:
        return self._encoding.encode(X, what="The decisions table")

    def _plan(self, errors: LabelErrors, rule: Rule, method: Method) -> Plan:
        if not isinstance(errors, LabelErrors):
            raise InputError(f"errors is {quote(errors)}. Give an error model, such as LabelErrors(budget='1%').")
        allowed = Allowed.of(errors, self._rows, self._classes)
        if self._verified is not None:
            allowed = replace(allowed, eligible=allowed.eligible & ~self._verified.mask)
        return Plan(self._system, self._labels, allowed, rule, method)

    def _refitted(self, system: System, labels: Classes | Numbers) -> Self:
        """A copy for the same rows and columns, with another penalty or other labels."""
        model = copy.copy(self)
        model._system, model._labels, model.ridge = system, labels, system.ridge
        model._classes = labels if isinstance(labels, Classes) else None
        return model

    def _answer(self, request: Request, progress: Progress | None, client: Client | None = None) -> Result:
        unseen = np.zeros(len(request.queries), dtype=bool)
        unseen[list(request.unseen)] = True
        run = request.plan.run if client is None else partial(run_on_cluster, client, request.plan)
        return self._result(request, run(request.queries, unseen, progress))

    def _result(self, request: Request, outcome: Outcome) -> Result:
        return Result(request, outcome, describe(request), self.notes + notes_on(request))

    def _rule(self, epsilon: Setting | None, threshold: Setting | None) -> tuple[Rule, Sequence[object]]:
        """The rule, and what its decision codes stand for."""
        if self.classes is not None:
            if epsilon is not None:
                raise InputError("epsilon is for amounts, and this model has classes. Leave it out.")
            if threshold is not None and len(self.classes) > 2:
                raise InputError(f"A threshold needs two classes, not {len(self.classes)}. Leave it out.")
            return Rule("threshold", to_fraction(0 if threshold is None else threshold, "The threshold")), self.classes
        if (epsilon is None) == (threshold is None):
            raise InputError(
                "Amounts need exactly one of epsilon (how far a score may move) and threshold (which it must not "
                f"cross), and {'neither was' if epsilon is None else 'both were'} given."
            )
        if epsilon is None:
            return Rule("threshold", to_fraction(threshold, "The threshold")), ("at or below", "above")
        radius = to_fraction(epsilon, "epsilon")
        if radius < 0:
            raise InputError(f"epsilon is {setting_text(radius)}. Give 0 or more.")
        return Rule("epsilon", radius), ()
