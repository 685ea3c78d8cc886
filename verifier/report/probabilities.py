"""A logistic model's decisions in probabilities, which is how its users think of them."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from fractions import Fraction
from typing import Any

import pandas as pd
from scipy.special import expit

from verifier.core.arithmetic.exact import nearest_float
from verifier.core.logistic.cutoff import cutoff_rule

COLUMNS = {
    "score": "probability",
    "lower": "probability_lower",
    "upper": "probability_upper",
    "attained_lower": "attained_probability_lower",
    "attained_upper": "attained_probability_upper",
}
"""The probability of each column of scores."""

_ROUNDING = {"lower": ROUND_FLOOR, "upper": ROUND_CEILING}
_MOST_DECIMALS = 12


def threshold_of(settings: dict[str, Any]) -> float:
    """About the score at which a decision or a sign changes."""
    if settings["threshold"] is None and settings["cutoff"] is not None:
        return nearest_float(cutoff_rule(Fraction(settings["cutoff"])).value)
    return nearest_float(Fraction(settings["threshold"] or 0))


def cutoff_of(settings: dict[str, Any]) -> float:
    """For a logistic model, or any that was given a cut-off."""
    return float(expit(threshold_of(settings)) if settings["cutoff"] is None else Fraction(settings["cutoff"]))


def cutoff_text(settings: dict[str, Any]) -> str:
    return f"{100 * cutoff_of(settings):.6g}%"


def probability_text(probability: float, column: str, cutoff: float) -> str:
    """A percentage for one of COLUMNS. A proved end is rounded outward, and nothing onto or across the cut-off."""
    if math.isnan(probability):
        return "-"
    value, limit = 100 * Decimal(repr(float(probability))), 100 * Decimal(repr(cutoff))
    for decimals in range(2, _MOST_DECIMALS + 1):
        shown = value.quantize(Decimal(10) ** -decimals, _ROUNDING.get(column, ROUND_HALF_EVEN))
        if shown.compare(limit) == value.compare(limit):
            break
    if column not in _ROUNDING and decimals == 2 and shown in (0, 100):
        return ">99.99%" if shown else "<0.01%"
    return f"{shown:f}%"


def probability_texts(frame: pd.DataFrame, column: str, settings: dict[str, Any]) -> list[str]:
    cutoff = cutoff_of(settings)
    return [probability_text(value, column, cutoff) for value in frame[COLUMNS[column]].tolist()]
