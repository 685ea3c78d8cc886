"""The processor time and peak memory of one command, in a fork of a process that has loaded all it needs."""

import gc
import io
import os
import resource
import shlex
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.scaling.files import Sizes
from benchmarks.scaling.jobs import JOBS, Job
from verifier.cli import app
from verifier.numba_cache import load_all

_PER_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    failure: str | None = None


class Runner:
    def __init__(self, folder: Path, most_seconds: int) -> None:
        self._folder, self._most_seconds, self._warm = folder, most_seconds, set[str]()
        with chdir(self._files(JOBS["certify"], tiny := Sizes(rows=20, decisions=1))):
            run(JOBS["certify"].command, tiny)
            gc.freeze()
            tries = [self._forked(lambda: run(JOBS["certify"].command, tiny)) for _ in range(3)]
        self._idle = min(tries, key=lambda cost: cost.seconds)

    def measure(self, job: Job, sizes: Sizes) -> Cost:
        """Less the cost of the smallest job, which would hide the growth."""
        if job.name not in self._warm:
            self._warm.add(job.name)
            with chdir(self._files(job, tiny := replace(job.base, rows=200, decisions=4))):
                for command in (*job.before, job.command):
                    run(command, tiny)
            load_all()
            gc.freeze()  # a collection in the fork would copy every page
        with chdir(self._files(job, sizes)):
            for command in job.before:
                if (cost := self._forked(lambda: run(command, sizes))).failure:  # noqa: B023
                    return cost
            cost, idle = self._forked(lambda: run(job.command, sizes)), self._idle
        return Cost(max(cost.seconds - idle.seconds, 0), max(cost.megabytes - idle.megabytes, 0), cost.failure)

    def _files(self, job: Job, sizes: Sizes) -> Path:
        """Jobs share them. They are written in a fork, so that no freed memory is left to hide a peak."""
        folder = self._folder / "-".join(map(str, [job.write.__name__, *asdict(sizes).values()]))
        if not folder.exists():
            folder.mkdir()
            self._forked(lambda: job.write(folder, sizes))
        return folder

    def _forked(self, work: Callable[[], object]) -> Cost:
        start, failure = self._folder / "start", self._folder / "failure"
        if not (child := os.fork()):
            try:
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                resource.setrlimit(resource.RLIMIT_CPU, (self._most_seconds, self._most_seconds + 1))
                start.write_text(str(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss))
                failure.write_text("killed")
                work()
                failure.write_text("")
            except Exception as error:
                failure.write_text(traceback.format_exception_only(error)[-1].strip())
            finally:
                os._exit(0)
        _, status, usage = os.wait4(child, 0)
        was_stopped = os.waitstatus_to_exitcode(status) == -signal.SIGXCPU
        megabytes = (usage.ru_maxrss - int(start.read_text())) / _PER_MEGABYTE
        return Cost(
            usage.ru_utime + usage.ru_stime, megabytes, "stopped" if was_stopped else failure.read_text() or None
        )


def run(command: str, sizes: Sizes) -> None:
    """On one BLAS thread, since waiting threads count as processor time. Raises unless the exit status is 0."""
    said = io.StringIO()
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), redirect_stderr(said), threadpool_limits(1):
        status = app(shlex.split(command.format(**asdict(sizes))), standalone_mode=False)
    if status:
        raise RuntimeError(f"exit status {status}: {said.getvalue().strip()[-200:]}")
