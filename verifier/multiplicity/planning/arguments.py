"""Checks and conversions that the planning functions share."""

from __future__ import annotations

import re
from fractions import Fraction
from numbers import Integral
from typing import Any

import pandas as pd

from verifier.arithmetic.exact import to_fraction
from verifier.exceptions import InputError
from verifier.multiplicity.label_errors import LabelErrors
from verifier.multiplicity.model import Model
from verifier.multiplicity.plan import Progress
from verifier.multiplicity.result import Result
from verifier.tables.text import quote


def require_model(model: object) -> None:
    if not isinstance(model, Model):
        raise InputError(f"model is a {type(model).__name__}. Give one from verifier.fit or verifier.from_sklearn.")


def require_decisions(result: object, purpose: str) -> None:
    if not isinstance(result, Result):
        raise InputError(f"result is a {type(result).__name__}. Give what model.certify returned.")
    if (subject := result.settings["subject"]) != "decisions":
        raise InputError(f"{purpose} is for decisions, not for the {subject}. Give what model.certify returned.")


def require_label_result(result: Result, purpose: str) -> None:
    """A result under other errors has the plan of no errors at all, which would read as robust."""
    if "errors" in result.settings:
        raise InputError(f"{purpose} is for label errors alone. Certify with one LabelErrors, or without --errors.")


def require_label_errors(errors: object, purpose: str) -> LabelErrors:
    if not isinstance(errors, LabelErrors):
        raise InputError(f"{purpose} is for label errors alone. Give one LabelErrors, not a {type(errors).__name__}.")
    return errors


def whole_number(value: object, name: str, least: int, most: int) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or not least <= int(value) <= most:
        raise InputError(f"{name} is {quote(value)}. Give a whole number from {least:,} to {most:,}.")
    return int(value)


def share(value: object, name: str) -> Fraction:
    """A number from 0 to 1, or a percentage such as "2%"."""
    percentage = re.fullmatch(r"(.*)%\s*", value) if isinstance(value, str) else None
    number = to_fraction(percentage[1], name) / 100 if percentage else to_fraction(value, name)
    if not 0 <= number <= 1:
        raise InputError(f"{name} is {quote(value)}. Give a percentage such as '2%', or a number from 0 to 1.")
    return number


def stage(progress: Progress | None, place: int, stages: int) -> Progress:
    """Reports one of several equal stages, in thousandths of a stage."""

    def report(done: int, total: int) -> None:
        if progress is not None:
            progress(1000 * place + 1000 * done // max(total, 1), 1000 * stages)

    return report


def records(frame: pd.DataFrame) -> list[Any]:
    """Rows as plain JSON values, with None for what is missing."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")
