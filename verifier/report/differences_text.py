"""Two runs side by side, for a person: any two, or one before and after a list of labels is confirmed."""

import json
from typing import Any

from verifier.core.verdict import VERDICTS
from verifier.planning.differences import Differences
from verifier.report.layout import Page
from verifier.tables.text import count

_FINGERPRINTS = {
    "fingerprints.data": "The training data differs: in a label, a feature, a weight or the order of the rows.",
    "fingerprints.model": "The model differs: in its family, its columns or its options.",
    "fingerprints.errors": "The allowed errors differ: in a budget, a size or the rows that may be wrong.",
}
_OF_THE_CASES = ("cautions", "decisions_left_out")
_SHOWN_DIGITS, _LONGEST_VALUE = 12, 300


def differences_headline(found: Differences) -> str:
    summary = found.summary
    if not summary["in_both"]:
        return "The two runs have no case in common"
    return (
        f"Of {count(summary['in_both'], 'case')} in both runs, {summary['verdict_changed']:,} changed verdict and "
        f"{summary['decision_changed']:,} changed decision"
    )


def write_assumption_changes(page: Page, found: Differences) -> None:
    page.heading("What changed in the assumptions")
    if limits := found.summary["limit_changed"]:
        page.paragraph(f"The case's own threshold or epsilon differs in {count(limits, 'case')}.")
    elif not found.assumptions:
        page.paragraph("Nothing: both runs state the same settings.")
    is_same_question = all(change["name"] in _OF_THE_CASES for change in found.assumptions)
    if is_same_question and found.old.settings.get("fingerprints") and found.summary["score_changed"]:
        page.paragraph(
            "The training data and the model are the same, so a changed score means that the case's own details differ."
        )
    lines = []
    for change in found.assumptions:
        name, values = change["name"], (change["old"], change["new"])
        if name in _FINGERPRINTS and None not in values:
            page.paragraph(_FINGERPRINTS[name])
        if name in ("assumptions", "cautions") and all(isinstance(value, list | None) for value in values):
            before, after = (value or [] for value in values)
            lines += [f"Only in {found.old.name}: {sentence}" for sentence in before if sentence not in after]
            lines += [f"Only in {found.new.name}: {sentence}" for sentence in after if sentence not in before]
            continue
        old, new = (_value(value)[: _SHOWN_DIGITS if name in _FINGERPRINTS else None] for value in values)
        lines.append(f"{name}: was {old}, is {new}")
    for line in lines:
        page.paragraph(line, indent=2)


def write_verdict_changes(page: Page, found: Differences, top: int) -> None:
    summary, names = found.summary, (found.old.name, found.new.name)
    page.heading("Verdicts")
    totals = found.old.summary, found.new.summary
    page.table(["", *names], [[each, *(f"{total[each]:,}" for total in totals)] for each in VERDICTS], "<>>")
    if moved := [[old, new, f"{cases:,}"] for (old, new), cases in sorted(found.transitions.items()) if old != new]:
        page.gap()
        page.table(["from", "to", "cases"], moved, "<<>")
    remarks = [f"The score changed in {count(summary['score_changed'], 'case')}."] * bool(summary["score_changed"])
    for name, only in zip(names, (summary["only_old"], summary["only_new"]), strict=True):
        remarks += [f"{count(only, 'case')} only in {name}."] * bool(only)
    if remarks:
        page.gap()
        page.paragraph(" ".join(remarks))
    if shown := found.changes[: max(top, 0)]:
        page.heading("The cases that changed")
        columns = "verdict", "decision", "fewest_errors"
        rows = [[change["id"], *(_pair(change, column) for column in columns)] for change in shown]
        page.table(["id", "verdict", "decision", "fewest errors"], rows, "<<<>")
        page.more(len(found.changes) - len(shown), "case")


def _pair(change: dict[str, Any], column: str) -> str:
    old, new = (change[f"{side}_{column}"] for side in ("old", "new"))
    return " to ".join(dict.fromkeys("-" if value is None else str(value) for value in (old, new)))


def _value(value: object) -> str:
    text = "none" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."
