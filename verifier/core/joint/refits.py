"""Which decisions given datasets change: by enclosed refits, and by fractions where those leave it open."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.arithmetic.one_sided import plus
from verifier.core.joint.cells import Cells, Inequality, TooMuchWorkError
from verifier.core.joint.choices import Choice, Choices
from verifier.core.joint.response import Response
from verifier.core.queries import Queries
from verifier.core.rules import FALL, RISE, Rule

_MOST_CELLS = 1 << 22  # datasets times decisions in an enumeration
_MOST_SETS_OF_AMOUNTS = 5_000
_MOST_CROSSINGS = 32
_MOST_INEQUALITIES = 200_000


@dataclass(frozen=True)
class Outcomes:
    """For each of some allowed datasets, the decisions that it `surely` changes, and those that it `maybe` does."""

    choices: Sequence[Choice]
    surely: Mask
    maybe: Mask
    """Includes the others."""

    @cached_property
    def sizes(self) -> Indices:
        return np.array([len(choice.moves) for choice in self.choices], dtype=np.int64)

    def __add__(self, other: "Outcomes") -> "Outcomes":
        surely, maybe = np.vstack([self.surely, other.surely]), np.vstack([self.maybe, other.maybe])
        return Outcomes([*self.choices, *other.choices], surely, maybe)

    def least(self, weights: Indices) -> Indices:
        """For each dataset, the least that the weights of the changed decisions can add up to."""
        return np.asarray(self.surely @ np.maximum(weights, 0) + self.maybe @ np.minimum(weights, 0))

    def most(self, weights: Indices) -> Indices:
        return -self.least(-weights)


class Refits:
    def __init__(self, response: Response, rule: Rule, queries: Queries, sides: Mask, doubts: Floats | None) -> None:
        """`sides` has, for each query, whether a fall and whether a rise counts as a change.

        `doubts` says how far the scores that matter may be from the exact ones. With them, no tie is decided.
        """
        self.response, self.rule, self.sides, self._is_exact = (
            response,
            rule,
            sides,
            doubts is None and response.is_rational,
        )
        self._queries, self.doubts = queries, np.zeros(len(sides)) if doubts is None else doubts
        margins = rule.at(queries).enclose_margins(response.scores)
        sizes = margins.by_side
        if rule.kind == "epsilon":  # a prediction with a logarithm cannot fall by all of itself
            self.sides = sides & margins.applies
        self.margins = Ball(np.broadcast_to(sizes.mid, sides.shape), np.broadcast_to(sizes.radius, sides.shape))
        """Queries × sides."""
        self.margins_lower = -plus(-self.margins.lower(), self.doubts[:, None])
        self.margins_upper = plus(self.margins.upper(), self.doubts[:, None])
        self._has_amounts = not response.moves.fit.training.labels.classes
        self._cells = Cells(_MOST_INEQUALITIES)

    def unchanged(self) -> Outcomes:
        nothing = np.zeros((1, len(self.sides)), dtype=bool)
        return Outcomes([Choice(np.zeros(0, dtype=np.int64))], nothing, nothing)

    def of(self, sets: Indices) -> Outcomes:
        """For lines of allowed moves, of which it keeps the first of those with the same outcome (J7)."""
        rises = self.response.enclose_rises(sets)
        surely, maybe = np.zeros((2, *rises.mid.shape), dtype=bool)
        for side, towards in ((FALL, -rises), (RISE, rises)):
            surely |= self.sides[:, side] & (towards.lower() > self.margins_upper[:, side])
            maybe |= self.sides[:, side] & ~(towards.upper() < self.margins_lower[:, side])
        for place in np.flatnonzero((maybe & ~surely).any(axis=0) & self._is_exact).tolist():
            close = np.flatnonzero(maybe[:, place] & ~surely[:, place])
            moves, index = np.unique(sets[close], return_inverse=True)
            crossed = _crossed(self._crossings(place, moves), index.reshape(len(close), -1))
            surely[close, place] = maybe[close, place] = crossed
        patterns = np.packbits(np.hstack([surely, maybe]), axis=1)
        kept = np.sort(np.unique(patterns.view(f"V{patterns.shape[1]}"), return_index=True)[1])
        return Outcomes([Choice(line) for line in sets[kept]], surely[kept], maybe[kept])

    def without_opposites(self, moves: Indices) -> Indices:
        """A logarithm must end where one move takes it, since only there is the label itself known exactly."""
        return moves if self.response.is_rational else moves[~self._opposed(moves[None])[0]]

    def levels(self, choices: Choices) -> list[Indices | None]:
        """Every allowed set of each size from 1. It ends with None at the first size that is too much work (J8)."""
        most, count = self.response.most_sets, len(self.sides)
        if self._has_amounts:
            most = _MOST_SETS_OF_AMOUNTS if self._is_exact and count <= _MOST_CROSSINGS else 0
        found: list[Indices | None] = []
        total = 0
        for sets in choices.by_size(2 * most):
            total += 0 if sets is None else len(sets)
            if sets is None or total > most or total * max(count, sets.shape[1]) > _MOST_CELLS:
                return [*found, None]
            found.append(sets)
        return found

    def every_outcome(self, sets: Indices) -> Outcomes | None:
        """All that these sets of moves can do, also with parts of their steps. None if that is too much work (J8)."""
        at_ends = self.of(sets)
        if not self._has_amounts:
            return at_ends
        found: dict[tuple[int, ...], Choice] = {}
        try:
            for changed, choice in self._within_steps(sets):
                found.setdefault(changed, choice)
        except TooMuchWorkError:
            return None
        surely = np.zeros((len(found), len(self.sides)), dtype=bool)
        for line, changed in zip(surely, found, strict=True):
            line[list(changed)] = True
        return at_ends + Outcomes(list(found.values()), surely, surely)

    def _within_steps(self, sets: Indices) -> Iterator[tuple[tuple[int, ...], Choice]]:
        """A single margin is crossed at the ends of the steps, if at all. Opposite moves of equal rows only cancel."""
        for line in sets[~self._opposed(sets).any(axis=1)]:
            reached = []
            for place, (terms, strict) in self._every_crossing:
                own = Inequality((terms[0], *(terms[move + 1] for move in line.tolist())), strict)
                if own.may_hold():
                    reached.append((place, own))
            for point in self._cells.points([own for _, own in reached]) if len(reached) > 1 else ():
                yield tuple(place for place, own in reached if own.holds(point)), Choice(line, point)

    def _opposed(self, sets: Indices) -> Mask:
        """Where a line also has the opposite move of an equal row."""
        moves = self.response.moves
        rows = moves.rows[sets] + len(moves.fit.training.counts) * np.arange(len(sets))[:, None]
        rises = moves.steps.comparable[sets] > 0
        return np.isin(rows, np.intersect1d(rows[rises], rows[~rises]))

    @cached_property
    def _every_crossing(self) -> list[tuple[int, Inequality]]:
        moves = np.arange(len(self.response.moves))
        return [(place, crossing) for place in range(len(self.sides)) for crossing in self._crossings(place, moves)]

    def _crossings(self, place: int, moves: Indices) -> list[Inequality]:
        """For each of a decision's margins, exactly which shares of these moves cross it."""
        (score, gains), found = self.response.exact_gains(place, moves), []
        for margin in self.rule.at(self._queries[[place]]).margins(score):
            if self.sides[place, margin.side]:
                factor = margin.size.denominator * (1 if margin.side == RISE else -1)
                terms = (-margin.size.numerator * gains.denominator, *(factor * g for g in gains.numerators.tolist()))
                found.append(Inequality(terms, not margin.inclusive))
        return found


def _crossed(crossings: list[Inequality], sets: Indices) -> Mask:
    crossed = np.zeros(len(sets), dtype=bool)
    for terms, strict in crossings:
        excess = terms[0] + np.array(terms[1:], dtype=object)[sets].sum(axis=1)
        crossed |= excess > 0 if strict else excess >= 0
    return crossed
