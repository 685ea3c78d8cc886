"""Judged claims as a frame, one record a claim."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import pandas as pd

from verifier.core.arithmetic.exact import float_lower, float_upper, nearest_float
from verifier.core.bounds import NEVER
from verifier.core.changes import Changes
from verifier.core.claims import SIGNS, Outcome, Value
from verifier.judging.case import Case
from verifier.tables.claims import ENDS
from verifier.tables.text import count

WITH_SLACK = (*ENDS, "fewest_errors_lower", "fewest_errors_upper")


def records_of(cases: Sequence[Case], parts: Sequence[str]) -> pd.DataFrame:
    """`parts` are those that get columns."""
    outcomes = [{part: case.outcome_of(part) for part in parts if part in case.parts} for case in cases]
    columns: dict[str, Any] = {
        "id": pd.Series([case.id for case in cases], dtype=str),
        "outcome": pd.Series([_worst(list(each.values())) for each in outcomes], dtype=object),
        "reason": pd.Series(list(map(_reasons, cases, outcomes)), dtype=object),
    }
    for part in parts:
        columns[f"{part}_outcome"] = pd.Series([each.get(part) for each in outcomes], dtype=object)
        if part in WITH_SLACK:
            slacks = [_slack(case, part) if part in case.parts else (math.nan, math.nan) for case in cases]
            columns[f"{part}_slack"], columns[f"{part}_slack_at_most"] = zip(*slacks, strict=True)
    return pd.DataFrame(columns)


def _worst(outcomes: Sequence[Outcome]) -> Outcome:
    return "refuted" if "refuted" in outcomes else "undecided" if "undecided" in outcomes else "confirmed"


def _slack(case: Case, part: str) -> tuple[float, float]:
    """How much tighter the bound could be, at least and at most. It is negative for a false one."""
    if part in ENDS:
        end = case.ends[side := ENDS.index(part)]
        claimed, least, most = SIGNS[side] * case.parts[part], end.reached.value, end.proved
    else:
        claimed, least, most = (
            math.inf if n == NEVER else Fraction(n) for n in (case.parts[part], *case.bracket(part))
        )
        if part == "fewest_errors_lower":
            claimed, least, most = -claimed, -most, -least
    low, high = claimed - most, claimed - least
    at_least = float_lower(low) if isinstance(low, Fraction) else low
    return at_least, float_upper(high) if isinstance(high, Fraction) else high


def _reasons(case: Case, outcomes: dict[str, Outcome]) -> str | None:
    """Those of the parts that gave the claim its outcome."""
    if (worst := _worst(list(outcomes.values()))) == "confirmed":
        return None
    if case.obstacle:
        return case.obstacle
    reasons = (
        _on_end(case, ENDS.index(part), worst) if part in ENDS else _on_count(case, part, worst)
        for part, outcome in outcomes.items()
        if outcome == worst
    )
    return "; ".join(reasons)


def _on_end(case: Case, side: int, outcome: Outcome) -> str:
    end, sign, claimed = case.ends[side], SIGNS[side], case.parts[ENDS[side]]
    stated = f"{ENDS[side]} is {_text(claimed)}"
    if outcome == "refuted":
        which, miss = (
            "the data as given" if end.dataset is Changes else "an allowed dataset",
            end.reached.value - sign * claimed,
        )
        by = f"by {_text(miss, 3)}" if miss > case.tolerance else "narrowly"
        return f"{stated}, but {which} passes it {by}"
    proved = f"only {_text(sign * end.proved)} is proved" if end.proved < math.inf else "no bound is proved"
    if end.reached.value == -math.inf:
        return f"{stated}, and {proved}"
    return f"{stated}: {proved}, and the datasets found reach only {_text(sign * end.reached.value)}"


def _on_count(case: Case, part: str, outcome: Outcome) -> str:
    claimed, (lower, upper) = case.parts[part], case.bracket(part)
    stated = f"{part} is {'never' if claimed == NEVER else claimed}"
    found = f"a dataset with {count(upper, 'error')} changes it"
    proved = "no number of errors changes it" if lower == NEVER else f"it takes at least {count(lower, 'error')}"
    if outcome == "refuted":
        return f"{stated}, but {found}" if case.dataset_against(part) else f"{stated}, but it is proved that {proved}"
    if lower == 0:
        return f"{stated}, and the decision itself is not settled"
    return f"{stated}: {proved}, and {found if upper < NEVER else 'no dataset that was found changes it'}"


def _text(value: Value, digits: int = 8) -> str:
    return f"{nearest_float(value) if isinstance(value, Fraction) else value:.{digits}g}"
