"""What fixed effects cost: `python -m benchmarks.fixed_effects`.

The exit status is 1 if ten times the absorbed groups cost more than twenty times as much, or two spurious rows among
1,000 categories cost more than three times the fit.
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import verifier
from verifier.numba_cache import load_all

ROWS_A_GROUP, DECISIONS, MOST_GROWTH = 5, 20, 20


def seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def measure(groups: int, ridge: int, *, absorbs: bool, shown: bool = True) -> list[float]:
    """CPU seconds for the fit, and then for one slope and some decisions under wrong labels and spurious rows."""
    random, rows = np.random.default_rng(0), groups * ROWS_A_GROUP
    X = pd.DataFrame(
        {"firm": random.integers(0, groups, rows), "x": random.normal(size=rows), "z": random.normal(size=rows)}
    )
    y, start = random.normal(X["x"] + np.sin(X["firm"])), time.process_time()
    model = verifier.fit(X, y, task="regression", ridge=ridge, categorical=["firm"], absorb="firm" if absorbs else None)
    times = [time.process_time() - start]
    for errors in (verifier.LabelErrors(2, delta=1), verifier.SpuriousRows(2)):
        slope, cases = (
            partial(model.coefficients, errors, only=["x"]),
            partial(model.certify, X[:DECISIONS], errors, threshold=0),
        )
        times.append(seconds(slope) + seconds(cases))
    if shown:
        title = f"{groups:,} {'absorbed' if absorbs else 'categories'}, penalty {ridge}"
        print(f"| {title} | {rows:,} | {' | '.join(f'{each:.2f} s' for each in times)} |", flush=True)
    return times


def main() -> int:
    measure(20, 0, absorbs=True, shown=False)
    load_all()
    print("| Groups | Rows | Fit | Two wrong labels | Two spurious rows |\n|---|---|---|---|---|")
    few, many = (sum(measure(groups, 0, absorbs=True)) for groups in (5_000, 50_000))
    with_columns = [measure(1_000, ridge, absorbs=False) for ridge in (0, 1)]
    return int(many > MOST_GROWTH * few or any(spurious > 3 * fit for fit, _, spurious in with_columns))


if __name__ == "__main__":
    sys.exit(main())
