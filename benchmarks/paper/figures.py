"""Figures 2 to 8. A line is the mean over the folds, and its band their middle half."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from benchmarks.paper import published
from benchmarks.paper.study import LOSSES, TARGETS, UNTARGETED, Study
from benchmarks.paper.tables import Studies, title

_PAIRS = {"race": ("Black", "White"), "gender": ("women", "men")}
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")


@dataclass(frozen=True)
class Panel:
    """`dotted` lines take the colours of the `lines` again. `table_1` names a row of that table to mark."""

    title: str
    lines: Mapping[str, pd.DataFrame]
    last_budget: float
    dotted: Mapping[str, pd.DataFrame] | None = None
    table_1: str | None = None


@dataclass(frozen=True)
class Sheet:
    number: int
    caption: str
    rows: list[list[Panel]]

    def points(self) -> pd.DataFrame:
        """What is drawn, one row for each line and budget."""
        frames = [
            _summary(rates).assign(figure=self.number, panel=panel.title, line=name)
            for row in self.rows
            for panel in row
            for name, rates in {**panel.lines, **(panel.dotted or {})}.items()
        ]
        return pd.concat(frames).rename_axis("budget_percent").reset_index()

    def figure(self) -> Figure:
        down, across = len(self.rows), len(self.rows[0])
        figure = Figure(figsize=(max(3.8 * across, 7), 3.2 * down + 0.6), layout="constrained")
        figure.suptitle(f"Figure {self.number}: {self.caption}")
        figure.supxlabel("Wrong labels, % of training rows")
        figure.supylabel("% of test decisions robust")
        for place, panel in enumerate(panel for row in self.rows for panel in row):
            axes = figure.add_subplot(down, across, place + 1)
            for style, lines in (("-", panel.lines), (":", panel.dotted or {})):
                for colour, (name, rates) in zip(_COLOURS, lines.items(), strict=False):
                    summary = _summary(rates)
                    axes.plot(summary.index, summary["mean"], style, color=colour, label=name)
                    quartiles = summary["lower_quartile"], summary["upper_quartile"]
                    axes.fill_between(summary.index, *quartiles, color=colour, alpha=0.15, linewidth=0)
            if panel.table_1:
                axes.plot(published.TABLE_1_BUDGETS, published.TABLE_1[panel.table_1], "kx", label="paper, Table 1")
            axes.set(xlim=(0, panel.last_budget), ylim=(-2, 102), title=panel.title)
            axes.grid(color="#e6e6e6")
            axes.legend(fontsize="x-small")
        return figure


def sheets(studies: Studies, states: Studies) -> Iterator[Sheet]:
    """Figure 6 needs LAR, and is left out without it."""
    yield Sheet(2, "accuracy given up for robustness", [[_tradeoff(*each) for each in studies.items()]])
    people = {name: study for name, study in studies.items() if study.data.people is not None}
    yield Sheet(3, "targeted errors", [[_targeting(*each, trait) for trait in _PAIRS] for each in people.items()])
    by_target = [[_groups_under(*each, target) for each in states.items()] for target in TARGETS]
    yield Sheet(4, "groups under targeted errors", by_target)
    yield Sheet(
        5, "the exact method and the box, two points of accuracy down", [[_methods(*s) for s in studies.items()]]
    )
    if loans := studies.get("LAR"):
        panels = [_groups_under(title("LAR", loans), loans, target) for target in TARGETS]
        yield Sheet(6, "groups under targeted errors", [panels])
    yield Sheet(7, "groups, with no targeting", _groups(states, 0, "exact", 6))
    yield Sheet(8, "groups by the box, two points of accuracy down", _groups(states, 2, "box", 3))


def _tradeoff(name: str, study: Study) -> Panel:
    lines = {f"{loss:g} points (penalty {study.ridge(loss):,g})": study.rates(loss=loss) for loss in LOSSES}
    return Panel(title(name, study), lines, 12, table_1=name)


def _targeting(name: str, study: Study, trait: str) -> Panel:
    targeted = {f"{TARGETS[group]} {group}": study.rates(target=group) for group in _PAIRS[trait]}
    return Panel(f"{title(name, study)} by {trait}", {UNTARGETED: study.rates(), **targeted}, 12, table_1=name)


def _groups_under(name: str, study: Study, target: str) -> Panel:
    pair = next(pair for pair in _PAIRS.values() if target in pair)
    targeted = {group: study.rates(target=target, group=group) for group in pair}
    untargeted = {f"{group}, {UNTARGETED}": study.rates(group=group) for group in pair}
    return Panel(f"{name}: {TARGETS[target]} {target}", targeted, 6, untargeted)


def _methods(name: str, study: Study) -> Panel:
    return Panel(title(name, study), {method: study.rates(loss=2, method=method) for method in ("exact", "box")}, 6)


def _groups(states: Studies, loss: float, method: str, last_budget: float) -> list[list[Panel]]:
    return [
        [
            Panel(f"{name} by {trait}", {g: study.rates(loss=loss, group=g, method=method) for g in pair}, last_budget)
            for name, study in states.items()
        ]
        for trait, pair in _PAIRS.items()
    ]


def _summary(rates: pd.DataFrame) -> pd.DataFrame:
    quartiles = {"lower_quartile": rates.quantile(0.25, axis=1), "upper_quartile": rates.quantile(0.75, axis=1)}
    return pd.DataFrame({"mean": rates.mean(axis=1), **quartiles})
