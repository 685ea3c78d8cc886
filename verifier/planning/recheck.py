"""Which training labels to verify by hand, so that the most decisions become robust."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from verifier.api.answer import Answer, ask
from verifier.api.cautions import cautioned, cautions_in, notebook_html, with_cautions
from verifier.api.errors import LabelErrors
from verifier.api.model import Model, fitted_of
from verifier.api.per_row import id_texts
from verifier.api.result import Result, answer_of
from verifier.api.verified import confirm_rows
from verifier.core.arithmetic.numbers import Indices
from verifier.core.solver import Arithmetic
from verifier.parallel import Progress
from verifier.planning.arguments import label_errors_for, records, stage
from verifier.planning.attacks import at_risk, find_attacks
from verifier.planning.covering import choose
from verifier.planning.influence import ApproxInfluence
from verifier.solvers import Use
from verifier.tables.categories import value_text
from verifier.tables.classes import Classes
from verifier.tables.settings import Setting, whole_number
from verifier.tables.text import count

MOST_CHECKS = 1_000_000


class Recheck:
    """A list of training labels to verify. Made by `recheck`.

    Attributes:
        before: The result as it stands.
        after: The result if every listed label is confirmed. It is a forecast: a corrected label changes the fit.
        notes: Sentences that a reader of the list should know.
    """

    def __init__(self, rows: Indices, asked: int, before: Result, after: Result, notes: Iterable[str]) -> None:
        self._rows, self._asked = rows, asked
        self.before, self.after, self.notes = before, after, tuple(notes)

    def __len__(self) -> int:
        return len(self._rows)

    def to_frame(self) -> pd.DataFrame:
        """The labels, most useful first: row (position from 0), id, given_label, and verified_label to fill in."""
        fitted = answer_of(self.before).fitted
        labels = fitted.labels
        if isinstance(labels, Classes):
            given = [labels.values[place] for place in labels.index[self._rows].tolist()]
        else:
            given = labels.comparable[self._rows].tolist()
        blank = pd.Series([None] * len(self), dtype=object)
        ids = id_texts(fitted.ids[self._rows])
        return pd.DataFrame({"row": self._rows, "id": ids, "given_label": given, "verified_label": blank})

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values, with the labels as text."""
        frame, settings = self.to_frame(), self.before.settings
        return {
            "schema": 1,
            "settings": with_cautions(settings | {"count": self._asked}, cautions_in(settings)),
            "before": self.before.summary,
            "if_confirmed": self.after.summary,
            "labels": records(frame.assign(given_label=frame["given_label"].map(value_text))),
        }

    def __repr__(self) -> str:
        return f"<Recheck: {cautioned(self.before.settings, self._headline())}>"

    def _repr_html_(self) -> str:
        table = self.to_frame().drop(columns="verified_label").to_html(index=False, max_rows=10)
        return notebook_html(self.before.settings, self._headline(), table, self.notes)

    def _headline(self) -> str:
        before, after = self.before.summary, self.after.summary
        return (
            f"confirming {count(len(self), 'label')} takes the robust decisions from {before['robust']:,} to "
            f"{after['robust']:,} of {before['decisions']:,}"
        )


def recheck(
    model: Model,
    X: object,
    errors: LabelErrors,
    count: int,
    *,
    epsilon: Setting | None = None,
    threshold: Setting | None = None,
    cutoff: Setting | None = None,
    arithmetic: Arithmetic = "auto",
    precision: int | None = None,
    ids: object = None,
    progress: Progress | None = None,
) -> Recheck:
    """The `count` training labels whose confirmation makes the most rows of X robust, as far as a search can find.

    The search is in floats and may miss the optimum; the figures before and after come from `certify`. The list is
    shorter if fewer labels settle every fragile decision, or bear on one. Give the outcome to `with_verified`.

    The other arguments are those of `Model.certify`.
    """
    errors = label_errors_for(Use.RECHECK, fitted_of(model), errors)
    checks = whole_number(count, "The number of labels to recheck", 1, MOST_CHECKS)
    asked: dict[str, Any] = {"epsilon": epsilon, "threshold": threshold, "cutoff": cutoff}
    asked |= {"precision": precision, "ids": ids}
    before = model.certify(X, errors, arithmetic=arithmetic, progress=stage(progress, 0, 4), **asked)
    if not _any_at_risk(before):
        note = "No decision is fragile at this budget, so no label needs checking."
        return Recheck(np.zeros(0, dtype=np.int64), checks, before, before, [*before.notes, note])

    def confirmed(chosen: Indices, watcher: Progress | None = None) -> Result:
        return confirm_rows(model, chosen).certify(X, errors, arithmetic=arithmetic, progress=watcher, **asked)

    rows, sampled = _extreme_rows(model, answer_of(before), checks), False
    left = answer_of(confirmed(rows) if len(rows) else before)
    if len(rows) < checks and at_risk(left).any():
        influence = ApproxInfluence(left, Use.RECHECK)
        possible = min(checks - len(rows), len(influence.rows))
        attacks = find_attacks(left, influence, possible, stage(progress, 1, 4))
        rows = np.append(rows, influence.rows[choose(attacks, possible, stage(progress, 2, 4))])
        sampled = attacks.sampled
    after, too_few, enough = confirmed(rows, stage(progress, 3, 4)), 0, len(rows)
    while not _any_at_risk(after) and enough - too_few > 1:
        middle = (too_few + enough) // 2
        if (shorter := confirmed(rows[:middle])).summary == after.summary:
            after, enough = shorter, middle
        else:
            too_few = middle
    notes = [*before.notes, *_notes(before, after, enough, checks, sampled=sampled)]
    return Recheck(rows[:enough], checks, before, after, notes)


def _any_at_risk(result: Result) -> bool:
    return bool(at_risk(answer_of(result)).any())


def _extreme_rows(model: Model, answer: Answer, checks: int) -> Indices:
    """Where no range is proved at all: the fewest rows of highest leverage, by doubling, whose checks prove one."""
    unbounded = np.flatnonzero(at_risk(answer) & ~np.isfinite(answer.bounds.upper - answer.bounds.lower))
    if answer.entry.is_exact or not len(unbounded):
        return np.zeros(0, dtype=np.int64)
    influence, one = ApproxInfluence(answer, Use.RECHECK), answer.take([int(unbounded[0])]).question
    order = influence.rows[np.argsort(-np.linalg.norm(influence.vectors, axis=1), kind="stable")]
    for size in sorted({min(2**power, checks, len(order)) for power in range(checks.bit_length() + 1)}):
        found = ask(fitted_of(confirm_rows(model, order[:size])), one, answer.stated, answer.solver.method).bounds
        if np.isfinite(found.upper - found.lower).all():
            return order[:size]
    return order[:0]


def _notes(before: Result, after: Result, listed: int, asked: int, *, sampled: bool) -> list[str]:
    notes = []
    if sampled:
        notes.append("The labels were chosen for a random sample of the fragile decisions. The counts are of all.")
    if listed < asked:
        why = "no other bears on a fragile decision" if _any_at_risk(after) else "that leaves no decision fragile"
        notes.append(f"The list has {count(listed, 'label')}, not {asked:,}: {why}.")
    if after.summary["robust"] == before.summary["robust"]:
        notes.append("No list of this length was found that makes a decision robust. Check more labels.")
    return notes
