"""Two 0-1 programs, and the solvers that PuLP 3 or 4 hands them to. Nothing here is exact: recheck every answer."""

import re
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pulp

Limit = tuple[Sequence[int], int]  # at most this many of these items

# Solvers' tolerances are absolute, so that gains near 1e-9 would all count as nothing.
_LARGEST_OBJECTIVE_TERM = 1024.0
_IS_PULP_4 = hasattr(pulp, "LpSolveStats")


@dataclass(frozen=True)
class Program:
    """Choose items with positive gains: the fewest that total `target`, or with no target the largest total."""

    gains: Sequence[float]
    limits: Sequence[Limit] = ()
    target: float | None = None

    def build(self) -> tuple[Any, list[Any]]:
        """The PuLP problem, and one variable an item."""
        largest = max(self.gains)
        model = pulp.LpProblem("label_errors", pulp.LpMaximize if self.target is None else pulp.LpMinimize)
        taken = [model.add_variable(f"take_{item}", cat="Binary") for item in range(len(self.gains))]
        if self.target is None:
            model += _weighted_sum(taken, [gain / largest * _LARGEST_OBJECTIVE_TERM for gain in self.gains])
        else:
            model += pulp.lpSum(taken)
            model += _weighted_sum(taken, [gain / largest for gain in self.gains]) >= self.target / largest
        for items, cap in self.limits:
            model += pulp.lpSum(taken[item] for item in items) <= cap
        return model, taken


@dataclass(frozen=True)
class Outcome:
    status: Literal["optimal", "infeasible", "stopped"]
    chosen: list[int]  # empty unless optimal: an incumbent proves nothing about the optimum
    build_seconds: float  # everything but the solver's own run: PuLP's model, the handover and reading back
    solve_seconds: float  # by the solver's own clock


@dataclass(frozen=True)
class Solver:
    kind: Literal["HiGHS", "CBC"] = "HiGHS"
    presolve: bool = True
    time_limit: float | None = None  # seconds for each program

    @property
    def name(self) -> str:
        return self.kind if self.presolve else f"{self.kind}, no presolve"

    def run(self, program: Program) -> Outcome:
        if not program.gains:
            return Outcome("infeasible" if (program.target or 0) > 0 else "optimal", [], 0, 0)
        start = time.perf_counter()
        model, taken = program.build()
        status, solve_seconds = self.solve(model)
        # PuLP leaves the value of a variable unset if all its coefficients underflowed to 0.
        chosen = [i for i, variable in enumerate(taken) if (variable.value() or 0) > 0.5] if status == "optimal" else []
        return Outcome(status, chosen, max(time.perf_counter() - start - solve_seconds, 0), solve_seconds)

    def solve(self, model: Any) -> tuple[Literal["optimal", "infeasible", "stopped"], float]:
        """For any PuLP problem: how it ended, and the seconds by the solver's own clock."""
        start = time.perf_counter()
        returned, seconds = self._run_highs(model) if self.kind == "HiGHS" else self._run_cbc(model)
        status = _status(model, returned)
        if status == "infeasible" and self.time_limit is not None and time.perf_counter() - start > self.time_limit:
            status = "stopped"  # it may only have run out of time before it found anything
        return status, seconds

    def _run_highs(self, model: Any) -> tuple[Any, float]:
        presolve = "on" if self.presolve else "off"
        returned = model.solve(pulp.HiGHS(msg=False, gapRel=0, gapAbs=0, timeLimit=self.time_limit, presolve=presolve))
        return returned, model.solverModel.getRunTime()

    def _run_cbc(self, model: Any) -> tuple[Any, float]:
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder, "cbc.log")
            options = {"gapRel": 0, "gapAbs": 0, "timeLimit": self.time_limit, "presolve": self.presolve}
            returned = model.solve(pulp.COIN_CMD(path=_cbc_path(), msg=False, logPath=str(log), **options))
            seconds = re.findall(r"Wallclock seconds\):\s*([\d.]+)", log.read_text())
        return returned, float(seconds[-1]) if seconds else 0.0


def available_solvers(time_limit: float | None = None) -> list[Solver]:
    """HiGHS with presolve on and off, and CBC where it is installed."""
    solvers = [Solver("HiGHS", True, time_limit), Solver("HiGHS", False, time_limit)]
    return [*solvers, Solver("CBC", True, time_limit)] if _cbc_path() else solvers


def _cbc_path() -> str | None:
    """A CBC that PuLP finds by itself, or else the copy that only PuLP 3 ships."""
    shipped = getattr(getattr(pulp, "PULP_CBC_CMD", None), "pulp_cbc_path", None)
    commands = (pulp.COIN_CMD(path=path, msg=False) for path in (None, shipped))
    return next((str(command.path) for command in commands if command.available()), None)


def _weighted_sum(variables: Sequence[Any], weights: Sequence[float]) -> Any:
    expression: Any = pulp.LpAffineExpression
    terms = list(zip(variables, weights, strict=True))
    return expression.from_list(terms) if _IS_PULP_4 else expression(terms)


def _status(model: Any, returned: Any) -> Literal["optimal", "infeasible", "stopped"]:
    if _IS_PULP_4:
        is_optimal, is_infeasible = (returned.status.name == name for name in ("Optimal", "Infeasible"))
    else:  # PuLP 3 calls a time-out "Optimal" in `status`; only `sol_status` tells
        is_optimal, is_infeasible = model.sol_status == pulp.LpSolutionOptimal, returned == pulp.LpStatusInfeasible
    return "optimal" if is_optimal else "infeasible" if is_infeasible else "stopped"
