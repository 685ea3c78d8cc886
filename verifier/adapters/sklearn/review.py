"""How far a scikit-learn estimator may be from the exact fit, given its solver."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from verifier.adapters.agreement import LOOSE, STRICT, Agreement, size_of_amounts
from verifier.adapters.review import EstimatorCheck
from verifier.adapters.sklearn.diagnosis import Diagnosis, Training
from verifier.adapters.sklearn.pipeline import PipelineParts
from verifier.adapters.sklearn.scorers import scorer_of
from verifier.api.assumptions import Estimator
from verifier.core.arithmetic.numbers import Mask
from verifier.core.kernel_ridge.fit import KernelFit
from verifier.core.logistic.fit import LogisticFit
from verifier.core.queries import Queries
from verifier.core.ridge.fit import RidgeFit
from verifier.exceptions import InputError
from verifier.tables.text import quote


def check_of(
    fit: RidgeFit | LogisticFit | KernelFit,
    rows: Queries,
    parts: PipelineParts,
    data: Training,
    facts: Estimator,
    limit: float | None,
    *,
    ties_positive: bool,
) -> EstimatorCheck:
    """Refuses an estimator whose scores on the training `rows` are not those of the exact fit, within `limit`."""
    sign, targets = 1 if facts.opposite_class is None else -1, data.targets
    diagnosis = Diagnosis.of(parts, data.matrix, None if isinstance(fit, KernelFit) else len(fit.basis))
    agreement = Agreement(
        scorer=scorer_of(fit, parts, targets, sign),
        several_classes=targets.shape[1] > 1,
        label_scale=1.0 if parts.classifies else size_of_amounts(targets),
        rounding=float(np.finfo(np.float32 if diagnosis.single_precision else np.float64).eps),
        tolerance=limit,
        default_share=LOOSE if diagnosis.approximate else STRICT,
        log_odds=parts.is_logistic,
    )
    determined = fit.determines(rows)
    if (largest := agreement.mismatch(rows, determined).largest) > STRICT * agreement.label_scale:
        diagnosis = diagnosis.with_refit(parts, data, largest)
        _refuse_unrepeated(data.unrepeated, agreement, rows, determined)
        if diagnosis.other_data or diagnosis.converged:  # a solver's allowance is not for other data
            agreement = replace(agreement, default_share=STRICT if diagnosis.other_data else math.inf)
    options = {"ties_positive": ties_positive, "is_suspect": diagnosis.lost_directions > 0}
    return EstimatorCheck(agreement, rows, determined, facts, diagnosis.cause(), table="X", **options)


def _refuse_unrepeated(step: str | None, agreement: Agreement, queries: Queries, determined: Mask) -> None:
    """Only a close match shows that `transform` gave the right columns, so no tolerance has a say here."""
    strict = replace(agreement, default_share=STRICT)
    if step is not None and np.greater(*strict.differences(queries, determined)).any():
        raise InputError(
            f"The columns that the model was fitted on cannot be made again: a fresh fit of the step {quote(step)} "
            "gives other values. Either it draws at random without a seed, or X and y are not what it was fitted on. "
            "Give it, or its folds, a whole number as random_state, fit the pipeline again, and give the same X and y."
        )
