"""From the files and options of a command line to a model, its label errors and the decisions to certify."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.api.budget import Budget
from verifier.api.cautions import other_notes
from verifier.api.errors import LabelErrors
from verifier.api.model import Model, fit
from verifier.api.result import Result
from verifier.cli.file_options import FileOptions
from verifier.cli.options import ColumnOptions, ErrorOptions, ModelOptions, RuleOptions, Task
from verifier.exceptions import InputError
from verifier.report.findings import Context
from verifier.report.tally import Groups
from verifier.tables.classes import to_classes
from verifier.tables.conditions import parse_condition, rows_where
from verifier.tables.features import (
    choose_features,
    class_labels,
    column_list,
    matching_frame,
    split_list,
    training_frame,
)
from verifier.tables.missing import LeftOut, MissingValues
from verifier.tables.reading import read_table
from verifier.tables.table import Table
from verifier.tables.text import count, fold, quote, suggestion

# A training column with more values than this adds no empty groups to --by.
_MOST_TRAINING_GROUPS = 50
# A mistyped id is compared with this many.
SUGGESTED_IDS = 10_000


@dataclass(frozen=True)
class Decisions:
    """The cases to certify: `X`, `ids` and `groups` have one entry for each row of `table`."""

    table: Table
    X: pd.DataFrame
    ids: NDArray[np.object_]
    groups: Groups | None
    left_out: Sequence[LeftOut]
    """The rows of the file, so far, that `--empty-cells drop` removed."""
    unanswered: Sequence[LeftOut]
    """Those of them that were asked about."""
    is_last: bool = True
    """False for a chunk that others follow."""


class Job:
    """A training file, read and checked. `X`, `y`, `weights`, `ids`, `eligible` and `listed` follow `table`.

    `label`, `id`, `weight`, `budget_by`, `features` and `filled` are column names as the training file spells them.
    """

    def __init__(
        self,
        train: Path,
        columns: ColumnOptions,
        model: ModelOptions,
        errors: ErrorOptions,
        files: FileOptions,
        *,
        task: Task | None = None,
        also_filled: Callable[[Table], list[str]] | None = None,
    ) -> None:
        """`task` and `also_filled`, more columns that every row must fill, are for errors that come from a file."""
        self.path, self.columns, self.model_options, self.errors, self.files = train, columns, model, errors, files
        self.task = task or task_of(model, errors)
        listed = split_list(columns.features or ())
        table = read_table(train, files.for_reading(), expect=[columns.label, columns.id, columns.weight, *listed])
        self.label = table.find(columns.label, "--label")
        # The decisions must have the id column. Training rows can do without, since they have row numbers.
        self.id = table.find(columns.id) if columns.id and table.has(columns.id) else None
        self.weight = None if columns.weight is None else table.find(columns.weight, "--weight")
        self.budget_by = None if errors.budget_by is None else table.find(errors.budget_by, "--budget-by")
        reserved = [name for name in (self.label, self.id, self.weight) if name]
        self.features = choose_features(table, reserved, columns.features or (), columns.drop or ())
        if self.label in self.features:
            raise InputError(f"--features includes the label {quote(self.label)}. Leave it out of the list.")
        self.categorical = column_list(table, columns.categorical or (), "--categorical")
        self.conditions = [parse_condition(text, table) for text in errors.where or ()]
        ordered = [condition.column for condition in self.conditions if condition.is_ordering]
        ordered += also_filled(table) if also_filled else []
        self.filled = list(dict.fromkeys([*reserved, *self.features, *ordered]))
        missing = MissingValues(self.filled, drop=files.drops_rows, id_column=self.id)
        self.table, self.left_out = missing.whole(table), missing.left_out
        self.ids = self.table.ids(self.id)
        self.y = self._labels()
        self.weights = self._weights()
        self.eligible = rows_where(self.table, self.conditions) if self.conditions else None
        self.listed = None
        if errors.suspects is not None:
            from verifier.temporal.suspect_lists import suspect_rows

            self.listed = suspect_rows(errors.suspects, table, self.label, self.id)[self.table.positions - 1]
            self.eligible = self.listed if self.eligible is None else self.eligible & self.listed
        self.X = training_frame(self.table, self.features, self.categorical)

    def _labels(self) -> NDArray[Any]:
        if self.task is Task.regression:
            return self.table.numbers(self.label)
        labels = class_labels(self.table, self.label, declared=self.label in self.categorical)
        classes = to_classes(labels, positive=self.columns.positive, what=self.table.title(self.label))
        sizes = np.bincount(classes.index, minlength=len(classes.names))
        if len(sizes) > 2 or not sizes.all():
            rarest = int(sizes.argmin())
            self.table.source.note(
                f"{self.table.title(self.label)} has {len(sizes):,} classes; the rarest, "
                f"{quote(classes.names[rarest])}, is in {count(int(sizes[rarest]), 'row')}."
            )
        return labels

    def _weights(self) -> NDArray[np.float64] | None:
        if not self.weight:
            return None
        weights = self.table.numbers(self.weight)
        if weights.min() < 0:
            place = int((weights < 0).argmax())
            cell = quote(self.table.cell(place, self.weight))
            raise self.table.error(place, self.weight, f"the weight {cell} is negative. Give 0 or more.")
        return weights

    @cached_property
    def model(self) -> Model:
        """The model that the options describe."""
        model = fit(
            self.X,
            self.y,
            task="regression" if self.task is Task.regression else "classification",
            ridge=self.model_options.ridge,
            intercept=not self.model_options.no_intercept,
            standardize=self.model_options.standardize,
            sample_weight=self.weights,
            positive=self.columns.positive,
            ids=self.ids,
        )
        if not self.errors.verified:
            return model
        from verifier.cli.verified_file import with_verified_files

        return with_verified_files(model, self.errors.verified, self.table, self.id, self.left_out)

    @property
    def amounts_remedy(self) -> str:
        """How to say that the labels are amounts."""
        return "add --delta"

    def require_one_score(self) -> None:
        """Refuses more than two classes, for the commands that ask about a difference in score."""
        if len(classes := self.model.classes or ()) > 2:
            raise InputError(
                f"{self.table.title(self.label)} has {len(classes):,} classes, each with a score and coefficients of "
                "its own. Give a label column that has one class against the rest or, for amounts, "
                f"{self.amounts_remedy}."
            )

    def label_errors(self, budget: str) -> LabelErrors:
        """The error model that the options describe, at this budget."""
        parsed = Budget.parse(budget, "--budget")
        if parsed.share and not parsed.rows(len(self.table)):
            self.table.source.note(
                f"{budget} of {count(len(self.table), 'row')} rounds down to 0, so no label may be wrong."
            )
        direction: Any = self.errors.direction.value
        return LabelErrors(
            budget,
            where=self.eligible,
            direction=direction,
            delta=self.delta,
            groups=self.table.text(self.budget_by, allow_empty=True) if self.budget_by else None,
            group_budgets=self.group_budgets or None,
        )

    @property
    def delta(self) -> str | tuple[str, str] | None:
        """A radius or (low, high), as typed."""
        if self.errors.delta is None or ":" not in self.errors.delta:
            return self.errors.delta
        low, _, high = self.errors.delta.partition(":")
        return low, high

    @cached_property
    def group_budgets(self) -> dict[str, str]:
        """Each `--group-budget`, as typed."""
        if bool(self.budget_by) != bool(self.errors.group_budget):
            raise InputError(
                "--budget-by and --group-budget go together, as in --budget-by branch --group-budget A=1%."
            )
        budgets: dict[str, str] = {}
        for text in self.errors.group_budget or ():
            group, sign, budget = text.rpartition("=")
            if not sign or group.strip() in budgets:
                raise InputError(f"--group-budget {quote(text)}: give each group once, like A=1% or A=25.")
            budgets[group.strip()] = budget
        return budgets

    def read_decisions(self, path: Path, *, by: str | None = None, sheet: str | None = None) -> Decisions:
        """A decisions file. Columns that are not features, the id or `by` are ignored."""
        table = read_table(path, self.files.for_reading(sheet), expect=[*self.features, self.columns.id, by])
        return self.decisions_in(table, by=by)

    def decisions_in(self, table: Table, *, by: str | None = None, also_filled: Sequence[str] = ()) -> Decisions:
        """A decisions table, or one chunk of it."""
        missing = self.missing_values(table, also_filled)
        complete = missing.whole(table)
        groups = None if by is None else self._groups(complete, complete.find(by, "--by"))
        X = matching_frame(complete, self.table, self.X)
        return Decisions(complete, X, complete.ids(self.columns.id), groups, missing.left_out, missing.left_out)

    def missing_values(self, table: Table, also_filled: Sequence[str] = ()) -> MissingValues:
        """Follows the columns that every decision must fill."""
        ids = [] if self.columns.id is None else [table.find(self.columns.id, "--id")]
        features = [table.find(name, "a feature; leave it out with --drop") for name in self.features]
        return MissingValues([*also_filled, *features, *ids], drop=self.files.drops_rows, id_column=self.columns.id)

    def _groups(self, table: Table, by: str) -> Groups:
        found = table.categories(by, allow_empty=True)
        trained = self.table.categories(by, allow_empty=True).names if self.table.has(by) else ()
        return Groups.of(by, found, also=trained if len(trained) <= _MOST_TRAINING_GROUPS else ())

    def context(self, budget: str, decisions: Decisions | None = None) -> Context:
        """What a reader of the results needs to know about the files."""
        return Context(
            train=self.table.source.name,
            label=self.label,
            features=tuple(self.features),
            levels={name: len(self.X[name].cat.categories) for name in self.X.select_dtypes("category").columns},
            weight=self.weight,
            budget=budget.strip(),
            where=tuple(map(str, self.conditions)),
            budget_by=self.budget_by,
            has_training_ids=self.id is not None,
            training_rows=self.table.rows,
            training_rows_left_out=len(self.left_out),
            decisions_left_out=len(decisions.left_out) if decisions else 0,
            suspects=self.errors.suspects.name if self.errors.suspects else None,
            left_out_training=self.left_out,
            left_out_cases=decisions.left_out if decisions else (),
            unanswered=decisions.unanswered if decisions else (),
        )

    def notes(self, result: Result, decisions: Decisions | None = None) -> list[str]:
        """All to tell the user but the cautions. The model's own notes are about arrays; the files' cover them."""
        about_files = [*self.table.source.notes, *(decisions.table.source.notes if decisions else ())]
        return about_files + [
            note for note in other_notes(result.notes, result.settings) if note not in self.model.notes
        ]


def task_of(model: ModelOptions, errors: ErrorOptions) -> Task:
    """Classes or amounts. `--delta` implies amounts, and amounts need it."""
    if errors.delta is None and model.task is Task.regression:
        raise InputError("Amounts need --delta: how far a wrong label may be off, such as 1000 or 0:10000.")
    if errors.delta is not None and model.task is Task.classification:
        raise InputError("--delta is for amounts, but --task is classification. Leave one of them out.")
    return Task.classification if errors.delta is None else Task.regression


def check_question(task: Task, question: RuleOptions) -> None:
    """Refuses a question that does not fit the task, before any file is read."""
    if task is Task.classification and question.epsilon is not None:
        raise InputError("--epsilon is for amounts. Add --delta to say how far a wrong label may be off.")
    if task is Task.regression and (question.epsilon is None) == (question.threshold is None):
        raise InputError(
            "Amounts need exactly one of --epsilon (how far a prediction may move) and --threshold (a value that it "
            "must not cross)."
        )


def find_ids(ids: list[str], wanted: Sequence[str], owner: str) -> NDArray[np.intp]:
    """The sorted places of the ids that `--only` lists: as typed or, failing that, in any letter case."""
    exact = {text: place for place, text in enumerate(ids)}
    places = set()
    for name in (name for text in wanted for name in ([text] if text in exact else split_list([text]) or [text])):
        found = [exact[name]] if name in exact else [place for text, place in exact.items() if fold(text) == fold(name)]
        if not found:
            raise InputError(
                f"--only: {owner} has no {quote(name)}.{suggestion(name, ids[:SUGGESTED_IDS])} "
                f"Its ids run from {quote(ids[0])} to {quote(ids[-1])}."
            )
        places.update(found)
    return np.array(sorted(places), dtype=np.intp)
