"""What the tests of the Lean checker share."""

import os
from pathlib import Path

from verifier.certificate import check

PROJECT = Path(__file__).parents[2] / "proofs" / "lean"
EXECUTABLE = PROJECT / ".lake" / "build" / "bin" / "check"
# Set by `make proofs`: nothing may be skipped, and the samples are full size.
REQUIRED = os.environ.get("VERIFIER_REQUIRE_LEAN") == "1"
ACCEPTED, REJECTED, MISUSED, UNSUPPORTED = range(4)


def python_status(folder):
    """The Python checker's exit status, and its last line."""
    try:
        return ACCEPTED, check.Certificate(folder).confirm()[-1]
    except check.Rejected as rejection:
        return REJECTED, str(rejection)


def agreed_status(lean, folder, name=""):
    """The Lean checker's exit status, which must be the Python checker's if both can read the folder."""
    run = lean(folder)
    assert not run.stderr, (name, run.stderr)
    assert run.stdout.removesuffix("\n").isprintable(), (name, run.stdout)
    if run.returncode != UNSUPPORTED:
        status, words = python_status(folder)
        assert run.returncode == status, f"{name}: Lean says {run.stdout!r}, Python {words!r}"
    return run.returncode
