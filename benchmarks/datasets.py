"""The benchmarks' inputs, as float64 arrays. Real data is read from a folder that is not in the repository."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Dataset:
    """Labels are ±1. The intercept is not among the columns."""

    name: str
    X: Floats
    y: Floats
    decisions: Floats
    ridge: float
    budget: int

    @classmethod
    def of(cls, name: str, X: object, positive: object, decisions: object, ridge: float = 1) -> Dataset:
        """With a budget of 1% of the rows."""
        labels = np.where(np.asarray(positive), 1.0, -1.0)
        features, points = (np.ascontiguousarray(table, dtype=np.float64) for table in (X, decisions))
        return cls(name, features, labels, points, ridge, len(labels) // 100)

    def first(self, count: int) -> Dataset:
        """With that many decisions. If there are too few, training rows make up the rest."""
        points = self.decisions if count <= len(self.decisions) else np.vstack([self.decisions, self.X])
        return replace(self, decisions=points[:count].copy())

    def shape(self) -> dict[str, int]:
        return {
            "rows": len(self.X),
            "columns": self.X.shape[1],
            "decisions": len(self.decisions),
            "budget": self.budget,
        }


def dense(rows: int, columns: int, decisions: int) -> Dataset:
    """Standard normal features, no two rows equal; labels from a linear score plus noise of the same variance."""
    random = np.random.default_rng(0)
    X = random.standard_normal((rows, columns))
    signal = X @ random.standard_normal(columns)
    positive = signal + signal.std() * random.standard_normal(rows) > 0
    return Dataset.of("Dense random", X, positive, random.standard_normal((decisions, columns)))


def wisconsin(data: Path) -> Dataset:
    train, test = (pd.read_csv(data / "income" / f"wisconsin_{part}.csv.gz") for part in ("train", "test"))
    encoded = pd.get_dummies(pd.concat([train, test]).drop(columns=["person", "over_50k"]))
    return Dataset.of("Wisconsin", encoded[: len(train)], train.over_50k == 1, encoded[len(train) :], ridge=4.4)


def hmda(data: Path) -> Dataset:
    """The first 16,000 shuffled applications of 2017 with nine standardised features; the rest are the decisions."""
    table = pd.read_csv(data / "hmda" / "hmda_2017_balanced.csv.gz").sample(frac=1, random_state=0)
    amounts = table[["loan_amount_000s", "applicant_income_000s", "hud_median_family_income"]].to_numpy()
    codes = table[["owner_occupancy", "applicant_race_1", "applicant_sex", "co_applicant_sex"]].to_numpy()
    flags = codes == [1, 3, 2, 5]
    X = np.column_stack([np.log(amounts), table[["minority_population", "tract_to_msamd_income"]], flags])
    X = (X - X[:16_000].mean(axis=0)) / X[:16_000].std(axis=0)
    return Dataset.of("HMDA", X[:16_000], table.action_taken[:16_000] != 3, X[16_000:])


def mnist(data: Path) -> Dataset:
    train, test = (pd.read_csv(data / "mnist" / f"mnist17_{part}.csv.gz") for part in ("train", "test"))
    return Dataset.of("MNIST 1/7", train.loc[:, "p0":], train.digit == 7, test.loc[:, "p0":])
