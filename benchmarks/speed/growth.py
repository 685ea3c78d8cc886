"""How time grows with decisions, rows, columns and budget."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from benchmarks import datasets
from benchmarks.datasets import Dataset
from benchmarks.speed.contenders import BARE, BOX, NUMPY, race

Series = dict[str, Any]

# Seconds in Tables 4 and 5 of "The Dataset Multiplicity Problem", on its authors' machine and data.
PRINTED = {
    "wisconsin": {
        "exact": {100: 2.5, 1000: 37.2, 10_000: 383.5},
        "box": {100: 4.4, 1000: 6.8, 10_000: 30.7},
        "MILP": {10: 49.1, 100: 498.8},
    },
    "hmda": {
        "exact": {100: 7.5, 1000: 73.5, 10_000: 730.2},
        "box": {100: 1.8, 1000: 2.6, 10_000: 10.6},
        "MILP": {10: 58.1, 100: 616.6},
    },
    "mnist": {"exact": {100: 4.1, 1000: 24.8, 10_000: 448.5}, "box": {100: 3.8, 1000: 6.0, 10_000: 24.3}},
}


def in_decisions(name: str, data: Dataset) -> Series:
    """The sizes of the paper's tables."""
    series = _series(data.name, "decisions", (data.first(count) for count in (10, 100, 1000, 10_000)))
    return series | {"printed": PRINTED[name]}


def in_shape() -> list[Series]:
    base = datasets.dense(26_000, 11, 1000)
    return [
        _series("Dense random", "rows", (datasets.dense(rows, 11, 1000) for rows in (2000, 8000, 32_000, 128_000))),
        _series("Dense random", "columns", (datasets.dense(26_000, width, 1000) for width in (4, 16, 64, 256))),
        _series("Dense random", "budget", (replace(base, budget=budget) for budget in (1, 26, 260, 2600, 26_000))),
    ]


def _series(title: str, varied: str, steps: Iterable[Dataset]) -> Series:
    return {"data": title, "varied": varied, "steps": [race(data, [NUMPY, BARE, BOX]) for data in steps]}
