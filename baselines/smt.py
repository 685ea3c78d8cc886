"""The definition itself, handed to Z3: the labels and θ are unknowns, tied by the normal equations.

It relies on neither z, nor the greedy choice, nor any linear algebra but Z3's. Only `Solver` is used, since
`Optimize` mishandles strict inequalities.
"""

import time
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

import z3

from baselines.linear import Vector
from baselines.problem import UNDETERMINED, Answer, Changes, Problem, Question


class _GaveUpError(Exception):
    """Z3 answered neither sat nor unsat."""


def solve(problem: Problem, questions: Sequence[Question], *, time_limit: float | None = None) -> list[Answer]:
    """The range, the verdict and the fewest errors. `time_limit` is in seconds for each question."""
    answers = []
    for question in questions:
        try:
            answers.append(_Encoding(problem, question, time_limit).answer())
        except _GaveUpError as reason:
            answers.append(Answer("unknown", reason=f"Z3 gave up ({reason})"))
    return answers


def to_smt_lib(problem: Problem, question: Question) -> str | None:
    """A QF_LRA script that is satisfiable iff the decision is fragile; None if the score is not determined."""
    encoding = _Encoding(problem, question, None)
    before = encoding.given_scores()
    if before is None:
        return None
    encoding.solver.add(encoding.at_most(problem.budget), encoding.is_changed(before))
    return f"; sat: fragile. unsat: robust.\n(set-logic QF_LRA)\n{encoding.solver.sexpr()}(check-sat)\n"


class _Encoding:
    def __init__(self, problem: Problem, question: Question, time_limit: float | None) -> None:
        self.problem, self.question = problem, question
        self.deadline = None if time_limit is None else time.monotonic() + time_limit
        self.solver = z3.SimpleSolver()
        self.labels = [z3.Real(f"y{row}") for row in range(len(problem.labels))]
        self.wrong = [z3.Bool(f"wrong{row}") for row in range(len(problem.labels))]
        at_ends = []
        for label, wrong, old, others in zip(
            self.labels, self.wrong, problem.labels, problem.alternatives, strict=True
        ):
            ends = (old, *others)
            at_ends.append(_any(label == _real(end) for end in ends))
            within = z3.And(_real(min(ends)) <= label, label <= _real(max(ends)))
            self.solver.add(at_ends[-1] if problem.classes else within, wrong == (label != _real(old)))
        self.at_ends = z3.And(at_ends)
        self.solver.add([self.at_most(cap.budget, sorted(cap.rows)) for cap in problem.caps])

        targets = [self.labels]
        if problem.has_several_classes:
            one, minus_one = z3.RealVal(1), z3.RealVal(-1)
            targets = [[z3.If(y == c, one, minus_one) for y in self.labels] for c in range(len(problem.classes))]
        self.scores = [_dot(question.point, self._fit(f"theta{c}", target)) for c, target in enumerate(targets)]

    def _fit(self, name: str, target: Sequence[Any]) -> list[Any]:
        """Unknown coefficients, at which the gradient of the penalised squared error is 0."""
        problem = self.problem
        theta = [z3.Real(f"{name}_{j}") for j in range(len(problem.penalties))]
        residuals = [_dot(row, theta) - y for row, y in zip(problem.design, target, strict=True)]
        for column, penalty, coefficient in zip(problem.weighted_columns, problem.penalties, theta, strict=True):
            self.solver.add(_dot([*column, penalty], [*residuals, coefficient]) == 0)
        return theta

    def at_most(self, budget: int, rows: Sequence[int] | None = None) -> Any:
        flags = self.wrong if rows is None else [self.wrong[row] for row in rows]
        return _dot([Fraction(1)] * len(flags), [z3.If(f, z3.RealVal(1), z3.RealVal(0)) for f in flags]) <= budget

    def is_changed(self, before: Vector) -> Any:
        score, old, value = self.scores[0], before[0], self.question.value
        if self.problem.has_several_classes:
            winner = before.index(max(before))
            lead = self.scores[winner]
            return _any(s >= lead if c < winner else s > lead for c, s in enumerate(self.scores) if c != winner)
        if self.question.rule == "epsilon":
            return z3.Or(score > _real(old + value), score < _real(old - value))
        if self.question.rule == "sign":
            return score <= 0 if old > 0 else score >= 0 if old < 0 else score != 0
        return score <= _real(value) if old > value else score > _real(value)

    def given_scores(self) -> Vector | None:
        """The scores with no label wrong; None if two solutions of the normal equations disagree on them."""
        unchanged = z3.Not(_any(self.wrong))
        model = self._find(unchanged)
        scores = tuple(_value(model, score) for score in self.scores)
        return scores if self._find(unchanged, self.scores[0] != _real(scores[0])) is None else None

    def answer(self) -> Answer:
        before = self.given_scores()
        if before is None:
            return UNDETERMINED
        margins = self.scores
        if self.problem.has_several_classes:
            winner = before.index(max(before))
            margins = [self.scores[winner] - score for c, score in enumerate(self.scores) if c != winner]
        lower = min(-self._greatest(-margin) for margin in margins)
        upper = min(self._greatest(margin) for margin in margins)
        return Answer.of(self.problem, self.question, before, lower, upper, self._smallest_witness(before))

    def _greatest(self, term: Any) -> Fraction:
        """Climb through labels at the ends of their intervals, which are finitely many; then prove it for all."""
        budget = self.at_most(self.problem.budget)
        best = _value(self._find(budget, self.at_ends), term)
        while (model := self._find(budget, self.at_ends, term > _real(best))) is not None:
            best = _value(model, term)
        if not self.problem.classes and self._find(budget, term > _real(best)) is not None:
            raise AssertionError("labels inside their intervals gave a more extreme score than any at the ends")
        return best

    def _smallest_witness(self, before: Vector) -> Changes | None:
        changed = self.is_changed(before)
        witness, allowed = None, len(self.labels)
        while (model := self._find(changed, self.at_most(allowed))) is not None:
            labels = [_value(model, label) for label in self.labels]
            witness = {row: new for row, new in enumerate(labels) if new != self.problem.labels[row]}
            allowed = len(witness) - 1
        return witness

    def _find(self, *conditions: Any) -> Any:
        """A model of the definition and the conditions, or None if there is none."""
        if self.deadline is not None:
            if (left := self.deadline - time.monotonic()) <= 0:
                raise _GaveUpError("timeout")
            self.solver.set(timeout=min(int(left * 1000) + 1, 2**31))
        with self.solver:
            self.solver.add(*conditions)
            outcome = self.solver.check()
            if outcome == z3.unknown:
                raise _GaveUpError(self.solver.reason_unknown())
            return self.solver.model() if outcome == z3.sat else None


def _real(value: Fraction) -> Any:
    return z3.RealVal(str(value))


def _value(model: Any, term: Any) -> Fraction:
    return Fraction(model.eval(term, model_completion=True).as_fraction())


def _dot(numbers: Iterable[Fraction], unknowns: Iterable[Any]) -> Any:
    terms = [x if number == 1 else _real(number) * x for number, x in zip(numbers, unknowns, strict=True) if number]
    return z3.Sum(terms) if len(terms) > 1 else terms[0] if terms else z3.RealVal(0)


def _any(conditions: Iterable[Any]) -> Any:
    """SMT-LIB's `or` needs two arguments."""
    terms = list(conditions)
    return z3.Or(terms) if len(terms) > 1 else terms[0]
