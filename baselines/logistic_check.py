"""Holds the engine's answers for a logistic model against a refit of every allowed dataset."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

import pandas as pd

import verifier
from baselines import engine
from baselines.instances import Instance
from baselines.linear import exact
from baselines.logistic_refits import TIE, Flipped, Refits, flip_sets, logit
from baselines.problem import Problem, Question, decisions, signs
from verifier.tables.categories import value_text

ARITHMETICS: tuple[Literal["auto", "interval"], ...] = ("auto", "interval")
"""On a small job the first enumerates, and the second rests on the bound and the search."""

Judgement = tuple[Literal["agree", "differ", "undecided"], str | None]


@dataclass(frozen=True)
class LogisticCase:
    """One job. A question is None where a category was never seen. There are no results if the fit was refused."""

    name: str
    problem: Problem
    ids: Sequence[str]
    questions: Sequence[Question | None]
    results: Mapping[str, Sequence[verifier.Result]]
    """For each arithmetic, results whose records follow the questions."""

    @classmethod
    def of(cls, name: str, instance: Instance) -> "LogisticCase":
        """The decisions, and then the signs of the coefficients."""
        problem, errors = instance.problem, verifier.LabelErrors(**instance.errors)
        questions = [*decisions(problem, instance.X_new, threshold=threshold_of(instance.rule)), *signs(problem)]
        ids = [str(number) for number in range(1, len(questions) + 1)]
        try:
            model = verifier.fit(instance.X, instance.y, model="logistic", **instance.fit)
        except verifier.InputError:
            return cls(name, problem, ids, questions, {})
        results = {
            str(each): (
                model.certify(instance.X_new, errors, arithmetic=each, **instance.rule),
                model.coefficients(errors, arithmetic=each),
            )
            for each in ARITHMETICS
        }
        return cls(name, problem, ids, questions, results)

    @cached_property
    def refits(self) -> Refits:
        return Refits(self.problem)

    def judge(self, arithmetic: str) -> list[Judgement]:
        """One for each question. Raises TooLargeError if there are too many datasets."""
        if not self.results:
            fitted = self.refits.coefficients() is not None
            return [("undecided", "the fit was refused, but one exists") if fitted else ("agree", None)] * len(self.ids)
        sets, judgements = list(flip_sets(self.problem)), list[Judgement]()
        records = [
            (result, place, row)
            for result in self.results[arithmetic]
            for place, row in enumerate(result.to_frame().to_dict("records"))
        ]
        for question, (result, place, row) in zip(self.questions, records, strict=True):
            if question is None or not self.problem.determines(question.point):
                is_silent = row["verdict"] == "unknown" and math.isnan(row["score"])
                judgements.append(("agree", None) if is_silent else ("differ", "the data does not determine it"))
                continue
            scores = {flipped: self.refits.score(question, flipped) for flipped in sets}
            if flaws := list(self._flaws(question, scores, result, place, row)):
                judgements.append(("differ", "; ".join(flaws)))
            else:
                judgements.append(("undecided", row["reason"]) if row["verdict"] == "unknown" else ("agree", None))
        return judgements

    def _flaws(
        self,
        question: Question,
        scores: Mapping[Flipped, Fraction | None],
        result: verifier.Result,
        place: int,
        row: Mapping[Any, Any],
    ) -> Iterator[str]:
        problem, given = self.problem, scores[frozenset()]
        if given is None:
            yield "the data has no fit"
            return
        if not abs(row["score"] - given) <= 1e-6 * (1 + abs(given)):
            yield f"the score is {row['score']}, against {float(given)}"
        if not pd.isna(row["decision"]) and value_text(row["decision"]) != question.decision(problem, (given,)):
            yield f"the decision is {row['decision']}, but the score is {float(given)}"
        unfit = [flipped for flipped, score in scores.items() if score is None]
        changing = [
            flipped
            for flipped, score in scores.items()
            if score is not None and question.is_changed(problem, (given,), (score,))
        ]
        if unfit and (math.isfinite(row["lower"]) or math.isfinite(row["upper"])):
            yield f"there is a range, but rows {sorted(unfit[0])} leave no fit"
        for flipped, score in scores.items():
            if score is not None and not (row["lower"] <= score + TIE and score - TIE <= row["upper"]):
                yield f"rows {sorted(flipped)} give {float(score)}, outside {row['lower']} to {row['upper']}"
                break
        least = problem.budget + 1 if row["verdict"] == "robust" else row["fewest_errors_lower"]
        if not pd.isna(least) and (spoiling := [each for each in changing + unfit if len(each) < least]):
            yield f"it is said to take {least} errors, but rows {sorted(spoiling[0])} change it or leave no fit"
        witness, size = self._rows(result, place, None), row["fewest_errors_upper"]
        is_claimed = witness is not None or row["verdict"] == "fragile" or not pd.isna(size)
        if is_claimed and (witness is None or witness not in changing or pd.isna(size) or len(witness) != size):
            yield f"the witness is {witness and sorted(witness)}, which is not {size} allowed rows that change it"
        for end, sign in (("lower", -1), ("upper", 1)):
            rows, attained = self._rows(result, place, "lower" if sign < 0 else "upper"), row[f"attained_{end}"]
            reached = None if rows is None else scores.get(rows)
            # Where nothing moves, the computed score stands for both ends.
            slack = 1e-6 * (1 + abs(given)) if row["attained_lower"] == row["attained_upper"] else TIE
            if reached is None or not sign * (reached - Fraction(attained)) >= -slack:
                yield f"the {end} end {attained} is not attained by its rows"

    def _rows(self, result: verifier.Result, place: int, end: Literal["lower", "upper"] | None) -> Flipped | None:
        changes = engine.witness(self.problem, result, place, end)
        return frozenset(changes) if changes is not None and self.problem.allows(changes) else None


def threshold_of(rule: Mapping[str, Any]) -> Fraction:
    """On the scale of the log-odds."""
    return exact(rule.get("threshold") or 0) if rule.get("cutoff") is None else logit(exact(rule["cutoff"]))
