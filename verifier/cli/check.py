"""`verifier check`."""

from pathlib import Path
from typing import Annotated

import typer

from verifier.cli.command import FAILED
from verifier.cli.console import show_notes, working
from verifier.cli.options import option
from verifier.exceptions import InputError
from verifier.tables.text import printable

_ORIGINALS = "Compare with the original files"

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder that --certificate wrote.")]
Train = Annotated[Path | None, option("--train", "FILE", _ORIGINALS, "The training table that it was made from.")]
Decisions = Annotated[Path | None, option("--decisions", "FILE", _ORIGINALS, "The decisions that it was made from.")]


def check(folder: Folder, train: Train = None, decisions: Decisions = None) -> None:
    """Confirm a certificate, without trusting the program that wrote it.

    Proves each claim in exact arithmetic and prints it with its assumptions. It runs the installed checker, never the
    folder's own check.py. The exit status is 1 if the certificate is rejected.

    \b
      verifier check certificate --train train.csv --decisions new.csv
    """
    from verifier.certificate import check as checker

    originals = {role: path for role, path in (("train", train), ("decisions", decisions)) if path is not None}
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the folder that holds certificate.json.")
    for role, path in originals.items():
        if not path.is_file():
            raise InputError(f"--{role} {path} is not a file. Check the path.")
    try:
        with working("Checking") as progress:
            certificate = checker.Certificate(folder)
            *lines, verdict = certificate.confirm(progress)
            if originals:
                from verifier.certificate.comparison import compare

                lines += [compare(certificate, role, path) for role, path in originals.items()]
    except checker.Rejected as rejection:
        print(printable(f"Certificate REJECTED: {rejection}"))
        raise typer.Exit(FAILED) from None
    copy, installed = folder / "check.py", Path(checker.__file__).read_bytes()
    if copy.is_file() and (copy.stat().st_size != len(installed) or copy.read_bytes() != installed):
        show_notes(
            ["The folder's check.py, which was not run, differs from the installed one. Read it before you run it."]
        )
    print(*lines, verdict, sep="\n")
