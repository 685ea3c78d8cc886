"""A job together with the errors that it assumes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from verifier.cli.job import Decisions, Job, check_question, task_of
from verifier.cli.options import BudgetOptions, ColumnOptions, ErrorOptions, FileOptions, ModelOptions, RuleOptions
from verifier.multiplicity.result import Result
from verifier.report.findings import Comparison, Findings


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
        if rule is not None:
            check_question(task_of(model, errors), rule)
        super().__init__(train, columns, model, errors, files)
        if rule is None:
            self.require_one_score()
        self._budget = budget.budget
        self.assumed = self.label_errors(budget.budget)

    def findings(
        self,
        result: Result,
        decisions: Decisions | None = None,
        *,
        explain: Sequence[int] | None = None,
        comparison: Comparison | None = None,
    ) -> Findings:
        context = replace(self.context(self._budget, decisions), comparison=comparison)
        return Findings.of(result, context, groups=decisions.groups if decisions else None, explain=explain)
