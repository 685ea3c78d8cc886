"""What only a fresh process can show: peak memory and cold starts."""

import os
import subprocess
import sys
import tempfile
import time

_JOB = """
import resource, sys
from benchmarks import datasets
from benchmarks.speed.contenders import ours
ours(datasets.dense(*map(int, sys.argv[1:])))
"""
_PEAK = """
# On Linux, ru_maxrss would include the parent's peak.
if sys.platform == "linux":
    print(1024 * int(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]))
else:
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def peak_bytes(rows: int, columns: int, decisions: int) -> int:
    """Of the whole process: the interpreter, the libraries and the caller's own copy of the data included."""
    return int(_python("-c", _JOB + _PEAK, rows, columns, decisions))


def cold_starts() -> dict[str, float]:
    """Seconds from starting Python to its exit."""
    small_job = ("-c", _JOB, 2000, 5, 100)
    with tempfile.TemporaryDirectory() as cache:
        compiling = _seconds(*small_job, NUMBA_CACHE_DIR=cache)
        later = min(_seconds(*small_job, NUMBA_CACHE_DIR=cache) for _ in range(3))
    return {
        "verifier --help": min(_seconds("-m", "verifier.cli", "--help") for _ in range(5)),
        "a small job, the first ever (compiles the kernels)": compiling,
        "a small job, later": later,
    }


def _seconds(*arguments: object, **environment: str) -> float:
    start = time.perf_counter()
    _python(*arguments, **environment)
    return time.perf_counter() - start


def _python(*arguments: object, **environment: str) -> str:
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, check=True, stdout=subprocess.PIPE, text=True).stdout
