"""What `certify`, `coefficients`, `gap` and `contrast` share: their output files, and their exit status."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import typer

from verifier.cli.command import FAILED
from verifier.cli.console import STARTING, results_stream, show_notes, working
from verifier.cli.options import Arithmetic, FailOn, Format, VerdictOptions
from verifier.cli.side_files import check_side_files
from verifier.tables.text import count

if TYPE_CHECKING:
    from verifier.api.result import Result
    from verifier.cli.job import Decisions, Job
    from verifier.cli.results import Gathered
    from verifier.tables.conditions import Condition


@dataclass(frozen=True)
class Delivery:
    """Add each chunk's findings to `gathered`, then call `finish`."""

    stream: TextIO
    gathered: "Gathered"
    certificate: Path | None
    report: Path | None
    out: VerdictOptions

    @property
    def needs_whole_file(self) -> bool:
        return self.certificate is not None or self.report is not None

    def finish(
        self,
        job: "Job",
        result: "Result",
        decisions: "Decisions | None" = None,
        *,
        sides: Sequence[Sequence["Condition"]] = (),
        notes: Sequence[str] = (),
    ) -> None:
        """`result` and `decisions` are the last chunk's, which is the only one if `needs_whole_file`."""
        from verifier.api.cautions import cautions_in
        from verifier.report import left_out

        findings, notes = self.gathered.findings, [*job.notes(result, decisions), *notes]
        cautions = [] if self.out.prints_table else cautions_in(findings.settings)
        who = left_out.notes(findings.context) if self.out.chosen_format is Format.csv else []
        show_notes([*cautions, *notes, *who])
        if self.certificate is not None:
            from verifier.cli.certifying import save_certificate

            save_certificate(self.certificate, result, job, decisions, sides)
        if self.report is not None:
            with working("Writing the report"):
                from verifier.report.html.certify import write_certify_report

                source = decisions.table.source.name if decisions else None
                write_certify_report(
                    self.report, result, findings, source=source, certificate=self.certificate, notes=notes
                )
            show_notes([f"Wrote the report {self.report}."])
        self.gathered.write(self.stream)


@contextmanager
def delivering(
    out: VerdictOptions, arithmetic: Arithmetic, inputs: Sequence[Path | None], report: Path | None = None
) -> Iterator[Delivery]:
    """Refuses a bad destination before any work is done, and applies `--fail-on` once the output is in place."""
    check_side_files({"--report": (report, ".html")}, [*inputs, out.output])
    with results_stream(out.output, for_programs=out.chosen_format is not Format.table, inputs=inputs) as stream:
        with working(STARTING):
            from verifier.cli.certifying import require_writable
            from verifier.cli.results import gathering
        if out.certificate is not None:
            require_writable(out.certificate, arithmetic, [*inputs, out.output, report])
        with gathering(out.chosen_format, out.top) as gathered:
            yield Delivery(stream, gathered, out.certificate, report, out)
            summary, unanswered = gathered.findings.summary, gathered.findings.context.unanswered
    failed = summary["fragile"] + (summary["unknown"] if out.fail_on is FailOn.not_robust else 0)
    causes = [f"matches {failed:,} of {summary['decisions']:,}"] * (failed > 0)
    if out.fail_on is FailOn.not_robust and unanswered:
        causes.append(f"counts {count(len(unanswered), 'case')} left out and never assessed")
    if out.fail_on is not None and causes:
        typer.echo(f"Failed: --fail-on {out.fail_on} {', and '.join(causes)}.", err=True)
        raise typer.Exit(FAILED)
