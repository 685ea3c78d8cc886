"""Records a release. From the root of this clone, with the release checked out in CHECKOUT:

    python tests/compatibility/record.py CHECKOUT

It writes releases/VERSION. Files and records that exist are kept, so a second run adds only the new cases.
"""

import contextlib
import inspect
import json
import shutil
import sys
import tempfile
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

WIDTH = 160


def layout(value, indent=""):
    """JSON with each part that fits on one line."""
    line = json.dumps(value, ensure_ascii=False)
    if len(indent + line) <= WIDTH or not isinstance(value, dict | list):
        return line
    inner = indent + " "
    if isinstance(value, dict):
        parts = [f"{inner}{json.dumps(name)}: {layout(item, inner)}" for name, item in value.items()]
    elif any(isinstance(item, dict | list) for item in value):
        parts = [inner + layout(item, inner) for item in value]
    else:
        return line
    return line[0] + "\n" + ",\n".join(parts) + "\n" + indent + line[-1]


def fill_in(path):
    """Checks by hand: the first listed label is confirmed, and the second is corrected."""
    header, first, second = path.read_text("utf-8").splitlines()
    corrected = "no" if second.endswith("yes,") else "yes"
    path.write_text(f"{header}\n{first}confirmed\n{second}{corrected}\n", "utf-8")


def record_files(release):
    from tests.compatibility.command_lines import CERTIFICATES, WRITERS
    from tests.compatibility.program import run

    folders = {f"certificates/{name}": command for name, command in CERTIFICATES.items()}
    commands = WRITERS | {name: f"{command} --certificate {name}" for name, command in folders.items()}
    for name, command in commands.items():
        kept = release / "files" / name
        if kept.exists():
            continue
        with workplace(release):
            Path("certificates").mkdir(exist_ok=True)
            done = run(command)
            assert done.status == 0, done.notes
            if name == "verified.csv":
                fill_in(Path(name))
            if name in folders:
                Path(name, "check.py").unlink()
            shutil.move(name, kept)


def record_observations(release):
    from tests.compatibility.comparison import signature_text
    from tests.compatibility.observations import OBSERVATIONS

    def storable(value):
        assert isinstance(value, Mapping | inspect.Signature), value
        return dict(value) if isinstance(value, Mapping) else signature_text(value)

    for name, observe in OBSERVATIONS.items():
        path = release / "records" / f"{name}.json"
        if not path.exists():
            with workplace(release):
                record = json.loads(json.dumps(observe(), default=storable))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(layout(record) + "\n", "utf-8")


@contextlib.contextmanager
def workplace(release):
    from tests.compatibility.observations import lay_out

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        lay_out(release, folder)
        yield


def main(checkout):
    # The package comes from the release, and the cases from this clone.
    here = Path(__file__).resolve().parent
    sys.path[0] = str(checkout)
    package = import_module("verifier")
    if not Path(package.__file__).is_relative_to(checkout):
        sys.exit(f"{checkout} is not a checkout of verifier.")
    sys.path[0] = str(here.parents[1])
    release = here / "releases" / package.__version__
    (release / "files" / "certificates").mkdir(parents=True, exist_ok=True)
    record_files(release)
    record_observations(release)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
