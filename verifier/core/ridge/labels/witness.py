"""The wrong labels that change a decision or attain an end of its range, found in exact arithmetic."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

import numpy as np

from verifier.core.arithmetic.exact import decimal_of, float_towards
from verifier.core.arithmetic.integers import ExactVector
from verifier.core.arithmetic.numbers import Indices, take
from verifier.core.bounds import NEVER, Bounds
from verifier.core.changes import Changes, Relabelled
from verifier.core.ridge.labels.exact_greedy import Analysis
from verifier.core.ridge.labels.moves import LabelMoves
from verifier.core.ridge.labels.ranking import Choice
from verifier.core.rules import FALL, RISE, Margin, Rule
from verifier.core.solver import End, Method

Pair = tuple[int, int]


class Ranked(Protocol):
    def choice(self, budget: int) -> Choice: ...

    def gains(self, moves: Indices) -> ExactVector: ...


@dataclass(frozen=True)
class Candidate:
    """The `budget` largest gains of a ranking. The candidate of least `cost` is the witness."""

    cost: Fraction | int
    moves: LabelMoves
    ranking: Ranked
    budget: int
    margin: Margin | None
    doubt: Fraction = Fraction(0)
    """How far above `cost` the true one may be."""

    def changes(self, pair: Pair, method: Method) -> Changes | None:
        """Largest gain first. A step down gives the earlier class of `pair`, and a step up the later."""
        if self.budget == NEVER:
            return None
        choice, labels = self.ranking.choice(self.budget), self.moves.fit.training.labels
        rows, moves = self.moves.training_rows(choice.moves, choice.counts), np.repeat(choice.moves, choice.counts)
        steps, old = take(self.moves.steps, moves).as_fractions(), take(labels.codes, rows).as_fractions()
        new = [Fraction(2 * pair[step > 0] - 1) for step in steps] if labels.classes else list(old + steps)
        may_round = False
        if self.margin and not labels.classes and labels.codes.fractions is None and method.arithmetic != "rational":
            # Floats are the handier, so they may stand in wherever their rounding does not matter.
            ends = zip(old, new, strict=True)
            kept = [(decimal_of(float_towards(start, end)) - start) / (end - start) for start, end in ends]
            movement = ExactVector.of_fractions(kept).dot(self.ranking.gains(moves))
            may_round = all(share > 1 - Fraction(1, 10**9) for share in kept) and self.margin.crossed_by(movement)
        return Changes(tuple(map(Relabelled, [0] * len(rows), rows.tolist(), new)), may_round=may_round)


def has_witness(method: Method, known: Bounds, end: End | None) -> bool:
    least, most = known.fewest_lower[0], known.fewest_upper[0]
    return method.name != "box" and bool(least > 0 if end else least == most < NEVER)


def candidates(
    analysis: Analysis, moves: LabelMoves, rule: Rule, end: End | None, *, negated: bool = False
) -> list[Candidate]:
    """One for each margin of a query or, given an `end` of its score (or of minus that, if `negated`), for that."""
    if end is None:
        found = [(each.shifted(analysis.slack), analysis.rankings[each.side]) for each in rule.margins(analysis.score)]
        return [Candidate(count := ranking.fewest(margin), moves, ranking, count, margin) for margin, ranking in found]
    ranking = analysis.rankings[FALL if (end == "lower") != negated else RISE]
    lowest = (-analysis.score if negated else analysis.score) - ranking.total(moves.budget)
    return [Candidate(lowest, moves, ranking, moves.budget, None)]
