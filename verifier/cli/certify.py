"""`verifier certify`."""

from collections import Counter
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from verifier.cli import options
from verifier.cli.certifying import certifying
from verifier.cli.console import STARTING, show_notes, working
from verifier.cli.options import METHOD, OUTPUT, Format, option
from verifier.cli.repeat import repeatable_command
from verifier.exceptions import InputError
from verifier.tables.text import quote

if TYPE_CHECKING:
    from verifier.api.result import Result
    from verifier.cli.training import Decisions

AuditFile = Annotated[
    Path | None,
    option("--audit", "FILE.json", OUTPUT, "From `verifier audit`: estimate at what label age each decision expires."),
]
Only = Annotated[
    list[str] | None, option("--only", "ID,ID", OUTPUT, "Explain just these, with the rows that would overturn them.")
]
Notice = Annotated[
    Path | None, option("--notice", "DIR", OUTPUT, "With --only: a page for each person, with nothing about others.")
]
Scheduler = Annotated[
    str | None, option("--scheduler", "ADDRESS", METHOD, "Spread the decisions over a running Dask cluster.")
]


def certify(
    context: typer.Context,
    given: options.CertifyOptions,
    cases: options.DecisionsOptions,
    *,
    question: options.QuestionOptions,
    scheduler: Scheduler = None,
    by: options.By = None,
    only: Only = None,
    report: options.Report = None,
    notice: Notice = None,
    audit: AuditFile = None,
    beside: options.RemedyAndSimulationOptions,
) -> None:
    """Find the decisions that errors in the training data could change.

    Fits a linear model to TRAIN. Each row of DECISIONS is then proved robust, shown to be fragile with the errors that
    would change it, or left unknown with the reason.

    \b
      verifier certify train.csv new.csv --label approved --id applicant --budget 1% --by race
    """
    out, is_table = given.out, given.out.chosen_format is Format.table
    with working(STARTING):
        from verifier.cli.chunks import DecisionsReader
        from verifier.cli.remedy_and_simulation import RemedyAndSimulation
        from verifier.report.findings import Findings
        from verifier.report.layout import Page
        from verifier.solvers import Use

        added, expiry = RemedyAndSimulation(beside, out.top), None
        if audit is not None:
            from verifier.cli.expiry import ExpiryEstimates

            expiry = ExpiryEstimates(audit, out.top)
        if notice is not None:
            from verifier.report.html.notice import require_notice_folder, write_notices

            if not only:
                raise InputError("--notice writes a page for each person that --only names. Add --only ID,ID.")
            require_notice_folder(notice, given.arithmetic.arithmetic, out.certificate)
    with (
        certifying(given, question, [cases.decisions, audit], report) as (training, output),
        _cluster(scheduler) as client,
    ):
        wanted = {
            Use.CERTIFICATE: out.certificate is not None,
            Use.EXPIRY: expiry is not None,
            Use.SIMULATE: beside.random_errors is not None,
            Use.BEST_CASE: beside.remedy == "best-case",
        }
        training.require(*(use for use in wanted if wanted[use]), method=question.method.value)
        reader = DecisionsReader(training, cases.decisions, by=by, sheet=cases.decisions_sheet)
        asked: dict[str, Any] = vars(given.arithmetic) | {"method": question.method, "client": client}
        whole, of_file = output.needs_whole_file or (is_table and bool(expiry)), Counter[str]()

        def answer(chunk: "Decisions") -> "Result":
            return training.model.certify(chunk.X, training.errors, ids=chunk.ids, **chunk.limits(question), **asked)

        def count_verdicts(chunk: "Decisions") -> None:
            """A report on some cases must say what the others were."""
            of_file.update(answer(chunk).summary)

        with working("Certifying") as progress:
            for decisions in reader.parts(only=only, whole=whole, searched=count_verdicts if report else None):
                asked["progress"] = output.results.progress(progress, is_last=decisions.is_last)
                result = answer(decisions)
                explain = range(len(result)) if only and out.chosen_format is not Format.csv else None
                findings = Findings.of(result, training.provenance(decisions), groups=decisions.groups, explain=explain)
                findings = added.add(findings, result)
                findings = expiry.add(findings) if expiry else findings
                output.results.add(findings)
        output.finish(
            result,
            decisions,
            notes=expiry.notes(training.label) if expiry else (),
            command=repeatable_command(context),
            chosen_from=dict(of_file) if of_file["decisions"] > len(result) else None,
        )
        if notice is not None:
            pages = write_notices(notice, result, training.label, out.certificate)
            show_notes(f"Wrote the notice {page} for {quote(name)}." for name, page in pages.items())
        if is_table:
            added.totals.write(page := Page(output.stream, continued=True), findings.settings)
            if expiry:
                expiry.write_text(page, findings)


def _cluster(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    from verifier.api.cluster import connect

    return connect(address)
