"""Does any time or memory grow faster than its job needs? `python -m benchmarks.sweep [JOB ...] [--size SIZE]`.

Each job is a command line on made-up files. Each of its sizes is multiplied by ten in turn, and again while the run is
too short to judge. The exit status is 1 if a last step grew more than twice as fast as the job needs, or failed.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path

from benchmarks.scaling.files import Sizes
from benchmarks.scaling.jobs import JOBS, Job
from benchmarks.scaling.runs import Cost, Runner

ALLOWED = 2
LEAST = Cost(seconds=0.15, megabytes=10)
"""A smaller cost is mostly noise, and counts as this much."""
LARGEST = Sizes(rows=100_000, columns=300, decisions=40_000, budget=200, classes=300, levels=300, waves=300)

Measure = Callable[[Job, Sizes], Cost]


@dataclass(frozen=True)
class Step:
    job: Job
    size: str
    sizes: tuple[Sizes, Sizes]
    costs: tuple[Cost, Cost]

    @property
    def time(self) -> tuple[float, float]:
        """How many times it grew, and how many times the need did."""
        (before, after), (small, large) = self.costs, map(self.job.need.time, self.sizes)
        return after.seconds / max(before.seconds, LEAST.seconds), large / small

    @property
    def memory(self) -> tuple[float, float]:
        (before, after), (small, large) = self.costs, map(self.job.need.memory, self.sizes)
        return after.megabytes / max(before.megabytes, LEAST.megabytes), large / small

    @property
    def faults(self) -> list[str]:
        growths = {"TIME": self.time, "MEMORY": self.memory}
        too_fast = [name for name, (grew, needed) in growths.items() if grew > ALLOWED * needed]
        return too_fast + [cost.failure for cost in self.costs if cost.failure]

    def __str__(self) -> str:
        (before, after), (small, large) = self.costs, (getattr(sizes, self.size) for sizes in self.sizes)
        time, memory = (f"{grew:.1f}× for {needed:.1f}×" for grew, needed in (self.time, self.memory))
        return (
            f"| {self.job.name} | {small:,} to {large:,} {self.size} | {before.seconds:.2f} to {after.seconds:.2f} "
            f"| {time} | {before.megabytes:.0f} to {after.megabytes:.0f} | {memory} | {'; '.join(self.faults)} |"
        )


def sweep(job: Job, wanted: list[str], measure: Measure, enough_seconds: float) -> Iterator[Step]:
    """The last step of each size."""
    swept = [size for size in job.sizes if size in wanted]
    base = measure(job, job.base) if swept else LEAST
    for size in swept:
        sizes, costs = [job.base], [base]
        while 10 * getattr(sizes[-1], size) <= getattr(LARGEST, size):
            sizes.append(replace(sizes[-1], **{size: 10 * getattr(sizes[-1], size)}))
            costs.append(measure(job, sizes[-1]))
            if costs[-1].seconds >= enough_seconds or costs[-1].failure:
                break
        yield Step(job, size, (sizes[-2], sizes[-1]), (costs[-2], costs[-1]))


def main() -> int:
    every_size = [field.name for field in fields(Sizes)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"any of: {', '.join(JOBS)}")
    parser.add_argument("--size", action="append", choices=every_size, help="multiply only this size")
    parser.add_argument("--enough", type=float, default=0.5, help="the seconds after which a size grows no further")
    parser.add_argument("--most", type=int, default=60, help="the seconds after which a run is stopped")
    options, faults = parser.parse_args(), 0
    if unknown := set(options.jobs) - set(JOBS):
        parser.error(f"there is no job {min(unknown)}")
    print("| Job | Step | Seconds | Growth, for a need of | Megabytes | Growth, for a need of | Faults |")
    print("|---" * 7 + "|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(Path(folder), options.most)
        for name in options.jobs or JOBS:
            for step in sweep(JOBS[name], options.size or every_size, runner.measure, options.enough):
                print(step, flush=True)
                faults += bool(step.faults)
    print(f"Steps that grew more than {ALLOWED} times as fast as needed, or failed: {faults}")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
