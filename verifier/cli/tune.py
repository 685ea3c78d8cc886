"""`verifier tune`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from verifier.cli.console import STARTING, working
from verifier.cli.options import FILES, MODEL, Budget, BudgetOptions, Format, PlanningOptions, Plot, option
from verifier.exceptions import InputError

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
    budget: Budget,
    options: PlanningOptions,
    validation_file: ValidationFile,
    max_loss: MaxLoss = "0.5%",
    ridges: Ridges = None,
    plot: Plot = None,
    validation_sheet: ValidationSheet = None,
) -> None:
    """Pick the most robust penalty within a loss of accuracy.

    Tries ridge penalties on VALIDATION. A larger one usually makes more decisions robust, and fewer right.

    \b
      verifier tune train.csv validation.csv --label approved --budget 1% --max-loss 1% --plot tune.png
    """
    with working(STARTING):
        from verifier.cli.planning import planning, save_plot
        from verifier.planning.tune import tune as find_penalty
        from verifier.report.layout import Page
        from verifier.report.planning_text import write_tuning_text
        from verifier.tables.features import split_list
        from verifier.tables.settings import share
    if share(max_loss, "--max-loss") and "%" not in max_loss:
        raise InputError(f"--max-loss {max_loss} could be points or a share. Add a percent sign, as in 0.5%.")
    with planning(options, BudgetOptions(budget=budget), validation_file, plot) as run:
        with working("Reading"):
            validation, labels = run.training.read_validation(validation_file, validation_sheet)
        with working("Trying penalties") as progress:
            asked: dict[str, Any] = run.asked(validation) | {
                "max_loss": max_loss,
                "ridges": None if ridges is None else split_list(ridges),
            }
            found = find_penalty(run.training.model, validation.X, labels, run.errors, progress=progress, **asked)
        run.show_notes(found.notes, found.settings, validation)
        save_plot(found, plot)
        if options.out.chosen_format is Format.table:
            write_tuning_text(Page(run.stream), found, run.training.provenance(validation))
        else:
            run.write_data(found.to_dict(), found.to_frame(), run.training.provenance(validation))
