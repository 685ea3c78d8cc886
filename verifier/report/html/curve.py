"""The share of robust decisions against the budget, as a chart and as the table behind it."""

import numpy as np

from verifier.api.result import Result
from verifier.planning.curve import curve_of, lines_of
from verifier.report import wording
from verifier.report.findings import Findings
from verifier.report.html.charts import Chart, Series, round_ticks
from verifier.report.html.prose import Table
from verifier.report.layout import percent

MOST_GROUP_LINES = 6
_MOST_STEPS = 400


def robustness_curve(result: Result, findings: Findings) -> tuple[Chart, Table]:
    settings, groups = findings.settings, findings.groups
    few = groups is not None and 1 < len(np.unique(groups.index)) <= MOST_GROUP_LINES
    curve = curve_of(result, by=np.array(groups.names, dtype=object)[groups.index] if groups and few else None)
    things, last = f"{wording.subject(settings)}s", max(curve.budgets[-1], 1)
    names = [f"All {things}" if line.group is None else line.group or "(blank)" for line in lines_of(curve)]
    # The box is known only at the budgets where it was run.
    stepped = settings["method"] == "exact"
    budgets = np.unique(np.linspace(0, last, _MOST_STEPS).round().astype(np.int64)) if stepped else curve.budgets
    budgets = np.union1d(budgets, curve.budgets)
    series = [
        Series(name, list(zip(budgets.tolist(), line.robust(budgets) / len(line.least), strict=True)), stepped)
        for name, line in zip(names, lines_of(curve), strict=True)
    ]
    rates = [line.robust(curve.budgets) / len(line.least) for line in lines_of(curve)]
    rows = [
        [f"{budget:,}", f"{100 * budget / settings['training_rows']:.2f}%", *(percent(rate[place]) for rate in rates)]
        for place, budget in enumerate(curve.budgets)
    ]
    errors = f"{wording.error_noun(settings)}s"
    robust = "proved robust" if settings["guaranteed"] else "that appear robust"
    chart = Chart(
        description=f"The share of {things} {robust} is {rows[0][2]} with no {errors}, and {rows[-1][2]} with "
        f"{rows[-1][0]}.",
        series=series,
        span=(0, last),
        ticks=[(tick, f"{tick:,.0f}") for tick in round_ticks(last, 8, least_step=1)],
        x_title=f"Budget: {errors.replace('label', 'training label')} allowed",
        y_title=f"{things.capitalize()} {robust}",
        x_mark=(settings["budget"], f"budget: {settings['budget']:,}") if settings["budget"] <= last else None,
    )
    return chart, Table([errors.capitalize(), "Of all rows", *names], rows, ">" * (2 + len(names)))
