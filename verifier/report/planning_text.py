"""A curve, a tuning and a list of labels to recheck, for a person."""

import pandas as pd

from verifier.planning.curve import Curve
from verifier.planning.recheck import Recheck
from verifier.planning.tune import Tuning
from verifier.report import wording
from verifier.report.findings import Provenance
from verifier.report.layout import Page, percent
from verifier.report.text import write_assumptions
from verifier.tables.settings import setting_text
from verifier.tables.text import count

_ERRORS = {"both": "errors either way", "promote": "promote only", "demote": "demote only"}
_ERRORS |= {"spurious": "rows removed", "missing": "rows added", "features": "wrong features"}
_GROUPS_ACROSS = 6


def errors_name(name: str) -> str:
    return _ERRORS.get(name, name)


def budget_noun(settings: wording.Settings) -> str:
    """What the budgets of a curve or a tuning count."""
    nouns = {wording.error_noun(settings | own) for own in settings.get("error_models", {"": {}}).values()}
    return nouns.pop() if len(nouns) == 1 else "error"


def loss_text(loss: float, *, is_amount: bool) -> str:
    return f"{100 * loss:.2f}%" if is_amount else f"{100 * loss:.2f} points"


def write_curve_text(page: Page, curve: Curve, provenance: Provenance, by: str | None) -> None:
    frame, settings = curve.to_frame(), curve.settings
    overall, grouped = frame[frame["group"].isna()], frame[frame["group"].notna() & (frame["method"] == "exact")]
    total = count(int(overall["decisions"].iloc[0]), wording.subject(settings))
    wording.write_cautions(page, settings)
    found = "proved" if settings["guaranteed"] else "found"
    page.heading(f"Share of {total} {found} robust, by budget{wording.never_assessed(provenance)}")
    columns = [
        (errors_name(str(name)) if method == "exact" else "(box)", line)
        for (name, method), line in overall.groupby(["errors", "method"], sort=False)
    ]
    _rates(page, curve, columns)
    searched = any("errors" in own for own in settings["error_models"].values())
    if wording.is_logistic(settings) or searched:
        page.heading("Share shown to be fragile; the rest is unknown")
        _rates(page, curve, [(title, line.assign(rate=line["fragile"] / line["decisions"])) for title, line in columns])
    for name, lines in grouped.groupby("errors", sort=False):
        page.heading(f"By {by}: {errors_name(str(name))}")
        columns = [
            (f"{str(group) or '(blank)'} ({line['decisions'].iloc[0]:,})", line)
            for group, line in lines.groupby("group", sort=False)
        ]
        for start in range(0, len(columns), _GROUPS_ACROSS):
            if start:
                page.gap()
            _rates(page, curve, columns[start : start + _GROUPS_ACROSS])
    described = [
        wording.assumptions(_unlimited(settings | own) | {"method": "exact"}, provenance, searched=searched)
        for own in settings["error_models"].values()
    ]
    kinds = [
        (name.capitalize() if name != "both" else "Errors", f"Within each budget: {text[0].lower()}{text[1:]}")
        for name, ((_, text), *_) in zip(settings["error_models"], described, strict=True)
    ]
    write_assumptions(page, provenance, [*kinds, *described[0][1:]])


def _unlimited(settings: wording.Settings) -> wording.Settings:
    """With no limit to the errors, since a curve is for every budget."""
    rows = settings["training_rows"]
    errors = [each | {"budget": None if each["kind"] == "missing" else rows} for each in settings.get("errors", ())]
    return settings | {"budget": rows, "errors": errors}


def _rates(page: Page, curve: Curve, columns: list[tuple[str, pd.DataFrame]]) -> None:
    rows = [
        [
            f"{budget:,}",
            f"{budget / curve.settings['training_rows']:.2%}",
            *(percent(line["rate"].iloc[place]) for _, line in columns),
        ]
        for place, budget in enumerate(curve.budgets)
    ]
    header = [f"{budget_noun(curve.settings)}s", "of rows", *(title for title, _ in columns)]
    page.table(header, rows, ">" * len(header))


def write_tuning_text(page: Page, tuning: Tuning, provenance: Provenance) -> None:
    frame, settings = tuning.to_frame(), tuning.settings
    is_amount, ridge = "rmse" in frame, setting_text(tuning.ridge)
    picked, best = frame[frame["chosen"]].iloc[0], frame.loc[frame["loss"] == 0, "rate"].max()
    wording.write_cautions(page, settings)
    page.heading(f"Penalty {ridge}: {percent(picked['rate'])} robust, against {percent(best)} at the most accurate")
    measure = "a rise in root mean squared error" if is_amount else "a loss of accuracy"
    page.paragraph(
        f"That is on {count(int(picked['decisions']), 'validation row')}, if {wording.wrong_labels(settings)}, for "
        f"{measure} of {loss_text(picked['loss'], is_amount=is_amount)}. To use it, give certify --ridge {ridge}."
    )
    rows = [
        [
            f"{row['ridge']:,.10g}",
            "-" if pd.isna(row["loss"]) else f"{row['rmse']:,.6g}" if is_amount else f"{row['accuracy']:.2%}",
            "-" if pd.isna(row["loss"]) else loss_text(row["loss"], is_amount=is_amount),
            percent(row["rate"]),
            "picked" * row["chosen"],
        ]
        for row in frame.to_dict("records")
    ]
    page.gap()
    page.table(["penalty", "rmse" if is_amount else "accuracy", "loss", "robust", ""], rows, ">>>><")
    write_assumptions(page, provenance, wording.assumptions(settings, provenance))


def recheck_headline(plan: Recheck) -> str:
    before, after, noun = plan.before.summary, plan.after.summary, wording.subject(plan.before.settings)
    if not len(plan):
        return f"Nothing to check: {before['robust']:,} of {count(before['decisions'], noun)} robust"
    return (
        f"Check {count(len(plan), 'label')}: if confirmed, the robust {noun}s go from {before['robust']:,} to "
        f"{after['robust']:,} of {before['decisions']:,}"
    )


def write_recheck_text(page: Page, plan: Recheck, listed: pd.DataFrame, provenance: Provenance, top: int) -> None:
    """`listed` has the labels as the CSV file does."""
    wording.write_cautions(page, plan.before.settings)
    page.heading(recheck_headline(plan) + wording.never_assessed(provenance))
    if len(plan):
        page.paragraph(
            "Write the list with --output FILE.csv, and fill in verified_label with the true label or the word "
            "confirmed. Then give it to certify --verified FILE.csv. Corrections change the fit, and so the count."
        )
    if len(shown := listed.head(max(top, 0))):
        page.heading("Most useful first" + f" ({len(shown):,} of {len(plan):,})" * (len(shown) < len(plan)))
        rows = [[str(row.file_row), str(row.id), str(row.given_label)] for row in shown.itertuples()]
        page.table([f"row of {provenance.train}", "id", "given label"], rows, "><<")
    write_assumptions(page, provenance, wording.assumptions(plan.before.settings, provenance), top)
