"""The witnesses of many decisions at once, as text, for as many as can be worked out in a few seconds."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from verifier.api.answer import Answer
from verifier.api.result import Result, answer_of
from verifier.api.witnesses import changes_frame, labels_frame
from verifier.core.changes import Changes, Relabelled
from verifier.core.kernel_ridge.fit import KernelFit
from verifier.report.explanation import summary_of, witness_table
from verifier.report.findings import Findings, in_file
from verifier.report.html.prose import Table
from verifier.tables.text import count, quote

MOST_WITNESS_ROWS = 1_000
# Work is counted in about milliseconds, from sizes and never by a clock, so that a page is the same on every machine.
MOST_WORK = 20_000
MOST_WORK_FOR_ROBUST = 2_000

TITLES = {
    "change": "Change",
    "file_row": "Row",
    "id": "Id",
    "column": "Column",
    "old": "Recorded",
    "new": "If it were",
}
_MOST_KINDS = 4


@dataclass(frozen=True)
class Witness:
    """`lines` has the first MOST_WITNESS_ROWS of `size`. `summary` is such as "3 rows removed", and names no row."""

    lines: Sequence[Sequence[str]]
    size: int
    summary: str


@dataclass(frozen=True)
class Witnesses:
    """`found` has None for a decision without a witness, and nothing for one whose witness was not worked out."""

    header: Sequence[str] = ()
    align: str = ""
    found: dict[int, Witness | None] = field(default_factory=dict)

    def table(self, witness: Witness) -> Table:
        return Table(self.header, witness.lines, self.align)


def solve_work(answer: Answer) -> float:
    """A witness of ridge regression takes an exact solve and a pass over the rows, for each rival class."""
    if not answer.entry.is_exact:  # the search has kept it
        return 1 if answer.only_labels else 5
    rivals = max(answer.fitted.fit.training.labels.classes - 1, 1)
    one = 0.5 + answer.fitted.rows.count / 15_000 + (len(answer.fitted.coefficient_names) / 30) ** 3
    if isinstance(fit := answer.fitted.fit, KernelFit):  # a few passes over the kernel's matrix
        one = 0.5 + answer.fitted.rows.count / 15_000 + (len(fit.points) / 600) ** 2
    return one if rivals == 1 else 4 * rivals * one


def witnesses_of(result: Result, findings: Findings, rows: Sequence[Any], needed: Collection[int]) -> Witnesses:
    """For `rows` of the findings' frame, each with its `place`: all that are `needed`, and others while work lasts."""
    answer, spent = answer_of(result), 0.0
    each, changes = solve_work(answer), dict[int, Changes | None]()
    for row in rows:
        if pd.isna(row.fewest_errors_upper):
            changes[row.place] = None
            continue
        work = each + row.fewest_errors_upper / 50
        if row.place in needed or spent + work <= (MOST_WORK if row.verdict == "fragile" else MOST_WORK_FOR_ROBUST):
            changes[row.place], spent = result.changes(row.place), spent + work
    known = {place: found for place, found in changes.items() if found is not None}
    if not known:
        return Witnesses(found=dict.fromkeys(changes))
    frame, parts = (_label_lines if answer.only_labels else _cell_lines)(answer, findings, known)
    header, cells, align = witness_table(in_file(frame, findings.provenance), TITLES, findings)
    found: dict[int, Witness | None] = dict.fromkeys(changes)
    for place, (codes, summary) in parts.items():
        found[place] = Witness([cells[code] for code in codes[:MOST_WITNESS_ROWS]], len(codes), summary)
    return Witnesses(header, align, found)


Lines = tuple[pd.DataFrame, dict[int, tuple[Sequence[int], str]]]
"""One frame for all the witnesses; and for each, its places in that frame and its summary."""


def _label_lines(answer: Answer, findings: Findings, known: dict[int, Changes]) -> Lines:
    """Witnesses share most of their labels, so each label is put into words once."""
    frames, codes, start = [], {}, 0
    for may_round in sorted({changes.may_round for changes in known.values()}):
        labels: dict[Relabelled, int] = {}
        for place, changes in known.items():
            if changes.may_round == may_round:
                codes[place] = [labels.setdefault(label, start + len(labels)) for label in changes.labels]
        frames.append(labels_frame(answer.fitted, Changes(tuple(labels), may_round=may_round)).astype(object))
        start += len(labels)
    frame = pd.concat(frames, ignore_index=True)
    kinds = ["changed"] * len(frame)
    if findings.settings["classes"] is not None:
        texts = in_file(frame, findings.provenance)
        kinds = [
            f"changed from {quote(old)} to {quote(new)}" for old, new in zip(texts["old"], texts["new"], strict=True)
        ]
    return frame, {place: (own, _label_summary(Counter(kinds[code] for code in own))) for place, own in codes.items()}


def _label_summary(kinds: Counter[str]) -> str:
    counts = kinds.most_common() if len(kinds) <= _MOST_KINDS else [("changed", kinds.total())]
    return " and ".join(f"{count(number, 'label')} {kind}" for kind, number in counts)


def _cell_lines(answer: Answer, findings: Findings, known: dict[int, Changes]) -> Lines:
    frames, parts, start = [], dict[int, tuple[Sequence[int], str]](), 0
    for place, changes in known.items():
        frames.append(frame := changes_frame(answer.fitted, changes))
        parts[place], start = (range(start, start + len(frame)), summary_of(frame)), start + len(frame)
    return pd.concat(frames, ignore_index=True), parts
