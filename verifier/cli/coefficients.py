"""`verifier coefficients`."""

from typing import Annotated, Any

from verifier.cli import options
from verifier.cli.console import working
from verifier.cli.delivery import delivering
from verifier.cli.file_options import FileOptions
from verifier.cli.options import OUTPUT, option

Only = Annotated[
    list[str] | None,
    option("--only", "NAME,NAME", OUTPUT, "Explain just these, such as age or race=Black, with the rows behind each."),
]


def coefficients(
    train: options.TrainFile,
    *,
    columns: options.ColumnOptions,
    budget: options.BudgetOptions,
    errors: options.ErrorOptions,
    model: options.ModelOptions,
    arithmetic: options.ArithmeticOptions,
    only: Only = None,
    out: options.VerdictOptions,
    report: options.Report = None,
    files: FileOptions,
) -> None:
    """Find how far wrong labels could move each coefficient.

    Gives each coefficient's exact range, and the fewest wrong labels that would change its sign.

    \b
      verifier coefficients wages.csv --label wage --delta 2 --budget 5%
    """
    with delivering(out, arithmetic.arithmetic, [train, *budget.inputs, *errors.inputs], report) as delivery:
        from verifier.api.result import Result, answer_of
        from verifier.cli.inquiry import Inquiry
        from verifier.cli.job import find_ids

        with working("Reading"):
            job = Inquiry(train, columns, model, budget, errors, files)
        with working("Certifying") as progress:
            wanted = find_ids(list(job.model.coefficient_names), only, "the model").tolist() if only else None
            asked: dict[str, Any] = vars(arithmetic)
            result = job.model.coefficients(job.assumed, progress=progress, **asked)
            delivery.gathered.add(job.findings(result, explain=wanted))
        if wanted:
            settings, result = result.settings, Result(answer_of(result).take(wanted))
            result.settings = settings
        delivery.finish(job, result)
