"""`python -m tests.planted [WORDS...]`: plant each error in a copy of the source, and confirm that its tests fail.

Given words, it plants only the errors whose area or name contains one of them.
"""

import contextlib
import importlib
import io
import multiprocessing
import os
import re
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from tests.planted import errors_by_area

ROOT = Path(__file__).parents[2]
LIBRARIES = ["flint", "hypothesis.strategies", "mpmath", "numba", "pandas", "pytest", "scipy.linalg"]


def _run_tests(copy, tests, planted):
    """Runs in a fresh process. Tests that start the command in another process do not see the copy."""
    os.chdir(ROOT)
    os.environ["HYPOTHESIS_PROFILE"] = "unshrunk"
    sys.dont_write_bytecode = planted  # Python tells versions apart only by their size and their date in seconds
    sys.path.insert(0, str(copy))
    assert Path(importlib.import_module("verifier").__file__).is_relative_to(copy)
    with contextlib.redirect_stdout(io.StringIO()) as output:
        status = pytest.main(["-xq", "--tb=line", "-p", "no:cacheprovider", *(f"tests/{test}" for test in tests)])
    return int(status), output.getvalue()


def failing_test(copy, tests, *, planted):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(LIBRARIES)  # importing them takes longer than most of the tests
    with ProcessPoolExecutor(1, context) as process:
        status, output = process.submit(_run_tests, copy, tests, planted).result()
    failed = re.search(r"^FAILED (\S+)", output, re.MULTILINE)
    if status and not failed:
        sys.exit(output)
    if planted and re.search(rf"{re.escape(str(copy))}\S+: (Name|Attribute|Type)Error", output):
        sys.exit(f"The planted code crashes, which shows nothing about the tests.\n{output}")
    return failed and failed[1]


@contextlib.contextmanager
def planting(copy, error):
    path, original = (folder / "verifier" / error.file for folder in (copy, copy / "original"))
    source = path.read_text("utf-8")
    if source.count(error.text) != 1:
        sys.exit(f"{error.file} must have exactly one place for: {error.name}")
    path.write_text(source.replace(error.text, error.replacement), "utf-8")
    try:
        yield
    finally:
        shutil.copy2(original, path)  # with its date, by which Numba knows that its cache holds


def main(words):
    errors = [
        error
        for area, listed in errors_by_area().items()
        for error in listed
        if not words or any(word in f"{area} {error.name}" for word in words)
    ]
    if not errors:
        sys.exit("No area or error has one of these words in its name.")
    caught = 0
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for place in (copy, copy / "original"):
            shutil.copytree(ROOT / "verifier", place / "verifier", ignore=shutil.ignore_patterns("*.pyc"))
        if failed := failing_test(
            copy, sorted({test for each in errors for test in each.tests.split()}), planted=False
        ):
            sys.exit(f"{failed} fails with nothing planted.")
        for error in errors:
            with planting(copy, error):
                failed = failing_test(copy, error.tests.split(), planted=True)
            caught += bool(failed)
            print(f"{error.name}: {f'caught by {failed}' if failed else 'NOT CAUGHT'}", flush=True)
    print(f"Caught {caught} of {len(errors)}.")
    return int(caught < len(errors))
