"""The exact fit behind a scikit-learn estimator, as a model that takes raw rows."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_sample_weight

from verifier.arithmetic.ball import Floats
from verifier.arithmetic.exact import Setting, nearest_float, to_fraction
from verifier.exceptions import InputError
from verifier.multiplicity.estimators import leaks, preprocessing
from verifier.multiplicity.estimators.agreement import LOOSE, STRICT, Agreement, Mismatch, approx_exact_fit
from verifier.multiplicity.estimators.anatomy import Anatomy
from verifier.multiplicity.estimators.diagnosis import Diagnosis, Training
from verifier.multiplicity.model import Model, fit
from verifier.multiplicity.outcome import NEVER, Outcome
from verifier.multiplicity.per_row import Rows
from verifier.multiplicity.queries import Queries
from verifier.multiplicity.result import Request, Result
from verifier.multiplicity.rules import NO_DECISION
from verifier.multiplicity.system import System
from verifier.tables.categories import value_text
from verifier.tables.classes import Classes, to_classes
from verifier.tables.encoding import Encoded, Encoding, Feature
from verifier.tables.numbers import Numbers, to_vector
from verifier.tables.text import count, listing, quote


class EstimatorModel(Model):
    """Made by `from_sklearn`. Every result is checked against the estimator, and says what it assumes."""

    _is_refitted = False
    """Set on a copy with another penalty or corrected labels, which is no longer the estimator's fit."""

    def __init__(
        self,
        estimator: object,
        X: object,
        y: object,
        *,
        sample_weight: object,
        positive: object,
        tolerance: Setting | None,
        hold_fixed: bool,
        ids: object,
    ) -> None:
        if not isinstance(hold_fixed, bool | np.bool_):
            raise InputError(f"hold_fixed is {quote(hold_fixed)}. Give True or False.")
        limit = None if tolerance is None else nearest_float(to_fraction(tolerance, "The tolerance"))
        if limit is not None and limit < 0:
            raise InputError(f"The tolerance is {limit:g}. Give 0 or more.")
        self._anatomy = anatomy = deepcopy(Anatomy.of(estimator))  # the caller may go on to refit theirs
        learned = list(leaks.in_estimator(anatomy))
        _refuse_leaks(learned, hold_fixed)

        candidates = preprocessing.training_columns(anatomy, X, y)
        rows = Rows.of(X, candidates[0].matrix.shape[0])
        rows.check(y, "y")
        classes = _classes(anatomy, y, positive) if anatomy.classifies else None
        given = _given_weights(sample_weight, rows)
        learned += [
            f"the column {quote(column)} of X holds the labels themselves"
            for column in leaks.copies_of_labels(X, y)
            if preprocessing.reads_column(anatomy, X, column)
        ]
        if classes and given is not None:
            learned += leaks.in_weights(given, classes.index)
        _refuse_leaks(learned, hold_fixed)

        labels, weights = to_vector(y, "y"), _with_class_weights(anatomy, given, classes)
        self._negated = bool(classes and classes.values[0] != anatomy.final.classes_[0])
        encoding = Encoding([Feature(name, None) for name in candidates[0].names], by_name=False)
        targets = _targets(classes) if classes else rows.numbers(y, "y").values[:, None]
        typed = anatomy.final.classes_[_places(anatomy, classes)] if classes else targets[:, 0]
        theirs, all_weights = (
            -targets if self._negated else targets,
            np.ones(rows.count) if weights is None else weights,
        )
        training = _best_fitting(anatomy, [Training(c.matrix, typed, given, theirs, all_weights) for c in candidates])
        features = encoding.encode(training.matrix).numbers
        plain = fit(
            features.values,
            classes.index if classes else labels,
            task="classification" if classes else "regression",
            ridge=anatomy.alpha,
            intercept=bool(anatomy.final.fit_intercept),
            sample_weight=weights,
            positive=None if classes else positive,
        )
        super().__init__(plain._system, classes or plain._labels, encoding, rows, rows.ids(ids), standardize=False)
        self._held_fixed = tuple(learned)

        self._diagnosis = Diagnosis.of(anatomy, training.matrix, len(self._system.basis))
        scale = 1.0 if classes else float(targets.std() + STRICT * np.abs(targets).max()) or 1.0
        self._agreement = Agreement(
            estimated=-anatomy.coefficients if self._negated else anatomy.coefficients,
            exact=approx_exact_fit(self._system, targets),
            label_scale=scale,
            rounding=float(np.finfo(np.float32 if self._diagnosis.single_precision else np.float64).eps),
            tolerance=limit,
            default_share=LOOSE if self._diagnosis.approximate else STRICT,
        )
        queries = Queries.of_rows(features, intercept=self.intercept)
        determined = self._system.determines(queries)
        found = self._agreement.mismatch(queries, determined)
        if found.largest > STRICT * scale:
            self._diagnosis = self._diagnosis.with_refit(anatomy, training, found.largest)
            _refuse_unrepeated(candidates[0].unrepeated, self._agreement, queries, determined)
            if self._diagnosis.other_data:  # the allowance for a solver does not excuse that
                self._agreement = replace(self._agreement, default_share=STRICT)
                found = self._agreement.mismatch(queries, determined)
        self._refuse_mismatch(found, "X")
        sizes, usual = self._agreement.differences(queries, determined)
        self._typical_error = float(np.sqrt(np.mean(sizes**2)))
        self._is_rough = bool((sizes > usual).any())
        """Whether it took a raised tolerance to accept the estimator."""
        self._training_difference = found.largest

    def _refitted(self, system: System, labels: Classes | Numbers) -> Self:
        model = super()._refitted(system, labels)
        model._is_refitted = True
        return model

    def _encode(self, X: object) -> Encoded:
        what = "The decisions table"
        return self._encoding.encode(preprocessing.columns(self._anatomy, X, what), what=what)

    def _result(self, request: Request, outcome: Outcome) -> Result:
        if self._is_refitted:
            return self._with_assumptions(super()._result(request, outcome), None)
        difference = self._training_difference
        if request.subject == "decisions":
            found = self._agreement.mismatch(request.queries, outcome.determined)
            self._refuse_mismatch(found, "the decisions")
            difference = max(difference, found.largest)
        disputes = self._agreement.disputes(request, outcome, negated=self._negated)
        rows = list(disputes)
        outcome.least[rows], outcome.most[rows], outcome.decision[rows] = 0, NEVER, NO_DECISION
        disputes = self._withhold_unearned(request, outcome) | disputes
        result = self._with_assumptions(super()._result(replace(request, disputed=disputes), outcome), difference)
        if disputes:
            result.notes += (
                f"Unknown because the estimator and the exact fit part ways: {count(len(disputes), 'verdict')}.",
            )
        return result

    def _withhold_unearned(self, request: Request, outcome: Outcome) -> dict[int, str]:
        """Withdraws what the exact fit cannot say about a refit of the estimator, and gives the reasons."""
        sizes, usual = self._agreement.differences(request.queries, outcome.determined)
        rough = np.full(len(outcome), self._is_rough)
        if request.subject == "decisions":
            rough, sizes = rough | (sizes > usual), sizes + self._typical_error
        reasons: dict[int, str] = {}
        if request.plan.allowed.budget:
            near = self._agreement.within_error(request, outcome, sizes)
            cause = f"Likely cause: {self._diagnosis.cause()}"
            for where, reason in (
                (near, f"its range is so near a change that the estimator's own error may tip it. {cause}"),
                (rough, f"the estimator is too far from the exact fit to tell what errors would do to it. {cause}"),
            ):
                reasons |= dict.fromkeys(np.flatnonzero(where & (outcome.least > 0)).tolist(), reason)
            rough |= near
        # Without errors there is no refit, so the decision itself stands.
        outcome.least[rough], outcome.most[rough] = np.minimum(outcome.least[rough], 1), NEVER
        return reasons

    def _with_assumptions(self, result: Result, difference: float | None) -> Result:
        assumptions = self._assumptions(difference)
        result.settings["assumptions"] = [*result.settings.get("assumptions", ()), *assumptions]
        result.settings["estimator"] = {
            "name": self._anatomy.name,
            "steps": [title for title, _ in self._anatomy.steps],
            "largest_difference": difference,
            "held_fixed": list(self._held_fixed),
        }
        result.notes += tuple(assumptions)
        return result

    def _assumptions(self, difference: float | None) -> list[str]:
        name = self._anatomy.name
        sentences = [
            f"Held fixed: {clause}. Wrong labels could change that too, and no verdict covers it."
            for clause in self._held_fixed
        ]
        if difference is None:
            sentences.append(
                f"The guarantee is for the exact fit of the {name} with this penalty and these labels, not for the "
                "estimator as it was given. Fit that again with them before relying on it."
            )
            if getattr(self._anatomy.final, "class_weight", None):
                sentences.append("A row whose label was corrected keeps the class weight of its old label.")
        else:
            inexact = self._diagnosis.lost_directions or difference > STRICT * self._agreement.label_scale
            cause = f" Likely cause: {self._diagnosis.cause()}." if inexact else ""
            sentences.append(
                f"The guarantee is for the exact fit of the {name}. The estimator's own scores differ from it by up "
                f"to {difference:.1e} on these rows.{cause}"
            )
        if self._anatomy.steps:
            steps = listing(title for title, _ in self._anatomy.steps)
            sentences.append(
                f"The features are the output of the pipeline's preprocessing ({steps}), as it was fitted."
            )
        if self._negated and self.classes:
            sentences.append(
                f"Scores have the opposite sign to the estimator's, since {quote(value_text(self.classes[1]))} is "
                "named as the positive class. The estimator gives that class a score of exactly 0, too."
            )
        return sentences

    def _refuse_mismatch(self, found: Mismatch, table: str) -> None:
        if found.size > found.allowed:
            raise InputError(
                f"The {self._anatomy.name}'s score differs from the exact fit's by {found.size:.3g} at row {found.row} "
                f"(from 0) of {table}, and the tolerance is {found.allowed:.3g}. Likely cause: "
                f"{self._diagnosis.cause()}."
            )


def _best_fitting(anatomy: Anatomy, candidates: Sequence[Training]) -> Training:
    """The first, unless the coefficients solve the other's normal equations far better."""
    usual, other = candidates[0], candidates[-1]
    return other if other is not usual and 10 * other.residual(anatomy) < usual.residual(anatomy) else usual


def _refuse_unrepeated(step: str | None, agreement: Agreement, queries: Queries, determined: NDArray[np.bool_]) -> None:
    """Only a close match shows that `transform` gave the right columns, so no tolerance has a say here."""
    if (
        step is not None
        and np.greater(*replace(agreement, default_share=STRICT).differences(queries, determined)).any()
    ):
        raise InputError(
            f"The columns that the model was fitted on cannot be made again: a fresh fit of the step {quote(step)} "
            "gives other values. Either it draws at random without a seed, or X and y are not what it was fitted on. "
            "Give it, or its folds, a whole number as random_state, fit the pipeline again, and give the same X and y."
        )


def _refuse_leaks(learned: Sequence[str], hold_fixed: bool) -> None:
    if learned and not hold_fixed:
        raise InputError(
            f"Wrong labels could change more than the coefficients: {'; '.join(learned)}. The guarantee does not "
            "cover that. Fit again without it, or pass hold_fixed=True to certify with it held as it is now; every "
            "result will then state that assumption."
        )


def _classes(anatomy: Anatomy, y: object, positive: object) -> Classes:
    """The estimator's own classes in its own order, which settles ties, unless `positive` names the first of two."""
    theirs, found = anatomy.final.classes_.tolist(), to_classes(y, positive=positive)
    given = set(to_vector(y, "y").tolist())
    if given != set(theirs):
        raise InputError(
            f"y has the classes {listing(found.values)}, but the {anatomy.name} was fitted on {listing(theirs)}. "
            "Give exactly the labels that it was fitted on."
        )
    if len(found.values) < len(theirs):
        raise InputError(
            f"The {anatomy.name} took {listing(theirs)} for {len(theirs):,} classes, though some differ only in "
            "letter case or spaces. Use one spelling a class, and fit it again."
        )
    if positive is not None or list(found.values) == theirs:
        return found
    place = np.array([theirs.index(value) for value in found.values])
    return Classes(tuple(theirs), tuple(map(value_text, theirs)), place[found.index], False, ())


def _places(anatomy: Anatomy, classes: Classes) -> NDArray[np.intp]:
    """Each row's class, as a position in the estimator's `classes_`."""
    theirs = anatomy.final.classes_.tolist()
    return np.array([theirs.index(value) for value in classes.values], dtype=np.intp)[classes.index]


def _targets(classes: Classes) -> Floats:
    coded = np.where(classes.index[:, None] == np.arange(len(classes.values)), 1.0, -1.0)
    return coded[:, 1:] if len(classes.values) == 2 else coded


def _given_weights(sample_weight: Any, rows: Rows) -> Floats | None:
    if sample_weight is None:
        return None
    each = [sample_weight] * rows.count if pd.api.types.is_number(sample_weight) else sample_weight
    return rows.numbers(each, "sample_weight").values


def _with_class_weights(anatomy: Anatomy, given: Floats | None, classes: Classes | None) -> Floats | None:
    if classes is None or not anatomy.final.class_weight:
        return given
    by_class = compute_sample_weight(anatomy.final.class_weight, anatomy.final.classes_[_places(anatomy, classes)])
    return np.asarray(by_class if given is None else given * by_class, dtype=np.float64)
