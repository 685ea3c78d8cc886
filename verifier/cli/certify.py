"""`verifier certify`."""

from contextlib import AbstractContextManager, nullcontext
from typing import Annotated, Any

from verifier.cli import options
from verifier.cli.bridge import AuditFile, Bridge
from verifier.cli.console import working
from verifier.cli.delivery import delivering
from verifier.cli.extras import ExtraOptions, Extras
from verifier.cli.file_options import FileOptions
from verifier.cli.options import METHOD, OUTPUT, Format, option

Only = Annotated[
    list[str] | None, option("--only", "ID,ID", OUTPUT, "Explain just these, with the rows that would overturn them.")
]
Scheduler = Annotated[
    str | None, option("--scheduler", "ADDRESS", METHOD, "Spread the decisions over a running Dask cluster.")
]


def certify(
    train: options.TrainFile,
    decisions_file: options.DecisionsFile,
    *,
    columns: options.ColumnOptions,
    budget: options.BudgetOptions,
    errors: options.ErrorOptions,
    model: options.ModelOptions,
    question: options.QuestionOptions,
    arithmetic: options.ArithmeticOptions,
    scheduler: Scheduler = None,
    by: options.By = None,
    only: Only = None,
    out: options.VerdictOptions,
    report: options.Report = None,
    audit: AuditFile = None,
    extra: ExtraOptions,
    files: FileOptions,
    decisions_sheet: options.DecisionsSheet = None,
) -> None:
    """Find the decisions that wrong training labels could change.

    Fits a linear model to TRAIN. Each row of DECISIONS is then proved robust, or shown to be fragile, with the fewest
    wrong labels that would change it.

    \b
      verifier certify train.csv new.csv --label approved --id applicant --budget 1% --by race
    """
    inputs = [train, decisions_file, *budget.inputs, *errors.inputs, audit]
    is_table = out.chosen_format is Format.table
    with delivering(out, arithmetic.arithmetic, inputs, report) as delivery, _cluster(scheduler) as client:
        from verifier.cli.chunks import DecisionsReader
        from verifier.cli.inquiry import Inquiry
        from verifier.report.layout import Page

        with working("Reading"):
            bridge, extras = None if audit is None else Bridge(audit), Extras(extra, out.top)
            job = Inquiry(train, columns, model, budget, errors, files, question)
            if bridge is not None:
                job.require_only_labels("--audit")
        reader = DecisionsReader(job, decisions_file, by=by, sheet=decisions_sheet)
        whole = delivery.needs_whole_file or (is_table and bridge is not None)
        asked: dict[str, Any] = vars(question) | vars(arithmetic) | {"client": client}
        with working("Certifying") as progress:
            for decisions in reader.parts(only=only, whole=whole):
                advance = delivery.gathered.progress(progress, is_last=decisions.is_last)
                result = job.model.certify(decisions.X, job.assumed, ids=decisions.ids, progress=advance, **asked)
                explain = range(len(result)) if only and out.chosen_format is not Format.csv else None
                findings = extras.add(job.findings(result, decisions, explain=explain), result)
                findings = bridge.with_expiry(findings) if bridge else findings
                delivery.gathered.add(findings)
        delivery.finish(job, result, decisions, notes=bridge.notes(job.label) if bridge else ())
        if is_table:
            extras.write_text(Page(delivery.stream, continued=True), findings)
        if is_table and bridge:
            bridge.write_text(delivery.stream, findings, out.top)


def _cluster(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    from verifier.api.cluster import connect

    return connect(address)
