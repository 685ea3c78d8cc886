"""A whole certification job as plain arrays, for the engine and the baselines alike; and seeded random ones."""

import random
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from baselines import brute_force
from baselines.problem import Problem, Question, decisions, state


@dataclass(frozen=True)
class Instance:
    X: list[list[Any]]
    y: list[Any]
    X_new: list[list[Any]]
    fit: dict[str, Any]  # keywords of verifier.fit
    errors: dict[str, Any]  # of verifier.LabelErrors
    rule: dict[str, Any] = field(default_factory=dict)  # epsilon or threshold

    @cached_property
    def problem(self) -> Problem:
        return state(self.X, self.y, **self.fit, **self.errors)

    @cached_property
    def questions(self) -> list[Question]:
        return decisions(self.problem, self.X_new, **self.rule)

    def reachable_scores(self) -> list[Fraction]:
        """The scores that allowed datasets give the first decision, whatever the budget."""
        return [self.problem.scores(self.questions[0].point, c)[0] for c in brute_force.datasets(self.problem)]

    def tied_at(self, score: Fraction) -> "Instance":
        """The same job with the edge of a change exactly on `score`, for the first decision."""
        if "epsilon" in self.rule:
            return replace(self, rule={"epsilon": abs(score - self.problem.scores(self.questions[0].point, {})[0])})
        return replace(self, rule={"threshold": score})


def random_instance(seed: int) -> Instance:
    """A job small enough for every method. Its few, small values make ties and singular designs common."""
    source = random.Random(seed)
    pick = source.choice
    kind = pick(["two classes"] * 4 + ["amounts"] * 4 + ["several classes"])
    rows = source.randint(4, 9 if kind == "two classes" else 5)
    width = source.randint(1, 3)
    values: list[float] = pick([[0, 1], [-2, -1, 0, 1, 2], [-1.5, -0.3, 0.1, 0.2, 0.3, 1, 4.4]])
    X = [source.choices(values, k=width) for _ in range(rows)]
    X_new = [pick(X), source.choices(values, k=width)]
    fit: dict[str, Any] = {
        "ridge": pick([0, 0, 1, 1, 10, 0.1, Fraction(1, 3)]),
        "intercept": source.random() < 0.7,
        "standardize": source.random() < 0.2,
    }
    if source.random() < 0.3:
        fit["sample_weight"] = [1, *source.choices([0, 0.5, 1, 3], k=rows - 1)]
    errors: dict[str, Any] = {"budget": pick([0, 1, 1, 1, 2, 2, 3, "50%", "all"])}
    if source.random() < 0.4:
        errors["where"] = [True, *(source.random() < 0.6 for _ in range(rows - 1))]
    if source.random() < 0.2:
        errors["groups"] = ["a", "b", *source.choices("abc", k=rows - 2)]
        errors["group_budgets"] = {"a": pick([0, 1, "50%"]), "b": pick([1, 2])}
    if kind == "several classes":
        return Instance(X, ["p", "q", "r", *source.choices("pqrs", k=rows - 3)], X_new, fit, errors)

    if kind == "two classes":
        errors["direction"] = pick(["both", "both", "promote", "demote"])
        # Lopsided labels give decisions that take several errors to change.
        shares = pick([(1, 1), (1, 9), (9, 1)])
        instance = Instance(X, [0, 1, *source.choices([0, 1], shares, k=rows - 2)], X_new, fit, errors)
    else:
        per_row = (source.choices([0, -1, -0.5], k=rows), source.choices([0, 1, 2], k=rows))
        errors["delta"] = pick([1, 0.1, (0, 2), (-1, 0), (-0.5, 2), per_row])
        rule = {pick(["epsilon", "threshold"]): pick([0, 0.5, 1])}
        instance = Instance(X, source.choices(values, k=rows), X_new, {**fit, "task": "regression"}, errors, rule)
    scores = sorted(instance.reachable_scores())
    outer = scores[: len(scores) // 8 + 1] + scores[-(len(scores) // 8 + 1) :]
    return instance.tied_at(pick(pick([scores, outer]))) if source.random() < 0.5 else instance
