"""`certify --audit`: an audit's ageing of labels, laid beside the proved results."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

from verifier.cli.options import OUTPUT, option
from verifier.tables.text import count, fold, quote

if TYPE_CHECKING:
    from verifier.report.findings import Findings

AuditFile = Annotated[
    Path | None,
    option("--audit", "FILE.json", OUTPUT, "From `verifier audit`: estimate at what label age each decision expires."),
]


class Bridge:
    """Reads the audit at once, so that a bad file is refused before any work is done."""

    def __init__(self, path: Path) -> None:
        from verifier.temporal.expiry import stale_curve

        self.curve = stale_curve(path)

    def with_expiry(self, findings: "Findings") -> "Findings":
        """The findings with the `estimated_` columns, and with their unit among the settings."""
        from verifier.temporal.expiry import expiry_columns

        curve = self.curve
        columns = expiry_columns(findings.frame, findings.settings["eligible_rows"], curve)
        audit = {"label": curve.label, "age_unit": curve.unit, "oldest_age": curve.ages[-1]}
        return replace(findings, frame=findings.frame.join(columns), settings=findings.settings | {"audit": audit})

    def notes(self, label: str) -> list[str]:
        """`label` is the training table's label column."""
        from verifier.report.audit_text import percent
        from verifier.temporal.reliability import FEW_PEOPLE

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

    def write_text(self, stream: TextIO, findings: "Findings", top: int) -> None:
        """The section that follows the table format. `findings` must come from `with_expiry`."""
        from verifier.report.expiry_text import write_expiry_text
        from verifier.report.layout import Page

        write_expiry_text(Page(stream, continued=True), findings, self.curve, top)
