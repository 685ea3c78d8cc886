"""`verifier audit`: completeness, reliability and the ageing of labels in a panel."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from verifier.cli.command import FAILED
from verifier.cli.console import results_stream, show_notes, working
from verifier.cli.file_options import FileOptions
from verifier.cli.options import COLUMNS, FILES, OUTPUT, By, Format, OutputOptions, option
from verifier.cli.side_files import check_side_files
from verifier.exceptions import InputError
from verifier.tables.text import quote

if TYPE_CHECKING:
    from verifier.tables.table import Table
    from verifier.temporal.audit import Audit

TRUTH = "Source of truth (choose one)"
QUESTION = "Audit"


class FailOn(StrEnum):
    fails = "fails"
    not_holds = "not-holds"


@dataclass(frozen=True, kw_only=True)
class PanelOptions:
    id: Annotated[str, option("--id", "COL", COLUMNS, "The person that a row is about.")]
    time: Annotated[str, option("--time", "COL", COLUMNS, "When: a year, a date or a wave's number.")]
    label: Annotated[str, option("--label", "COL", COLUMNS, "The recorded label, or a classifier's output.")]
    truth: Annotated[str | None, option("--truth", "COL", TRUTH, "True labels; empty where unknown.")] = None
    probabilities: Annotated[
        str | None, option("--probabilities", "PREFIX", TRUTH, "Predicted probabilities, in columns PREFIX + label.")
    ] = None
    carry_forward: Annotated[
        bool, option("--carry-forward", None, TRUTH, "Take each answer as true, and see how the first would have aged.")
    ] = False
    rename: Annotated[
        list[str] | None, option("--rename", "OLD=NEW", COLUMNS, "Two names of one label. May be repeated.")
    ] = None
    date_order: Annotated[
        str | None, option("--date-order", "dmy|mdy|ymd", FILES, "How to read a date such as 01/02/2024.")
    ] = None
    period: Annotated[
        str | None, option("--period", "day|month|quarter|year", FILES, "Gather scattered dates into waves.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class AuditOptions:
    pi: Annotated[str, option("--pi", "0.05", QUESTION, "Reliability needs accuracy to change by less than this.")]
    label_sets: Annotated[
        Path | None, option("--label-sets", "FILE", QUESTION, "The labels on offer, in the columns time and label.")
    ] = None
    label_sets_sheet: Annotated[
        str | None, option("--label-sets-sheet", "NAME", FILES, "The sheet of the --label-sets workbook.")
    ] = None
    metric: Annotated[
        str, option("--metric", "overall|worst-class|class:NAME", QUESTION, "Whose accuracy reliability watches.")
    ] = "overall"
    max_lag: Annotated[
        int | None, option("--max-lag", "N", QUESTION, "Pair only rows at most this many time points apart.")
    ] = None
    resamples: Annotated[
        int, option("--resamples", "N", QUESTION, "Draws of people for the intervals; 0 skips them.")
    ] = 1000
    seed: Annotated[int, option("--seed", "N", QUESTION, "The seed of those draws.")] = 0
    by: By = None


def audit(
    panel: Annotated[
        Path, typer.Argument(metavar="PANEL", help="One row for each person and time: CSV, Excel or Parquet.")
    ],
    columns: PanelOptions,
    question: AuditOptions,
    files: FileOptions,
    out: OutputOptions,
    save: Annotated[
        Path | None, option("--save", "FILE.json", OUTPUT, "Also write the JSON here, for `verifier certify --audit`.")
    ] = None,
    report: Annotated[
        Path | None, option("--report", "FILE.html", OUTPUT, "Also write a page with charts, to read or send.")
    ] = None,
    fail_on: Annotated[
        FailOn | None,
        option("--fail-on", "fails|not-holds", OUTPUT, "Exit with 1 if fairness fails, or is also unknown."),
    ] = None,
) -> None:
    """Audit labels over time: do they fit everyone, and how fast do they go stale?

    Says whether the label set is complete, whether accuracy holds up, and how long a recorded label lasts.

    \b
      verifier audit panel.csv --id person --time year --label status --carry-forward --pi 0.05
    """
    from verifier.report.audit_records import audit_records
    from verifier.report.audit_text import write_audit_text
    from verifier.report.data_formats import write_json
    from verifier.report.layout import Page
    from verifier.tables.output import whole_file, write_csv

    chosen, inputs = out.chosen_format, [panel, *filter(None, [question.label_sets])]
    check_side_files({"--save": (save, ".json"), "--report": (report, ".html")}, [*inputs, out.output])
    with results_stream(out.output, for_programs=chosen is not Format.table, inputs=inputs) as stream:
        with working("Auditing") as progress:
            found = audit_file(panel, columns, question, files, progress)
        show_notes(found.notes)
        if save is not None:
            with whole_file(save) as saved:
                write_json(saved, found.to_dict().items())
        if report is not None:
            from verifier.report.html.audit import write_audit_report

            write_audit_report(report, found, source=panel.name)
        if chosen is Format.json:
            write_json(stream, found.to_dict().items())
        elif chosen is Format.csv:
            write_csv(stream, audit_records(found))
        else:
            write_audit_text(Page(stream), found)
    verdict = found.fairness.verdict
    if (fail_on and verdict == "fails") or (fail_on is FailOn.not_holds and verdict == "unknown"):
        typer.echo(f"Failed: --fail-on {fail_on}, and {found.fairness.reason}.", err=True)
        raise typer.Exit(FAILED)


def audit_file(
    path: Path,
    columns: PanelOptions,
    question: AuditOptions,
    files: FileOptions,
    progress: Callable[[int, int], None] | None = None,
) -> "Audit":
    """The audit that the options describe, with the readers' notes among its own."""
    from verifier.tables.reading import read_table
    from verifier.temporal.audit import audit as run_audit
    from verifier.temporal.panel import Panel, truth_source
    from verifier.temporal.rates import to_pi
    from verifier.temporal.sources import FileSource

    pi, renames = to_pi(question.pi), _renames(columns.rename or [])
    truth_source(columns.truth, columns.probabilities, columns.carry_forward)
    tables = [_read_panel(path, columns, question.by, files)]
    if question.label_sets is not None:
        options = replace(files.for_reading(), sheet=question.label_sets_sheet, na=())
        tables.append(read_table(question.label_sets, options, expect=["time", "label"]))
    panel = Panel(
        FileSource(tables[0]),
        id=columns.id,
        time=columns.time,
        label=columns.label,
        truth=columns.truth,
        probabilities=columns.probabilities,
        carry_forward=columns.carry_forward,
        renames=renames,
        date_order=columns.date_order,
        period=columns.period,
    )
    found = run_audit(
        panel,
        pi,
        label_sets=FileSource(tables[1]) if tables[1:] else None,
        metric=question.metric,
        max_lag=question.max_lag,
        by=question.by,
        resamples=question.resamples,
        seed=question.seed,
        progress=progress,
    )
    return replace(found, notes=(*(note for table in tables for note in table.source.notes), *found.notes))


def _read_panel(path: Path, columns: PanelOptions, by: str | None, files: FileOptions) -> "Table":
    """An empty truth or carried answer is an unknown truth, so only the other columns must be filled."""
    from verifier.tables.features import complete_rows
    from verifier.tables.reading import read_table
    from verifier.temporal.columns import probability_columns

    named = {"--id": columns.id, "--time": columns.time, "--label": columns.label, "--truth": columns.truth, "--by": by}
    table = read_table(path, files.for_reading(), expect=named.values())
    found = {flag: table.find(name, flag) for flag, name in named.items() if name is not None}
    needed = [found["--id"], found["--time"], *([] if columns.carry_forward else [found["--label"]])]
    if columns.probabilities is not None:
        others = [name for name in table.names if name not in needed]
        needed += probability_columns(others, columns.probabilities, table.source.name).values()
    return complete_rows(table, needed, drop=files.drops_rows)


def _renames(texts: list[str]) -> dict[str, str]:
    renames = {}
    for text in texts:
        old, _, new = map(str.strip, text.partition("="))
        if not old or not new or "=" in new:
            raise InputError(
                f"--rename is {quote(text)}. Write the two names with one = between them, as in FE=college."
            )
        renames[old] = new
    return renames
