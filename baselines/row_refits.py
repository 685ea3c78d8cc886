"""Datasets with rows removed and added, refitted in fractions."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, combinations, combinations_with_replacement, product
from typing import Any, NamedTuple

from baselines.linear import SquareSystem, Vector, dot, exact
from baselines.problem import Problem, Question, TooLargeError

MAX_PRODUCTS = 5_000_000
"""Of datasets × coefficients² × (coefficients + questions)."""

Cell = Fraction | str


class AddedRow(NamedTuple):
    point: Vector
    label: Fraction
    weight: Fraction


@dataclass(frozen=True)
class Dataset:
    removed: tuple[int, ...] = ()
    added: tuple[AddedRow, ...] = ()

    def __len__(self) -> int:
        return len(self.removed) + len(self.added)

    def __add__(self, other: "Dataset") -> "Dataset":
        return Dataset(self.removed + other.removed, self.added + other.added)

    def __str__(self) -> str:
        added = "; ".join(", ".join(map(str, [*row.point, row.label])) for row in self.added)
        return f"the data without rows {sorted(self.removed)}" + f" and with ({added})" * bool(added)


@dataclass(frozen=True)
class Removals:
    budget: int
    eligible: tuple[int, ...]

    def count(self) -> int:
        """Of its choices; past any limit, just a number that is past it too."""
        return sum(math.comb(len(self.eligible), size) for size in range(min(self.budget, 64) + 1))

    def choices(self) -> Iterator[Dataset]:
        sizes = range(min(self.budget, len(self.eligible)) + 1)
        return map(Dataset, chain.from_iterable(combinations(self.eligible, size) for size in sizes))


@dataclass(frozen=True)
class Values:
    """Those of one column of an added row: the listed ones or, if it `is_range`, any between the first and the last."""

    listed: tuple[Cell, ...]
    is_range: bool = False

    @classmethod
    def of(cls, setting: Mapping[str, Any], *, are_numbers: bool) -> "Values":
        """From a result's settings. Of a range, the ends and the middle are listed."""
        if "values" in setting:
            return cls(tuple(map(exact, setting["values"]) if are_numbers else setting["values"]))
        low, high = exact(setting["low"]), exact(setting["high"])
        return cls((low, (low + high) / 2, high), is_range=True)

    def __contains__(self, value: Any) -> bool:
        return self.listed[0] <= value <= self.listed[-1] if self.is_range else value in self.listed


@dataclass(frozen=True)
class Additions:
    budget: int
    columns: Sequence[Values]
    """The features, and then the label."""
    weight: Fraction
    encode: Callable[[Sequence[Cell]], Vector]
    """From the features' values to a row of the design."""

    def row(self, cells: Sequence[Any]) -> AddedRow | None:
        """None unless these features and this label are allowed."""
        is_allowed = all(cell in values for cell, values in zip(cells, self.columns, strict=True))
        return AddedRow(self.encode(cells[:-1]), cells[-1], self.weight) if is_allowed else None

    def count(self) -> int:
        rows = math.prod(len(values.listed) for values in self.columns)
        return math.comb(rows + self.budget, min(self.budget, rows, 64))

    def choices(self) -> Iterator[Dataset]:
        every = product(*(values.listed for values in self.columns)) if self.budget else ()
        rows = list(filter(None, map(self.row, every)))
        for size in range(self.budget + 1):
            yield from (Dataset((), added) for added in combinations_with_replacement(rows, size))


def datasets(problem: Problem, errors: Sequence[Removals | Additions], questions: int) -> Iterator[Dataset]:
    """The first is the data as given. Raises TooLargeError past the limit."""
    width = len(problem.penalties)
    most = MAX_PRODUCTS // (width**2 * (width + questions))
    if math.prod(each.count() for each in errors) > most:
        raise TooLargeError(f"there are over {most:,} datasets, which is the limit at this size")
    return (sum(parts, Dataset()) for parts in product(*(each.choices() for each in errors)))


class RowRefits:
    def __init__(self, problem: Problem) -> None:
        self._problem, moments = problem, [dot(column, problem.labels) for column in problem.weighted_columns]
        self._equations = [(*line, moment) for line, moment in zip(problem.normal_matrix, moments, strict=True)]

    def scores(self, dataset: Dataset, questions: Sequence[Question | None]) -> list[Fraction | None]:
        """None where the dataset does not determine one. The penalty stays as it was fitted."""
        problem, equations = self._problem, self._equations
        gone = [(problem.design[row], problem.labels[row], -problem.weights[row]) for row in dataset.removed]
        for point, label, weight in (*gone, *dataset.added):
            equations = [
                tuple(entry + weight * left * right for entry, right in zip(line, (*point, label), strict=True))
                for line, left in zip(equations, point, strict=True)
            ]
        system = SquareSystem([line[:-1] for line in equations])
        fit = system.solve([line[-1] for line in equations])
        assert fit is not None, "the normal equations always have a solution"
        is_regular = len(system.basis) == len(fit)
        return [
            dot(fit, each.point) if each and (is_regular or system.solve(each.point) is not None) else None
            for each in questions
        ]
