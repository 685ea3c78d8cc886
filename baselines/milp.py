"""The range and the fewest errors as mixed-integer programs. A solver proposes rows; an exact refit judges them.

So each bound is attained and each witness is real. That none is better rests on the solver's word.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from baselines.linear import ZERO, Vector, dot
from baselines.problem import UNDETERMINED, Answer, Changes, Problem, Question, margins
from baselines.programs import Limit, Program, Solver


class _StoppedError(Exception):
    """The solver ended without an answer that can be used."""


@dataclass(frozen=True)
class _Push:
    """The relabellings that move one margin one way, each with how far."""

    moves: list[tuple[int, Fraction]]  # (row, new label)
    gains: list[Fraction]
    limits: list[Limit]

    def largest(self, budget: int) -> Program:
        return Program(self._scaled(self.gains), [*self.limits, (range(len(self.gains)), budget)])

    def fewest(self, distance: Fraction) -> Program:
        beyond_reach = 2 * sum(self.gains, ZERO) or Fraction(1)  # keeps the target within a float's range
        return Program(self._scaled(self.gains), self.limits, self._scaled([min(distance, beyond_reach)])[0])

    def _scaled(self, values: Sequence[Fraction]) -> list[float]:
        largest = max(self.gains, default=Fraction(1))
        return [float(value / largest) for value in values]


def solve(problem: Problem, questions: Sequence[Question], solver: Solver) -> list[Answer]:
    answers = []
    for question in questions:
        try:
            determined = problem.determines(question.point)
            answers.append(_Search(problem, question).answer(solver) if determined else UNDETERMINED)
        except _StoppedError as stop:
            answers.append(Answer("unknown", reason=f"{solver.name} {stop}"))
    return answers


def programs(problem: Problem, question: Question) -> Iterator[tuple[str, Program]]:
    """The programs of one question, by name. There is none where no label can move the score that way."""
    if not problem.determines(question.point):
        return
    search = _Search(problem, question)
    for margin in range(len(search.margins)):
        rival = f"-rival{margin + 1}" if problem.has_several_classes else ""
        for sign, end, way in ((-1, "lower", "down"), (1, "upper", "up")):
            push = search.push(margin, sign)
            if push.moves:
                yield f"{end}{rival}", push.largest(problem.budget)
                if (distance := search.distance(margin, sign)) is not None:
                    yield f"fewest-{way}{rival}", push.fewest(distance)


class _Search:
    def __init__(self, problem: Problem, question: Question) -> None:
        self.problem, self.question = problem, question
        self.before = problem.scores(question.point, {})
        self.margins = margins(self.before, self.before)
        w = problem.system.solve(question.point)
        assert w is not None
        self.z = [weight * dot(row, w) for weight, row in zip(problem.weights, problem.design, strict=True)]
        self.notes: list[str] = []

    def answer(self, solver: Solver) -> Answer:
        lowers: list[Fraction] = []
        uppers: list[Fraction] = []
        witnesses = []
        for margin in range(len(self.margins)):
            for sign, ends in ((-1, lowers), (1, uppers)):
                push = self.push(margin, sign)
                extreme = self._choose(solver, push, push.largest(self.problem.budget))
                ends.append(margins(self.before, self._refit(extreme or {}))[margin])
                if (distance := self.distance(margin, sign)) is not None:
                    witnesses.append(self._fewest(solver, push, distance))
        witness = min((changes for changes in witnesses if changes is not None), key=len, default=None)
        return Answer.of(
            self.problem, self.question, self.before, min(lowers), min(uppers), witness, notes=tuple(self.notes)
        )

    def push(self, margin: int, sign: int) -> _Push:
        problem = self.problem
        moves: list[tuple[int, Fraction]] = []
        gains = []
        items_of_row = defaultdict(list)
        for row, (z, old, others) in enumerate(zip(self.z, problem.labels, problem.alternatives, strict=True)):
            for new in others:
                if (gain := sign * z * (self._target(margin, new) - self._target(margin, old))) > 0:
                    items_of_row[row].append(len(moves))
                    moves.append((row, new))
                    gains.append(gain)
        limits: list[Limit] = [(items, 1) for items in items_of_row.values() if len(items) > 1]
        limits += [([item for row in cap.rows for item in items_of_row[row]], cap.budget) for cap in problem.caps]
        return _Push(moves, gains, [limit for limit in limits if limit[0]])

    def distance(self, margin: int, sign: int) -> Fraction | None:
        """How far the margin must move this way to reach the edge of a change; None if that way changes nothing."""
        if self.question.rule == "epsilon":
            return self.question.value
        lead = self.margins[margin] - self.question.value
        falls = lead > 0 or self.problem.has_several_classes
        either_way = self.question.rule == "sign" and lead == 0
        return abs(lead) if either_way or falls == (sign < 0) else None

    def _target(self, margin: int, label: Fraction) -> Fraction:
        """The margin is z times these, one a row."""
        if not self.problem.has_several_classes:
            return label
        codes = tuple(Fraction(1 if label == c else -1) for c in range(len(self.before)))
        return margins(self.before, codes)[margin]

    def _refit(self, changes: Changes) -> Vector:
        return self.problem.scores(self.question.point, changes)

    def _choose(self, solver: Solver, push: _Push, program: Program) -> Changes | None:
        outcome = solver.run(program)
        if outcome.status == "infeasible" and program.target is not None:
            return None
        if outcome.status != "optimal":
            raise _StoppedError("stopped before it proved an optimum")
        chosen = set(outcome.chosen)
        if any(len(chosen.intersection(items)) > cap for items, cap in program.limits):
            raise _StoppedError("chose more rows than are allowed")
        return dict(push.moves[item] for item in outcome.chosen)

    def _fewest(self, solver: Solver, push: _Push, distance: Fraction) -> Changes | None:
        """A program cannot say "more than", and a solver takes "nearly" for "at least". So where the refit shows that
        the rows do not change the decision, ask for the best rows of that number, and then of each larger one."""
        changes = self._choose(solver, push, push.fewest(distance))
        if changes is None:
            return None
        shortfall = distance - sum(
            gain for (r, new), gain in zip(push.moves, push.gains, strict=True) if changes.get(r) == new
        )
        if shortfall > 0:
            self.notes.append(
                f"{solver.name} said that {len(changes)} wrong labels suffice, but in exact arithmetic its rows "
                f"{sorted(changes)} fall short by {Decimal(shortfall.numerator) / shortfall.denominator:.3g}"
            )
        larger = iter(range(len(changes), len({row for row, _ in push.moves}) + 1))
        while not self.question.is_changed(self.problem, self.before, self._refit(changes)):
            if (count := next(larger, None)) is None:
                return None
            changes = self._choose(solver, push, push.largest(count)) or {}
        return changes
