"""How far wrong labels can move the scores of a logistic regression (docs/proofs/logistic-bound.md)."""

from __future__ import annotations

import threading
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.errors import AllowedLabels
from verifier.core.logistic.attempts import Attempts
from verifier.core.logistic.cover import Cover
from verifier.core.logistic.fit import LogisticFit
from verifier.core.logistic.points import FlipChoice, Points
from verifier.parallel import Advance

_PREPARING = threading.RLock()


class BoundSearch(Protocol):
    """It proposes intervals, prices, cases and multipliers. The core confirms each, and any is sound."""

    def establish(self, cover: Cover) -> Cover:
        """This cover or another for the same errors, with the regions that are found quickly."""

    def sharpen(self, cover: Cover, advance: Advance, *, ample: bool) -> Cover | None:
        """The same, with regions that are narrower or were missing. None if further work is not worth its cost."""

    def tighten(self, attempts: Attempts, like: Attempts | None, *, patient: bool) -> None:
        """Make attempts, and work hardest where a target is within reach. `like` has those of another case.

        It is `patient` where the queries are so few that time hardly matters.
        """

    def approx_safe(self, cover: Cover, vectors: Floats, margins: Floats) -> Indices:
        """The most flips for which a bound might keep each x·v below its margin."""

    def extreme_rows(self, cover: Cover) -> Indices:
        """The few training rows, if any, whose flips stand most in the way of a bound."""


@dataclass(frozen=True)
class Reach:
    """One entry for each vector."""

    movement_upper: Floats
    """Bounds x·(θ′ − θ̃) for the fit θ′ of every allowed dataset. If it is finite, all those fits exist."""
    safe_budget: Indices
    """With at most this many flips the movement is below the margin, if that is finite. 0 says nothing."""


class OuterBound:
    """For one fit, which must be `enclosed`, and its errors. Vectors are floats on the fit's basis.

    Several threads may ask at once, but not while one of them sharpens.
    """

    def __init__(self, fit: LogisticFit, allowed: AllowedLabels, search: BoundSearch) -> None:
        self._fit, self._allowed, self._search, self._points = fit, allowed, search, Points(fit)
        most = FlipChoice(fit, self._points, allowed).budget
        self.ladder = [most >> halvings for halvings in range(max(1, most.bit_length()))]
        """The budgets that have covers. The first is the most flips that the errors allow (G14)."""
        self._covers: dict[int, Cover] = {}
        self._unsplit: Cover | None = None

    def cover(self, budget: int) -> Cover:
        """For a budget of the ladder. It is prepared when it is first needed."""
        with _PREPARING:
            if budget not in self._covers:
                self._covers[budget] = cover = Cover(self._fit, self._points, replace(self._allowed, budget=budget))
                self._keep(cover, self._search.establish(cover))
            return self._covers[budget]

    def reach(self, vectors: Floats, margins: Floats, *, hard: bool = True, patient: bool = True) -> Reach:  # G14
        """By the largest budget. `margins` has lower bounds on how far each x·θ̃ may rise.

        A margin is infinite where it is of no interest, and those queries are spared the cost of cases. Unless the
        work is to be `hard`, each query keeps its first bound.
        """
        movement, safe = np.full(len(vectors), np.inf), np.zeros(len(vectors), dtype=np.int64)
        top, wanted = self.cover(self.ladder[0]), np.isfinite(margins)
        targets = np.where(hard, margins, -np.inf)
        parts = [(top, wanted), (self._unsplit, ~wanted)] if self._unsplit else [(top, np.ones_like(wanted))]
        for cover, lines in parts:
            movement[lines], safe[lines] = self._rise_within(
                cover, vectors[lines], margins[lines], targets[lines], patient
            )
        return Reach(movement, np.where(safe >= self.ladder[0], self._allowed.budget, safe) * wanted)

    def safe_budgets(
        self, vectors: Floats, margins: Floats, known: Indices, most: Indices, *, patient: bool = True
    ) -> Indices:  # G14
        """By the smaller budgets: flips that keep each rise below its margin, where more than `known` may be safe.

        No work goes into proving more than `most`.
        """
        safe, lines = known.copy(), np.flatnonzero(known < np.minimum(most, self.ladder[0] // 2))
        hoped = self._search.approx_safe(self.cover(self.ladder[0]), vectors[lines], margins[lines])
        hoped = np.minimum(hoped, most[lines])
        for budget in self.ladder[1:]:
            gains = (safe[lines] < np.minimum(budget, hoped - hoped // 8)) & (hoped > budget // 2)
            if len(gaining := lines[gains]):
                targets = np.where(hoped[gains] >= budget, margins[gaining], -np.inf)
                found = self._rise_within(self.cover(budget), vectors[gaining], margins[gaining], targets, patient)[1]
                safe[gaining] = np.maximum(safe[gaining], found)
        return safe

    def attempts(self, vectors: Floats, margins: Floats, budget: int) -> list[Attempts | None]:
        """The proofs behind the rises of `reach`, for a budget of the ladder: one for each subset of its cover."""
        return self._attempts(self.cover(budget), vectors, margins, patient=False)

    def _attempts(self, cover: Cover, vectors: Floats, margins: Floats, *, patient: bool) -> list[Attempts | None]:
        found: list[Attempts | None] = []
        targets = margins
        for region in cover.regions:
            found.append(attempts := None if region is None else cover.attempts(region, vectors, targets))
            if attempts is not None:
                self._search.tighten(attempts, found[0] if len(found) > 1 else None, patient=patient)
                # A margin that is missed in one case is not worth hard work in the others.
                targets = np.where(attempts.sums_upper[:, -1] < margins, targets, -np.inf)
        return found

    def sharpen(self, advance: Advance = lambda _: None, *, ample: bool = True) -> bool:
        """Work on the largest budget that may still gain, and say whether open decisions are worth asking about again.

        It can take long, so it calls `advance(0)` often. A later bound is usually the tighter one, but not always.
        Unless time is `ample`, it spends less.
        """
        with _PREPARING:
            for budget in self.ladder:
                cover = self.cover(budget)
                if self._keep(cover, self._search.sharpen(cover, advance, ample=ample)):
                    return True
                if cover.complete:
                    break
            return False

    def extreme_rows(self) -> Indices:
        """Training rows whose verified labels would help the bound most. It is advice, and may be empty."""
        return self._search.extreme_rows(self.cover(self.ladder[0]))

    def _keep(self, cover: Cover, offered: Cover | None) -> bool:
        if offered is None or offered.fit is not cover.fit or offered.allowed is not cover.allowed:
            return False
        if cover.budget == self.ladder[0] and cover.complete and len(offered.cases) > len(cover.cases):
            self._unsplit = cover
        self._covers[cover.budget] = offered
        return True

    def _rise_within(
        self, cover: Cover, vectors: Floats, margins: Floats, targets: Floats, patient: bool
    ) -> tuple[Floats, Indices]:  # G13, G14
        movement, safe = np.full(len(vectors), -np.inf), np.full(len(vectors), cover.budget)
        if not len(vectors):
            return movement, safe
        for flipped, attempts in zip(
            cover.subsets, self._attempts(cover, vectors, targets, patient=patient), strict=True
        ):
            sums = np.full((len(vectors), 1), np.inf) if attempts is None else attempts.sums_upper
            below = sums < margins[:, None]
            movement = np.maximum(movement, sums[:, -1])
            safe = np.where(below.all(axis=1), safe, np.minimum(safe, len(flipped) + below.argmin(axis=1) - 1))
        return movement, np.maximum(safe, 0)
