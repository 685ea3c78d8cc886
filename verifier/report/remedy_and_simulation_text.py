"""A remedy and an estimate under random errors, for a person. Both stand apart from the verdicts."""

from typing import Any

import pandas as pd

from verifier.planning.simulation import COLUMNS
from verifier.report import wording
from verifier.report.layout import Page, percent
from verifier.tables.text import count, quote

RATE, LOWER, UPPER = COLUMNS


class RemedyAndSimulationTotals:
    """Totals over chunks of decisions, and the `top` that random errors change most often."""

    def __init__(self, top: int) -> None:
        self._top = max(top, 0)
        self._decisions = self._withheld = self._granted = 0
        self._changes = 0.0
        self._likeliest: pd.DataFrame | None = None

    def add(self, frame: pd.DataFrame, settings: dict[str, Any]) -> None:
        self._decisions += len(frame)
        if "remedy" in settings:
            given = frame["outcome"].notna()
            plain = frame["decision" if settings["epsilon"] is None else "score"]
            self._withheld += int((~given).sum())
            self._granted += int((frame["outcome"][given] != plain[given]).sum())
        if "random_errors" in settings:
            self._changes += float(frame[RATE].sum())
            known = frame.loc[frame[RATE].notna(), ["id", "verdict", *COLUMNS]]
            both = known if self._likeliest is None else pd.concat([self._likeliest, known])
            self._likeliest = both.sort_values(RATE, ascending=False, kind="stable").head(self._top)

    def write(self, page: Page, settings: dict[str, Any]) -> None:
        total = count(self._decisions, wording.subject(settings))
        if remedy := settings.get("remedy"):
            page.heading(f"Remedy: {remedy['policy']}")
            text = f"{self._withheld:,} of {total} withheld."
            if remedy["prefer"] is not None:
                without = f", and {self._withheld:,} without an outcome" if self._withheld else ""
                text = f"{self._granted:,} of {total} changed in favour of {quote(remedy['prefer'])}{without}."
            page.paragraph(f"{text} With --format csv or json, each has an outcome column.", indent=2)
        if random := settings.get("random_errors"):
            page.heading("Under random errors (an estimate, not a guarantee)")
            page.paragraph(random["statement"], indent=2)
            page.paragraph(f"A dataset changes {self._changes:,.1f} of {total} on average.", indent=2)
            if self._likeliest is not None and len(self._likeliest):
                page.gap()
                rows = [
                    [name, verdict, percent(rate), f"{percent(lower)} to {percent(upper)}"]
                    for name, verdict, rate, lower, upper in self._likeliest.itertuples(index=False)
                ]
                page.table(["id", "verdict", "datasets that change it", "interval"], rows, "<<>>")
