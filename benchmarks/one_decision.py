"""One decision at a time, against scikit-learn's `predict` for the same row: `python -m benchmarks.one_decision`.

The exit status is 1 if a prepared model takes more than three times as long as its pipeline to give a verdict.
"""

import sys
import time
from collections.abc import Callable, Mapping
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import verifier

TARGET = 3.0
ROWS, ASKED = 10_000, 60


def loans(rows: int, seed: int) -> tuple[pd.DataFrame, Any]:
    """Made up: eight columns of numbers, and four of five categories each."""
    random = np.random.default_rng(seed)
    numbers, codes = random.normal(size=(rows, 8)).round(3), random.integers(5, size=(rows, 4))
    columns: dict[str, Any] = {f"number{place}": column for place, column in enumerate(numbers.T)}
    columns |= {f"text{place}": np.array(list("abcde"))[column] for place, column in enumerate(codes.T)}
    return pd.DataFrame(columns), numbers[:, :3].sum(axis=1) + codes[:, 0] - 2 + random.normal(size=rows) > 0


def milliseconds(jobs: Mapping[str, Callable[[Any], object]], rows: list[Any]) -> dict[str, float]:
    """Each job's median processor time. They take turns, every row is new to each, and the first only prepares."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for row in rows:
        for name, job in jobs.items():
            start = time.process_time()
            job(row)
            times[name].append(time.process_time() - start)
    return {name: 1e3 * median(each[1:]) for name, each in times.items()}


def compare(title: str, pipeline: Any, X: Any, y: Any, new: Any) -> bool:
    own, adapted = verifier.fit(X, y, standardize=True), verifier.from_sklearn(pipeline.fit(X, y), X, y)
    errors = verifier.LabelErrors("1%")
    jobs: dict[str, Callable[[Any], object]] = {
        "predict": pipeline.predict,
        "fit, verdict": lambda row: own.certify(row, errors).verdicts,
        "from_sklearn, verdict": lambda row: adapted.certify(row, errors).verdicts,
        "fit, to_frame": lambda row: own.certify(row, errors).to_frame(),
        "from_sklearn, to_frame": lambda row: adapted.certify(row, errors).to_frame(),
    }
    found = milliseconds(jobs, [new[row : row + 1] for row in range(len(new))])
    print(title)
    for name, each in found.items():
        print(f"  {name:24}{each:6.2f} ms{each / found['predict']:6.2f} times predict")
    return all(each <= TARGET * found["predict"] for name, each in found.items() if name.endswith("verdict"))


def main() -> int:
    (X, y), (new, _) = loans(ROWS, 0), loans(ASKED + 1, 1)
    numbers, texts = list(X.columns[:8]), list(X.columns[8:])
    columns = make_column_transformer((StandardScaler(), numbers), (OneHotEncoder(sparse_output=False), texts))
    scaled = make_pipeline(StandardScaler(), RidgeClassifier())
    met = [
        compare("A frame of numbers and text", make_pipeline(columns, RidgeClassifier()), X, y, new),
        compare("A frame of numbers", scaled, X[numbers], y, new[numbers]),
        compare("An array of numbers", scaled, X[numbers].to_numpy(), y, new[numbers].to_numpy()),
    ]
    print(f"At most {TARGET:g} times predict for a verdict: {'met' if all(met) else 'MISSED'}")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
