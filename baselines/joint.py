"""What one set of wrong labels does to many decisions, straight from the definitions; and a brute force for it."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from baselines.linear import Vector, dot
from baselines.problem import Changes, Problem, Question, TooLargeError

MAX_PRODUCTS = 10_000_000

Ratio = Fraction | float  # the only float is infinity


@dataclass(frozen=True)
class Outcome:
    """Of one refit. `counts` has each group's number of positive decisions."""

    size: int
    changed: int
    counts: tuple[int, int]


@dataclass(frozen=True)
class JointJob:
    """Decisions that the data determines. `groups` holds places among them, for a question of parity."""

    problem: Problem
    questions: Sequence[Question]
    groups: tuple[Sequence[int], Sequence[int]] | None = None
    limit: Fraction = Fraction(4, 5)

    @cached_property
    def scores(self) -> list[Vector]:
        (fit,) = self.problem.refit({})
        return [(dot(fit, question.point),) for question in self.questions]

    def outcome(self, changes: Changes) -> Outcome:
        (fit,), questions = self.problem.refit(changes), self.questions
        after = [(dot(fit, question.point),) for question in questions]
        changed = sum(q.is_changed(self.problem, *pair) for q, *pair in zip(questions, self.scores, after, strict=True))
        first, second = (sum(after[j][0] > questions[j].value for j in group) for group in self.groups or ((), ()))
        return Outcome(len(changes), changed, (first, second))

    def rates(self, outcome: Outcome) -> tuple[Fraction, Fraction]:
        assert self.groups is not None
        first, second = (Fraction(count, len(group)) for count, group in zip(outcome.counts, self.groups, strict=True))
        return first, second

    def ratio(self, outcome: Outcome) -> Ratio:
        first, second = self.rates(outcome)
        return Fraction(1) if first == second else first / second if second else math.inf

    def difference(self, outcome: Outcome) -> Fraction:
        first, second = self.rates(outcome)
        return first - second

    def crosses(self, outcome: Outcome) -> bool:
        return (self.ratio(outcome) < self.limit) != self._is_below

    @cached_property
    def _is_below(self) -> bool:
        return self.ratio(self.outcome({})) < self.limit


@dataclass(frozen=True)
class ParityAnswer:
    ratios: tuple[Ratio, Ratio]
    differences: tuple[Ratio, Ratio]
    fewest_errors: int | None  # None if none within the budget cross the limit

    @classmethod
    def of(cls, job: JointJob, outcomes: Iterable[Outcome]) -> "ParityAnswer":
        """The extremes among these."""
        distinct = set(outcomes)
        ratios, differences = list(map(job.ratio, distinct)), list(map(job.difference, distinct))
        fewest = min((each.size for each in distinct if job.crosses(each)), default=None)
        return cls((min(ratios), max(ratios)), (min(differences), max(differences)), fewest)


def datasets(problem: Problem) -> Iterator[Changes]:
    """Every relabelling within the budget. Amounts go to the ends of their intervals only."""
    changeable = [row for row, others in enumerate(problem.alternatives) if others]
    for count in range(min(problem.budget, len(changeable)) + 1):
        for rows in filter(problem.within_caps, itertools.combinations(changeable, count)):
            for labels in itertools.product(*(problem.alternatives[row] for row in rows)):
                yield dict(zip(rows, labels, strict=True))


def every_outcome(job: JointJob) -> list[Outcome]:
    problem, width = job.problem, len(job.problem.penalties)
    if not problem.classes:
        raise TooLargeError("an amount can stop anywhere in its interval, which gives endless datasets")
    changeable, most = (
        sum(map(bool, problem.alternatives)),
        MAX_PRODUCTS // (width * (len(problem.labels) + len(job.questions))),
    )
    sizes = itertools.accumulate(math.comb(changeable, size) for size in range(min(problem.budget, changeable) + 1))
    if any(total > most for total in sizes):
        raise TooLargeError(f"its refits would take over {MAX_PRODUCTS:,} exact products")
    return list(map(job.outcome, datasets(problem)))


def together(job: JointJob) -> int:
    return max(outcome.changed for outcome in every_outcome(job))


def parity(job: JointJob) -> ParityAnswer:
    return ParityAnswer.of(job, every_outcome(job))
