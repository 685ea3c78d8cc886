"""`verifier curve`."""

from typing import Annotated, Any

from verifier.cli import options, planning
from verifier.cli.console import STARTING, results_stream, working
from verifier.cli.file_options import FileOptions
from verifier.cli.options import ERRORS, METHOD, Format, option

Budgets = Annotated[
    list[str] | None,
    option("--budgets", "10,1%", ERRORS, "The budgets to tabulate. By default, round ones until most are fragile."),
]
MarkedBudget = Annotated[str | None, option("--budget", "25|1%|all", ERRORS, "A budget to mark. It limits nothing.")]
NoBox = Annotated[bool, option("--no-box", None, METHOD, "Leave out what the box method proves.")]


def curve(
    train: options.TrainFile,
    decisions_file: options.DecisionsFile,
    *,
    columns: options.ColumnOptions,
    budgets: Budgets = None,
    budget: MarkedBudget = None,
    errors: options.ErrorOptions,
    model: options.ModelOptions,
    rule: options.RuleOptions,
    no_box: NoBox = False,
    arithmetic: options.ArithmeticOptions,
    by: options.By = None,
    plot: planning.Plot = None,
    out: options.OutputOptions,
    files: FileOptions,
    decisions_sheet: options.DecisionsSheet = None,
) -> None:
    """Show the share of robust decisions at every budget.

    Use it to choose a budget. It covers errors either way, and promote and demote errors alone, each with the exact
    method beside the box.

    \b
      verifier curve train.csv new.csv --label approved --id applicant --by race --plot curve.png
    """
    chosen, inputs = out.chosen_format, [train, decisions_file, *errors.inputs]
    with results_stream(out.output, for_programs=chosen is not Format.table, inputs=inputs) as stream:
        with working(STARTING):
            from verifier.cli.job import Job, check_question, task_of
            from verifier.planning.budgets import given_budgets
            from verifier.planning.curve import curve as find_curve
            from verifier.report.layout import Page
            from verifier.report.planning_text import write_curve_text
            from verifier.tables.features import split_list

            planning.require_plot_path(plot, [*inputs, out.output])
        with working("Reading"):
            check_question(task_of(model, errors), rule)
            listed = None if budgets is None else split_list(budgets)
            if listed is not None:
                given_budgets(listed, 0)
            job = Job(train, columns, model, errors, files)
            label_errors = job.label_errors(budget or "0")
            decisions = job.read_decisions(decisions_file, by=by, sheet=decisions_sheet)
        with working("Certifying") as progress:
            groups = decisions.groups
            asked: dict[str, Any] = vars(rule) | vars(arithmetic)
            found = find_curve(
                job.model,
                decisions.X,
                label_errors,
                budgets=listed and [*listed, *filter(None, [budget])],
                by=groups and [groups.names[place] for place in groups.index.tolist()],
                box=not no_box,
                progress=progress,
                **asked,
            )
        planning.show_all_notes(job, decisions, found.notes, found.settings, out)
        planning.save_plot(found, plot)
        context = job.context(budget or "0", decisions)
        found.settings["by"] = groups and groups.column
        if chosen is Format.table:
            write_curve_text(Page(stream), found, context, found.settings["by"])
        else:
            planning.write_data(stream, chosen, found.to_dict(), found.to_frame(), context)
