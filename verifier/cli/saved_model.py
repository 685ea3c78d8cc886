"""A saved model in the place of TRAIN: it brings its table, its columns and the model's options."""

from dataclasses import fields, replace
from typing import Any

import pandas as pd

from verifier.api import saved
from verifier.api.own_table import own_table
from verifier.cli.error_spec import ErrorSpec
from verifier.cli.options import (
    ColumnOptions,
    EmptyCells,
    FileOptions,
    ModelOptions,
    RuleOptions,
    Task,
    TrainingOptions,
)
from verifier.exceptions import InputError
from verifier.tables.features import complete_rows
from verifier.tables.table import Table
from verifier.tables.text import fold, quote


def typed_options(options: TrainingOptions) -> dict[str, Any]:
    """The options of the columns and the model that were given, by their flags."""
    return {
        f"--{field.name.replace('_', '-')}": value
        for group in (options.columns, options.model)
        for field in fields(group)
        if (value := getattr(group, field.name)) != field.default
    }


class SavedModel:
    """`options` are those of the command line, completed from the file. `X` has the features' types, and no row."""

    def __init__(self, given: TrainingOptions) -> None:
        self.path, self.fitted = given.train, saved.read(given.train)
        self.kept = self.fitted.kept or own_table(self.fitted, given.train)
        self.task = Task.classification if self.fitted.classes else Task.regression
        typed = typed_options(given)
        if self.kept.table.source.sha256 is None:
            self._rename(label=typed.pop("--label", None), id=typed.get("--id"))
        self._refuse_other_options(typed)
        fill, stored_id = self.fitted.assumptions.fill, self.kept.options.get("--id")
        self.X = pd.DataFrame(
            {
                each.name: pd.Series(dtype=float if each.levels is None else pd.CategoricalDtype(list(each.levels)))
                for each in self.fitted.fit.training.features[self.fitted.assumptions.has_constant_column :]
                if not (fill and each.name in fill.flags)
            }
        )
        columns = ColumnOptions(label=self.kept.label, id=str(stored_id) if stored_id else given.columns.id)
        self.options = replace(
            given, columns=columns, model=ModelOptions(task=self.task), files=self._files(given.files)
        )
        self.rows_in_use = self._rows_in_use()

    def require_question(self, spec: ErrorSpec, rule: RuleOptions | None) -> None:
        for_amounts = (spec.labels and spec.labels.delta is not None) or (rule and rule.epsilon is not None)
        if for_amounts and self.task is Task.classification:
            raise InputError(
                f"{self.path} was fitted to classes, and a delta or an epsilon is for amounts. "
                "Leave it out, or fit the model again with --task regression."
            )

    def _rows_in_use(self) -> Table:
        kept = self.kept
        needed = [name for name in (kept.label, kept.id, kept.weight, *self.X.columns) if name]
        fits = all(map(kept.table.has, needed))
        table = complete_rows(kept.table, needed, drop=True) if fits and kept.drops_rows else kept.table
        if not fits or len(table) != self.fitted.rows.count:
            raise InputError(f"{self.path} is damaged: its table does not fit its model. Fit and save it again.")
        return table

    def _rename(self, **wanted: str | None) -> None:
        """A model from Python has no names for its label and its ids, so the command line may give them."""
        for role, name in wanted.items():
            table, old = self.kept.table, getattr(self.kept, role)
            if name is None or old is None or (role == "id" and table.has(name)) or fold(name) == fold(old):
                continue
            if table.has(name):
                raise InputError(f"--{role} {quote(name)} is another column of {self.path}. Leave it out.")
            source = replace(table.source, header=tuple(name if each == old else each for each in table.source.header))
            renamed: dict[str, Any] = {role: name, "table": Table(source, table.columns, table.rows, table.positions)}
            self.kept = replace(self.kept, **renamed)

    def _refuse_other_options(self, typed: dict[str, Any]) -> None:
        stored = {
            "--id": typed.get("--id"),
            "--task": self.task.value,
            "--model": self.fitted.fit.family,
        } | self.kept.options
        for flag, value in typed.items():
            if value != stored.get(flag):
                raise InputError(
                    f"{flag} does not go with {self.path}, which has its own columns and model. "
                    "Leave it out, or give it to `verifier fit` and save the model again."
                )

    def _files(self, given: FileOptions) -> FileOptions:
        """The decisions are read as the training file was, unless told otherwise. Marks of missing values add up."""
        own = EmptyCells.drop if self.kept.drops_rows else EmptyCells.error
        own = EmptyCells.fill if self.fitted.assumptions.fill else own
        if given.empty_cells not in (own, EmptyCells.error) and EmptyCells.fill in (own, given.empty_cells):
            raise InputError(
                f"--empty-cells {given.empty_cells} does not go with {self.path}, which was fitted with {own}. "
                "Leave it out, or fit the model again."
            )
        return given.after(self.kept.table.source.options, own)
