"""Small kernel ridge problems over the whole label error model, answered by refitting every dataset in fractions."""

from collections import Counter
from fractions import Fraction
from functools import cached_property
from itertools import product

import numpy as np

import verifier
from verifier.api.model import fitted_of
from verifier.core.arithmetic.numbers import Numbers
from verifier.core.queries import Queries

KERNELS = [
    {"kernel": "rbf", "gamma": 0.3},
    {"kernel": "laplacian"},
    {"kernel": "polynomial", "degree": 2, "gamma": 0.5, "coef0": 1},
    {"kernel": "polynomial", "degree": 1, "gamma": 1, "coef0": 0},
]


def fractions(values):
    return np.vectorize(Fraction, otypes=[object])(values)


def inverse(matrix):
    """By Gauss and Jordan, for a matrix whose leading minors are not 0."""
    size = len(matrix)
    rows = np.hstack([matrix, fractions(np.eye(size))])
    for place in range(size):
        rows[place] /= rows[place, place]
        for other in set(range(size)) - {place}:
            rows[other] -= rows[other, place] * rows[place]
    return rows[:, size:]


def kernel_values(model, rows, X):
    """The model's own values between these rows and the training rows X, or 0 with a row that has no weight."""
    fit = fitted_of(model).fit
    values = fit.values(Queries(Numbers(np.array(rows, dtype=float)), None))
    places = {tuple(cells): place for place, cells in enumerate(fit.points.cells.tolist())}
    return np.column_stack([values[:, places[key]] if key in places else 0 * values[:, 0] for key in map(tuple, X)])


class Instance:
    """Few different values, so that rows repeat and gains tie."""

    def __init__(self, seed, rows=5):
        self.random = random = np.random.default_rng(seed)
        self.X, self.points = random.integers(-2, 3, (rows, 2)) / 2, random.integers(-2, 3, (4, 2)) / 2
        self.X[-1] = self.X[random.integers(rows)]
        self.classes = [2, 0, 3, 0, 2][seed % 5]
        self.y = random.permutation(rows) % self.classes if self.classes else random.integers(-3, 4, rows) / 2
        self.weights = random.choice([0, 0.1, 1, 2], rows) if random.random() < 0.5 else np.ones(rows)
        self.weights[0] = 1
        self.ridge = Fraction(random.choice(["1/3", "1", "1/100"]))
        self.options = {
            "model": "kernel-ridge",
            "task": "classification" if self.classes else "regression",
            "ridge": self.ridge,
            "sample_weight": self.weights,
            "standardize": bool(random.random() < 0.3),
            **KERNELS[random.integers(len(KERNELS))],
        }
        self.model = verifier.fit(self.X, self.y, **self.options)
        self.budget, self.eligible = int(random.integers(4)), random.random(rows) < 0.85
        self.direction = "both" if self.classes > 2 else random.choice(["both", "both", "promote", "demote"]).item()
        self.groups, self.caps = np.arange(rows) % 2, {0: int(random.integers(2))} if random.random() < 0.4 else {}
        self.delta = None if self.classes else (-random.integers(3, size=rows) / 2, random.integers(3, size=rows) / 2)
        groups = {"groups": self.groups, "group_budgets": self.caps} if self.caps else {}
        self.errors = verifier.LabelErrors(
            self.budget, where=self.eligible, direction=self.direction, delta=self.delta, **groups
        )
        self.rule = self._rule()

    @cached_property
    def _smoother(self):
        """Scores are this times the labels: k·(W K + λI)⁻¹ W, with no row merged."""
        weights = np.array([Fraction(str(weight)) for weight in self.weights])
        own, asked = (fractions(kernel_values(self.model, rows, self.X)) for rows in (self.X, self.points))
        return asked @ inverse(weights[:, None] * own + self.ridge * fractions(np.eye(len(own)))) * weights

    def scores(self, y):
        """One column, or one for each of more than two classes."""
        if not self.classes:
            return self._smoother @ fractions(y)[:, None]
        numbers = np.arange(self.classes) if self.classes > 2 else [1]
        return self._smoother @ (2 * np.equal.outer(y, numbers) - 1).astype(object)

    def choices(self, row):
        label = self.y[row]
        others = range(self.classes) if self.classes else [label + end[row] for end in self.delta]
        wanted = {"both": (-1, 1), "promote": (1,), "demote": (-1,)}[self.direction] * int(self.eligible[row])
        return [label, *(other for other in others if np.sign(other - label) in wanted)]

    def is_allowed(self, y):
        """At some budget. An amount may be anywhere between its ends."""
        used = Counter(self.groups[y != self.y].tolist())
        inside = all(min(self.choices(row)) <= y[row] <= max(self.choices(row)) for row in range(len(y)))
        return inside and all(used[group] <= cap for group, cap in self.caps.items())

    @cached_property
    def refits(self):
        """The number of errors and the scores of every allowed dataset, at any budget."""
        datasets = map(np.array, product(*map(self.choices, range(len(self.y)))))
        return [(int((y != self.y).sum()), self.scores(y)) for y in datasets if self.is_allowed(y)]

    def _rule(self):
        """Often a limit that some dataset meets exactly."""
        if self.classes > 2:
            return {}
        given, reached = self.scores(self.y)[0, 0], self.refits[self.random.integers(len(self.refits))][1][0, 0]
        is_tie = self.random.random() < 0.5
        if self.classes or self.random.random() < 0.5:
            return {"threshold": reached if is_tie else Fraction(0)}
        return {"epsilon": abs(reached - given) if is_tie else Fraction(1, 5)}

    def decision(self, scores):
        if self.classes > 2:
            return int(np.argmax(scores))
        return int(scores[0] > self.rule["threshold"]) if "threshold" in self.rule else None

    def changes(self, scores, given):
        if "epsilon" in self.rule:
            return abs(scores[0] - given[0]) > self.rule["epsilon"]
        return self.decision(scores) != self.decision(given)

    def lead(self, scores, given):
        return (
            scores[0] if len(scores) == 1 else scores[self.decision(given)] - max(np.delete(scores, np.argmax(given)))
        )

    def truth(self, place):
        """The score, its lowest and its highest value within the budget, and the fewest errors or None."""
        given = self.scores(self.y)[place]
        reached = [self.lead(scores[place], given) for size, scores in self.refits if size <= self.budget]
        fewest = min((size for size, scores in self.refits if self.changes(scores[place], given)), default=None)
        return self.lead(given, given), min(reached), max(reached), fewest

    def certify(self, **options):
        return self.model.certify(self.points, self.errors, **self.rule, **options)
