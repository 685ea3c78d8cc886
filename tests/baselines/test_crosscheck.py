"""`python -m baselines crosscheck`: it agrees on a sound engine, and it notices an unsound one."""

import re
import shlex
from dataclasses import replace
from fractions import Fraction

import highspy
import pytest
import z3
from typer.testing import CliRunner

from baselines import brute_force, crosscheck, engine
from baselines.__main__ import app
from baselines.crosscheck import Case, Tally
from baselines.instances import Instance
from baselines.programs import Outcome, Solver

TRAIN = """id,income,branch,w,outcome,pay,grade
a,1.5,North,1,no,10,p
b,2,north,2,no,12.5,q
c,3.1,South,1,yes,11,r
d,4,South,0.5,yes,19,p
e,5,North,1,yes,20,q
f,0.2,South,1,no,7,q
"""
NEW = "id,income,branch\n../x,4.5,SOUTH\ny,2.6,South\nz,1,West\n"
FILES = "train.csv new.csv --id id --features income,branch"
ONE_SIDED = Instance([[-2], [1]], [-1, 1], [[5]], {"ridge": 0, "intercept": False}, {"budget": 1})


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.csv").write_text(TRAIN)
    (tmp_path / "new.csv").write_text(NEW)
    (tmp_path / "checked.csv").write_text("id,verified_label\nb,yes\nd,confirmed\n")
    return lambda line: CliRunner().invoke(app, ["crosscheck", *shlex.split(line)])


def counts(result):
    """Each method's agree, differ, solver error, undecided and too large."""
    rows = re.findall(r"^  (\S.*?)((?: +\d+){5})$", result.stdout, re.MULTILINE)
    return {name: list(map(int, numbers.split())) for name, numbers in rows}


def test_random_jobs_agree(run):
    result = run("--random 6 --seed 1000")
    assert result.exit_code == 0, result.output
    assert {"engine, auto", crosscheck.REFIT, "brute force", "Z3", "MILP (HiGHS)"} <= counts(result).keys()
    assert all(row == [12, 0, 0, 0, 0] for row in counts(result).values())


@pytest.mark.parametrize(
    "options",
    [
        "--label outcome --budget 34% --positive no --direction promote --weight w --standardize --threshold 1/10",
        "--label outcome --budget 2 --ridge 0 --where 'income>1' --budget-by branch --group-budget NORTH=0",
        "--label pay --budget all --delta=-1:2.5 --epsilon 1.5 --no-intercept --arithmetic interval",
        "--label grade --budget 1 --where branch=south",
        "--label outcome --budget 1 --verified checked.csv",
    ],
)
def test_a_users_job_agrees(run, options):
    result = run(f"{FILES} {options}")
    assert result.exit_code == 0, result.output
    assert "1 unknown" in result.stdout  # West was never seen
    assert len(counts(result)) >= 6
    assert all(row == [3, 0, 0, 0, 0] for row in counts(result).values())


def test_the_box_may_leave_a_decision_open(run):
    result = run(f"{FILES} --label outcome --budget 1 --method box --only y")
    assert (result.exit_code, counts(result)["engine, auto, box"]) == (0, [0, 0, 0, 1, 0])


def test_methods_that_are_too_large_are_named(run, tmp_path):
    (tmp_path / "train.csv").write_text("income,y\n" + "".join(f"{i},{int(i > 20)}\n" for i in range(50)))
    result = run("train.csv new.csv --label y --budget 3")
    assert counts(result)["brute force"] == counts(result)["Z3"] == [0, 0, 0, 0, 3]
    assert counts(result)["MILP (HiGHS)"] == [3, 0, 0, 0, 0]
    assert "Z3 was not run: 50 rows may be wrong" in result.stdout


def test_a_job_too_large_for_every_method_is_refused(run, tmp_path):
    (tmp_path / "train.csv").write_text("branch,y\n" + "".join(f"b{i // 3},{i % 2}\n" for i in range(330)))
    result = run("train.csv new.csv --label y --budget 3")
    assert (result.exit_code, "too large for every baseline" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    "wrong",
    [
        {"lower": Fraction(1), "verdict": "robust", "fewest_errors": 2},  # the paper's Algorithm 2
        {"lower": Fraction(-2)},
        {"upper": Fraction(3) + Fraction(1, 10**30)},
        {"verdict": "robust"},
        {"fewest_errors": None, "fewest_errors_status": "never"},
    ],
    ids=lambda wrong: "+".join(wrong),
)
def test_every_baseline_notices_a_wrong_engine(wrong, monkeypatch):
    case, answers = Case.of("job", ONE_SIDED), engine.answers
    monkeypatch.setattr(engine, "answers", lambda result: [replace(answer, **wrong) for answer in answers(result)])
    tally = Tally()
    tally.add(case)
    assert all(found == {"differ": 1} for name, found in tally.counts.items() if name != "engine, auto")


def test_a_disagreement_ends_with_status_1(run, monkeypatch):
    answers = engine.answers
    monkeypatch.setattr(engine, "answers", lambda result: [replace(a, verdict="robust") for a in answers(result)])
    result = run(f"{FILES} --label outcome --budget 3 --only y")
    assert result.exit_code == 1
    assert "decision y, Z3: verdict is fragile against the engine's robust" in result.stdout


def test_a_chosen_arithmetic_that_is_unsound_is_noticed():
    tally = Tally()
    without_errors = engine.certify(replace(ONE_SIDED, errors={"budget": 0}))
    tally.add(replace(Case.of("job", ONE_SIDED), chosen=without_errors))
    assert (tally.counts["engine, auto"], tally.total("differ")) == ({"differ": 1}, 1)


def test_the_solver_is_blamed_for_its_tolerance():
    delta = ([-0.75, -0.75, -0.375], 0)
    rule = {"threshold": -Fraction(1, 2) - Fraction(1, 2**30)}
    job = Instance([[0]] * 3, [0] * 3, [[0]], {"task": "regression"}, {"budget": 2, "delta": delta}, rule)
    tally = Tally()
    tally.add(Case.of("job", job))
    assert (tally.verdicts, tally.total("differ")) == ({"robust": 1}, 0)
    assert tally.counts["MILP (HiGHS)"] == {"solver error": 1}
    assert "fall short by 9.31e-10" in tally.remarks[0][1]


def test_the_solver_is_blamed_for_a_missed_optimum(monkeypatch):
    real = Solver.run
    monkeypatch.setattr(Solver, "run", lambda self, p: real(self, p) if p.target else Outcome("optimal", [], 0, 0))
    tally = Tally()
    tally.add(Case.of("job", ONE_SIDED))
    assert (tally.counts["MILP (HiGHS)"], tally.total("differ")) == ({"solver error": 1}, 0)


def test_exported_files_are_solved_by_other_readers(run, tmp_path):
    assert run(f"{FILES} --label outcome --budget 1 --export out").exit_code == 0
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert {name for name in names if name.endswith(".smt2")} == {"1-___x.smt2", "2-y.smt2"}
    X = [[1.5, 1, 0], [2, 1, 0], [3.1, 0, 1], [4, 0, 1], [5, 1, 0], [0.2, 0, 1]]
    job = Instance(X, [0, 0, 1, 1, 1, 0], [[4.5, 0, 1], [2.6, 0, 1]], {}, {"budget": 1})
    expected = brute_force.solve(job.problem, job.questions)
    for stem, answer, satisfiable in zip(("1-___x", "2-y"), expected, ("unsat", "sat"), strict=True):
        highs, context = highspy.Highs(), z3.Context()
        highs.silent()
        (program,) = (tmp_path / "out").glob(f"{stem}-fewest-*.lp")
        highs.readModel(str(program))
        highs.run()
        said = z3.Z3_eval_smtlib2_string(context.ref(), (tmp_path / "out" / f"{stem}.smt2").read_text()).strip()
        assert (round(highs.getObjectiveValue()), said) == (answer.fewest_errors, satisfiable)
    assert "not an empty folder" in run("--random 1 --export out").stderr


@pytest.mark.parametrize(
    "line", ["", "train.csv --label outcome", "--random 0", "--random 2 --ridge 3", "--random 1 --time-limit nan"]
)
def test_bad_usage(run, line):
    result = run(line)
    assert (result.exit_code, result.stderr.startswith("Error: ")) == (2, True)
