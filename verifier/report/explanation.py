"""One decision in plain words, with the training rows that would overturn it."""

import math
from fractions import Fraction
from typing import Any

import pandas as pd

from verifier.report import beyond_text, wording
from verifier.report.findings import Comparison, Findings
from verifier.report.layout import Page, amount, decimals_for
from verifier.tables.text import count, quote

# Past this many rows, a list of row numbers is no longer for reading.
_MOST_ROW_NUMBERS = 100


def explain(page: Page, findings: Findings, row: Any, witness: pd.DataFrame | None, top: int) -> None:
    """`row` is a row of the findings' frame. The first `top` rows of the witness get a table, and the rest a list."""
    noun, sides = wording.subject(findings.settings), findings.context.comparison
    name = f"The {noun} between {' and '.join(map(quote, sides.names))}" if sides else f"{noun.capitalize()} {row.id}"
    page.heading(f"{name} is {row.verdict}")
    if "errors" in findings.settings:
        change, train = wording.change(findings.settings), findings.context.train
        beyond_text.explain(page, findings.settings, row, witness, top, change=change, train=train)
        return
    sentences = [] if math.isnan(row.score) else _range(findings, row)
    if row.verdict == "unknown":
        sentences.append(f"There is no verdict: {row.reason}.")
    sentences += _fewest(findings, row)
    page.paragraph(" ".join(sentences))
    if witness is not None:
        _witness(page, findings, witness, max(top, 0))


def _range(findings: Findings, row: Any) -> list[str]:
    settings = findings.settings
    decimals = decimals_for(max(abs(row.lower), abs(row.upper)), row.upper - row.lower)
    score, lower, upper = (amount(value, decimals) for value in (row.score, row.lower, row.upper))
    reach = f"stays between {lower} and {upper}"
    if row.verdict == "fragile":
        reach = f"can go as low as {lower} and as high as {upper}"
    if (sides := findings.context.comparison) is not None:
        now, thing = _difference(settings, sides, row.decision, score), "it"
    elif settings["subject"] == "coefficients":
        now, thing = f"It is {score}.", "it"
    elif settings["classes"] is None:
        side = f", which is {row.decision} the threshold of {settings['threshold']}" if row.decision else ""
        now, thing = f"The model predicts {score}{side}.", "the prediction"
    elif row.decision is None:
        now, thing = f"The model's score is about {score}.", "the score"
    elif len(settings["classes"]) > 2:
        now, thing = (
            f"The model decides {quote(row.decision)}, with a lead of {score} over the next class.",
            "that lead",
        )
        reach = f"stays at or above {lower}" if row.verdict != "fragile" else f"can fall to {lower}"
    else:
        side = "above" if row.decision == settings["positive"] else "not above"
        now = f"The model decides {quote(row.decision)}: its score of {score} is {side} {settings['threshold']}."
        thing = "the score"
    return [now, f"If {wording.wrong_labels(settings)}, {thing} {reach}."]


def _difference(settings: wording.Settings, sides: Comparison, sign: str | None, score: str) -> str:
    size = score.removeprefix("-")
    ways = {"positive": f"{size} more", "negative": f"{size} less", "zero": "the same", None: "about the same"}
    link = "than" if sign in ("positive", "negative") else "as"
    verb = f"the model predicts {ways[sign]}" if settings["classes"] is None else f"the model scores {ways[sign]}"
    first, second = sides.names
    if sides.sizes is None:
        return f"With all else equal, {verb} for {first} {link} for {second}, so the difference is {score}."
    ours, theirs = (count(size, "case") for size in sides.sizes)
    return f"On average, {verb} for the {ours} where {first} {link} for the {theirs} where {second}, a gap of {score}."


def _fewest(findings: Findings, row: Any) -> list[str]:
    settings = findings.settings
    is_zero = findings.context.comparison is not None and row.decision == "zero"
    change = "differ from 0" if is_zero else wording.change(settings)
    if row.fewest_errors_status == "never":
        return [f"No number of such errors{wording.within_groups(settings)} can make it {change}."]
    if row.fewest_errors_status != "exact":
        return []
    fewest = int(row.fewest_errors)
    if fewest == 1 and row.verdict == "fragile":
        return [f"One wrong label is enough to make it {change}."]
    beyond = ", which is more than the budget" if row.verdict == "robust" else ", and no fewer"
    return [f"It takes {count(fewest, 'wrong label')} to make it {change}{beyond}."]


def _witness(page: Page, findings: Findings, witness: pd.DataFrame, top: int) -> None:
    context = findings.context
    page.gap()
    these = "This row" if len(witness) == 1 else f"These {len(witness):,} rows"
    page.paragraph(f"{these} of {context.train} would do it{'' if len(witness) == 1 else ', largest effect first'}:")
    columns = ["file_row", "id", "old", "new"] if context.has_training_ids else ["file_row", "old", "new"]
    if top:
        titles = {"file_row": "row", "id": "id", "old": context.label, "new": "if it were"}
        cells = witness[columns].head(top).astype(str).to_numpy().tolist()
        page.table([titles[column] for column in columns], cells, ">".ljust(len(columns), "<"))
    rest = witness.iloc[top : top + _MOST_ROW_NUMBERS]
    by_change: dict[str, list[str]] = {}
    for number, old, new in zip(rest["file_row"], rest["old"], rest["new"], strict=True):
        if findings.settings["classes"] is None:
            change = f"changed by {float(Fraction(new) - Fraction(old)):+,.9g}"
        else:
            change = f"from {quote(old)} to {quote(new)}"
        by_change.setdefault(change, []).append(str(number))
    for change, numbers in by_change.items():
        rows = "row" if len(numbers) == 1 else "rows"
        page.paragraph(f"and, {change}, {rows} {', '.join(numbers)}", indent=2)
    if (others := len(witness) - top - len(rest)) > 0:
        page.paragraph(f"and {count(others, 'more row')}; --format json lists them all.", indent=2)
