"""`verifier curve`."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from verifier.cli.console import STARTING, working
from verifier.cli.options import (
    ERRORS,
    METHOD,
    BudgetOptions,
    By,
    DecisionsOptions,
    Format,
    PlanningOptions,
    Plot,
    option,
)

Budgets = Annotated[
    list[str] | None,
    option("--budgets", "10,1%", ERRORS, "The budgets to tabulate. By default, round ones until most are fragile."),
]
NoBox = Annotated[bool, option("--no-box", None, METHOD, "Leave out what the box method proves.")]


@dataclass(frozen=True, kw_only=True)
class MarkedBudget(BudgetOptions):
    _is_required: ClassVar[bool] = False
    budget: Annotated[str | None, option("--budget", "25|1%|all", ERRORS, "A budget to mark. It limits nothing.")] = (
        None
    )


def curve(
    *,
    budgets: Budgets = None,
    budget: MarkedBudget,
    options: PlanningOptions,
    cases: DecisionsOptions,
    no_box: NoBox = False,
    by: By = None,
    plot: Plot = None,
) -> None:
    """Show the share of robust decisions at every budget.

    Use it to choose a budget. It covers errors either way, and promote and demote errors alone, each with the exact
    method beside the box. With --spurious-rows, --missing-rows or --errors it is for those errors, and their budget
    is only marked.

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
    with planning(options, budget, cases.decisions, plot) as run, run.training.naming_faulty_section():
        with working("Reading"):
            decisions = run.training.read_decisions(cases.decisions, by=by, sheet=cases.decisions_sheet)
        groups, provenance = decisions.groups, run.training.provenance(decisions)
        marked = [section.budget for section in run.training.spec.sections if budget.is_given]
        with working("Certifying") as progress:
            found = find_curve(
                run.training.model,
                decisions.X,
                run.training.errors,
                budgets=listed and [*listed, *marked],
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
