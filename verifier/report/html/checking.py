"""How a page tells its reader to confirm the certificate that goes with it."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from verifier.tables.source import sha256_of


@dataclass(frozen=True)
class Checking:
    """The commands are run from the folder that holds the report."""

    folder: str
    digest: str
    installed: str
    stand_alone: str

    @classmethod
    def of(cls, certificate: Path, report: Path, files: dict[str, str]) -> "Checking":
        certificate, beside = certificate.expanduser().resolve(), report.resolve().parent
        folder = Path(os.path.relpath(certificate, beside) if certificate.anchor == beside.anchor else certificate)
        originals = [word for flag, name in files.items() for word in (flag, _argument(Path(name)))]
        return cls(
            folder.as_posix(),
            sha256_of(certificate / "certificate.json"),
            shlex.join(["verifier", "check", _argument(folder), *originals]),
            shlex.join(["python", _argument(folder / "check.py"), _argument(folder)]),
        )


def _argument(path: Path) -> str:
    return f"./{path.as_posix()}" if path.as_posix().startswith("-") else path.as_posix()
