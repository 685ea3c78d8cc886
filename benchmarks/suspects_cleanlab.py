"""`python -m benchmarks.suspects_cleanlab --data DIR`: our suspects beside cleanlab's, on crowd-checked test sets.

Needs `pip install cleanlab`. The probabilities and the crowd's votes are from Northcutt, Athalye and Mueller (2021).
Every row on which the two lists differ is traced to a rule of cleanlab's, by switching its rules on one at a time.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import verifier

Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]
Labels = NDArray[np.int64]

DATASETS = {"mnist": "MNIST", "cifar10": "CIFAR-10", "imdb": "IMDB"}
_TOLERANCE = 1e-6
_VOTES_TO_KEEP = 3


def with_cleanlabs_rules(y: Labels, probabilities: Floats) -> dict[str, Mask]:
    """The suspects after each further rule of cleanlab's `filter_by="confident_learning"`."""
    rows = np.arange(len(y))
    thresholds = np.array([probabilities[y == label, label].mean() for label in range(probabilities.shape[1])])
    confident = probabilities >= np.maximum(thresholds, 2 * _TOLERANCE) - _TOLERANCE
    counted, guess = confident.any(axis=1), np.where(confident, probabilities, -1).argmax(axis=1)
    collided = np.where(confident.sum(axis=1) > 1, probabilities.argmax(axis=1), guess)
    favoured = probabilities.copy()
    favoured[rows, y] += _TOLERANCE
    return {
        "thresholds lowered by 1e-6": counted & (guess != y),
        "any class may win a collision": counted & (collided != y),
        "a likeliest label is never flagged": counted & (collided != y) & (favoured.argmax(axis=1) != y),
    }


def by_quota(y: Labels, probabilities: Floats, quotas: NDArray[np.int64]) -> Mask:
    """cleanlab's default: for each cell of its calibrated joint, that many rows with the largest margins."""
    flagged = np.zeros(len(y), dtype=bool)
    for given, other in permutations(range(len(quotas)), 2):
        rows = np.flatnonzero(y == given)
        margins = probabilities[rows, other] - probabilities[rows, given]
        flagged[rows[np.argsort(-margins)[: quotas[given, other]]]] = True
    flagged[probabilities[np.arange(len(y)), y] + _TOLERANCE > probabilities.max(axis=1)] = False
    return flagged


def explain(ours: Mask, theirs: Mask, steps: dict[str, Mask]) -> dict[str, int]:
    """How many rows each rule changes, and how many still differ after them all."""
    counts, before = {}, ours
    for rule, after in steps.items():
        counts[rule], before = int((before != after).sum()), after
    return counts | {"unexplained": int((before != theirs).sum())}


def _seconds(jobs: Sequence[Callable[[], object]], repeats: int) -> list[float]:
    best = [float("inf")] * len(jobs)
    for _ in range(repeats):
        for index, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def _ranked(y: Labels, probabilities: Floats) -> pd.DataFrame:
    return verifier.suspects(y, probabilities).to_frame()


def compare(folder: Path, name: str, repeats: int) -> dict[str, Any]:
    from cleanlab.count import compute_confident_joint
    from cleanlab.filter import find_label_issues

    table = pd.read_csv(folder / f"{name}_test_probs.csv.gz", engine="pyarrow")
    y, probabilities = table["given_label"].to_numpy(), np.ascontiguousarray(table.filter(like="prob_"))
    above_one = int((probabilities > 1).sum())
    probabilities = np.minimum(probabilities, 1)
    votes = pd.read_csv(folder / f"{name}_test_mturk.csv.gz")
    seen = table["index"].isin(votes["index"]).to_numpy()
    confirmed = table["index"].isin(votes["index"][votes["mturk_given"] < _VOTES_TO_KEEP]).to_numpy()

    cleanlab = partial(find_label_issues, y, probabilities, n_jobs=1)
    ours, same_method, default = (
        verifier.suspects(y, probabilities).mask,
        cleanlab(filter_by="confident_learning"),
        cleanlab(),
    )
    ranked = partial(cleanlab, return_indices_ranked_by="normalized_margin")
    ours_seconds, their_seconds = _seconds(
        [partial(_ranked, y, probabilities), partial(ranked, filter_by="confident_learning")], repeats
    )

    def found(mask: Mask) -> str:
        return f"{mask.sum():,}, {(mask & seen).sum():,}, {(mask & confirmed).sum():,}"

    # cleanlab's default is another method: it takes as many rows as its calibrated joint estimates, by margin.
    below = (probabilities < np.array(verifier.suspects(y, probabilities).thresholds, dtype=float)).all(axis=1)
    return {
        "Rows": f"{len(y):,}",
        "Cells above 1, which cleanlab refuses: clipped for both": above_one,
        "Errors confirmed by the crowd": f"{confirmed.sum():,}",
        "verifier: flagged, seen by the crowd, confirmed": found(ours),
        "cleanlab, confident_learning: the same": found(same_method),
        "Rows that differ": int((ours != same_method).sum()),
        **{f"- {rule}": n for rule, n in explain(ours, same_method, with_cleanlabs_rules(y, probabilities)).items()},
        "cleanlab, default (prune_by_noise_rate): the same": found(default),
        "Rows that differ from the default": int((ours != default).sum()),
        "- only theirs: no class reaches its threshold": int((default & ~ours & below).sum()),
        "- only theirs: the given class is the confident one": int((default & ~ours & ~below).sum()),
        "- only ours: not within its quota of largest margins": int((ours & ~default).sum()),
        "- unexplained by quotas": int(
            (by_quota(y, probabilities, compute_confident_joint(y, probabilities)) != default).sum()
        ),
        "Confirmed errors that we miss": int((confirmed & ~ours).sum()),
        "- no class reaches its threshold": int((confirmed & ~ours & below).sum()),
        "verifier, ranked, ms": f"{1000 * ours_seconds:.1f}",
        "cleanlab, confident_learning, ranked, ms": f"{1000 * their_seconds:.1f}",
        "Our time over cleanlab's": round(ours_seconds / their_seconds, 2),
    }


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.suspects_cleanlab", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds noisy_labels/")
    parser.add_argument("--repeats", type=int, default=20)
    options = parser.parse_args(arguments)
    try:
        import cleanlab

        results = [compare(options.data / "noisy_labels", name, options.repeats) for name in DATASETS]
    except ImportError:
        parser.error("this benchmark needs cleanlab: pip install cleanlab")
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing")

    print(f"| cleanlab {cleanlab.__version__} |", *(f"{title} |" for title in DATASETS.values()))
    print("|---" * (1 + len(DATASETS)) + "|")
    for measure in results[0]:
        print(f"| {measure} |", *(f"{result[measure]} |" for result in results))
    print("\nThe crowd saw only rows that confident learning had flagged, so the confirmed counts are not a recall.")
    unexplained = any(own["- unexplained"] or own["- unexplained by quotas"] for own in results)
    slower = any(own["Our time over cleanlab's"] > 1 for own in results)
    return int(unexplained or slower)


if __name__ == "__main__":
    raise SystemExit(main())
