"""A folder's check.py: the parts of the checker that its certificate needs, joined into one file that runs alone."""

import hashlib
import re
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

from verifier.certificate import checker

_RELEASED_CHECKERS = {"18de8b3f416e2d59a5e743524d23ab7ed6d955609481fe3db6c2c3d2f4080051"}
_IMPORT_OF_A_PART = re.compile(r"^from \.(\w+) import (?:\([^)]*\)|.*)\n", re.MULTILINE)
_HEADING = "# ======== Part: "
_ENDING = 'if __name__ == "__main__":\n    sys.exit(main(sys.argv[1:]))\n'


def source_of(part: str) -> str:
    """Whatever line ends the installation gave it."""
    return resources.files(checker).joinpath(f"{part}.py").read_text(encoding="utf-8")


def assembled(provers: Iterable[str]) -> bytes:
    """With these parts and all that they import, each after those that it needs."""
    sections: dict[str, str] = {}

    def add(part: str) -> None:
        if part not in sections:
            source = source_of(part)
            for needed in _IMPORT_OF_A_PART.findall(source):
                add(needed)
            sections[part] = f"{_HEADING}{part}\n\n{_IMPORT_OF_A_PART.sub('', source)}"

    for part in ["reading", "command", *sorted(provers)]:
        add(part)
    return "\n\n".join([source_of("opening"), *sections.values(), _ENDING]).encode()


def has_unknown_checker(folder: Path) -> bool:
    """Whether the folder has a check.py that is, line ends aside, neither made of installed parts nor released."""
    copy = folder / "check.py"
    if not copy.is_file():
        return False
    try:
        with copy.open("rb") as file:
            content = file.read(2 * len(assembled(checker.__all__))).replace(b"\r\n", b"\n")
    except OSError:
        return True
    named = [part for part in checker.__all__ if f"\n{_HEADING}{part}\n".encode() in content]
    return content != assembled(named) and hashlib.sha256(content).hexdigest() not in _RELEASED_CHECKERS
