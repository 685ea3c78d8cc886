"""The clock, and a record of what it ran on."""

import os
import platform
import time
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_info

from verifier.parallel import THREADS

_PACKAGES = ("multiplicity-verifier", "numpy", "numba", "python-flint", "pulp", "highspy", "z3-solver")
_MOST_RUNS, _FEWEST_RUNS, _SECONDS_EACH = 9, 2, 3.0
_PAUSE = 0.15  # BLAS's threads spin for about this long after a product, and would slow whoever runs next


def least_seconds(jobs: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    """The least of several runs of each job. They take turns, so that a busy spell slows all alike."""
    runs: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(_MOST_RUNS):
        for name, job in jobs.items():
            if len(runs[name]) < _FEWEST_RUNS or sum(runs[name]) < _SECONDS_EACH:
                time.sleep(_PAUSE)
                start = time.perf_counter()
                job()
                runs[name].append(time.perf_counter() - start)
    return {name: min(seconds) for name, seconds in runs.items()}


def machine() -> dict[str, Any]:
    described = Path("/proc/cpuinfo")
    lines = described.read_text().splitlines() if described.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    libraries = [found for found in threadpool_info() if found["user_api"] == "blas"]
    return {
        "processor": models[0] if models else platform.processor(),
        "avx512": any("avx512f" in line for line in lines),
        "cores": os.cpu_count(),
        "threads": THREADS,
        "memory_gb": round(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9, 1),
        "system": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
        "blas": sorted({f"{b['internal_api']} {b['version']}, {b['num_threads']} threads" for b in libraries}),
        "versions": {name: version(name) for name in _PACKAGES},
    }
