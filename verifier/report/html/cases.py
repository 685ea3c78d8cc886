"""The most fragile decisions, each with its range and the training rows that would overturn it."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from verifier.api.result import Result, answer_of
from verifier.core.arithmetic.exact import nearest_float
from verifier.report import probabilities, wording
from verifier.report.explanation import explain, summary_of, witness_table
from verifier.report.findings import Findings, in_file
from verifier.report.html.charts import RangeBar
from verifier.report.html.prose import Prose, Section, Table

MOST_CASES = 10
MOST_NAMED_CASES = 50
MOST_WITNESS_ROWS = 1_000

_TITLES = {
    "change": "Change",
    "file_row": "Row",
    "id": "Id",
    "column": "Column",
    "old": "Recorded",
    "new": "If it were",
}
# A witness takes an exact solve, which is seconds for a wide model.
_WIDE_MODEL, _MOST_WIDE_CASES = 200, 3


@dataclass(frozen=True)
class Case:
    story: Section
    verdict: str
    bar: RangeBar
    changes: Table | None
    change_count: int


def fragile_cases(result: Result, findings: Findings, order: Sequence[int]) -> list[Case]:
    """The fragile ones first, then the robust ones nearest to it. All are told if they were asked for by name."""
    frame = findings.frame.iloc[list(order)].assign(place=order)
    if findings.witnesses is not None or len(frame) == 1:
        chosen = frame[frame["score"].notna()].head(MOST_NAMED_CASES)
    else:
        most = MOST_CASES if len(answer_of(result).fitted.coefficient_names) <= _WIDE_MODEL else _MOST_WIDE_CASES
        fragile = frame[frame["verdict"] == "fragile"]
        chosen = (fragile if len(fragile) else frame[frame["fewest_errors_status"] == "exact"]).head(most)
    rows: list[Any] = list(chosen.itertuples())
    return [_case(findings, row, result.witness(row.place)) for row in rows]


def _case(findings: Findings, row: Any, witness: pd.DataFrame | None) -> Case:
    prose = Prose()
    explain(prose, findings, row, None, 0)
    if witness is not None and "change" in witness:
        prose.paragraph(f"With {summary_of(witness)}, it would {wording.change(findings.settings)}.")
    shown = None if witness is None else in_file(witness.head(MOST_WITNESS_ROWS), findings.provenance)
    changes = None if shown is None else Table(*witness_table(shown, _TITLES, findings))
    return Case(prose.sections[0], row.verdict, _bar(findings, row), changes, 0 if witness is None else len(witness))


def _bar(findings: Findings, row: Any) -> RangeBar:
    settings = findings.settings
    if findings.has_probabilities:
        now, lower, upper, low, high = (getattr(row, name) for name in probabilities.COLUMNS.values())
        return RangeBar.of(now, (lower, upper), (low, high), [probabilities.cutoff_of(settings)])
    if settings["epsilon"] is None:
        limits = [probabilities.threshold_of(settings)]
    else:
        limits = (row.score + np.array([-1, 1]) * nearest_float(Fraction(settings["epsilon"]))).tolist()
    proved = row.lower, row.score if findings.has_several_classes else row.upper
    reached = (row.attained_lower, row.attained_upper) if findings.has_attained_range else None
    return RangeBar.of(row.score, proved, reached, limits)
