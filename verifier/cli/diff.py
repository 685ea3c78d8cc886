"""`verifier diff`."""

from pathlib import Path
from typing import Annotated

import typer

from verifier.cli.console import STARTING, show_notes, working
from verifier.cli.options import Format, OutputOptions, Report, Top

Old = Annotated[Path, typer.Argument(metavar="OLD.json", help="The earlier results, from --output FILE.json.")]
New = Annotated[Path, typer.Argument(metavar="NEW.json", help="The later results.")]


def diff(old: Old, new: New, out: OutputOptions, top: Top = 10, report: Report = None) -> None:
    """Say what changed between two runs, in assumptions and in verdicts.

    Cases are matched by their ids. The CSV format lists those whose verdict or decision changed.

    \b
      verifier diff before.json after.json
    """
    with working(STARTING):
        from verifier.planning.differences import CHANGE_FIELDS, Differences, Run
        from verifier.report import differences_text
        from verifier.report.data_formats import write_json
        from verifier.report.layout import Page
        from verifier.tables.output import write_csv
    with out.open([old, new], {"--report": (report, ".html")}) as stream:
        found = Differences(Run.read(old), Run.read(new))
        show_notes(found.notes)
        if report is not None:
            from verifier.report.html.comparison import write_differences_report

            write_differences_report(report, found)
            show_notes([f"Wrote the report {report}."])
        if out.chosen_format is Format.json:
            write_json(stream, found.to_dict().items())
        elif out.chosen_format is Format.csv:
            write_csv(stream, [CHANGE_FIELDS, *(change.values() for change in found.changes)])
        else:
            (page := Page(stream)).heading(differences_text.differences_headline(found))
            differences_text.write_assumption_changes(page, found)
            differences_text.write_verdict_changes(page, found, top)
