"""A job's programs as LP and SMT-LIB files, for any other solver."""

import re
from pathlib import Path

from baselines import milp, smt
from baselines.crosscheck import Case
from verifier.exceptions import InputError


def prepare(folder: Path) -> None:
    """Files from an earlier job could be mistaken for this one's, so the folder must be new or empty."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"--export {folder} is not an empty folder. Name a new one.")


def export(case: Case, folder: Path, prefix: str = "") -> int:
    """Returns the number of files. Their names begin with the decision's place, since two ids may look alike."""
    folder.mkdir(parents=True, exist_ok=True)
    written = 0
    for place, (id, question) in enumerate(zip(case.ids, case.questions, strict=True), 1):
        if question is None or not case.problem.determines(question.point):
            continue
        stem = prefix + (id if id == str(place) else f"{place}-{re.sub(r'[^A-Za-z0-9_]', '_', id)[:40]}")
        (folder / f"{stem}.smt2").write_text(smt.to_smt_lib(case.problem, question) or "", encoding="utf-8")
        written += 1
        for name, program in milp.programs(case.problem, question):
            program.build()[0].writeLP(str(folder / f"{stem}-{name}.lp"))
            written += 1
    return written
