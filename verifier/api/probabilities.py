"""Log-odds as probabilities, rounded so that what holds for the one holds for the other."""

import numpy as np

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.elementary import LARGEST_EXPONENT, enclose_sigmoid
from verifier.core.arithmetic.numbers import Floats
from verifier.core.bounds import Bounds


def probability_columns(bounds: Bounds) -> dict[str, Floats]:
    """The proved range is rounded outward, and the attained one inward, but never past the probability itself."""
    probability = np.where(np.isnan(bounds.score), np.nan, _enclose(bounds.score).mid)
    columns = {
        "probability": probability,
        "probability_lower": _probability_lower(bounds.lower),
        "probability_upper": _probability_upper(bounds.upper),
    }
    if bounds.attained.shape[1]:
        columns["attained_probability_lower"] = np.minimum(_probability_upper(bounds.attained[:, 0]), probability)
        columns["attained_probability_upper"] = np.maximum(_probability_lower(bounds.attained[:, 1]), probability)
    return columns


def _probability_lower(scores: Floats) -> Floats:
    found = np.where(scores < -LARGEST_EXPONENT, 0, np.maximum(_enclose(scores).lower(), 0))
    return np.where(np.isnan(scores), np.nan, found)


def _probability_upper(scores: Floats) -> Floats:
    found = np.where(scores > LARGEST_EXPONENT, 1, np.minimum(_enclose(scores).upper(), 1))
    return np.where(np.isnan(scores), np.nan, found)


def _enclose(scores: Floats) -> Ball:
    with np.errstate(all="ignore"):
        return enclose_sigmoid(Ball.exact(np.clip(np.nan_to_num(scores), -LARGEST_EXPONENT, LARGEST_EXPONENT)))
