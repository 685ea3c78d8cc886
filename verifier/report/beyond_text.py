"""Errors beyond labels in plain words: what was assumed, and the dataset that overturns a decision."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.api.witnesses import COPIES, LABEL
from verifier.report.layout import Page, amount, decimals_for
from verifier.tables.categories import value_text
from verifier.tables.text import count, listing, quote

Settings = dict[str, Any]
Move = Callable[[Settings], str]
"""Words what may happen to a label, from its `delta`, `direction` and `classes`."""

CLAUSE = "the training data is wrong in the ways assumed"
LEGEND = (
    "No allowed dataset goes beyond lower and upper, and concrete ones give the two reached values. The true limits "
    "lie in between."
)

_TERMS = {"labels": "Labels", "features": "Features", "missing": "Missing", "spurious": "Spurious"}
_COLUMNS_NAMED = 20


def assumptions(settings: Settings, move: Move) -> list[tuple[str, str]]:
    """A term and its text for each error model."""
    return [(_TERMS[errors["kind"]], _assumption(settings, errors, move)) for errors in settings["errors"]]


def _assumption(settings: Settings, errors: Settings, move: Move) -> str:
    if errors["kind"] == "missing":
        return _missing(errors)
    limits = [f"where {' and '.join(errors['where'])}"] if errors.get("where") else []
    limits += [f"listed in {errors['suspects']}"] if errors.get("suspects") else []
    eligible = errors["eligible_rows"]
    noun = "eligible row" if not limits and eligible < settings["training_rows"] else "row"
    pool = " ".join([f"the {count(eligible, noun)}", " and ".join(limits)]).strip()
    rows = f"any of {pool}" if errors["budget"] >= eligible else f"at most {errors['budget']:,} of {pool}"
    if errors["kind"] == "spurious":
        return f"{rows[0].upper()}{rows[1:]} may not belong in the data."

    def off(delta: list[str] | None, **fields: Any) -> str:
        text = move({"delta": delta, "direction": "both", **fields})
        return text.replace("each row", f"each {quote(errors['delta_by'])}") if "delta_by" in errors else text

    if errors["kind"] == "features":
        moves = [f"{quote(name)} may {off(delta)}" for name, delta in errors["deltas"].items()]
        return f"In {rows}, {_first_few(moves)}."
    text = (
        f"In {rows}, the label may {off(errors['delta'], direction=errors['direction'], classes=settings['classes'])}."
    )
    if caps := errors["group_budgets"]:
        each = ", ".join(f"{cap:,} in {quote(group) if group else 'the blank group'}" for group, cap in caps.items())
        text += f" By {quote(errors['budget_by']) if 'budget_by' in errors else 'group'}, at most {each}."
    return text


def _missing(errors: Settings) -> str:
    def values(allowed: Settings) -> str:
        if "values" not in allowed:
            return f"from {allowed['low']} to {allowed['high']}"
        return ("" if len(allowed["values"]) == 1 else "any of ") + listing(allowed["values"], 4)

    fixed_first = sorted(errors["domain"].items(), key=lambda column: len(column[1].get("values", ())) != 1)
    columns = _first_few([f"{quote(name)} is {values(allowed)}" for name, allowed in fixed_first])
    weight = "" if errors["weight"] == "1" else f", each of weight {errors['weight']}"
    return (
        f"At most {count(errors['budget'], 'row')} may be missing{weight}. In each, the label is "
        f"{values(errors['label'])}{'; ' if columns else ''}{columns}."
    )


def _first_few(clauses: list[str]) -> str:
    rest = len(clauses) - _COLUMNS_NAMED
    return "; ".join(clauses[:_COLUMNS_NAMED] + [f"and so on for {count(rest, 'more column')}"] * (rest > 0))


def in_file(witness: pd.DataFrame, training_rows: NDArray[np.intp], label: str) -> pd.DataFrame:
    """The witness as text, with file row numbers. An added row has none, and its id numbers it from 1."""
    rows, known = witness["row"].tolist(), len(training_rows)
    columns = {
        "change": witness["change"].tolist(),
        "file_row": [int(training_rows[row]) if row < known else None for row in rows],
        "id": [
            name if row < known else f"new {row - known + 1}" for row, name in zip(rows, witness["id"], strict=True)
        ],
        "column": [label if column == LABEL else column for column in witness["column"]],
        **{side: [None if value is None else value_text(value) for value in witness[side]] for side in ("old", "new")},
    }
    return pd.DataFrame(columns, dtype=object)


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


def explain(
    page: Page, settings: Settings, row: Any, witness: pd.DataFrame | None, top: int, *, change: str, train: str
) -> None:
    """`row` is a row of a result's frame, and `witness` is `in_file`. Each list is cut to `top` lines."""
    sentences = [] if math.isnan(row.score) else _ranges(settings, row)
    if row.verdict == "unknown":
        sentences.append(f"There is no verdict: {row.reason}.")
    page.paragraph(" ".join(sentences))
    if witness is None:
        return
    page.gap()
    page.paragraph(f"With {summary_of(witness)} in {train}, it would {change}.")
    existing, top = witness[witness["change"] != "added"], max(top, 0)
    titles = {
        "change": "change",
        "file_row": "row",
        "id": "id",
        "column": "column",
        "old": "given",
        "new": "if it were",
    }
    if len(existing) and top:
        shown = existing.head(top).dropna(axis="columns", how="all")
        cells = [["" if cell is None else str(cell) for cell in line] for line in shown.to_numpy().tolist()]
        page.table([titles[name] for name in shown.columns], cells, "<>".ljust(len(shown.columns), "<"))
    added = [lines for _, lines in witness[witness["change"] == "added"].groupby("id", sort=False)]
    for lines in added[:top]:
        *values, (_, copies) = zip(lines["column"], lines["new"], strict=True)
        described = ", ".join(f"{name}={value}" for name, value in values)
        page.paragraph(f"{count(int(copies), 'row')} with {described}", indent=2)
    if others := max(len(existing) - top, 0) + max(len(added) - top, 0):
        page.paragraph(f"and {others:,} more; --format json lists them all.", indent=2)


def _ranges(settings: Settings, row: Any) -> list[str]:
    ends = (row.score, row.lower, row.upper, row.attained_lower, row.attained_upper)
    finite = [end for end in ends if math.isfinite(end)]
    decimals = decimals_for(max(map(abs, finite)), row.attained_upper - row.attained_lower)
    score, lower, upper, low, high = (amount(end, decimals) for end in ends)
    if settings["subject"] != "decisions":
        sentences = [f"It is {score}."]
    elif settings["classes"] is None:
        side = f", which is {row.decision} the threshold of {settings['threshold']}" if row.decision else ""
        sentences = [f"The model predicts {score}{side}."]
    else:
        decided = f"The model decides {quote(row.decision)}. " if row.decision else ""
        sentences = [f"{decided}Its score is {score}, and the threshold is {settings['threshold']}."]
    if math.isfinite(row.lower) and math.isfinite(row.upper):
        sentences.append(f"If {CLAUSE}, it is proved to stay between {lower} and {upper}.")
    if math.isfinite(row.attained_lower):
        sentences.append(f"Allowed datasets were found that take it as low as {low} and as high as {high}.")
    return sentences
