"""The rows that `--empty-cells drop` left out: who and why, for each format."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from verifier.report.findings import Provenance
from verifier.tables.missing import LeftOut
from verifier.tables.text import count

HEADER = ("file", "row", "id", "why")
ALIGN = "<><<"
SHOWN = 10


def lines(provenance: Provenance, most: int) -> list[list[str]]:
    """The first few under `HEADER`, the cases before the training rows."""
    rows = [*provenance.left_out_cases[:most], *provenance.left_out_training[:most]][:most]
    return [[row.file, str(row.file_row), row.id or "(blank)", row.reason] for row in rows]


def total(provenance: Provenance) -> int:
    return len(provenance.left_out_training) + len(provenance.left_out_cases)


def notes(provenance: Provenance) -> list[str]:
    """For CSV output, whose rows have no place for them."""
    shown = [f"Left out {file}, row {row} (id {name}): {why}." for file, row, name, why in lines(provenance, SHOWN)]
    others = total(provenance) - len(shown)
    return shown + [f"Left out {count(others, 'more row')}; --format json lists them all."] * (others > 0)


def json_field(provenance: Provenance) -> dict[str, Any]:
    tables = {"decisions": provenance.left_out_cases, "training": provenance.left_out_training}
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
