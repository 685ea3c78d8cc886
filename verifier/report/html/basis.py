"""What a page on any result rests on: its files, cautions, assumptions and notes, and the rows that were left out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from verifier.api.cautions import cautions_in, other_notes
from verifier.api.named_rows import anonymous_reason
from verifier.exceptions import InputError
from verifier.report import left_out, wording
from verifier.report.findings import Findings, Provenance
from verifier.report.html.prose import Table
from verifier.tables.text import count, fold

MOST_LEFT_OUT = 1_000

_ROW_OR_ID = re.compile(r"\b(rows?|positions?|lines?) \d|\bids?\b|such as", re.IGNORECASE)


@dataclass(frozen=True)
class Origin:
    """What only a command knows about the result that it made."""

    source: str | None = None
    """The file of cases."""
    command: Sequence[str] = ()
    """The words of a command that asks the same, and writes no file."""
    chosen_from: dict[str, int] | None = None
    """The summary of the whole file, if the result is of some cases only."""
    training_id: str | None = None
    """The column of the training ids."""


@dataclass(frozen=True)
class Basis:
    """`files` has the bare name for each flag of `verifier check`, and is empty for a result made in Python."""

    files: dict[str, str]
    label: str | None
    training_rows: int
    cautions: Sequence[str]
    assumptions: Sequence[tuple[str, str]]
    stated: Sequence[str]
    notes: Sequence[str]
    left_out: Table
    left_out_count: int
    anonymous: bool

    @classmethod
    def of(
        cls,
        settings: wording.Settings,
        provenance: Provenance,
        origin: Origin | None,
        notes: Sequence[str],
        *,
        searched: bool,
        anonymous: bool,
    ) -> "Basis":
        """If `anonymous`, nothing in it names a training row."""
        stated = settings.get("assumptions", ())
        notes = [note for note in dict.fromkeys(other_notes(notes, settings)) if note not in stated]
        if anonymous:
            id_column = fold(origin.training_id) if origin and origin.training_id else None
            provenance, notes = _without_ids(provenance, id_column), _harmless(notes, id_column)
        named = replace(provenance, left_out_training=()) if anonymous else provenance
        files = {"--train": provenance.train, "--decisions": origin.source} if origin else {}
        assumed = wording.assumptions(settings, provenance, searched=searched)
        return cls(
            files={flag: Path(name).name for flag, name in files.items() if name},
            label=provenance.label if origin else None,
            training_rows=settings["training_rows"],
            cautions=cautions_in(settings),
            assumptions=[item for item in assumed if item[1] != " ".join(stated)],
            stated=stated,
            notes=notes,
            left_out=Table(list(left_out.HEADER), left_out.lines(named, MOST_LEFT_OUT), left_out.ALIGN),
            left_out_count=left_out.total(named),
            anonymous=anonymous,
        )


def without_named_rows(findings: Findings) -> Findings:
    reasons = findings.frame["reason"]
    cut = {text: anonymous_reason(text) for text in reasons.dropna().unique()}
    frame = findings.frame.assign(reason=pd.Series([cut.get(text, text) for text in reasons], reasons.index, object))
    return replace(findings, frame=frame, totals=None)


def _without_ids(provenance: Provenance, id_column: str | None) -> Provenance:
    """Errors with a condition on the ids lose their conditions. The rows that meet them are still counted."""
    if any(scope.budget_by and fold(scope.budget_by) == id_column for scope in provenance.scopes):
        raise InputError("--anonymous leaves out the ids, but the group budgets use them. Drop one of the two.")
    scopes = [
        replace(scope, conditions=()) if any(fold(each.column) == id_column for each in scope.conditions) else scope
        for scope in provenance.scopes
    ]
    return replace(provenance, scopes=scopes)


def _harmless(notes: Sequence[str], id_column: str | None) -> list[str]:
    """Those that can point to no row, and a count of the others."""
    kept = [note for note in notes if not (_ROW_OR_ID.search(note) or (id_column and repr(id_column) in fold(note)))]
    if hidden := len(notes) - len(kept):
        kept.append(f"This page leaves out {count(hidden, 'note')} that may name a row. Ask whoever made it.")
    return kept
