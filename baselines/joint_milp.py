"""`together` and `parity` as mixed-integer programs. A solver proposes labels; an exact refit judges them.

So every figure is attained. That none is better rests on the solver's word, and on a margin for "more than".
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import pulp

from baselines.joint import JointJob, Outcome, ParityAnswer
from baselines.linear import dot
from baselines.problem import TooLargeError
from baselines.programs import Solver

MAX_GAINS = 200_000

_MORE_THAN = 1e-5  # as a share of the decision's largest gain


class StoppedError(Exception):
    """The solver ended without a proved optimum, or with labels that are not allowed."""


def together(job: JointJob, solver: Solver) -> int:
    return _Programs(job, solver).best([1] * len(job.questions), job.problem.budget).changed


def parity(job: JointJob, solver: Solver) -> ParityAnswer:
    assert job.groups is not None
    programs, budget, (first, second) = _Programs(job, solver), job.problem.budget, map(len, job.groups)
    found = [programs.given]
    for sign in (-1, 1):
        found += [programs.best_counts(sign * second, -sign * first, budget), programs.extreme_ratio(sign, budget)]
    sign = 1 if job.ratio(programs.given) < job.limit else -1
    holds, crosses = 0, min((each.size for each in found if job.crosses(each)), default=0)
    while crosses - holds > 1:
        found.append(programs.extreme_ratio(sign, middle := (holds + crosses) // 2))
        holds, crosses = (holds, found[-1].size) if job.crosses(found[-1]) else (middle, crosses)
    return ParityAnswer.of(job, found)


class _Programs:
    def __init__(self, job: JointJob, solver: Solver) -> None:
        problem = job.problem
        self.job, self.solver, self.given = job, solver, job.outcome({})
        self.moves = [(row, new - problem.labels[row]) for row, ends in enumerate(problem.alternatives) for new in ends]
        if len(self.moves) * len(job.questions) > MAX_GAINS:
            raise TooLargeError(f"changeable rows times decisions come to over {MAX_GAINS:,}")
        self.gains = []
        for question in job.questions:
            w = problem.system.solve(question.point)
            assert w is not None
            self.gains.append([step * problem.weights[row] * dot(problem.design[row], w) for row, step in self.moves])

    def extreme_ratio(self, sign: int, budget: int) -> Outcome:
        """By Dinkelbach's method. Two counts of 0 lie on every line through the origin, so they are tried apart."""
        job = self.job
        assert job.groups is not None
        best = max(self.given, self.best_counts(-1, -1, budget), key=lambda each: sign * job.ratio(each))
        while True:
            first, second = best.counts if any(best.counts) else map(len, job.groups)
            found = self.best_counts(sign * second, -sign * first, budget)
            if not sign * job.ratio(found) > sign * job.ratio(best):
                return best
            best = found

    def best_counts(self, first: int, second: int, budget: int) -> Outcome:
        """The most that the groups' counts of positive decisions, times these factors, add up to."""
        job = self.job
        assert job.groups is not None
        ours, theirs = map(set, job.groups)
        signs = [
            -1 if score > question.value else 1 for (score,), question in zip(job.scores, job.questions, strict=True)
        ]
        return self.best(
            [sign * (first * (j in ours) + second * (j in theirs)) for j, sign in enumerate(signs)], budget
        )

    def best(self, weights: Sequence[int], budget: int) -> Outcome:
        """The labels whose changed decisions have the most weight."""
        problem, model = self.job.problem, pulp.LpProblem("together", pulp.LpMaximize)
        taken = [model.add_variable(f"take_{item}", cat="Binary") for item in range(len(self.moves))]
        shares = taken if problem.classes else [model.add_variable(f"share_{item}", 0, 1) for item in range(len(taken))]
        terms = [
            term for j, weight in enumerate(weights) if weight for term in self._terms(model, shares, j, weight, budget)
        ]
        if not terms:
            return self.given
        model += pulp.lpSum(terms)
        model += pulp.lpSum(taken) <= budget
        for cap in problem.caps:
            model += (
                pulp.lpSum(take for take, (row, _) in zip(taken, self.moves, strict=True) if row in cap.rows)
                <= cap.budget
            )
        for share, take in zip(shares, taken, strict=True):
            if share is not take:
                model += share <= take
        if self.solver.solve(model)[0] != "optimal":
            raise StoppedError(f"{self.solver.name} stopped before it proved an optimum")
        changes: dict[int, Fraction] = {}
        for (row, step), share, take in zip(self.moves, shares, taken, strict=True):
            if (take.value() or 0) > 0.5:
                part = Fraction(1 if share is take else min(max(share.value() or 0, 0), 1)).limit_denominator(10**8)
                changes[row] = changes.get(row, problem.labels[row]) + part * step
        changes = {row: new for row, new in changes.items() if new != problem.labels[row]}
        if len(changes) > budget or not problem.allows(changes):
            raise StoppedError(f"{self.solver.name} chose more rows than are allowed")
        return self.job.outcome(changes)

    def _terms(self, model: Any, shares: list[Any], place: int, weight: int, budget: int) -> list[Any]:
        """A binary for each way that the decision can go as its weight would have it, which only the gains can set."""
        question, (score,), gains = self.job.questions[place], self.job.scores[place], self.gains[place]
        if question.rule == "epsilon":
            ways = [(1, question.value, True), (-1, question.value, True)]
        else:
            ends_positive = (score > question.value) != (weight > 0)
            ways = [(1, question.value - score, True) if ends_positive else (-1, score - question.value, False)]
        terms, unit, beyond = [], max(map(abs, gains), default=Fraction(0)), Fraction(len(gains) + 1)
        for sign, distance, is_strict in ways if unit else ():
            scaled = [float(sign * gain / unit) for gain in gains]
            need = float(max(min(distance / unit, beyond), -beyond)) + _MORE_THAN * is_strict
            least = math.fsum(sorted(min(gain, 0) for gain in scaled)[:budget])
            happens = model.add_variable(f"happens_{place}_{int(sign > 0)}", cat="Binary")
            movement = pulp.lpSum(gain * share for gain, share in zip(scaled, shares, strict=True))
            model += movement - max(need - least, 0) * happens >= least
            terms.append(abs(weight) * happens)
        return terms
