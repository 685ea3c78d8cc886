"""Checks and conversions that the planning functions share."""

from __future__ import annotations

from typing import Any

import pandas as pd

from verifier.api.answer import Answer
from verifier.api.errors import ErrorModel, LabelErrors, listed
from verifier.api.fitted import Fitted
from verifier.api.result import answer_of
from verifier.exceptions import InputError
from verifier.parallel import Progress
from verifier.solvers import Use, entry_for


def decisions_of(result: object, purpose: str) -> Answer:
    answer = answer_of(result)
    if (subject := answer.question.subject) != "decisions":
        raise InputError(f"{purpose} is for decisions, not for the {subject}. Give what model.certify returned.")
    return answer


def label_errors_for(use: Use, fitted: Fitted, errors: object) -> LabelErrors:
    """The one model of label errors, for a use that takes no others."""
    stated = listed(errors)
    entry_for(fitted.fit, [each.kind for each in stated]).require(use)
    if not isinstance(stated[0], LabelErrors) or len(stated) > 1:
        raise InputError(f"errors has {len(stated):,} error models. Join them in one LabelErrors.")
    return stated[0]


def lone_errors_for(use: Use, fitted: Fitted, errors: object) -> ErrorModel:
    """The one error model of any kind, for a use that varies its budget."""
    stated = listed(errors)
    if all(isinstance(each, LabelErrors) for each in stated):
        return label_errors_for(use, fitted, errors)
    entry_for(fitted.fit, [each.kind for each in stated]).require(use)
    if len(stated) > 1:
        raise InputError(f"{use.value[0]} varies one budget, and there are {len(stated):,} error models. Give one.")
    return stated[0]


def stage(progress: Progress | None, place: int, stages: int) -> Progress:
    """Reports one of several equal stages, in thousandths of a stage."""

    def report(done: int, total: int) -> None:
        if progress is not None:
            progress(1000 * place + 1000 * done // max(total, 1), 1000 * stages)

    return report


def records(frame: pd.DataFrame) -> list[Any]:
    """Rows as plain JSON values, with None for what is missing."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")
