"""Holds the engine's answers under spurious and missing rows against refits of the allowed datasets."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

import verifier
from baselines.linear import exact
from baselines.logistic_check import Judgement
from baselines.problem import Problem, Question
from baselines.row_refits import Additions, Cell, Dataset, Removals, RowRefits, Values, datasets
from verifier.tables.categories import value_key, value_text

RowErrors = verifier.SpuriousRows | verifier.MissingRows
Levels = Mapping[str, Sequence[str] | None]
"""For each feature, the keys of its categories in the order of their columns; None for a number."""


@dataclass(frozen=True)
class RowsCase:
    """One job. A question is None where a category was never seen. The errors of `problem` play no part."""

    name: str
    problem: Problem
    ids: Sequence[str]
    questions: Sequence[Question | None]
    results: Mapping[str, Sequence[verifier.Result]]
    """For each arithmetic, results whose records follow the questions."""
    stated: Sequence[RowErrors]
    levels: Levels

    @cached_property
    def errors(self) -> list[Removals | Additions]:
        """The budgets and the missing rows' values are those that the result says it assumed."""
        found: list[Removals | Additions] = []
        for stated, settings in zip(self.stated, self.results["auto"][0].settings["errors"], strict=True):
            if isinstance(stated, verifier.MissingRows):
                found.append(self._additions(settings))
                continue
            where = np.broadcast_to(True if stated.where is None else stated.where, len(self.problem.labels))
            found.append(Removals(settings["budget"], tuple(np.flatnonzero(where).tolist())))
        return found

    def _additions(self, settings: Mapping[str, Any]) -> Additions:
        classes, domain = self.problem.classes, settings["domain"]
        columns = [Values.of(domain[name], are_numbers=own is None) for name, own in self.levels.items()]
        label = Values.of(settings["label"], are_numbers=not classes)
        label = Values(tuple(Fraction(2 * classes.index(name) - 1) for name in label.listed)) if classes else label
        return Additions(settings["budget"], [*columns, label], exact(settings["weight"]), self._encode)

    def _encode(self, cells: Sequence[Cell]) -> tuple[Fraction, ...]:
        row: list[Any] = []
        for cell, own in zip(cells, self.levels.values(), strict=True):
            row += [cell] if own is None else [int(value_key(cell) == level) for level in own]
        return self.problem.point(row)

    @cached_property
    def _refits(self) -> RowRefits:
        return RowRefits(self.problem)

    @cached_property
    def scores(self) -> dict[Dataset, list[Fraction | None]]:
        """Of every question. Raises TooLargeError if there are too many datasets."""
        every = datasets(self.problem, self.errors, len(self.questions))
        return {dataset: self._refits.scores(dataset, self.questions) for dataset in every}

    def judge(self, arithmetic: str) -> list[Judgement]:
        """One for each question."""
        judgements: list[Judgement] = []
        records = [
            (result, place, row)
            for result in self.results[arithmetic]
            for place, row in enumerate(result.to_frame().to_dict("records"))
        ]
        for line, (question, (result, place, row)) in enumerate(zip(self.questions, records, strict=True)):
            scores = {dataset: each[line] for dataset, each in self.scores.items()}
            if question is None or (given := scores[Dataset()]) is None:
                is_silent = row["verdict"] == "unknown" and math.isnan(row["score"])
                judgements.append(("agree", None) if is_silent else ("differ", "the data does not determine it"))
                continue
            flaws = [*self._unsound(question, given, scores, row), *self._unmet(question, given, result, place, row)]
            if flaws:
                judgements.append(("differ", "; ".join(flaws)))
            elif row["verdict"] == "fragile" and row["fewest_errors_status"] != "exact":
                bracket = f"{row['fewest_errors_lower']} to {row['fewest_errors_upper']}"
                judgements.append(("undecided", f"it is fragile, but the fewest errors are only known to be {bracket}"))
            else:
                judgements.append(("undecided", row["reason"]) if row["verdict"] == "unknown" else ("agree", None))
        return judgements

    def _unsound(
        self, question: Question, given: Fraction, scores: Mapping[Dataset, Fraction | None], row: Mapping[Any, Any]
    ) -> Iterator[str]:
        """What some dataset shows to be false."""
        problem = self.problem
        if not pd.isna(row["decision"]) and value_text(row["decision"]) != question.decision(problem, (given,)):
            yield f"the decision is {row['decision']}, but the score is {float(given)}"
        for dataset, score in scores.items():
            if score is None and (math.isfinite(row["lower"]) or math.isfinite(row["upper"])):
                yield f"there is a range, but {dataset} does not determine it"
                break
            if score is not None and (score < row["lower"] or score > row["upper"]):
                yield f"{dataset} gives {float(score)}, outside {row['lower']} to {row['upper']}"
                break
        spoiling = (
            each for each, score in scores.items() if score is None or question.is_changed(problem, (given,), (score,))
        )
        if (smallest := min(spoiling, key=len, default=None)) is not None:
            if row["verdict"] == "robust":
                yield f"it is robust, but {smallest} changes it or leaves it undetermined"
            elif not pd.isna(least := row["fewest_errors_lower"]) and len(smallest) < least:
                yield f"it is said to take {least} errors, but {smallest} changes it or leaves it undetermined"

    def _unmet(
        self, question: Question, given: Fraction, result: verifier.Result, place: int, row: Mapping[Any, Any]
    ) -> Iterator[str]:
        """What the engine's own datasets do not bear out."""
        if row["verdict"] == "fragile" or not pd.isna(row["fewest_errors_upper"]):
            size, score = self._refit(question, result, place, None)
            is_changed = score is not None and question.is_changed(self.problem, (given,), (score,))
            if not is_changed or pd.isna(row["fewest_errors_upper"]) or size != row["fewest_errors_upper"]:
                yield f"the witness is not {row['fewest_errors_upper']} allowed rows that change it"
        # Where nothing moves, the computed score stands for both ends.
        slack = 1e-6 * (1 + abs(given)) if row["attained_lower"] == row["attained_upper"] else 0
        for end, sign in (("lower", -1), ("upper", 1)):
            if math.isfinite(attained := row[f"attained_{end}"]):
                score = self._refit(question, result, place, "lower" if sign < 0 else "upper")[1]
                if score is None or sign * (score - Fraction(attained)) < -slack:
                    yield f"the {end} end {attained} is not attained by its rows"

    def _refit(
        self, question: Question, result: verifier.Result, place: int, end: Literal["lower", "upper"] | None
    ) -> tuple[int, Fraction | None]:
        """The size and the score of one of the engine's datasets. There is no score unless it is allowed."""
        changes, dataset, used = result.changes(place, end), Dataset(), Counter[int]()
        if changes is None or changes.labels or changes.cells:
            return 0, None
        for model, row in changes.removed:
            errors = self.errors[model]
            if not isinstance(errors, Removals) or row not in errors.eligible or row in dataset.removed:
                return 0, None
            dataset += Dataset((row,))
            used[model] += 1
        for model, copies, features, label in changes.added:
            errors, cells = self.errors[model], [*(features[name] for name in self.levels), label]
            if not isinstance(errors, Additions) or (added := errors.row(cells)) is None:
                return 0, None
            dataset += Dataset((), (added,) * copies)
            used[model] += copies
        is_allowed = all(used[model] <= errors.budget for model, errors in enumerate(self.errors))
        return len(dataset), self._refits.scores(dataset, [question])[0] if is_allowed else None
