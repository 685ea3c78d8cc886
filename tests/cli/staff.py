"""A small staff table, and what plain NumPy says about it."""

import numpy as np
import pandas as pd

CLASSES = "certify train.csv new.csv --label promoted --id person --features years,rating,sex"
AMOUNTS = "certify train.csv new.csv --label wage --id person --features years,rating,sex"


def staff(rows, prefix, seed):
    random = np.random.default_rng(seed)
    years, rating = random.integers(0, 30, rows), random.integers(10, 50, rows) / 10
    sex = random.choice(["female", "male"], rows)
    merit = years / 10 + rating + (sex == "male") + random.normal(0, 0.7, rows)
    return pd.DataFrame(
        {
            "person": [f"{prefix}{number}" for number in range(1, rows + 1)],
            "years": years,
            "rating": rating,
            "sex": sex,
            "branch": random.choice(["north", "south", "west"], rows),
            "hours": random.integers(1, 4, rows),
            "wage": (5 + 2 * merit).round(2),
            "promoted": np.where(merit > 5, "yes", "no"),
            "grade": np.select([merit > 5.6, merit > 4.2], ["high", "middle"], "low"),
        }
    )


TRAIN, NEW = staff(60, "t", 1), staff(24, "n", 2).drop(columns=["wage", "promoted", "grade"])
SIGNS = np.where(TRAIN["promoted"] == "yes", 1.0, -1.0)


def design(frame, *, intercept=True, levels=()):
    columns = [frame["years"], frame["rating"], frame["sex"] == "female", frame["sex"] == "male"]
    columns += [frame["hours"] == level for level in levels]
    return np.column_stack([np.ones(len(frame))] * intercept + columns).astype(float)


def influence(queries=None, *, ridge=1.0, intercept=True, standardize=False, weights=1.0, levels=()):
    """Z, such that the scores are Z @ labels."""
    X, weights = design(TRAIN, intercept=intercept, levels=levels), np.broadcast_to(weights, len(TRAIN))
    penalty = np.full(X.shape[1], ridge)
    if standardize:
        penalty[1:3] *= X[:, 1:3].var(axis=0)
    penalty[0] *= not intercept
    queries = design(NEW, intercept=intercept, levels=levels) if queries is None else queries
    return queries @ np.linalg.pinv((X.T * weights) @ X + np.diag(penalty), rcond=1e-12) @ (X.T * weights)


def ranges(Z, labels, low, high, budget):
    """Each score, and its ends if `budget` labels move by between `low` and `high`."""
    rises, falls = (-np.sort(-np.maximum(sign * Z * low, sign * Z * high))[:, :budget].sum(axis=1) for sign in (1, -1))
    return np.column_stack([Z @ labels, Z @ labels - falls, Z @ labels + rises])


def ends(document):
    return np.array([[row["score"], row["lower"], row["upper"]] for row in document["decisions"]])
