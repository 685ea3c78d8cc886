"""Differences that people argue about. Each is x·θ for one vector x, so its range is exact like a decision's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from verifier.core.arithmetic.exact import nearest_float
from verifier.core.arithmetic.integers import ExactMatrix, product
from verifier.core.arithmetic.numbers import Mask, Numbers, take
from verifier.exceptions import InputError
from verifier.tables.encoding import Encoded
from verifier.tables.text import fold, listing, quote, suggestion


@dataclass(frozen=True)
class Contrast:
    """One coefficient less another, by their places among the model's coefficients."""

    plus: int
    minus: int

    @classmethod
    def between(cls, first: str, second: str, names: Sequence[str]) -> Contrast:
        plus, minus = _place(first, names), _place(second, names)
        if plus == minus:
            raise InputError(f"Both sides of the contrast are {quote(names[plus])}. Name two different coefficients.")
        return cls(plus, minus)

    def vector(self, width: int) -> Numbers:
        values = np.zeros((1, width))
        values[0, [self.plus, self.minus]] = 1, -1
        return Numbers(values)


@dataclass(frozen=True)
class Gap:
    """The mean score of some decisions less that of others. `rows` holds those in either group."""

    rows: Encoded
    first: Mask
    second: Mask
    names: tuple[str, str]

    @classmethod
    def between(cls, encoded: Encoded, first: Mask, second: Mask, names: tuple[str, str]) -> Gap:
        for name, members in (("first", first), ("second", second)):
            if not members.any():
                raise InputError(f"The {name} group has no decisions, so it has no mean score. Choose another group.")
        used = first | second
        place = np.cumsum(used) - 1
        unseen = {int(place[row]): reason for row, reason in encoded.unseen.items() if used[row]}
        rows = Encoded(take(encoded.numbers, used), unseen, made_up=encoded.made_up)
        return cls(rows, first[used], second[used], names)

    def vector(self, *, intercept: bool) -> Numbers:
        exact = ExactMatrix.of(self.rows.numbers.values, self.rows.numbers.fractions)
        ours, theirs = int(self.first.sum()), int(self.second.sum())
        sums = product(self.first * theirs - self.second * ours, exact.numerators).tolist()
        means = [Fraction(total, ours * theirs * scale) for total, scale in zip(sums, exact.denominators, strict=True)]
        fractions = [Fraction(0)] * intercept + means  # the intercept cancels
        values = np.array([[nearest_float(mean) for mean in fractions]])
        # The engine takes a float's zero as the fraction's, and needs it finite.
        if any(
            not np.isfinite(value) or (mean and not value) for value, mean in zip(values[0], fractions, strict=True)
        ):
            raise InputError("The groups' means differ by more, or less, than a float64 can hold. Rescale the columns.")
        return Numbers(values, np.array([fractions], dtype=object))


def coefficient_places(only: object, names: Sequence[str]) -> list[int]:
    """Of one name or of several, in the order given; of all, if that is None."""
    if only is None:
        return list(range(len(names)))
    wanted = list(only) if isinstance(only, Iterable) and not isinstance(only, str) else [only]
    if not wanted or not all(isinstance(name, str) for name in wanted):
        raise InputError(f"only is {quote(only)}. Give one or more of {listing(names)}.")
    return list(dict.fromkeys(_place(str(name), names) for name in wanted))


def _place(name: str, names: Sequence[str]) -> int:
    def key(text: str) -> list[str]:
        return [fold(part) for part in str(text).split("=")]

    matches = [place for place, other in enumerate(names) if other == name]
    matches = matches or [place for place, other in enumerate(names) if key(other) == key(name)]
    if not matches:
        raise InputError(
            f"No coefficient is named {quote(name)}.{suggestion(str(name), names)} There are {listing(names)}."
        )
    if len(matches) > 1:
        raise InputError(f"More than one coefficient is named {quote(name)}. Rename the columns.")
    return matches[0]
