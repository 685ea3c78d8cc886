"""Brackets on the fewest errors over many budgets, for solvers whose answer reaches only as far as its own budget."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from verifier.api.answer import Answer, answer_with
from verifier.core.arithmetic.numbers import Indices
from verifier.parallel import Progress
from verifier.planning.arguments import stage
from verifier.solvers import prepare


def at_budget(answer: Answer, budget: int, progress: Progress | None = None) -> Answer:
    """The same question, at another budget of its one error model. It is one of many."""
    (allowed,), fitted = answer.solver.errors, answer.fitted
    solver = prepare(fitted.fit, [replace(allowed, budget=budget)], replace(answer.solver.method, hasty=True))
    return answer_with(solver, fitted, answer.stated, answer.question, progress)


def narrowed(
    answer: Answer, budgets: Iterable[int], progress: Progress | None = None
) -> Iterator[tuple[Indices, Indices]]:
    """The two ends of the brackets after each of the rising budgets, which is asked of the decisions still open."""
    lower, upper = answer.bounds.fewest_lower, answer.bounds.fewest_upper
    budgets = list(budgets)
    for place, budget in enumerate(budgets):
        still_open = np.flatnonzero((lower > 0) & (lower <= budget) & (budget < upper))
        if len(still_open) and budget != answer.solver.budget:
            found = at_budget(answer.take(still_open.tolist()), budget, stage(progress, place, len(budgets))).bounds
            lower, upper = lower.copy(), upper.copy()
            lower[still_open] = np.maximum(lower[still_open], found.fewest_lower)
            upper[still_open] = np.minimum(upper[still_open], found.fewest_upper)
        yield lower, upper
