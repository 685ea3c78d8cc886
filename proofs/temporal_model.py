"""Definitions 1 to 3 and Theorems 1 and 2 of "Data quality dimensions for fair AI" as Z3 formulas.

A statement is refuted on a small concrete panel, so that the counterexample can be run through the shipped predicates.
It is proved on free accuracies, which covers any number of people and labels. Nothing here imports the package.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, pairwise
from typing import Any

import z3

Term = Any
PI = z3.Real("pi")
FAIR = z3.Bool("fair")
MOST_TIMES = 6


@dataclass(frozen=True)
class Frame:
    """The accuracy at each time, and whether the label set was complete then."""

    accuracy: list[Term]
    complete_at: list[Term]
    well_formed: Term

    def drift(self, first: int = 0, last: int = -1) -> Term:
        return self.accuracy[first] - self.accuracy[last]

    def change_rate(self, first: int = 0, last: int = -1) -> Term:
        return z3.Abs(self.drift(first, last))

    def reliable(self, first: int = 0, last: int = -1) -> Term:
        return self.change_rate(first, last) < PI

    def reliable_throughout(self) -> Term:
        return z3.And([self.reliable(*pair) for pair in combinations(range(len(self.accuracy)), 2)])

    def complete(self) -> Term:
        return z3.And(self.complete_at)

    def passes(self) -> Term:
        """The necessary conditions of Definition 3."""
        return z3.And(self.reliable(), self.complete())

    def definition_3(self) -> Term:
        return z3.Implies(FAIR, self.passes())


def free_frame(times: int) -> Frame:
    accuracy = z3.RealVector("accuracy", times)
    return Frame(accuracy, z3.BoolVector("complete", times), z3.And([z3.And(a >= 0, a <= 1) for a in accuracy]))


@dataclass(frozen=True)
class Example:
    """`given[t][person]`, `truth[t][person]` and `label_sets[t]`, with the labels a, b, ..."""

    given: list[str]
    truth: list[str]
    label_sets: list[str]
    pi: Fraction

    def __str__(self) -> str:
        times = [
            f"given {given}, true {truth}, label set {{{', '.join(labels)}}}"
            for given, truth, labels in zip(self.given, self.truth, self.label_sets, strict=True)
        ]
        accuracies = [
            str(Fraction(sum(map(str.__eq__, given, truth)), len(given)))
            for given, truth in zip(self.given, self.truth, strict=True)
        ]
        return f"π = {self.pi}; one letter a person: {'; then '.join(times)}. Accuracy is {', '.join(accuracies)}."


class SymbolicPanel:
    """A balanced panel whose labels, truths and label sets are unknowns."""

    def __init__(self, people: int, times: int, labels: str = "ab") -> None:
        self.labels = labels
        self.given = [z3.IntVector(f"given{time}", people) for time in range(times)]
        self.truth = [z3.IntVector(f"truth{time}", people) for time in range(times)]
        self.offered = [z3.BoolVector(f"offered{time}", len(labels)) for time in range(times)]
        accuracy = [
            z3.Sum([z3.If(g == t, z3.Q(1, people), z3.RealVal(0)) for g, t in zip(given, truth, strict=True)])
            for given, truth in zip(self.given, self.truth, strict=True)
        ]
        in_range = [z3.And(truth >= 0, truth < len(labels)) for row in self.truth for truth in row]
        self.frame = Frame(
            accuracy,
            list(map(self._all_in, self.truth, self.offered)),
            z3.And(*in_range, *map(self._all_in, self.given, self.offered)),
        )

    def complete_as_printed(self) -> Term:
        """Definition 1's formula: every truth is in the first or the last label set."""
        either = list(map(z3.Or, self.offered[0], self.offered[-1]))
        return z3.And([self._all_in(truths, either) for truths in self.truth])

    def refute(self, statement: Term) -> Example | None:
        """A panel on which the statement is false. π is 1/4, 3/8 or 1/2, to keep the example readable."""
        model = solve(self.frame.well_formed, z3.Or([eighths == 8 * PI for eighths in (2, 3, 4)]), z3.Not(statement))
        if model is None:
            return None

        def value(term: Term) -> Term:
            return model.eval(term, model_completion=True)

        def words(rows: list[list[Term]]) -> list[str]:
            return ["".join(self.labels[value(cell).as_long()] for cell in row) for row in rows]

        sets = ["".join(name for name, on in zip(self.labels, row, strict=True) if value(on)) for row in self.offered]
        return Example(words(self.given), words(self.truth), sets, value(PI).as_fraction())

    def evaluate(self, example: Example, terms: Iterable[Term]) -> list[Term]:
        """The terms' values on a concrete panel."""
        values = [(PI, z3.Q(example.pi.numerator, example.pi.denominator))]
        for cells, words in ((self.given, example.given), (self.truth, example.truth)):
            for row, word in zip(cells, words, strict=True):
                values += zip(row, (z3.IntVal(self.labels.index(letter)) for letter in word), strict=True)
        for row, labels in zip(self.offered, example.label_sets, strict=True):
            values += zip(row, (z3.BoolVal(name in labels) for name in self.labels), strict=True)
        return [z3.simplify(z3.substitute(term, *values)) for term in terms]

    @staticmethod
    def _all_in(labels: list[Term], offered: list[Term]) -> Term:
        return z3.And([z3.Or([z3.And(label == code, on) for code, on in enumerate(offered)]) for label in labels])


Statement = Callable[[Frame], Term]


def solve(*facts: Term) -> Term | None:
    """A model of the facts, or None if Z3 proves that there is none."""
    solver = z3.Solver()
    solver.add(*facts)
    answer = solver.check()
    if answer == z3.unknown:
        raise RuntimeError(f"Z3 gave no answer: {solver.reason_unknown()}")
    return solver.model() if answer == z3.sat else None


def disprove(statement: Statement) -> str | None:
    """None if the statement holds for all accuracies, label sets and π, at 2 to `MOST_TIMES` times."""
    for times in range(2, MOST_TIMES + 1):
        frame = free_frame(times)
        if (model := solve(frame.well_formed, z3.Not(statement(frame)))) is not None:
            return str(model)
    return None


# As printed. In Theorem 2, ε is the change rate up to time 1 and ε′ the change rate after it.


def theorem_1_if(frame: Frame) -> Term:
    return z3.Implies(z3.And(frame.definition_3(), frame.complete(), frame.reliable()), FAIR)


def theorem_1_if_with_sufficient_conditions(frame: Frame) -> Term:
    return z3.Implies(z3.And(frame.complete_at[0], frame.reliable()), frame.passes())


def theorem_1_only_if(frame: Frame) -> Term:
    return z3.Implies(z3.And(frame.definition_3(), FAIR), frame.change_rate() < PI)


def theorem_2_if(frame: Frame) -> Term:
    premises = z3.And(frame.complete(), frame.reliable(0, 1), _both_rates(frame) <= PI)
    return z3.Implies(premises, frame.passes())


def theorem_2_only_if(frame: Frame) -> Term:
    return z3.Implies(z3.And(frame.passes(), frame.reliable_throughout()), _both_rates(frame) <= PI)


def _both_rates(frame: Frame) -> Term:
    return frame.change_rate(0, 1) + frame.change_rate(1, -1)


# Corrected.


def theorem_1_corrected(frame: Frame) -> Term:
    return z3.And(theorem_1_only_if(frame), z3.Implies(frame.complete(), frame.passes() == (frame.change_rate() < PI)))


def theorem_2_corrected(frame: Frame) -> Term:
    times = range(len(frame.accuracy))
    parts = [z3.Implies(z3.Sum([frame.change_rate(*step) for step in pairwise(times)]) < PI, frame.reliable())]
    for middle in times:
        before, after = frame.drift(0, middle), frame.drift(middle, -1)
        same_sign = z3.Or(z3.And(before >= 0, after >= 0), z3.And(before <= 0, after <= 0))
        within = z3.Abs(before) + z3.Abs(after) < PI
        parts += [
            z3.Implies(within, frame.reliable()),
            z3.Implies(frame.reliable(), z3.Abs(z3.Abs(before) - z3.Abs(after)) < PI),
            z3.Implies(same_sign, frame.reliable() == within),
        ]
    return z3.And(parts)


def spread_decides_every_pair(frame: Frame) -> Term:
    highest = lowest = frame.accuracy[0]
    for value in frame.accuracy[1:]:
        highest, lowest = z3.If(value > highest, value, highest), z3.If(value < lowest, value, lowest)
    return (highest - lowest < PI) == frame.reliable_throughout()


def drift_is_the_rate_unless_accuracy_rises(frame: Frame) -> Term:
    return (frame.drift() == frame.change_rate()) == (frame.accuracy[-1] <= frame.accuracy[0])


def disprove_bounds() -> str | None:
    """None if, for every n, exactly the overlaps from max(0, a + b − n) to min(a, b) occur between sets of a and b."""
    n, a, b, both = z3.Ints("n a b both")
    four_cells_exist = z3.And(both >= 0, a - both >= 0, b - both >= 0, n - a - b + both >= 0)
    within = z3.And(both >= z3.If(a + b > n, a + b - n, 0), both <= z3.If(a < b, a, b))
    model = solve(four_cells_exist != within)
    return None if model is None else str(model)
