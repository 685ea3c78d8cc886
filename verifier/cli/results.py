"""How `certify` and `coefficients` end: the results in the chosen format, and the exit status."""

from typing import TextIO

import typer

from verifier.cli.command import FAILED
from verifier.cli.options import FailOn, Format
from verifier.report.data_formats import write_findings_csv, write_findings_json
from verifier.report.findings import Findings
from verifier.report.layout import Page
from verifier.report.text import write_findings_text


def write_findings(stream: TextIO, findings: Findings, chosen: Format, top: int) -> None:
    if chosen is Format.json:
        write_findings_json(stream, findings)
    elif chosen is Format.csv:
        write_findings_csv(stream, findings)
    else:
        write_findings_text(Page(stream), findings, top)


def exit_if_failed(summary: dict[str, int], fail_on: FailOn | None) -> None:
    failed = summary["fragile"] + (summary["unknown"] if fail_on is FailOn.not_robust else 0)
    if fail_on is not None and failed:
        typer.echo(f"Failed: --fail-on {fail_on} matches {failed:,} of {summary['decisions']:,}.", err=True)
        raise typer.Exit(FAILED)
