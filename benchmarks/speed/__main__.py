"""`python -m benchmarks.speed`. Exits with 1 if a target is missed, and stops if two methods disagree."""

import argparse
import json
import sys
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from typing import Any

from benchmarks import datasets
from benchmarks.speed import corners, growth, joint, output, processes, solvers, targets
from benchmarks.speed.timing import machine

_LOADERS = {"wisconsin": datasets.wisconsin, "hmda": datasets.hmda, "mnist": datasets.mnist}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of real data; without it, only random data is used")
    parser.add_argument("--out", type=Path, default=Path("benchmarks/results"), help="where the results go")
    parser.add_argument("--milp-sample", type=int, default=4, help="how many decisions each MILP solver gets")
    arguments = parser.parse_args()
    try:
        real = {name: load(arguments.data) for name, load in _LOADERS.items()} if arguments.data else {}
        arguments.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"{error}. docs/proofs/reproduction.md lists the files that --data needs.")
    if arguments.milp_sample < 1:
        parser.error(f"--milp-sample is {arguments.milp_sample}. Give 1 or more.")
    results = measure(real, arguments.milp_sample)
    (arguments.out / "speed.json").write_text(json.dumps(results, indent=1), encoding="utf-8")
    (arguments.out / "speed.md").write_text(output.tables(results), encoding="utf-8")
    output.plot(results, arguments.out / "speed.png")
    print(output.tables(results))
    return int(not all(target["met"] for target in results["targets"]))


def measure(real: dict[str, datasets.Dataset], milp_sample: int) -> dict[str, Any]:
    results: dict[str, Any] = {"schema": 1, "machine": machine(), "milp": {}, "races": [], "targets": [], "growth": []}
    for data in real.values():
        _say(f"MILP on {data.name}")
        results["milp"][data.name] = solvers.milp(data, milp_sample)
    for target in chain(
        targets.on_real_data(real, results),
        targets.on_dense_data(results),
        targets.on_many_decisions(results),
        targets.on_many_rows(results),
        corners.on_a_witness(results),
        corners.on_many_classes(results),
        corners.on_verdicts_alone(results),
        corners.on_worker_processes(results),
    ):
        _say(f"{target.name}: {target.measured:,.2f}")
        results["targets"].append(asdict(target) | {"met": target.met})
    for name, data in real.items():
        _say(f"The paper's tables on {data.name}")
        data = replace(data, budget=len(data.X) // 10)
        milp = results["milp"][f"{data.name}, budget 10%"] = solvers.milp(data, milp_sample)
        results["growth"].append(growth.in_decisions(name, data) | {"milp_seconds_a_decision": solvers.fastest(milp)})
        if name == "mnist":
            target = targets.against_numpy(real[name], results["growth"][-1])
            results["targets"].append(asdict(target) | {"met": target.met})
    _say("Growth, Z3 and cold starts")
    results["growth"] += growth.in_shape()
    return results | {"z3": solvers.z3_ladder(), "joint": joint.ladder(), "cold_starts": processes.cold_starts()}


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main())
