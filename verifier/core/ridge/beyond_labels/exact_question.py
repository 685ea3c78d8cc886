"""One query and its rule in fractions. On the side FALL everything is about minus the score."""

from fractions import Fraction

from verifier.core.arithmetic.numbers import take
from verifier.core.changes import Changes
from verifier.core.queries import Queries
from verifier.core.ridge.beyond_labels.exact_refit import rationals, refit_exactly
from verifier.core.ridge.beyond_labels.table import UncertainTable
from verifier.core.rules import FALL, RISE, Rule

SIGNS = {FALL: -1, RISE: 1}


class ExactQuestion:
    def __init__(self, table: UncertainTable, query: Queries, rule: Rule, side: int) -> None:
        score, self._table = table.exact_score(query), table
        self.margin = next((margin for margin in rule.at(query).margins(score) if margin.side == side), None)
        """None if no movement to this side changes the decision."""
        self.given = SIGNS[side] * score
        self.vector = rationals(SIGNS[side] * take(table.vectors(query), 0).as_fractions())

    def is_changed_by(self, score: Fraction) -> bool:
        return self.margin is not None and self.margin.crossed_by(score - self.given)

    def score_after(self, changes: Changes) -> Fraction | None:
        """None if the changed data does not determine it."""
        return refit_exactly(self._table, changes).score(self.vector)
