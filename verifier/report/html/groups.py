"""Verdicts by group and by decision, with totals, as the lines of one table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from verifier.report.findings import Findings
from verifier.report.html.lists import BLANK
from verifier.report.tally import Groups, GroupTally
from verifier.tables.text import printable

MOST_GROUPS = 100
_MOST_DECISIONS_IN_A_GROUP = 3


@dataclass(frozen=True)
class Line:
    """`counts` is a record of a `GroupTally`. `chosen` has the values of the list's menus that select these cases."""

    name: str
    counts: dict[str, Any]
    chosen: dict[str, str]


@dataclass(frozen=True)
class Breakdown:
    """Each part is a line for some cases, and then one for each decision among them."""

    groups: list[list[Line]]
    total: list[Line]
    group_count: int


def breakdown(findings: Findings) -> Breakdown:
    frame, groups = findings.frame, findings.groups
    decisions = sorted(frame["decision"].dropna().unique()) if findings.settings["subject"] == "decisions" else []
    (total,) = _parts(frame, Groups("", ("All",), np.zeros(len(frame), dtype=np.intp)), decisions, is_total=True)
    few = decisions if len(decisions) <= _MOST_DECISIONS_IN_A_GROUP else []
    parts = [] if groups is None else _parts(frame, groups, few, is_total=False)
    if (number := len(parts)) > MOST_GROUPS:
        parts = sorted(parts, key=lambda part: -part[0].counts["decisions"])[:MOST_GROUPS]
    return Breakdown(parts, total, number)


def _parts(frame: pd.DataFrame, groups: Groups, decisions: list[str], *, is_total: bool) -> list[list[Line]]:
    def records(places: Any) -> list[dict[str, Any]]:
        (tally := GroupTally(None)).add(frame.iloc[places], groups.take(places))
        return tally.records()

    parts = []
    by_decision = [records(np.flatnonzero(frame["decision"] == decision)) for decision in decisions]
    for whole, *each in zip(records(slice(None)), *by_decision, strict=True):
        name = whole["group"] or BLANK
        chosen = {} if is_total else {"group": printable(name)}
        within = [
            Line(decision, counts, chosen | {"decision": printable(decision)})
            for decision, counts in zip(decisions, each, strict=True)
        ]
        parts.append([Line(name, whole, chosen), *within])
    return parts
