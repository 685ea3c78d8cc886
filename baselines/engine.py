"""The engine's results in the baselines' terms, read through its public interface."""

from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal

import pandas as pd

import verifier
from baselines.instances import Instance
from baselines.linear import exact
from baselines.problem import Answer, Changes, Problem
from verifier.tables.categories import value_text


def fit(instance: Instance) -> verifier.Model:
    return verifier.fit(instance.X, instance.y, **instance.fit)


def certify(instance: Instance, **options: Any) -> verifier.Result:
    return fit(instance).certify(instance.X_new, verifier.LabelErrors(**instance.errors), **instance.rule, **options)


def solve(instance: Instance, method: str = "exact") -> list[Answer]:
    """The decisions, in rational arithmetic."""
    return answers(certify(instance, method=method, arithmetic="rational"))


def coefficients(instance: Instance) -> list[Answer]:
    """The coefficients, in rational arithmetic."""
    return answers(fit(instance).coefficients(verifier.LabelErrors(**instance.errors), arithmetic="rational"))


def answers(result: verifier.Result) -> list[Answer]:
    """Without witnesses. Only rational arithmetic gives the score and the bounds."""
    return [
        Answer(
            verdict=row["verdict"],
            decision=None if pd.isna(row["decision"]) else value_text(row["decision"]),
            score=_fraction(row.get("exact_score")),
            lower=_fraction(row.get("exact_lower")),
            upper=_fraction(row.get("exact_upper")),
            fewest_errors=None if pd.isna(row["fewest_errors"]) else int(row["fewest_errors"]),
            fewest_errors_status=row["fewest_errors_status"],
            reason=row["reason"],
        )
        for row in result.to_frame().to_dict("records")
    ]


def witness(
    problem: Problem, result: verifier.Result, index: int, bound: Literal["lower", "upper"] | None = None
) -> Changes | None:
    frame = result.witness(index, bound=bound)
    if frame is None:
        return None
    return {int(row): label(problem, new) for row, new in zip(frame["row"], frame["new"], strict=True)}


def label(problem: Problem, value: Any) -> Fraction:
    """A label as the user gave it, coded as in `problem`."""
    if not problem.classes:
        return exact(value)
    position = problem.classes.index(value_text(value))
    return Fraction(position if problem.has_several_classes else 2 * position - 1)


def _fraction(text: str | None) -> Fraction | None:
    if text is None:
        return None
    numerator, _, denominator = text.partition("/")
    # Decimal, unlike int, reads any number of digits.
    return Fraction(int(Decimal(numerator)), int(Decimal(denominator or 1)))
