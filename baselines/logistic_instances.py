"""Seeded small jobs for logistic regression, rich in rare categories, outliers and classes that nearly separate."""

import math
import random
from fractions import Fraction
from typing import Any

from baselines.instances import Instance

_MOST_THAT_MAY_FLIP = {0: 40, 1: 40, 2: 10, 3: 7, 4: 6}  # by budget, so that there are at most about 60 datasets


def random_logistic_instance(seed: int) -> Instance:
    """The odd rows come first. Heavy rows that cannot flip stand for a large table, where bounds are tight."""
    source = random.Random(seed)
    pick, chance = source.choice, source.random
    rows, numbers, levels = pick([6, 10, 16, 24, 36]), pick([0, 1, 1, 2]), pick([0, 0, 2, 3])
    numbers = numbers if levels else max(numbers, 1)
    digits, scale = pick([0, 1, 2]), pick([1, 1, 1, 1000])

    def draw(level: int, spread: float = 1) -> list[Any]:
        values = [round(source.gauss(0, 1.2) * spread, digits) * scale for _ in range(numbers)]
        return [*values, *(int(level == each) for each in range(levels))]

    rare, outliers = pick([1, 2, 3]), pick([0, 0, 1, 2])
    X = [
        draw(0 if row < rare else source.randrange(1, max(2, levels)), pick([6, 40]) if 0 < row <= outliers else 1)
        for row in range(rows)
    ]
    steepness, offset = pick([0.3, 1, 1, 3, 20]), pick([0, 0, -2])
    truth = [source.gauss(0, steepness) / (scale if j < numbers else 1) for j in range(len(X[0]))]
    scores = [offset + sum(a * b for a, b in zip(row, truth, strict=True)) for row in X]
    y = [int(chance() < (1 + math.tanh(score / 2)) / 2) for score in scores]
    y[-2:] = [0, 1] if len(set(y)) == 1 or chance() < 0.5 else y[-2:]
    if collinear := numbers and chance() < 0.1:
        X = [[*row, 2 * row[0]] for row in X]
    X_new = [X[0], X[1], pick(X), *([*row, 2 * row[0]][: len(X[0])] for row in [draw(pick([0, 1]), pick([1, 5]))])]
    if collinear:
        X_new.append([*X[0][:-1], X[0][-1] + 1])
    fit: dict[str, Any] = {
        "ridge": pick([0, 0, 1, 1, 1, 10, 0.1, 1e-4, Fraction(1, 3)]),
        "intercept": chance() < 0.8,
        "standardize": chance() < 0.3,
    }
    budget = pick([0, 1, 1, 1, 2, 2, 2, 3, 3, 4])
    may_flip = {0, 1, *source.sample(range(rows), min(rows, _MOST_THAT_MAY_FLIP[budget] - 2))}
    if (weighting := chance()) < 0.5:
        may_flip = set(sorted(may_flip)[: rows // 2])
        fit["sample_weight"] = [1 if row in may_flip else pick([3, 10, 50]) for row in range(rows)]
    elif weighting < 0.7:
        fit["sample_weight"] = [1, *source.choices([0, 0.1, 0.5, 1, 3], k=rows - 1)]
    errors: dict[str, Any] = {
        "budget": budget,
        "where": [row in may_flip for row in range(rows)],
        "direction": pick(["both", "both", "both", "promote", "demote"]),
    }
    if chance() < 0.25:
        errors["groups"] = ["a", "b", *source.choices("abc", k=rows - 2)]
        errors["group_budgets"] = {"a": pick([0, 1]), "b": pick([1, 2])}
    rules: list[dict[str, Any]] = [{}, {"cutoff": 0.08}, {"cutoff": 0.7}, {"cutoff": Fraction(1, 3)}, {"threshold": -1}]
    return Instance(X, y, X_new, fit, errors, pick(rules))
