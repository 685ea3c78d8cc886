"""The two remedies for a decision that is not robust: abstain, or grant the most favourable outcome in its range."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from verifier.api.answer import Answer
from verifier.api.result import Result
from verifier.exceptions import InputError
from verifier.planning.arguments import decisions_of
from verifier.solvers import Use
from verifier.tables.classes import class_places
from verifier.tables.text import fold, quote

Policy = Literal["abstain", "best-case"]

_SIDES = {"lower": 0, "higher": 1}


def remedy(result: Result, policy: Policy, *, prefer: object = None) -> pd.Series[Any]:
    """What to act on for each decision, as a column named `outcome` for `result.to_frame()`.

    A robust decision stands; under `epsilon` that is its score. For any other, "abstain" gives a missing value, and
    "best-case" the preferred decision, or under `epsilon` the preferred end of its range. A verdict that is unknown
    gets the benefit of the doubt, unless there is no decision or range at all.

    Args:
        prefer: For "best-case", what is favourable to the person: one of two classes, or for amounts "higher" or
            "lower".
    """
    answer = decisions_of(result, "A remedy")
    side = _preferred_side(policy, prefer, answer)
    frame = result.to_frame()
    robust = frame["verdict"] == "robust"
    if result.settings["epsilon"] is not None:
        granted = np.nan if side is None else frame[("lower", "upper")[side]]
        return frame["score"].where(robust, granted).rename("outcome")
    decided = frame["decision"].to_numpy(dtype=object, copy=True)
    values: Sequence[object] = answer.question.decision_values
    decided[~robust & frame["decision"].notna()] = None if side is None else values[side]
    return pd.Series(decided, dtype=object, name="outcome")


def require_policy(policy: object) -> None:
    if policy not in ("abstain", "best-case"):
        raise InputError(f"The remedy is {quote(policy)}. Choose abstain or best-case.")


def _preferred_side(policy: object, prefer: object, answer: Answer) -> int | None:
    """1 if a higher score is favourable and 0 if a lower one is; None for abstaining."""
    require_policy(policy)
    if policy == "abstain":
        if prefer is not None:
            raise InputError("prefer= (--prefer) is for the remedy best-case. Leave it out.")
        return None
    answer.entry.require(Use.BEST_CASE)
    classes = answer.fitted.classes
    if prefer is None:
        choices = " or ".join(map(quote, classes.names if classes else _SIDES))
        raise InputError(
            f"The remedy best-case needs to know what is favourable. Name {choices} with prefer= (--prefer)."
        )
    if classes is not None:
        return int(class_places(classes, [prefer], lambda _: "prefer= (--prefer)")[0])
    if fold(str(prefer)) not in _SIDES:
        raise InputError(f"prefer= (--prefer) is {quote(prefer)}. For amounts, choose higher or lower.")
    return _SIDES[fold(str(prefer))]
