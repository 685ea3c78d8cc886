"""Why an estimator's scores may differ from the exact fit's, and what to do about it."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone

from verifier.adapters.sklearn import kernel_ridge, logistic
from verifier.adapters.sklearn.pipeline import PipelineParts
from verifier.core.arithmetic.numbers import Floats

_OTHER_DATA = (
    "X, y or sample_weight is not what the estimator was fitted on. Give exactly its training rows, labels and "
    "weights, before any preprocessing (a step with copy=False or copy_X=False overwrites them)"
)
_OTHER_CODING = (
    "the KernelRidge was not fitted on these rows, with their classes as -1 and +1. Fit it on "
    "LabelBinarizer(neg_label=-1).fit_transform(y). If it was fitted on 0 and 1, leave out task, and certify with "
    "delta=(-y, 1 - y) and threshold=0.5"
)

_USUAL_TOL = 1e-4
# A logistic solver may stop for lack of progress before its gradient is smaller than this.
_FINEST_TOL = 1e-6
_STOP_BY_GRADIENT = ("lbfgs", "newton-cg", "newton-cholesky")


@dataclass(frozen=True)
class Training:
    """What the linear model is said to have been fitted on."""

    matrix: Any
    y: NDArray[Any]
    sample_weight: Floats | None
    targets: Floats
    """`y` as the estimator codes it, with one column a score."""
    weights: Floats
    """With class weights multiplied in."""
    unrepeated: str | None  # the step, if any, whose output in `matrix` is on trial

    def scores(self, fit: PipelineParts) -> Floats:
        if fit.is_kernel:
            return kernel_ridge.scores_and_rounding(fit.final, self.matrix)[0]
        coefficients = fit.coefficients
        constant = coefficients[0] * (fit.intercept_scaling or 1) if fit.final.fit_intercept else 0
        return np.asarray(self.matrix @ coefficients[-self.matrix.shape[1] :] + constant)

    def residual(self, fit: PipelineParts) -> float:
        """The norm by which the fit misses its normal equations, or the size of a logistic fit's gradient."""
        if fit.is_logistic:
            return float(np.abs(self._gradient(fit)).max())
        if fit.is_kernel:
            misses = self.weights[:, None] * (self.targets - self.scores(fit))
            return float(np.linalg.norm(misses - fit.alpha * kernel_ridge.dual_coefficients(fit.final)))
        pull = self.matrix.T @ (self.weights[:, None] * (self.targets - self.scores(fit)))
        return float(np.linalg.norm(pull - fit.alpha * fit.coefficients[-self.matrix.shape[1] :]))

    def promised_residual(self, fit: PipelineParts, tol: float) -> float:
        """The largest at which a logistic solver stops. liblinear's `tol` is a share of the gradient at 0."""
        if fit.final.solver != "liblinear":
            return tol * float(self.weights.sum())
        pull = self.weights[:, None] * self.targets / 2
        return tol * float(np.hypot(np.linalg.norm(self.matrix.T @ pull), pull.sum() * (fit.intercept_scaling or 0)))

    def first_residual(self, fit: PipelineParts) -> float:
        """The same with all slopes at 0, where a solver starts."""
        if fit.is_kernel:
            return float(np.linalg.norm(self.weights[:, None] * self.targets))
        mean = np.average(self.targets, axis=0, weights=self.weights) if fit.final.fit_intercept else 0
        return float(np.linalg.norm(self.matrix.T @ (self.weights[:, None] * (self.targets - mean))))

    def _gradient(self, fit: PipelineParts) -> Floats:
        misses = self.weights[:, None] * (expit(self.scores(fit)) - (self.targets > 0))
        slopes = self.matrix.T @ misses + fit.alpha * fit.coefficients[-self.matrix.shape[1] :]
        if (scaling := fit.intercept_scaling) is not None:
            return np.append(slopes, scaling * misses.sum() + fit.alpha * fit.coefficients[0])
        return np.append(slopes, misses.sum() * fit.final.fit_intercept)


@dataclass(frozen=True)
class Diagnosis:
    solver: str | None
    """The iterative solver, if any."""
    sparse: bool
    single_precision: bool
    lost_directions: int
    """How many independent combinations of columns LinearRegression took for zero."""
    unstable: bool
    """Whether a direct ridge solver was given singular equations."""
    other_data: bool = False
    logistic: bool = False
    converged: bool = False
    """Whether a logistic fit meets its own `tol` on these data, which then explains any difference in scores."""
    out_of_steps: bool = False
    coded_by_user: bool = False
    """Whether the estimator is a regressor, to which the user gave classes as numbers."""

    @classmethod
    def of(cls, parts: PipelineParts, matrix: Any, rank: int | None) -> Diagnosis:
        """A kernel's fit has no `rank`."""
        is_sparse = bool(sparse.issparse(matrix))
        if rank is None:
            return cls(
                None, is_sparse, parts.final.X_fit_.dtype == np.float32, 0, False, coded_by_user=parts.classifies
            )
        their_rank = getattr(parts.final, "rank_", rank) + bool(parts.final.fit_intercept)
        single = np.float32 in (matrix.dtype, parts.final.coef_.dtype)
        solver, singular = parts.solver(sparse=is_sparse), rank < len(parts.coefficients)
        unstable = singular and solver is None and parts.name != "LinearRegression"
        return cls(solver, is_sparse, single, max(0, int(rank - their_rank)), unstable, logistic=parts.is_logistic)

    @property
    def approximate(self) -> bool:
        return self.solver is not None or self.single_precision

    def with_refit(self, parts: PipelineParts, training: Training, gap: float) -> Diagnosis:
        """Tells a solver's error from other data by a fresh fit, which repeats the first and not the second."""
        if self.logistic:
            return self._with_gradient(parts, training)
        if self.solver in ("sag", "saga"):  # random, and slow
            return self
        fresh = clone(parts.final)
        if parts.name.endswith("CV"):  # its folds may be used up, or need groups
            every_row = [(np.arange(len(training.y)),) * 2]
            fresh.set_params(alphas=[parts.alpha], scoring=None, cv=parts.final.cv and every_row)
        if (again := _refitted(parts, fresh, training)) is None:
            return replace(self, other_data=True)
        if not self.approximate:
            moved = np.abs(training.scores(again) - training.scores(parts)).max()
            return replace(self, other_data=bool(moved > gap / 2))
        # Reordering the rows moves an iterative solver's scores as much as a wrong label does. Its residual stays put.
        promised = max(getattr(fresh, "tol", _USUAL_TOL), _USUAL_TOL * self.single_precision)
        expected = max(training.residual(again), promised * training.first_residual(parts))
        return replace(self, other_data=training.residual(parts) > 2 * expected)

    def _with_gradient(self, parts: PipelineParts, training: Training) -> Diagnosis:
        """A gradient within `tol` confirms the data and the objective. Beyond it, a fresh fit sets the standard."""
        final, residual = parts.final, training.residual(parts)
        tol = max(final.tol, _USUAL_TOL if self.single_precision else _FINEST_TOL)
        out_of_steps = bool(np.max(final.n_iter_) >= final.max_iter)
        slack = 1.1 * logistic.log_odds_factor(final) if self.solver in _STOP_BY_GRADIENT else 2
        if residual <= slack * training.promised_residual(parts, tol):
            return replace(self, converged=True)
        fresh = clone(final)
        if parts.name.endswith("CV"):
            fresh.set_params(Cs=[logistic.chosen_c(final)], scoring=None, cv=[(np.arange(len(training.y)),) * 2])
        again = _refitted(parts, fresh, training)
        is_erratic = out_of_steps or self.solver in ("sag", "saga") or final.dual
        other_data = again is None or residual > (10 if is_erratic else 2) * training.residual(again)
        return replace(self, other_data=other_data, out_of_steps=out_of_steps)

    def cause(self) -> str:
        """The likely cause and its remedy, without the last full stop."""
        if self.unstable:
            return "at alpha=0 the ridge solvers fail on collinear columns. Use an alpha above 0, or LinearRegression"
        if self.other_data:
            return _OTHER_CODING if self.coded_by_user else _OTHER_DATA
        if self.lost_directions:
            return (
                f"LinearRegression took {self.lost_directions:,} of the independent directions in the columns for "
                "zero, as it does when they are nearly collinear or of very different sizes. Put a StandardScaler "
                "before it, drop the redundant columns, or use Ridge"
            )
        if self.out_of_steps:
            return (
                f"the solver {self.solver} reached max_iter before it converged. Scale the columns, or fit again with "
                "solver='newton-cholesky' and tol=1e-10"
            )
        if self.logistic and not self.single_precision:
            return f"the solver {self.solver} stops early at its tol. Fit again with tol=1e-10 and max_iter=10_000"
        if self.solver is not None and not self.logistic:
            dense = ", or on dense columns (sparse_threshold=0, or sparse_output=False)" if self.sparse else ""
            why = ", which sparse input calls for," if self.sparse else ""
            return f"the iterative solver {self.solver}{why} stopped early. Fit again with tol=1e-12{dense}"
        if self.single_precision:
            return "the estimator computed in float32. Fit again on X.astype('float64')"
        return (
            "rounding in the estimator's solver, as the columns are nearly collinear or of very different sizes. "
            "Put a StandardScaler before it, or use a larger alpha"
        )


def _refitted(parts: PipelineParts, fresh: Any, training: Training) -> PipelineParts | None:
    """None if the estimator cannot have been fitted on these data."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            fresh.fit(training.matrix.copy(), training.y, sample_weight=training.sample_weight)
        except (TypeError, ValueError):
            return None
    return replace(parts, final=fresh)
