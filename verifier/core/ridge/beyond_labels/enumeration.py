"""Exact ranges for small instances (docs/proofs/beyond-labels-bounds.md).

In a case with free numbers, det A′ and det A′·θ′ have degree at most two in each. The ratios of their Bernstein
coefficients enclose the score, those at the corners are scores, and halving the box closes the gap between the two.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import count, product
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat
from numpy.typing import NDArray

from verifier.core.changes import Changes
from verifier.core.ridge.beyond_labels.cases import Case, all_cases
from verifier.core.ridge.beyond_labels.exact_refit import Refit, fraction_of, refit_exactly
from verifier.core.ridge.beyond_labels.table import UncertainTable

MOST_FITS = 5_000
_MOST_WORK = 2_000_000  # fits × columns³
_FEW_FREE_NUMBERS = 4
_MOST_SPLITS, _EARLY_SPLITS = 400, 40
_NEAR_ENOUGH, _NEAR_ENOUGH_LATER = Fraction(1, 10**9), Fraction(1, 10**4)  # of the rise
_GRID = (Fraction(0), Fraction(1, 2), Fraction(1))


@dataclass(frozen=True)
class Extreme:
    """The highest score of a vector is from `reached`, which `changes` gives, to `bound`."""

    reached: Fraction
    changes: Changes
    bound: Fraction | None
    """None if some allowed dataset leaves the score undetermined, or may."""


@dataclass(frozen=True)
class _Box:
    case: Case
    ranges: tuple[tuple[Fraction, Fraction], ...]
    """Of the positions of the case's free numbers."""
    coefficients: NDArray[np.object_]
    """Bernstein coefficients, with an axis for each free number. The last axis has the numerator, then det A′."""

    def worst(self) -> tuple[Fraction | float, list[int]]:
        """A bound on the score, and the axes along which the coefficient that gives it is not at an end (B23)."""
        tops, bottoms = self.coefficients[..., 0], self.coefficients[..., 1]
        values: Any = tops / bottoms if bottoms.min() > 0 else -bottoms
        index = np.unravel_index(values.argmax(), values.shape)
        bound = fraction_of(values[index]) if bottoms.min() > 0 else math.inf
        return bound, [axis for axis, place in enumerate(index) if place == 1]

    def corners(self) -> Iterator[tuple[fmpq, tuple[int, ...]]]:
        for ends in product((0, -1), repeat=len(self.ranges)):
            top, bottom = self.coefficients[ends]
            if bottom:
                yield top / bottom, ends

    def changes(self, ends: Sequence[int]) -> Changes:
        return self.case.at(span[end] for span, end in zip(self.ranges, ends, strict=True))

    def halves(self, axes: Sequence[int]) -> Iterator[_Box]:
        """By de Casteljau's rule, across the widest of these axes."""
        axis = max(axes, key=lambda axis: self.ranges[axis][1] - self.ranges[axis][0])
        first, middle, last = np.moveaxis(self.coefficients, axis, 0)
        left, right = (first + middle) / 2, (middle + last) / 2
        centre, (low, high) = (left + right) / 2, self.ranges[axis]
        cut = (low + high) / 2
        for span, layers in (((low, cut), [first, left, centre]), ((cut, high), [centre, right, last])):
            yield _Box(self.case, (*self.ranges[:axis], span, *self.ranges[axis + 1 :]), np.stack(layers, axis))


class Enumeration:
    """No case is fitted until a score is asked about."""

    def __init__(self, table: UncertainTable, cases: Sequence[Case]) -> None:
        self._table, self._cases, self._penalised = table, cases, table.fit.ridge > 0
        self.is_quick = max(case.free_numbers for case in cases) <= _FEW_FREE_NUMBERS
        """Whether each score takes only milliseconds."""

    @cached_property
    def _boxes(self) -> list[_Box]:
        return [self._whole_box(case) for case in self._cases if case.free_numbers]

    @cached_property
    def _points(self) -> tuple[list[Changes], fmpq_mat | None, list[tuple[Changes, Refit]]]:
        """Of the cases that are single datasets: those with one fit, their coefficients, and the others."""
        regular, solutions, singular = [], [], []
        for changes in (case.lowest for case in self._cases if not case.free_numbers):
            refit = refit_exactly(self._table, changes)
            if refit.coefficients:
                regular.append(changes)
                solutions.append(refit.coefficients)
            else:
                singular.append((changes, refit))
        return regular, fmpq_mat(solutions) if solutions else None, singular

    @classmethod
    def of(cls, table: UncertainTable) -> Enumeration | None:
        """None unless the instance is small."""
        most_fits = min(MOST_FITS, _MOST_WORK // max(1, table.width) ** 3)
        cases = all_cases(table, most_fits) if most_fits else None
        return None if cases is None else cls(table, cases)

    def _whole_box(self, case: Case) -> _Box:
        """With a numerator for each coefficient of the model. By Cramer's rule they vanish where det A′ does (B23)."""
        lines, free = [], case.free_numbers
        for positions in product(_GRID, repeat=free):
            refit = refit_exactly(self._table, case.at(positions))
            determinant = refit.determinant()
            coefficients = refit.coefficients or [fmpq(0)] * len(refit.equations)
            lines.append([*(determinant * entry for entry in coefficients), determinant])
        values = np.array(lines, dtype=object).reshape((3,) * free + (-1,))
        for axis in range(free):
            first, middle, last = np.moveaxis(values, axis, 0)
            values = np.stack([first, 2 * middle - (first + last) / 2, last], axis)
        return _Box(case, ((Fraction(0), Fraction(1)),) * free, values)

    def highest(
        self, vector: Sequence[fmpq], given: Fraction, matters: Callable[[Fraction], bool], *, roughly: bool = False
    ) -> Extreme:  # B23
        """`given` is the vector's score on the training data, and `matters` says if another changes the decision.

        If only asked `roughly`, it stops once that is known of the highest.
        """
        best = self._highest_point(vector, given)
        column = np.array(vector, dtype=object)
        boxes = [
            replace(box, coefficients=np.stack([box.coefficients[..., :-1] @ column, box.coefficients[..., -1]], -1))
            for box in self._boxes
        ]
        heap: list[tuple[Fraction | float, int, list[int], _Box]] = []
        serial, reached, changes, bound = count(), best.reached, best.changes, None
        for splits in range(_MOST_SPLITS + 1):
            for box in boxes:
                ceiling, axes = box.worst()
                corner = max(box.corners(), default=None) if ceiling > reached else None
                if corner is not None and fraction_of(corner[0]) > reached:
                    reached, changes = fraction_of(corner[0]), box.changes(corner[1])
                heapq.heappush(heap, (-ceiling, next(serial), axes, box))
            if not heap:
                return best
            negated, _, axes, box = heapq.heappop(heap)
            bound = None if negated == -math.inf else max(reached, -Fraction(negated))
            decided = matters(reached) or (bound is not None and not matters(bound))
            early = splits < _EARLY_SPLITS
            allowed_gap = (_NEAR_ENOUGH if early else _NEAR_ENOUGH_LATER) * (reached - given)
            # With a penalty, enough halving makes the bound finite. Without one it may never.
            enough = not (early or self._penalised) if bound is None else bound - reached <= allowed_gap
            if not axes or (decided and (enough or roughly)):
                break
            boxes = list(box.halves(axes))
        return Extreme(reached, changes, None if best.bound is None else bound)

    def _highest_point(self, vector: Sequence[fmpq], given: Fraction) -> Extreme:
        """Over the cases that are single datasets (B22)."""
        regular, solutions, singular = self._points
        scored = [(refit.score(vector), changes) for changes, refit in singular]
        candidates = [(given, Changes()), *((score, changes) for score, changes in scored if score is not None)]
        if solutions is not None:
            scores = (solutions * fmpq_mat(len(vector), 1, list(vector))).entries()
            place = max(range(len(scores)), key=scores.__getitem__)
            candidates.append((fraction_of(scores[place]), regular[place]))
        reached, changes = max(candidates, key=lambda candidate: candidate[0])
        return Extreme(reached, changes, None if any(score is None for score, _ in scored) else reached)
