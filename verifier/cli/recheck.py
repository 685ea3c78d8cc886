"""`verifier recheck`."""

from typing import Annotated, Any

from verifier.cli import options, planning
from verifier.cli.console import STARTING, results_stream, show_notes, working
from verifier.cli.file_options import FileOptions
from verifier.cli.options import OUTPUT, Format, option

Count = Annotated[int, option("--count", "N", OUTPUT, "How many labels you can check by hand.")]


def recheck(
    train: options.TrainFile,
    decisions_file: options.DecisionsFile,
    *,
    columns: options.ColumnOptions,
    budget: options.Budget,
    errors: options.ErrorOptions,
    model: options.ModelOptions,
    rule: options.RuleOptions,
    arithmetic: options.ArithmeticOptions,
    count: Count = 100,
    top: options.Top = 10,
    out: options.OutputOptions,
    files: FileOptions,
    decisions_sheet: options.DecisionsSheet = None,
) -> None:
    """List the training labels most worth checking by hand.

    They are those whose confirmation makes the most decisions robust. In the CSV output, fill in verified_label with
    the true label or the word confirmed, and give the file to certify --verified.

    \b
      verifier recheck train.csv new.csv --label approved --id applicant --budget 1% --count 50 --output checks.csv
    """
    chosen, inputs = out.chosen_format, [train, decisions_file, *errors.inputs]
    with results_stream(out.output, for_programs=chosen is not Format.table, inputs=inputs) as stream:
        with working(STARTING):
            from verifier.cli.job import Job, check_question, task_of
            from verifier.cli.verified_file import FILE_ROW, GIVEN, refuse_overwriting_checks
            from verifier.planning.arguments import records, whole_number
            from verifier.planning.recheck import MOST_CHECKS
            from verifier.planning.recheck import recheck as find_labels
            from verifier.report.layout import Page
            from verifier.report.planning_text import recheck_headline, write_recheck_text
            from verifier.tables.categories import value_text
        with working("Reading"):
            check_question(task_of(model, errors), rule)
            whole_number(count, "--count", 1, MOST_CHECKS)
            refuse_overwriting_checks(out.output, files.for_reading())
            job = Job(train, columns, model, errors, files)
            label_errors = job.label_errors(budget)
            decisions = job.read_decisions(decisions_file, sheet=decisions_sheet)
        with working("Searching") as progress:
            asked: dict[str, Any] = vars(rule) | vars(arithmetic)
            found = find_labels(job.model, decisions.X, label_errors, count, progress=progress, **asked)
        planning.show_all_notes(job, decisions, found.notes, found.before.settings, out)
        context, listed = job.context(budget, decisions), found.to_frame()
        listed.insert(0, FILE_ROW, context.training_rows[listed.pop("row").to_numpy()])
        listed[GIVEN] = listed[GIVEN].map(value_text)
        if chosen is Format.table:
            write_recheck_text(Page(stream), found, listed, context, top)
        else:
            planning.write_data(stream, chosen, found.to_dict() | {"labels": records(listed)}, listed, context)
            show_notes([f"{recheck_headline(found)}."])
