"""`--certificate DIR`, for the commands that have it."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from verifier.api.result import Result
from verifier.cli.console import show_notes, working
from verifier.cli.job import Decisions, Job
from verifier.exceptions import InputError
from verifier.tables.conditions import Condition


def require_writable(path: Path, arithmetic: str, files: Iterable[Path | None]) -> None:
    """Refuses before any work is done. `files` are the command's other inputs and outputs."""
    from verifier.certificate import folder, writer

    writer.require_guarantee(arithmetic)
    for file in [] if path.is_file() else files:
        if file is not None and file.resolve().is_relative_to(path.expanduser().resolve()):
            raise InputError(f"{file} is in the folder that --certificate would replace. Name a new folder.")
    folder.destination(path)


def save_certificate(
    path: Path, result: Result, job: Job, decisions: Decisions | None = None, sides: Sequence[Sequence[Condition]] = ()
) -> None:
    """`sides` has the conditions on the decisions for each group of a gap."""
    from verifier.certificate import writer
    from verifier.certificate.originals import DROP_EMPTY, Originals

    table = decisions.table if decisions else None
    options: dict[str, Sequence[str | None]] = {
        "id": [job.columns.id],
        "categorical": job.categorical,
        "where": [str(condition) for condition in job.conditions],
        DROP_EMPTY: list(dict.fromkeys(job.filled)) if job.files.drops_rows else [],
    }
    originals = Originals(
        train_path=job.path,
        train=job.table,
        label=job.label,
        decisions_path=table.source.path if table else None,
        decisions=table,
        id=job.id or job.columns.id,
        weight=job.weight,
        conditions=job.conditions,
        listed=job.listed,
        budget_by=job.budget_by,
        sides=sides,
        options=options,
    )
    with working("Writing the certificate") as progress:
        writer.write(result, path, originals=originals, progress=progress)
    command = shlex.join(["verifier", "check", f"./{path}" if str(path).startswith("-") else str(path)])
    show_notes([f"Wrote a certificate, which holds the training data. To confirm it: {command}"])
