import gc
import os
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
import typer.testing
from hypothesis import HealthCheck, Phase, settings

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", derandomize=True, max_examples=60, **_COMMON)
settings.register_profile("unshrunk", settings.get_profile("quick"), phases=[Phase.generate])
settings.register_profile("thorough", max_examples=2000, **_COMMON)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

SLOW = (
    "baselines/test_crosscheck.py",
    "beyond/test_ranges.py::test_general_bounds_against_corners",
    "cli/test_program.py",
    "docs/test_examples.py",
    "docs/test_tutorial.py",
    "engine/test_cluster.py",
    "engine/test_selection.py::test_a_processor_without",
    "logistic/test_blocks.py::test_a_processor_without",
    "logistic/test_solver.py::test_witnesses_change_the_decisions_of_scikit_learn",
    "oracle/test_at_scale.py",
    "oracle/test_contract.py::test_theorem_a2",
    "report/test_browser.py",
    "temporal/test_theorems.py",
)
"""With the tests of real data, these are for `make slow`, so that `make test` stays under five minutes."""

# Typer would build every command anew for each command line, which takes longer than most of them take to run.
typer.testing._get_command = cache(typer.testing._get_command)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "real_data" in item.fixturenames or item.nodeid.removeprefix("tests/").startswith(SLOW):
            item.add_marker("slow")


def pytest_collection_finish():
    """Spares the garbage collector from going over the imported libraries again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which is not part of the repository."""
    if not os.environ.get("VERIFIER_DATA"):
        pytest.skip("the public data sets are absent; set VERIFIER_DATA to their folder")
    folder = Path(os.environ["VERIFIER_DATA"])
    assert folder.is_dir(), f"VERIFIER_DATA is {folder}, which is not a folder"
    return folder


def pytest_unconfigure(config):
    """Ends the run with one line on what was skipped."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", []) if reporter and not hasattr(config, "workerinput") else []
    if skipped:
        folders = Counter(Path(report.nodeid.partition("::")[0]).parent.name for report in skipped)
        counts = ", ".join(f"{count} in {folder}" for folder, count in folders.most_common())
        reporter.write_line(f"Skipped {len(skipped)}: {counts}. `pytest -rs` says why.")
