"""Random models of label errors: which labels are wrong in one drawn dataset, and what they really are."""

from __future__ import annotations

from typing import Any

import numpy as np

from verifier.api.answer import Answer
from verifier.api.per_row import Rows
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.exceptions import InputError
from verifier.planning.influence import ApproxInfluence, ranks_in_groups
from verifier.tables.classes import Classes
from verifier.tables.numbers import row_place
from verifier.tables.settings import setting_text, share
from verifier.tables.text import count


class RandomErrors:
    """Each label that may be wrong is so with the chance `rate`; or, without one, the budget is spent at random."""

    def __init__(self, answer: Answer, influence: ApproxInfluence, rate: object) -> None:
        self._labels, self._influence, rows = answer.fitted.labels, influence, answer.fitted.rows
        self._several_classes = answer.entry.several_classes
        pool, self._caps = len(influence.rows), influence.caps[influence.groups]
        self._count = min(influence.allowed.budget, int((ranks_in_groups(influence.groups) < self._caps).sum()))
        self._chance: float | Floats | None = None
        self.settings: dict[str, Any] = {"model": "rate", "rate": "per row", "errors": None, "eligible_rows": pool}
        labels = f"the {count(pool, 'training label')} that may be wrong"
        beyond = "independently and whatever the budget, so a robust decision may change too."
        if rate is None:
            self.settings |= {"model": "budget", "rate": None, "errors": self._count}
            within = " within the budgets of their groups" if influence.allowed.caps else ""
            verb = "is" if self._count == 1 else "are"
            which = f"Of {labels}, exactly {self._count:,} {verb}, drawn at random{within}."
        elif isinstance(rate, str) or not hasattr(rate, "__len__"):
            exact = share(rate, "The rate of random errors")
            self._chance, self.settings["rate"] = float(exact), setting_text(exact)
            which = f"Each of {labels} is so with a chance of {setting_text(100 * exact)}%, {beyond}"
        else:
            self._chance = _chances(rate, rows)[influence.rows]
            which = f"Each of {labels} is so with a chance of its own, {beyond}"
        if self._several_classes:
            which += " The true class is any other, with equal chance."
        elif not isinstance(self._labels, Classes):
            which += " The true amount is uniform over its interval."
        self.statement = which

    def draw(self, random: np.random.Generator) -> Floats:
        """One dataset, as the shift of the whitened coefficients: one row, or with several classes one for each."""
        influence, labels, wrong = self._influence, self._labels, self._wrong(random)
        if not isinstance(labels, Classes):
            steps = random.uniform(influence.low[wrong], influence.high[wrong])[None]
        elif self._several_classes:
            classes, old = np.arange(len(labels.values))[:, None], labels.index[influence.rows[wrong]]
            new = (old + random.integers(1, len(classes), len(wrong))) % len(classes)
            steps = 2.0 * (classes == new) - 2.0 * (classes == old)
        else:
            steps = (influence.low[wrong] + influence.high[wrong])[None]
        return np.asarray(steps @ influence.vectors[wrong])

    def _wrong(self, random: np.random.Generator) -> Indices:
        pool = len(self._influence.rows)
        if isinstance(self._chance, np.ndarray):
            return np.flatnonzero(random.random(pool) < self._chance)
        if self._chance is not None:
            return random.choice(pool, random.binomial(pool, self._chance), replace=False, shuffle=False)
        if not self._influence.allowed.caps:
            return random.choice(pool, self._count, replace=False, shuffle=False)
        order = random.permutation(pool)
        return order[ranks_in_groups(self._influence.groups[order]) < self._caps[order]][: self._count]


def _chances(given: object, rows: Rows) -> Floats:
    chances = rows.numbers(given, "rate").values
    if (outside := (chances < 0) | (chances > 1)).any():
        row = int(outside.argmax())
        raise InputError(f"{row_place('rate')(row)}: {chances[row]:g} is not a chance. Give a number from 0 to 1.")
    return chances
