"""Robustness rates on one data set, fold by fold, through the public interface alone."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

import verifier
from benchmarks.paper import published
from benchmarks.paper.data import Data, Fold

BUDGETS = (0, *published.TABLE_1_BUDGETS, 8, 10, 12)
LOSSES = (0, 0.2, 0.5, 1, 1.5, 2)
EVERYONE, UNTARGETED = "everyone", "no targeting"
# Promoting the disadvantaged group, or demoting the advantaged one.
TARGETS: dict[str, Literal["promote", "demote"]] = {
    "Black": "promote",
    "White": "demote",
    "women": "promote",
    "men": "demote",
}

_RIDGES = (0.1, 1, 10, 100, *(digits * 10**power for power in (2, 3, 4) for digits in (2, 3, 5, 7, 10)), 200_000)


class Study:
    """Rates are percentages, in frames with a row for each budget (as a percentage) and a column for each fold."""

    def __init__(self, data: Data, folds: int) -> None:
        self.data, self._folds = data, data.folds[:folds]
        self._is_amount = not np.isin(data.y, (0, 1)).all()
        self._counted: dict[tuple[float, str, bool], list[pd.DataFrame]] = {}

    @cached_property
    def validation(self) -> pd.DataFrame:
        """`tune`'s table at a budget of 1%, as the mean over the folds, with a row for each penalty."""
        X, y, frames = self.data.X, self.data.y, []
        delta, epsilon = (max(published.TABLE_2), published.TABLE_2_EPSILON) if self._is_amount else (None, None)
        errors = verifier.LabelErrors("1%", delta=delta)
        for fold in self._folds:
            rows = fold.validation
            tuning = verifier.tune(self._fit(fold, 1), X[rows], y[rows], errors, ridges=_RIDGES, epsilon=epsilon)
            frames.append(tuning.to_frame())
        return pd.concat(frames).groupby("ridge").mean()

    def ridge(self, loss: float = 0) -> float:
        """The recipe's penalty, or else the most robust within this many points of the best accuracy."""
        if self.data.ridges is not None and loss in (0, 2):
            return self.data.ridges[loss == 2]
        table = self.validation
        merit = -table["rmse"] if self._is_amount else 100 * table["accuracy"]
        return float(table["rate"][merit >= merit.max() - loss].idxmax())

    def rates(
        self, *, loss: float = 0, target: str = UNTARGETED, group: str = EVERYONE, method: str = "exact"
    ) -> pd.DataFrame:
        key = self.ridge(loss), target, method == "box"
        if key not in self._counted:
            self._counted[key] = [self._count(fold, *key) for fold in self._folds]
        columns = []
        for frame in self._counted[key]:
            member = frame["group"].isna() if group == EVERYONE else frame["group"].str.contains(f"<{group}>", na=False)
            sums = frame[member & (frame["method"] == method)].groupby("budget")[["robust", "decisions"]].sum()
            columns.append(100 * (sums["robust"] / sums["decisions"]).to_numpy())
        return pd.DataFrame(np.column_stack(columns), index=BUDGETS)

    def amount_rates(self, delta: int, epsilon: int, budgets: Sequence[float]) -> pd.DataFrame:
        errors, columns = {"amounts": verifier.LabelErrors(0, delta=delta)}, []
        for fold in self._folds:
            model, X = self._fit(fold, self.ridge()), self.data.X[fold.test]
            curve = verifier.curve(model, X, errors, budgets=_shares(budgets), epsilon=epsilon, box=False)
            columns.append(100 * curve.to_frame()["rate"].to_numpy())
        return pd.DataFrame(np.column_stack(columns), index=list(budgets))

    def _count(self, fold: Fold, ridge: float, target: str, box: bool) -> pd.DataFrame:
        """One curve, by every combination of groups. Each is named like "<Black><women>"."""
        people, errors, by = self.data.people, verifier.LabelErrors(0), None
        if people is not None:
            by = ["".join(f"<{name}>" for name in people.columns[row]) for row in people.to_numpy()[fold.test]]
            if target != UNTARGETED:
                where = people[target].to_numpy()[fold.train]
                errors = verifier.LabelErrors(0, where=where, direction=TARGETS[target])
        model, X = self._fit(fold, ridge), self.data.X[fold.test]
        return verifier.curve(model, X, {target: errors}, budgets=_shares(BUDGETS), by=by, box=box).to_frame()

    def _fit(self, fold: Fold, ridge: float) -> verifier.Model:
        X, y = self.data.X[fold.train], self.data.y[fold.train]
        return verifier.fit(X, y, ridge=ridge, task="regression" if self._is_amount else "classification")


def _shares(budgets: Sequence[float]) -> list[str]:
    return [f"{budget}%" for budget in budgets]
