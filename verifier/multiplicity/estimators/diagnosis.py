"""Why an estimator's scores may differ from the exact fit's, and what to do about it."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from verifier.multiplicity.estimators.anatomy import Anatomy

_OTHER_DATA = (
    "X, y or sample_weight is not what the estimator was fitted on. Give exactly its training rows, labels and "
    "weights, before any preprocessing (a step with copy=False or copy_X=False overwrites them)"
)


@dataclass(frozen=True)
class Diagnosis:
    solver: str | None
    """The iterative solver, if any."""
    sparse: bool
    single_precision: bool
    lost_directions: int
    """How many independent combinations of columns LinearRegression took for zero."""
    other_data: bool = False

    @classmethod
    def of(cls, anatomy: Anatomy, matrix: Any, rank: int) -> Diagnosis:
        is_sparse = bool(sparse.issparse(matrix))
        their_rank = getattr(anatomy.final, "rank_", rank) + bool(anatomy.final.fit_intercept)
        single = np.float32 in (matrix.dtype, anatomy.final.coef_.dtype)
        return cls(anatomy.solver(sparse=is_sparse), is_sparse, single, max(0, int(rank - their_rank)))

    @property
    def approximate(self) -> bool:
        return self.solver is not None or self.single_precision

    def with_refit(self, anatomy: Anatomy, matrix: Any, y: object, weights: object, gap: float) -> Diagnosis:
        """A fresh fit repeats the solver's error. So if it is about as far off as the exact fit, the data differ."""
        if self.solver in ("sag", "saga"):  # random, and slow
            return self
        fresh = clone(anatomy.final)
        if anatomy.name.endswith("CV"):  # its folds may be used up, or need groups
            fresh.set_params(alphas=[anatomy.alpha], scoring=None, cv=anatomy.final.cv and [(np.arange(len(y)),) * 2])  # type: ignore[arg-type]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                fresh.fit(matrix.copy(), y, sample_weight=weights)
            except (TypeError, ValueError):  # it cannot have been fitted on these
                return replace(self, other_data=True)
        change = replace(anatomy, final=fresh).coefficients - anatomy.coefficients
        moved = matrix @ change[-matrix.shape[1] :] + (change[0] if fresh.fit_intercept else 0)
        return replace(self, other_data=bool(np.abs(moved).max() > gap / 2))

    def cause(self) -> str:
        """The likely cause and its remedy, without the last full stop."""
        if self.other_data:
            return _OTHER_DATA
        if self.lost_directions:
            return (
                f"LinearRegression took {self.lost_directions:,} of the independent directions in the columns for "
                "zero, as it does when they are nearly collinear or of very different sizes. Put a StandardScaler "
                "before it, drop the redundant columns, or use Ridge"
            )
        if self.solver is not None:
            dense = ", or on dense columns (sparse_threshold=0, or sparse_output=False)" if self.sparse else ""
            why = ", which sparse input calls for," if self.sparse else ""
            return f"the iterative solver {self.solver}{why} stopped early. Fit again with tol=1e-12{dense}"
        if self.single_precision:
            return "the estimator computed in float32. Fit again on X.astype('float64')"
        return (
            "rounding in the estimator's solver, as the columns are nearly collinear or of very different sizes. "
            "Put a StandardScaler before it, or use a larger alpha"
        )
