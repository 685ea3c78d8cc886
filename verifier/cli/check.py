"""`verifier check`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from verifier.cli.command import FAILED
from verifier.cli.console import working
from verifier.cli.options import option
from verifier.exceptions import InputError
from verifier.tables.text import printable

_ORIGINALS = "Compare with the original files"

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder that --certificate wrote.")]
Train = Annotated[Path | None, option("--train", "FILE", _ORIGINALS, "The training table that it was made from.")]
Decisions = Annotated[Path | None, option("--decisions", "FILE", _ORIGINALS, "The decisions that it was made from.")]
Id = Annotated[str | None, option("--id", "COLUMN", _ORIGINALS, "Require that its ids are this column of --decisions.")]
RowNumbers = Annotated[bool, option("--row-numbers", None, _ORIGINALS, "Require that its ids count the rows from 1.")]
RequireAll = Annotated[bool, typer.Option("--require-all", help="Exit 1 unless every verdict is vouched for.")]


def check(
    folder: Folder,
    train: Train = None,
    decisions: Decisions = None,
    id: Id = None,
    row_numbers: RowNumbers = False,
    require_all: RequireAll = False,
) -> None:
    """Confirm a certificate, without trusting the program that wrote it.

    Proves each claim in exact arithmetic and prints it with its assumptions. It runs the installed checker, never the
    folder's own check.py. The exit status is 1 if the certificate is rejected.

    \b
      verifier check certificate --train train.csv --decisions new.csv
    """
    from verifier.certificate.assembly import has_unknown_checker
    from verifier.certificate.checker.certificate import Certificate
    from verifier.certificate.checker.command import announce, write
    from verifier.certificate.checker.reading import Rejected

    originals = {role: path for role, path in (("train", train), ("decisions", decisions)) if path is not None}
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the folder that holds certificate.json.")
    for role, path in originals.items():
        if not path.is_file():
            raise InputError(f"--{role} {path} is not a file. Check the path.")
    if (id is not None) + row_numbers > (decisions is not None):
        raise InputError(
            "--id and --row-numbers say what the ids of --decisions are. Give that file, and one of the two."
        )
    try:
        with working("Checking") as progress:
            certificate = Certificate(folder)
            *lines, verdict = certificate.confirm(progress, require_all=require_all)
            if originals:
                from verifier.certificate.comparison import compare

                for role, table in ("train", certificate.train), ("decisions", certificate.decisions):
                    if role in originals:
                        lines.append(compare(certificate, role, originals[role], id=id, row_numbers=row_numbers))
                    elif table.rows:
                        lines.append(f"{table.name} was NOT COMPARED with a file. To do that, add --{role}.")
    except Rejected as rejection:
        raise typer.Exit(announce(printable(f"Certificate REJECTED: {rejection}"), FAILED)) from None
    if has_unknown_checker(folder):
        note = "The folder's check.py, which was not run, differs from the installed one. Read it before you run it."
        write(f"Note: {note}", sys.stderr)
    if status := announce("\n".join([*lines, verdict]), 0):
        raise typer.Exit(status)
