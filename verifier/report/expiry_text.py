"""How long certified decisions last as their training labels age: estimates, shown apart from the verdicts."""

from typing import Any

import pandas as pd

from verifier.report.audit_advice import age_text
from verifier.report.audit_text import write_table
from verifier.report.findings import Findings
from verifier.report.layout import Page, percent
from verifier.report.text import most_fragile
from verifier.temporal.expiry import StaleCurve

_MOST_AGES = 10


def write_expiry_text(page: Page, findings: Findings, curve: StaleCurve, top: int) -> None:
    """`findings.frame` must have the columns of `expiry_columns`."""
    frame, eligible = findings.frame, findings.settings["eligible_rows"]
    page.heading("Estimates, not proofs: how long the decisions last")
    page.paragraph(
        f"Suppose that the {eligible:,} labels that may be wrong go stale like those in the audit. A decision expires "
        "at the label age where the expected number of stale labels reaches its fewest errors. From then on they "
        f"could change it. Nothing is known past {age_text(curve.ages[-1], curve.unit)}.",
        indent=2,
    )
    if findings.has_probabilities:
        page.paragraph(
            "The fewest errors are known only as a bracket, which is searched up to the budget. A decision counts as "
            "expired once its upper end is reached, so more may have expired than are counted.",
            indent=2,
        )
    page.gap()
    step = -(-len(curve.ages) // _MOST_AGES)
    rows = []
    for index, (age, expected) in enumerate(zip(curve.ages, curve.expected(eligible), strict=True)):
        if index % step == 0 or index == len(curve.ages) - 1:
            expired = int((frame["estimated_expiry_age"] <= age).sum())
            rows.append((f"{age:,.10g}", f"{float(expected):,.1f}", expired, percent(expired / len(frame))))
    write_table(page, (f"age in {curve.unit}", "expected stale", "expired", "share"), rows)

    # Without --only, the robust decisions that expire first are the news: the fragile ones have no certificate to lose.
    robust = frame[frame["verdict"] == "robust"].sort_values("fewest_errors", kind="stable").head(max(top, 0))
    shown = frame if findings.witnesses is not None else robust if len(robust) else most_fragile(findings, top)
    if len(shown):
        page.gap()
        lines = [(row["id"], row["verdict"], _when(row, curve.unit)) for row in shown.to_dict("records")]
        write_table(page, ("id", "verdict", "expires"), lines, left=3)


def _when(row: dict[Any, Any], unit: str) -> str:
    lasts, expires, status = (row[f"estimated_{name}"] for name in ("lasts_to_age", "expiry_age", "expiry_status"))
    if pd.isna(lasts):
        return str(status)
    if status == "not reached":
        return f"not within {age_text(lasts, unit)}"
    if pd.isna(expires):
        return f"unknown, but not within {age_text(lasts, unit)}" if lasts else str(status)
    after = f"after {age_text(lasts, unit)}, " if lasts else ""
    return f"{after}by {age_text(expires, unit)} ({row['fewest_errors_upper']:,} stale)"
