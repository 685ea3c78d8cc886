"""`python -m benchmarks.logistic_certificates --data DIR`: how much of a logistic result its certificate proves.

The cases are those of `benchmarks.logistic`. Each is certified, written, and then checked from its folder, on one
thread and in CPU seconds. The counts are the checker's. The exit status is 1 if under 90% of a case's robust verdicts
are vouched for.
"""

import argparse
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import verifier
from benchmarks import datasets
from benchmarks.logistic import CASES, Case, certify
from verifier.certificate.check import Certificate
from verifier.numba_cache import load_all

LEAST_VOUCHED = 0.9
TITLES = ("Data", "Flips", "Decisions", "Robust", "Fragile", "Brackets", "Certify", "Write", "Check", "Proofs in kB")


def report(case: Case, folder: Path, sample: int | None) -> bool:
    """Prints one line of the table, and says whether enough is vouched for."""
    data = case.load(folder)
    decisions = data.decisions if sample is None else np.random.default_rng(0).permutation(data.decisions)[:sample]
    with tempfile.TemporaryDirectory() as scratch:
        times = [time.process_time()]
        model = verifier.fit(data.X, data.y, model="logistic", ridge=data.ridge)
        result = model.certify(decisions, verifier.LabelErrors(case.flips), cutoff=case.cutoff)
        times.append(time.process_time())
        verifier.write_certificate(result, scratch)
        times.append(time.process_time())
        findings = [line for line in Certificate(Path(scratch)).confirm() if line.startswith("  id ")]
        times.append(time.process_time())
        size = Path(scratch, "certificate.json").stat().st_size
    vouched = Counter(verdict for line in findings for verdict in re.findall(r"^  id '\d+': (\w+):", line))
    brackets, called = sum("NOT VOUCHED FOR" not in line for line in findings), result.summary
    met = vouched["robust"] >= LEAST_VOUCHED * called["robust"]
    cells = [data.name, str(case.flips), f"{len(decisions):,}" + " at random" * (sample is not None)]
    cells += [share(vouched["robust"], called["robust"]) + ", missed" * (not met)]
    cells += [share(vouched["fragile"], called["fragile"]), share(brackets, len(findings))]
    cells += [*(f"{seconds:.1f}" for seconds in np.diff(times)), f"{size / 1000:,.0f}"]
    print(f"| {' | '.join(cells)} |", flush=True)
    return bool(met)


def share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of real data")
    parser.add_argument("--sample", type=int, metavar="N", help="certify only N random decisions of each table")
    parser.add_argument("--only", nargs="+", choices=list(CASES), default=list(CASES))
    options = parser.parse_args()
    print(f"| {' | '.join(TITLES)} |\n{'|---' * len(TITLES)}|")
    with threadpool_limits(1):
        certify(datasets.dense(200, 2, 2), 3, 0.5)
        load_all()
        met = [report(case, options.data, options.sample) for name, case in CASES.items() if name in options.only]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
