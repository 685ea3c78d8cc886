"""`python -m tests.planted_errors`: plant each error in a copy of the source, and confirm that the tests fail."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]

# Name: (file under verifier/, the text there, what replaces it).
ERRORS = {
    "Algorithm 2 lowers a score only by the lower end, in fractions": (
        "core/ridge/labels/ranking.py",
        "        counts = self._moves.counts\n",
        "        counts = self._moves.counts\n"
        "        candidates = candidates[(self._moves.steps.values[candidates] < 0) | (side == RISE)]\n",
    ),
    "Algorithm 2 lowers a score only by the lower end, in floats": (
        "core/ridge/labels/greedy.py",
        "return self._selector.select(solutions, self.budget, np.where(margins.applies, asked, np.inf))",
        "arguments = solutions, self.budget, np.where(margins.applies, asked, np.inf)\n"
        "        found, moves = self._selector.select(*arguments), __import__('copy').copy(self._selector._moves)\n"
        "        moves._factors = moves._factors * (moves.steps.values < 0)\n"
        "        found[:, 0] = Selector(moves).select(*arguments)[:, 0]\n"
        "        return found",
    ),
    "Ineligible rows are updated once the budget exceeds the eligible ones": (
        "core/errors.py",
        "falls, rises = (self.eligible &",
        "falls, rises = ((self.eligible | (self.budget > self.eligible.sum())) &",
    ),
    "Algorithm 3 tests the eligibility of the coefficient's number": (
        "core/ridge/labels/box.py",
        "found.movements.mid.T, weights",
        "found.movements.mid.T * np.isin(fit.basis, greedy._selector._moves._training_rows), weights",
    ),
    "A score of exactly 0 leaves a positive decision": (
        "core/rules.py",
        "[Margin(FALL, distance, True)]",
        "[Margin(FALL, distance, False)]",
    ),
    "No rounding error in sums of gains": (
        "core/ridge/labels/gain_errors.py",
        "above(sqrt_upper(count) * self.spread + count * self.underflow + summing, 4)",
        "0 * summing",
    ),
    "No rounding error in the gains' own products": (
        "core/ridge/labels/gain_errors.py",
        "error_upper + products)",
        "error_upper)",
    ),
    "No rounding error in the order of gains": (
        "core/ridge/labels/gain_errors.py",
        "above(3 * (error + ",
        "above(3 * (0 + ",
    ),
    "No rounding error in the box": ("core/ridge/labels/gain_errors.py", "above(weights, width + 4)", "0 * weights"),
    "No rounding error in the normal equations": (
        "core/arithmetic/gram.py",
        "gamma(_roundings(rows)) * left",
        "0 * left",
    ),
    "No rounding error in the residual": ("core/arithmetic/inverse.py", "initial=0.0) + hidden", "initial=0.0)"),
    "No error in a solution": ("core/arithmetic/inverse.py", "above(multiple * self._amplification)", "0.0"),
    "No error of the solution in a score": ("core/arithmetic/inverse.py", "above(first_order + second_order)", "0.0"),
}


def failing_test(copy):
    command = [sys.executable, "-m", "pytest", "-xq", "--tb=no", "tests/engine", "tests/oracle"]
    skipped = ["--ignore=tests/engine/test_cluster.py", "-k", "not without_wide_vectors"]  # slow, and beside the point
    environment = os.environ | {"HYPOTHESIS_PROFILE": "unshrunk"}
    run = subprocess.run([*command, *skipped], cwd=copy, env=environment, capture_output=True, text=True)
    failed = re.search(r"^FAILED (\S+)", run.stdout, re.MULTILINE)
    if run.returncode and not failed:
        sys.exit(run.stdout + run.stderr)
    return failed and failed[1]


def main():
    for name, (file, text, _) in ERRORS.items():
        if (ROOT / "verifier" / file).read_text(encoding="utf-8").count(text) != 1:
            sys.exit(f"{file} must have exactly one place for: {name}")
    survivors = 0
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for part in ("verifier", "baselines", "benchmarks", "proofs", "tests"):
            shutil.copytree(ROOT / part, copy / part, ignore=shutil.ignore_patterns("lean", "results", "*.pyc"))
        shutil.copy(ROOT / "pyproject.toml", copy)
        if failed := failing_test(copy):
            sys.exit(f"{failed} fails with nothing planted.")
        for name, (file, text, planted) in ERRORS.items():
            path = copy / "verifier" / file
            source = path.read_text(encoding="utf-8")
            path.write_text(source.replace(text, planted), encoding="utf-8")
            failed = failing_test(copy)
            path.write_text(source, encoding="utf-8")
            survivors += not failed
            print(f"{name}: {f'caught by {failed}' if failed else 'NOT CAUGHT'}", flush=True)
    return int(survivors > 0)


if __name__ == "__main__":
    sys.exit(main())
