"""`verifier tune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from verifier.cli import options, planning
from verifier.cli.console import STARTING, results_stream, working
from verifier.cli.file_options import FileOptions
from verifier.cli.options import FILES, MODEL, Format, option
from verifier.exceptions import InputError

if TYPE_CHECKING:
    from verifier.cli.job import Decisions, Job

ValidationFile = Annotated[
    Path, typer.Argument(metavar="VALIDATION", help="Rows that are not in TRAIN, with the same features and label.")
]
ValidationSheet = Annotated[
    str | None, option("--validation-sheet", "NAME", FILES, "The sheet of VALIDATION, if it differs from --sheet.")
]
MaxLoss = Annotated[
    str, option("--max-loss", "0.5%", MODEL, "The points of accuracy to give up; for amounts, the rise in error.")
]
Ridges = Annotated[
    list[str] | None,
    option("--ridges", "1,10,100", MODEL, "The penalties to try. By default --ridge, and 0.01 to ten times the rows."),
]


def tune(
    train: options.TrainFile,
    validation_file: ValidationFile,
    *,
    columns: options.ColumnOptions,
    budget: options.Budget,
    errors: options.ErrorOptions,
    max_loss: MaxLoss = "0.5%",
    ridges: Ridges = None,
    model: options.ModelOptions,
    rule: options.RuleOptions,
    arithmetic: options.ArithmeticOptions,
    plot: planning.Plot = None,
    out: options.OutputOptions,
    files: FileOptions,
    validation_sheet: ValidationSheet = None,
) -> None:
    """Pick the most robust penalty within a loss of accuracy.

    Tries ridge penalties on VALIDATION. A larger one usually makes more decisions robust, and fewer right.

    \b
      verifier tune train.csv validation.csv --label approved --budget 1% --max-loss 1% --plot tune.png
    """
    chosen, inputs = out.chosen_format, [train, validation_file, *errors.inputs]
    with results_stream(out.output, for_programs=chosen is not Format.table, inputs=inputs) as stream:
        with working(STARTING):
            from verifier.cli.job import Job, check_question, task_of
            from verifier.planning.arguments import share
            from verifier.planning.tune import tune as find_penalty
            from verifier.report.layout import Page
            from verifier.report.planning_text import write_tuning_text
            from verifier.tables.features import split_list

            planning.require_plot_path(plot, [*inputs, out.output])
        with working("Reading"):
            check_question(task_of(model, errors), rule)
            if share(max_loss, "--max-loss") and "%" not in max_loss:
                raise InputError(f"--max-loss {max_loss} could be points or a share. Add a percent sign, as in 0.5%.")
            job = Job(train, columns, model, errors, files)
            label_errors = job.label_errors(budget)
            validation, labels = _read_validation(job, validation_file, validation_sheet)
        with working("Trying penalties") as progress:
            asked: dict[str, Any] = vars(rule) | vars(arithmetic)
            listed = None if ridges is None else split_list(ridges)
            found = find_penalty(
                job.model,
                validation.X,
                labels,
                label_errors,
                max_loss=max_loss,
                ridges=listed,
                progress=progress,
                **asked,
            )
        planning.show_all_notes(job, validation, found.notes, found.settings, out)
        planning.save_plot(found, plot)
        if chosen is Format.table:
            write_tuning_text(Page(stream), found, job.context(budget, validation))
        else:
            planning.write_data(stream, chosen, found.to_dict(), found.to_frame(), job.context(budget, validation))


def _read_validation(job: "Job", path: Path, sheet: str | None) -> tuple["Decisions", object]:
    from verifier.api.model import fitted_of
    from verifier.tables.classes import class_places
    from verifier.tables.reading import read_table

    table = read_table(path, job.files.for_reading(sheet), expect=[job.label, *job.features, job.columns.id])
    label = table.find(job.label, "validation rows need their labels")
    rows, classes = job.decisions_in(table, also_filled=[label]), fitted_of(job.model).classes
    if table.source.name == job.table.source.name:
        table.source.note(
            "The validation rows are the training rows, so small penalties look more accurate than they are."
        )
    if classes is None:
        return rows, rows.table.numbers(label)
    codes, values = rows.table.distinct(label)
    places = class_places(
        classes, values, lambda code: planning.cell_name(rows.table, int((codes == code).argmax()), label)
    )
    return rows, [classes.values[place] for place in places[codes].tolist()]
