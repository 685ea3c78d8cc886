"""Holds every answer against the estimator itself. It can withdraw a verdict, and never gives one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from verifier.adapters.agreement import LOOSE, STRICT, Agreement, Mismatch
from verifier.api.assumptions import Estimator
from verifier.api.question import Question
from verifier.core.arithmetic.numbers import Floats, Mask
from verifier.core.bounds import NEVER, Bounds
from verifier.core.queries import Queries
from verifier.exceptions import InputError
from verifier.tables.text import quote


class EstimatorCheck:
    def __init__(
        self,
        agreement: Agreement,
        rows: Queries,
        determined: Mask,
        facts: Estimator,
        cause: str,
        *,
        table: str,
        ties_positive: bool = False,
        is_suspect: bool = False,
    ) -> None:
        """Refuses an estimator whose scores on the training `rows`, from `table`, are not those of the exact fit.

        `cause` is the likely one of any difference. If `is_suspect`, results state it however small that is.
        """
        self._agreement, self._facts, self._cause = agreement, facts, cause
        self._ties_positive, self._is_suspect = ties_positive, is_suspect
        self._refuse_mismatch(found := agreement.mismatch(rows, determined), table)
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
        inexact = self._is_suspect or difference > STRICT * self._agreement.label_scale
        facts = replace(self._facts, difference=difference, cause=self._cause if inexact else None)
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
            cause = f"Likely cause: {self._cause}"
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
                f"{self._cause}."
            )


def checked_flag(hold_fixed: object) -> bool:
    if not isinstance(hold_fixed, bool | np.bool_):
        raise InputError(f"hold_fixed is {quote(hold_fixed)}. Give True or False.")
    return bool(hold_fixed)


def refuse_leaks(learned: Sequence[str], hold_fixed: bool) -> None:
    if learned and not hold_fixed:
        raise InputError(
            f"Wrong labels could change more than the coefficients: {'; '.join(learned)}. The guarantee does not "
            "cover that. Fit again without it, or pass hold_fixed=True to certify with it held as it is now; every "
            "result will then state that assumption."
        )
