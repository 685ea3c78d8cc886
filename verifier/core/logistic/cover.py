"""Split the allowed datasets into cases, by which of a few extreme rows are wrong (docs/proofs/logistic-bound.md)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.numbers import Floats
from verifier.core.arithmetic.one_sided import bound_or_infinity
from verifier.core.errors import AllowedLabels
from verifier.core.logistic.attempts import Attempts
from verifier.core.logistic.fit import LogisticFit
from verifier.core.logistic.points import FlipChoice, Points
from verifier.core.logistic.region import Case, Region
from verifier.core.quota import Quota


class Cover:
    """Every dataset with at most `budget` flips is in the case of exactly one of `subsets` (G13)."""

    def __init__(self, fit: LogisticFit, points: Points, allowed: AllowedLabels, extreme: Sequence[int] = ()) -> None:
        self.fit, self.points, self.allowed, self.budget = fit, points, allowed, allowed.budget
        split = np.zeros(len(allowed.eligible), dtype=bool)
        if len(extreme):
            split[np.intersect1d(extreme, FlipChoice(fit, points, allowed).rows)] = True
        self.extreme: tuple[int, ...] = tuple(np.flatnonzero(split).tolist())
        """Training rows. Only those that may flip are kept."""
        caps = [(allowed.group_of == group, cap) for group, cap in enumerate(allowed.caps.values()) if self.extreme]
        self.subsets = list(Quota(allowed.budget, split, caps).allowed_sets())
        self.cases = [
            self._case(flipped, replace(allowed, eligible=allowed.eligible & ~split)) for flipped in self.subsets
        ]
        """None where the fit with that subset flipped is not proved to exist."""
        self.regions: list[Region | None] = [None] * len(self.cases)
        """A proved region for each case, if it has one."""

    @property
    def complete(self) -> bool:
        return None not in self.regions

    def adopt(self, region: Region) -> None:
        """Ignores a region that is not proved, or not for a case of this cover."""
        if region.case in self.cases and region.proved:
            self.regions[self.cases.index(region.case)] = region

    def attempts(self, region: Region, vectors: Floats, targets: Floats) -> Attempts:  # G13
        """For x·(θ′ − θ̃) in one of `regions`, where θ̃ is the computed fit of the data as given."""
        offsets = np.zeros(len(vectors))
        if region.case.flipped and (given := self.fit.enclosed):
            shift = Ball.exact(region.case.centre.coefficients) - Ball.exact(given.coefficients)
            offsets = bound_or_infinity((Ball.rounded(vectors) @ shift).upper())
        return Attempts(region, vectors, offsets, targets)

    def _case(self, flipped: tuple[int, ...], others: AllowedLabels) -> Case | None:  # G13
        fit, rows, centre = self.fit, np.array(flipped, dtype=np.int64), self.fit.enclosed
        if flipped and centre is not None:
            merged, ones = fit.training.merged.set_of[rows], fit.training.counts * fit.positive
            np.add.at(ones, merged, np.where(fit.positive[merged], -1, 1))
            centre = fit.enclose(ones, fit.approx_refits(ones[None], centre.coefficients)[0])
        if centre is None:
            return None
        used = np.bincount(others.group_of[rows], minlength=len(others.caps)).tolist()
        caps = {name: cap - count for (name, cap), count in zip(others.caps.items(), used, strict=False)}
        flips = FlipChoice(fit, self.points, replace(others, budget=others.budget - len(flipped), caps=caps))
        return Case(flipped, self.points, flips, fit.penalty, centre)
