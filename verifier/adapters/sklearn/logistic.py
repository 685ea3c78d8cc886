"""Which objective a fitted `LogisticRegression` or `LogisticRegressionCV` minimised, however its version spells it."""

from __future__ import annotations

import inspect
import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_class_weight

from verifier.core.arithmetic.numbers import Floats
from verifier.exceptions import InputError
from verifier.tables.settings import to_fraction

NAMES = ("LogisticRegression", "LogisticRegressionCV")


def check(final: Any) -> None:
    name = type(final).__name__
    if len(final.classes_) > 2:
        raise InputError(
            f"The {name} has {len(final.classes_):,} classes, and logistic regression is certified for two. Fit one "
            "class against the rest, as in y == 'A'."
        )
    if chosen_c(final) < math.inf and _l1_share(final) > 0:
        raise InputError(
            f"The {name} has an L1 penalty, alone or in an elastic net, and the bounds need a smooth one. Fit it with "
            "the default L2 penalty, or with none."
        )
    if not getattr(final, "refit", True):
        raise InputError(f"With refit=False the {name} is an average of several fits. Fit it with refit=True.")


def chosen_c(final: Any) -> float:
    """Infinite without a penalty."""
    if getattr(final, "penalty", "l2") in (None, "none"):
        return math.inf
    return float(np.ravel(final.C_ if _is_cv(final) else final.C)[0])


def penalty(final: Any) -> Fraction:
    """λ, for the coefficients of the log-odds."""
    c = chosen_c(final)
    return Fraction(0) if c == math.inf else 1 / (log_odds_factor(final) * to_fraction(c, "C"))


def log_odds_factor(final: Any) -> int:
    """The log-odds over `decision_function`. A multinomial fit gives each of two classes half of them."""
    return 2 if getattr(final, "multi_class", None) == "multinomial" else 1


def intercept_scaling(final: Any) -> float | None:
    """liblinear fits the intercept as a penalised column of this value. The CV estimator's last fit always takes 1."""
    if final.solver != "liblinear" or not final.fit_intercept:
        return None
    return 1.0 if _is_cv(final) else float(final.intercept_scaling)


def tuned(final: Any) -> str | None:
    """What the CV estimator chose, if it had a choice."""
    if not _is_cv(final):
        return None
    choices = [f"C = {chosen_c(final):g}"] * (len(np.unique(final.Cs_)) > 1)
    choices += ["l1_ratio = 0"] * (len(set(np.ravel(final.l1_ratios_).tolist())) > 1)
    return " and ".join(choices) or None


def class_weights(final: Any, y: NDArray[Any], sample_weight: Floats | None) -> Floats:
    """One for each class. In the versions where "balanced" can take sample weights into account, it does."""
    takes_weights = "sample_weight" in inspect.signature(compute_class_weight).parameters
    weights = {"sample_weight": sample_weight} if takes_weights else {}
    return np.asarray(compute_class_weight(final.class_weight, classes=final.classes_, y=y, **weights))


def _l1_share(final: Any) -> float:
    """`penalty` decides where it is given. From version 1.8 on, `l1_ratio` may stand alone."""
    named = getattr(final, "penalty", None)
    if named in ("l1", "l2"):
        return float(named == "l1")
    return float(np.ravel(final.l1_ratio_ if _is_cv(final) else final.l1_ratio)[0] or 0)


def _is_cv(final: Any) -> bool:
    return type(final).__name__.endswith("CV")
