"""Everything that is recorded from a release and observed again in the tests, by the name of its record."""

import csv
import io
import json
import re
import shutil
from functools import partial
from pathlib import Path

from tests.compatibility import interface
from tests.compatibility.command_lines import CERTIFICATES, RESULTS, WRITERS, originals
from tests.compatibility.plain import Unordered, plain
from tests.compatibility.program import run
from tests.compatibility.python_calls import CALLS

HERE = Path(__file__).parent
INPUTS, RELEASES = HERE / "inputs", HERE / "releases"


def lay_out(release, folder):
    for source in (INPUTS, release / "files"):
        shutil.copytree(source, folder, dirs_exist_ok=True)


def columns(text):
    header, *rows = csv.reader(io.StringIO(text))
    assert len(set(header)) == len(header), header
    assert all(len(row) == len(header) for row in rows), text
    if header[:3] == ["group", "measure", "of"]:  # An audit has a named figure in each row, and may gain figures.
        figures = Unordered(
            {"|".join(row[:3]): dict(zip(header[3:], map(_cell, row[3:]), strict=True)) for row in rows}
        )
        assert len(figures) == len(rows), text
        return figures
    return {name: [_cell(row[place]) for row in rows] for place, name in enumerate(header)}


def _cell(text):
    """Only floats may differ by rounding; every other cell stays the text that it is."""
    return float(text) if re.fullmatch(r"-?\d+(\.\d+(e[-+]\d+)?|e[-+]\d+)", text) else text


def results(command):
    observed = {}
    for form, parse in (("json", json.loads), ("csv", columns)):
        done = run(f"{command} --format {form}")
        assert done.output, done.notes
        observed |= {f"{form} status": done.status, form: parse(done.output)}
    return observed


def checked(folder, command):
    """What `check` makes of a certificate, alone and against the original files."""
    observed = {}
    for name, options in (("alone", ""), ("with originals", originals(command))):
        done = run(f"check {folder} {options}")
        verdict = re.search(r"Certificate (accepted( in part)?|REJECTED.*)", done.output)
        claims = re.findall(r"^ +\S.*?: (robust|fragile|unknown)\b", done.output, re.MULTILINE)
        observed[name] = {"status": done.status, "verdict": verdict[1] if verdict else done.notes, "claims": claims}
    return observed


def certificate(name, command):
    """The release's own folder, and the fields that a script reads in one written afresh."""
    done = run(f"{command} --certificate fresh")
    assert done.status == 0, done.notes
    fresh = json.loads(Path("fresh/certificate.json").read_text("utf-8"))
    fields = {field: fresh[field] for field in ("format", "scope", "summary")} | {"claim": fresh["decisions"][0]}
    return {"stored": checked(f"certificates/{name}", command), "fresh": fields}


def written(file, command):
    Path(file).unlink()
    done = run(command)
    assert done.status == 0, done.notes
    return (json.loads if file.endswith(".json") else columns)(Path(file).read_text("utf-8-sig"))


OBSERVATIONS = {
    "flags": interface.flags,
    "signatures": interface.signatures,
    **{f"commands/{name}": partial(results, command) for name, command in RESULTS.items()},
    **{f"certificates/{name}": partial(certificate, name, command) for name, command in CERTIFICATES.items()},
    **{f"written/{file.replace('.', '-')}": partial(written, file, command) for file, command in WRITERS.items()},
    **{f"python/{call.__name__}": lambda call=call: plain(call()) for call in CALLS},
}
