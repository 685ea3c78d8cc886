"""`verifier gap` and `verifier contrast`: the exact range of one difference, and what it takes to reverse it."""

from typing import Annotated, Any

from verifier.cli import options
from verifier.cli.console import working
from verifier.cli.delivery import delivering
from verifier.cli.file_options import FileOptions
from verifier.cli.options import option

SIDES = "What to compare"

Group = Annotated[
    list[str], option("--group", "CONDITION", SIDES, "The cases such as sex=female. If repeated, all must hold.")
]
OtherGroup = Annotated[
    list[str] | None, option("--against", "CONDITION", SIDES, "The cases to compare with. By default, all others.")
]
Category = Annotated[str, option("--category", "COL=VALUE", SIDES, "A value of a feature, such as sex=female.")]
OtherCategory = Annotated[str, option("--against", "COL=VALUE", SIDES, "Another value of that feature.")]


def gap(
    train: options.TrainFile,
    decisions_file: options.DecisionsFile,
    *,
    group: Group,
    against: OtherGroup = None,
    columns: options.ColumnOptions,
    budget: options.BudgetOptions,
    errors: options.ErrorOptions,
    model: options.ModelOptions,
    arithmetic: options.ArithmeticOptions,
    out: options.VerdictOptions,
    files: FileOptions,
    decisions_sheet: options.DecisionsSheet = None,
) -> None:
    """Find whether wrong labels could close a gap between groups.

    Gives the exact range of the gap in mean score between two groups of DECISIONS, and the fewest wrong labels that
    would close or reverse it. The groups may differ in any feature; `contrast` holds the other features equal.

    \b
      verifier gap wages.csv staff.csv --label wage --delta 2 --budget 5% --group sex=female
    """
    with delivering(out, arithmetic.arithmetic, [train, decisions_file, *budget.inputs, *errors.inputs]) as delivery:
        from verifier.cli.inquiry import Inquiry
        from verifier.cli.sides import GapSides

        with working("Reading"):
            job = Inquiry(train, columns, model, budget, errors, files)
            decisions = job.read_decisions(decisions_file, sheet=decisions_sheet)
            sides = GapSides(decisions.table, group, against)
        with working("Certifying"):
            asked: dict[str, Any] = vars(arithmetic)
            result = job.model.gap(decisions.X, *sides.members, job.assumed, names=sides.comparison.names, **asked)
            delivery.gathered.add(job.findings(result, decisions, explain=[0], comparison=sides.comparison))
        delivery.finish(job, result, decisions, sides=sides.conditions)


def contrast(
    train: options.TrainFile,
    *,
    category: Category,
    against: OtherCategory,
    columns: options.ColumnOptions,
    budget: options.BudgetOptions,
    errors: options.ErrorOptions,
    model: options.ModelOptions,
    arithmetic: options.ArithmeticOptions,
    out: options.VerdictOptions,
    files: FileOptions,
) -> None:
    """Find whether wrong labels could reverse a category's effect.

    Gives the exact range of the difference in score between two cases that differ only in one category, and the fewest
    wrong labels that would close or reverse it.

    \b
      verifier contrast wages.csv --label wage --delta 2 --budget 5% --category sex=female --against sex=male
    """
    with delivering(out, arithmetic.arithmetic, [train, *budget.inputs, *errors.inputs]) as delivery:
        from verifier.cli.inquiry import Inquiry
        from verifier.cli.sides import two_categories

        with working("Reading"):
            job = Inquiry(train, columns, model, budget, errors, files)
            comparison = two_categories(job, category, against)
        with working("Certifying"):
            asked: dict[str, Any] = vars(arithmetic)
            result = job.model.contrast(*comparison.names, job.assumed, **asked)
            delivery.gathered.add(job.findings(result, explain=[0], comparison=comparison))
        delivery.finish(job, result)
