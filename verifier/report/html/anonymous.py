"""What a page must leave unsaid so that it names no training row."""

import re
from collections.abc import Sequence
from dataclasses import replace

from verifier.report.findings import Findings
from verifier.tables.text import count, fold

_ROW_OR_ID = re.compile(r"\b(rows?|positions?|lines?) \d|\bids?\b|such as", re.IGNORECASE)


def anonymised(findings: Findings, notes: Sequence[str], id_column: str | None) -> tuple[Findings, list[str]]:
    """Without the conditions on ids, whose rows are still counted, and without the notes that may point to a row."""
    column = None if id_column is None else fold(id_column)
    scopes = [
        replace(scope, conditions=()) if any(fold(each.column) == column for each in scope.conditions) else scope
        for scope in findings.provenance.scopes
    ]
    kept = [note for note in notes if not _ROW_OR_ID.search(note) and not (column and repr(column) in fold(note))]
    if hidden := len(notes) - len(kept):
        kept.append(f"This page leaves out {count(hidden, 'note')} that may name a row. Ask whoever made it.")
    return replace(findings, provenance=replace(findings.provenance, scopes=scopes)), kept
