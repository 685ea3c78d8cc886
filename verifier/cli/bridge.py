"""`certify --audit`: an audit's ageing of labels, laid beside the proved results."""

from dataclasses import replace

from verifier.report.audit_text import percent
from verifier.report.findings import Findings
from verifier.tables.text import fold, quote
from verifier.temporal.expiry import StaleCurve, expiry_columns


def with_expiry(findings: Findings, curve: StaleCurve) -> Findings:
    """The findings with the `estimated_` columns, and with their unit among the settings."""
    columns = expiry_columns(findings.frame, findings.settings["eligible_rows"], curve)
    audit = {"label": curve.label, "age_unit": curve.unit, "oldest_age": curve.ages[-1]}
    return replace(findings, frame=findings.frame.join(columns), settings=findings.settings | {"audit": audit})


def audit_notes(curve: StaleCurve, label: str) -> list[str]:
    notes = []
    if fold(curve.label) != fold(label):
        notes.append(f"The audit is of {quote(curve.label)}. The estimates suppose that {quote(label)} ages alike.")
    if curve.wrong_at_first:
        notes.append(
            f"In the audit, {percent(curve.wrong_at_first)} of the labels were wrong from the start. "
            "They are not stale, so the expiry ages leave them out; the audit's suggested budget includes them."
        )
    return notes
