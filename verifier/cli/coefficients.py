"""`verifier coefficients`."""

from typing import Annotated, Any

from verifier.cli import options
from verifier.cli.console import STARTING, results_stream, show_notes, working
from verifier.cli.options import OUTPUT, Format, option

Only = Annotated[
    list[str] | None,
    option("--only", "NAME,NAME", OUTPUT, "Explain just these, such as age or race=Black, with the rows behind each."),
]


def coefficients(
    train: options.TrainFile,
    *,
    columns: options.ColumnOptions,
    budget: options.Budget,
    errors: options.ErrorOptions,
    model: options.ModelOptions,
    arithmetic: options.ArithmeticOptions,
    only: Only = None,
    top: options.Top = 10,
    out: options.OutputOptions,
    certificate: options.Certificate = None,
    fail_on: options.Fail = None,
    files: options.FileOptions,
) -> None:
    """Find how far wrong labels could move each coefficient.

    Gives each coefficient's exact range, and the fewest wrong labels that would change its sign.

    \b
      verifier coefficients wages.csv --label wage --delta 2 --budget 5%
    """
    chosen, inputs = out.chosen_format, [train, errors.suspects]
    with results_stream(out.output, for_programs=chosen is not Format.table, inputs=inputs) as stream:
        with working(STARTING):
            from verifier.certificate.writer import limited_to
            from verifier.cli.certifying import require_writable, save_certificate
            from verifier.cli.job import Job, find_ids
            from verifier.cli.results import exit_if_failed, write_findings
            from verifier.report.findings import Findings
        if certificate is not None:
            require_writable(certificate, arithmetic.arithmetic, [*inputs, out.output])
        with working("Reading"):
            job = Job(train, columns, model, errors, files)
            job.require_one_score()
            label_errors = job.label_errors(budget)
        with working("Certifying") as progress:
            wanted = find_ids(list(job.model.coefficient_names), only, "the model").tolist() if only else None
            asked: dict[str, Any] = vars(arithmetic)
            result = job.model.coefficients(label_errors, progress=progress, **asked)
            findings = Findings.of(result, job.context(budget), explain=wanted)
        show_notes(job.notes(result))
        if certificate is not None:
            save_certificate(certificate, limited_to(result, wanted) if wanted else result, job)
        write_findings(stream, findings, chosen, top)
    exit_if_failed(findings.summary, fail_on)
