"""The ratios that the project holds itself to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from benchmarks import datasets
from benchmarks.datasets import Dataset
from benchmarks.speed import processes, solvers
from benchmarks.speed.contenders import BARE, BOX, NUMPY, DisagreementError, numpy_baseline, ours, race, require_same
from benchmarks.speed.timing import least_seconds

Record = dict[str, Any]


@dataclass(frozen=True)
class Target:
    name: str
    measured: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.measured >= self.at_least) and (
            self.at_most is None or self.measured <= self.at_most
        )


def on_real_data(real: dict[str, Dataset], results: Record) -> Iterator[Target]:
    """Adds its times to `results`, which must already have the MILP's."""
    for name, data in real.items():
        rivals = [NUMPY, BARE, "float", "interval", BOX, *(["rational"] if name != "mnist" else [])]
        results["races"].append(found := race(data, rivals))
        seconds, decisions = found["seconds"], found["decisions"]
        least = {"wisconsin": 25, "mnist": 1}.get(name)
        yield Target(f"{data.name}: NumPy ÷ auto", seconds[NUMPY] / seconds["auto"], at_least=least)
        milp = solvers.fastest(results["milp"][data.name]) * decisions / seconds["auto"]
        yield Target(f"{data.name}: fastest MILP ÷ auto", milp, at_least=20_000 if name == "wisconsin" else None)
        yield Target(f"{data.name}: auto ÷ float", seconds["auto"] / seconds["float"], at_most=1.25)
        share = 100 * found["needed_exact_arithmetic"] / decisions
        yield Target(f"{data.name}: % needing exact arithmetic", share, at_most=0.1)
        yield Target(f"{data.name}: unknown", found["verdicts"]["unknown"], at_most=0)
        if name == "wisconsin":
            yield Target(f"{data.name}: rational ÷ NumPy", seconds["rational"] / seconds[NUMPY], at_most=10)
            results["races"].append(singular := race(replace(data, name="Wisconsin, ridge 0", ridge=0), [NUMPY]))
            ratio = singular["seconds"][NUMPY] / singular["seconds"]["auto"]
            yield Target("Wisconsin, ridge 0: NumPy ÷ auto", ratio, at_least=8)


def against_numpy(data: Dataset, measured: Record) -> Target:
    """The worst of several budgets and batches. `measured` is the series at a budget of 10%."""
    races = [step for step in measured["steps"] if step["decisions"] >= 100]
    for budget in (1, len(data.X) // 100, len(data.X) // 2):
        races += [race(replace(data, budget=budget).first(count), [NUMPY]) for count in (100, 1000)]
    least, worst = min((each["seconds"][NUMPY] / each["seconds"]["auto"], place) for place, each in enumerate(races))
    where = "{decisions:,} decisions and a budget of {budget:,}".format(**races[worst])
    return Target(f"{data.name}: NumPy ÷ auto at its worst, {where}", least, at_least=1)


def on_dense_data(results: Record) -> Iterator[Target]:
    found = race(datasets.dense(26_000, 11, 10_000), [NUMPY, BARE, "float", "interval", BOX])
    results["races"].append(found)
    seconds = found["seconds"]
    yield Target("Dense random: NumPy ÷ auto", seconds[NUMPY] / seconds["auto"], at_least=8)
    yield Target("Dense random: auto ÷ bare product", seconds["auto"] / seconds[BARE], at_most=1.2)
    yield Target("Dense random: auto ÷ float", seconds["auto"] / seconds["float"], at_most=1.25)


def on_many_decisions(results: Record) -> Iterator[Target]:
    data = replace(datasets.dense(26_000, 43, 1_000_000), budget=26)
    boxed, exact = ours(data, BOX).to_frame()[:10_000], ours(data.first(10_000)).to_frame()
    if ((boxed.lower > exact.lower) | (boxed.upper < exact.upper)).any():
        raise DisagreementError("the box is narrower than the exact range")
    coefficients = np.ones(data.X.shape[1])
    seconds = least_seconds({BOX: partial(ours, data, BOX), BARE: lambda: data.decisions @ coefficients})
    results["box"] = {**data.shape(), "seconds": seconds}
    yield Target("1,000,000 × 43 decisions: box ÷ bare product", seconds[BOX] / seconds[BARE], at_most=10)


def on_many_rows(results: Record) -> Iterator[Target]:
    columns, decisions, small, large = 20, 10_000, 100_000, 1_000_000
    jobs = {}
    for rows in (small, large):
        data = datasets.dense(rows, columns, decisions)
        plain = numpy_baseline(data.first(20))
        require_same(NUMPY, ours(data.first(20)), plain.lower, plain.upper, plain.fewest_errors)
        jobs[str(rows)] = partial(ours, data)
    seconds = least_seconds(jobs)
    peak, design = processes.peak_bytes(large, columns, decisions), 8 * large * (columns + 1)
    results["many_rows"] = {"seconds": seconds, "peak_bytes": peak, "design_bytes": design}
    growth = (seconds[str(large)] / large) / (seconds[str(small)] / small)
    yield Target("Time per row and decision: 1,000,000 ÷ 100,000 rows", growth, at_most=2)
    yield Target("1,000,000 × 20 rows: peak MB", peak / 1e6, at_most=3 * design / 1e6 + 600)
