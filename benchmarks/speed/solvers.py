"""MILP and Z3, on as many decisions as they can bear."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from baselines import engine, programs, smt, timed_milp
from baselines.instances import Instance
from benchmarks import datasets
from benchmarks.datasets import Dataset
from benchmarks.speed.contenders import DisagreementError, ours, require_same
from benchmarks.speed.timing import least_seconds

_PROGRAM_SECONDS = 20
_Z3_SECONDS = 20


def milp(data: Dataset, sample: int) -> dict[str, dict[str, Any]]:
    """Seconds a decision for each solver, from the first `sample` decisions. A stopped program counts as it ran."""
    data = data.first(sample)
    found = {}
    for solver in programs.available_solvers(_PROGRAM_SECONDS):
        answers = list(
            timed_milp.certify(data.X, data.y, data.decisions, budget=data.budget, ridge=data.ridge, solver=solver)
        )
        finished = [i for i, a in enumerate(answers) if None not in (a.lower, a.upper, a.fewest_errors)]
        if finished:
            columns = ([getattr(answers[i], name) for i in finished] for name in ("lower", "upper", "fewest_errors"))
            require_same(solver.name, ours(replace(data, decisions=data.decisions[finished])), *columns)
        found[solver.name] = {
            "sampled_decisions": sample,
            "stopped": sample - len(finished),
            "build_seconds_a_decision": sum(answer.build_seconds for answer in answers) / sample,
            "solve_seconds_a_decision": sum(answer.solve_seconds for answer in answers) / sample,
        }
    return found


def fastest(solvers: dict[str, dict[str, Any]]) -> float:
    """Seconds a decision in the quickest solver itself, with building left out."""
    return float(min(times["solve_seconds_a_decision"] for times in solvers.values()))


def z3_ladder() -> list[dict[str, Any]]:
    """One decision on ever more rows of three columns with a budget of a tenth, until Z3 gives up."""
    steps = []
    for rows in (10, 20, 40, 80, 160, 320, 640):
        data = datasets.dense(rows, 3, 1)
        X, points = data.X.round(1).tolist(), data.decisions.round(1).tolist()
        instance = Instance(X, data.y.tolist(), points, {"ridge": 1}, {"budget": rows // 10})
        start = time.perf_counter()
        (answer,) = smt.solve(instance.problem, instance.questions, time_limit=_Z3_SECONDS)
        seconds, finished = time.perf_counter() - start, answer.verdict != "unknown"
        (exact,) = engine.solve(instance)
        if finished and any(getattr(answer, n) != getattr(exact, n) for n in ("lower", "upper", "fewest_errors")):
            raise DisagreementError(f"Z3 differs from rational arithmetic on {rows} rows")
        auto = least_seconds({"auto": partial(engine.certify, instance)})["auto"]
        steps.append({"rows": rows, "finished": finished, "seconds": {"Z3": seconds, "auto": auto}})
        if not finished:
            break
    return steps
