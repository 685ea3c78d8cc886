"""How far errors beyond labels can move a fit, and so a score. docs/reference/certificate-rows.md has the proofs.

Take any θ̃, with the residuals r = y − Xθ̃ and the misfit g = XᵀWy − Aθ̃. Let θ̃ + d be a fit to an allowed dataset, and
t = Xd. For any p, with z = Xp, its equations give p·Ad = p·g plus a term for each kind of error:

    Σ Wᵢzᵢ·Δyᵢ for wrong labels, and Σ Wᵢzᵢ(tᵢ − rᵢ) over the rows removed.

With p = d, the left side is the square of the drift, and each |v·d| is at most N(v) times the drift. No term's bound
grows faster than that square. So if at D the bounds add up to less than D², the drift is at most D. With A p near x,
the same identity then bounds the movement x·d of a score.
"""

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from .errors import LabelErrors
from .lengths import Lengths
from .model import Model
from .reading import Exact, integers, need, quote
from .ridge import Fit
from .series import Series, Sites, root_above, row_scores, row_targets, weighted_sums
from .setting import Setting

GRID_STEPS = 64
GRID = range(-1000 * GRID_STEPS, 1000 * GRID_STEPS)


def on_grid(place: int) -> Fraction:
    """The numbers with seven binary digits, in increasing order, among which a drift or a multiplier is sought."""
    return Fraction(GRID_STEPS + place % GRID_STEPS, GRID_STEPS) * Fraction(2) ** (place // GRID_STEPS)


def exact_dot(left: Sequence[Exact], right: Sequence[Exact]) -> Fraction:
    return sum(map(operator.mul, left, right), Fraction(0))


def places_in(fit: Fit, model: Model) -> list[int]:
    """Each training row's row of the fit, which has merged equal ones."""
    (numbers, ones), weights, labels = model.data
    merged = zip(fit.weights, fit.labels, *fit.numbers.values(), *fit.ones, strict=True)
    place_of = {key: place for place, key in enumerate(merged)}
    keys = zip(*integers(weights)[1], *integers(labels)[1], *integers(*numbers.values())[1], *ones, strict=True)
    return list(map(place_of.__getitem__, keys))


class Direction:
    def __init__(self, fit: Fit, p: list[Fraction]) -> None:
        self.fit, self.p = fit, p

    @cached_property
    def z(self) -> Series:
        return row_scores(self.fit, self.p)


class Term:
    """What all the entries of one kind add to the identity."""

    def energy(self, size: Fraction) -> Fraction:
        """Its most at p = d, were the drift `size`. At m times that, it is at most max(m, m²) times this."""
        raise NotImplementedError

    def rise(self, direction: Direction) -> Fraction:
        """Its most, once the drift is confirmed."""
        raise NotImplementedError

    def narrow(self) -> None:
        """Use the confirmed drift to make `rise` smaller."""


class NoAddedRows:
    """Added rows are no `Term`: their bound at p = d is a constant, and they take up what a direction misses."""

    push = Fraction(0)

    def __init__(self, drift: "Drift", entries: Sequence[Any] = ()) -> None:
        self.drift = drift

    def rise(self, direction: Direction, missed: Fraction) -> Fraction:
        """The most of their term and (x − Ap)·d together, where x − Ap has the length `missed`."""
        return missed * self.drift.size


class Drift:
    """Constructing one works out what does not depend on D. `confirm` must precede any bound on a score."""

    def __init__(self, setting: Setting, lengths: Lengths, theta: list[Fraction]) -> None:
        self.model, self.lengths, self.fit, self.theta = setting.model, lengths, lengths.inverse.fit, theta
        self.residuals = row_targets(self.fit, bool(self.model.classes)) - row_scores(self.fit, theta)
        penalised = map(operator.mul, self.fit.penalties, theta)
        self.misfit = list(map(operator.sub, weighted_sums(self.fit, self.residuals), penalised))
        self.terms: dict[str, Term] = {}
        self.added = NoAddedRows(self)
        for kind in sorted(set(setting.kinds)):
            need(kind in TERMS, f"this checker has no bound for errors of kind {quote(kind)}")
            entries = [errors for own, errors in zip(setting.kinds, setting.errors, strict=True) if own == kind]
            if isinstance(term := TERMS[kind](self, entries), Term):
                self.terms[kind] = term
            else:
                self.added = term

    @cached_property
    def places(self) -> list[int]:
        return places_in(self.fit, self.model)

    def energy(self, size: Fraction) -> Fraction:
        """Of the misfit and all terms, but not of added rows."""
        return self.lengths.of(self.misfit) * size + sum(term.energy(size) for term in self.terms.values())

    def excess(self, size: Fraction) -> Fraction:
        """Below 1 if the drift is at most `size`. It does not grow with the size."""
        return (self.energy(size) + self.added.push) / size**2

    def confirm(self, size: Fraction) -> None:
        need(size > 0 and self.excess(size) < 1, "the errors may move the fit by more than its drift")
        self.size, self.pull = size, self.energy(size) / size
        for term in self.terms.values():
            term.narrow()

    def roughly_highest(self, x: Sequence[Exact]) -> Fraction:
        """What p = 0 gives, with no pass over the rows."""
        return exact_dot(x, self.theta) + self.lengths.of(x) * self.size

    def highest(self, x: Sequence[Exact]) -> Fraction:
        """No fit to an allowed dataset gives x a higher score."""
        direction = Direction(self.fit, self.lengths.direction(x))
        missed = self.lengths.of(self.lengths.missed(x, direction.p))
        rise = self.added.rise(direction, missed) + sum(term.rise(direction) for term in self.terms.values())
        return exact_dot(x, self.theta) + exact_dot(direction.p, self.misfit) + rise


class LabelTerm(Term):
    """`size` bounds √(Σ WᵢΔyᵢ²)."""

    def __init__(self, drift: Drift, entries: Sequence[LabelErrors]) -> None:
        [errors], labels = entries, drift.model.labels
        lows, highs = errors.lows, errors.highs
        if drift.model.classes:
            lows = [2 * low * label for low, label in zip(lows, labels, strict=True)]
            highs = [2 * high * (1 - label) for high, label in zip(highs, labels, strict=True)]
        self.sites = sites = Sites(drift.fit, drift.places, errors, lows, highs)
        self.lows, self.highs = sites.steps
        steps = abs(self.lows).paired(max, self.highs)
        self.size = root_above(sites.top(steps * steps))
        self.pull = min(self.size, sites.top(steps * drift.lengths.of_rows.at(sites.rows)))

    def energy(self, size: Fraction) -> Fraction:
        return self.pull * size

    def rise(self, direction: Direction) -> Fraction:
        z = direction.z.at(self.sites.rows)
        return self.sites.top((z * self.lows).paired(max, z * self.highs))


class RemovalTerm(Term):
    def __init__(self, drift: Drift, entries: Sequence[Any]) -> None:
        self.drift = drift
        self.entries = [
            (sites, drift.lengths.of_rows.at(sites.rows), drift.residuals.at(sites.rows))
            for sites in (Sites(drift.fit, drift.places, errors) for errors in entries)
        ]

    def energy(self, size: Fraction) -> Fraction:
        tops = (sites.top(lengths * size * (lengths * size + abs(r))) for sites, lengths, r in self.entries)
        return sum(tops, Fraction(0))

    def rise(self, direction: Direction) -> Fraction:
        total = Fraction(0)
        for sites, lengths, r in self.entries:
            z = direction.z.at(sites.rows)
            total += sites.top(abs(z) * lengths * self.drift.size - z * r)
        return total


TERMS: dict[str, Callable[[Drift, Sequence[Any]], Term | NoAddedRows]] = {"labels": LabelTerm, "removed": RemovalTerm}
