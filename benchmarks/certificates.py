"""`python -m benchmarks.certificates CHECKOUT --data DIR`: size and speed of certificates, beside another commit.

Each job runs in a process of its own, on one thread and warm, and is timed in CPU seconds. This checkout writes and
checks all decisions. The other is timed on two small samples of the distinct decisions, and its times for all of them
are extrapolated along that line. "Tables" is pandas writing the certificate's two tables as CSV.
"""

import argparse
import json
import os
import pickle
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import verifier
from benchmarks import datasets

HERE = Path(__file__).parents[1]
SAMPLES = (2, 22)
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")

Job = dict[str, Any]  # X, y, the decisions `new`, and a `ridge` or a fitted `pipeline`
Figures = dict[str, float]


def real_jobs(data: Path) -> Iterator[tuple[str, Job]]:
    train, test = (
        pd.read_csv(data / "income" / f"wisconsin_{part}.csv.gz", index_col="person") for part in ("train", "test")
    )
    yield "Wisconsin", {"y": train.pop("over_50k"), "X": train, "new": test[train.columns], "ridge": 4.4}
    hmda = datasets.hmda(data)
    yield "HMDA", {"X": hmda.X, "y": hmda.y, "new": hmda.decisions, "ridge": 1}
    loans = pd.read_csv(data / "lending" / "lending_club.csv.gz", index_col="loan").drop(columns="addr_state")
    y, split = loans.pop("bad"), len(loans) * 3 // 4
    numbers = (StandardScaler(), make_column_selector(dtype_include="number"))
    prepare = make_column_transformer(numbers, remainder=OneHotEncoder(handle_unknown="ignore"), sparse_threshold=0)
    pipeline = make_pipeline(prepare, RidgeClassifier()).fit(loans[:split], y[:split])
    yield "Lending Club", {"X": loans[:split], "y": y[:split], "new": loans[split:], "pipeline": pipeline}


def ten_classes(columns: int, decisions: int) -> Job:
    random = np.random.default_rng(0)
    X, new = random.standard_normal((5000, columns)), random.standard_normal((decisions, columns))
    scores = X @ random.standard_normal((columns, 10))
    return {
        "X": X,
        "y": (scores + scores.std() * random.standard_normal(scores.shape)).argmax(axis=1),
        "new": new,
        "ridge": 1,
    }


def seconds(work: Callable[[], object], runs: int) -> float:
    """The least of so many runs."""
    found = []
    for _ in range(runs):
        start = time.process_time()
        work()
        found.append(time.process_time() - start)
    return min(found)


def measure(job: Job, folder: Path, runs: int) -> Figures:
    """With whichever verifier this process imported."""

    def certify() -> verifier.Result:
        if "pipeline" in job:
            model = verifier.from_sklearn(job["pipeline"], job["X"], job["y"])
        else:
            model = verifier.fit(job["X"], job["y"], ridge=job["ridge"])
        return model.certify(job["new"], verifier.LabelErrors("1%"))

    result = certify()
    found = {
        "certify": seconds(certify, runs),
        "write": seconds(lambda: verifier.write_certificate(result, folder), runs),
    }
    tables = [pd.read_csv(folder / name) for name in ("train.csv", "decisions.csv")]
    found["tables"] = seconds(lambda: [table.to_csv(folder.with_suffix(".csv"), index=False) for table in tables], runs)
    subprocess.run([sys.executable, "-I", "-S", folder / "check.py", folder], check=True, stdout=subprocess.DEVNULL)
    found["check"] = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    once = json.loads((folder / "certificate.json").read_bytes()).get("evidence", {})
    found["once"] = len(json.dumps(once))
    found["bytes"] = (folder / "certificate.json").stat().st_size - found["once"]
    return found


def run(checkout: Path, job: Job, runs: int = 1) -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        environment = {**os.environ, **ONE_THREAD, "PYTHONPATH": str(checkout.resolve())}
        command = [sys.executable, "-P", __file__, "--worker", str(Path(scratch, "certificate")), str(runs)]
        done = subprocess.run(command, input=pickle.dumps(job), stdout=subprocess.PIPE, env=environment, check=True)
    return dict(json.loads(done.stdout))


def extrapolated(checkout: Path, job: Job) -> Figures:
    distinct = np.flatnonzero(~pd.DataFrame(job["new"]).duplicated())
    few, more = (run(checkout, {**job, "new": job["new"].take(distinct[:count], axis=0)}) for count in SAMPLES)
    share = (len(distinct) - SAMPLES[0]) / (SAMPLES[1] - SAMPLES[0])
    return {name: few[name] + share * (more[name] - few[name]) for name in few}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="the folder of the commit to compare with")
    parser.add_argument("--data", type=Path, help="the folder of real data; without it, only the ten classes run")
    options = parser.parse_args()
    for name, job in real_jobs(options.data) if options.data else ():
        ours, theirs, count = run(HERE, job, runs=3), extrapolated(options.checkout, job), len(job["new"])
        print(
            f"{name}, {count:,} decisions: certify {ours['certify']:.2f} s, tables {ours['tables']:.2f} s, "
            f"write {ours['write']:.2f} s, check {ours['check']:.1f} s, {ours['bytes'] / count:.0f} bytes a decision "
            f"and {ours['once']:,.0f} once\n  the other, extrapolated: write {theirs['write']:.1f} s, "
            f"check {theirs['check']:.1f} s, {theirs['bytes'] / count:,.0f} bytes a decision",
            flush=True,
        )
    for who, checkout, columns, count in ("This", HERE, 256, 100), ("The other", options.checkout, 128, 1):
        found = run(checkout, ten_classes(columns, count))
        times = f"write {found['write']:.1f} s, check {found['check']:.1f} s"
        print(f"{who} checkout, ten classes, {count} on 5,000 x {columns}: {times}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--worker"]:
        print(json.dumps(measure(pickle.load(sys.stdin.buffer), Path(sys.argv[2]), int(sys.argv[3]))))
    else:
        main()
