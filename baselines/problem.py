"""The question that every exact baseline answers, stated in fractions and straight from the definitions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

import numpy as np

from baselines.linear import ZERO, SquareSystem, Vector, dot, exact, vector

Changes = Mapping[int, Fraction]  # row -> its new label


class TooLargeError(Exception):
    """The method was not run, because the instance is beyond its stated size."""


@dataclass(frozen=True)
class Cap:
    """At most `budget` of these rows may be wrong."""

    rows: frozenset[int]
    budget: int


@dataclass(frozen=True)
class Problem:
    """A ridge model, and the datasets that it might have been trained on. Build one with `state`."""

    design: tuple[Vector, ...]  # the intercept's column of ones, if any, comes first
    intercept: bool
    weights: Vector
    penalties: Vector  # the diagonal of λP
    classes: tuple[str, ...]  # none for amounts; (negative, positive) for two
    labels: Vector  # amounts; −1 and +1 for two classes; positions in `classes` for more
    alternatives: tuple[Vector, ...]  # each row's other labels; for amounts, the ends of its interval that differ
    budget: int
    caps: tuple[Cap, ...]

    @property
    def has_several_classes(self) -> bool:
        return len(self.classes) > 2

    @cached_property
    def weighted_columns(self) -> list[Vector]:
        """XᵀW."""
        return [
            tuple(weight * row[j] for weight, row in zip(self.weights, self.design, strict=True))
            for j in range(len(self.penalties))
        ]

    @cached_property
    def normal_matrix(self) -> list[Vector]:
        """A = XᵀWX + λP."""
        columns = list(zip(*self.design, strict=True))
        return [
            tuple(dot(weighted, column) + (self.penalties[i] if i == j else 0) for j, column in enumerate(columns))
            for i, weighted in enumerate(self.weighted_columns)
        ]

    @cached_property
    def system(self) -> SquareSystem:
        return SquareSystem(self.normal_matrix)

    def point(self, features: Sequence[Any]) -> Vector:
        """A decision's features as a row of the design."""
        return vector([1, *features] if self.intercept else features)

    def determines(self, point: Vector) -> bool:
        """Whether every solution of the normal equations gives `point` the same score."""
        return self.system.solve(point) is not None

    def refit(self, changes: Changes) -> list[Vector]:
        """Coefficients after `changes`: one vector, or one for each of several classes against the rest."""
        labels = [changes.get(row, label) for row, label in enumerate(self.labels)]
        targets = [labels]
        if self.has_several_classes:
            targets = [[Fraction(1 if label == c else -1) for label in labels] for c in range(len(self.classes))]
        fits = []
        for target in targets:
            fit = self.system.solve([dot(column, target) for column in self.weighted_columns])
            assert fit is not None, "the normal equations always have a solution"
            fits.append(fit)
        return fits

    def scores(self, point: Vector, changes: Changes) -> Vector:
        return tuple(dot(fit, point) for fit in self.refit(changes))

    def within_caps(self, rows: Sequence[int]) -> bool:
        return all(len(cap.rows.intersection(rows)) <= cap.budget for cap in self.caps)

    def allows(self, changes: Changes) -> bool:
        """Whether each change is a real and permitted one, and the groups' caps hold. The budget is not tested."""
        for row, new in changes.items():
            ends = (self.labels[row], *self.alternatives[row])
            permitted = new in ends if self.classes else min(ends) <= new <= max(ends)
            if not permitted or new == self.labels[row]:
                return False
        return self.within_caps(list(changes))


@dataclass(frozen=True)
class Question:
    """One score, and what counts as a change: its side of a threshold, its sign, or a move of more than epsilon."""

    point: Vector
    rule: Literal["threshold", "epsilon", "sign"]
    value: Fraction = ZERO

    def decision(self, problem: Problem, scores: Vector) -> str | None:
        if problem.has_several_classes:
            return problem.classes[scores.index(max(scores))]
        if self.rule == "epsilon":
            return None
        if self.rule == "sign":
            return "positive" if scores[0] > self.value else "negative" if scores[0] < self.value else "zero"
        return (problem.classes or ("at or below", "above"))[scores[0] > self.value]

    def is_changed(self, problem: Problem, before: Vector, after: Vector) -> bool:
        if self.rule == "epsilon":
            return abs(after[0] - before[0]) > self.value
        return self.decision(problem, after) != self.decision(problem, before)


@dataclass(frozen=True)
class Answer:
    """With several classes, `score`, `lower` and `upper` are each the least over the rivals' margins."""

    verdict: Literal["robust", "fragile", "unknown"]
    decision: str | None = None
    score: Fraction | None = None
    lower: Fraction | None = None
    upper: Fraction | None = None
    fewest_errors: int | None = None
    fewest_errors_status: Literal["exact", "never", "unknown"] = "unknown"
    witness: Changes | None = None
    reason: str | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        problem: Problem,
        question: Question,
        scores: Vector,
        lower: Fraction,
        upper: Fraction,
        witness: Changes | None,
        notes: tuple[str, ...] = (),
    ) -> "Answer":
        """The answer that follows from a range and a smallest set of changes that overturns the decision."""
        return cls(
            verdict="fragile" if witness is not None and len(witness) <= problem.budget else "robust",
            decision=question.decision(problem, scores),
            score=min(margins(scores, scores)),
            lower=lower,
            upper=upper,
            fewest_errors=None if witness is None else len(witness),
            fewest_errors_status="never" if witness is None else "exact",
            witness=witness,
            notes=notes,
        )


UNDETERMINED = Answer("unknown", reason="the data does not determine this score")


def margins(before: Vector, after: Vector) -> Vector:
    """The score itself; or with several classes, the lead in `after` of `before`'s winner over each rival."""
    if len(before) == 1:
        return after
    winner = before.index(max(before))
    return tuple(after[winner] - score for rival, score in enumerate(after) if rival != winner)


def decisions(problem: Problem, X_new: Any, *, epsilon: Any = None, threshold: Any = None) -> list[Question]:
    if epsilon is not None:
        return [Question(problem.point(row), "epsilon", exact(epsilon)) for row in X_new]
    return [Question(problem.point(row), "threshold", exact(threshold or 0)) for row in X_new]


def signs(problem: Problem) -> list[Question]:
    """One question for each coefficient, which is the score of a unit vector."""
    width = len(problem.penalties)
    return [Question(vector(i == j for j in range(width)), "sign") for i in range(width)]


def whole_budget(budget: int | str, rows: int) -> int:
    """A whole number, a percentage of `rows` rounded down, or "all"."""
    text = str(budget).strip()
    if text == "all":
        return rows
    return math.floor(Fraction(text[:-1]) * rows / 100) if text.endswith("%") else int(text)


def state(
    X: Any,
    y: Any,
    *,
    budget: int | str,
    task: str = "classification",
    ridge: Any = 1,
    intercept: bool = True,
    standardize: bool = False,
    sample_weight: Any = None,
    positive: Any = None,
    is_number: Sequence[bool] | None = None,
    where: Any = None,
    direction: str = "both",
    delta: Any = None,
    groups: Any = None,
    group_budgets: Mapping[Any, int | str] | None = None,
) -> Problem:
    """State a problem with the keywords of `verifier.fit` and `verifier.LabelErrors`. Input must be valid.

    `X` holds numbers only; `is_number` is False for its one-hot columns, which standardising leaves alone.
    """
    features = [vector(row) for row in X]
    count = len(features)
    weights = vector([1] * count if sample_weight is None else sample_weight)
    penalties = [
        exact(ridge) * (_variance(column, weights) or 1)
        if standardize and (is_number is None or is_number[j])
        else exact(ridge)
        for j, column in enumerate(zip(*features, strict=True))
    ]
    classes: tuple[str, ...] = ()
    if task == "regression":
        labels = vector(y)
        low, high = delta if isinstance(delta, tuple) else (-_each(delta, count), delta)
        shifts = zip(_each(low, count), _each(high, count), strict=True)
        others = [[label + shift for shift in pair] for label, pair in zip(labels, shifts, strict=True)]
    else:
        values = _classes(list(y), positive)
        classes = tuple(str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in values)
        codes = vector([-1, 1] if len(values) == 2 else range(len(values)))
        labels = tuple(codes[values.index(value)] for value in y)
        others = [list(codes)] * count
    eligible = [True] * count if where is None else list(where)
    permitted_signs = {"both": (-1, 1), "promote": (1,), "demote": (-1,)}[direction]
    caps = []
    for group, cap in (group_budgets or {}).items():
        members = frozenset(row for row, value in enumerate(groups) if value == group)
        caps.append(Cap(members, whole_budget(cap, len(members))))
    return Problem(
        design=tuple((Fraction(1), *row) if intercept else row for row in features),
        intercept=intercept,
        weights=weights,
        penalties=(ZERO, *penalties) if intercept else tuple(penalties),
        classes=classes,
        labels=labels,
        alternatives=tuple(
            tuple(new for new in options if may_change and (new > old) - (new < old) in permitted_signs)
            for old, options, may_change in zip(labels, others, eligible, strict=True)
        ),
        budget=whole_budget(budget, count),
        caps=tuple(caps),
    )


def _each(value: Any, count: int) -> Any:
    """One fraction a row, from a number or from one number a row."""
    return np.array(vector(value if np.ndim(value) else [value] * count), dtype=object)


def _variance(column: Sequence[Fraction], weights: Vector) -> Fraction:
    mean = dot(weights, column) / sum(weights)
    return dot(weights, [(value - mean) ** 2 for value in column]) / sum(weights)


def _classes(labels: list[Any], positive: Any) -> list[Any]:
    values = sorted(set(labels))
    if len(values) == 1:  # the conventional other class
        values = [False, True] if isinstance(values[0], bool | np.bool_) else [-1, 1] if values == [-1] else [0, 1]
    return values[::-1] if len(values) == 2 and positive == values[0] else values
