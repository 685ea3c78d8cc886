"""Where a `FixedThresholdClassifier` or a `TunedThresholdClassifierCV` changes its decision."""

from __future__ import annotations

import warnings
from copy import copy
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from verifier.exceptions import InputError
from verifier.tables.settings import to_fraction

NAMES = ("FixedThresholdClassifier", "TunedThresholdClassifierCV")


@dataclass(frozen=True)
class Limit:
    """The wrapper decides `label` where that class's probability or score reaches `value`."""

    label: Any
    value: Fraction
    is_probability: bool

    @classmethod
    def of(cls, wrapper: Any, final: Any, score_factor: int) -> Limit:
        """`score_factor` turns the `decision_function` of the linear model `final` into the exact fit's scores."""
        name, method = type(wrapper).__name__, wrapper.response_method
        is_probability = method != "decision_function" and hasattr(final, "predict_proba")
        if method == "predict_proba" and not is_probability:
            raise InputError(f"The {name} asks for probabilities, which a {type(final).__name__} does not give.")
        neutral = Fraction(is_probability, 2)
        given = wrapper.best_threshold_ if is_tuned(wrapper) else wrapper.threshold
        value = neutral if isinstance(given, str) else to_fraction(given, f"The threshold of the {name}")
        if is_probability and not 0 < value < 1:
            raise InputError(f"The {name} has the threshold {given:g}. Give a probability above 0 and below 1.")
        undecided = _decision_at_zero(wrapper, final)
        label = next(each for each in final.classes_.tolist() if (each == undecided) == (value <= neutral))
        return cls(label, value if is_probability else score_factor * value, is_probability)

    def for_class(self, positive: object) -> dict[str, Any]:
        """As the `cutoff` or the `threshold` of a model with this positive class."""
        if self.is_probability:
            return {"cutoff": self.value if positive == self.label else 1 - self.value}
        return {"threshold": self.value if positive == self.label else -self.value}


def is_tuned(wrapper: Any) -> bool:
    return type(wrapper).__name__.startswith("Tuned")


def inside(wrapper: Any) -> Any:
    """The estimator that it decides with. A fixed threshold may be put around one that is fitted already."""
    if is_tuned(wrapper) and not hasattr(wrapper, "best_threshold_"):
        raise InputError(f"The {type(wrapper).__name__} has not been fitted. Call .fit(X, y) first.")
    return getattr(wrapper, "estimator_", wrapper.estimator)


def _decision_at_zero(wrapper: Any, final: Any) -> Any:
    """It shows which class the threshold is for, which a tuned wrapper keeps only inside its scorer."""
    probe, flat = copy(wrapper), copy(final)
    flat.coef_, flat.intercept_ = np.zeros(final.coef_.shape), np.zeros(1)
    probe.estimator_ = flat
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the row has no column names
        return probe.predict(np.zeros((1, final.n_features_in_)))[0]
