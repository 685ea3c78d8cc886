"""Kernel ridge against scikit-learn's fit and predict: `python -m benchmarks.kernel_ridge [--data DIR]`.

The exit status is 1 if 5,000 rows and 1,000 decisions take more than five times as long, or the scores differ.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import StandardScaler

import verifier
from benchmarks.datasets import Floats
from verifier.certificate.check import Certificate
from verifier.certificate.checker.kernel import MAX_POINTS
from verifier.numba_cache import load_all

TARGET = 5.0
ROWS, DECISIONS, CERTIFIED = 5_000, 1_000, 20


def cases(folder: Path | None) -> Iterator[tuple[str, Floats, Floats, dict[str, Any]]]:
    """A title, the training rows and then the decisions, labels of ±1, and the kernel with its penalty."""
    random = np.random.default_rng(0)
    X = random.normal(size=(ROWS + DECISIONS, 20))
    y = np.where(X[:, 0] * X[:, 1] + X[:, 2] + random.normal(size=len(X)) > 0, 1.0, -1.0)
    for kernel in ("rbf", "laplacian", "polynomial"):
        yield f"Random, 20 columns, {kernel}", X, y, {"kernel": kernel, "alpha": 1}
    yield "Random, 3 columns, rbf, penalty 0.001", X[:, :3], y, {"kernel": "rbf", "alpha": 1e-3}
    if folder is not None:
        loans = pd.read_csv(folder / "hmda/texas_train.csv.gz", nrows=len(X)).drop(columns=["application", "race"])
        y = np.where(loans.pop("approved").astype("category").cat.codes, 1.0, -1.0)
        X = StandardScaler().fit_transform(pd.get_dummies(loans))
        yield f"Texas mortgages, {X.shape[1]} columns, rbf", X, y, {"kernel": "rbf", "alpha": 1}


def compare(title: str, X: Floats, y: Floats, settings: dict[str, Any]) -> bool:
    start = time.process_time()
    predicted = KernelRidge(**settings).fit(X[:ROWS], y[:ROWS]).predict(X[ROWS:])
    middle = time.process_time()
    model = verifier.fit(X[:ROWS], y[:ROWS], model="kernel-ridge", kernel=settings["kernel"], ridge=settings["alpha"])
    frame = model.certify(X[ROWS:], verifier.LabelErrors(5)).to_frame()
    theirs, ours = middle - start, time.process_time() - middle
    difference, exact = np.abs(frame["score"] - predicted).max(), (frame["fewest_errors_status"] != "unknown").sum()
    print(
        f"| {title} | {theirs:.1f} s | {ours:.1f} s | {ours / theirs:.1f}× | {exact:,} | {difference:.0e} |", flush=True
    )
    return bool(ours <= TARGET * theirs and difference < 1e-6)


def certificate(title: str, X: Floats, y: Floats, settings: dict[str, Any]) -> None:
    """At the most rows that one takes."""
    options = {"kernel": settings["kernel"], "ridge": settings["alpha"]}
    model = verifier.fit(X[:MAX_POINTS], y[:MAX_POINTS], model="kernel-ridge", **options)
    result, start = model.certify(X[-CERTIFIED:], verifier.LabelErrors(5)), time.process_time()
    with tempfile.TemporaryDirectory() as name:
        verifier.write_certificate(result, folder := Path(name, "proof"))
        middle, size = time.process_time(), (folder / "certificate.json").stat().st_size
        last = Certificate(folder).confirm(require_all=True)[-1]
    seconds = f"written in {middle - start:.1f} s and checked in {time.process_time() - middle:.1f} s"
    print(f"{title}, {MAX_POINTS:,} rows: {size / 1e6:.1f} MB, {seconds}. {last}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public data sets")
    parser.add_argument("--certificate", action="store_true", help="time a certificate of the last case instead")
    options = parser.parse_args()
    if options.certificate:
        certificate(*list(cases(options.data))[-1])
        return 0
    verifier.fit([0, 1], [0, 1], model="kernel-ridge").certify([0], verifier.LabelErrors(1))
    load_all()
    print("| Data | scikit-learn | verifier | Ratio | Exact counts | Scores differ by |\n|---|---|---|---|---|---|")
    met = [compare(*case) for case in cases(options.data)]
    print(f"At most {TARGET:g} times scikit-learn's processor time: {'met' if all(met) else 'MISSED'}")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
