"""Long tables. The page holds them as data and draws a screenful at a time, so their length costs little."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from verifier.report.findings import Findings
from verifier.report.layout import amount, decimals_for, percent
from verifier.report.probabilities import probability_texts
from verifier.report.wording import brackets
from verifier.tables.categories import value_text
from verifier.tables.text import printable

MOST_ROWS = 250_000
PAGE_SIZES = (25, 100, 1_000)

BLANK = "(blank)"
WITHHELD = "withheld"

_MISSING = "-"
_OWN_LIMITS = {"threshold": "Threshold", "epsilon": "Allowed move"}


@dataclass(frozen=True)
class Column:
    title: str
    cells: Sequence[str]
    kind: Literal["text", "number", "verdict"] = "text"
    menu: str | None = None
    """The name of a menu that keeps the rows with one value in this column."""


@dataclass(frozen=True)
class Listing:
    """The first column has the ids, which are searched. `total` counts the rows past MOST_ROWS too."""

    columns: Sequence[Column]
    total: int

    page_sizes = PAGE_SIZES

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    @property
    def first_page(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells[: PAGE_SIZES[0]] for column in self.columns), strict=True))

    @cached_property
    def data(self) -> list[dict[str, Any]]:
        """For each column its distinct values, and each row's place among them unless all differ."""
        packed: list[dict[str, Any]] = []
        for column in self.columns:
            places: dict[str, int] = {}
            codes = [places.setdefault(cell, len(places)) for cell in column.cells]
            values = [printable(value) for value in places]
            about = {"title": printable(column.title), "kind": column.kind, "menu": column.menu}
            packed.append(about | {"values": values, "codes": codes if len(values) < len(codes) else None})
        return packed


def texts(values: Iterable[Any], text: Callable[[Any], str] = value_text) -> list[str]:
    return [_MISSING if pd.isna(value) else text(value) for value in values]


def decisions_listing(findings: Findings, order: Sequence[int]) -> Listing:
    frame, settings = findings.grouped_frame().iloc[list(order[:MOST_ROWS])], findings.settings
    about_decisions, several = settings["subject"] == "decisions", findings.has_several_classes
    columns = [Column("Id" if about_decisions else "Name", frame["id"].tolist())]
    if findings.groups is not None:
        columns.append(Column(findings.groups.column, [name or BLANK for name in frame["group"]], menu="group"))
    if settings["epsilon"] is None:
        columns.append(
            Column("Decision" if about_decisions else "Sign", texts(frame["decision"], str), menu="decision")
        )
    columns.append(Column("Verdict", frame["verdict"].tolist(), "verdict", menu="verdict"))
    if set(fewest := brackets(frame)) - {_MISSING}:
        columns.append(Column("Fewest errors", fewest, "number"))
    titles = {"score": "Score" if settings["classes"] and about_decisions else "Value", "lower": "Lower"}
    titles |= {"score": "Lead", "lower": "Lowest lead"} if several else {"upper": "Upper"}
    if findings.has_attained_range:
        titles |= {"attained_lower": "Lowest reached", "attained_upper": "Highest reached"}
    titles |= {name: title for name, title in _OWN_LIMITS.items() if name in frame}
    decimals = _decimals(frame, shared=about_decisions)
    for name, title in titles.items():
        if findings.has_probabilities and name not in _OWN_LIMITS:
            columns.append(
                Column(title.replace("Score", "Probability"), probability_texts(frame, name, settings), "number")
            )
        else:
            columns.append(Column(title, list(map(_amount, frame[name].tolist(), decimals)), "number"))
    columns += _additions(frame, findings, decimals)
    causes = texts(frame["reason"], lambda reason: reason.partition("; ")[0])  # an explanation has the remedy too
    if len(set(causes) - {_MISSING}) > 1:  # a lone cause is told once, above the list
        columns.append(Column("Why unknown", causes, menu="reason"))
    return Listing(columns, len(findings.frame))


def _additions(frame: pd.DataFrame, findings: Findings, decimals: Sequence[int]) -> list[Column]:
    """What a remedy, random errors and an audit add."""
    columns = []
    if "outcome" in frame:
        is_amount, outcomes = findings.settings["epsilon"] is not None, frame["outcome"]
        cells = list(map(_amount, outcomes.astype(float), decimals)) if is_amount else texts(outcomes)
        cells = [WITHHELD if is_absent else cell for cell, is_absent in zip(cells, outcomes.isna(), strict=True)]
        columns.append(Column("Outcome", cells, "number") if is_amount else Column("Outcome", cells, menu="outcome"))
    if "estimated_change_rate" in frame:
        columns.append(Column("Chance of change (estimate)", texts(frame["estimated_change_rate"], percent), "number"))
    if "estimated_expiry_age" in frame:
        ages = zip(frame["estimated_expiry_age"], frame["estimated_expiry_status"], strict=True)
        cells = [str(status) if pd.isna(age) else f"{age:,.10g}" for age, status in ages]
        columns.append(Column(f"Expires by, in {findings.settings['audit']['age_unit']} (estimate)", cells, "number"))
    return columns


def _decimals(frame: pd.DataFrame, *, shared: bool) -> list[int]:
    """For each row. Scores share a scale, so they get that of a typical row and line up."""
    ends = np.nan_to_num(frame[["score", "lower", "upper"]].to_numpy(dtype=float), nan=0, posinf=0, neginf=0)
    with np.errstate(all="ignore"):
        sizes, spreads = np.abs(ends).max(axis=1), ends[:, 2] - ends[:, 1]
    if not shared or not sizes.any():
        return list(map(decimals_for, sizes, spreads))
    return [decimals_for(float(np.median(sizes[sizes > 0])), float(np.median(spreads[sizes > 0])))] * len(frame)


def _amount(value: float, decimals: int) -> str:
    return {np.inf: "∞", -np.inf: "-∞"}.get(value) or amount(value, decimals)
