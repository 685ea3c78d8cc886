"""`verifier certify`."""

from typing import Annotated, Any

from verifier.cli import options
from verifier.cli.bridge import AuditFile, Bridge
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
    audit: AuditFile = None,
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
    chosen, inputs = out.chosen_format, [train, decisions_file, errors.suspects, audit]
    with results_stream(out.output, for_programs=chosen is not Format.table, inputs=inputs) as stream:
        with working(STARTING):
            from verifier.cli.certifying import require_writable, save_certificate
            from verifier.cli.chunks import DecisionsReader
            from verifier.cli.job import Job, check_question, task_of
            from verifier.cli.results import exit_if_failed, gathering
            from verifier.report.findings import Findings
        if certificate is not None:
            require_writable(certificate, arithmetic.arithmetic, [*inputs, out.output])
        with working("Reading"):
            check_question(task_of(model, errors), question)
            bridge = None if audit is None else Bridge(audit)
            job = Job(train, columns, model, errors, files)
            label_errors = job.label_errors(budget)
        whole = certificate is not None or (bridge is not None and chosen is Format.table)
        parts = DecisionsReader(job, decisions_file, by=by, sheet=decisions_sheet).parts(only=only, whole=whole)
        asked: dict[str, Any] = vars(question) | vars(arithmetic)
        with gathering(chosen, top) as gathered:
            with working("Certifying") as progress:
                for decisions in parts:
                    advance = gathered.progress(progress, is_last=decisions.is_last)
                    result = job.model.certify(decisions.X, label_errors, ids=decisions.ids, progress=advance, **asked)
                    explain = range(len(result)) if only and chosen is not Format.csv else None
                    part = Findings.of(result, job.context(budget, decisions), groups=decisions.groups, explain=explain)
                    gathered.add(bridge.with_expiry(part) if bridge else part)
            findings = gathered.findings
            show_notes(job.notes(result, decisions) + (bridge.notes(job.label) if bridge else []))
            if certificate is not None:
                save_certificate(certificate, result, job, decisions)
            gathered.write(stream)
        if bridge and chosen is Format.table:
            bridge.write_text(stream, findings, top)
    exit_if_failed(findings.summary, fail_on)
