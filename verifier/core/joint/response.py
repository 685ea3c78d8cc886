"""How a model family's scores respond to wrong labels: all that the joint questions need to know of it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.integers import ExactVector
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.joint.bound import Gains
from verifier.core.joint.choices import Choices
from verifier.core.ridge.labels.moves import Moves


@dataclass(frozen=True)
class Movements:
    """Each line's movement as a constant plus the gains of the moves that are made, among some datasets."""

    gains: Gains
    constants: Floats
    choices: Choices
    multipliers: Floats
    """For each line, those of the family's own bound. Ridge needs none."""
    flipped: tuple[int, ...] = ()
    """Training rows that are wrong in all those datasets, besides the `choices`."""
    region: object = None
    """What else the family's own bound rests on."""


class Response(ABC):
    """For a fixed list of queries. Each one's movement is measured from a number within `scores`, as is its score."""

    moves: Moves
    scores: Ball
    most_sets: int
    """How many datasets may be refitted one by one."""
    is_rational = False
    """Whether the scores are rational and linear in the labels, so that it has `exact_gains`."""
    rounds = 1
    """How often a search for a witness starts again from the refit of the last."""

    @abstractmethod
    def movements_upper(self, places: Indices, sides: Indices, margins: Floats, budget: int) -> Iterator[Movements]:
        """Bounds on how far each query moves to its side, for cases that cover every dataset within the budget (J2).

        A constant is infinite where nothing is proved. The `margins` only say where a bound is of most use.
        """

    @abstractmethod
    def approx_rises(self, near: Indices) -> tuple[Gains, Floats]:
        """Gains as products, and constants: about how far each query rises under moves much like these."""

    @abstractmethod
    def enclose_rises(self, sets: Indices) -> Ball:
        """Refits on each line of allowed moves, and gives how far each query rises (J7)."""

    def exact_gains(self, place: int, moves: Indices) -> tuple[Fraction, ExactVector]:
        """The query's score, and the rise that each move gives it."""
        raise NotImplementedError
