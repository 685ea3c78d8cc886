"""`verifier curve`."""

from typing import Annotated

from verifier.cli.console import STARTING, working
from verifier.cli.options import ERRORS, METHOD, By, DecisionsOptions, Format, PlanningOptions, Plot, option

Budgets = Annotated[
    list[str] | None,
    option("--budgets", "10,1%", ERRORS, "The budgets to tabulate. By default, round ones until most are fragile."),
]
MarkedBudget = Annotated[str | None, option("--budget", "25|1%|all", ERRORS, "A budget to mark. It limits nothing.")]
NoBox = Annotated[bool, option("--no-box", None, METHOD, "Leave out what the box method proves.")]


def curve(
    *,
    budgets: Budgets = None,
    budget: MarkedBudget = None,
    options: PlanningOptions,
    cases: DecisionsOptions,
    no_box: NoBox = False,
    by: By = None,
    plot: Plot = None,
) -> None:
    """Show the share of robust decisions at every budget.

    Use it to choose a budget. It covers errors either way, and promote and demote errors alone, each with the exact
    method beside the box.

    \b
      verifier curve train.csv new.csv --label approved --id applicant --by race --plot curve.png
    """
    with working(STARTING):
        from verifier.cli.planning import planning, save_plot
        from verifier.planning.budgets import given_budgets
        from verifier.planning.curve import curve as find_curve
        from verifier.report.layout import Page
        from verifier.report.planning_text import write_curve_text
        from verifier.tables.features import split_list
    listed = None if budgets is None else split_list(budgets)
    if listed is not None:
        given_budgets(listed, 0)
    with planning(options, budget or "0", cases.decisions, plot) as run:
        with working("Reading"):
            decisions = run.training.read_decisions(cases.decisions, by=by, sheet=cases.decisions_sheet)
        groups, provenance = decisions.groups, run.training.provenance(decisions)
        with working("Certifying") as progress:
            found = find_curve(
                run.training.model,
                decisions.X,
                run.errors,
                budgets=listed and [*listed, *filter(None, [budget])],
                by=groups and [groups.names[place] for place in groups.index.tolist()],
                box=not no_box,
                progress=progress,
                **run.asked(decisions),
            )
        run.show_notes(found.notes, found.settings, decisions)
        save_plot(found, plot)
        column, document = groups.column if groups else None, found.to_dict()
        if options.out.chosen_format is Format.table:
            write_curve_text(Page(run.stream), found, provenance, column)
        else:
            run.write_data(document | {"settings": document["settings"] | {"by": column}}, found.to_frame(), provenance)
