"""The rows that `--empty-cells drop` left out: who and why, for each format."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from verifier.report.findings import Context
from verifier.report.layout import Page
from verifier.tables.missing import LeftOut
from verifier.tables.text import count

HEADER = ("file", "row", "id", "why")
ALIGN = "<><<"
SHOWN = 10


def lines(context: Context, most: int) -> list[list[str]]:
    """The first few under `HEADER`, the cases before the training rows."""
    rows = [*context.left_out_cases[:most], *context.left_out_training[:most]][:most]
    return [[row.file, str(row.file_row), row.id or "(blank)", row.reason] for row in rows]


def total(context: Context) -> int:
    return context.training_rows_left_out + context.decisions_left_out


def write_text(page: Page, context: Context, top: int = SHOWN) -> None:
    if shown := lines(context, max(top, 1)):
        page.heading("Left out")
        page.table(HEADER, shown, ALIGN)
        if others := total(context) - len(shown):
            page.paragraph(f"And {others:,} more; --format json lists them all.", indent=2)


def notes(context: Context) -> list[str]:
    """For CSV output, whose rows have no place for them."""
    shown = [f"Left out {file}, row {row} (id {name}): {why}." for file, row, name, why in lines(context, SHOWN)]
    others = total(context) - len(shown)
    return shown + [f"Left out {count(others, 'more row')}; --format json lists them all."] * (others > 0)


def json_field(context: Context) -> dict[str, Any]:
    tables = {"decisions": context.left_out_cases, "training": context.left_out_training}
    records = [{"table": table, **row._asdict()} for table, rows in tables.items() for row in rows]
    return {"left_out": records} if records else {}


def as_decisions(rows: Sequence[LeftOut], columns: Sequence[str]) -> pd.DataFrame:
    """Records that have no verdict, in the columns of a result's frame."""
    known = {
        "id": [row.id for row in rows],
        "verdict": "unknown",
        "fewest_errors_status": "unknown",
        "reason": [f"left out: {row.reason} (row {row.file_row})" for row in rows],
    }
    return pd.DataFrame(known, dtype=object).reindex(columns=list(columns))
