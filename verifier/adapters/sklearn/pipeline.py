"""An estimator taken apart into its preprocessing steps and one linear model, or refused."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from verifier.core.arithmetic.numbers import Floats
from verifier.exceptions import InputError

_SEARCHES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV")
_CLASSIFIERS = ("RidgeClassifier", "RidgeClassifierCV")
_SUPPORTED = ("Ridge", "RidgeCV", *_CLASSIFIERS, "LinearRegression")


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

    @classmethod
    def of(cls, estimator: Any) -> PipelineParts:
        steps, searches = [], []
        while (name := kind(estimator)) not in _SUPPORTED:
            if name == "Pipeline" and estimator.steps:
                steps += [(title, step) for title, step in estimator.steps[:-1] if not is_idle(step)]
                estimator = estimator.steps[-1][1]
            elif name == "FrozenEstimator":
                estimator = estimator.estimator
            elif name in _SEARCHES and hasattr(estimator, "best_estimator_"):
                searches.append(estimator)
                estimator = estimator.best_estimator_
            elif name in _SEARCHES:
                raise InputError(f"The {name} has no best estimator. Fit it first, with refit=True.")
            else:
                raise _unsupported(estimator)
        found = cls(tuple(steps), estimator, tuple(searches))
        found._check()
        return found

    @property
    def name(self) -> str:
        return type(self.final).__name__

    @property
    def classifies(self) -> bool:
        return self.name in _CLASSIFIERS

    @property
    def alpha(self) -> float:
        return float(self._alphas[0])

    @property
    def coefficients(self) -> Floats:
        """One column a score, with the intercept's row first if there is one."""
        slopes = np.atleast_2d(np.asarray(self.final.coef_, dtype=np.float64)).T
        constant = np.broadcast_to(np.asarray(self.final.intercept_, dtype=np.float64).ravel(), slopes.shape[1])
        return np.vstack([constant, slopes]) if self.final.fit_intercept else slopes

    def solver(self, *, sparse: bool) -> str | None:
        """The iterative solver that made the fit, or None for a direct one."""
        if self.name == "LinearRegression":
            return "lsqr" if sparse else None
        if self.name.endswith("CV"):
            return "sparse_cg" if sparse and self.final.cv is not None else None
        return None if self.final.solver_ in ("cholesky", "svd") else str(self.final.solver_)

    @property
    def _alphas(self) -> Floats:
        alpha = self.final.alpha_ if self.name.endswith("CV") else getattr(self.final, "alpha", 0)
        return np.asarray(alpha, dtype=np.float64).ravel()

    def _check(self) -> None:
        final, name = self.final, self.name
        if not hasattr(final, "coef_"):
            raise InputError(f"The {name} has not been fitted. Call .fit(X, y) first, and give the same X and y here.")
        if getattr(final, "positive", False):
            raise InputError(
                f"{name}(positive=True) keeps its coefficients from going below 0, so its scores are not linear in "
                "the labels and nothing can be proved about them. Fit it with positive=False."
            )
        scores = len(np.atleast_2d(final.coef_))
        if final._label_binarizer.y_type_.startswith("multilabel") if self.classifies else scores > 1:
            raise InputError(f"The {name} was fitted on {scores:,} columns of y. Fit and certify one at a time.")
        if self.classifies and len(final.classes_) < 2:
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
    if name in ("FixedThresholdClassifier", "TunedThresholdClassifierCV"):
        return InputError(f"{name} is not supported. Give the estimator inside it, and its threshold to certify.")
    return InputError(
        f"{name} is not supported. The guarantee needs scores that are linear in the labels: give a fitted "
        f"{', '.join(_SUPPORTED[:-1])} or {_SUPPORTED[-1]}, alone or at the end of a Pipeline. "
        "A verdict on one of those says nothing about another kind of model."
    )
