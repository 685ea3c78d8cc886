"""The scores of the estimator, and those of the exact fit to about float64's precision. Neither decides a verdict."""

from __future__ import annotations

from typing import Any

import numpy as np

from verifier.adapters.agreement import Scorer
from verifier.adapters.linear import LinearScorer
from verifier.adapters.sklearn import kernel_ridge
from verifier.adapters.sklearn.pipeline import PipelineParts
from verifier.core.arithmetic.numbers import Floats
from verifier.core.kernel_ridge.fit import KernelFit
from verifier.core.logistic.fit import LogisticFit
from verifier.core.queries import Queries
from verifier.core.ridge.fit import RidgeFit


def scorer_of(fit: RidgeFit | LogisticFit | KernelFit, parts: PipelineParts, targets: Floats, sign: int) -> Scorer:
    """`targets` are the estimator's own, and `sign` turns its scores into the model's."""
    if isinstance(fit, KernelFit):
        return KernelScorer(fit, parts.final, fit.approx_coefficients(sign * targets), sign)
    return LinearScorer.against(fit, sign * parts.coefficients, sign * targets)


class KernelScorer:
    """Kernel values are dear and one review asks several times, so the scores of the latest queries are kept."""

    def __init__(self, fit: KernelFit, final: Any, ours: Floats, sign: int) -> None:
        self._fit, self._final, self._ours, self._sign = fit, final, ours, sign
        self._latest: tuple[Queries, tuple[Floats, Floats, Floats]] | None = None

    def estimated(self, queries: Queries) -> Floats:
        return self._of(queries)[0]

    def exact(self, queries: Queries) -> Floats:
        return self._of(queries)[1]

    def rounding(self, queries: Queries) -> Floats:
        return self._of(queries)[2]

    def _of(self, queries: Queries) -> tuple[Floats, Floats, Floats]:
        latest = self._latest
        if latest is None or latest[0] is not queries:
            with np.errstate(all="ignore"):
                theirs, rounding = kernel_ridge.scores_and_rounding(self._final, queries.features.values)
                ours = self._fit.approx_scores(queries, self._ours)
            self._latest = latest = queries, (self._sign * theirs, ours, rounding)
        return latest[1]
