"""How `curve`, `tune` and `recheck` begin and end."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from verifier.api.cautions import cautions_in
from verifier.api.errors import LabelErrors
from verifier.cli.console import show_notes, working
from verifier.cli.errors_file import stated_errors
from verifier.cli.options import BudgetOptions, Format, OutputOptions, PlanningOptions
from verifier.cli.training import Decisions, Training
from verifier.planning.curve import Curve
from verifier.planning.tune import Tuning
from verifier.report import left_out
from verifier.report.data_formats import json_settings, write_frames_csv, write_json
from verifier.report.findings import Provenance


@dataclass(frozen=True)
class Planning:
    training: Training
    options: PlanningOptions
    stream: TextIO
    out: OutputOptions

    @property
    def errors(self) -> LabelErrors:
        """For a command that takes `--budget` alone."""
        (errors,) = self.training.errors
        assert isinstance(errors, LabelErrors), "the flags state no other errors"
        return errors

    def asked(self, decisions: Decisions) -> dict[str, Any]:
        """The rule and the arithmetic, as keyword arguments."""
        return decisions.limits(self.options.rule) | vars(self.options.arithmetic)

    def show_notes(self, notes: Sequence[str], settings: dict[str, Any], decisions: Decisions) -> None:
        cautions = [] if self.out.prints_table else cautions_in(settings)
        show_notes([*cautions, *self.training.notes(notes, settings, decisions)])

    def write_data(self, document: dict[str, Any], frame: pd.DataFrame, provenance: Provenance) -> None:
        """The document as JSON, or the frame as CSV."""
        if self.out.chosen_format is Format.csv:
            show_notes(left_out.notes(provenance))
            write_frames_csv(self.stream, [frame])
        else:
            settings = json_settings(document["settings"], provenance)
            write_json(self.stream, (document | {"settings": settings} | left_out.json_field(provenance)).items())


@contextmanager
def planning(
    options: PlanningOptions, budget: BudgetOptions, cases: Path, plot: Path | None = None
) -> Iterator[Planning]:
    """Refuses a bad destination, and reads the training file. `cases` is the command's other input."""
    side_files = None
    if plot is not None:
        from verifier.report.plots import plot_suffix

        side_files = {"--plot": (plot, plot_suffix(plot))}
    spec = stated_errors(budget, options.training)
    with options.out.open([*options.training.inputs, cases, spec.path, spec.suspects], side_files) as stream:
        with working("Reading"):
            training = Training(options.training, spec, options.rule)
        yield Planning(training, options, stream, options.out)


def save_plot(subject: Curve | Tuning, path: Path | None) -> None:
    if path is not None:
        with working("Drawing"):
            from verifier.report.plots import plot

            plot(subject, path)
        show_notes([f"Wrote the plot {path}."])
