"""`verifier certify`."""

from typing import Annotated, Any

from verifier.cli import options
from verifier.cli.console import STARTING, results_stream, show_notes, working
from verifier.cli.options import OUTPUT, Format, option

Only = Annotated[
    list[str] | None, option("--only", "ID,ID", OUTPUT, "Explain just these, with the rows that would overturn them.")
]


def certify(
    train: options.TrainFile,
    decisions_file: options.DecisionsFile,
    *,
    columns: options.ColumnOptions,
    budget: options.Budget,
    errors: options.ErrorOptions,
    model: options.ModelOptions,
    question: options.QuestionOptions,
    arithmetic: options.ArithmeticOptions,
    by: options.By = None,
    only: Only = None,
    top: options.Top = 10,
    out: options.OutputOptions,
    certificate: options.Certificate = None,
    fail_on: options.Fail = None,
    files: options.FileOptions,
    decisions_sheet: options.DecisionsSheet = None,
) -> None:
    """Find the decisions that wrong training labels could change.

    Fits a linear model to TRAIN. Each row of DECISIONS is then proved robust, or shown to be fragile, with the fewest
    wrong labels that would change it.

    \b
      verifier certify train.csv new.csv --label approved --id applicant --budget 1% --by race
    """
    chosen = out.chosen_format
    with results_stream(out.output, for_programs=chosen is not Format.table, inputs=[train, decisions_file]) as stream:
        with working(STARTING):
            from verifier.cli.certifying import require_writable, save_certificate
            from verifier.cli.job import Job, check_question, task_of
            from verifier.cli.results import exit_if_failed, write_findings
            from verifier.report.findings import Findings
        if certificate is not None:
            require_writable(certificate, arithmetic.arithmetic, [train, decisions_file, out.output])
        with working("Reading"):
            check_question(task_of(model, errors), question)
            job = Job(train, columns, model, errors, files)
            label_errors = job.label_errors(budget)
            decisions = job.read_decisions(decisions_file, by=by, sheet=decisions_sheet)
            decisions = decisions.only(only) if only else decisions
        with working("Certifying") as progress:
            asked: dict[str, Any] = vars(question) | vars(arithmetic)
            result = job.model.certify(decisions.X, label_errors, ids=decisions.ids, progress=progress, **asked)
            findings = Findings.of(
                result,
                job.context(budget, decisions),
                groups=decisions.groups,
                explain=range(len(result)) if only and chosen is not Format.csv else None,
            )
        show_notes(job.notes(result, decisions))
        if certificate is not None:
            save_certificate(certificate, result, job, decisions)
        write_findings(stream, findings, chosen, top)
    exit_if_failed(findings.summary, fail_on)
