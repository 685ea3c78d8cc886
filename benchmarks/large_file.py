"""Peak memory of `verifier certify` as the decisions file grows: python -m benchmarks.large_file [--rows N]."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

TRAINING_ROWS = 1_000
_ROWS_AT_ONCE = 100_000


def write_cases(path: Path, rows: int, seed: int) -> None:
    """Random cases with ids in no order. Written in parts, since a child's peak memory starts from this process's."""
    random = np.random.default_rng(seed)
    with path.open("w", newline="") as stream:
        for start in range(0, rows, _ROWS_AT_ONCE):
            size = min(_ROWS_AT_ONCE, rows - start)
            numbers = random.normal(size=(size, 6)).round(3)
            frame = pd.DataFrame(numbers, columns=list("abcdef")).assign(
                region=random.choice(["north", "south", "east", "west"], size),
                case=[f"{number * 2654435761 % 2**32:08x}" for number in range(start, start + size)],
                approved=(numbers.sum(axis=1) + random.normal(size=size) > 0).astype(int),
            )
            frame.to_csv(stream, header=start == 0, index=False)


def measure(folder: Path, suffix: str) -> tuple[float, float]:
    """Peak megabytes and seconds of one run."""
    files = [str(folder / name) for name in ("train.csv", "new.csv")]
    options = ["--label", "approved", "--id", "case", "--budget", "1%", "--by", "region"]
    command = [sys.executable, "-m", "verifier.cli", "certify", *files, *options, "--output", f"{folder}/out{suffix}"]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
    if status:
        raise SystemExit("verifier certify failed")
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3_000_000, help="decisions in the larger file")
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_cases(folder / "train.csv", TRAINING_ROWS, seed=0)
        print(f"{'decisions':>10} {'output':>6} {'peak MB':>8} {'seconds':>8}")
        for size in (rows // 3, rows):
            write_cases(folder / "new.csv", size, seed=1)
            for suffix in (".txt", ".json"):
                megabytes, seconds = measure(folder, suffix)
                print(f"{size:>10,} {suffix:>6} {megabytes:>8.0f} {seconds:>8.1f}", flush=True)


if __name__ == "__main__":
    main()
