"""One decision in plain words, with the training rows that would overturn it."""

import math
from fractions import Fraction
from typing import Any

import pandas as pd

from verifier.api.units import PER_DECISION
from verifier.api.witnesses import COPIES
from verifier.report import probabilities, wording
from verifier.report.findings import Comparison, Findings
from verifier.report.layout import Page, amount, decimals_for
from verifier.tables.text import count, quote

# Past this many rows, a list of row numbers is no longer for reading.
_MOST_ROW_NUMBERS = 100
_MOST_CHANGES = 6  # each takes a line, and under a percentage every label has its own
_TITLES = {"change": "change", "file_row": "row", "id": "id", "column": "column", "old": "given", "new": "if it were"}


def explain(page: Page, findings: Findings, row: Any, witness: pd.DataFrame | None, top: int) -> None:
    """`row` is a row of the findings' frame. The first `top` rows of the witness get a table, and the rest a list."""
    noun, compared = wording.subject(findings.settings), findings.provenance.comparison
    name = (
        f"The {noun} between {' and '.join(map(quote, compared.names))}"
        if compared
        else f"{noun.capitalize()} {row.id}"
    )
    page.heading(f"{name} is {row.verdict}")
    described = _probability_range if findings.has_probabilities else _range
    sentences = [] if math.isnan(row.score) else described(findings, row)
    if row.verdict == "unknown":
        sentences.append(f"There is no verdict: {row.reason}.")
    sentences += _fewest(findings, row)
    page.paragraph(" ".join(sentences))
    if witness is not None:
        page.gap()
        (_changed_cells if "change" in witness else _changed_labels)(page, findings, witness, max(top, 0))


def _range(findings: Findings, row: Any) -> list[str]:
    settings = findings.settings
    attained = (row.attained_lower, row.attained_upper) if findings.has_attained_range else (row.lower, row.upper)
    ends = (row.score, row.lower, row.upper, *attained)
    decimals = decimals_for(max((abs(end) for end in ends if math.isfinite(end)), default=0), attained[1] - attained[0])
    score, lower, upper, low, high = (amount(end, decimals) for end in ends)
    reach = f"{'is proved to stay' if findings.has_attained_range else 'stays'} between {lower} and {upper}"
    if can_reach := row.verdict == "fragile" and settings["method"] == "exact" and not findings.has_attained_range:
        reach = f"can go as low as {lower} and as high as {upper}"
    threshold = f"{row.threshold:.15g}" if settings["threshold"] == PER_DECISION else settings["threshold"]
    if (compared := findings.provenance.comparison) is not None:
        now, thing = _difference(settings, compared, row.decision, score), "it"
    elif settings["subject"] == "coefficients":
        now, thing = f"It is {score}.", "it"
    elif settings["classes"] is None:
        side = f", which is {row.decision} the threshold of {threshold}" if row.decision else ""
        now, thing = f"The model predicts {score}{side}.", "the prediction"
    elif row.decision is None:
        now, thing = f"The model's score is about {score}.", "the score"
    elif len(settings["classes"]) > 2:
        now, thing = (
            f"The model decides {quote(row.decision)}, with a lead of {score} over the next class.",
            "that lead",
        )
        reach = f"can fall to {lower}" if can_reach else f"stays at or above {lower}"
    else:
        side = "above" if row.decision == settings["positive"] else "not above"
        now = f"The model decides {quote(row.decision)}: its score of {score} is {side} {threshold}."
        thing = "the score"
    sentences = [now]
    if settings["epsilon"] == PER_DECISION:
        sentences.append(f"It may move by {row.epsilon:.15g}.")
    if not findings.has_attained_range or math.isfinite(row.upper - row.lower):
        sentences.append(f"If {wording.wrong_labels(settings)}, {thing} {reach}.")
    if findings.has_attained_range and math.isfinite(attained[0]):
        sentences.append(f"Allowed datasets were found that take it as low as {low} and as high as {high}.")
    return sentences


def _probability_range(findings: Findings, row: Any) -> list[str]:
    settings, cutoff = findings.settings, probabilities.cutoff_of(findings.settings)
    now, lower, upper, low, high = (
        probabilities.probability_text(getattr(row, name), column, cutoff)
        for column, name in probabilities.COLUMNS.items()
    )
    subject = f"probability of {quote(settings['positive'])} is"
    if row.decision is None:
        sentences = [f"The model's {subject} about {now}."]
    else:
        side = "above" if row.decision == settings["positive"] else "not above"
        against = f"{side} the cut-off of {probabilities.cutoff_text(settings)}"
        sentences = [f"The model decides {quote(row.decision)}: its {subject} {now}, which is {against}."]
    condition = f"If {wording.wrong_labels(settings)}"
    is_proved = math.isfinite(row.lower) or math.isfinite(row.upper)
    if is_proved:
        sentences.append(f"{condition}, the probability is proved to stay between {lower} and {upper}.")
    if math.isfinite(row.attained_lower):
        found = "Wrong labels were found that take it" if is_proved else f"{condition}, it can go"
        sentences.append(f"{found} as low as {low} and as high as {high}.")
    return sentences


def _difference(settings: wording.Settings, compared: Comparison, sign: str | None, score: str) -> str:
    size = score.removeprefix("-")
    ways = {"positive": f"{size} more", "negative": f"{size} less", "zero": "the same", None: "about the same"}
    link = "than" if sign in ("positive", "negative") else "as"
    verb = f"the model predicts {ways[sign]}" if settings["classes"] is None else f"the model scores {ways[sign]}"
    first, second = compared.names
    if compared.sizes is None:
        return f"With all else equal, {verb} for {first} {link} for {second}, so the difference is {score}."
    ours, theirs = (count(size, "case") for size in compared.sizes)
    return f"On average, {verb} for the {ours} where {first} {link} for the {theirs} where {second}, a gap of {score}."


def _fewest(findings: Findings, row: Any) -> list[str]:
    settings = findings.settings
    is_zero = findings.provenance.comparison is not None and row.decision == "zero"
    change = "differ from 0" if is_zero else wording.change(settings)
    if row.fewest_errors_status == "never":
        return [f"No number of such errors{wording.within_groups(settings)} can make it {change}."]
    noun = wording.error_noun(settings)
    if row.fewest_errors_status != "exact" and wording.is_logistic(settings):
        known = wording.safe_and_overturned(row.fewest_errors_lower, row.fewest_errors_upper, change)
        return [known] if known else []
    if row.fewest_errors_status != "exact" and row.verdict == "fragile" and wording.counts_rows(settings):
        return [wording.needed_and_enough(settings, row.fewest_errors_lower, row.fewest_errors_upper)]
    if row.fewest_errors_status != "exact":
        known = wording.bracket(row.fewest_errors_lower, row.fewest_errors_upper, row.fewest_errors_status)
        return [f"It takes {known} {noun}s to make it {change}."] if known else []
    fewest = int(row.fewest_errors)
    if fewest == 1 and row.verdict == "fragile":
        return [f"One {noun} is enough to make it {change}."]
    against_budget = ", which is more than the budget" if row.verdict == "robust" else ", and no fewer"
    return [f"It takes {count(fewest, noun)} to make it {change}{against_budget}."]


def summary_of(witness: pd.DataFrame) -> str:
    """Such as "3 rows removed and 2 labels changed"."""
    kinds = witness["change"].value_counts()
    added = sum(map(int, witness["new"][witness["column"] == COPIES]))
    counts = [
        (int(kinds.get("removed", 0)), "row", "removed"),
        (added, "row", "added"),
        (int(kinds.get("label", 0)), "label", "changed"),
        (int(kinds.get("feature", 0)), "feature value", "changed"),
    ]
    *others, last = [f"{count(number, noun)} {verb}" for number, noun, verb in counts if number] or ["no change"]
    return f"{', '.join(others)} and {last}" if others else last


def witness_table(
    witness: pd.DataFrame, titles: dict[str, str], findings: Findings
) -> tuple[list[str], list[list[str]], str]:
    """The header, cells and alignment of an `in_file` witness, in those columns of `titles` that say anything."""
    names = [name for name in titles if name in witness and witness[name].notna().any()]
    names = [name for name in names if name != "id" or findings.provenance.has_training_ids]
    cells = [["" if cell is None else str(cell) for cell in line] for line in witness[names].to_numpy().tolist()]
    return [titles[name] for name in names], cells, "".join("<>"[name == "file_row"] for name in names)


def _changed_cells(page: Page, findings: Findings, witness: pd.DataFrame, top: int) -> None:
    """A witness with a line for each cell."""
    change = wording.change(findings.settings)
    page.paragraph(f"With {summary_of(witness)} in {findings.provenance.train}, it would {change}.")
    existing = witness[witness["change"] != "added"]
    if len(existing) and top:
        page.table(*witness_table(existing.head(top), _TITLES, findings))
    added = [lines for _, lines in witness[witness["change"] == "added"].groupby("id", sort=False)]
    for lines in added[:top]:
        *values, (_, copies) = zip(lines["column"], lines["new"], strict=True)
        described = ", ".join(f"{name}={value}" for name, value in values)
        page.paragraph(f"{count(int(copies), 'row')} with {described}", indent=2)
    if others := max(len(existing) - top, 0) + max(len(added) - top, 0):
        page.paragraph(f"and {others:,} more; --format json lists them all.", indent=2)


def _changed_labels(page: Page, findings: Findings, witness: pd.DataFrame, top: int) -> None:
    provenance = findings.provenance
    these = "This row" if len(witness) == 1 else f"These {len(witness):,} rows"
    page.paragraph(f"{these} of {provenance.train} would do it{'' if len(witness) == 1 else ', largest effect first'}:")
    if top:
        page.table(*witness_table(witness.head(top), _TITLES | {"old": provenance.label}, findings))
    rest = witness.iloc[top : top + _MOST_ROW_NUMBERS]
    by_change: dict[str, list[str]] = {}
    for number, old, new in zip(rest["file_row"], rest["old"], rest["new"], strict=True):
        if findings.settings["classes"] is None:
            change = f"changed by {float(Fraction(new) - Fraction(old)):+,.9g}"
        else:
            change = f"from {quote(old)} to {quote(new)}"
        if change not in by_change and len(by_change) == _MOST_CHANGES:
            break
        by_change.setdefault(change, []).append(str(number))
    for change, numbers in by_change.items():
        rows = "row" if len(numbers) == 1 else "rows"
        page.paragraph(f"and, {change}, {rows} {', '.join(numbers)}", indent=2)
    if (others := len(witness) - top - sum(map(len, by_change.values()))) > 0:
        page.paragraph(f"and {count(others, 'more row')}; --format json lists them all.", indent=2)
