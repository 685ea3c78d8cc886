"""The MILP and Z3 baselines, on the inputs that solvers get wrong and against brute force."""

import random
from dataclasses import replace
from fractions import Fraction

import highspy
import numpy as np
import pytest
import z3

from baselines import brute_force, milp, plain_numpy, smt, timed_milp
from baselines.instances import random_instance
from baselines.problem import decisions, signs, state
from baselines.programs import Program, Solver, available_solvers

each_solver = pytest.mark.parametrize("solver", available_solvers(), ids=lambda solver: solver.name)


def with_gains(gains, *, budget, threshold):
    """A problem whose score is 0, and whose rows can lower it by exactly `gains`."""
    rows = len(gains)
    delta = ([-rows * Fraction(gain) for gain in gains], 0)
    problem = state([[]] * rows, [0] * rows, task="regression", delta=delta, budget=budget)
    return problem, decisions(problem, [[]], threshold=threshold)


def without_evidence(answers):
    return [replace(answer, witness=None, notes=()) for answer in answers]


@each_solver
@pytest.mark.parametrize(
    "unit", [Fraction(1, 10**9), Fraction(1, 10**400), Fraction(10**400)], ids=["1e-9", "1e-400", "1e400"]
)
def test_tiny_and_huge_gains_are_not_lost(solver, unit):
    (answer,) = milp.solve(*with_gains([g * unit for g in (1, 3, 2, 5, 4)], budget=2, threshold=-10 * unit), solver)
    assert (answer.lower, answer.fewest_errors) == (-9 * unit, 3)


@each_solver
def test_a_program_scales_its_own_objective(solver):
    assert solver.run(Program([1e-9, 3e-9, 2e-9, 5e-9, 4e-9], [(range(5), 2)])).chosen == [3, 4]


@each_solver
def test_an_answer_within_the_feasibility_tolerance_is_blamed_on_the_solver(solver):
    margin = Fraction(1, 2) + Fraction(1, 2**30)
    (answer,) = milp.solve(*with_gains(["1/4", "1/4", "1/8"], budget=2, threshold=-margin), solver)
    assert (answer.fewest_errors, answer.verdict) == (3, "robust")
    (note,) = answer.notes
    assert note.startswith(f"{solver.name} said that 2 wrong labels suffice")
    assert note.endswith("rows [0, 1] fall short by 9.31e-10")


@each_solver
def test_reaching_the_threshold_from_below_is_no_change_and_no_fault_of_the_solver(solver):
    problem = state([[]] * 4, [-1, -1, -1, 1], budget=1)
    (answer,) = milp.solve(problem, decisions(problem, [[]]), solver)
    assert (answer.upper, answer.fewest_errors, answer.notes) == (0, 2, ())


@pytest.mark.parametrize("presolve", [True, False])
def test_a_solver_that_stops_with_an_incumbent_gives_unknown(presolve, monkeypatch):
    # A real solve that then reports a time limit: a real limit would race with the solver.
    monkeypatch.setattr(highspy.Highs, "getModelStatus", lambda self: highspy.HighsModelStatus.kTimeLimit)
    solver = Solver(presolve=presolve)
    (answer,) = milp.solve(*with_gains([1, 2, 3], budget=1, threshold=-4), solver)
    assert (answer.verdict, answer.lower, answer.fewest_errors_status) == ("unknown", None, "unknown")
    assert "stopped" in answer.reason
    (timed,) = timed_milp.certify([[0], [1], [2]], [0, 1, 1], [[2]], budget=1, solver=solver)
    assert (timed.lower, timed.fewest_errors, timed.robust) == (None, None, None)


@each_solver
def test_the_time_limit_reaches_the_solver(solver):
    source = random.Random(0)
    limits = [(source.sample(range(400), 40), 7) for _ in range(300)]
    outcome = replace(solver, time_limit=0.05).run(Program([source.uniform(1, 2) for _ in range(400)], limits))
    assert (outcome.status, outcome.chosen) == ("stopped", [])


def test_z3_out_of_time_gives_unknown():
    X = np.random.default_rng(0).normal(size=(60, 2)).round(2)
    problem = state(X, X[:, 0] > 0, budget=20)
    (answer,) = smt.solve(problem, decisions(problem, X[:1]), time_limit=0.1)
    assert (answer.verdict, answer.reason.startswith("Z3 gave up")) == ("unknown", True)


@pytest.mark.parametrize("seed", range(10))
def test_the_solvers_equal_brute_force_on_coefficients(seed):
    problem = random_instance(seed).problem
    expected = without_evidence(brute_force.solve(problem, signs(problem)))
    assert without_evidence(smt.solve(problem, signs(problem))) == expected
    assert without_evidence(milp.solve(problem, signs(problem), Solver())) == expected


@pytest.mark.parametrize("seed", range(12))
def test_the_smt_lib_script_is_satisfiable_iff_the_decision_is_fragile(seed):
    instance = random_instance(seed)
    for question, answer in zip(
        instance.questions, brute_force.solve(instance.problem, instance.questions), strict=True
    ):
        script = smt.to_smt_lib(instance.problem, question)
        context = z3.Context()
        printed = script and z3.Z3_eval_smtlib2_string(context.ref(), script).strip()
        assert printed == {"fragile": "sat", "robust": "unsat", "unknown": None}[answer.verdict]


@each_solver
def test_the_timed_programs_equal_the_sort(solver):
    source = np.random.default_rng(0)
    X, X_new = source.normal(size=(200, 3)), source.normal(size=(3, 3))
    y = X[:, 0] + source.normal(size=200)
    expected = plain_numpy.certify(X, y, X_new, budget=10)
    found = list(timed_milp.certify(X, y, X_new, budget=10, solver=solver))
    for field in ("score", "lower", "upper", "fewest_errors", "robust"):
        assert [getattr(answer, field) for answer in found] == pytest.approx(getattr(expected, field).tolist())
    assert all(answer.build_seconds > 0 for answer in found)
