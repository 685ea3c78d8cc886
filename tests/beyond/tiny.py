"""Tiny problems given straight to the core, with every quantity of the proofs worked out in exact rationals.

With so few rows and columns most inequalities are nearly tight, so the loss of one term shows.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from random import Random

import numpy as np
from flint import fmpq, fmpq_mat

from verifier.core.arithmetic import inverse
from verifier.core.arithmetic.numbers import Numbers
from verifier.core.errors import AllowedAdditions, AllowedLabels, AllowedRemovals, AllowedShifts, Span
from verifier.core.feature import Feature
from verifier.core.ridge.beyond_labels import refits
from verifier.core.ridge.beyond_labels.float_fit import FloatFit
from verifier.core.ridge.beyond_labels.table import UncertainTable
from verifier.core.ridge.fit import RidgeFit
from verifier.core.training import Labels, TrainingSet

decimals = np.vectorize(lambda value: fmpq(*Fraction(str(value)).as_integer_ratio()), otypes=[object])
binary = np.vectorize(lambda value: fmpq(*float(value).as_integer_ratio()), otypes=[object])


def at_most(true, bound):
    """Exactly, for rationals and floats."""
    true, bound = np.broadcast_arrays(np.asarray(true, dtype=object), bound)
    return all(
        b == math.inf or t <= fmpq(*float(b).as_integer_ratio()) for t, b in zip(true.flat, bound.flat, strict=True)
    )


def inverted(matrix):
    return np.array(fmpq_mat(matrix.tolist()).inv().tolist(), dtype=object)


def use_crude_factors(monkeypatch):
    """No bound may count on an accurate factor. With a crude one, the terms for rounding become large enough to see."""
    accurate = inverse.approx_inverse_factor

    def crude(matrix):
        factor, factored = accurate(matrix)
        return factor * np.resize([0.75, 1.1, 0.9], len(factor)), factored

    for module in (inverse, refits):
        monkeypatch.setattr(module, "approx_inverse_factor", crude)


def ridge_fit(X, y, weights, ridge):
    features = [Feature(f"x{column}", None) for column in range(X.shape[1])]
    numbers = Numbers(X), Numbers(weights), Labels(Numbers(y))
    return RidgeFit(TrainingSet(features, *numbers, intercept=False, standardize=False), Fraction(ridge))


@dataclass
class Dataset:
    relabelled: np.ndarray
    noise: np.ndarray
    kept: np.ndarray
    added: np.ndarray
    """Rows with their labels."""


class Tiny:
    """`kinds` names the error models: labels, noise, removals and additions."""

    def __init__(self, seed, *kinds, rows=(1, 2, 3, 5)):
        self.random = random = Random(seed)
        self.rows, self.width = random.choice(rows), random.choice([1, 1, 2, 2, 3])
        X = np.array([[self.number() for _ in range(self.width)] for _ in range(self.rows)])
        y = np.array([self.number() for _ in range(self.rows)])
        weights, ridge = np.array([random.choice([1, 1, 0.3, 4.0]) for _ in y]), random.choice(["0.1", "1", "10"])
        self.errors = [getattr(self, f"_{kind}")() for kind in kinds]
        self.X, self.y, self.W = decimals(X), decimals(y), decimals(weights)
        self.penalty = np.eye(self.width, dtype=object) * decimals(ridge)
        self.A, self.b = (self.X.T * self.W) @ self.X + self.penalty, self.X.T @ (self.W * self.y)
        self.ridge_fit = ridge_fit(X, y, weights.astype(float), ridge)
        self.table = UncertainTable(self.ridge_fit, self.errors)
        self.fit = FloatFit.of(self.table)
        self.theta = binary(self.fit.coefficients)
        self.r = self.y - self.X @ self.theta
        mixed = np.array([[self.number() for _ in range(self.width)] for _ in range(2)])
        self.directions = np.vstack([np.eye(self.width), mixed, -np.eye(self.width), -mixed])

    def number(self):
        return round(self.random.choice([-1, 1]) * self.random.uniform(0.1, 1) * self.random.choice([1, 3, 9]), 2)

    def _steps(self, sizes):
        size = self.random.choice(sizes)
        ends = self.random.choice([(-size, size), (0.0, size), (-size, 0.0)])
        return tuple(Numbers(np.full(self.rows, end)) for end in ends)

    def _rows(self):
        eligible = self.random.sample(range(self.rows), self.random.randint(1, self.rows))
        return self.random.randint(1, 3), np.isin(np.arange(self.rows), eligible)

    def _labels(self):
        return AllowedLabels(*self._rows(), "both", self._steps([0.3, 3.0, 30.0]), np.zeros(self.rows, dtype=int), {})

    def _noise(self):
        columns = self.random.sample(range(self.width), self.random.randint(1, self.width))
        return AllowedShifts(*self._rows(), {f"x{column}": self._steps([0.01, 0.2, 1.0, 3.0]) for column in columns})

    def _removals(self):
        return AllowedRemovals(*self._rows())

    def _additions(self):
        def span():
            ends = sorted(Fraction(str(self.number())) for _ in range(2))
            return Span(ends[0], self.random.choice(ends), False)

        features = {f"x{column}": span() for column in range(self.width)}
        return AllowedAdditions(self.random.randint(1, 3), features, span(), Fraction(self.random.choice([1, 3])))

    def allowed_sets(self, errors):
        eligible = np.flatnonzero(errors.eligible).tolist()
        return [list(rows) for size in range(errors.budget + 1) for rows in combinations(eligible, size)]

    def sample(self):
        """An allowed dataset. Most use up the budgets, with each number at an end of its range."""
        random, zeros = self.random, np.full((self.rows, self.width + 1), fmpq(0))
        found = Dataset(zeros[:, -1], zeros[:, :-1], np.ones(self.rows, dtype=object), zeros[:0])

        def between(*ends):
            low, high = decimals(ends)
            return low + fmpq(random.choice([0, 0, 0, 1, 2, 3, 4, 4, 4]), 4) * (high - low)

        for errors in self.errors:
            if isinstance(errors, AllowedAdditions):
                row = [between(span.low, span.high) for span in [*errors.features.values(), errors.label]]
                found.added = np.array([row] * errors.budget * int(errors.weight), dtype=object)
                continue
            for row in max(random.choices(self.allowed_sets(errors), k=3), key=len):
                if isinstance(errors, AllowedRemovals):
                    found.kept[row] = 0
                elif isinstance(errors, AllowedLabels):
                    found.relabelled[row] = between(*(end.values[row] for end in errors.delta))
                else:
                    for name, ends in errors.deltas.items():
                        found.noise[row, int(name[1:])] = between(*(end.values[row] for end in ends))
        zeros *= found.kept[:, None]
        return found

    def equations(self, dataset):
        """[A′ b′]."""
        cells = np.vstack([np.column_stack([self.X + dataset.noise, self.y + dataset.relabelled]), dataset.added])
        weights = np.concatenate([self.W * dataset.kept, np.ones(len(dataset.added), dtype=object)])
        equations = (cells[:, :-1].T * weights) @ cells
        equations[:, :-1] += self.penalty
        return equations

    def refit(self, dataset):
        equations = self.equations(dataset)
        return inverted(equations[:, :-1]) @ equations[:, -1]

    def noise_term(self, dataset, delta, directions):
        """Of B1, for any δ."""
        new = self.theta + delta
        residuals = self.y + dataset.relabelled - (self.X + dataset.noise) @ new
        return directions @ (dataset.noise.T @ (self.W * residuals) - self.X.T @ (self.W * (dataset.noise @ new)))
