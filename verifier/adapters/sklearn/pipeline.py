"""An estimator taken apart into its preprocessing steps and one linear model, or refused."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from verifier.adapters.sklearn import kernel_ridge, logistic, thresholds
from verifier.core.arithmetic.numbers import Floats
from verifier.exceptions import InputError
from verifier.tables.settings import to_fraction
from verifier.tables.text import quote

_SEARCHES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV")
_CLASSIFIERS = ("RidgeClassifier", "RidgeClassifierCV", *logistic.NAMES)
_SUPPORTED = ("Ridge", "RidgeCV", *_CLASSIFIERS, "LinearRegression", kernel_ridge.NAME)


def kind(estimator: object) -> str | None:
    """The name of one of scikit-learn's own classes. A subclass has none, since it may do anything."""
    own = type(estimator).__module__.startswith("sklearn.")
    return type(estimator).__name__ if own else None


def is_idle(step: object) -> bool:
    return step is None or isinstance(step, str)  # "passthrough" or "drop"


@dataclass(frozen=True)
class PipelineParts:
    steps: tuple[tuple[str, Any], ...]
    """The named transformers, in order."""
    final: Any
    searches: tuple[Any, ...]
    """The parameter searches that were unwrapped on the way."""
    wrapper: Any = None
    """What puts a threshold on the scores. Of several, it is the outermost that decides."""
    classes: NDArray[Any] | None = None
    """In the order of the estimator's scores; None for amounts."""

    @classmethod
    def of(cls, estimator: Any, y: object, task: str | None) -> PipelineParts:
        """Only a `KernelRidge` leaves the `task` open, and it takes its classes from `y`."""
        steps, searches, wrapper = [], [], None
        while (name := kind(estimator)) not in _SUPPORTED:
            if name == "Pipeline" and estimator.steps:
                steps += [(title, step) for title, step in estimator.steps[:-1] if not is_idle(step)]
                estimator = estimator.steps[-1][1]
            elif name == "FrozenEstimator":
                estimator = estimator.estimator
            elif name in thresholds.NAMES:
                wrapper, estimator = estimator if wrapper is None else wrapper, thresholds.inside(estimator)
            elif name in _SEARCHES and hasattr(estimator, "best_estimator_"):
                searches.append(estimator)
                estimator = estimator.best_estimator_
            elif name in _SEARCHES:
                raise InputError(f"The {name} has no best estimator. Fit it first, with refit=True.")
            else:
                raise _unsupported(estimator)
        found = cls(tuple(steps), estimator, tuple(searches), wrapper)
        if not hasattr(estimator, "dual_coef_" if found.is_kernel else "coef_"):
            raise InputError(f"The {name} has not been fitted. Call .fit(X, y) first, and give the same X and y here.")
        if name in _CLASSIFIERS:
            found = replace(found, classes=estimator.classes_)
        elif found.is_kernel and task == "classification":
            found = replace(found, classes=kernel_ridge.classes_of(estimator, y))
        if task not in (None, own := "classification" if found.classifies else "regression"):
            raise InputError(f"The task is {quote(task)}, but that of this {name} is {own}. Leave it out.")
        found._check()
        return found

    @property
    def name(self) -> str:
        return type(self.final).__name__

    @property
    def classifies(self) -> bool:
        return self.classes is not None

    @property
    def is_kernel(self) -> bool:
        return self.name == kernel_ridge.NAME

    @property
    def is_logistic(self) -> bool:
        return self.name in logistic.NAMES

    @property
    def penalty(self) -> Fraction:
        if self.is_logistic:
            return logistic.penalty(self.final)
        return to_fraction(float(self._alphas[0]), "The ridge penalty")

    @property
    def alpha(self) -> float:
        return float(self.penalty)

    @property
    def intercept_scaling(self) -> float | None:
        """The value of the constant column that stands for the intercept, if that is penalised."""
        return logistic.intercept_scaling(self.final) if self.is_logistic else None

    @property
    def limit(self) -> thresholds.Limit | None:
        return None if self.wrapper is None else thresholds.Limit.of(self.wrapper, self.final, self._score_factor)

    @property
    def coefficients(self) -> Floats:
        """One column a score, with the row of the intercept, or of its constant column, first if there is one."""
        given = self.final.coef_.toarray() if sparse.issparse(self.final.coef_) else self.final.coef_
        slopes = np.atleast_2d(np.asarray(given, dtype=np.float64)).T
        constant = np.broadcast_to(np.asarray(self.final.intercept_, dtype=np.float64).ravel(), slopes.shape[1])
        whole = np.vstack([constant / (self.intercept_scaling or 1), slopes]) if self.final.fit_intercept else slopes
        return self._score_factor * whole

    def solver(self, *, sparse: bool) -> str | None:
        """The iterative solver that made the fit, or None for a direct one."""
        if self.is_logistic:
            return str(self.final.solver)
        if self.name == "LinearRegression":
            return "lsqr" if sparse else None
        if self.name.endswith("CV"):
            return "sparse_cg" if sparse and self.final.cv is not None else None
        return None if self.final.solver_ in ("cholesky", "svd") else str(self.final.solver_)

    @property
    def _score_factor(self) -> int:
        return logistic.log_odds_factor(self.final) if self.is_logistic else 1

    @property
    def _alphas(self) -> Floats:
        alpha = self.final.alpha_ if self.name.endswith("CV") else getattr(self.final, "alpha", 0)
        return np.asarray(alpha, dtype=np.float64).ravel()

    def _check(self) -> None:
        final, name = self.final, self.name
        if self.is_logistic:
            logistic.check(final)
            return
        if self.wrapper is not None and self.is_kernel:
            raise InputError(f"A {type(self.wrapper).__name__} is for a classifier. Give the {name} without it.")
        if self.wrapper is not None and len(getattr(final, "classes_", ())) != 2:
            raise InputError(f"A {type(self.wrapper).__name__} is for two classes. Give the {name} without it.")
        if getattr(final, "positive", False):
            raise InputError(
                f"{name}(positive=True) keeps its coefficients from going below 0, so its scores are not linear in "
                "the labels and nothing can be proved about them. Fit it with positive=False."
            )
        scores = len(np.atleast_2d(kernel_ridge.dual_coefficients(final).T if self.is_kernel else final.coef_))
        is_multilabel = name in _CLASSIFIERS and final._label_binarizer.y_type_.startswith("multilabel")
        if is_multilabel or (scores > 1 and not self.classifies):
            of_classes = " If they stand for classes, give those as y, with task='classification'." * self.is_kernel
            raise InputError(
                f"The {name} was fitted on {scores:,} columns of y. Fit and certify one at a time.{of_classes}"
            )
        if self.classes is not None and len(self.classes) < 2:
            raise InputError(f"The {name} was fitted on only one class. Fit it on rows of both.")
        if (self._alphas != self._alphas[0]).any():
            raise InputError(f"The {name} has a different alpha for each class. Fit it with one alpha for all.")


def _unsupported(estimator: object) -> InputError:
    if isinstance(estimator, type):
        return InputError(f"The estimator is the class {estimator.__name__}. Give a fitted instance of it.")
    name = type(estimator).__name__
    bases = [base.__name__ for base in type(estimator).__mro__[1:] if base.__name__ in (*_SUPPORTED, "Pipeline")]
    if bases and kind(estimator) is None:
        return InputError(
            f"{name} is a subclass of {bases[0]}, and may change the rows, the fit or the decisions. "
            f"Give scikit-learn's own {bases[0]}."
        )
    if name == "TransformedTargetRegressor":
        return InputError(
            "TransformedTargetRegressor is not linear in the labels. Fit its regressor on the transformed y, such as "
            "log(y), and give delta and epsilon on that scale."
        )
    return InputError(
        f"{name} is not supported. The guarantee is for ridge, logistic and kernel ridge regression: give a fitted "
        f"{', '.join(_SUPPORTED[:-1])} or {_SUPPORTED[-1]}, alone or at the end of a Pipeline. "
        "A verdict on one of those says nothing about another kind of model."
    )
