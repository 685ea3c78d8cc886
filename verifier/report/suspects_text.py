"""A list of suspects for a person to read."""

import pandas as pd

from verifier.report.audit_text import write_table
from verifier.report.layout import Page, percent
from verifier.tables.text import count, quote
from verifier.temporal.suspects import Suspects

_MOST_COLUMNS = 12


def write_suspects_text(page: Page, found: Suspects, ranked: pd.DataFrame, label: str, top: int) -> None:
    """`ranked` is `found.to_frame()` with a `file_row` column."""
    page.heading(f"{count(len(found), 'suspect')} among the {found.rows:,} labels in {quote(label)}")
    estimate = (
        f"No budget is suggested, and many of them may be rightly labelled. {found.no_budget_reason} "
        "To find a budget, check a random sample of the labels."
        if found.no_budget_reason
        else f"An estimated {percent(found.error_rate)} of the labels are wrong, which suggests "
        f"--budget {found.suggested_budget}."
    )
    page.paragraph(f"They are leads to check, not proved errors. {estimate}")
    if len(found.labels) <= _MOST_COLUMNS:
        page.heading("Confident joint")
        cells = zip(found.labels, found.confident_joint.tolist(), strict=True)
        thresholds = ("-" if value is None else f"{float(value):.3f}" for value in found.thresholds)
        rows = [*((name, *counts) for name, counts in cells), ("(threshold)", *thresholds)]
        write_table(page, ("given \\ confident", *found.labels), rows)
        page.paragraph(
            f"Not counted: {count(found.unconfident, 'row')} where no class reaches its threshold.", indent=2
        )
    if worst := ranked.head(max(top, 0)).to_dict("records"):
        page.heading(f"Worst first ({len(worst):,} of {len(ranked):,})")
        rows = [
            (
                *(row[name] for name in ("id", "given", "suggested")),
                *(f"{row[name]:.3f}" for name in ("given_probability", "suggested_probability")),
                str(row["file_row"]),
            )
            for row in worst
        ]
        write_table(page, ("id", "given", "suggested", "p(given)", "p(suggested)", "file row"), rows, left=3)
