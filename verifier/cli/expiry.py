"""`certify --audit`: an audit's ageing of labels, laid beside the proved results."""

from dataclasses import replace
from pathlib import Path

from verifier.report.expiry_text import write_expiry_text
from verifier.report.findings import Findings
from verifier.report.layout import Page, percent
from verifier.tables.text import count, fold, quote
from verifier.temporal.expiry import expiry_columns, stale_curve
from verifier.temporal.reliability import FEW_PEOPLE


class ExpiryEstimates:
    """Reads the audit at once, so that a bad file is refused before any work is done."""

    def __init__(self, path: Path, top: int) -> None:
        self.curve, self._top = stale_curve(path), top

    def add(self, findings: Findings) -> Findings:
        """The findings with the `estimated_` columns, and with their unit among the settings."""
        curve = self.curve
        columns = expiry_columns(findings.frame, findings.settings["eligible_rows"], curve)
        audit = {"label": curve.label, "age_unit": curve.unit, "oldest_age": curve.ages[-1]}
        return replace(findings, frame=findings.frame.join(columns), settings=findings.settings | {"audit": audit})

    def notes(self, label: str) -> list[str]:
        """`label` is the training table's label column."""
        curve, notes = self.curve, []
        if fold(curve.label) != fold(label):
            notes.append(f"The audit is of {quote(curve.label)}. The estimates suppose that {quote(label)} ages alike.")
        if curve.wrong_at_first:
            notes.append(
                f"In the audit, {percent(curve.wrong_at_first)} of the labels were wrong from the start. "
                "They are not stale, so the expiry ages leave them out; the audit's suggested budget includes them."
            )
        if curve.fewest_labels < FEW_PEOPLE:
            notes.append(
                f"At some ages the audit follows only {count(curve.fewest_labels, 'person', 'people')}, "
                "so the expiry ages are rough."
            )
        return notes

    def write_text(self, page: Page, findings: Findings) -> None:
        """The section that follows the table format. `findings` must come from `add`."""
        write_expiry_text(page, findings, self.curve, self._top)
