"""`verifier demo`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from verifier.cli.options import OUTPUT, option
from verifier.exceptions import InputError

Folder = Annotated[Path, option("--out", "DIR", OUTPUT, "Where to write the example files.")]


def demo(context: typer.Context, out: Folder = Path("verifier-demo")) -> None:
    """Run examples on real mortgage, wage and panel data.

    Writes the data as CSV files and shows each command that it runs, so that you can swap in your own files.
    """
    from verifier.cli.examples import CREDIT, STEPS, example_files
    from verifier.report.layout import Page

    files = example_files()
    _write(out, files)
    page = Page(sys.stdout)
    page.paragraph(f"Wrote {', '.join(files)} to {out}. {CREDIT}")
    page.gap()
    page.paragraph("Each command below also works on your own files. `verifier certify --help` lists the options.")
    folder = Path.cwd() / out if str(out).startswith("-") else out
    for number, (title, story, command) in enumerate(STEPS, 1):
        words = [str(folder / word[1:]) if word.startswith("@") else word for word in shlex.split(command)]
        page.heading(f"=== {number}. {title} ===")
        page.paragraph(story)
        page.gap()
        page.command(["verifier", *words])
        page.gap()
        sys.stdout.flush()
        if status := context.find_root().command.main(words, prog_name="verifier", standalone_mode=False):
            raise typer.Exit(status)


def _write(folder: Path, files: dict[str, str]) -> None:
    """Writes the files, unless that would replace something that the user has changed."""
    from verifier.tables.output import whole_file

    for name, text in files.items():
        if (folder / name).is_file() and (folder / name).read_bytes() != text.encode():
            raise InputError(
                f"{folder / name} is not the demo's own file. Move it, or choose another folder with --out."
            )
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The folder {folder} cannot be made: {error.strerror}. Choose another with --out.") from None
    for name, text in files.items():
        with whole_file(folder / name) as stream:
            stream.write(text)
