"""`verifier recheck`."""

from typing import Annotated

from verifier.cli.console import STARTING, check_side_files, show_notes, working
from verifier.cli.options import (
    OUTPUT,
    Budget,
    BudgetOptions,
    DecisionsOptions,
    Format,
    PlanningOptions,
    Report,
    Top,
    option,
)

Count = Annotated[int, option("--count", "N", OUTPUT, "How many labels you can check by hand.")]


def recheck(
    budget: Budget,
    options: PlanningOptions,
    cases: DecisionsOptions,
    count: Count = 100,
    top: Top = 10,
    report: Report = None,
) -> None:
    """List the training labels most worth checking by hand.

    They are those whose confirmation makes the most decisions robust. In the CSV output, fill in verified_label with
    the true label or the word confirmed, and give the file to certify --verified. --report sets the verdicts before
    and after side by side.

    \b
      verifier recheck train.csv new.csv --label approved --id applicant --budget 1% --count 50 --output checks.csv
    """
    with working(STARTING):
        from verifier.cli.planning import planning
        from verifier.cli.verified_file import FILE_ROW, GIVEN, refuse_overwriting_checks
        from verifier.planning.arguments import records
        from verifier.planning.recheck import MOST_CHECKS
        from verifier.planning.recheck import recheck as find_labels
        from verifier.report.layout import Page
        from verifier.report.planning_text import recheck_headline, write_recheck_text
        from verifier.tables.categories import value_text
        from verifier.tables.settings import whole_number
    whole_number(count, "--count", 1, MOST_CHECKS)
    refuse_overwriting_checks(options.out.output, options.training.files.for_reading())
    check_side_files({"--report": (report, ".html")}, [*options.training.inputs, cases.decisions, options.out.output])
    with planning(options, BudgetOptions(budget=budget), cases.decisions) as run:
        with working("Reading"):
            decisions = run.training.read_decisions(cases.decisions, sheet=cases.decisions_sheet)
        with working("Searching") as progress:
            asked = run.asked(decisions)
            asked["ids"] = decisions.ids
            found = find_labels(run.training.model, decisions.X, run.errors, count, progress=progress, **asked)
        run.show_notes(found.notes, found.before.settings, decisions)
        provenance, listed = run.training.provenance(decisions), found.to_frame()
        listed.insert(0, FILE_ROW, provenance.training_rows[listed.pop("row").to_numpy()])
        listed[GIVEN] = listed[GIVEN].map(value_text)
        if report is not None:
            from verifier.report.html.comparison import write_recheck_report

            notes = run.training.notes(found.notes, found.before.settings, decisions)
            write_recheck_report(report, found, listed, provenance, notes)
            show_notes([f"Wrote the report {report}."])
        if options.out.chosen_format is Format.table:
            write_recheck_text(Page(run.stream), found, listed, provenance, top)
        else:
            run.write_data(found.to_dict() | {"labels": records(listed)}, listed, provenance)
            show_notes([f"{recheck_headline(found)}."])
