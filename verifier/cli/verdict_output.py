"""Where verdicts go: the notes, the certificate, the report and the results themselves."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from verifier.api.cautions import cautions_in
from verifier.api.joint import JointResult
from verifier.api.result import Result, answer_of
from verifier.certificate import folder, writer
from verifier.certificate.originals import DROP_EMPTY, FILL_EMPTY, FINGERPRINTS, Originals
from verifier.cli.chunk_results import ChunkResults
from verifier.cli.console import show_notes, working
from verifier.cli.options import Format, VerdictOptions
from verifier.cli.training import Decisions, Training
from verifier.exceptions import InputError
from verifier.report import left_out
from verifier.tables.conditions import Condition
from verifier.tables.error_scope import lone_labels
from verifier.tables.text import listing

GapConditions = Sequence[Sequence[Condition]]

_STILL_PERSONAL = (
    "The certificate has no training ids or file rows, and its rows are in another order. "
    "Their feature values and labels remain, and may identify people."
)


@dataclass(frozen=True)
class VerdictOutput:
    """Add each chunk's findings to `results`, then call `finish`."""

    training: Training
    stream: TextIO
    results: ChunkResults
    out: VerdictOptions
    report: Path | None

    @property
    def needs_whole_file(self) -> bool:
        return self.out.certificate is not None or self.report is not None

    def finish(
        self,
        result: Result,
        decisions: Decisions | None = None,
        *,
        gap_groups: GapConditions = (),
        notes: Sequence[str] = (),
        command: Sequence[str] = (),
        chosen_from: dict[str, int] | None = None,
    ) -> None:
        """`result` and `decisions` are the last chunk's, which is the only one if `needs_whole_file`.

        `command` and `chosen_from` are for the report's `Origin`.
        """
        findings, certificate = self.results.findings, self.out.certificate
        notes = [*self.training.notes(result.notes, result.settings, decisions), *notes]
        cautions = [] if self.out.prints_table else cautions_in(findings.settings)
        who = left_out.notes(findings.provenance) if self.out.chosen_format is Format.csv else []
        show_notes([*cautions, *notes, *who])
        if certificate is not None:
            write_certificate(certificate, result, self.training, decisions, gap_groups, anonymous=self.out.anonymous)
        if self.report is not None:
            with working("Writing the report"):
                from verifier.report.html.basis import Origin
                from verifier.report.html.certify import write_certify_report

                source = decisions.table.source.name if decisions else None
                write_certify_report(
                    self.report,
                    result,
                    findings,
                    origin=Origin(source, command, chosen_from, self.training.id),
                    certificate=certificate,
                    notes=notes,
                    anonymous=self.out.anonymous,
                )
            show_notes([f"Wrote the report {self.report}."])
        self.results.write(self.stream)


def write_certificate(
    path: Path,
    result: Result | JointResult,
    training: Training,
    decisions: Decisions | None,
    gap_groups: GapConditions,
    *,
    anonymous: bool,
) -> list[str]:
    """Returns the names of a joint result's figures that are not vouched for."""
    answer = answer_of(result.singly if isinstance(result, JointResult) else result)
    options: dict[str, Sequence[str | None]] = {
        "id": [training.columns.id],
        "categorical": training.categorical,
        "where": lone_labels(training.scopes).where,
        DROP_EMPTY: training.filled if training.files.drops_rows else [],
        FILL_EMPTY: training.features if training.files.fills_cells else [],
        FINGERPRINTS: list(answer.fingerprints.values()),
    }
    originals = Originals(
        train=training.table,
        label=training.label,
        decisions=decisions.table if decisions else None,
        id=training.columns.id and (training.id or training.columns.id),
        weight=training.weight,
        scopes=training.scopes,
        gap_groups=gap_groups,
        options=options,
        fill=answer.assumptions.fill,
        limit=decisions.table.find(training.limit_column) if decisions and training.limit_column else None,
    )
    with working("Writing the certificate") as progress:
        unproved = writer.write(result, path, anonymous=anonymous, originals=originals, progress=progress)
    command = shlex.join(["verifier", "check", f"./{path}" if str(path).startswith("-") else str(path)])
    show_notes([f"Wrote a certificate, which holds the training data. To confirm it: {command}"])
    if unproved:
        show_notes([f"The certificate does not vouch for {listing(unproved)}. It proves a weaker figure in each case."])
    if anonymous:
        show_notes([_STILL_PERSONAL])
    return unproved


def require_writable(path: Path, arithmetic: str, files: Iterable[Path | None]) -> None:
    """Refuses before any work is done. `files` are the command's other inputs and outputs."""
    writer.require_guarantee(arithmetic)
    for file in [] if path.is_file() else files:
        if file is not None and file.resolve().is_relative_to(path.expanduser().resolve()):
            raise InputError(f"{file} is in the folder that --certificate would replace. Name a new folder.")
    folder.destination(path)
