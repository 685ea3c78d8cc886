"""`python -m benchmarks.logistic --data DIR`: how tight and how fast the bounds for logistic regression are.

Tightness is the median, over the decisions, of the proved movement towards the cut-off divided by the attained one.
Time is the processor time of fitting and certifying, for each decision, as a share of one fit by scikit-learn to the
same encoded rows, both on one thread. A shared machine's speed drifts, so those fits are spread through the job, and
their time is taken out of it. The exit status is 1 if a limit is missed. An aim is reported, but cannot fail.
"""

import argparse
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import verifier
from benchmarks import datasets
from benchmarks.datasets import Dataset
from verifier.numba_cache import load_all
from verifier.parallel import Progress, single_threaded

MOST_TIME = 0.2
MOST_GROWTH = 15
GROWTH_ROWS = 10_000
BETWEEN_REFITS = 0.3  # seconds


def encoded(name: str, train: pd.DataFrame, positive: pd.Series, decisions: pd.DataFrame) -> Dataset:
    """With numbers standardised, and text one-hot."""
    table = pd.concat([train, decisions[train.columns]])
    numbers = train.select_dtypes("number")
    table[numbers.columns] = (table[numbers.columns] - numbers.mean()) / numbers.std(ddof=0)
    columns = pd.get_dummies(table)
    return Dataset.of(name, columns[: len(train)], positive, columns[len(train) :])


def wisconsin(data: Path) -> Dataset:
    return replace(datasets.wisconsin(data), ridge=1)


def lending_club(data: Path) -> Dataset:
    table = pd.read_csv(data / "lending" / "lending_club.csv.gz")
    features = table.drop(columns=["loan", "bad"])
    return encoded("Lending Club", features[:8_000], table.bad[:8_000] == 1, features[8_000:])


def texas(data: Path) -> Dataset:
    train, new = (pd.read_csv(data / "hmda" / f"texas_{part}.csv.gz") for part in ("train", "new"))
    return encoded("Texas", train.drop(columns=["application", "race", "approved"]), train.approved == 1, new)


@dataclass(frozen=True)
class Case:
    load: Callable[[Path], Dataset]
    flips: int
    cutoff: float = 0.5
    most_unknown: float = 1
    least_robust: float = 0
    is_aim: bool = False

    @property
    def wanted(self) -> str:
        share = f"{self.least_robust:.0%} robust" if self.least_robust else f"{self.most_unknown:.0%} unknown"
        return f"{'aim' if self.is_aim else 'limit'}: {share}"


CASES = {
    "hmda": Case(datasets.hmda, 160, most_unknown=0.04),
    "wisconsin-26": Case(wisconsin, 26, most_unknown=0.05),
    "wisconsin-65": Case(wisconsin, 65, most_unknown=0.22),
    "lending": Case(lending_club, 5, cutoff=0.08, most_unknown=0.18),
    "texas": Case(texas, 9, cutoff=0.7, most_unknown=0.15, is_aim=True),
    "wisconsin-261": Case(wisconsin, 261, least_robust=0.1, is_aim=True),
}


def seconds_of(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


class Refits:
    """Times a fit by scikit-learn whenever it is called, if the job has had enough time since the last."""

    def __init__(self, data: Dataset) -> None:
        self._fit = partial(LogisticRegression(C=1 / data.ridge, max_iter=1_000).fit, data.X, data.y)
        self.seconds: list[float] = []
        self.spent, self._due = 0.0, 0.0

    def __call__(self, *_: int) -> None:
        if (start := time.process_time()) >= self._due:
            self.seconds.append(min(seconds_of(self._fit), seconds_of(self._fit)))  # the first finds the caches cold
            self.spent += time.process_time() - start
            self._due = time.process_time() + BETWEEN_REFITS


def certify(data: Dataset, flips: int, cutoff: float, progress: Progress | None = None) -> tuple[pd.DataFrame, float]:
    start = time.process_time()
    model = verifier.fit(data.X, data.y, model="logistic", ridge=data.ridge)
    frame = model.certify(data.decisions, verifier.LabelErrors(flips), cutoff=cutoff, progress=progress).to_frame()
    return frame, time.process_time() - start


def tightness(frame: pd.DataFrame, cutoff: float) -> float:
    rises = frame.probability < cutoff
    proved = np.where(rises, frame.upper, frame.lower) - frame.score
    attained = np.where(rises, frame.attained_upper, frame.attained_lower) - frame.score
    return float(np.median(proved / attained))


def report(case: Case, folder: Path, sample: int | None) -> bool:
    """Prints one line of the table, and says whether its limits are met. With a sample, time is not judged."""
    data = case.load(folder)
    if sample is not None:
        data = replace(data, decisions=np.random.default_rng(0).permutation(data.decisions)[:sample])
    frame, seconds = certify(data, case.flips, case.cutoff, refits := Refits(data))
    seconds, refit = seconds - refits.spent, np.median(refits.seconds)
    robust, fragile, unknown = ((frame.verdict == verdict).mean() for verdict in ("robust", "fragile", "unknown"))
    share = seconds / len(frame) / refit
    met = unknown <= case.most_unknown and robust >= case.least_robust
    quick = sample is not None or share < MOST_TIME
    cells = [data.name, case.flips, f"{len(frame):,}", f"{tightness(frame, case.cutoff):.2f}"]
    cells += [f"{robust:.1%}", f"{fragile:.1%}", f"{unknown:.1%}", case.wanted + ("" if met else ", missed")]
    cells += [
        f"{frame.fewest_errors_lower.max() - 1}",
        f"{seconds:.1f}",
        f"{1000 * refit:.1f}",
        f"{share:.3f}" + ("" if quick else ", missed"),
    ]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
    return bool((met or case.is_aim) and quick)


def report_growth() -> bool:
    """The decisions lie far from the cut-off, so that none stays open and no interval is narrowed."""
    seconds = []
    for rows in (GROWTH_ROWS, 10 * GROWTH_ROWS):
        data = datasets.dense(rows, 20, 1_000)
        scores = LogisticRegression().fit(data.X, data.y).decision_function(data.decisions)
        frame, spent = certify(replace(data, decisions=data.decisions[np.argsort(-np.abs(scores))[:200]]), 10, 0.5)
        assert (frame.verdict == "robust").all()
        seconds.append(spent)
    growth = seconds[1] / seconds[0]
    print(f"\nTen times the rows, from {GROWTH_ROWS:,}, cost {growth:.1f} times as much. The limit is {MOST_GROWTH}.")
    return growth <= MOST_GROWTH


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of real data")
    parser.add_argument("--sample", type=int, metavar="N", help="certify only N random decisions of each table")
    parser.add_argument("--only", nargs="+", choices=[*CASES, "growth"], default=[*CASES, "growth"])
    options = parser.parse_args()
    titles = (
        "Data",
        "Flips",
        "Decisions",
        "Tightness",
        "Robust",
        "Fragile",
        "Unknown",
        "Wanted",
        "Most flips proved safe",
    )
    print(f"| {' | '.join(titles)} | Seconds | Refit, ms | Refits a decision |\n{'|---' * 12}|")
    with threadpool_limits(1), single_threaded():
        certify(datasets.dense(200, 2, 2), 3, 0.5)
        load_all()
        met = [report(case, options.data, options.sample) for name, case in CASES.items() if name in options.only]
        met += [report_growth()] if "growth" in options.only else []
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
