"""A job together with the errors that it assumes: those of `--budget` and its options, or of `--errors`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from verifier.api.result import Result
from verifier.cli.file_options import FileOptions
from verifier.cli.job import Decisions, Job, check_question, task_of
from verifier.cli.options import (
    BudgetOptions,
    ColumnOptions,
    ErrorOptions,
    ModelOptions,
    RuleOptions,
    Task,
)
from verifier.exceptions import InputError
from verifier.report.findings import Comparison, Findings
from verifier.tables.classes import MAX_CLASSES

if TYPE_CHECKING:
    from verifier.api.errors import ErrorModel
    from verifier.cli.errors_file import ErrorsFile


class Inquiry(Job):
    """`assumed` is what to pass to the model as its errors."""

    def __init__(
        self,
        train: Path,
        columns: ColumnOptions,
        model: ModelOptions,
        budget: BudgetOptions,
        errors: ErrorOptions,
        files: FileOptions,
        rule: RuleOptions | None = None,
    ) -> None:
        """Without a `rule` the question is about a sign, which needs a model with one score."""
        self._file, self._budget = budget.file, budget.budget or ""
        if (file := self._file) is not None:
            _refuse_flags(errors, file)
            errors = replace(errors, suspects=file.suspects)
        task = task_of(model, errors) if file is None else _task_with(file, model, rule)
        if rule is not None:
            check_question(task, rule)
        ordered = file.ordered_columns if file else None
        super().__init__(train, columns, model, errors, files, task=task, also_filled=ordered)
        if rule is None:
            self.require_one_score()
        self.assumed: ErrorModel | list[ErrorModel]
        if file is None:
            self.assumed = self.label_errors(self._budget)
            return
        self.assumed = file.models(self.table, self.model, self.listed)
        if (labels := file.lone_labels) is not None:  # The results are then those of the same options as flags.
            self._budget, self.conditions = labels.budget, labels.conditions(self.table)
            self.budget_by = labels.budget_by and self.table.find(labels.budget_by)

    @property
    def amounts_remedy(self) -> str:
        if self._file is None:
            return super().amounts_remedy
        has_labels = any(section.kind == "labels" for section in self._file.sections)
        return "add --task regression" + f", and a delta under [[labels]] in {self._file.path}" * has_labels

    def _labels(self) -> NDArray[Any]:
        """`--delta` does not go with a file of errors, so a label of amounts needs another remedy."""
        table, label, file = self.table, self.label, self._file
        may_be_amounts = self.task is Task.classification and label not in self.categorical
        if file is not None and may_be_amounts and len(table.distinct(label)[1]) > 2 and table.holds_numbers(label):
            values = set(table.numbers(label).tolist())
            most = 2 if file.lone_labels is None or any(value % 1 for value in values) else MAX_CLASSES
            if len(values) > most:
                raise InputError(
                    f"{table.title(label)} has {len(values):,} different numbers. If they are amounts, "
                    f"{self.amounts_remedy}. If they are classes, give a label with one class against the rest."
                )
        return super()._labels()

    def require_only_labels(self, flag: str) -> None:
        if self._file is not None and self._file.lone_labels is None:
            raise InputError(f"{flag} is for wrong labels alone, and {self._file.path} has other errors. Leave it out.")

    def findings(
        self,
        result: Result,
        decisions: Decisions | None = None,
        *,
        explain: Sequence[int] | None = None,
        comparison: Comparison | None = None,
    ) -> Findings:
        if self._file is not None:
            self._file.annotate(result)
        context = replace(self.context(self._budget, decisions), comparison=comparison)
        return Findings.of(result, context, groups=decisions.groups if decisions else None, explain=explain)


def _refuse_flags(errors: ErrorOptions, file: "ErrorsFile") -> None:
    defaults = vars(ErrorOptions(verified=errors.verified))
    for name, value in vars(errors).items():
        if (value or None) != (defaults[name] or None):
            raise InputError(f"--{name.replace('_', '-')} does not go with --errors. Put it in {file.path}.")


def _task_with(file: "ErrorsFile", model: ModelOptions, rule: RuleOptions | None) -> Task:
    """A delta for the labels implies amounts, and so does `--epsilon`."""
    if file.has_delta and model.task is Task.classification:
        raise InputError(f"{file.path} has a delta for amounts, but --task is classification. Leave one of them out.")
    if model.task is Task.classification and rule is not None and rule.epsilon is not None:
        raise InputError("--epsilon is for amounts, but --task is classification. Leave one of them out.")
    amounts = file.has_delta or (rule is not None and rule.epsilon is not None)
    return model.task or (Task.regression if amounts else Task.classification)
