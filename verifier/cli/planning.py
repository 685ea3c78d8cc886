"""What `curve`, `tune` and `recheck` share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

from verifier.cli.console import show_notes, working
from verifier.cli.options import OUTPUT, Format, OutputOptions, option
from verifier.cli.side_files import check_side_files
from verifier.tables.text import quote

if TYPE_CHECKING:
    import pandas as pd

    from verifier.cli.job import Decisions, Job
    from verifier.planning.curve import Curve
    from verifier.planning.tune import Tuning
    from verifier.report.findings import Context
    from verifier.tables.table import Table

Plot = Annotated[Path | None, option("--plot", "FILE", OUTPUT, "Also draw it, as .png, .svg or .pdf.")]


def cell_name(table: "Table", place: int, column: str) -> str:
    return f"{table.source.name}, row {table.rows[place]}, column {quote(table.find(column))}"


def require_plot_path(path: Path | None, others: Iterable[Path | None]) -> None:
    """Refuses before any work is done."""
    if path is None:
        return
    from verifier.report.plots import plot_suffix

    check_side_files({"--plot": (path, plot_suffix(path))}, others)


def save_plot(subject: "Curve | Tuning", path: Path | None) -> None:
    if path is not None:
        with working("Drawing"):
            from verifier.report.plots import plot

            plot(subject, path)
        show_notes([f"Wrote the plot {path}."])


def show_all_notes(
    job: "Job", decisions: "Decisions", notes: Iterable[str], settings: dict[str, Any], out: OutputOptions
) -> None:
    """The files' notes stand in for the model's, which are about arrays."""
    from verifier.api.cautions import cautions_in, other_notes

    own = [note for note in other_notes(notes, settings) if note not in job.model.notes]
    cautions = [] if out.prints_table else cautions_in(settings)
    show_notes([*cautions, *job.table.source.notes, *decisions.table.source.notes, *own])


def write_data(
    stream: TextIO, chosen: Format, document: dict[str, Any], frame: "pd.DataFrame", context: "Context"
) -> None:
    """The document as JSON, or the frame as CSV."""
    from verifier.report import left_out
    from verifier.report.data_formats import json_settings, write_frames_csv, write_json

    if chosen is Format.csv:
        show_notes(left_out.notes(context))
        write_frames_csv(stream, [frame])
    else:
        settings = json_settings(document["settings"], context)
        write_json(stream, (document | {"settings": settings} | left_out.json_field(context)).items())
