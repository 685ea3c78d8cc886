"""Refit every allowed dataset in fractions. It is the oracle of the tests, and uses neither z nor a greedy choice.

An amount may take any value in its interval. Only the ends are tried: a score is affine in each label, so its
extremes lie there.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from baselines.linear import Vector, dot
from baselines.problem import UNDETERMINED, Answer, Changes, Problem, Question, TooLargeError, margins

MAX_DATASETS = 200_000

_Fits = list[tuple[Changes, list[Vector]]]


def dataset_count(problem: Problem) -> int:
    """How many relabellings there are, the budget and the groups' caps aside. Raises TooLargeError past the limit."""
    choices = [1 + len(others) for others in problem.alternatives if others]
    if math.prod(choices[:64]) > MAX_DATASETS:
        raise TooLargeError(f"{len(choices):,} rows may be wrong, which gives over {MAX_DATASETS:,} datasets")
    return math.prod(choices)


def datasets(problem: Problem) -> Iterator[Changes]:
    """Every allowed relabelling whatever the budget, fewest changes first. The first is the data as given."""
    changeable = [row for row, others in enumerate(problem.alternatives) if others]
    dataset_count(problem)
    for count in range(len(changeable) + 1):
        for rows in itertools.combinations(changeable, count):
            if problem.within_caps(rows):
                for labels in itertools.product(*(problem.alternatives[row] for row in rows)):
                    yield dict(zip(rows, labels, strict=True))


def solve(problem: Problem, questions: Sequence[Question]) -> list[Answer]:
    """The range, the verdict and the fewest errors for each question."""
    fits = [(changes, problem.refit(changes)) for changes in datasets(problem)]
    return [_answer(problem, q, fits) if problem.determines(q.point) else UNDETERMINED for q in questions]


def _answer(problem: Problem, question: Question, fits: _Fits) -> Answer:
    outcomes = [(changes, tuple(dot(theta, question.point) for theta in fit)) for changes, fit in fits]
    before = outcomes[0][1]
    witness = next((changes for changes, after in outcomes if question.is_changed(problem, before, after)), None)
    reachable = [margins(before, after) for changes, after in outcomes if len(changes) <= problem.budget]
    by_rival = list(zip(*reachable, strict=True))
    return Answer.of(problem, question, before, min(map(min, by_rival)), min(map(max, by_rival)), witness)


def tightest_box(problem: Problem) -> list[tuple[Fraction, Fraction]]:
    """Each coefficient's least and greatest value. A singular design keeps its earliest independent columns."""
    if problem.has_several_classes:
        raise ValueError("the box is defined for two classes and for amounts")
    within_budget = itertools.takewhile(lambda changes: len(changes) <= problem.budget, datasets(problem))
    models = [problem.refit(changes)[0] for changes in within_budget]
    return [(min(values), max(values)) for values in zip(*models, strict=True)]


def solve_with_box(problem: Problem, questions: Sequence[Question]) -> list[Answer]:
    """The range of each score over the tightest box. It proves "robust" or nothing."""
    box = tightest_box(problem)
    answers = []
    for question in questions:
        if not problem.determines(question.point):
            answers.append(UNDETERMINED)
            continue
        before = problem.scores(question.point, {})
        terms = [(x * low, x * high) for x, (low, high) in zip(question.point, box, strict=True)]
        lower, upper = sum(map(min, terms), Fraction(0)), sum(map(max, terms), Fraction(0))
        crosses = any(question.is_changed(problem, before, (end,)) for end in (lower, upper))
        decision = question.decision(problem, before)
        answers.append(Answer("unknown" if crosses else "robust", decision, before[0], lower, upper))
    return answers
