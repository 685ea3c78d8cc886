"""`python -m benchmarks.recheck --data DIR`: robust decisions gained by verifying N labels, for five ways to pick them.

Each list is judged by `certify` at a budget of 1%, in two settings: every label turns out right; or 1% of the labels
were flipped at random beforehand, and those on the list are corrected. The baselines use NumPy and scikit-learn.
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import verifier
from benchmarks import datasets
from benchmarks.datasets import Dataset, Floats

Order = NDArray[np.intp]

COUNTS = (50, 200, 1000)
RANDOM_LISTS = 5
_BLOCK = 250


def influence_orders(data: Dataset, frame: pd.DataFrame) -> dict[str, Order]:
    """By |z| summed over all decisions; and by the gains of a flip towards changing the fragile ones."""
    X, points = (np.column_stack([np.ones(len(table)), table]) for table in (data.X, data.decisions))
    penalty = data.ridge * np.diag(np.arange(X.shape[1]) > 0)
    per_label = np.linalg.solve(X.T @ X + penalty, X.T)
    harm = np.where(frame["verdict"] == "fragile", np.sign(frame["score"]), 0)
    plain, aimed = np.zeros((2, len(X)))
    for start in range(0, len(points), _BLOCK):
        z = points[start : start + _BLOCK] @ per_label
        plain += np.abs(z).sum(axis=0)
        aimed += np.maximum(harm[start : start + _BLOCK, None] * z * data.y, 0).sum(axis=0)
    return {"influence": np.argsort(-plain, kind="stable"), "aimed influence": np.argsort(-aimed, kind="stable")}


def suspects_order(data: Dataset) -> Order:
    """Confident learning's suspects, worst first, from five-fold logistic regression. Unlikely labels follow them."""
    classes = (data.y > 0).astype(int)
    chances = cross_val_predict(LogisticRegression(max_iter=500), data.X, classes, cv=5, method="predict_proba")
    flagged = verifier.suspects(classes, chances).mask
    return np.lexsort((chances[np.arange(len(classes)), classes], ~flagged))


def compare(data: Dataset, truth: Floats, setting: str) -> Iterator[dict[str, object]]:
    model, errors = verifier.fit(data.X, data.y, ridge=data.ridge), verifier.LabelErrors(data.budget)
    before = model.certify(data.decisions, errors)
    orders = {"suspects": suspects_order(data), **influence_orders(data, before.to_frame())}
    shuffles = [np.random.default_rng(seed).permutation(len(truth)) for seed in range(RANDOM_LISTS)]

    def gained(rows: Order) -> int:
        checked = verifier.with_verified(model, dict(zip(rows.tolist(), truth[rows].tolist(), strict=True)))
        return checked.certify(data.decisions, errors).summary["robust"] - before.summary["robust"]

    for count in COUNTS:
        start = time.perf_counter()
        listed = verifier.recheck(model, data.decisions, errors, count).to_frame()["row"].to_numpy()
        seconds = time.perf_counter() - start
        yield {
            "data": data.name,
            "labels": setting,
            "fragile": before.summary["fragile"],
            "N": count,
            "recheck": gained(listed),
            "random": float(np.mean([gained(order[:count]) for order in shuffles])),
            **{name: gained(order[:count]) for name, order in orders.items()},
            "recheck s": round(seconds, 1),
        }


def with_flips(data: Dataset) -> Dataset:
    flipped = data.y.copy()
    flipped[np.random.default_rng(2023).choice(len(flipped), data.budget, replace=False)] *= -1
    return replace(data, y=flipped)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    folder = parser.parse_args().data
    rows = []
    for data in (datasets.wisconsin(folder), datasets.hmda(folder)):
        rows += [*compare(data, data.y, "all right"), *compare(with_flips(data), data.y, "1% flipped")]
    table = pd.DataFrame(rows)
    print("Robust decisions gained", table.to_string(index=False), sep="\n")
    beaten = table["recheck"] > table[["random", "suspects", "influence", "aimed influence"]].max(axis=1)
    print(f"recheck beats every baseline in {beaten.sum()} of {len(table)} rows.")


if __name__ == "__main__":
    main()
