"""Amounts may be off by part of a step. This finds every way in which such steps can cross some margins (J8)."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

Point = tuple[Fraction, ...]

_MOST_DECIMALS = 12


class Inequality(NamedTuple):
    """terms[0] + Σ terms[i]·shareᵢ is above 0 or, unless `strict`, equal to it."""

    terms: tuple[int, ...]
    strict: bool

    @classmethod
    def of(cls, terms: Sequence[int], strict: bool) -> "Inequality":
        common = math.gcd(*terms) or 1
        return cls(tuple(term // common for term in terms), strict)

    def negated(self) -> "Inequality":
        return Inequality(tuple(-term for term in self.terms), not self.strict)

    def holds(self, point: Sequence[Fraction]) -> bool:
        value = self.terms[0] + sum(term * share for term, share in zip(self.terms[1:], point, strict=True))
        return value > 0 if self.strict else value >= 0

    def may_hold(self) -> bool:
        """For some shares from 0 to 1."""
        most = self.terms[0] + sum(term for term in self.terms[1:] if term > 0)
        return most > 0 if self.strict else most >= 0


class TooMuchWorkError(Exception):
    pass


class Cells:
    """Raises `TooMuchWorkError` once it has formed more than `most` inequalities in all."""

    def __init__(self, most: int) -> None:
        self._left = most

    def points(self, crossings: Sequence[Inequality]) -> Iterator[Point]:
        """Shares from 0 to 1 for each combination of these inequalities, true or false, that any such shares give."""
        return self._split([], (Fraction(0),) * (len(crossings[0].terms) - 1), crossings)

    def _split(self, cell: list[Inequality], inside: Point, crossings: Sequence[Inequality]) -> Iterator[Point]:
        if not crossings:
            yield inside
            return
        near = crossings[0] if crossings[0].holds(inside) else crossings[0].negated()
        beyond = self._solve([*cell, near.negated()], len(inside))
        yield from self._split(cell if beyond is None else [*cell, near], inside, crossings[1:])
        if beyond is not None:
            yield from self._split([*cell, near.negated()], beyond, crossings[1:])

    def _solve(self, system: list[Inequality], size: int) -> Point | None:
        """So many shares from 0 to 1 that meet the system, by Fourier–Motzkin elimination of the last."""
        if not all(each.may_hold() for each in system):
            return None
        if not size:
            return ()
        zeros = (0,) * (size - 1)
        system = [each for each in system if each.negated().may_hold()]
        system += [Inequality((0, *zeros, 1), False), Inequality((1, *zeros, -1), False)]
        floors, ceilings = ([each for each in system if sign * each.terms[-1] > 0] for sign in (1, -1))
        self._left -= len(system) + len(floors) * len(ceilings)
        if self._left < 0:
            raise TooMuchWorkError
        rest = [Inequality(each.terms[:-1], each.strict) for each in system if not each.terms[-1]]
        for floor in floors:
            for ceiling in ceilings:
                pairs = zip(floor.terms[:-1], ceiling.terms[:-1], strict=True)
                terms = [theirs * floor.terms[-1] - ours * ceiling.terms[-1] for ours, theirs in pairs]
                rest.append(Inequality.of(terms, floor.strict or ceiling.strict))
        others = self._solve(list(dict.fromkeys(rest)), size - 1)
        if others is None:
            return None
        return (*others, _short(max(_end(each, others) for each in floors), min(_end(e, others) for e in ceilings)))


def _end(inequality: Inequality, others: Point) -> Fraction:
    first, *middle, last = inequality.terms
    return -sum((term * share for term, share in zip(middle, others, strict=True)), Fraction(first)) / last


def _short(low: Fraction, high: Fraction) -> Fraction:
    """A number strictly between the two if they differ, with few decimals."""
    middle = (low + high) / 2
    return next((near for places in range(_MOST_DECIMALS) if low < (near := round(middle, places)) < high), middle)
