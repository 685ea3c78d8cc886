"""Plots of a curve and of a tuning. Only Matplotlib's objects are used, so no window or global state is touched."""

import os
import textwrap
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from verifier.api.cautions import cautions_in
from verifier.core.bounds import NEVER
from verifier.exceptions import InputError
from verifier.planning.curve import Curve, Line, lines_of
from verifier.planning.tune import Tuning, trials_of
from verifier.report.planning_text import budget_noun, errors_name, loss_text
from verifier.report.wording import is_logistic
from verifier.tables.output import whole_path
from verifier.tables.settings import setting_text
from verifier.tables.text import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
_GREY = "#666666"
_PAPER_LOSSES = ("0", "0.002", "0.005", "0.01", "0.015", "0.02")
_MOST_STEPS = 1_000
# Without a date and with fixed ids, the same result gives the same file.
_METADATA: dict[str, dict[str, Any]] = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


def plot(subject: Curve | Tuning, path: str | os.PathLike[str] | None = None) -> Figure:
    """A Matplotlib figure of what `curve` or `tune` returned. With `path` it is also saved, as .png, .svg or .pdf."""
    if not isinstance(subject, Curve | Tuning):
        raise InputError(f"A {type(subject).__name__} has no plot. Give what verifier.curve or verifier.tune returned.")
    with mpl.rc_context({"svg.hashsalt": "verifier", "text.usetex": False}):
        figure = _curve_figure(subject) if isinstance(subject, Curve) else _tuning_figure(subject)
        if not subject.settings["guaranteed"]:
            figure.supxlabel("Float arithmetic: no guarantee", color=_GREY, fontsize="small")
        if cautions := cautions_in(subject.settings):
            text = "\n".join(textwrap.fill(printable(caution), 90) for caution in cautions)
            figure.suptitle(text, color=_COLOURS[1], fontsize="small", parse_math=False)
        if path is not None:
            suffix = plot_suffix(Path(path))
            with whole_path(Path(path)) as draft:
                figure.savefig(draft, format=suffix[1:], dpi=150, metadata=_METADATA[suffix])
    return figure


def plot_suffix(path: Path) -> str:
    if path.suffix.lower() not in _METADATA:
        raise InputError(f"A plot cannot be saved as {path}. Name a .png, .svg or .pdf file.")
    return path.suffix.lower()


def _curve_figure(curve: Curve) -> Figure:
    """All decisions on one panel; then, with groups, a panel for each error model."""
    names = list(curve.settings["error_models"])
    sizes = {line.group: len(line.least) for line in lines_of(curve) if line.group is not None}
    groups = [group for group in sizes if group in sorted(sizes, key=lambda name: -sizes[name])[: len(_COLOURS)]]
    count = 1 + len(names) * bool(groups)
    across, down = min(count, 2), (count + 1) // 2
    figure = Figure(figsize=(7.5 if count == 1 else 12, 4.6 * down), layout="constrained")
    panels = [figure.add_subplot(down, across, number + 1) for number in range(count)]
    overall = [line for line in lines_of(curve) if line.group is None]
    _panel(panels[0], curve, overall, [_short(errors_name(line.errors)) for line in overall], "All decisions")
    for panel, name in zip(panels[1:], names, strict=False):
        lines = [line for line in lines_of(curve) if line.errors == name and line.group in groups]
        labels = [f"{_short(line.group or '(blank)')} ({len(line.least):,})" for line in lines]
        title = "By group" if len(groups) == len(sizes) else f"The {len(groups)} largest of {len(sizes):,} groups"
        _panel(panel, curve, lines, labels, f"{title}: {_short(errors_name(name))}")
    return figure


def _panel(axes: Axes, curve: Curve, lines: Sequence[Line], labels: Sequence[str], title: str) -> None:
    last = max(curve.budgets[-1], 1)
    colours: dict[tuple[str, str | None], tuple[str, str]] = {}
    for line, label in zip(lines, labels, strict=True):
        colour, _ = colours.setdefault((line.errors, line.group), (_COLOURS[len(colours) % len(_COLOURS)], label))
        if line.method == "exact":
            _steps(axes, line, last, color=colour)
        elif len(line.least):
            rates = line.robust(curve.budgets) / len(line.least)
            axes.plot(curve.budgets, rates, "o:", color=colour, markersize=3, linewidth=1)
    handles = [Line2D([], [], color=colour, label=label) for colour, label in colours.values()]
    if any(line.method == "box" for line in lines):
        handles.append(Line2D([], [], color=_GREY, marker="o", markersize=3, linestyle=":", label="by the box"))
    _budget_axes(axes, curve.settings, last, title, handles)


def _tuning_figure(tuning: Tuning) -> Figure:
    """Both measures against the penalty, and the curve of the best penalty at each loss of accuracy."""
    figure = Figure(figsize=(12, 5), layout="constrained")
    panels = figure.subplot_mosaic([["accuracy", "curves"], ["rate", "curves"]])
    frame, settings = tuning.to_frame(), tuning.settings
    is_amount = "rmse" in frame
    measure, limit = frame["rmse" if is_amount else "accuracy"], float(Fraction(settings["max_loss"]))
    top, bottom = panels["accuracy"], panels["rate"]
    bottom.sharex(top)
    positive = frame["ridge"][frame["ridge"] > 0]
    if len(positive) == len(frame):
        top.set_xscale("log")
    elif len(positive):
        top.set_xscale("symlog", linthresh=positive.min())
    for axes, values, colour in ((top, measure, _COLOURS[0]), (bottom, frame["rate"], _COLOURS[2])):
        axes.plot(frame["ridge"], values, "o-", color=colour, markersize=3)
        axes.axvline(float(tuning.ridge), color=_COLOURS[1], linewidth=1)
        _style(axes)
    edge = measure.min() * (1 + limit) if is_amount else measure.max() - limit
    top.axhline(
        edge, color=_GREY, linestyle="--", linewidth=1, label=f"a loss of {loss_text(limit, is_amount=is_amount)}"
    )
    top.legend(frameon=False)
    top.set_title(f"Picked: penalty {setting_text(tuning.ridge)}", loc="left")
    top.set_ylabel("Root mean squared error" if is_amount else "Validation accuracy")
    top.tick_params(labelbottom=False)
    bottom.set(xlabel="Ridge penalty", ylabel=f"Robust at a budget of {settings['budget']:,}")
    for axes in [bottom] if is_amount else [top, bottom]:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    _tradeoff_curves(panels["curves"], tuning, is_amount)
    return figure


def _tradeoff_curves(axes: Axes, tuning: Tuning, is_amount: bool) -> None:
    trials, settings = trials_of(tuning), tuning.settings
    losses = sorted(map(Fraction, {*_PAPER_LOSSES, settings["max_loss"]}))
    picks = {trial.ridge: trial for trial in map(trials.best_within, losses)}
    most = np.concatenate([trial.line.most for trial in picks.values()])
    changeable = most[most < NEVER]
    reach = max(int(np.quantile(changeable, 0.9)) if len(changeable) else 0, 2 * settings["budget"], 3)
    if is_logistic(settings):  # its brackets end at the budget
        reach = max(settings["budget"], 1)
    last, handles = min(reach, settings["training_rows"]), []
    others = iter(_COLOURS[:1] + _COLOURS[2:])
    for ridge, trial in picks.items():
        chosen = ridge == tuning.ridge
        label = f"penalty {setting_text(ridge)}, losing {loss_text(float(trials.loss(trial)), is_amount=is_amount)}"
        style = {"color": _COLOURS[1], "linewidth": 2.4} if chosen else {"color": next(others), "linewidth": 1.2}
        handles += _steps(axes, trial.line, last, label=label + " (picked)" * chosen, **style)
    _budget_axes(axes, settings, last, "What giving up accuracy buys", handles)


def _steps(axes: Axes, line: Line, last: int, **style: Any) -> list[Line2D]:
    """The rate at every budget or, if there are very many, at evenly spaced ones."""
    if not len(line.least):
        return []
    budgets = np.unique(np.linspace(0, last, _MOST_STEPS).round().astype(np.int64))
    return axes.step(budgets, line.robust(budgets) / len(line.least), where="post", **style)


def _budget_axes(axes: Axes, settings: dict[str, Any], last: int, title: str, handles: list[Line2D]) -> None:
    rows, budget = settings["training_rows"], settings["budget"]
    if 0 < budget <= last:
        handles.append(axes.axvline(budget, color=_GREY, linestyle="--", linewidth=1, label=f"budget {budget:,}"))
    axes.set(
        xlim=(0, last), ylim=(-0.02, 1.02), ylabel=f"Decisions {'proved' if settings['guaranteed'] else 'found'} robust"
    )
    noun = budget_noun(settings).replace("label", "training label").capitalize()
    axes.set_xlabel(f"{noun}s allowed (and their share of all rows)")
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda value, _: f"{value:,.0f}\n{float(f'{100 * value / rows:.2g}'):g}%")
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_title(title, loc="left", parse_math=False)
    legend = axes.legend(handles, [" "] * len(handles), fontsize="small", edgecolor="none")
    # Users' text is set afterwards: Matplotlib would read $ as mathematics, and hide a label that starts with _.
    for text, handle in zip(legend.get_texts(), handles, strict=True):
        text.set(text=handle.get_label(), parse_math=False)
    _style(axes)


def _style(axes: Axes) -> None:
    axes.grid(color="#e6e6e6", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)


def _short(text: str) -> str:
    return printable(text if len(text) <= 40 else text[:37] + "...")
