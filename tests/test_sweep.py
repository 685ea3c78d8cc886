"""The sweep covers the product, and tells a cliff from fair growth."""

import shlex

import pytest

from benchmarks import sweep
from benchmarks.scaling.files import Sizes, write_cases
from benchmarks.scaling.jobs import JOBS
from benchmarks.scaling.runs import Cost
from verifier.cli import COMMANDS
from verifier.solvers import FAMILIES, TABLE


def test_every_command_model_and_kind_of_error_has_a_job():
    words = {word for job in JOBS.values() for word in shlex.split(job.command)}
    assert {command.__name__ for command in COMMANDS} - words == {"demo"}
    assert set(FAMILIES) - words == {"ridge"}
    assert {kind for entry in TABLE for kind in entry.kinds if f"{kind}.toml" not in words} == {"labels"}


def test_the_files_have_the_sizes_that_were_asked_for(tmp_path):
    write_cases(tmp_path, Sizes(rows=30, decisions=7))
    assert [len((tmp_path / name).read_text().splitlines()) for name in ("train.csv", "new.csv")] == [31, 8]


@pytest.mark.parametrize(
    ("cost", "rows", "faults"),
    [
        (lambda rows: Cost(rows / 1e3, rows / 10), 10_000, []),
        (lambda rows: Cost(rows**2 / 1e9, 1), 100_000, ["TIME"]),
        (lambda rows: Cost(1, rows**2 / 1e5), 10_000, ["MEMORY"]),
        (lambda rows: Cost(0.1, 1, "stopped" if rows > 1_000 else None), 10_000, ["stopped"]),
    ],
)
def test_a_size_grows_until_its_cost_can_be_judged(cost, rows, faults):
    (step,) = sweep.sweep(JOBS["certify"], ["rows"], lambda _, sizes: cost(sizes.rows), 0.5)
    assert (step.sizes[1].rows, step.faults) == (rows, faults)
