"""`verifier audit`: completeness, reliability and the ageing of labels in a panel."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from verifier.cli.command import FAILED, stop
from verifier.cli.console import show_notes, working
from verifier.cli.options import COLUMNS, FILES, OUTPUT, FileOptions, Format, OutputOptions, option
from verifier.exceptions import InputError
from verifier.tables.text import quote

if TYPE_CHECKING:
    from verifier.tables.table import Table
    from verifier.temporal.audit import Audit
    from verifier.temporal.panel import Panel

TRUTH = "Source of truth (choose one)"
QUESTION = "Audit"
WAVES = "Waves"


class FailOn(StrEnum):
    fails = "fails"
    not_holds = "not-holds"


@dataclass(frozen=True, kw_only=True)
class PanelOptions:
    id: Annotated[
        list[str], option("--id", "COL", COLUMNS, "The person that a row is about. Repeat it if that takes several.")
    ]
    time: Annotated[str | None, option("--time", "COL", COLUMNS, "When: a year, a date or a wave's number.")] = None
    label: Annotated[str | None, option("--label", "COL", COLUMNS, "The recorded label, or a classifier's output.")] = (
        None
    )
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
        str | None,
        option(
            "--period",
            "day|month|quarter|year",
            WAVES,
            "Gather dates into waves. For numbered days, give a length: 30.",
        ),
    ] = None
    waves_at: Annotated[
        list[str] | None, option("--waves-at", "T1,T2", WAVES, "Gather each visit to the nearest of these times.")
    ] = None
    keep_visit: Annotated[
        str | None, option("--keep-visit", "first|last", WAVES, "Which of a person's visits in one wave counts.")
    ] = None
    wave_columns: Annotated[
        list[str] | None,
        option("--wave-columns", "COLS", WAVES, "One column a wave, in place of --time: 'y_*', a,b or a=2006,b=2010."),
    ] = None
    truth_columns: Annotated[
        list[str] | None, option("--truth-columns", "COLS", TRUTH, "With --wave-columns: the true labels of each wave.")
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
    by: Annotated[
        list[str] | None, option("--by", "COL", OUTPUT, "Audit each group too. Repeat it to cross several columns.")
    ] = None


def audit(
    panel: Annotated[
        Path, typer.Argument(metavar="PANEL", help="One row for each person and time: CSV, Excel, Parquet, Stata.")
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
        option(
            "--fail-on", "fails|not-holds", OUTPUT, "Exit with 1 if fairness fails in any group, or is also unknown."
        ),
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
    with out.open(inputs, {"--save": (save, ".json"), "--report": (report, ".html")}) as stream:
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
    for where, part in [("", found), *((f" in the group {quote(name)}", each) for name, each in found.groups.items())]:
        verdict = part.fairness.verdict
        if (fail_on and verdict == "fails") or (fail_on is FailOn.not_holds and verdict == "unknown"):
            stop(f"Failed: --fail-on {fail_on}, and {part.fairness.reason}{where}.", FAILED)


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
    from verifier.temporal.rates import to_pi
    from verifier.temporal.sources import FileSource

    pi = to_pi(question.pi)
    read = _read_wide if columns.wave_columns else _read_long
    panel, table = read(path, columns, question.by or [], files)
    tables = [table]
    if question.label_sets is not None:
        options = replace(files.for_reading(), sheet=question.label_sets_sheet, na=())
        tables.append(read_table(question.label_sets, options, expect=["time", "label"]))
    found = run_audit(
        panel,
        pi,
        label_sets=FileSource(tables[1]) if tables[1:] else None,
        metric=question.metric,
        max_lag=question.max_lag,
        by=question.by or None,
        resamples=question.resamples,
        seed=question.seed,
        progress=progress,
    )
    return replace(found, notes=(*(note for table in tables for note in table.source.notes), *found.notes))


def _read_long(path: Path, columns: PanelOptions, by: list[str], files: FileOptions) -> tuple["Panel", "Table"]:
    """An empty truth or carried answer is an unknown truth, so only the other columns must be filled."""
    from verifier.tables.features import complete_rows
    from verifier.tables.reading import read_table
    from verifier.temporal.columns import probability_columns
    from verifier.temporal.panel import Panel, truth_source
    from verifier.temporal.sources import FileSource

    if columns.time is None or columns.label is None or columns.truth_columns:
        raise InputError(
            "Give --time and --label for a file with one row for each person and time, or --wave-columns for a file "
            "with one column for each wave. Only the second takes --truth-columns."
        )
    renames = _renames(columns.rename or [])
    truth_source(columns.truth, columns.probabilities, columns.carry_forward)
    named = [
        *(("--id", name) for name in columns.id),
        ("--time", columns.time),
        ("--label", columns.label),
        *([] if columns.truth is None else [("--truth", columns.truth)]),
        *(("--by", name) for name in by),
    ]
    whole = read_table(path, files.for_reading(), expect=[name for _, name in named])
    found = [(flag, whole.find(name, flag)) for flag, name in named]
    filled = {"--id", "--time"} if columns.carry_forward else {"--id", "--time", "--label"}
    needed = [name for flag, name in found if flag in filled]
    if columns.probabilities is not None:
        others = [name for name in whole.names if name not in needed]
        needed += probability_columns(others, columns.probabilities, whole.source.name).values()
    table = complete_rows(whole, needed, drop=files.drops_rows)
    panel = Panel(
        FileSource(table, whole),
        id=columns.id,
        time=columns.time,
        label=columns.label,
        truth=columns.truth,
        probabilities=columns.probabilities,
        carry_forward=columns.carry_forward,
        renames=renames,
        date_order=columns.date_order,
        period=columns.period,
        waves_at=_items(columns.waves_at) if columns.waves_at else None,
        keep_visit=columns.keep_visit,
    )
    return panel, table


def _read_wide(path: Path, columns: PanelOptions, by: list[str], files: FileOptions) -> tuple["Panel", "Table"]:
    from verifier.tables.features import complete_rows
    from verifier.tables.reading import read_table
    from verifier.temporal.panel import Panel
    from verifier.temporal.sources import FileSource

    for name in ("time", "truth", "probabilities", "period", "waves_at", "keep_visit"):
        if getattr(columns, name) is not None:
            raise InputError(
                f"--{name.replace('_', '-')} is for a file with one row for each person and time. "
                "Leave out either it or --wave-columns."
            )
    whole = read_table(path, files.for_reading(), expect=[*columns.id, *by])
    table = complete_rows(whole, [whole.find(name, "--id") for name in columns.id], drop=files.drops_rows)
    panel = Panel.from_wide(
        FileSource(table, whole),
        id=columns.id,
        wave_columns=_wave_columns(columns.wave_columns or [], "--wave-columns", table),
        truth_columns=_wave_columns(columns.truth_columns, "--truth-columns", table) if columns.truth_columns else None,
        carry_forward=columns.carry_forward,
        label=columns.label or "answer",
        renames=_renames(columns.rename or []),
        date_order=columns.date_order,
    )
    return panel, table


def _wave_columns(texts: list[str], flag: str, table: "Table") -> str | list[str] | dict[str, str]:
    items = [item for text in texts for item in ([text] if table.has(text) else _items([text]))]
    timed = [item.rpartition("=") for item in items if "=" in item and not table.has(item)]
    if not timed:
        return items[0] if len(items) == 1 else items
    times = {table.find(name, flag): time for name, _, time in timed}
    if len(times) < len(items):
        raise InputError(f"{flag} is {quote(','.join(items))}. Name each column once, with a time for all or for none.")
    return times


def _items(texts: list[str]) -> list[str]:
    return [item.strip() for text in texts for item in text.split(",") if item.strip()]


def _renames(texts: list[str]) -> dict[str, str]:
    renames: dict[str, str] = {}
    for text in texts:
        old, _, new = map(str.strip, text.partition("="))
        if not old or not new or "=" in new:
            raise InputError(
                f"--rename is {quote(text)}. Write the two names with one = between them, as in FE=college."
            )
        if renames.setdefault(old, new) != new:
            raise InputError(f"{quote(old)} is renamed as both {quote(renames[old])} and {quote(new)}. Choose one.")
    return renames
