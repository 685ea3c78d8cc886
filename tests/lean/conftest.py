import subprocess

import pytest

from tests.lean.checkers import EXECUTABLE, REQUIRED


@pytest.fixture(scope="session")
def lean():
    """Runs the compiled checker with these arguments."""
    if not EXECUTABLE.is_file():
        (pytest.fail if REQUIRED else pytest.skip)("the Lean checker is not built; `make proofs` builds it")
    return lambda *arguments: subprocess.run([EXECUTABLE, *arguments], capture_output=True, text=True, timeout=120)
