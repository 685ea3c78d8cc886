"""Holds every answer against the estimator itself. It can withdraw a verdict, and never gives one."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from verifier.adapters.sklearn.agreement import LOOSE, STRICT, Agreement, Mismatch
from verifier.adapters.sklearn.diagnosis import Diagnosis, Training
from verifier.adapters.sklearn.pipeline import PipelineParts
from verifier.adapters.sklearn.scorers import scorer_of
from verifier.api.assumptions import Estimator
from verifier.api.question import Question
from verifier.core.arithmetic.numbers import Floats, Mask
from verifier.core.bounds import NEVER, Bounds
from verifier.core.kernel_ridge.fit import KernelFit
from verifier.core.logistic.fit import LogisticFit
from verifier.core.queries import Queries
from verifier.core.ridge.fit import RidgeFit
from verifier.exceptions import InputError
from verifier.tables.text import quote


class EstimatorCheck:
    def __init__(
        self,
        fit: RidgeFit | LogisticFit | KernelFit,
        rows: Queries,
        parts: PipelineParts,
        data: Training,
        facts: Estimator,
        limit: float | None,
        *,
        ties_positive: bool,
    ) -> None:
        """Refuses an estimator whose scores on the training `rows` are not those of the exact fit, within `limit`."""
        sign, targets = 1 if facts.opposite_class is None else -1, data.targets
        rank = None if isinstance(fit, KernelFit) else len(fit.basis)
        self._facts, self._diagnosis = facts, Diagnosis.of(parts, data.matrix, rank)
        self._ties_positive = ties_positive
        scale = 1.0 if parts.classifies else float(targets.std() + STRICT * np.abs(targets).max()) or 1.0
        self._agreement = Agreement(
            scorer=scorer_of(fit, parts, targets, sign),
            several_classes=targets.shape[1] > 1,
            label_scale=scale,
            rounding=float(np.finfo(np.float32 if self._diagnosis.single_precision else np.float64).eps),
            tolerance=limit,
            default_share=LOOSE if self._diagnosis.approximate else STRICT,
            log_odds=parts.is_logistic,
        )
        determined = fit.determines(rows)
        found = self._agreement.mismatch(rows, determined)
        if found.largest > STRICT * scale:
            self._diagnosis = self._diagnosis.with_refit(parts, data, found.largest)
            _refuse_unrepeated(data.unrepeated, self._agreement, rows, determined)
            if self._diagnosis.other_data or self._diagnosis.converged:  # a solver's allowance is not for other data
                share = STRICT if self._diagnosis.other_data else math.inf
                self._agreement = replace(self._agreement, default_share=share)
                found = self._agreement.mismatch(rows, determined)
        self._refuse_mismatch(found, "X")
        sizes, usual = self._agreement.differences(rows, determined)
        self._typical_error, self._training_difference = float(np.sqrt(np.mean(sizes**2))), found.largest
        self._is_rough = bool((sizes > usual).any())
        """Whether it took a raised tolerance to accept the estimator."""

    def review(self, question: Question, bounds: Bounds, budget: int) -> tuple[Estimator, dict[int, str]]:
        difference = self._training_difference
        if question.subject == "decisions":
            found = self._agreement.mismatch(question.queries, bounds.determined)
            self._refuse_mismatch(found, "the decisions")
            difference = max(difference, found.largest)
        disputes = self._agreement.disputes(question, bounds, budget, ties_positive=self._ties_positive)
        bounds.withdraw(list(disputes))
        inexact = self._diagnosis.lost_directions or difference > STRICT * self._agreement.label_scale
        facts = replace(self._facts, difference=difference, cause=self._diagnosis.cause() if inexact else None)
        return facts, self._withhold_unearned(question, bounds, budget) | disputes

    def room(self, question: Question, bounds: Bounds) -> Floats:
        sizes, _ = self._agreement.differences(question.queries, bounds.determined)
        return self._agreement.room_for(sizes + self._typical_error)

    def _withhold_unearned(self, question: Question, bounds: Bounds, budget: int) -> dict[int, str]:
        """Withdraws what the exact fit cannot say about a refit of the estimator, and gives the reasons."""
        sizes, usual = self._agreement.differences(question.queries, bounds.determined)
        rough = np.full(len(bounds), self._is_rough)
        if question.subject == "decisions":
            rough, sizes = rough | (sizes > usual), sizes + self._typical_error
        reasons: dict[int, str] = {}
        if budget:
            near = self._agreement.within_error(question, bounds, sizes) & (bounds.fewest_lower > budget)
            if self._agreement.log_odds:  # meeting its `tol` does not put a logistic solver near the optimum
                far = (np.maximum(sizes, self._typical_error) > LOOSE) & (bounds.fewest_lower <= budget)
                rough |= far & ~self._agreement.clearly_changed(question, bounds, sizes)
            cause = f"Likely cause: {self._diagnosis.cause()}"
            for where, reason in (
                (near, f"its range is so near a change that the estimator's own error may tip it. {cause}"),
                (rough, f"the estimator is too far from the exact fit to tell what errors would do to it. {cause}"),
            ):
                reasons |= dict.fromkeys(np.flatnonzero(where & (bounds.fewest_lower > 0)).tolist(), reason)
            rough |= near
        # Without errors there is no refit, so the decision itself stands.
        bounds.fewest_lower[rough], bounds.fewest_upper[rough] = np.minimum(bounds.fewest_lower[rough], 1), NEVER
        return reasons

    def _refuse_mismatch(self, found: Mismatch, table: str) -> None:
        if found.size > found.allowed:
            raise InputError(
                f"The {self._facts.name}'s score differs from the exact fit's by {found.size:.3g} at row {found.row} "
                f"(from 0) of {table}, and the tolerance is {found.allowed:.3g}. Likely cause: "
                f"{self._diagnosis.cause()}."
            )


def _refuse_unrepeated(step: str | None, agreement: Agreement, queries: Queries, determined: Mask) -> None:
    """Only a close match shows that `transform` gave the right columns, so no tolerance has a say here."""
    strict = replace(agreement, default_share=STRICT)
    if step is not None and np.greater(*strict.differences(queries, determined)).any():
        raise InputError(
            f"The columns that the model was fitted on cannot be made again: a fresh fit of the step {quote(step)} "
            "gives other values. Either it draws at random without a seed, or X and y are not what it was fitted on. "
            "Give it, or its folds, a whole number as random_state, fit the pipeline again, and give the same X and y."
        )
