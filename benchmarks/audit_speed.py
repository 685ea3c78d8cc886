"""`python -m benchmarks.audit_speed`: the audit command against pandas reading and sorting the same file.

Everything runs warm, in one process, without resampling. Each time is the least of several alternating runs.
"""

import argparse
import contextlib
import io
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from verifier.cli import app

MOST_RATIO = 3
MOST_GROWTH = 15  # for ten times the work; the room above 10 is for caches and the sort's logarithm

_LABELS = np.array(["employed", "unemployed", "student", "retired", "carer", "other"])
_SOURCES = {
    "truth column": ["--label", "given", "--truth", "truth"],
    "carry forward": ["--label", "truth", "--carry-forward"],
}


def write_panel(path: Path, rows: int, times: int) -> None:
    """A shuffled monthly panel with six labels. Half the truths are redrawn over time, and 5% of the records."""
    random, shape = np.random.default_rng(0), (rows // times, times)
    drawn = random.integers(len(_LABELS), size=shape)
    latest = np.maximum.accumulate(np.arange(times) * (random.random(shape) < 0.7 / times), axis=1)
    truth = np.take_along_axis(drawn, latest, axis=1)
    given = np.where(random.random(shape) < 0.05, drawn, truth)
    months = (np.datetime64("1930-01") + np.arange(times)).astype(str)
    columns = {
        "id": np.repeat(np.arange(shape[0]), times),
        "month": np.tile(months, shape[0]),
        "given": _LABELS[given.ravel()],
        "truth": _LABELS[truth.ravel()],
    }
    pd.DataFrame(columns).sample(frac=1, random_state=0).to_csv(path, index=False)


def measure(folder: Path, rows: int, times: int, repeats: int) -> dict[str, float]:
    """Seconds for pandas, and for the whole command, from the file to JSON, under each source of truth."""
    panel, sets = folder / "panel.csv", folder / "sets.csv"
    write_panel(panel, rows, times)
    pd.DataFrame({"time": "1930-01", "label": _LABELS}).to_csv(sets, index=False)
    common = ["audit", str(panel), "--id", "id", "--time", "month", "--pi", "0.05", "--label-sets", str(sets)]

    def command(options: Sequence[str]) -> Callable[[], object]:
        def run() -> None:
            with contextlib.redirect_stdout(io.StringIO()):
                if app([*common, *options, "--resamples", "0", "--format", "json"], standalone_mode=False):
                    raise SystemExit("The audit failed.")

        return run

    jobs = {"pandas": lambda: pd.read_csv(panel).sort_values(["id", "month"])}
    runs = jobs | {name: command(options) for name, options in _SOURCES.items()}
    best = dict.fromkeys(runs, float("inf"))
    for _ in range(repeats):
        for name, run in runs.items():
            start = time.perf_counter()
            run()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.audit_speed", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="the largest panel; at least 1,000")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args(arguments)
    rows = options.rows
    shapes = [(rows // 10, 10), (rows, 10), (rows, 100), (rows, 1000)]
    with tempfile.TemporaryDirectory() as folder:
        seconds = {shape: measure(Path(folder), *shape, options.repeats) for shape in shapes}

    print("| Rows | People | Times | pandas, s |", *(f"Audit, {name}, s | Ratio |" for name in _SOURCES))
    print("|---" * (4 + 2 * len(_SOURCES)) + "|")
    for (size, times), own in seconds.items():
        cells = (f"{own[name]:.3f} | {own[name] / own['pandas']:.2f} |" for name in _SOURCES)
        print(f"| {size:,} | {size // times:,} | {times:,} | {own['pandas']:.3f} |", *cells)

    def worst(top: tuple[int, int], bottom: tuple[int, int]) -> float:
        return max(seconds[top][name] / seconds[bottom][name] for name in _SOURCES)

    ratio = max(seconds[shape][name] / seconds[shape]["pandas"] for shape in shapes[1:] for name in _SOURCES)
    checks = [
        (f"Worst ratio to pandas at {rows:,} rows", ratio, MOST_RATIO),
        ("Ten times the people", worst(shapes[1], shapes[0]), MOST_GROWTH),
        ("Ten times the time points, for the same people", worst(shapes[2], shapes[0]), MOST_GROWTH),
    ]
    print()
    for title, value, limit in checks:
        print(f"{title}: {value:.2f}× ({'within' if value <= limit else 'MISSES'} the target of {limit}×)")
    return int(any(value > limit for _, value, limit in checks))


if __name__ == "__main__":
    raise SystemExit(main())
