"""The MILP as a competitor in speed: float arrays of any size, three programs a decision, and no exact recheck."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from baselines.plain_numpy import NEVER, influence, with_intercept
from baselines.programs import Outcome, Program, Solver


@dataclass(frozen=True)
class TimedAnswer:
    """A value is None where its program was stopped."""

    score: float
    lower: float | None
    upper: float | None
    fewest_errors: int | None  # NEVER if no number of errors changes the decision
    robust: bool | None
    outcomes: dict[str, Outcome]  # under "lower", "upper" and "fewest_errors"

    @property
    def build_seconds(self) -> float:
        return sum(outcome.build_seconds for outcome in self.outcomes.values())

    @property
    def solve_seconds(self) -> float:
        return sum(outcome.solve_seconds for outcome in self.outcomes.values())


def certify(
    X: ArrayLike,
    y: ArrayLike,
    X_new: ArrayLike,
    *,
    budget: int,
    solver: Solver,
    ridge: float = 1,
    intercept: bool = True,
) -> Iterator[TimedAnswer]:
    """Answer one decision at a time, for two classes; labels above 0 are the positive one.

    The times leave out the fit and z. Each program holds only the flips that move the score its way.
    """
    labels = np.where(np.asarray(y, dtype=np.float64) > 0, 1.0, -1.0)
    C = influence(X, ridge=ridge, intercept=intercept)
    for point in with_intercept(X_new, intercept):
        z = point @ C
        score, effects = float(z @ labels), -2 * labels * z
        falls, rises = -effects[effects < 0], effects[effects > 0]
        lower, upper = (solver.run(Program(g.tolist(), [(range(len(g)), budget)])) for g in (falls, rises))
        fewest = solver.run(Program((falls if score > 0 else rises).tolist(), target=abs(score)))
        count = {"optimal": max(len(fewest.chosen), 1), "infeasible": NEVER, "stopped": None}[fewest.status]
        yield TimedAnswer(
            score=score,
            lower=score - float(falls[lower.chosen].sum()) if lower.status == "optimal" else None,
            upper=score + float(rises[upper.chosen].sum()) if upper.status == "optimal" else None,
            fewest_errors=count,
            robust=None if count is None else count == NEVER or count > budget,
            outcomes={"lower": lower, "upper": upper, "fewest_errors": fewest},
        )
