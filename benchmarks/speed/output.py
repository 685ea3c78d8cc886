"""The results as Markdown tables and as a figure."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from benchmarks.speed.contenders import BARE, BOX, NUMPY

_COLUMNS = ("auto", "float", "interval", "rational", BOX, NUMPY, BARE)


def tables(results: dict[str, Any]) -> str:
    return "\n\n".join(_tables(results)) + "\n"


def _tables(results: dict[str, Any]) -> Iterator[str]:
    yield _table(["Measure", "Measured", "Target", ""], map(_target_row, results["targets"]))
    races = ([r["data"], _shape(r), *map(r["seconds"].get, _COLUMNS)] for r in results["races"])
    yield _table(["Seconds", "Rows × columns, decisions", *_COLUMNS], races)
    milp = (
        [
            data,
            solver,
            t["build_seconds_a_decision"],
            t["solve_seconds_a_decision"],
            f"{t['stopped']} of {t['sampled_decisions']}",
        ]
        for data, solvers in results["milp"].items()
        for solver, t in solvers.items()
    )
    yield _table(["MILP, seconds a decision", "Solver", "Build", "Solve", "Stopped"], milp)
    heading = ["Seconds, budget 10%", "Decisions", "auto", BOX, NUMPY, "MILP (extrapolated)"]
    yield _table([*heading, "Paper: exact", "Paper: box", "Paper: MILP"], _paper_rows(results))
    z3 = ([s["rows"], s["seconds"]["Z3"] if s["finished"] else "gave up", s["seconds"]["auto"]] for s in results["z3"])
    yield _table(["Rows", "Z3, seconds", "auto, seconds"], z3)
    methods = ("verifier", "brute force", "MILP")
    joint = (
        [s["question"], s["rows"], s["found"], *(s[name] or "gave up" for name in methods)] for s in results["joint"]
    )
    yield _table(["Question", "Rows", "Attained, proved", *(f"{name}, seconds" for name in methods)], joint)
    yield _table(["Cold start", "Seconds"], results["cold_starts"].items())


def _target_row(target: dict[str, Any]) -> list[Any]:
    limits = [
        f"{sign} {_cell(target[key])}" for key, sign in (("at_least", "≥"), ("at_most", "≤")) if target[key] is not None
    ]
    return [
        target["name"],
        target["measured"],
        *(limits or [""]),
        "" if not limits else "met" if target["met"] else "MISSED",
    ]


def _paper_rows(results: dict[str, Any]) -> Iterator[list[Any]]:
    for series in results["growth"]:
        for step in series["steps"] if "printed" in series else ():
            count = step["decisions"]
            printed = [series["printed"].get(method, {}).get(count) for method in ("exact", "box", "MILP")]
            ours = [step["seconds"][name] for name in ("auto", BOX, NUMPY)]
            yield [series["data"], count, *ours, series["milp_seconds_a_decision"] * count, *printed]


def _shape(race: dict[str, Any]) -> str:
    return f"{race['rows']:,} × {race['columns']}, {race['decisions']:,}"


def _table(heading: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    return "\n".join("| " + " | ".join(map(_cell, row)) + " |" for row in (heading, ["---"] * len(heading), *rows))


def _cell(value: Any) -> str:
    if isinstance(value, int | float):
        return f"{value:,.0f}" if isinstance(value, int) or value >= 100 else f"{value:.3g}"
    return "" if value is None else str(value)


def plot(results: dict[str, Any], path: Path) -> None:
    growth = results["growth"]
    figure = Figure(figsize=(11, 3.3 * (len(growth) // 3)), layout="constrained")
    for axes, series in zip(figure.subplots(len(growth) // 3, 3, squeeze=False).flat, growth, strict=True):
        sizes = [step[series["varied"]] for step in series["steps"]]
        for name in ("auto", BOX, NUMPY, BARE):
            axes.loglog(sizes, [step["seconds"][name] for step in series["steps"]], "o-", label=name, markersize=4)
        if "printed" in series:
            milp = [series["milp_seconds_a_decision"] * size for size in sizes]
            axes.loglog(sizes, milp, "--", label="fastest MILP, extrapolated")
        axes.set(title=series["data"], xlabel=series["varied"], ylabel="seconds")
        axes.grid(alpha=0.25)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    figure.savefig(path, dpi=90)
