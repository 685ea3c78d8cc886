"""The cross-check of `together` and `parity` passes on honest answers, and notices false ones."""

from dataclasses import replace

import pytest
from typer.testing import CliRunner

from baselines import joint_milp
from baselines.__main__ import app
from baselines.crosscheck import Tally
from baselines.instances import Instance
from baselines.joint_crosscheck import add_joint, case_of_instance
from baselines.programs import Solver

GROUPS = [[True, False, False], [False, True, True]]


@pytest.fixture(autouse=True)
def one_solver(monkeypatch):
    monkeypatch.setattr("baselines.joint_crosscheck.available_solvers", lambda limit: [Solver()])


def test_random_jobs_agree():
    done = CliRunner().invoke(app, ["crosscheck", "--random", "5", "--joint"], catch_exceptions=False)
    assert done.exit_code == 0
    assert all(text in done.stdout for text in ("together: brute force", "parity: MILP", "0 disagreements"))


def test_files_agree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.csv").write_text("x,y\n1,0\n2,0\n3,1\n4,0\n5,1\n6,1\n")
    (tmp_path / "new.csv").write_text("x,sex\n2,f\n3,m\n4,f\n5,m\n6,m\n")
    command = "crosscheck train.csv new.csv --label y --budget 1 --joint --group sex=f"
    done = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert done.exit_code == 0
    assert "parity: brute force 1 0 0 0 0" in " ".join(done.stdout.split())


def test_the_milp_finds_an_amount_that_stops_part_of_the_way():
    fit, errors = (
        {"task": "regression", "ridge": 0, "intercept": False},
        {"budget": 1, "delta": (0, 10), "where": [1, 0]},
    )
    instance = Instance([[1, 0], [0, 1]], [0, 1], [[1, -2], [1, -3], [0, 1]], fit, errors, {"threshold": 0})
    case = case_of_instance("amounts", instance, GROUPS, 1)
    assert joint_milp.parity(case.job, Solver()).ratios == (0, 2) == (case.parity.lower, case.parity.upper)


@pytest.mark.parametrize("shift", [-1, 1])
def test_a_false_count_is_noticed(shift):
    instance = Instance([[1], [2], [3], [4]], [0, 0, 1, 1], [[2], [3], [9]], {"ridge": 1}, {"budget": 1})
    case, tally = replace(case_of_instance("false", instance, GROUPS, 1), parity=None), Tally()
    case.together.attained = case.together.upper = case.together.upper + shift
    add_joint(tally, case)
    assert tally.total("differ") == 3
