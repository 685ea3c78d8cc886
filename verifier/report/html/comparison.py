"""The pages that set two runs side by side: `diff --report` and `recheck --report`."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from verifier.api.cautions import cautions_in, other_notes
from verifier.planning.arguments import records
from verifier.planning.differences import Differences, Run
from verifier.planning.recheck import Recheck
from verifier.report import wording
from verifier.report.differences_text import differences_headline, write_assumption_changes, write_verdict_changes
from verifier.report.findings import Provenance, plain_frame
from verifier.report.html.document import write_document
from verifier.report.html.prose import Prose
from verifier.report.planning_text import recheck_headline

MOST_LINES = 2_000


def write_differences_report(path: Path, found: Differences) -> None:
    prose = Prose()
    write_assumption_changes(prose, found)
    write_verdict_changes(prose, found, MOST_LINES)
    lede = f"From {found.old.name} to {found.new.name}. Cases are matched by their ids."
    _write(path, "Two runs compared", differences_headline(found), lede, found, prose, found.notes)


def write_recheck_report(
    path: Path, plan: Recheck, listed: pd.DataFrame, provenance: Provenance, notes: Sequence[str]
) -> None:
    """`listed` has the labels as the CSV file does."""
    runs = [
        Run(name, result.settings, {record["id"]: record for record in records(plain_frame(result))})
        for name, result in (("Before", plan.before), ("After, if confirmed", plan.after))
    ]
    found, prose, settings = Differences(*runs), Prose(), plan.before.settings
    write_verdict_changes(prose, found, MOST_LINES)
    if len(shown := listed.head(MOST_LINES)):
        prose.heading("The labels to check, most useful first")
        rows = [[str(row.file_row), str(row.id), str(row.given_label)] for row in shown.itertuples()]
        prose.table([f"row of {Path(provenance.train).name}", "id", "given label"], rows, "><<")
        prose.more(len(listed) - len(shown), "label", "--output FILE.csv has them all")
    prose.heading("What this assumes")
    prose.definitions(
        [*wording.assumptions(settings, provenance), *(("Note", n) for n in other_notes(notes, settings))]
    )
    lede = (
        "The second count is a forecast: it holds if every listed label proves right. A corrected label changes the "
        "fit, so certify again with the answers, and compare the two runs with verifier diff."
    )
    finding = recheck_headline(plan) + wording.never_assessed(provenance)
    _write(path, "Before and after checking labels", finding, lede, found, prose, cautions_in(settings))


def _write(
    path: Path, title: str, finding: str, lede: str, found: Differences, prose: Prose, cautions: Sequence[str]
) -> None:
    values = {"title": title, "finding": finding, "lede": lede, "cautions": cautions, "sections": prose.sections}
    write_document(path, "comparison.html", runs=[found.old, found.new], **values)
