"""`together` and `parity` against the brute force and the MILP, on ever larger tables. It also runs by itself."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from baselines import engine, joint, joint_milp
from baselines.instances import Instance
from baselines.joint_crosscheck import case_of_instance, judge, signed
from baselines.problem import TooLargeError
from baselines.programs import Solver
from benchmarks import datasets
from benchmarks.speed.contenders import DisagreementError
from verifier import LabelErrors

_SECONDS = 10  # for each of the MILP's programs
_SIZES = (20, 2), (40, 3), (200, 6), (1000, 20)  # rows and budget


def ladder() -> list[dict[str, Any]]:
    """Three columns, and as many decisions as rows. A method that gives up has no time, and is not tried again."""
    steps, given_up = [], set()
    for rows, budget in _SIZES:
        data = datasets.dense(rows, 3, rows)
        X, points = data.X.round(2).tolist(), data.decisions.round(2).tolist()
        instance = Instance(X, data.y.tolist(), points, {"ridge": 1}, {"budget": budget})
        groups = [[place % 2 == side for place in range(rows)] for side in (0, 1)]
        case = case_of_instance(f"{rows} rows", instance, groups, joint.JointJob.limit)
        assert case is not None
        assert case.parity is not None
        model, errors = engine.fit(instance), LabelErrors(budget)
        ours: dict[str, tuple[Callable[[], Any], str]] = {
            "together": (partial(model.together, points, errors), f"{case.together.attained}, {case.together.upper}"),
            "parity": (
                partial(model.parity, points, groups[0], groups[1], errors),
                f"{case.parity.attained_lower:.3f}, {case.parity.lower:.3f}",
            ),
        }
        for question, (ask, found) in ours.items():
            step = {"question": question, "rows": rows, "found": found, "verifier": _timed(ask)[1]}
            milp = partial(getattr(joint_milp, question), solver=Solver(time_limit=_SECONDS))
            for name, solve in (("brute force", getattr(joint, question)), ("MILP", milp)):
                answer, step[name] = (None, None) if (question, name) in given_up else _timed(partial(solve, case.job))
                if answer is None:
                    given_up.add((question, name))
                elif (verdict := judge(case.figures(question), signed(answer), may_err=name == "MILP"))[0] == "differ":
                    raise DisagreementError(f"{name} on {rows} rows: {verdict[1]}")
            steps.append(step)
    return steps


def _timed(work: Callable[[], Any]) -> tuple[Any, float | None]:
    start = time.process_time()
    try:
        return work(), time.process_time() - start
    except (TooLargeError, joint_milp.StoppedError):
        return None, None


if __name__ == "__main__":
    print(pd.DataFrame(ladder()).to_string(index=False, na_rep="gave up", float_format="{:.2g}".format))
