"""`verifier gap` and `verifier contrast`: the exact range of one difference, and what it takes to reverse it."""

from dataclasses import replace
from typing import Annotated, Any

from verifier.cli import options
from verifier.cli.console import STARTING, results_stream, show_notes, working
from verifier.cli.options import Format, option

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
    budget: options.Budget,
    errors: options.ErrorOptions,
    model: options.ModelOptions,
    arithmetic: options.ArithmeticOptions,
    top: options.Top = 10,
    out: options.OutputOptions,
    certificate: options.Certificate = None,
    fail_on: options.Fail = None,
    files: options.FileOptions,
    decisions_sheet: options.DecisionsSheet = None,
) -> None:
    """Find whether wrong labels could close a gap between groups.

    Gives the exact range of the gap in mean score between two groups of DECISIONS, and the fewest wrong labels that
    would close or reverse it. The groups may differ in any feature; `contrast` holds the other features equal.

    \b
      verifier gap wages.csv staff.csv --label wage --delta 2 --budget 5% --group sex=female
    """
    chosen, inputs = out.chosen_format, [train, decisions_file, errors.suspects]
    with results_stream(out.output, for_programs=chosen is not Format.table, inputs=inputs) as stream:
        with working(STARTING):
            from verifier.cli.certifying import require_writable, save_certificate
            from verifier.cli.job import Job
            from verifier.cli.results import exit_if_failed, write_findings
            from verifier.cli.sides import GapSides
            from verifier.report.findings import Findings
        if certificate is not None:
            require_writable(certificate, arithmetic.arithmetic, [*inputs, out.output])
        with working("Reading"):
            job = Job(train, columns, model, errors, files)
            job.require_one_score()
            label_errors = job.label_errors(budget)
            decisions = job.read_decisions(decisions_file, sheet=decisions_sheet)
            sides = GapSides(decisions.table, group, against)
        with working("Certifying"):
            asked: dict[str, Any] = vars(arithmetic)
            result = job.model.gap(decisions.X, *sides.members, label_errors, names=sides.comparison.names, **asked)
            context = replace(job.context(budget, decisions), comparison=sides.comparison)
            findings = Findings.of(result, context, explain=[0])
        show_notes(job.notes(result, decisions))
        if certificate is not None:
            save_certificate(certificate, result, job, decisions, sides.conditions)
        write_findings(stream, findings, chosen, top)
    exit_if_failed(findings.summary, fail_on)


def contrast(
    train: options.TrainFile,
    *,
    category: Category,
    against: OtherCategory,
    columns: options.ColumnOptions,
    budget: options.Budget,
    errors: options.ErrorOptions,
    model: options.ModelOptions,
    arithmetic: options.ArithmeticOptions,
    top: options.Top = 10,
    out: options.OutputOptions,
    certificate: options.Certificate = None,
    fail_on: options.Fail = None,
    files: options.FileOptions,
) -> None:
    """Find whether wrong labels could reverse a category's effect.

    Gives the exact range of the difference in score between two cases that differ only in one category, and the fewest
    wrong labels that would close or reverse it.

    \b
      verifier contrast wages.csv --label wage --delta 2 --budget 5% --category sex=female --against sex=male
    """
    chosen, inputs = out.chosen_format, [train, errors.suspects]
    with results_stream(out.output, for_programs=chosen is not Format.table, inputs=inputs) as stream:
        with working(STARTING):
            from verifier.cli.certifying import require_writable, save_certificate
            from verifier.cli.job import Job
            from verifier.cli.results import exit_if_failed, write_findings
            from verifier.cli.sides import two_categories
            from verifier.report.findings import Findings
        if certificate is not None:
            require_writable(certificate, arithmetic.arithmetic, [*inputs, out.output])
        with working("Reading"):
            job = Job(train, columns, model, errors, files)
            job.require_one_score()
            label_errors = job.label_errors(budget)
            comparison = two_categories(job, category, against)
        with working("Certifying"):
            asked: dict[str, Any] = vars(arithmetic)
            result = job.model.contrast(*comparison.names, label_errors, **asked)
            findings = Findings.of(result, replace(job.context(budget), comparison=comparison), explain=[0])
        show_notes(job.notes(result))
        if certificate is not None:
            save_certificate(certificate, result, job)
        write_findings(stream, findings, chosen, top)
    exit_if_failed(findings.summary, fail_on)
