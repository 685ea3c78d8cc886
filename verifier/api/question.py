"""What is asked of a model, and by which method."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from numbers import Integral
from typing import Any, Literal, get_args

import pandas as pd

from verifier.api.contrasts import Contrast, Gap
from verifier.core.logistic.cutoff import cutoff_rule
from verifier.core.queries import Queries
from verifier.core.rules import Rule
from verifier.core.solver import Arithmetic, Method, MethodName
from verifier.exceptions import InputError
from verifier.tables.classes import Classes
from verifier.tables.settings import Setting, setting_text, share, to_fraction
from verifier.tables.text import quote

Subject = Literal["decisions", "coefficients", "contrast", "gap"]

MOST_BITS = 16_384


@dataclass(frozen=True, eq=False)
class Question:
    subject: Subject
    queries: Queries
    ids: pd.Index[Any]
    rule: Rule
    decision_values: Sequence[object]
    """What each decision code stands for."""
    unseen: Mapping[int, str] = field(default_factory=dict)
    """The reason, for each query that has a category never seen in training."""
    difference: Contrast | Gap | None = None
    """What the one query stands for, if the subject is a contrast or a gap."""
    cutoff: Fraction | None = None
    """The rule on the scale from 0 to 1, if it was stated so."""
    made_up: Sequence[str] = ()
    """The columns in which some row has a median that the model takes for a real value."""


def checked_method(name: MethodName, arithmetic: Arithmetic, precision: int | None) -> Method:
    if name not in get_args(MethodName):
        raise InputError(f"The method is {quote(name)}. Choose exact, verdicts or box.")
    if arithmetic not in get_args(Arithmetic):
        raise InputError(f"The arithmetic is {quote(arithmetic)}. Choose auto, float, interval or rational.")
    if precision is None:
        return Method(name, arithmetic)
    if arithmetic != "interval":
        raise InputError(f"A precision is for interval arithmetic, not {arithmetic}. Choose that, or drop it.")
    if not isinstance(precision, Integral) or not 2 <= precision <= MOST_BITS:
        raise InputError(f"The precision is {quote(precision)}. Give from 2 to {MOST_BITS:,} bits.")
    return Method(name, arithmetic, int(precision))


def checked_cutoff(classes: Classes | None, threshold: Setting | None, cutoff: Setting | None) -> Fraction | None:
    if cutoff is None:
        if classes is not None and isinstance(threshold, str) and "%" in threshold:
            raise InputError(
                f"The threshold is {quote(threshold)}, but a threshold is a score. For a probability, use cutoff= "
                "(--cutoff) in its place."
            )
        return None
    if classes is None:
        raise InputError("A cut-off is for two classes, and this model has amounts. Use threshold= (--threshold).")
    if len(classes.values) > 2:
        raise InputError(f"A cut-off is for two classes, and this model has {len(classes.values):,}. Leave it out.")
    if threshold is not None:
        raise InputError("A cut-off and a threshold both say where the decision changes. Give only one.")
    if (found := share(cutoff, "The cut-off")) in (0, 1):
        raise InputError(f"The cut-off is {100 * found}%. Give one above 0% and below 100%, such as 8% or 0.08.")
    return found


def checked_rule(
    classes: Classes | None,
    epsilon: Setting | None,
    threshold: Setting | None,
    cutoff: Fraction | None = None,
    *,
    log_odds: bool = False,
) -> tuple[Rule, Sequence[object]]:
    """The rule for decisions, and what its decision codes stand for. `log_odds` says what the scores are."""
    if classes is not None:
        if epsilon is not None:
            raise InputError("epsilon is for amounts, and this model has classes. Leave it out.")
        if cutoff is None:
            value = to_fraction(0 if threshold is None else threshold, "The threshold")
            return Rule("threshold", value), classes.values
        is_irrational = log_odds and 2 * cutoff != 1
        return cutoff_rule(cutoff) if is_irrational else Rule("threshold", 2 * cutoff - 1), classes.values
    if (epsilon is None) == (threshold is None):
        raise InputError(
            "Amounts need exactly one of epsilon (how far a score may move) and threshold (which it must not "
            f"cross), and {'neither was' if epsilon is None else 'both were'} given."
        )
    if epsilon is None:
        return Rule("threshold", to_fraction(threshold, "The threshold")), ("at or below", "above")
    radius = to_fraction(epsilon, "epsilon")
    if radius < 0:
        raise InputError(f"epsilon is {setting_text(radius)}. Give 0 or more.")
    return Rule("epsilon", radius), ()
