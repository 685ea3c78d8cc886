"""Tiny problems, answered in fractions by listing every dataset. Shares no code with the package."""

import random
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations, product

import numpy as np

import verifier

KINDS = ("two classes", "promote", "three classes", "group budgets", "epsilon", "threshold")


def solve(matrix, side):
    rows = [[*map(Fraction, row), Fraction(value)] for row, value in zip(matrix, side, strict=True)]
    for column in range(len(rows)):
        pivot = [entry / rows[column][column] for entry in rows[column]]
        rows = [[a - row[column] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[column] = pivot
    return [row[-1] for row in rows]


@dataclass(frozen=True)
class Case:
    X: list
    y: list
    points: list
    weights: list
    eligible: list
    budget: int
    ridge: int = 1
    direction: str = "both"
    delta: tuple | None = None
    epsilon: Fraction | None = None
    threshold: Fraction | None = None
    groups: list | None = None
    caps: dict | None = None

    @classmethod
    def drawn(cls, kind, seed, rows=7, points=6):
        draw = random.Random(f"{kind} {seed}")
        X, new = ([[draw.randint(-2, 2), draw.randint(0, 1)] for _ in range(size)] for size in (rows, points))
        classes = 3 if kind == "three classes" else 2
        y = [*range(classes), *(min(max(x + draw.randint(0, 1), 0), classes - 1) for x, _ in X[classes:])]
        weights, eligible = [draw.choice([1, 1, 2]) for _ in X], [draw.random() < 0.85 for _ in X]
        case = cls(X, y, new, weights, eligible, draw.randint(1, 2), draw.choice([1, 3]))
        if kind == "group budgets":
            return replace(
                case, budget=3, groups=["A", "B", *(draw.choice("ABC") for _ in X[2:])], caps={"A": 1, "B": 1}
            )
        if kind in ("epsilon", "threshold"):
            amounts = [2 * x + draw.randint(-1, 1) for x, _ in X]
            rule = {"epsilon": Fraction(3, 2)} if kind == "epsilon" else {"threshold": Fraction(1, 2)}
            return replace(case, y=amounts, delta=(-2, 3), **rule)
        return replace(case, direction="promote") if kind == "promote" else case

    def model(self):
        task = "classification" if self.delta is None else "regression"
        return verifier.fit(np.array(self.X), self.y, ridge=self.ridge, sample_weight=self.weights, task=task)

    def errors(self):
        limits = {"groups": self.groups, "group_budgets": self.caps, "delta": self.delta}
        return verifier.LabelErrors(self.budget, where=self.eligible, direction=self.direction, **limits)

    @property
    def rule(self):
        return {"epsilon": self.epsilon, "threshold": self.threshold}

    def certify(self, model=None, **options):
        return (model or self.model()).certify(np.array(self.points), self.errors(), **self.rule, **options)

    @cached_property
    def effects(self):
        """For each point, the weight of each label in its score."""
        design = np.array([[1, *row] for row in self.X], dtype=object)
        weighted = design * np.array(self.weights, dtype=object)[:, None]
        gram = design.T @ weighted + self.ridge * np.diag([0] + [1] * len(self.X[0]))
        return np.array([weighted @ solve(gram.tolist(), [1, *point]) for point in self.points])

    def outcomes(self, y):
        """Each point's class or side; under epsilon, its score."""
        if self.delta is not None:
            scores = self.effects @ np.array(y, dtype=object)
            return list(scores) if self.epsilon is not None else [score > self.threshold for score in scores]
        totals = [self.effects[:, np.array(y) == label].sum(axis=1) for label in range(max(self.y) + 1)]
        return [row.index(max(row)) for row in map(list, zip(*totals, strict=True))]

    @cached_property
    def actual(self):
        return self.outcomes(self.y)

    def changed(self, y):
        pairs = zip(self.outcomes(y), self.actual, strict=True)
        return np.array([new != old if self.epsilon is None else abs(new - old) > self.epsilon for new, old in pairs])

    def others(self, row):
        """What a wrong label could really be; for an amount, the ends of its interval."""
        label = self.y[row]
        options = range(max(self.y) + 1) if self.delta is None else [label + step for step in self.delta]
        wanted = {"both": label.__ne__, "promote": label.__lt__, "demote": label.__gt__}[self.direction]
        return [option for option in options if wanted(option) and self.eligible[row]]

    @property
    def pool(self):
        return [row for row in range(len(self.y)) if self.others(row)]

    def within_caps(self, rows):
        return all(sum(self.groups[row] == name for row in rows) <= cap for name, cap in (self.caps or {}).items())

    def relabellings(self, rows):
        for labels in product(*map(self.others, rows)):
            y = list(self.y)
            for row, label in zip(rows, labels, strict=True):
                y[row] = label
            yield y

    @cached_property
    def attacks(self):
        """For each allowed set of wrong rows, the points that it can change."""
        sets = (rows for size in range(self.budget + 1) for rows in combinations(self.pool, size))
        return {
            rows: np.any([*map(self.changed, self.relabellings(rows))], axis=0)
            for rows in sets
            if self.within_caps(rows)
        }

    def robust(self, verified=(), budget=None):
        most = self.budget if budget is None else budget
        possible = [hit for rows, hit in self.attacks.items() if len(rows) <= most and set(rows).isdisjoint(verified)]
        return ~np.any(possible, axis=0)
